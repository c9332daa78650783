"""Recursion of any shape. A call that is not solved yet is answered by a guess, and the guesses are improved."""

from fractions import Fraction
from itertools import count
from math import lcm
from typing import Any

from rulesc import limits
from rulesc.exact.laws import NEVER, Dist, as_dist, reduced, rounded, shortened
from rulesc.exact.linear import TooTangled, never_finishes, solve
from rulesc.ir.effects import Modifiers
from rulesc.ir.graph import components
from rulesc.ir.nodes import Function
from rulesc.roller.closures import too_deep
from rulesc.values import Value

Key = tuple[Function, Modifiers, tuple[Value, ...]]
_MOST_CALLS = 20_000
_CALL_STEPS = 200
_EXACT_SWEEPS = 6
_DEEPEST_DESCENT = 120


class _Unsolved(Exception):
    """A call turned up that has to be solved first."""


class NoEndInSight(Exception):
    """Plain recursion met a call that it was already making, or went too deep or on for too long."""


class Descent:
    """Most recursion only leads to smaller cases, and then needs no guesses."""

    def __init__(self, run: Any, most_steps: int = 0) -> None:
        self.run, self.until = run, most_steps and run.spent + most_steps
        self.open: set[Key] = set()

    def answer(self, key: Key) -> Dist:
        if key in self.open or len(self.open) > _DEEPEST_DESCENT or (self.until and self.run.spent > self.until):
            raise NoEndInSight(self)
        self.open.add(key)
        dist = as_dist(self.run.evaluate(key[0], key[2]), self.run)
        self.open.remove(key)
        return reduced(dist)


