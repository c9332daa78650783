"""Picks the method for reading so many dice of each kind."""

from collections.abc import Sequence
from functools import partial

from rulesc.exact import patterns
from rulesc.exact.alike import by_classes
from rulesc.exact.budget import Budget
from rulesc.exact.compounding import highest_total
from rulesc.exact.extremes import with_extremes
from rulesc.exact.fold import fold, fold_within
from rulesc.exact.hands import are_few, by_hands
from rulesc.exact.keeping import kept_total
from rulesc.exact.laws import Dist, as_dist
from rulesc.exact.levels import by_levels, levels_of, steps_by_levels
from rulesc.exact.passage import PASSAGES, by_passage
from rulesc.exact.sets import by_sets
from rulesc.exact.sums import add_all, extreme, repeated
from rulesc.exact.supply import Groups, Kept
from rulesc.exact.units import mapped
from rulesc.exact.varying import Varying
from rulesc.exact.views import View

_COUNTED = {"set": patterns.largest_set, "run": patterns.longest_run}
_FEW_SIDES = 10


def one_view(groups: Groups, view: View, run: Budget) -> Dist:
    if found := _by_formula(groups, view, run):
        return found
    return unwrapped(all_views(groups, [view], run))


def unwrapped(joint: Dist) -> Dist:
    return Dist({value: weight for (value,), weight in joint.weights.items()}, joint.total)


def all_views(groups: Groups, views: Sequence[View], run: Budget, may_cut: bool = True) -> Dist:
    """The joint distribution of the views, as tuples."""
    for position, view in enumerate(views):
        if view.kind in PASSAGES.values():
            return by_passage(views, position, lambda simpler: _uncut(groups, simpler, run), run)
    if any([type(die) is Kept for die, _ in groups]):
        return fold(groups, views, run)
    is_pair = len(groups) == 1 and groups[0][1] == 2 and len(groups[0][0].weights) <= _FEW_SIDES
    if not is_pair and (found := with_extremes(groups, views, run)):
        return found
    if len(groups) == 1:
        ((die, size),) = groups
        if found := by_sets(die, size, views, run):
            return found
        if die.weights and are_few(len(die.weights), size, views):
            return by_hands(die, size, views, run)
    return of_many(Varying(groups), views, run, may_cut and not all([die.is_exact for die, _ in groups]), may_cut)


def of_many(pool: Varying, views: Sequence[View], run: Budget, is_cut: bool, may_cut: bool = True) -> Dist:
    """A pool that `is_cut` off already loses a little more. If it `may_cut`, so does one too costly to read exactly."""
    sets = [n for n, view in enumerate(views) if view.kind == "set" and not view.cuts]
    rare = patterns.rare_set(pool.groups, run) if is_cut and sets and not pool.draws else None
    if rare:
        # A fold's rows have a copy for each size of set, so those too rare to count share one, and are dropped.
        views = [view._replace(cuts=tuple(range(rare + 1))) if n in sets else view for n, view in enumerate(views)]
    found = (
        by_classes(pool, views, run, is_cut, may_cut)
        or (may_cut and _of_levels(pool, views, run, is_cut))
        or fold(pool.groups, views, run, is_cut, pool.draws)
    )
    for at in sets if rare else ():
        run.spend(len(found.weights))
        for outcome in [own for own in found.weights if own[at] == rare]:
            del found.weights[outcome]
    return found


def _of_levels(pool: Varying, views: Sequence[View], run: Budget, is_cut: bool) -> Dist | None:
    if not (levels := levels_of(pool, views, run)):
        return None
    # Reading by levels rounds, so an exact pool is folded if that can be afforded.
    steps = steps_by_levels(pool.size(max), views) if is_cut else run.work - run.spent
    found = fold_within(iter([steps]), pool, views, run, is_cut)
    return found or by_levels(levels, pool.size(max), views, partial(of_many, run=run, is_cut=True), run)


def _uncut(groups: Groups, views: Sequence[View], run: Budget) -> Dist:
    """The formulas may cut more off a die that is cut already, and then two answers could not be subtracted."""
    if len(views) == 1 and all([die.is_exact for die, _ in groups]) and (found := _by_formula(groups, views[0], run)):
        return Dist({(value,): weight for value, weight in found.weights.items()}, found.total)
    return all_views(groups, views, run, may_cut=False)


def _by_formula(groups: Groups, view: View, run: Budget) -> Dist | None:
    kind, start, end, score, *_ = view
    size = 0
    for die, number in groups:
        if type(die) is Kept:
            return None
        size += number
    if kind == "sum" and end - start in (size, 0):
        terms = [repeated(mapped(die, score, run), number, run) for die, number in groups if start < end]
        return as_dist(add_all(terms, run), run)
    is_best = kind == "sum" and not score and start == 0 and end > 1 and len(groups) == 1
    if is_best and (found := highest_total(groups[0][0], size, end, run)):
        return found
    if kind == "sum" and not score and (start == 0 or end == size):
        return (
            extreme(groups, start == 0, run) if end - start == 1 else kept_total(groups, end - start, start == 0, run)
        )
    if kind not in (*_COUNTED, "tally") or end - start < size or len(groups) != 1 or not patterns.is_fair(groups[0][0]):
        return None
    faces = list(groups[0][0].weights)
    if kind in _COUNTED:
        return _COUNTED[kind](len(faces), size, run)
    run.spend(2 * len(view.faces) * (size + 1))
    scores = view.by_count(faces)
    # Each face may add something just for showing at all.
    gains = {each - table[0] for face in faces for table in [scores.get(face, (0, 0))] for each in table[1:]}
    if len(gains) > 1:
        return None
    gain, base = gains.pop(), sum([table[0] for table in scores.values()])
    return mapped(patterns.faces_shown(len(faces), size, run), lambda shown: base + gain * shown, run)
