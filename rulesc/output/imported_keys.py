"""Works out what a book's table is looked up by: dice, a range of numbers, or two keys."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from rulesc.analysis.domains import spell_stretch
from rulesc.api import NO_RULESET
from rulesc.books.model import BookTable
from rulesc.diagnostics import RulesError, clipped, error
from rulesc.display import show
from rulesc.ir.bounds import bounds
from rulesc.output.foundry_tables import FAR
from rulesc.output.imported_text import legal_name
from rulesc.source import NOWHERE
from rulesc.syntax.cells import read_key
from rulesc.values import Range

_BAND = r"(?i)([^\d<>≤≥]*?) ?((?:[<>≤≥]=? ?)?[-−+]?\d.*)"
_Rows = list[tuple[list[str], list[str]]]


class Shape(NamedTuple):
    parameters: str
    """What stands between the table's brackets."""
    key_labels: list[str]
    labels: list[str]
    rows: _Rows
    """The keys and the results of each."""
    notes: Sequence[str] = ()


def reach_of(dice: str) -> Range:
    """The lowest and highest result. Raises `RulesError` unless it is a roll of whole numbers."""
    roll = NO_RULESET.compile(dice)
    if roll.type.kind != "int" or (reach := bounds(roll.function.body, {})).low == reach.high is not None:
        raise error("type-mismatch", f"`{clipped(dice)}` is not a roll of whole numbers")
    return reach


def shape_of(table: BookTable, dice: str | None) -> Shape | str:
    """The table's shape, or why it has none."""
    if not table.rows:
        return "it has no results"
    if not table.labels:
        return "it has one column, and needs both the rolls and their results"
    keys = [_ranges(row.key.text) for row in table.rows]
    odd = next((row.key.text for row, key in zip(table.rows, keys, strict=True) if not key), None)
    if odd is not None and not (table.dice or (dice and 2 * sum(map(bool, keys)) > len(keys))):
        return f"it has no dice, and `{clipped(odd)}` in its first column is not a number or a range"
    stretches = [each for key in keys for each in key]
    rows = [([row.key.text], [cell.text for cell in row.results]) for row in table.rows]
    label = table.key_header.text or dice or "Roll"
    reach = reach_of(dice) if dice else Range()
    notes: list[str] = []
    if table.allows_overlaps and odd is None:
        rows, notes = _drawn_together(rows, keys, reach)
    second = (_grid(table, rows) or _second_column(table, rows)) if odd is None else None
    if dice and second and not table.has_modifier and not _is_even(dice):
        second = None
    if dice and not second and not (stretches and (table.has_modifier or _reaches_past(stretches, reach))):
        return Shape(dice, [label], table.labels, rows, notes)
    if not dice and not second and not _tiles(stretches):
        return "it has no dice, and its numbers repeat or leave gaps"
    is_modified = table.has_modifier or _reaches_past(stretches, reach)
    domain = reach if dice and not is_modified else _hull(stretches)
    name = "roll" if dice or not table.key_header.text else legal_name(label, "key", ())
    name = "roll" if name in ("roll_key", "result") else name
    first = f"{name}: {_type(domain)}"
    if dice and domain.overlap(reach) == reach:
        first += f" = {dice}"
    elif dice:
        notes.append(f"The book rolls {dice} with a modifier. The dice alone can miss these rows, so pass the total.")
    if not second:
        return Shape(first, [label], table.labels, _respelt(rows), notes)
    wording, labels, rows = second
    other = _hull([each for (_, key), _ in rows for each in _ranges(key)])
    parameters = f"{first}, {legal_name(wording, 'key', [name])}: {_type(other)}"
    return Shape(parameters, [label, wording], labels, _respelt(rows), notes)


def _ranges(key: str) -> list[Range]:
    try:
        return read_key(key, NOWHERE)
    except RulesError:
        return []


def _respelt(rows: _Rows) -> _Rows:
    """`00` is 100 only where the table's range has room for it, so it is spelt out."""

    def spelt(key: str) -> str:
        return ", ".join(map(spell_stretch, _ranges(key))) or key if re.search(r"(?<![\d,])00", key) else key

    return [(list(map(spelt, keys)), results) for keys, results in rows]


