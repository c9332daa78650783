"""The sum of many dice of a few kinds, by one recurrence instead of a product of long polynomials."""

from collections.abc import Iterable, Sequence
from math import prod

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, Mixed, Parts, Summed, reduced
from rulesc.exact.polynomials import by_recurrence, product_steps
from rulesc.ir.dice import Throw

_Terms = dict[int, int]


def parts_of(dist: Dist, may_be_itself: bool = False) -> Parts:
    """The like dice that a distribution is known to be the sum of, if none is cut off."""
    match dist.origin:
        case Summed(number, item):
            if type(number) is int and item.is_exact:
                return ((number, item),)
        case Throw(number, die):
            return ((number, Dist(dict.fromkeys(die.faces, 1), die.sides, True)),)
        case Mixed(parts):
            return parts
    is_die = may_be_itself and dist.is_exact and set(map(type, dist.weights)) == {int}
    return ((1, reduced(dist)),) if is_die else ()


def mixed_power(parts: Parts, most_steps: int, run: Budget) -> tuple[int, list[int], int] | None:
    """The lowest total, the weights from there on and their denominator, unless that takes over so many steps.

    If f is the product of the powers A^n, and Q that of the A, then Q f' = R f for another short polynomial R.
    """
    factors: dict[tuple[tuple[int, int], ...], int] = {}
    low, degree, first, total, is_symmetric = 0, 0, 1, 1, True
    for number, item in parts:
        least, most = min(item.weights), max(item.weights)
        terms = tuple(sorted([(value - least, weight) for value, weight in item.weights.items()]))
        is_fair = most - least + 1 == len(terms) == item.total
        for factor, sign in [(((0, 1), (len(terms), -1)), 1), (((0, 1), (1, -1)), -1)] if is_fair else [(terms, 1)]:
            factors[factor] = factors.get(factor, 0) + sign * number
        low, degree = low + least * number, degree + (most - least) * number
        first, total = first * terms[0][1] ** number, total * item.total**number
        is_symmetric = is_symmetric and all([item.weights.get(most - up) == weight for up, weight in terms])
    length = min(prod(map(len, factors)), 1 + sum([terms[-1][0] for terms in factors]))
    bits, needed = sum([item.total.bit_length() for _, item in parts]), degree // 2 if is_symmetric else degree
    steps = (length + 1) * (1 + product_steps(total.bit_length(), bits)) + total.bit_length() // 128
    if (cost := needed * steps + 6 * length * sum(map(len, factors))) > most_steps:
        return None
    run.spend(cost)
    whole, slope = {0: 1}, dict[int, int]()
    for terms, number in factors.items():
        own = [(exponent, number * exponent * coefficient) for exponent, coefficient in terms]
        slope = _sum_of_products([(slope, terms), (whole, own)])
        whole = _sum_of_products([(whole, terms)])
    weighted = [(n, slope[n] + n * whole[n], whole[n]) for n in sorted(whole) if n and (whole[n] or slope[n])]
    ways = list(by_recurrence(weighted, whole[0], first, needed))
    return low, ways + ways[degree - needed - 1 :: -1] if needed < degree else ways, total


def _sum_of_products(pairs: Iterable[tuple[_Terms, Sequence[tuple[int, int]]]]) -> _Terms:
    found: _Terms = {}
    for left, right in pairs:
        for exponent, coefficient in left.items():
            for other, factor in right:
                found[exponent + other] = found.get(exponent + other, 0) + coefficient * factor
    return found
