"""What a plan calls to read a pool, run a loop or change the modifiers."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from rulesc.diagnostics import RulesError
from rulesc.exact import bags, pools
from rulesc.exact.budget import Budget
from rulesc.exact.changed import each_die
from rulesc.exact.laws import Law, Mixture, Uncertain, bind, combine, listed
from rulesc.exact.readings import Spec
from rulesc.exact.shortcuts import Shortcut
from rulesc.exact.units import Score
from rulesc.ir import effects
from rulesc.ir.dice import checked
from rulesc.source import Span
from rulesc.values import SKIPPED, Value

_NOTHING = bags.Reading(score=lambda face: 0)


def placed(compute: Shortcut, span: Span) -> Shortcut:
    def compute_here(laws: list[Law], run: Budget) -> Law:
        try:
            return compute(laws, run)
        except RulesError as fault:
            raise fault.at(span) from None

    return compute_here


def read(
    run: Budget, source: Law, specs: Sequence[Spec], given: Sequence[tuple[Sequence[int], Score, Sequence[int]]]
) -> Law:
    """Takes readings, given the counts, the score and the faces of each."""
    if len(specs) == 1 and specs[0].kind == "sum" and not specs[0].modes:
        return pools.read(source, [bags.Reading("sum", (), given[0][1])], run)
    readings, failed = [], {}
    for position, (spec, (counts, score, faces)) in enumerate(zip(specs, given, strict=True)):
        reading, cuts = _NOTHING, spec.cuts
        if spec.kind == "sum" and cuts:
            # One die alone is read faster by its plain face.
            score, cuts = partial(_banded, cuts) if len(specs) > 1 else None, ()
        try:
            selections = checked(tuple(zip(spec.modes, counts, strict=True))) if counts else ()
            if faces or not spec.faces:
                reading = bags.Reading(
                    spec.kind, selections, score, spec.picks_one, cuts, faces, spec.joins, spec.gather
                )
            elif spec.kind != "tally":
                failed[position] = spec.gather.of([]) if spec.gather else bags.TOO_FEW
        except RulesError as fault:
            failed[position] = bags.Failed(fault)
        readings.append(reading)
    if not failed:
        return pools.read(source, readings, run)
    law = pools.read(source, [each._replace(joins=0) for each in readings], run)
    if len(readings) == 1:
        return combine([law], lambda _: failed[0], run)
    return combine([law], lambda values: tuple([failed.get(*each) for each in enumerate(values)]), run)


def _banded(cuts: Sequence[int], face: int) -> int:
    """One face for all those between two cuts."""
    return cuts[place - 1] if (place := bisect_right(cuts, face)) else cuts[0] - 1


class Loop(NamedTuple):
    is_unordered: bool
    reads_item: bool
    steps: int
    span: Span

    def over(self, run: Budget, source: Law, body: Callable[[Value], Law]) -> Law:
        def over_list(items: Value) -> Law:
            run.spend(self.steps * len(items))
            return pools.series(list(map(body, items)) if self.reads_item or not items else [body(None)] * len(items))

        def over_item(item: Value) -> Law:
            run.spend(self.steps)
            return item if item is SKIPPED else body(item)

        def over_die(face: Value) -> Law:
            return listed(over_item(face), run)

        try:
            if self.is_unordered and type(source) is Mixture:
                return source.map(lambda part: self.over(run, part, body), run)
            if self.is_unordered and type(source) is bags.Bag and not source.selections:
                if dice := source.plain_dice():
                    run.spend(sum([number for _, number in dice]))
                    items = [(bind(die, over_die, run), number) for die, number in dice]
                    return pools.series([each for item, number in items for each in [item] * number])
                if changed := each_die(source, over_die, run):
                    return changed
            if type(source) is pools.Series:
                run.spend(self.steps * len(source.items))
                results = {each: combine([each], over_item, run) for each in dict.fromkeys(source.items)}
                return pools.series([results[each] for each in source.items])
            return combine([source], over_list, run) if isinstance(source, Uncertain) else over_list(source)
        except RulesError as fault:
            raise fault.at(self.span) from None


def under(run: Any, modifiers: effects.Modifiers, only: bool, *call: Any) -> Law:
    outer = run.modifiers
    run.modifiers = effects.combine(outer, modifiers, only)
    try:
        return run.call(*call)
    finally:
        run.modifiers = outer
