"""Recognises loops that set two pools against each other, face by face or rank by rank."""

from collections.abc import Callable, Sequence
from itertools import combinations

from rulesc.exact.readings import Match, face_loop, gathering, how_many, recognise, use
from rulesc.exact.terms import COMPARISONS, item_of, parts_always_reached
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import Apply, Const, Let, Local, Node, Switch, Under, Var, is_operation, let, walk
from rulesc.types import POOL

_MOST_POOLS = 8
# So few ranks are quicker read from each pool alone.
_FEW_RANKS = 2


class Opposed(Node):
    """Its parts are two pools, each question's places and score, a body that reads the answers, and what it stands for.

    A score reads a face with the two counts, or which pool is higher at a rank as 1, 0 or -1, or one die.
    """

    def __init__(self, parts: Sequence[Node], scored: Local, answers: Local, kinds: Sequence[str]) -> None:
        self.parts, self.locals, self.kinds = list(parts), [scored, answers], kinds


def with_opposed(node: Let, expose: Callable[[Node], Node]) -> Node | None:
    """Finds two pools that are only read in ways that one fold can follow, and rolls them where they are read."""
    pools = [(local, value) for local, value in node.bindings if local.type == POOL and is_random(value)]
    for pair in combinations(pools[:_MOST_POOLS], 2):
        names = [local for local, _ in pair]
        if names[0] not in pair[1][1].free:
            rest = let([binding for binding in node.bindings if binding[0] not in names], node.parts[-1])
            if rest.free >= {*names} and (found := _placed(rest, pair, expose)):
                return found
    return None


def _placed(node: Node, pair: Sequence[tuple[Local, Node]], expose: Callable[[Node], Node]) -> Node | None:
    finder = _Finder([local for local, _ in pair])
    users = [position for position, part in enumerate(node.parts) if not part.free.isdisjoint(finder.pools)]
    # The pools may only move to a part that is worked out exactly once.
    may_move = len(users) == 1 and (type(node) in (Apply, Let) or (type(node) is Switch and users == [0]))
    if may_move and not face_loop(node):
        placed = _placed(node.parts[users[0]], pair, expose)
        return placed and node.rebuilt([placed if n == users[0] else part for n, part in enumerate(node.parts)])
    if type(node) is Let and users[0] > 0:
        placed = _placed(let(node.bindings[users[0] :], node.parts[-1]), pair, expose)
        return placed and Let(node.bindings[: users[0]], placed)
    needed = pair[0][1].free | pair[1][1].free
    if any(not needed.isdisjoint(each.locals) for each in walk(node)):
        return None
    body = finder.rewrite(node, frozenset(), True)
    if not finder.is_opposed or not body.free.isdisjoint(finder.pools):
        return None
    parts = [pair[0][1], pair[1][1], *finder.parts, expose(body), expose(Let(list(pair), node))]
    return Opposed(parts, finder.scored, finder.answers, finder.kinds)


class _Finder:
    """Replaces readings of two pools by items of the tuple `answers`."""

    def __init__(self, pools: list[Local]) -> None:
        self.pools = pools
        self.scored, self.answers = Local(), Local()
        self.kinds: list[str] = []
        self.parts: list[Node] = []
        self.is_opposed = False

    def rewrite(self, node: Node, inner: frozenset[Local], is_always_reached: bool) -> Node:
        if node.free.isdisjoint(self.pools) or type(node) is Under:
            return node
        found = node.free.isdisjoint(inner) and not is_random(node) and (self._loop(node) or self._sum(node))
        if not found or (not is_always_reached and can_fail(found[1].source)):
            reached = len(parts_always_reached(node))
            inner = inner.union(node.locals)
            return node.rebuilt(
                [self.rewrite(part, inner, is_always_reached and n < reached) for n, part in enumerate(node.parts)]
            )
        kind, match = found
        self.is_opposed = self.is_opposed or node.free >= {*self.pools}
        self.kinds.append(kind)
        self.parts += [match.source, match.spec.score or Var(self.scored)]
        return use(Var(self.answers), match, node, len(self.kinds) - 1)

    def _sum(self, node: Node) -> tuple[str, Match] | None:
        match = recognise(node, self.scored)
        if not match or type(source := match.source) is not Var or source.local not in self.pools:
            return None
        spec = match.spec
        if spec.kind != "sum" or spec.modes or spec.can_fail or (spec.score and spec.score.free & {*self.pools}):
            return None
        return "first" if source.local is self.pools[0] else "second", match._replace(source=Const((1,)))

    def _loop(self, node: Node) -> tuple[str, Match] | None:
        if (loop := face_loop(node)) is None or not loop.parts[0].free.isdisjoint(self.pools):
            return None
        (which,), (places, body) = loop.locals, loop.parts
        ranked = self._by_rank(body, which)
        is_ranked = ranked.free.isdisjoint([*self.pools, which])
        item = ranked if is_ranked else Let([(which, item_of(self.scored, 0))], self._by_face(body, which))
        if not item.free.isdisjoint(self.pools) or can_fail(item):
            return None
        match = gathering(node, places, item, self.scored)
        if is_ranked and (match.spec.kind != "tally" or (type(places) is Const and len(places.value) <= _FEW_RANKS)):
            return None
        return "ranks" if is_ranked else match.spec.kind, match

    def _by_face(self, node: Node, which: Local) -> Node:
        def count_in(pool: Local) -> Node | None:
            return item_of(self.scored, 1 + self.pools.index(pool)) if pool in self.pools else None

        return how_many(node, which, count_in) or node.rebuilt([self._by_face(part, which) for part in node.parts])

    def _by_rank(self, node: Node, which: Local) -> Node:
        if is_operation(node, *COMPARISONS):
            sides = [
                [each.local for each in side.parts if type(each) is Var]
                for side in node.parts
                if is_operation(side, "nth")
            ]
            for step in (1, -1):
                if sides[::step] == [[pool, which] for pool in self.pools]:
                    return node.rebuilt([Var(self.scored), Const(0)][::step])
        return node.rebuilt([self._by_rank(part, which) for part in node.parts])
