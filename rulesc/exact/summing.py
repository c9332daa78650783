"""Works out sums that add up over independent dice, from what one die of each kind leads to."""

from collections.abc import Callable
from functools import cache
from operator import itemgetter

from rulesc import limits
from rulesc.diagnostics import RulesError, error
from rulesc.exact.budget import Budget
from rulesc.exact.laws import Law, as_dist, combine
from rulesc.exact.rows import joint_sums
from rulesc.exact.terms import item_of
from rulesc.exact.units import Single, mapped, sum_over
from rulesc.ir.nodes import Apply, Each, Local, Node, Operation

_Numbers = tuple[int, ...]


class DieByDie(Each):
    """Its source gives how many dice there are of each kind, and its body a tuple of sums over those dice.

    Its variable holds such numbers, and last whether they are one die alone.
    """


def not_negative(times: Node, numbers: Local) -> Node:
    """A loop has no times round for a negative number. For one die alone that would lose what it takes off."""
    return Apply(_TIMES_ROUND, [times, item_of(numbers, -1)])


def _times_round(times: int, is_alone: bool) -> int:
    if is_alone and times < 0:
        raise error("out-of-range", "one die alone gives a negative number")
    return times


_TIMES_ROUND = Operation("times round", _times_round, True)


def die_by_die(numbers: Law, sums: Callable[[_Numbers], Law], run: Budget) -> Law:
    """If one die alone meets a fault, as by taking more dice away than it adds, all are rolled together."""

    @cache
    def alone(kind: int, kinds: int) -> Single:
        return Single(as_dist(sums((*[int(each == kind) for each in range(kinds)], True)), run))

    def added_up(counts: _Numbers) -> Law:
        if min(counts) >= 0 and 1 < sum(counts) <= limits.DICE_PER_ROLL:
            try:
                return _added([(alone(kind, len(counts)), each) for kind, each in enumerate(counts) if each], run)
            except RulesError as fault:
                if fault.code == "limit":
                    raise
        return sums((*counts, False))

    return combine([numbers], added_up, run)


def _added(units: list[tuple[Single, int]], run: Budget) -> Law:
    size = max([len(outcome) for unit, _ in units for outcome in unit.dist.weights], default=1)
    if size > 1:
        return joint_sums(units, list(map(itemgetter, range(size))), run)
    return mapped(sum_over(units, itemgetter(0), run), lambda total: (total,), run)
