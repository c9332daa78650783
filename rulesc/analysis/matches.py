"""Checks that a `match` has an arm for every value of its subject, and a value for every arm."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import groupby, zip_longest
from math import ceil, floor
from operator import getitem
from typing import NamedTuple

from rulesc.analysis.domains import open_ends
from rulesc.analysis.paths import Step, isolate, known_bounds, reached, steps_to
from rulesc.checker.namespace import BROKEN
from rulesc.checker.scope import Scope
from rulesc.checker.typenames import all_values
from rulesc.diagnostics import Diagnostic, RulesError, clipped, listing, warning
from rulesc.display import percent, show
from rulesc.exact.laws import Dist
from rulesc.exact.session import Session
from rulesc.ir.bounds import bounds
from rulesc.ir.graph import facts, is_random
from rulesc.ir.lookup import Arms
from rulesc.ir.nodes import Apply, Call, Const, Function, Let, Local, Node, Switch, Under, Var, is_operation
from rulesc.ir.operations import LIST
from rulesc.rolling import with_witness
from rulesc.types import NOTHING, UNKNOWN
from rulesc.values import NONE, Range, Value

_MOST_TESTS = 2_000_000
_MOST_CHOICES = 5_000


class _Case(NamedTuple):
    """A value to try on the patterns. It stands for all those from `low` to `high`, which no pattern tells apart."""

    value: Value
    low: Value = None
    high: Value = None
    weight: Fraction | None = None


_ANYTHING_ELSE = object()


class MatchChecker:
    def __init__(self, scope: Scope, session: Callable[[], Session]) -> None:
        self.scope = scope
        self.session = session

    def check(self, node: Apply, step: Step | None) -> Iterator[Diagnostic]:
        arms: Arms = node.operation.detail
        steps = steps_to(step)
        subject, kind = node.parts[0], arms.subject.required
        if kind == UNKNOWN or len(node.parts) ** 2 > _MOST_TESTS or (variables := known_bounds(steps)) is None:
            return
        if (patterns := self._patterns(node.parts[1:], steps)) is None:
            yield from self._try_each_caller(node, steps)
            return
        is_number = kind.kind in ("int", "num")
        limits = bounds(subject, variables).overlap(kind.bounds) if is_number else Range()
        cases = _cases_of_type(arms, patterns, limits)
        if _is_present(subject, steps):
            cases = [case for case in cases if case.value != NONE]
        known, is_final = None, False
        if is_number or any(arms.fitting(case.value, patterns) is None for case in cases):
            known, is_final = self._known_cases(subject, steps, cases, limits)
        if known is None and (choices := _choices(subject, steps)) is not None:
            is_optional = any(case.value == NONE for case in cases)
            known = _sorted_cases(
                {each: None for each in choices if (is_optional if each == NONE else _is_in(limits, each))}
            )
        if known is not None and len(known) * len(patterns) > _MOST_TESTS:
            return
        gaps = list(_gaps(node, arms, patterns, cases if known is None else known))
        # With a mistake behind the subject, there is no telling what values it was meant to have.
        if gaps and BROKEN not in reached([*node.parts, *[each.node for each in steps if each.kind == "let"]]):
            yield from gaps
        rolled = None
        if is_number and is_final and known:
            rolled = known + _beyond(known, cases)
        yield from _dead_arms(arms, patterns, _cases_of_type(arms, patterns, kind.bounds), rolled)

    def _few_values(self, nodes: Sequence[Node], steps: list[Step]) -> dict[Local, Sequence[Value]]:
        """The values of the parameters that have few, among those read on the way to some expressions."""
        bound = {step.detail for step in steps if step.kind in ("let", "loop")}
        read = [local for each in (*[step.node for step in steps], *nodes) for local in each.free - bound]
        return {
            local: few
            for local in sorted(read, key=lambda each: each.name)
            if (few := all_values(self.scope, local.type))
        }

    def _try_each_caller(self, node: Apply, steps: list[Step]) -> Iterator[Diagnostic]:
        """Where the patterns vary, a gap has to be found by running the `match`."""
        if alone := isolate(node, steps, self._few_values([node], steps)):
            function = Function("", [], alone)
            try:
                self.session().measure(function, ())
            except RulesError as fault:
                if fault.code == "match-gap":
                    # A parameter is tried by rolling a die for it, which would be misleading in a witness.
                    has_parameters = isolate(node, steps, {}) is None
                    yield from (fault if has_parameters else with_witness(fault, function, ())).diagnostics

    def _measure(self, node: Node | None) -> Dist | None:
        try:
            return None if node is None else self.session().measure(Function("", [], node), ())
        except RulesError:
            return None

    def _patterns(self, nodes: Sequence[Node], steps: list[Step]) -> Sequence[Value] | None:
        """The patterns' values, unless they depend on the caller or on dice."""
        if all(type(node) is Const for node in nodes):
            return [node.value for node in nodes if type(node) is Const]
        lets = [step for step in steps if step.kind == "let"]
        dist = self._measure(isolate(Apply(LIST, nodes), lets, {}))
        return next(iter(dist.weights))[0] if dist and len(dist.weights) == 1 else None

    def _known_cases(
        self, subject: Node, steps: list[Step], by_type: list[_Case], limits: Range
    ) -> tuple[list[_Case] | None, bool]:
        """The values that the subject can have, and whether no modifier or house rule is meant to give it others."""
        tried = self._few_values([subject], steps)
        alone = isolate(subject, steps, tried, strictly=False)
        if alone is None or (dist := self._measure(alone)) is None:
            return None, False
        weights: dict[Value, int] = {}
        for values, weight in dist.weights.items():
            for value in set(values):
                weights[value] = weights.get(value, 0) + weight
        is_one_roll = not tried and all(step.kind == "let" for step in steps) and is_random(alone)
        cases = _sorted_cases(
            {value: Fraction(weight, dist.total) if is_one_roll else None for value, weight in weights.items()}
        )
        if _numbers(dist):
            goes_down, goes_up = open_ends(Function("", [], alone), dist, limits, self.session(), _numbers)
            tails = [case for case in by_type if _is_number(case.value)]
            cases = tails[:1] * goes_down + cases + tails[-1:] * goes_up
        is_modifiable = any(type(each) is Call and each.function.effects for each in reached([alone]))
        return cases, is_random(alone) and not is_modifiable


