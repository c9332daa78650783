"""The state of one evaluation: its source of dice, its budget, its modifiers and its trace."""

from collections.abc import Sequence
from typing import Any

from rulesc import limits
from rulesc.diagnostics import error
from rulesc.ir.dice import Die
from rulesc.ir.effects import Modifiers
from rulesc.ir.nodes import Function
from rulesc.values import Value


class Run:
    """Used by one thread for one question. The defaults are on the class, so that starting one costs little."""

    modifiers: Modifiers = ()
    depth = 0
    steps_left = limits.STEPS_PER_ROLL
    dice_left = limits.DICE_PER_ROLL
    memo: dict[Any, Any] | None = None
    """Results of calls, where no trace is wanted."""
    trace: Any

    def draw(self, die: Die, count: int) -> list[int]:
        """The faces of `count` dice."""
        raise error("dice-not-allowed", "a modifier rolls dice here, where nothing may be rolled")

    def measure(self, function: Function, arguments: Sequence[Value]) -> Value:
        """The distribution of a call, for `chance` and `mean`."""
        raise NotImplementedError

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            self.out_of_steps()

    def out_of_steps(self) -> None:
        raise error("limit", f"this is past the limit of {limits.STEPS_PER_ROLL:,} steps in one roll")
