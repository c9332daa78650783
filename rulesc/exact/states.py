"""The states of a Markov chain over calls. A step leads to results, to states, or to laws over more of the same."""

from math import gcd, lcm
from typing import Any

from rulesc.exact.laws import Dist, Law, Lazy, as_dist
from rulesc.exact.plans import step_of
from rulesc.exact.tails import Move, opposite_of
from rulesc.exact.tallies import Tally, Weights, built, over_one_total
from rulesc.ir.nodes import Function
from rulesc.roller.closures import Closure
from rulesc.values import Value


class NotAChain(Exception):
    """The recursion needs the general method."""


def one_step(body: Closure, steps: int, arguments: tuple[Value, ...], run: Any) -> tuple[Weights, int]:
    """Where one call leads, in lowest terms."""
    tally: Tally = {1: {}}
    run.spend(steps + 30)
    body([run, tally, 1, *arguments])
    if len(tally) == 1 or (len(tally) == 2 and not tally[1]):
        total, weights = tally.popitem()
    else:
        weights, total = over_one_total(tally, run)
    if (common := gcd(total, *weights.values())) > 1:
        return {each: weight // common for each, weight in weights.items()}, total // common
    return weights, total


class State:
    """A call that has not been made. Once explored, it has the `weights` and `total` of one step from it."""

    __slots__ = ("_moves", "arguments", "calls", "is_negated", "law", "opposite", "total", "weights")

    weights: Weights

    def __init__(self, calls: Calls, arguments: tuple[Value, ...]) -> None:
        self.calls, self.arguments = calls, arguments
        self.total = 0
        self.law: Dist | None = None
        """The odds of its results, once they are known. Its `weights` are then theirs."""
        self.is_negated = False
        self.opposite: State | None = None
        self._moves: Moves | None = None

    def make_opposite(self) -> State:
        """The same call with `not` or a minus sign applied to its result."""
        self.opposite = other = State(self.calls, self.arguments)
        other.is_negated, other.opposite = True, self
        return other

    def explore(self, run: Any) -> None:
        if self.is_negated and (plain := self.opposite):
            if not plain.total:
                plain.explore(run)
            self.weights, self.total = _negated(plain.weights, run), plain.total
            return
        if (step := self.calls.step) is None:
            raise NotAChain
        self.weights, self.total = one_step(step.body, step.steps, self.arguments, run)

    def moves(self, run: Any) -> Moves:
        if self._moves is None:
            if not self.total:
                self.explore(run)
            self._moves = _spread(self.weights, self.total, run)
        return self._moves


Moves = tuple[dict[int, Weights], int]
"""By the number that is added to them, the weights of states and results. Then their denominator."""


def _negated(weights: Weights, run: Any) -> Weights:
    def opposite(each: Law) -> Law:
        if type(each) is Move:
            return Move(opposite(each.law), -each.offset)
        if type(each) is not Dist:
            return opposite_of(each)
        if (key := (_negated, each)) not in run.memo:
            run.memo[key] = Dist(_negated(each.weights, run), each.total)
        return run.memo[key]

    run.spend(3 * len(weights))
    return {opposite(each): weight for each, weight in weights.items()}


def _spread(weights: Weights, total: int, run: Any) -> Moves:
    """A step with the laws in it opened up."""
    parts: list[tuple[int, int, Weights, int]] = []

    def visit(offset: int, share: int, weights: Weights, total: int) -> None:
        run.spend(5 + len(weights))
        kinds = set(map(type, weights))
        if any([issubclass(kind, Move | Dist | Lazy) for kind in kinds]):
            plain = {}
            for each, weight in weights.items():
                if isinstance(each, Move | Dist | Lazy):
                    law, more = each if type(each) is Move else (each, 0)
                    inner = as_dist(law, run)
                    visit(offset + more, share * weight, inner.weights, total * inner.total)
                else:
                    plain[each] = weight
            weights = plain
        if weights:
            parts.append((offset, share, built(weights, run) if tuple in kinds else weights, total))

    visit(0, 1, weights, total)
    common = lcm(*[total for _, _, _, total in parts])
    if len(parts) == 1 and parts[0][1] == 1:
        return {parts[0][0]: parts[0][2]}, common
    moves: dict[int, Weights] = {}
    for offset, share, weights, total in parts:
        targets, scale = moves.setdefault(offset, {}), share * (common // total)
        for each, weight in weights.items():
            targets[each] = targets.get(each, 0) + weight * scale
    return moves, common


class Calls(dict[tuple[Value, ...], State]):
    """The calls of one function, each made once."""

    passed = 0
    """How many vertices earlier questions have sent their probability through."""
    results = 0
    """Half of the most results that one of them had."""

    def __init__(self, function: Function, run: Any) -> None:
        self.function = function
        self.step = step_of(function, run.modifiers)

    def __missing__(self, arguments: tuple[Value, ...]) -> State:
        self[arguments] = state = State(self, arguments)
        return state
