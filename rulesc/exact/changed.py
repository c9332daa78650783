"""Exploding dice that a loop has changed or filtered, as a pool whose rolls need no listing either."""

from collections.abc import Callable
from math import lcm

from rulesc.exact.bags import Bag
from rulesc.exact.budget import Budget
from rulesc.exact.laws import Dist, Law, as_dist, bind, combine, rounded
from rulesc.exact.units import Exploding, Score, Single, Unit
from rulesc.exact.varying import DRAW_STEPS, Varying, likely
from rulesc.values import SKIPPED, Value


class Changed(Unit):
    def __init__(self, unit: Exploding, items: dict[Value, Dist]) -> None:
        self.unit, self.items = unit, items
        """By face, the odds of the item that stands for a die. None is cut off."""
        self.total = lcm(*[each.total for each in items.values()])

    @property
    def may_be_absent(self) -> bool:
        return any([SKIPPED in own.weights for own in self.items.values()])

    def scored(self, score: Score, number: int, run: Budget) -> Dist:
        return self._scoring(score, run).scored(int, number, run)

    def summed(self, score: Score, number: int, run: Budget) -> Dist:
        return self._scoring(score, run).summed(int, number, run)

    def terms(self, score: Score, number: int, run: Budget) -> list[tuple[Dist, int]]:
        return self._scoring(score, run).terms(int, number, run)

    def on_only(self, matters: Callable[[int], bool], run: Budget) -> Unit:
        def leads_to_one(face: int) -> bool:
            return any([item is not SKIPPED and matters(item) for item in self.items[face].weights])

        ended = self.unit.on_only(leads_to_one, run)
        if type(ended) is Single:
            return Single(self._through(ended.dist, run))
        return Changed(ended, self.items) if type(ended) is Exploding and ended is not self.unit else self

    def in_pool(self, number: int, run: Budget) -> Varying:
        pool = self.unit.in_pool(number, run)
        dice, sure = [Single(self._through(die, run)) for die, _ in pool.groups], [n for _, n in pool.groups]
        groups = [(die.present(), 0 if die.may_be_absent else n) for die, n in zip(dice, sure, strict=True)]
        if not any([die.may_be_absent for die in dice]):
            return Varying(groups, pool.draws)

        def left_of(more: tuple[int, ...]) -> Law:
            kinds = [die.number_present(n, run) for die, n in zip(dice, more, strict=True)]
            found = as_dist(combine(kinds, lambda *left: left, run), run)
            run.spend(DRAW_STEPS * len(found.weights))
            return found

        unsure = tuple([n * die.may_be_absent for die, n in zip(dice, sure, strict=True)])
        draws = [*pool.draws, *[Dist({unsure: 1}, 1)] * any(unsure)]
        return Varying(groups, [likely(as_dist(bind(draw, left_of, run), run), run) for draw in draws])

    def _through(self, faces: Dist, run: Budget) -> Dist:
        """Faces that shared a total still do. It is a multiple of their items' own, so nothing is lost."""
        return rounded(as_dist(bind(faces, self.items.__getitem__, run), run), faces.total * self.total)

    def _scoring(self, score: Score, run: Budget) -> Exploding:
        """The die whose faces are the scores of this one's items."""
        return self.unit.with_faces(lambda faces: Single(self._through(faces, run)).scored(score, 1, run))


def each_die(bag: Bag, item_of: Callable[[Value], Law], run: Budget) -> Bag | None:
    """The items of a loop over a pool in no order. There is none unless they too can be the faces of dice."""
    units, kinds = list[tuple[Unit, int]](), set[type]()
    for unit, number in bag.units:
        if type(unit) is Changed:
            inner = {face: as_dist(bind(own, item_of, run), run) for face, own in unit.items.items()}
            unit, items = unit.unit, inner
        elif type(unit) is Exploding:
            items = {face: as_dist(item_of(face), run) for face in unit.faces()}
        elif type(unit) is Single:
            units.append((Single(dist := as_dist(bind(unit.dist, item_of, run), run)), number))
            kinds.update(map(type, dist.weights))
            continue
        else:
            return None
        if not all([own.is_exact for own in items.values()]):
            return None
        kinds.update([type(item) for own in items.values() for item in own.weights])
        units.append((Changed(unit, items).on_only(lambda item: True, run), number))
    return Bag(units) if kinds - {type(SKIPPED)} in (set(), {int}, {bool}) else None
