"""Writes a roll in Foundry's notation, where Foundry can say the same."""

import re
from collections.abc import Container, Sequence

from rulesc.syntax import ast

_SUM, _PRODUCT, _ATOM = range(3)
_MODES = {"ro": "r", "rr": "rr", "!": "x", "!!": "x", "!o": "xo"}


class _NoEqualError(Exception):
    """Foundry has no way to say this, or would roll it differently."""


def foundry_formula(node: ast.Expression, hidden: Container[str] = ()) -> str | None:
    """`hidden` are the ruleset's names, which hide built-in functions."""
    try:
        return _formula(node, hidden, _SUM)
    except _NoEqualError:
        return None


def _formula(node: ast.Expression, hidden: Container[str], tightness: int) -> str:
    text, level = _with_level(node, hidden)
    return f"({text})" if level < tightness else text


def _with_level(node: ast.Expression, hidden: Container[str]) -> tuple[str, int]:
    def commas(nodes: Sequence[ast.Expression]) -> str:
        return ", ".join(_formula(each, hidden, _SUM) for each in nodes)

    match node:
        case ast.Number(_, digits) if not digits.endswith("%"):
            return digits, _ATOM
        case ast.Dice(die=ast.NamedDie(name="66" | "666" as name)):
            if (node.count and _whole(node.count) != "1") or _suffixes(node):
                raise _NoEqualError
            return " + ".join(["1d6 * 100", "1d6 * 10", "1d6"][-len(name) :]), _SUM
        case ast.Dice():
            count = _formula(node.count, hidden, _ATOM) if node.count else "1"
            label = f"[{node.label}]" if re.fullmatch(r"[\w ]+", node.label) else ""
            return f"{_bracketed(count)}d{_sides(node, hidden)}{_suffixes(node)}{label}", _ATOM
        case ast.Group(_, items, selections):
            return f"{{{commas(items)}}}{_selections(selections)}", _ATOM
        case ast.Unary(_, "-" | "+" as sign, operand):
            return sign + _formula(operand, hidden, _ATOM), _SUM
        case ast.Chain():
            return _chain(node, hidden)
        # Of one pool, `min` and `max` pick a die here, while Foundry would pass them its total.
        case ast.Call(_, ("floor" | "ceil" | "round" | "abs" as name), [_] as arguments, []) | ast.Call(
            _, ("min" | "max" as name), [_, _, *_] as arguments, []
        ) if name not in hidden:
            return f"{name}({commas(arguments)})", _ATOM
    raise _NoEqualError


def _chain(node: ast.Chain, hidden: Container[str]) -> tuple[str, int]:
    text, level = _with_level(node.first, hidden)
    for link in node.links:
        if link.operator not in ("+", "-", "*", "/", "//"):
            raise _NoEqualError
        wanted = _SUM if link.operator in ("+", "-") else _PRODUCT
        left, right = f"({text})" if level < wanted else text, _formula(link.operand, hidden, wanted + 1)
        if link.operator == "//":
            text, level = f"floor({left} / {right})", _ATOM
        else:
            text, level = f"{left} {link.operator} {right}", wanted
    return text, level


def _bracketed(text: str) -> str:
    return text if text.isdigit() or text.startswith("(") else f"({text})"


def _sides(node: ast.Dice, hidden: Container[str]) -> str:
    match node.die:
        case ast.NumberedDie(_, sides):
            # Read back, a bare `d66` would be two d6.
            text = _bracketed(_formula(sides, hidden, _ATOM))
            return f"({text})" if text in ("66", "666") else text
        case ast.NamedDie(_, "%"):
            return "100"
        case ast.NamedDie(_, "F") if not (node.reroll or node.explode or node.minimum or node.maximum):
            return "F"
    raise _NoEqualError


def _suffixes(node: ast.Dice) -> str:
    text = "".join(name + _whole(end) for name, end in (("min", node.minimum), ("max", node.maximum)) if end)
    text += _selections(node.selections)
    if (trigger := node.reroll or node.explode) is None:
        return text
    # Foundry does not reroll the dice that explosions add, and `!!` is `x` only as long as just the total matters.
    if (node.reroll and node.explode) or trigger.mode not in _MODES or (trigger.mode == "!!" and text):
        raise _NoEqualError
    condition = trigger.comparison.lstrip("=") + _whole(trigger.face) if trigger.face else ""
    # Foundry reads letters up to the next digit as one modifier, so `x` names its face before another suffix.
    if text and not condition:
        condition = _whole(node.die.sides) if isinstance(node.die, ast.NumberedDie) else "100"
    return _MODES[trigger.mode] + ("=" if trigger is node.explode and condition.isdigit() else "") + condition + text


def _selections(selections: Sequence[ast.Selection]) -> str:
    return "".join(each.mode + _whole(each.count) for each in selections)


def _whole(node: ast.Expression) -> str:
    if isinstance(node, ast.Number) and node.digits.isdigit():
        return node.digits
    raise _NoEqualError
