"""Several totals that are only compared with one another need no product of their outcomes, only their order."""

from collections.abc import Sequence
from itertools import accumulate, combinations, repeat
from math import prod
from operator import mul

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist
from rulesc.exact.polynomials import product_steps
from rulesc.exact.stages import Bindings
from rulesc.exact.terms import COMPARISONS, is_plain_list, item_of
from rulesc.ir.graph import is_random
from rulesc.ir.nodes import Apply, Let, Local, Node, Operation, Var, is_operation, let, walk

_FEWEST_ROLLS, _MOST_ROLLS = 3, 5
_STANDINGS = Operation("standings", lambda *totals: totals)


def with_standings(bindings: Bindings, body: Node) -> tuple[Bindings, Node]:
    """Binds the place of each such roll among the others, in the place of its total."""
    rolled = [n for n, (local, value) in enumerate(bindings) if local.type.kind == "int" and is_random(value)]
    if not _FEWEST_ROLLS <= len(rolled) <= _MOST_ROLLS:
        return bindings, body
    rolls, end = dict([bindings[n] for n in rolled]), rolled[-1] + 1
    if any([not value.free.isdisjoint(rolls) for _, value in bindings[:end]]):
        return bindings, body
    rest = let(bindings[end:], body)
    if not rest.free >= rolls.keys() or not _only_compares(rest, frozenset(rolls)):
        return bindings, body
    reads = [node.local for node in walk(rest) if type(node) is Var]
    if sum([reads.count(local) > 1 for local in rolls]) < 2:
        # The others are then merged where they are read, with less work than all the orders take.
        return bindings, body
    places, before = Local(), [binding for binding in bindings[:end] if binding[0] not in rolls]
    picks = [(local, item_of(places, n)) for n, local in enumerate(rolls)]
    return [*before, (places, Apply(_STANDINGS, list(rolls.values())))], let(picks, rest)


def _is_total(node: Node, totals: frozenset[Local]) -> bool:
    """One of the totals, or the best or worst of some."""
    if is_operation(node, "max", "min") and is_plain_list(node.parts[0]):
        node = node.parts[0]
    elif not is_operation(node, "max of several", "min of several"):
        return type(node) is Var and node.local in totals
    return all([_is_total(part, totals) for part in node.parts])


def _only_compares(node: Node, totals: frozenset[Local]) -> bool:
    if node.free.isdisjoint(totals):
        return True
    if is_operation(node, *COMPARISONS) and all([_is_total(part, totals) for part in node.parts]):
        return True
    if type(node) is Let and _is_total(node.parts[0], totals):
        return _only_compares(let(node.bindings[1:], node.parts[-1]), totals | {node.locals[0]})
    return type(node) is not Var and all([_only_compares(part, totals) for part in node.parts])


def standings(totals: Sequence[Dist], run: Budget) -> Dist:
    """The odds of each order, as the place of each total from the lowest up. Those that tie share a place."""
    values, whole = sorted(set().union(*[each.weights for each in totals])), prod([each.total for each in totals])
    steps = len(values) * (2 + product_steps(whole.bit_length() // 2, whole.bit_length() // 2))
    own = [list(map(each.weights.get, values, repeat(0))) for each in totals]
    found: dict[tuple[int, ...], int] = {}

    def place(places: dict[int, int], below: list[int]) -> None:
        """For each value, `below` has the weight with which those that are placed all fall under it, in their order."""
        left, level = [n for n in range(len(totals)) if n not in places], len(set(places.values()))
        for tied in [some for size in range(len(left)) for some in combinations(left, size + 1)]:
            run.spend(steps * len(tied))
            weights = below
            for each in tied:
                weights = list(map(mul, weights, own[each]))
            more = places | dict.fromkeys(tied, level)
            if len(tied) < len(left):
                place(more, [0, *accumulate(weights[:-1])])
            elif weight := sum(weights):
                found[tuple([more[n] for n in range(len(totals))])] = weight

    place({}, [1] * len(values))
    return Dist(found, whole)
