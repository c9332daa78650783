"""What one question may spend, and how finely it cuts endless tails."""

from collections.abc import Callable
from typing import Any

from rulesc.diagnostics import RulesError, error
from rulesc.ir.nodes import Operation
from rulesc.roller.closures import NO_TRACE
from rulesc.roller.run import Run
from rulesc.source import Span
from rulesc.values import Value

_SLICE = 1_000_000
_FIRST_PRECISION = 10**13


class Budget(Run):
    # Python is slow to set an attribute that has a default on the class.
    __slots__ = ("depth", "modifiers", "precision", "steps_left")

    trace = NO_TRACE
    memo: dict[Any, Any]
    precision: int
    """A tail is cut once less than one part in this many of the probability is left."""
    guesses = 0
    """How often recursion has been answered by a guess. A result that rests on one is not kept."""
    solvers: dict[Any, Any]
    """By circle of functions, the search for its odds that is under way."""

    def __init__(self, work: int, progress: Callable[[float], None] | None = None) -> None:
        self.work = work
        self.progress = progress
        self.depth, self.modifiers, self.precision = 0, (), _FIRST_PRECISION
        self.memo = {}
        self.solvers = {}
        self.renew()

    def renew(self) -> None:
        """Start on a new question, keeping what has been worked out."""
        self.steps_left = _SLICE if self.work > _SLICE else self.work
        self._reserve = self.work - self.steps_left

    def keep(self, key: Any, law: Any, guesses: int) -> None:
        """Remembers a law, unless it rests on a guess that was made since there had been so many."""
        if guesses == self.guesses:
            self.steps_left -= 10
            self.memo[key] = law

    @property
    def spent(self) -> int:
        return self.work - self._reserve - self.steps_left

    def out_of_steps(self) -> None:
        remaining = self._reserve + self.steps_left
        if remaining < 0:
            raise error(
                "limit",
                f"the exact odds need more work than the limit of {self.work:,} steps",
                hint="estimate them with `odds --sample 100000`, or raise the limit with `--max-work`"
                " (in Python, `sample` and `max_work`)",
            )
        self.steps_left = min(_SLICE, remaining)
        self._reserve = remaining - self.steps_left
        if self.progress:
            self.progress(self.spent / self.work)


def guarded(operation: Operation, span: Span) -> Callable[..., Value]:
    """An operation that takes the run first, pays its cost and places its faults."""
    function, cost = operation.function, operation.cost

    def compute(run: Run, *values: Value) -> Value:
        try:
            if cost:
                run.steps_left -= cost(*values)
                if run.steps_left < 0:
                    run.out_of_steps()
            return function(*values)
        except RulesError as fault:
            raise fault.at(span) from None

    return compute
