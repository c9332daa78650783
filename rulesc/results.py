"""What a roll and a question about odds give back."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import chain
from operator import itemgetter
from types import MappingProxyType
from typing import Any

from rulesc.diagnostics import error, listing, unknown
from rulesc.display import printable, show
from rulesc.estimate import Estimate
from rulesc.roller import trace
from rulesc.values import Map, Member, Missing, Modifier, Range, Record, Value, identifier
lazy from rulesc.exact.laws import Dist

_PLAIN = {int, bool}
_NUMERIC = {*_PLAIN, Fraction, Estimate}


class Character(Record):
    """A filled-in sheet, with plain Python values in its fields. It can be passed back as a value."""

    held: Record
    """The sheet as the evaluators hold it."""


def to_python(value: Value, sequence: Any = list) -> Any:
    """A value as callers get it: `none` is None, and a number that is whole is an int."""
    match value:
        case int() | str() | Range() | Modifier():
            return value
        case Record() if value.sheet:
            character = Character({key: to_python(item, sequence) for key, item in value.items()})
            character.sheet, character.held = value.sheet, value
            return character
        case Fraction():
            return value.numerator if value.denominator == 1 else value
        case Estimate():
            return value.middle
        case Missing():
            return None
        case tuple():
            return sequence([to_python(item, sequence) for item in value])
        case Map() | Record():
            entries = value.entries if isinstance(value, Map) else value
            return Record({key: to_python(item, sequence) for key, item in entries.items()})
    return value


class Roll:
    """One roll. `value` is its result, and `str(roll)` shows how that came about."""

    __slots__ = ("_events", "expression", "result")

    expression: str
    result: Value
    """The result as the evaluators hold it."""
    _events: trace.Events

    @property
    def value(self) -> Any:
        return self.result if type(self.result) is int else to_python(self.result)

    @property
    def trace(self) -> list[dict[str, Any]]:
        """The steps of the roll, as `--format json` gives them."""
        return trace.as_tree(self._events)

    @property
    def steps(self) -> list[str]:
        """The steps of the roll, a line each."""
        return trace.as_lines(self._events)

    def __str__(self) -> str:
        lines = trace.as_lines(self._events)
        lines.append(printable(f"{self.expression} = {show(self.result)}"))
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Roll {self.expression} = {show(self.result)}>"


def _rank(value: Value) -> Any:
    """Orders outcomes of one type: numbers by size, members as declared, and none first."""
    match value:
        case Missing() | None:
            return (0,)
        case Member():
            return 1, value.position
        case int() | Fraction() | str():
            return 1, value
        case Estimate():
            return 1, value.middle
        case tuple():
            return 1, [_rank(item) for item in value]
        case Record():
            return 1, [_rank(item) for item in value.values()]
    return 1, show(value)


def in_rank_order(outcomes: Iterable[Value]) -> list[Value]:
    """Outcomes in ascending order. Those of several types, as several expressions give, stay as they come."""
    try:
        return sorted(outcomes, key=_rank)
    except TypeError:
        return list(outcomes)


class Odds(Mapping[Any, Fraction]):
    """The probability of each outcome, in ascending order. An outcome that cannot happen has probability 0."""

    samples: int | None = None
    """How many rolls were counted, if these odds are an estimate."""

    def __init__(self, dist: Dist) -> None:
        self._dist = dist
        self.total = dist.total
        """The common denominator of `weights`."""

    @property
    def weights(self) -> Mapping[Any, int]:
        """Each outcome's share of `total`. Reading these spares the cost of reducing long fractions."""
        dist = self._dist
        if dist.presented is None:
            dist.presented = MappingProxyType(dist.weights if dist.is_ordered else self._ordered_weights())
        return dist.presented

    def _ordered_weights(self) -> dict[Any, int]:
        weights = self._dist.weights
        kinds = set(map(type, weights))
        if kinds <= _PLAIN:
            values = sorted(weights)
            return dict(zip(values, map(weights.__getitem__, values), strict=True))
        if kinds == {Record} and not any([each.sheet for each in weights]):
            fields = list(map(tuple, map(dict.values, weights)))
            if set(map(type, chain.from_iterable(fields))) <= _PLAIN:
                return dict(map(itemgetter(1), sorted(zip(fields, weights.items(), strict=True), key=itemgetter(0))))
        merged: dict[Any, int] = {}
        for value in in_rank_order(weights):
            outcome = to_python(value, tuple)
            merged[outcome] = merged.get(outcome, 0) + weights[value]
        return merged

    @cached_property
    def estimated(self) -> frozenset[Fraction]:
        """The outcomes that stand for a number known only closely, such as a `chance` of exploding dice."""
        return frozenset([value.middle for value in self._dist.weights if type(value) is Estimate])

    @property
    def is_numeric(self) -> bool:
        """Whether the outcomes are numbers, or true and false, which count as 1 and 0."""
        return set(map(type, self._dist.weights)) <= _NUMERIC

    def __getitem__(self, value: Any) -> Fraction:
        return Fraction(self.weights.get(_hashable(value), 0), self.total)

    def __contains__(self, value: Any) -> bool:
        return _hashable(value) in self.weights

    def __iter__(self) -> Iterator[Any]:
        return iter(self.weights)

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def mean(self) -> Fraction | None:
        """None where the outcomes are neither numbers nor true and false."""
        return Fraction(to_python(self._dist.counted_mean())) if self.is_numeric else None

    @cached_property
    def variance(self) -> Fraction | None:
        if self.mean is None:
            return None
        squares = sum([value * value * weight for value, weight in self.weights.items()])
        return max(Fraction(0), Fraction(squares, self.total) - self.mean**2 * (1 + self.error_bound))

    def at_least(self, value: Any) -> Fraction:
        return self._share(value, 1)

    def at_most(self, value: Any) -> Fraction:
        return self._share(value, -1)

    def _share(self, edge: Any, direction: int) -> Fraction:
        some = next((each for each in self.weights if each is not None), 0)
        if isinstance(some, Member) and isinstance(edge, str):
            if (member := some.family.get(edge) or some.family.get(identifier(edge))) is None:
                raise unknown(f"no outcome is called `{edge}`", edge, some.family, hint=listing([*some.family], "or"))
            edge = member.position
        elif not isinstance(some, int | Fraction) or not isinstance(edge, int | Fraction | float | Decimal):
            raise error("type-mismatch", f"these outcomes cannot be ranked against {edge!r}")
        ranks = [each.position if isinstance(each, Member) else each for each in self.weights]
        shares = zip(ranks, self.weights.values(), strict=True)
        return Fraction(
            sum(
                [
                    weight
                    for rank, weight in shares
                    if rank is not None and (rank >= edge if direction > 0 else rank <= edge)
                ]
            ),
            self.total,
        )

    @cached_property
    def error_bound(self) -> Fraction:
        """The probability that was cut off an endless tail. No outcome's probability is short by more."""
        doubts = [value.high - value.low for value in self._dist.weights if type(value) is Estimate]
        return self._dist.uncounted + max(doubts, default=0)

    @property
    def exact(self) -> bool:
        return self.samples is None and not self.error_bound

    def __repr__(self) -> str:
        return f"<Odds of {len(self)} outcomes>"


def _hashable(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    return Record({key: _hashable(item) for key, item in value.items()}) if isinstance(value, dict) else value
