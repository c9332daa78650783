"""A recursive rule passes on no more than it can tell apart, so that calls which differ in nothing else are one."""

from collections.abc import Callable
from itertools import combinations
from math import lcm
from operator import mod

from rulesc.exact.counters import round_counter, stride_of
from rulesc.exact.identities import folded
from rulesc.exact.margins import MERGES, slope_of
from rulesc.exact.terms import CHANGES, COMPARISONS, is_var
from rulesc.ir.graph import can_fail, facts, is_random, mentioned
from rulesc.ir.nodes import Apply, Call, Const, Function, Node, Operation, Switch, Var, is_operation, substitute, walk

_MOST_PARAMETERS = 8
_AT_MOST, _AT_LEAST = Operation("min of several", min), Operation("max of several", max)
_MOD = Operation("whole mod", mod)


def with_fewer_states(function: Function) -> Node:
    body = function.body
    if facts(function).circle != {function} or function.effects:
        return body
    if len(calls := _calls(body, function)) < mentioned([body]).count(function):
        return body
    counter = round_counter(function)
    moving = [
        position
        for position, local in enumerate(function.parameters[:_MOST_PARAMETERS])
        if local.type.kind == "int" and not (counter and counter.position == position)
        if not all([is_var(call.parts[position], local) for call in calls])
    ]
    for position in moving:
        body = _coarser(body, function, position)
    for first, second in combinations(moving, 2):
        body = _as_margin(body, function, first, second)
    for position in moving if len(moving) > 1 else ():
        body = _without_overkill(body, function, position)
    return body


def _calls(body: Node, function: Function) -> list[Node]:
    return [node for node in walk(body) if type(node) is Call and node.function is function]


def _passing(node: Node, function: Function, change: Callable[[list[Node]], dict[int, Node]]) -> Node:
    """Changes some arguments of each call."""
    parts = [_passing(part, function, change) for part in node.parts]
    changed = change(parts) if type(node) is Call and node.function is function else {}
    return node.rebuilt([changed.get(position, part) for position, part in enumerate(parts)])


def _coarser(body: Node, function: Function, position: int) -> Node:
    """A count that nothing reads, or that is only compared with written numbers or divided by them."""
    local, passed = function.parameters[position], [call.parts[position] for call in _calls(body, function)]
    edges, periods, waiting = list[int](), list[int](), [body]
    for node in waiting:
        if node in passed or local not in node.free:
            continue
        match node:
            case Var():
                return body
            case Apply(parts=[Var(), Const(value=int(edge))] | [Const(value=int(edge)), Var()]) if is_operation(
                node, *COMPARISONS, "min of several"
            ):
                edges.append(edge)
            case Apply(parts=[Var(), Const(value=int(period))]) if is_operation(node, "whole mod") and period > 0:
                periods.append(period)
            case _:
                waiting += node.parts
    if not edges and not periods:
        return body if any(map(can_fail, passed)) else _passing(body, function, lambda parts: {position: Const(0)})
    if (edges and periods) or not all([stride_of(part, local) > 0 or is_var(part, local) for part in passed]):
        return body
    operation, number = (_AT_MOST, max(edges) + 1) if edges else (_MOD, lcm(*periods))
    return _passing(body, function, lambda parts: {position: Apply(operation, [parts[position], Const(number)])})


def _without_overkill(body: Node, function: Function, position: int) -> Node:
    """Where nothing tells one health below zero from another, each is passed on as zero."""
    local = function.parameters[position]
    tests = {
        node: node.parts[1].value - 1 + CHANGES[node.operation.name][0]
        for node in walk(body)
        if type(node) is Apply and node.operation.name in CHANGES and is_var(node.parts[0], local)
        if type(node.parts[1]) is Const and type(node.parts[1].value) is int
    }
    floor = Const(min(tests.values(), default=0))

    def below(node: Node) -> Node:
        if node in tests:
            return folded(substitute(node, {local: floor}))
        if local not in node.free:
            return node
        parts = [below(part) for part in node.parts]
        return parts[1 + parts[0].value] if type(node) is Switch and type(parts[0]) is Const else node.rebuilt(parts)

    def floored(parts: list[Node]) -> dict[int, Node]:
        is_rolled = is_operation(passed := parts[position], "subtract") and is_random(passed)
        return {position: Apply(_AT_LEAST, [passed, floor])} if is_rolled else {}

    return body if not tests or local in below(body).free else _passing(body, function, floored)


def _as_margin(body: Node, function: Function, first: int, second: int) -> Node:
    """Two totals of which only the difference or the sum matters."""
    own, other = function.parameters[first], function.parameters[second]
    for sign, operation in MERGES:

        def merged(parts: list[Node], operation: Operation = operation) -> dict[int, Node]:
            return {first: Apply(operation, [parts[first], parts[second]]), second: Const(0)}

        if slope_of(rewritten := _passing(body, function, merged), {own: 1, other: sign}) == 0:
            return rewritten
    return body
