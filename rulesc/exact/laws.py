"""Distributions. In this package a *law* is a plain value, a `Dist`, or a `Lazy` whose outcomes are not yet listed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import gcd, lcm, prod
from operator import mul
from typing import Any, NamedTuple

from rulesc.estimate import Estimate
from rulesc.ir.dice import Throw
from rulesc.roller.run import Run
from rulesc.values import Value, extent

type Law = Any
# Work is counted in steps of about 0.1 µs. Storing an outcome costs more than its time, so as to bound memory too.
OUTCOME_STEPS = 6
MANY_OUTCOMES = 100_000
_LONGEST_WEIGHT_BITS = 2_000


class Uncertain:
    """Hashed by identity, so that branches which reach the same distribution merge."""

    __slots__ = ()


class Lazy(Uncertain):
    __slots__ = ()

    def listed(self, run: Any) -> Dist:
        raise NotImplementedError


class Dist(Uncertain):
    """Each outcome has `weight / total` of the probability. Whatever is missing was cut off an endless tail."""

    __slots__ = ("is_ordered", "origin", "presented", "total", "weights")

    def __init__(self, weights: dict[Value, int], total: int, is_ordered: bool = False) -> None:
        self.weights = weights
        self.total = total
        self.is_ordered = is_ordered
        """Known to hold whole numbers only, in ascending order."""
        self.origin: Chained | Summed | Mixed | Throw | None = None
        """How it came about, where a later step can be quicker for knowing."""
        self.presented: Mapping[Any, int] | None = None
        """The weights as callers get them, which several cells of a sweep may share."""

    @property
    def is_exact(self) -> bool:
        return sum(self.weights.values()) == self.total

    @property
    def uncounted(self) -> Fraction:
        missing = self.total - sum(self.weights.values())
        return Fraction(missing, self.total) if missing else Fraction(0)

    def counted_mean(self) -> Value:
        weighted = sum(map(mul, self.weights, self.weights.values()))
        return Fraction(weighted, self.total) if type(weighted) is int else weighted / self.total

    def chance(self) -> Value:
        counted, uncounted = Fraction(self.weights.get(True, 0), self.total), self.uncounted
        return Estimate(counted, counted + uncounted) if uncounted else counted

    def mean(self) -> Value:
        """Nothing bounds the uncounted outcomes, so they are taken to average under ten times the largest counted."""
        counted, uncounted = self.counted_mean(), self.uncounted
        if not uncounted:
            return counted
        margin = 10 * uncounted * max(1, *map(abs, self.weights))
        return counted + Estimate(-margin, margin)


class Chained(NamedTuple):
    """The total of an exploding die, from the faces of one roll that stop and those that go on."""

    stop: Dist
    go_on: Dist


class Summed(NamedTuple):
    """The sum of a fixed or random number of independent items."""

    number: int | Dist
    item: Dist


Parts = Sequence[tuple[int, Dist]]


class Mixed(NamedTuple):
    """The sum of so many of each item."""

    parts: Parts


NEVER = Dist({}, 1)


class Mixture(Lazy):
    """One of several laws, of which some are lazy."""

    __slots__ = ("total", "weights")

    def __init__(self, weights: dict[Law, int], total: int) -> None:
        self.weights = weights
        self.total = total

    def listed(self, run: Run) -> Dist:
        return as_dist(self.map(lambda law: listed(law, run), run), run)

    def map(self, function: Callable[[Law], Law], run: Run) -> Law:
        return bind(Dist(self.weights, self.total), function, run)


def listed(law: Law, run: Run) -> Law:
    """A plain value or a `Dist`."""
    return law.listed(run) if isinstance(law, Lazy) else law


def as_dist(law: Law, run: Run) -> Dist:
    return law if type(law) is Dist else law.listed(run) if isinstance(law, Lazy) else Dist({law: 1}, 1)


def from_outcomes(outcomes: Iterable[Value], weights: Iterable[int], total: int) -> Dist:
    """The weights of equal outcomes add up."""
    merged: dict[Value, int] = {}
    for outcome, weight in zip(outcomes, weights, strict=True):
        merged[outcome] = merged[outcome] + weight if outcome in merged else weight
    return Dist(merged, total)


def reduced(dist: Dist) -> Dist:
    common = gcd(dist.total, *dist.weights.values())
    if common == 1:
        return dist
    weights = {value: weight // common for value, weight in dist.weights.items()}
    return Dist(weights, dist.total // common, dist.is_ordered)


def shortened(dist: Dist) -> Dist:
    is_long = dist.total.bit_length() > _LONGEST_WEIGHT_BITS
    return rounded(dist, 1 << _LONGEST_WEIGHT_BITS // 10) if is_long else dist


def rounded(dist: Dist, total: int) -> Dist:
    """Rounds weights down. What that loses is counted in the bound, like a tail that is cut off."""
    return Dist(
        {value: short for value, weight in dist.weights.items() if (short := weight * total // dist.total)}, total
    )


def weight_steps(total: int) -> int:
    """What it costs, beyond the usual, to add or store a weight that is as long as `total`."""
    return total.bit_length() >> 8


def mix(weights: dict[Law, int], total: int, run: Run) -> Law:
    """The law of picking one of several laws by weight."""
    if len(weights) == 1 and total in weights.values():
        return next(iter(weights))
    kinds = set(map(type, weights))
    for kind in kinds:
        if issubclass(kind, Lazy):
            return Mixture(weights, total)
    if Dist not in kinds:
        return Dist(weights, total)
    common = lcm(*[law.total for law in weights if type(law) is Dist])
    steps = (1 + (total.bit_length() >> 8)) * (1 + (common.bit_length() >> 8)) + 1
    mixed: dict[Value, int] = {}
    for law, share in weights.items():
        if type(law) is not Dist:
            mixed[law] = mixed[law] + share * common if law in mixed else share * common
            continue
        run.steps_left -= len(law.weights) * (steps if len(mixed) < MANY_OUTCOMES else steps + OUTCOME_STEPS)
        if run.steps_left < 0:
            run.out_of_steps()
        if law.total != common:
            share *= common // law.total
        for value, weight in law.weights.items():
            mixed[value] = mixed[value] + weight * share if value in mixed else weight * share
    run.spend(OUTCOME_STEPS * min(len(mixed), MANY_OUTCOMES))
    return Dist(mixed, total * common)


def bind(dist: Dist, function: Callable[[Value], Law], run: Run) -> Law:
    """The law of `function` applied to an outcome."""
    run.spend(len(dist.weights) * (OUTCOME_STEPS + weight_steps(dist.total)))
    results: dict[Law, int] = {}
    get = results.get
    for value, weight in dist.weights.items():
        result = function(value)
        results[result] = get(result, 0) + weight
    return mix(results, dist.total, run)


def combine(laws: Sequence[Law], function: Callable[..., Law], run: Run) -> Law:
    """The law of `function` applied to an outcome of each of several independent laws."""
    for law in laws:
        if isinstance(law, Uncertain):
            break
    else:
        return function(*laws)
    if len(laws) == 1:
        return bind(as_dist(laws[0], run), function, run)
    dists = [as_dist(law, run) for law in laws]
    total = prod([dist.total for dist in dists])
    size = sum([extent(next(iter(dist.weights), 0)) for dist in dists])
    run.spend(prod([len(dist.weights) for dist in dists]) * (OUTCOME_STEPS + size // 2 + weight_steps(total) ** 2))
    results: dict[Law, int] = {}
    get = results.get
    weights = map(prod, product(*[dist.weights.values() for dist in dists]))
    for values, weight in zip(product(*[dist.weights for dist in dists]), weights, strict=True):
        result = function(*values)
        results[result] = get(result, 0) + weight
    return mix(results, total, run)
