"""Lays odds out to be read at a glance: bars for one distribution, and a table for a comparison or a sweep."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, chain, repeat
from math import isqrt
from typing import Any

from rulesc.diagnostics import clipped
from rulesc.display import decimal, percent, prose, show
from rulesc.output.grids import Grid, as_text, width
from rulesc.output.odds_data import confidence_interval, mean_margin
from rulesc.questions import Answer, case_label
from rulesc.results import Odds, in_rank_order

_BAR_WIDTH = 32
_NARROWEST_BAR = 8
_MOST_ROWS = 100
_MOST_OUTCOME_COLUMNS = 12


def label(outcome: Any) -> str:
    return clipped(prose(outcome), 100)


def spread(odds: Odds) -> Fraction:
    """The standard deviation, to six places."""
    return Fraction(isqrt(int((odds.variance or 0) * 10**12)), 10**6)


def _share(weight: int, total: int) -> Fraction:
    """Close enough to print, without reducing a fraction of thousands of digits. It is 0 or 1 only if exactly so."""
    scale = 10**15
    if total < scale:
        return Fraction(weight, total)
    return Fraction(max(weight * scale // total, min(weight, 1)), scale)


def _percent(weight: int, odds: Odds, places: int = 2, trim: bool = False) -> str:
    return percent(_share(weight, odds.total), places, trim)


def is_yes_or_no(odds: Odds) -> bool:
    return all(type(outcome) is bool for outcome in odds)


def has_numbers(odds: Odds) -> bool:
    return odds.is_numeric and not is_yes_or_no(odds)


def without_faint_tails(outcomes: Sequence[Any], all_odds: Sequence[Odds]) -> tuple[int, int]:
    """The slice of ordered outcomes that leaves under 0.005% of each distribution on either side."""

    def faint(ordered: Sequence[Any]) -> int:
        running = [accumulate(map(odds.weights.get, ordered, repeat(0))) for odds in all_odds]
        visible = (
            any(weight * 20_000 >= odds.total for weight, odds in zip(sums, all_odds, strict=True))
            for sums in zip(*running, strict=True)
        )
        count = next(position for position, is_visible in enumerate(visible) if is_visible)
        return count if count > 1 else 0

    return faint(outcomes), len(outcomes) - faint(outcomes[::-1])


def _outcomes(all_odds: Sequence[Odds]) -> list[Any]:
    return list(all_odds[0]) if len(all_odds) == 1 else in_rank_order(dict.fromkeys(chain(*all_odds)))


def bands_of(all_odds: Sequence[Odds]) -> list[tuple[str, list[Any]]]:
    """The rows of a table of outcomes. Too many numbers are shown in bands, and their faint tails as one band each."""
    outcomes = _outcomes(all_odds)
    is_endless = any(odds.error_bound for odds in all_odds)
    if not all(map(has_numbers, all_odds)) or (len(outcomes) <= _MOST_ROWS and not is_endless):
        return [(label(outcome), [outcome]) for outcome in outcomes]
    start, end = without_faint_tails(outcomes, all_odds)
    step = 1 if end - start <= _MOST_ROWS else -(-(end - start) // 50)
    middle = [outcomes[at : min(at + step, end)] for at in range(start, end, step)]
    bands = [(label(band[0]) if len(band) == 1 else f"{label(band[0])}..{label(band[-1])}", band) for band in middle]
    lowest = [(f"..{label(outcomes[start - 1])}", outcomes[:start])] if start else []
    return lowest + bands + ([(f"{label(outcomes[end])}..", outcomes[end:])] if end < len(outcomes) else [])


def _bar(weight: int, largest: int, room: int) -> str:
    full, eighths = divmod(weight * max(_NARROWEST_BAR, min(_BAR_WIDTH, room)) * 8 // largest, 8)
    return "█" * full + " ▏▎▍▌▋▊▉"[eighths].strip()


def caveats(all_odds: Sequence[Odds]) -> list[str]:
    if samples := all_odds[0].samples:
        return [f"ESTIMATE from {samples:,} rolls, not exact. Margins are 95% confidence intervals."]
    if any(odds.error_bound for odds in all_odds):
        return ["The rarest rolls are not followed: under 10⁻¹² of the probability is left uncounted."]
    return []


def _mean(odds: Odds, places: int = 2, trim: bool = False) -> str:
    text = decimal(odds.mean or 0, places, trim)
    return f"{text} ± {decimal(mean_margin(odds), places, trim)}" if odds.samples else text


def _chance(weight: int, odds: Odds, places: int = 2, trim: bool = False) -> str:
    if not odds.samples:
        return _percent(weight, odds, places, trim)
    low, high = confidence_interval(weight, odds.total)
    return f"{_percent(weight, odds, places)} ({decimal(100 * low, places, False)}–{percent(high, places, False)})"


def _distribution(answer: Answer, room: int) -> Grid:
    odds = answer.odds
    bands = bands_of([odds])
    weights = [sum(odds.weights[outcome] for outcome in band) for _, band in bands]
    names = [f"about {decimal(band[0], 8)}" if band[0] in odds.estimated else name for name, band in bands]
    columns = {"result": names, "chance": [_chance(weight, odds) for weight in weights]}
    notes = []
    if has_numbers(odds):
        columns["at least"] = [_percent(odds.total - below, odds) for below in accumulate([0, *weights[:-1]])]
        exact = show(odds.mean) if odds.exact and odds.mean and odds.mean.denominator > 1 else ""
        mean = f"{_mean(odds, 4, True)} ({exact})" if 0 < len(exact) < 30 else _mean(odds, 4, True)
        notes.append(f"mean {mean}, spread {decimal(spread(odds), 2)} (standard deviation)")
    elif odds.exact and odds.total < 10**30:
        columns["exactly"] = [show(Fraction(weight, odds.total)) for weight in weights]
    largest = max(weights)
    room -= sum(max(map(width, [name, *cells])) + 2 for name, cells in columns.items())
    columns[""] = [_bar(weight, largest, room) for weight in weights]
    alignment = (">" if has_numbers(odds) else "<") + ">" * (len(columns) - 2) + "<"
    return Grid(
        list(columns),
        list(zip(*columns.values(), strict=True)),
        alignment,
        (),
        answer.expression,
        notes + caveats([odds]),
    )


def series_name(answer: Answer, answers: Sequence[Answer]) -> str:
    """What tells one ruleset's or expression's answers from the others'."""
    names = [answer.ruleset] * (answers[0].ruleset != answers[-1].ruleset)
    return ": ".join(names + [answer.expression] * (answers[0].expression != answers[-1].expression))


