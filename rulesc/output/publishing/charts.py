"""Charts of a rule's odds, in plain HTML so that they fit any width."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

from rulesc.api import Ruleset
from rulesc.checker.namespace import Symbol
from rulesc.diagnostics import RulesError
from rulesc.display import percent
from rulesc.output import odds_tables
from rulesc.output.grids import Grid
from rulesc.output.publishing import markup
from rulesc.output.publishing.markup import escape
from rulesc.questions import Answer, Question, answer
from rulesc.syntax import ast
from rulesc.syntax.printer import unparse
from rulesc.values import Value

# A chart is an ornament, so no rule may hold the page up for long.
_WORK_PER_CHART = 2_000_000
_EXAMPLES_TRIED = 4
_MOST_BARS = 13
_MOST_NAMED_OUTCOMES = 24
_LABELS_ON_AXIS = 8


def descendants(root: ast.Node) -> Iterator[ast.Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += ast.children(node)[::-1]


def example_calls(ruleset: Ruleset) -> dict[str, list[str]]:
    """By rule, the calls that the claims make of it, which show what arguments are usual."""
    found: dict[str, list[str]] = {}
    for claim in ruleset.program.claims:
        for node in () if claim.written.loops else descendants(claim.written.claim):
            if isinstance(node, ast.Call):
                found.setdefault(node.name, []).append(unparse(node))
    return found


def chart(ruleset: Ruleset, rule: Symbol, examples: Sequence[str], max_work: int) -> str:
    """A rule's odds with its defaults, or else as a claim calls it. Empty if it has none worth drawing."""
    needs_nothing = all(each.default for each in rule.definition.parameters)
    for call in [*dict.fromkeys([f"{rule.name}()"] * needs_nothing + [*examples])][:_EXAMPLES_TRIED]:
        try:
            found = next(answer([ruleset], Question([call]), min(max_work, _WORK_PER_CHART)))
        except RulesError as fault:
            if fault.code == "limit":
                break
            continue
        if len(found.odds) > 1 and (found.odds.is_numeric or len(found.odds) <= _MOST_NAMED_OUTCOMES):
            caption = f"The odds of <code>{markup.code(call, ruleset.program.names)}</code>"
            return f"<figure><figcaption>{caption}</figcaption>{_drawn(found)}</figure>"
    return ""


def _drawn(found: Answer) -> str:
    odds, grid = found.odds, odds_tables.lay_out([found])
    bands = [band for _, band in odds_tables.bands_of([odds])]
    chances = [Fraction(sum([odds.weights[each] for each in band]), odds.total) for band in bands]
    kept = 3 if grid.header[2] == "at least" else 2
    shown = Grid(
        [each.capitalize() for each in grid.header[:kept]],
        [[escape(cell) for cell in row[:kept]] for row in grid.rows],
        grid.alignment[:kept],
    )
    notes = "".join(f'<p class="note">{escape(each[0].upper() + each[1:])}</p>' for each in grid.notes)
    figures = markup.table(shown, chances)
    if len(chances) <= _MOST_BARS or not (places := _places_on_axis(bands)):
        return figures + notes
    if (size := len(bands[1])) > 1:
        notes += f'<p class="note">Each column stands for {size} results.</p>'
    return f"{_columns(shown, chances, places)}{notes}<details><summary>Each result</summary>{figures}</details>"


def _places_on_axis(bands: Sequence[Sequence[Value]]) -> list[int]:
    """The column of each band, leaving room for numbers that never come up. Empty if columns would mislead."""
    if not all(type(each) is int for band in bands for each in band):
        return []
    holes = [after[0] - before[-1] - 1 for before, after in pairwise(bands)]
    is_banded = any(len(band) > 1 for band in bands[1:-1])
    if sum(holes) > (0 if is_banded else len(bands)):
        return []
    return list(accumulate([0, *[1 + each for each in holes]]))


def _columns(grid: Grid, chances: Sequence[Fraction], places: Sequence[int]) -> str:
    peak, step = max(chances), -(-(places[-1] + 1) // _LABELS_ON_AXIS)
    labels = [row[0].strip(".").split("..")[0] for row in grid.rows]
    columns = ["<div></div>"] * (places[-1] + 1)
    for place, row, label, chance in zip(places, grid.rows, labels, chances, strict=True):
        bar = f'<i style="height:{markup.share_of(chance, peak)}"></i>'
        columns[place] = f'<div title="{row[0]}: {row[1]}">{bar}{"" if place % step else f"<span>{label}</span>"}</div>'
    about, top = f"The chance of each result from {labels[0]} to {labels[-1]}", escape(percent(peak))
    return f'<div class="columns" role="img" aria-label="{about}"><b>{top}</b>{"".join(columns)}</div>'
