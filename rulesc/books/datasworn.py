"""Reads an oracle of Datasworn, the format of Ironsworn and its kin."""

from typing import Any

from rulesc.books.foundry import range_key, read_formula
from rulesc.books.model import BookRow, BookTable
from rulesc.source import Span
from rulesc.syntax import ast
lazy from rulesc.books.markdown import plain_text

_TEXTS = ("text", "text2", "text3")


def is_oracle(data: dict[str, Any]) -> bool:
    rows = data.get("rows")
    is_marked = data.get("type") == "oracle_rollable" or "oracle_type" in data or "dice" in data
    return is_marked and isinstance(rows, list) and all(isinstance(each, dict) for each in rows)


def read_oracle(data: dict[str, Any], span: Span) -> BookTable:
    fields = [name for name in _TEXTS if any(row.get(name) for row in data["rows"])] or ["text"]
    rows = []
    for position, row in enumerate(data["rows"]):
        at = span.inside("rows").inside(position)
        # Version 0.1 moved the ends into `roll`. A row without them is only for show.
        ends, place = (row["roll"], at.inside("roll")) if isinstance(row.get("roll"), dict) else (row, at.inside("min"))
        if ends.get("min") is not None or ends.get("max") is not None:
            results = [ast.Cell(at.inside(name), plain_text(str(row.get(name) or ""))) for name in fields]
            rows.append(BookRow(range_key(ends.get("min"), ends.get("max"), place), results))
    named = data["column_labels"] if isinstance(data.get("column_labels"), dict) else {}
    labels = [str(named.get(name) or name.replace("text", "Result")) for name in fields]
    header = ast.Cell(span.inside("dice"), str(data.get("dice") or "1d100"))
    return BookTable(str(data.get("name") or ""), span, header, labels, rows, *read_formula(header.text))


def credit_of(data: dict[str, Any]) -> str:
    """From a `_source`, or from the top of a package."""
    source = data["_source"] if isinstance(data.get("_source"), dict) else data
    if not isinstance(source.get("authors"), list):
        return ""
    authors = [each.get("name") if isinstance(each, dict) else each for each in source["authors"]]
    return " ".join(
        ", ".join(str(each) for each in (source.get("title"), *authors, source.get("license")) if each).split()
    )
