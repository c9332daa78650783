"""Checks tables. A lookup becomes a function that picks a row, and a named table one function a column."""

import re
from typing import NamedTuple

from rulesc import limits
from rulesc.checker.conversions import MostlyNumbers, Site
from rulesc.checker.namespace import Namespace, Symbol, name_span
from rulesc.checker.scope import MISTAKE, Scope, Typed
from rulesc.checker.signatures import parameters
from rulesc.checker.typenames import resolve_type
from rulesc.diagnostics import Diagnostic, RulesError, clipped, counted, error
from rulesc.ir import operations
from rulesc.ir.lookup import Key, Rows
from rulesc.ir.nodes import Apply, Const, Function, Local, Node, Switch, Var, apply
from rulesc.source import Span
from rulesc.syntax import ast, cells
from rulesc.syntax.parser import parse_expression, parse_type
from rulesc.syntax.strings import read_text
from rulesc.types import BOOL, BY_NAME, INT, NUM, RANGE, TEXT, UNKNOWN, Type, describe, optional, record_of
from rulesc.values import Missing, Range, identifier, text_key


class Column(NamedTuple):
    position: int
    label: str
    type: Type
    function: Function
    """In a named table, gives a row's cell."""


def columns(names: Namespace, symbol: Symbol) -> dict[str, Column] | None:
    """The columns that are not keys, or nothing if the table's shape is at fault."""
    return names.once((symbol, "columns"), symbol.name, symbol.definition.span, lambda: _columns(names, symbol), None)


def row_type(names: Namespace, symbol: Symbol) -> Type:
    found = columns(names, symbol)
    return UNKNOWN if found is None else record_of({name: column.type for name, column in found.items()})


def _columns(names: Namespace, symbol: Symbol) -> dict[str, Column]:
    table: ast.Table = symbol.definition
    header, *rows = table.rows
    key_count = len(parameters(names, symbol))
    _check_shape(table, key_count)
    found: dict[str, Column] = {}
    for position, cell in list(enumerate(header.cells))[key_count:]:
        label, stated = cells.split_header(cell.text)
        name = identifier(label)
        if symbol.is_enum and position == 0:
            type_ = TEXT
        elif not name:
            raise error("bad-table", "this column has no name", cell.span, "give it a header")
        elif stated:
            scope = Scope(names, symbol.layer)
            type_ = resolve_type(scope, _stated_type(scope, cell, stated))
        else:
            type_ = _infer(label, [row.cells[position] for row in rows])
        if name in found:
            raise error("duplicate-name", f"two columns are called `{name}`", cell.span)
        found[name] = Column(position, label, type_, Function(f"{symbol.name}.{name}", (), MISTAKE.node, cell.span))
    return found


def _type_name(scope: Scope, word: str) -> str:
    """A type's name in its own case, since headers are often set in capitals."""
    if word in BY_NAME or scope.symbol(word):
        return word
    known = [*BY_NAME, "list", "map", *scope.visible("enum", "table", "sheet")]
    alike = [name for name in known if name.lower() == word.lower()]
    return alike[0] if len(alike) == 1 else word


def _stated_type(scope: Scope, header: ast.Cell, stated: str) -> ast.TypeName:
    offset = header.text.rfind(stated)
    span = header.span.part(offset, offset + len(stated)) if offset >= 0 else header.span
    try:
        return parse_type(re.sub(r"\w++(?!\s*:)", lambda word: _type_name(scope, word[0]), stated), span)
    except RulesError:
        hint = "a colon in a header states the column's type, as in `Damage: dice`"
        raise error("syntax", f"`{clipped(stated)}` is not a type", span, hint) from None


def _check_shape(table: ast.Table, key_count: int) -> None:
    header, *rows = table.rows
    width = len(header.cells)
    if len(rows) > limits.TABLE_ROWS:
        raise error("limit", f"this table is past the limit of {limits.TABLE_ROWS:,} rows", name_span(table))
    if not rows:
        raise error("bad-table", f"`{table.name}` has a header but no rows", name_span(table))
    if width <= key_count:
        message = (
            f"`{table.name}` needs {counted(key_count, 'key column')} and a result, but has {counted(width, 'column')}"
        )
        raise error("bad-table", message, header.span)
    if ragged := [_ragged(row, width) for row in rows if len(row.cells) != width]:
        raise RulesError(*ragged)


