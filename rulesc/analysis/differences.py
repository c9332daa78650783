"""How two answers to one question differ, in the few figures that a designer would quote."""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from operator import itemgetter
from typing import Literal, NamedTuple

from rulesc.display import show
from rulesc.estimate import Estimate
from rulesc.exact.laws import Dist
from rulesc.questions import case_label
from rulesc.values import NONE, Map, Member, Number, Record, Value, unordered

Measure = Literal["fault", "chance", "mean", "value"]


class Fault(NamedTuple):
    """Stands for the answer of a version that gives an error."""

    message: str


class Difference(NamedTuple):
    question: str
    measure: Measure
    old: Value
    new: Value
    outcome: str = ""
    """What a chance is the chance of, unless the question is itself true or false."""

    @property
    def amount(self) -> Number | None:
        return middle(self.new) - middle(self.old) if is_number(self.old) and is_number(self.new) else None


def is_number(value: Value) -> bool:
    return type(value) in (int, Fraction, Estimate)


def middle(number: Value) -> Number:
    found: Number = number.middle if isinstance(number, Estimate) else number
    return found


def is_same(old: Value, new: Value) -> bool:
    """Figures of endless dice are the same unless their bounds lie apart."""
    if is_number(old) and is_number(new):
        gap = old - new
        return bool(gap.low <= 0 <= gap.high if isinstance(gap, Estimate) else gap == 0)
    if type(old) is type(new) is tuple:
        return len(old) == len(new) and all(map(is_same, old, new))
    if isinstance(old, Record) and isinstance(new, Record):
        return old.keys() == new.keys() and all(is_same(old[name], new[name]) for name in old)
    return _spelled(old) == _spelled(new)


def _spelled(value: Value) -> str:
    """Members are ordered by their own version, so only their spelling can be compared."""
    if isinstance(value, Map):
        return str(sorted((str(key), _spelled(item)) for key, item in value.by_key.items()))
    return show(unordered(value))


def is_certain(dist: Dist) -> bool:
    return list(dist.weights.values()) == [dist.total]


def _mapped(dist: Dist, function: Callable[[Value], Value]) -> Dist:
    weights: Counter[Value] = Counter()
    for value, weight in dist.weights.items():
        weights[function(value)] += weight
    return Dist(dict(weights), dist.total)


def _chance(dist: Dist, weight: int) -> Value:
    return Dist({True: weight, False: sum(dist.weights.values()) - weight}, dist.total).chance()


def differences(question: str, old: Dist, new: Dist, measure: Measure = "value") -> Iterator[Difference]:
    """`measure` says what a number is, if it turns out to need no dice."""
    outcomes = [*old.weights, *new.weights]
    if is_certain(old) and is_certain(new):
        yield from _of_values(question, outcomes[0], outcomes[1], measure)
    elif all(type(each) is bool for each in outcomes):
        yield from _of_values(question, old.chance(), new.chance(), "chance")
    elif all(map(is_number, outcomes)):
        yield from list(_of_values(question, old.mean(), new.mean(), "mean")) or _of_spread(question, old, new)
    else:
        # Fields may keep their own odds and still go together in another way.
        yield from list(_of_fields(question, old, new)) or of_outcomes(
            question, _mapped(old, _outcome), _mapped(new, _outcome)
        )


def _outcome(value: Value) -> str:
    return str(value) if isinstance(value, Member) else show(unordered(value))


def _of_values(question: str, old: Value, new: Value, measure: Measure) -> Iterator[Difference]:
    if isinstance(old, Record) and isinstance(new, Record):
        # A field that a sheet gains or loses is listed once, and not for each character.
        for name in [name for name in {**old, **new} if not old.sheet or (name in old and name in new)]:
            yield from _of_values(f"{question}.{name}", old.get(name, NONE), new.get(name, NONE), measure)
    elif isinstance(old, Map) and isinstance(new, Map):
        for key, written in {Map.key(key): key for key in (*old.entries, *new.entries)}.items():
            before, after = old.by_key.get(key, NONE), new.by_key.get(key, NONE)
            yield from _of_values(f"{question}[{case_label(written)}]", before, after, measure)
    elif not is_same(old, new):
        yield Difference(question, measure, old, new)


def _of_fields(question: str, old: Dist, new: Dist) -> Iterator[Difference]:
    outcomes = [*old.weights, *new.weights]
    if all(isinstance(each, Record) for each in outcomes):
        for name in [name for name in outcomes[0] if name in outcomes[-1]]:
            before, after = (_mapped(dist, itemgetter(name)) for dist in (old, new))
            yield from differences(f"{question}.{name}", before, after)


def _of_spread(question: str, old: Dist, new: Dist) -> Iterator[Difference]:
    """For numbers with the same mean, the threshold whose chance moves most."""
    if any(isinstance(each, Estimate) for each in (*old.weights, *new.weights)):
        return
    before = after = widest = 0
    found = (0, 0, 0)
    for edge in sorted({*old.weights, *new.weights}, reverse=True):
        before, after = before + old.weights.get(edge, 0), after + new.weights.get(edge, 0)
        if (gap := abs(before * new.total - after * old.total)) > widest:
            widest, found = gap, (edge, before, after)
    for each in _of_values(question, _chance(old, found[1]), _chance(new, found[2]), "chance"):
        yield each._replace(outcome=f"{show(found[0])} or more")


def of_outcomes(question: str, old: Dist, new: Dist) -> Iterator[Difference]:
    """The chance of each outcome, where outcomes are text."""
    doubts = [Estimate(0, dist.uncounted) if dist.uncounted else 0 for dist in (old, new)]
    for outcome in {**old.weights, **new.weights}:
        before, after = (
            Fraction(dist.weights.get(outcome, 0), dist.total) + doubt
            for dist, doubt in zip((old, new), doubts, strict=True)
        )
        if not is_same(before, after):
            yield Difference(question, "chance", before, after, outcome)
