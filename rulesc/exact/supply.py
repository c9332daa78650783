"""The ways in which the dice of a pool can fall on each face in turn."""

from collections.abc import Sequence
from itertools import repeat
from math import prod
from operator import add, mul, sub
from typing import Any, NamedTuple

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, weight_steps

Groups = Sequence[tuple[Dist, int]]
Split = tuple[int, int, Any]
"""How many dice show a face, in how many ways, and the dice that are left after it, or `None` if no more are needed."""
Layer = dict[Any, dict[int, int]]
"""By the dice that are left, the rows of a fold by their keys."""


class Kept(Dist):
    """A die of which more are rolled than are in the pool. Those in it rank from `start` on, highest first."""

    __slots__ = ("rolled", "start")

    def __init__(self, die: Dist, rolled: int, start: int) -> None:
        super().__init__(die.weights, die.total)
        self.rolled, self.start = rolled, start


def kinds_of(groups: Groups, is_descending: bool) -> list[Kind]:
    kinds = []
    for die, count in groups:
        rolled, start = (die.rolled, die.start) if type(die) is Kept else (count, 0)
        start = start if is_descending else rolled - start - count
        kinds.append(Kind(die, rolled, start, start + count))
    return kinds


class LikeDice:
    """What is left is a number of dice."""

    def __init__(self, die: Dist, size: int) -> None:
        self.die, self.size, self.total = die, size, die.total**size
        self._known: dict[tuple[int, ...], list[Split]] = {}

    def start(self, steps: Sequence[Sequence[int]]) -> tuple[Any, int]:
        """All the dice and their weight, before a fold that passes these groups of faces."""
        self._steps, self._rest = iter(steps), sum(self.die.weights.values())
        return self.size, 1

    def advance(self) -> None:
        self._weight = sum(map(self.die.weights.__getitem__, next(self._steps)))
        self._rest -= self._weight

    def splits(self, left: int, reach: int) -> tuple[int, list[Split]]:
        """How many dice are placed, and how the others can fall if only the first `reach` of all matter."""
        placed, rest = self.size - left, self._rest
        if reach < self.size or not rest:
            return placed, splits_of_like_dice(left, self._weight, rest, reach - placed if reach > placed else 0)
        if (found := self._known.get((left, self._weight))) is None:
            found = self._known[left, self._weight] = splits_of_like_dice(left, self._weight, rest, left)
        return placed, found


class Kind(NamedTuple):
    die: Dist
    rolled: int
    start: int
    end: int

    @property
    def is_whole(self) -> bool:
        return self.end - self.start == self.rolled

    def needs(self, left: int) -> int:
        """How many of those that are left must be placed for all the kept ones to be."""
        return max(0, self.end - self.rolled + left)


class Draw:
    def __init__(self, numbers: Dist, kinds: Sequence[Kind]) -> None:
        self.numbers, self.size = numbers, max(map(sum, numbers.weights))
        self.most = [max(column) for column in zip(*numbers.weights, strict=True)]
        rolls = prod([kind.die.total**most for kind, most in zip(kinds, self.most, strict=True)])
        self.total, self.counted = numbers.total * rolls, sum(numbers.weights.values()) * rolls


