"""The ways in which the dice of a pool can fall on each face in turn."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from math import prod
from operator import sub
from typing import Any, NamedTuple

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, weight_steps

Groups = Sequence[tuple[Dist, int]]
Split = tuple[int, int, Any]
"""How many dice show a face, in how many ways, and the dice that are left after it, or `None` if no more are needed."""


class Kept(Dist):
    """A die of which more are rolled than are in the pool. Those in it rank from `start` on, highest first."""

    __slots__ = ("rolled", "start")

    def __init__(self, die: Dist, rolled: int, start: int) -> None:
        super().__init__(die.weights, die.total)
        self.rolled, self.start = rolled, start


def supply_of(groups: Groups, is_descending: bool, may_cut: bool, run: Budget) -> LikeDice | MixedDice:
    kinds = []
    for die, count in groups:
        rolled, start = (die.rolled, die.start) if type(die) is Kept else (count, 0)
        start = start if is_descending else rolled - start - count
        kinds.append(_Kind(die, rolled, start, start + count))
    run.spend(2 + (sum([kind.rolled * kind.die.total.bit_length() for kind in kinds]) >> 8) ** 2)
    if len(kinds) > 1 or not kinds or not kinds[0].is_whole:
        return MixedDice(kinds, run)
    return LikeDice(*groups[0], run.precision if may_cut and not groups[0][0].is_exact else 0)


class LikeDice:
    """What is left is a number of dice."""

    def __init__(self, die: Dist, size: int, precision: int) -> None:
        """With a `precision`, rolls are left out in which very many dice lie far out in a tail."""
        self.die, self.size, self.total = die, size, die.total**size
        self._precision, self._most = precision, size
        self._known: dict[tuple[int, ...], list[Split]] = {}

    def start(self, steps: Sequence[Sequence[int]]) -> Any:
        """All the dice, before a fold that passes these groups of faces."""
        self._steps, self._rest = iter(steps), sum(self.die.weights.values())
        self._passed, self._odds_against = 0, self._precision * len(steps)
        return self.size

    def advance(self) -> None:
        self._weight = sum(map(self.die.weights.__getitem__, next(self._steps)))
        self._rest -= self._weight
        self._passed += self._weight
        if self._precision:
            self._most = most_likely(self.size, self._passed, self.die.total, self._odds_against)

    def splits(self, left: int, reach: int) -> tuple[int, list[Split]]:
        """How many dice are placed, and how the others can fall if only the first `reach` of all matter."""
        placed, rest = self.size - left, self._rest
        if self._most < reach:
            return placed, splits_of_like_dice(left, self._weight, rest, self._most + 1 - placed)[:-1]
        if reach < self.size or not rest:
            return placed, splits_of_like_dice(left, self._weight, rest, reach - placed if reach > placed else 0)
        if (found := self._known.get((left, self._weight))) is None:
            found = self._known[left, self._weight] = splits_of_like_dice(left, self._weight, rest, left)
        return placed, found


def most_likely(size: int, weight: int, total: int, odds_against: int) -> int:
    """A number of dice such that it is that unlikely for more of them to show faces of some weight."""
    ways, rolls = odds_against, 1
    for most in range(size):
        ways, rolls = ways * (size - most) // (most + 1) * weight + 1, rolls * total
        if ways < rolls:
            return most
    return size


class _Kind(NamedTuple):
    die: Dist
    rolled: int
    start: int
    end: int

    @property
    def is_whole(self) -> bool:
        return self.end - self.start == self.rolled


class MixedDice:
    """What is left is a number of each kind. Once the faces above 6 are passed, a d8 that is left counts as a d6."""

    def __init__(self, kinds: Sequence[_Kind], run: Budget) -> None:
        self.kinds, self.run = kinds, run
        self.size = sum([kind.end - kind.start for kind in kinds])
        self.total = prod([kind.die.total**kind.rolled for kind in kinds])
        self._steps = 6 + len(kinds) + weight_steps(self.total) ** 2 // 4
        self._kept = [(position, kind) for position, kind in enumerate(kinds) if not kind.is_whole]

    def start(self, steps: Sequence[Sequence[int]]) -> Any:
        self._coming: list[tuple[list[int], list[tuple[int, int]]]] = []
        self.run.spend(8 * len(steps) * len(self.kinds))
        self._rests = [sum(kind.die.weights.values()) for kind in self.kinds]
        # From the last face back, each kind is known by the first kind that has the same faces to come.
        firsts = [-1 if kind.is_whole else position for position, kind in enumerate(self.kinds)]
        for faces in reversed(steps):
            weights = [sum(map(kind.die.weights.get, faces, repeat(0))) for kind in self.kinds]
            seen: dict[tuple[int, int], int] = {}
            earlier = list(map(seen.setdefault, zip(weights, firsts, strict=True), range(len(weights))))
            self._coming.append((weights, [(n, first) for n, first in enumerate(firsts) if 0 <= first != n]))
            firsts = earlier
        return tuple([kind.rolled for kind in self.kinds])

    def advance(self) -> None:
        self._weights, self._merges = self._coming.pop()
        self._rests = list(map(sub, self._rests, self._weights))

    def splits(self, left: tuple[int, ...], reach: int) -> tuple[int, list[Split]]:
        self.run.spend(2 * self._steps)
        placed, needs = self.size - sum(left), list(left)
        for position, kind in self._kept:
            needs[position] = max(0, kind.end - kind.rolled + left[position])
            placed += left[position] - min(needs[position], kind.end - kind.start)
        needed, after = max(0, reach - placed), list(left)
        partial: list[Split] = [(0, 1, after)] if needed else []
        completing = 1
        for position, (number, weight, rest) in enumerate(zip(left, self._weights, self._rests, strict=True)):
            completing *= (weight + rest) ** number
            if number and weight and partial:
                kind = self.kinds[position]
                dropped = 0 if kind.is_whole else max(0, kind.start - kind.rolled + number)
                most = min(needs[position], dropped + needed)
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
            for position, first in self._merges:
                after[first], after[position] = after[first] + after[position], 0
            splits.append((shown, ways, tuple(after)))
        return placed, [*splits, (needed, completing, None)] if completing else splits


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
