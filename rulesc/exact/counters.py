"""Tells the parameters of a recursive rule that steer it from those that only keep count."""

from __future__ import annotations

from rulesc.ir.graph import facts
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


def counts_rounds(function: Function) -> bool:
    """Whether every call moves a parameter that steers by one and the same number."""
    if facts(function).circle != {function} or function.effects:
        return False
    calls = [node for node in walk(function.body) if type(node) is Call and node.function is function]
    for position in steering_of(function):
        strides = {_stride(call.parts[position], function.parameters[position]) for call in calls}
        if len(strides) == 1 and strides != {0}:
            return True
    return False


def _stride(node: Node, local: Local) -> int:
    match node:
        case Apply(parts=[Var(local=moved), Const(value=int(number))]) if moved is local:
            return {"add": number, "subtract": -number}.get(node.operation.name, 0)
    return 0
