"""The odds of one die of a pool, with the dice that its explosions add."""

from collections.abc import Callable, Sequence
from itertools import groupby
from math import comb

from rulesc.exact.budget import Budget
from rulesc.exact.laws import NEVER, OUTCOME_STEPS, Chained, Dist, Law, as_dist, bind, combine, mix, weight_steps
from rulesc.exact.sums import ZERO, add_all, compound, convolve, repeated, repeats_before, span
from rulesc.exact.varying import DRAW_STEPS, Varying, likely
from rulesc.ir.dice import Die
from rulesc.values import SKIPPED, Value

Score = Callable[[Value], int] | None
_SPARSE = 10
_FEW_DICE = 12


def mapped(dist: Dist, function: Callable[[Value], Value] | None, run: Budget) -> Dist:
    if function is None:
        return dist
    run.spend(len(dist.weights) * OUTCOME_STEPS)
    weights: dict[Value, int] = {}
    for value, weight in dist.weights.items():
        result = function(value)
        weights[result] = weights.get(result, 0) + weight
    return Dist(weights, dist.total)


def _given(dist: Dist) -> Dist:
    """Part of a distribution, given that the outcome lies in it."""
    return Dist(dist.weights, sum(dist.weights.values()) or 1)


def _binomial(number: int, hit: int, miss: int, run: Budget) -> list[tuple[int, int]]:
    run.spend(number * (10 + (number * (hit + miss).bit_length() >> 8) ** 2))
    return [(k, weight) for k in range(number + 1) if (weight := comb(number, k) * hit**k * miss ** (number - k))]


class Unit:
    """What is rolled so many times over to make up a pool."""

    @property
    def may_be_absent(self) -> bool:
        """Whether a filter can leave it with no die."""
        return False

    def scored(self, score: Score, number: int, run: Budget) -> Dist:
        """What one of these adds to a sum over `number` of them."""
        raise NotImplementedError

    def summed(self, score: Score, number: int, run: Budget) -> Dist:
        return repeated(self.scored(score, number, run), number, run)

    def terms(self, score: Score, number: int, run: Budget) -> list[tuple[Dist, int]]:
        """So many of each of these add up to the same sum."""
        return [(self.scored(score, number, run), number)]

    def on_only(self, matters: Callable[[int], bool], run: Budget) -> Unit:
        """One that has as many dice on each face that matters, and that has an end if it can."""
        return self

    def in_pool(self, number: int, run: Budget) -> Varying:
        """The dice that `number` of these put in a pool."""
        raise NotImplementedError


class Single(Unit):
    """One die, or one item of a list, which a filter may leave out."""

    def __init__(self, dist: Dist) -> None:
        self.dist = dist

    def scored(self, score: Score, number: int, run: Budget) -> Dist:
        if self.may_be_absent:
            return mapped(self.dist, lambda item: 0 if item is SKIPPED else score(item) if score else int(item), run)
        is_truth = type(next(iter(self.dist.weights), 0)) is bool
        return mapped(self.dist, score or (int if is_truth else None), run)

    def summed(self, score: Score, number: int, run: Budget) -> Dist:
        if not score and number > 1 and type(faces := self.dist.origin) is Chained:
            # Dice add up alike whether they explode into one or into more, and the latter share one tail.
            return Exploding(faces, faces).summed(None, number, run)
        return super().summed(score, number, run)

    def in_pool(self, number: int, run: Budget) -> Varying:
        if not self.may_be_absent:
            return Varying([(self.dist, number)])
        return Varying([(self.present(), 0)], [mapped(self.number_present(number, run), lambda n: (n,), run)])

    @property
    def may_be_absent(self) -> bool:
        return SKIPPED in self.dist.weights

    def present(self) -> Dist:
        return _given(Dist({item: weight for item, weight in self.dist.weights.items() if item is not SKIPPED}, 1))

    def number_present(self, number: int, run: Budget) -> Dist:
        absent = self.dist.weights.get(SKIPPED, 0)
        ways = _binomial(number, sum(self.dist.weights.values()) - absent, absent, run)
        return Dist(dict(ways), self.dist.total**number) if absent else Dist({number: 1}, 1)


