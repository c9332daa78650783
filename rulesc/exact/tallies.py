"""Where a plan's loops add up their results. Loops inside loops multiply denominators, so each has its own weights."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress, repeat
from math import lcm
from operator import itemgetter
from types import MappingProxyType

from rulesc.exact.laws import MANY_OUTCOMES, OUTCOME_STEPS, Dist, Law, Lazy, as_dist, mix, weight_steps
from rulesc.roller.run import Run
from rulesc.values import Record, Value, extent

Weights = dict[Law, int]
Tally = dict[int, Weights]
"""By denominator, the weight of each result."""


class Later:
    """Heads a tuple of fields that stands for a record. It is built once, however many rolls lead to it."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names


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
            run.spend(5 + extent(result))
            result = Record(zip(result[0].names, result[1:]))  # noqa: B905 (a keyword would double the time)
        # Hashing a record is slow, and most are new.
        before, earlier = len(results), results.setdefault(result, weight)
        if len(results) == before:
            results[result] = earlier + weight
    return results


def _of_records(law: Dist, run: Run) -> Dist | None:
    """Records of plain numbers, all of one kind, are built together and in the order in which callers get them."""
    weights, total = law.weights, law.total
    if type(head := next(iter(weights))) is not tuple or not head or type(head[0]) is not Later:
        return None
    if set(map(type, weights)) != {tuple} or len(set(map(itemgetter(0), weights))) > 1:
        return None
    if set(map(type, chain.from_iterable(weights))) - {Later, int, bool}:
        return None
    run.spend(len(weights) * (8 + len(head[0].names)))
    order = sorted(weights)
    records = map(Record, map(zip, repeat(head[0].names), map(itemgetter(slice(1, None)), order)))
    dist = Dist(dict(zip(records, map(weights.__getitem__, order), strict=True)), total)
    dist.presented = MappingProxyType(dist.weights)
    return dist


def settled(run: Run, tally: Tally, has_later: bool, has_laws: bool = True) -> Law:
    if len(tally) == 1:
        total, weights = tally.popitem()
    else:
        weights, total = over_one_total(tally, run)
    run.steps_left -= 10 + 4 * len(weights)
    law = mix(weights, total, run) if has_laws or len(weights) == 1 else Dist(weights, total)
    if not has_later or isinstance(law, Lazy):
        return law
    dist = as_dist(law, run)
    if tuple not in set(map(type, dist.weights)):
        return law
    return (len(dist.weights) > 1 and _of_records(dist, run)) or mix(built(dist.weights, run), dist.total, run)
