"""Lowers branches, `let`, lists, loops, records and `with`."""

from collections.abc import Sequence

from rulesc import limits
from rulesc.checker.conversions import Site, as_totals, comparable, converter, unify
from rulesc.checker.namespace import name_span
from rulesc.checker.scope import MISTAKE, Scope, Typed, Want, lowers
from rulesc.checker.typenames import all_values, report_repeats, resolve_type
from rulesc.diagnostics import RulesError, error, warning
from rulesc.ir import operations
from rulesc.ir.lookup import Arms, Pattern
from rulesc.ir.nodes import Apply, Const, Each, Let, Local, Node, Switch, Under, apply, choose
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.types import BOOL, INT, MODIFIER, NUM, POOL, RANGE, UNKNOWN, WORD, Type, describe, list_of, record_of
from rulesc.values import NONE, SKIPPED, Map


@lowers(ast.If)
def _if(scope: Scope, node: ast.If, want: Want) -> Typed:
    conditions = [scope.expect(branch.condition, BOOL, "the condition") for branch in node.branches]
    results, type_ = scope.alike([*[branch.result for branch in node.branches], node.otherwise], want, "branch")
    lowered = results.pop()
    for condition, result in zip(reversed(conditions), reversed(results), strict=True):
        lowered = choose(condition, result, lowered)
    return Typed(lowered, type_)


@lowers(ast.Match)
def _match(scope: Scope, node: ast.Match, want: Want) -> Typed:
    if all(isinstance(each, ast.Nothing) or _is_wildcard(each) for arm in node.arms for each in arm.patterns):
        # A test for `none` leaves `dice` unrolled.
        subject = scope.lower(node.subject)
    else:
        subject = scope.value(node.subject, _pattern_type(scope, node) if scope.is_open(node.subject) else UNKNOWN)
    type_ = subject.type if subject.type.required.kind == "int" else as_totals(subject.type)
    patterns, values = [], []
    for position, arm in enumerate(node.arms):
        for pattern in arm.patterns:
            kind, value = _pattern(scope, pattern, type_)
            patterns.append(Pattern(position, kind, pattern.span))
            values.append(value)
    results, result_type = scope.alike([arm.result for arm in node.arms], want, "arm")
    arms = Arms(patterns, type_, all_values(scope, type_.required) or [])
    span = node.span.part(0, 0).to(node.subject.span)
    compared = [scope.convert(subject, type_, Site(node.subject.span)), *values]
    selector = Apply(arms.operation, [comparable(each, type_, span) for each in compared], span)
    return Typed(Switch(selector, results), result_type)


def _pattern_type(scope: Scope, node: ast.Match) -> Type:
    """The one type that has all the members which the patterns name."""
    names = [each.name for arm in node.arms for each in arm.patterns if isinstance(each, ast.Name) and each.name != "_"]
    owners = [each for each in scope.names.owners.get(names[0], ()) if set(names) <= set(each.members)] if names else []
    return owners[0].type if len(owners) == 1 else UNKNOWN


def _is_wildcard(pattern: ast.Expression) -> bool:
    return isinstance(pattern, ast.Name) and pattern.name == "_"


def _pattern(scope: Scope, pattern: ast.Expression, subject: Type) -> tuple[str, Node]:
    if _is_wildcard(pattern):
        return "any", Const(NONE)
    typed = scope.lower(pattern, Want(subject, what="a pattern"))
    if typed.type.required.kind in ("pool", "dice") and not isinstance(pattern, ast.Name):
        scope.diagnostics += error(
            "dice-not-allowed", "a pattern holds no dice", pattern.span, "roll them first with `let`"
        ).diagnostics
    if typed.type == RANGE and converter(subject.required, NUM):
        return "range", typed.node
    common = unify(subject, typed.type)
    if common is None:
        message = f"this pattern is {describe(typed.type)}, but the subject is {describe(subject)}"
        scope.diagnostics += error("type-mismatch", message, pattern.span).diagnostics
    return "value", scope.convert(typed, as_totals(common or UNKNOWN), Site(pattern.span))


@lowers(ast.Block)
def _block(scope: Scope, node: ast.Block, want: Want) -> Typed:
    scope, bindings = scope.inner(), []
    mistakes = len(scope.diagnostics)
    for line in node.lets:
        stated = Want(resolve_type(scope, line.type), True, f"`{line.name}`") if line.type else Want()
        value, type_ = scope.result(line.value, stated)
        local = scope.locals[line.name] = scope.new_local(line, type_)
        bindings.append((local, value))
    result = scope.result(node.result, want)
    if all(each.severity == "warning" for each in scope.diagnostics[mistakes:]) and not scope.names.has_broken_type:
        for line, (local, _) in zip(node.lets, bindings, strict=True):
            warn_if_unused(scope, local, line)
    return Typed(Let(bindings, result.node), result.type)


def warn_if_unused(scope: Scope, local: Local, written: ast.Let | ast.Parameter) -> None:
    if not local.is_read and not local.name.startswith("_"):
        hint = f"use it or remove it, or call it `_{local.name}`"
        scope.warn(warning("unused-name", f"`{local.name}` is never used", name_span(written), hint))


def _item_want(want: Want) -> Want:
    wanted = want.type.required
    if wanted.kind == "list":
        what = "an item here" if want.what == "this" else f"an item of {want.what}"
        return Want(wanted.item, want.is_required and wanted.item != UNKNOWN, what)
    return Want(want.type)


