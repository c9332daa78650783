"""The declarations of one file, as a tree."""

from typing import NamedTuple

from rulesc.checker.namespace import Symbol, name_span
from rulesc.diagnostics import clipped
from rulesc.source import Source, Span
from rulesc.syntax import ast
from rulesc.syntax.parser import parse_file
from rulesc.syntax.printer import heading


class Item(NamedTuple):
    name: str
    kind: str
    span: Span
    name_span: Span
    detail: str = ""
    children: tuple[Item, ...] = ()


def outline(source: Source) -> list[Item]:
    items = []
    for each in parse_file(source)[0]:
        if isinstance(each, ast.Definition):
            symbol = Symbol(each, 0)
            detail = clipped(heading(each).partition(" ")[2].removeprefix(each.name).strip(), 100)
            items.append(Item(each.name, symbol.kind, each.span, name_span(each), detail, tuple(_parts(symbol))))
        elif isinstance(each, ast.Expect):
            items.append(Item(clipped(" ".join(each.span.text.split())), "claim", each.span, each.claim.span))
    return items


def _parts(symbol: Symbol) -> list[Item]:
    written = symbol.definition
    if symbol.kind == "sheet":
        lines = sorted([*written.fields, *written.lets], key=lambda each: each.span.start)
        return [Item(each.name, "field", each.span, name_span(each)) for each in lines]
    if symbol.kind == "enum":
        return [Item(each.name, "member", each.span, each.span) for each in written.members]
    cells = [row.cells[0] for row in written.rows[1:]] if symbol.is_enum else []
    return [Item(cell.text, "member", cell.span, cell.span) for cell in cells if cell.text.strip()]
