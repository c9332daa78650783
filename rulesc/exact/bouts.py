"""Solves a duel that counts its rounds. Each side is followed alone, and the two meet only at an ending."""

from __future__ import annotations

from itertools import count, product
from math import lcm
from typing import Any

from rulesc.diagnostics import RulesError
from rulesc.exact.duels import MOST_STATES, NoRace, with_state
from rulesc.exact.laws import Dist, Law, as_dist, weight_steps
from rulesc.exact.sides import Duel, Side
from rulesc.exact.sums import add_all
from rulesc.exact.tallies import Tally, settled
from rulesc.ir.graph import can_fail, components
from rulesc.ir.nodes import Function
from rulesc.values import Value


def round_by_round(duel: Duel, arguments: tuple[Value, ...], run: Any) -> Dist | None:
    try:
        return _fought(duel, arguments, run)
    except (NoRace, RulesError) as reason:
        # The other side may always end the duel before a fault is met.
        if isinstance(reason, RulesError) and reason.code == "limit":
            raise
        return None


def _fought(duel: Duel, arguments: tuple[Value, ...], run: Any) -> Dist:
    first, second = (
        _Fighter(side, [each.parts[n] for each in duel.endings], arguments, run) for n, side in enumerate(duel.sides)
    )
    if first.may_never_end and second.may_never_end:
        raise NoRace
    results: Tally = {}
    total, positions = 1, [side.position for side in duel.sides]
    for rounds in count():
        total *= first.total * second.total
        ended, others = results.setdefault(total, {}), [each for n, each in enumerate(arguments) if n not in positions]
        for ending, own, other in zip(duel.endings, first.advance(run), second.advance(run), strict=True):
            run.spend(len(own) * len(other) * (25 + weight_steps(total) ** 2))
            for (values, weight), (more, other_weight) in product(own, other):
                law = run.call(ending.result, (*others, *values, *more))
                law = add_all([law, rounds * duel.each_round], run) if duel.each_round else law
                ended[law] = ended.get(law, 0) + weight * other_weight
        going = sum(first.weights) * sum(second.weights)
        if not going or (first.goes_round and second.goes_round and going * run.precision < total):
            break
        before = arguments
        for clock in duel.clocks:
            arguments = with_state(arguments, clock, run.call(clock.turn, before))
        if arguments == before and not duel.each_round:
            # Nothing is counted after all, so the odds can be exact.
            raise NoRace
    for n, ending in enumerate(duel.endings):
        if going and can_fail(ending.result.body):
            # A fault is one however unlikely it is.
            run.spend(25 * len(first.values(n)) * len(second.values(n)))
            for values, more in product(first.values(n), second.values(n)):
                run.call(ending.result, (*others, *values, *more))
    return as_dist(settled(run, results, False), run)


class _Fighter:
    """The weights of one side's states, if it has not ended the duel."""

    def __init__(self, side: Side, parts: list[Function], arguments: tuple[Value, ...], run: Any) -> None:
        states = [arguments[side.position]]
        numbers: dict[Law, int] = {states[0]: 0}
        laws: list[list[Dist]] = []
        for state in states:
            call = with_state(arguments, side, state)
            laws.append([as_dist(run.call(function, call), run) for function in (side.turn, *parts)])
            run.spend(sum([20 + 4 * len(law.weights) for law in laws[-1]]))
            states += [each for each in laws[-1][0].weights if type(each) is int and each not in numbers]
            numbers.update(zip(states[len(numbers) :], count(len(numbers))))
            if len(states) > MOST_STATES:
                raise NoRace
        self.total = lcm(*[law.total for own in laws for law in own])
        self._moves = [self._scaled(own[0], numbers) for own in laws]
        self._seen = [
            [(number, found) for number, own in enumerate(laws) if (found := self._scaled(own[n], None))]
            for n in range(1, 1 + len(parts))
        ]
        """For each ending, the states that allow it, with the weights of the values that it then reads."""
        self._steps = sum(map(len, self._moves)) + sum([3 + len(found) for each in self._seen for _, found in each])
        self.weights = [1] + [0] * (len(states) - 1)
        groups = list(components([0], lambda number: [target for target, _ in self._moves[number]]))
        self.goes_round = len(groups) < len(states) or any(
            [s in own[0].weights for s, own in zip(states, laws, strict=True)]
        )
        self.may_never_end = any(
            {states[n] for n in group}.issuperset(each for n in group for each in laws[n][0].weights)
            for group in groups
        )

    def _scaled(self, law: Dist, numbers: dict[Law, int] | None) -> list[tuple[Value, int]]:
        scale = self.total // law.total
        if numbers is None:
            return [(values, weight * scale) for values, weight in law.weights.items() if values is not None]
        return [(numbers[state], weight * scale) for state, weight in law.weights.items() if type(state) is int]

    def values(self, ending: int) -> list[Value]:
        """All that an ending can read of this side, in any round."""
        return list({values: None for _, own in self._seen[ending] for values, _ in own})

    def advance(self, run: Any) -> list[list[tuple[Value, int]]]:
        """Passes a round. Gives for each ending the weights of the values that it reads of this side."""
        weights, following = self.weights, [0] * len(self.weights)
        run.spend(20 + self._steps * (1 + weight_steps(max(weights)) * (1 + weight_steps(self.total)) // 2))
        for share, moves in zip(weights, self._moves, strict=True):
            if share:
                for target, weight in moves:
                    following[target] += share * weight
        self.weights, found = following, []
        for seen in self._seen:
            read: dict[Value, int] = {}
            for number, own in seen:
                for values, weight in own if weights[number] else ():
                    read[values] = read.get(values, 0) + weights[number] * weight
            found.append(list(read.items()))
        return found
