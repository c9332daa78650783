"""A chain whose every call counts one more round towards a last one. No state comes up twice, so none is kept."""

from typing import Any

from rulesc import limits
from rulesc.diagnostics import RulesError
from rulesc.exact.boards import after_like_rounds
from rulesc.exact.horizon import Horizon
from rulesc.exact.laws import Dist, as_dist, mix, weight_steps
from rulesc.exact.plans import Step
from rulesc.exact.statements import Stage
from rulesc.exact.sums import add_all
from rulesc.exact.tails import NEXT, is_call
from rulesc.exact.tallies import Tally, Weights, over_one_total, settled
from rulesc.ir.nodes import Function
from rulesc.roller.closures import too_deep
from rulesc.values import Value

_FEW = 8


def by_rounds(function: Function, step: Step, arguments: tuple[Value, ...], run: Any) -> Dist:
    """It goes on to the last round, so as to be exact. If that never comes, the likely rounds are the answer."""
    horizon, states = Horizon(run), 0
    reached, total, rounds = after_like_rounds(step, (NEXT, *arguments), horizon, run)
    waiting = {each: weight for each, weight in reached.items() if is_call(each)}
    ended = {each: weight for each, weight in reached.items() if each not in waiting}
    results: Tally = {}

    def with_ended() -> Tally:
        """Like the calls, the results in `ended` lack what the rounds so far have added."""
        added, earlier = rounds * step.each_round, results.get(total, {})
        whole = {add_all([each, added], run): weight for each, weight in ended.items()} if added else ended
        return results | {total: earlier | {each: earlier.get(each, 0) + weight for each, weight in whole.items()}}

    likely = with_ended() if sum(waiting.values()) * run.precision < total else None
    while waiting:
        rounds, states = rounds + 1, states + len(waiting)
        if likely and horizon.is_passed(rounds, states):
            return as_dist(settled(run, likely, True), run)
        if rounds > limits.CALL_DEPTH and not results and not ended:
            raise too_deep()
        try:
            waiting, ended, total = _round(step, waiting, ended, total, run)
        except RulesError as fault:
            if not likely or not horizon.excuses(fault):
                raise
            return as_dist(settled(run, likely, True), run)
        if step.each_round:
            ended = {each - step.each_round: weight for each, weight in ended.items()}
        if len(waiting) == 1 and (known := run.memo.get((function, run.modifiers, next(iter(waiting))[1:]))):
            ended[known] = ended.get(known, 0) + waiting.popitem()[1]
        if not likely and sum(waiting.values()) * run.precision < total:
            likely = with_ended()
        if len(ended) > _FEW:
            # A few results are carried along, and many are set aside so as not to be scaled in each round.
            results, ended = with_ended(), {}
    return as_dist(settled(run, with_ended(), True), run)


def _round(step: Step, waiting: Weights, ended: Weights, total: int, run: Any) -> tuple[Weights, Weights, int]:
    """The calls of the next round, the results with those of this one, and the denominator of both."""
    calls: Weights = {}
    steps = step.steps * (1 + weight_steps(total) // 4)
    while waiting:
        tally: Tally = {1: calls | ended}
        run.spend(60 + len(waiting) * steps + 3 * len(tally[1]))
        for state, weight in waiting.items():
            (step.body if state[0] is NEXT else state[0].body)([run, tally, weight, *state])
        weights, factor = over_one_total(tally, run)
        reached = as_dist(mix(weights, total * factor, run), run)
        total, waiting, calls, ended = reached.total, {}, {}, {}
        for each, weight in reached.weights.items():
            head = each[0] if type(each) is tuple and each else None
            (calls if head is NEXT else waiting if type(head) is Stage else ended)[each] = weight
    return calls, ended, total
