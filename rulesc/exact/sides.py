"""Recognises a duel: a recursive rule with two moving parameters that never affect one another until it ends."""

from __future__ import annotations

from typing import NamedTuple

from rulesc.exact.inlining import bound_body
from rulesc.exact.terms import is_var
from rulesc.ir.graph import facts, is_random, mentioned
from rulesc.ir.nodes import Call, Const, Function, Let, Local, Node, Switch, is_operation
from rulesc.values import Value


class Side(NamedTuple):
    position: int
    turn: Function
    """From all the arguments, its next value, or in a tuple the number of the ending that it reaches."""


class Duel(NamedTuple):
    sides: list[Side]
    endings: list[Value]
    """In the order in which a round tests for them."""


class _Line(NamedTuple):
    """A `let`, or with no variable a test, on the one way to the call."""

    local: Local | None
    value: Node
    ends_if: bool = False
    ending: Value = None


def duel_of(function: Function) -> Duel | None:
    lines: list[_Line] = []
    if function.effects or facts(function).circle != {function} or mentioned([function.body]).count(function) > 1:
        return None
    if not (call := _way_to_call(function.body, function, lines)):
        return None
    passed = list(zip(function.parameters, call.parts, strict=True))
    moving = [n for n, (local, part) in enumerate(passed) if not is_var(part, local)]
    if len(moving) != 2 or any([passed[n][0].type.kind != "int" for n in moving]):
        return None
    shared = {local for n, (local, _) in enumerate(passed) if n not in moving}
    for line in lines:
        if line.local and line.value.free <= shared and not is_random(line.value):
            shared.add(line.local)
    first, second = (_tied_to({passed[n][0], *passed[n][1].free} - shared, lines, shared) for n in moving)
    if first & second or not all([line.local in shared or _reads(line) & (first | second) for line in lines]):
        return None
    sides = [
        Side(n, Function("", function.parameters, _turn(lines, own, shared, passed[n][1])))
        for n, own in zip(moving, (first, second), strict=True)
    ]
    return Duel(sides, [line.ending for line in lines])


def _way_to_call(node: Node, function: Function, lines: list[_Line]) -> Node | None:
    """The call, if every other way out gives a written value. With `not` before it, a round is two turns."""
    is_negated = False
    while type(node) is not Call or node.function is not function or is_negated:
        if type(node) is Call and node.function is function:
            bindings, node = bound_body(function, node.parts)
            lines += [_Line(*binding) for binding in bindings]
            continue
        if is_operation(node, "not"):
            node, is_negated = node.parts[0], not is_negated
            continue
        if type(node) is Let:
            lines += [_Line(*binding) for binding in node.bindings]
            node = node.parts[-1]
            continue
        branches = node.parts[1:] if type(node) is Switch else ()
        endings = [(n, each.value) for n, each in enumerate(branches) if type(each) is Const]
        if len(branches) != 2 or len(endings) != 1:
            return None
        ends_if, ending = endings[0][0], not endings[0][1] if is_negated else endings[0][1]
        lines += [_Line(None, test, bool(ends_if), ending) for test in _tests(node.parts[0], bool(ends_if))]
        node = branches[1 - ends_if]
    return node


def _tests(test: Node, ends_if: bool) -> list[Node]:
    """The operands of an `or` that ends the rule, or of an `and` that lets it go on."""
    if type(test) is Switch and len(test.parts) == 3:
        settled, other = test.parts[1 + ends_if], test.parts[2 - ends_if]
        if type(settled) is Const and settled.value is ends_if:
            return _tests(test.parts[0], ends_if) + _tests(other, ends_if)
    return [test]


def _reads(line: _Line) -> frozenset[Local]:
    return line.value.free | {line.local} if line.local else line.value.free


def _tied_to(own: set[Local], lines: list[_Line], shared: set[Local]) -> set[Local]:
    while more := {local for line in lines if _reads(line) & own for local in _reads(line)} - own - shared:
        own = own | more
    return own


def _turn(lines: list[_Line], own: set[Local], shared: set[Local], body: Node) -> Node:
    for number, line in reversed(list(enumerate(lines))):
        if line.local and (line.local in shared or line.local in own):
            body = Let([(line.local, line.value)], body)
        elif not line.local and _reads(line) & own:
            body = Switch(line.value, [body, Const((number,))] if line.ends_if else [Const((number,)), body])
    return body
