"""Picks the end from which a fold passes the faces. What is read last need not be carried through the others."""

from __future__ import annotations

from collections.abc import Sequence

from rulesc.exact.supply import Groups
from rulesc.exact.varying import Varying
from rulesc.exact.views import View

_FEW_LOWEST = 3


def descends(views: Sequence[View], pool: Varying, is_mixed: bool) -> bool:
    size = pool.size(max)
    partial = [view for view in views if view.end - view.start < size]
    wholes = [view for view in views if view.end - view.start == size]
    has_ties = any([view.kind == "first" for view in views])
    from_below = size - min([view.start for view in partial], default=size)
    if wholes and not has_ties and from_below <= _FEW_LOWEST and _draws_top_faces(pool):
        return False
    if not partial:
        return not (has_ties and not is_mixed) and not _gains_by_ascending(views, pool, is_mixed)
    # The dice beyond the views need no placing, nor do any once no face that is left is counted.
    is_high = max([view.end for view in partial]) <= from_below
    if is_mixed:
        # Mixed dice become alike on the way down, but all draws would have to be made first.
        return is_high or bool(wholes) or (from_below > _FEW_LOWEST and len(pool.draws) < 2)
    others = [view for view in wholes if view.kind != "first"]
    if not all([view.kind == "sum" and view.score for view in others]):
        return not is_high
    is_narrow = max([view.end - view.start for view in partial]) <= size // 4
    return is_high != (is_narrow and bool(others) and _count_one_half(others, pool.groups, not is_high))


def _gains_by_ascending(views: Sequence[View], pool: Varying, is_mixed: bool) -> bool:
    """The long tail of a compounding die would widen a total, and counts of high faces would multiply runs."""
    sums = [view for view in views if view.kind == "sum"]
    if not all([view.score for view in sums]):
        return not is_mixed and not pool.is_exact
    has_run = any([view.kind in ("run", "linked") for view in views])
    return has_run and bool(sums) and _count_one_half(sums, pool.groups, True)


def _draws_top_faces(pool: Varying) -> bool:
    """As with `40d10!`, where all that is left to chance is how many dice lie above the others."""
    if len(pool.draws) != 1 or len(pool.groups) != 2:
        return False
    (die, number), (drawn, always) = pool.groups
    return bool(number and not always and die.weights and drawn.weights) and max(die.weights) < min(drawn.weights)


def _count_one_half(views: Sequence[View], groups: Groups, is_high: bool) -> bool:
    """Whether the views are sums to which only the higher half of the faces add, or else only the lower."""
    faces = sorted([face for die, _ in groups for face in die.weights], reverse=not is_high)
    others = faces[: len(faces) // 2]
    are_apart = len(set(faces)) == len(faces)
    return are_apart and all([view.kind == "sum" and view.score and not any(map(view.score, others)) for view in views])
