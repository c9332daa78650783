"""What is known of named pools from the way in which they are rolled and joined."""

from rulesc.exact.stages import Bindings
from rulesc.exact.terms import ONE_DIE_EACH, flat_let, holds_whole_numbers, replaced
from rulesc.exact.together import read_once
from rulesc.ir.dice import DiceTerm, window
from rulesc.ir.graph import is_random
from rulesc.ir.nodes import (
    Apply,
    Const,
    Each,
    Let,
    Local,
    Node,
    Operation,
    Roll,
    Var,
    apply,
    is_operation,
    let,
    substitute,
    walk,
)
from rulesc.types import POOL


def with_sizes(node: Let) -> Node | None:
    """The size of a pool that has just the dice that its term names is no reading."""
    sizes: dict[Local, Node] = {}
    for local, value in node.bindings:
        match value:
            case Roll(parts=[Const(value=throw)]) if not throw.die.adds_dice:
                sizes[local] = Const(len(range(*window(throw.number, throw.selections))))
            case Roll(parts=[Apply(operation=Operation(detail=term), parts=[Var() as number, *_])]) if (
                term == ONE_DIE_EACH
            ):
                sizes[local] = number

    def rewritten(part: Node) -> Node:
        if part.free.isdisjoint(sizes):
            return part
        if is_operation(part, "size") and type(pool := part.parts[0]) is Var:
            return sizes[pool.local]
        if (parts := [rewritten(each) for each in part.parts]) == list(part.parts):
            return part
        return apply(part.operation, parts, part.span) if type(part) is Apply and not part.note else part.rebuilt(parts)

    parts = [rewritten(part) for part in node.parts]
    return node.rebuilt(parts) if parts != list(node.parts) else None


def with_join_named(node: Let) -> Node | None:
    """Pools that are only ever read together, as the same `pool(a, b)`, are one."""
    rolled = {local for local, value in node.bindings if local.type == POOL and is_random(value)}
    if len(rolled) < 2:
        return None
    nodes = list(walk(node))
    joins = [each for each in nodes if is_operation(each, "pool") and len(each.free) == len(each.parts) > 1]
    joins = [each for each in joins if each.free <= rolled and {Var} == set(map(type, each.parts))]
    for join in joins:
        same = [each for each in joins if each.free == join.free]
        reads = sum([type(each) is Var and each.local in join.free for each in nodes])
        if len(same) > 1 and reads == len(same) * len(join.parts):
            after, whole = 1 + max(map(node.locals.index, join.free)), Local("", POOL)
            rest = replaced(
                let(node.bindings[after:], node.parts[-1]), next(iter(join.free)), dict.fromkeys(same, Var(whole))
            )
            return flat_let([*node.bindings[:after], (whole, join)], rest)
    return None


def with_own_source(before: Bindings, local: Local, value: Node, rest: Node) -> Node | None:
    """Dice that are named only to be filtered, changed or kept are rolled there, if the result must be a pool too."""
    source = value.parts[0]
    if type(source) is not Var or (roll := dict(before).get(source.local)) is None or not is_random(roll):
        return None
    others = [binding for binding in before if binding[0] is not source.local]
    readers = rest, *value.parts[1:], *[other for _, other in others]
    if any([source.local in each.free for each in readers]) or (type(value) is Each and _is_kept(roll)):
        return None
    later = rest.bindings if type(rest) is Let else []
    made = [local, *[name for name, each in later if type(each) is Each and local in each.parts[0].free]]
    if not all([holds_whole_numbers(each.type) for each in made]):
        # Other items cannot be the faces of exploding dice.
        return None
    if not is_random(value) and read_once(source.local, roll, substitute(rest, {local: value})):
        return None
    return flat_let([*others, (local, value.rebuilt([roll, *value.parts[1:]]))], rest)


def with_kept_dice_named(before: Bindings, local: Local, value: Node, rest: Node) -> Node | None:
    """Kept dice are not independent, so a loop over them gives no pool. It can still be read through their name."""
    if type(value) is not Each or not _is_kept(value.parts[0]) or is_random(value.parts[1]):
        return None
    named = Local("", POOL)
    return flat_let([*before, (named, value.parts[0]), (local, value.rebuilt([Var(named), value.parts[1]]))], rest)


def _is_kept(pool: Node) -> bool:
    match pool:
        case Roll(parts=[Const(value=throw)]):
            return bool(throw.selections)
        case Roll(parts=[Apply(operation=Operation(detail=DiceTerm(keeps_all=False)))]):
            return True
    return False
