"""The two halves of reading a pool by classes of faces. Each is given by *spread*: how many of each class show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from math import comb, prod
from operator import add, mul
from typing import NamedTuple

from rulesc.exact.budget import Budget
from rulesc.exact.fold import fold
from rulesc.exact.laws import Dist, rounded, weight_steps
from rulesc.exact.patterns import showing_by_largest_set
from rulesc.exact.polynomials import packed, width_for
from rulesc.exact.varying import Varying, likely
from rulesc.exact.views import Shapes, View
from rulesc.values import Value

ENDS = ("lowest", "highest")
_Layer = dict[tuple[int, ...], dict[int, list[int]]]
_SPARE_BITS = 26


class FaceClass(NamedTuple):
    faces: list[int]
    scores: Sequence[int]
    """What one die of it adds to each sum."""
    place: int
    """How many of its faces show is a digit of the spread, at this place."""
    most: int
    """The highest such digit. It is 0 if no view asks which faces show."""

    @property
    def next_place(self) -> int:
        return self.place * (self.most + 1)


class Half(NamedTuple):
    columns: dict[int, Sequence[Value]]
    """By the position of a view, what it reads in each outcome."""
    rows: Sequence[int]
    width: int


def classes_of(pool: Varying, faces: Sequence[int], sums: Iterable[View], most: int, run: Budget) -> list[FaceClass]:
    """Faces are alike if each kind of die is as likely to show them, and each sum scores them the same."""
    scores = [list(map(view.score, faces)) if view.score else faces for view in sums]
    weights = [list(map(die.weights.get, faces)) for die, _ in pool.groups]
    run.spend(len(faces) * (4 + len(scores) + len(weights)))
    alike = defaultdict[tuple[Value, ...], list[int]](list)
    for face, traits in zip(faces, zip(*scores, *weights, strict=True), strict=True):
        alike[traits].append(face)
    classes, place = [], 1
    for traits, own in sorted(alike.items(), key=lambda pair: len(pair[1])):
        classes.append(FaceClass(own, traits[: len(scores)], place, min(most, len(own))))
        place = classes[-1].next_place
    return classes


def dice_by_class(pool: Varying, classes: Sequence[FaceClass], run: Budget, may_cut: bool) -> Dist:
    """For each number of dice in each class, the weight of any one way for them to show its faces."""
    if len(pool.groups) == len(classes) == 1 and not pool.draws:
        ((die, size),) = pool.groups
        return Dist({(size,): max(die.weights.values()) ** size}, die.total**size)
    counts = [View("sum", 0, pool.size(max), set(each.faces).__contains__) for each in classes]
    law = fold(pool.groups, counts, run, may_cut, pool.draws)
    law = likely(law, run) if may_cut else law
    run.spend(len(law.weights) * (10 + 3 * len(classes) + weight_steps(law.total) ** 2))
    ways = {numbers: prod(map(pow, [len(each.faces) for each in classes], numbers)) for numbers in law.weights}
    if may_cut:
        law = rounded(law, max(ways.values(), default=1) * run.precision << _SPARE_BITS)
    return Dist({numbers: weight // ways[numbers] for numbers, weight in law.weights.items()}, law.total)


def choices_of_faces(classes: Sequence[FaceClass], views: dict[int, View], size: int, run: Budget) -> Half:
    """The row of each outcome has, for each spread, how many choices of faces lead to it."""
    ends = {n: view for n, view in views.items() if view.kind in ENDS}
    others, kinds = {n: view for n, view in views.items() if n not in ends}, {view.kind for view in ends.values()}
    homes = {face: n for n, each in enumerate(classes) for face in each.faces}
    # The last face that shows need not be carried along, as the first must.
    faces = sorted(homes, reverse=kinds == {"lowest"})
    width = width_for(comb(len(faces), min(size, len(faces) // 2)))
    masks, shapes = _masks(classes, size, width, run), Shapes(list(others.values()), faces, size, run)
    rows: dict[tuple[int | None, int], int] = {(None if len(kinds) > 1 else 0, 0): 1}
    ended = defaultdict[tuple[Value, int, int], int](int)
    for position, face in enumerate(faces):
        run.spend(len(rows) * (12 + 12 * bool(ends)) + (sum(map(int.bit_length, rows.values())) >> 8))
        unshown, shown = shapes.moves(face, position, 0, 1, 0) if others else [{0: 0}] * 2
        mask, shift = masks[homes[face]], 8 * width * classes[homes[face]].place
        following = defaultdict[tuple[int | None, int], int](int)
        for (first, state), row in rows.items():
            following[first, state + unshown[state]] += row
            if row := (row & mask) << shift:
                first, state = face if first is None else first, state + shown[state]
                following[first, state] += row
                if ends:
                    ended[first, face, state] += row
        rows = following
    columns = dict[int, Sequence[Value]](
        zip(others, shapes.columns([key[-1] for key in (ended if ends else rows)]), strict=True)
    )
    for n, view in ends.items():
        scores = {face: int(view.score(face) if view.score else face) for face in faces}
        columns[n] = [scores[first if len(kinds) > 1 and view.kind == "lowest" else last] for first, last, _ in ended]
    return Half(columns, list((ended if ends else rows).values()), width)


def _masks(classes: Sequence[FaceClass], size: int, width: int, run: Budget) -> list[int]:
    """For each class, the slots of the spreads to which one more of its faces can be added."""
    spreads, full = range(classes[-1].next_place), (1 << 8 * width) - 1
    run.spend(len(spreads) * len(classes) * (4 + width // 8))
    digits = [[spread // each.place % (each.most + 1) for spread in spreads] for each in classes]
    totals = list(map(sum, zip(*digits, strict=True)))
    return [
        packed([full * (digit < each.most and total < size) for digit, total in zip(own, totals, strict=True)], width)
        for each, own in zip(classes, digits, strict=True)
    ]


def rolls_on_faces(
    classes: Sequence[FaceClass], numbers: Dist, sums: Sequence[int], sets: dict[int, View], run: Budget
) -> Half:
    """The row of each spread has, for each outcome, the weight of the rolls that show one such choice of faces."""
    most = max(chain.from_iterable(numbers.weights), default=0)
    sizes = sorted({view.banded(size) for view in sets.values() for size in range(most + 1)}) or [0]
    caps = [size - 1 for size in sizes[1:]] + [most]
    layer = _capped(classes, numbers, caps, run)
    width, slots, nothing = width_for(numbers.total), len(layer) * len(caps), [0] * len(caps)
    run.spend(classes[-1].next_place * (10 + slots * (2 + weight_steps(numbers.total))))
    rows = []
    for spread in range(classes[-1].next_place):
        by_cap = zip(*[by_spread.get(spread, nothing) for by_spread in layer.values()], strict=True)
        row = packed(list(chain.from_iterable(by_cap)), width)
        rows.append((row - (row << 8 * width * len(layer))) & (1 << 8 * width * slots) - 1)
    columns: dict[int, Sequence[Value]] = {n: [size for size in sizes for _ in layer] for n in sets}
    columns |= {n: [totals[own] for totals in layer] * len(caps) for own, n in enumerate(sums)}
    return Half(columns, rows, width)


def _capped(classes: Sequence[FaceClass], numbers: Dist, caps: Sequence[int], run: Budget) -> _Layer:
    """By the sums and the spread, the weight of the rolls with no set above each cap."""
    scores, steps = list(zip(*[each.scores for each in classes], strict=True)), 2 + weight_steps(numbers.total)
    showing = showing_by_largest_set(len(classes[-1].faces), set(chain(*numbers.weights)), caps, run)
    # A key starts with the dice of the classes that are still to come.
    layer: _Layer = {
        (*dice, *[sum(map(mul, dice, own)) for own in scores]): {0: [weight] * len(caps)}
        for dice, weight in numbers.weights.items()
    }
    for each in classes:
        options = {dice: showing[dice][: len(each.faces) + 1] for dice in {key[0] for key in layer}}
        if not each.most:
            run.spend(sum(map(len, options.values())) * len(caps) * steps)
            options = {dice: [_on_any_faces(own, len(each.faces))] for dice, own in options.items()}
        following: _Layer = defaultdict(dict)
        for key, by_spread in layer.items():
            target = following[key[1:]]
            run.spend(10 + len(by_spread) * len(options[key[0]]) * (8 + len(caps) * steps))
            for count, ways in enumerate(options[key[0]]):
                for spread, weights in by_spread.items() if ways[-1] else ():
                    more, spread = map(mul, weights, ways), spread + count * each.place
                    target[spread] = list(map(add, target[spread], more) if spread in target else more)
        layer = following
    return layer


def _on_any_faces(by_count: Sequence[Sequence[int]], sides: int) -> list[int]:
    choices = [comb(sides, count) for count in range(len(by_count))]
    return [sum(map(mul, choices, ways)) for ways in zip(*by_count, strict=True)]
