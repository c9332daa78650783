"""Recognises what adds up over independent dice.

A *sum* is a number to which each of the first dice adds a share. *Items* are a pool or list to which each adds its own.
Both are rewritten to read how many first dice there are from one variable, so that this can be made one die alone.
"""

from copy import copy
from operator import mul

from rulesc.exact.stages import Bindings
from rulesc.exact.summing import not_negative
from rulesc.exact.terms import NEGATE, is_collection, is_whole_sum, item_of
from rulesc.exact.totals import Opener
from rulesc.ir.dice import DiceTerm, Throw
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import (
    Apply,
    Call,
    Const,
    Each,
    Let,
    Local,
    Node,
    Operation,
    Roll,
    Switch,
    Var,
    is_operation,
)
from rulesc.values import Range


class Additive:
    """Recognising a node adds to what is known, so it is tried on a `copy`."""

    def __init__(self, outer: frozenset[Local], opened: Opener) -> None:
        self.outer, self.opened, self.numbers = outer, opened, Local()
        self.sources: dict[Local | Node, Node] = {}
        """How many of the first dice there are of each kind. A variable that gives that is a sum too."""
        self.sums, self.items = frozenset[Local](), frozenset[Local]()
        self.later = frozenset[Local]()
        """The variables that are neither, and are not known before the dice are rolled."""
        self.goes_on = False
        """Whether some dice decide how many more are rolled."""

    def copy(self) -> Additive:
        other = copy(self)
        other.sources = dict(self.sources)
        return other

    def reads_none(self, node: Node) -> bool:
        return all(map(node.free.isdisjoint, (self.sums, self.items, self.later)))

    def is_fixed(self, node: Node) -> bool:
        """Whether a node is the same for all the dice."""
        return self.reads_none(node) and not is_random(node)

    def named(self, local: Local, value: Node) -> Node | None:
        if is_collection(local.type):
            found = self.as_items(value)
            self.items |= {local}
        else:
            found = self.as_sum(value)
            self.sums |= {local}
        return found

    def _number_of(self, node: Node) -> Node | None:
        """A number of dice or of times round a loop."""
        if not self.is_fixed(node):
            self.goes_on = True
            return self.as_sum(node)
        if can_fail(node) or not node.free <= self.outer:
            return None
        self.sources.setdefault(key := node.local if type(node) is Var else node, node)
        return item_of(self.numbers, list(self.sources).index(key))

    def as_items(self, node: Node) -> Node | None:
        match node:
            case Var():
                return node if node.local in self.items else None
            case Roll(parts=[Const(value=Throw(selections=()) as whole)]):
                return self.as_items(node.rebuilt([Apply(_thrower(whole), [Const(whole.number)])]))
            case Roll(parts=[Apply(parts=[count, *others]) as throw]) if is_operation(throw, "throw"):
                number = throw.operation.detail.keeps_all and all(map(self.is_fixed, others)) and self._number_of(count)
                return node.rebuilt([throw.rebuilt([number, *others])]) if number else None
            case Each(parts=[source, body]) if self.reads_none(body):
                found = self.as_items(source) or (node.locals[0] not in body.free and self._times(source))
                return node.rebuilt([found, body]) if found else None
            case Apply() if is_operation(node, "pool", "list as pool"):
                return self._with_all(node, [self.as_items(part) for part in node.parts])
        return None

    def _times(self, source: Node) -> Node | None:
        """`1..hits`, which would hide a negative number."""
        match source:
            case Apply(parts=[Apply(parts=[Const(value=1) as one, last]) as ends]) if is_operation(source, "numbers"):
                number = is_operation(ends, "range") and self._number_of(last)
                return source.rebuilt([ends.rebuilt([one, not_negative(number, self.numbers)])]) if number else None
        return None

    def _with_all(self, node: Node, parts: list[Node | None]) -> Node | None:
        return node.rebuilt(found) if len(found := [part for part in parts if part]) == len(parts) else None

    def as_sum(self, node: Node) -> Node | None:
        match node:
            case Var(local=local):
                return self._number_of(node) if local in self.sources else node if local in self.sums else None
            case Const(value=int(number)) if type(number) is int:
                return None if number else node
            case Switch(parts=[selector, *branches]) if self.is_fixed(selector):
                return self._with_all(node, [selector, *map(self.as_sum, branches)])
            case Let():
                return self._sum_after(node)
            case Call() if not self.reads_none(node):
                return (body := self.opened(node)) and self.as_sum(body)
            case Apply():
                return self._of_operation(node)
        return None

    def _sum_after(self, node: Let) -> Node | None:
        bindings = Bindings()
        for local, value in node.bindings:
            if not (found := value if self.is_fixed(value) else self.named(local, value)):
                return None
            bindings.append((local, found))
        return (body := self.as_sum(node.parts[-1])) and Let(bindings, body)

    def _of_operation(self, node: Apply) -> Node | None:
        operation, parts = node.operation, node.parts
        if is_whole_sum(node) or operation is NEGATE:
            return self._with_all(node, list(map(self.as_sum, parts)))
        if operation.name == "multiply" and mul in (operation.on_short, operation.function):
            own = int(self.is_fixed(parts[0]))
            found = self.is_fixed(parts[1 - own]) and self.as_sum(parts[own])
            return node.rebuilt([found if n == own else part for n, part in enumerate(parts)]) if found else None
        if operation.name == "within" and operation.detail == Range(0, None):
            return self._with_all(node, [self.as_sum(parts[0])])
        is_sum = operation.function is sum or operation.name in ("total", "size", "count in", "count of")
        if is_sum and all(map(self.is_fixed, parts[1:])):
            return self._with_all(node, [self.as_items(parts[0]), *parts[1:]])
        return None


def _thrower(throw: Throw) -> Operation:
    return Operation("throw", lambda number: throw._replace(number=number), detail=DiceTerm(True, throw.die.adds_dice))
