"""One side of a duel by itself: its states, where each leads, and what each ending can read of it."""

from itertools import chain
from math import lcm
from typing import Any

from rulesc.exact.laws import Dist, as_dist
from rulesc.exact.sides import Duel, Finish, Side
from rulesc.values import Value

_MOST_STATES = 2_000

Seen = dict[tuple[Value, ...], int]
"""The weights of the values that an ending reads of a side, where that side allows it."""


class NoRace(Exception):
    """The duel needs the general method."""


def with_state(arguments: tuple[Value, ...], side: Side, state: Value) -> tuple[Value, ...]:
    return (*arguments[: side.position], state, *arguments[side.position + 1 :])


class Fighter:
    """States are numbered from the first on. All weights are over one `total`."""

    def __init__(self, duel: Duel, which: int, arguments: tuple[Value, ...], run: Any) -> None:
        side, self.turns, self.run = duel.sides[which], list[Dist](), run
        states = [arguments[side.position]]
        numbers = {states[0]: 0}
        for state in states:
            self.turns.append(turn := as_dist(run.call(side.turn, with_state(arguments, side, state)), run))
            run.spend(30 + 5 * len(turn.weights))
            for each in turn.weights.keys() - numbers.keys():
                if type(each) is int:
                    numbers[each] = len(states)
                    states.append(each)
            if len(states) > _MOST_STATES:
                raise NoRace
        calls = [with_state(arguments, side, state) for state in states]
        views = [
            [as_dist(run.call(part, call), run) for call in calls]
            if (part := ending.parts[which])
            else [_allowing(turn, ending, which) for turn in self.turns]
            for ending in duel.endings
        ]
        self.total = lcm(*{law.total for laws in (self.turns, *views) for law in laws})
        self.moves = [
            [(numbers[each], weight * scale) for each, weight in turn.weights.items() if type(each) is int]
            for turn in self.turns
            for scale in [self.total // turn.total]
        ]
        self.seen = [[self._scaled(law) for law in laws] for laws in views]
        """By ending and by state."""
        self.size = sum(map(len, chain(self.moves, *self.seen))) + 3 * len(states) * (1 + len(views))

    def start(self) -> list[int]:
        return [1] + [0] * (len(self.moves) - 1)

    def _scaled(self, view: Dist) -> Seen:
        scale = self.total // view.total
        return {values: weight * scale for values, weight in view.weights.items() if values is not None}


def _allowing(turn: Dist, ending: Finish, which: int) -> Dist:
    """For an ending that reads nothing of a side: that it ends the duel there, or else has not done so before."""
    if ending.owner == which:
        weight = turn.weights.get((ending.number,), 0)
    else:
        weight = sum([weight for each, weight in turn.weights.items() if type(each) is int or each[0] > ending.number])
    return Dist({(): weight} if weight else {}, turn.total)


def passed_on(weights: list[int], moves: list[list[tuple[int, int]]]) -> list[int]:
    following = [0] * len(weights)
    for share, targets in zip(weights, moves, strict=True):
        if share:
            for target, weight in targets:
                following[target] += share * weight
    return following


def seen_in(weights: list[int], seen: list[Seen]) -> Seen:
    found: Seen = {}
    for share, own in zip(weights, seen, strict=True):
        if share and own:
            for values, weight in own.items():
                found[values] = found[values] + share * weight if values in found else share * weight
    return found
