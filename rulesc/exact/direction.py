"""Picks the end from which a fold passes the faces. What is read last need not be carried through the others."""

from collections.abc import Sequence

from rulesc.exact.supply import Groups
from rulesc.exact.varying import Varying
from rulesc.exact.views import View

_FEW_LOWEST = 3
_FEW_HIGHEST = 5


def descends(views: Sequence[View], pool: Varying, is_mixed: bool) -> bool:
    size, kinds = pool.size(max), {view.kind for view in views}
    partial = [view for view in views if view.end - view.start < size]
    wholes = [view for view in views if view.end - view.start == size]
    sums = [view for view in wholes if view.kind == "sum"]
    has_total = not all([view.score for view in sums])
    if "last" not in kinds and all([view.end > _FEW_HIGHEST for view in partial]) and _draws_top_faces(pool):
        # How many dice explode would be carried along in a total, or by a loop that counts them.
        top = max(pool.groups[1][0].weights)
        if has_total or any([view.gather and top in view.faces for view in views]):
            return False
    if not is_mixed and not kinds.isdisjoint(("first", "last")):
        return "first" not in kinds
    if not partial:
        if has_total:
            # The long tail of a compounding die would widen the total.
            return is_mixed or pool.is_exact
        # Counts of high faces would multiply the states of a run.
        return not (sums and "run" in kinds and _count_one_half(sums, pool.groups, True))
    from_above, from_below = max([view.end for view in partial]), size - min([view.start for view in partial])
    is_high = from_above <= from_below
    if is_mixed:
        # Mixed dice become alike on the way down, but all draws would have to be made first.
        return is_high or bool(wholes) or (from_below > _FEW_LOWEST and len(pool.draws) < 2)
    if has_total or len(sums) < len(wholes):
        return not is_high or "linked" in kinds
    # The dice beyond the views need no placing, nor do any once no face that is left is counted.
    is_narrow = kinds == {"sum"} and min(from_above, from_below) <= size // 4
    return is_high != (is_narrow and bool(sums) and _count_one_half(sums, pool.groups, not is_high))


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
