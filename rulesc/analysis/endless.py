"""Finds rules and tables in which every way through leads to another call."""

from collections.abc import Callable, Iterator

from rulesc.analysis.domains import spell_stretch
from rulesc.analysis.paths import Step, known_bounds, places, steps_to
from rulesc.diagnostics import Diagnostic, listing
from rulesc.ir.bounds import ANY, Known, after_let, bounds, in_branch, is_inside
from rulesc.ir.graph import components, mentioned
from rulesc.ir.nodes import Ask, Call, Const, Each, Function, Let, Node, Switch, is_operation
from rulesc.values import Range

_HINT = "add a branch or a row that gives a result without another call"


def _can_finish(root: Node, known: Known, is_endless: Callable[[Call | Ask, Known], bool]) -> bool:
    """Whether there may be a way through an expression that makes no endless call."""

    def finishes(node: Node, known: Known) -> bool:
        if isinstance(node, Call | Ask) and is_endless(node, known):
            return False
        parts = node.parts
        if type(node) is Switch:
            # Results that are written out go first, as one of them settles it at once.
            branches = sorted(enumerate(parts[1:]), key=lambda pair: type(pair[1]) is not Const)
            is_taken = False
            for position, branch in branches:
                if (inner := in_branch(parts[0], position, known)) is not None:
                    if finishes(branch, inner):
                        return finishes(parts[0], known)
                    is_taken = True
            # With no branch to take it ends in a fault, which is another check's to report.
            return not is_taken and finishes(parts[0], known)
        if type(node) is Let:
            known = after_let(node.bindings, known)
        elif type(node) is Each and not (type(parts[0]) is Const and parts[0].value):
            parts = parts[:1]
        return all([finishes(part, known) for part in parts])

    return finishes(root, known)


def endless_among(circle: frozenset[Function]) -> set[Function]:
    """The functions of a circle that finish for no arguments at all."""
    # A constant in the circle has been reported as a cycle.
    endless = set() if any(function.is_constant for function in circle) else set(circle)
    callers: dict[Function, list[Function]] = {function: [] for function in circle}
    for function in circle:
        for callee in circle.intersection(mentioned([function.body])):
            callers[callee].append(function)
    waiting = list(endless)
    while waiting:
        function = waiting.pop()
        # A rule whose way out lies beyond its parameter's range stops there, with `out-of-range`.
        is_table = any(is_operation(part, "row") for part in function.body.parts[:1])
        known: Known = {} if is_table else dict.fromkeys(function.parameters, ANY)
        if function in endless and _can_finish(function.body, known, lambda call, _: call.function in endless):
            endless.remove(function)
            waiting += callers[function]
    return endless


def report_endless(endless: set[Function]) -> Iterator[Diagnostic]:
    """One message for each circle among them. A rule that only leads into one is not to blame."""

    def callees(function: Function) -> list[Function]:
        return [each for each in mentioned([function.body]) if each in endless]

    for group in components(endless, callees):
        named = sorted((each for each in group if each.name), key=lambda each: (each.span.source.name, each.span.start))
        if named and (len(group) > 1 or group[0] in callees(group[0])):
            names = listing([f"`{each.name}`" for each in named])
            calls = (node for node, _ in places(named[0].body) if type(node) is Call and node.function in group)
            why = "it calls it again" if len(named) == 1 else "them calls one of them"
            message = f"{names} can never finish: every way through {why}"
            yield Diagnostic("endless-recursion", message, next(calls, named[0]).span, _HINT)


def _arguments(call: Call | Ask, known: Known) -> list[Range]:
    """Bounds on the arguments as they are given, before their ranges are checked."""
    return [bounds(part.parts[0] if is_operation(part, "within") else part, known) for part in call.parts]


def check_call(call: Call, step: Step | None) -> Diagnostic | None:
    """Finds a call whose arguments lead only to more calls like it, as when a countdown counts up."""
    function = call.function
    if function.effects or (known := known_bounds(steps_to(step))) is None:
        return None
    given = _arguments(call, known)
    # An argument may move on each call, so long as it moves away from the way out.
    for trap in (given, [Range(low, None) for low, _ in given], [Range(None, high) for _, high in given]):
        if _is_trap(function, trap):
            stated = [
                f"`{local.name}` is {spell_stretch(ends)}"
                for local, ends in zip(function.parameters, trap, strict=True)
                if ends != ANY
            ]
            when = f" once {listing(stated)}" if stated else ""
            message = f"`{function.name}` can never finish{when}: every way through it calls it again"
            return Diagnostic(
                "endless-recursion", message, call.span, "make each call come nearer to a case that stops"
            )
    return None


def _is_trap(function: Function, trap: list[Range]) -> bool:
    """Whether arguments within some bounds always lead to another call within them."""

    def stays_in(call: Call | Ask, known: Known) -> bool:
        return call.function is function and all(map(is_inside, _arguments(call, known), trap))

    if not all(map(is_inside, trap, [local.type.bounds for local in function.parameters])):
        return False
    return not _can_finish(function.body, dict(zip(function.parameters, trap, strict=True)), stays_in)
