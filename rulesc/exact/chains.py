"""Recursion in which each call is the last thing done, but for a sum or an opposite: a Markov chain over the calls."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

from rulesc import limits
from rulesc.diagnostics import RulesError
from rulesc.exact.absorbing import VERTICES, Levels, Vertex, absorbed, forwards
from rulesc.exact.endings import Ending
from rulesc.exact.flowing import flow
from rulesc.exact.following import follow, without_misses
from rulesc.exact.horizon import MOST_STATES, Horizon
from rulesc.exact.laws import Dist, Law
from rulesc.exact.linear import TooTangled, never_finishes
from rulesc.exact.paths import Paths
from rulesc.exact.states import Calls, NotAChain, State
from rulesc.exact.tails import Move
from rulesc.exact.tallies import Weights
from rulesc.ir.graph import components, facts
from rulesc.ir.nodes import Function
from rulesc.roller.closures import too_deep
from rulesc.values import Value

_DEEPEST_WALK = 300
_FEW_OFFSETS = 3
_MOST_FOLLOWED = 20_000
_COUNTS_PER_STATE = 40


def solve_chain(function: Function, arguments: tuple[Value, ...], run: Any) -> Dist:
    outer, key = run.states, (Calls, facts(function).circle, run.modifiers)
    if key not in run.memo:
        run.memo[key] = {each: Calls(each, run) for each in facts(function).circle}
    run.states = run.memo[key]
    try:
        return _solve(run.states[function][arguments], run)
    finally:
        run.states = outer


def _solve(start: State, run: Any) -> Dist:
    if levels := _levels_without_circles(start, run):
        return absorbed(start, levels, run)
    found, situations = _explore(start, run)
    if found is None:
        return follow(start, situations if situations < MOST_STATES // _COUNTS_PER_STATE else 0, run)
    if Move not in (kinds := set(map(type, found))):
        return _exactly_if_cheap(start, start, run)
    return _with_sums(Paths(start, run), Ending in kinds, run)


def _with_sums(paths: Paths, has_endings: bool, run: Any) -> Dist:
    start = paths.start
    if not paths.goes_round():
        if not has_endings:
            # Working back from the end adds whole laws at a time.
            raise NotAChain
        return _without_circles(paths, run)
    if not paths.has_endless_sums():
        return _exactly_if_cheap(start, paths.unrolled(), run)
    if paths.size > _MOST_FOLLOWED or any([type(each) is State and each.is_negated for each in paths.edges]):
        return flow(paths, run)
    groups = [states for group in paths.groups if (states := [each for each in group if type(each) is State])]
    if dist := without_misses(start, groups, run):
        return dist
    # Step by step, each sum would be passed once for every number of steps that can lead to it.
    offsets = {offset for edges in paths.edges.values() for _, offset, _ in edges}
    return flow(paths, run) if len(offsets) > _FEW_OFFSETS else follow(start, 0, run)


def _without_circles(paths: Paths, run: Any) -> Dist:
    """As in `absorbed`, it works back once earlier starts have cost as much as that does."""
    calls, before = paths.start.calls, run.spent
    if calls.passed > paths.size * calls.results:
        return paths.worked_back(run.memo.setdefault((Paths, calls.function, run.modifiers), {}))
    first = paths.unrolled()
    law = forwards(first, _levels(first), run)
    calls.passed, calls.results = calls.passed + run.spent - before, max(calls.results, len(law.weights))
    return law


def _exactly_if_cheap(start: State, first: Vertex, run: Any) -> Dist:
    """Where hundreds of states lead back to each other, the exact fractions have many thousands of digits."""
    levels = _levels(first)
    try:
        return absorbed(start, levels, run) if first is start else forwards(first, levels, run)
    except TooTangled:
        return flow(Paths(start, run), run)


class _NotPlain(Exception):
    """The chain has a circle or a sum, or it may have no end."""


def _levels_without_circles(start: State, run: Any) -> Levels | None:
    """Most chains only lead onwards, or straight back to one state. One walk then explores and orders them."""
    heights: dict[Law, int] = {}
    levels: Levels = []
    height_of, horizon = heights.get, Horizon(run)

    def visit(vertex: Vertex, depth: int) -> int:
        if not vertex.total and type(vertex) is State:
            vertex.explore(run)
        if depth > _DEEPEST_WALK or (not len(heights) % 16 and horizon.is_near(len(heights))):
            raise _NotPlain
        heights[vertex] = height = 0
        if type(vertex) is State and vertex.law:
            height = 1
        for target in () if height else vertex.weights:
            if (own := height_of(target)) is None:
                if type(target) is Move:
                    raise _NotPlain
                own = heights[target] = visit(target, depth + 1) if type(target) in VERTICES else 1
            elif not own and target is not vertex:
                raise _NotPlain
            if own > height:
                height = own
        if not height:
            raise _NotPlain
        if height > len(levels):
            levels.append([])
        levels[height - 1].append(vertex)
        return height + 1

    try:
        visit(start, 0)
    except (_NotPlain, RulesError) as reason:
        if isinstance(reason, RulesError) and not horizon.excuses(reason):
            raise
        return None
    return levels


def _explore(start: State, run: Any) -> tuple[set[Law] | None, int]:
    """All that the chain leads to, if that has an end, and how many states differed in more than a count."""
    found: set[Law] = {start}
    level, situations, states, depth, can_end = [start], set(), 0, 0, False
    horizon = Horizon(run)
    while level:
        reached: Weights = {}
        depth += 1
        for state in level:
            states += 1
            if not state.total:
                try:
                    state.explore(run)
                except RulesError as fault:
                    if not horizon.excuses(fault) or states + len(level) < 100:
                        raise
                    return None, 0
            reached.update(state.weights)
            if not states % 16 and horizon.is_passed(0, (states + len(reached)) // 2):
                return None, 0
        steering = start.calls.step.steering if len(run.states) == 1 and start.calls.step else None
        if steering is not None and len(steering) < len(start.arguments):
            situations.update([tuple([state.arguments[position] for position in steering]) for state in level])
        level, fresh = [], list(reached)
        for each in fresh:
            if each not in found:
                found.add(each)
                if type(each) is State:
                    level.append(each)
                elif type(each) is Move:
                    fresh.append(each.law)
                elif type(each) in VERTICES:
                    fresh += each.weights
                else:
                    can_end = True
        if depth > limits.CALL_DEPTH and not can_end:
            raise too_deep()
        if level and horizon.is_passed(depth, states):
            return None, 0
        if level and can_end and situations and len(situations) * _COUNTS_PER_STATE < states - 10 * len(level):
            return None, len(situations)
    return found, len(situations)


def _successors(each: Law) -> Iterable[Law]:
    return each.weights if type(each) in VERTICES else ()


def _levels(start: Vertex) -> Levels:
    heights: dict[Law, int] = {}
    levels: Levels = []
    zeros, height_of = repeat(0), heights.get
    roots: list[Vertex] = [start]
    for group in components(roots, _successors):
        if type(group[0]) not in VERTICES:
            heights[group[0]] = 1
            continue
        height = max([max(map(height_of, each.weights, zeros), default=1) for each in group])
        if not height:
            raise never_finishes(next(each for each in group if type(each) is State).calls.function.name)
        for each in group:
            heights[each] = height + 1
        if height > len(levels):
            levels.append([])
        levels[height - 1].append(group if len(group) > 1 else group[0])
    return levels
