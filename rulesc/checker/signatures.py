"""The parameters of rules, tables, sheets and modifiers, and their defaults."""

from itertools import islice

from rulesc import limits
from rulesc.checker.conversions import converter
from rulesc.checker.namespace import Namespace, Symbol
from rulesc.checker.scope import MISTAKE, Scope
from rulesc.checker.typenames import declare
from rulesc.diagnostics import error
from rulesc.ir.bounds import bounds
from rulesc.ir.nodes import Const, Local, Node, walk
from rulesc.syntax import ast
from rulesc.types import INT, UNKNOWN
from rulesc.values import NONE, Map


def written_parameters(symbol: Symbol) -> list[ast.Parameter]:
    definition = symbol.definition
    if symbol.kind == "table" and definition.dice:
        span = definition.dice.span
        return [ast.Parameter(span, "roll", ast.NamedType(span, "int"), definition.dice)]
    found: list[ast.Parameter] = definition.fields if symbol.kind == "sheet" else definition.parameters
    return found


def parameters(names: Namespace, symbol: Symbol) -> list[Local]:
    known: list[Local] | None = names.resolved.get((symbol, "parameters"))
    if known is not None:
        return known

    def resolve() -> list[Local]:
        scope = Scope(names, symbol.layer)
        if symbol.kind == "table" and symbol.definition.dice:
            # Any mistake in the dice is reported where they are checked as the default.
            dice = Scope(names, symbol.layer, []).expect(symbol.definition.dice, INT)
            return [Local("roll", INT._replace(bounds=bounds(dice, {}, depth=0)))]
        return declare(scope, written_parameters(symbol))

    fallback = [Local(each.name, UNKNOWN) for each in written_parameters(symbol)]
    return names.once((symbol, "parameters"), symbol.name, symbol.definition.span, resolve, fallback)


def fills_keys(names: Namespace, symbol: Symbol, position: int) -> bool:
    """Whether a field's default is the value of a map's missing keys, and not a whole map."""
    locals_ = parameters(names, symbol)
    type_ = locals_[position].type
    if symbol.kind != "sheet" or type_.kind != "map" or not (written := symbol.definition.fields[position].default):
        return False
    value = type_.parts[1].required
    match written:
        case ast.RecordOf(entries=entries):
            return bool(entries) and value.kind == "record" and {each.name for each in entries} == set(value.names)
        case ast.ListOf():
            return value.kind == "list"
        case ast.Name() | ast.Field() | ast.Call():
            # Any mistake is reported where the default itself is checked.
            found = Scope(names, symbol.layer, []).inner(locals_[:position]).lower(written).type
            return found.kind != "map" or converter(found, value) is not None
    return True


def stated_default(names: Namespace, symbol: Symbol, position: int) -> Node | None:
    """What follows a parameter's `=`. It reads the parameters before it."""
    locals_, parameter = parameters(names, symbol), written_parameters(symbol)[position]
    if (written := parameter.default) is None:
        return None

    def resolve() -> Node:
        type_ = locals_[position].type
        scope = Scope(names, symbol.layer).inner(locals_[:position])
        wanted = type_.parts[1] if fills_keys(names, symbol, position) else type_
        value = scope.expect(written, wanted, f"`{parameter.name}` of `{symbol.name}`")
        # A default is copied into each call, so defaults that make two calls each would double at every step.
        if any(islice(walk(value), limits.DEFAULT_PARTS, None)):
            message = f"with the defaults that it uses, this is past the limit of {limits.DEFAULT_PARTS:,} parts"
            raise error("limit", message, written.span, "move it into a rule with no parameters, and call that")
        return value

    return names.once((symbol, "default", position), symbol.name, written.span, resolve, MISTAKE.node)


def default(names: Namespace, symbol: Symbol, position: int) -> Node | None:
    """The value of an argument that is left out."""
    type_, parameter = parameters(names, symbol)[position].type, written_parameters(symbol)[position]
    if fills_keys(names, symbol, position):
        return Const(Map({}))
    if symbol.kind == "sheet" and type_.kind == "optional" and parameter.default is None:
        return Const(NONE)
    return stated_default(names, symbol, position)
