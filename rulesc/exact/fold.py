"""Reads a pool in several ways at once, face by face, without ever listing its rolls.

The state after a face is the dice that are still to place, and a key with its row of weights.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, compress, groupby, repeat
from operator import add, itemgetter, mul
from typing import Any

from rulesc.exact.budget import Budget
from rulesc.exact.direction import descends
from rulesc.exact.laws import Dist, from_outcomes, weight_steps
from rulesc.exact.layout import SHAPE_MASK, Layout, Step
from rulesc.exact.rounding import RoundedDice
from rulesc.exact.supply import Groups, Kept, Layer, LikeDice, MixedDice, exact_supply, kinds_of
from rulesc.exact.varying import Varying
from rulesc.exact.views import IN_ORDER, View

_Faces = list[tuple[list[int], Sequence[int]]]
"""Groups of faces in the order in which they are passed, with how one die of each moves each sum."""
# For the memory that one more combination of dice takes.
_STATE_STEPS = 40
_BIT_PRODUCTS_A_STEP = 120_000
_LONGEST_UNROUNDED_BITS = 256
# Later faces have fewer dice left to place.
_FACES_FORESEEN = 6


def fold(groups: Groups, views: Sequence[View], run: Budget, is_cut: bool = False, draws: Sequence[Dist] = ()) -> Dist:
    """The joint distribution of the views, as tuples. A pool that `is_cut` off already loses a little more.

    With `draws`, as in a `Varying` pool, the views are of the largest pool that there can be.
    """
    return _Fold(Varying(groups, draws), views, run, is_cut).result()


def fold_within(bounds: Iterator[int], pool: Varying, views: Sequence[View], run: Budget, is_cut: bool) -> Dist | None:
    """Whenever it is on course to take more steps than one bound, it asks for the next, or else gives up."""
    try:
        return _Fold(pool, views, run, is_cut, bounds).result()
    except _TooSlow:
        return None


class _TooSlow(Exception):
    """The fold is on course to pass the last of its bounds."""


def _supply(pool: Varying, is_descending: bool, is_cut: bool, run: Budget) -> LikeDice | MixedDice:
    kinds = kinds_of(pool.groups, is_descending)
    bits = sum(
        [kind.rolled * kind.die.total.bit_length() for kind in kinds] + [each.total.bit_length() for each in pool.draws]
    )
    run.spend(2 + (bits >> 8) ** 2)
    if is_cut and bits > _LONGEST_UNROUNDED_BITS and all([kind.is_whole for kind in kinds]):
        return RoundedDice(kinds, pool.draws, run)
    return exact_supply(kinds, pool.draws, run)


class _Fold:
    def __init__(
        self, pool: Varying, views: Sequence[View], run: Budget, is_cut: bool, bounds: Iterator[int] | None = None
    ) -> None:
        groups, self.is_varying = pool.groups, bool(pool.draws)
        has_kept = any([type(die) is Kept for die, _ in groups])
        self.run, self.bounds, self.began = run, bounds, run.spent
        self.bound = next(bounds) if bounds else 0
        self.size = size = pool.size(max)
        sides = sum([len(die.weights) for die, _ in groups])
        for view in views:
            run.spend(2 * len(view.faces) * (size + 2) + (view.kind == "set") * sides * (view.end - view.start))
        partial = [view for view in views if view.end - view.start < size]
        descending = descends(views, pool, len(groups) > 1 or has_kept)
        self.views = views if descending else [view.flipped(size) for view in views]
        kinds = {view.kind for view in self.views}
        self.is_steady = "last" not in kinds and all([view.kind == "sum" for view in partial])
        """Whether all that depends on how many dice show a face does so alike at every rank."""
        self.is_free = not partial and not has_kept and kinds.isdisjoint(IN_ORDER)
        """Whether the faces may be passed in any order."""
        self.supply = _supply(pool, descending, is_cut, run)
        self.faces = faces = sorted({face for dist, _ in groups for face in dist.weights}, reverse=descending)
        if len(pool.draws) == 1 and self.is_free:
            # Kinds merge sooner if the faces that few of them have go first.
            faces.sort(key=lambda face: sum([face in die.weights for die, _ in groups]))
        self.layout = Layout(self.views, faces, size, self.supply.total, run)
        self.steps = self._steps()
        self._lanes: dict[int, tuple[list[int], list[Sequence[int]]]] = {}

    def result(self) -> Dist:
        supply, layout, finished = self.supply, self.layout, dict[int, int]()
        key, row = layout.start([faces[0] for faces, _ in self.steps])
        left, weight = supply.start([faces for faces, _ in self.steps])
        layer = {left: {key: row * weight}}
        if isinstance(supply, MixedDice) and (self.is_varying or type(supply) is RoundedDice):
            self._in_lanes(supply, layer, finished)
        else:
            for position in range(len(self.steps)):
                supply.advance()
                layer = self._advance(layer, finished, self._step(position, 0))
        # With no faces, nothing has been passed.
        outcomes, weights = layout.unpack(finished if self.steps or self.size else layer.get(left, {}))
        if not layout.shapes:
            found = Dist(dict(zip(outcomes, weights, strict=True)), supply.total)
        else:
            found = from_outcomes(outcomes, weights, supply.total)
        return supply.surely_within(found) if layout.best and type(supply) is RoundedDice else found

    def _in_lanes(self, supply: MixedDice, first: Layer, finished: dict[int, int]) -> None:
        """A pool that falls short of its largest size is ranked as if blanks lay above it.

        Until it has passed all windows that are counted from the top, it goes in a lane for the number of those blanks.
        """
        top = max([end for view in self.views for end in compress((view.start, view.end), view.from_top)], default=0)
        depth = max([view.depth(self.size) for view in self.views])
        lanes = {0: first}

        def regrouped(moves: Iterable[tuple[int, Any, dict[int, int], int]]) -> dict[int, Layer]:
            found: dict[int, Layer] = defaultdict(lambda: defaultdict(dict))
            so_far = self.run.spent - self.began
            for gap, left, rows, ways in moves:
                target = found[gap if gap and supply.placed(left) < top + gap else 0][left]
                self.run.spend(_STATE_STEPS * (not target))
                self.run.spend(sum([8 + (row.bit_length() >> (7 if ways > 1 else 10)) for row in rows.values()]))
                if self.bounds:
                    self._keep_within(self.bounds, so_far, position)
                for key, row in rows.items():
                    target[key] = target.get(key, 0) + row * ways
            return found

        for position in range(len(self.steps)):
            while supply.begin_draw(depth):
                lanes = regrouped(
                    (gap + blanks, after, rows, ways)
                    for gap, layer in lanes.items()
                    for left, rows in layer.items()
                    for blanks, ways, after in supply.drawn(left)
                )
                self._shorten(lanes)
            supply.advance()
            lanes = {gap: self._advance(layer, finished, self._step(position, gap)) for gap, layer in lanes.items()}
            if any(lanes):
                lanes = regrouped((gap, *state, 1) for gap, layer in lanes.items() for state in layer.items())
            self._shorten(lanes)

    def _shorten(self, lanes: dict[int, Layer]) -> None:
        if type(self.supply) is RoundedDice:
            self.supply.shorten(lanes.values(), self.layout)

    def _step(self, position: int, gap: int) -> Step:
        if gap not in self._lanes:
            reaches = self._reaches(gap)
            self.run.spend(len(reaches) + reaches[0] * weight_steps(self.supply.total) * 2)
            self._lanes[gap] = reaches, [each.view.lowered(gap).shown(0, reaches[0]) for each in self.layout.sums]
        (reaches, in_view), (faces, worth) = self._lanes[gap], self.steps[position]
        self.run.spend(10 + reaches[0] * (2 + 2 * len(worth)))
        passed: Any = repeat(0, reaches[0] + 1)
        for each, counts in zip(worth, in_view, strict=True):
            if each:
                passed = map(add, passed, map(mul, counts, repeat(each)))
        return Step(position, faces[0], gap, reaches[position], list(passed))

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

    def _reaches(self, gap: int) -> list[int]:
        """At each step, how many dice need placing. A sum needs no more once no face that is left adds to it."""
        ends = [each.view.lowered(gap).end for each in self.layout.sums]
        least = max([view.lowered(gap).end for view in self.views if view.kind != "sum"], default=0)
        own = [max([least, *compress(ends, worth)]) for _, worth in reversed(self.steps)]
        return list(accumulate(own, max))[::-1]

    def _keep_within(self, bounds: Iterator[int], earlier: int, position: int) -> None:
        """The next few faces may each cost as much as has been spent since the `earlier` steps."""
        foreseen = min(len(self.steps) - position, _FACES_FORESEEN)
        steps = earlier + (self.run.spent - self.began - earlier) * foreseen
        while steps > self.bound:
            before, bound = self.run.spent, next(bounds, None)
            if bound is None:
                raise _TooSlow
            self.bound, self.began = bound, self.began + self.run.spent - before

    def _advance(self, layer: Layer, finished: dict[int, int], step: Step) -> Layer:
        following: Layer = defaultdict(dict, {None: finished})
        run, layout, passed = self.run, self.layout, step.passed
        spacing, row_bits = layout.spacing, layout.row_bits
        last_mask = layout.best.after[step.position] if layout.best else 0
        steady = layout.by_count(step, 0) if self.is_steady else None
        so_far = run.spent - self.began
        for left, rows in layer.items():
            placed, splits = self.supply.splits(left, step.reach)
            ways_bits = splits[len(splits) // 2][1].bit_length() if splits else 0
            bits = sum(map(int.bit_length, rows.values())) + 3 * ways_bits
            run.spend(len(splits) * (6 + 2 * len(rows) + bits * (ways_bits + 120) // _BIT_PRODUCTS_A_STEP))
            if self.bounds:
                self._keep_within(self.bounds, so_far, step.position)
            grown = row = 0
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
            run.spend(grown * (3 + (max(row.bit_length(), bits // (len(rows) or 1)) >> 8)))
        del following[None]
        return following
