"""Reads the tables and running text of HTML, on its own or inside Markdown."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import unescape
from html.parser import HTMLParser

from rulesc import limits
from rulesc.books.model import Grid
from rulesc.source import Source, Span
from rulesc.syntax import ast

HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|pre|textarea)[\s>].*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)

_BREAKS = ("br", "p", "div", "li", "hr", "dd", "dt")
_TITLES = ("h1", "h2", "h3", "h4", "h5", "h6", "caption")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def around(source: Source, holes: Iterable[tuple[int, int]]) -> list[Span]:
    """The stretches of a source that lie outside some others."""
    spans, at = [], 0
    for start, end in [*sorted(holes), (len(source.text), 0)]:
        if start > at:
            spans.append(Span(source, at, start))
        at = max(at, end)
    return spans


def _raised(text: str) -> str:
    """A footnote's mark must not run into the number before it."""
    return "†" if len(text) == 1 and text.isalpha() else text.translate(_RAISED)


def without_tags(html: str) -> str:
    """The wording of a short piece of HTML."""
    if "<" in html:
        html = re.sub(r"(?i)<sup>([^<]*)</sup>", lambda match: _raised(match[1]), html)
        html = re.sub(rf"(?i)</?(?:{'|'.join(_BREAKS)}|td|th|h[1-6])\b[^<>]*>", " ", html)
        html = re.sub(r"</?[A-Za-z][^<>]*>|<!--[^<>]*-->", "", html)
    return " ".join(unescape(html).split())


def html_grids(region: Span) -> list[Grid]:
    parser = _Parser(region)
    try:
        parser.feed(region.text)
        parser.close()
    except AssertionError:
        # Older Pythons give up at a stray `<![`. A table cut short there would seem to have a gap.
        parser.open.clear()
    while parser.open:
        parser.end_table(region.end)
    return sorted(parser.grids, key=lambda grid: grid.span.start)


@dataclass
class _Table:
    """One that is still being read."""

    title: str
    start: int
    rows: list[list[ast.Cell]] = field(default_factory=list)
    hanging: dict[int, tuple[ast.Cell, int]] = field(default_factory=dict)
    """By column, a cell that spans rows, and how many rows there are when it ends."""
    is_in_row: bool = False
    cell: ast.Cell | None = None
    words: list[str] = field(default_factory=list)

    def fill_hanging(self) -> None:
        row = self.rows[-1]
        while (above := self.hanging.get(len(row))) and len(self.rows) <= above[1]:
            row.append(above[0])


def _count(attributes: list[tuple[str, str | None]], name: str) -> int:
    stated = next((value or "" for key, value in attributes if key == name), "").strip()
    return max(1, int(stated)) if stated.isdecimal() and len(stated) < 6 else 1


class _Parser(HTMLParser):
    """A cell or a row ends where the next one starts, as in a browser."""

    def __init__(self, region: Span) -> None:
        super().__init__()
        self.region = region
        self.line_starts = Source("", region.text).line_starts
        self.grids: list[Grid] = []
        self.open: list[_Table] = []
        self.heading = ""
        self.title_words: list[str] | None = None
        self.within = ""

    def here(self) -> int:
        line, column = self.getpos()
        return self.region.start + self.line_starts[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("td", "th") and self.open:
            self.start_cell(self.open[-1], attrs)
        elif tag == "tr" and self.open:
            self.end_row(self.open[-1], self.here())
        elif tag == "table":
            if self.open and not self.open[-1].cell:
                self.end_table(self.here())
            self.open.append(_Table(self.heading, self.here()))
        elif tag in _TITLES and not (self.open and self.open[-1].cell):
            self.title_words = []
        elif tag in ("sup", "script", "style"):
            self.within = tag
        elif tag in _BREAKS:
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th") and self.open:
            self.end_cell(self.open[-1], self.here())
        elif tag in ("tr", "thead", "tbody") and self.open:
            self.end_row(self.open[-1], self.here())
            if tag != "tr":
                self.open[-1].hanging.clear()
        elif tag == "table" and self.open:
            self.end_table(self.here())
        elif tag in _TITLES:
            self.end_title()
        elif tag == self.within:
            self.within = ""

    def handle_data(self, data: str) -> None:
        if self.within in ("script", "style"):
            return
        if self.title_words is not None:
            self.title_words.append(data)
        elif self.open and self.open[-1].cell:
            self.open[-1].words.append(_raised(data) if self.within else data)

    def end_title(self) -> None:
        if self.title_words is not None:
            title, self.title_words = " ".join("".join(self.title_words).split()), None
            if self.open:
                self.open[-1].title = title
            else:
                self.heading = title

    def start_cell(self, table: _Table, attributes: list[tuple[str, str | None]]) -> None:
        at = self.here()
        self.end_title()
        self.end_cell(table, at)
        if not table.is_in_row:
            table.rows.append([])
            table.is_in_row = True
        table.fill_hanging()
        at += len(self.get_starttag_text() or "")
        cell = table.cell = ast.Cell(Span(self.region.source, at, at), "")
        row = table.rows[-1]
        across, down = (_count(attributes, "colspan"), _count(attributes, "rowspan")) if attributes else (1, 1)
        for _ in range(max(1, min(across, limits.BOOK_COLUMNS - len(row)))):
            if down > 1 and len(row) < limits.BOOK_COLUMNS:
                table.hanging[len(row)] = cell, len(table.rows) + down - 1
            row.append(cell)

    def end_cell(self, table: _Table, at: int) -> None:
        if cell := table.cell:
            written = self.region.source.text[cell.span.start : at]
            cell.span.start += len(written) - len(written.lstrip())
            cell.span.end = cell.span.start + len(written.strip())
            cell.text = " ".join("".join(table.words).split())
            table.cell, table.words, self.within = None, [], ""

    def end_row(self, table: _Table, at: int) -> None:
        self.end_cell(table, at)
        if table.is_in_row:
            table.fill_hanging()
        table.is_in_row = False

    def end_table(self, at: int) -> None:
        table = self.open.pop()
        self.end_row(table, at)
        self.grids.append(Grid(table.title, Span(self.region.source, table.start, at), table.rows))
