"""Reads a pool in several ways at once, face by face, without ever listing its rolls.

The state after a face is how many dice of each kind are still to place, and one integer. That integer packs a
digit for each running sum, above the number of the state that sets, runs and kept dice have reached.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from math import comb, prod
from typing import Any, NamedTuple

from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist, weight_steps
from rulesc.values import Value, pool_of

Groups = Sequence[tuple[Dist, int]]
Left = tuple[int, ...]
OVER_FACES: dict[str, Callable[..., Value]] = {"tally": sum, "max": max, "min": min}
_SHAPE_BITS = 24
_SHAPE_MASK = (1 << _SHAPE_BITS) - 1


class View(NamedTuple):
    """One reading of the dice that rank from `start` up to `end`, highest first."""

    kind: str
    start: int
    end: int
    score: Callable[[Value], int] | None
    cap: int | None = None
    faces: tuple[int, ...] = ()


class _Shape(NamedTuple):
    first: Any
    step: Callable[[Any, int, int, bool], Any]
    """From the state, the face, how many dice show it, and whether it adjoins the face before."""
    finish: Callable[[Any], Value]


def _extend_run(state: tuple[int, int], face: int, count: int, adjoins: bool) -> tuple[int, int]:
    length = (state[1] + 1 if adjoins else 1) if count else 0
    return max(state[0], length), length


_SHAPES = {
    "set": _Shape(0, lambda best, face, count, adjoins: max(best, count), int),
    "run": _Shape((0, 0), _extend_run, lambda state: state[0]),
    "items": _Shape((), lambda kept, face, count, adjoins: kept + (face,) * count, pool_of),
}


def _shape_of(view: View) -> _Shape:
    if view.kind not in OVER_FACES or view.score is None:
        return _SHAPES[view.kind]
    score = cache(view.score)
    unshown = {face: score((face, 0)) for face in view.faces}
    if view.kind != "tally":
        return _best_face(OVER_FACES[view.kind], score, unshown)

    def step(so_far: int, face: int, count: int, adjoins: bool) -> int:
        return so_far + score((face, count)) - unshown[face] if count and face in unshown else so_far

    return _Shape(sum(unshown.values()), step, int)


def _best_face(pick: Callable[..., Value], score: Callable[[Value], Value], unshown: dict[int, Value]) -> _Shape:
    """The state is the best score of a face that shows, and those faces that would have beaten it by not showing."""

    def step(state: Value, face: int, count: int, adjoins: bool) -> Value:
        if not count or face not in unshown:
            return state
        best = pick([*state[0], score((face, count))])
        return (best,), tuple([each for each in (*state[1], face) if pick(best, unshown[each]) != best])

    return _Shape(((), ()), step, lambda state: pick([*state[0], *[unshown[f] for f in unshown if f not in state[1]]]))


class _Moves(dict[int, int]):
    """By state number, how far a face moves it. Worked out as states turn up."""

    def __init__(self, fold: _Fold, face: int, counts: Sequence[int], adjoins: bool) -> None:
        self.fold, self.face, self.counts, self.adjoins = fold, face, counts, adjoins

    def __missing__(self, number: int) -> int:
        fold = self.fold
        moved = zip(fold.shapes, fold.states[number], self.counts, strict=True)
        state = tuple([shape.step(old, self.face, count, self.adjoins) for shape, old, count in moved])
        if state not in fold.numbers:
            fold.run.spend(30 + fold.reach)
            fold.numbers[state] = len(fold.states)
            fold.states.append(state)
        self[number] = move = fold.numbers[state] - number
        return move


def fold(groups: Groups, views: Sequence[View], run: Budget) -> Dist:
    """The joint distribution of the views, as tuples."""
    return _Fold(groups, views, run).result()


class _Fold:
    def __init__(self, groups: Groups, views: Sequence[View], run: Budget) -> None:
        self.groups, self.run = groups, run
        self.size = size = sum([count for _, count in groups])
        # Start from the end that the views are nearer to, since the dice beyond them need no placing.
        descending = max([view.end for view in views]) <= size - min([view.start for view in views])
        self.views = (
            views if descending else [view._replace(start=size - view.end, end=size - view.start) for view in views]
        )
        self.reach = max([view.end for view in self.views])
        self.faces = sorted({face for dist, _ in groups for face in dist.weights}, reverse=descending)
        self.sums = [view for view in self.views if view.kind == "sum"]
        self.shaped = [view for view in self.views if view.kind != "sum"]
        self.shapes = [_shape_of(view) for view in self.shaped]
        # A run only asks whether a face shows at all.
        self.windows = [(view.start, view.end, 1 if view.kind == "run" else view.cap or size) for view in self.shaped]
        self.is_whole = all([view.end - view.start == size for view in views])
        self.states = [tuple([shape.first for shape in self.shapes])]
        self.numbers = {self.states[0]: 0}
        self.moves: dict[Any, _Moves] = {}
        self.names_faces = any(view.kind == "items" or view.kind in OVER_FACES for view in views)
        self.scores = [[view.score(face) for face in self.faces] if view.score else self.faces for view in self.sums]
        self.lows = [min(scores, default=0) for scores in self.scores]
        self.places = [1 << _SHAPE_BITS if self.shapes else 1]
        for view, scores, low in zip(self.sums, self.scores, self.lows, strict=True):
            self.places.append(self.places[-1] * ((max(scores, default=0) - low) * (view.end - view.start) + 1))

    def result(self) -> Dist:
        bits = sum([count * dist.total.bit_length() for dist, count in self.groups])
        self.steps = 2 + (bits >> 8) ** 2
        self.run.spend(self.steps)
        unplaced = [sum(dist.weights.values()) for dist, _ in self.groups]
        layer: dict[Left | None, dict[int, int]] = {tuple([count for _, count in self.groups]): {0: 1}}
        finished: dict[int, int] = {}
        previous = None
        for faces, worth in self._steps():
            weights = [sum([dist.weights.get(face, 0) for face in faces]) for dist, _ in self.groups]
            unplaced = [rest - weight for rest, weight in zip(unplaced, weights, strict=True)]
            adjoins = previous is not None and abs(faces[0] - previous) == 1
            layer = self._advance(layer, finished, (faces[0], worth, adjoins), weights, unplaced)
            previous = faces[0]
        return self._unpack(finished if self.faces else layer.get((), {}))

    def _steps(self) -> list[tuple[list[int], Sequence[int]]]:
        """The faces in order, with what one die of each adds to each sum. Faces that add the same go together."""
        worths = [
            [(score - low) * place for score in scores]
            for scores, low, place in zip(self.scores, self.lows, self.places, strict=False)
        ]
        pairs = [(face, [worth[position] for worth in worths]) for position, face in enumerate(self.faces)]
        if self.is_whole and all([view.kind in ("sum", "set") for view in self.views]):
            # The order is free, so the sums stay few for as long as they can.
            common = {worth: len(list(same)) for worth, same in groupby(sorted([tuple(each) for _, each in pairs]))}
            pairs.sort(key=lambda pair: (-common[tuple(pair[1])], pair[1]))
        if self.shapes:
            return [([face], worth) for face, worth in pairs]
        return [([face for face, _ in same], worth) for worth, same in groupby(pairs, key=lambda pair: pair[1])]

    def _advance(
        self,
        layer: dict[Left | None, dict[int, int]],
        finished: dict[int, int],
        step: tuple[int, Sequence[int], bool],
        weights: Sequence[int],
        unplaced: Sequence[int],
    ) -> dict[Left | None, dict[int, int]]:
        following: dict[Left | None, dict[int, int]] = {None: finished}
        face, worth, adjoins = step
        sums = [(view.start, view.end, each) for view, each in zip(self.sums, worth, strict=True) if each]
        whole_moves: dict[int, _Moves] = {}
        for left, keys in layer.items():
            assert left is not None
            placed = self.size - sum(left)
            splits = _splits(left, weights, unplaced, self.reach - placed, self.run)
            self.run.spend(len(splits) * (8 + len(keys) * self.steps))
            items = keys.items()
            for count, ways, still_left in splits:
                reached, shift = placed + count, 0
                for start, end, each in sums:
                    if reached > start and placed < end:
                        shift += each * ((reached if reached < end else end) - (placed if placed > start else start))
                if (target := following.get(still_left)) is None:
                    target = following[still_left] = {}
                get = target.get
                if self.shapes:
                    if (moves := whole_moves.get(count)) is None:
                        moves = self._moves(face, placed, reached, adjoins)
                        if self.is_whole:
                            whole_moves[count] = moves
                    for key, weight in items:
                        key += shift + moves[key & _SHAPE_MASK]
                        target[key] = get(key, 0) + weight * ways
                else:
                    for key, weight in items:
                        key += shift
                        target[key] = get(key, 0) + weight * ways
        del following[None]
        self.run.spend(sum(map(len, following.values())) * 2)
        return following

    def _moves(self, face: int, placed: int, reached: int, adjoins: bool) -> _Moves:
        counts = [max(0, min(min(reached, end) - max(placed, start), most)) for start, end, most in self.windows]
        key = (self.names_faces and face, adjoins, *counts)
        if (moves := self.moves.get(key)) is None:
            moves = self.moves[key] = _Moves(self, face, counts, adjoins)
        return moves

    def _unpack(self, finished: dict[int, int]) -> Dist:
        total = prod([dist.total**count for dist, count in self.groups])
        self.run.spend(len(finished) * (OUTCOME_STEPS + 2 * len(self.views) + weight_steps(total)))
        digits = iter(zip(self.lows, self.places, self.places[1:], strict=False))
        shapes = iter(enumerate(self.shapes))
        columns: list[list[Value]] = []
        for view in self.views:
            if view.kind == "sum":
                low, place, next_place = next(digits)
                base = low * (view.end - view.start)
                columns.append([key % next_place // place + base for key in finished])
            else:
                position, shape = next(shapes)
                columns.append([shape.finish(self.states[key & _SHAPE_MASK][position]) for key in finished])
        outcomes: dict[Value, int] = {}
        for outcome, weight in zip(zip(*columns, strict=True), finished.values(), strict=True):
            outcomes[outcome] = outcomes.get(outcome, 0) + weight
        return Dist(outcomes, total)


def _splits(
    left: Left, weights: Sequence[int], unplaced: Sequence[int], needed: int, run: Budget
) -> list[tuple[int, int, Left | None]]:
    """The ways in which the dice left can show a face: how many do, their weight, and the dice left after.

    All the ways that place the `needed` dice count as one, with nothing left: the others may then show anything lower.
    """
    if len(left) == 1:
        return splits_of_like_dice(left[0], weights[0], unplaced[0], needed)
    partial: list[tuple[int, int, Left]] = [(0, 1, ())]
    for number, weight, rest in zip(left, weights, unplaced, strict=True):
        counts = range(number if not rest else 0, min(number if weight else 0, needed - 1) + 1)
        run.spend(3 * len(partial) * len(counts))
        options = [(count, comb(number, count) * weight**count, (number - count,)) for count in counts]
        partial = [
            (so_far + count, ways * more_ways, before + after)
            for so_far, ways, before in partial
            for count, more_ways, after in options
            if so_far + count < needed
        ]
    completing = prod([(weight + rest) ** number for number, weight, rest in zip(left, weights, unplaced, strict=True)])
    for _, ways, after in partial:
        completing -= ways * prod(map(pow, unplaced, after))
    return [*partial, (max(needed, 0), completing, None)] if completing else list(partial)


def splits_of_like_dice(number: int, weight: int, rest: int, needed: int) -> list[tuple[int, int, Left | None]]:
    splits: list[tuple[int, int, Left | None]] = []
    ways, completing = 1, (weight + rest) ** number
    for count in range(needed if rest else 0):
        splits.append((count, ways, (number - count,)))
        if needed < number:
            completing -= ways * rest ** (number - count)
        ways = ways * (number - count) // (count + 1) * weight
    splits.append((needed, ways if rest and needed == number else completing, None))
    return splits
