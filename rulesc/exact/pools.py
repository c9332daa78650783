"""Pools and lists of independent dice, kept as descriptions so that reading them lists no rolls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from rulesc.diagnostics import RulesError, error
from rulesc.exact import patterns
from rulesc.exact.budget import Budget
from rulesc.exact.fold import OVER_FACES, View, fold
from rulesc.exact.hands import OF_HAND, are_few, by_hands
from rulesc.exact.keeping import best_of_ordinary, kept_total
from rulesc.exact.laws import Dist, Law, Lazy, Mixture, Uncertain, as_dist, bind, combine, listed
from rulesc.exact.polynomials import uniform_power
from rulesc.exact.sums import ZERO, are_whole, compound, convolve, extreme, from_coefficients, repeated
from rulesc.exact.units import Score, Single, Unit, unit_of
from rulesc.exact.vectors import Digits, from_columns
from rulesc.ir.dice import Selections, Throw, window
from rulesc.values import SKIPPED, Value

_COUNTED = {"set": patterns.largest_set, "run": patterns.longest_run}


class Failed(NamedTuple):
    """A fault in a reading. It is raised only if the rules go on to use that reading."""

    fault: RulesError


TOO_FEW = Failed(error("out-of-range", "there are too few values here to pick that one"))


class Reading(NamedTuple):
    """One thing that rules read from a pool or list: a `sum` of scores, its largest `set`, longest `run` or `items`."""

    kind: str = "sum"
    selections: Selections = ()
    score: Score = None
    picks_one: bool = False
    cap: int | None = None
    """The rules cannot tell larger sets from one of this size."""
    faces: Sequence[int] = ()
    """A `tally`, `max` or `min` scores each of these, or else every face, paired with how many dice show it."""

    def faces_among(self, groups: Sequence[tuple[Dist, int]]) -> Sequence[int]:
        if self.faces or self.kind not in OVER_FACES:
            return self.faces
        return list({0}.union(*[dist.weights for dist, _ in groups]))

    def of(self, items: Value) -> Value:
        """The plain definition, for dice that have been rolled."""
        if type(items) is int:
            items = (items,)
        if self.selections:
            start, end = window(len(items), self.selections)
            items = sorted(items, reverse=True)[start:end]
        if self.kind in OVER_FACES and self.score:
            return OVER_FACES[self.kind]([self.score((face, items.count(face))) for face in self.faces or {0, *items}])
        if self.kind != "sum":
            return OF_HAND[self.kind](items)
        try:
            return TOO_FEW if self.picks_one and not items else sum(map(self.score, items) if self.score else items)
        except RulesError as fault:
            if fault.code == "limit":
                raise
            return Failed(fault)


TOTAL = Reading()


class Bag(Lazy):
    """Independent dice of some kinds, and which of them are kept."""

    __slots__ = ("_listed", "_total", "selections", "units")

    def __init__(self, units: Sequence[tuple[Unit, int]], selections: Selections = ()) -> None:
        self.units = units
        self.selections = selections
        self._total: Law = None
        self._listed: Dist | None = None

    def listed(self, run: Budget) -> Dist:
        self._listed = self._listed or as_dist(self.read([Reading("items")], run), run)
        return self._listed

    def total(self, run: Budget) -> Law:
        if self._total is None:
            self._total = self.read([TOTAL], run) if self.selections else self._sum(None, run)
        return self._total

    def _dice(self) -> list[tuple[Dist, int]] | None:
        """So many dice of each kind, unless how many there are is itself left to chance."""
        dice = [(unit.dist, n) for unit, n in self.units if type(unit) is Single and SKIPPED not in unit.dist.weights]
        return dice if len(dice) == len(self.units) else None

    def plain_dice(self) -> list[tuple[Dist, int]] | None:
        return None if self.selections else self._dice()

    def read(self, readings: Sequence[Reading], run: Budget) -> Law:
        if not self.selections and all([each.kind == "sum" and not each.selections for each in readings]):
            return (
                self._sum(readings[0].score, run)
                if len(readings) == 1
                else self._sums([each.score for each in readings], run)
            )
        if dice := self._dice():
            return self._read_arranged(dice, readings, run)
        kinds = [unit.arrangements(number, run) for unit, number in self.units]
        return combine(kinds, lambda *parts: self._read_arranged(tuple(chain(*parts)), readings, run), run)

    def _sum(self, score: Score, run: Budget) -> Dist:
        so_far = ZERO
        for unit, number in self.units:
            if number:
                so_far = convolve(so_far, repeated(unit.scored(score, number, run), number, run), run)
        return so_far

    def _sums(self, scores: Sequence[Score], run: Budget) -> Law:
        ends = []
        for score in scores:
            each = [(unit.scored(score, number, run).weights, number) for unit, number in self.units if number]
            ends.append([sum([pick(values, default=0) * number for values, number in each]) for pick in (min, max)])
        digits = Digits(ends)
        placed = list(zip(scores, digits.places, strict=True))
        packed = self._sum(lambda face: sum([(score(face) if score else face) * place for score, place in placed]), run)
        return from_columns(digits.columns(packed.weights, run), packed)

    def _read_arranged(self, arrangement: Sequence[tuple[Dist, int]], readings: Sequence[Reading], run: Budget) -> Law:
        groups = [group for group in arrangement if group[1]]
        size = sum([number for _, number in groups])
        views = [
            View(
                each.kind,
                *window(size, self.selections + each.selections),
                each.score,
                each.cap,
                each.faces_among(groups),
            )
            for each in readings
        ]
        missing = [each.picks_one and view.start == view.end for each, view in zip(readings, views, strict=True)]
        if len(views) > 1:
            joint = _joint(groups, views, run)
            return (
                bind(
                    joint,
                    lambda values: tuple(
                        [TOO_FEW if gone else each for each, gone in zip(values, missing, strict=True)]
                    ),
                    run,
                )
                if any(missing)
                else joint
            )
        kind, start, end, score, *_ = views[0]
        if missing[0]:
            return TOO_FEW
        if kind == "sum" and end - start == size:
            return Bag([(Single(dist), number) for dist, number in groups])._sum(score, run)
        if kind == "sum" and not score and start < end and (start == 0 or end == size):
            if end - start == 1:
                return extreme(groups, start == 0, run)
            if kept := kept_total(groups, end - start, start == 0, run):
                return kept
        if kind in _COUNTED and end - start == size and len(groups) == 1 and patterns.is_fair(groups[0][0]):
            return _COUNTED[kind](len(groups[0][0].weights), size, run)
        joint = _joint(groups, views, run)
        return Dist({value: weight for (value,), weight in joint.weights.items()}, joint.total)


def _joint(groups: Sequence[tuple[Dist, int]], views: Sequence[View], run: Budget) -> Dist:
    if len(groups) == 1 and groups[0][0].weights and are_few(len(groups[0][0].weights), groups[0][1], views):
        return by_hands(*groups[0], views, run)
    return fold(groups, views, run)


class Series(Lazy):
    """A list whose items are independent."""

    __slots__ = ("items",)

    def __init__(self, items: Sequence[Law]) -> None:
        self.items = items

    def listed(self, run: Budget) -> Dist:
        return as_dist(
            combine(self.items, lambda *items: tuple([each for each in items if each is not SKIPPED]), run), run
        )

    def as_bag(self, run: Budget) -> Bag:
        return Bag([(Single(as_dist(item, run)), number) for item, number in _counted(self.items).items()])


def _counted(items: Sequence[Law]) -> dict[Law, int]:
    """Making the first `Counter` of a process takes a good part of the time of a small question."""
    counts = dict.fromkeys(items, 0)
    if len(counts) == 1:
        return {items[0]: len(items)}
    for item in items:
        counts[item] += 1
    return counts


def series(items: Sequence[Law]) -> Law:
    for item in items:
        if isinstance(item, Uncertain):
            return Series(items)
    return tuple([item for item in items if item is not SKIPPED])


def thrown(throw: Throw, run: Budget) -> Bag:
    """One `Bag` for all equal throws, so that their totals are known to be alike."""
    key = throw[:3]
    bag: Bag | None = run.memo.get(key)
    if bag is None:
        units = [(unit_of(throw.die, throw.number, run), throw.number)] if throw.number else []
        bag = run.memo[key] = Bag(units, throw.selections)
    return bag


def thrown_total(throw: Throw, run: Budget) -> Law:
    """The commonest question of all, which for ordinary dice needs no `Bag`."""
    number, die, selections, _ = throw
    if not die.is_ordinary or not number or (selections and (len(selections) > 1 or selections[0][1] != 1)):
        return thrown(throw, run).total(run)
    key = (die, number, selections)
    if (dist := run.memo.get(key)) is None:
        if not selections:
            dist = from_coefficients(number, uniform_power(die.sides, number, run), die.sides**number)
        elif selections[0][0][0] == "k":
            dist = best_of_ordinary(die.sides, number, selections[0][0] == "kh", run)
        else:
            dist = thrown(throw, run).total(run)
        run.memo[key] = dist
    return dist


def total(law: Law, run: Budget) -> Law:
    if type(law) is Bag:
        return law.total(run)
    return law if type(law) is Dist and are_whole(law) else read(law, [TOTAL], run)


def read(law: Law, readings: Sequence[Reading], run: Budget) -> Law:
    """The law of one reading, or of the tuple of several."""
    if type(law) is Mixture:
        return _of_any_number(law, readings, run) or law.map(lambda part: read(part, readings, run), run)
    is_total = len(readings) == 1 and readings[0] == TOTAL
    if is_total and type(law) is Dist and are_whole(law):
        return law
    bag = law.as_bag(run) if type(law) is Series else law
    if type(bag) is Bag and (bag is law or _suits_a_bag(bag, readings)):
        try:
            return bag.total(run) if is_total else bag.read(readings, run)
        except RulesError as fault:
            # A score fails for some face. Whether the rules ever meet that face is settled roll by roll.
            if fault.code == "limit":
                raise
    plainly = readings[0].of if len(readings) == 1 else lambda items: tuple([each.of(items) for each in readings])
    return combine([law], plainly, run)


def _of_any_number(law: Mixture, readings: Sequence[Reading], run: Budget) -> Dist | None:
    """A sum over like dice or items, of which only the number is left to chance."""
    if len(readings) > 1 or readings[0].kind != "sum" or readings[0].selections:
        return None
    numbers: dict[int, int] = {}
    kinds = set()
    for part, weight in law.weights.items():
        bag = part.as_bag(run) if type(part) is Series else Bag([]) if part == () else part
        if type(bag) is not Bag or (dice := bag.plain_dice()) is None or len(dice) > 1:
            return None
        kinds.update([die for die, _ in dice])
        number = dice[0][1] if dice else 0
        numbers[number] = numbers.get(number, 0) + weight
    if len(kinds) != 1 or not are_whole(item := as_dist(read(Series([*kinds]), readings, run), run)):
        return None
    return compound(Dist(numbers, law.total), item, run)


def _suits_a_bag(bag: Bag, readings: Sequence[Reading]) -> bool:
    kinds = {
        type(item) for unit, _ in bag.units if type(unit) is Single for item in unit.dist.weights if item is not SKIPPED
    }
    if all([each.kind == "sum" and not each.selections and (each.score or kinds <= {int, bool}) for each in readings]):
        return True
    return kinds <= {int}


def as_pool(law: Law, plainly: Callable[[Value], Value], run: Budget) -> Law:
    """A number as one die, or a list as its dice."""
    if type(law) is Mixture:
        return law.map(lambda part: as_pool(part, plainly, run), run)
    if type(law) is Dist and are_whole(law):
        return Bag([(Single(law), 1)])
    return law.as_bag(run) if type(law) is Series else law if type(law) is Bag else combine([law], plainly, run)


def join(laws: Sequence[Law], plainly: Callable[..., Value], run: Budget) -> Law:
    """Several pools as one."""
    units: dict[Dist, int] = {}
    exploding: list[tuple[Unit, int]] = []
    for position, law in enumerate(laws):
        if type(law) is Bag and law.selections and _keeps_one(law):
            law = Bag([(Single(as_dist(law.total(run), run)), 1)])
        if isinstance(law, Uncertain) and (type(law) is not Bag or law.selections):
            return _join_each(laws, position, plainly, run)
        for unit, number in (
            law.units if type(law) is Bag else [(Single(Dist({face: 1}, 1)), n) for face, n in _counted(law).items()]
        ):
            if type(unit) is Single:
                units[unit.dist] = units.get(unit.dist, 0) + number
            else:
                exploding.append((unit, number))
    if not any([type(law) is Bag for law in laws]):
        return plainly(*laws)
    return Bag([*[(Single(dist), number) for dist, number in units.items()], *exploding])


def _join_each(laws: Sequence[Law], position: int, plainly: Callable[..., Value], run: Budget) -> Law:
    """Joins the others to each pool that one of the laws can be."""
    law, before, after = laws[position], laws[:position], laws[position + 1 :]
    choices = law if type(law) is Mixture else as_dist(law, run)
    return bind(Dist(choices.weights, choices.total), lambda part: join([*before, part, *after], plainly, run), run)


def _keeps_one(bag: Bag) -> bool:
    start, end = window(sum([number for _, number in bag.units]), bag.selections)
    return (
        end - start == 1
        and bag.selections[-1] in (("kh", 1), ("kl", 1))
        and all(_is_always_there(unit) for unit, _ in bag.units)
    )


def _is_always_there(unit: Unit) -> bool:
    return type(unit) is not Single or SKIPPED not in unit.dist.weights


def select(law: Law, selections: Selections, plainly: Callable[[Value], Value], run: Budget) -> Law:
    """The highest or lowest items of a pool or list."""
    if type(law) is Mixture:
        return law.map(lambda part: select(part, selections, plainly, run), run)
    if type(law) is Bag:
        return Bag(law.units, law.selections + selections)
    if type(law) is Series and _suits_a_bag(bag := law.as_bag(run), [Reading("items")]):
        return bind(Bag(bag.units, selections).listed(run), lambda kept: plainly(tuple(kept)), run)
    return combine([listed(law, run)], plainly, run)
