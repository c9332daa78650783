"""Deals the dice of a pool to classes of faces as planned, and follows their sums and their largest set.

For each size of set, a state has a row of weights by spread. Each is that of the rolls that show one choice of faces.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, zip_longest
from math import comb
from operator import itemgetter, sub

from rulesc.exact.patterns import showing_by_largest_set
from rulesc.exact.polynomials import dot, packed, width_for
from rulesc.exact.routes import Plan, Stage, State
from rulesc.exact.spreads import Half
from rulesc.values import Value

_Layer = dict[State, list[int]]
_Factors = list[Sequence[int]]
"""By size of set, and then by how many faces of a class show."""


def rolls_on_faces(plan: Plan, sums: Iterable[int], sets: Iterable[int]) -> Half:
    """The row of each spread has a weight for each outcome of the sums and sets, which are at those positions."""
    layer, choices = {plan.first: [plan.weight]}, [1]
    for stage in plan.stages:
        each = stage.faces
        choices = [comb(len(each.faces), shown) * own for shown in range(each.most + 1) for own in choices]
        layer = _advance(layer, stage, plan, choices)
    finished = [(key, rows) for (left, key), rows in layer.items() if left is None]
    found = [(key, size, row) for key, rows in finished for size, row in zip(plan.sizes, rows, strict=False) if row]
    plan.run.spend(plan.turning_steps(len(found)))
    columns: dict[int, Sequence[Value]] = {n: [size for _, size, _ in found] for n in sets}
    columns |= zip(sums, plan.digits.columns([key for key, _, _ in found], plan.run), strict=True)
    width, length = width_for(plan.total), len(choices) * plan.width
    by_outcome = [row.to_bytes(length, "little") for _, _, row in found]
    slots = [itemgetter(slice(start, start + width)) for start in range(0, length, plan.width)]
    return Half(columns, [int.from_bytes(b"".join(map(slot, by_outcome)), "little") for slot in slots], width)


def _advance(layer: _Layer, stage: Stage, plan: Plan, choices: Sequence[int]) -> _Layer:
    each, following = stage.faces, {}
    # Dice show the face of a class of one for certain.
    bits = plan.bits if len(each.faces) > 1 else 0
    factors, before = _factors(stage, plan, bits), _shortener(plan, plan.bits, stage.light, choices[: each.place])
    after = _shortener(plan, bits, stage.light, choices)
    shift = 8 * plan.width * each.place
    for state, routes in stage.routes.items():
        terms, carried, products = defaultdict[int, list[tuple[Sequence[int], int]]](list), 0, 0
        for dice, stop, sources, ways in routes:
            rows = before([dot(ways, own) for own in zip_longest(*map(layer.__getitem__, sources), fillvalue=0)])
            (exactly, within), smaller = factors[dice], 0
            carried += (len(rows) - rows.count(0)) * len(sources)
            # Either these dice make a larger set than the earlier ones, or they do not.
            for size, row in enumerate(rows + [0] * (stop - len(rows))):
                if smaller and size < stop and exactly[size]:
                    terms[size].append((exactly[size], smaller))
                if row:
                    smaller += row
                    if within[size]:
                        terms[size].append((within[size], row))
        rows = [0] * (max(terms, default=-1) + 1)
        for size, own in terms.items():
            own_factors, own_rows = zip(*own, strict=True)
            columns = list(zip_longest(*own_factors, fillvalue=0))
            products += sum([len(column) - column.count(0) for column in columns])
            for column in reversed(columns):
                rows[size] = (rows[size] << shift) + dot(column, own_rows)
        plan.run.spend(plan.stage_steps(each, len(routes), carried, products, len(terms)))
        following[state] = after(rows)
    return following


def _factors(stage: Stage, plan: Plan, bits: int) -> dict[int, tuple[_Factors, _Factors]]:
    """By number of dice in the class, the rolls whose largest set has each size, and those with none larger."""
    numbers = {route.dice for own in stage.routes.values() for route in own}
    sides, most, found = len(stage.faces.faces), max(numbers, default=0), {}
    caps = [size - 1 for size in plan.sizes[1:] if size <= most] + [most]
    for dice, by_shown in showing_by_largest_set(sides, numbers, caps, plan.run).items():
        plan.run.spend(len(caps) * (4 + 4 * len(by_shown)))
        if not stage.faces.most:
            choices = [comb(sides, shown) for shown in range(len(by_shown))]
            by_shown = [[dot(choices, ways) for ways in zip(*by_shown, strict=True)]]
        rolls = sides**dice if bits else 1
        exactly = [[(ways << bits) // rolls for ways in map(sub, own, [0, *own])] for own in by_shown]
        within = _by_size(map(accumulate, exactly))
        found[dice] = _by_size(exactly), within + within[-1:] * (len(plan.sizes) - len(within))
    return found


def _by_size(by_shown: Iterable[Iterable[int]]) -> _Factors:
    return [own if any(own) else () for own in zip(*by_shown, strict=True)]


def _shortener(plan: Plan, bits: int, light: int, choices: Sequence[int]) -> Callable[[list[int]], list[int]]:
    """Shifts the products of chances back, and drops the rows that are too light to count."""
    if not bits:
        return list
    full = (1 << plan.total.bit_length()) - 1
    floors = [max(0, (light // (len(choices) * each)).bit_length() - 1) for each in choices]
    kept, heavy = (
        packed([full] * len(choices), plan.width),
        packed([full >> n << n for n in floors], plan.width) << bits,
    )

    def shorten(rows: list[int]) -> list[int]:
        rows = [row >> bits & kept if row & heavy else 0 for row in rows]
        while rows and not rows[-1]:
            rows.pop()
        return rows

    return shorten
