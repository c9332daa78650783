"""Recognises recursion in which each call is the last thing done, but for adding a number or applying `not`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from rulesc.exact.terms import TUPLE, adds_once, is_addition
from rulesc.ir.graph import mentioned
from rulesc.ir.nodes import (
    Apply,
    Ask,
    Call,
    Const,
    Function,
    Let,
    Local,
    Node,
    Operation,
    Quote,
    Switch,
    is_operation,
    walk,
)
from rulesc.ir.operations import ADD_ALL
from rulesc.values import Value


class Jump(Node):
    """A call that is not made. Its value is the state of the chain that stands for it."""

    def __init__(self, function: Function, parts: Sequence[Node]) -> None:
        self.function, self.parts = function, parts


def opposite_of(value: Value) -> Value:
    """`not`, of a truth value or of a call that is not yet made."""
    return not value if type(value) is bool else value.opposite or value.make_opposite()


class Move(NamedTuple):
    """A law over states and results, each of which will have `offset` added."""

    law: Any
    offset: int


MOVE = Operation("move", Move)
NEXT = object()
"""Heads the arguments of a call in the next round."""


def is_call(value: Value) -> bool:
    """Whether a value stands for a call in the next round."""
    return type(value) is tuple and bool(value) and value[0] is NEXT


def with_jumps(node: Node, circle: frozenset[Function], is_by_rounds: bool) -> Node:
    recursing = [not circle.isdisjoint(mentioned([part])) for part in node.parts]
    parts = [
        with_jumps(part, circle, is_by_rounds) if deep else part
        for part, deep in zip(node.parts, recursing, strict=True)
    ]
    if type(node) is Call and node.function in circle:
        return Apply(TUPLE, [Const(NEXT), *parts]) if is_by_rounds else Jump(node.function, parts)
    if any(recursing) and is_operation(node, "not"):
        return Apply(Operation("opposite", opposite_of), parts)
    if any(recursing) and is_addition(node):
        call = parts.pop(recursing.index(True))
        return Apply(MOVE, [call, parts[0] if len(parts) == 1 else Apply(ADD_ALL, parts)])
    return node.rebuilt(parts) if any(recursing) else node


def only_returns_calls(node: Node, circle: frozenset[Function]) -> bool:
    """Of a body that ends in its calls, whether nothing at all is done to their results."""
    return not any(type(each) is Apply and not circle.isdisjoint(mentioned([each])) for each in walk(node))


def adds_to_calls(node: Node, circle: frozenset[Function]) -> bool:
    return any(is_addition(each) and not circle.isdisjoint(mentioned([each])) for each in walk(node))


def without_steady_sum(node: Node, function: Function, added: set[int]) -> Node:
    """Takes away the written numbers that are added to calls, and collects the sum for each call."""
    terms = node.parts if is_addition(node) else [node]
    others = [term for term in terms if type(term) is not Const]
    if len(others) == 1 and type(call := others[0]) is Call and call.function is function:
        added.add(sum([term.value for term in terms if type(term) is Const]))
        return call
    if type(node) is Switch or type(node) is Let:
        return node.rebuilt([without_steady_sum(part, function, added) for part in node.parts])
    return node


def ends_in_calls(node: Node, circle: frozenset[Function]) -> bool:
    recursing = [position for position, part in enumerate(node.parts) if not circle.isdisjoint(mentioned([part]))]
    if isinstance(node, Quote | Ask) and node.function in circle:
        return False
    if type(node) is Switch:
        is_last = 0 not in recursing
    elif type(node) is Let:
        is_last = recursing in ([], [len(node.parts) - 1])
    else:
        is_last = not recursing or (len(recursing) == 1 and (is_addition(node) or is_operation(node, "not")))
    return is_last and all([ends_in_calls(node.parts[position], circle) for position in recursing])


def without_counts(function: Function, body: Node) -> Node:
    """Where a parameter is only ever added to the result, `f(x, n)` is `n + f(x, 0)`, which has far fewer states."""
    for position, local in enumerate(function.parameters):
        if local.type.kind == "int" and (rewritten := _pulled_out(body, function, position, local)):
            return rewritten
    return body


def _pulled_out(node: Node, function: Function, position: int, local: Local) -> Node | None:
    if type(node) is Call and node.function is function:
        parts = list(node.parts)
        count, parts[position] = parts[position], Const(0)
        if adds_once(count, local) and not any(local in part.free for part in parts):
            return Apply(ADD_ALL, [count, node.rebuilt(parts)])
        return None
    if type(node) is Switch or type(node) is Let:
        first = 1 if type(node) is Switch else len(node.parts) - 1
        endings = [found for part in node.parts[first:] if (found := _pulled_out(part, function, position, local))]
        if len(endings) < len(node.parts) - first or any(local in part.free for part in node.parts[:first]):
            return None
        return node.rebuilt([*node.parts[:first], *endings])
    return node if adds_once(node, local) and function not in mentioned([node]) else None
