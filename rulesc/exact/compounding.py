"""The total of the highest few exploding dice, without multiplying their long tails.

With T its denominator, such a die is stop(x) / (T − go_on(x)). Its faces above any one face are another short
polynomial over the same divisor, so all faces share each division, as they do for fair dice.
"""

from itertools import accumulate
from math import comb

from rulesc.exact.budget import Budget
from rulesc.exact.keeping import trimmed, ways_around
from rulesc.exact.laws import Chained, Dist
from rulesc.exact.polynomials import product_steps
from rulesc.exact.sums import from_coefficients, repeats_before

_Terms = dict[int, int]
_WIDEST_DIE = 200


def highest_total(die: Dist, number: int, kept: int, run: Budget) -> Dist | None:
    """There is no answer unless the die is one that explodes, with small and positive faces."""
    if type(die.origin) is not Chained:
        return None
    stop, go_on = die.origin
    if min(*stop.weights, *go_on.weights) < 1 or max(*stop.weights, *go_on.weights) > _WIDEST_DIE:
        return None
    explosions = max(repeats_before(number, sum(go_on.weights.values()), stop.total, run).weights)
    limit = explosions * max(go_on.weights) + kept * max(stop.weights)
    last = min(limit // kept, _last_likely_face(die, number, kept, run))
    # Each die needs a denominator for the rolls up to that face, and all share one for the rolls beyond it.
    own, shared = last // min(go_on.weights) + 1, limit // min(go_on.weights) + kept
    bits = number * own * stop.total.bit_length()
    steps = 2 + product_steps(bits // 2, bits // 2)
    run.spend(kept * limit * (2 + len(go_on.weights)) * (2 + (bits + shared * stop.total.bit_length()) // 500) + steps)
    scale, deeper = stop.total**own, stop.total**shared
    total = scale**number * deeper
    # By how many kept dice lie above the last kept face, what is still to be divided that many times.
    numerators = [[0] * (limit + 1) for _ in range(kept)]
    above, below = {face: weight * scale for face, weight in stop.weights.items()}, 0
    for face in range(1, last + 1):
        if not (weight := above.pop(face, 0) // stop.total):
            continue
        for more, ways in go_on.weights.items():
            above[face + more] = above.get(face + more, 0) + ways * weight
        power, factor = {0: 1}, _times(above, {0: 1, 1: -1}, limit)
        for j, ways in enumerate(reversed(ways_around(weight, below, number, kept))):
            start = face * (kept - j)
            run.spend(steps * (10 + len(power)) + len(power) * len(factor) * (3 + bits * j // number // 200))
            power = _times(power, factor, limit - start) if j else power
            for exponent, coefficient in power.items():
                numerators[j][start + exponent] += ways * coefficient
        below += weight
    totals = [0] * (limit + 1)
    for j in reversed(range(kept)):
        totals = [so_far + more * deeper for so_far, more in zip(totals, numerators[j], strict=True)]
        totals = _divided(totals, go_on) if j else totals
    return from_coefficients(0, trimmed(totals, total // run.precision), total)


def _last_likely_face(die: Dist, number: int, kept: int, run: Budget) -> int:
    """It is too rare to count that all the kept dice show more."""
    # Rounding up to a few digits keeps the powers short.
    unit, beyond, face = run.precision**2, die.total, 0
    run.spend(len(die.weights) * (10 + (kept * unit.bit_length() >> 8) ** 2) + (number >> 8) ** 2)
    rare = unit**kept // (run.precision * comb(number, kept))
    for face in sorted(die.weights):
        beyond -= die.weights[face]
        if (beyond * unit // die.total + 1) ** kept < rare:
            break
    return face


def _times(left: _Terms, right: _Terms, limit: int) -> _Terms:
    product: _Terms = {}
    for exponent, coefficient in left.items():
        for other, factor in right.items():
            if (both := exponent + other) <= limit:
                product[both] = product.get(both, 0) + coefficient * factor
    return {exponent: coefficient for exponent, coefficient in product.items() if coefficient}


def _divided(poly: list[int], go_on: Dist) -> list[int]:
    """By 1 − x, which turns each stretch of equal faces into two terms, and by T − go_on(x)."""
    quotient, terms = list(accumulate(poly)), go_on.weights.items()
    for exponent, coefficient in enumerate(quotient):
        for back, ways in terms:
            if back <= exponent:
                coefficient += ways * quotient[exponent - back]
        quotient[exponent] = coefficient // go_on.total
    return quotient
