"""Sums, comparisons and extremes of independent numbers, with no product of their outcomes."""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, compress, count, repeat
from math import comb, gcd, lcm

from rulesc.exact import polynomials
from rulesc.exact.budget import Budget
from rulesc.exact.laws import (
    MANY_OUTCOMES,
    OUTCOME_STEPS,
    Dist,
    Law,
    Mixed,
    Summed,
    as_dist,
    bind,
    reduced,
    rounded,
    weight_steps,
)
from rulesc.exact.powers import mixed_power, parts_of
from rulesc.values import Value

_FEW_PAIRS = 100
_FEW_OUTCOMES = 150
_LONGEST_CUT_BITS = 1_000
ZERO = Dist({0: 1}, 1)


def are_whole(dist: Dist) -> bool:
    return dist.is_ordered or set(map(type, dist.weights)) == {int}


def span(dist: Dist) -> int:
    return int(max(dist.weights) - min(dist.weights) + 1)


def coefficients(dist: Dist) -> tuple[int, list[int]]:
    low, high = min(dist.weights), max(dist.weights)
    if dist.is_ordered and high - low + 1 == len(dist.weights):
        return low, list(dist.weights.values())
    return low, list(map(dist.weights.get, range(low, high + 1), repeat(0)))


def from_coefficients(low: int, weights: list[int], total: int, stride: int = 1) -> Dist:
    pairs = zip(count(low, stride), weights)
    return Dist(dict(pairs if all(weights) else compress(pairs, weights)), total, True)


def convolve(left: Dist, right: Dist, run: Budget) -> Dist:
    if left is ZERO or right is ZERO:
        return right if left is ZERO else left
    pairs, total = len(left.weights) * len(right.weights), left.total * right.total
    if pairs > _FEW_PAIRS and are_whole(left) and are_whole(right) and 3 * (span(left) + span(right)) < pairs:
        (left_low, first), (right_low, second) = coefficients(left), coefficients(right)
        return from_coefficients(left_low + right_low, polynomials.multiply(first, second, run), total)
    run.spend(pairs * (2 + (1 + (left.total.bit_length() >> 8)) * (1 + (right.total.bit_length() >> 8))))
    if len(left.weights) > len(right.weights):
        left, right = right, left
    sums: dict[Value, int] = {}
    others = right.weights.items()
    for value, weight in left.weights.items():
        for other, other_weight in others:
            both = value + other
            sums[both] = sums[both] + weight * other_weight if both in sums else weight * other_weight
        if len(sums) > MANY_OUTCOMES:
            run.spend(OUTCOME_STEPS * len(others))
    run.spend(OUTCOME_STEPS * min(len(sums), MANY_OUTCOMES))
    return Dist(sums, total)


def negated(dist: Dist) -> Dist:
    def flipped(each: Dist) -> Dist:
        return Dist({-value: weight for value, weight in reversed(each.weights.items())}, each.total, each.is_ordered)

    result = flipped(dist)
    if len(dist.weights) > _FEW_OUTCOMES // 10 and (parts := parts_of(dist)):
        result.origin = Mixed([(number, flipped(item)) for number, item in parts])
    return result


def repeated(dist: Dist, times: int, run: Budget) -> Dist:
    """The sum of several independent outcomes of one distribution over whole numbers."""
    if times < 2 or not dist.weights or dist is ZERO:
        return dist if times else ZERO
    if dist.origin and len(parts := parts_of(dist)) == 1:
        return repeated(parts[0][1], parts[0][0] * times, run)
    result = _power(item := reduced(dist), times, run)
    result.origin = Summed(times, item)
    return result


