"""Several sums at once, as the digits of one number."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat
from operator import add, mul

from rulesc.exact.budget import Budget
from rulesc.exact.laws import NEVER, Dist, as_dist
from rulesc.exact.sums import add_all
from rulesc.values import Value


class Digits:
    """The place of each sum, given the lowest and highest that it can be."""

    def __init__(self, ends: Sequence[Sequence[int]]) -> None:
        self.lows, self.widths = [low for low, _ in ends], [high - low + 1 for low, high in ends]
        self.places, place = [1] * len(ends), 1
        # The widest goes on top, where the faint tail of exploding dice is cut off first.
        for position in sorted(range(len(ends)), key=self.widths.__getitem__):
            self.places[position], place = place, place * self.widths[position]

    def columns(self, packed: Dist, run: Budget) -> list[list[Value]]:
        run.spend(len(packed.weights) * (4 + 2 * len(self.places)))
        base = sum(map(mul, self.lows, self.places))
        return [
            [(key - base) // place % width + low for key in packed.weights]
            for low, width, place in zip(self.lows, self.widths, self.places, strict=True)
        ]


def from_columns(columns: Sequence[Sequence[Value]], packed: Dist) -> Dist:
    return Dist(dict(zip(zip(*columns, strict=True), packed.weights.values(), strict=True)), packed.total)


def add_tuples(shares: Sequence[Dist], are_sums: Sequence[bool], run: Budget) -> Dist:
    """Adds independent tuples item by item. An item that is not a sum is `None` in all shares but one."""
    if not all([share.weights for share in shares]):
        return NEVER
    run.spend(sum([len(share.weights) * (4 + 2 * len(are_sums)) for share in shares]))
    tables = [list(map(list, zip(*share.weights, strict=True))) for share in shares]
    ends, coded = [], {}
    for position, is_sum in enumerate(are_sums):
        columns = [table[position] for table in tables if table[position][0] is not None]
        if not is_sum:
            codes = {value: code for code, value in enumerate(dict.fromkeys(columns[0]))}
            coded[position], columns[0][:] = list(codes), map(codes.__getitem__, columns[0])
        ends.append([sum(map(min, columns)), sum(map(max, columns))])
    digits, terms = Digits(ends), []
    for share, table in zip(shares, tables, strict=True):
        keys = [0] * len(share.weights)
        for column, place in zip(table, digits.places, strict=True):
            if column[0] is not None:
                keys = list(map(add, keys, map(mul, column, repeat(place))))
        terms.append(Dist(dict(zip(keys, share.weights.values(), strict=True)), share.total))
    found = digits.columns(packed := as_dist(add_all(terms, run), run), run)
    for position, values in coded.items():
        found[position] = list(map(values.__getitem__, found[position]))
    return from_columns(found, packed)


def gathered(gathers: Sequence[Callable[..., Value] | None], left: Value, right: Value) -> tuple[Value, ...]:
    """Two tuples as one, item by item. An item of `None` adds nothing."""
    triples = zip(gathers, left, right, strict=True)
    return tuple([b if a is None else a if b is None or not gather else gather((a, b)) for gather, a, b in triples])
