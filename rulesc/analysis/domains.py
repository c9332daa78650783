"""The values that a table's key can take, and how likely each is."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from rulesc.diagnostics import RulesError, listing
from rulesc.display import show
from rulesc.exact.laws import Dist
from rulesc.exact.session import Session
from rulesc.ir.bounds import ANY
from rulesc.ir.nodes import Function
from rulesc.values import Range, Value

_FURTHER = 10**9


def open_ends(
    roll: Function, counted: Dist, limits: Range, session: Session, numbers: Callable[[Dist], Iterable[Value]]
) -> tuple[bool, bool]:
    """Whether a roll's numbers go down, and up, for ever.

    Bounds may be open only because they are rough, so an end counts if following the dice further also moves it.
    """
    if counted.is_exact or None not in limits:
        return False, False
    finer = Session(session.work)
    finer.precision = session.precision * _FURTHER
    try:
        near, far = list(numbers(counted)), list(numbers(finer.measure(roll, ())))
    except RulesError:
        return False, False
    finally:
        session.steps_left -= min(finer.spent, session.steps_left)
    return limits.low is None and min(far) < min(near), limits.high is None and max(far) > max(near)


class Chances:
    """The odds of a roll over whole numbers, and whether its outcomes go down, and up, for ever."""

    def __init__(self, weights: Mapping[int, int], total: int, ends: tuple[bool, bool] = (False, False)) -> None:
        self.values = sorted(weights)
        self.total = total
        self.goes_down, self.goes_up = ends
        self._cumulative = [0, *accumulate(weights[value] for value in self.values)]
        self.is_cut = self._cumulative[-1] < total

    def positions(self, stretch: Range) -> tuple[int, int]:
        start = 0 if stretch.low is None else bisect_left(self.values, stretch.low)
        return start, len(self.values) if stretch.high is None else max(start, bisect_right(self.values, stretch.high))

    def of(self, stretch: Range) -> Fraction:
        start, end = self.positions(stretch)
        return Fraction(self._cumulative[end] - self._cumulative[start], self.total)


class Domain(NamedTuple):
    """Whole numbers within bounds, or positions that stand for `labels`."""

    name: str
    bounds: Range
    among: Chances | None = None
    """The only values that occur, where not all do."""
    chances: Chances | None = None
    """The odds of the dice that are usually rolled for it."""
    labels: Sequence[str] = ()

    @staticmethod
    def rolled(dice: str, chances: Chances, bounds: Range = ANY) -> Domain:
        return Domain(f"`{dice}`", bounds, chances, chances)

    @property
    def is_rolled(self) -> bool:
        return self.among is not None and self.among is self.chances

    def certain(self, stretch: Range) -> Range | None:
        """A stretch cut down to the values in it that surely occur, if any do."""
        stretch = stretch.overlap(self.bounds)
        if stretch.is_empty or (among := self.among) is None:
            return None if stretch.is_empty else stretch
        start, end = among.positions(stretch)
        low, high = (among.values[start], among.values[end - 1]) if start < end else stretch
        goes_down, goes_up = stretch.low is None and among.goes_down, stretch.high is None and among.goes_up
        if start == end and not goes_down and not goes_up:
            return None
        return Range(None if goes_down else low, None if goes_up else high)

    def may_meet(self, stretch: Range) -> bool:
        """Whether a stretch holds a value that occurs, or lies out where endless dice were not followed."""
        if (among := self.among) and among.is_cut:
            is_above = stretch.low is not None and stretch.low > among.values[-1]
            is_below = stretch.high is not None and stretch.high < among.values[0]
            if (is_above or is_below) and not stretch.overlap(self.bounds).is_empty:
                return True
        return self.certain(stretch) is not None

    def spell(self, stretch: Range) -> str:
        if not self.labels:
            return spell_stretch(stretch)
        low, high = stretch.overlap(self.bounds)
        return listing(self.labels[low : high + 1], "or")


def spell_stretch(stretch: Range) -> str:
    """A stretch of whole numbers as a table's key would have it."""
    low, high = stretch
    if low is None:
        return "any number" if high is None else f"{show(high)} or less"
    if high is None or low == high:
        return show(low) + (" or more" if high is None else "")
    return f"{show(low)}{' to ' if low < 0 else '-'}{show(high)}"