def _power(dist: Dist, times: int, run: Budget) -> Dist:
    if len(dist.weights) == 2 and dist.is_exact:
        (low, miss), (high, hit) = sorted(dist.weights.items())
        return from_coefficients(
            low * times, polynomials.binomial(miss, hit, times, run), dist.total**times, high - low
        )
    if times * len(dist.weights) <= 8:
        return _one_by_one(dist, times, run)
    values = list(dist.weights) if dist.is_ordered else sorted(dist.weights)
    low, size = values[0], len(values)
    stride = 1 if values[-1] - low == size - 1 else gcd(*[value - low for value in values])
    degree = (values[-1] - low) // stride
    if degree == size - 1 and {*dist.weights.values()} == {dist.total // size} and not dist.total % size:
        return from_coefficients(low * times, polynomials.uniform_power(size, times, run), size**times, stride)
    run.spend(times * dist.total.bit_length() // 64)
    if size < 50 and comb(times + size - 1, size - 1) < degree * times:
        return _by_one_outcome(dist, times, run)
    is_long = times * dist.total.bit_length() > _LONGEST_CUT_BITS and not dist.is_exact
    if is_long or size > 100 or degree > 200 * size or (times < 5 and size > 30):
        return _by_squaring(dist, times, run)
    total, counted = dist.total**times, sum(dist.weights.values())
    # A distribution that is cut off already may lose its far tail as well.
    enough = None if counted == dist.total else counted**times - total // run.precision
    terms = [((value - low) // stride, dist.weights[value]) for value in values]
    return from_coefficients(low * times, polynomials.power(terms, times, enough, run), total, stride)


def compound(numbers: Dist, item: Dist, run: Budget) -> Dist:
    """The sum of a random number of items."""
    item = reduced(item)
    if type(origin := numbers.origin) is Summed and min(origin.item.weights) >= 0 and item.is_exact:
        # Each shot that hits, wounds and is not saved is one item, however many steps that takes.
        each = _compound(origin.item, item, run)
        return (
            repeated(each, origin.number, run) if isinstance(origin.number, int) else compound(origin.number, each, run)
        )
    result = _compound(numbers, item, run)
    summed = Dist(result.weights, result.total, result.is_ordered)
    summed.origin = Summed(numbers, item)
    return summed


def _compound(numbers: Dist, item: Dist, run: Budget) -> Dist:
    """Horner's rule on packed integers, unless they would be too long."""
    most = max(numbers.weights)
    if len(item.weights) == item.total == 1 and (value := next(iter(item.weights))):
        return Dist({number * value: weight for number, weight in numbers.weights.items()}, numbers.total)
    low, high = min(0, 0, *item.weights), max(0, 0, *item.weights)
    size, terms = most * (high - low) + 1, len(item.weights)
    width = polynomials.width_for(item.total, most, numbers.total)
    steps = most * polynomials.shift_steps(terms, size // 2, width, item.total.bit_length()) + 6 * size
    outcomes = min(size, comb(most + terms, terms)) if terms < 10 else size
    if not item.is_exact or steps > len(numbers.weights) * (100 + outcomes * (1 + terms)):
        return as_dist(bind(numbers, lambda number: repeated(item, number, run), run), run)
    run.spend(steps)
    shifts = polynomials.shifts_of([(value - low, weight) for value, weight in item.weights.items()], width)
    result, unrolled = 0, 1
    for number in range(most, -1, -1):
        result = polynomials.times_shifts(result, shifts) + numbers.weights.get(number, 0) * unrolled
        unrolled = unrolled * item.total << 8 * width * -low
    return from_coefficients(most * low, polynomials.unpacked(result, width, size), numbers.total * item.total**most)


def _one_by_one(dist: Dist, times: int, run: Budget) -> Dist:
    result = dist
    for _ in range(times - 1):
        result = convolve(result, dist, run)
    return result


def _by_one_outcome(dist: Dist, times: int, run: Budget) -> Dist:
    """Where few sums coincide, conditions on how often the highest outcome comes up."""
    top = max(dist.weights)
    others = Dist({value: weight for value, weight in dist.weights.items() if value != top}, dist.total)
    sums: dict[Value, int] = {}
    rest = ZERO
    for number, ways in enumerate(polynomials.binomial(dist.weights[top], 1, times, run)):
        if number:
            rest = convolve(rest, others, run)
        shift = top * (times - number)
        run.spend(len(rest.weights) * (OUTCOME_STEPS + (1 + weight_steps(ways)) * (1 + weight_steps(rest.total))))
        for value, weight in rest.weights.items():
            value += shift
            sums[value] = sums[value] + weight * ways if value in sums else weight * ways
    return Dist(sums, rest.total)


def _by_squaring(dist: Dist, times: int, run: Budget) -> Dist:
    if times == 1:
        return dist
    half = _by_squaring(dist, times // 2, run)
    even = convolve(half, half, run)
    whole = convolve(even, dist, run) if times % 2 else even
    # One that is cut off already may lose a little more, and its far tail with that.
    is_long = whole.total > run.precision**6 and not whole.is_exact
    return rounded(whole, run.precision**2) if is_long else whole


def add_all(terms: Sequence[Law], run: Budget) -> Law:
    """The sum of independent terms. Those that are one and the same distribution make a power."""
    constant: Value = 0
    repeats: dict[Dist, int] = {}
    for term in terms:
        if type(term) is Dist:
            repeats[term] = repeats.get(term, 0) + 1
        else:
            constant = constant + term
    if not repeats:
        return constant
    result = _of_known_dice(repeats, run) if len(repeats) > 1 else ZERO
    for dist, times in repeats.items():
        if type(next(iter(dist.weights), 0)) is bool:
            dist = Dist({int(truth): weight for truth, weight in dist.weights.items()}, dist.total)
        dist = dist if times == 1 else repeated(dist, times, run)
        result = dist if result is ZERO else convolve(result, dist, run)
    if constant == 0:
        return result
    run.spend(3 * len(result.weights))
    is_ordered = result.is_ordered and type(constant) is int
    return Dist({value + constant: weight for value, weight in result.weights.items()}, result.total, is_ordered)


def _of_known_dice(repeats: dict[Dist, int], run: Budget) -> Dist:
    """Takes out the terms that are sums of like dice, and adds them all at once, if that is quicker."""
    size = sum([len(dist.weights) * times for dist, times in repeats.items()])
    if size < _FEW_OUTCOMES:
        return ZERO
    known = {dist: own for dist, times in repeats.items() if (own := parts_of(dist, times > 1))}
    parts = [(number * repeats[dist], item) for dist, own in known.items() for number, item in own]
    bits = sum([dist.total.bit_length() * repeats[dist] for dist in known])
    sizes = sorted([len(dist.weights) * repeats[dist] for dist in known])
    steps = sum(
        [polynomials.product_steps(bits * a, bits * b) for a, b in zip(accumulate(sizes), sizes[1:], strict=False)]
    )
    if not steps or not (found := mixed_power(parts, 2 * steps, run)):
        return ZERO
    for dist in known:
        del repeats[dist]
    result = from_coefficients(*found)
    result.origin = Mixed(parts)
    return result


def add_fractions(terms: Sequence[Law], run: Budget) -> Dist | None:
    """The sum of independent fractions, worked out in whole numbers of their common denominator if that is short."""
    dists = {term: as_dist(term, run) for term in terms}
    unit = lcm(*{value.denominator for dist in dists.values() for value in dist.weights})
    if unit.bit_length() > 60:
        return None
    run.spend(sum([20 * len(dist.weights) for dist in dists.values()]))
    scaled = {
        term: Dist({int(value * unit): weight for value, weight in dist.weights.items()}, dist.total)
        for term, dist in dists.items()
    }
    whole = as_dist(add_all([scaled[term] for term in terms], run), run)
    run.spend(20 * len(whole.weights))
    return Dist(
        {Fraction(value, unit) if value % unit else value // unit: weight for value, weight in whole.weights.items()},
        whole.total,
    )


_BELOW = {operator.gt: bisect_left, operator.ge: bisect_right, operator.le: bisect_left, operator.lt: bisect_right}


def compare(test: Callable[[Value, Value], bool], left: Dist, right: Dist, run: Budget) -> Dist:
    """The chance of a comparison, from the cumulative weights of one side."""
    run.spend((len(left.weights) + len(right.weights)) * (3 + weight_steps(left.total) * weight_steps(right.total)))
    if test in _BELOW:
        values, cut = sorted(right.weights), _BELOW[test]
        cumulative = [0, *accumulate(map(right.weights.__getitem__, values))]
        hits = sum([weight * cumulative[cut(values, value)] for value, weight in left.weights.items()])
    else:
        hits = sum([weight * right.weights.get(value, 0) for value, weight in left.weights.items()])
    misses = sum(left.weights.values()) * sum(right.weights.values()) - hits
    if test not in (operator.gt, operator.ge, operator.eq):
        hits, misses = misses, hits
    return Dist(
        {truth: weight for truth, weight in ((False, misses), (True, hits)) if weight}, left.total * right.total
    )


def extreme(groups: Sequence[tuple[Dist, int]], is_highest: bool, run: Budget) -> Dist:
    """The highest or lowest of so many outcomes of each distribution: it is at most v when they all are."""
    values = sorted(set().union(*[dist.weights for dist, _ in groups]), reverse=not is_highest)
    within: Iterable[int] = ()
    total = 1
    for dist, times in groups:
        run.spend(len(values) * (4 + (times * dist.total.bit_length() + total.bit_length() >> 8) ** 2))
        own = map(pow, accumulate(map(dist.weights.get, values, repeat(0))), repeat(times))
        within = list(map(operator.mul, within, own) if within else own)
        total *= dist.total**times
    weights = map(operator.sub, within, [0, *within])
    return Dist({value: weight for value, weight in zip(values, weights, strict=True) if weight}, total)


def repeats_before(stops: int, again: int, total: int, run: Budget, sharing: int = 1) -> Dist:
    """How often something that repeats with chance `again / total` does so before it has stopped `stops` times."""
    if not again or not stops:
        return ZERO
    weights, scale = [(total - again) ** stops], total**stops
    missing = scale - weights[0]
    while missing * run.precision * sharing >= scale:
        run.spend(8 + (scale.bit_length() >> 6))
        weights.append(weights[-1] * (stops + len(weights) - 1) // len(weights) * again)
        missing, scale = missing * total - weights[-1], scale * total
    run.spend(len(weights) * (scale.bit_length() >> 8) ** 2)
    powers = accumulate(repeat(total, len(weights) - 1), operator.mul, initial=1)
    return from_coefficients(0, list(map(operator.mul, reversed(weights), powers))[::-1], scale)