def shared_title(answers: Sequence[Answer]) -> str:
    return answers[0].expression if answers[0].expression == answers[-1].expression else ""


def _side_by_side(answers: Sequence[Answer]) -> Grid:
    all_odds = [answer.odds for answer in answers]
    rows = []
    # Python takes true for 1, so conditions and numbers would otherwise share rows.
    for is_truth in (True, False):
        chosen = [odds if is_yes_or_no(odds) == is_truth else None for odds in all_odds]
        for name, band in bands_of(list(filter(None, chosen))):
            weights = [sum(odds.weights.get(each, 0) for each in band) if odds else 0 for odds in chosen]
            rows.append([name, *[_chance(*cell) if cell[0] else "-" for cell in zip(weights, all_odds, strict=True)]])
    if are_numbers := all(map(has_numbers, all_odds)):
        rows += [["mean", *map(_mean, all_odds)], ["spread", *[decimal(spread(odds), 2, False) for odds in all_odds]]]
    header = ["result", *[series_name(answer, answers) for answer in answers]]
    return Grid(header, rows, "<>"[are_numbers] + ">" * len(answers), (), shared_title(answers), caveats(all_odds))


def _figures(answers: Sequence[Answer]) -> tuple[str, list[dict[str, str]]]:
    """What a sweep shows of its answers, and for each answer the figures by name."""
    all_odds = [answer.odds for answer in answers]
    if all(odds.is_numeric for odds in all_odds):
        truths = [is_yes_or_no(odds) for odds in all_odds]
        figures = [
            _chance(odds.weights.get(True, 0), odds, 1) if truth else _mean(odds)
            for odds, truth in zip(all_odds, truths, strict=True)
        ]
        return "chance of true" if all(truths) else "chance of true, or mean" if any(truths) else "mean", [
            {"": each} for each in figures
        ]
    outcomes = _outcomes(all_odds)
    if len(outcomes) > _MOST_OUTCOME_COLUMNS:
        likeliest = [max(odds.weights.items(), key=lambda item: item[1]) for odds in all_odds]
        return "likeliest result", [
            {"": f"{label(value)} {_chance(weight, odds, 1)}"}
            for (value, weight), odds in zip(likeliest, all_odds, strict=True)
        ]
    return "chance of each result", [
        {label(each): _chance(odds.weights.get(each, 0), odds, 1) for each in outcomes} for odds in all_odds
    ]


def _sweep(answers: Sequence[Answer], is_pivoted: bool, by_series: bool = False) -> Grid:
    """A row for each case. Pivoted, the last loop runs across the top instead, above the series or under each."""
    what, figures = _figures(answers)
    *row_names, last = names = list(answers[0].bindings)
    row_names = row_names if is_pivoted else names
    cells: dict[tuple[str, ...], dict[tuple[str, str], str]] = {}
    columns: dict[str, dict[str, None]] = {}
    for answer, shown in zip(answers, figures, strict=True):
        row = cells.setdefault(tuple([case_label(answer.bindings[name]) for name in row_names]), {})
        series, across = series_name(answer, answers), case_label(answer.bindings[last])
        for name, figure in shown.items():
            if is_pivoted and by_series and series:
                group, column = series, across if isinstance(answer.bindings[last], str) else f"{last}={across}"
            elif is_pivoted:
                group, column = (f"{last} = {across}", series) if series else (last, across)
            else:
                group, column = (series, name) if name else ("", series or what)
            row[group, column] = figure
            columns.setdefault(group, {})[column] = None
    order = [(group, column) for group, members in columns.items() for column in members]
    rows = [[*case, *[row.get(column, "-") for column in order]] for case, row in cells.items()]
    sides = "".join("<" if isinstance(answers[0].bindings[name], str) else ">" for name in row_names) + ">" * len(order)
    title = f"{shared_title(answers)}: {what}".removeprefix(": ")
    groups = [""] * len(row_names) + [group for group, _ in order]
    return Grid(
        [*row_names, *[column for _, column in order]],
        rows,
        sides,
        groups,
        title,
        caveats([each.odds for each in answers]),
        " = " if set(groups) == {"", last} else ", ",
    )


def lay_out(answers: Sequence[Answer], columns: int = 120) -> Grid:
    """The table for some answers, within a width if it can be."""
    if not answers[0].bindings:
        return _distribution(answers[0], columns) if len(answers) == 1 else _side_by_side(answers)
    if len(answers[0].bindings) > 1 and all(answer.odds.is_numeric for answer in answers):
        # Series that stand next to each other are easier to compare, but their names take more room.
        for by_series in (False, True):
            pivoted = _sweep(answers, is_pivoted=True, by_series=by_series)
            if max(map(width, as_text(pivoted._replace(title="", notes=())).splitlines())) <= columns:
                return pivoted
    return _sweep(answers, is_pivoted=False)