def _is_number(value: Value) -> bool:
    return type(value) in (int, Fraction)


def _is_in(limits: Range, value: Value) -> bool:
    return not _is_number(value) or limits.holds(value)


def _numbers(dist: Dist) -> list[Value]:
    return [value for values in dist.weights for value in values if _is_number(value)]


def _sorted_cases(weights: dict[Value, Fraction | None]) -> list[_Case]:
    numbers = sorted(filter(_is_number, weights))
    others = [value for value in weights if not _is_number(value)]
    return [_Case(value, value, value, weights[value]) for value in (*others, *numbers)]


def _beyond(known: Sequence[_Case], cases: Sequence[_Case]) -> list[_Case]:
    """The cases that lie out where endless dice were not followed."""
    tails = [each for each in known if _is_number(each.value) and None in (each.low, each.high)]
    counted = [each.value for each in known if _is_number(each.value) and each not in tails]
    stretches = [Range(None, min(counted)) if tail.low is None else Range(max(counted), None) for tail in tails]
    return [
        case
        for case in cases
        if _is_number(case.value) and any(not Range(case.low, case.high).overlap(each).is_empty for each in stretches)
    ]


def _is_present(subject: Node, steps: Sequence[Step]) -> bool:
    """Whether a branch on the way has ruled out that a variable is none."""
    for kind, test, branch, _ in steps:
        if kind == "branch" and type(subject) is Var and is_operation(test, "!=" if branch else "=="):
            is_for_none = any(type(part) is Const and part.value == NONE for part in test.parts)
            if is_for_none and any(type(part) is Var and part.local is subject.local for part in test.parts):
                return True
    return False


def _choices(subject: Node, steps: Sequence[Step]) -> list[Value] | None:
    """The subject's values if, whatever the caller gives, it only picks among values that are written out."""
    values = {step.detail: step.node for step in steps if step.kind == "let"}
    found: list[Value] = []
    waiting: list[tuple[Node, tuple[str, ...]]] = [(subject, ())]
    for _ in range(_MOST_CHOICES):
        if not waiting:
            return found
        node, fields = waiting.pop()
        match node:
            case Const(value=value):
                found.append(reduce(getitem, fields, value))
            case Var(local=local) if local in values:
                waiting.append((values[local], fields))
            case Switch():
                waiting += [(branch, fields) for branch in reversed(node.parts[1:])]
            case Let() | Under():
                values.update(zip(node.locals, node.parts, strict=False))
                waiting.append((node.parts[-1], fields))
            case Call(function=function) if not facts(function).circle:
                waiting.append((function.body, fields))
            case Apply(operation=operation) if operation.name == "field":
                waiting.append((node.parts[0], (operation.detail, *fields)))
            case Apply(operation=operation) if operation.name == "record" and fields:
                waiting.append((node.parts[operation.detail.index(fields[0])], fields[1:]))
            case _:
                return None
    return None


