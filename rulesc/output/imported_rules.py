"""Writes the tables of books as a rules file."""

import os
import re
from contextlib import suppress
from dataclasses import replace

from rulesc.books.model import Book, BookTable
from rulesc.diagnostics import Diagnostic, RulesError, clipped, warning
from rulesc.output.aligned import aligned_lines
from rulesc.output.imported_keys import Shape, reach_of, shape_of
from rulesc.output.imported_text import cell_text, header_text, legal_name, one_line
from rulesc.output.printed_tables import MODIFIED
from rulesc.source import Span, typed
from rulesc.syntax.parser import parse_expression
from rulesc.syntax.printer import unparse

_DIE_HINT = "if it is rolled on, give the dice, as in `--die d12`"


class Importer:
    """Gathers declarations with names of their own, and remarks on what was skipped or changed."""

    def __init__(self, die: str | None = None) -> None:
        self.die = die
        self.declarations: dict[str, str] = {}
        self.remarks: list[Diagnostic] = []

    @property
    def text(self) -> str:
        return "\n".join(self.declarations.values())

    def add(self, book: Book) -> None:
        if not book.tables:
            self.remarks.append(warning("skipped-table", "this file holds no table", Span(book.source, 0, 0)))
        for table in map(_with_dice_of_header, book.tables):
            try:
                shape = shape_of(table, table.dice or self.die)
            except RulesError as mistake:
                shape = mistake.diagnostics[0].message
            if isinstance(shape, Shape):
                self._declare(book, table, shape)
                continue
            message = f"{f'`{clipped(table.title)}`' if table.title else 'this table'} is skipped: {shape}"
            hint = _DIE_HINT if shape.endswith("gaps") else ""
            self.remarks.append(warning("skipped-table", message, table.key_header.span, hint))

    def _declare(self, book: Book, table: BookTable, shape: Shape) -> None:
        file = os.path.basename(book.source.name)
        title = re.sub(r"(?i)^table\b[ \d.–-]*:", "", one_line(table.title)).strip()
        name = legal_name(title or file.partition(".")[0], "table", self.declarations)
        taken: set[str] = set()
        header = [cell_text(label)[0] for label in shape.key_labels]
        rows = [header + [header_text(label, "Result", taken) for label in shape.labels]]
        for keys, results in shape.rows:
            rows.append([cell_text(key)[0] for key in keys] + [self._cell(book, table, text) for text in results])
        self.remarks += [warning("lossy-import", f"`{name}`: {note}", table.key_header.span) for note in shape.notes]
        source = f"{title + '. From' if title else 'From'} {file}, line {table.span.line}."
        comments = [f"# {one_line(line)}" for line in (source, book.credit, *shape.notes) if line]
        body = [f"  {line}" for line in aligned_lines(rows)]
        self.declarations[name] = "\n".join([*comments, f"table {name}({shape.parameters}) {{", *body, "}\n"])

    def _cell(self, book: Book, table: BookTable, text: str) -> str:
        if book.source.name.lower().endswith((".csv", ".tsv")):
            # The apostrophe only kept a spreadsheet from running the text.
            text = re.sub(r"^'(?=\s*[-+=@])", "", text)
        # Only Foundry's tables allow overlaps, and only there do double brackets roll.
        cell, kept = cell_text(text, has_inline_rolls=table.allows_overlaps)
        for roll in kept:
            message = f"`{clipped(roll)}` is not a roll that rules can make, so it stays text"
            self.remarks.append(warning("lossy-import", message, table.key_header.span))
        return cell


def _with_dice_of_header(table: BookTable) -> BookTable:
    """A header may be wholly a roll that books seldom print, such as the `d12 // 2` of an export."""
    text = table.key_header.text.removesuffix(MODIFIED)
    if table.allows_overlaps or not re.search(r"[^\dd% +-]", text):
        return table
    with suppress(RulesError):
        # Only the language's own spelling counts, since `d6 x d6` in the corner of a grid is no product.
        if unparse(parse_expression(text, typed(text))) == text:
            reach_of(text)
            return replace(table, dice=text, has_modifier=text != table.key_header.text)
    return table
