"""Finds faults that constants and dice alone can reach, each with a roll that shows it."""

from collections.abc import Callable, Iterator

from rulesc.analysis.paths import Step, isolate, known_bounds, steps_to
from rulesc.diagnostics import Diagnostic, RulesError
from rulesc.exact.session import Session
from rulesc.ir.bounds import Known, bounds, is_inside
from rulesc.ir.graph import components, facts, mentioned
from rulesc.ir.nodes import Apply, Call, Const, Force, Function, Node, Operation, is_operation, walk
from rulesc.rolling import with_witness

# What is too much work here is left to run time.
_NOT_REPORTED = ("limit", "missing-rule", "undecided", "reported")
_CHECKED_ELSEWHERE = ("text", "fail", "~=")
_DIVISIONS = ("divide", "divide down", "mod", "whole mod")
# The way to each place is compiled anew, which the odds engine does not count as work.
_WORK_PER_STEP = 1_000
_FORGET = Operation("forget", lambda value: 0)


class FaultFinder:
    def __init__(self, session: Callable[[], Session]) -> None:
        self.session = session
        self._risky: dict[Function, bool] = {}

    def check(self, node: Node, step: Step | None) -> Iterator[Diagnostic]:
        # A table's rows and a match's arms have checks of their own. Only a call can show more about them.
        if is_operation(node, "row", "arm") or not self._may_fault(node):
            return
        if type(node) is Apply and not node.free and _is_ruled_out(node, {}):
            return
        steps = steps_to(step)
        # What is divided makes no difference, and may well depend on the caller.
        tried = node.rebuilt([Const(1), node.parts[1]]) if is_operation(node, *_DIVISIONS) else node
        if (alone := isolate(Apply(_FORGET, [tried]), steps, {})) is None:
            return
        if (known := known_bounds(steps)) is None or (type(node) is Apply and _is_ruled_out(node, known)):
            return
        function = Function("", [], Apply(_FORGET, [alone]))
        try:
            session = self.session()
            session.spend(_WORK_PER_STEP * len(steps))
            session.measure(function, ())
        except RulesError as fault:
            if fault.code not in _NOT_REPORTED:
                yield from _with_origin(with_witness(fault, function, ()).at(node.span), node)

    def _may_fault(self, node: Node) -> bool:
        if type(node) is Apply:
            return node.operation.can_fail and node.operation.name not in _CHECKED_ELSEWHERE
        return type(node) is Call and not node.function.is_constant and self._is_risky(node.function)

    def _is_risky(self, root: Function) -> bool:
        """Whether some arguments could make a function fail."""
        if root not in self._risky:
            for group in components([root], lambda each: [f for f in mentioned([each.body]) if f not in self._risky]):
                is_risky = bool(facts(group[0]).circle or group[0].effects) or self._holds_risk(group[0])
                self._risky.update(dict.fromkeys(group, is_risky))
        return self._risky[root]

    def _holds_risk(self, function: Function) -> bool:
        for node in walk(function.body):
            if type(node) is Force or (self._may_fault(node) and not (type(node) is Apply and _is_ruled_out(node, {}))):
                return True
        return False


def _is_ruled_out(node: Apply, known: Known) -> bool:
    if node.operation.name == "within":
        return is_inside(bounds(node.parts[0], known), node.operation.detail)
    if node.operation.name == "row":
        # Any other table is checked against its keys' whole types, and no argument can miss it.
        return node.operation.detail.is_unbroken and not node.operation.detail.words
    if node.operation.name == "arm":
        return all(type(pattern) is Const for pattern in node.parts[1:])
    return node.operation.name in _DIVISIONS and not bounds(node.parts[1], known).holds(0)


def _with_origin(fault: RulesError, node: Node) -> Iterator[Diagnostic]:
    for found in fault.diagnostics:
        is_here = found.span.source is node.span.source and node.span.start <= found.span.start <= node.span.end
        if type(node) is Call and not is_here:
            found = found._replace(notes=(*found.notes, f"reached from the call at {node.span.place}"))
        yield found
