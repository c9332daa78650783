"""Folds two pools over their faces together. The state is how many dice of each are placed, and the results so far."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import product
from math import comb
from typing import Any, NamedTuple

from rulesc.exact.bags import Bag
from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist, Law, weight_steps
from rulesc.exact.polynomials import unpacked, width_for
from rulesc.exact.supply import splits_of_like_dice
from rulesc.exact.vectors import gathered
from rulesc.exact.views import OVER_FACES
from rulesc.values import Value

Score = Callable[[Value], Value]
Gain = Callable[[int, int, int, int, int], Value]
"""From the face, the dice of each pool that are placed before it, and those of each that show it. `None` is no gain."""

_Layer = dict[tuple[int, ...], dict[int, int]]
_Splits = list[list[tuple[int, int]]]
_FEW_TOPS = 150
_MOST_SLOTS = 400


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

    def pass_face(self, face: int, run: Budget) -> _Splits:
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
        return lambda face, i, j, m, n: score((face, m, n)) if face in places else 0 if kind == "tally" else None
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


class _Answers:
    """Numbers the answers so far. Those to one question that adds up small scores lie side by side in a row instead."""

    def __init__(
        self, questions: Sequence[Question], ends: Sequence[tuple[int, int] | None], total: int, run: Budget
    ) -> None:
        self.run, self.width = run, width_for(total)
        self.gathers = [OVER_FACES.get(each.kind, sum) for each in questions]
        fitting = [
            (own[1] - own[0] + 1, n, own[0]) for n, own in enumerate(ends) if own and (own[1] - own[0]) < _MOST_SLOTS
        ]
        self.in_row: int | None
        self.slots, self.in_row, self.low = max(fitting, default=(1, None, 0))
        self.states: list[tuple[Value, ...]] = [(None,) * len(questions)]
        self.numbers = {self.states[0]: 0}
        self.first_row = 1 << 8 * self.width * -self.low
        self.effect = cache(self._effect)

    def _effect(self, *gained: Value) -> tuple[Callable[[int], int], int]:
        """How some gains change the number of a state, and the bits by which they shift its row."""
        others = tuple([None if n == self.in_row else each for n, each in enumerate(gained)])
        return cache(partial(self._moved, others)), 0 if self.in_row is None else 8 * self.width * gained[self.in_row]

    def _moved(self, gained: tuple[Value, ...], number: int) -> int:
        self.run.spend(20)
        after = gathered(self.gathers, self.states[number], gained)
        if after not in self.numbers:
            self.numbers[after] = len(self.states)
            self.states.append(after)
        return self.numbers[after]

    def weights(self, rows: dict[int, int]) -> dict[Value, int]:
        self.run.spend(len(rows) * self.slots * OUTCOME_STEPS)
        if (at := self.in_row) is None:
            return {self.states[number]: weight for number, weight in rows.items()}
        return {
            (*self.states[number][:at], value, *self.states[number][at + 1 :]): weight
            for number, row in rows.items()
            for value, weight in enumerate(unpacked(row, self.width, self.slots), self.low)
            if weight
        }


def _ends(question: Question, gain: Gain, sides: Sequence[_Side], faces: Sequence[int]) -> tuple[int, int] | None:
    """No sum of gains, whole or partial, lies outside of these."""
    first, second = sides
    if question.kind == "ranks":
        scores = [0, *[len(question.places) * question.score(winner) for winner in (-1, 0, 1)]]
        return min(scores), max(scores)
    if question.kind != "tally":
        return None
    counts = list(product(range(first.reach + 1), range(second.reach + 1)))
    tables = [[0, *[gain(face, 0, 0, m, n) for m, n in counts]] for face in faces]
    return sum(map(min, tables)), sum(map(max, tables))


def _fold(sides: list[_Side], faces: Sequence[int], questions: Sequence[Question], run: Budget) -> Dist:
    first, second = sides
    # Huge pools are refused before their weights are worked out.
    run.spend(sum([(side.size * side.die.total.bit_length() >> 8) ** 2 for side in sides]))
    run.spend(4 * len(faces) * (first.reach + 1) * (second.reach + 1) * len(questions))
    gains = [_gain(each, max(first.reach, second.reach)) for each in questions]
    total = first.die.total**first.size * second.die.total**second.size
    answers = _Answers(
        questions, [_ends(*pair, sides, faces) for pair in zip(questions, gains, strict=True)], total, run
    )
    ranked = [each.kind == "ranks" for each in questions]
    is_by_rank, has_ranks = all(ranked), any(ranked)
    steps = 2 + weight_steps(total) + answers.slots * answers.width // 200
    effects: dict[Any, dict[int, tuple[Callable[[int], int], int]]] = {}
    layer: _Layer = {(0, 0): {0: answers.first_row}}
    for face in faces:
        splits = first.pass_face(face, run), second.pass_face(face, run)
        following: _Layer = defaultdict(dict)
        if not is_by_rank:
            effects = {}
        for (side, placed, other, shown), rows in _trailing_moved(layer, splits, is_by_rank, steps, run).items():
            run.spend(len(splits[side][placed]) * (4 + len(rows) * steps))
            if (by_count := effects.get(key := (side, placed, other, shown) if has_ranks else shown)) is None:
                by_count = effects[key] = {}
            for count, ways in splits[side][placed]:
                if count not in by_count:
                    run.spend(10 * len(gains))
                    given = (other - shown, placed, shown, count) if side else (placed, other - shown, count, shown)
                    by_count[count] = answers.effect(*[gain(face, *given) for gain in gains])
                move, lift = by_count[count]
                target = following[(other, placed + count) if side else (placed + count, other)]
                for number, row in rows.items():
                    number, row = move(number), row * ways
                    if lift:
                        row = row << lift if lift > 0 else row >> -lift
                    target[number] = target[number] + row if number in target else row
        layer = following
    last: dict[int, int] = {}
    for (i, j), rows in layer.items():
        if ways := first.on_other_faces(i) * second.on_other_faces(j):
            for number, row in rows.items():
                last[number] = last.get(number, 0) + row * ways
    return Dist(answers.weights(last), total)


def _trailing_moved(layer: _Layer, splits: Sequence[_Splits], is_by_rank: bool, steps: int, run: Budget) -> _Layer:
    """Lets the pool with fewer dice placed show a face first. Ranks do not ask where it came from, so states merge.

    A state is then the pool that is still to move, its dice placed, the other's, and how many of those showed the face.
    """
    halfway: _Layer = defaultdict(dict)
    for (i, j), rows in layer.items():
        side, placed, other = (1, j, i) if is_by_rank and j > i else (0, i, j)
        run.spend(len(splits[1 - side][other]) * (3 + len(rows) * steps))
        for count, ways in splits[1 - side][other]:
            shown = count if not is_by_rank else other + count - min(other + count, placed)
            target = halfway[side, placed, other + count, shown]
            for number, row in rows.items():
                target[number] = target[number] + row * ways if number in target else row * ways
    return halfway
