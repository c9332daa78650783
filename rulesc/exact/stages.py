"""Splits a long rule into stages, so that a stage whose inputs are the same is worked out once."""

from rulesc.exact.terms import COMPARISONS, TUPLE, item_of, may_be_undecided
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import Apply, Call, Let, Local, Node, Under, Var, is_operation, let, substitute, walk

Bindings = list[tuple[Local, Node]]
_LONGEST_SPLIT = 30
COARSE = (*COMPARISONS, "in range", "divide down", "whole mod", "max of several", "min of several")


def first_stage(bindings: Bindings, body: Node) -> tuple[Bindings, Node] | None:
    """Where some rolls serve only to work out a few values, binds those values as one, and the rolls inside of that."""
    if is_operation(body, "tuple"):
        return None
    for cut in range(3, min(len(bindings), _LONGEST_SPLIT) + 1):
        stage, rest = bindings[:cut], let(bindings[cut:], body)
        live = [local for local, _ in stage if local in rest.free]
        spent = {local for local, value in stage if is_random(value)}
        uses_rolls = all(value.free & {local for local, _ in stage} for local, value in stage if local in live)
        if len(live) > 1 and spent and spent.isdisjoint(live) and uses_rolls:
            whole, copies = Local(), [Local(local.name, local.type) for local in live]
            value = Let(stage, Apply(TUPLE, [Var(local) for local in live]))
            picks = [(copy, item_of(whole, n)) for n, copy in enumerate(copies)]
            return [(whole, value), *picks], substitute(
                rest, {old: Var(new) for old, new in zip(live, copies, strict=True)}
            )
    return None


def with_uses_first(binding: Let) -> Let:
    """Where more dice follow, a tuple of readings gives way to what is made of them, so that like outcomes merge."""
    (local,), (value, body) = binding.locals, binding.parts
    uses, whole = list[Node](), Local()

    def replaced(node: Node) -> Node:
        if local not in node.free or type(node) is Under:
            return node
        is_use = node.free == {local} or (is_operation(node, *COARSE) and node.free <= body.free)
        if is_use and type(node) is Apply and not (is_random(node) or can_fail(node) or may_be_undecided(node)):
            uses.append(node)
            return item_of(whole, len(uses) - 1)
        return node.rebuilt([replaced(part) for part in node.parts])

    rewritten = replaced(body) if is_random(body) else body
    bare = {use.operation.detail for use in uses if type(use) is Apply and use.operation.name == "item"}
    coarse = {_item_read(each, local) for use in uses if is_operation(use, *COARSE) for each in walk(use)} - {None}
    if local in rewritten.free or coarse <= bare:
        return binding
    return Let([(whole, Let([(local, value)], Apply(TUPLE, uses)))], rewritten)


def _item_read(node: Node, whole: Local) -> int | None:
    return (
        node.operation.detail if type(node) is Apply and node.operation.name == "item" and whole in node.free else None
    )


def with_inputs_first(value: Node) -> Node:
    """Works out `min(armies, 3)` and the like before the dice that need them, since many values give one answer."""
    if type(value) is Call or not is_random(value):
        return value
    inputs: Bindings = []

    def replaced(node: Node) -> Node:
        if not node.free & value.free or type(node) is Under:
            return node
        if (
            is_operation(node, "min of several", "max of several", "divide down", "item")
            and node.free <= value.free
            and not is_random(node)
            and not can_fail(node)
        ):
            inputs.append((Local(), node))
            return Var(inputs[-1][0])
        return node.rebuilt([replaced(part) for part in node.parts])

    inner = replaced(value)
    return let(inputs, inner) if len(inner.free & value.free) < len(value.free) else value
