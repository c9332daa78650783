"""Merges the outcomes of a roll that is only ever compared with numbers, since they lead to the same branches."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from rulesc.exact import lookups
from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, Law
from rulesc.exact.sums import are_whole
from rulesc.exact.terms import CHANGES, DIVIDE_DOWN, MIRRORED, SUBTRACT, TUPLE, adds_once, is_whole, size_up_to
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import SHORT, Apply, Const, Let, Local, Node, Var, apply, is_operation, let, substitute
from rulesc.ir.operations import ADD_ALL

_MOST_MOVING_CUTS = 24
_LONGEST_ALIAS = 12


class Compared(Node):
    """Its parts are a roll, the values at which an answer can change, and a body that only compares the roll."""

    def __init__(self, local: Local, value: Node, cuts: Node, body: Node) -> None:
        self.locals, self.parts = [local], [value, cuts, body]


def with_edges(local: Local, value: Node, body: Node) -> Node | None:
    """`let local = value` as a `Compared`, if it is one. What the roll is compared with is worked out before it."""
    finder = _Finder(local)
    rewritten = finder.rewrite(body, frozenset())
    if (
        finder.is_used_whole
        or not finder.cuts
        or sum([type(cut) is not Const for cut in finder.cuts]) > _MOST_MOVING_CUTS
    ):
        return None
    return let(finder.edges, Compared(local, value, apply(TUPLE, finder.cuts), rewritten))


class _Finder:
    def __init__(self, local: Local) -> None:
        self.local = local
        self.cuts: list[Node] = []
        self.edges: list[tuple[Local, Node]] = []
        self.is_used_whole = False

    def rewrite(self, node: Node, inner: frozenset[Local]) -> Node:
        if self.local not in node.free or self.is_used_whole:
            return node
        if type(node) is Apply and (compared := self._comparison(node, inner) or self._lookup(node, inner)):
            return compared
        if type(node) is Let and self._is_known(node.parts[0], inner | {self.local}):
            self.edges.append(node.bindings[0])
            return self.rewrite(let(node.bindings[1:], node.parts[-1]), inner)
        if type(node) is Let and self._offset(total := node.parts[0], [], inner):
            # `let total = natural + bonus` is the roll by another name.
            rest = substitute(let(node.bindings[1:], node.parts[-1]), {node.locals[0]: total})
            if size_up_to(total, _LONGEST_ALIAS) <= _LONGEST_ALIAS:
                return self.rewrite(rest, inner)
        self.is_used_whole = type(node) is Var
        return node.rebuilt([self.rewrite(part, inner.union(node.locals)) for part in node.parts])

    def _is_known(self, node: Node, unknown: frozenset[Local]) -> bool:
        """Whether a value can be worked out before the roll."""
        return not (node.free & unknown or is_random(node) or can_fail(node))

    def _offset(self, own: Node, others: Sequence[Node], inner: frozenset[Local]) -> Node | None:
        """What an operand adds to the roll, if that and the other operands are known before the roll."""
        if any(self.local in each.free for each in others) or not adds_once(own, self.local):
            return None
        if not all(self._is_known(each, inner) for each in (own, *others)):
            return None
        return Const(0) if type(own) is Var else substitute(own, {self.local: Const(0)})

    def _comparison(self, node: Apply, inner: frozenset[Local]) -> Node | None:
        if node.operation.name not in CHANGES or node.operation.cost:
            return None
        step = -1 if self.local in node.parts[1].free else 1
        name, (own, other) = node.operation.name, node.parts[::step]
        # Only `==` and `!=` take anything but whole numbers without a cost.
        if not (name in MIRRORED or is_whole(other)):
            return None
        changes = CHANGES[MIRRORED.get(name, name) if step < 0 else name]
        if not (offset := self._offset(own, [other], inner)):
            return self._multiple(node, own, other, changes, inner)
        # A bonus of 1 against 11 is a bonus of 2 against 12.
        edge = other if type(own) is Var else apply(SUBTRACT, [other, offset])
        if type(edge) not in (Var, Const):
            self.edges.append((Local(), edge))
            edge = Var(self.edges[-1][0])
        self.cuts += [apply(ADD_ALL, [edge, Const(1)]) if is_past else edge for is_past in changes]
        return node.rebuilt([Var(self.local), edge][::step])

    def _multiple(
        self, node: Node, own: Node, other: Node, changes: Sequence[int], inner: frozenset[Local]
    ) -> Node | None:
        """`3 * roll >= edge` changes at a third of the edge, rounded up."""
        for factor, scaled in (own.parts, own.parts[::-1]) if is_operation(own, "multiply") and is_whole(own) else ():
            if type(factor) is Const and 0 < factor.value < SHORT and (offset := self._offset(scaled, [other], inner)):
                for is_past in changes:
                    share = apply(DIVIDE_DOWN, [apply(ADD_ALL, [other, Const(is_past + factor.value - 1)]), factor])
                    self.cuts.append(apply(SUBTRACT, [share, offset]))
                return node
        return None

    def _lookup(self, node: Apply, inner: frozenset[Local]) -> Node | None:
        """A range, `match` or table whose patterns are all written out."""
        readers = [position for position, part in enumerate(node.parts) if self.local in part.free]
        if len(readers) > 1 or (starts := lookups.cuts_of(node, position := readers[0])) is None:
            return None
        if not (offset := self._offset(node.parts[position], [], inner)):
            return None
        self.cuts += [apply(SUBTRACT, [Const(start), offset]) for start in starts]
        return node.rebuilt(node.parts)


def merged(run: Budget, law: Law, cuts: tuple[int, ...], fewest: int) -> Law:
    """A law with the whole numbers between two cuts counted as the lowest of them, if it has so many outcomes."""
    if type(law) is not Dist or len(law.weights) < fewest:
        return law
    if (found := run.memo.get((law, cuts))) is None:
        if (cumulative := run.memo.get(law)) is None:
            run.spend(len(law.weights) * 2)
            values = sorted(law.weights) if are_whole(law) else []
            cumulative = run.memo[law] = values, [0, *accumulate(map(law.weights.__getitem__, values))]
        values, sums = cumulative
        run.spend(20 + 4 * len(cuts))
        start, weights = 0, {}
        for end in sorted([len(values), *[bisect_left(values, cut) for cut in cuts]]):
            if end > start:
                weights[values[start]], start = sums[end] - sums[start], end
        found = run.memo[law, cuts] = Dist(weights, law.total, True) if values else law
    return found
