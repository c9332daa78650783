"""A finite chain that has been explored, seen as edges that each add a number to the result."""

from collections import defaultdict
from functools import partial

from rulesc.exact.absorbing import VERTICES, Vertex
from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, Law, as_dist, mix
from rulesc.exact.linear import never_finishes
from rulesc.exact.states import State
from rulesc.exact.tails import Move
from rulesc.exact.tallies import Weights
from rulesc.exact.units import mapped
from rulesc.ir.graph import components

Edge = tuple[Law, int, int]
"""A vertex or a result, what is added to it, and its weight."""


class Paths:
    def __init__(self, start: State, run: Budget) -> None:
        self.start, self.run = start, run
        self.edges: dict[Vertex, list[Edge]] = {}
        roots: list[Vertex] = [start]
        self.groups = list(components(roots, self._successors))
        """The vertices that lead back to each other, each group after all that it leads to."""
        self.size = sum(map(len, self.edges.values()))
        for group in self.groups:
            targets = [target for each in group for target, _, _ in self.edges[each]]
            if targets and set(group).issuperset(targets):
                raise never_finishes(start.calls.function.name)

    def _successors(self, vertex: Vertex) -> list[Vertex]:
        self.run.spend(10 + 4 * len(vertex.weights))
        edges = self.edges[vertex] = []
        for target, weight in vertex.weights.items():
            offset = 0
            while type(target) is Move:
                target, offset = target.law, offset + target.offset
            edges.append((target, offset, weight))
        return [target for target, _, _ in edges if type(target) in VERTICES]

    def goes_round(self) -> bool:
        return len(self.groups) < len(self.edges) or any(
            target is vertex for vertex, edges in self.edges.items() for target, _, _ in edges
        )

    def has_endless_sums(self) -> bool:
        """Whether some way round adds anything."""
        for group in self.groups:
            members, added = set(group), {group[0]: 0}
            # Each member was found from an earlier one.
            for vertex in group:
                for target, offset, _ in self.edges[vertex]:
                    if target in members and added.setdefault(target, added[vertex] + offset) != added[vertex] + offset:
                        return True
        return False

    def worked_back(self, laws: dict[Law, Dist]) -> Dist:
        """The odds of a chain that never goes round. Those of each vertex are left in `laws`, for later starts."""
        run = self.run
        for (vertex,) in self.groups:
            if vertex not in laws:
                by_offset = defaultdict[int, Weights](lambda: defaultdict(int))
                for target, offset, weight in self.edges[vertex]:
                    by_offset[offset][laws.get(target, target)] += weight
                parts = [
                    mapped(
                        as_dist(mix(dict(own), vertex.total, run), run), partial(_plus, offset) if offset else None, run
                    )
                    for offset, own in by_offset.items()
                ]
                laws[vertex] = as_dist(mix(dict.fromkeys(parts, 1), 1, run), run)
        return laws[self.start]

    def unrolled(self) -> Dist:
        """The start of a chain with no sums, which has a copy of each vertex for each sum that can come before it."""
        first = Dist({}, self.start.total)
        copies: dict[Law, dict[int, Law]] = {self.start: {0: first}}
        waiting: list[tuple[Vertex, int, Dist]] = [(self.start, 0, first)]
        for vertex, added, copy in waiting:
            self.run.spend(30 + 6 * len(self.edges[vertex]))
            weights = copy.weights
            for target, offset, weight in self.edges[vertex]:
                own, offset = copies.get(target) or copies.setdefault(target, {}), added + offset
                if (shifted := own.get(offset)) is None:
                    shifted = own[offset] = Dist({}, target.total) if target in self.edges else target + offset
                    if target in self.edges:
                        waiting.append((target, offset, shifted))
                weights[shifted] = weights[shifted] + weight if shifted in weights else weight
        return first


def _plus(offset: int, result: Law) -> Law:
    return result + offset