def _ragged(row: ast.Row, width: int) -> Diagnostic:
    hint = "write `-` in an empty cell"
    if len(row.cells) > width:
        hint = 'a pipe in text is `\\|`; in CSV, text with a comma goes in "quotes"'
    message = f"this row has {counted(len(row.cells), 'cell')}, but the header has {width}"
    return Diagnostic("bad-table", message, row.span, hint)


def _infer(label: str, column: list[ast.Cell]) -> Type:
    filled = [cell for cell in column if not cells.is_empty(cell.text)]
    type_ = INT if filled else TEXT
    for cell in filled:
        if (number := cells.read_number(cell.text)) is None:
            type_ = _text_because(label, cell, filled)
            break
        type_ = type_ if isinstance(number, int) else NUM
    return type_ if len(filled) == len(column) else optional(type_)


def _text_because(label: str, odd: ast.Cell, filled: list[ast.Cell]) -> Type:
    # The first cells tell well enough whether numbers were meant, and keep a long column of prose quick.
    sample = filled[:50]
    if 2 * sum([cells.read_number(cell.text) is not None for cell in sample]) < len(sample):
        return TEXT
    type_ = MostlyNumbers(*TEXT)
    type_.reason = (
        f"the column `{label}` is text because `{clipped(odd.text)}` at {odd.span.place} is not a number; "
        "write `-` in a cell that has none"
    )
    return type_


def check_table(names: Namespace, symbol: Symbol) -> None:
    if (found := columns(names, symbol)) is None:
        return
    rows: list[ast.Row] = symbol.definition.rows[1:]
    keys = parameters(names, symbol)
    scope = Scope(names, symbol.layer).inner(keys)

    def read(row: ast.Row, column: Column) -> Node:
        cell = row.cells[column.position]
        if symbol.is_enum and column.position == 0:
            return Const(cells.unmarked(cell.text))
        try:
            return read_cell(
                scope, cell, column.type, f"`{column.label}` of {cells.unmarked(row.cells[0].text)} in `{symbol.name}`"
            )
        except RulesError as mistake:
            names.diagnostics += mistake.at(cell.span).diagnostics
            return MISTAKE.node

    if symbol.is_enum:
        for column in found.values():
            member = Local("row", symbol.type)
            column.function.parameters = [member]
            column.function.body = Switch(
                Apply(operations.POSITION, [Var(member)]), [read(row, column) for row in rows]
            )
        return
    build = operations.record(list(found))
    results = [apply(build, [read(row, column) for column in found.values()], row.span) for row in rows]
    index = _index(scope, symbol, keys, rows)
    symbol.function.is_traced = True
    symbol.function.body = Switch(Apply(index.operation, [Var(key) for key in keys], note=index.note), results)


def read_cell(scope: Scope, cell: ast.Cell, type_: Type, what: str) -> Node:
    """A cell as a value of its column's type."""
    text, span, kind = cell.text, cell.span, type_.required.kind
    if cells.is_empty(text):
        if type_.kind == "list":
            return Const(())
        if type_.kind not in ("optional", "anything"):
            raise error(
                "type-mismatch", f"{what} is empty", span, f"fill it in, or state the column's type as `{type_}?`"
            )
        return Const(Missing(what, span))
    if kind in ("text", "anything"):
        return scope.expect(read_text(text, span, parse_expression, quoted=False), TEXT)
    if kind in ("int", "num") and (number := cells.read_number(text)) is not None:
        if kind == "int" and not isinstance(number, int):
            raise _misfit(cell, type_, what, "a `num` column holds fractions")
        return _checked(
            scope.convert(Typed(Const(number), INT if isinstance(number, int) else NUM), type_, Site(span, what))
        )
    if kind == "bool" and (truth := cells.read_truth(text)) is not None:
        return Const(truth)
    if text.startswith("{") and text.endswith("}") and kind not in ("record", "map"):
        return scope.expect(parse_expression(text, span), type_, what)
    if kind == "enum":
        return Const(scope.member(type_.required.name, cells.unmarked(text), span))
    if type_.required == RANGE and len(ranges := cells.read_key(text, span)) == 1:
        return Const(ranges[0])
    if kind == "list" and not text.startswith("["):
        items = [ast.Cell(span, item) for item in cells.split_items(text)]
        return apply(operations.LIST, [read_cell(scope, item, type_.required.item, what) for item in items], span)
    if kind in ("int", "bool") or (kind == "num" and not re.fullmatch(r"[-−+]?\d+ ?/ ?\d+", text)):
        hint = "a roll goes in a `dice` column, or in braces to be rolled at each lookup"
        raise _misfit(cell, type_, what, hint if re.search(r"(?i)d\d", text) else "")
    if kind == "modifier" and not scope.symbol(text) and scope.symbol(identifier(text)):
        return scope.expect(ast.Name(span, identifier(text)), type_, what)
    if kind == "dice" and _is_prose(scope, text):
        raise _misfit(cell, type_, what, "write a roll such as `2d6 + 1`, or a number")
    return scope.expect(parse_expression(text.replace("**", "  "), span), type_, what)


