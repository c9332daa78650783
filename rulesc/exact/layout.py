"""Where a fold keeps what each view has read so far: in a key, or in the position of a weight within a row.

The key packs a digit for each running sum, above the number of the state that runs and kept dice have reached. Sums
that take most values in their range are left out of it: the weights of all their values lie side by side in one
integer, a *row*, so that adding to them is a shift.
"""

from collections.abc import Sequence
from itertools import chain, compress, repeat
from math import comb, gcd, prod
from operator import add, itemgetter
from typing import Any, NamedTuple

from rulesc.exact.best import Best
from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, weight_steps
from rulesc.exact.polynomials import unpacked, width_for
from rulesc.exact.vectors import Digits
from rulesc.exact.views import Moves, Shapes, View
from rulesc.values import Value

_LONGEST_ROW_BYTES = 25_000
_SHORT_ROW_BYTES = 2_000
_SLOTS_A_VALUE = 6
_SHAPE_BITS = 24
SHAPE_MASK = (1 << _SHAPE_BITS) - 1


class Step(NamedTuple):
    position: int
    face: int
    gap: int
    """How many dice the pool falls short of its largest size, while that matters."""
    reach: int
    """How many dice need placing."""
    passed: Sequence[int]
    """By rank, the move of the sums if every die before that rank showed this face."""


class Sum:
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

    def take_in(self, other: Sum) -> None:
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


class Layout:
    def __init__(self, views: Sequence[View], faces: Sequence[int], size: int, total: int, run: Budget) -> None:
        self.views, self.faces, self.total, self.width, self.run = views, faces, total, width_for(total), run
        self.ranked, self.best = self._pick_best()
        sums = [Sum(view, faces) for view in views if view.kind in ("sum", "tally")]
        self.sums = [each for each in sums if each.view.kind == "sum"]
        self.tallies = [each for each in sums if each.view.kind == "tally"]
        shaped = [view for view in views if view.kind not in ("sum", "tally") and view is not self.ranked]
        self.shapes = Shapes(shaped, faces, size, run) if shaped else None
        digits: list[Sum] = []
        for each in sums:
            if each.view.joins:
                digits[-1].take_in(each)
            else:
                digits.append(each)
        self._lay_out(digits)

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

    def _lay_out(self, sums: list[Sum]) -> None:
        """A move is one number: what is added to the key, times `spacing`, plus the bits that the row is shifted by."""
        self.in_row, self.in_key = list[Sum](), list[Sum]()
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

    def start(self, faces: Sequence[int]) -> tuple[int, int]:
        """The key and the row before any die is placed, in a fold whose steps begin at these faces."""
        key = sum([each.first // each.stride * each.place for each in self.in_key]) // self.spacing
        row = 1 << sum([(each.first // each.stride - each.ends[0]) * each.place for each in self.in_row])
        return key, self.best.start(faces, row, self.row_bits // 8) if self.best else row

    def by_count(self, step: Step, placed: int) -> list[tuple[int, int, Moves | None]]:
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
        changes = self.shapes.moves(step.face, step.position, placed, most, step.gap) if self.shapes else repeat(None)
        return list(zip(moves, masks, changes, strict=False))

    def unpack(self, finished: dict[int, int]) -> tuple[list[Value], list[int]]:
        """From rows by key, tuples of what the views read, and their weights. A tuple may come more than once."""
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
        run.spend(len(keys) * (OUTCOME_STEPS + weight_steps(self.total)))
        if self.best:
            columns[id(self.ranked)] = [self.best.values[slot // self.slots] for slot in slots]
        if self.shapes:
            numbers = [key & SHAPE_MASK for key in keys]
            columns.update(zip(map(id, self.shapes.views), self.shapes.columns(numbers), strict=True))
            keys = [key >> _SHAPE_BITS for key in keys]
        found = self.row_digits.columns(slots, run, 0) + self.key_digits.columns(keys, run)
        for each, column in zip(self.in_row + self.in_key, found, strict=True):
            columns[id(each.view)] = column if each.stride == 1 else [value * each.stride for value in column]
        in_order = [[0] * len(keys) if view.joins else columns[id(view)] for view in self.views]
        return list(zip(*in_order, strict=True)), weights
