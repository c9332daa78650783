"""Checks a character's data against the schema of its sheet, and lowers it to a call of that sheet."""

import json
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from rulesc.checker.calls import bind
from rulesc.checker.conversions import Site
from rulesc.checker.namespace import Namespace, Symbol
from rulesc.checker.rules import as_constant
from rulesc.checker.scope import MISTAKE, Scope, Typed
from rulesc.checker.sheet_schema import strict_schema
from rulesc.checker.sheets import Places, root_sheets
from rulesc.checker.signatures import parameters
from rulesc.diagnostics import Diagnostic, RulesError, error, listing, unknown
from rulesc.display import fraction
from rulesc.ir import operations
from rulesc.ir.nodes import Apply, Const, Node, apply
from rulesc.source import Path, Span
from rulesc.storage import cached
from rulesc.syntax import cells
from rulesc.syntax.conformance import complaints
from rulesc.syntax.parser import parse_expression
from rulesc.types import INT, UNKNOWN, Type
from rulesc.values import NONE, identifier, pool_of, text_key

_ABOUT_THE_FILE = ("ruleset", "sheet", "schema")


def character(names: Namespace, symbol: Symbol) -> Typed:
    """A sample sheet as a constant."""

    def resolve() -> Typed:
        mistakes: list[Diagnostic] = []
        typed = lower_character(Scope(names, symbol.layer, mistakes), symbol.definition.data, symbol.definition.span)
        if symbol.layer == names.top:
            names.diagnostics += mistakes
        elif mistakes:
            # A house rule may outlaw an inherited sheet, which matters only to whoever uses that sheet.
            typed = Typed(Apply(operations.failing(*mistakes), []), typed.type)
        return as_constant(symbol, typed)

    return names.once((symbol, "value"), symbol.name, symbol.definition.span, resolve, MISTAKE)


def about(data: dict[str, Any], key: str) -> tuple[str, Any] | None:
    """The entry, in any spelling, that says which ruleset or sheet a file belongs to."""
    return next(((written, value) for written, value in data.items() if identifier(written) == key), None)


def lower_character(scope: Scope, data: dict[str, Any], span: Span) -> Typed:
    type_ = UNKNOWN
    try:
        if (sheet := _sheet_for(scope, data, span)) is None:
            return MISTAKE
        type_, reader = sheet.type, _Reader(scope)
        fields = reader.fields(type_)
        own = {key: value for key, value in data.items() if identifier(key) not in _ABOUT_THE_FILE or key in fields}
        tidy = reader.tidy(own, type_, (), span, span)
        schema = strict_schema(scope.names, sheet)

        def check() -> bytes:
            return json.dumps(complaints(schema, tidy)).encode()

        # Loading jsonschema takes longer than all the rest of a roll, so its verdict is kept.
        verdict = json.loads(cached(f"character {json.dumps([schema, tidy])}", check))
        for path, of_key, message, hint in verdict:
            reader.mistakes.append(Diagnostic("schema", message, reader.places[tuple(path)][of_key], hint))
        if reader.mistakes:
            raise RulesError(*reader.mistakes)
        return Typed(reader.lower(tidy, type_, ()), type_)
    except RulesError as mistake:
        scope.diagnostics += mistake.at(span).diagnostics
        return Typed(MISTAKE.node, type_)


def _sheet_for(scope: Scope, data: dict[str, Any], span: Span) -> Symbol | None:
    sheets, is_unreadable = list(scope.visible("sheet")), any(scope.visible("broken"))
    if stated := about(data, "sheet"):
        key, name = stated[0], str(stated[1])
        if found := _spelling(name, sheets):
            return scope.symbol(found)
        mistake = unknown(f"there is no sheet `{name}`", name, sheets, span.inside(key))
    elif len(roots := root_sheets(scope.names, scope.layer)) == 1:
        # A sheet that could not be read may be the one that is meant.
        broken = [scope.names.symbols[each].definition for each in scope.visible("broken")]
        return None if any(each.span.text.startswith("sheet") for each in broken) else roots[0]
    elif sheets:
        hint = f"add {listing([f'`sheet: {each.name}`' for each in roots] or ['`sheet:` and its name'], 'or')}"
        mistake = error("schema", "this file does not say which sheet it fills in", span, hint)
    else:
        mistake = error("schema", "the ruleset declares no `sheet` for this file to fill in", span)
    if is_unreadable:
        return None
    raise mistake


def _spelling(word: str, declared: Iterable[str]) -> str | None:
    key = identifier(word)
    matches = [name for name in declared if name == word or (key and identifier(name) == key)]
    return word if word in matches else next(iter(matches), None)


