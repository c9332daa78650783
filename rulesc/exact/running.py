"""Takes in several separate rolls one at a time, keeping only the running sums and extremes that a rule reads."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

from rulesc.exact.readings import PICKS, recognise
from rulesc.exact.stages import COARSE, Bindings
from rulesc.exact.terms import (
    TUPLE,
    adds_once,
    always_reaches,
    is_plain_list,
    is_whole_sum,
    item_of,
    may_be_undecided,
    terms_of,
)
from rulesc.exact.thresholds import with_edges
from rulesc.ir import operations
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import Apply, Const, Let, Local, Node, Operation, Under, Var, is_operation, let, substitute
from rulesc.values import Value

_MOST_BINDINGS = 40
_GATHERING: dict[str, Callable[..., Value]] = {"max": max, "min": min, "max of several": max, "min of several": min}
_COARSE = {*COARSE, "sum", "size", "count in", "count of", "has", "any", "all", "largest_set", "longest_run"}


class _Running(NamedTuple):
    gather: Callable[..., Value] | None
    """There is none for a value that only one roll decides."""
    operands: dict[Local, list[Node]]


def with_running_values(bindings: Bindings, body: Node) -> tuple[Bindings, Node] | None:
    """Six scores that are both added up and ranked need a running sum and a running best, not every combination."""
    for start, end in _independent_runs(bindings) if len(bindings) <= _MOST_BINDINGS else ():
        rolls, rest = dict(bindings[start:end]), let(bindings[end:], body)
        if len(rolls) < 2 and not is_random(rest):
            continue
        while rolls:
            finder = _Finder(frozenset(rolls), rest)
            rewritten = finder.rewrite(rest, frozenset())
            # A roll that is read once does better in the place where it is read.
            reads = Counter([local for each in finder.found for local in each.operands])
            suited = {local: roll for local, roll in rolls.items() if reads[local] > 1 and local not in rewritten.free}
            if len(suited) < len(rolls):
                rolls = suited
            elif _is_worthwhile(rolls, finder.found, rest, {local for local, value in bindings if is_random(value)}):
                before = [binding for binding in bindings[:end] if binding[0] not in rolls]
                return [*before, (finder.values, _gathered(rolls, finder.found))], rewritten
            else:
                break
    return None


def _is_worthwhile(rolls: dict[Local, Node], found: list[_Running], rest: Node, rolled: set[Local]) -> bool:
    gathers = {each.gather for each in found} - {None}
    if len(rolls) > 1:
        # With as many plain sums as rolls, no two ways for them to fall would merge.
        plain = [
            each for each in found if each.gather is sum and all(type(own[0]) is Var for own in each.operands.values())
        ]
        if len(plain) >= len(rolls):
            return False
        return bool(gathers) and (len(rolls) > 2 or len(gathers) == 1)
    # A lone number gains if rolls that are read alike merge before the work that follows, as comparisons do anyway.
    ((local, roll),) = rolls.items()
    # That is done again for each outcome of the rolls that are read with it, so there may be only one.
    read = {each for running in found for node in running.operands[local] for each in node.free}
    return local.type.kind == "int" and len(read & rolled) <= 2 and not with_edges(local, roll, rest)


def _independent_runs(bindings: Bindings) -> Iterator[tuple[int, int]]:
    start = 0
    for position, (_, value) in enumerate(bindings):
        if not is_random(value) or any(local in value.free for local, _ in bindings[start:position]):
            yield start, position
            start = position + (not is_random(value))
    yield start, len(bindings)


def _gathered(rolls: dict[Local, Node], found: list[_Running]) -> Node:
    """The tuple of all running values. One that a roll adds nothing to is `None` in that roll's share."""

    def share(local: Local, running: _Running) -> Node:
        operands, gather = running.operands.get(local), running.gather
        if not operands:
            return Const(None)
        if gather is sum:
            return Apply(operations.ADD_ALL, [Const(0), *operands])
        return Apply(Operation("gather", gather), operands) if gather and len(operands) > 1 else operands[0]

    shares: list[Node] = [
        Let([(local, roll)], Apply(TUPLE, [share(local, each) for each in found])) for local, roll in rolls.items()
    ]
    gathers = [each.gather for each in found]
    if len(shares) > 1 and {sum, None}.issuperset(gathers):
        are_sums = [gather is sum for gather in gathers]
        return Apply(Operation("add tuples", tuple, detail=are_sums), shares)
    return reduce(lambda so_far, each: Apply(Operation("merge tuples", tuple, detail=gathers), [so_far, each]), shares)


