"""Plans how the dice of a pool are dealt to one class of faces after another, which foretells the cost of doing so.

A *state* is the dice that are left, and the sums so far as the digits of one number.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import comb, gcd
from typing import Any, NamedTuple

from rulesc.exact.budget import Budget
from rulesc.exact.polynomials import dot, product_steps, width_for
from rulesc.exact.rounding import RoundedDice
from rulesc.exact.spreads import FaceClass
from rulesc.exact.supply import MixedDice, Split, exact_supply, kinds_of
from rulesc.exact.varying import Varying
from rulesc.exact.vectors import Digits

State = tuple[Any, int]
_Arrivals = dict[tuple[Any, int, int], list[tuple[State, int, int, int, int]]]
"""By a state and the dice dealt on the way to it: each source, its ways, and its `_Reach` after those ways."""
# All the roundings that the work limit allows come to less than the rare rolls do.
_SPARE_BITS = 29
_SPARE_FACTOR_BITS = 11
_MOVE_STEPS = 4
_ROUTE_STEPS = 20


class Route(NamedTuple):
    """The ways into a state that deal so many dice."""

    dice: int
    stop: int
    """The position of the first size of set that is too rare among those dice to count."""
    sources: Sequence[State]
    ways: Sequence[int]


class Stage(NamedTuple):
    faces: FaceClass
    routes: dict[State, list[Route]]
    light: int
    """The weight that may be dropped with a row."""


class _Reach(NamedTuple):
    """The weight of a state, and the range of the positions of the sizes of set that it can have."""

    weight: int
    start: int
    stop: int


class Plan:
    def __init__(
        self, pool: Varying, classes: Sequence[FaceClass], sizes: Sequence[int], is_rounded: bool, run: Budget
    ) -> None:
        """`sizes` are those of a set that are told apart. If it `is_rounded`, the rarest rolls are dropped."""
        self.classes, self.sizes, self.run = classes, sizes, run
        size, kinds = pool.size(max), kinds_of(pool.groups, True)
        scores = zip(*[each.scores for each in classes], strict=True)
        self.digits = Digits([(size * min(0, *own), size * max(0, *own)) for own in scores])
        self._supply = supply = (RoundedDice if is_rounded else exact_supply)(kinds, pool.draws, run)
        left, self.weight = supply.start([each.faces for each in classes])
        self.first, self.total = (left, 0), supply.total
        self._way_bits = self._allowance = 0
        self.bits = 0
        """Each way is a chance with so many bits, unless they are exact."""
        if type(supply) is RoundedDice:
            choices = [comb(len(each.faces), min(each.most, len(each.faces) // 2)) for each in classes]
            self._way_bits = supply.way_bits
            self.bits = max(supply.way_bits, (run.precision * max(choices)).bit_length() + _SPARE_FACTOR_BITS)
            self.total = 1 << run.precision.bit_length() + sum(map(int.bit_length, choices)) + _SPARE_BITS
            self.weight = self.weight * self.total >> supply.bits
            self._allowance = self.total // (4 * run.precision * (len(classes) + len(pool.draws)))
        self._reached = {left: {0: _Reach(self.weight, 0, 1)}}
        self.stages: list[Stage] = []
        self.steps = 0
        """The cost of following the stages so far."""
        self.outcomes = 0
        """Once it is made, at most how many the sums and the set have."""

    @property
    def width(self) -> int:
        return width_for(self.total << self.bits)

    def made(self) -> Iterator[int]:
        """Plans one stage after another. Meanwhile it keeps giving the least that the whole will cost."""
        supply = self._supply
        for each in self.classes:
            while isinstance(supply, MixedDice) and supply.begin_draw(0):
                no_faces = FaceClass([], [0] * len(each.scores), each.place, 0)
                yield from self._add(no_faces, lambda left: [(0, *split[1:]) for split in supply.drawn(left)])
            supply.advance()
            yield from self._add(each, lambda left: supply.splits(left, supply.size)[1])
        self.outcomes = self._rows()
        self._foresee(self.turning_steps(self.outcomes))
        yield self.steps

    def stage_steps(self, each: FaceClass, routes: int, carried: int, products: int, rows: int) -> int:
        """Rows are `carried` along the routes, and then take so many `products` to make so many new `rows`."""
        bits = 8 * self.width * each.place
        product = product_steps(bits, self.bits or self.total.bit_length() // 4)
        multiplying = (carried + products * (len(each.faces) > 1)) * product // 2
        storing = rows * (1 + each.most) * (1 + bits // 400)
        return 2 * _ROUTE_STEPS * routes + 3 * carried + 2 * products + multiplying + storing

    def turning_steps(self, rows: int) -> int:
        return rows * (10 + self.classes[-1].next_place * (20 + self.width) // 40)

    def _foresee(self, steps: int) -> None:
        """Adds to the cost, less the quarter or so of rounded rows that will turn out too light to count."""
        self.steps += steps * 3 // 4 if self.bits else steps

    def _rows(self) -> int:
        return sum([stop - start for own in self._reached.values() for _, start, stop in own.values()])

    def _add(self, each: FaceClass, splits_of: Callable[[Any], list[Split]]) -> Iterator[int]:
        moves, splitting = dict[Any, list[Split]](), 0
        for left in self._reached:
            before, moves[left] = self.run.spent, [(0, 1 << self._way_bits, None)] if left is None else splits_of(left)
            # Several kinds of dice can split in very many ways.
            splitting += self.run.spent - before
            yield self.steps + 2 * splitting
        moves = self._rescaled(moves, len(each.faces))
        count = sum([len(moves[left]) * len(own) for left, own in self._reached.items()])
        yield self.steps + count * 3 * _ROUTE_STEPS
        self.run.spend(count * _MOVE_STEPS)
        self._route(each, self._arrivals(each, moves, self._allowance // (count + 1)))

    def _arrivals(self, each: FaceClass, moves: dict[Any, list[Split]], light: int) -> _Arrivals:
        step, bits, arrivals = dot(each.scores, self.digits.places), self.bits, defaultdict(list)
        for left, own in self._reached.items():
            for sums, (weight, start, stop) in own.items():
                source = left, sums
                for dice, ways, after in moves[left]:
                    if (share := weight * ways >> bits) > light:
                        arrivals[after, sums + dice * step, dice].append((source, ways, share, start, stop))
        return arrivals

    def _route(self, each: FaceClass, arrivals: _Arrivals) -> None:
        self.run.spend(len(arrivals) * _ROUTE_STEPS)
        light = self._allowance // (len(arrivals) * len(self.sizes) + 1)
        sets_among = cache(lambda dice: self._sets_among(dice, len(each.faces)))
        routes, self._reached, carried, products = defaultdict(list), defaultdict(dict), 0, 0
        for (after, sums, dice), into in arrivals.items():
            sources, ways, shares, starts, stops = zip(*into, strict=True)
            (own_start, odds_against), weight, old_stop = sets_among(dice), sum(shares), max(stops)
            start, own_stop = max(own_start, min(starts)), bisect_right(odds_against, weight // (light + 1))
            routes[after, sums].append(Route(dice, own_stop, sources, ways))
            carried += sum(stops) - sum(starts)
            products += (max(0, old_stop - start) + max(0, own_stop - start)) * max(1, min(dice, each.most))
            stop = max(own_stop, old_stop, start)
            if known := self._reached[after].get(sums):
                weight, start, stop = weight + known.weight, min(start, known.start), max(stop, known.stop)
            self._reached[after][sums] = _Reach(weight, start, stop)
        self.stages.append(Stage(each, routes, light))
        self._foresee(self.stage_steps(each, len(arrivals), carried, products, self._rows()))

    def _rescaled(self, moves: dict[Any, list[Split]], sides: int) -> dict[Any, list[Split]]:
        """Exact ways are those of any one way for the dice to show the faces, and have no factor in common."""
        self.run.spend(sum(map(len, moves.values())) * 2 * _MOVE_STEPS)
        if self.bits:
            return _scaled(moves, lambda dice, ways: ways << self.bits - self._way_bits)
        moves = _scaled(moves, lambda dice, ways: ways // sides**dice)
        common = gcd(self.total, *[ways for own in moves.values() for _, ways, _ in own])
        self.total //= common
        return _scaled(moves, lambda dice, ways: ways // common)

    def _sets_among(self, dice: int, sides: int) -> tuple[int, list[int]]:
        """The position of the smallest that their largest set can be, and the least odds against each size or more."""
        least = bisect_right(self.sizes, -(-dice // (sides or 1))) - 1
        sizes = self.sizes[: bisect_right(self.sizes, dice)]
        self.run.spend(4 * len(sizes))
        return least, [sides ** (n - 1) // comb(dice, n) if n and self.bits else 0 for n in sizes]


def _scaled(moves: dict[Any, list[Split]], scale: Callable[[int, int], int]) -> dict[Any, list[Split]]:
    return {left: [(dice, scale(dice, ways), after) for dice, ways, after in own] for left, own in moves.items()}
