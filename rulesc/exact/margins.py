"""Two named rolls of which only the difference or the sum matters are one roll, and need no product of outcomes."""

from itertools import combinations

from rulesc.exact.combining import plain_sum
from rulesc.exact.readings import key_of
from rulesc.exact.stages import Bindings
from rulesc.exact.terms import COMPARISONS, NEGATE, SUBTRACT, TUPLE, is_addition, is_whole_sum, item_of
from rulesc.exact.thresholds import with_edges
from rulesc.ir.graph import is_random
from rulesc.ir.nodes import Apply, Const, Let, Local, Node, Operation, Switch, Var, is_operation, let, substitute
from rulesc.ir.operations import ADD_ALL
from rulesc.types import INT, POOL
from rulesc.values import Value

_MOST_ROLLS = 6
_MOST_SUMS = 3
MERGES = (1, SUBTRACT), (-1, ADD_ALL)
"""How far the second number moves with the first, and what then stays the same."""


def with_margins(bindings: Bindings, body: Node) -> tuple[Bindings, Node]:
    """If adding one number to both rolls changes nothing, the second can be 0 and the first their difference."""
    rolled = [n for n, (local, value) in enumerate(bindings) if local.type.kind == "int" and is_random(value)]
    for first, second in combinations(rolled if len(rolled) <= _MOST_ROLLS else (), 2):
        (own, own_roll), (other, other_roll) = bindings[first], bindings[second]
        rest = let(bindings[second + 1 :], body)
        if not {own, other} <= rest.free or any([own in value.free for _, value in bindings[first : second + 1]]):
            continue
        for sign, operation in MERGES:
            # A roll that is only compared needs no product either, nor the long weights of a difference.
            if slope_of(rest, {own: 1, other: sign}) == 0 and not with_edges(other, other_roll, rest):
                margin = Local(own.name, INT)
                renamed = {own: Var(margin), other: Const(0)}
                before = [
                    *bindings[:first],
                    *bindings[first + 1 : second],
                    (margin, Apply(operation, [own_roll, other_roll])),
                ]
                after = [(local, substitute(value, renamed)) for local, value in bindings[second + 1 :]]
                return with_margins(before + after, substitute(body, renamed))
    return bindings, body


def with_pool_margins(bindings: Bindings, body: Node) -> tuple[Bindings, Node]:
    """The same for two pools that are counted or added up in several like ways, as when a total breaks a tie."""
    rolled = [n for n, (local, value) in enumerate(bindings) if local.type == POOL and is_random(value)]
    if len(rolled) != 2 or any([bindings[rolled[0]][0] in value.free for _, value in bindings[: rolled[1] + 1]]):
        return bindings, body
    pools, rest, face = dict([bindings[n] for n in rolled]), let(bindings[rolled[1] + 1 :], body), Local()
    sums: dict[Local, dict[Value, tuple[Local, Node]]] = {pool: {} for pool in pools}

    known = rest.free

    def named(node: Node) -> Node:
        if node.free.isdisjoint(pools):
            return node
        if node.free <= known and not is_whole_sum(node) and (match := plain_sum(node, face)):
            pool, *others = node.free.intersection(pools)
            if not others and match.source.free == {pool}:
                return Var(sums[pool].setdefault(key_of(match.spec), (Local("", INT), node))[0])
        return node.rebuilt([named(part) for part in node.parts])

    rest, (own, other) = named(rest), sums.values()
    if not 1 < len(own) <= _MOST_SUMS or own.keys() != other.keys() or not rest.free.isdisjoint(pools):
        return bindings, body
    if any([slope_of(rest, {own[key][0]: 1, other[key][0]: 1}) != 0 for key in own]):
        return bindings, body
    shares: list[list[Node]] = [[own[key][1] for key in own], [Apply(NEGATE, [other[key][1]]) for key in own]]
    both = [Let([binding], Apply(TUPLE, share)) for binding, share in zip(pools.items(), shares, strict=True)]
    leads = Local(), Apply(Operation("add tuples", tuple, detail=[True] * len(own)), both)
    renamed = {own[key][0]: item_of(leads[0], n) for n, key in enumerate(own)} | {
        other[key][0]: Const(0) for key in own
    }
    return [*[each for each in bindings[: rolled[1]] if each[0] not in pools], leads], substitute(rest, renamed)


def slope_of(node: Node, slopes: dict[Local, int]) -> int | None:
    """How far a node moves when each variable moves by its slope, if that is always the same."""
    if node.free.isdisjoint(slopes):
        return 0
    if type(node) is Var:
        return slopes[node.local]
    if type(node) is Let:
        for local, value in node.bindings:
            if (slope := slope_of(value, slopes)) is None:
                return None
            slopes = slopes | {local: slope} if slope else slopes
        return slope_of(node.parts[-1], slopes)
    found = [slope for part in node.parts if (slope := slope_of(part, slopes)) is not None]
    if len(found) < len(node.parts):
        return None
    if not any(found):
        return 0
    if type(node) is Switch:
        return found[1] if not found[0] and len(set(found[1:])) == 1 else None
    if type(node) is not Apply or node.operation.cost:
        return None
    if is_whole_sum(node):
        return sum(found) if is_addition(node) else found[0] - found[1]
    if is_operation(node, "negate"):
        return -found[0]
    if len(set(found)) > 1:
        return None
    if is_operation(node, *COMPARISONS):
        return 0
    return found[0] if is_operation(node, "max of several", "min of several") else None
