"""Solves a duel as a race. Each side needs some number of moves to end it, and a round that misses is no move."""

from __future__ import annotations

from itertools import accumulate, repeat
from math import gcd, lcm
from operator import mul
from typing import Any, NamedTuple

from rulesc.diagnostics import RulesError
from rulesc.exact.laws import Dist, as_dist, from_outcomes, reduced, weight_steps
from rulesc.exact.polynomials import product_steps
from rulesc.exact.sides import Duel, Side
from rulesc.values import Value

MOST_STATES = 2_000


class NoRace(Exception):
    """A side can come back to a state or go on for ever, or its chance to miss changes."""


class _Course(NamedTuple):
    """Each list has a weight for the first move, the second and so on."""

    hit: int
    miss: int
    endings: dict[int, list[int]]
    """By ending, that the move reaches it. One that is only found in the next round counts on from the last."""
    going: list[int]
    """That the move is made at all. There is one more, which is zero."""


def by_race(duel: Duel, arguments: tuple[Value, ...], run: Any) -> Dist | None:
    try:
        first, second = (_course(side, len(duel.results), arguments, run) for side in duel.sides)
    except (NoRace, RulesError) as reason:
        # The other side may always end the duel before a fault is met.
        if isinstance(reason, RulesError) and reason.code == "limit":
            raise
        return None
    count, found = len(duel.results), [*first.endings, *second.endings]
    if max([each - count for each in found]) >= min([each for each in found if each < count], default=count):
        # An ending of the next round might come before one that is put off until then.
        return None
    weights: dict[Value, int] = {}
    for ending, weight in _raced(first, second, run).items():
        weights[duel.results[ending % count]] = weights.get(duel.results[ending % count], 0) + weight
    return reduced(Dist({each: weight for each, weight in weights.items() if weight}, sum(weights.values())))


def with_state(arguments: tuple[Value, ...], side: Side, state: Value) -> tuple[Value, ...]:
    return (*arguments[: side.position], state, *arguments[side.position + 1 :])


def _moves(side: Side, count: int, arguments: tuple[Value, ...], run: Any) -> dict[int, Dist]:
    """Where each state leads, from the first on. One that is sure to end stands as that ending, a round later."""
    laws, waiting = dict[int, Dist](), [arguments[side.position]]
    for state in waiting:
        if state not in laws:
            law = laws[state] = as_dist(run.call(side.turn, with_state(arguments, side, state)), run)
            run.spend(20 + 4 * len(law.weights))
            if len(laws) > MOST_STATES or not law.is_exact:
                raise NoRace
            waiting += [each for each in law.weights if type(each) is int and each not in laws]
    ended = {
        state: (count + only[0],)
        for state, law in laws.items()
        if len(law.weights) == 1 and type(only := next(iter(law.weights))) is tuple
    }
    if waiting[0] in ended:
        raise NoRace
    return {
        state: from_outcomes(map(ended.get, law.weights, law.weights), law.weights.values(), law.total)
        for state, law in laws.items()
        if state not in ended
    }


def _course(side: Side, count: int, arguments: tuple[Value, ...], run: Any) -> _Course:
    laws = _moves(side, count, arguments, run)
    start = next(iter(laws))
    miss, whole = laws[start].weights.get(start, 0), laws[start].total
    if miss == whole or any([law.weights.get(state, 0) * whole != miss * law.total for state, law in laws.items()]):
        raise NoRace
    steps = {state: reduced(Dist(law.weights, law.total - law.weights.pop(state, 0))) for state, law in laws.items()}
    total = lcm(*[law.total for law in steps.values()])
    reached, going, endings = {start: 1}, [1], list[dict[Value, int]]()
    while reached:
        if len(going) > len(laws):
            raise NoRace
        following: dict[Value, int] = {}
        for state, share in reached.items():
            share *= total // steps[state].total
            run.spend(len(steps[state].weights) * (2 + weight_steps(share)))
            for target, weight in steps[state].weights.items():
                following[target] = following[target] + share * weight if target in following else share * weight
        reached = {state: weight for state, weight in following.items() if type(state) is int}
        endings.append({each[0]: weight for each, weight in following.items() if type(each) is tuple})
        going.append(sum(reached.values()))
    scales, common = _powers(total, len(going)), gcd(miss, whole)
    by_ending = {
        ending: [each.get(ending, 0) * scale for each, scale in zip(endings, scales[1:], strict=True)]
        for ending in set().union(*endings)
    }
    return _Course((whole - miss) // common, miss // common, by_ending, list(map(mul, going, scales)))


def _powers(base: int, count: int) -> list[int]:
    """Falling, down to 1."""
    return list(accumulate(repeat(base, count - 1), mul, initial=1))[::-1]


def _raced(first: _Course, second: _Course, run: Any) -> dict[int, int]:
    """Passes through each pair of numbers of moves made. Rounds in which both sides miss are left out."""
    only_first, only_second, both = first.hit * second.miss, first.miss * second.hit, first.hit * second.hit
    total, rows, columns = only_first + only_second + both, len(first.going) - 1, len(second.going) - 1
    bits = (rows + columns) * total.bit_length()
    products = product_steps(bits // 2, bits // 2 + second.going[0].bit_length())
    run.spend(rows * columns * (4 + products * (2 + len(second.endings))))
    scales = _powers(total, columns)
    before, after = list(map(mul, second.going, scales)), list(map(mul, second.going[1:], scales))
    others = {ending: list(map(mul, weights, scales)) for ending, weights in second.endings.items()}
    found = dict.fromkeys([*first.endings, *others], 0)
    visits = _powers(only_second, columns)[::-1]
    for row, scale in enumerate(_powers(total, rows)):
        unmoved, unended = (sum(map(mul, visits, each)) * scale for each in (before, after))
        for ending, weights in first.endings.items():
            found[ending] += weights[row] * (only_first * unmoved + both * unended)
        for other, other_weights in others.items():
            ends = sum(map(mul, visits, other_weights)) * scale
            found[other] += ends * (only_second * first.going[row] + both * first.going[row + 1])
            for ending, weights in first.endings.items():
                found[min(ending, other)] += ends * both * weights[row]
        left = diagonal = 0
        for column, above in enumerate(visits):
            left = visits[column] = above * only_first + left * only_second + diagonal * (both * total)
            diagonal = above
    return found
