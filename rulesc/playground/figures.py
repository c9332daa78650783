"""Answers as the page draws them: the charts and tables of `rulesc odds`, with every figure already spelled."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate
from typing import Any

from rulesc.diagnostics import RulesError, clipped
from rulesc.display import decimal, percent
from rulesc.output.odds_charts import Chart, Panel, Point, chart_of
from rulesc.output.odds_tables import caveats, has_numbers, is_yes_or_no, label, lay_out, series_name, spread
from rulesc.questions import Answer
from rulesc.results import Odds

_MOST_POINTS = 400
_MOST_ROWS = 500


def figure(answers: Sequence[Answer], view: str) -> dict[str, Any]:
    """One chart or table of answers that have the same kind of outcome."""
    has_several_rulesets = len({each.ruleset for each in answers}) > 1
    # Not every ruleset answers every question, so where questions differ each answer is named in full.
    named = [
        each._replace(ruleset="", expression=f"{each.ruleset}: " * has_several_rulesets + each.expression)
        for each in answers
    ]
    if has_several_rulesets and len({each.expression for each in answers}) == 1:
        named = list(answers)
    if view == "table":
        return _table(named)
    chart = _chart(named, view)
    facts = {series_name(each, named): _facts(each.odds) for each in named if not each.bindings}
    return {
        **chart._asdict(),
        "panels": [
            {
                **panel._asdict(),
                "lines": [
                    {"name": name, "facts": facts.get(name, ""), "points": _spelled(line, panel)}
                    for name, line in panel.lines.items()
                ],
            }
            for panel in chart.panels
        ],
    }


def _table(answers: Sequence[Answer]) -> dict[str, Any]:
    grid = lay_out(answers)
    # The last column of a single distribution holds bars for a terminal.
    end = len(grid.header) if grid.header[-1] else -1
    cut = [f"The first {_MOST_ROWS} rows are shown. The CSV has them all."] * (len(grid.rows) > _MOST_ROWS)
    return {
        **grid._asdict(),
        "kind": "table",
        "title": grid.title or "Chance of each result",
        "header": grid.header[:end],
        "rows": [row[:end] for row in grid.rows[:_MOST_ROWS]],
        "notes": [*grid.notes, *cut],
    }


def _facts(odds: Odds) -> str:
    if not has_numbers(odds):
        return ""
    return f"mean {clipped(decimal(odds.mean or 0, 2), 20)}, spread {clipped(decimal(spread(odds), 2), 20)}"


def _spelled(points: list[Point], panel: Panel) -> list[tuple[float, float, str]]:
    # A screen has no room for more, and the table and the CSV lose nothing.
    kept = [*points[: -1 : len(points) // _MOST_POINTS + 1], *points[-1:]]
    spell = percent if panel.is_chance else decimal
    return [(each.x, each.y, spell(Fraction(repr(each.y)), 2)) for each in kept]


def _chart(answers: Sequence[Answer], view: str) -> Chart:
    if answers[0].bindings:
        return chart_of(answers)
    if all(is_yes_or_no(each.odds) for each in answers):
        points = [Point(place, float(each.odds[True])) for place, each in enumerate(answers)]
        names = [series_name(each, answers) or each.expression for each in answers]
        title = f"{answers[0].expression}: chance of true" if answers[0].ruleset else "Chance of true"
        notes = caveats([each.odds for each in answers])
        return Chart(title, "named bars", "", [Panel("", "chance", {"": points})], names, notes=notes)
    if view == "exactly":
        return chart_of(answers)
    with suppress(RulesError):
        chart = chart_of(answers, at_least=True)
        return chart if view == "at least" else _at_most(chart, answers)
    chart = chart_of(answers)
    return chart._replace(notes=[*chart.notes, f"These results have no order, so there is no “{view}”."])


def _at_most(at_least: Chart, answers: Sequence[Answer]) -> Chart:
    """The same places as a chart of "at least", summed from the other end."""
    places = {name: place for place, name in enumerate(at_least.names)}
    lines = {}
    for (name, points), (*_, odds) in zip(at_least.panels[0].lines.items(), answers, strict=True):
        ranked = [(each, weight) for each, weight in odds.weights.items() if each is not None]
        # A tail that is too faint to draw has no place of its own.
        xs = list(accumulate([places.get(label(each), -1) if places else float(each) for each, _ in ranked], max))
        sums = [0, *accumulate(weight for _, weight in ranked)]
        lines[name] = [Point(each.x, sums[bisect_right(xs, each.x)] / odds.total) for each in points]
    title = "at most".join(at_least.title.rsplit("at least", 1))
    return at_least._replace(title=title, panels=[Panel("", "chance of this or less", lines)])
