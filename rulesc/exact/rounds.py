"""A chain whose every call counts one more round. No state comes up in two rounds, so none is kept."""

from __future__ import annotations

from typing import Any

from rulesc import limits
from rulesc.diagnostics import RulesError
from rulesc.exact.laws import Dist, as_dist, mix, weight_steps
from rulesc.exact.plans import Step
from rulesc.exact.statements import Stage
from rulesc.exact.tails import NEXT
from rulesc.exact.tallies import Tally, Weights, over_one_total, settled
from rulesc.roller.closures import too_deep
from rulesc.values import Value

# A chain with more states than this is taken to have no end of them.
MOST_STATES = 60_000


def by_rounds(step: Step, arguments: tuple[Value, ...], run: Any) -> Dist:
    waiting: Weights = {(NEXT, *arguments): 1}
    results: list[tuple[Weights, int]] = []
    total, states, enough = 1, 0, 0
    allowance = run.spent + (run.work - run.spent) * 3 // 4
    while waiting:
        states += len(waiting)
        is_endless = len(results) > limits.CALL_DEPTH or states > MOST_STATES or run.spent > allowance
        if enough and is_endless:
            break
        if len(results) == limits.CALL_DEPTH and not any(ended for ended, _ in results):
            raise too_deep()
        try:
            waiting, ended, total = _round(step, waiting, total, run)
        except RulesError as fault:
            # A number that doubles each time outgrows its limit long after it has ceased to matter.
            if fault.code != "limit" or run.spent > run.work or not enough:
                raise
            break
        results.append((ended, total))
        if not enough and sum(waiting.values()) * run.precision < total:
            enough = len(results)
    tally: Tally = {}
    for ended, total in results[:enough] if waiting else results:
        weights = tally.setdefault(total, {})
        for result, weight in ended.items():
            weights[result] = weights.get(result, 0) + weight
    return as_dist(settled(run, tally, True), run)


def _round(step: Step, waiting: Weights, total: int, run: Any) -> tuple[Weights, Weights, int]:
    """The calls of the next round, the results of this one, and the denominator of both."""
    calls: Weights = {}
    ended: Weights = {}
    steps = step.steps * (1 + weight_steps(total) // 4)
    while waiting:
        tally: Tally = {1: calls | ended}
        run.spend(100 + len(waiting) * steps + 3 * len(tally[1]))
        for state, weight in waiting.items():
            (step.body if state[0] is NEXT else state[0].body)([run, tally, weight, *state])
        weights, factor = over_one_total(tally, run)
        reached = as_dist(mix(weights, total * factor, run), run)
        total, waiting, calls, ended = reached.total, {}, {}, {}
        for each, weight in reached.weights.items():
            head = each[0] if type(each) is tuple and each else None
            (calls if head is NEXT else waiting if type(head) is Stage else ended)[each] = weight
    return calls, ended, total
