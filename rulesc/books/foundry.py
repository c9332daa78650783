"""Reads a RollTable of Foundry Virtual Tabletop, under the field names of any version."""

import re
from typing import Any

from rulesc.books.headers import read_heading
from rulesc.books.html_pages import without_tags
from rulesc.books.keys import weighted
from rulesc.books.model import BookRow, BookTable
from rulesc.diagnostics import RulesError, error
from rulesc.source import Span, typed
from rulesc.syntax import ast
from rulesc.syntax.parser import parse_expression

_SUFFIX = r"(?<=[\d)])(rr|r|xo|x)(?:(<=|>=|<|>|=)?(\d{1,9}))?"
_SUFFIXES = {"r": "ro", "rr": "rr", "x": "!", "xo": "!o"}


def is_roll_table(data: dict[str, Any]) -> bool:
    results = data.get("results")
    if not isinstance(results, list) or not all(isinstance(each, dict) for each in results):
        return False
    return "formula" in data or any("range" in each and ("weight" in each or "text" in each) for each in results)


def range_key(low: object, high: object, span: Span) -> ast.Cell:
    ends = [re.fullmatch(r"(-?[0-9]{1,18})(\.0*)?", str(each)) for each in (low, high)]
    if not ends[0] or not ends[1]:
        raise error("bad-key", "a row's range must be two whole numbers", span, "give its lowest and highest roll")
    low, high = int(ends[0][1]), int(ends[1][1])
    return ast.Cell(span, str(low) if low == high else f"{low}{' to ' if low < 0 or high < 0 else '-'}{high}")


def respell_formula(formula: str) -> str:
    """Foundry's formula in the language's spelling. It may still be no expression."""

    def suffix(match: re.Match[str]) -> str:
        mode, comparison, face = match.groups("")
        if not face:
            return _SUFFIXES[mode] + "1" * mode.startswith("r")
        # In Foundry `<` and `>` leave the number out.
        comparison, step = {"<": ("<=", -1), ">": (">=", 1), "=": ("", 0)}.get(comparison, (comparison, 0))
        return f"{_SUFFIXES[mode]}{comparison}{int(face) + step}"

    text = re.sub(_SUFFIX, suffix, formula.partition("#")[0].strip())
    # Here `d66` has 66 sides.
    return re.sub(r"(?<=[dD])(666?)(?!\d)", r"(\1)", text)


def read_formula(formula: str) -> tuple[str | None, bool]:
    """The dice, and whether a value from a character is added to them."""
    formula = formula.lower().partition("#")[0]
    if "@" in formula:
        heading = read_heading(re.sub(r"@[\w.]+", "x", formula.strip()))
        return heading and heading.dice, True
    text = re.sub(r"\b1d", "d", respell_formula(formula).replace("d%", "d100").replace("df", "dF"))
    try:
        parse_expression(text, typed(text))
    except RulesError:
        return None, False
    return re.sub(r"\s*([-+*])\s*", r" \1 ", text).strip() if re.search(r"d[0-9F(]", text) else None, False


def _text(result: dict[str, Any]) -> str:
    """Version 13 split `text` into `name` and `description`."""
    name, text = (
        without_tags(str(each or "")) for each in (result.get("name"), result.get("description") or result.get("text"))
    )
    return f"{name}: {text}" if name and text and name != text else name or text


def read_roll_table(data: dict[str, Any], span: Span) -> BookTable:
    formula, results = str(data.get("formula") or ""), data["results"]
    places = [span.inside("results").inside(position) for position in range(len(results))]
    rows = [BookRow(ast.Cell(at, ""), [ast.Cell(at, _text(each))]) for each, at in zip(results, places, strict=True)]
    header = ast.Cell(span.inside("formula"), formula)
    table = BookTable(str(data.get("name") or ""), span, header, ["Result"], rows, allows_overlaps=True)
    table.dice, table.has_modifier = read_formula(formula)
    weights = [each.get("weight", 1) for each in results]
    has_ranges = any(each.get("range") for each in results)
    # Foundry too goes by the weights when a table has no formula.
    if not (formula.strip() and has_ranges) and all(type(each) is int and each > 0 for each in weights):
        table.dice, table.has_modifier = weighted(rows, weights), False
        return table
    for row, result, at in zip(rows, results, places, strict=True):
        ends = result.get("range")
        low, high = ends if isinstance(ends, list) and len(ends) == 2 else (None, None)
        row.key = range_key(low, high, at.inside("range"))
    return table
