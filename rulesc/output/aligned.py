"""Lays out the lines of a table in a rules file, with its pipes under one another."""

from collections.abc import Sequence
from itertools import zip_longest

from rulesc.output.grids import pad, width

WIDEST = 60


def aligned_lines(rows: Sequence[Sequence[str]], widest: int = WIDEST) -> list[str]:
    """The header, the rule under it and the rows, without indentation. A pipe in a cell is already `\\|`.

    A cell longer than `widest` sticks out, so that one paragraph does not stretch every other row.
    """
    widths = [
        max([3, *(size for size in map(width, column) if size <= widest)])
        for column in zip_longest(*rows, fillvalue="")
    ]
    lines = ["| " + " | ".join(map(pad, row, widths)) + " |" for row in rows]
    rule = "|" + "|".join("-" * (size + 2) for size in widths[: len(rows[0])]) + "|"
    return [lines[0], rule, *lines[1:]]
