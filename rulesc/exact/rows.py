"""A total along with several counts. Each combination of the counts has the weights of all totals in one integer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, count
from math import prod

from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist
from rulesc.exact.polynomials import shift_steps, shifts_of, times_shifts, unpacked, width_for
from rulesc.exact.supply import Groups
from rulesc.exact.units import Score
from rulesc.exact.vectors import Digits, from_columns

_FEW_VALUES = 3
_SLOTS_A_VALUE = 4


def sums_in_rows(dice: Groups, scores: Sequence[Score], digits: Digits, run: Budget) -> Dist | None:
    """The joint distribution of the sums, as tuples, one die at a time. The widest sum must take most of its values."""
    faces = {face for die, _ in dice for face in die.weights}
    values = [{face: score(face) if score else face for face in faces} for score in scores]
    top = digits.places.index(place := max(digits.places))
    totals = set(values[top].values())
    if len(totals) <= _FEW_VALUES or max(totals) - min(totals) > _SLOTS_A_VALUE * len(totals):
        return None
    if not all([die.is_exact for die, _ in dice]):
        return None
    run.spend(sum([number * die.total.bit_length() for die, number in dice]))
    total = prod([die.total**number for die, number in dice])
    width, rows, slots = width_for(total), {0: 1}, 1
    for die, number in dice:
        least, terms = min(map(values[top].__getitem__, die.weights)), defaultdict[int, list[tuple[int, int]]](list)
        for face, weight in die.weights.items():
            key = sum([own[face] * each for own, each in zip(values, digits.places, strict=True)])
            terms[key - (more := values[top][face] - least) * place].append((more, weight))
        moves = [(key, shifts_of(own, width)) for key, own in terms.items()]
        for _ in range(number):
            slots += max(map(values[top].__getitem__, die.weights)) - least
            run.spend(
                len(rows) * (8 * len(moves) + shift_steps(len(die.weights), slots, width, die.total.bit_length()))
            )
            following = defaultdict[int, int](int)
            for key, row in rows.items():
                for more, shifts in moves:
                    following[key + more] += times_shifts(row, shifts)
            rows = following
    weights: dict[int, int] = {}
    for key, row in rows.items():
        own = unpacked(row, width, slots)
        run.spend(slots + OUTCOME_STEPS * (slots - own.count(0)))
        weights.update(compress(zip(count(key, place), own), own))
    return from_columns(digits.columns(weights, run), Dist(weights, total))
