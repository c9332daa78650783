"""Takes a count, such as of rounds, out of a recursive rule's calls. It is added up apart and put in at the end."""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from rulesc.exact.counters import may_fail_by, stride_of
from rulesc.exact.laws import Law
from rulesc.exact.stages import Bindings
from rulesc.exact.terms import adds_once, at_ends, is_addition
from rulesc.ir.graph import is_random, mentioned
from rulesc.ir.nodes import Apply, Call, Const, Function, Let, Local, Node, Operation, Var, lift, walk
from rulesc.ir.operations import ADD_ALL
from rulesc.roller.closures import Closure
from rulesc.values import Record, Value

Compiler = Callable[[Sequence[Local], Node], Closure]
_Change = Callable[[Node], Node | None]


class Ending(NamedTuple):
    """A result that waits for its count. Adding to it adds to that."""

    body: Closure
    number: int
    values: tuple[Value, ...]

    def __add__(self, more: int) -> Ending:  # type: ignore[override]
        return Ending(self.body, self.number + more, self.values)

    def law(self, run: Any) -> Law:
        run.spend(20)
        return self.body([run, self.number, *self.values])


def without_counts(function: Function, body: Node) -> Node:
    """Where a parameter is only ever added to the result, `f(x, n)` is `n + f(x, 0)`, which has far fewer states."""
    for local in function.parameters:
        if rewritten := _pulled_out(body, local, {function: local}, partial(_if_added, local)):
            return rewritten
    return body


def with_endings(function: Function, bodies: Mapping[Function, Node], compiled: Compiler) -> Node | None:
    """A body that only adds to its calls and gives `Ending`s, if all the rules of its circle keep one count.

    They may pass it on in a parameter of one name, or add to one field of their result.
    """
    calls = [node for body in bodies.values() for node in walk(body) if type(node) is Call and node.function in bodies]
    # Of several counts, that of the rounds is the likeliest to have no end.
    moving = {
        (not any([stride_of(part, own) for own in part.free]), local.name)
        for call in calls
        for local, part in zip(call.function.parameters, call.parts, strict=True)
        if type(part) is not Var
    }
    for _, name in sorted(moving):
        counts = {each: local for each in bodies for local in each.parameters if local.name == name}
        if len(counts) == len(bodies) and all(
            [_pulled_out(bodies[f], counts[f], counts, partial(_if_sound, counts[f])) for f in counts]
        ):
            return _pulled_out(
                bodies[function], counts[function], counts, partial(_waiting, counts[function], compiled)
            )
    return _field_pulled_out(function, bodies)


def _if_sound(count: Local, ending: Node) -> Node | None:
    return None if may_fail_by(ending, {count}) else ending


def _pulled_out(body: Node, count: Local, counts: Mapping[Function, Local], ending: _Change) -> Node | None:
    def change(node: Node) -> Node | None:
        if type(node) is not Call or node.function not in counts:
            return ending(node) if counts.keys().isdisjoint(mentioned([node])) else None
        parts, position = list(node.parts), node.function.parameters.index(counts[node.function])
        passed, parts[position] = parts[position], Const(0)
        if not _if_added(count, passed) or any([count in part.free for part in parts]):
            return None
        return Apply(ADD_ALL, [passed, node.rebuilt(parts)])

    return at_ends(body, change, lambda part: count in part.free) if count.type.kind == "int" else None


def _if_added(count: Local, node: Node) -> Node | None:
    """A node that is the count plus something else, in each of its branches."""
    return at_ends(node, lambda end: end if adds_once(end, count) else None, lambda part: count in part.free)


def _waiting(count: Local, compiled: Compiler, ending: Node) -> Node:
    """What needs no count is worked out at once, so that endings which are alike merge."""
    known: Bindings = []

    def rest(node: Node) -> Node:
        if node.parts and count not in node.free and not is_random(node):
            known.append((Local(), node))
            return Var(known[-1][0])
        return node.rebuilt([rest(part) for part in node.parts]) if type(node) is Apply else node

    later = rest(ending)
    read = [local for local in lift(later)[0].parameters if local is not count]
    body, values = compiled([count, *read], later), dict(known)
    return _ending(body, [Var(count), *[values.get(local) or Var(local) for local in read]])


def _ending(body: Closure, parts: list[Node]) -> Node:
    return Apply(Operation("ending", lambda number, *values: Ending(body, number, values)), parts)


def _field_pulled_out(function: Function, bodies: Mapping[Function, Node]) -> Node | None:
    """`let rest = f(…); {won: rest.won, rounds: rest.rounds + 1}` adds one to a call."""
    nodes = [node for body in bodies.values() for node in walk(body)]
    wrapped = {node: _added_to_fields(node, bodies) for node in nodes if type(node) is Let}
    names = {name for added in wrapped.values() for name in added}
    # A result keeps the order of its ending's fields, which must then be that of the record around the call.
    orders = {tuple(node.operation.detail) for node in nodes if type(node) is Apply and node.operation.name == "record"}
    orders |= {tuple(node.value) for node in nodes if type(node) is Const and type(node.value) is Record}
    if len(names) != 1 or len(orders) > len(set(map(frozenset, orders))):
        return None
    finish = partial(_with_count, names.pop())

    def recurses(node: Node) -> bool:
        return not bodies.keys().isdisjoint(mentioned([node]))

    def change(node: Node) -> Node | None:
        if type(node) is Call and node.function in bodies:
            return node
        if type(node) is Let and (added := wrapped[node]):
            return Apply(ADD_ALL, [*added.values(), node.parts[0]])
        return None if recurses(node) else _ending(finish, [Const(0), node])

    rewritten = {each: at_ends(body, change, recurses) for each, body in bodies.items()}
    return rewritten[function] if all(rewritten.values()) else None


def _with_count(name: str, frame: list[Value]) -> Value:
    _, number, record = frame
    return Record({**record, name: record[name] + number})


def _added_to_fields(node: Let, circle: Container[Function]) -> dict[str, Node]:
    """By name, what is added to the fields of a call's result, if that is all that a `let` does."""
    rest, call, record = node.locals[0], node.parts[0], node.parts[1]
    if len(node.locals) > 1 or type(call) is not Call or call.function not in circle:
        return {}
    if type(record) is not Apply or record.operation.name != "record" or record.operation.function().sheet:
        return {}
    added: dict[str, Node] = {}
    for name, part in zip(record.operation.detail, record.parts, strict=True):
        terms = list(part.parts if is_addition(part) else [part])
        match [term for term in terms if rest in term.free]:
            case [Apply(parts=[Var()], operation=Operation(name="field", detail=read)) as own] if read == name:
                terms.remove(own)
            case _:
                return {}
        if terms:
            added[name] = Apply(ADD_ALL, [Const(0), *terms])
    return added
