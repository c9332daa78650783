"""Reads dice whose faces lie in *levels* with gaps between, as those of `40d10!!` do, one level at a time.

No run crosses a gap, and once it is known how many dice each level has, the levels are independent. Chances are
rounded down, and the rarest rolls are dropped.
"""

from collections.abc import Callable, Sequence
from itertools import groupby

from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist, rounded
from rulesc.exact.merging import Pairs, marginal, merged, total_of_chances
from rulesc.exact.polynomials import binomial
from rulesc.exact.varying import Varying
from rulesc.exact.views import View

_Reader = Callable[[Varying, Sequence[View]], Dist]
_FEW_CLASSES = 3
_FEW_DICE = 40
_STEPS_A_DIE = 50_000
_FOR_A_SECOND_COUNT = 8


def levels_of(pool: Varying, views: Sequence[View], run: Budget) -> list[Dist]:
    """Each level's part of the die, from the lowest up. There are none for other pools or views.

    Nor are there any where a fold does as well: with no sets or runs, many dice above the first level, or unlike faces.
    """
    if len(pool.groups) != 1 or pool.draws or all([view.kind == "sum" for view in views]):
        return []
    ((die, size),) = pool.groups
    wholes = [view for view in views if view.kind in ("sum", "set", "run") and view.end - view.start == size]
    ends = [view for view in views if view.kind == "sum" and (view.start, view.end) in ((0, 1), (size - 1, size))]
    if len(wholes) + len(ends) != len(views) or size < 2:
        return []
    stretches = groupby(enumerate(faces := sorted(die.weights)), lambda pair: pair[1] - pair[0])
    levels = [Dist({face: die.weights[face] for _, face in own}, die.total) for _, own in stretches]
    if len(levels) < 2 or len(first := levels[0].weights) <= _FEW_CLASSES or 3 * sum(first.values()) < 2 * die.total:
        return []
    sums = [view for view in wholes if view.kind == "sum"]
    run.spend(len(faces) * (4 + len(sums)))
    scores = [tuple([(view.score or int)(face) for view in sums]) for face in faces]
    classes = [len(set(scores[: len(first)])), len(list(groupby(scores[len(first) :])))]
    classes += [len(set(level.weights.values())) for level in levels]
    # With a second count, all that is gained is not having to carry the highest die.
    gains = len(sums) < 2 or any([not view.start for view in ends])
    return levels if gains and max(classes) <= _FEW_CLASSES else []


def steps_by_levels(size: int, views: Sequence[View]) -> int:
    """Roughly the cost. The numbers of dice are followed as one more sum, which makes a second count costly."""
    counts = sum([view.kind == "sum" and view.end - view.start == size for view in views])
    return _STEPS_A_DIE * max(size, _FEW_DICE) * (_FOR_A_SECOND_COUNT if counts > 1 else 1)


def by_levels(levels: Sequence[Dist], size: int, views: Sequence[View], read: _Reader, run: Budget) -> Dist:
    """The joint distribution of the views of more than one die, as tuples. It can `read` a pool of one level."""
    stack = _Stack(levels, size, read, run)
    counted = sum(stack.weights) ** size * stack.total // levels[0].total ** size
    found = stack.from_level(0, {size: counted}, views)
    run.spend(OUTCOME_STEPS * len(found.weights))
    return Dist({outcome[:-1]: weight for outcome, weight in found.weights.items()}, found.total)


class _Stack:
    """Each outcome ends in its number of dice, and each weight is a chance in `total`."""

    def __init__(self, levels: Sequence[Dist], size: int, read: _Reader, run: Budget) -> None:
        self.levels, self.size, self.read, self.run = levels, size, read, run
        self.weights = [sum(each.weights.values()) for each in levels]
        self.total = total_of_chances(run)

    def from_level(self, level: int, numbers: dict[int, int], views: Sequence[View]) -> Dist:
        """With these chances, so many dice are at this level or above it."""
        pairs = self._pairs(level, numbers)
        parts = [self._alone(level, {own: each for (own, above), each in pairs.items() if not above}, views)]
        lower, upper = ([self._without(view, is_highest) for view in views] for is_highest in (True, False))
        if upper != list(views) and (all_above := {above: each for (own, above), each in pairs.items() if not own}):
            # The lowest die is not at this level.
            parts.append(self.from_level(level + 1, all_above, views))
            pairs = {pair: each for pair, each in pairs.items() if pair[0]}
        if pairs := {pair: each for pair, each in pairs.items() if pair[1]}:
            below = self._alone(level, marginal(pairs, 0), lower)
            above = self.from_level(level + 1, marginal(pairs, 1), upper)
            parts.append(merged(below, above, pairs, [view.kind != "sum" for view in views], self.run))
        found = parts.pop()
        for part in parts:
            self.run.spend(3 * len(part.weights))
            for outcome, weight in part.weights.items():
                found.weights[outcome] = found.weights.get(outcome, 0) + weight
        return found

    def _pairs(self, level: int, numbers: dict[int, int]) -> Pairs:
        own, above, pairs = self.weights[level], sum(self.weights[level + 1 :]), {}
        count = sum(numbers) + len(numbers)
        rare = self.total // (self.run.precision * len(self.levels) * count)
        for number, chance in numbers.items():
            rolls = (own + above) ** number
            for up, ways in enumerate(binomial(own, above, number, self.run)):
                if (share := chance * ways // rolls) > rare:
                    pairs[number - up, up] = share
        return pairs

    def _without(self, view: View, is_highest: bool) -> View:
        """The view, or one that reads nothing if it is of the highest die, or else of the lowest."""
        is_that_end = (view.start, view.end) == ((0, 1) if is_highest else (self.size - 1, self.size))
        return view._replace(start=0, end=self.size, score=_nothing) if is_that_end else view

    def _alone(self, level: int, numbers: dict[int, int], views: Sequence[View]) -> Dist:
        found = Dist({}, self.total)
        if most := max(numbers, default=0):
            die = Dist(self.levels[level].weights, self.weights[level])
            draw = Dist({(number,): chance for number, chance in numbers.items() if number}, self.total)
            own = [*[self._of_at_most(most, view) for view in views], View("sum", 0, most, _one)]
            found = self.read(Varying([(die, 0)], [draw]), own)
            self.run.spend(3 * len(found.weights))
            found = rounded(found, self.total)
        if 0 in numbers:
            found.weights[(0,) * (len(views) + 1)] = numbers[0]
        return found

    def _of_at_most(self, most: int, view: View) -> View:
        if view.start:
            return view._replace(start=most - 1, end=most)
        return view._replace(end=most) if view.end == self.size else view._replace(from_top=(False, True))


def _nothing(face: int) -> int:
    return 0


def _one(face: int) -> int:
    return 1
