"""Finds the names that a question leaves free, and the slider or picker that suits each."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rulesc.api import Ruleset
from rulesc.checker.characters import character
from rulesc.checker.namespace import Namespace
from rulesc.diagnostics import RulesError, error
from rulesc.ir.builtins import FUNCTIONS
from rulesc.ir.nodes import Local
from rulesc.source import typed
from rulesc.syntax import ast
from rulesc.syntax.parser import parse_expression
from rulesc.types import BOOL, INT, Type
from rulesc.values import Range

_USUAL_NUMBER, _USUAL_LOW, _USUAL_HIGH = 2, -5, 20
_USUAL_TEXT = {"dice": "d6", "pool": "2d6", "list": "[1, 2]", "text": '""', "range": "1..6"}
# Every browser holds whole numbers up to this size exactly.
_LARGEST_END = 10**15


class Control(NamedTuple):
    name: str
    kind: str
    """`number`, `choice`, `sheet` or `text`."""
    value: str
    """As it would follow `--set NAME=`."""
    low: int = 0
    high: int = 0
    options: Sequence[str] = ()

    def holding(self, value: str | None) -> Control:
        """With the value that the page has for it, unless that belongs to some earlier meaning of the name."""
        is_misfit = (self.options and value not in self.options) or (
            self.kind == "number" and not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value or "")
        )
        return self if is_misfit or not value else self._replace(value=value)

    @property
    def every_value(self) -> str:
        """As it would follow `--for NAME=`."""
        return f"{self.low}..{self.high}" if self.kind == "number" else ",".join(self.options) or self.value


def control_for(ruleset: Ruleset, name: str, type_: Type) -> Control:
    names, type_ = ruleset.program.names, type_.required
    if type_.kind in ("int", "num"):
        low, high = (int(end) if end is not None and abs(end) < _LARGEST_END else None for end in type_.bounds)
        low = low if low is not None else _USUAL_LOW if high is None else min(_USUAL_LOW, high - _USUAL_HIGH)
        high = high if high is not None else max(low, 0) + _USUAL_HIGH
        return Control(name, "number", str(min(max(_USUAL_NUMBER, low), high)), low, high)
    if type_.kind == "sheet":
        samples = [each for each in names.symbols.values() if each.kind == "character"]
        if not (options := [each.name for each in samples if character(names, each).type == type_]):
            return Control(name, "text", f"{type_.name}()")
        return Control(name, "sheet", options[0], options=options)
    if type_.kind in ("enum", "bool"):
        options = ["false", "true"] if type_ == BOOL else list(names.symbols[type_.name].members)
        return Control(name, "choice", options[(len(options) - 1) // 2] if options else "none", options=options)
    return Control(name, "text", _USUAL_TEXT.get(type_.kind, "none"))


def _uses(node: ast.Node) -> Iterator[tuple[ast.Name, ast.Node]]:
    """Each name, with the node that it stands in."""
    for child in ast.children(node):
        inner = child.value if isinstance(child, ast.Entry) else child
        yield from [(inner, node)] if isinstance(inner, ast.Name) else _uses(inner)


def _expected(names: Namespace, name: ast.Name, parent: ast.Node) -> Type | None:
    """The type that a name's place asks for, where the place tells."""
    match parent:
        case ast.Call() if symbol := names.symbols.get(parent.name):
            parameters = symbol.function.parameters
            given = {each.name: value for each, value in zip(parameters, parent.arguments, strict=False)}
            given |= {each.name: each.value for each in parent.named}
            return next((each.type for each in parameters if given.get(each.name) is name), None)
        case ast.Field():
            for symbol in names.symbols.values():
                if symbol.kind == "sheet" and parent.name in [
                    *symbol.lets,
                    *(f.name for f in symbol.definition.fields),
                ]:
                    return symbol.type
        case ast.Comparison(left=left, right=right):
            other = right if left is name else left
            if isinstance(other, ast.Name) and other.name in names.owners:
                return names.owners[other.name][0].type
        case ast.Dice() | ast.NumberedDie() | ast.Selection():
            return INT._replace(bounds=Range(1, _USUAL_HIGH))
        case ast.Branch(condition=subject) | ast.Unary(operator="not", operand=subject) if subject is name:
            return BOOL
    return None


def controls_of(ruleset: Ruleset, text: str) -> list[Control]:
    """The checker says which names it lacks. Raises for any other mistake in the question."""
    tree, names = parse_expression(text, typed(text)), ruleset.program.names
    uses = [(name, parent) for name, parent in _uses(tree) if getattr(parent, "modifiers", None) is not name]
    expected = {name.name: type_ for name, parent in uses[::-1] if (type_ := _expected(names, name, parent))}
    at = {(name.span.start, name.span.end): name.name for name, _ in uses}
    free: dict[str, Type] = {}
    while True:
        try:
            ruleset.program.lower(tree, [Local(name, type_) for name, type_ in free.items()])
            return [control_for(ruleset, name, free[name]) for name in dict.fromkeys(at.values()) if name in free]
        except RulesError as mistake:
            lacking = [
                name
                for each in mistake.diagnostics
                if (name := at.get((each.span.start, each.span.end))) and name not in free
                # A parameter is often named after a rule, as `damage` or `level` is.
                if each.code == "unknown-name" or (name in expected and _needs_brackets(names, name))
            ]
            if not lacking:
                raise
        for name in lacking:
            if dice := re.fullmatch(r"([a-z])(d[0-9]+)", name):
                span = next(each.span for each, _ in uses if each.name == name)
                rewrite = f"({dice[1]}){dice[2]}"
                raise error("unknown-name", f"nothing is called `{name}`", span, f"write `{rewrite}`", rewrite)
            free[name] = expected.get(name, INT)


def _needs_brackets(names: Namespace, name: str) -> bool:
    symbol = names.symbols.get(name)
    return name in FUNCTIONS if symbol is None else symbol.kind in ("rule", "table") and not symbol.is_enum