def _loses_detail(node: Node, roll: Local) -> bool:
    """Whether a node gives a number or truth value that several outcomes of a roll may share."""
    if adds_once(node, roll) or type(node) is not Apply:
        return False
    return is_operation(node, *_COARSE, *PICKS) or (
        is_whole_sum(node) and not any(adds_once(part, roll) for part in terms_of(node))
    )


class _Finder:
    """Replaces sums and extremes over the rolls by items of the tuple `values`."""

    def __init__(self, rolls: frozenset[Local], body: Node) -> None:
        self.rolls, self.body = rolls, body
        self.values = Local()
        self.found: list[_Running] = []

    def _owner(self, node: Node, inner: frozenset[Local]) -> Local | None:
        """The one roll that a node reads, if the node can be worked out as soon as that is rolled."""
        read = node.free & self.rolls
        if len(read) != 1 or node.free & inner or is_random(node) or may_be_undecided(node):
            return None
        # The highest of no dice is a fault, which may come sooner if it is sure to come.
        is_safe = not can_fail(node) or (is_operation(node, *PICKS) and always_reaches(self.body, node))
        return next(iter(read)) if is_safe else None

    def _split(self, gather: Callable[..., Value], operands: list[Node], inner: frozenset[Local]) -> list[Node] | None:
        """The operands, with one running value in place of those that it can hold."""
        owned: dict[Local, list[Node]] = {}
        others: list[Node] = []
        for operand in operands:
            owner = self._owner(operand, inner)
            (owned.setdefault(owner, []) if owner else others).append(operand)
        if len(owned) < 2:
            return None
        self.found.append(_Running(gather, owned))
        running = item_of(self.values, len(self.found) - 1)
        return [running, *[self.rewrite(each, inner) for each in others]]

    def rewrite(self, node: Node, inner: frozenset[Local]) -> Node:
        if not node.free & self.rolls or type(node) is Under:
            return node
        if type(node) is Apply and (replaced := self._replaced(node, inner)):
            return replaced
        if (owner := self._owner(node, inner)) and _loses_detail(node, owner):
            self.found.append(_Running(None, {owner: [node]}))
            return item_of(self.values, len(self.found) - 1)
        return node.rebuilt([self.rewrite(part, inner.union(node.locals)) for part in node.parts])

    def _replaced(self, node: Apply, inner: frozenset[Local]) -> Node | None:
        if is_whole_sum(node) and (terms := self._split(sum, terms_of(node), inner)):
            return Apply(operations.ADD_ALL, terms, node.span) if len(terms) > 1 else terms[0]
        if pick := _GATHERING.get(node.operation.name):
            is_listed = is_operation(node, "max", "min")
            if is_listed and not is_plain_list(node.parts[0]):
                return None
            operands = self._split(pick, list((node.parts[0] if is_listed else node).parts), inner)
            return None if not operands else Apply(Operation("pick", pick), operands) if operands[1:] else operands[0]
        face = Local()
        if (match := recognise(node, face)) and is_plain_list(match.source) and match.spec.kind == "sum":
            scores = [substitute(match.spec.score or Var(face), {face: item}) for item in match.source.parts]
            is_owned = all(self._owner(each, inner) for each in [*scores, *match.source.parts])
            if is_owned and not match.spec.modes and (counted := self._split(sum, scores, inner)):
                return Apply(match.finish, counted) if match.finish else counted[0]
        return None