class _Reader:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.places: dict[Path, tuple[Span, Span]] = {}
        """By path in the tidied data, the place of a value and of its key."""
        self.mistakes: list[Diagnostic] = []

    def fields(self, type_: Type) -> dict[str, Type]:
        if type_.kind == "record":
            return type_.fields
        return {local.name: local.type for local in parameters(self.scope.names, self.scope.names.symbols[type_.name])}

    def tidy(self, data: Any, type_: Type, path: Path, span: Span, key_span: Span) -> Any:
        """The data with keys, members and numbers in their declared spelling. What fits nothing is left as it is."""
        self.places[path] = span, key_span
        type_ = type_.required
        if isinstance(data, list):
            item = type_.item if type_.kind == "list" else INT
            return [self.tidy(each, item, (*path, n), span.inside(n), span.inside(n)) for n, each in enumerate(data)]
        if isinstance(data, dict):
            return self._tidy_entries(data, type_, path, span)
        return self._tidy_scalar(data, type_)

    def _tidy_entries(self, data: dict[str, Any], type_: Type, path: Path, span: Span) -> dict[str, Any]:
        fields = self.fields(type_) if type_.kind in ("record", "sheet") else {}
        tidied: dict[str, Any] = {}
        seen = set()
        for written, value in data.items():
            if type_.kind == "map":
                key, part = self._tidy_scalar(written, type_.item), type_.parts[1]
                key = key if isinstance(key, str) else json.dumps(key)
            else:
                key = _spelling(written, fields) or written
                part = fields.get(key, UNKNOWN)
            same = text_key(key) if type_.kind == "map" and type_.item.kind == "text" else key
            if same in seen:
                self.mistakes.append(
                    Diagnostic("duplicate-name", f"`{key}` is given twice", span.inside(written, True))
                )
            else:
                if value is None and part.kind in ("list", "map"):
                    value = [] if part.kind == "list" else {}
                tidied[key] = self.tidy(value, part, (*path, key), span.inside(written), span.inside(written, True))
            seen.add(same)
        return tidied

    def _tidy_scalar(self, data: Any, type_: Type) -> Any:
        if data is None:
            return None
        text = data if isinstance(data, str) else json.dumps(data)
        if type_.kind == "enum":
            return str(_spelling(text, self.scope.names.symbols[type_.name].members) or text)
        if type_.kind in ("int", "num") and (number := cells.read_number(text)) is not None:
            if isinstance(number, int) and abs(number) < 10**100:
                return number
            return fraction(number) if type_.kind == "num" else text
        if type_.kind == "bool" and (truth := cells.read_truth(text)) is not None:
            return truth
        return text if type_.kind == "text" else data

    def lower(self, data: Any, type_: Type, path: Path) -> Node:
        span = self.places[path][0]
        if type_ == UNKNOWN:
            # The field's type has a mistake, so nothing has checked the data.
            return MISTAKE.node
        if data is None:
            return Const(NONE)
        type_ = type_.required
        match type_.kind:
            case "list":
                return apply(
                    operations.LIST, [self.lower(each, type_.item, (*path, n)) for n, each in enumerate(data)], span
                )
            case "map":
                keys = [self._key(key, type_.item, self.places[(*path, key)][1]) for key in data]
                values = [self.lower(each, type_.parts[1], (*path, key)) for key, each in data.items()]
                return apply(operations.MAP, [apply(operations.LIST, keys), apply(operations.LIST, values)], span)
            case "record":
                parts = [
                    self.lower(data[name], part, (*path, name)) if name in data else Const(NONE)
                    for name, part in type_.fields.items()
                ]
                return apply(operations.record(type_.names), parts, span)
            case "sheet":
                fields = self.fields(type_)
                given = {
                    list(fields).index(key): self.lower(each, fields[key], (*path, key)) for key, each in data.items()
                }
                places = Places(span, {key: self.places[(*path, key)][1] for key in data})
                return bind(self.scope, self.scope.names.symbols[type_.name], given, span, places)
            case "dice" | "range" | "modifier":
                return self.scope.expect(parse_expression(self._expression(str(data), type_), span), type_)
        return Const(self._plain(data, type_))

    def _expression(self, text: str, type_: Type) -> str:
        if type_.kind != "modifier":
            return text
        name, bracket, rest = text.partition("(")
        return (
            (_spelling(name, list(self.scope.visible("modifier"))) or re.sub(r"\s+", "_", name.strip()))
            + bracket
            + rest
        )

    def _plain(self, data: Any, type_: Type) -> Any:
        if type_.kind == "enum":
            return self.scope.names.symbols[type_.name].members[data]
        if type_.kind == "num" and isinstance(data, str):
            top, _, bottom = data.partition("/")
            return Fraction(cells.read_number(top) or 0) / (cells.read_number(bottom) or 1)
        return pool_of(data) if type_.kind == "pool" else data

    def _key(self, key: str, type_: Type, span: Span) -> Node:
        if type_.kind == "int":
            return self.scope.convert(Typed(Const(cells.read_number(key)), INT), type_, Site(span, "this key"))
        return Const(key == "true" if type_.kind == "bool" else self._plain(key, type_))
