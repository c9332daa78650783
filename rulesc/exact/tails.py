"""Recognises recursion in which each call is the last thing done, but for adding a number, `not` or a minus sign."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rulesc.exact.terms import NEGATE, TUPLE, is_addition
from rulesc.ir.graph import is_random, mentioned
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
    Var,
    is_operation,
    let,
    walk,
)
from rulesc.ir.operations import ADD_ALL
from rulesc.values import Value


class Jump(Node):
    """A call that is not made. Its value is the state of the chain that stands for it."""

    def __init__(self, function: Function, parts: Sequence[Node]) -> None:
        self.function, self.parts = function, parts


def opposite_of(value: Value) -> Value:
    """`not` of a truth value, or minus a number. Either may be a call that is not yet made."""
    if type(value) is bool:
        return not value
    return -value if type(value) is int else value.opposite or value.make_opposite()


def _is_opposite(node: Node) -> bool:
    return is_operation(node, "not") or (type(node) is Apply and node.operation is NEGATE)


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
    if any(recursing) and _is_opposite(node):
        return Apply(Operation("opposite", opposite_of), parts)
    if any(recursing) and is_addition(node):
        first, call = _with_arguments_first(parts.pop(recursing.index(True)))
        return let(first, Apply(MOVE, [call, parts[0] if len(parts) == 1 else Apply(ADD_ALL, parts)]))
    return node.rebuilt(parts) if any(recursing) else node


def _with_arguments_first(call: Node) -> tuple[list[tuple[Local, Node]], Node]:
    """All but the last roll of a call is worked out before it, so that many states share where that roll leads."""
    rolls = [part for part in call.parts if is_random(part)]
    if type(call) is not Jump or not rolls:
        return [], call
    names = {part: Local() for part in call.parts if part is not rolls[-1] and (part in rolls or len(part.free) > 1)}
    named = call.rebuilt([Var(names[part]) if part in names else part for part in call.parts])
    return [(local, part) for part, local in names.items()], named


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
        is_plain_opposite = _is_opposite(node) and not adds_to_calls(node, circle)
        is_last = not recursing or (len(recursing) == 1 and (is_addition(node) or is_plain_opposite))
    return is_last and all([ends_in_calls(node.parts[position], circle) for position in recursing])
