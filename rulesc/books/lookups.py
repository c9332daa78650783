"""Reads a grid that no dice head: a lookup, a list of things, or a list of weights."""

from rulesc.books.keys import extent, weighted
from rulesc.books.model import BookRow, BookTable, Grid
from rulesc.syntax import ast

_WEIGHTS = ("weight", "weights", "weighting")
_OUTCOMES = ("result", "outcome", "entry", "text", "encounter", "event")


def _width(row: list[ast.Cell]) -> int:
    return len({id(cell) for cell in row if cell.text})


def plain_table(grid: Grid) -> BookTable | None:
    """The grid must be square. Its first column is taken for the key."""
    rows, title = grid.rows, grid.title
    while len(rows) > 2 and _width(rows[0]) == 1 < _width(rows[1]) and rows[0][0].text and not extent(rows[1][0].text):
        title, rows = rows[0][0].text, rows[1:]
    if not rows:
        return None
    has_header = not extent(rows[0][0].text)
    header = rows[0] if has_header else [ast.Cell(cell.span.part(0, 0), "") for cell in rows[0]]
    labels = [cell.text for cell in header]
    # A cell across the whole table is a subheading or a footnote.
    body = [row for row in rows[has_header:] if len(row) == 1 or row[0] is not row[-1]]
    body = [row for row in body if [cell.text for cell in row] != labels]
    if not body:
        return None
    width = _fold_width(labels)
    parts = [row[start : start + width] for start in range(0, len(labels), width) for row in body]
    found = [BookRow(part[0], part[1:]) for part in parts if _width(part)]
    return _by_weight(BookTable(title, grid.span, header[0], labels[1:width], found))


def _fold_width(labels: list[str]) -> int:
    widths = (each for each in range(2, len(labels) // 2 + 1) if labels == labels[:each] * (len(labels) // each))
    return next(widths, len(labels)) if labels[0] else len(labels)


def _by_weight(table: BookTable) -> BookTable:
    """After the first column, `Weight` is more often what a thing weighs."""
    labels = [each.lower() for each in (table.key_header.text, *table.labels)]
    is_last = len(labels) == 2 and labels[1] in _WEIGHTS and labels[0] in _OUTCOMES
    if not is_last and (labels[0] not in _WEIGHTS or not table.labels):
        return table
    rows = [BookRow(row.results[0], [row.key]) for row in table.rows] if is_last else table.rows
    texts = [row.key.text for row in rows]
    if all(text.isdecimal() and len(text) < 7 and int(text) for text in texts):
        table.dice, table.rows = weighted(rows, list(map(int, texts))), rows
        table.labels = [table.key_header.text] if is_last else table.labels
    return table
