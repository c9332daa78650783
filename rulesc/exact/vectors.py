"""Tuples of independent sums and extremes. Several sums are worked out at once, as the digits of one number."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import product, repeat
from operator import add, mul

from rulesc.exact.budget import Budget
from rulesc.exact.laws import NEVER, OUTCOME_STEPS, Dist, Law, as_dist, combine, from_outcomes, weight_steps
from rulesc.exact.sums import add_all, extreme
from rulesc.values import Value

_PAIRS_A_GROUP = 12
_FEW_PAIRS = 150


class Digits:
    """The place of each sum, given the lowest and highest that it can be."""

    def __init__(self, ends: Sequence[Sequence[int]]) -> None:
        self.lows, self.widths = [low for low, _ in ends], [high - low + 1 for low, high in ends]
        self.places, place = [1] * len(ends), 1
        # The widest goes on top, where the faint tail of exploding dice is cut off first.
        for position in sorted(range(len(ends)), key=self.widths.__getitem__):
            self.places[position], place = place, place * self.widths[position]

    def columns(self, keys: Collection[int], run: Budget, base: int | None = None) -> list[list[Value]]:
        """`base` is the key at which every sum is lowest, unless keys are the plain totals."""
        run.spend(len(keys) * 3 * len(self.places))
        base = sum(map(mul, self.lows, self.places)) if base is None else base
        return [
            [(key - base) // place % width + low for key in keys]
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
    if len(shares) == 2 and len(shares[0].weights) * len(shares[1].weights) < _FEW_PAIRS:
        return _add_few(shares, tables, run)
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
    packed = as_dist(add_all(terms, run), run)
    found = digits.columns(packed.weights, run)
    for position, values in coded.items():
        found[position] = list(map(values.__getitem__, found[position]))
    return from_columns(found, packed)


def _add_few(shares: Sequence[Dist], tables: Sequence[list[list[Value]]], run: Budget) -> Dist:
    (left, right), columns = shares, []
    for first, second in zip(*tables, strict=True):
        if first[0] is None or second[0] is None:
            columns.append(second * len(first) if first[0] is None else [each for each in first for _ in second])
        else:
            columns.append([each + other for each in first for other in second])
    weights = [each * other for each in left.weights.values() for other in right.weights.values()]
    run.spend(len(weights) * (OUTCOME_STEPS + weight_steps(left.total) * weight_steps(right.total)))
    return from_outcomes(zip(*columns, strict=True), weights, left.total * right.total)


def gathered(gathers: Sequence[Callable[..., Value] | None], left: Value, right: Value) -> tuple[Value, ...]:
    """Two tuples as one, item by item. An item of `None` adds nothing."""
    triples = zip(gathers, left, right, strict=True)
    return tuple([b if a is None else a if b is None or not gather else gather((a, b)) for gather, a, b in triples])


def merge_tuples(left: Dist, right: Dist, gathers: Sequence[Callable[..., Value] | None], run: Budget) -> Law:
    """Gathers two independent tuples. Those that differ only in one extreme go together, by cumulative weights."""
    some = [next(iter(each.weights), [None] * len(gathers)) for each in (left, right)]
    extremes = [n for n, gather in enumerate(gathers) if gather in (max, min) and None not in (some[0][n], some[1][n])]
    groups = [_by_other_items(each, extremes[0], run) for each in (left, right) if extremes]
    if not groups or _PAIRS_A_GROUP * len(groups[0]) * len(groups[1]) > len(left.weights) * len(right.weights):
        return combine([left, right], partial(gathered, gathers), run)
    at, weights = extremes[0], dict[Value, int]()
    for (first, own), (second, other) in product(groups[0].items(), groups[1].items()):
        rest = gathered(gathers, first, second)
        before, after = rest[:at], rest[at + 1 :]
        for value, weight in extreme([(own, 1), (other, 1)], gathers[at] is max, run).weights.items():
            outcome = (*before, value, *after)
            weights[outcome] = weights.get(outcome, 0) + weight
    run.spend(OUTCOME_STEPS * len(weights))
    return Dist(weights, left.total * right.total)


def _by_other_items(dist: Dist, at: int, run: Budget) -> dict[Value, Dist]:
    run.spend(4 * len(dist.weights))
    groups: dict[Value, Dist] = {}
    for outcome, weight in dist.weights.items():
        if (others := (*outcome[:at], None, *outcome[at + 1 :])) not in groups:
            groups[others] = Dist({}, dist.total)
        groups[others].weights[outcome[at]] = weight
    return groups
