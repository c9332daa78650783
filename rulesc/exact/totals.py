"""Where a pool, or those in a list or record, are only ever added up, adds them up where they are rolled."""

from collections.abc import Callable, Mapping, Sequence

from rulesc.exact.stages import Bindings
from rulesc.exact.terms import at_ends, is_var
from rulesc.ir.graph import is_random
from rulesc.ir.nodes import Apply, Call, Const, Each, Local, Node, Var, is_operation, walk
from rulesc.ir.operations import TOTAL
from rulesc.types import INT, POOL, list_of
from rulesc.values import SKIPPED

Opener = Callable[[Call], Node | None]
"""Gives the body of a call, if it can be copied."""


def _totals_items(node: Node, local: Local) -> bool:
    if type(node) is not Each or not is_var(node.parts[0], local):
        return False
    return bool(_only_totalled({*node.locals}, node.parts[1:]))


def _totalled(node: Node) -> Local | None:
    return part.local if is_operation(node, "total", "sum") and type(part := node.parts[0]) is Var else None


def _only_totalled(pools: set[Local], nodes: Sequence[Node]) -> set[Local]:
    """Takes out of `pools` each of which more is read than its total."""
    for node in nodes:
        if type(node) is Var:
            pools.discard(node.local)
        elif not node.free.isdisjoint(pools) and not _totalled(node):
            _only_totalled(pools, node.parts)
    return pools


def _renamed(node: Node, totals: Mapping[Local, Local]) -> Node:
    if node.free.isdisjoint(totals):
        return node
    return (
        Var(totals[pool])
        if (pool := _totalled(node))
        else node.rebuilt([_renamed(each, totals) for each in node.parts])
    )


def _at_ends(node: Node, change: Callable[[Node], Node], opened: Opener) -> Node:
    """Changes each expression that can be the result of a node, or of a call that it ends in."""

    def changed(end: Node) -> Node:
        body = opened(end) if type(end) is Call else None
        return change(end) if body is None else _at_ends(body, change, opened)

    return at_ends(node, changed) or node


def _total(node: Node) -> Node:
    return node if type(node) is Const and node.value is SKIPPED else Apply(TOTAL, [node])


def _with_item_totals(node: Node) -> Node:
    if is_operation(node, "list"):
        return node.rebuilt([_at_ends(part, _total, lambda call: None) for part in node.parts])
    if type(node) is Each:
        return node.rebuilt([node.parts[0], _at_ends(node.parts[1], _total, lambda call: None)])
    item = Local()
    return Each(item, node, _total(Var(item)))


def _unconverted(node: Node, local: Local, totals: Local) -> Node:
    if local not in node.free:
        return node
    if type(node) is not Each or not _totals_items(node, local):
        return node.rebuilt([_unconverted(part, local, totals) for part in node.parts])
    item = Local(node.locals[0].name, INT)
    body = _unconverted(_renamed(node.parts[1], {node.locals[0]: item}), local, totals)
    return Var(totals) if is_var(body, item) else Each(item, Var(totals), body, node.span)


def add_up_early(local: Local, value: Node, body: Node, opened: Opener) -> tuple[Local, Node, Node]:
    """A binding and its body, with each pool that the body only adds up replaced by its total."""
    nodes = [node for node in walk(body) if local in node.free]
    uses = sum([is_var(node, local) for node in nodes])
    loops = [node for node in nodes if _totals_items(node, local)]
    # A list of unknown type is known to hold pools only by their being added up.
    are_pools = local.type == list_of(POOL) or any(
        is_operation(each, "total") and _totalled(each) is loop.locals[0] for loop in loops for each in walk(loop)
    )
    if uses and uses == len(loops) and are_pools:
        totals = Local(local.name, list_of(INT))
        return totals, _at_ends(value, _with_item_totals, opened), _unconverted(body, local, totals)
    reads = [
        node for node in nodes if type(node) is Apply and is_operation(node, "field") and is_var(node.parts[0], local)
    ]
    added = {id(node.parts[0]) for node in nodes if is_operation(node, "total")}
    names = {node.operation.detail for node in reads} - {
        node.operation.detail for node in reads if id(node) not in added
    }
    if len(reads) < uses or not names:
        return local, value, body

    def with_totals(node: Node) -> Node:
        if type(node) is not Apply or node.operation.name != "record":
            return node
        fields = zip(node.operation.detail, node.parts, strict=True)
        return node.rebuilt([_total(part) if name in names else part for name, part in fields])

    return local, _at_ends(value, with_totals, opened), body


def with_totals_named(bindings: Bindings, body: Node) -> tuple[Bindings, Node]:
    """Binds the total in place of each rolled pool of which nothing else is read."""
    pools = {local for local, value in bindings if local.type == POOL and is_random(value)}
    if not pools or not _only_totalled(pools, [body, *[value for _, value in bindings]]):
        return bindings, body
    totals = {local: Local(local.name, INT) for local in pools}
    pairs = [(local, _renamed(value, totals)) for local, value in bindings]
    named = [(totals[local], _total(value)) if local in totals else (local, value) for local, value in pairs]
    return named, _renamed(body, totals)
