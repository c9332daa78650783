"""One table of text cells, for a terminal, for Markdown or for a spreadsheet. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

lazy from wcwidth import wcswidth

from rulesc.display import printable


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    alignment: str
    """`<` or `>` for each column."""
    groups: Sequence[str] = ()
    """A heading over each column. Neighbours with the same one share it."""
    title: str = ""
    notes: Sequence[str] = ()
    joiner: str = ", "
    """Stands between a group's heading and a column's, where there is only one row for both."""


def width(text: str) -> int:
    """The columns that text takes in a terminal."""
    if text.isascii():
        return len(text)
    return max(int(wcswidth(text)), 0) or len(text)


def pad(text: str, columns: int, alignment: str = "<") -> str:
    gap = " " * (columns - width(text))
    return text + gap if alignment == "<" else gap + text


def as_text(grid: Grid) -> str:
    rows = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    groups = [printable(each) for each in grid.groups] or [""] * len(widths)
    starts = [n for n, group in enumerate(groups) if n == 0 or group != groups[n - 1]]
    stretches = list(zip(starts, [*starts[1:], len(widths)], strict=True))
    for start, end in stretches:
        widths[start] += max(0, width(groups[start]) - sum(widths[start:end]) - 2 * (end - start - 1))

    def line(cells: Sequence[str]) -> str:
        padded = [pad(*each) for each in zip(cells, widths, grid.alignment, strict=True)]
        return " │ ".join("  ".join(padded[start:end]) for start, end in stretches).rstrip()

    sizes = [sum(widths[start:end]) + 2 * (end - start - 1) for start, end in stretches]
    over = " │ ".join(pad(groups[start], size) for start, size in zip(starts, sizes, strict=True)).rstrip()
    rule = "─┼─".join("─" * size for size in sizes)
    table = [*[over] * any(groups), line(rows[0]), rule, *map(line, rows[1:])]
    return _with_surroundings(printable(grid.title), "\n".join(table), "\n".join(map(printable, grid.notes)))


def _with_surroundings(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is, with no links, markup, mentions or HTML."""
    # A cell has one line, and a reader would take a spelled-out `\n` for a misprint.
    text = re.sub(r"[\t\r\n]+", " ", text).strip() if re.search(r"[\t\r\n]", text) else text
    escaped = re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|^[#=]", r"\\\g<0>", printable(text))
    return re.sub(r"@(?=\w)|(?<=\w):(?=//)|(?<=www)\.", lambda match: match[0] + "&#8203;", escaped)


def as_markdown(grid: Grid) -> str:
    groups = grid.groups or [""] * len(grid.header)
    header = [
        group + grid.joiner + name if group and name else group or name
        for group, name in zip(groups, grid.header, strict=True)
    ]
    rows = [[markdown_text(cell) for cell in row] for row in (header, *grid.rows)]
    widths = [max(3, *map(width, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * (size - 1) + (":" if side == ">" else "-") for size, side in zip(widths, grid.alignment, strict=True)]
    lines = [
        [pad(*each) for each in zip(row, widths, grid.alignment, strict=True)] for row in (rows[0], rule, *rows[1:])
    ]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return _with_surroundings(markdown_text(grid.title), table, *map(markdown_text, grid.notes))


def spreadsheet_text(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[-+]?[0-9]+([./][0-9]+)?", text)
    return "'" + text if is_formula else text


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    written = io.StringIO()
    # Most cells of a sweep repeat one from the rows just above.
    safe = lru_cache(1024)(lambda cell: spreadsheet_text(printable(cell)))
    csv.writer(written, lineterminator="\n").writerows(map(safe, row) for row in rows)
    return written.getvalue().removesuffix("\n")
