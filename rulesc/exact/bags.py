"""A pool of independent dice, kept as a description so that reading it lists no rolls."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from rulesc.diagnostics import RulesError, error
from rulesc.exact.arranged import all_views, of_many, one_view, unwrapped
from rulesc.exact.budget import Budget
from rulesc.exact.extremes import with_extremes
from rulesc.exact.hands import OF_HAND
from rulesc.exact.keeping import best_of_ordinary
from rulesc.exact.laws import NEVER, Dist, Law, Lazy, as_dist, bind, mix
from rulesc.exact.linking import Gather
from rulesc.exact.merging import merged_kinds
from rulesc.exact.passage import PASSAGES, answers
from rulesc.exact.polynomials import uniform_power
from rulesc.exact.rows import joint_sums
from rulesc.exact.spreads import is_like_a_total
from rulesc.exact.sums import extreme, from_coefficients
from rulesc.exact.supply import Groups
from rulesc.exact.units import Exploding, Score, Single, Unit, mapped, ordinary, sum_over, unit_of
from rulesc.exact.varying import Varying, joined
from rulesc.exact.vectors import merge_tuples
from rulesc.exact.views import OVER_FACES, View
from rulesc.ir.dice import Selections, Throw, window
from rulesc.values import SKIPPED, Value


class Failed(NamedTuple):
    """A fault in a reading. It is raised only if the rules go on to use that reading."""

    fault: RulesError


TOO_FEW = Failed(error("out-of-range", "there are too few values here to pick that one"))


class Reading(NamedTuple):
    """One thing that rules read from a pool or list: a `sum` of scores, its largest `set`, longest `run` or `items`.

    The `first` and `last` are how many dice tie for the highest rank and for the lowest.
    """

    kind: str = "sum"
    selections: Selections = ()
    score: Score = None
    picks_one: bool = False
    cuts: tuple[int, ...] = ()
    faces: Sequence[int] = ()
    """A `tally`, `max` or `min` scores each of these, or else every face, paired with how many dice show it."""
    joins: int = 0
    gather: Gather | None = None
    """For a `linked` loop over faces, whose score is given a face and a function that counts the dice on any."""

    def faces_among(self, groups: Sequence[tuple[Dist, int]]) -> Sequence[int]:
        if self.faces or not (self.kind in OVER_FACES or self.gather):
            return self.faces
        # Zero comes last, or it would take the place of a face that is false.
        return list(set[int]().union(*[dist.weights for dist, _ in groups], [0]))

    def of(self, items: Value) -> Value:
        """The plain definition, for dice that have been rolled."""
        if type(items) is int:
            items = (items,)
        if self.selections:
            start, end = window(len(items), self.selections)
            items = sorted(items, reverse=True)[start:end]
        if self.kind in OVER_FACES and self.score:
            return OVER_FACES[self.kind]([self.score((face, items.count(face))) for face in self.faces or {0, *items}])
        if self.gather and self.score:
            return self.gather.of([self.score((face, items.count)) for face in self.faces or set(items)])
        if self.kind in PASSAGES.values() and self.score:
            return answers(self.kind, self.score, items)
        if self.picks_one and not items:
            return TOO_FEW
        if self.kind != "sum":
            return OF_HAND[self.kind](items)
        try:
            return sum(map(self.score, items) if self.score else items)
        except RulesError as fault:
            if fault.code == "limit":
                raise
            return Failed(fault)

    def without(self, blank: int) -> Reading:
        """The same sum, with nothing added for one face."""
        score = self.score or int
        if self.picks_one or not (blank or self.score):
            return self
        return self._replace(score=lambda face: 0 if face == blank else score(face))


TOTAL = Reading()
# Half as many will do if they are also counted.
_MANY_DICE = 20
_GATHERS: dict[Selections, Callable[..., Value]] = {(): sum, (("kh", 1),): max, (("kl", 1),): min}


class Bag(Lazy):
    """Independent dice of some kinds, and which of them are kept."""

    __slots__ = ("_listed", "_total", "selections", "throw", "units")

    def __init__(
        self, units: Sequence[tuple[Unit, int]], selections: Selections = (), throw: Throw | None = None
    ) -> None:
        self.throw = throw
        self.units = units
        self.selections = selections
        self._total: Law = None
        self._listed: Dist | None = None

    def listed(self, run: Budget) -> Dist:
        self._listed = self._listed or as_dist(self.read([Reading("items")], run), run)
        return self._listed

    def total(self, run: Budget) -> Law:
        if self._total is None:
            found = self.throw and _ordinary_total(self.throw, run)
            self._total = found or (self.read([TOTAL], run) if self.selections else sum_over(self.units, None, run))
        return self._total

    def _dice(self) -> list[tuple[Dist, int]] | None:
        """So many dice of each kind, unless how many there are is itself left to chance."""
        dice = [(unit.dist, n) for unit, n in self.units if type(unit) is Single and not unit.may_be_absent]
        return dice if len(dice) == len(self.units) else None

    def plain_dice(self) -> list[tuple[Dist, int]] | None:
        return None if self.selections else self._dice()

    def read(self, readings: Sequence[Reading], run: Budget) -> Law:
        if not self.selections and all([each.kind == "sum" and not each.selections for each in readings]):
            return (
                sum_over(self.units, readings[0].score, run)
                if len(readings) == 1
                else self._sums([each.score for each in readings], run)
            )
        if dice := self._dice():
            found = _are_better_apart(dice, readings) and self._read_each_unit(readings, run)
            return found or self._read_arranged(dice, readings, run)
        if found := self._read_with_blanks(readings, run):
            return found
        if (ended := self._without_explosions(readings, run)) is not self:
            return ended.read(readings, run)
        # A fold packs a total into its rows, and only fails at it if several kinds of dice all explode.
        is_apart = TOTAL not in readings or {type(unit) for unit, _ in self.units} == {Exploding}
        if len(self.units) > 1 and is_apart and (found := self._read_each_unit(readings, run)):
            return found
        return self._read_varying(joined([unit.in_pool(number, run) for unit, number in self.units]), readings, run)

    def _without_explosions(self, readings: Sequence[Reading], run: Budget) -> Bag:
        """Where only other faces are counted, each die is as good as the last that it leads to."""
        if self.selections or any([each.selections for each in readings]):
            return self
        if not all([each.kind == "sum" or (each.kind in OVER_FACES and each.faces) for each in readings]):
            return self

        def matters(face: int) -> bool:
            return any([(each.score or int)(face) if each.kind == "sum" else face in each.faces for each in readings])

        units = [(unit.on_only(matters, run), number) for unit, number in self.units]
        return self if units == list(self.units) else Bag(units)

    def _read_each_unit(self, readings: Sequence[Reading], run: Budget) -> Law:
        """Sums and the highest and lowest die can be read of each kind of dice alone."""
        gathers = [
            _GATHERS.get(each.selections)
            for each in readings
            if each.kind == "sum" and not (each.selections and each.score)
        ]
        are_there = [n and type(unit) in (Single, Exploding) and not unit.may_be_absent for unit, n in self.units]
        if self.selections or len(gathers) < len(readings) or None in gathers or not all(are_there):
            return None
        laws = [
            as_dist(Bag([unit]).read([each._replace(joins=0) for each in readings], run), run) for unit in self.units
        ]
        if len(readings) == 1:
            return extreme([(law, 1) for law in laws], gathers[0] is max, run)
        if not all([law.is_exact for law in laws]):
            return merged_kinds(laws, gathers, run)
        return reduce(lambda left, right: as_dist(merge_tuples(left, right, gathers, run), run), laws)

    def _read_varying(self, pool: Varying, readings: Sequence[Reading], run: Budget) -> Law:
        """One fold takes all the numbers of dice that are too large for any selection to run out of them."""

        def one_by_one(draw: Dist) -> Law:
            return bind(draw, lambda more: self._read_arranged(pool.with_more(more), readings, run), run)

        is_listed = any([each.kind == "items" or each.kind in PASSAGES.values() for each in readings])
        if is_listed or not pool.draws or not pool.size(max):
            return one_by_one(pool.in_one_draw(run))
        least = max([sum([n for _, n in self.selections + each.selections]) + each.picks_one for each in readings])
        if all([each.kind == "run" and not each.selections for each in readings]) and not self.selections:
            pool = pool.with_one_of_each_face(run)
        if pool.size(min) >= least:
            return self._fold(pool, readings, not pool.is_exact, run)
        draw, lacking = pool.in_one_draw(run), least - sum([number for _, number in pool.groups])
        few, many = (
            Dist({more: weight for more, weight in draw.weights.items() if (sum(more) >= lacking) == side}, draw.total)
            for side in (False, True)
        )
        folded = self._fold(Varying(pool.groups, [many]), readings, not pool.is_exact, run) if many.weights else NEVER
        return mix({folded: 1, one_by_one(few): 1}, 1, run)

    def _fold(self, pool: Varying, readings: Sequence[Reading], is_cut: bool, run: Budget) -> Dist:
        views, missing = self._views(pool.groups, size := pool.size(max), readings)
        for position, (view, each) in enumerate(zip(views, readings, strict=True)):
            # An end that is counted from the top stays where it is when there is one more die.
            start, end = window(size + 1, self.selections + each.selections)
            views[position] = view._replace(from_top=(0 < start == view.start, 0 < end == view.end))
        law = of_many(pool, views, run, is_cut)
        return _failing(unwrapped(law) if len(views) == 1 else law, missing, 0, run)

    def _views(self, groups: Groups, size: int, readings: Sequence[Reading]) -> tuple[list[View], list[bool]]:
        """The views of so many dice, and whether each fails for want of a die to pick."""
        views, missing = [], []
        for each in readings:
            start, end = window(size, self.selections + each.selections)
            faces = each.faces_among(groups)
            views.append(View(each.kind, start, end, each.score, each.cuts, faces, each.joins, each.gather))
            missing.append(each.picks_one and start == end)
        return [view._replace(joins=0) for view in views] if any(missing) else views, missing

    def _sums(self, scores: Sequence[Score], run: Budget) -> Law:
        if self.throw and (dice := self._dice()):
            views = [View("sum", 0, self.throw.number, score) for score in scores]
            if found := with_extremes(dice, views, run):
                return found
        return joint_sums(self.units, scores, run)

    def _read_with_blanks(self, readings: Sequence[Reading], run: Budget) -> Dist | None:
        """Where all is ranked from one end, a die that a filter leaves out can stay, as a blank at the other end."""
        ends = {mode[1] for each in readings for mode, _ in self.selections + each.selections}
        dice = [(unit.dist, number) for unit, number in self.units if type(unit) is Single]
        if len(ends) != 1 or len(dice) < len(self.units) or any([each.kind != "sum" for each in readings]):
            return None
        faces = [face for die, _ in dice for face in die.weights if face is not SKIPPED]
        blank = min(1, 1, *faces) - 1 if "h" in ends else max(-1, -1, *faces) + 1
        filled = [(mapped(die, lambda face: blank if face is SKIPPED else face, run), number) for die, number in dice]
        if any([each.picks_one for each in readings]):
            # A blank that is picked must still be seen.
            readings = [each._replace(joins=0) for each in readings]
        law = as_dist(self._read_arranged(filled, [each.without(blank) for each in readings], run), run)
        return _failing(law, [each.picks_one for each in readings], blank, run)

    def _read_arranged(self, arrangement: Groups, readings: Sequence[Reading], run: Budget) -> Law:
        groups = [group for group in arrangement if group[1]]
        for each in readings:
            if each.kind in PASSAGES.values() and any([min(die.weights, default=0) < 0 for die, _ in groups]):
                return bind(self._read_arranged(groups, [Reading("items")], run), read_plainly(readings), run)
        views, missing = self._views(groups, sum([number for _, number in groups]), readings)
        law = one_view(groups, views[0], run) if len(views) == 1 else all_views(groups, views, run)
        return _failing(law, missing, 0, run)


def _are_better_apart(dice: Groups, readings: Sequence[Reading]) -> bool:
    """Kinds of compounding dice become alike late in a fold. That is slow with counts, though it suits a total."""
    if len(dice) < 2 or len(readings) < 2 or all([die.is_exact for die, _ in dice]):
        return False
    faces = {face for die, _ in dice for face in die.weights}
    scores = [each.score or int for each in readings if each.kind == "sum" and not each.selections]
    are_many = sum([number for _, number in dice]) * (1 + bool(scores)) >= _MANY_DICE
    return are_many and not any([is_like_a_total(map(score, faces)) for score in scores])


def _failing(law: Dist, picks: Sequence[bool], nothing: int, run: Budget) -> Dist:
    """Marks the fault wherever a reading that picks one die has found `nothing`."""
    if not any(picks):
        return law
    if len(picks) == 1:
        return mapped(law, lambda value: TOO_FEW if value == nothing else value, run)
    return mapped(
        law, lambda values: tuple([TOO_FEW if picks[n] and v == nothing else v for n, v in enumerate(values)]), run
    )


def read_plainly(readings: Sequence[Reading]) -> Callable[[Value], Value]:
    return readings[0].of if len(readings) == 1 else lambda items: tuple([each.of(items) for each in readings])


def thrown(throw: Throw, run: Budget) -> Bag:
    """One `Bag` for all equal throws, so that their totals are known to be alike."""
    key = throw[:3]
    bag: Bag | None = run.memo.get(key)
    if bag is None:
        units = [(unit_of(throw.die, throw.number, run), throw.number)] if throw.number else []
        bag = run.memo[key] = Bag(units, throw.selections, throw)
    return bag


def thrown_total(throw: Throw, run: Budget) -> Law:
    return _ordinary_total(throw, run) or thrown(throw, run).total(run)


def _ordinary_total(throw: Throw, run: Budget) -> Dist | None:
    """The commonest question of all, which needs no `Bag`."""
    number, die, selections, _ = throw
    if not die.is_ordinary or not number or selections not in ((), (("kh", 1),), (("kl", 1),)):
        return None
    dist: Dist | None = run.memo.get(key := (die, number, selections))
    if dist is None:
        if selections:
            dist = best_of_ordinary(die.sides, number, selections[0][0] == "kh", run)
        elif number == 1:
            dist = ordinary(die, run)
        else:
            dist = from_coefficients(number, uniform_power(die.sides, number, run), die.sides**number)
            dist.origin = throw
        run.memo[key] = dist
    return dist
