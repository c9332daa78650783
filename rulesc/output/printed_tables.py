"""Writes a table as Markdown or CSV, the way that a book prints it."""

import re

from rulesc.analysis.domains import spell_stretch
from rulesc.ir.lookup import Key
from rulesc.output.exportable import Exportable, stands_alone
from rulesc.output.grids import Grid, as_csv, as_markdown, markdown_text
from rulesc.source import NOWHERE
from rulesc.syntax import ast, cells
from rulesc.syntax.printer import unparse
from rulesc.values import Range

_LONGEST_KEY = 50
MODIFIED = " + modifier"
"""Follows the dice in a header where rows lie past them."""


def markdown_table(table: Exportable) -> str:
    header, *rows = _rows(table, "Markdown")
    grid = as_markdown(Grid(header, rows, "<" * len(header)))
    return "\n\n".join(filter(None, [f"## {markdown_text(table.title)}", markdown_text(table.doc), grid])) + "\n"


def csv_table(table: Exportable) -> str:
    return as_csv(_rows(table, "CSV")) + "\n"


def _rows(table: Exportable, format_: str) -> list[list[str]]:
    header, keys = _keys(table, format_)

    def words(part: str | ast.Expression) -> str:
        return part if isinstance(part, str) else unparse(part) if stands_alone(part) else table.in_words(part, format_)

    def results(row: ast.Row) -> list[str]:
        return ["".join(map(words, table.parts(row, column))) for column in table.columns]

    rows: list[list[str]] = []
    for key, row in zip(keys, table.rows, strict=True):
        if all(key):
            texts = results(row)
            rows += [[*each, *texts] for each in (_short_keys(key[0]) if table.dice else [key])]
    return [[*header, *(column.label for column in table.columns)], *rows]


def _short_keys(key: str) -> list[list[str]]:
    """A long list of numbers would pass for prose when read back, so it goes on over several rows."""
    if len(key) <= _LONGEST_KEY:
        return [[key]]
    return [[_spelt([each])] for each in cells.read_key(key, NOWHERE)]


def _keys(table: Exportable, format_: str) -> tuple[list[str], list[list[str]]]:
    """The headers of the key columns, and each row's keys."""
    if not table.parameters:
        return [], [[] for _ in table.rows]
    if table.dice and not stands_alone(table.dice):
        die, faces = table.on_one_die(format_)
        return [die], [[", ".join(map(spell_stretch, each))] for each in faces]
    keys = [
        [
            _key(key, each.type.bounds if each.type.kind == "int" else None)
            for key, each in zip(row, table.parameters, strict=True)
        ]
        for row in table.keys
    ]
    if table.dice and (chances := table.chances):
        stretches = [each for row in table.keys for each in row[0].ranges if not chances.is_cut]
        reach = Range(chances.values[0], chances.values[-1])
        is_modified = any(each.overlap(reach).is_empty for each in stretches)
        return [unparse(table.dice) + MODIFIED * is_modified], keys
    for parameter, default in zip(table.parameters, table.defaults, strict=True):
        if default:
            table.lose(f"{format_} has no place for the default of `{parameter.name}`, `{unparse(default)}`")
    header = zip(table.header.cells, table.parameters, strict=False)
    return [cells.unmarked(cell.text) or each.name for cell, each in header], keys


def _key(key: Key, bounds: Range | None) -> str:
    """The designer's own spelling, unless only the language or only this table would read it so."""
    if bounds is None:
        return "any" if cells.is_wildcard(key.text) else key.text
    if not re.search(r"^[-+_\\]|\.\.|^00", key.text):
        return key.text
    return _spelt([bounds if each == Range() else each for each in key.ranges])


def _spelt(stretches: list[Range]) -> str:
    text = ", ".join(map(spell_stretch, stretches))
    # A spreadsheet would take a hyphen at the start for a formula.
    return text.replace("-", "−") if text.startswith("-") and not text[1:].isdigit() else text
