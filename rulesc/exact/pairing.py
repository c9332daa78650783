"""Folds two pools over their faces together. The state is how many dice of each are placed, and the results so far."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from math import comb
from typing import Any, NamedTuple

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, Law, weight_steps
from rulesc.exact.pools import Bag
from rulesc.exact.supply import splits_of_like_dice
from rulesc.exact.vectors import gathered
from rulesc.exact.views import OVER_FACES
from rulesc.values import Value

Score = Callable[[Value], Value]
Gain = Callable[[int, int, int, int, int], Value]
"""From the face, the dice of each pool that are placed before it, and those of each that show it. `None` is no gain."""

_FEW_TOPS = 150


class Question(NamedTuple):
    """A loop over faces (`tally`, `max`, `min`) or `ranks`, or a sum over the dice of the `first` or `second` pool."""

    kind: str
    places: Sequence[int]
    score: Score


class _Side:
    """A pool of like dice, of which only the first `reach` need placing."""

    def __init__(self, die: Dist, size: int, reach: int) -> None:
        self.die, self.size, self.reach = die, size, reach
        self.unplaced = sum(die.weights.values())

    def pass_face(self, face: int, run: Budget) -> list[list[tuple[int, int]]]:
        """By how many dice are placed, how many more can show this face, each with its weight."""
        run.spend(self.reach**2 * (2 + weight_steps(self.die.total**self.size)))
        weight = self.die.weights.get(face, 0)
        self.unplaced -= weight
        splits = [splits_of_like_dice(self.size - n, weight, self.unplaced, self.reach - n) for n in range(self.reach)]
        return [*[[(count, ways) for count, ways, _ in each if ways] for each in splits], [(0, 1)]]

    def on_other_faces(self, placed: int) -> int:
        return 1 if placed == self.reach else int(self.unplaced ** (self.size - placed))


def paired(run: Budget, pools: Sequence[Law], questions: Sequence[Question]) -> Dist | None:
    """The law of the tuple of answers. There is none unless each pool is like dice, and has every rank."""
    dice = [each[0] for pool in pools if type(pool) is Bag and (each := pool.plain_dice()) and len(each) == 1]
    if len(dice) < 2:
        return None
    faces: set[int] = set()
    for kind, places, _ in questions:
        if not 0 < len(set(places)) == len(places) or not all([type(each) is int for each in places]):
            return None
        if kind == "ranks" and (min(places) < 1 or max(places) > min([size for _, size in dice])):
            return None
        faces.update(places if kind in OVER_FACES else [face for die, _ in dice for face in die.weights])
    ranks = [max(each.places) for each in questions if each.kind == "ranks"]
    has_sums = any([each.kind in ("first", "second") for each in questions])
    if ranks and has_sums and all([comb(len(die.weights) + max(ranks) - 1, max(ranks)) < _FEW_TOPS for die, _ in dice]):
        # Sums need every die placed, which is cheaper in each pool alone.
        return None
    last_rank = len(ranks) == len(questions) and max(ranks)
    sides = [_Side(die, size, last_rank or size) for die, size in dice]
    return _fold(sides, sorted(faces, reverse=True), questions, run)


def _gain(question: Question, reach: int) -> Gain:
    kind, places, score = question.kind, set(question.places), cache(question.score)
    if kind in OVER_FACES:
        return lambda face, i, j, m, n: score((face, m, n)) if face in places else None
    if kind != "ranks":
        return lambda face, i, j, m, n: (count := m if kind == "first" else n) and count * score(face)
    up_to = [0]
    for rank in range(1, reach + 1):
        up_to.append(up_to[-1] + (rank in places))

    def by_rank(face: int, i: int, j: int, m: int, n: int) -> Value:
        """A rank is settled by the highest face that reaches it in either pool."""
        settled, ahead, behind = up_to[i if i > j else j], up_to[i + m], up_to[j + n]
        ahead, behind, winner = (ahead, behind, 1) if ahead > behind else (behind, ahead, -1)
        tied = settled if settled > behind else behind
        return (tied - settled) * score(0) + (ahead - tied) * score(winner)

    return by_rank


def _fold(sides: list[_Side], faces: Sequence[int], questions: Sequence[Question], run: Budget) -> Dist:
    first, second = sides
    gains = [_gain(each, max(first.reach, second.reach)) for each in questions]
    gathers = [OVER_FACES.get(each.kind, sum) for each in questions]
    is_ranked = any([each.kind == "ranks" for each in questions])
    # Huge pools are refused before their weights are worked out.
    run.spend(sum([(side.size * side.die.total.bit_length() >> 8) ** 2 for side in sides]))
    total = first.die.total**first.size * second.die.total**second.size
    steps = 2 + weight_steps(total)
    answers: list[tuple[Value, ...]] = [(None,) * len(gains)]
    numbers = {answers[0]: 0}

    def moved(gained: tuple[Value, ...], number: int) -> int:
        run.spend(20)
        after = gathered(gathers, answers[number], gained)
        if after not in numbers:
            numbers[after] = len(answers)
            answers.append(after)
        return numbers[after]

    mover = cache(lambda *gained: cache(partial(moved, gained)))
    only = gains[0] if len(gains) == 1 else None
    layer: dict[tuple[int, int], dict[int, int]] = {(0, 0): {0: 1}}
    for face in faces:
        following: dict[tuple[int, int], dict[int, int]] = {}
        by_counts: dict[tuple[int, int], Any] = {}
        first_splits, second_splits = first.pass_face(face, run), second.pass_face(face, run)
        for (i, j), results in layer.items():
            run.spend(len(first_splits[i]) * len(second_splits[j]) * (4 + 4 * len(gains) + len(results) * steps))
            for m, first_ways in first_splits[i]:
                for n, second_ways in second_splits[j]:
                    target, ways = following.setdefault((i + m, j + n), {}), first_ways * second_ways
                    move: Any
                    if only:
                        move = mover(only(face, i, j, m, n))
                    elif is_ranked or not (move := by_counts.get((m, n))):
                        move = by_counts[m, n] = mover(*[each(face, i, j, m, n) for each in gains])
                    for number, weight in results.items():
                        number = move(number)
                        target[number] = target.get(number, 0) + weight * ways
        layer = following
    weights: dict[Value, int] = {}
    for (i, j), results in layer.items():
        if ways := first.on_other_faces(i) * second.on_other_faces(j):
            for number, weight in results.items():
                weights[answers[number]] = weights.get(answers[number], 0) + weight * ways
    return Dist(weights, total)