def _misfit(cell: ast.Cell, type_: Type, what: str, hint: str) -> RulesError:
    message = f"{what} must be {describe(type_, wanted=True)}, but is `{clipped(cell.text)}`"
    return error("type-mismatch", message, cell.span, hint)


def _is_prose(scope: Scope, text: str) -> bool:
    """Whether a cell holds only words that the rules do not know."""
    words = cells.unmarked(text).split()
    return all(
        word.isalpha() and word != "dF" and word not in scope.locals and not scope.symbol(word) for word in words
    )


def _checked(node: Node) -> Node:
    """Raise the fault, if any, that kept a constant from being worked out."""
    if isinstance(node, Apply) and node.parts and isinstance(node.parts[0], Const):
        node.operation.function(node.parts[0].value)
    return node


def _index(scope: Scope, symbol: Symbol, keys: list[Local], rows: list[ast.Row]) -> Rows:
    words: dict[str, int] = {}
    mistakes = []
    for key in keys:
        if key.type.kind not in ("int", "enum", "bool", "text", "anything"):
            message = (
                f"`{key.name}` is {describe(key.type)}, but a key is a whole number, a member, text or true and false"
            )
            raise error("type-mismatch", message, name_span(symbol.definition))

    def read(cell: ast.Cell, type_: Type) -> Key:
        try:
            ranges = _key_ranges(scope, cell, type_, words)
        except RulesError as mistake:
            mistakes.extend(mistake.at(cell.span).diagnostics)
            ranges = []
        return Key(ranges, cells.unmarked(cell.text), cell.span)

    found = [[read(cell, key.type) for cell, key in zip(row.cells, keys, strict=False)] for row in rows]
    scope.diagnostics += mistakes
    return Rows(symbol.name, found, list(words), keys[0].type.kind == "int")


def _part_of(cell: ast.Cell, part: str) -> Span:
    start = cell.text.find(part.strip())
    return cell.span.part(start, start + len(part.strip()))


def _key_ranges(scope: Scope, cell: ast.Cell, type_: Type, words: dict[str, int]) -> list[Range]:
    if type_.kind == "int":
        zero_only = type_.bounds.holds(0) and not type_.bounds.holds(100)
        return cells.read_key(cell.text, cell.span, zeros_are_top=not zero_only)
    if cells.is_wildcard(cell.text) or type_ == UNKNOWN:
        return [Range()]
    if type_ == TEXT:
        positions = [words.setdefault(text_key(cells.unmarked(cell.text)), len(words))]
    elif type_ == BOOL:
        if (truth := cells.read_truth(cell.text)) is None:
            raise error("bad-key", f"`{clipped(cell.text)}` is not a key here", hint="write true, false or `_`")
        positions = [int(truth)]
    else:
        members = scope.names.symbols[type_.name].members
        parts = [cell.text] if identifier(cell.text) in members else cell.text.split(",")
        positions = [scope.member(type_.name, cells.unmarked(part), _part_of(cell, part)).position for part in parts]
    return [Range(position, position) for position in positions]
