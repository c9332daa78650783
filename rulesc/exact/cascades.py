"""Dice that are counted to roll more dice, which are counted in turn, as in a wargame's hits, wounds and saves.

If all that is read of them is sums, each of the first dice can be followed alone, and what it leads to added up.
"""

from __future__ import annotations

from collections import Counter
from operator import mul

from rulesc.exact.identities import over_each_pool
from rulesc.exact.stages import Bindings
from rulesc.exact.summing import DieByDie, not_negative
from rulesc.exact.terms import NEGATE, TUPLE, is_whole_sum, item_of, size_up_to, terms_of
from rulesc.exact.totals import Opener
from rulesc.ir.bounds import after_let, bounds
from rulesc.ir.dice import DiceTerm, Throw
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import (
    Apply,
    Ask,
    Call,
    Const,
    Each,
    Force,
    Let,
    Local,
    Node,
    Operation,
    Roll,
    Switch,
    Under,
    Var,
    apply,
    is_operation,
    let,
    walk,
)
from rulesc.ir.operations import ADD_ALL
from rulesc.types import POOL
from rulesc.values import Range

_LONGEST_RULE = 600
_FEW_DICE = 3


def with_cascades(node: Node, opened: Opener) -> Node:
    if not is_random(node) or type(node) is Under:
        return node
    if type(node) is Let and (found := _Cascade(node, opened).rewritten()):
        return found
    return node.rebuilt([with_cascades(part, opened) for part in node.parts])


def _feeding(root: Node) -> set[Local]:
    """The variables that may decide how many dice are rolled."""
    nodes = list(walk(root))
    rolls = [each for each in nodes if type(each) in (Roll, Call, Each) and is_random(each)]
    found = {local for each in rolls for part in each.parts[: 1 if type(each) is Each else None] for local in part.free}
    for local, value in reversed([pair for each in nodes if type(each) is Let for pair in each.bindings]):
        if local in found:
            found |= value.free
    return found


