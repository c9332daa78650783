"""Odds worked out in the plainest way, to hold the engine's methods to."""

from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import factorial, prod

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist
from rulesc.exact.units import Unit
from rulesc.exact.varying import Varying

PROMISE = Fraction(1, 10**12)


def budget():
    return Budget(10**12)


def chances(dist):
    return {value: Fraction(weight, dist.total) for value, weight in dist.weights.items()}


def dist_of(weights, missing=0):
    return Dist(dict(weights), sum(weights.values()) + missing)


def joined(function, left, right):
    result = Counter()
    for (a, first), (b, second) in product(left.items(), right.items()):
        result[function(a, b)] += first * second
    return dict(result)


def every_pool(groups):
    """Each pool, highest die first, with its probability."""
    pools = {(): 1}
    for dist, number in groups:
        part = {}
        for faces in combinations_with_replacement(dist.weights, number):
            ways = factorial(number) // prod(map(factorial, Counter(faces).values()))
            part[faces] = Fraction(ways * prod(map(dist.weights.get, faces)), dist.total**number)
        pools = joined(lambda a, b: tuple(sorted(a + b, reverse=True)), pools, part)
    return pools


def assert_same(found, expected, is_exact):
    """A die that is cut off already may lose a little more."""
    found = chances(found)
    assert all(0 < chance <= expected[value] for value, chance in found.items())
    assert sum(expected.values()) - sum(found.values()) <= (0 if is_exact else PROMISE / 10)


class Chosen(Unit):
    """A die, and the odds of how many more there are of it and of another."""

    def __init__(self, die, other, numbers):
        self.pool = Varying([(die, 1), (other, 0)], [numbers])

    def in_pool(self, number, run):
        return self.pool
