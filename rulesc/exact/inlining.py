"""Puts the body of a rule in the place of its call, where the rewrites can see into it."""

from __future__ import annotations

from itertools import islice
from operator import floordiv

from rulesc.exact.terms import NEGATE, is_whole
from rulesc.ir.effects import Modifiers, variant
from rulesc.ir.graph import facts, is_random
from rulesc.ir.nodes import (
    SHORT,
    Apply,
    Ask,
    Call,
    Const,
    Each,
    Local,
    Node,
    Operation,
    Switch,
    Under,
    Var,
    apply,
    is_operation,
    let,
    substitute,
    walk,
)

_MOST_COPIED = 5_000
_SMALL = 150
_DIVIDE_DOWN = Operation("divide down", floordiv)


class Inliner:
    def __init__(self, modifiers: Modifiers) -> None:
        self.modifiers = modifiers
        self.allowance = _MOST_COPIED

    def may_copy(self, node: Node, times: int = 1) -> bool:
        size = times * len(list(islice(walk(node), self.allowance + 1)))
        if size > self.allowance:
            return False
        self.allowance -= size
        return True

    def opened(self, call: Call) -> Node | None:
        """The body of a call, to stand in its place."""
        function = variant(call.function, self.modifiers)
        if facts(call.function).circle or function.is_constant or not self.may_copy(function.body):
            return None
        pairs = list(zip(function.parameters, call.parts, strict=True))
        fresh = {local: Local(local.name, local.type) for local, part in pairs if type(part) not in (Var, Const)}
        body = substitute(
            function.body, {local: Var(fresh[local]) if local in fresh else part for local, part in pairs}
        )
        return let(
            [(fresh[local], part) for local, part in pairs if local in fresh], self.with_small_calls_opened(body)
        )

    def with_small_calls_opened(self, node: Node) -> Node:
        if type(node) is Under or (not node.parts and type(node) is not Call):
            return node
        node = node.rebuilt([self.with_small_calls_opened(part) for part in node.parts])
        if type(node) is Apply:
            return _unchecked(node)
        is_opened = type(node) is Call and self.allowance > _MOST_COPIED // 2 and self._is_small(node)
        return (type(node) is Call and is_opened and self.opened(node)) or node

    def _is_small(self, call: Call) -> bool:
        """A short rule with no dice or loops, or a short table that is rolled on."""
        body = variant(call.function, self.modifiers).body
        if is_random(body) and not (_is_table(body) and any(map(is_random, call.parts))):
            return False
        kinds = list(map(type, islice(walk(body), _SMALL + 1)))
        return len(kinds) <= _SMALL and {Each, Ask, Under}.isdisjoint(kinds)


def _is_table(body: Node) -> bool:
    return type(body) is Switch and is_operation(body.parts[0], "row")


def folded(node: Node) -> Node:
    """A node with the operations on constants in it worked out."""
    node = node.rebuilt([folded(part) for part in node.parts])
    return apply(node.operation, node.parts, node.span) if type(node) is Apply and not node.note else node


def _is_short(node: Node) -> bool:
    return type(node) is Const and type(node.value) is int and 0 < abs(node.value) < SHORT


def _unchecked(node: Apply) -> Node:
    """Dividing a whole number by a short one that is written out cannot fail or cost much, and needs no fraction."""
    operation = node.operation
    if operation.on_short and operation.can_fail and _is_short(node.parts[1]):
        return Apply(Operation(operation.name, operation.on_short), node.parts, node.span)
    if operation.name in ("floor", "ceil") and is_operation(node.parts[0], "divide"):
        top, bottom = node.parts[0].parts
        if is_whole(top) and _is_short(bottom):
            quotient = Apply(_DIVIDE_DOWN, [top if operation.name == "floor" else Apply(NEGATE, [top]), bottom])
            return quotient if operation.name == "floor" else Apply(NEGATE, [quotient])
    return node
