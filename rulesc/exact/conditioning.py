"""Reads a pool whose readings need one another, as in `count(p, max(p))`: one first, then the others given that."""

from __future__ import annotations

from itertools import islice
from typing import Any

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, Law, as_dist, reduced
from rulesc.exact.readings import Match, Read, key_of, read_once, recognise, unordered, use
from rulesc.exact.stages import with_inputs_first
from rulesc.exact.terms import parts_always_reached
from rulesc.ir.nodes import Apply, Let, Local, Node, Operation, Switch, Var, substitute, walk

_MOST_TRIED = 4


def read_in_turn(local: Local, value: Node, body: Node) -> Node | None:
    """What stands for `let local = value` around a body, if knowing one reading lets all others be taken."""
    face, first = Local(), Local()
    known = body.free - {local} | {face}

    def plain_reading(node: Node) -> Match | None:
        match = recognise(node, face) if local in node.free else None
        if not match or type(match.source) is not Var or match.source.local is not local:
            return None
        is_plain = not match.spec._replace(picks_one=False).can_fail
        return match if is_plain and all(each.free <= known for each in match.spec.nodes) else None

    def replaced(node: Node, chosen: Node, key: Any, checked: Local | None) -> Node:
        if (match := plain_reading(node)) and (node is chosen or key_of(match.spec) == key):
            return Var(checked) if checked and not match.finish else use(Var(first), match, node)
        if local not in node.free:
            return node
        return node.rebuilt([replaced(part, chosen, key, checked) for part in node.parts])

    for node, match in islice(((node, each) for node in walk(body) if (each := plain_reading(node))), _MOST_TRIED):
        alone = Read(unordered(value), face, [match.spec])
        # The highest of no dice is a fault. Once that is raised, other readings can use the number.
        checked = Local() if match.spec.can_fail and _always_reaches(body, node) else None
        if rest := _placed(local, value, replaced(body, node, key_of(match.spec), checked), first, alone):
            return Let([(first, alone), *([(checked, use(Var(first), match, node))] if checked else [])], rest)
    return None


def _always_reaches(node: Node, wanted: Node) -> bool:
    return node is wanted or any(_always_reaches(part, wanted) for part in parts_always_reached(node))


def _placed(local: Local, value: Node, node: Node, first: Local, alone: Read) -> Node | None:
    """Reads the pool again, far enough inside a node for all that its readings need to be known."""
    if found := read_once(local, value, node):
        taken, others, body = found
        (spec,), face = alone.specs, {alone.locals[0]: Var(others.locals[0])}
        joint = Read(
            others.parts[0],
            others.locals[0],
            [*others.specs, spec._replace(score=spec.score and substitute(spec.score, face))],
        )
        return Let([(taken, Apply(GIVEN, [with_inputs_first(joint), alone, Var(first)]))], body)
    users = [position for position, part in enumerate(node.parts) if local in part.free]
    if len(users) != 1 or type(node) not in (Let, Switch, Apply):
        return None
    placed = _placed(local, value, node.parts[users[0]], first, alone)
    return placed and node.rebuilt([placed if n == users[0] else part for n, part in enumerate(node.parts)])


GIVEN = Operation("given", tuple)


def given(laws: list[Law], run: Budget) -> Dist:
    """From the law of all readings, that of the last alone and its value, the law of the others."""
    joint, alone, last = as_dist(laws[0], run), as_dist(laws[1], run), laws[2]
    run.spend(2 * len(joint.weights))
    weights = {
        values[:-1] if len(values) > 2 else values[0]: weight * alone.total
        for values, weight in joint.weights.items()
        if values[-1] == last
    }
    return reduced(Dist(weights, joint.total * alone.weights[last]))
