"""A chance or mean of dice that have no end, which is known only to lie between two bounds."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction

from rulesc.diagnostics import RulesError, error
from rulesc.values import Number, Value


def _undecided() -> RulesError:
    return error(
        "undecided",
        "this cannot be decided exactly: the dice have no end, and the answer turns on the rolls left uncounted",
        hint="compare to a stated precision with `~=`, as in `mean(d6!) ~= 4.200`",
    )


def _ends(number: Value) -> tuple[Number, Number]:
    return (number.low, number.high) if isinstance(number, Estimate) else (number, number)


def _spanning(function: Callable[[Value, Value], Value], left: Value, right: Value) -> Estimate:
    corners = [function(Fraction(a), b) for a in _ends(left) for b in _ends(right)]
    return Estimate(min(corners), max(corners))


def _quotient(left: Value, right: Value) -> Estimate:
    low, high = _ends(right)
    if low <= 0 <= high:
        raise _undecided()
    return _spanning(operator.truediv, left, right)


def _settled(function: Callable[[Value, Value], bool], left: Value, right: Value) -> bool:
    answers = {function(a, b) for a in _ends(left) for b in _ends(right)}
    if len(answers) > 1:
        raise _undecided()
    return answers.pop()


class Estimate:
    """Behaves as a number, and refuses any question that its bounds leave open."""

    def __init__(self, low: Number, high: Number) -> None:
        self.low, self.high = low, high

    @property
    def middle(self) -> Fraction:
        return Fraction(self.low + self.high, 2)

    def __add__(self, other: Value) -> Estimate:
        return _spanning(operator.add, self, other)

    def __mul__(self, other: Value) -> Estimate:
        return _spanning(operator.mul, self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __sub__(self, other: Value) -> Estimate:
        return _spanning(operator.sub, self, other)

    def __rsub__(self, other: Value) -> Estimate:
        return _spanning(operator.sub, other, self)

    def __truediv__(self, other: Value) -> Estimate:
        return _quotient(self, other)

    def __rtruediv__(self, other: Value) -> Estimate:
        return _quotient(other, self)

    def __neg__(self) -> Estimate:
        return Estimate(-self.high, -self.low)

    def __abs__(self) -> Estimate:
        return Estimate(max(0, self.low, -self.high), max(self.high, -self.low))

    def __floor__(self) -> int:
        if math.floor(self.low) != math.floor(self.high):
            raise _undecided()
        return math.floor(self.low)

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __lt__(self, other: Value) -> bool:
        return _settled(operator.lt, self, other)

    def __le__(self, other: Value) -> bool:
        return _settled(operator.le, self, other)

    def __gt__(self, other: Value) -> bool:
        return _settled(operator.gt, self, other)

    def __ge__(self, other: Value) -> bool:
        return _settled(operator.ge, self, other)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | Fraction | Estimate) and self <= other and self >= other

    def __hash__(self) -> int:
        return id(self)