class MixedDice:
    """What is left is a number of each kind. Once the faces above 6 are passed, a d8 that is left counts as a d6.

    A fold calls `start`, and then for each face `begin_draw` and `drawn` while there are draws, `advance` and `splits`.
    """

    def __init__(self, kinds: Sequence[Kind], draws: Sequence[Dist], run: Budget) -> None:
        """Each of the `draws` adds more dice. It is made as late as it can be."""
        self.kinds, self.run = kinds, run
        self._draws = [Draw(each, kinds) for each in draws]
        self._undrawn = sum([each.size for each in self._draws])
        self.size = sum([kind.end - kind.start for kind in kinds]) + self._undrawn
        self.total = prod([kind.die.total**kind.rolled for kind in kinds] + [each.total for each in self._draws])
        self._steps = 6 + len(kinds) + weight_steps(self.total) ** 2 // 4
        self._kept = [(position, kind) for position, kind in enumerate(kinds) if not kind.is_whole]

    def start(self, steps: Sequence[Sequence[int]]) -> tuple[Any, int]:
        self._coming: list[tuple[list[int], list[tuple[int, int]]]] = []
        self.run.spend(8 * len(steps) * len(self.kinds))
        self._rests = [sum(kind.die.weights.values()) for kind in self.kinds]
        # From the last face back, each kind is known by the first kind that has the same faces to come.
        firsts = [-1 if kind.is_whole else position for position, kind in enumerate(self.kinds)]
        to_come = [0] * len(self.kinds)
        for faces in reversed(steps):
            weights = [sum(map(kind.die.weights.get, faces, repeat(0))) for kind in self.kinds]
            to_come = list(map(add, to_come, weights))
            seen: dict[tuple[Any, int], int] = {}
            earlier = list(
                map(seen.setdefault, zip(self._likeness(weights, to_come), firsts, strict=True), range(len(weights)))
            )
            self._coming.append((weights, [(n, first) for n, first in enumerate(firsts) if 0 <= first != n]))
            firsts = earlier
        return tuple([kind.rolled for kind in self.kinds]), 1

    def _likeness(self, weights: list[int], to_come: list[int]) -> Sequence[Any]:
        """What kinds must share at a face to be alike, from its weight and that of it and all later faces."""
        return weights

    def begin_draw(self, depth: int) -> bool:
        """Whether there is a draw to make: its dice can show the next face, or that may be among the `depth` last."""
        if not self._draws:
            return False
        kinds = zip(self.kinds, self._rests, self._coming[-1][0], strict=True)
        later = [kind for kind, rest, weight in kinds if not weight and rest == sum(kind.die.weights.values())]
        is_forced = sum([kind.end - kind.start for kind in later]) < depth
        for draw in self._draws:
            if is_forced or any(map(mul, draw.most, self._coming[-1][0])):
                self._draws.remove(draw)
                self._draw, self._undrawn = draw, self._undrawn - draw.size
                self._options = self._options_of(draw)
                return True
        return False

    def _options_of(self, draw: Draw) -> list[tuple[tuple[int, ...], int]]:
        self.run.spend(len(draw.numbers.weights) * len(self.kinds) * self._steps)
        totals = [kind.die.total for kind in self.kinds]
        return [
            (more, weight * prod(map(pow, totals, map(sub, draw.most, more))))
            for more, weight in draw.numbers.weights.items()
        ]

    def drawn(self, left: tuple[int, ...]) -> list[Split]:
        """How far the draw falls short of its largest, in how many ways, and the dice that are then left."""
        self.run.spend(len(self._options) * self._steps)
        return [(self._draw.size - sum(more), ways, tuple(map(add, left, more))) for more, ways in self._options]

    def advance(self) -> None:
        self._weights, self._merges = self._coming.pop()
        self._rests = list(map(sub, self._rests, self._weights))

    def placed(self, left: tuple[int, ...]) -> int:
        """How many dice rank before those that are left, with any that the pool falls short of its largest size."""
        placed = self.size - self._undrawn - sum(left)
        for position, kind in self._kept:
            placed += left[position] - min(kind.needs(left[position]), kind.end - kind.start)
        return placed

    def splits(self, left: tuple[int, ...], reach: int) -> tuple[int, list[Split]]:
        self.run.spend(2 * self._steps)
        placed = min(reach, self.placed(left))
        needed, after = reach - placed, list(left)
        partial: list[Split] = [(0, 1, after)] if needed else []
        completing = 1
        for position, (number, weight, rest) in enumerate(zip(left, self._weights, self._rests, strict=True)):
            completing *= (weight + rest) ** number
            if number and weight and partial:
                kind = self.kinds[position]
                dropped = 0 if kind.is_whole else max(0, kind.start - kind.rolled + number)
                most = min(kind.needs(number), dropped + needed)
                self.run.spend(len(partial) * (most + 1) * self._steps)
                options = splits_of_like_dice(number, weight, rest, most)
                partial = [
                    (shown, ways * more_ways, [*before[:position], still or 0, *before[position + 1 :]])
                    for so_far, ways, before in partial
                    for count, more_ways, still in options
                    if (shown := so_far + count - dropped if count > dropped else so_far) < needed
                ]
        splits: list[Split] = []
        for shown, ways, after in partial:
            completing -= ways * prod(map(pow, self._rests, after))
            splits.append((shown, ways, self._merged(after)))
        for draw in self._draws:
            completing *= draw.counted
        return placed, [*splits, (needed, completing, None)] if completing else splits

    def _merged(self, left: list[int]) -> tuple[int, ...]:
        for position, first in self._merges:
            left[first], left[position] = left[first] + left[position], 0
        return tuple(left)


def exact_supply(kinds: Sequence[Kind], draws: Sequence[Dist], run: Budget) -> LikeDice | MixedDice:
    if draws or len(kinds) != 1 or not kinds[0].is_whole:
        return MixedDice(kinds, draws, run)
    return LikeDice(kinds[0].die, kinds[0].rolled)


def splits_of_like_dice(number: int, weight: int, rest: int, needed: int) -> list[Split]:
    """All the ways that place the `needed` dice count as one: the others may then show this face or any later one."""
    splits: list[Split] = []
    ways, short = 1, 0
    for count in range(needed if rest else 0):
        splits.append((count, ways, number - count))
        short = short * rest + ways
        ways = ways * (number - count) // (count + 1) * weight
    if not rest or needed < number:
        ways = (weight + rest) ** number - short * rest ** (number - needed + 1)
    splits.append((needed, ways, None))
    return splits
