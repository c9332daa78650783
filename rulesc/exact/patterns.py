"""Sets and runs, mostly among like fair dice, by counting instead of by going face by face."""

from collections.abc import Collection, Sequence
from math import comb
from operator import mul, sub

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, weight_steps

_SCALE = 1024


def is_fair(die: Dist) -> bool:
    """Whether the faces are consecutive and equally likely, with none cut off."""
    weights = die.weights
    is_even = len(set(weights.values())) == 1 and die.is_exact
    return is_even and max(weights) - min(weights) + 1 == len(weights)


def _from_cumulative(at_most: Sequence[int], total: int) -> Dist:
    weights = map(sub, at_most, [0, *at_most])
    return Dist({value: weight for value, weight in enumerate(weights, 1) if weight}, total)


def largest_set(sides: int, number: int, run: Budget) -> Dist:
    """Rolls with no face more than m times are counted by the power of a cut exponential series (Miller's method)."""
    total = sides**number
    run.spend(number**3 * (2 + weight_steps(total)) // 2)
    factors = [[((sides + 1) * c - k) * comb(k, c) for c in range(1, k + 1)] for k in range(number + 1)]
    at_most = []
    for most in range(1, (number + 1) // 2):
        ways = [sides**k for k in range(most + 1)]
        for k in range(most + 1, number + 1):
            ways.append(sum(map(mul, factors[k], ways[: -most - 1 : -1])) // k)
        at_most.append(ways[number])
    # Only one face can show on more than half of the dice.
    tail, beyond = [], 0
    for most in range(number, len(at_most), -1):
        tail.append(total - beyond)
        beyond += sides * comb(number, most) * (sides - 1) ** (number - most)
    return _from_cumulative(at_most + tail[::-1], total)


def rare_set(groups: Sequence[tuple[Dist, int]], run: Budget) -> int | None:
    """The least size of set, if any, that is too rare to count. Some n dice would all have to match the first."""
    size = sum([number for _, number in groups])
    match = max([_SCALE * max(die.weights.values(), default=0) // die.total + 1 for die, _ in groups])
    run.spend(size * (4 + size // 8))
    sizes = range(2, size + 1)
    return next((n for n in sizes if comb(size, n) * match ** (n - 1) * run.precision * 4 < _SCALE ** (n - 1)), None)


def showing_exactly(widest: int, number: int, run: Budget) -> list[int]:
    """From one face up to so many, the rolls that show all of those faces and no other."""
    run.spend((widest * widest + number) * (1 + weight_steps(widest**number)))
    differences, onto = [k**number for k in range(widest + 1)], []
    for _ in range(widest):
        differences = list(map(sub, differences[1:], differences))
        onto.append(differences[0])
    return onto


def showing_by_largest_set(
    widest: int, numbers: Collection[int], caps: Sequence[int], run: Budget
) -> dict[int, Sequence[Sequence[int]]]:
    """By number of dice, and then of faces from none up, the rolls that show just those with no set above each cap.

    The last cap must allow any set.
    """
    if len(caps) == 1:
        return {n: [[ways] for ways in [int(not n), *showing_exactly(min(n, widest), n, run)]] for n in numbers}
    most, tables = max(numbers), []
    widest = min(widest, most)
    run.spend(len(caps) * widest * most * (4 + 2 * weight_steps(widest**most) ** 2))
    for cap in caps:
        table, mates = [[1] + [0] * most], [comb(n, cap) for n in range(most)]
        for faces in range(1, widest + 1):
            fewer, ways = table[-1], [0]
            # The last die starts a set or joins one, unless that one is full.
            for n in range(most):
                ways.append(faces * (fewer[n] + ways[n] - (mates[n] * fewer[n - cap] if n >= cap else 0)))
            table.append(ways)
        tables.append(table)
    by_faces = [list(zip(*rows, strict=True)) for rows in zip(*tables, strict=True)]
    return {n: [own[n] for own in by_faces[: n + 1]] for n in numbers}


def faces_shown(sides: int, number: int, run: Budget) -> Dist:
    """How many different faces come up."""
    onto = showing_exactly(min(sides, number), number, run)
    return Dist({k: comb(sides, k) * rolls for k, rolls in enumerate(onto, 1)}, sides**number, True)


def longest_run(sides: int, number: int, run: Budget) -> Dist:
    """Counts the sets of k faces with no run over m, times the rolls that show exactly those faces."""
    total, widest = sides**number, min(sides, number)
    run.spend(widest * widest * 20 * (1 + weight_steps(total) + widest // 16))
    onto = showing_exactly(widest, number, run)
    at_most = []
    for most in range(1, widest + 1):
        ways = 0
        for k, rolls in enumerate(onto, 1):
            sets = comb(sides, k)
            for j in range(1, k // (most + 1) + 1):
                sets += (-1) ** j * comb(sides - k + 1, j) * comb(sides - j * (most + 1), sides - k)
            ways += sets * rolls
        at_most.append(ways)
    return _from_cumulative(at_most, total)
