"""Decides what a chart of odds shows. `chart_drawing` draws it."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, count
from math import gcd, lcm
from typing import Any, Literal, NamedTuple

from rulesc.diagnostics import error
from rulesc.display import decimal
from rulesc.output.odds_data import confidence_interval, mean_margin
from rulesc.output.odds_tables import (
    caveats,
    has_numbers,
    is_yes_or_no,
    label,
    series_name,
    shared_title,
    without_faint_tails,
)
from rulesc.questions import Answer, case_label, describe_case
from rulesc.results import Odds, in_rank_order
from rulesc.values import Member

_MOST_BARS = 120
_MOST_NAMED_BARS = 30
_MOST_OUTCOME_LINES = 7
_MOST_LINES = 24
_MOST_PANELS = 24
# Beyond this, floats no longer keep neighbouring outcomes apart.
_LARGEST_PLACE = 10**14


class Point(NamedTuple):
    x: float
    y: float
    interval: tuple[float, float] | None = None
    """The 95% confidence interval of an estimate."""


class Panel(NamedTuple):
    title: str
    y_label: str
    lines: dict[str, list[Point]]
    """By the name that the legend gives them."""
    is_chance: bool = True


class Chart(NamedTuple):
    title: str
    kind: Literal["bars", "named bars", "lines", "steps"]
    x_label: str
    panels: list[Panel]
    names: Sequence[str] = ()
    """What stands at 0, 1, 2… along an axis that is not one of numbers."""
    bar_width: float = 1
    notes: Sequence[str] = ()

    @property
    def line_names(self) -> list[str]:
        return list({name: None for panel in self.panels for name in panel.lines})


def chart_of(answers: Sequence[Answer], at_least: bool = False) -> Chart:
    """The chart that suits some answers."""
    chart = _at_least(answers) if at_least else _sweep(answers) if answers[0].bindings else _distribution(answers)
    for found, most, what in ((chart.panels, _MOST_PANELS, "panels"), (chart.line_names, _MOST_LINES, "lines")):
        if len(found) > most:
            message = f"this chart would have {len(found):,} {what}, past the limit of {most}"
            raise error("limit", message, hint="compare fewer things, or put the longest `--for` first")
    title = f"{shared_title(answers)}: {chart.title}" if shared_title(answers) else chart.title.capitalize()
    if answers[0].odds.samples:
        title += " (estimate)"
    return chart._replace(title=title, notes=[*chart.notes, *caveats([each.odds for each in answers])])


def _chance(x: float | Fraction, weight: int, odds: Odds) -> Point:
    if not odds.samples:
        return Point(float(x), weight / odds.total)
    low, high = confidence_interval(weight, odds.total)
    return Point(float(x), weight / odds.total, (float(low), float(high)))


def _mean(x: float, odds: Odds) -> Point:
    mean, margin = odds.mean or Fraction(0), mean_margin(odds) if odds.samples else Fraction(0)
    if abs(mean) + margin > 10**300:
        raise error("limit", "a mean of over 300 digits is past the limit of a chart")
    return Point(x, float(mean), (float(mean - margin), float(mean + margin)) if odds.samples else None)


def _fit_an_axis(values: Sequence[Any]) -> bool:
    return all(type(each) in (int, Fraction) and abs(each) < _LARGEST_PLACE for each in values)


def _outcomes(all_odds: Sequence[Odds]) -> list[Any]:
    return in_rank_order({outcome: None for odds in all_odds for outcome in odds})


def _visible(all_odds: Sequence[Odds]) -> tuple[list[Any], list[str]]:
    """The numbers worth room on an axis, and a note if that is not all of them."""
    outcomes = _outcomes(all_odds)
    if len(outcomes) <= _MOST_BARS and not any(odds.error_bound for odds in all_odds):
        return outcomes, []
    start, end = without_faint_tails(outcomes, all_odds)
    return outcomes[start:end], ["Tails of under 0.005% are not drawn."] * (end - start < len(outcomes))


def _named_weights(all_odds: Sequence[Odds], most: int) -> tuple[list[str], list[list[int]]]:
    """The names of the outcomes, and their weights in each distribution. Past `most`, the rarest count as one."""
    # Python takes true for 1, so each outcome goes with whether it is a truth.
    tallies = [{(type(each) is bool, each): weight for each, weight in odds.weights.items()} for odds in all_odds]
    shares: dict[tuple[bool, Any], float] = {}
    for tally, odds in zip(tallies, all_odds, strict=True):
        for key, weight in tally.items():
            shares[key] = shares.get(key, 0) + weight / odds.total
    keys = in_rank_order(shares)
    if len(keys) > most:
        keys = in_rank_order(sorted(keys, key=lambda key: -shares[key])[: most - 1])
    estimated = {each for odds in all_odds for each in odds.estimated}
    names = [f"about {decimal(each, 8)}" if each in estimated else label(each) for _, each in keys]
    weights = [[tally.get(key, 0) for key in keys] for tally in tallies]
    if rest := len(shares) - len(keys):
        names.append(f"({rest:,} others)")
        weights = [[*row, sum(tally.values()) - sum(row)] for row, tally in zip(weights, tallies, strict=True)]
    return names, weights


def _spacing(numbers: Sequence[Any]) -> Fraction:
    """The longest step that reaches each number from the first, or 0 if that is too fine to see."""
    scale = 1
    for number in numbers:
        if (scale := lcm(scale, number.denominator)) > 10**6:
            return Fraction(0)
    return Fraction(gcd(*[int((each - numbers[0]) * scale) for each in numbers]) or scale, scale)


def _distribution(answers: Sequence[Answer]) -> Chart:
    all_odds = [each.odds for each in answers]
    if all(has_numbers(odds) and not odds.estimated for odds in all_odds):
        outcomes, notes = _visible(all_odds)
        step, span = _spacing(outcomes), outcomes[-1] - outcomes[0]
        is_even = span < step * _MOST_BARS
        if _fit_an_axis(outcomes) and span * _LARGEST_PLACE >= 1 and (is_even or len(outcomes) > _MOST_NAMED_BARS):
            return _on_a_number_line(answers, outcomes, step, is_even)._replace(notes=notes)
    names, weights = _named_weights(all_odds, _MOST_NAMED_BARS)
    lines = {
        series_name(answer, answers): [_chance(place, weight, answer.odds) for place, weight in enumerate(row)]
        for answer, row in zip(answers, weights, strict=True)
    }
    return Chart("chance of each result", "named bars", "result", [Panel("", "chance", lines)], names)


def _on_a_number_line(answers: Sequence[Answer], outcomes: Sequence[Any], step: Fraction, is_even: bool) -> Chart:
    """Too many outcomes go in bands of one width. That is a multiple of their step, so no band gets an extra one."""
    low, high = outcomes[0], outcomes[-1]
    unit = step or Fraction(1, 10**16)
    widths = (unit * digit * 10**power for power in count() for digit in (1, 2, 5))
    width = next(each for each in widths if high - low < each * _MOST_BARS)
    lines = {}
    for answer in answers:
        bands: Counter[int] = Counter()
        for outcome, weight in answer.odds.weights.items():
            if low <= outcome <= high:
                bands[(outcome - low) * width.denominator // width.numerator] += weight
        lines[series_name(answer, answers)] = [
            _chance(low + band * width + (width - step) / 2, weight, answer.odds) for band, weight in bands.items()
        ]
    x_label = "result" if is_even else f"result, in bands of {decimal(width, 16)}"
    kind: Literal["bars", "lines"] = "bars" if len(answers) == 1 else "lines"
    title = f"chance of each {'result' if is_even else 'band of results'}"
    return Chart(title, kind, x_label, [Panel("", "chance", lines)], bar_width=float(width))


def _first_loop_and_rest(answer: Answer) -> tuple[str, str]:
    bindings = list(answer.bindings.items())
    return describe_case(dict(bindings[:1])), describe_case(dict(bindings[1:]))


def _at_least(answers: Sequence[Answer]) -> Chart:
    """A curve for each series and each value of the first loop. `none` reaches no result."""
    all_odds = [each.odds for each in answers]
    outcomes, notes = _visible(all_odds) if all(map(has_numbers, all_odds)) else (_outcomes(all_odds), [])
    outcomes = [each for each in outcomes if each is not None]
    kinds = {type(each) for odds in all_odds for each in odds} - {type(None)}
    is_one_enum = kinds == {Member} and any(set(outcomes) <= each.family.keys() for each in outcomes)
    if not outcomes or not (is_one_enum or kinds <= {int, Fraction} or kinds == {bool}):
        message = "`--at-least` needs results that have an order: numbers, or the members of one enum or table"
        raise error("type-mismatch", message, hint="leave it out to draw the chance of each result")
    is_numeric = _fit_an_axis(outcomes)
    places = {each: float(each) if is_numeric else place for place, each in enumerate(outcomes)}
    panels: dict[str, Panel] = {}
    for answer in answers:
        odds, (case, title) = answer.odds, _first_loop_and_rest(answer)
        descending = in_rank_order({*odds, *outcomes})[::-1] if is_numeric else outcomes[::-1]
        reached = zip(descending, accumulate(odds.weights.get(each, 0) for each in descending), strict=True)
        points = [_chance(places[each], weight, odds) for each, weight in reached if each in places]
        name = ", ".join(filter(None, [series_name(answer, answers), case]))
        panels.setdefault(title, Panel(title, "chance of this or more", {})).lines[name] = points[::-1]
    # A sloping line would misstate the chance between outcomes that lie apart.
    has_gaps = is_numeric and outcomes[-1] - outcomes[0] != (len(outcomes) - 1) * _spacing(outcomes)
    names = [] if is_numeric else [label(each) for each in outcomes]
    kind: Literal["steps", "lines"] = "steps" if has_gaps else "lines"
    return Chart("chance of at least each result", kind, "result", list(panels.values()), names, notes=notes)


def _sweep(answers: Sequence[Answer]) -> Chart:
    """The first loop runs along the axis, and the others make panels. Chances and means never share a panel."""
    loop = next(iter(answers[0].bindings))
    is_numeric = _fit_an_axis([each.bindings[loop] for each in answers])
    places: dict[str, int] = {}
    outcomes, weights = _named_weights([each.odds for each in answers if not each.odds.is_numeric], _MOST_OUTCOME_LINES)
    rows = iter(weights)
    panels: dict[tuple[str, str], Panel] = {}
    for answer in answers:
        odds, value, series = answer.odds, answer.bindings[loop], series_name(answer, answers)
        x = float(value) if is_numeric else places.setdefault(case_label(value), len(places))
        title = _first_loop_and_rest(answer)[1]
        if is_yes_or_no(odds):
            what, points = "chance of true", {series: _chance(x, odds.weights.get(True, 0), odds)}
        elif odds.is_numeric:
            what, points = "mean", {series: _mean(x, odds)}
        else:
            what, title = "chance of each result", ", ".join(filter(None, [series, title]))
            points = {name: _chance(x, weight, odds) for name, weight in zip(outcomes, next(rows), strict=True)}
        panel = panels.setdefault((what, title), Panel(title, what, {}, what != "mean"))
        for name, point in points.items():
            panel.lines.setdefault(name, []).append(point)
    title = " and ".join({what: None for what, _ in panels})
    return Chart(title, "lines", loop, list(panels.values()), list(places))
