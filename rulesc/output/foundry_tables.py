"""Writes a table as a Foundry VTT RollTable."""

import re
from html import escape
from typing import Any

from rulesc.checker.tables import Column
from rulesc.diagnostics import counted
from rulesc.output.exportable import Exportable
from rulesc.output.foundry_formulas import foundry_formula
from rulesc.syntax import ast
from rulesc.values import Range

FAR = 999_999
"""Stands for an open end, since a range in Foundry has two."""
_OTHERS = "export it as Markdown or CSV"


def roll_table(table: Exportable) -> dict[str, Any]:
    formula, ranges, chances = *_formula_and_ranges(table), table.chances
    if len(shown := table.columns) > 1:
        table.lose(f"a Foundry result is one text, so the {len(shown)} columns of `{table.name}` are joined")
    results = []
    for row, stretches in zip(table.rows, ranges, strict=True):
        texts = [(column, text) for column in shown if (text := _cell(table, row, column))]
        text = "; ".join(f"{_html(column.label)}: {text}" if len(shown) > 1 else text for column, text in texts)
        for stretch in stretches:
            assert stretch.low is not None and stretch.high is not None
            weight = stretch.high - stretch.low + 1
            # Foundry's button that rebuilds ranges from weights then keeps the odds.
            if chances and not chances.is_cut and table.dice and formula == _formula(table, table.dice):
                weight = max(1, int(chances.of(stretch) * chances.total))
            # Version 12 reads `text`, and later ones read `description`.
            wording = {"text": text, "description": text}
            results.append({"type": "text", **wording, "range": list(stretch), "weight": weight, "drawn": False})
    return {
        "name": table.title,
        "description": _html(table.doc),
        "formula": formula,
        "replacement": True,
        "displayRoll": True,
        "results": results,
    }


def _formula(table: Exportable, roll: ast.Expression) -> str | None:
    return foundry_formula(roll, table.names.symbols)


def _formula_and_ranges(table: Exportable) -> tuple[str, list[list[Range]]]:
    if len(table.parameters) > 1:
        raise table.refusal(f"has {counted(len(table.parameters), 'key')}, but a Foundry table has one roll", _OTHERS)
    if table.dice:
        formula = _formula(table, table.dice)
        return (formula, _closed_ranges(table)) if formula else table.on_one_die("Foundry")
    if table.parameters and not table.has_number_key:
        raise table.refusal("is not looked up by a number, as a Foundry table is", _OTHERS)
    low, high = table.parameters[0].type.bounds if table.parameters else (1, len(table.rows))
    if low is None or high is None:
        raise table.refusal("has no dice and open-ended keys, but a Foundry table is rolled", _OTHERS)
    formula = f"1d{high - low + 1}" + ("" if low == 1 else f" {'+' if low > 1 else '-'} {abs(low - 1)}")
    table.lose(f"`{table.name}` has no dice, but a Foundry table is rolled, so it is given `{formula}`")
    return formula, _closed_ranges(table) if table.parameters else [[Range(n, n)] for n in range(1, high + 1)]


def _closed_ranges(table: Exportable) -> list[list[Range]]:
    low, high = table.parameters[0].type.bounds
    found = []
    for (key,) in table.keys:
        closed = []
        for first, last in key.ranges:
            if (first is None and low is None) or (last is None and high is None):
                table.lose(f"a range in Foundry has two ends, so `{key.text}` stops at {FAR:,}", key.span)
            start = first if first is not None else -FAR if low is None else low
            end = last if last is not None else FAR if high is None else high
            # A row past the dice stays, since a modifier may reach it.
            closed.append(Range(min(start, end) if first is None else start, max(start, end) if last is None else end))
        found.append(closed)
    return found


def _cell(table: Exportable, row: ast.Row, column: Column) -> str:
    # `[[…]]` is rolled as the result is drawn, like braces. `[[/r …]]` is a button, like a `dice` value.
    command = "/r " if column.type.required.kind == "dice" else ""
    text = ""
    for part in table.parts(row, column):
        if isinstance(part, str):
            # Straight after a roll, braces would be its label and a bracket would be a part of it.
            text += "\u200b" * (text.endswith("]]") and part.startswith(("{", "]"))) + _html(part)
        elif formula := _formula(table, part):
            text += "\u200b" * text.endswith("[") + f"[[{command}{escape(formula, quote=False)}]]"
        else:
            text += _html(table.in_words(part, "Foundry"))
    return text


def _html(text: str) -> str:
    """Foundry finds rolls and links after it has read entities, so a space of no width breaks them up."""
    return escape(re.sub(r"\[(?=\[)|[@&](?=\w+\[)", "\\g<0>\u200b", text), quote=False)
