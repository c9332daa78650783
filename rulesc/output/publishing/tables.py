"""A ruleset's table as a reader wants it, with the chance of each row."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction

from rulesc.display import percent
from rulesc.output.exportable import Exportable
from rulesc.output.grids import Grid
from rulesc.syntax import ast, cells

Part = str | ast.Expression


def row_chances(table: Exportable) -> list[Fraction]:
    """Empty for a table that has no dice."""
    if (chances := table.chances) is None:
        return []
    return [sum(map(chances.of, keys[0].ranges), Fraction(0)) for keys in table.keys]


def table_grid(table: Exportable, write: Callable[[Part], str], with_chances: bool = True) -> Grid:
    """`write` gives the form of each piece of a cell: its words, and the expressions between them."""
    keys = len(table.parameters)
    header = [cells.unmarked(cell.text) for cell in table.header.cells[:keys]] + [each.label for each in table.columns]
    rows: list[list[Sequence[Part]]] = [
        [["any" if cells.is_wildcard(cell.text) else cells.unmarked(cell.text)] for cell in row.cells[:keys]]
        for row in table.rows
    ]
    for shown, row in zip(rows, table.rows, strict=True):
        shown += [table.parts(row, column) or ["–"] for column in table.columns]
    alignment = "<" * keys + "".join(
        ">" if each.type.required.kind in ("int", "num") else "<" for each in table.columns
    )
    if with_chances and (chances := row_chances(table)):
        header, alignment = [*header, "Chance"], alignment + ">"
        are_whole = all((each * 100).denominator == 1 for each in chances)
        for shown, chance in zip(rows, chances, strict=True):
            shown.append([percent(chance, 1, trim=are_whole)])
    return Grid(
        [write(each) for each in header],
        [["".join([write(_plain(part)) for part in cell]) for cell in row] for row in rows],
        alignment,
    )


def _plain(part: Part) -> Part:
    """Bold marks in a cell would be printed as stars."""
    return re.sub(r"\*\*(.+?)\*\*", r"\1", part) if isinstance(part, str) else part
