"""Merges the readings of two parts of a pool, which are independent once it is known how many dice each has.

Sums add up, and of sets, runs or highest dice the larger counts. So for each *cell* of a grid of those, the weights of
the rolls with none larger are multiplied. The sum in which the second part ranges most widely is packed into rows.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, product, repeat
from math import prod
from operator import add, lshift, mul

from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist, rounded, weight_steps
from rulesc.exact.polynomials import dot, product_steps, unpacked, width_for
from rulesc.values import Value

Pairs = dict[tuple[int, int], int]
"""The chance that the two parts have so many dice."""
_Sums = tuple[int, ...]
_SLOTS_A_VALUE = 6
# All the roundings that the work limit allows come to less than the rare rolls do.
_SPARE_BITS = 26


def marginal(pairs: Pairs, side: int) -> dict[int, int]:
    numbers = defaultdict[int, int](int)
    for pair, chance in pairs.items():
        numbers[pair[side]] += chance
    return dict(numbers)


class _Grid:
    def __init__(self, outcomes: Sequence[Value], are_largest: Sequence[bool], run: Budget) -> None:
        self.are_largest, self.are_sums = are_largest, [*[not each for each in are_largest], True]
        axes = [sorted(set(column)) for column in compress(zip(*outcomes, strict=True), are_largest)]
        run.spend(prod(map(len, axes)) * (10 + 5 * len(axes)))
        self.cells = {cell: n for n, cell in enumerate(product(*axes))}
        strides = [(prod(map(len, axes[n + 1 :])), len(axis)) for n, axis in enumerate(axes)]
        self.neighbours = [(n, n - step) for step, span in strides for n in range(len(self.cells)) if n // step % span]

    def by_sums(self, part: Dist) -> dict[_Sums, list[tuple[int, int]]]:
        found = defaultdict[_Sums, list[tuple[int, int]]](list)
        for outcome, weight in part.weights.items():
            cell = self.cells[tuple(compress(outcome, self.are_largest))]
            found[tuple(compress(outcome, self.are_sums))].append((cell, weight))
        return found

    def cumulative(self, weights: Sequence[tuple[int, int]]) -> list[int]:
        grid = [0] * len(self.cells)
        for cell, weight in weights:
            grid[cell] += weight
        for cell, smaller in self.neighbours:
            grid[cell] += grid[smaller]
        return grid

    def apart(self, grid: list[int]) -> list[int]:
        for cell, smaller in reversed(self.neighbours):
            grid[cell] -= grid[smaller]
        return grid


def total_of_chances(run: Budget) -> int:
    return 1 << run.precision.bit_length() + _SPARE_BITS


def merged_kinds(parts: Sequence[Dist], gathers: Sequence[object], run: Budget) -> Dist:
    """Gathers each item of independent tuples by `sum`, `max` or `min`. They are cut off already, and lose more."""
    total, signs = total_of_chances(run), [-1 if gather is min else 1 for gather in gathers]

    def signed(part: Dist, ending: tuple[int, ...]) -> Dist:
        run.spend(len(part.weights) * (2 * OUTCOME_STEPS + weight_steps(part.total)))
        return Dist({(*map(mul, outcome, signs), *ending): n for outcome, n in part.weights.items()}, part.total)

    # The numbers of dice tell nothing here, so they are all given as 0.
    found, *others = [rounded(signed(part, (0,)), total) for part in parts]
    for other in others:
        found = merged(other, found, {(0, 0): total}, [gather is not sum for gather in gathers], run)
    return signed(found, ())


def merged(first: Dist, second: Dist, pairs: Pairs, are_largest: Sequence[bool], run: Budget) -> Dist:
    """Each outcome ends in its number of dice. All weights are chances in one total, a power of two."""
    total = first.total
    if not first.weights or not second.weights:
        return Dist({}, total)
    run.spend(12 * (len(first.weights) + len(second.weights)))
    grid, width = _Grid([*first.weights, *second.weights], are_largest, run), width_for(total * total)
    firsts, seconds = grid.by_sums(first), grid.by_sums(second)
    wide = _widest(firsts, seconds)
    rows = _rows(seconds, wide, grid, width, run)
    partners = defaultdict[int, list[int]](list)
    for own, other in pairs:
        partners[own].append(other)
    own_chances, other_chances = marginal(pairs, 0), marginal(pairs, 1)
    terms = defaultdict[_Sums, list[tuple[list[int], list[int]]]](list)
    for sums, weights in firsts.items():
        for other in partners[own := sums[-1]]:
            run.spend(10 + 2 * len(weights) + len(grid.neighbours) + 10 * len(rows[other]))
            # Both parts' weights hold the chances of their own numbers of dice already.
            times, by = pairs[own, other] * total, own_chances[own] * other_chances[other]
            factors = grid.cumulative([(cell, weight * times // by) for cell, weight in weights])
            for start, own_rows in rows[other]:
                terms[tuple(map(add, sums, start))].append((factors, own_rows))
    lowest = min([sums[wide] for sums in terms], default=0)
    found: dict[_Sums, list[int]] = {}
    for sums, own_terms in terms.items():
        all_factors, all_rows = zip(*own_terms, strict=True)
        shift, key = 8 * width * (sums[wide] - lowest), (*sums[:wide], lowest, *sums[wide + 1 :])
        bits = [own[-1].bit_length() for own in all_rows]
        steps = sum([1 + product_steps(each, total.bit_length()) // 2 for each in bits]) + (shift + max(bits)) // 1500
        run.spend(len(grid.cells) * (2 + steps))
        more = map(lshift, map(dot, zip(*all_factors, strict=True), zip(*all_rows, strict=True)), repeat(shift))
        found[key] = list(map(add, found[key], more) if key in found else more)
    return _outcomes(found, wide, grid, total, run)


def _widest(firsts: Iterable[_Sums], seconds: Iterable[_Sums]) -> int:
    """The position of the sum to pack, which must take most values in its range. The number of dice always will do."""
    columns = [list(map(set, zip(*each, strict=True))) for each in (firsts, seconds)]
    widths = [
        len(own) * (max(own) - min(own) + max(other) - min(other) < _SLOTS_A_VALUE * (len(own) + len(other)))
        for other, own in zip(*columns, strict=True)
    ]
    return widths.index(max(widths)) if any(widths) else len(widths) - 1


def _rows(
    by_sums: dict[_Sums, list[tuple[int, int]]], wide: int, grid: _Grid, width: int, run: Budget
) -> dict[int, list[tuple[_Sums, list[int]]]]:
    """By number of dice, the sums at which rows start, and the row for each cell."""
    alike = defaultdict[_Sums, list[_Sums]](list)
    for sums in by_sums:
        alike[*sums[:wide], *sums[wide + 1 :], sums[-1]].append(sums)
    rows = defaultdict[int, list[tuple[_Sums, list[int]]]](list)
    for own in alike.values():
        start, steps = min(own), 1 + (max(own)[wide] - min(own)[wide]) * width // 200
        run.spend((sum([len(by_sums[sums]) for sums in own]) + len(grid.neighbours)) * steps)
        shifted = [
            (cell, each << 8 * width * (sums[wide] - start[wide])) for sums in own for cell, each in by_sums[sums]
        ]
        rows[start[-1]].append((start, grid.cumulative(shifted)))
    return rows


def _outcomes(found: dict[_Sums, list[int]], wide: int, grid: _Grid, total: int, run: Budget) -> Dist:
    width, weights = width_for(total * total), dict[Value, int]()
    rows = [
        (sums, cell, row, -(-row.bit_length() // (8 * width)))
        for sums, own in found.items()
        for cell, row in zip(grid.cells, grid.apart(own), strict=True)
        if row
    ]
    count = sum([slots for *_, slots in rows])
    run.spend(2 * count + 30 * len(rows))
    rare = max(total, total * total // (4 * run.precision * count + 1))
    position = list(compress(range(len(grid.are_sums)), grid.are_sums))[wide]
    for sums, cell, row, slots in rows:
        parts = iter(cell), iter(sums)
        first = [next(parts[is_sum]) for is_sum in grid.are_sums]
        before, after, known = first[:position], first[position + 1 :], len(weights)
        for value, weight in enumerate(unpacked(row, width, slots), sums[wide]):
            if weight >= rare:
                weights[*before, value, *after] = weight // total
        run.spend((len(weights) - known) * 2 * OUTCOME_STEPS)
    return Dist(weights, total)
