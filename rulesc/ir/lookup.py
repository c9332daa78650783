"""Finding the row of a table, or the arm of a `match`, that a value belongs to."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, repeat
from math import inf
from typing import NamedTuple

from rulesc.diagnostics import clipped, error, listing
from rulesc.display import show
from rulesc.ir.nodes import Operation
from rulesc.source import Span
from rulesc.types import Type
from rulesc.values import Member, Missing, Range, Value, text_key


class Key(NamedTuple):
    """What one key cell covers. Members, truth values and texts count by their position."""

    ranges: list[Range]
    text: str
    span: Span

    def holds(self, position: int) -> bool:
        return any(map(Range.holds, self.ranges, repeat(position)))


class Rows:
    """The keys of a lookup table, indexed by the first."""

    def __init__(self, table: str, keys: list[list[Key]], words: list[str], is_by_number: bool) -> None:
        self.table = table
        self.keys = keys
        self.is_by_number = is_by_number
        self.has_mistake = not all(key.ranges for cells in keys for key in cells)
        """A mistake in the keys has been reported, so a lookup that fails is no news."""
        self.words = {word: position for position, word in enumerate(words)}
        stretches = sorted(
            (-inf if low is None else low, inf if high is None else high, row)
            for row, cells in enumerate(keys)
            for low, high in cells[0].ranges
        )
        self._stretches = stretches
        self._starts = [low for low, _, _ in stretches]
        self._reach = list(accumulate([high for _, high, _ in stretches], max))

    @property
    def is_unbroken(self) -> bool:
        """Whether the first keys leave out no number between their lowest and their highest."""
        return all(start <= reach + 1 for start, reach in zip(self._starts[1:], self._reach, strict=False))

    def _position(self, key: Value) -> int:
        if isinstance(key, Member):
            return key.position
        return self.words.get(text_key(key), -1) if isinstance(key, str) else int(key)

    def _candidates(self, first: int) -> range:
        return range(bisect_right(self._reach, first - 1), bisect_right(self._starts, first))

    def cost(self, first: Value, *rest: Value) -> int:
        return 15 + 5 * len(self._candidates(self._position(first)))

    def find(self, *keys: Value) -> int:
        first, *rest = map(self._position, keys)
        found = set()
        for candidate in self._candidates(first):
            _, high, row = self._stretches[candidate]
            if first <= high and (not rest or all(map(Key.holds, self.keys[row][1:], rest))):
                found.add(row)
        if len(found) == 1:
            return found.pop()
        wanted = listing([clipped(show(key)) for key in keys])
        if self.has_mistake:
            raise error("reported", "a key of this table has a mistake")
        if not found:
            raise error("table-gap", f"`{self.table}` has no row for {wanted}")
        places = listing([self.keys[row][0].span.place for row in sorted(found)])
        raise error("table-overlap", f"`{self.table}` has more than one row for {wanted}").noting(
            f"they are at {places}"
        )

    def note(self, keys: Sequence[Value], row: int) -> list[str]:
        return [f"row {', '.join(key.text for key in self.keys[row])}"]

    @property
    def operation(self) -> Operation:
        return Operation("row", self.find, can_fail=True, cost=self.cost, detail=self)


class Pattern(NamedTuple):
    arm: int
    kind: str
    """`any`, `range` or `value`."""
    span: Span


class Arms(NamedTuple):
    """The patterns of a `match`. Its operation takes the subject, then the value of each pattern."""

    patterns: list[Pattern]
    subject: Type
    members: Sequence[Member]

    def fitting(self, subject: Value, values: Sequence[Value]) -> int | None:
        """The position of the first pattern that fits."""
        for position, (_, kind, _) in enumerate(self.patterns):
            if kind == "range":
                if not isinstance(subject, Missing) and values[position].holds(subject):
                    return position
            elif kind == "any" or subject == values[position]:
                return position
        return None

    def find(self, subject: Value, *values: Value) -> int:
        position = self.fitting(subject, values)
        if position is None:
            raise error("match-gap", f"no arm of this `match` fits {clipped(show(subject))}")
        return self.patterns[position].arm

    @property
    def operation(self) -> Operation:
        return Operation("arm", self.find, can_fail=self.patterns[-1].kind != "any", detail=self)
