"""The sources of dice: chance, faces that are given, and a search for a roll that shows something."""

import os
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from rulesc import limits
from rulesc.diagnostics import RulesError, counted, error
from rulesc.display import digits
from rulesc.ir.dice import NO_FACE, Die
from rulesc.ir.nodes import Function
from rulesc.roller.closures import invoke
from rulesc.roller.run import Run
from rulesc.values import Value
lazy from rulesc.exact.session import Session

_FEW_DICE = 6
_TRIES = 3_000
_MOST_FACES_SHOWN = 60


class Roller(Run):
    """A run that hands `chance` and `mean` to the odds engine."""

    work = limits.ODDS_WORK
    session: Any = None

    def measure(self, function: Function, arguments: Sequence[Value]) -> Value:
        if self.session is None:
            self.session = Session(self.work)
        self.session.modifiers, self.session.depth = self.modifiers, self.depth
        return self.session.measure(function, arguments)


_SHARED_RANDOM = Random()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_SHARED_RANDOM.seed)


class Fair(Roller):
    """It has no constructor, which would take a tenth of a roll's time: set `trace` and `dice_left` on it."""

    # Python is slow to set an attribute that has a default on the class.
    __slots__ = ("dice_left", "trace")

    random_bits: Callable[[int], int] = _SHARED_RANDOM.getrandbits

    def draw(self, die: Die, count: int) -> list[int]:
        """Draws that are too large are thrown away, since folding them back would favour the low faces."""
        random_bits, drawn = self.random_bits, []
        if count > _FEW_DICE and (by_byte := die.by_byte):
            drawn = [*random_bits(8 * count).to_bytes(count).translate(by_byte).replace(NO_FACE, b"")]
            count -= len(drawn)
        while count:
            position = random_bits(die.bits)
            if position < die.sides:
                drawn.append(die.faces[position])
                count -= 1
        return drawn


class Given(Roller):
    """Dice that were rolled at the table. A `d66` takes its digits one by one, or as one number."""

    def __init__(self, faces: Sequence[int]) -> None:
        self.faces = faces
        self.used = 0
        self.trace = []

    def _next(self, die: Die) -> int:
        if self.used == len(self.faces):
            given = counted(len(self.faces), "face is", "faces are")
            raise error("wrong-rolls", f"only {given} given, and a d{die.name} is still to roll")
        self.used += 1
        return self.faces[self.used - 1]

    def draw(self, die: Die, count: int) -> list[int]:
        drawn = []
        for _ in range(count):
            face = self._next(die)
            for _ in range(die.digit_count - 1 if face < 10 else 0):
                digit = self._next(die)
                face = 10 * face + digit if 1 <= digit <= 6 else digit * 1000
            if face not in die.faces:
                message = f"a d{die.name} cannot show {digits(self.faces[self.used - 1])}"
                raise error("wrong-rolls", f"{message}, which is face {self.used} of those given")
            drawn.append(face)
        return drawn

    def check_all_used(self) -> None:
        if self.used < len(self.faces):
            given = counted(len(self.faces), "face is", "faces are")
            raise error("wrong-rolls", f"{given} given, but only {counted(self.used, 'die is', 'dice are')} rolled")


class Steered(Roller):
    """Dice whose positions a function picks, from the number of sides and of dice thrown together."""

    def __init__(self, pick: Callable[[int, int], Sequence[int]]) -> None:
        self.pick = pick
        self.faces: list[int] = []
        self.trace = []

    def draw(self, die: Die, count: int) -> list[int]:
        drawn = [die.faces[position] for position in self.pick(die.sides, count)]
        self.faces += [int(digit) for face in drawn for digit in str(face)] if die.digit_count else drawn
        return drawn

    def spelled(self) -> str:
        shown = ", ".join(map(digits, self.faces[:_MOST_FACES_SHOWN]))
        return f"[{shown}{', …' if len(self.faces) > _MOST_FACES_SHOWN else ''}]"


def every_fall() -> Iterator[Steered]:
    """A run for each way the dice can fall. Each must be used before the next is taken."""
    path: list[list[int]] = []
    while True:
        place = 0

        def pick(sides: int, count: int) -> list[int]:
            nonlocal place
            place += count
            path.extend([0, sides] for _ in range(place - len(path)))
            return [position for position, _ in path[place - count : place]]

        yield Steered(pick)
        while path and path[-1][0] == path[-1][1] - 1:
            path.pop()
        if not path:
            return
        path[-1][0] += 1


def _leaning_falls() -> Iterator[Steered]:
    """Runs that favour extremes, sets and sequences, which fair dice would hardly ever show."""
    rng = Random(0)
    while True:
        lean, fickle, style = rng.choice([0, 1, rng.random(), rng.random()]), rng.choice([0, 0.1, 1]), rng.randrange(4)

        def pick(sides: int, count: int, fickle: float = fickle, style: int = style) -> list[int]:
            nonlocal lean
            if rng.random() < fickle:
                lean = rng.choice([0, 1, rng.random()])
            if style == 0:
                first = rng.randrange(sides)
                return [(first + step) % sides if count > 1 else first for step in range(count)]
            jitter = [rng.random() if style > 1 else 0.5 for _ in range(count)]
            return [min(sides - 1, int(lean * (sides - 1) + each)) for each in jitter]

        yield Steered(pick)


def find_roll(
    function: Function, arguments: Sequence[Value], wanted: Callable[[Value], bool]
) -> tuple[Steered, Value] | None:
    """A roll whose result, or the `RulesError` that it raises, is wanted. The search is brief, and may miss."""
    session = None
    # Few dice go first, since the search would otherwise get lost in a die that is rerolled or explodes for ever.
    many = limits.DICE_PER_ROLL // 8
    for falls, dice in ((every_fall(), 3), (every_fall(), 8), (every_fall(), many), (_leaning_falls(), many)):
        budget = limits.STEPS_PER_ROLL
        for _, run in zip(range(_TRIES), falls, strict=False):
            run.steps_left, run.session = budget // 8, session
            run.dice_left = dice
            try:
                result = invoke(run, function, arguments)
            except RulesError as fault:
                result = fault
            except RecursionError:
                result = error("limit", "")
            if run.dice_left >= 0 and wanted(result):
                return run, result
            budget, session = budget - (budget // 8 - run.steps_left) - 20 * (dice - max(0, run.dice_left)), run.session
            if budget < limits.STEPS_PER_ROLL // 4:
                break
    return None


def with_witness(fault: RulesError, function: Function, arguments: Sequence[Value]) -> RulesError:
    """A fault that the odds engine met, with a roll that reaches it."""
    if fault.code in ("limit", "endless-recursion", "undecided"):
        return fault
    found = find_roll(function, arguments, lambda result: isinstance(result, RulesError) and result.code == fault.code)
    if found is None:
        return fault.noting("only a rare roll reaches this")
    run, reached = found
    return reached.noting(f"this happens when rolling {run.spelled()}") if run.faces else reached  # type: ignore[no-any-return]
