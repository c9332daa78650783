"""Reads a pool whose faces fall into a few classes, such as hits and misses, within which they are alike.

Runs and the highest and lowest die only ask which faces show. Sums and sets only ask how many faces of each class
show, and on how many dice. So each half is worked out alone, by those numbers of faces, and then the two are joined.
"""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import compress, repeat
from math import prod
from operator import add
from typing import NamedTuple

from rulesc.exact.budget import Budget
from rulesc.exact.dealing import rolls_on_faces
from rulesc.exact.fold import fold_within
from rulesc.exact.laws import OUTCOME_STEPS, Dist, from_outcomes, weight_steps
from rulesc.exact.polynomials import dot, product_steps, unpacked, width_for
from rulesc.exact.routes import Plan
from rulesc.exact.spreads import ENDS, FaceClass, Half, choices_of_faces, classes_of
from rulesc.exact.supply import Kept
from rulesc.exact.varying import Varying
from rulesc.exact.views import OVER_FACES, View
from rulesc.values import Value

# With what the rule goes on to do with it.
_STEPS_AN_OUTCOME = 30
_SETUP_STEPS = 1_500
_JOINING_STEPS = 10
_FEW_DICE = 10
# By whether sets and runs are read, the percentage of a plan's cost for which a fold is tried. Both seldom suit a fold.
_PATIENCE = {(True, True): 25, (True, False): 75, (False, True): 150, (False, False): 150}


def by_classes(pool: Varying, views: Sequence[View], run: Budget, is_cut: bool, may_cut: bool) -> Dist | None:
    """The joint distribution of the views, as tuples. There is none for other views, or for too many classes.

    The rarest rolls are dropped if the pool `is_cut` off already, or if it `may_cut` them and cannot afford them.
    """
    size, kinds = pool.size(max), {view.kind for view in views}
    if kinds == {"sum"} or size < (2 if kinds <= {"run", "linked"} else _FEW_DICE):
        return None
    faces = sorted({face for die, _ in pool.groups for face in die.weights})
    if not faces or any([type(die) is Kept for die, _ in pool.groups]):
        return None
    showing = {n: own for n, view in enumerate(views) if (own := _by_faces_shown(view, size, faces, bool(pool.draws)))}
    sums, sets = (
        {n: view for n, view in enumerate(views) if view.kind == kind and view.end - view.start == size}
        for kind in ("sum", "set")
    )
    if len(showing) + len(sums) + len(sets) < len(views) or len(sets) > 1:
        return None
    classes = classes_of(pool, faces, sums.values(), size if showing else 0, run)
    if not classes or len(classes) == len(faces):
        return None
    sizes = sorted({view.banded(n) for view in sets.values() for n in range(size + 1)}) or [0]
    roundings = (True,) if is_cut else (False, True) if may_cut else (False,)
    plans = (Plan(pool, classes, sizes, each, run) for each in roundings)
    choice = _Choice(plans, _costs(classes, showing.values(), size), _PATIENCE[bool(sets), "run" in kinds], is_cut, run)
    is_plain = len(classes) == 1 and kinds.isdisjoint(("set", "sum"))
    if not is_plain and (found := fold_within(choice.bounds, pool, views, run, is_cut)):
        return found
    if not (plan := choice.plan()):
        return None
    shown = choices_of_faces(classes, showing, size, run) if showing else Half({}, [1], width_for(1))
    return _joined(shown, rolls_on_faces(plan, sums, sets), views, plan, may_cut)


class _Costs(NamedTuple):
    """Roughly, those of choosing the faces, and of joining the choices to one outcome of dealing the dice."""

    choosing: int
    joining: int


