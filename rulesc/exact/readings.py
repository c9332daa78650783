"""Recognises the ways in which rules read a pool or list."""

from collections.abc import Callable, Sequence
from operator import mul
from typing import NamedTuple

from rulesc.diagnostics import RulesError
from rulesc.exact.bags import Failed
from rulesc.exact.linking import Gather
from rulesc.exact.terms import (
    IN_RANGE,
    IS_SOME,
    NOT,
    SUBTRACT,
    holds_whole_numbers,
    is_collection,
    is_var,
    is_whole,
    item_of,
    may_skip,
)
from rulesc.ir import operations
from rulesc.ir.builtins import OPERATORS
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import (
    Apply,
    Const,
    Each,
    Let,
    Local,
    Node,
    Operation,
    Switch,
    Var,
    apply,
    choose,
    is_operation,
    substitute,
)
from rulesc.types import POOL
from rulesc.values import SKIPPED, Value

_EQUAL = OPERATORS["=="].signatures[-1].operation
_ONE, _ZERO = Const(1), Const(0)


class Spec(NamedTuple):
    """A reading whose numbers are still expressions."""

    kind: str
    modes: tuple[str, ...] = ()
    counts: tuple[Node, ...] = ()
    score: Node | None = None
    picks_one: bool = False
    cuts: tuple[int, ...] = ()
    """The values at which the rules' answers change: of a set, a run, one picked die or the count of a face."""
    faces: Node | None = None
    """Those that a loop over faces names, unless it runs over the pool's own dice."""
    joins: int = 0
    """As for a `View`."""
    gather: Gather | None = None

    @property
    def nodes(self) -> list[Node]:
        return [*self.counts, *filter(None, (self.score, self.faces))]

    @property
    def can_fail(self) -> bool:
        is_plain = all(type(count) is Const and count.value >= 0 for count in self.counts)
        may_be_empty = self.kind in PICKS and self.faces is not None and type(self.faces) is not Const
        return self.picks_one or may_be_empty or not is_plain or (self.score is not None and can_fail(self.score))

    def selecting(self, mode: str, count: Node) -> Spec:
        return self._replace(modes=(*self.modes, mode), counts=(*self.counts, count))


class Read(Node):
    """Takes readings of its first part. The other parts are their counts and scores, and a score reads `face`."""

    def __init__(self, source: Node, face: Local, specs: Sequence[Spec]) -> None:
        self.locals = [face]
        self.parts = [source, *[node for spec in specs for node in spec.nodes]]
        self.specs = specs


class Unordered(Each):
    """A loop whose list is only counted, added up or ranked, so that the order of its items does not matter."""


def unordered(source: Node) -> Node:
    if is_operation(source, "pool", "list as pool"):
        return source.rebuilt([unordered(part) for part in source.parts])
    if type(source) is not Each or not is_random(source):
        return source
    return Unordered(source.locals[0], unordered(source.parts[0]), source.parts[1], source.span)


def selection_of(node: Apply) -> list[tuple[str, Node]] | None:
    """What an operation keeps of its first operand, if it is one that keeps."""
    name = node.operation.name
    if name == "keep":
        return list(zip(node.operation.detail, node.parts[1:], strict=True))
    if name in ("highest", "lowest"):
        return [("kh" if name == "highest" else "kl", node.parts[1] if len(node.parts) > 1 else _ONE)]
    return None


def _is_cut_off(item: Node, face: Local, kept: list[tuple[str, Node]]) -> bool:
    """Whether a filter only leaves out what the selection wants least, so that it can as well come after."""
    match filter_of(item, face):
        case Apply(parts=[Var(local=tested), Const()]) as test:
            passing = (">", ">=") if [mode for mode, _ in kept] == ["kh"] else ("<", "<=") * (kept[0][0] == "kl")
            return tested is face and len(kept) == 1 and is_operation(test, *passing)
    return False


def filter_of(item: Node, face: Local) -> Node | None:
    """The test of a loop that leaves some items out and changes none."""
    match item:
        case Switch(parts=[test, Const(value=other), Var(local=given)]) if other is SKIPPED and given is face:
            return test
    return None


