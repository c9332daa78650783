"""Checks `sheet` declarations. Each becomes a function from its fields to a filled-in record."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rulesc.checker.namespace import Namespace, Symbol, name_span
from rulesc.checker.scope import MISTAKE, Scope, Want
from rulesc.checker.signatures import fills_keys, parameters, stated_default
from rulesc.checker.typenames import all_values, report_repeats, resolve_type
from rulesc.diagnostics import Diagnostic, RulesError
from rulesc.ir import operations
from rulesc.ir.graph import components, sees_modifiers
from rulesc.ir.nodes import Apply, Const, Local, Node, Operation, Under, Var, choose, let, substitute
from rulesc.source import NOWHERE, Span
from rulesc.syntax import ast
from rulesc.syntax.printer import unparse
from rulesc.types import BOOL, TEXT, Type
from rulesc.values import SKIPPED


class Places:
    """Where a sheet was filled in, and where each of its fields was, for a broken constraint to point at."""

    def __init__(self, whole: Span, fields: Mapping[str, Span]) -> None:
        self.whole, self.fields = whole, fields


class Derived(NamedTuple):
    local: Local
    value: Node


def _scope(names: Namespace, symbol: Symbol) -> Scope:
    scope = Scope(names, symbol.layer).inner(parameters(names, symbol))
    scope.derived = lambda name, span: (found := derived(names, symbol, name)) and found.local
    return scope


def derived(names: Namespace, symbol: Symbol, name: str) -> Derived | None:
    line = symbol.lets.get(name)
    if line is None:
        return None

    def resolve() -> Derived:
        scope = _scope(names, symbol)
        want = Want(resolve_type(scope, line.type), True, f"`{name}`") if line.type else Want()
        value, type_ = scope.result(line.value, want)
        return Derived(scope.new_local(line, type_), value)

    return names.once((symbol, "derived", name), name, name_span(line), resolve, Derived(Local(name), MISTAKE.node))


def field_type(names: Namespace, symbol: Symbol, name: str) -> Type | None:
    for local in parameters(names, symbol):
        if local.name == name:
            return local.type
    found = derived(names, symbol, name)
    return found and found.local.type


def check_sheet(names: Namespace, symbol: Symbol) -> None:
    sheet: ast.Sheet = symbol.definition
    scope, fields = _scope(names, symbol), parameters(names, symbol)
    report_repeats(scope, [*{each.name: each for each in sheet.fields}.values(), *sheet.lets])
    given, places = [Local(local.name, local.type) for local in fields], Local()
    bindings: list[tuple[Local, Node]] = []
    for position, (field, local) in enumerate(zip(sheet.fields, fields, strict=True)):
        value: Node = Var(given[position])
        if fills_keys(names, symbol, position) and (filler := stated_default(names, symbol, position)):
            value = Apply(
                operations.fill(all_values(scope, local.type.item) or []), [value, substitute(filler, {})], field.span
            )
        bindings.append((local, value))
    values = {each.local: each.value for line in sheet.lets if (each := derived(names, symbol, line.name))}

    order = {local: position for position, local in enumerate([*values, *fields])}

    def read_by(node: Node) -> list[Local]:
        return sorted(filter(order.__contains__, node.free), key=order.__getitem__)

    def reads(local: Local) -> list[Local]:
        return read_by(values[local]) if local in values else []

    bindings += [(each, values[each]) for group in components(values, reads) for each in group if each in values]
    complaints, blamed = [], []
    for require in sheet.requires:
        condition = scope.expect(require.condition, BOOL, "a constraint")
        message: Node = Const(f"`{unparse(require.condition)}` does not hold")
        if require.message:
            message = scope.expect(require.message, TEXT)
        complaints.append(choose(condition, Const(SKIPPED), message))
        read = {each for group in components(read_by(condition), reads) for each in group}
        # Maps and lists come first, as they are where points are spent.
        suspects = sorted([each for each in fields if each in read], key=lambda each: not each.type.parts)
        blamed.append([each.name for each in suspects])
    symbol.constraints = complaints
    if complaints:
        bindings.append((Local(), Apply(_requiring(sheet.requires, blamed), [Var(places), *complaints])))
    shown = [*fields, *values]
    record = Apply(operations.record([local.name for local in shown], sheet.name), [Var(local) for local in shown])
    body = let(bindings, record)
    if sees_modifiers(body):
        # A sheet's values are its own, even when it is filled in under a `with`.
        body = Under(Const(()), body, True, NOWHERE)
    symbol.function.parameters, symbol.function.body = [*given, places], body


def _requiring(requires: Sequence[ast.Require], blamed: Sequence[Sequence[str]]) -> Operation:
    def check(places: Places, *complaints: str) -> bool:
        broken = [
            Diagnostic(
                "require-failed",
                complaint,
                next((places.fields[name] for name in fields if name in places.fields), places.whole),
                notes=(f"`{unparse(require.condition)}` is required at {require.span.place}",),
            )
            for require, fields, complaint in zip(requires, blamed, complaints, strict=True)
            if complaint is not SKIPPED
        ]
        if broken:
            raise RulesError(*broken)
        return True

    return Operation("require", check, can_fail=True)


def root_sheets(names: Namespace, layer: int) -> list[Symbol]:
    """The sheets that are not a field of another."""

    def inside(type_: Type) -> set[str]:
        return {type_.name}.union(*[inside(part) for part in type_.parts])

    sheets = [each for each in names.symbols.values() if each.kind == "sheet" and each.since <= layer]
    nested = {name for each in sheets for local in parameters(names, each) for name in inside(local.type) - {each.name}}
    return [each for each in sheets if each.name not in nested]
