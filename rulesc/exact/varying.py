"""A pool whose number of dice is left to chance, since they explode or are filtered."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, as_dist, bind, combine

# Each outcome of a draw is a tuple with a long weight.
DRAW_STEPS = 40


class Varying(NamedTuple):
    groups: Sequence[tuple[Dist, int]]
    """Kinds of dice, with how many are always there."""
    draws: Sequence[Dist] = ()
    """Independent of one another, the odds of how many more there are of each kind. No such kind is cut off."""

    def size(self, pick: Callable[[Iterable[int]], int]) -> int:
        return sum([number for _, number in self.groups]) + sum([pick(map(sum, each.weights)) for each in self.draws])

    @property
    def is_exact(self) -> bool:
        return all([each.is_exact for each in (*self.draws, *[die for die, number in self.groups if number])])

    def with_more(self, more: Sequence[int]) -> list[tuple[Dist, int]]:
        return [(die, number + extra) for (die, number), extra in zip(self.groups, more, strict=True)]

    def with_one_of_each_face(self, run: Budget) -> Varying:
        """Where it only matters which faces show, one die of a kind that has only one face is as good as many."""
        most = [1 if len(die.weights) == 1 else self.size(max) for die, _ in self.groups]
        draws = [as_dist(bind(draw, lambda more: tuple(map(min, more, most)), run), run) for draw in self.draws]
        return Varying(self.groups, draws)

    def in_one_draw(self, run: Budget) -> Dist:
        def both(left: Dist, right: Dist) -> Dist:
            run.spend(DRAW_STEPS * len(left.weights) * len(right.weights))
            return likely(as_dist(combine([left, right], lambda a, b: tuple(map(add, a, b)), run), run), run)

        return reduce(both, self.draws) if self.draws else Dist({(0,) * len(self.groups): 1}, 1)


def joined(pools: Sequence[Varying]) -> Varying:
    if len(pools) == 1:
        return pools[0]
    groups, draws, before = [group for pool in pools for group in pool.groups], [], 0
    for pool in pools:
        head, tail = (0,) * before, (0,) * (len(groups) - before - len(pool.groups))
        draws += [Dist({head + more + tail: n for more, n in each.weights.items()}, each.total) for each in pool.draws]
        before += len(pool.groups)
    return Varying(groups, draws)


def likely(dist: Dist, run: Budget, is_cut: bool = False) -> Dist:
    """If it or what it is a part of is cut off already, a distribution without the outcomes too rare to count."""
    if not is_cut and dist.is_exact:
        return dist
    rare = dist.total // (run.precision * len(dist.weights) + 1)
    return Dist({outcome: weight for outcome, weight in dist.weights.items() if weight > rare}, dist.total)
