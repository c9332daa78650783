"""How many of the best or worst dice it takes to pass a total, as in `sum(lowest(p, k)) <= 30` for every `k`."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import lcm

from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist
from rulesc.exact.views import View
from rulesc.values import Value

PASSAGES = {"kh": "highest totals", "kl": "lowest totals"}


def answers(kind: str, test: Callable[[Value], int], items: Sequence[int]) -> tuple[int, ...]:
    """The plain definition: the test of the total of no dice, of one die, and so on."""
    return tuple(map(test, accumulate(sorted(items, reverse=kind == PASSAGES["kh"]), initial=0)))


def by_passage(views: Sequence[View], position: int, joint: Callable[[Sequence[View]], Dist], run: Budget) -> Dist:
    """With no negative dice, an answer that has changed stays changed. So each number of dice can be asked alone."""
    kind, start, end, test, *_ = views[position]
    assert test
    # Answers can be subtracted only if each sum is given apart in all of them.
    views = [view._replace(joins=0) for view in views]
    before, after, length, first = views[:position], views[position + 1 :], end - start, test(0)
    laws: list[tuple[dict[Value, int], int]] = []
    for taken in range(length + 1):
        ranks = (start, start + taken) if kind == PASSAGES["kh"] else (end - taken, end)
        law = joint([*before, View("sum", *ranks, None), *after])
        run.spend(10 * len(law.weights))
        unchanged: dict[Value, int] = {}
        for values, weight in law.weights.items():
            if test(values[position]) == first:
                others = values[:position] + values[position + 1 :]
                unchanged[others] = unchanged.get(others, 0) + weight
        laws.append((unchanged, law.total))
        if not unchanged:
            break
    total, weights = lcm(*[own for _, own in laws]), {}
    for taken, ((now, own), (later, later_total)) in enumerate(zip(laws, [*laws[1:], ({}, 1)], strict=True)):
        run.spend(length + len(now) * (10 + length // 8))
        tests = (first,) * (taken + 1) + (1 - first,) * (length - taken)
        for others, weight in now.items():
            if left := weight * (total // own) - later.get(others, 0) * (total // later_total):
                weights[*others[:position], tests, *others[position:]] = left
    return Dist(weights, total)
