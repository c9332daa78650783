"""Recursion that only adds up like rounds, as in `if n == 0 then 0 else d6 + f(n - 1)`, is a loop."""

from rulesc import limits
from rulesc.exact.counters import round_counter
from rulesc.exact.readings import Read, Spec, Unordered
from rulesc.exact.terms import MIRRORED, NEGATE, at_ends, is_addition, is_var, is_whole
from rulesc.ir import operations
from rulesc.ir.graph import is_random, mentioned
from rulesc.ir.nodes import (
    Apply,
    Call,
    Const,
    Function,
    Let,
    Local,
    Node,
    Operation,
    Switch,
    Var,
    choose,
    substitute,
)

# With the counter on the left and falling: the branch that calls, and how far past the other side it stops.
_STOPS = {"==": (0, 0), "<=": (0, 0), "<": (0, 1), "!=": (1, 0), ">": (1, 0), ">=": (1, 1)}
_IS_IN_REACH = Operation("is in reach", lambda rounds: 0 <= rounds < limits.CALL_DEPTH)


def as_loop(function: Function, body: Node) -> Node:
    """A simplified body with one round kept as it is, and all the later ones as a sum over a range."""
    counter = round_counter(function)
    if type(body) is not Switch or not counter or abs(counter.stride) > 1 or counter.tests is None:
        return body
    local, (test, *branches) = function.parameters[counter.position], body.parts
    name = test.operation.name if type(test) is Apply else ""
    name = MIRRORED.get(name, name) if counter.stride > 0 else name
    if name not in _STOPS or type(own := test.parts[0]) is not Var or own.local is not local:
        return body
    (calling, past), calls = _STOPS[name], list[Node]()
    round_, last, edge = _without_call(branches[calling], function, calls), branches[1 - calling], test.parts[1]
    if not round_ or not is_random(round_):
        return body
    if mentioned([round_, last]).count(function) or local in round_.free | last.free | edge.free:
        return body
    later = _later_arguments(function, local, calls)
    if later is None or not is_whole(edge) or not edge.free.isdisjoint(later) or len(counter.tests) > 1:
        return body
    ahead, behind = (own, edge) if counter.stride < 0 else (edge, own)
    rounds = Local()
    numbers = Apply(operations.NUMBERS, [Apply(operations.RANGE, [Const(1), Var(rounds)])])
    total = Read(Unordered(Local(), numbers, substitute(round_, later)), Local(), [Spec("sum")])
    looped = Apply(operations.ADD_ALL, [substitute(round_, {}), total, substitute(last, later)])
    left = Apply(operations.ADD_ALL, [ahead, Apply(NEGATE, [behind]), Const(past - 1)])
    branches[calling] = Let([(rounds, left)], choose(Apply(_IS_IN_REACH, [Var(rounds)]), looped, branches[calling]))
    return body.rebuilt([test, *branches])


def _without_call(node: Node, function: Function, calls: list[Node]) -> Node | None:
    """What a round adds, if however it falls it ends by adding the next."""
    if type(node) is Call and node.function is function:
        calls.append(node)
        return Const(0)
    if type(node) is Switch or type(node) is Let:
        return at_ends(node, lambda end: _without_call(end, function, calls))
    for position, part in enumerate(node.parts if is_addition(node) else ()):
        if function in mentioned([part]):
            found = _without_call(part, function, calls)
            return found and node.rebuilt([*node.parts[:position], found, *node.parts[position + 1 :]])
    return None


def _later_arguments(function: Function, counter: Local, calls: list[Node]) -> dict[Local, Node] | None:
    """The parameters that every call sets to one whole number, if it passes all the others on as they are."""
    later: dict[Local, Node] = {}
    for position, local in enumerate(function.parameters):
        parts = [call.parts[position] for call in calls]
        if (
            all(type(part) is Const and is_whole(part) for part in parts)
            and len({p.value for p in parts if type(p) is Const}) == 1
        ):
            later[local] = parts[0]
        elif local is not counter and not all(is_var(part, local) for part in parts):
            return None
    return later
