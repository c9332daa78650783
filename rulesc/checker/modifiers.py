"""Checks modifiers, and hands each effect to the rule or table that it aims at."""

from rulesc.checker.namespace import Namespace, Symbol
from rulesc.checker.scope import Scope
from rulesc.checker.signatures import parameters
from rulesc.diagnostics import RulesError, error, listing
from rulesc.ir.effects import Effect
from rulesc.ir.nodes import Const
from rulesc.syntax import ast
from rulesc.syntax.printer import unparse
from rulesc.types import BOOL, INT, NUM, POOL, UNKNOWN, describe


def check_modifier(names: Namespace, symbol: Symbol) -> None:
    for effect in symbol.definition.effects:
        try:
            _check_effect(names, symbol, effect)
        except RulesError as mistake:
            names.diagnostics += mistake.diagnostics


def _check_effect(names: Namespace, symbol: Symbol, effect: ast.Effect) -> None:
    scope, name = Scope(names, symbol.layer), effect.target.name
    target = scope.symbol(name)
    if target is None:
        raise scope.unknown(
            f"there is no rule or table `{name}` to modify", name, scope.visible("rule", "table"), effect.target.span
        )
    scope.note(effect.target.span, target)
    if target.kind == "broken":
        return
    if target.kind not in ("rule", "table") or target.is_enum:
        raise error(
            "type-mismatch",
            f"`{name}` has no parameters to modify: only rules and lookup tables do",
            effect.target.span,
        )
    theirs, own = {local.name: local for local in parameters(names, target)}, parameters(names, symbol)
    if (aim := theirs.get(effect.parameter.name)) is None:
        hint = f"it has {listing(list(theirs)) or 'none'}"
        raise scope.unknown(
            f"`{name}` has no parameter `{effect.parameter.name}`",
            effect.parameter.name,
            theirs,
            effect.parameter.span,
            hint,
        )
    scope.note(effect.parameter.span, aim)
    if effect.operator == "=":
        wanted = INT if aim.type.kind == "int" else aim.type
    elif aim.type.kind in ("int", "num", "dice", "anything"):
        wanted = NUM if aim.type in (NUM, UNKNOWN) else INT
    else:
        message = f"`{effect.operator}` needs a number or dice, but `{aim.name}` is {describe(aim.type)}"
        if aim.type == POOL:
            message = f"`{effect.operator}` cannot change `{aim.name}`, a pool that is already rolled"
        raise error("type-mismatch", message, effect.parameter.span, "set it with `=`")
    scope = scope.inner([*theirs.values(), *own])
    value = scope.expect(effect.value, wanted, f"a change to `{aim.name}`")
    when = scope.expect(effect.when, BOOL, "the condition") if effect.when else Const(True)
    condition = unparse(effect.when) if effect.when else ""
    lowered = Effect(own, aim, effect.operator, value, when, symbol.definition.group, condition, effect.span)
    effects = target.function.effects
    target.function.effects = {**effects, symbol.name: [*effects.get(symbol.name, []), lowered]}
