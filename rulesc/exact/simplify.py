"""Rewrites IR so that its parts are as independent as they can be. It keeps the odds, not the order of rolls."""

from __future__ import annotations

from math import comb

from rulesc.exact.conditioning import read_in_turn
from rulesc.exact.identities import folded
from rulesc.exact.inlining import Inliner
from rulesc.exact.opposed import Opposed, with_opposed
from rulesc.exact.readings import READERS, Read, read_once, recognise, selection_of, tally, unordered, use
from rulesc.exact.running import with_running_values
from rulesc.exact.stages import Bindings, first_stage, with_inputs_first
from rulesc.exact.terms import is_plain_list, is_whole_sum, terms_of
from rulesc.exact.totals import add_up_early, with_totals_named
from rulesc.ir import operations
from rulesc.ir.effects import Modifiers
from rulesc.ir.graph import can_fail, is_random, sees_modifiers
from rulesc.ir.nodes import (
    Apply,
    Ask,
    Call,
    Const,
    Each,
    Let,
    Local,
    Node,
    Roll,
    Switch,
    Under,
    Var,
    is_operation,
    let,
    substitute,
)
from rulesc.types import POOL, UNKNOWN, Type

_MOST_UNROLLED = 40
_FEW_HANDS = 300


def simplify(body: Node, modifiers: Modifiers) -> Node:
    if type(body) is Under:
        return body
    exposer = _Exposer(modifiers)
    return _read_directly(_narrow(exposer.expose(exposer.with_small_calls_opened(body), frozenset())))


def _is_collection(type_: Type) -> bool:
    return type_ == POOL or type_.kind == "list"


class _Exposer(Inliner):
    """Brings each use of a pool into the open, out of the rules, loops and names that hide it."""

    def expose(self, node: Node, pools: frozenset[Local]) -> Node:
        """`pools` are the variables in scope that hold a rolled pool or list."""
        if type(node) in (Under, Opposed) or not (node.free & pools or is_random(node)):
            return node
        if type(node) is Let:
            node = self._with_face_lists_opened(node)
            placed = with_opposed(
                node, lambda part: self._let(part, pools) if type(part) is Let else self.expose(part, pools)
            )
            return self.expose(placed, pools) if placed else self._let(node, pools)
        if (match := tally(node, Local())) and match.source.free <= pools:
            return node
        if type(node) is Call:
            pairs = zip(node.function.parameters, node.parts, strict=True)
            takes_pool = any(
                _is_collection(local.type) and (is_random(part) or part.free & pools) for local, part in pairs
            )
            if takes_pool and (body := self.opened(node)):
                return self.expose(body, pools)
        if is_operation(node, "total") and is_operation(field := node.parts[0], "field") and is_random(field):
            whole = Local()
            return self._let(Let([(whole, field.parts[0])], node.rebuilt([field.rebuilt([Var(whole)])])), pools)
        if type(node) is Each and type(source := node.parts[0]) is Const and node.parts[1].free & pools:
            body = node.parts[1]
            if len(source.value) <= _MOST_UNROLLED and self.may_copy(body, len(source.value)):
                items = [
                    self.expose(folded(substitute(body, {node.locals[0]: Const(item)})), pools) for item in source.value
                ]
                return Apply(operations.LIST, items, node.span)
        node = node.rebuilt([self.expose(part, pools) for part in node.parts])
        if type(node) is Apply and node.operation.function is sum and is_plain_list(node.parts[0]):
            return Apply(operations.ADD_ALL, node.parts[0].parts, node.span)
        return node

    def _with_face_lists_opened(self, node: Let) -> Let:
        """A named list of the faces that a pool shows is worked out anew wherever it is counted or ranked."""
        for position, (local, value) in enumerate(node.bindings):
            is_over_faces = (
                type(value) is Each and type(value.parts[0]) is Const and any(each.type == POOL for each in value.free)
            )
            if position and is_over_faces and not is_random(value) and not can_fail(value) and self.may_copy(value, 4):
                rest = substitute(let(node.bindings[position + 1 :], node.parts[-1]), {local: value})
                bindings, body = (rest.bindings, rest.parts[-1]) if type(rest) is Let else ([], rest)
                return self._with_face_lists_opened(Let([*node.bindings[:position], *bindings], body))
        return node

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
            if _is_collection(local.type) and is_random(value):
                pools |= {local}
        body = substitute(node.parts[-1], aliases) if aliases else node.parts[-1]
        return let(bindings, self.expose(body, pools))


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