class _Cascade:
    """A *sum* is a number that adds up over the first dice. *Items* are a pool or list to which each adds its own."""

    def __init__(self, root: Let, opened: Opener) -> None:
        self.root, self.opened = root, opened
        self.numbers, self.totals = Local(), Local()
        self.sources: dict[Local | Node, Node] = {}
        """How many of the first dice there are of each kind. A variable that gives that stands for them."""
        self.bindings: Bindings = []
        self.sums, self.items, self.later = set[Local](), set[Local](), set[Local]()
        self.outer = root.free | set(root.locals)
        self.outputs: dict[Local | Node, Node] = {}
        self.goes_on = False

    def rewritten(self) -> Node | None:
        rolled = {local for local, value in self.root.bindings if is_random(value)}
        if size_up_to(self.root, _LONGEST_RULE) > _LONGEST_RULE or rolled.isdisjoint(feeding := _feeding(self.root)):
            return None
        self.feeding, first, staying = feeding, Bindings(), Bindings()
        for local, value in self.root.bindings:
            if self._taken(local, value, True):
                continue
            if self._is_fixed(value, True):
                first.append((local, value))
            else:
                staying.append((local, self._rest(value, True)))
                self.later.add(local)
        rest = let(staying, self._rest(self.root.parts[-1], True))
        if not self.goes_on or not self.outputs or rest.free & (self.sums | self.items) or not self._gains():
            return None
        each = let(self.bindings, Apply(TUPLE, list(self.outputs.values())))
        return Let([*first, (self.totals, DieByDie(self.numbers, Apply(TUPLE, [*self.sources.values()]), each))], rest)

    def _gains(self) -> bool:
        """A plain chain of counts is a power already, and a few dice are as quickly rolled together."""
        nodes = [*[value for _, value in self.bindings], *self.outputs.values()]
        reads = Counter([each.local for node in nodes for each in walk(node) if type(each) is Var])
        is_shared = any([reads[local] > 1 for local in self.sums | self.items]) or reads[self.numbers] > len(
            self.sources
        )
        return is_shared and any([type(n) is not Const or n.value > _FEW_DICE for n in self.sources.values()])

    def _is_fixed(self, node: Node, may_roll: bool = False) -> bool:
        """Whether a node is the same for all the dice."""
        return all(map(node.free.isdisjoint, (self.sums, self.items, self.later))) and (may_roll or not is_random(node))

    def _taken(self, local: Local, value: Node, is_reached: bool) -> bool:
        if self._is_fixed(value, True) and not (local in self.feeding and is_random(value)):
            return False
        is_items = local.type == POOL or local.type.kind == "list"
        if found := self._tried(value, is_items, is_reached):
            self.bindings.append((local, found))
            (self.items if is_items else self.sums).add(local)
        return bool(found)

    def _tried(self, node: Node, is_items: bool, is_reached: bool, is_kept: bool = True) -> Node | None:
        """What a branch holds is rolled whether or not that is taken, so it must be free of faults."""
        before = dict(self.sources), self.goes_on, set(self.sums), set(self.items)
        found = self._items(node) if is_items else self._sum(node)
        found = found if found and (is_reached or self._is_sound(found, len(before[0]))) else None
        if not found or not is_kept:
            self.sources, self.goes_on, self.sums, self.items = before
        return found

    def _is_sound(self, node: Node, sources: int) -> bool:
        known = after_let(self.bindings, {})
        for each in walk(node):
            if is_operation(each, "throw") and all([type(part) is Const for part in each.parts[1:]]):
                if (least := bounds(each.parts[0], known, 0).low) is None or least < 0 or can_fail(_one_die(each)):
                    return False
            elif type(each) in (Call, Force, Ask) or (type(each) is Apply and each.operation.can_fail):
                return False
        return len(self.sources) == sources

    def _rest(self, node: Node, is_reached: bool) -> Node:
        """A node with its sums taken out."""
        if node.free.isdisjoint(self.sums) and node.free.isdisjoint(self.items):
            return node
        if found := self._tried(node, False, is_reached):
            return self._output(node.local if type(node) is Var else node, found)
        if apart := over_each_pool(node, frozenset(self.items)):
            return self._rest(apart, is_reached)
        if type(node) is Let:
            staying = Bindings()
            for local, value in node.bindings:
                if self._is_fixed(value, True) or not self._taken(local, value, is_reached):
                    staying.append((local, self._rest(value, is_reached)))
                    self.later.add(local)
            return let(staying, self._rest(node.parts[-1], is_reached))
        if is_whole_sum(node):
            terms = terms_of(node)
            own = [
                each for each in terms if not self._is_fixed(each, True) and self._tried(each, False, is_reached, False)
            ]
            if 1 < len(own) < len(terms):
                node = Apply(ADD_ALL, [Apply(ADD_ALL, own), *[each for each in terms if each not in own]], node.span)
        if type(node) in (Each, Under):
            # A loop rolls anew for each item, so only names can be taken out of it.
            return node.rebuilt([self._rest(node.parts[0], is_reached), self._named(node.parts[1])])
        reached = 1 if type(node) is Switch else len(node.parts)
        return node.rebuilt([self._rest(part, is_reached and n < reached) for n, part in enumerate(node.parts)])

    def _named(self, node: Node) -> Node:
        if type(node) is Var and node.local in self.sums:
            return self._output(node.local, node)
        return node.rebuilt([self._named(part) for part in node.parts])

    def _output(self, key: Local | Node, node: Node) -> Node:
        self.outputs.setdefault(key, node)
        return item_of(self.totals, list(self.outputs).index(key))

    def _number_of(self, node: Node) -> Node | None:
        """A number of dice or of times round a loop."""
        if not self._is_fixed(node):
            before, self.goes_on = self.goes_on, True
            if not (found := self._sum(node)):
                self.goes_on = before
            return found
        if can_fail(node) or not node.free <= self.outer:
            return None
        self.sources.setdefault(key := node.local if type(node) is Var else node, node)
        return item_of(self.numbers, list(self.sources).index(key))

    def _items(self, node: Node) -> Node | None:
        match node:
            case Var():
                return node if node.local in self.items else None
            case Roll(parts=[Const(value=Throw(selections=()) as whole)]):
                return self._items(node.rebuilt([Apply(_thrower(whole), [Const(whole.number)])]))
            case Roll(parts=[Apply(parts=[count, *others]) as throw]) if is_operation(throw, "throw"):
                number = (
                    throw.operation.detail.keeps_all and all(map(self._is_fixed, others)) and self._number_of(count)
                )
                return node.rebuilt([throw.rebuilt([number, *others])]) if number else None
            case Each(parts=[source, body]) if self._is_fixed(body, True):
                found = self._items(source) or (node.locals[0] not in body.free and self._times(source))
                return node.rebuilt([found, body]) if found else None
            case Apply() if is_operation(node, "pool", "list as pool"):
                return self._with_all(node, [self._items(part) for part in node.parts])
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

    def _sum(self, node: Node) -> Node | None:
        match node:
            case Var(local=local):
                return self._number_of(node) if local in self.sources else node if local in self.sums else None
            case Const(value=int(number)) if type(number) is int:
                return None if number else node
            case Switch(parts=[selector, *branches]) if self._is_fixed(selector):
                return self._with_all(node, [selector, *map(self._sum, branches)])
            case Let():
                return self._sum_after(node)
            case Call() if not self._is_fixed(node, True):
                return (body := self.opened(node)) and self._sum(body)
            case Apply():
                return self._of_operation(node)
        return None

    def _sum_after(self, node: Let) -> Node | None:
        bindings = Bindings()
        for local, value in node.bindings:
            is_items = local.type == POOL or local.type.kind == "list"
            if self._is_fixed(value):
                bindings.append((local, value))
            elif found := self._items(value) if is_items else self._sum(value):
                bindings.append((local, found))
                (self.items if is_items else self.sums).add(local)
            else:
                return None
        return (body := self._sum(node.parts[-1])) and Let(bindings, body)

    def _of_operation(self, node: Apply) -> Node | None:
        operation, parts = node.operation, node.parts
        if is_whole_sum(node) or operation is NEGATE:
            return self._with_all(node, list(map(self._sum, parts)))
        if operation.name == "multiply" and mul in (operation.on_short, operation.function):
            own = int(self._is_fixed(parts[0]))
            found = self._is_fixed(parts[1 - own]) and self._sum(parts[own])
            return node.rebuilt([found if n == own else part for n, part in enumerate(parts)]) if found else None
        if operation.name == "within" and operation.detail == Range(0, None):
            return self._with_all(node, [self._sum(parts[0])])
        is_sum = operation.function is sum or operation.name in ("total", "size", "count in", "count of")
        if is_sum and all(map(self._is_fixed, parts[1:])):
            return self._with_all(node, [self._items(parts[0]), *parts[1:]])
        return None


def _thrower(throw: Throw) -> Operation:
    return Operation("throw", lambda number: throw._replace(number=number), detail=DiceTerm(True, throw.die.adds_dice))


def _one_die(throw: Node) -> Node:
    """The same term for one die, worked out if it has no fault."""
    assert type(throw) is Apply
    return apply(throw.operation, [Const(1), *throw.parts[1:]])
