"""Reads a few like dice by listing each hand that they can show, which is quicker than a fold if there are few."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations_with_replacement, repeat
from math import comb
from operator import itemgetter
from typing import Any

from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist, from_outcomes, weight_steps
from rulesc.exact.views import OVER_FACES, View
from rulesc.ir.builtins import largest_set, longest_run
from rulesc.values import Pool, Value

OF_HAND: dict[str, Callable[[Any], Value]] = {
    "set": largest_set,
    "run": longest_run,
    "first": lambda dice: dice.count(max(dice, default=0)),
    "last": lambda dice: dice.count(min(dice, default=0)),
    "items": Pool,
}
_MOST_KEPT = 1_000


def are_few(sides: int, size: int, views: Sequence[View]) -> bool:
    """Each side of the comparison is a rough count of microseconds."""
    if size < 4 and sides <= 6:
        return True
    if any([view.kind == "items" and view.end - view.start == size for view in views]):
        return size < 100
    shaped = sum([view.kind != "sum" for view in views])
    folding = 80 + sides * (6 + size * size * (0.3 + 0.2 * shaped * shaped))
    return size < 10 and comb(sides + size - 1, size) * (0.5 + 0.1 * len(views) + 0.7 * shaped) < folding


def by_hands(die: Dist, size: int, views: Sequence[View], run: Budget) -> Dist:
    """The joint distribution of the views, as tuples."""
    total, count = die.total**size, comb(len(die.weights) + size - 1, size)
    run.spend(count * (OUTCOME_STEPS + weight_steps(total) + sum([2 + size // 2 + len(view.faces) for view in views])))
    # A pool is often read again with other scores, such as for each number that it has to beat.
    known: Any = run.memo.get((by_hands, die, size))
    if known is None:
        faces = sorted(die.weights, reverse=True)
        known = (
            faces,
            list(combinations_with_replacement(faces, size)),
            _ways([die.weights[f] for f in faces], size),
            {},
        )
        if count < _MOST_KEPT:
            run.memo[by_hands, die, size] = known
    faces, hands, ways, unscored = known
    columns = []
    for view in views:
        is_slow = view.kind in OF_HAND
        if is_slow and view not in unscored:
            unscored[view] = list(_column(view, faces, hands))
        columns.append(unscored[view] if is_slow else _column(view, faces, hands))
    return from_outcomes(zip(*columns, strict=True), ways, total)


def _ways(weights: list[int], size: int) -> list[int]:
    """The weight of each hand. One more die multiplies its orders by the dice held, over those that are like it."""
    hands = [(face, 1, weight) for face, weight in enumerate(weights)] if size else [(0, 0, 1)]
    for held in range(2, size + 1):
        longer = []
        for last, alike, ways in hands:
            ways *= held
            longer.append((last, alike + 1, ways * weights[last] // (alike + 1)))
            for face in range(last + 1, len(weights)):
                longer.append((face, 1, ways * weights[face]))
        hands = longer
    return [ways for _, _, ways in hands]


def _column(view: View, faces: list[int], hands: list[tuple[int, ...]]) -> Iterable[Value]:
    kind, start, end, score, cuts, named, *_ = view
    size = len(hands[0])
    if kind == "sum" and score:
        hands = list(combinations_with_replacement(list(map(score, faces)), size))
    if kind == "sum" and end - start == 1:
        return map(itemgetter(start), hands)
    if end - start < size:
        hands = list(map(itemgetter(slice(start, end)), hands))
    if view.gather and score:
        return [view.gather.of([score((face, hand.count)) for face in named]) for hand in hands]
    if kind not in OVER_FACES or not score:
        values: Iterable[Value] = map(sum if kind == "sum" else OF_HAND[kind], hands)
        return map(list(map(view.banded, range(size + 1))).__getitem__, values) if cuts else values
    scores = [
        map([score((face, count)) for count in range(size + 1)].__getitem__, map(tuple.count, hands, repeat(face)))
        for face in named
    ]
    return map(OVER_FACES[kind], zip(*scores, strict=True))
