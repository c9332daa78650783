"""Tells the parameters of a recursive rule that steer it from those that only keep count."""

from collections.abc import Set
from typing import NamedTuple

from rulesc.exact.terms import COMPARISONS, is_var
from rulesc.ir.graph import can_fail, facts, is_random
from rulesc.ir.nodes import Apply, Call, Const, Function, Let, Local, Node, Switch, Var, is_operation, walk

_BOUNDING = ("min of several", "max of several", "whole mod")


def steering_of(function: Function) -> list[int]:
    """The parameters that can decide which branch is taken, or that cannot grow for ever. The others keep count."""
    nodes = list(walk(function.body))
    steering = {local for node in nodes if type(node) is Switch for local in node.parts[0].free}
    flows = [pair for node in nodes if type(node) is Let for pair in node.bindings]
    for node in nodes:
        if type(node) is Call and node.function is function:
            flows += zip(function.parameters, node.parts, strict=True)
        elif type(node) is Call and node.function in facts(function).circle:
            steering |= node.free
    steering = _sources(steering, flows)
    growing = [(local, value) for local, value in flows if not is_operation(value, *_BOUNDING)]
    counts = {local for local, value in growing if local in _sources(set(value.free), growing)} - steering
    return [position for position, local in enumerate(function.parameters) if local not in counts or function.effects]


def _sources(found: set[Local], flows: list[tuple[Local, Node]]) -> set[Local]:
    """Some variables, and all whose values flow into them."""
    while more := {each for local, value in flows if local in found for each in value.free} - found:
        found = found | more
    return found


class Counter(NamedTuple):
    position: int
    stride: int
    tests: list[Node] | None
    """The comparisons of it with fixed numbers, if nothing else reads it."""


def round_counter(function: Function) -> Counter | None:
    """A parameter that every call moves by one and the same number, towards a test that stops the calls."""
    if facts(function).circle != {function} or function.effects:
        return None
    calls = [node for node in walk(function.body) if type(node) is Call and node.function is function]
    passed = {local: [call.parts[n] for call in calls] for n, local in enumerate(function.parameters)}
    fixed = {local for local, parts in passed.items() if all(is_var(part, local) for part in parts)}
    for position, (local, parts) in enumerate(passed.items()):
        stride, *others = {stride_of(part, local) for part in parts} or {0}
        if stride and not others and not _LastRound(function, local, stride > 0, fixed).may_call(function.body):
            return Counter(position, stride, _tests(function.body, local, fixed, parts))
    return None


def _tests(node: Node, counter: Local, fixed: set[Local], passed_on: list[Node]) -> list[Node] | None:
    if counter not in node.free or node in passed_on:
        return []
    if is_operation(node, *COMPARISONS) and node.free <= {counter, *fixed} and not (is_random(node) or can_fail(node)):
        return [node]
    found = [_tests(part, counter, fixed, passed_on) for part in node.parts]
    return None if type(node) is Var or None in found else [test for tests in found for test in tests or ()]


class _LastRound(NamedTuple):
    """A rule once its counter has reached each fixed number that it is compared with."""

    function: Function
    counter: Local
    is_rising: bool
    fixed: set[Local]

    def may_call(self, node: Node) -> bool:
        if type(node) is Switch and (truth := self._truth(node.parts[0])) is not None:
            return self.may_call(node.parts[1 + truth])
        return (type(node) is Call and node.function is self.function) or any(map(self.may_call, node.parts))

    def _truth(self, node: Node) -> bool | None:
        match node:
            case Const(value=bool(truth)):
                return truth
            case Switch(parts=[test, otherwise, then]):
                known = self._truth(test)
                first, *others = map(self._truth, (otherwise, then) if known is None else [node.parts[1 + known]])
                return first if others in ([], [first]) else None
            case Apply(parts=[left, right]) if node.free <= {self.counter, *self.fixed} and not is_random(node):
                sides = [self.counter in side.free for side in (left, right)]
                if is_operation(node, *COMPARISONS) and sum(sides) == 1:
                    name = node.operation.name
                    return name == "==" if name[0] in "=!" else ((name[0] == ">") == sides[0]) == self.is_rising
        return None


def may_fail_by(ending: Node, counts: Set[Local]) -> bool:
    """Whether an ending may be at fault for only some counts or rolls. It must then be tried in every state."""
    if ending.free.isdisjoint(counts) and not is_random(ending):
        return False
    if type(ending) is not Apply:
        return can_fail(ending)
    # Text is at fault only if it is far too long, whatever the count.
    is_risky = ending.operation.can_fail and ending.operation.name != "text"
    return is_risky or any([may_fail_by(part, counts) for part in ending.parts])


def stride_of(node: Node, local: Local) -> int:
    match node:
        case Apply(parts=[Var(local=moved), Const(value=int(number))]) if moved is local:
            return {"add": number, "subtract": -number}.get(node.operation.name, 0)
    return 0
