"""Makes a roll for each item of a list along with that item, so that what it gives is one more thing to read."""

from collections.abc import Iterator

from rulesc.exact.identities import fused
from rulesc.exact.readings import Read
from rulesc.exact.terms import TUPLE, item_of, may_skip, parts_always_reached
from rulesc.exact.together import read_once
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import Apply, Const, Each, Local, Node, Switch, Var, choose, substitute
from rulesc.ir.operations import IS_SKIPPED
from rulesc.values import SKIPPED


def read_with_rolls(local: Local, value: Node, body: Node) -> tuple[Local, Read, Node] | None:
    """As `read_once`, for a list that is also looped over with dice, as in `sum(d6 for hit in hits) + size(hits)`."""
    loops = list(_rolling_loops(body, local, body.free - {local}, True))
    if not loops:
        return None
    item, rows = Local(), Local()
    rolls = [substitute(loop.parts[1], {loop.locals[0]: Var(item)}) for loop in loops]

    def column(position: int, is_filtered: bool) -> Node:
        picked = item_of(row := Local(), position)
        is_skipped = Apply(IS_SKIPPED, [picked])
        return Each(row, Var(rows), choose(is_skipped, Const(SKIPPED), picked) if is_filtered else picked)

    def rewritten(node: Node) -> Node:
        if node in loops:
            return column(1 + loops.index(node), may_skip(node.parts[1]))
        if local not in node.free:
            return node
        return column(0, False) if type(node) is Var else fused(node.rebuilt([rewritten(part) for part in node.parts]))

    return read_once(rows, Each(item, value, Apply(TUPLE, [Var(item), *rolls])), rewritten(body))


def _rolling_loops(node: Node, local: Local, known: frozenset[Local], is_reached: bool) -> Iterator[Node]:
    """Those that run once at most, and whose rolls can be made early with no new fault."""
    if type(node) is Each and type(source := node.parts[0]) is Var and source.local is local:
        roll = node.parts[1]
        if is_random(roll) and roll.free <= {*known, *node.locals} and (is_reached or not can_fail(roll)):
            yield node
    elif local in node.free:
        reached = len(parts_always_reached(node))
        for position, part in enumerate(node.parts if type(node) is Switch else node.parts[:reached]):
            yield from _rolling_loops(part, local, known, is_reached and position < reached)