@lowers(ast.ListOf)
def _list(scope: Scope, node: ast.ListOf, want: Want) -> Typed:
    items, type_ = scope.alike(node.items, _item_want(want), "item")
    return Typed(apply(operations.LIST, items, node.span), list_of(type_))


@lowers(ast.Comprehension)
def _comprehension(scope: Scope, node: ast.Comprehension, want: Want) -> Typed:
    inner, loops = open_loops(scope, node.loops)
    item = inner.result(node.item, _item_want(want))
    return Typed(close_loops(loops, item.node, node.span), list_of(item.type))


Loops = list[tuple[Local, Node, Node | None]]


def open_loops(scope: Scope, loops: Sequence[ast.Loop]) -> tuple[Scope, Loops]:
    """The scope inside some loops, and each loop's variable, source and condition."""
    if len(loops) > limits.NESTING:
        raise error("limit", f"loops nest past the limit of {limits.NESTING} deep", loops[limits.NESTING].span)
    lowered: Loops = []
    for loop in loops:
        source, item = _source(scope, loop.source)
        local = scope.new_local(loop, item)
        scope = scope.inner([local])
        condition = scope.expect(loop.condition, BOOL, "the condition") if loop.condition else None
        lowered.append((local, source, condition))
    return scope, lowered


def close_loops(loops: Loops, body: Node, span: Span) -> Node:
    for depth, (local, source, condition) in enumerate(reversed(loops)):
        body = Each(local, source, choose(condition, body, Const(SKIPPED)) if condition else body, span)
        if depth:
            body = Apply(operations.FLATTEN, [body], span)
    return body


def _source(scope: Scope, node: ast.Expression) -> Typed:
    """What a loop runs over, as a list or a pool, and the type of its items."""
    if isinstance(node, ast.ListOf) and (words := _bare_members(scope, node)):
        return Typed(Const(words), WORD._replace(names=words))
    typed, site = scope.value(node), Site(node.span)
    type_ = typed.type.required
    if type_ == RANGE:
        return Typed(scope.convert(typed, list_of(INT), site), INT)
    value = scope.convert(typed, POOL if type_.kind == "dice" else type_, site)
    if type_.kind in ("pool", "dice"):
        return Typed(value, INT)
    if type_.kind in ("list", "map"):
        return Typed(value if type_.kind == "list" else apply(operations.KEYS, [value]), type_.item)
    if type_ != UNKNOWN:
        hint = "to repeat something, loop over a range: `for _ in 1..n`" if type_.kind == "int" else ""
        scope.diagnostics += error(
            "type-mismatch", f"a loop cannot run over {describe(type_)}", node.span, hint
        ).diagnostics
    return MISTAKE


def _bare_members(scope: Scope, node: ast.ListOf) -> tuple[str, ...]:
    """The names in a list of members that could belong to several types."""
    words = tuple(item.name for item in node.items if isinstance(item, ast.Name) and item.name not in scope.locals)
    if not words or len(words) < len(node.items):
        return ()
    owners = [
        each
        for each in scope.names.owners.get(words[0], ())
        if each.since <= scope.layer and set(words) <= set(each.members)
    ]
    return words if len(owners) > 1 else ()


@lowers(ast.RecordOf)
def _record(scope: Scope, node: ast.RecordOf, want: Want) -> Typed:
    report_repeats(scope, node.entries)
    wanted = want.type.required
    if wanted.kind == "map" and want.is_required:
        return _map(scope, node, wanted)
    stated = wanted.fields if wanted.kind == "record" else {}
    fields = {}
    for entry in node.entries:
        is_required = want.is_required and entry.name in stated
        field = Want(stated.get(entry.name, UNKNOWN), is_required, f"`{entry.name}`")
        fields[entry.name] = scope.result(entry.value, field)
    built = apply(operations.record(list(fields)), [each.node for each in fields.values()], node.span)
    return Typed(built, record_of({name: each.type for name, each in fields.items()}))


def _map(scope: Scope, node: ast.RecordOf, type_: Type) -> Typed:
    key, value = type_.parts
    if node.entries and key.kind not in ("enum", "text", "anything"):
        raise error("type-mismatch", f"the keys of this map must be {describe(key)}, but these are names")
    keys: list[str] = [entry.name for entry in node.entries]
    if key.kind == "enum":
        for position, entry in enumerate(node.entries):
            try:
                keys[position] = scope.member(key.name, entry.name, name_span(entry))
            except RulesError as mistake:
                raise mistake.at(name_span(entry)) from None
    spellings: dict[str, str] = {}
    for each, entry in zip(keys, node.entries, strict=True):
        if (first := spellings.setdefault(Map.key(each), entry.name)) != entry.name:
            raise error("duplicate-name", f"`{first}` and `{entry.name}` are the same key", name_span(entry))
    values = [scope.expect(entry.value, value, f"`{entry.name}`") for entry in node.entries]
    return Typed(apply(operations.MAP, [Const(tuple(keys)), apply(operations.LIST, values)], node.span), type_)


@lowers(ast.With)
def _with(scope: Scope, node: ast.With, want: Want) -> Typed:
    given, site = scope.value(node.modifiers, MODIFIER), Site(node.modifiers.span, "what follows `with`")
    if given.type.required.kind == "list":
        modifiers = scope.convert(given, list_of(MODIFIER), site)
    else:
        modifiers = apply(operations.LIST, [scope.convert(given, MODIFIER, site)])
    subject = scope.result(node.subject, want)
    return Typed(Under(modifiers, subject.node, node.only, node.modifiers.span), subject.type)
