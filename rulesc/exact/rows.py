"""Several sums over many dice. Each combination of the others has the weights of the widest in one integer, a row."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, count
from math import prod
from operator import mul

from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist, as_dist, from_outcomes, rounded
from rulesc.exact.polynomials import shift_steps, unpacked, width_for
from rulesc.exact.sums import add_all, repeated
from rulesc.exact.units import Score, Unit, sum_over
from rulesc.exact.vectors import Digits, from_columns

_FEW_FACES = 4
_SLOTS_A_VALUE = 4
_LONGEST_UNROUNDED_BITS = 150_000
# All the roundings that the work limit allows then come to less than the rows that are dropped.
_SPARE_BITS = 26

_Moves = dict[tuple[int, ...], list[tuple[int, int, int]]]
"""By a pattern of shifts, each key, shift and weight with which a die adds that pattern."""


def joint_sums(units: Sequence[tuple[Unit, int]], scores: Sequence[Score], run: Budget) -> Dist:
    """The joint distribution of the sums, as tuples. They are worked out as the digits of one number."""
    units, ends = [(unit, number) for unit, number in units if number], []
    for score in scores:
        each = [(unit.scored(score, number, run).weights, number) for unit, number in units]
        ends.append([sum([pick(values, default=0) * number for values, number in each]) for pick in (min, max)])
    digits = Digits(ends)
    placed = list(zip(scores, digits.places, strict=True))

    def in_digits(face: int) -> int:
        return sum([(score(face) if score else face) * place for score, place in placed])

    dice = [term for unit, number in units for term in unit.terms(in_digits, number, run)]
    # Dice with an end have a recurrence, which is quicker for two sums or a few outcomes.
    is_small = len(scores) == 2 or sum([len(die.weights) for die, _ in dice]) <= _FEW_FACES
    if (is_small and all([die.is_exact for die, _ in dice])) or sum([number for _, number in dice]) < 2:
        packed = as_dist(add_all([repeated(die, number, run) for die, number in dice], run), run)
    else:
        packed = _added_in_rows(dice, max(digits.places), run) or sum_over(units, in_digits, run)
    return from_columns(digits.columns(packed.weights, run), packed)


def _added_in_rows(dice: Sequence[tuple[Dist, int]], place: int, run: Budget) -> Dist | None:
    """The sum of so many of each die, whose outcomes have a top digit at `place` that takes most of its values."""
    tops = [{(value + place // 2) // place for value in die.weights} for die, _ in dice]
    if not all(tops):
        return None
    numbers = [number for _, number in dice]
    span = sum([(max(own) - min(own)) * number for own, number in zip(tops, numbers, strict=True)])
    if span > _SLOTS_A_VALUE * sum(map(mul, map(len, tops), numbers)):
        return None
    bits = run.precision.bit_length() + _SPARE_BITS
    length = sum([number * die.total.bit_length() for die, number in dice])
    if is_whole := length * span < _LONGEST_UNROUNDED_BITS or all([die.is_exact for die, _ in dice]):
        run.spend(length)
        total = prod([die.total**number for die, number in dice])
        width, rows = width_for(total), {0: 1}
    else:
        # Dice that are cut off already lose a little more, within the bound.
        dice, total = [(rounded(die, 1 << bits), number) for die, number in dice], 1 << bits
        width, rows = width_for(total * total), {0: total}
    for (die, number), own in zip(dice, tops, strict=True):
        moves = _moves(die, place, min(own), width)
        for _ in range(number):
            rows = _times(rows, moves, width, die.total, run)
            if not is_whole:
                rows = _shortened(rows, width, bits, total // (run.precision * sum(numbers)))
    values, weights = list[int](), list[int]()
    for key, row in rows.items():
        slots = unpacked(row, width, row.bit_length() // (8 * width) + 1)
        run.spend(len(slots) + OUTCOME_STEPS * (len(slots) - slots.count(0)))
        values += compress(count(key, place), slots)
        weights += filter(None, slots)
    return from_outcomes(values, weights, total)


def _moves(die: Dist, place: int, least: int, width: int) -> _Moves:
    """An exploding die repeats a few patterns, each time further on and less likely."""
    shifts = defaultdict[tuple[int, int], list[int]](list)
    for value, weight in sorted(die.weights.items()):
        slot = (value + place // 2) // place - least
        shifts[value - slot * place, weight].append(8 * width * slot)
    moves: _Moves = defaultdict(list)
    for (key, weight), own in shifts.items():
        moves[tuple([each - own[0] for each in own[1:]])].append((key, own[0], weight))
    return moves


def _times(rows: dict[int, int], moves: _Moves, width: int, total: int, run: Budget) -> dict[int, int]:
    slots = sum(map(int.bit_length, rows.values())) // (8 * width * len(rows) or 1)
    adding, scaling = sum(map(len, moves)), sum(map(len, moves.values()))
    run.spend(
        len(rows) * (shift_steps(adding, slots, width, 0) + shift_steps(scaling, slots, width, total.bit_length()))
    )
    following = defaultdict[int, int](int)
    for key, row in rows.items():
        for pattern, targets in moves.items():
            spread = sum([row << shift for shift in pattern], row)
            for more, shift, weight in targets:
                following[key + more] += (spread if weight == 1 else spread * weight) << shift
    return following


def _shortened(rows: dict[int, int], width: int, bits: int, allowance: int) -> dict[int, int]:
    """Shifts the products of chances back, and drops the ends of rows that are too light to count."""
    slots = max(map(int.bit_length, rows.values()), default=0) // (8 * width) + 1
    ones = int.from_bytes((1).to_bytes(width) * slots)
    light = (allowance // (len(rows) * slots + 1)).bit_length()
    in_slot = (2 << bits) - 1
    kept, heavy = ones * in_slot, ones * (in_slot >> light << light << bits)
    lengths = {key: (row & heavy).bit_length() for key, row in rows.items()}
    cut = {key: rows[key] & ((1 << length) - 1) for key, length in lengths.items() if length}
    return {key: (row >> bits) & kept for key, row in cut.items()}