class Exploding(Unit):
    """A die that adds dice. Each pair holds the faces that stop and the faces that explode."""

    def __init__(self, first: tuple[Dist, Dist], added: tuple[Dist, Dist]) -> None:
        self.first, self.added = first, added

    def faces(self) -> set[int]:
        return {face for each in (*self.first, *self.added) for face in each.weights}

    def with_faces(self, changed: Callable[[Dist], Dist]) -> Exploding:
        first = changed(self.first[0]), changed(self.first[1])
        return Exploding(first, first if self.added is self.first else (changed(self.added[0]), changed(self.added[1])))

    def scored(self, score: Score, number: int, run: Budget) -> Dist:
        return self._sum(score, 1, number, run)

    def summed(self, score: Score, number: int, run: Budget) -> Dist:
        if self.added is not self.first:
            one = self.scored(score, number, run)
            if not self.added[1].weights or span(one) < _SPARSE * len(one.weights):
                return repeated(one, number, run)
        return self._sum(score, number, 1, run)

    def terms(self, score: Score, number: int, run: Budget) -> list[tuple[Dist, int]]:
        if self.added is not self.first and self.added[1].weights and number <= _FEW_DICE:
            # They share one tail, which keeps their weights short.
            return [(self.summed(score, number, run), 1)]
        stop, go_on = (_given(mapped(each, score, run)) for each in self.first)
        if self.added is not self.first or not any(go_on.weights):
            return super().terms(score, number, run)
        return [(stop, number), (compound(self._further(number, run), go_on, run), 1)]

    def on_only(self, matters: Callable[[int], bool], run: Budget) -> Unit:
        (stop, go_on), last = self.first, _given(self.added[0])
        if any(map(matters, self.added[1].weights)):
            return self
        if self.added is self.first:
            return Single(last)
        if any(map(matters, go_on.weights)):
            return Exploding(self.first, (last, NEVER)) if self.added[1].weights else self
        either = {_given(stop): sum(stop.weights.values()), last: sum(go_on.weights.values())}
        return Single(as_dist(mix(either, stop.total, run), run))

    def _sum(self, score: Score, number: int, sharing: int, run: Budget) -> Dist:
        """Each die ends in one that stops, after any number that do not. `sharing` sums share what may be cut off."""
        later_stop, later_go_on = (_given(mapped(each, score, run)) for each in self.added)

        def with_added(so_far: Dist, stops: int) -> Dist:
            so_far = convolve(so_far, repeated(later_stop, stops, run), run)
            if not any(later_go_on.weights):
                # The dice that explode add nothing, so nothing is cut off.
                return so_far
            return convolve(so_far, compound(self._further(stops, run, sharing), later_go_on, run), run)

        if self.added is self.first:
            whole = with_added(ZERO, number)
            if number == 1 and not score and any(later_go_on.weights):
                whole.origin = Chained(*self.first)
            return whole
        stop, go_on = (_given(mapped(each, score, run)) for each in self.first)

        def after_first(exploded: int) -> Dist:
            first = convolve(repeated(stop, number - exploded, run), repeated(go_on, exploded, run), run)
            return with_added(first, exploded)

        return as_dist(bind(self._exploded(number, run), after_first, run), run)

    def in_pool(self, number: int, run: Budget) -> Varying:
        stop, go_on, later_go_on = map(_given, (*self.first, self.added[1]))
        if self.added is self.first:
            return Varying([(stop, number), (go_on, 0)], [mapped(self._further(number, run), lambda n: (0, n), run)])
        # In a fold from the top, added dice become like the first ones, if those that can show less are a kind apart.
        faces, least = self.added[0].weights.items(), min(stop.weights, default=0)
        alike, apart = (
            _given(Dist({f: each for f, each in faces if (f < least) == side}, 1)) for side in (False, True)
        )
        hit, miss = (sum(each.weights.values()) for each in (apart, alike))
        is_cut = bool(later_go_on.weights)

        def with_added(exploded: int) -> Law:
            odd = likely(Dist(dict(_binomial(exploded, hit, miss, run)), (hit + miss) ** exploded), run, is_cut)
            further = self._further(exploded, run)
            run.spend((DRAW_STEPS + 4 * weight_steps(further.total)) * len(odd.weights) * len(further.weights))
            return combine([odd, further], lambda n, more: (number - exploded, exploded, exploded - n, n, more), run)

        numbers = as_dist(bind(likely(self._exploded(number, run), run, is_cut), with_added, run), run)
        return Varying([(die, 0) for die in (stop, go_on, alike, apart, later_go_on)], [likely(numbers, run)])

    def _exploded(self, number: int, run: Budget) -> Dist:
        """How many of the first dice explode."""
        hit, total = sum(self.first[1].weights.values()), self.first[1].total
        return Dist(dict(_binomial(number, hit, total - hit, run)), total**number)

    def _further(self, number: int, run: Budget, sharing: int = 1) -> Dist:
        """How many added dice explode before `number` of them have stopped."""
        return repeats_before(number, sum(self.added[1].weights.values()), self.added[0].total, run, sharing)


