"""Tells books from other files, and hands each to its reader."""

import re
from typing import Any

from rulesc.books import datasworn, foundry
from rulesc.books.html_pages import HIDDEN, around, html_grids, without_tags
from rulesc.books.layout import tables_in
from rulesc.books.model import TEXT_SUFFIXES, Book, Grid
from rulesc.diagnostics import clipped, error
from rulesc.loader import documents
from rulesc.loader.files import suffix_of
from rulesc.loader.table_files import delimited_rows
from rulesc.source import Source, Span
from rulesc.syntax import ast
from rulesc.syntax.cells import unmarked
lazy from rulesc.books.markdown import read_markdown

_CREDIT = re.compile(r"©|&copy;|Copyright \S*\s?[0-9]{4}|[Ll]icensed (?:under|for)|CC[- ]BY|Open Game Licen[cs]e")


def is_book(source: Source) -> bool:
    """JSON and YAML are books only if they look like Foundry's or Datasworn's. They are not parsed to tell."""

    def has(*keys: str) -> bool:
        return any(key in source.text and re.search(rf"""{key}["']?\s*:""", source.text) for key in keys)

    if suffix_of(source.name) not in documents.SUFFIXES:
        return suffix_of(source.name) in TEXT_SUFFIXES
    is_datasworn = has("oracle_type", "datasworn_version") or "oracle_rollable" in source.text
    return is_datasworn or (has("results") and has("formula", "range")) or (has("rows") and has("dice") and has("min"))


def read_book(source: Source) -> Book:
    """Raises `RulesError` if the file is no book, or cannot be read."""
    suffix, prose = suffix_of(source.name), [source.whole()]
    if suffix in documents.SUFFIXES:
        return _from_data(source)
    if suffix in (".md", ".markdown"):
        grids, prose = read_markdown(source)
    elif suffix in (".html", ".htm"):
        grids = html_grids(source.whole())
        prose = around(source, [match.span() for match in HIDDEN.finditer(source.text)])
    elif suffix in (".csv", ".tsv"):
        rows = [[ast.Cell(cell.span, unmarked(cell.text)) for cell in row.cells] for row in delimited_rows(source)[1]]
        grids = [Grid("", source.whole(), rows)]
    else:
        hint = "a book is Markdown, HTML, CSV, TSV, or Foundry's or Datasworn's JSON or YAML"
        raise error("unreadable-file", "this kind of file cannot be read as a book", Span(source, 0, 0), hint)
    return Book(source, tables_in(grids), prose, _credit(source))


def _credit(source: Source) -> str:
    found = _CREDIT.search(source.text)
    return clipped(without_tags(source.line(source.position(found.start())[0]).text), 300) if found else ""


def _from_data(source: Source) -> Book:
    book = Book(source, prose=[source.whole()])
    _gather(*documents.read_document(source), book)
    book.tables = [table for table in book.tables if table.rows]
    return book


def _gather(data: Any, span: Span, book: Book) -> None:
    """Tables may lie at any depth: in a list, a collection of oracles or an adventure."""
    if isinstance(data, dict):
        book.credit = book.credit or datasworn.credit_of(data)
        if foundry.is_roll_table(data):
            book.tables.append(foundry.read_roll_table(data, span))
            return
        if datasworn.is_oracle(data):
            book.tables.append(datasworn.read_oracle(data, span))
    for key, value in data.items() if isinstance(data, dict) else enumerate(data if isinstance(data, list) else []):
        if isinstance(value, dict | list):
            _gather(value, span.inside(key), book)