def _cases_of_type(arms: Arms, patterns: Sequence[Value], limits: Range) -> list[_Case]:
    """One value for each part of the subject's type that the patterns could treat differently."""
    kind = arms.subject.required.kind
    absent = [_Case(NONE)] if arms.subject.kind == "optional" or arms.subject == NOTHING else []
    stated = [
        value for (_, how, _), value in zip(arms.patterns, patterns, strict=True) if how != "any" and value != NONE
    ]
    if kind in ("enum", "bool", "none"):
        return [*absent, *map(_Case, arms.members)]
    if kind not in ("int", "num"):
        return [*absent, *map(_Case, stated), _Case(_ANYTHING_ELSE)]
    ends = [end for value in (*stated, limits) for end in (value if isinstance(value, Range) else [value])]
    exact = set(filter(_is_number, ends))
    edges = sorted(exact if kind == "num" else {whole(end) for end in exact for whole in (floor, ceil)}) or [0]
    step = 1 if kind == "int" else 0
    cases = [_Case(edges[0] - 1, None, edges[0] - step)]
    for edge, following in zip_longest(edges, edges[1:]):
        cases.append(_Case(edge, edge, edge))
        if following is None:
            cases.append(_Case(edge + 1, edge + step, None))
        elif kind == "num" or following - edge > 1:
            cases.append(_Case(edge + 1 if step else Fraction(edge + following, 2), edge + step, following - step))
    return [*absent, *[case for case in cases if limits.holds(case.value)]]


def _spell(cases: Sequence[_Case]) -> list[str]:
    """Neighbouring cases in words. Numbers run together as one range."""
    numbers = [case for case in cases if _is_number(case.value)]
    others = [case.value for case in cases if not _is_number(case.value)]
    words = ["other values" if value is _ANYTHING_ELSE else f"`{clipped(show(value))}`" for value in others]
    if not numbers:
        return words
    low, high = numbers[0].low, numbers[-1].high
    if low == high:
        return [*words, "any number" if low is None else show(low)]
    if len(numbers) == 1 and type(numbers[0].value) is Fraction and None not in (low, high):
        return [*words, f"the fractions between {show(low)} and {show(high)}"]
    return [*words, f"`{show(Range(low, high))}`"]


def _gaps(node: Apply, arms: Arms, patterns: Sequence[Value], cases: Sequence[_Case]) -> Iterator[Diagnostic]:
    stretches = [
        list(same) for misses, same in groupby(cases, lambda case: arms.fitting(case.value, patterns) is None) if misses
    ]
    if stretches:
        weights = [case.weight for stretch in stretches for case in stretch if case.weight]
        share = f" ({percent(sum(weights, Fraction(0)))} of rolls)" if weights else ""
        missed = listing([words for stretch in stretches for words in _spell(stretch)], "or")
        hint = "add an arm for that, or end with `_ -> …` for everything else"
        yield Diagnostic("match-gap", f"this `match` has no arm for {missed}{share}", node.span, hint)


def _dead_arms(
    arms: Arms, patterns: Sequence[Value], by_type: Sequence[_Case], rolled: Sequence[_Case] | None
) -> Iterator[Diagnostic]:
    def arms_taken(cases: Sequence[_Case]) -> set[int]:
        return {arms.patterns[at].arm for case in cases if (at := arms.fitting(case.value, patterns)) is not None}

    cases = rolled or by_type
    taken = arms_taken(cases)
    # Ending with `_` is a fair precaution against other dice, so only the type can show it to be needless.
    taken |= arms_taken(by_type) & {pattern.arm for pattern in arms.patterns if pattern.kind == "any"}
    for arm, same in groupby(zip(arms.patterns, patterns, strict=True), lambda pair: pair[0].arm):
        if arm in taken:
            continue
        own, values = zip(*same, strict=True)
        alone = arms._replace(patterns=list(own))
        if own[0].kind == "any":
            why, hint = "the arms above take every value", "remove it"
        elif any(alone.fitting(case.value, values) is not None for case in cases):
            why, hint = "the arms above take all its values", "remove it, or move it up: the first arm that fits wins"
        else:
            why, hint = "the subject never has such a value", "remove it"
        yield warning("unreachable-arm", f"this arm can never be reached: {why}", own[0].span.to(own[-1].span), hint)
