"""Puts the body of a rule in the place of its call, where the rewrites can see into it."""

from collections.abc import Sequence
from itertools import islice

from rulesc.exact.identities import restated
from rulesc.exact.stages import Bindings
from rulesc.exact.terms import size_up_to
from rulesc.ir.effects import Modifiers, variant
from rulesc.ir.graph import facts, is_random
from rulesc.ir.nodes import (
    Ask,
    Call,
    Const,
    Each,
    Function,
    Local,
    Node,
    Switch,
    Under,
    Var,
    is_operation,
    let,
    substitute,
    walk,
)

_MOST_COPIED = 5_000
_SMALL = 150
_MOST_COPIED_IF_SMALL = 800


def bound_body(function: Function, arguments: Sequence[Node]) -> tuple[Bindings, Node]:
    """A copy of a function's body, and the bindings of those arguments that cannot simply stand in it."""
    pairs = list(zip(function.parameters, arguments, strict=True))
    fresh = {local: Local(local.name, local.type) for local, part in pairs if type(part) not in (Var, Const)}
    body = substitute(function.body, {local: Var(fresh[local]) if local in fresh else part for local, part in pairs})
    return [(fresh[local], part) for local, part in pairs if local in fresh], body


class Inliner:
    def __init__(self, modifiers: Modifiers) -> None:
        self.modifiers = modifiers
        self.allowance = _MOST_COPIED

    def may_copy(self, node: Node, times: int = 1) -> bool:
        size = times * size_up_to(node, self.allowance)
        if size > self.allowance:
            return False
        self.allowance -= size
        return True

    def opened(self, call: Call) -> Node | None:
        """The body of a call, to stand in its place."""
        function = variant(call.function, self.modifiers)
        if facts(call.function).circle or function.is_constant or not self.may_copy(function.body):
            return None
        bindings, body = bound_body(function, call.parts)
        if type(body) is Under and not self.modifiers and type(none := body.parts[0]) is Const and not none.value:
            # A sheet shuts out modifiers, of which there are none.
            body = body.parts[1]
        return let(bindings, self.with_small_calls_opened(body))

    def with_small_calls_opened(self, node: Node) -> Node:
        if type(node) is Under or (not node.parts and type(node) is not Call):
            return node
        node = node.rebuilt([self.with_small_calls_opened(part) for part in node.parts])
        if type(node) is Call and self.allowance > _MOST_COPIED - _MOST_COPIED_IF_SMALL and self._is_small(node):
            return self.opened(node) or node
        return restated(node)

    def _is_small(self, call: Call) -> bool:
        """A short rule with no dice or loops, or a short table that is rolled on."""
        body = variant(call.function, self.modifiers).body
        if is_random(body) and not (_is_table(body) and any(map(is_random, call.parts))):
            return False
        kinds = list(map(type, islice(walk(body), _SMALL + 1)))
        return len(kinds) <= _SMALL and {Each, Ask, Under}.isdisjoint(kinds)


def _is_table(body: Node) -> bool:
    return type(body) is Switch and is_operation(body.parts[0], "row")
