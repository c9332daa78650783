"""Reads a pool in several ways at once, face by face, without ever listing its rolls.

The state after a face is the dice that are still to place, and a key with its row of weights.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, groupby, repeat
from operator import add, itemgetter, mul
from typing import Any

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, from_outcomes, weight_steps
from rulesc.exact.layout import SHAPE_MASK, Layout, Step
from rulesc.exact.rounding import RoundedDice
from rulesc.exact.supply import Groups, Kept, Layer, LikeDice, MixedDice, kinds_of
from rulesc.exact.views import IN_ORDER, View

_Faces = list[tuple[list[int], Sequence[int]]]
"""Groups of faces in the order in which they are passed, with how one die of each moves each sum."""
_FEW_LOWEST = 3
_BIT_PRODUCTS_A_STEP = 120_000
_LONGEST_UNROUNDED_BITS = 256


def fold(
    groups: Groups, views: Sequence[View], run: Budget, may_cut: bool = False, numbers: Dist | None = None
) -> Dist:
    """The joint distribution of the views, as tuples. If it `may_cut`, dice that are cut off lose a little more.

    With `numbers`, how many dice there are of each kind is left to chance, and the views are of the largest pool.
    """
    return _Fold(groups, views, run, may_cut, numbers).result()


def _supply(groups: Groups, numbers: Dist | None, descending: bool, may_cut: bool, run: Budget) -> LikeDice | MixedDice:
    kinds = kinds_of(groups, descending)
    bits = sum([kind.rolled * kind.die.total.bit_length() for kind in kinds])
    run.spend(2 + (bits >> 8) ** 2)
    is_long = bits + (numbers.total.bit_length() if numbers else 0) > _LONGEST_UNROUNDED_BITS
    if may_cut and is_long and all([kind.is_whole for kind in kinds]):
        return RoundedDice(kinds, numbers, run)
    if numbers or len(kinds) != 1 or not kinds[0].is_whole:
        return MixedDice(kinds, numbers, run)
    return LikeDice(*groups[0])


class _Fold:
    def __init__(self, groups: Groups, views: Sequence[View], run: Budget, may_cut: bool, numbers: Dist | None) -> None:
        self.run, self.is_mixed = run, len(groups) > 1 or any([type(die) is Kept for die, _ in groups])
        self.size = size = max(map(sum, numbers.weights)) if numbers else sum([count for _, count in groups])
        sides = sum([len(die.weights) for die, _ in groups])
        for view in views:
            run.spend(2 * len(view.faces) * (size + 2) + (view.kind == "set") * sides * (view.end - view.start))
        partial = [view for view in views if view.end - view.start < size]
        descending = bool(numbers) or self._descends(views, partial)
        self.views = views if descending else [view.flipped(size) for view in views]
        kinds = {view.kind for view in self.views}
        self.is_steady = "last" not in kinds and all([view.kind == "sum" for view in partial])
        """Whether all that depends on how many dice show a face does so alike at every rank."""
        self.is_free = not partial and kinds.isdisjoint(IN_ORDER)
        """Whether the views can take the faces in any order."""
        self.supply = _supply(groups, numbers, descending, may_cut, run)
        self.faces = faces = sorted({face for dist, _ in groups for face in dist.weights}, reverse=descending)
        if numbers and self.is_free:
            # Kinds merge sooner if the faces that few of them have go first.
            faces.sort(key=lambda face: sum([face in die.weights for die, _ in groups]))
        self.layout = Layout(self.views, faces, size, self.supply.total, run)

    def _descends(self, views: Sequence[View], partial: Sequence[View]) -> bool:
        """Start from the end that the views are nearer to, since the dice beyond them need no placing."""
        if not partial:
            return self.is_mixed or all([view.kind != "first" for view in views])
        from_below = self.size - min([view.start for view in partial])
        is_high = max([view.end for view in partial]) <= from_below
        wholes = {view.kind for view in views if view not in partial}
        if self.is_mixed:
            # Mixed dice become alike on the way down.
            return is_high or from_below > _FEW_LOWEST or bool(wholes)
        # If all need placing anyway, what is read last is not carried along.
        return is_high == (wholes <= {"sum"})

    def result(self) -> Dist:
        steps, supply, layout = self._steps(), self.supply, self.layout
        finished = self._pass(steps)
        outcomes, weights = layout.unpack(finished)
        if not layout.shapes:
            found = Dist(dict(zip(outcomes, weights, strict=True)), supply.total)
        else:
            found = from_outcomes(outcomes, weights, supply.total)
        return supply.surely_within(found) if layout.best and type(supply) is RoundedDice else found

    def _pass(self, steps: _Faces) -> dict[int, int]:
        """A pool short of its largest size is ranked as if blanks lay above it.

        Until it has passed all windows that are counted from the top, it goes in a lane for the number of those blanks.
        """
        supply, finished = self.supply, dict[int, int]()
        key, row = self.layout.start([faces[0] for faces, _ in steps])
        starts = supply.start([faces for faces, _ in steps])
        self.run.spend(len(starts) * (3 + (row.bit_length() >> 8)))
        top = max([end for view in self.views for end in compress((view.start, view.end), view.from_top)], default=0)
        layers: dict[int, Layer] = defaultdict(dict, {0: {}})
        for left, weight in starts.items():
            layers[top and supply.placed(left)][left] = {key: row * weight}
        lanes = {gap: self._lane(steps, gap) for gap in layers}
        for _ in steps:
            supply.advance()
            for gap, lane in lanes.items():
                if layers[gap] or not gap:
                    layers[gap] = self._advance(layers[gap], finished, next(lane))
                if gap:
                    self._move(layers[gap], layers[0], top + gap)
            if type(supply) is RoundedDice:
                supply.shorten(layers.values(), self.layout)
        return finished if self.size else finished or layers[0].get((), {})

    def _lane(self, steps: _Faces, gap: int) -> Iterator[Step]:
        reaches, previous = self._reaches(steps, gap), None
        self.run.spend(reaches[0] * weight_steps(self.supply.total) * 2)
        in_view = [each.view.lowered(gap).shown(0, reaches[0]) for each in self.layout.sums]
        for position, ((faces, worth), reach) in enumerate(zip(steps, reaches, strict=True)):
            passed: Any = repeat(0, reaches[0] + 1)
            for each, counts in zip(worth, in_view, strict=True):
                if each:
                    passed = map(add, passed, map(mul, counts, repeat(each)))
            adjoins, previous = previous is not None and abs(faces[0] - previous) == 1, faces[0]
            yield Step(position, faces[0], gap, adjoins, reach, list(passed))

    def _move(self, source: Layer, target: Layer, placed: int) -> None:
        """Merges the states that have placed so many dice into another layer."""
        for left in [left for left in source if self.supply.placed(left) >= placed]:
            rows = target[left]
            for key, row in source.pop(left).items():
                rows[key] = rows[key] + row if key in rows else row

    def _steps(self) -> _Faces:
        """Faces that add alike go together."""
        worths = [[score // each.stride * each.place for score in each.scores] for each in self.layout.sums]
        pairs = list(zip(self.faces, zip(*worths, strict=True) if worths else repeat(()), strict=False))
        if worths and self.is_free and type(self.supply) is LikeDice:
            # The sums stay few for as long as they can.
            common = {worth: len(list(same)) for worth, same in groupby(sorted([worth for _, worth in pairs]))}
            pairs.sort(key=lambda pair: (-common[pair[1]], pair[1]))
        if len(self.layout.sums) < len(self.views):
            return [([face], worth) for face, worth in pairs]
        return [([face for face, _ in same], worth) for worth, same in groupby(pairs, key=itemgetter(1))]

    def _reaches(self, steps: _Faces, gap: int) -> list[int]:
        """At each step, how many dice need placing. A sum needs no more once no face that is left adds to it."""
        ends = [each.view.lowered(gap).end for each in self.layout.sums]
        least = max([view.lowered(gap).end for view in self.views if view.kind != "sum"], default=0)
        own = [max([least, *compress(ends, worth)]) for _, worth in reversed(steps)]
        return list(accumulate(own, max))[::-1]

    def _advance(self, layer: Layer, finished: dict[int, int], step: Step) -> Layer:
        following: Layer = defaultdict(dict, {None: finished})
        run, layout, passed = self.run, self.layout, step.passed
        spacing, row_bits = layout.spacing, layout.row_bits
        last_mask = layout.best.after[step.position] if layout.best else 0
        steady = layout.by_count(step, 0) if self.is_steady else None
        for left, rows in layer.items():
            placed, splits = self.supply.splits(left, step.reach)
            ways_bits = splits[len(splits) // 2][1].bit_length() if splits else 0
            bits = sum(map(int.bit_length, rows.values())) + 3 * ways_bits
            run.spend(len(splits) * (6 + 2 * len(rows) + bits * (ways_bits + 120) // _BIT_PRODUCTS_A_STEP))
            grown = 0
            by_count, before, items = steady or layout.by_count(step, placed), passed[placed] - row_bits, rows.items()
            for count, ways, still_left in splits:
                move, mask, changes = by_count[count]
                shift, lift = divmod(move + passed[placed + count] - before, spacing)
                lift -= row_bits
                if still_left is None:
                    mask = mask & last_mask if mask else last_mask
                target = following[still_left]
                grown -= len(target)
                for key, row in items:
                    key += shift if changes is None else shift + changes[key & SHAPE_MASK]
                    row = (row & mask if mask else row) * ways
                    if lift:
                        row = row << lift if lift > 0 else row >> -lift
                    target[key] = target[key] + row if key in target else row
                grown += len(target)
            run.spend(grown * (3 + (max(row_bits, bits // (len(rows) or 1)) >> 8)))
        del following[None]
        return following
