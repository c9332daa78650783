"""Finds all the ways in which a named pool is read, so that they can be taken in one pass."""

from collections.abc import Callable, Sequence
from functools import partial

from rulesc.exact.combining import compared_sums, grouped, joined, plain_sum
from rulesc.exact.face_loops import over_faces
from rulesc.exact.passage import PASSAGES
from rulesc.exact.readings import PICKS, Match, Read, Spec, key_of, recognise, unordered, use, view_of
from rulesc.exact.terms import (
    CHANGES,
    IS_SOME,
    count_edges,
    holds_whole_numbers,
    is_whole_sum,
    item_of,
    may_be_undecided,
    replaced,
    terms_of,
)
from rulesc.ir import operations
from rulesc.ir.dice import checked, window
from rulesc.ir.graph import can_fail, is_random, sees_modifiers
from rulesc.ir.nodes import (
    Apply,
    Const,
    Local,
    Node,
    Operation,
    Roll,
    Under,
    Var,
    is_operation,
    walk,
)
from rulesc.types import POOL
from rulesc.values import Value

_FEW_FACES = 3


def read_once(local: Local, value: Node, body: Node) -> tuple[Local, Read, Node] | None:
    """Turns `let local = value` into a binding of just the readings that the body takes, if it takes no more."""
    face, taken = Local(), Local()
    specs: list[Spec] = []
    positions: dict[Value, int] = {}

    shown = {key_of(match.spec) for node in walk(body) if local in node.free and (match := _shown(node, face))}
    is_compared = partial(compared_sums, body=body)
    ways: list[Callable[[Node, Local], Match | None]] = [over_faces, plain_sum, is_compared, _threshold, recognise]
    if type(value) is Roll:
        ways.insert(0, _compared_pick)
    if len(shown) > _FEW_FACES:
        ways.insert(0, _shown)

    def position_of(spec: Spec) -> int:
        if (key := key_of(spec)) not in positions:
            positions[key] = len(specs)
            specs.append(spec)
        elif cuts := specs[positions[key]].cuts:
            specs[positions[key]] = spec._replace(cuts=spec.cuts and tuple(sorted({*cuts, *spec.cuts})))
        return positions[key]

    def rewrite(node: Node, inner: frozenset[Local], is_under: bool) -> Node:
        if local not in node.free:
            return node
        found = (way(node, face) for way in ways)
        match = next(filter(None, found), None) or passage(node, face, inner) or Match(*view_of(node, face))
        is_readable = match.spec.kind != "items" or (local.type == POOL and match.spec.score is None)
        if type(match.source) is Var and match.source.local is local and (is_readable or match.source is node):
            is_known = all(
                not (each.free & inner) and not (is_under and sees_modifiers(each)) for each in match.spec.nodes
            )
            if is_known:
                operands = [rewrite(each, inner, is_under) for each in match.operands]
                match = match._replace(spec=_with_enough_dice(match.spec, value), operands=operands)
                return use(Var(taken), match, node, position_of(match.spec))
        inner, is_under = inner.union(node.locals), is_under or type(node) is Under
        if is_whole_sum(node) and not is_under:
            terms = grouped(written := terms_of(node), local)
            for position, part, match in joined(terms, local, face, inner, body):
                terms[position] = replaced(terms[position], local, {part: use(Var(taken), match, part, len(specs))})
                specs.append(match.spec)
            if terms != written:
                node = Apply(operations.ADD_ALL, terms, node.span)
        return node.rebuilt([rewrite(part, inner, is_under) for part in node.parts])

    rewritten = rewrite(body, frozenset([local]), False)
    if not specs or any(spec.kind == "items" and not spec.modes for spec in specs):
        return None
    return taken, Read(unordered(value), face, specs), rewritten if len(specs) > 1 else _unwrapped(rewritten, taken)


def _with_enough_dice(spec: Spec, pool: Node) -> Spec:
    """Picking one of some dice that are written out need not be checked, if there are enough."""
    counts = [count.value for count in spec.counts if type(count) is Const and count.value >= 0]
    if not spec.picks_one or len(counts) < len(spec.counts) or type(pool) is not Roll:
        return spec
    if type(throw := pool.parts[0]) is not Const:
        return spec
    start, end = window(throw.value.number, [*throw.value.selections, *zip(spec.modes, counts, strict=True)])
    return spec._replace(picks_one=start == end)


def _unwrapped(node: Node, taken: Local) -> Node:
    """A lone reading is not wrapped in a tuple."""
    if taken not in node.free:
        return node
    if is_operation(node, "item") and type(node.parts[0]) is Var:
        return node.parts[0]
    return node.rebuilt([_unwrapped(part, taken) for part in node.parts])


def _shown(node: Node, face: Local) -> Match | None:
    """Whether a face shows, or shows so often. Many such counts would take nearly every value together."""
    count = item_of(face, 1)
    match node:
        case Apply(parts=[Const(value=int(wanted)), Var() as pool]) if is_operation(node, "has"):
            test: Node = Apply(IS_SOME, [count])
        case Apply(
            parts=[Apply(parts=[Var() as pool, Const(value=int(wanted))]) as own, Const(value=int()) as edge]
        ) if is_operation(node, *CHANGES) and is_operation(own, "count of"):
            test = node.rebuilt([count, edge])
        case _:
            return None
    spec = Spec("tally", score=test, faces=Const((wanted,)))
    return Match(pool, spec, IS_SOME) if holds_whole_numbers(pool.local.type) else None


def _threshold(node: Node, face: Local) -> Match | None:
    """A set or run that is only compared with numbers need not be followed between them."""
    match node:
        case Apply(parts=[own, Const(value=number)], operation=Operation(function=test)) if edges := count_edges(node):
            if (found := recognise(own, face)) and found.spec.kind in ("set", "run"):
                spec = found.spec._replace(cuts=(0, *sorted(set(edges))))
                return Match(found.source, spec, Operation("threshold", lambda size: test(size, number)))
    return None


def _compared_pick(node: Node, face: Local) -> Match | None:
    """Nor need the face of one die."""
    match node:
        case Apply(parts=[Apply(parts=[Var(), *_]) as pick, Const(value=int(number))]) if is_operation(pick, *PICKS):
            if node.operation.name in CHANGES and not node.operation.cost and (found := recognise(pick, face)):
                cuts = tuple([number + is_past for is_past in CHANGES[node.operation.name]])
                return Match(found.source, found.spec._replace(cuts=cuts), node.operation, node.parts[1:])
    return None


def passage(node: Node, face: Local, varying: frozenset[Local]) -> Match | None:
    """The total of a varying number of the best or worst dice, compared with a fixed number."""
    if not is_operation(node, "<", "<=", ">", ">=") or may_be_undecided(node):
        return None
    for step in (1, -1):
        own, edge = node.parts[::step]
        match = recognise(own, face) if is_operation(own, "sum", "total") else None
        if not match or match.spec.score or is_random(edge) or can_fail(edge) or not edge.free.isdisjoint(varying):
            continue
        *modes, mode = match.spec.modes or ("",)
        if mode in PASSAGES and not (count := match.spec.counts[-1]).free.isdisjoint(varying):
            spec = Spec(PASSAGES[mode], tuple(modes), match.spec.counts[:-1], node.rebuilt([Var(face), edge][::step]))
            return Match(match.source, spec, _ANSWER_FOR, [count])
    return None


def _answer_for(answers: Sequence[int], count: int) -> bool:
    checked((("", count),))
    return bool(answers[min(count, len(answers) - 1)])


_ANSWER_FOR = Operation("answer for", _answer_for, True)
