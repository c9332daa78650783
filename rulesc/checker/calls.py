"""Lowers calls of rules, tables, sheets and modifiers."""

from itertools import chain

from rulesc.checker.namespace import Symbol, name_span
from rulesc.checker.operators import call_builtin
from rulesc.checker.rules import result_type
from rulesc.checker.scope import MISTAKE, Scope, Typed, Want, lowers
from rulesc.checker.sheets import Places
from rulesc.checker.signatures import default, parameters
from rulesc.checker.tables import row_type
from rulesc.diagnostics import RulesError, counted, error, listing
from rulesc.ir.builtins import FUNCTIONS
from rulesc.ir.nodes import Call, Const, Local, Node, Operation, Var, apply, let, substitute
from rulesc.ir.operations import cost_of_contents
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.syntax.printer import heading
from rulesc.types import MODIFIER, Type
from rulesc.values import Modifier

_CALLABLE = ("rule", "table", "sheet", "modifier")
_KNOWN_ELSEWHERE = {
    "len": "write `size(xs)`",
    "length": "write `size(xs)`",
    "clamp": "write `min(max(x, low), high)`",
    "average": "write `mean(…)`",
    "probability": "write `chance(…)`",
}


@lowers(ast.Call)
def _call(scope: Scope, node: ast.Call, want: Want) -> Typed:
    name, symbol = node.name, scope.symbol(node.name)
    if scope.names.resolutions:
        _note_callee(scope, node, symbol)
    if symbol and symbol.kind in _CALLABLE and not symbol.is_enum:
        return Typed(bind(scope, symbol, _arguments(scope, symbol, node), node.span), _result(scope, symbol))
    if symbol and symbol.kind == "broken":
        return MISTAKE
    if name in FUNCTIONS:
        return call_builtin(scope, node)
    if symbol or name in scope.locals:
        hint = f"write `{name}.` and the name of a row" if symbol and symbol.is_enum else "leave out the brackets"
        raise error("type-mismatch", f"`{name}` takes no arguments", name_span(node), hint)
    message = f"there is no rule, table or function `{name}`"
    if name in _KNOWN_ELSEWHERE:
        raise error("unknown-name", message, name_span(node), _KNOWN_ELSEWHERE[name])
    raise scope.unknown(message, name, chain(scope.visible(*_CALLABLE), FUNCTIONS), name_span(node))


def _note_callee(scope: Scope, node: ast.Call, symbol: Symbol | None) -> None:
    if symbol and symbol.kind in _CALLABLE and not symbol.is_enum:
        scope.note(name_span(node), symbol)
        locals_ = {local.name: local for local in parameters(scope.names, symbol)}
        for entry in node.named:
            if entry.name in locals_:
                scope.note(name_span(entry), locals_[entry.name])
    elif meaning := FUNCTIONS.get(node.name) or symbol:
        scope.note(name_span(node), meaning)


def _result(scope: Scope, symbol: Symbol) -> Type:
    match symbol.kind:
        case "rule":
            return result_type(scope.names, symbol)
        case "table":
            return row_type(scope.names, symbol)
        case "sheet":
            return symbol.type
    return MODIFIER


def _wrong_call(symbol: Symbol, message: str, span: Span) -> RulesError:
    hint = "" if symbol.kind == "sheet" else f"it is `{heading(symbol.definition)}`"
    return error("wrong-arguments", message, span, hint)


def _arguments(scope: Scope, symbol: Symbol, node: ast.Call) -> dict[int, Node]:
    """The written arguments by their parameter's position, in the order written."""
    locals_ = parameters(scope.names, symbol)
    if len(node.arguments) > len(locals_):
        message = f"`{symbol.name}` takes {counted(len(locals_), 'argument')}, but is given {len(node.arguments)}"
        raise _wrong_call(symbol, message, node.arguments[len(locals_)].span)
    written = dict(enumerate(node.arguments))
    positions = {local.name: position for position, local in enumerate(locals_)} if node.named else {}
    for entry in node.named:
        if entry.name not in positions:
            hint = f"it has {listing(list(positions)) or 'none'}"
            raise scope.unknown(
                f"`{symbol.name}` has no parameter `{entry.name}`", entry.name, positions, name_span(entry), hint
            )
        if positions[entry.name] in written:
            raise _wrong_call(symbol, f"`{entry.name}` is given twice", name_span(entry))
        written[positions[entry.name]] = entry.value
    return {
        position: scope.expect(value, locals_[position].type, f"`{locals_[position].name}` of `{symbol.name}`")
        for position, value in written.items()
    }


def bind(scope: Scope, symbol: Symbol, given: dict[int, Node], span: Span, places: Places | None = None) -> Node:
    """A call that evaluates the given arguments in their order, and then the defaults."""
    locals_ = parameters(scope.names, symbol)
    defaults = {
        position: default(scope.names, symbol, position) for position in range(len(locals_)) if position not in given
    }
    if missing := [f"`{locals_[position].name}`" for position, value in defaults.items() if value is None]:
        raise _wrong_call(symbol, f"`{symbol.name}` needs {listing(missing)}", span)
    values = {**given, **{position: value for position, value in defaults.items() if value}}
    bindings: list[tuple[Local, Node]] = []
    computed = [position for position, value in values.items() if not isinstance(value, Const)]
    is_direct = computed == sorted(computed) and not any(values[position].free for position in defaults)
    earlier: dict[Local, Node] = {}
    for position, value in values.items():
        if position in defaults:
            value = substitute(value, earlier)
        if not is_direct and not isinstance(value, Const | Var):
            bindings.append((Local(locals_[position].name, locals_[position].type), value))
            value = Var(bindings[-1][0])
        earlier[locals_[position]] = value
    arguments = [earlier[local] for local in locals_]
    if symbol.kind == "modifier":
        name = symbol.name
        build = Operation("modifier", lambda *values: Modifier(name, values), cost=cost_of_contents, detail=name)
        return let(bindings, apply(build, arguments, span))
    if symbol.kind == "sheet":
        arguments.append(Const(places or Places(span, {})))
    return let(bindings, Call(symbol.function, arguments, span))
