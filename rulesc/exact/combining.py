"""Readings of a pool that are only added together, and so need not be told apart."""

from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from rulesc.exact.readings import Match, Spec, key_of, recognise
from rulesc.exact.terms import (
    COMPARISONS,
    NEGATE,
    SUBTRACT,
    is_whole_sum,
    replaced,
)
from rulesc.ir import operations
from rulesc.ir.nodes import (
    Apply,
    Const,
    Local,
    Node,
    Operation,
    Var,
    walk,
)
from rulesc.values import Value

_LARGEST_FACTOR = 1_000


class Joined(NamedTuple):
    """A term of a sum, and the reading in it."""

    position: int
    part: Node
    match: Match


def plain_sum(node: Node, face: Local) -> Match | None:
    """Successes less botches, and the like, are one sum over the dice and not two."""
    if is_whole_sum(node):
        terms = [each for part in node.parts if (each := plain_sum(part, face))]
        if len(terms) < len(node.parts) or len({each.source.free for each in terms}) > 1:
            return None
        return Match(terms[0].source, Spec("sum", score=node.rebuilt([each.spec.score or Var(face) for each in terms])))
    part, _ = _multiple(node)
    if part is not node:
        if not (match := plain_sum(part, face)):
            return None
        (pool,) = match.source.free
        return Match(match.source, Spec("sum", score=replaced(node, pool, {part: match.spec.score or Var(face)})))
    match = recognise(node, face)
    is_plain = match and match.spec.kind == "sum" and not (match.spec.modes or match.spec.can_fail or match.finish)
    return match if match and is_plain and type(match.source) is Var else None


def compared_sums(node: Node, face: Local, body: Node) -> Match | None:
    """More successes than botches is one sum above zero, unless the body reads either for something else."""
    if type(node) is not Apply or node.operation.name not in COMPARISONS or node.operation.cost:
        return None
    if not (match := plain_sum(Apply(SUBTRACT, node.parts), face)):
        return None
    (pool,), test = match.source.free, node.operation.function
    own, every = keys_of(node, pool, face), keys_of(body, pool, face)
    is_alone = all([own.count(key) == every.count(key) for key in own])
    return match._replace(finish=Operation("threshold", lambda lead: test(lead, 0))) if is_alone else None


def keys_of(node: Node, pool: Local, face: Local) -> list[Value]:
    return [key_of(match.spec) for each in walk(node) if pool in each.free and (match := recognise(each, face))]


def grouped(terms: Sequence[Node], pool: Local) -> list[Node]:
    """The terms of a sum, with its plain readings of a pool as one."""
    own = [term for term in terms if (match := plain_sum(term, Local())) and match.source.free == {pool}]
    if not 1 < len(own) < len(terms):
        return list(terms)
    return [Apply(operations.ADD_ALL, own), *[term for term in terms if term not in own]]


def joined(terms: Sequence[Node], pool: Local, face: Local, inner: frozenset[Local], body: Node) -> list[Joined]:
    """Terms such as those of `p - max(p) - min(p)`, if there are several that the body reads nowhere else."""
    found: list[tuple[int, Joined]] = []
    for position, term in enumerate(terms):
        part, times = _multiple(term)
        match = plain_sum(part, face) or recognise(part, face)
        if not match or type(match.source) is not Var or match.source.local is not pool or match.spec.kind != "sum":
            continue
        if times and not match.finish and all(each.free.isdisjoint(inner) for each in match.spec.nodes):
            found.append((times, Joined(position, part, match)))
    if len(found) > 1:
        keys = keys_of(body, pool, face)
        found = [(times, each) for times, each in found if keys.count(key_of(each.match.spec)) < 2]
    found.sort(key=lambda pair: abs(pair[0]))
    # The others are given as part of the first, so it must be taken once or less once.
    if len(found) < 2 or abs(sign := found[0][0]) > 1:
        return []
    return [found[0][1], *[_joining(each, times * sign) for times, each in found[1:]]]


def _joining(term: Joined, times: int) -> Joined:
    return term._replace(match=term.match._replace(spec=term.match.spec._replace(joins=times)))


def _multiple(term: Node) -> tuple[Node, int]:
    if type(term) is Apply and term.operation is NEGATE:
        part, times = _multiple(term.parts[0])
        return part, -times
    if type(term) is Apply and term.operation.on_short is mul:
        for factor, other in (term.parts, term.parts[::-1]):
            if type(factor) is Const and abs(factor.value) < _LARGEST_FACTOR:
                part, times = _multiple(other)
                return part, times * factor.value
    return term, 1