def _type(domain: Range) -> str:
    return "int" if domain == Range() else show(domain)


def _hull(stretches: Sequence[Range]) -> Range:
    lows, highs = zip(*stretches, strict=True)
    return Range(None if None in lows else min(lows), None if None in highs else max(highs))


def _tiles(stretches: Sequence[Range]) -> bool:
    """Whether each number from the lowest to the highest is covered once."""
    ordered = sorted(stretches, key=lambda each: -inf if each.low is None else each.low)
    return all(one.high is not None and one.high + 1 == other.low for one, other in pairwise(ordered))


def _is_even(dice: str) -> bool:
    """Whether the dice can give each number between their ends, as a ranged key requires."""
    return not re.search(r"(?i)d666?\b|[*!{x×]", dice)


def _reaches_past(stretches: Sequence[Range], reach: Range) -> bool:
    """An open or negative row beyond the dice is meant for a modifier. Any other is the book's slip."""
    beyond = [each for each in stretches if each.overlap(reach).is_empty]
    return any(low is None or high is None or low < 0 for low, high in beyond)


_Second = tuple[str, list[str], _Rows]


def _grid(table: BookTable, rows: _Rows) -> _Second | None:
    """Columns headed `Heat 0-3`, `Heat 4-5` and `Heat 6` are a second key."""
    bands = [match for label in table.labels if (match := re.fullmatch(_BAND, label)) and _ranges(match[2])]
    if len(bands) < max(2, len(table.labels)) or len({band[1].lower() for band in bands}) > 1:
        return None
    stretches = [each for band in bands for each in _ranges(band[2])]
    # `Name 1` and `Name 2` are only two columns.
    if not _tiles(stretches) or (bands[0][1] and all(low == high for low, high in stretches)):
        return None
    unfolded = [([key, band[2]], [text]) for (key,), texts in rows for band, text in zip(bands, texts, strict=True)]
    return bands[0][1].strip(" :") or "Column", ["Result"], unfolded


def _second_column(table: BookTable, rows: _Rows) -> _Second | None:
    """Keys that keep repeating beside a column of more keys are the first of two."""
    pairs = {(keys[0], texts[0]) for keys, texts in rows}
    if len(table.labels) < 2 or len(pairs) < len(rows) or 3 * len({first for first, _ in pairs}) > 2 * len(rows):
        return None
    if not all(_ranges(second) for _, second in pairs):
        return None
    return table.labels[0] or "Column", table.labels[1:], [([*keys, texts[0]], texts[1:]) for keys, texts in rows]


def _drawn_together(given: _Rows, keys: list[list[Range]], reach: Range) -> tuple[_Rows, list[str]]:
    """Foundry draws every row that covers the roll, so rows that overlap become one row with all their texts."""
    spans = [(low, high, row) for row, key in enumerate(keys) for low, high in key if None not in (low, high)]
    if len(spans) != len(keys):
        return given, []

    def spelt(low: int, high: int) -> list[str]:
        is_bottom, is_top = low == -FAR and reach.low is None, high == FAR and reach.high is None
        return [spell_stretch(Range(None if is_bottom else low, None if is_top else high))]

    starts: dict[int, list[tuple[int, int]]] = {}
    for low, high, row in spans:
        assert low is not None and high is not None
        starts.setdefault(low, []).append((row, high))
        starts.setdefault(high + 1, [])
    rows, notes = [], []
    active: list[tuple[int, int]] = []
    for start, following in pairwise(sorted(starts)):
        if active := sorted(each for each in active + starts[start] if each[1] >= start):
            columns = zip(*(given[row][1] for row, _ in active), strict=True)
            rows.append((spelt(start, following - 1), ["; ".join(filter(None, texts)) for texts in columns]))
        if len(active) > 1:
            notes = ["Foundry draws every result that covers a roll, so results that overlapped are joined."]
    return rows, notes
