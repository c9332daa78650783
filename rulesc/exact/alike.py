"""Reads a pool whose faces fall into a few classes, such as hits and misses, within which they are alike.

Runs and the highest and lowest die only ask which faces show. Sums and sets only ask how many faces of each class
show, and on how many dice. So each half is worked out alone, by those numbers of faces, and then the two are joined.
"""

from collections.abc import Collection, Sequence
from itertools import compress, repeat
from math import comb, prod
from operator import add, mul

from rulesc.exact.budget import Budget
from rulesc.exact.fold import fold_within
from rulesc.exact.laws import OUTCOME_STEPS, Dist, from_outcomes, weight_steps
from rulesc.exact.polynomials import product_steps, unpacked, width_for
from rulesc.exact.spreads import ENDS, FaceClass, Half, choices_of_faces, classes_of, dice_by_class, rolls_on_faces
from rulesc.exact.supply import Kept
from rulesc.exact.varying import Varying, likely
from rulesc.exact.views import OVER_FACES, View
from rulesc.values import Value

_MOST_CLASSES = 5
_MOST_STEPS = 25_000_000
_SETUP_STEPS = 1_500
_FEW_DICE = 10


def by_classes(pool: Varying, views: Sequence[View], run: Budget, may_cut: bool = False) -> Dist | None:
    """The joint distribution of the views, as tuples. There is none for other views, or for too many classes."""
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
    if len(classes) > _MOST_CLASSES or (steps := _steps(pool, classes, showing.values(), bool(sets))) > _MOST_STEPS:
        return None
    # The cost of a fold is hard to foresee, so it is tried first. Giving it up wastes work, so it may be a bit slower,
    # as long as that leaves enough for the classes.
    is_plain = len(classes) == 1 and kinds.isdisjoint(("set", "sum"))
    spare = run.work - run.spent - steps
    patience = min(2 * steps, spare) if spare > 0 else 2 * steps
    if not is_plain and (found := fold_within(patience, pool, views, run, may_cut)):
        return found
    numbers = dice_by_class(pool, classes, run, may_cut)
    shown = choices_of_faces(classes, showing, size, run) if showing else Half({}, [1], width_for(1))
    found = _joined(shown, rolls_on_faces(classes, numbers, list(sums), sets, run), views, numbers.total, run)
    return likely(found, run) if may_cut else found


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


def _steps(pool: Varying, classes: Sequence[FaceClass], showing: Collection[View], has_set: bool) -> int:
    """Roughly the cost, most of which is for each way that the dice can fall into the classes."""
    size, faces = pool.size(max), sum([len(each.faces) for each in classes])
    free = [(die, number) for die, number in pool.groups if len(die.weights) > 1]
    others = max(0, sum([any([each.faces[0] in die.weights for die, _ in free]) for each in classes]) - 1)
    dice = pool.size(min) if all([number for _, number in free]) else size
    ways = comb(dice + others, others) * prod([len(draw.weights) for draw in pool.draws])
    states = prod([1 + min(faces, size) // 2 for view in showing if view.kind not in ENDS])
    states *= 1 + faces // 2 * ({view.kind for view in showing} >= set(ENDS))
    # The dice of several kinds reach each way by many routes.
    by_way = 60 * len(free) ** 2 + prod([1 + each.most * 2 // 3 for each in classes]) * (8 + size * has_set)
    return _SETUP_STEPS + ways * by_way + faces * states * (10 + classes[-1].next_place // 20)


def _joined(shown: Half, counted: Half, views: Sequence[View], total: int, run: Budget) -> Dist:
    first, second = _added_up(shown.columns, views), _added_up(counted.columns, views)
    outcomes = zip(*first.values(), strict=True) if first else [()] * len(shown.rows)
    slots = max(map(len, second.values()), default=1)
    columns, weights = [list[Value]() for _ in views], list[int]()
    for outcome, row in from_outcomes(outcomes, shown.rows, 1).weights.items():
        choices = unpacked(row, shown.width, len(counted.rows))
        products = (len(choices) - choices.count(0)) * product_steps(8 * shown.width, 8 * counted.width * slots)
        run.spend(20 + len(choices) + products + slots * 2)
        row = sum(map(mul, filter(None, choices), compress(counted.rows, choices)))
        own, found = dict(zip(first, outcome, strict=True)), unpacked(row, counted.width, slots)
        count = slots - found.count(0)
        run.spend(count * (OUTCOME_STEPS + weight_steps(total)))
        weights += filter(None, found)
        for n, column in enumerate(columns):
            values = repeat(own.get(n, 0), count)
            column += map(add, values, compress(second[n], found)) if n in second else values
    return from_outcomes(zip(*columns, strict=True), weights, total)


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
