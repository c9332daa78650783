"""How each operation applies to laws. One with no better way goes through every combination of outcomes."""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from rulesc.exact import cases, pools, sums
from rulesc.exact.budget import guarded
from rulesc.exact.conditioning import given
from rulesc.exact.laws import Dist, Law, Mixture, as_dist, combine
from rulesc.exact.readings import selection_of
from rulesc.exact.standings import standings
from rulesc.exact.terms import NEGATE, is_addition
from rulesc.exact.vectors import add_tuples, merge_tuples
from rulesc.ir.dice import checked
from rulesc.ir.graph import is_random
from rulesc.ir.nodes import SHORT, Apply
from rulesc.values import SKIPPED

Shortcut = Callable[[list[Law], Any], Law]
_COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)


def _is_short(law: Law) -> bool:
    values = law.weights if type(law) is Dist else (law,)
    if not values or not set(map(type, values)) <= {int, Fraction}:
        return False
    return min(values) > -SHORT and max(values) < SHORT and all([each.denominator < SHORT for each in values])


def shortcut(node: Apply) -> Shortcut | None:
    name, function = node.operation.name, node.operation.function

    def plainly(laws: list[Law], run: Any) -> Law:
        return combine(laws, partial(guarded(node.operation, node.span), run), run)

    def compare(laws: list[Law], run: Any) -> Law:
        left, right = laws
        return sums.compare(function, left, right, run) if type(left) is Dist is type(right) else plainly(laws, run)

    def extreme(laws: list[Law], run: Any) -> Law:
        if sum([type(law) is Dist for law in laws]) < 2:
            return plainly(laws, run)
        return sums.extreme([(as_dist(law, run), 1) for law in laws], function is max, run)

    def select(laws: list[Law], run: Any) -> Law:
        def keeping(*counts: int) -> Law:
            selections = checked(tuple(zip(modes, counts or (1,), strict=False)))
            return pools.select(laws[0], selections, lambda items: function(items, *counts), run)

        return combine(laws[1:], keeping, run)

    def flatten(laws: list[Law], run: Any) -> Law:
        if type(laws[0]) is pools.Series and all(type(each) in (pools.Series, tuple) for each in laws[0].items):
            lists = [each if type(each) is tuple else each.items for each in laws[0].items]
            return pools.series([item for items in lists for item in items])
        return plainly(laws, run)

    def add_fractions(laws: list[Law], run: Any) -> Law:
        are_short = all([_is_short(law) for law in laws])
        return (sums.add_fractions(laws, run) if are_short else None) or plainly(laws, run)

    def sum_fractions(laws: list[Law], run: Any) -> Law:
        if type(laws[0]) is Mixture:
            return laws[0].map(lambda part: sum_fractions([part], run), run)
        if type(laws[0]) is pools.Series:
            zeroed = {item: combine([item], lambda each: 0 if each is SKIPPED else each, run) for item in laws[0].items}
            if all([_is_short(law) for law in zeroed.values()]):
                return sums.add_fractions([zeroed[item] for item in laws[0].items], run) or plainly(laws, run)
        return plainly(laws, run)

    def negate(laws: list[Law], run: Any) -> Law:
        if type(law := laws[0]) is not Dist:
            return plainly(laws, run)
        run.spend(3 * len(law.weights))
        return sums.negated(law)

    if node.operation is NEGATE:
        return negate
    if is_addition(node):
        return sums.add_all
    if function in (*_COMPARISONS, max, min):
        return None if sum(map(is_random, node.parts)) < 2 else compare if function in _COMPARISONS else extreme
    if (kept := selection_of(node)) is not None:
        modes = [mode for mode, _ in kept]
        return select
    shortcuts: dict[str, Shortcut] = {
        "add": add_fractions,
        "sum": sum_fractions,
        "total": lambda laws, run: pools.total(laws[0], run),
        "list": lambda laws, run: pools.series(laws),
        "flatten": flatten,
        "is large": lambda laws, run: cases.is_large(laws[0]),
        "standings": lambda laws, run: standings([as_dist(law, run) for law in laws], run),
        "given": lambda laws, run: given(laws, node.operation.detail, run),
        "merge tuples": lambda laws, run: merge_tuples(
            as_dist(laws[0], run), as_dist(laws[1], run), node.operation.detail, run
        ),
        "add tuples": lambda laws, run: add_tuples([as_dist(law, run) for law in laws], node.operation.detail, run),
        "move": lambda laws, run: combine(laws[1:], lambda offset: function(laws[0], offset), run),
        "pool": lambda laws, run: pools.join(laws, function, run),
        "as pool": lambda laws, run: pools.as_pool(laws[0], function, run),
        "list as pool": lambda laws, run: pools.as_pool(laws[0], function, run),
    }
    return shortcuts.get(name)
