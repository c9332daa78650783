"""Reads a pool whose readings need one another, as in `count(p, max(p))`: some first, then the others given those."""

from itertools import combinations
from typing import Any

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, Law, as_dist, reduced, rounded
from rulesc.exact.readings import Match, Read, key_of, recognise, unordered, use
from rulesc.exact.stages import Bindings, with_inputs_first
from rulesc.exact.terms import always_reaches, replaced
from rulesc.exact.together import read_once
from rulesc.ir.nodes import Apply, Let, Local, Node, Operation, Switch, Var, substitute, walk

_MOST_TRIED = 4


def read_in_turn(local: Local, value: Node, body: Node) -> Node | None:
    """What stands for `let local = value` around a body, if knowing some readings lets all others be taken."""
    face = Local()
    known = body.free - {local} | {face}
    alike: dict[Any, list[tuple[Node, Match]]] = {}
    for node in walk(body):
        match = recognise(node, face) if local in node.free else None
        if match and type(match.source) is Var and match.source.local is local:
            # A number of dice to keep may be at fault, which is then raised before anything else is read.
            counts = () if always_reaches(body, node) else match.spec.counts
            is_plain = not match.spec._replace(picks_one=False, counts=counts).can_fail
            if is_plain and all(each.free <= known for each in match.spec.nodes):
                alike.setdefault(key_of(match.spec), []).append((node, match))
    readings = list(alike.values())[:_MOST_TRIED]
    for chosen in (*combinations(readings, 1), *combinations(readings, 2)):
        first, checks = Local(), Bindings()
        replacements: dict[Node, Node] = {}
        for position, places in enumerate(chosen):
            for node, match in places:
                replacements[node] = taken = use(Var(first), match, node, position if len(chosen) > 1 else None)
                if match.spec.can_fail and always_reaches(body, node):
                    # The highest of no dice is a fault. Once that is raised, other readings can use the number.
                    checks.append((Local(), taken))
                    replacements.update({each: Var(checks[-1][0]) for each, _ in places})
                    break
        alone = Read(unordered(value), face, [places[0][1].spec for places in chosen])
        if rest := _placed(local, value, replaced(body, local, replacements), first, alone):
            return Let([(first, alone), *checks], rest)
    return None


def _placed(local: Local, value: Node, node: Node, first: Local, alone: Read) -> Node | None:
    """Reads the pool again, far enough inside a node for all that its readings need to be known."""
    if found := read_once(local, value, node):
        taken, others, body = found
        face = {alone.locals[0]: Var(others.locals[0])}
        again = [spec._replace(score=spec.score and substitute(spec.score, face)) for spec in alone.specs]
        joint = with_inputs_first(Read(others.parts[0], others.locals[0], [*others.specs, *again]))
        return Let([(taken, Apply(Operation("given", tuple, detail=len(again)), [joint, alone, Var(first)]))], body)
    users = [position for position, part in enumerate(node.parts) if local in part.free]
    if len(users) != 1 or type(node) not in (Let, Switch, Apply):
        return None
    placed = _placed(local, value, node.parts[users[0]], first, alone)
    return placed and node.rebuilt([placed if n == users[0] else part for n, part in enumerate(node.parts)])


def given(laws: list[Law], known: int, run: Budget) -> Dist:
    """From the law of all readings, that of the `known` last ones alone and their value, the law of the others."""
    joint, alone, value = as_dist(laws[0], run), as_dist(laws[1], run), laws[2]
    if (by_known := run.memo.get((given, joint))) is None:
        run.spend(5 * len(joint.weights))
        by_known = run.memo[given, joint] = {}
        for values, weight in joint.weights.items():
            others = by_known.setdefault(values[-known:] if known > 1 else values[-1], {})
            others[values[:-known] if len(values) > known + 1 else values[0]] = weight * alone.total
    weights = by_known.get(value, {})
    run.spend(10 + len(weights))
    found = reduced(Dist(weights, joint.total * alone.weights[value]))
    # Dice with no end have many values, and each would bring another long denominator.
    return found if found.is_exact and alone.is_exact else rounded(found, run.precision**2)
