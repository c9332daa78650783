"""Reads, joins and selects from pools and lists of independent dice, without listing their rolls."""

from collections.abc import Callable, Sequence

from rulesc.diagnostics import RulesError
from rulesc.exact.bags import TOTAL, Bag, Reading, read_plainly, thrown
from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, Law, Lazy, Mixture, Uncertain, as_dist, bind, combine, listed
from rulesc.exact.linking import TooLinked
from rulesc.exact.sums import add_all, are_whole, compound
from rulesc.exact.supply import Kept
from rulesc.exact.units import Score, Single, Unit, mapped, unit_of
from rulesc.exact.varying import Varying
from rulesc.ir.dice import Selections, Throw, window
from rulesc.values import SKIPPED, Value


class _KeptDice(Unit):
    """The dice that are kept of some like dice, as one part of a larger pool."""

    def __init__(self, bag: Bag, die: Dist, rolled: int) -> None:
        start, end = window(rolled, bag.selections)
        self.bag, self.group = bag, (Kept(die, rolled, start), end - start)

    def scored(self, score: Score, number: int, run: Budget) -> Dist:
        return as_dist(self.bag.read([Reading(score=score)], run), run)

    def in_pool(self, number: int, run: Budget) -> Varying:
        return Varying([self.group] * number)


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


def total(law: Law, run: Budget) -> Law:
    if type(law) is Bag:
        return law.total(run)
    return law if type(law) is Dist and are_whole(law) else read(law, [TOTAL], run)


def read(law: Law, readings: Sequence[Reading], run: Budget) -> Law:
    """The law of one reading, or of the tuple of several."""
    if type(law) is Mixture:
        return _of_like_items(law, readings, run) or law.map(lambda part: read(part, readings, run), run)
    is_total = len(readings) == 1 and readings[0] == TOTAL
    if is_total and type(law) is Dist and are_whole(law):
        return law
    if is_total and type(law) is Series and all([_is_number(item) for item in set(law.items)]):
        return add_all(law.items, run)
    bag = law.as_bag(run) if type(law) is Series else law
    suited = (bag, readings) if type(law) is Bag else _suited(bag, readings, run) if type(bag) is Bag else None
    if suited:
        dice, scored = suited
        try:
            return dice.total(run) if is_total else dice.read(scored, run)
        except TooLinked:
            pass
        except RulesError as fault:
            # A score fails for some face. Whether the rules ever meet that face is settled roll by roll.
            if fault.code == "limit":
                raise
    return combine([law], read_plainly(readings), run)


def _is_number(law: Law) -> bool:
    if type(law) is Dist:
        return law.is_ordered or set(map(type, law.weights)) in ({int}, {bool})
    return type(law) in (int, bool)


def scored_total(throw: Throw, score: Score, run: Budget) -> Law:
    """A count of successes, which for most dice needs no `Bag`."""
    if not throw.selections and throw.number:
        try:
            return unit_of(throw.die, throw.number, run).summed(score, throw.number, run)
        except RulesError as fault:
            if fault.code == "limit":
                raise
    return read(thrown(throw, run), [Reading(score=score)], run)


def of_any_number(number: Law, throw_of: Callable[[int], Throw], score: Score, run: Budget) -> Law:
    """A sum over the dice of a throw, which all stay in the pool, and whose number is left to chance."""
    numbers = as_dist(number, run)
    if len(numbers.weights) > 1:
        # If any number of dice is at fault, one of these is.
        throw_of(min(numbers.weights))
        throw = throw_of(max(numbers.weights))
        if are_whole(item := as_dist(scored_total(throw._replace(number=1), score, run), run)):
            return compound(numbers, item, run)
    return bind(numbers, lambda each: scored_total(throw_of(each), score, run), run)


def _of_like_items(law: Mixture, readings: Sequence[Reading], run: Budget) -> Dist | None:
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


def _suited(bag: Bag, readings: Sequence[Reading], run: Budget) -> tuple[Bag, Sequence[Reading]] | None:
    """The items of a list as dice. Records and the like are numbered, if all that is read of them is scores."""
    if _suits_a_bag(bag, readings):
        return bag, readings
    if any(
        [each.selections or each.faces or not each.score or each.kind not in ("sum", "max", "min") for each in readings]
    ):
        return None
    dice = [(unit.dist, number) for unit, number in bag.units if type(unit) is Single]
    items = list(dict.fromkeys([item for die, _ in dice for item in die.weights if item is not SKIPPED]))
    numbers: dict[Value, Value] = {item: number for number, item in enumerate(items)} | {SKIPPED: SKIPPED}

    def by_number(reading: Reading) -> Reading:
        score = reading.score
        assert score
        if reading.kind == "sum":
            return reading._replace(score=lambda number: score(items[number]))
        return reading._replace(score=lambda pair: score((items[pair[0]], pair[1])))

    units = [(Single(mapped(die, numbers.__getitem__, run)), number) for die, number in dice]
    return (Bag(units), list(map(by_number, readings))) if items else None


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
    others: list[tuple[Unit, int]] = []
    for position, law in enumerate(laws):
        if type(law) is Bag and law.selections:
            law = _as_part(law, run)
        if isinstance(law, Uncertain) and (type(law) is not Bag or law.selections):
            return _join_each(laws, position, plainly, run)
        for unit, number in (
            law.units if type(law) is Bag else [(Single(Dist({face: 1}, 1)), n) for face, n in _counted(law).items()]
        ):
            if type(unit) is Single:
                units[unit.dist] = units.get(unit.dist, 0) + number
            else:
                others.append((unit, number))
    if not any([type(law) is Bag for law in laws]):
        return plainly(*laws)
    return Bag([*[(Single(dist), number) for dist, number in units.items()], *others])


def _join_each(laws: Sequence[Law], position: int, plainly: Callable[..., Value], run: Budget) -> Law:
    """Joins the others to each pool that one of the laws can be."""
    law, before, after = laws[position], laws[:position], laws[position + 1 :]
    choices = law if type(law) is Mixture else as_dist(law, run)
    return bind(Dist(choices.weights, choices.total), lambda part: join([*before, part, *after], plainly, run), run)


def _as_part(bag: Bag, run: Budget) -> Bag:
    """A pool with kept dice as one with no selection of its own, where that can be done."""
    start, end = window(sum([number for _, number in bag.units]), bag.selections)
    is_one = end - start == 1 and bag.selections[-1] in (("kh", 1), ("kl", 1))
    if is_one and not any([unit.may_be_absent for unit, _ in bag.units]):
        return Bag([(Single(as_dist(bag.total(run), run)), 1)])
    dice = Bag(bag.units).plain_dice()
    return Bag([(_KeptDice(bag, *dice[0]), 1)]) if dice and len(dice) == 1 and start < end else bag


def select(law: Law, selections: Selections, plainly: Callable[[Value], Value], run: Budget) -> Law:
    """The highest or lowest items of a pool or list."""
    if type(law) is Mixture:
        return law.map(lambda part: select(part, selections, plainly, run), run)
    if type(law) is Bag:
        return Bag(law.units, law.selections + selections)
    if type(law) is Series and _suits_a_bag(bag := law.as_bag(run), [Reading("items")]):
        return bind(Bag(bag.units, selections).listed(run), lambda kept: plainly(tuple(kept)), run)
    return combine([listed(law, run)], plainly, run)
