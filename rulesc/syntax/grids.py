"""Splits the rows of a Markdown table into cells that know their place."""

import re

from rulesc.diagnostics import error
from rulesc.source import Span
from rulesc.syntax import ast

_CELL = r"((?:\\.|[^|\\])*+\\?)(\||$)"
_RULE = r"[\s|:]*+[-–—][-–—\s|:]*"


def markdown_cells(line: str, origin: Span) -> list[ast.Cell]:
    """The cells of one line. A comment may follow the last pipe."""
    cells = []
    at = line.index("|") + 1 if line.lstrip().startswith("|") else 0
    for match in re.compile(_CELL).finditer(line, at):
        text = match[1].strip()
        if not match[2] and (not text or text.startswith("#")):
            break
        start = match.start() + len(match[1]) - len(match[1].lstrip()) if text else match.start()
        cells.append(ast.Cell(origin.part(start, start + len(text)), text.replace("\\|", "|")))
    return cells


def is_header_rule(line: str) -> bool:
    return bool(re.fullmatch(_RULE, line))


def markdown_rows(text: str, origin: Span) -> list[ast.Row]:
    """The header and rows of a table, without blank lines, comments and the rule under the header."""
    rows, at, lines_seen = [], 0, 0
    for line in text.split("\n"):
        stripped = line.strip()
        if stripped and not stripped.startswith("#"):
            span = origin.part(at + line.index(stripped[0]), at + len(line.rstrip()))
            if "|" not in stripped:
                raise error("syntax", "this line is not a row of the table", span, "write it as `| 1-2 | Rain |`")
            lines_seen += 1
            cells = markdown_cells(stripped, span)
            if any(cell.text for cell in cells) and not (lines_seen == 2 and is_header_rule(stripped)):
                rows.append(ast.Row(span, cells))
        at += len(line) + 1
    if not rows:
        raise error("syntax", "this table has no header and no rows", origin)
    return rows
