"""Reads a pool in several ways at once, face by face, without ever listing its rolls.

The state after a face is how many dice of each kind are still to place, and one integer. That integer packs a
digit for each running sum, above the number of the state that runs and kept dice have reached.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress, groupby, repeat
from math import comb, prod
from operator import itemgetter, sub
from typing import Any, NamedTuple

from rulesc.exact.best import Best
from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist, weight_steps
from rulesc.exact.vectors import Digits
from rulesc.values import Value, pool_of

Groups = Sequence[tuple[Dist, int]]
Left = tuple[int, ...]
_Layer = dict[Left | None, dict[int, int]]
_LONGEST_ROW_BITS = 200_000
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
    faces: Sequence[int] = ()


class _Step(NamedTuple):
    """Passing one face. Each sum and tally has its window, and what one die or each number of dice adds."""

    position: int
    face: int
    adjoins: bool
    reach: int
    sums: list[tuple[int, int, int]]
    tallies: list[tuple[int, int, list[int]]]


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
    return _best_face(OVER_FACES[view.kind], score, {face: score((face, 0)) for face in view.faces})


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
            fold.run.spend(30 + fold.size * fold.names_faces)
            fold.numbers[state] = len(fold.states)
            fold.states.append(state)
        self[number] = move = fold.numbers[state] - number
        return move


def fold(groups: Groups, views: Sequence[View], run: Budget) -> Dist:
    """The joint distribution of the views, as tuples."""
    return _Fold(groups, views, run).result()


def _by_count(view: View, faces: Sequence[int]) -> dict[int, Sequence[Value]]:
    """The score of each face for each number of dice that show it."""
    counts = range(view.end - view.start + 1)
    if view.score is None:
        return dict.fromkeys(faces, tuple([min(count, view.cap or count) for count in counts]))
    shown = set(faces)
    return {face: list(map(view.score, zip(repeat(face), counts if face in shown else [0]))) for face in view.faces}


class _Fold:
    def __init__(self, groups: Groups, views: Sequence[View], run: Budget) -> None:
        self.groups, self.run = groups, run
        self.size = size = sum([count for _, count in groups])
        run.spend(2 + (sum([count * dist.total.bit_length() for dist, count in groups]) >> 8) ** 2)
        run.spend(sum([2 * len(view.faces) * (size + 2) for view in views]))
        self.total = prod([dist.total**count for dist, count in groups])
        # Start from the end that the views are nearer to, since the dice beyond them need no placing.
        partial = [view for view in views if view.end - view.start < size]
        self.is_whole = not partial
        descending = not partial or max([view.end for view in partial]) <= size - min([view.start for view in partial])
        self.views = [
            view if descending else view._replace(start=size - view.end, end=size - view.start) for view in views
        ]
        self.faces = faces = sorted({face for dist, _ in groups for face in dist.weights}, reverse=descending)
        self.ranked, self.best = self._pick_best()
        self.sums = [view for view in self.views if view.kind == "sum"]
        self.tallies = [view for view in self.views if view.kind == "tally"]
        self.shaped = [view for view in self.views if view.kind not in ("sum", "tally") and view is not self.ranked]
        self.shapes = [_shape_of(view) for view in self.shaped]
        # A run only asks whether a face shows at all.
        self.windows = [(view.start, view.end, 1 if view.kind == "run" else view.cap or size) for view in self.shaped]
        self.states = [tuple([shape.first for shape in self.shapes])]
        self.numbers = {self.states[0]: 0}
        self.moves: dict[Any, _Moves] = {}
        self.names_faces = any([view.kind == "items" or view.kind in OVER_FACES for view in self.shaped])
        self.scores = [list(map(view.score, faces)) if view.score else faces for view in self.sums]
        self.tables = [_by_count(view, faces) for view in self.tallies]
        ends = [
            [pick(scores, default=0) * (view.end - view.start) for pick in (min, max)]
            for view, scores in zip(self.sums, self.scores, strict=True)
        ]
        self.digits = Digits(ends + [[sum(map(pick, each.values())) for pick in (min, max)] for each in self.tables])
        self.shift = _SHAPE_BITS if self.shapes else 0

    def _pick_best(self) -> tuple[View | None, Best | None]:
        """Of the views that take the best score of any face, the one that would otherwise make the most states."""
        found = [
            (view, Best(_by_count(view, self.faces), view.kind != "min", self.total))
            for view in self.views
            if view.kind in ("set", "max", "min") and self.faces
        ]
        fitting = [(view, best) for view, best in found if best.bits <= _LONGEST_ROW_BITS]
        return max(fitting, key=lambda pair: pair[1].bits) if fitting else (None, None)

    def result(self) -> Dist:
        steps = self._steps()
        first = self.best.start([faces[0] for faces, _ in steps]) if self.best else 1
        self.steps = 2 + weight_steps(self.total) ** 2 + (self.best.bits >> 10 if self.best else 0)
        places = [place << self.shift for place in self.digits.places[len(self.sums) :]]
        unshown = sum(
            [place * scores[0] for place, table in zip(places, self.tables, strict=True) for scores in table.values()]
        )
        unplaced = [sum(dist.weights.values()) for dist, _ in self.groups]
        layer: _Layer = {tuple([count for _, count in self.groups]): {unshown: first}}
        finished: dict[int, int] = {}
        previous = None
        for position, ((faces, worth), reach) in enumerate(zip(steps, self._reaches(steps), strict=True)):
            face, weights = faces[0], [sum(map(dist.weights.get, faces, repeat(0))) for dist, _ in self.groups]
            unplaced = list(map(sub, unplaced, weights))
            sums = [(view.start, view.end, each) for view, each in zip(self.sums, worth, strict=True) if each]
            tallies = [
                (view.start, view.end, [(score - table[face][0]) * place for score in table[face]])
                for view, table, place in zip(self.tallies, self.tables, places, strict=True)
                if face in table
            ]
            step = _Step(position, face, previous is not None and abs(face - previous) == 1, reach, sums, tallies)
            layer, previous = self._advance(layer, finished, step, weights, unplaced), face
        return self._unpack(finished if self.faces else layer.get((), {}))

    def _steps(self) -> list[tuple[list[int], Sequence[int]]]:
        """The faces in order, with what one die of each adds to each sum. Faces that add the same go together."""
        worths = [
            [score * place << self.shift for score in scores]
            for scores, place in zip(self.scores, self.digits.places, strict=False)
        ]
        pairs = list(zip(self.faces, zip(*worths, strict=True) if worths else repeat(()), strict=False))
        if worths and self.is_whole and all([view.kind not in ("run", "items") for view in self.views]):
            # The order is free, so the sums stay few for as long as they can.
            common = {worth: len(list(same)) for worth, same in groupby(sorted([worth for _, worth in pairs]))}
            pairs.sort(key=lambda pair: (-common[pair[1]], pair[1]))
        if len(self.sums) < len(self.views):
            return [([face], worth) for face, worth in pairs]
        return [([face for face, _ in same], worth) for worth, same in groupby(pairs, key=itemgetter(1))]

    def _reaches(self, steps: list[tuple[list[int], Sequence[int]]]) -> list[int]:
        """At each step, how many dice need placing. A sum needs no more once no face that is left adds to it."""
        reach, reaches = max([view.end for view in self.views if view.kind != "sum"], default=0), []
        for _, worth in reversed(steps):
            reach = max([reach, *[view.end for view in compress(self.sums, worth)]])
            reaches.append(reach)
        return reaches[::-1]

    def _advance(
        self, layer: _Layer, finished: dict[int, int], step: _Step, weights: Sequence[int], unplaced: Sequence[int]
    ) -> _Layer:
        following: _Layer = {None: finished}
        position, face, adjoins, reach, sums, tallies = step
        best, ranked = self.best, self.ranked
        whole_moves: dict[int, _Moves] = {}
        for left, keys in layer.items():
            assert left is not None
            placed = self.size - sum(left)
            splits = _splits(left, weights, unplaced, reach - placed if reach > placed else 0, self.run)
            self.run.spend(len(splits) * (8 + len(keys) * self.steps))
            items, mask = keys.items(), -1
            for count, ways, still_left in splits:
                reached, shift = placed + count, 0
                for start, end, each in sums:
                    if reached > start and placed < end:
                        shift += each * ((reached if reached < end else end) - (placed if placed > start else start))
                for start, end, shifts in tallies:
                    if reached > start and placed < end:
                        shift += shifts[(reached if reached < end else end) - (placed if placed > start else start)]
                if best and ranked:
                    start, end = ranked.start, ranked.end
                    shown = (reached if reached < end else end) - (placed if placed > start else start)
                    mask = masks[shown if shown > 0 else 0] if (masks := best.masks[position]) else -1
                    if still_left is None:
                        mask &= best.after[position]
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
                        target[key] = get(key, 0) + (weight & mask if best else weight) * ways
                else:
                    for key, weight in items:
                        key += shift
                        target[key] = get(key, 0) + (weight & mask if best else weight) * ways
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
        keys, weights, bests = list(finished), list(finished.values()), []
        if self.best:
            self.run.spend(len(keys) * 2 * len(self.best.values))
            spread = [(key, *pair) for key, row in finished.items() for pair in self.best.spread(row)]
            keys, bests, weights = ([each[column] for each in spread] for column in range(3))
        self.run.spend(len(keys) * (OUTCOME_STEPS + weight_steps(self.total)))
        digits = self.digits.columns([key >> self.shift for key in keys] if self.shift else keys, self.run)
        sums, tallies, shapes = iter(digits), iter(digits[len(self.sums) :]), enumerate(self.shapes)
        columns: list[list[Value]] = []
        for view in self.views:
            if view.kind in ("sum", "tally") or view is self.ranked:
                columns.append(bests if view is self.ranked else next(sums if view.kind == "sum" else tallies))
            else:
                position, shape = next(shapes)
                columns.append([shape.finish(self.states[key & _SHAPE_MASK][position]) for key in keys])
        outcomes: dict[Value, int] = {}
        for outcome, weight in zip(zip(*columns, strict=True), weights, strict=True):
            outcomes[outcome] = outcomes.get(outcome, 0) + weight
        return Dist(outcomes, self.total)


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
