"""Solves a duel as a race. A round in which a side misses is no move for it, and it has only so many moves to make.

How often a round begins after each pair of numbers of moves depends only on the chances to miss.
"""

from itertools import accumulate, repeat
from operator import mul
from typing import Any

from rulesc.exact.fighters import Fighter, NoRace, Seen, passed_on, seen_in
from rulesc.exact.laws import Dist, as_dist, mix, reduced, weight_steps
from rulesc.exact.polynomials import product_steps
from rulesc.exact.sides import Duel
from rulesc.exact.tallies import Weights
from rulesc.values import Value

_Table = dict[tuple[Value, ...], list[int]]
"""By the values that an ending reads, their weight after each number of moves."""


def by_race(duel: Duel, arguments: tuple[Value, ...], run: Any) -> Dist:
    first, second = (_Course(Fighter(duel, which, arguments, run)) for which in (0, 1))
    both = first.total * second.total
    if not (moving := both - first.miss * second.miss):
        raise NoRace
    if not all(first.fighter.moves + second.fighter.moves):
        first.look_ahead()
        second.look_ahead()
    visits = _visits(first, second, moving, run)
    steps = len(visits[0]) * (1 + product_steps(visits[-1][-1].bit_length(), visits[0][0].bit_length()))
    others = duel.others(arguments)
    results: Weights = {}
    for n, ending in enumerate(duel.endings):
        (own, own_spent, own_going), (other, other_spent, other_going) = (
            first.tables(n, moving),
            second.tables(n, moving),
        )
        terms = (
            (own, other, both),
            (own_spent, other_spent, 1),
            (own_spent, other_going, 1),
            (own_going, other_spent, 1),
        )
        for left, right, scale in [term for term in terms if term[0] and term[1]]:
            run.spend(len(right) * (steps * len(visits) + len(left) * (30 + steps)))
            for more, column in right.items():
                sums = [sum(map(mul, row, column)) for row in visits]
                for values, weights in left.items():
                    if weight := sum(map(mul, weights, sums)):
                        law = run.call(ending.result, (*others, *values, *more))
                        results[law] = results.get(law, 0) + weight * scale
    return reduced(as_dist(mix(results, both * moving ** (len(visits) + len(visits[0]) - 1), run), run))


class _Course:
    """A state from which there is no going on, such as having no health left, is spent. It is met only once."""

    def __init__(self, fighter: Fighter) -> None:
        self.fighter, self.total, moves = fighter, fighter.total, fighter.moves
        misses = {dict(own).get(state, 0) for state, own in enumerate(moves) if own}
        if len(misses) != 1 or not moves[0]:
            raise NoRace
        self.miss = misses.pop()
        onwards = [[move for move in own if move[0] != state and moves[move[0]]] for state, own in enumerate(moves)]
        self.reached = [fighter.start()]
        """After each number of moves, the weights of the states that are not spent."""
        self._steps = len(moves) + sum(map(len, onwards)) // 2
        while any(weights := passed_on(self.reached[-1], onwards)):
            fighter.run.spend(self._steps * (1 + weight_steps(max(weights))))
            self.reached.append(weights)
            if len(self.reached) > len(moves):
                raise NoRace
        self.after: list[list[int]] = []

    def look_ahead(self) -> None:
        """Finds the weights of all states a round after each number of moves."""
        self.fighter.run.spend(len(self.reached) * self._steps * (1 + weight_steps(max(self.reached[-1]))))
        self.after = [passed_on(weights, self.fighter.moves) for weights in self.reached]

    def tables(self, ending: int, moving: int) -> tuple[_Table, _Table, _Table]:
        """What an ending reads in a round, and in the next of states that are spent and that are not."""
        seen, moves = self.fighter.seen[ending], self.fighter.moves
        now = self._table(self.reached, seen, moving)
        if not self.after:
            return now, {}, {}
        spent = [{} if own else each for each, own in zip(seen, moves, strict=True)]
        going = [each if own else {} for each, own in zip(seen, moves, strict=True)]
        return now, self._table(self.after, spent, moving), self._table(self.after, going, moving)

    def _table(self, reached: list[list[int]], seen: list[Seen], moving: int) -> _Table:
        table: _Table = {}
        for moves, (weights, scale) in enumerate(zip(reached, _powers(moving, len(reached)), strict=True)):
            self.fighter.run.spend((len(seen) + sum(map(len, seen))) * (1 + weight_steps(max(weights))) // 2)
            for values, weight in seen_in(weights, seen).items():
                table.setdefault(values, [0] * len(reached))[moves] = weight * scale
        return table


def _powers(base: int, count: int) -> list[int]:
    """Falling, down to 1."""
    return list(accumulate(repeat(base, count - 1), mul, initial=1))[::-1]


def _visits(first: _Course, second: _Course, moving: int, run: Any) -> list[list[int]]:
    """The coefficients of 1 / (1 − (p + x)(q + y)) for chances p and q to miss, each over a power of `moving`."""
    rows, columns = len(first.reached), len(second.reached)
    run.spend(rows * columns * (4 + ((rows + columns) * moving.bit_length() >> 9)))
    visits = [_powers(first.miss, columns)[::-1]]
    for _ in range(rows - 1):
        left, diagonal, row = 0, 0, []
        for above in visits[-1]:
            row.append(left := above * second.miss + left * first.miss + diagonal * moving)
            diagonal = above
        visits.append(row)
    return visits
