"""Products and powers of polynomials, whose coefficients are the weights of consecutive totals."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, compress, groupby, repeat, starmap
from math import sumprod
from operator import add, itemgetter, mul, sub
from struct import iter_unpack, pack, unpack
from typing import cast

from rulesc.roller.run import Run

Runs = list[tuple[int, int, int]]
"""Stretches of equal coefficients, as (start, length, coefficient)."""

dot = cast("Callable[[Iterable[int], Iterable[int]], int]", sumprod)
"""It is exact for integers, though its type says that it gives a float."""

_WORDS = {2: "H", 4: "I", 8: "Q"}
# Choosing a method would take about as long as this.
_QUICK_STEPS = 200
_STEPS_A_RUN = 20
_DIGIT_BITS = 30
_KARATSUBA_DIGITS = 70


def runs_of(coefficients: list[int]) -> Runs:
    runs, start = [], 0
    for coefficient, same in groupby(coefficients):
        length = len(list(same))
        if coefficient:
            runs.append((start, length, coefficient))
        start += length
    return runs


def product_steps(left_bits: int, right_bits: int) -> int:
    """The cost of multiplying two integers."""
    short, long = 1 + left_bits // _DIGIT_BITS, 1 + right_bits // _DIGIT_BITS
    if short > long:
        short, long = long, short
    if short > _KARATSUBA_DIGITS:
        halvings = (short // _KARATSUBA_DIGITS).bit_length()
        short = short * 3**halvings // 4**halvings
    return 1 + (short + 2) * long // 60


def times_runs(poly: list[int], runs: Runs, run: Run) -> list[int]:
    """Multiplying by a stretch of equal coefficients is a sliding sum, however long the stretch."""
    start, length, largest = runs[-1][0], runs[-1][1], max([coefficient for _, _, coefficient in runs])
    size = len(poly) + start + length - 1
    run.spend(size * len(runs) * (1 + product_steps(poly[len(poly) // 2].bit_length(), largest.bit_length())))
    sliding = {1: poly}
    result: list[int] = []
    for start, length, coefficient in runs:
        if length not in sliding:
            sums = list(accumulate(poly))
            sliding[length] = list(map(sub, sums + sums[-1:] * (length - 1), [0] * length + sums))
        term = sliding[length] if coefficient == 1 else list(map(mul, sliding[length], repeat(coefficient)))
        result += [0] * (start - len(result))
        shared = len(result) - start
        result[start:] = [*map(add, result[start:], term), *term[shared:]] if shared else term
    return result


def width_for(largest: int, exponent: int = 1, factor: int = 1) -> int:
    """The bytes that hold `largest ** exponent * factor`. The sizes that `struct` reads whole are preferred."""
    is_short = largest.bit_length() * exponent < 10_000
    bits = (
        (largest**exponent * factor).bit_length() if is_short else largest.bit_length() * exponent + factor.bit_length()
    )
    width = (bits + 7) // 8
    return width if width > 8 else 8 if width > 4 else 4 if width > 2 else 2


def packed(poly: list[int], width: int) -> int:
    """The polynomial at x = 256^width. One product of two such integers is then the product of the polynomials."""
    if width in _WORDS:
        return int.from_bytes(pack(f"<{len(poly)}{_WORDS[width]}", *poly), "little")
    return int.from_bytes(b"".join(map(int.to_bytes, reversed(poly), repeat(width))))


def unpacked(number: int, width: int, size: int) -> list[int]:
    if width in _WORDS:
        return list(unpack(f"<{size}{_WORDS[width]}", number.to_bytes(width * size, "little")))
    pieces = iter_unpack(f"{width}s", number.to_bytes(width * size))
    return list(starmap(int.from_bytes, pieces))[::-1]


def shifts_of(terms: Iterable[tuple[int, int]], width: int) -> dict[int, list[int]]:
    """A polynomial of few terms, given as (exponent, coefficient), ready for `times_shifts`."""
    shifts: dict[int, list[int]] = {}
    for exponent, coefficient in terms:
        shifts.setdefault(coefficient, []).append(8 * width * exponent)
    return shifts


def times_shifts(number: int, shifts: dict[int, list[int]]) -> int:
    """A packed polynomial times one of few terms, as a sum of shifted copies."""
    result = 0
    for coefficient, same in shifts.items():
        scaled = number if coefficient == 1 else number * coefficient
        for shift in same:
            result += scaled << shift
    return result


def shift_steps(terms: int, size: int, width: int, coefficient_bits: int) -> int:
    """The cost of `times_shifts`, for a result of that size."""
    return terms * (2 + size * width * (3 + coefficient_bits // _DIGIT_BITS) // 400)


def multiply(left: list[int], right: list[int], run: Run) -> list[int]:
    width, size = width_for(min(max(left) * sum(right), sum(left) * max(right))), len(left) + len(right) - 1
    whole = product_steps(8 * width * len(left), 8 * width * len(right))
    packing = size * (1 if width in _WORDS else 2)
    if whole + packing > _QUICK_STEPS:
        left_runs, right_runs = (sum(map(bool, map(itemgetter(0), groupby(each)))) for each in (left, right))
        if left_runs * (_STEPS_A_RUN + len(right)) < right_runs * (_STEPS_A_RUN + len(left)):
            left, right, right_runs = right, left, left_runs
        left_bits, right_bits = max(left).bit_length(), max(right).bit_length()
        shifting = shift_steps(len(right) - right.count(0), size, width, right_bits)
        if (
            right_runs * (_STEPS_A_RUN + len(left) * product_steps(left_bits, right_bits))
            <= min(whole, shifting) + packing
        ):
            return times_runs(left, runs_of(right), run)
        if shifting < whole:
            run.spend(shifting + packing + 3 * size)
            shifts = shifts_of(compress(enumerate(right), right), width)
            return unpacked(times_shifts(packed(left, width), shifts), width, size)
    run.spend(whole + packing + 3 * size)
    return unpacked(packed(left, width) * packed(right, width), width, size)


def binomial(miss: int, hit: int, count: int, run: Run) -> list[int]:
    """The coefficients of (miss + hit x)^count, where `miss` is not zero."""
    bits = (miss + hit).bit_length()
    run.spend((count + 1) * (6 + 2 * product_steps(bits * count, bits) + bits * count // 128))
    ways = [latest := miss**count]
    for k in range(1, count + 1):
        ways.append(latest := latest * (hit * (count + 1 - k)) // (miss * k))
    return ways


def uniform_power(sides: int, count: int, run: Run) -> list[int]:
    """The coefficients of ((1 − x^sides) / (1 − x))^count, which obey a three-term recurrence and are symmetric."""
    top = count * (sides - 1)
    run.spend((top + 1) * (6 + count * sides.bit_length() // 128))
    if count < 3:
        return [*range(1, sides), *range(sides, 0, -1)] if count == 2 else [1] * sides
    ways = [0] * sides + [1]
    latest, offset = 1, 1 - sides - count * sides
    for k in range(top // 2):
        latest = ((count + k) * latest + (k + offset) * ways[k + 1] + (top + sides - k) * ways[k]) // (k + 1)
        ways.append(latest)
    rising = ways[sides:]
    return rising + rising[top - len(rising) :: -1] if top else rising


def power(terms: list[tuple[int, int]], count: int, enough: int | None, run: Run) -> list[int]:
    """J. C. P. Miller's recurrence, for (exponent, coefficient) pairs that start at exponent 0.

    It stops early once the coefficients add up to `enough`. A short result is one power of a packed integer instead.
    """
    (_, first), *rest = terms
    degree, whole = terms[-1][0], sum([coefficient for _, coefficient in terms])
    bits = whole.bit_length()
    steps = (len(terms) + 1) * (1 + product_steps(bits * count, bits)) + bits * count // 128
    width, size = width_for(whole, count), degree * count + 1
    squaring = product_steps(4 * width * size, 4 * width * size) * 3 // 2
    shifting = count * shift_steps(len(terms), size // 2, width, bits)
    if enough is None and (packed_steps := min(squaring, shifting) + size) < steps * size:
        run.spend(packed_steps + 5 * size)
        shifts = shifts_of(terms, width)
        result = times_shifts(1, shifts) ** count if squaring < shifting else reduce(times_shifts, [shifts] * count, 1)
        return unpacked(result, width, size)
    run.spend(steps * (degree * count if enough is None else count))
    weighted = [(exponent, (count + 1) * exponent * coefficient, coefficient) for exponent, coefficient in rest]
    every = by_recurrence(weighted, first, first**count, degree * count)
    if enough is None:
        return list(every)
    ways, reached = [], 0
    for each in every:
        run.spend(steps)
        ways.append(each)
        if (reached := reached + each) >= enough:
            break
    return ways


def by_recurrence(terms: Sequence[tuple[int, int, int]], divisor: int, first: int, degree: int) -> Iterator[int]:
    """f(0) to f(degree), where k × divisor × f(k) is the sum of (a − k b) f(k − j) over the terms (j, a, b)."""
    weighted = [(-back, fixed, falling) for back, fixed, falling in terms]
    ways = [0] * (terms[-1][0] if terms else 0) + [first]
    yield first
    for k in range(1, degree + 1):
        total = 0
        for back, fixed, falling in weighted:
            total += (fixed - k * falling) * ways[back]
        ways.append(total := total // (k * divisor))
        yield total