def view_of(node: Node, face: Local) -> tuple[Node, Spec]:
    """The collection under any selections and one loop, and those as a spec whose score is the loop's item."""
    if is_operation(node, "list as pool") and type(node.parts[0]) is Each:
        return view_of(node.parts[0], face)
    if type(node) is Each and not is_random(node.parts[1]):
        source, spec = view_of(node.parts[0], face)
        item = substitute(node.parts[1], {node.locals[0]: Var(face)})
        if spec.score is None:
            return source, spec._replace(score=item)
    elif type(node) is Apply and (kept := selection_of(node)) is not None:
        source, spec = view_of(node.parts[0], face)
        if spec.score is not None and not (type(source) is Var and _is_cut_off(spec.score, face, kept)):
            # It is the loop's items that are ranked, so they are the collection.
            source, spec = node.parts[0], Spec("items")
        if not any(is_random(count) or can_fail(count) for _, count in kept):
            for mode, count in kept:
                spec = spec.selecting(mode, count)
            return source, spec
    return node, Spec("items")


def scoring(spec: Spec, face: Local, score: Callable[[Node], Node] | None) -> Spec:
    if spec.score is None:
        return spec._replace(kind="sum", score=score and score(Var(face)))
    item = Local()
    scored = score(Var(item)) if score else Var(item)
    if may_skip(spec.score):
        scored = choose(Apply(operations.IS_SKIPPED, [Var(item)]), _ZERO, scored)
    return spec._replace(kind="sum", score=spec.score if type(scored) is Var else Let([(item, spec.score)], scored))


class Match(NamedTuple):
    source: Node
    spec: Spec
    finish: Operation | None = None
    operands: Sequence[Node] = ()
    """What `finish` takes after the reading."""


_IS_NONE = Operation("is zero", lambda count: count == 0)


def recognise(node: Node, face: Local) -> Match | None:
    if type(node) is not Apply or not node.parts or node.note:
        return None
    name, parts = node.operation.name, list(node.parts)
    collection = parts.pop(1 if name == "has" else 0)
    if name not in READERS:
        return None
    if (name == "sum" and node.operation.function is not sum) or any(
        is_random(part) or can_fail(part) for part in parts
    ):
        return None
    source, spec = view_of(collection, face)
    if name in SCORES:
        score, finish = SCORES[name]
        return Match(source, scoring(spec, face, score and (lambda item: score(item, *parts))), finish)
    if name == "largest_set" and spec.score and (test := filter_of(spec.score, face)) and can_test_faces(source, test):
        count = choose(substitute(test, {face: item_of(face, 0)}), item_of(face, 1), _ZERO)
        return Match(source, spec._replace(kind="max", score=count))
    if spec.score is not None:
        source, spec = collection, Spec("items")
    if name in _SHAPES:
        return Match(source, spec._replace(kind=_SHAPES[name], picks_one=_SHAPES[name] in ("first", "last")))
    if name == "nth":
        spec = spec.selecting("dh", apply(SUBTRACT, [parts[0], _ONE]))
    return Match(source, spec.selecting(PICKS[name], _ONE)._replace(kind="sum", picks_one=True))


def can_test_faces(source: Node, test: Node) -> bool:
    """Whether a filter's test can be put to any face, shown or not."""
    return type(source) is Var and holds_whole_numbers(source.local.type) and not can_fail(test)


SCORES: dict[str, tuple[Callable[..., Node] | None, Operation | None]] = {
    "total": (None, None),
    "sum": (None, None),
    "size": (lambda item: _ONE, None),
    "count in": (lambda item, ends: Apply(IN_RANGE, [item, ends]), None),
    "count of": (lambda item, wanted: Apply(_EQUAL, [item, wanted]), None),
    "has": (lambda item, wanted: Apply(_EQUAL, [item, wanted]), IS_SOME),
    "any": (None, IS_SOME),
    "all": (lambda item: Apply(NOT, [item]), _IS_NONE),
}
PICKS = {"max": "kh", "min": "kl", "nth": "kh"}
_SHAPES = {"largest_set": "set", "longest_run": "run", "ties with max": "first", "ties with min": "last"}
_TALLIES = ("sum", "size", "any", "all", "max", "min")
READERS = frozenset([*SCORES, *PICKS, *_SHAPES])


def face_loop(node: Node) -> Each | None:
    """The loop whose items a node adds up, counts or picks the best of."""
    if type(node) is not Apply or node.operation.name not in _TALLIES or len(node.parts) != 1 or node.note:
        return None
    loop, is_whole = node.parts[0], node.operation.name != "sum" or node.operation.function is sum
    return loop if is_whole and type(loop) is Each else None


def asked_count(node: Node) -> tuple[Local, Node] | None:
    """The pool and the face of `count(pool, face)` or `face in pool`."""
    if not is_operation(node, "has", "count of"):
        return None
    pool, wanted = node.parts[::-1] if is_operation(node, "has") else node.parts
    return (pool.local, wanted) if type(pool) is Var and holds_whole_numbers(pool.local.type) else None


