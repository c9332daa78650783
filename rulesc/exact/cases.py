"""A large pool that each branch reads in another way is read once for each, with only the tests that lead there."""

from collections.abc import Callable, Collection, Sequence

from rulesc.exact.bags import Bag
from rulesc.exact.budget import Budget
from rulesc.exact.combining import keys_of
from rulesc.exact.laws import Dist, Law, Mixture, mix
from rulesc.exact.pools import Series
from rulesc.exact.readings import unordered
from rulesc.exact.stages import Bindings
from rulesc.exact.terms import ends_of, size_up_to
from rulesc.ir.graph import can_fail, facts, mentioned
from rulesc.ir.nodes import Apply, Const, Let, Local, Node, Operation, Roll, Switch, choose, let, substitute
from rulesc.values import Value

_MANY_DICE = 12
_FEWEST_READINGS = 3
_MOST_BRANCHES = 12
_LONGEST_BODY = 400
_ELSEWHERE = object()
"""The result of a branch that another case takes."""
_IS_LARGE = Operation("is large", bool)


class Cases(Node):
    """Copies of one expression. Each gives the results of some of its branches, and their chances add up."""

    def __init__(self, parts: Sequence[Node]) -> None:
        self.parts = parts


def case_by_case(local: Local, value: Node, body: Node, bound: Callable[[Local, Node, Node], Node]) -> Node | None:
    """What stands for `let local = value` around a body. `bound` gives that for a body that is taken whole."""
    throw = value.parts[0] if type(value) is Roll else None
    if type(throw) is Const and throw.value.number < _MANY_DICE:
        return None
    if not 1 < len(ends := list(dict.fromkeys(ends_of(body)))) <= _MOST_BRANCHES:
        return None
    if size_up_to(body, _LONGEST_BODY) > _LONGEST_BODY:
        return None
    face = Local()
    needs = {end: frozenset(keys_of(_only(body, [end], ends), local, face)) for end in ends}
    cases = [own for own in dict.fromkeys(needs.values()) if not any([own < other for other in needs.values()])]
    if len(cases) < 2 or len(frozenset().union(*cases)) < _FEWEST_READINGS:
        return None
    if any([facts(function).circle for function in mentioned([body])]):
        # A call that is the last thing done must stay so.
        return None

    def copied(node: Node) -> Node:
        copy = substitute(Let([(local, value)], node), {})
        return bound(copy.locals[0], *copy.parts)

    owners = {end: next(case for case in cases if own <= case) for end, own in needs.items()}
    either = Cases([copied(_only(body, [end for end in ends if owners[end] == case], ends)) for case in cases])
    return (
        either
        if type(throw) is Const
        else choose(Apply(_IS_LARGE, [unordered(substitute(value, {}))]), either, copied(body))
    )


def _only(node: Node, kept: Collection[Node], ends: Collection[Node]) -> Node:
    """A node with only some of its ends, and without the tests and names that only the others need."""
    if node in ends:
        return node if node in kept else Const(_ELSEWHERE)
    if type(node) is Switch:
        branches = [_only(part, kept, ends) for part in node.parts[1:]]
        return branches[0] if all(map(_is_elsewhere, branches)) else node.rebuilt([node.parts[0], *branches])
    assert type(node) is Let
    rest, needed = _only(node.parts[-1], kept, ends), Bindings()
    for local, value in () if _is_elsewhere(rest) else reversed(node.bindings):
        if local in let(needed, rest).free or can_fail(value):
            needed.insert(0, (local, value))
    return let(needed, rest)


def _is_elsewhere(node: Node) -> bool:
    return type(node) is Const and node.value is _ELSEWHERE


def either(laws: list[Law], run: Budget) -> Law:
    return mix({_own(law, run): 1 for law in laws if law is not _ELSEWHERE}, 1, run)


def _own(law: Law, run: Budget) -> Law:
    if type(law) is not Dist and type(law) is not Mixture:
        return law
    run.spend(3 * len(law.weights))
    return type(law)({_own(each, run): n for each, n in law.weights.items() if each is not _ELSEWHERE}, law.total)


def is_large(law: Value) -> bool:
    if type(law) is Mixture:
        return any(map(is_large, law.weights))
    size = sum([n for _, n in law.units]) if type(law) is Bag else len(law.items) if type(law) is Series else 0
    return size >= _MANY_DICE
