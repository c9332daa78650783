"""Dice that are cut off already, and would have long weights in a fold. They lose a little more, within the bound.

Each weight is a chance, rounded down to a whole number of 2^-`bits`, and rolls that are too rare to count are dropped.
The ways on from a state are chances of `way_bits`. Those can be fewer, as what they lose is scaled by its weight.
"""

from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import Any

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, weight_steps
from rulesc.exact.layout import Layout
from rulesc.exact.polynomials import product_steps
from rulesc.exact.supply import Draw, Kind, Layer, MixedDice, Split

# All the roundings that the work limit allows come to far less than the rare rolls do.
_SPARE_BITS = 52


class RoundedDice(MixedDice):
    def __init__(self, kinds: Sequence[Kind], draws: Sequence[Dist], run: Budget) -> None:
        super().__init__(kinds, draws, run)
        self.bits = run.precision.bit_length() + _SPARE_BITS
        ways = self.size * sum([len(kind.die.weights) for kind in kinds]) + sum([len(each.weights) for each in draws])
        self.way_bits = (8 * (1 + ways) * run.precision).bit_length()
        self.total, self._roundings = 1 << self.bits + self.way_bits, 0

    def start(self, steps: Sequence[Sequence[int]]) -> tuple[Any, int]:
        left, chance = super().start(steps)[0], 1 << self.bits
        self._allowance = chance // (self.run.precision * (1 + len(steps) + len(self._draws)))
        """The chance that may be dropped at each face or draw."""
        for kind, counted in zip(self.kinds, self._rests, strict=True):
            chance = chance * counted**kind.rolled // kind.die.total**kind.rolled
        self._reached = {left: chance}
        return left, chance

    def _likeness(self, weights: list[int], to_come: list[int]) -> Sequence[Any]:
        """Ways are chances, so weights need only be in proportion."""
        self.run.spend(15 * len(weights))
        return [own and Fraction(own, whole) for own, whole in zip(weights, to_come, strict=True)]

    def _options_of(self, draw: Draw) -> list[tuple[tuple[int, ...], int]]:
        numbers = draw.numbers
        self.run.spend(len(numbers.weights) * (10 + weight_steps(numbers.total)))
        self._begin(len(numbers.weights))
        return [(more, (weight << self.way_bits) // numbers.total) for more, weight in numbers.weights.items()]

    def drawn(self, left: tuple[int, ...]) -> list[Split]:
        chance, rare = self._chance_of(left)
        return self._noted([each for each in super().drawn(left) if each[1] > rare], chance)

    def advance(self) -> None:
        super().advance()
        # No state has more splits than this, unless many kinds share a face.
        self._begin(self.size)
        self._uncut = 1 << self.way_bits
        for draw in self._draws:
            self._uncut = self._uncut * draw.counted // draw.total

    def _begin(self, splits: int) -> None:
        self._chances, self._reached = self._reached, {}
        self._rare = self._allowance // (1 + len(self._chances) * splits)

    def _chance_of(self, left: tuple[int, ...]) -> tuple[int, int]:
        """At least the chance that these dice are left, and the chance under which a way on from them is dropped."""
        return self._chances[left], (self._rare << self.way_bits) // (self._chances[left] + 1)

    def _noted(self, splits: list[Split], chance: int) -> list[Split]:
        for _, ways, after in splits:
            self._reached[after] = self._reached.get(after, 0) + (chance * ways >> self.way_bits)
        return splits

    def splits(self, left: tuple[int, ...], reach: int) -> tuple[int, list[Split]]:
        placed, (chance, rare), bits = min(reach, self.placed(left)), self._chance_of(left), self.way_bits
        needed = reach - placed
        partial: list[Split] = [(0, 1 << bits, list(left))]
        for position, number in enumerate(left if needed else ()):
            if number and self._weights[position]:
                options = self._binomial(number, self._weights[position], self._rests[position])
                self.run.spend(len(partial) * len(options) * 4)
                partial = [
                    (so_far + count, both, [*before[:position], number - count, *before[position + 1 :]])
                    for so_far, ways, before in partial
                    for count, more_ways in options
                    if (both := ways * more_ways >> bits) > rare
                ]
        self.run.spend(20 + 6 * len(partial))
        splits = self._noted(
            [(shown, ways, self._merged(after)) for shown, ways, after in partial if shown < needed], chance
        )
        completing = sum([ways for shown, ways, _ in partial if shown >= needed]) * self._uncut >> bits
        return placed, [*splits, (needed, completing, None)] if completing else splits

    def _binomial(self, number: int, weight: int, rest: int) -> list[tuple[int, int]]:
        """The chance that each number of some dice show a face, if they show it or one of the rest."""
        if not rest:
            return [(number, 1 << self.way_bits)]
        key = RoundedDice, self.way_bits, number, weight, rest
        options: list[tuple[int, int]] = self.run.memo.get(key, [])
        if not options:
            length = number * (weight + rest).bit_length()
            self.run.spend(4 * product_steps(length // 2, length // 2))
            ways, rolls = rest**number << self.way_bits, (weight + rest) ** number
            for count in range(number + 1):
                self.run.spend(8 + weight_steps(rolls) * 2)
                if chance := ways // rolls:
                    options.append((count, chance))
                elif options:
                    break
                ways = ways * (number - count) * weight // ((count + 1) * rest)
            self.run.memo[key] = options
        return options

    def shorten(self, layers: Collection[Layer], layout: Layout) -> None:
        """After a face, shifts the products of chances back, and drops the rows that are too light to count."""
        bits, count = self.bits, sum([len(rows) for layer in layers for rows in layer.values()])
        self.run.spend(count * (3 + layout.slots * layout.copies // 8))
        self._roundings += count * layout.slots
        ones = int.from_bytes((1).to_bytes(layout.width) * layout.slots * layout.copies)
        light = (self._allowance // (2 * count * layout.slots + 1)).bit_length()
        kept, heavy = ones * ((2 << bits) - 1), ones * ((2 << bits) - (1 << light)) << self.way_bits
        for layer in layers:
            for left, rows in layer.items():
                layer[left] = {key: row >> self.way_bits & kept for key, row in rows.items() if row & heavy}

    def surely_within(self, differences: Dist) -> Dist:
        """A difference of rounded weights may be too high, and no weight may pass the true one."""
        doubt = self._roundings << self.way_bits
        return Dist(
            {each: weight - doubt for each, weight in differences.weights.items() if weight > doubt}, self.total
        )
