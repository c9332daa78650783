"""Rounds that are all alike, as on a track. Where each state leads is worked out once, and then only multiplied."""

from itertools import compress
from math import lcm
from typing import Any

from rulesc.diagnostics import RulesError
from rulesc.exact.horizon import Horizon
from rulesc.exact.laws import Dist, as_dist, mix, weight_steps
from rulesc.exact.plans import Step
from rulesc.exact.states import one_step
from rulesc.exact.tails import is_call
from rulesc.exact.tallies import Weights
from rulesc.values import Value

# Over fewer rounds, too few states come up again to pay for keeping their moves.
_FEWEST_ROUNDS = 6
_MANY_STATES = 1_000


def after_like_rounds(step: Step, call: tuple[Value, ...], horizon: Horizon, run: Any) -> tuple[Weights, int, int]:
    """Passes the rounds in which the count makes no difference. Gives where they lead, its total, and how many."""
    assert step.counter
    at, stride, phase_of = step.counter.position + 1, step.counter.stride, step.phase

    def phase(rounds: int) -> Value:
        return phase_of and phase_of([run, *call[1:at], call[at] + rounds * stride, *call[at + 1 :]])

    if not phase_of or len(set(map(phase, range(_FEWEST_ROUNDS)))) > 1:
        return {call: 1}, 1, 0
    # Calls that differ only in their count, such as the cells of a sweep, share their first rounds.
    first, rounds = phase(0), 0
    if (board := run.memo.get(key := (step.body, first, _counted(call, at, 0)))) is None:
        board = run.memo[key] = _Board(step, call, at)
    try:
        while phase(rounds) == first and not horizon.is_passed(rounds, len(board.states)):
            run.spend(10)
            if rounds + 1 == len(board.history):
                if not board.pays:
                    break
                board.advance(run)
            rounds += 1
    except RulesError as fault:
        del run.memo[key]
        if not horizon.excuses(fault):
            raise
    weights, total = board.history[rounds]
    run.spend(5 * len(weights))
    count, reached = call[at] + rounds * stride, compress(zip(board.states, weights, strict=False), weights)
    return {_counted(each, at, count) if is_call(each) else each: weight for each, weight in reached}, total, rounds


def _counted(call: tuple[Value, ...], at: int, count: int) -> tuple[Value, ...]:
    return (*call[:at], count, *call[at + 1 :])


class _Board:
    """Numbers the calls, all with one count, and the results. A result leads to itself."""

    def __init__(self, step: Step, call: tuple[Value, ...], at: int) -> None:
        assert step.counter
        self.step, self.at, self.count = step, at, call[at]
        # Each call is known as it is made, a round on.
        self.states: list[Value] = [_counted(call, at, self.count + step.counter.stride)]
        self.numbers = {self.states[0]: 0}
        self.rows: list[tuple[list[tuple[int, int]], int]] = []
        self.history = [([1], 1)]
        self.pays = True
        """Whether any calls are left, and come up again often enough."""
        self._visits = 0
        self._are_calls: list[bool] = []

    def advance(self, run: Any) -> None:
        for state in self.states[len(self.rows) :]:
            self.rows.append(self._row(state, run))
        weights, total = self.history[-1]
        rows = list(compress(self.rows, weights))
        factor = lcm(*{own for _, own in rows})
        steps = 1 + weight_steps(total) * (1 + weight_steps(factor)) // 4
        run.spend(30 + steps * sum([len(moves) for moves, _ in rows]) + len(self.states) * (3 + weight_steps(total)))
        following = [0] * len(self.states)
        for (moves, own), share in zip(rows, filter(None, weights), strict=True):
            if own != factor:
                share *= factor // own
            for target, weight in moves:
                following[target] += share * weight
        self._visits += sum(compress(self._are_calls, weights))
        is_moving = any(map(is_call, self.states[len(self.rows) :])) or any(compress(following, self._are_calls))
        self.pays = is_moving and (len(self.states) < _MANY_STATES or self._visits > len(self.states))
        self.history.append((following, total * factor))

    def _row(self, state: Value, run: Any) -> tuple[list[tuple[int, int]], int]:
        self._are_calls.append(is_call(state))
        reached, numbers = Dist({state: 1}, 1), self.numbers
        if self._are_calls[-1]:
            weights, total = one_step(self.step.body, self.step.steps, _counted(state, self.at, self.count), run)
            reached = as_dist(mix(weights, total, run), run)
        if added := self.step.each_round:
            # A result falls behind by what the round adds to the calls.
            pairs = reached.weights.items()
            reached = Dist({each if is_call(each) else each - added: weight for each, weight in pairs}, reached.total)
        run.spend(6 * len(reached.weights))
        for each in reached.weights:
            if each not in numbers:
                numbers[each] = len(self.states)
                self.states.append(each)
        return list(
            zip(map(numbers.__getitem__, reached.weights), reached.weights.values(), strict=True)
        ), reached.total
