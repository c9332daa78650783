"""Pours the probability through a large chain that goes round, until too little is left to count.

Chances are whole numbers of a very small unit, and are rounded down. What that loses is counted in the bound.
"""

from collections import defaultdict

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, Law, as_dist
from rulesc.exact.paths import Edge, Paths
from rulesc.exact.tallies import settled

# Rounding is then far finer than what is dropped.
_SPARE_BITS = 16

_Row = tuple[int, list[tuple[int, list[tuple[int, int]]]], int]
"""A vertex's total; by what they add, the numbers of its targets with their weights; and the steps that they take."""


def flow(paths: Paths, run: Budget) -> Dist:
    """The chances with which each sum has been added so far are a layer. The layers are emptied one by one."""
    vertices = [vertex for group in reversed(paths.groups) for vertex in group]
    numbers: dict[Law, int] = {vertex: number for number, vertex in enumerate(vertices)}
    bits = run.precision.bit_length() + _SPARE_BITS
    run.spend(5 * paths.size)
    rows = [_row(paths.edges[vertex], vertex.total, numbers, bits) for vertex in vertices]
    results, ended = list(numbers)[len(rows) :], defaultdict[Law, int](int)

    def new_layer() -> list[int]:
        run.spend(len(numbers))
        return [0] * len(numbers)

    layers, whole = defaultdict[int, list[int]](new_layer), 1 << 2 * bits + len(rows).bit_length()
    layers[0][0], least = whole, whole // (run.precision * len(rows))
    # Going the way in which most sums go, few layers fill up again.
    added, sign = 0, -1 if sum([offset for _, moves, _ in rows for offset, _ in moves]) < 0 else 1
    while layers:
        run.spend(2 * len(layers))
        added = min([(sign * each <= sign * added, sign * each, each) for each in layers])[2]
        while work := _passed(rows, layers, added, least):
            run.spend(work + len(rows))
        for result, chance in zip(results, layers.pop(added)[len(rows) :], strict=True):
            if chance:
                ended[result + added if added else result] += chance
    return as_dist(settled(run, {whole: dict(ended)}, True), run)


def _passed(rows: list[_Row], layers: dict[int, list[int]], added: int, least: int) -> int:
    """Sends on each chance of one layer that is worth it, in the order of the chain. Gives the work done."""
    chances, work = layers[added], 0
    for number, (total, moves, steps) in enumerate(rows):
        if chances[number] > least:
            share, chances[number] = chances[number] // total, 0
            work += steps
            for offset, targets in moves:
                layer = layers[added + offset]
                for target, weight in targets:
                    layer[target] += share * weight
    return work


def _row(edges: list[Edge], total: int, numbers: dict[Law, int], bits: int) -> _Row:
    """Results are numbered as they turn up. Long weights are shortened."""
    short = min(total, 1 << bits)
    moves = defaultdict[int, list[tuple[int, int]]](list)
    for target, offset, weight in edges:
        moves[offset].append((numbers.setdefault(target, len(numbers)), weight * short // total))
    return short, list(moves.items()), 2 + 2 * len(moves) + len(edges)