class _Choice:
    """The cost of a fold is hard to foresee, so it goes first. Plans are only made as far as the fold falls behind."""

    def __init__(self, plans: Iterable[Plan], costs: _Costs, patience: int, is_cut: bool, run: Budget) -> None:
        self._affordable: Plan | None = None
        self.bounds = self._bounds(plans, costs, patience, is_cut, run)
        """What a fold may cost, as the cost of a plan becomes known. They end once a plan is made."""

    def plan(self) -> Plan | None:
        """The first that can be afforded."""
        for _ in self.bounds:
            pass
        return self._affordable

    def _bounds(self, plans: Iterable[Plan], costs: _Costs, patience: int, is_cut: bool, run: Budget) -> Iterator[int]:
        choosing, joining = costs
        yield choosing
        for plan in plans:
            for steps in plan.made():
                cost, left = choosing + steps, run.work - run.spent
                # An exact pool has many more outcomes to pay for, and a fold may yet keep it exact.
                if cost + (not is_cut) * steps + (not plan.bits) * joining * plan.outcomes > left:
                    break
                yield min(cost * patience // 100, (left - cost) // 2)
            else:
                self._affordable = plan
                return
        # Only the fold is left, so it goes on to its end.
        yield sys.maxsize


def _by_faces_shown(view: View, size: int, faces: Sequence[int], is_varying: bool) -> View | None:
    """The view, if it only asks which faces show. That of one die is named for its end."""
    if view.kind == "sum" and view.end - view.start == 1:
        if view.end == size and not view.from_top[0]:
            return view._replace(kind="lowest")
        return view._replace(kind="highest") if not view.start and (view.from_top[1] or not is_varying) else None
    if view.end - view.start < size:
        return None
    if view.kind in OVER_FACES:
        tables, pick = view.by_count(faces).values(), OVER_FACES[view.kind]
        # Faces that would win by not showing have to be remembered one by one, unless a fold keeps the best score.
        is_brief = view.kind == "tally" or all([pick(table[:2]) == table[-1] for table in tables])
        return view if is_brief and all([len(set(table[1:])) < 2 for table in tables]) else None
    return view if view.kind == "run" or (view.gather and view.cuts == (0, 1)) else None


def _costs(classes: Sequence[FaceClass], showing: Collection[View], size: int) -> _Costs:
    faces = sum([len(each.faces) for each in classes])
    states = prod([1 + min(faces, size) // 2 for view in showing if view.kind not in ENDS])
    states *= 1 + faces // 2 * ({view.kind for view in showing} >= set(ENDS))
    outcomes = prod([1 + min(faces, size) // 2 for view in showing if not view.joins])
    return _Costs(_SETUP_STEPS + faces * states * (10 + classes[-1].next_place // 20), outcomes * _JOINING_STEPS)


def _joined(shown: Half, counted: Half, views: Sequence[View], plan: Plan, may_cut: bool) -> Dist:
    run, first, second = plan.run, _added_up(shown.columns, views), _added_up(counted.columns, views)
    outcomes = zip(*first.values(), strict=True) if first else [()] * len(shown.rows)
    slots, by_outcome = max(map(len, second.values()), default=1), {}
    for outcome, row in from_outcomes(outcomes, shown.rows, 1).weights.items():
        choices = unpacked(row, shown.width, len(counted.rows))
        products = (len(choices) - choices.count(0)) * product_steps(8 * shown.width, 8 * counted.width * slots)
        run.spend(20 + len(choices) + products // 2 + slots * 2)
        row = dot(filter(None, choices), compress(counted.rows, choices))
        by_outcome[outcome] = unpacked(row, counted.width, slots)
    count = sum([slots - found.count(0) for found in by_outcome.values()])
    drops_rare = plan.bits > 0 or (may_cut and count * _STEPS_AN_OUTCOME > run.work - run.spent)
    rare = plan.total // (2 * run.precision * count + 1) if drops_rare else 0
    columns, weights = [list[Value]() for _ in views], list[int]()
    for outcome, found in by_outcome.items():
        own, is_counted = dict(zip(first, outcome, strict=True)), [weight > rare for weight in found]
        counted_here = is_counted.count(True)
        run.spend(counted_here * (OUTCOME_STEPS + weight_steps(plan.total)))
        weights += compress(found, is_counted)
        for n, column in enumerate(columns):
            values = repeat(own.get(n, 0), counted_here)
            column += map(add, values, compress(second[n], is_counted)) if n in second else values
    return from_outcomes(zip(*columns, strict=True), weights, plan.total)


def _added_up(columns: dict[int, Sequence[Value]], views: Sequence[View]) -> dict[int, Sequence[Value]]:
    """Views that join a sum are given as part of it."""
    found, last = dict[int, Sequence[Value]](), 0
    for n, view in enumerate(views):
        last = n if view.kind in ("sum", "tally") and not view.joins else last
        if n in columns and view.joins:
            part = [value * view.joins for value in columns[n]]
            found[last] = list(map(add, found[last], part)) if last in found else part
        elif n in columns:
            found[n] = columns[n]
    return found
