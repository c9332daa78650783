"""The odds of each result of a finite chain that has been explored and put in order."""

from collections.abc import Container
from math import lcm
from typing import Any

from rulesc.exact.laws import Dist, Law, Mixture, as_dist, mix
from rulesc.exact.linear import TooTangled, never_finishes, solve
from rulesc.exact.states import State
from rulesc.exact.tallies import Weights, settled

Vertex = State | Dist | Mixture
"""A law that several steps lead to is a vertex too, so that its outcomes are not copied into each."""

Levels = list[list[Vertex | list[Vertex]]]
"""Vertices, and groups that lead back to each other, by the longest way from them to a result."""

VERTICES = (State, Dist, Mixture)


def absorbed(start: State, levels: Levels, run: Any) -> Dist:
    """Going forwards serves one start. Going back serves all, but costs more the more results there are."""
    calls, size = start.calls, sum(map(len, levels))
    if calls.passed > size * calls.results:
        law = _backwards(start, levels, run)
        return as_dist(settled(run, {law.total: law.weights}, True, False), run)
    law = forwards(start, levels, run)
    calls.passed, calls.results = calls.passed + size, max(calls.results, len(law.weights) // 2)
    return law


class _Pace:
    """Gives up on a chain of many groups as soon as solving them all is on course to pass the work limit."""

    def __init__(self, levels: Levels, run: Any) -> None:
        self.run, self.start, self.done = run, run.spent, 0
        self.size = sum([len(each) for level in levels for each in level if isinstance(each, list)])

    def solved(self, group: list[Vertex]) -> None:
        self.done, run = self.done + len(group), self.run
        if 8 * self.done > self.size and (run.spent - self.start) * self.size > (run.work - self.start) * self.done:
            raise TooTangled


def _backwards(start: State, levels: Levels, run: Any) -> Dist:
    """Each state is left leading straight to its results, for the next question to find."""
    laws: dict[Law, Dist] = {}
    pace = None
    for level in levels:
        for each in level:
            if isinstance(each, list):
                pace = pace or _Pace(levels, run)
                laws.update(_of_group(each, laws, run))
                pace.solved(each)
            elif type(each) is State and each.law:
                laws[each] = each.law
            else:
                laws[each] = _onwards(each, [each], laws, each.total - each.weights.get(each, 0), run)
    for vertex, law in laws.items():
        if type(vertex) is State:
            vertex.law, vertex.weights, vertex.total = law, law.weights, law.total
    return laws[start]


def _onwards(vertex: Vertex, group: Container[Law], laws: dict[Law, Dist], total: int, run: Any) -> Dist:
    """Where a vertex leads, other than back into its group."""
    weights: Weights = {}
    for target, weight in vertex.weights.items():
        if target not in group:
            law = laws.get(target, target)
            weights[law] = weights[law] + weight if law in weights else weight
    run.spend(20 + 2 * len(weights))
    return as_dist(mix(weights, total, run), run)


def _of_group(group: list[Vertex], laws: dict[Law, Dist], run: Any) -> dict[Law, Dist]:
    chances: dict[Vertex, dict[Law, tuple[int, int]]] = {each: {} for each in group}
    leaving = {each: _onwards(each, chances, laws, 1, run) for each in group}
    common = lcm(*[law.total for law in leaving.values()])
    for result in {result: None for law in leaving.values() for result in law.weights}:
        rows = {each: {to: weight for to, weight in each.weights.items() if to in chances} for each in group}
        direct = {each: law.weights.get(result, 0) * (common // law.total) for each, law in leaving.items()}
        for each, chance in _solved(group, rows, direct, run).items():
            chances[each][result] = chance
    found: dict[Law, Dist] = {}
    for each, own in chances.items():
        total = lcm(*[bottom for _, bottom in own.values()])
        found[each] = Dist({result: top * (total // bottom) for result, (top, bottom) in own.items()}, total * common)
    return found


def forwards(start: Vertex, levels: Levels, run: Any) -> Dist:
    """Sends the probability through the chain once, each vertex after all that lead to it, over one denominator."""
    waiting: Weights = {start: 1}
    total, pace = 1, None
    for level in reversed(levels):
        shares: list[tuple[Vertex, int, int]] = []
        bottoms, edges = {1}, 0
        for each in level:
            if isinstance(each, list):
                pace = pace or _Pace(levels, run)
                shares += _shares(each, waiting, run)
                pace.solved(each)
            else:
                shares.append((each, waiting.pop(each), each.total - each.weights.get(each, 0)))
        for vertex, _, bottom in shares:
            bottoms.add(bottom)
            edges += len(vertex.weights)
        factor = lcm(*bottoms)
        total *= factor
        run.spend((edges + len(waiting) * (1 + (factor.bit_length() >> 8))) * (1 + (total.bit_length() >> 11)))
        if factor > 1:
            for each in waiting:
                waiting[each] *= factor
        for vertex, top, bottom in shares:
            share = top if bottom == factor else top * (factor // bottom)
            for target, weight in vertex.weights.items():
                waiting[target] = waiting[target] + share * weight if target in waiting else share * weight
        for vertex, _, _ in shares:
            if vertex in waiting:
                del waiting[vertex]
    return as_dist(settled(run, {total: waiting}, True), run)


def _shares(group: list[Vertex], waiting: Weights, run: Any) -> list[tuple[Vertex, int, int]]:
    """For each vertex, as a fraction, the probability that passes through it over the total of its weights."""
    rows: dict[Vertex, dict[Vertex, int]] = {each: {} for each in group}
    for each in group:
        for target in rows if len(rows) < len(each.weights) else each.weights:
            if target in rows and target in each.weights:
                rows[target][each] = each.weights[target]
    shares = _solved(group, rows, {each: waiting.pop(each, 0) for each in group}, run)
    return [(each, top, bottom) for each, (top, bottom) in shares.items()]


def _solved(
    group: list[Vertex], rows: dict[Vertex, dict[Vertex, int]], constants: dict[Vertex, int], run: Any
) -> dict[Vertex, tuple[int, int]]:
    found = solve({each: each.total for each in group}, rows, constants, run)
    if found is None:
        raise never_finishes("")
    return found
