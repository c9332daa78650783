"""Where a plan's loops add up their results. Loops inside loops multiply denominators, so each has its own weights."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import compress
from math import lcm

from rulesc.exact.laws import MANY_OUTCOMES, OUTCOME_STEPS, Dist, Law, as_dist, mix, weight_steps
from rulesc.roller.run import Run
from rulesc.values import Value

Weights = dict[Law, int]
Tally = dict[int, Weights]
"""By denominator, the weight of each result."""


class Later:
    """Heads a tuple of operands that stands for a result. It is built once, however many rolls lead to it."""

    def __init__(self, build: Callable[..., Value]) -> None:
        self.build = build


def enter(run: Run, tally: Tally, total: int, law: Law, steps: int) -> tuple[Iterable[tuple[Value, int]], int, Weights]:
    """Pays for a loop over a law. Gives its outcomes, the denominator inside the loop, and where results go."""
    if type(law) is not Dist:
        law = as_dist(law, run)
    total *= law.total
    results = tally.get(total)
    if results is None:
        results = tally[total] = {}
    elif len(results) > MANY_OUTCOMES:
        steps += OUTCOME_STEPS
    run.steps_left -= 4 + len(law.weights) * (steps + (total.bit_length() >> 8) ** 2)
    if run.steps_left < 0:
        run.out_of_steps()
    return law.weights.items(), total, results


def over_one_total(tally: Tally, run: Run) -> tuple[Weights, int]:
    used = list(compress(tally, tally.values()))
    if len(used) == 1:
        return tally[used[0]], used[0]
    common = lcm(*used)
    merged: Weights = {}
    get, steps = merged.get, 2 + weight_steps(common) ** 2
    for total in used:
        run.spend(steps * len(tally[total]))
        scale = common // total
        for result, weight in tally[total].items():
            merged[result] = get(result, 0) + weight * scale
    return merged, common


def built(weights: Weights, run: Run) -> Weights:
    results: Weights = {}
    for result, weight in weights.items():
        if type(result) is tuple and result and type(result[0]) is Later:
            result = result[0].build(run, *result[1:])
        # Hashing a record is slow, and most are new.
        before, earlier = len(results), results.setdefault(result, weight)
        if len(results) == before:
            results[result] = earlier + weight
    return results


def settled(run: Run, tally: Tally, has_later: bool) -> Law:
    weights, total = over_one_total(tally, run)
    run.steps_left -= 10 + 4 * len(weights)
    return mix(built(weights, run) if has_later else weights, total, run)