def is_read_by_face(counted: Local, loop: Each) -> bool:
    """A list beside another list or a pool may well hold no roll, as in `face in wilds`."""
    return counted.type == POOL or not any([is_collection(each.type) for each in loop.free - {counted}])


def how_many(node: Node, which: Local, count_in: Callable[[Local], Node | None]) -> Node | None:
    """`count(pool, which)` or `which in pool`, given what stands for that count."""
    count = count_in(asked[0]) if (asked := asked_count(node)) and is_var(asked[1], which) else None
    return Apply(IS_SOME, [count]) if count and is_operation(node, "has") else count


def gathering(node: Node, source: Node, item: Node, face: Local) -> Match:
    """How the node around a `face_loop` gathers its items."""
    assert type(node) is Apply
    name, pick = node.operation.name, node.operation.function
    if name not in PICKS:
        score, finish = SCORES[name]
        return Match(source, scoring(Spec("items", score=item), face, score)._replace(kind="tally"), finish)
    if not may_skip(item):
        return Match(source, Spec(name, score=item))
    # An item that a filter leaves out ranks behind every other, and is the fault of an empty list if it still wins.
    ranked = Operation("ranked", lambda each: (name == "min",) if each is SKIPPED else (name == "max", each))
    return Match(source, Spec(name, score=Apply(ranked, [item])), Operation("best", lambda best: pick(best[1:]), True))


def tally(node: Node, face: Local) -> Match | None:
    """A loop over faces that asks how many dice show each, as in `count(count(p, f) >= 2 for f in 1..10)`."""
    if (loop := face_loop(node)) is None:
        return None
    (which,), (source, body) = loop.locals, loop.parts
    is_pick = is_operation(node, *PICKS)
    pools = {source.local} if is_pick and type(source) is Var and is_collection(source.local.type) else set()

    def count_in(pool: Local) -> Node | None:
        if pool not in loop.free or not is_read_by_face(pool, loop):
            return None
        pools.add(pool)
        return item_of(face, 1)

    def replaced(part: Node) -> Node:
        return how_many(part, which, count_in) or part.rebuilt([replaced(each) for each in part.parts])

    item = Let([(which, item_of(face, 0))], replaced(body))
    if len(pools) != 1 or pools & item.free or is_random(body) or can_fail(body):
        return None
    if type(source) is Var and source.local in pools:
        # Each face stands for all the dice that show it.
        shown = choose(Apply(IS_SOME, [item_of(face, 1)]), item, Const(SKIPPED))
        match = gathering(node, source, shown if is_pick else item, face)
        score = Apply(Operation("times", mul), [item_of(face, 1), *match.spec.nodes])
        return match if is_pick else match._replace(spec=match.spec._replace(score=score))
    faces, match = distinct_faces(source), gathering(node, Var(*pools), item, face)
    return match._replace(spec=match.spec._replace(faces=faces)) if faces else None


def distinct_faces(source: Node) -> Node | None:
    if type(source) is Const:
        return source if 0 < len(set(source.value)) == len(source.value) else None
    if not is_operation(source, "numbers"):
        return None
    span = source.parts[0]
    ends = list(map(Const, span.value)) if type(span) is Const else span.parts if is_operation(span, "range") else ()
    if not ends or not all(map(is_whole, ends)) or any(is_random(end) or can_fail(end) for end in ends):
        return None
    return Apply(
        Operation("faces", lambda low, high: range(low, high + 1), cost=lambda low, high: max(0, high - low)), ends
    )


def _sound(reading: Value) -> Value:
    if type(reading) is Failed:
        raise RulesError(*reading.fault.diagnostics)
    return reading


def use(readings: Node, match: Match, at: Node, position: int | None = None) -> Node:
    """What stands in for an expression, given the readings that were taken, or with no position a lone one."""
    if position is not None:
        readings = item_of(readings, position)
    if match.spec.can_fail:
        readings = Apply(Operation("sound", _sound, True, detail=Failed), [readings], at.span)
    return Apply(match.finish, [readings, *match.operands], at.span) if match.finish else readings


def key_of(spec: Spec) -> Value:
    """Equal for readings that are written alike."""
    return spec.kind, spec.modes, spec.picks_one, spec.gather, *map(_shape, spec.nodes)


def _shape(node: Node) -> Value:
    if type(node) is Const:
        return type(node.value), node.value
    return (
        node.local if type(node) is Var else (node.operation, *map(_shape, node.parts)) if type(node) is Apply else node
    )
