"""Rewrites IR so that its parts are as independent as they can be. It keeps the odds, not the order of rolls."""

from math import comb

from rulesc.exact.cascades import with_cascades
from rulesc.exact.cases import case_by_case
from rulesc.exact.conditioning import read_in_turn
from rulesc.exact.exposing import Exposer
from rulesc.exact.hoisting import with_rolls_first
from rulesc.exact.inlining import Inliner
from rulesc.exact.margins import with_margins, with_pool_margins
from rulesc.exact.per_item import read_with_rolls
from rulesc.exact.readings import READERS, Read, recognise, unordered, use
from rulesc.exact.running import with_running_values
from rulesc.exact.sinking import sink, vanishes
from rulesc.exact.stages import Bindings, first_stage, with_inputs_first, with_uses_first
from rulesc.exact.standings import with_standings
from rulesc.exact.terms import is_collection, is_whole_sum, terms_of
from rulesc.exact.together import read_once
from rulesc.exact.totals import with_totals_named
from rulesc.ir import operations
from rulesc.ir.dice import window
from rulesc.ir.effects import Modifiers
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import (
    Apply,
    Const,
    Each,
    Let,
    Local,
    Node,
    Roll,
    Under,
    Var,
    is_operation,
    let,
    walk,
)

_FEW_HANDS = 300


def simplify(body: Node, modifiers: Modifiers) -> Node:
    if type(body) is Under:
        return body
    exposer = Exposer(modifiers)
    body = exposer.with_small_calls_opened(body)
    if type(body) is Let and Each not in map(type, walk(body)):
        # Most named rolls are only added up, and the rewrites of pools then have nothing to look at.
        body = let(*with_totals_named(body.bindings, body.parts[-1]))
    body = with_cascades(body, Inliner(modifiers).opened)
    return _read_directly(_narrow(exposer.expose(body, frozenset())))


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
    bindings, body = with_margins(*with_standings(*with_totals_named(bindings, body)))
    bindings, body = with_pool_margins(bindings, body)
    bindings, body = with_running_values(bindings, body) or first_stage(bindings, body) or (bindings, body)
    body, settled = _narrow(body), dict(_known_before_rolling(bindings))
    for local, value in reversed(_pools_last([binding for binding in bindings if binding[0] not in settled])):
        value = with_inputs_first(_narrow(value))
        if is_collection(local.type) and is_random(value):
            body = case_by_case(local, value, body, _with_pool) or _with_pool(local, value, body)
        else:
            body = sink(local, value, body)
    for local, value in reversed(settled.items()):
        body = Let([(local, _narrow_pure(value))], body) if local in body.free or can_fail(value) else body
    return body


def _with_pool(local: Local, value: Node, body: Node) -> Node:
    if found := read_once(local, value, body) or read_with_rolls(local, value, body):
        # Dice that are kept only to join another pool are better not listed.
        if [spec.kind for spec in found[1].specs] != ["items"] or not vanishes(local, value, body):
            return sink(*found)
    elif not _has_few_hands(value) and (
        later := _read_after_rolls(local, value, body) or read_in_turn(local, value, body)
    ):
        return later
    return sink(local, value, body)


def _read_after_rolls(local: Local, value: Node, body: Node) -> Node | None:
    first, rest = with_rolls_first(local, body)
    found = read_once(local, value, rest) if first else None
    return found and Let(first, sink(*found))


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
    start, end = window(throw.value.number, throw.value.selections)
    number, die = end - start, throw.value.die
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
        if (is_collection(local.type) and is_random(value)) or value.free & late:
            late.add(local)
    return sorted(bindings, key=lambda binding: binding[0] in late)


def _read_directly(node: Node) -> Node:
    """A pool that is read where it is rolled needs no list of its rolls either."""
    if type(node) is Under or not is_random(node):
        return node
    if type(node) is Let and len(node.locals) == 1 and type(value := node.parts[0]) is Read and len(value.specs) > 1:
        node = with_uses_first(node)
    if is_whole_sum(node) and is_operation(node, "subtract") and all(map(is_random, node.parts)):
        # Named rolls have been put in a difference that held no dice when the sums were first made flat.
        node = Apply(operations.ADD_ALL, terms_of(node), node.span)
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