def _narrow(node: Node) -> Node:
    """Gives each `let` the smallest scope that it can have, so that it is forgotten once nothing reads it."""
    if type(node) is Under or not is_random(node):
        return _narrow_pure(node)
    if type(node) is not Let:
        node = node.rebuilt([_narrow(part) for part in node.parts])
        return Apply(operations.ADD_ALL, terms_of(node), node.span) if is_whole_sum(node) else node
    bindings, body = node.bindings, node.parts[-1]
    while type(body) is Let:
        bindings, body = bindings + body.bindings, body.parts[-1]
    bindings, body = with_totals_named(bindings, body)
    bindings, body = with_running_values(bindings, body) or first_stage(bindings, body) or (bindings, body)
    body, settled = _narrow(body), dict(_known_before_rolling(bindings))
    for local, value in reversed(_pools_last([binding for binding in bindings if binding[0] not in settled])):
        value = with_inputs_first(_narrow(value))
        if _is_collection(local.type) and is_random(value):
            if found := read_once(local, value, body):
                local, value, body = found
            elif not _has_few_hands(value) and (in_turn := read_in_turn(local, value, body)):
                body = in_turn
                continue
        body = _sink(local, value, body)
    for local, value in reversed(settled.items()):
        body = Let([(local, _narrow_pure(value))], body) if local in body.free or can_fail(value) else body
    return body


def _known_before_rolling(bindings: Bindings) -> Bindings:
    """The bindings that owe nothing to any roll among them."""
    rolled: set[Local] = set()
    for local, value in bindings:
        if is_random(value) or not value.free.isdisjoint(rolled):
            rolled.add(local)
    return [binding for binding in bindings if binding[0] not in rolled]


def _has_few_hands(pool: Node) -> bool:
    if type(pool) is not Roll or type(throw := pool.parts[0]) is not Const:
        return False
    number, die = throw.value[:2]
    return not die.explode and (number < 3 or (number < 10 and comb(die.sides + number - 1, number) < _FEW_HANDS))


def _narrow_pure(node: Node) -> Node:
    return (
        Apply(operations.ADD_ALL, terms_of(node), node.span)
        if is_whole_sum(node) and any(map(is_whole_sum, node.parts))
        else node
    )


def _pools_last(bindings: list[tuple[Local, Node]]) -> list[tuple[Local, Node]]:
    """Whatever does not need a pool goes before it, since a reading may depend on that."""
    late: set[Local] = set()
    for local, value in bindings:
        if (_is_collection(local.type) and is_random(value)) or value.free & late:
            late.add(local)
    return sorted(bindings, key=lambda binding: binding[0] in late)


def _sink(local: Local, value: Node, node: Node) -> Node:
    """`let local = value` around a node, moved as far into it as keeps the odds and the faults the same."""
    if local not in node.free:
        return Let([(local, value)], node) if can_fail(value) else node
    if type(node) is Var:
        return value
    users = [position for position, part in enumerate(node.parts) if local in part.free]
    if type(node) is Apply and is_whole_sum(node) and node.operation.name == "add" and 1 < len(users) < len(node.parts):
        others = [part for part in node.parts if local not in part.free]
        return node.rebuilt(
            [*others, Let([(local, value)], node.rebuilt([node.parts[position] for position in users]))]
        )
    if len(users) == 1 and _may_enter(node, users[0], value) and not _shapes_view(local, node.parts[users[0]]):
        parts = list(node.parts)
        parts[users[0]] = _sink(local, value, parts[users[0]])
        return node.rebuilt(parts)
    return Let([(local, value)], node)


def _shapes_view(local: Local, node: Node) -> bool:
    """Whether a variable decides how a pool is filtered or kept. Its `let` must then stay outside of the reading."""
    if not isinstance(node, Each) and not (type(node) is Apply and selection_of(node) is not None):
        return False
    return any(local in part.free for part in node.parts[1:]) or _shapes_view(local, node.parts[0])


def _may_enter(node: Node, position: int, value: Node) -> bool:
    if type(node.parts[position]) is Ask:
        # Its value is a distribution, which would be taken for the odds of the part itself.
        return False
    if type(node) is Opposed or (position and type(node) is Let and is_random(node) and not is_random(value)):
        # A value with no dice would be worked out anew for each outcome of the other's roll.
        return False
    if position == 0:
        return True
    if type(node) is Switch:
        return not can_fail(value)
    if type(node) is Under:
        return not sees_modifiers(value)
    return not isinstance(node, Each | Read)


def _read_directly(node: Node) -> Node:
    """A pool that is read where it is rolled needs no list of its rolls either."""
    if type(node) is Under or not is_random(node):
        return node
    if type(node) is Apply and node.operation.name in READERS:
        collection = 1 if is_operation(node, "has") else 0
        if is_random(node.parts[collection]):
            named = [
                (Local(), part)
                for position, part in enumerate(node.parts)
                if position != collection and type(part) not in (Var, Const)
            ]
            parts = [next((Var(local) for local, value in named if value is part), part) for part in node.parts]
            face = Local()
            if match := recognise(node.rebuilt(parts), face):
                reading = use(Read(unordered(_read_directly(match.source)), face, [match.spec]), match, node)
                return let([(local, _read_directly(value)) for local, value in named], reading)
    return node.rebuilt([_read_directly(part) for part in node.parts])
