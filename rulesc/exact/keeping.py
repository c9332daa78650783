"""The total of the highest or lowest few dice. Each method conditions on the last face that is kept."""

from collections.abc import Sequence
from itertools import accumulate, repeat
from math import comb, prod
from operator import add, mul, sub

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist
from rulesc.exact.polynomials import product_steps, runs_of, times_runs, unpacked, width_for
from rulesc.exact.sums import from_coefficients

# Above this many bits, multiplying packed polynomials is slower than the general fold.
_LONGEST_PACKED = 60_000


def kept_total(groups: Sequence[tuple[Dist, int]], kept: int, is_highest: bool, run: Budget) -> Dist | None:
    """Nothing, where the dice are of kinds that these methods do not suit."""
    low = min([min(dist.weights) for dist, _ in groups])
    high = max([max(dist.weights) for dist, _ in groups])
    if high - low > 8 + 4 * sum([len(dist.weights) for dist, _ in groups]):
        return None
    total = prod([dist.total**number for dist, number in groups])
    if len(groups) > 1 and total.bit_length() * (high - low) * kept > _LONGEST_PACKED:
        return None
    faces = range(low, high + 1) if is_highest else range(high, low - 1, -1)
    dice = [([dist.weights.get(face, 0) for face in faces], number) for dist, number in groups]
    if len(groups) > 1:
        totals = _of_mixed_dice(dice, kept, total, run)
    else:
        weights, number = dice[0]
        run.spend(len(weights) * kept * (20 + (total.bit_length() >> 8) ** 2))
        if weights.count(weights[0]) == len(weights):
            totals = _of_fair_dice(len(weights), weights[0], number, kept, run)
        else:
            is_cut = sum(weights) < groups[0][0].total
            totals = _of_like_dice(weights, number, kept, total // run.precision if is_cut else 0, run)
    return from_coefficients(kept * low, totals if is_highest else totals[::-1], total)


def best_of_ordinary(sides: int, number: int, is_highest: bool, run: Budget) -> Dist:
    """The highest or lowest one of some dice numbered from 1."""
    run.spend(sides * (8 + (number * sides.bit_length() >> 8) ** 2))
    within = list(map(pow, range(sides + 1), repeat(number)))
    weights = list(map(sub, within[1:], within))
    return from_coefficients(1, weights if is_highest else weights[::-1], within[-1])


def ways_around(weight: int, below: int, number: int, kept: int) -> list[int]:
    """For j from `kept - 1` down to 0: the ways to pick j dice to lie above a face, with enough others showing it."""
    dropped, ways = number - kept, []
    rest, excess = (weight + below) ** dropped, below ** (dropped + 1)
    for j in range(kept - 1, -1, -1):
        rest = (weight + below) * rest - comb(number - j - 1, dropped) * excess
        excess *= weight
        ways.append(comb(number, j) * rest)
    return ways


def _of_fair_dice(sides: int, weight: int, number: int, kept: int, run: Budget) -> list[int]:
    """j fair dice above a face are x^j (1 − x^m)^j / (1 − x)^j, so all faces share each division by 1 − x."""
    size = kept * (sides - 1) + 1
    run.spend(sides * kept * kept * (2 + product_steps(number * sides.bit_length(), kept)) // 2)
    ways = [ways_around(1, face, number, kept) for face in range(sides)]
    totals = [0] * (size + kept)
    for position, j in enumerate(range(kept - 1, -1, -1)):
        signs = [-comb(j, i) if i % 2 else comb(j, i) for i in range(j + 1)]
        for face in range(sides - 1):
            start, stride, scale = kept * face + j, sides - 1 - face, ways[face][position]
            for sign in signs:
                totals[start] += sign * scale
                start += stride
        if j:
            totals = list(accumulate(totals))
    totals[size - 1] += ways[-1][-1]
    return totals[:size] if weight == 1 else list(map(mul, totals[:size], repeat(weight**number)))


def _of_like_dice(weights: list[int], number: int, kept: int, negligible: int, run: Budget) -> list[int]:
    """Horner's rule on the dice above each face. A die that is cut off already may lose `negligible` more."""
    totals, counted = [0] * (kept * (len(weights) - 1) + 1), sum(weights)
    crumb, below = negligible // (2 * len(weights) * kept), 0
    for face, weight in enumerate(weights):
        if not weight:
            continue
        if 2 * comb(number, kept) * (counted - below) ** kept * counted ** (number - kept) < negligible:
            break
        above, poly = weights[face + 1 :], list[int]()
        above_weight = counted - below - weight
        for j, ways in zip(range(kept - 1, -1, -1), ways_around(weight, below, number, kept), strict=True):
            if poly and crumb:
                scale = above_weight**j
                poly = trimmed(poly, crumb // (2 * scale * above_weight + 1))
                above = trimmed(weights[face + 1 :], crumb // (2 * scale * sum(poly) + 1))
            runs = runs_of(above) if poly else []
            poly = [ways, *(times_runs(poly, runs, run) if runs else [])]
        start = kept * face
        totals[start : start + len(poly)] = map(add, totals[start : start + len(poly)], poly)
        below += weight
    return totals


def trimmed(poly: list[int], allowance: int) -> list[int]:
    """Without the longest tail that weighs no more than the allowance."""
    end = len(poly)
    while end and (allowance := allowance - poly[end - 1]) >= 0:
        end -= 1
    return poly[:end]


def _of_mixed_dice(dice: Sequence[tuple[list[int], int]], kept: int, total: int, run: Budget) -> list[int]:
    """The last kept face is t when fewer than `kept` dice beat t, but not fewer than that reach it.

    Polynomials are packed into integers, a few bytes a coefficient.
    """
    sides, width = len(dice[0][0]), width_for(total)
    size, bits = kept * (sides - 1) + 1, 8 * width
    run.spend(sides * len(dice) * kept * (3 + product_steps(bits * size // 2, bits * sides)))
    highs = [sum([weight << bits * face for face, weight in enumerate(weights)]) for weights, _ in dice]
    lows = [0] * len(dice)
    packed, reaching = 0, [0] * kept
    for face in range(sides):
        beating = [1] + [0] * (kept - 1)
        for position, (weights, number) in enumerate(dice):
            low = lows[position] = lows[position] + weights[face]
            high = highs[position] = highs[position] - (weights[face] << bits * face)
            if number == 1:
                for j in range(kept - 1, 0, -1):
                    beating[j] = beating[j] * low + beating[j - 1] * high
                beating[0] *= low
            else:
                own = [comb(number, j) * low ** (number - j) * high**j for j in range(min(kept - 1, number) + 1)]
                own_bits, other_bits = (sum(map(int.bit_length, each)) // len(each) for each in (own, beating))
                run.spend(len(own) * kept * (1 + product_steps(own_bits, other_bits) // 2))
                beating = [sum(map(mul, own, beating[j::-1])) for j in range(kept)]
        for j in range(kept):
            packed += beating[j] - reaching[j] << bits * face * (kept - j)
        reaching = beating
    return unpacked(packed, width, size)