def sum_over(units: Sequence[tuple[Unit, int]], score: Score, run: Budget) -> Dist:
    terms = [unit.summed(score, number, run) for unit, number in units if number]
    return terms[0] if len(terms) == 1 else as_dist(add_all(terms, run), run)


def ordinary(die: Die, run: Budget) -> Dist:
    run.spend(die.sides * OUTCOME_STEPS)
    return Dist(dict.fromkeys(die.faces, 1), die.sides, True)


def _after_rerolls(die: Die, run: Budget) -> Dist:
    run.spend(die.sides * OUTCOME_STEPS)
    ways = dict.fromkeys(die.faces, 1)
    if len(ways) < die.sides:
        ways = {face: len(list(same)) for face, same in groupby(die.faces)}
    if not die.reroll:
        return Dist(ways, die.sides, is_ordered=True)
    is_rerolled, rerolled = die.reroll.faces.holds, die.count_faces(die.reroll.faces)
    if die.reroll.mode == "rr":
        return Dist({face: each for face, each in ways.items() if not is_rerolled(face)}, die.sides - rerolled)
    weights = {
        face: weight
        for face, each in ways.items()
        if (weight := each * (rerolled + die.sides * (not is_rerolled(face))))
    }
    return Dist(weights, die.sides**2)


def unit_of(die: Die, number: int, run: Budget) -> Unit:
    """Only where a compounding die is cut off depends on how many there are."""
    key = (Single, die, die.explode and die.explode.mode == "!!" and number)
    unit: Unit | None = run.memo.get(key)
    if unit is None:
        unit = run.memo[key] = Single(ordinary(die, run)) if die.is_ordinary else _unit_of(die, number, run)
    return unit


def _unit_of(die: Die, number: int, run: Budget) -> Unit:
    faces = _after_rerolls(die, run)
    if die.is_plain:
        return Single(faces)
    clamp = die.clamped if die.clamp != (None, None) else None
    if not die.explode or not die.count_standing(die.explode.faces):
        return Single(mapped(faces, clamp, run))
    explodes = die.explode.faces.holds
    stop, go_on = (
        Dist({face: each for face, each in faces.weights.items() if explodes(face) == side}, faces.total)
        for side in (False, True)
    )
    if die.explode.mode == "!!":
        return Single(_compounded(die, stop, go_on, number, run))
    first = mapped(stop, clamp, run), mapped(go_on, clamp, run)
    if die.explode.mode == "!o":
        return Exploding(first, (mapped(faces, clamp, run), Dist({}, faces.total)))
    if die.explode.mode == "!p":
        lowered = [mapped(each, lambda face: die.clamped(face - 1), run) for each in (stop, go_on)]
        return Exploding(first, (lowered[0], lowered[1]))
    return Exploding(first, first)


def _compounded(die: Die, stop: Dist, go_on: Dist, number: int, run: Budget) -> Dist:
    faces = stop, go_on
    total = Exploding(faces, faces).scored(None, number, run)
    if die.clamp == (None, None):
        return total
    clamped, ceiling = mapped(total, die.clamped, run), die.clamp.high
    least_uncounted = min(stop.weights) + (max(total.weights) - max(stop.weights)) // max(1, *go_on.weights) * min(
        go_on.weights
    )
    if ceiling is not None and min(go_on.weights) > 0 and least_uncounted >= ceiling:
        # Every roll that was cut off would have been lowered to the maximum.
        clamped.weights[ceiling] = clamped.weights.get(ceiling, 0) + total.total - sum(total.weights.values())
    return clamped
