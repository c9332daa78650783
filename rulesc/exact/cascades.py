"""Dice that are counted to roll more dice, which are counted in turn, as in a wargame's hits, wounds and saves.

If all that is read of them is sums, each of the first dice can be followed alone, and what it leads to added up.
"""

from collections import Counter

from rulesc.exact.additive import Additive
from rulesc.exact.identities import over_each_pool
from rulesc.exact.records import taken_apart
from rulesc.exact.stages import Bindings
from rulesc.exact.summing import DieByDie
from rulesc.exact.terms import ONE_DIE_EACH, TUPLE, is_whole_sum, item_of, size_up_to, terms_of
from rulesc.exact.totals import Opener
from rulesc.ir.bounds import after_let, bounds
from rulesc.ir.graph import is_random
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

_LONGEST_RULE = 600
_FEW_DICE = 3


def with_cascades(node: Node, opened: Opener) -> Node:
    if not is_random(node) or type(node) is Under:
        return node
    if type(node) is Let and _may_cascade(node):
        root = node
        while type(apart := taken_apart(root, opened)) is Let:
            root = apart
        if found := _Cascade(root, opened).rewritten():
            return found
    return node.rebuilt([with_cascades(part, opened) for part in node.parts])


def _may_cascade(node: Let) -> bool:
    rolls_again = sum(map(is_random, node.parts)) > 1
    return rolls_again and size_up_to(node, _LONGEST_RULE) <= _LONGEST_RULE and bool(_first_dice(node))


def _first_dice(root: Let) -> set[Local]:
    """The rolls of a `let` that may decide how many more dice are rolled."""
    nodes = list(walk(root))
    rolls = [each for each in nodes if type(each) in (Roll, Call, Each) and is_random(each)]
    found = {local for each in rolls for part in each.parts[: 1 if type(each) is Each else None] for local in part.free}
    for local, value in reversed([pair for each in nodes if type(each) is Let for pair in each.bindings]):
        if local in found:
            found |= value.free
    return {local for local, value in root.bindings if local in found and is_random(value)}


class _Cascade:
    """Takes the sums out of a `let`. What is left reads them from a tuple, the `totals`."""

    def __init__(self, root: Let, opened: Opener) -> None:
        self.root, self.totals = root, Local()
        self.known = Additive(root.free.union(root.locals), opened)
        self.bindings: Bindings = []
        self.outputs: dict[Local | Node, Node] = {}

    def rewritten(self) -> Node | None:
        feeding, first, staying = _first_dice(self.root), Bindings(), Bindings()
        for local, value in self.root.bindings:
            is_apart = self.known.reads_none(value)
            if (local in feeding or not is_apart) and self._took(local, value, is_reached=True):
                continue
            if is_apart:
                first.append((local, value))
            else:
                staying.append(self._staying(local, value, is_reached=True))
        rest, known = let(staying, self._rest(self.root.parts[-1], is_reached=True)), self.known
        if not known.goes_on or not self.outputs or rest.free & (known.sums | known.items) or not self._gains():
            return None
        each = let(self.bindings, Apply(TUPLE, list(self.outputs.values())))
        return Let(
            [*first, (self.totals, DieByDie(known.numbers, Apply(TUPLE, [*known.sources.values()]), each))], rest
        )

    def _gains(self) -> bool:
        known, nodes = self.known, [*[value for _, value in self.bindings], *self.outputs.values()]
        reads = Counter([each.local for node in nodes for each in walk(node) if type(each) is Var])
        if len(self.outputs) > max(1, sum([reads[local] for local in known.items])):
            # The sums would take more values together than the readings that they come from.
            return False
        if all([type(number) is Const and number.value <= _FEW_DICE for number in known.sources.values()]):
            return False
        # A plain chain of counts is a power already.
        return max([reads[each] for each in known.sums | known.items]) > 1 or reads[known.numbers] > len(known.sources)

    def _allows(self, trial: Additive, found: Node, is_reached: bool) -> bool:
        """What a branch holds is rolled whether or not that is taken, so it must have an end and be free of faults."""
        if is_reached:
            return True
        ranges = after_let(self.bindings, {})
        for each in walk(found):
            if is_operation(each, "throw"):
                least = bounds(each.parts[0], ranges, 0).low
                if least is None or least < 0 or not _is_plain_term(each):
                    return False
            elif type(each) in (Call, Force, Ask) or (type(each) is Apply and each.operation.can_fail):
                return False
        return len(trial.sources) == len(self.known.sources) and not _explodes(found)

    def _took(self, local: Local, value: Node, is_reached: bool) -> bool:
        found = (trial := self.known.copy()).named(local, value)
        if not found or not self._allows(trial, found, is_reached):
            return False
        self.known = trial
        self.bindings.append((local, found))
        return True

    def _staying(self, local: Local, value: Node, is_reached: bool) -> tuple[Local, Node]:
        value = self._rest(value, is_reached)
        self.known.later |= {local}
        return local, value

    def _as_sum(self, node: Node, is_reached: bool) -> tuple[Additive, Node] | None:
        found = (trial := self.known.copy()).as_sum(node)
        return (trial, found) if found and self._allows(trial, found, is_reached) else None

    def _rest(self, node: Node, is_reached: bool) -> Node:
        """A node with its sums taken out."""
        if node.free.isdisjoint(self.known.sums) and node.free.isdisjoint(self.known.items):
            return node
        if found := self._as_sum(node, is_reached):
            self.known = found[0]
            return self._output(node.local if type(node) is Var else node, found[1])
        if apart := over_each_pool(node, self.known.items):
            return self._rest(apart, is_reached)
        if type(node) is Let:
            staying = [
                self._staying(local, value, is_reached)
                for local, value in node.bindings
                if self.known.reads_none(value) or not self._took(local, value, is_reached)
            ]
            return let(staying, self._rest(node.parts[-1], is_reached))
        if is_whole_sum(node):
            terms = terms_of(node)
            own = [each for each in terms if not self.known.reads_none(each) and self._as_sum(each, is_reached)]
            if 1 < len(own) < len(terms):
                node = Apply(ADD_ALL, [Apply(ADD_ALL, own), *[each for each in terms if each not in own]], node.span)
        if type(node) in (Each, Under):
            # A loop rolls anew for each item, so only names can be taken out of it.
            return node.rebuilt([self._rest(node.parts[0], is_reached), self._with_names(node.parts[1])])
        reached = 1 if type(node) is Switch else len(node.parts)
        return node.rebuilt([self._rest(part, is_reached and n < reached) for n, part in enumerate(node.parts)])

    def _with_names(self, node: Node) -> Node:
        if type(node) is Var and node.local in self.known.sums:
            return self._output(node.local, node)
        return node.rebuilt([self._with_names(part) for part in node.parts])

    def _output(self, key: Local | Node, node: Node) -> Node:
        self.outputs.setdefault(key, node)
        return item_of(self.totals, list(self.outputs).index(key))


def _is_plain_term(throw: Node) -> bool:
    """Whether only its number of dice could be at fault."""
    assert type(throw) is Apply
    return (
        throw.operation.detail == ONE_DIE_EACH and type(apply(throw.operation, [Const(1), *throw.parts[1:]])) is Const
    )


def _explodes(root: Node) -> bool:
    return any(
        type(node) is Roll and type(term := node.parts[0]) is Const and term.value.die.explode for node in walk(root)
    )
