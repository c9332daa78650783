"""Recognises loops over faces that ask how many dice show them, whatever is then done with their items."""

from rulesc.exact.linking import Gather
from rulesc.exact.readings import (
    SCORES,
    Match,
    Spec,
    asked_count,
    can_test_faces,
    distinct_faces,
    filter_of,
    is_read_by_face,
    scoring,
    tally,
)
from rulesc.exact.terms import (
    IS_SOME,
    builtin,
    count_edges,
    ends_of,
    is_var,
    is_whole,
    item_of,
    may_be_undecided,
    may_skip,
)
from rulesc.ir.builtins import OPERATORS
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import (
    Apply,
    Const,
    Each,
    Let,
    Local,
    Node,
    Operation,
    Var,
    choose,
    is_operation,
    substitute,
    walk,
)
from rulesc.types import INT
from rulesc.values import SKIPPED

_FEW_COUNTS = 3
_WHOLE = -1
"""Among the counts at which an answer changes, marks one that is not only compared."""
_ORDERS = {">=": ">=", "<": ">=", ">": ">", "<=": ">"}
"""The test that the items above a bound pass."""
_HOW_MANY = Operation("how many", lambda count, face: count(face))
_GATHERS = {
    "sum": Gather("sum"),
    **dict.fromkeys(("max", "any"), Gather("highest", 1)),
    **dict.fromkeys(("min", "all"), Gather("lowest", 1)),
    **dict.fromkeys(("nth", "highest", "ties with max", "ties with min"), Gather("highest")),
    **dict.fromkeys(("lowest", "count in", "count of", "largest_set", "longest_run"), Gather("lowest")),
}


def over_faces(node: Node, face: Local) -> Match | None:
    if type(node) is not Apply or node.note:
        return None
    if is_operation(node, *_ORDERS) and (match := _rank_compared(node, face)):
        return match
    loops = [each for each in (_as_loop(node), node) if each and Each in map(type, each.parts)]
    return next(filter(None, (tally(each, face) or _linked(each, face) for each in loops)), None)


def unfiltered(node: Node, loop_items: frozenset[Local] = frozenset()) -> Node:
    """In a loop over faces, a filtered pool has as many dice on a face as the whole pool, or none."""
    if is_operation(node, "count of", "has") and (found := _of_whole_pool(node, loop_items)):
        return found
    inner = loop_items.union(node.locals) if type(node) is Each else loop_items
    return node.rebuilt([unfiltered(part, inner) for part in node.parts]) if node.parts else node


def _of_whole_pool(node: Node, loop_items: frozenset[Local]) -> Node | None:
    step, none = (-1, False) if is_operation(node, "has") else (1, 0)
    loop, wanted = node.parts[::step]
    is_face = wanted.free & loop_items and is_whole(wanted) and not is_random(wanted) and not can_fail(wanted)
    if type(loop) is not Each or not is_face:
        return None
    (item,), (pool, body) = loop.locals, loop.parts
    if not (test := filter_of(body, item)) or is_random(test) or not can_test_faces(pool, test):
        return None
    return choose(substitute(test, {item: wanted}), node.rebuilt([pool, wanted][::step]), Const(none))


def _rank_compared(node: Apply, face: Local) -> Match | None:
    """The second largest count is at least 3 if at least two counts are."""
    match node.parts:
        case [Apply(parts=[Each(parts=[Const(value=faces), item]) as loop, Const(value=rank)]) as nth, Const() as edge]:
            if is_operation(nth, "nth") and 0 < rank <= len(faces) and not may_skip(item) and not node.operation.cost:
                name, is_high = node.operation.name, node.operation.name[0] == ">"
                test = Apply(OPERATORS[_ORDERS[name]].signatures[0].operation, [item, edge])
                match = tally(builtin("sum", Each(loop.locals[0], loop.parts[0], test), node.span), face)
                return match and match._replace(finish=Operation("threshold", lambda n: (n >= rank) == is_high))
    return None


def _as_loop(node: Apply) -> Apply | None:
    """A count of a loop's items is a sum over that loop, and the best of many faces' counts is the best of a loop."""
    name, parts = node.operation.name, node.parts[:: -1 if is_operation(node, "has") else 1]
    if name in ("count in", "count of", "has", "size") and type(loop := parts[0]) is Each:
        if any([is_random(part) or can_fail(part) for part in parts[1:]]):
            return None
        score = SCORES[name][0]
        assert score
        scored = scoring(Spec("items", score=loop.parts[1]), loop.locals[0], lambda item: score(item, *parts[1:])).score
        assert scored
        return builtin("any" if name == "has" else "sum", Each(loop.locals[0], loop.parts[0], scored), node.span)
    if name in ("max of several", "min of several") and len(parts) > _FEW_COUNTS:
        counts = [part.parts for part in parts if is_operation(part, "count of") and type(part.parts[0]) is Var]
        faces = tuple([wanted.value for pool, wanted in counts if type(wanted) is Const and pool.free == node.free])
        if len(faces) == len(parts):
            count = parts[0].rebuilt([parts[0].parts[0], Var(which := Local("", INT))])
            return builtin(name[:3], Each(which, Const(faces), count), node.span)
    return None


def _linked(node: Apply, face: Local) -> Match | None:
    name, (loop, *operands) = node.operation.name, node.parts
    if name not in _GATHERS or type(loop) is not Each or (name == "sum" and node.operation.function is not sum):
        return None
    (which,), (source, body), gather = loop.locals, loop.parts, _GATHERS[name]
    if is_random(body) or can_fail(body) or may_be_undecided(body) or not (gather.kept or _gives_numbers(body, name)):
        return None
    counted = body.free & {asked[0] for each in walk(body) if (asked := asked_count(each))}
    pools = [each for each in counted if is_read_by_face(each, loop)]
    if len(pools) != 1:
        return None
    (pool,), cuts = pools, {0}

    def count_of(wanted: Node, edges: list[int]) -> Node:
        cuts.update(edges or [_WHOLE])
        return Apply(_HOW_MANY, [item_of(face, 1), rewritten(wanted)])

    def rewritten(part: Node, edges: list[int] | None = None) -> Node:
        if (asked := asked_count(part)) and asked[0] is pool:
            if is_operation(part, "has"):
                return Apply(IS_SOME, [count_of(asked[1], [1])])
            return count_of(asked[1], edges or [])
        return part.rebuilt([rewritten(each, count_edges(part)) for each in part.parts]) if pool in part.free else part

    item, faces = rewritten(body), distinct_faces(source)
    if is_var(source, pool) and gather.kept:
        item = choose(Apply(IS_SOME, [count_of(Var(which), [1])]), item, Const(SKIPPED))
    elif not faces:
        return None
    if pool in item.free:
        return None
    if name in ("nth", "highest", "lowest"):
        number = operands[0] if operands else Const(1)
        gather = gather._replace(kept=number.value if type(number) is Const and number.value > 0 else None)
    score = Let([(which, item_of(face, 0))], item)
    spec = Spec("linked", score=score, cuts=() if _WHOLE in cuts else tuple(sorted(cuts)), faces=faces, gather=gather)
    return Match(Var(pool), spec, None if name == "sum" else node.operation, operands)


def _gives_numbers(item: Node, name: str) -> bool:
    """Other items may have no order."""
    return name in ("sum", "nth", "highest", "lowest") or all([is_whole(end) or may_skip(end) for end in ends_of(item)])
