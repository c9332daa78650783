"""The highest die, the lowest or both, read along with sums over all the dice.

The rolls in which every die lies between two faces are a power of a polynomial. Those that also reach both faces are
what is left after taking away the rolls that lie within narrower ends.
"""

from collections.abc import Sequence
from itertools import accumulate, chain, compress, repeat
from math import prod
from operator import add, mul, sub

from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist, from_outcomes
from rulesc.exact.polynomials import product_steps, unpacked, width_for
from rulesc.exact.supply import Groups
from rulesc.exact.vectors import Digits
from rulesc.exact.views import View

_LONGEST_ROW_BYTES = 12_000
_MOST_STEPS_IF_CUT = 300_000


def with_extremes(groups: Groups, views: Sequence[View], run: Budget) -> Dist | None:
    """The joint distribution of the views, as tuples. There is none for other views, or if the sums range widely."""
    size = sum([number for _, number in groups])
    windows = {(view.start, view.end) if view.kind == "sum" else None for view in views}
    if size < 2 or not windows <= {(0, size), (0, 1), (size - 1, size)}:
        return None
    if not (faces := sorted(set().union(*[die.weights for die, _ in groups]))):
        return None
    scores = [list(map(view.score, faces)) if view.score else faces for view in views]
    wholes = [own for view, own in zip(views, scores, strict=True) if view.end - view.start == size]
    digits = Digits([(size * min(own), size * max(own)) for own in wholes])
    slots, bits = prod(digits.widths), sum([number * die.total.bit_length() for die, number in groups])
    # Sums alone have a better method than the fold to fall back on.
    if slots * bits > 8 * _LONGEST_ROW_BYTES // (4 if len(wholes) == len(views) else 1):
        return None
    total = prod([die.total**number for die, number in groups])
    width, shifts = width_for(total), [0] * len(faces)
    for own, place in zip(wholes, digits.places, strict=True):
        shifts = list(map(add, shifts, map(mul, map(sub, own, repeat(min(own))), repeat(8 * width * place))))
    ends = _ends(len(faces), (size - 1, size) in windows, (0, 1) in windows)
    pairs = len(ends[0]) * (len(ends[1]) + 1) // 2 if len(ends[0]) == len(ends[1]) else len(faces)
    steps = pairs * (10 + 2 * slots + len(groups) * product_steps(slots * bits // 2, slots * bits // 2))
    # The fold can drop the rarest rolls of dice that are cut off.
    if steps > _MOST_STEPS_IF_CUT and not all([die.is_exact for die, _ in groups]):
        return None
    run.spend(steps)
    up_to = [
        (
            [0, *accumulate([die.weights.get(face, 0) << shift for face, shift in zip(faces, shifts, strict=True)])],
            number,
        )
        for die, number in groups
    ]
    lows, highs, rows = _reaching(up_to, *ends)
    weights = rows if slots == 1 else list(chain.from_iterable([unpacked(row, width, slots) for row in rows]))
    found = list(compress(range(len(weights)), weights))
    run.spend(len(found) * (OUTCOME_STEPS + (bits >> 8)))
    sums = iter(digits.columns(found, run, 0))
    columns = [
        next(sums)
        if view.end - view.start == size
        else [own[(lows if view.start else highs)[n // slots]] for n in found]
        for view, own in zip(views, scores, strict=True)
    ]
    return from_outcomes(zip(*columns, strict=True), filter(None, weights), total)


def _ends(sides: int, has_lowest: bool, has_highest: bool) -> tuple[range, range]:
    """The positions of the faces that are told apart as the lowest, from the top down, and as the highest."""
    return range(sides - 1 if has_lowest else 0, -1, -1), range(0 if has_highest else sides - 1, sides)


def _reaching(
    up_to: Sequence[tuple[list[int], int]], lows: range, highs: range
) -> tuple[list[int], list[int], list[int]]:
    """Pairs of ends, and the weight of the rolls that reach both. Each kind of die comes as cumulative weights."""
    found: tuple[list[int], list[int], list[int]] = [], [], []
    narrower: list[int] = []
    for low in lows:
        tops = highs if low <= highs.start else range(low, highs.stop)
        within = [1] * len(tops)
        for sums, number in up_to:
            within = [
                so_far * (sums[high + 1] - sums[low]) ** number for so_far, high in zip(within, tops, strict=True)
            ]
        reaching_high = list(map(sub, within, [0, *within]))
        found[0].extend([low] * len(tops))
        found[1].extend(tops)
        found[2].extend(map(sub, reaching_high, [0] * (len(tops) - len(narrower)) + narrower))
        narrower = reaching_high
    return found
