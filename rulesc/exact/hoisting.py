"""Makes the rolls that say how a pool is read, as in `count(p, d4..)`, before the pool itself is rolled."""

from math import prod

from rulesc.exact.readings import READERS, selection_of
from rulesc.exact.stages import Bindings
from rulesc.exact.terms import is_whole, parts_always_reached
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import Apply, Call, Const, Force, Let, Local, Node, Roll, Switch, Var, let, walk
from rulesc.types import INT, UNKNOWN

_MOST_WAYS = 400
_USUAL_OUTCOMES = 20


def with_rolls_first(pool: Local, body: Node) -> tuple[Bindings, Node]:
    """What is taken out of the body, and what is left of it. Nothing leaves a loop, where it is rolled many times."""
    known, first = set(body.free - {pool}), Bindings()

    def may_leave(node: Node, is_reached: bool) -> bool:
        return node.free <= known and (is_reached or not can_fail(node))

    def rewritten(node: Node, is_reached: bool) -> Node:
        if pool not in node.free or type(node) not in (Apply, Switch, Let):
            return node
        if type(node) is Let:
            staying = Bindings()
            for local, value in node.bindings:
                if may_leave(value, is_reached):
                    first.append((local, value))
                    known.add(local)
                else:
                    staying.append((local, rewritten(value, is_reached)))
            return let(staying, rewritten(node.parts[-1], is_reached))
        is_reading = type(node) is Apply and (node.operation.name in READERS or selection_of(node) is not None)
        reached, parts = len(parts_always_reached(node)), list[Node]()
        for position, part in enumerate(node.parts):
            if is_reading and is_random(part) and may_leave(part, is_reached):
                first.append((Local(type_=INT if is_whole(part) else UNKNOWN), part))
                parts.append(Var(first[-1][0]))
            else:
                parts.append(rewritten(part, is_reached and position < reached))
        return node.rebuilt(parts)

    rest = rewritten(body, True)
    # The pool is read once for each way in which they can fall together.
    ways = prod([_outcomes(node) for _, value in first for node in walk(value)])
    return (first, rest) if ways <= _MOST_WAYS else ([], body)


def _outcomes(node: Node) -> int:
    """A rough count for what a node itself rolls."""
    if type(node) is Roll and type(throw := node.parts[0]) is Const and not throw.value.die.explode:
        return max(1, int(throw.value.number * throw.value.die.sides))
    return _USUAL_OUTCOMES if type(node) in (Roll, Force) or (type(node) is Call and is_random(node)) else 1
