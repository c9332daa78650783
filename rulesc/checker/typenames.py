"""Turns types as they are written into types."""

from collections.abc import Sequence
from itertools import chain

from rulesc import limits, types
from rulesc.checker.namespace import name_span
from rulesc.checker.scope import MISTAKE, Scope
from rulesc.diagnostics import Diagnostic, RulesError, error
from rulesc.ir.nodes import Const, Local
from rulesc.syntax import ast
from rulesc.types import Type
from rulesc.values import Range, Value

_OTHER_LANGUAGES = {
    "str": "text",
    "string": "text",
    "integer": "int",
    "number": "num",
    "float": "num",
    "boolean": "bool",
}
_KEY_KINDS = ("int", "enum", "text", "bool", "anything")
_MOST_LISTED = 1000


def resolve_type(scope: Scope, node: ast.TypeName) -> Type:
    try:
        type_ = _resolve(scope, node)
    except RulesError as mistake:
        scope.diagnostics += mistake.at(node.span).diagnostics
        return types.UNKNOWN
    return types.UNKNOWN if types.UNKNOWN in type_.parts else type_


def _resolve(scope: Scope, node: ast.TypeName) -> Type:
    match node:
        case ast.OptionalType():
            return types.optional(resolve_type(scope, node.item))
        case ast.RecordType():
            for field in node.fields:
                if field.default:
                    raise error(
                        "syntax", "a record's field has no default", field.default.span, "a `sheet` has defaults"
                    )
            return types.record_of({local.name: local.type for local in declare(scope, node.fields)})
        case ast.RangeType():
            bounds = Range(_bound(scope, node.low), _bound(scope, node.high))
            if bounds.is_empty:
                raise error(
                    "bad-range", "this range runs backwards, so it holds nothing", hint="write the lower end first"
                )
            return types.INT._replace(bounds=bounds)
    assert isinstance(node, ast.NamedType)
    return _named(scope, node)


def _bound(scope: Scope, node: ast.Expression | None) -> Value:
    if node is None:
        return None
    end = Scope(scope.names, scope.layer, scope.diagnostics).expect(node, types.INT, "the end of a range type")
    if end is MISTAKE.node:
        return None
    if not isinstance(end, Const):
        raise error(
            "type-mismatch", "the end of a range type must be a number, or a constant of plain arithmetic", node.span
        )
    if abs(end.value) > 10**limits.SHORT_NUMBER_DIGITS:
        raise error(
            "limit", f"the end of a range type is past the limit of {limits.SHORT_NUMBER_DIGITS} digits", node.span
        )
    return end.value


def _named(scope: Scope, node: ast.NamedType) -> Type:
    name, symbol = node.name, scope.symbol(node.name)
    arguments = [resolve_type(scope, each) for each in node.arguments]
    if symbol and (symbol.is_enum or symbol.kind in ("sheet", "broken")):
        scope.note(node.span.part(0, len(name)), symbol)
        found = types.UNKNOWN if symbol.kind == "broken" else symbol.type
    elif name in ("list", "map"):
        if len(arguments) != (1 if name == "list" else 2):
            example = "list[int]" if name == "list" else "map[text, int]"
            raise error("type-mismatch", f"say what the {name} holds, as in `{example}`")
        if name == "map" and arguments[0].kind not in _KEY_KINDS:
            raise error("type-mismatch", "a map's keys are whole numbers, members, text or true and false")
        return Type(name, parts=tuple(arguments))
    elif name in types.BY_NAME:
        found = types.BY_NAME[name]
    elif name in _OTHER_LANGUAGES:
        own = _OTHER_LANGUAGES[name]
        raise error("unknown-name", f"there is no type `{name}`", node.span, f"write `{own}`", own)
    else:
        declared = (each for each in scope.visible("enum", "table") if scope.names.symbols[each].is_enum)
        raise scope.unknown(
            f"there is no type `{name}`", name, chain(types.BY_NAME, ["list", "map"], declared, scope.visible("sheet"))
        )
    if arguments:
        raise error("type-mismatch", f"`{name}` takes nothing in square brackets")
    return found


def declare(scope: Scope, parameters: Sequence[ast.Parameter]) -> list[Local]:
    """A variable for each parameter or field."""
    report_repeats(scope, parameters)
    return [scope.new_local(each, resolve_type(scope, each.type)) for each in parameters]


def report_repeats(scope: Scope, nodes: Sequence[ast.Parameter | ast.Let | ast.Entry]) -> None:
    seen = set()
    for node in nodes:
        if node.name in seen:
            scope.diagnostics.append(Diagnostic("duplicate-name", f"`{node.name}` is given twice", name_span(node)))
        seen.add(node.name)


def all_values(scope: Scope, type_: Type) -> list[Value] | None:
    """The values of a type that has few."""
    if type_.kind == "enum":
        return list(scope.names.symbols[type_.name].members.values())
    low, high = type_.bounds
    if low is not None and high is not None and high - low < _MOST_LISTED:
        return list(range(low, high + 1))
    return [False, True] if type_ == types.BOOL else None
