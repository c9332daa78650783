"""Follows a chain step by step, where its states or its sums have no end."""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from math import lcm
from typing import Any

from rulesc.exact.endings import Ending
from rulesc.exact.laws import Dist, Law, as_dist, bind, shortened, weight_steps
from rulesc.exact.states import Moves, State
from rulesc.exact.sums import add_all, repeats_before
from rulesc.exact.tallies import Tally, Weights, over_one_total


def without_misses(start: State, groups: list[list[State]], run: Any) -> Dist | None:
    """Where the only way back to a state is a miss, always as likely, follow the hits and add the misses after."""
    if any(len(group) > 1 for group in groups):
        return None
    steps = {state: state.moves(run) for (state,) in groups}
    loops = {
        state: [(more, to[state]) for more, to in moves.items() if state in to] for state, (moves, _) in steps.items()
    }
    misses = {(more, weight, steps[state][1]) for state, own in loops.items() for more, weight in own}
    kinds = {(more, Fraction(weight, total)) for more, weight, total in misses}
    if len(kinds) > 1:
        return None
    ((cost, chance),) = kinds
    # A hit is counted in the high bits of the offset, which is then carried along with the rest.
    met = {each for moves, _ in steps.values() for more, to in moves.items() for each in (more, *to)}
    numbers = met.difference(steps)
    if Ending in map(type, numbers):
        return None
    hit = 1 << (64 + max([abs(number).bit_length() for number in numbers]))
    for state, (moves, total) in steps.items():
        if own := loops[state]:
            hits = {more + hit: to.copy() for more, to in moves.items()}
            del hits[cost + hit][state]
            steps[state] = hits, total - own[0][1]

    def with_misses(packed: int) -> Law:
        hits, value = divmod(packed + hit // 2, hit)
        if hits not in missed:
            counts = repeats_before(hits, chance.numerator, chance.denominator, run)
            missed[hits] = Dist({count * cost: weight for count, weight in counts.weights.items()}, counts.total)
        return add_all([missed[hits], value - hit // 2], run)

    missed: dict[int, Dist] = {}
    return as_dist(bind(follow(start, 0, run, steps.__getitem__), with_misses, run), run)


def follow(start: State, least_steps: int, run: Any, moves_of: Callable[[State], Moves] | None = None) -> Dist:
    """It stops once little enough of the probability is still moving."""
    moving: dict[int, Weights] = {0: {start: 1}}
    results: Tally = {}
    total, remaining = 1, 1
    while remaining and (remaining * run.precision >= total or least_steps > 0):
        least_steps -= 1
        steps = {
            state: moves_of(state) if moves_of else state.moves(run) for states in moving.values() for state in states
        }
        factor = lcm(*{own_total for _, own_total in steps.values()})
        total *= factor
        cost = 1 + weight_steps(total) // 4
        following: dict[int, Weights] = defaultdict(dict)
        for offset, weights in moving.items():
            work = 0
            for state, arriving in weights.items():
                moves, own_total = steps[state]
                share = arriving if own_total == factor else arriving * (factor // own_total)
                for more, targets in moves.items():
                    work += 6 + len(targets)
                    bucket = following[offset + more]
                    get = bucket.get
                    for target, weight in targets.items():
                        bucket[target] = get(target, 0) + share * weight
            run.spend(cost * work)
        ended = results.setdefault(total, {})
        for offset, weights in following.items():
            for value in [each for each in weights if type(each) is not State]:
                result = value + offset if offset else value
                ended[result] = ended.get(result, 0) + weights.pop(value)
        laws = {offset: shortened(Dist(weights, total)) for offset, weights in following.items() if weights}
        moving = {offset: law.weights for offset, law in laws.items()}
        total = min([each.total for each in laws.values()], default=total)
        remaining = sum([sum(weights.values()) for weights in moving.values()])
    return Dist(*over_one_total(results, run))
