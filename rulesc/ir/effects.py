"""Lowers modifiers: a function under a set of modifiers is another plain function."""

from collections.abc import Sequence
from typing import NamedTuple

from rulesc.diagnostics import error
from rulesc.display import show
from rulesc.ir import operations
from rulesc.ir.builtins import FUNCTIONS, OPERATORS
from rulesc.ir.graph import facts
from rulesc.ir.nodes import (
    Apply,
    Const,
    Force,
    Function,
    Let,
    Local,
    Node,
    Operation,
    Quote,
    Var,
    choose,
    lift,
    substitute,
)
from rulesc.source import Span
from rulesc.types import DICE
from rulesc.values import SKIPPED, Modifier, Range, Value

Modifiers = tuple[Modifier, ...]
_PHASES = {"=": 0, "+=": 1, "-=": 1, "*=": 2, "at least": 3, "at most": 4}
_VARIANTS_KEPT = 256
_MULTIPLY = OPERATORS["*"].signatures[0].operation


class Effect(NamedTuple):
    """`value` and `when` read the modifier's parameters and those of the function that it aims at."""

    parameters: Sequence[Local]
    target: Local
    operator: str
    value: Node
    when: Node
    group: str | None
    condition: str
    span: Span


class _Active(NamedTuple):
    modifier: Modifier
    effect: Effect


def combine(outer: Modifiers, inner: Modifiers, only: bool) -> Modifiers:
    """The modifiers in force inside a `with`."""
    return tuple(dict.fromkeys(inner if only else outer + inner))


def variant(function: Function, modifiers: Modifiers) -> Function:
    """A function that applies the modifiers' effects to its arguments and then does what `function` does."""
    relevant = tuple([each for each in modifiers if each.name in function.effects])
    if not relevant:
        return function
    if function.variants is None or len(function.variants) > _VARIANTS_KEPT:
        function.variants = {}
    variants = function.variants
    if (found := variants.get(relevant)) is None:
        found = variants[relevant] = _specialise(function, relevant)
    return found


def _specialise(function: Function, modifiers: Modifiers) -> Function:
    arguments = {local: Local(local.name, local.type) for local in function.parameters}
    active = []
    for modifier in modifiers:
        for effect in function.effects[modifier.name]:
            values: dict[Local, Node] = {old: Var(new) for old, new in arguments.items()}
            values.update(zip(effect.parameters, map(Const, modifier.arguments), strict=True))
            effect = effect._replace(value=substitute(effect.value, values), when=substitute(effect.when, values))
            active.append(_Active(modifier, effect))
    active.sort(key=lambda each: _PHASES[each.effect.operator])
    # A change to the roll of a `dice` parameter waits for that roll, so only its condition is settled now.
    settled = [Local() for _ in active]
    bindings = [
        (local, effect.when if _waits(effect) else _unless_false(effect.when, effect.value))
        for local, (_, effect) in zip(settled, active, strict=True)
    ]
    for parameter, argument in arguments.items():
        aimed = [
            (each, Var(local)) for each, local in zip(active, settled, strict=True) if each.effect.target is parameter
        ]
        value = _adjust(Var(argument), [pair for pair in aimed if not _waits(pair[0].effect)])
        if waiting := [pair for pair in aimed if _waits(pair[0].effect)]:
            value = _adjust_roll(value, waiting, function.name)
        if aimed and parameter.type.bounds != Range():
            what = f"under its modifiers, `{parameter.name}` of `{function.name}`"
            value = Apply(operations.within(parameter.type.bounds, what), [value])
        bindings.append((parameter, value))
    changed = Function(function.name, list(arguments.values()), Let(bindings, function.body), function.span)
    changed.facts = facts(function)
    return changed


def _waits(effect: Effect) -> bool:
    return effect.target.type == DICE and effect.operator != "="


def _unless_false(condition: Node, value: Node) -> Node:
    return value if isinstance(condition, Const) and condition.value else choose(condition, value, Const(SKIPPED))


def _adjust(base: Node, aimed: Sequence[tuple[_Active, Node]]) -> Node:
    if not aimed:
        return base
    active = [each for each, _ in aimed]
    changes = [each.effect for each in active]
    operation = Operation(
        "adjust", lambda *values: _resolve(active, values)[0], True, operations.cost_of_contents, changes
    )
    return Apply(operation, [base, *[value for _, value in aimed]], note=lambda values, _: _explain(active, values))


def _adjust_roll(base: Node, waiting: Sequence[tuple[_Active, Node]], rule: str) -> Node:
    # Dice are equal if their wording and variables' names are, and one modifier may change two rules differently.
    dice, span = Local(rule), waiting[0][0].effect.span
    amounts = [(each, _unless_false(applies, each.effect.value)) for each, applies in waiting]
    function, captured = lift(_adjust(Apply(operations.TOTAL, [Force(Var(dice), span)]), amounts))
    modifiers = tuple(dict.fromkeys(each.modifier for each, _ in waiting))
    wording = f"{waiting[0][0].effect.target.name} with {show(modifiers)}"
    any_applies = Apply(
        FUNCTIONS["any"].signatures[0].operation, [Apply(operations.LIST, [each for _, each in waiting])]
    )
    unchanged = _adjust(Var(dice), [(each, Const(SKIPPED)) for each, _ in waiting])
    return Let([(dice, base)], choose(any_applies, Quote(wording, function, captured), unchanged))


def _resolve(active: Sequence[_Active], values: Sequence[Value]) -> tuple[Value, dict[int, int]]:
    """A parameter's value after its effects, and for each suppressed effect the one that beat it."""
    result, *amounts = values
    beaten: dict[int, int] = {}
    best: dict[tuple[str, bool], int] = {}
    setter = None
    for position, ((modifier, effect), amount) in enumerate(zip(active, amounts, strict=True)):
        if amount is SKIPPED:
            continue
        if effect.operator == "=":
            if setter and amount != result:
                both = f"`{show(setter)}` sets it to {show(result)}, and `{show(modifier)}` to {show(amount)}"
                raise error("modifier-conflict", f"two modifiers set `{effect.target.name}`: {both}")
            result, setter = amount, modifier
        elif effect.operator in ("+=", "-="):
            change = amount if effect.operator == "+=" else -amount
            result += change
            if effect.group and change:
                rival = best.setdefault((effect.group, change > 0), position)
                if rival != position:
                    winner, loser = (position, rival) if abs(amount) > abs(amounts[rival]) else (rival, position)
                    best[effect.group, change > 0] = winner
                    beaten = {each: winner if by == loser else by for each, by in beaten.items()} | {loser: winner}
                    result -= abs(amounts[loser]) if change > 0 else -abs(amounts[loser])
        elif effect.operator == "*=":
            result = _MULTIPLY.function(result, amount)
        else:
            result = max(result, amount) if effect.operator == "at least" else min(result, amount)
    return result, beaten


def _explain(active: Sequence[_Active], values: Sequence[Value]) -> list[str]:
    result, beaten = _resolve(active, values)
    name, lines = active[0].effect.target.name, []
    for position, ((modifier, effect), amount) in enumerate(zip(active, values[1:], strict=True)):
        if amount is SKIPPED:
            lines.append(f"{show(modifier)}: not applied to {name}, as `{effect.condition}` is false")
            continue
        line = f"{show(modifier)}: {name} {effect.operator} {show(amount)}"
        if position in beaten:
            line += f" is suppressed by {show(active[beaten[position]].modifier)} in group {effect.group}"
        lines.append(line)
    return lines if result == values[0] else [*lines, f"so {name} is {show(result)}, not {show(values[0])}"]
