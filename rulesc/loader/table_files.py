"""Reads the rows of a table from a CSV, TSV or Markdown file."""

import csv
import re
from collections import Counter
from itertools import pairwise

from rulesc import limits
from rulesc.diagnostics import RulesError, error
from rulesc.loader.spreadsheets import read_decimal_commas, refuse_totals, without_margins
from rulesc.source import Source, Span
from rulesc.syntax import ast
from rulesc.syntax.grids import is_header_rule, markdown_rows

SUFFIXES = (".csv", ".tsv", ".md")

_DELIMITERS = ";\t|,"
_SAMPLE_ROWS = 200
_FENCES = ("```", "~~~")


def read_rows(source: Source, key_count: int) -> list[ast.Row]:
    """The header and rows of the one table in a file. The first `key_count` columns are keys."""
    if source.name.lower().endswith(".md"):
        _refuse_huge(source, "|")
        return _from_markdown(source)
    delimiter, rows = delimited_rows(source)
    rows = without_margins(rows)
    if not rows:
        raise error("bad-table", "this file holds no table", Span(source, 0, 0))
    read_decimal_commas(rows, max(1, key_count), delimiter)
    if not key_count:
        refuse_totals(rows)
    return rows


def _refuse_huge(source: Source, delimiter: str) -> None:
    """Counting is quick, while a row that has been read costs far more than its text."""
    # Titles and empty rows are no rows of the table, so the checker makes the exact count.
    if source.text.count("\n") > 3 * limits.TABLE_ROWS:
        limit = f"{limits.TABLE_ROWS:,} rows"
    elif source.text.count(delimiter) > limits.TABLE_FILE_CELLS:
        limit = f"{limits.TABLE_FILE_CELLS:,} cells"
    else:
        return
    raise error("limit", f"this file is past the limit of {limit} for a table", Span(source, 0, 0))


def _from_markdown(source: Source) -> list[ast.Row]:
    lines = [line.strip() for line in source.text.split("\n")]
    headers = [
        number
        for number, (line, below) in enumerate(pairwise(lines), 1)
        if "|" in line and "|" in below and is_header_rule(below)
    ]
    # Further down a table, a line of dashes is a row of empty cells.
    headers = [number for number in headers if number == headers[0] or "|" not in lines[number - 2]]
    if not headers:
        hint = "a table has a line such as `|---|---|` under its header"
        raise error("bad-table", "this file holds no table", Span(source, 0, 0), hint)
    if len(headers) > 1:
        hint = "keep each table in a file of its own"
        raise error("bad-table", "this file holds more than one table", source.line(headers[1]), hint)
    last = headers[0]
    for number, line in enumerate(lines[last:], last + 1):
        # Rows go on past a break, so that none is dropped unseen: text between them is then reported.
        if line.startswith("|") or ("|" in line and (number == last + 1 or not lines[last - 1].startswith("|"))):
            last = number
    table = source.line(headers[0]).to(source.line(last))
    return markdown_rows(table.text, table)


def _records(lines: list[str], delimiter: str) -> csv.Reader:  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _stated_delimiter(line: str) -> str | None:
    """Excel's `sep=;` line."""
    stated = re.fullmatch(r'"?sep=([,;\t|])"?\s*', line, re.IGNORECASE)
    return stated[1] if stated else None


def _delimiter(source: Source) -> str:
    """The one that splits the most rows to one width. A comma loses a tie, being the likeliest to stand in text."""
    lines = source.text.split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS]
    if stated := _stated_delimiter(lines[0]):
        return stated
    if source.name.lower().endswith(".tsv") and "\t" in source.text:
        return "\t"
    # A tab at the end of a line or after another delimiter is only padding.
    sample = [re.sub(r"(?<=[,;])\t+", "", line.rstrip()[:10_000]) + "\n" for line in lines]

    def rows_split(delimiter: str) -> int:
        try:
            widths = Counter(len(record) for record in _records(sample, delimiter) if len(record) > 1)
        except csv.Error:
            return 0
        return max(widths.values(), default=0)

    best = max(_DELIMITERS, key=rows_split)
    # In a file of one column, a stray semicolon or pipe is text.
    return best if 2 * rows_split(best) >= min(len([line for line in sample if line.strip()]), 4) else ","


def delimited_rows(source: Source) -> tuple[str, list[ast.Row]]:
    """The delimiter of a CSV or TSV file, and its rows that are not empty."""
    delimiter = _delimiter(source)
    _refuse_huge(source, delimiter)
    # Only plain spaces may stand between a delimiter and an opening quote.
    padding = rf'(?m)(?:^|(?<=[{delimiter}]))[^\S\n{delimiter}]++(?=")'
    text = re.sub(padding, lambda match: " " * len(match[0]), source.text)
    reader = _records([line + "\n" for line in text.split("\n")], delimiter)
    rows, first = [], 1
    try:
        for record in reader:
            span = source.line(first).to(source.line(reader.line_num))
            is_aside = span.text.startswith(_FENCES) or (first == 1 and _stated_delimiter(span.text))
            if any(each.strip() for each in record) and not is_aside:
                rows.append(ast.Row(span, _cells(record, span, delimiter)))
            first = reader.line_num + 1
    except csv.Error:
        message = f"a cell is past the limit of {csv.field_size_limit():,} characters, or its quote is never closed"
        raise error("limit", message, source.line(first)) from None
    return delimiter, rows


def _cells(record: list[str], row: Span, delimiter: str) -> list[ast.Cell]:
    """Finds each cell in the row as written. `csv` tells no places, and passes over quotes that do not pair up."""
    cells, at, written = [], 0, row.text
    quoted = re.compile(rf'[^\S\n{delimiter}]*+"((?:[^"]|"")*+)"[^\S\n{delimiter}]*+(?:[{delimiter}]|\Z)')
    bare = re.compile(rf'(?![^\S\n{delimiter}]*+")([^{delimiter}]*+).?')
    for text in record:
        if not (match := quoted.match(written, at) or bare.match(written, at)):
            raise _stray_quote(row, written.index('"', at))
        start = match.end(1) - len(match[1].lstrip())
        cells.append(ast.Cell(row.part(start, start + len(match[1].strip())), text.strip()))
        at = match.end()
    return cells


def _stray_quote(row: Span, at: int) -> RulesError:
    hint = 'put the whole cell in quotes and double those inside it, as in `"""Big"" sword"`'
    return error("syntax", "this quote is not closed at the end of its cell", row.part(at, at + 1), hint)
