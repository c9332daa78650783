"""Recognises a duel: a recursive rule with two moving parameters that never affect one another until it ends."""

from typing import NamedTuple

from rulesc.exact.counters import may_fail_by
from rulesc.exact.inlining import bound_body
from rulesc.exact.terms import NOT, TUPLE, is_addition, is_var
from rulesc.ir.graph import facts, is_random, mentioned
from rulesc.ir.nodes import Call, Const, Function, Let, Local, Node, Switch, Var, apply, is_operation, let, lift
from rulesc.ir.operations import ADD_ALL
from rulesc.values import Value


class Side(NamedTuple):
    position: int
    turn: Function
    """From all the arguments, its next value, or in a tuple the number of the ending that it reaches."""


class Finish(NamedTuple):
    number: int
    owner: int
    """The side whose test leads to it."""
    parts: list[Function | None]
    """For each side that it reads, from all the arguments, those values, or `None` if that side rules it out."""
    result: Function
    """From the arguments that are not the sides', and then those values."""


class Duel(NamedTuple):
    sides: list[Side]
    endings: list[Finish]
    clocks: list[Side]
    """The parameters that move with no dice, and that only the endings read."""
    each_round: int
    """What a round adds to the result."""

    def others(self, arguments: tuple[Value, ...]) -> list[Value]:
        """The arguments that are not the sides'."""
        return [each for n, each in enumerate(arguments) if n not in (self.sides[0].position, self.sides[1].position)]

    @property
    def functions(self) -> list[Function]:
        turns = [each.turn for each in (*self.sides, *self.clocks)]
        return turns + [function for each in self.endings for function in (*each.parts, each.result) if function]


class _Line(NamedTuple):
    """A `let`, or with no variable a test, on the one way to the call."""

    local: Local | None
    value: Node
    ends_if: bool = False
    ending: Node = Const(None)


def duel_of(function: Function, counts: bool) -> Duel | None:
    """If the sides change places, a round is two turns."""
    if function.effects or facts(function).circle != {function} or mentioned([function.body]).count(function) > 1:
        return None
    return _in_turns(function, 1, counts) or _in_turns(function, 2, counts)


def _in_turns(function: Function, turns: int, counts: bool) -> Duel | None:
    lines: list[_Line] = []
    if not (found := _way_to_call(function, turns, lines)):
        return None
    passed, added = list(zip(function.parameters, found[0].parts, strict=True)), found[1]
    moving = [n for n, (local, part) in enumerate(passed) if not is_var(part, local)]
    if any([passed[n][0].type.kind != "int" for n in moving]):
        return None
    shared = {local for n, (local, _) in enumerate(passed) if n not in moving}
    for line in lines:
        if line.local and line.value.free <= shared and not is_random(line.value):
            shared.add(line.local)
    tied = {n: _tied_to({passed[n][0], *passed[n][1].free} - shared, lines, shared) for n in moving}
    if sum(map(len, tied.values())) > len(every := set().union(*tied.values())):
        return None
    if not all([line.local in shared or _reads(line) & every for line in lines]):
        return None
    clocks = [n for n in moving if counts and _is_clock(tied[n], passed[n][1], lines)]
    if len(sides := [n for n in moving if n not in clocks]) != 2:
        return None

    def side(n: int) -> Side:
        return Side(n, Function("", function.parameters, _turn(lines, tied[n], shared, passed[n][1])))

    if added and not counts:
        return None
    owners, counted = [tied[n] for n in sides], set().union(*[tied[n] for n in clocks])
    if any([may_fail_by(line.ending, counted) for line in lines if not line.ending.free.isdisjoint(counted)]):
        return None
    endings = [_ending(function, lines[: n + 1], owners, shared) for n, line in enumerate(lines) if not line.local]
    return Duel(list(map(side, sides)), endings, list(map(side, clocks)), added)


def _way_to_call(function: Function, turns: int, lines: list[_Line]) -> tuple[Node, int] | None:
    """The call after so many turns and what is added to it, if each test on the way has an ending for one branch."""
    node, is_negated, added = function.body, False, 0
    while True:
        recursing = [function in mentioned([part]) for part in node.parts]
        others = [part for part, recurses in zip(node.parts, recursing, strict=True) if not recurses]
        if type(node) is Call and node.function is function:
            if not (turns := turns - 1):
                return None if is_negated else (node, added)
            bindings, node = bound_body(function, node.parts)
            lines += [_Line(*binding) for binding in bindings]
            continue
        if is_operation(node, "not"):
            is_negated = not is_negated
        elif is_addition(node) and type(others[0]) is Const and len(others) == 1:
            added += others[0].value
        elif type(node) is Let and recursing[-1]:
            lines += [_Line(*binding) for binding in node.bindings]
        elif type(node) is Switch and len(node.parts) == 3 and not recursing[0]:
            _, goes_on_if_false, _ = recursing
            ending, ends_if = apply(NOT, others[1:]) if is_negated else others[1], goes_on_if_false
            ending = apply(ADD_ALL, [ending, Const(added)]) if added else ending
            lines += [_Line(None, test, ends_if, ending) for test in _tests(node.parts[0], ends_if)]
        else:
            return None
        node = node.parts[recursing.index(True)]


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


def _is_clock(own: set[Local], passed: Node, lines: list[_Line]) -> bool:
    return not is_random(passed) and all(
        [line.local and not is_random(line.value) for line in lines if _reads(line) & own]
    )


def _turn(lines: list[_Line], own: set[Local], shared: set[Local], body: Node, ended: Node | None = None) -> Node:
    for number, line in reversed(list(enumerate(lines))):
        if line.local and (line.local in shared or line.local in own):
            body = Let([(line.local, line.value)], body)
        elif not line.local and _reads(line) & own:
            body = _unless(line, body, ended or Const((number,)))
    return body


def _unless(test: _Line, onwards: Node, ended: Node) -> Node:
    return Switch(test.value, [onwards, ended] if test.ends_if else [ended, onwards])


def _ending(function: Function, lines: list[_Line], owners: list[set[Local]], shared: set[Local]) -> Finish:
    """That of the last line."""
    *before, last = lines
    read = [[local for local in lift(last.ending)[0].parameters if local in own] for own in owners]
    parts, ruled_out = list[Function | None](), Const(None)
    for own, variables in zip(owners, read, strict=True):
        values = apply(TUPLE, list(map(Var, variables)))
        reached = _unless(last, ruled_out, values) if _reads(last) & own else values
        turn = _turn(before, own, shared, reached, ruled_out)
        parts.append(Function("", function.parameters, turn) if variables else None)
    sides = set().union(*owners)
    others = [local for local in function.parameters if local not in sides]
    known = [(line.local, line.value) for line in before if line.local and line.local not in sides]
    result = Function("", [*others, *read[0], *read[1]], let(known, last.ending))
    return Finish(len(before), int(bool(_reads(last) & owners[1])), parts, result)