class Solver:
    def __init__(self, run: Any) -> None:
        self.run = run
        self.solved: dict[Key, Dist] = {}
        self.guessed: dict[Key, Dist] = {}
        self.needs: dict[Key, dict[Key, None]] = {}
        self.asked: dict[Key, None] = {}
        self.fuel: int | None = None
        self.cut: dict[tuple[Key, int], Dist] = {}
        self.cuts = 0
        self.can_end = False

    def answer(self, key: Key) -> Dist:
        """What a call within the circle gives for now."""
        self.run.guesses += 1
        if key in self.solved:
            return self.solved[key]
        if self.fuel is not None:
            return self._to_depth(key, self.fuel)
        self.asked[key] = None
        return self.guessed.get(key, NEVER)

    def solve(self, root: Key) -> Dist:
        while root not in self.solved:
            if not self._explore(root):
                return self._unroll(root)
            try:
                for group in list(components([root], self._open_needs)):
                    if group[0] not in self.solved:
                        self._settle(group)
            except _Unsolved:
                continue
        return self.solved[root]

    def _open_needs(self, key: Key) -> list[Key]:
        return [each for each in self.needs.get(key, ()) if each not in self.solved]

    def _evaluate(self, key: Key) -> Dist:
        function, modifiers, arguments = key
        run, outer = self.run, self.run.modifiers
        run.modifiers, self.asked = modifiers, {}
        try:
            dist = as_dist(run.evaluate(function, arguments), run)
        finally:
            run.modifiers = outer
        run.spend(_CALL_STEPS)
        self.can_end = self.can_end or bool(dist.weights)
        self.needs.setdefault(key, {}).update(self.asked)
        return dist

    def _explore(self, root: Key) -> bool:
        self.guessed = {}
        found, depths = [root], {root: 1}
        for key in found:
            if key not in self.needs:
                dist = self._evaluate(key)
                if not self.asked:
                    self.solved[key] = dist
            if not self.can_end and depths[key] > limits.CALL_DEPTH:
                raise too_deep()
            fresh = [each for each in self._open_needs(key) if each not in depths]
            self.run.spend(50 + 10 * len(fresh))
            depths.update(dict.fromkeys(fresh, depths[key] + 1))
            found += fresh
            if len(found) > _MOST_CALLS:
                return False
        return True

    def _improve(self, key: Key, group: dict[Key, Dist]) -> Dist:
        self.guessed = group
        dist = self._evaluate(key)
        if not self.asked.keys() <= group.keys():
            raise _Unsolved
        return dist

    def _settle(self, group: list[Key]) -> None:
        guesses = dict.fromkeys(group, NEVER)
        if len(group) == 1 and group[0] not in self.needs[group[0]]:
            self.solved[group[0]] = reduced(self._improve(group[0], {}))
            return
        tried, is_branching = -1, False
        for sweep in count():
            before = dict(guesses)
            for key in reversed(group):
                dist = self._improve(key, guesses)
                guesses[key] = rounded(dist, self.run.precision << 24) if is_branching else shortened(dist)
            earlier, outcomes = (sum(len(dist.weights) for dist in each.values()) for each in (before, guesses))
            # Outcomes that keep doubling, as on a table that says "roll twice", are mostly too rare to carry along.
            is_branching = is_branching or (sweep >= _EXACT_SWEEPS and outcomes >= 2 * earlier > 0)
            if outcomes == earlier and outcomes != tried:
                if not outcomes:
                    raise never_finishes(group[0][0].name)
                tried = outcomes
                if exact := self._solve_linear(guesses):
                    guesses = exact
                    break
            gain = max(before[key].uncounted - guesses[key].uncounted for key in group)
            if gain * self.run.precision * 100 < 1 and all(dist.weights for dist in guesses.values()):
                break
        self.solved.update(guesses)

    def _solve_linear(self, guesses: dict[Key, Dist]) -> dict[Key, Dist] | None:
        """Where each call leads to one more at most, its odds are linear in the others'. Probing finds the factors."""
        nothing = dict.fromkeys(guesses, NEVER)
        rows: dict[Any, dict[Any, Fraction]] = {
            (key, value): {} for key, dist in guesses.items() for value in dist.weights
        }
        direct = {key: _chances(self._improve(key, nothing)) for key in guesses}
        for key in guesses:
            for other in [each for each in self.needs[key] if each in guesses]:
                for probe in guesses[other].weights:
                    nothing[other] = Dist({probe: 1}, 1)
                    for value, chance in _chances(self._improve(key, nothing)).items():
                        if (key, value) not in rows:
                            return None
                        if factor := chance - direct[key].get(value, 0):
                            rows[key, value][other, probe] = factor
                nothing[other] = NEVER
        found = _solved(rows, {(key, value): direct[key].get(value, Fraction(0)) for key, value in rows}, self.run)
        if found is None:
            return None
        exact = {
            key: _from_chances({value: found[key, value] for value in dist.weights}) for key, dist in guesses.items()
        }
        # A sum of products of chances that is linear halfway to the solution is linear throughout.
        halved = {key: Dist(dist.weights, 2 * dist.total) for key, dist in exact.items()}
        for key, dist in exact.items():
            midway = {value: (chance + direct[key].get(value, 0)) / 2 for value, chance in _chances(dist).items()}
            if _chances(self._improve(key, halved)) != midway or _chances(self._improve(key, exact)) != _chances(dist):
                return None
        return exact

    def _unroll(self, root: Key) -> Dist:
        """With no end to the calls, go deeper and deeper until little is gained."""
        depth, before = 8, Fraction(2)
        while True:
            dist = self._to_depth(root, depth)
            if dist.uncounted * self.run.precision < 1 or (
                dist.weights and (before - dist.uncounted) * self.run.precision < 1
            ):
                return dist
            depth, before = depth * 3 // 2, dist.uncounted

    def _to_depth(self, key: Key, fuel: int) -> Dist:
        if fuel == 0 or (key, fuel) in self.cut:
            self.cuts += 1
            return self.cut.get((key, fuel), NEVER)
        outer, cuts, self.fuel = self.fuel, self.cuts, fuel - 1
        dist = self._evaluate(key)
        self.fuel = outer
        if cuts == self.cuts:
            self.solved[key] = dist
        else:
            dist = self.cut[key, fuel] = shortened(dist)
        return dist


def _solved(
    rows: dict[Any, dict[Any, Fraction]], constants: dict[Any, Fraction], run: Any
) -> dict[Any, Fraction] | None:
    scales = {key: lcm(*[each.denominator for each in (constants[key], *row.values())]) for key, row in rows.items()}
    whole = {key: {other: int(each * scales[key]) for other, each in row.items()} for key, row in rows.items()}
    try:
        found = solve(scales, whole, {key: int(each * scales[key]) for key, each in constants.items()}, run)
    except TooTangled:
        return None
    return None if found is None else {key: Fraction(*pair) for key, pair in found.items()}


def _chances(dist: Dist) -> dict[Value, Fraction]:
    return {value: Fraction(weight, dist.total) for value, weight in dist.weights.items()}


def _from_chances(chances: dict[Value, Fraction]) -> Dist:
    total = lcm(*[chance.denominator for chance in chances.values()])
    return Dist({value: int(chance * total) for value, chance in chances.items() if chance}, total)
