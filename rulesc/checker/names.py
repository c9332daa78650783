"""Lowers names, members, fields and map lookups."""

from collections.abc import Sequence
from itertools import chain

from rulesc.checker.calls import bind
from rulesc.checker.characters import character
from rulesc.checker.conversions import Site
from rulesc.checker.namespace import Symbol
from rulesc.checker.resolutions import FieldOf, MemberOf
from rulesc.checker.rules import constant
from rulesc.checker.scope import MISTAKE, Scope, Typed, Want, lowers
from rulesc.checker.sheets import field_type
from rulesc.checker.tables import columns
from rulesc.diagnostics import RulesError, error, listing
from rulesc.ir import operations
from rulesc.ir.builtins import FUNCTIONS
from rulesc.ir.nodes import Call, Const, Each, Local, Node, Var, apply
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.types import MODIFIER, NOTHING, TEXT, UNKNOWN, Type, describe, list_of
from rulesc.values import NONE, identifier


def _wanted_enum(scope: Scope, type_: Type) -> Symbol | None:
    """The enum that a place expects, or expects a list of, or has as its keys."""
    while type_.kind in ("optional", "list", "map"):
        type_ = type_.item
    return scope.names.symbols[type_.name] if type_.kind == "enum" else None


def _nearest_owner(scope: Scope, words: Sequence[str], field: str = "") -> Symbol | None:
    """The type in the nearest ruleset that has all these members."""
    owners = [
        each
        for each in scope.names.owners.get(words[0], ())
        if each.since <= scope.layer and all(word in each.members for word in words)
    ]
    if field and len(owners) > 1:
        owners = [
            each for each in owners if each.kind == "table" and field in (columns(scope.names, each) or ())
        ] or owners
    layer = max([each.since for each in owners], default=0)
    nearest = [each for each in owners if each.since == layer]
    if len(nearest) > 1:
        hint = f"write {listing([f'`{each.name}.{words[0]}`' for each in nearest], 'or')}"
        raise error(
            "ambiguous-name",
            f"`{words[0]}` is a member of {listing([f'`{each.name}`' for each in nearest])}",
            hint=hint,
        )
    return nearest[0] if nearest else None


def _member(scope: Scope, owner: Symbol, name: str, span: Span) -> Typed:
    scope.note(span, MemberOf(owner, name))
    return Typed(Const(owner.members[name]), owner.type)


@lowers(ast.Nothing)
def _nothing(scope: Scope, node: ast.Nothing, want: Want) -> Typed:
    enum = _wanted_enum(scope, want.type)
    if enum and "none" in enum.members and want.type.kind != "optional":
        return _member(scope, enum, "none", node.span)
    return Typed(Const(NONE), NOTHING)


@lowers(ast.Name)
def _name(scope: Scope, node: ast.Name, want: Want, field: str = "") -> Typed:
    name = node.name
    if name != "_" and (local := scope.local(name, node.span)):
        local.is_read = True
        scope.note(node.span, local)
        return _words_as_members(scope, Typed(Var(local), local.type), want.type, field, node.span)
    enum = _wanted_enum(scope, want.type)
    if enum and name in enum.members:
        return _member(scope, enum, name, node.span)
    symbol = scope.symbol(name)
    if symbol and (found := _global(scope, symbol, node.span)):
        scope.note(node.span, symbol)
        return found
    if owner := _nearest_owner(scope, [name], field):
        return _member(scope, owner, name, node.span)
    if symbol is None and scope.names.has_broken_type:
        return MISTAKE
    raise _no_such_value(scope, node, symbol, enum)


def _global(scope: Scope, symbol: Symbol, span: Span) -> Typed | None:
    if symbol.is_enum:
        return Typed(Const(tuple(symbol.members.values())), list_of(symbol.type))
    match symbol.kind:
        case "constant":
            return constant(scope.names, symbol)
        case "character":
            return character(scope.names, symbol)
        case "modifier":
            return Typed(bind(scope, symbol, {}, span), MODIFIER)
        case "broken":
            return MISTAKE
    return None


def _no_such_value(scope: Scope, node: ast.Name, symbol: Symbol | None, enum: Symbol | None) -> RulesError:
    name = node.name
    if symbol or name in FUNCTIONS:
        kind = symbol.kind if symbol else "function"
        return error("type-mismatch", f"`{name}` is a {kind}, so it needs brackets", hint=f"write `{name}(…)`")
    if name == "_":
        return error("syntax", "`_` stands for any value in a `match` or a table, and has no value itself")
    if enum:
        known, hint = chain(scope.locals, enum.members), f"`{enum.name}` has {listing(list(enum.members))}"
    else:
        known = chain(
            scope.locals, scope.names.owners, scope.visible("constant", "character", "modifier", "enum", "table")
        )
        counted = next(
            (each for each in scope.locals if name.startswith(each + "d") and name[len(each) + 1 :].isdigit()), ""
        )
        if counted:
            rewrite = f"({counted}){name[len(counted) :]}"
            return error(
                "unknown-name", f"nothing is called `{name}`", hint=f"for dice, write `{rewrite}`", fix=rewrite
            )
        hint = ""
    return scope.unknown(f"nothing is called `{name}`", name, chain(known, ["true", "false", "none"]), hint=hint)


