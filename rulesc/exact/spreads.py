"""Sorts faces into classes, and counts the choices of faces by *spread*: how many of each class show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import comb
from typing import NamedTuple

from rulesc.exact.budget import Budget
from rulesc.exact.polynomials import packed, width_for
from rulesc.exact.varying import Varying
from rulesc.exact.views import Shapes, View
from rulesc.values import Value

ENDS = ("lowest", "highest")
_MOST_CLASSES = 8
_MOST_SCORES = 4
_MOST_SPREADS = 10_000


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


def is_like_a_total(scores: Iterable[int]) -> bool:
    """A fold packs such a sum into its rows, which no other way of reading a pool does as well."""
    return len(set(scores)) > _MOST_SCORES


def classes_of(pool: Varying, faces: Sequence[int], sums: Iterable[View], most: int, run: Budget) -> list[FaceClass]:
    """Faces are alike if each kind of die is as likely to show them, and each sum scores them the same.

    The classes come in the order in which dice are dealt to them. There are none if they would be too many.
    """
    scores = [list(map(view.score, faces)) if view.score else faces for view in sums]
    if any(map(is_like_a_total, scores)):
        return []
    weights = [list(map(die.weights.get, faces)) for die, _ in pool.groups]
    run.spend(len(faces) * (4 + len(scores) + len(weights)))
    alike = defaultdict[tuple[Value, ...], list[int]](list)
    for face, traits in zip(faces, zip(*scores, *weights, strict=True), strict=True):
        alike[traits].append(face)
    all_scores = [traits[: len(scores)] for traits in alike]

    def turn(item: tuple[tuple[int, ...], list[int]]) -> tuple[int, ...]:
        """States stay few if kinds of dice soon run out or merge, and if a low class with a sum of its own is last."""
        own_scores, own = item
        sides = [len(die.weights) for die, _ in pool.groups if own[0] in die.weights]
        has_own_sum = any(own_scores) and all_scores.count(own_scores) == 1 and own[-1] < faces[-1]
        return (0, len(sides), -own[-1]) if len(own) in sides else (1, has_own_sum, -own[-1])

    classes, place, items = [], 1, list(zip(all_scores, alike.values(), strict=True))
    for own_scores, own in sorted(items, key=turn) if len(items) <= _MOST_CLASSES else ():
        classes.append(FaceClass(own, own_scores, place, min(most, len(own))))
        place = classes[-1].next_place
    return classes if place <= _MOST_SPREADS else []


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
