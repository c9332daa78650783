"""Reads a pool in several ways at once, face by face, without ever listing its rolls.

The state after a face is the dice that are still to place, and a key. The key packs a digit for each running sum,
above the number of the state that runs and kept dice have reached. Sums that take most values in their range are left
out of it: the weights of all their values lie side by side in one integer, a *row*, so that adding to them is a shift.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, chain, compress, groupby, repeat
from math import comb, gcd, prod
from operator import add, itemgetter, mul
from typing import Any, NamedTuple

from rulesc.exact.best import Best
from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist, from_outcomes, weight_steps
from rulesc.exact.polynomials import unpacked, width_for
from rulesc.exact.supply import CutDice, Groups, Kept, LikeDice, supply_of
from rulesc.exact.vectors import Digits
from rulesc.exact.views import IN_ORDER, Moves, Shapes, View
from rulesc.values import Value

_Layer = dict[Any, dict[int, int]]
_LONGEST_ROW_BYTES = 25_000
_SHORT_ROW_BYTES = 2_000
_SLOTS_A_VALUE = 6
_SHAPE_BITS = 24
_SHAPE_MASK = (1 << _SHAPE_BITS) - 1
_FEW_LOWEST = 3
_BIT_PRODUCTS_A_STEP = 120_000


class _Sum:
    """A view that adds up scores: of each die by its face, or of each face by how many dice show it."""

    place = 0
    """What a score of `stride` adds to a move."""

    def __init__(self, view: View, faces: Sequence[int]) -> None:
        self.view, length = view, view.end - view.start
        if view.kind == "sum":
            self.scores: Any = list(map(view.score, faces)) if view.score else faces
            values, self.first = set(self.scores), 0
            low, high = min(0, min(values, default=0)) * length, max(0, max(values, default=0)) * length
            self.most_values = comb(length + len(values), length) if length < 20 or len(values) < 5 else high - low
        else:
            self.scores = view.by_count(faces)
            tables = self.scores.values()
            values, self.first = set().union(*tables), sum(map(itemgetter(0), tables))
            low, high = sum(map(min, tables)), sum(map(max, tables))
            self.most_values = prod([len(set(table)) for table in tables])
        self.stride, self.low, self.high = gcd(*values) or 1, low, high
        self.parts = [self]
        """With the sums that have joined it."""

    def take_in(self, other: _Sum) -> None:
        times = other.view.joins
        other.scores = [score * times for score in other.scores]
        low, high = sorted([other.low * times, other.high * times])
        self.low, self.high, self.stride = self.low + low, self.high + high, gcd(self.stride, other.stride)
        self.most_values *= other.most_values
        self.parts.append(other)

    @property
    def ends(self) -> tuple[int, int]:
        return self.low // self.stride, self.high // self.stride

    @property
    def slots(self) -> int:
        return (self.high - self.low) // self.stride + 1


class _Step(NamedTuple):
    position: int
    face: int
    gap: int
    """How many dice the pool falls short of its largest size, while that matters."""
    adjoins: bool
    reach: int
    """How many dice need placing."""
    passed: Sequence[int]
    """By rank, the move of the sums if every die before that rank showed this face."""


def fold(
    groups: Groups, views: Sequence[View], run: Budget, may_cut: bool = False, numbers: Dist | None = None
) -> Dist:
    """The joint distribution of the views, as tuples. If it `may_cut`, dice that are cut off lose a little more.

    With `numbers`, how many dice there are of each kind is left to chance, and the views are of the largest pool.
    """
    return _Fold(groups, views, run, may_cut, numbers).result()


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
        self.supply = supply_of(groups, numbers, descending, may_cut, run)
        self.width, self.roundings = width_for(self.supply.total), 0
        self.faces = faces = sorted({face for dist, _ in groups for face in dist.weights}, reverse=descending)
        if numbers and self.is_free:
            # Kinds merge sooner if the faces that few of them have go first.
            faces.sort(key=lambda face: sum([face in die.weights for die, _ in groups]))
        self.ranked, self.best = self._pick_best()
        sums = [_Sum(view, faces) for view in self.views if view.kind in ("sum", "tally")]
        self.sums = [each for each in sums if each.view.kind == "sum"]
        self.tallies = [each for each in sums if each.view.kind == "tally"]
        shaped = [view for view in self.views if view.kind not in ("sum", "tally") and view is not self.ranked]
        self.shapes = Shapes(shaped, size, run) if shaped else None
        digits: list[_Sum] = []
        for each in sums:
            if each.view.joins:
                digits[-1].take_in(each)
            else:
                digits.append(each)
        self._lay_out(digits)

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

    def _pick_best(self) -> tuple[View | None, Best | None]:
        """Of the views that take the best score of any face, the one that would otherwise make the most states."""
        found = [
            (view, best)
            for view in self.views
            if view.kind in ("set", "max", "min") and self.faces
            if len((best := Best(view.by_count(self.faces), view.kind != "min")).values) * self.width
            <= _LONGEST_ROW_BYTES
        ]
        return max(found, key=lambda pair: len(pair[1].values)) if found else (None, None)

    def _lay_out(self, sums: list[_Sum]) -> None:
        """A move is one number: what is added to the key, times `spacing`, plus the bits that the row is shifted by."""
        self.in_row, self.in_key = list[_Sum](), list[_Sum]()
        self.slots, self.copies = 1, len(self.best.values) if self.best else 1
        for each in sorted(sums, key=lambda each: -each.slots):
            room = _SHORT_ROW_BYTES if self.slots * self.copies > 1 else _LONGEST_ROW_BYTES
            fits = self.slots * self.copies * each.slots * self.width <= room
            if fits and each.slots <= _SLOTS_A_VALUE * each.most_values:
                self.in_row.append(each)
                self.slots *= each.slots
            else:
                self.in_key.append(each)
        self.row_digits, self.key_digits = (Digits([each.ends for each in some]) for some in (self.in_row, self.in_key))
        self.row_bits = 8 * self.width * self.slots
        self.spacing, self.key_shift = 2 * self.row_bits, _SHAPE_BITS if self.shapes else 0
        for each, place in zip(self.in_row, self.row_digits.places, strict=True):
            each.place = place * 8 * self.width
        for each, place in zip(self.in_key, self.key_digits.places, strict=True):
            each.place = place * self.spacing << self.key_shift
        for each in sums:
            for part in each.parts:
                part.place, part.stride = each.place, each.stride

    def result(self) -> Dist:
        steps = self._steps()
        row = 1 << sum([(each.first // each.stride - each.ends[0]) * each.place for each in self.in_row])
        key = sum([each.first // each.stride * each.place for each in self.in_key]) // self.spacing
        if self.best:
            row = self.best.start([faces[0] for faces, _ in steps], row, self.row_bits // 8)
        starts = self.supply.start([faces for faces, _ in steps])
        self.run.spend(len(starts) * (3 + (row.bit_length() >> 8)))
        # A pool that falls short is ranked as if blanks lay above it, until no window that starts at its top is open.
        top = max([end for view in self.views for end in compress((view.start, view.end), view.from_top)], default=0)
        layers: dict[int, _Layer] = defaultdict(dict, {0: {}})
        for left, weight in starts.items():
            layers[top and self.supply.placed(left)][left] = {key: row * weight}
        lanes, finished = {gap: self._lane(steps, gap) for gap in layers}, dict[int, int]()
        for _ in steps:
            self.supply.advance()
            layers = {
                gap: self._advance(layer, finished, next(lanes[gap]))
                for gap, layer in layers.items()
                if layer or not gap
            }
            for gap in layers.keys() - {0}:
                self._move(layers[gap], layers[0], top + gap)
            if type(self.supply) is CutDice:
                self._round(layers.values(), self.supply)
        return self._unpack(finished if self.size else finished or layers[0].get((), {}))

    def _lane(self, steps: list[tuple[list[int], Sequence[int]]], gap: int) -> Iterator[_Step]:
        reaches, previous = self._reaches(steps, gap), None
        self.run.spend(reaches[0] * weight_steps(self.supply.total) * 2)
        in_view = [each.view.lowered(gap).shown(0, reaches[0]) for each in self.sums]
        for position, ((faces, worth), reach) in enumerate(zip(steps, reaches, strict=True)):
            passed: Any = repeat(0, reaches[0] + 1)
            for each, counts in zip(worth, in_view, strict=True):
                if each:
                    passed = map(add, passed, map(mul, counts, repeat(each)))
            adjoins, previous = previous is not None and abs(faces[0] - previous) == 1, faces[0]
            yield _Step(position, faces[0], gap, adjoins, reach, list(passed))

    def _move(self, source: _Layer, target: _Layer, placed: int) -> None:
        """Merges the states that have placed so many dice into another layer."""
        for left in [left for left in source if self.supply.placed(left) >= placed]:
            rows = target[left]
            for key, row in source.pop(left).items():
                rows[key] = rows[key] + row if key in rows else row

    def _round(self, layers: Collection[_Layer], supply: CutDice) -> None:
        """Shifts the products of chances back, and drops the rows that are too light to count."""
        bits, count = supply.bits, sum([len(rows) for layer in layers for rows in layer.values()])
        self.run.spend(count * (3 + self.slots * self.copies // 8))
        self.roundings += count * self.slots
        ones = int.from_bytes((1).to_bytes(self.width) * self.slots * self.copies)
        light = (supply.allowance // (2 * count * self.slots + 1)).bit_length()
        kept, heavy = ones * ((2 << bits) - 1), ones * ((2 << bits) - (1 << light)) << bits
        for layer in layers:
            for left, rows in layer.items():
                layer[left] = {key: row >> bits & kept for key, row in rows.items() if row & heavy}

    def _steps(self) -> list[tuple[list[int], Sequence[int]]]:
        """The faces in order, with how one die of each moves each sum. Faces that add alike go together."""
        worths = [[score // each.stride * each.place for score in each.scores] for each in self.sums]
        pairs = list(zip(self.faces, zip(*worths, strict=True) if worths else repeat(()), strict=False))
        if worths and self.is_free and type(self.supply) is LikeDice:
            # The sums stay few for as long as they can.
            common = {worth: len(list(same)) for worth, same in groupby(sorted([worth for _, worth in pairs]))}
            pairs.sort(key=lambda pair: (-common[pair[1]], pair[1]))
        if len(self.sums) < len(self.views):
            return [([face], worth) for face, worth in pairs]
        return [([face for face, _ in same], worth) for worth, same in groupby(pairs, key=itemgetter(1))]

    def _reaches(self, steps: list[tuple[list[int], Sequence[int]]], gap: int) -> list[int]:
        """At each step, how many dice need placing. A sum needs no more once no face that is left adds to it."""
        ends = [each.view.lowered(gap).end for each in self.sums]
        least = max([view.lowered(gap).end for view in self.views if view.kind != "sum"], default=0)
        own = [max([least, *compress(ends, worth)]) for _, worth in reversed(steps)]
        return list(accumulate(own, max))[::-1]

    def _by_count(self, step: _Step, placed: int) -> list[tuple[int, int, Moves | None]]:
        """For each number of dice that can show a face, its move of the tallies, its mask and its change of state."""
        most = max(0, step.reach - placed)
        moves: Any = repeat(0, most + 1)
        for each in self.tallies:
            if table := each.scores.get(step.face):
                shown = each.view.lowered(step.gap).shown(placed, most)
                moves = map(add, moves, [(table[count] - table[0]) // each.stride * each.place for count in shown])
        masks: Any = repeat(0)
        if self.best and self.ranked and (table := self.best.masks[step.position]):
            masks = map(table.__getitem__, self.ranked.lowered(step.gap).shown(placed, most))
        changes = self.shapes.moves(step.face, step.adjoins, placed, most, step.gap) if self.shapes else repeat(None)
        return list(zip(moves, masks, changes, strict=False))

    def _advance(self, layer: _Layer, finished: dict[int, int], step: _Step) -> _Layer:
        following: _Layer = defaultdict(dict, {None: finished})
        run, passed, spacing, row_bits = self.run, step.passed, self.spacing, self.row_bits
        last_mask = self.best.after[step.position] if self.best else 0
        steady = self._by_count(step, 0) if self.is_steady else None
        for left, rows in layer.items():
            placed, splits = self.supply.splits(left, step.reach)
            ways_bits = splits[len(splits) // 2][1].bit_length() if splits else 0
            bits = sum(map(int.bit_length, rows.values())) + 3 * ways_bits
            run.spend(len(splits) * (6 + 2 * len(rows) + bits * (ways_bits + 120) // _BIT_PRODUCTS_A_STEP))
            grown = 0
            by_count, before, items = steady or self._by_count(step, placed), passed[placed] - row_bits, rows.items()
            for count, ways, still_left in splits:
                move, mask, changes = by_count[count]
                shift, lift = divmod(move + passed[placed + count] - before, spacing)
                lift -= row_bits
                if still_left is None:
                    mask = mask & last_mask if mask else last_mask
                target = following[still_left]
                grown -= len(target)
                for key, row in items:
                    key += shift if changes is None else shift + changes[key & _SHAPE_MASK]
                    row = (row & mask if mask else row) * ways
                    if lift:
                        row = row << lift if lift > 0 else row >> -lift
                    target[key] = target[key] + row if key in target else row
                grown += len(target)
            run.spend(grown * (3 + (max(row_bits, bits // (len(rows) or 1)) >> 8)))
        del following[None]
        return following

    def _unpack(self, finished: dict[int, int]) -> Dist:
        run, size = self.run, self.slots * self.copies
        keys, weights = list(finished), list(finished.values())
        columns: dict[int, Sequence[Value]] = {}
        if size > 1:
            run.spend(len(keys) * (10 + size))
            rows = [unpacked(self.best.apart(row) if self.best else row, self.width, size) for row in weights]
            slots = [slot for row in rows for slot in compress(range(size), row)]
            keys = [key for key, row in zip(keys, rows, strict=True) for _ in range(size - row.count(0))]
            weights = list(filter(None, chain.from_iterable(rows)))
        else:
            slots = [0] * len(keys)
        run.spend(len(keys) * (OUTCOME_STEPS + weight_steps(self.supply.total)))
        if self.best:
            columns[id(self.ranked)] = [self.best.values[slot // self.slots] for slot in slots]
        if self.shapes:
            numbers = [key & _SHAPE_MASK for key in keys]
            columns.update(zip(map(id, self.shapes.views), self.shapes.columns(numbers), strict=True))
            keys = [key >> _SHAPE_BITS for key in keys]
        found = self.row_digits.columns(slots, run, 0) + self.key_digits.columns(keys, run)
        for each, column in zip(self.in_row + self.in_key, found, strict=True):
            columns[id(each.view)] = column if each.stride == 1 else [value * each.stride for value in column]
        outcomes = list(
            zip(*[[0] * len(keys) if view.joins else columns[id(view)] for view in self.views], strict=True)
        )
        if self.best and type(self.supply) is CutDice:
            # A difference of rounded weights may be too high, and no weight may pass the true one.
            doubt = self.roundings << self.supply.bits
            outcomes = [outcome for outcome, weight in zip(outcomes, weights, strict=True) if weight > doubt]
            weights = [weight - doubt for weight in weights if weight > doubt]
        if not self.shapes:
            return Dist(dict(zip(outcomes, weights, strict=True)), self.supply.total)
        return from_outcomes(outcomes, weights, self.supply.total)