def _words_as_members(scope: Scope, typed: Typed, wanted: Type, field: str, span: Span) -> Typed:
    """A word from outside the rules, or from a `for` list, takes its type from the place where it is used."""
    node, type_ = typed
    if type_.kind == "list" and type_.item.kind == "word":
        item = Local()
        body, item_type = _words_as_members(scope, Typed(Var(item), type_.item), wanted, field, span)
        return Typed(Each(item, node, body, span), list_of(item_type))
    if type_.kind != "word":
        return typed
    enum = _wanted_enum(scope, wanted)
    if enum is None and wanted.required != TEXT and type_.names:
        words = [word if word in scope.names.owners else identifier(word) for word in type_.names]
        enum = _nearest_owner(scope, words, field)
    elif enum is None and field:
        tables = [each for each in scope.names.symbols.values() if each.is_enum and each.kind == "table"]
        having = [each for each in tables if field in (columns(scope.names, each) or ())]
        enum = having[0] if len(having) == 1 else None
    if enum is None:
        return Typed(node, TEXT)
    for word in type_.names:
        scope.member(enum.name, word)
    return Typed(apply(enum.finder, [node], span), enum.type)


@lowers(ast.Field)
def _field(scope: Scope, node: ast.Field, want: Want) -> Typed:
    name, written = node.name, node.subject
    span = node.span
    if type(span) is Span and span.text.endswith(name):
        span = span.part(len(span.text) - len(name), len(span.text))
    if isinstance(written, ast.Nothing) and "none" in scope.names.owners:
        written = ast.Name(written.span, "none")
    if isinstance(written, ast.Name):
        symbol = None if scope.local(written.name, written.span) else scope.symbol(written.name)
        if symbol and symbol.is_enum:
            scope.note(written.span, symbol)
            if name not in symbol.members:
                hint = f"it has {listing(list(symbol.members))}"
                raise scope.unknown(f"`{symbol.name}` has no `{name}`", name, symbol.members, span, hint)
            return _member(scope, symbol, name, span)
        try:
            subject = _name(scope, written, Want(), name)
        except RulesError as mistake:
            raise mistake.at(written.span) from None
    else:
        subject = scope.value(written)
    type_ = subject.type.required
    value = scope.convert(subject, type_, Site(node.subject.span))
    if type_.kind == "enum":
        return _column(scope, scope.names.symbols[type_.name], value, name, span)
    if type_.kind == "sheet":
        sheet = scope.names.symbols[type_.name]
        found = field_type(scope.names, sheet, name)
        known = [each.name for each in (*sheet.definition.fields, *sheet.definition.lets)]
    elif type_.kind == "record":
        found, known = type_.fields.get(name), list(type_.names)
    elif type_ == UNKNOWN:
        return MISTAKE
    else:
        hint = f"a map is read with square brackets: `[{name}]`" if type_.kind == "map" else ""
        raise error("type-mismatch", f"this is {describe(type_)}, which has no fields", written.span, hint)
    if found is None:
        raise scope.unknown(f"there is no `{name}` in {describe(type_)}", name, known, span, f"it has {listing(known)}")
    scope.note(span, FieldOf(type_, name))
    return Typed(apply(operations.field(name), [value], node.span), found)


def _column(scope: Scope, symbol: Symbol, row: Node, name: str, span: Span) -> Typed:
    if symbol.kind != "table":
        raise error(
            "type-mismatch", f"a member of `{symbol.name}` has no fields", span, "the rows of a `table` have columns"
        )
    if (found := columns(scope.names, symbol)) is None:
        return MISTAKE
    if name not in found:
        raise scope.unknown(
            f"`{symbol.name}` has no column `{name}`", name, found, span, f"it has {listing(list(found))}"
        )
    scope.note(span, FieldOf(symbol.type, name))
    return Typed(Call(found[name].function, [row], span), found[name].type)


@lowers(ast.Index)
def _index(scope: Scope, node: ast.Index, want: Want) -> Typed:
    subject = scope.value(node.subject)
    type_ = subject.type.required
    if type_ == UNKNOWN:
        return MISTAKE
    if type_.kind != "map":
        hint = ""
        if type_.kind in ("list", "pool"):
            hint = "`nth(xs, 1)` is the highest item, and `for x in xs` visits each"
        elif type_.kind in ("int", "num"):
            hint = "a label goes right after its dice, as in `2d6[fire] + 1`"
        message = f"only a map is read with square brackets, and this is {describe(type_)}"
        raise error("type-mismatch", message, node.subject.span, hint)
    parts = [scope.convert(subject, type_, Site(node.subject.span)), scope.expect(node.key, type_.item, "the key")]
    return Typed(apply(operations.LOOK_UP, parts, node.span), type_.parts[1])
