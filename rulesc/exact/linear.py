"""Solves sparse linear equations exactly."""

from collections.abc import Hashable
from math import gcd, lcm

from rulesc.diagnostics import RulesError, error
from rulesc.exact.budget import Budget


class TooTangled(Exception):
    """Solving the equations exactly would take more work than the limit allows."""


def never_finishes(name: str) -> RulesError:
    message = f"`{name}` can go on calling itself for ever" if name else "this can go on for ever"
    return error("endless-recursion", message, hint="give it a case in which it stops, that the dice can always reach")


def solve[T: Hashable](
    scales: dict[T, int], rows: dict[T, dict[T, int]], constants: dict[T, int], run: Budget
) -> dict[T, tuple[int, int]] | None:
    """The x for which each scales[i] × x[i] is constants[i] plus the sum of rows[i][j] × x[j].

    Each is given as a numerator and a denominator. The arguments are used up.
    It gives up as soon as it is on course to pass the work limit.
    """
    readers: dict[T, dict[T, None]] = {unknown: {} for unknown in rows}
    for unknown, row in rows.items():
        for other in row:
            readers[other][unknown] = None
    order, eliminated = list(rows)[::-1], set()
    for unknown in order:
        row = rows[unknown]
        scales[unknown] = scale = scales[unknown] - row.pop(unknown, 0)
        if scale <= 0:
            return None
        eliminated.add(unknown)
        steps = 8 + (scale.bit_length() >> 6) ** 2
        waiting = [reader for reader in readers[unknown] if reader not in eliminated]
        # The later unknowns have longer numbers, but fewer others to be taken out of.
        if run.spent + steps * len(row) * len(waiting) * (len(order) - len(eliminated)) > run.work:
            raise TooTangled
        for reader in waiting:
            run.spend(steps * (3 + len(row) + len(rows[reader])))
            share = rows[reader].pop(unknown)
            mixed = {other: factor * scale for other, factor in rows[reader].items()}
            for other, factor in row.items():
                mixed[other] = mixed.get(other, 0) + share * factor
                readers[other][reader] = None
            own_scale, constant = scales[reader] * scale, constants[reader] * scale + share * constants[unknown]
            common = gcd(own_scale, *mixed.values(), constant)
            rows[reader] = {other: factor // common for other, factor in mixed.items()} if common > 1 else mixed
            scales[reader], constants[reader] = own_scale // common, constant // common
    found: dict[T, tuple[int, int]] = {}
    for unknown in reversed(order):
        row = rows[unknown]
        bottom = lcm(*[found[other][1] for other in row])
        run.spend((1 + len(row)) * (10 + (bottom.bit_length() >> 6) ** 2))
        top = constants[unknown] * bottom
        for other, factor in row.items():
            top += factor * found[other][0] * (bottom // found[other][1])
        common = gcd(top, bottom := bottom * scales[unknown])
        found[unknown] = top // common, bottom // common
    return found
