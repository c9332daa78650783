"""Brings each use of a pool into the open, out of the rules, loops and names that hide it."""

from __future__ import annotations

from rulesc.exact.identities import folded, fused, over_each_pool
from rulesc.exact.inlining import Inliner
from rulesc.exact.opposed import Opposed, with_opposed
from rulesc.exact.readings import selection_of, tally
from rulesc.exact.sinking import sink, vanishes
from rulesc.exact.stages import Bindings
from rulesc.exact.terms import is_plain_list
from rulesc.exact.together import passage
from rulesc.exact.totals import add_up_early
from rulesc.ir import operations
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import (
    Apply,
    Call,
    Const,
    Each,
    Let,
    Local,
    Node,
    Under,
    Var,
    is_operation,
    let,
    substitute,
    walk,
)
from rulesc.types import POOL, UNKNOWN, Type

_MOST_UNROLLED = 40


def is_collection(type_: Type) -> bool:
    return type_ == POOL or type_.kind == "list"


class Exposer(Inliner):
    def expose(self, node: Node, pools: frozenset[Local]) -> Node:
        """`pools` are the variables in scope that hold a rolled pool or list."""
        if not node.parts and type(node) is not Call:
            return node
        if type(node) in (Under, Opposed) or not (is_random(node) or node.free & pools):
            return node
        if type(node) is Let:
            if opened := self._with_view_opened(node):
                return self.expose(opened, pools)
            placed = with_opposed(
                node, lambda part: self._let(part, pools) if type(part) is Let else self.expose(part, pools)
            )
            return self.expose(placed, pools) if placed else self._let(node, pools)
        if type(node) is Apply and node.parts and type(node.parts[0]) is Each:
            node = node.rebuilt([fused(node.parts[0]), *node.parts[1:]])
        if apart := over_each_pool(node, pools):
            return self.expose(apart, pools)
        if pools and (match := tally(node, Local())) and match.source.free <= pools:
            return node
        if type(node) is Call:
            pairs = zip(node.function.parameters, node.parts, strict=True)
            takes_pool = any(
                is_collection(local.type) and (is_random(part) or part.free & pools) for local, part in pairs
            )
            if takes_pool and (body := self.opened(node)):
                return self.expose(body, pools)
        if is_operation(node, "total") and is_operation(field := node.parts[0], "field") and is_random(field):
            whole = Local()
            return self._let(Let([(whole, field.parts[0])], node.rebuilt([field.rebuilt([Var(whole)])])), pools)
        if type(node) is Each and type(source := node.parts[0]) is Const and node.parts[1].free & pools:
            body = node.parts[1]
            is_passage = any(passage(each, Local(), frozenset(node.locals)) for each in walk(body))
            if len(source.value) <= _MOST_UNROLLED and not is_passage and self.may_copy(body, len(source.value)):
                items = [
                    self.expose(folded(substitute(body, {node.locals[0]: Const(item)})), pools) for item in source.value
                ]
                return Apply(operations.LIST, items, node.span)
        node = node.rebuilt([self.expose(part, pools) for part in node.parts])
        if type(node) is Apply and node.operation.function is sum and is_plain_list(node.parts[0]):
            return Apply(operations.ADD_ALL, node.parts[0].parts, node.span)
        return node

    def _with_view_opened(self, node: Let) -> Node | None:
        """Puts a named list or pool that is made from others in the places where it is read."""
        for position, (local, value) in enumerate(node.bindings):
            if type(value) is not Each and not is_operation(value, "pool", "highest", "lowest"):
                continue
            before, rest = node.bindings[:position], let(node.bindings[position + 1 :], node.parts[-1])
            if _is_worth_repeating(value, rest) and self.may_copy(value, 4):
                return _merged(before, substitute(rest, {local: value}))
            if vanishes(local, value, rest):
                return _merged(before, sink(local, value, rest))
        return None

    def _let(self, node: Let, pools: frozenset[Local]) -> Node:
        for position, (local, value) in enumerate(node.bindings):
            if (local.type == UNKNOWN or POOL in local.type.parts) and is_random(value):
                rest = let(node.bindings[position + 1 :], node.parts[-1])
                local, value, rest = add_up_early(local, value, rest, self.opened)
                node = Let([*node.bindings[:position], (local, value)], rest)
                break
        bindings: list[tuple[Local, Node]] = []
        aliases: dict[Local, Node] = {}
        for local, value in node.bindings:
            value = self.expose(substitute(value, aliases) if value.free & aliases.keys() else value, pools)
            if type(value) in (Var, Const) or (_is_view(value, pools) and self.may_copy(value, 4)):
                aliases[local] = value
                continue
            bindings.append((local, value))
            if is_collection(local.type) and is_random(value):
                pools |= {local}
        body = substitute(node.parts[-1], aliases) if aliases else node.parts[-1]
        return let(bindings, self.expose(body, pools))


def _merged(bindings: Bindings, body: Node) -> Node:
    return Let(bindings + body.bindings, body.parts[-1]) if type(body) is Let else let(bindings, body)


def _is_worth_repeating(value: Node, rest: Node) -> bool:
    """A list of the faces that a pool shows is, and so are joined pools of which one is also read alone."""
    if is_random(value) or can_fail(value) or not any(each.type == POOL for each in value.free):
        return False
    if type(value) is Each:
        return type(value.parts[0]) is Const
    return is_operation(value, "pool") and not value.free.isdisjoint(rest.free)


def _is_view(node: Node, pools: frozenset[Local]) -> bool:
    """Whether a node only picks from a pool, and cannot fail, so that it may be repeated wherever it is used."""
    if type(node) is Var:
        return node.local in pools
    if type(node) is Each:
        return not is_random(node.parts[1]) and not can_fail(node.parts[1]) and _is_view(node.parts[0], pools)
    kept = selection_of(node) if type(node) is Apply else None
    return (
        kept is not None and all(type(n) is Const and n.value >= 0 for _, n in kept) and _is_view(node.parts[0], pools)
    )
