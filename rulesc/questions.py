"""Questions as users type them: expressions with modifiers and named values, swept over loops and rulesets."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from rulesc import limits
from rulesc.api import Expression, Progress, Ruleset
from rulesc.arguments import from_python
from rulesc.diagnostics import RulesError, error
from rulesc.display import prose
from rulesc.ir.graph import first_roll
from rulesc.results import Odds
from rulesc.roller.trace import brief
from rulesc.source import typed
from rulesc.syntax import ast
from rulesc.syntax.parser import parse_expression
from rulesc.types import DICE, INT, RANGE, WORD, Type
from rulesc.values import Value

Binding = tuple[Value, Type]


class Question(NamedTuple):
    """Each value is text as it was typed, and is read anew in each ruleset."""

    expressions: Sequence[str]
    modifiers: Sequence[str] = ()
    values: Mapping[str, str] = {}
    sheets: Mapping[str, str] = {}
    """By name, the path of a character's file."""
    loops: Mapping[str, str] = {}


class Answer(NamedTuple):
    ruleset: str
    expression: str
    bindings: dict[str, Value]
    """The values of the loop variables."""
    odds: Odds


def _split(text: str) -> list[str]:
    """The items between the commas that no bracket or quote encloses."""
    items, depth = [""], 0
    for piece in re.findall(r'"(?:\\.|[^"\\])*"|.', text, re.DOTALL):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == "," and depth == 0:
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items]


def is_free_name(name: str) -> bool:
    """Whether an expression can read a value by this name, which `d6` and `if` are not."""
    try:
        return isinstance(parse_expression(name, typed(name)), ast.Name)
    except RulesError:
        return False


def _is_word(ruleset: Ruleset, text: str) -> bool:
    """Whether text is a bare member, such as `hard` or `Very hard`, whose type depends on where it is used."""
    symbol = ruleset.program.names.symbols.get(text)
    if not re.fullmatch(r"[^\W\d][\w '’]*", text) or (
        symbol and (symbol.is_enum or symbol.kind in ("constant", "character", "modifier"))
    ):
        return False
    try:
        return isinstance(parse_expression(text, typed(text)), ast.Name)
    except RulesError:
        return not re.match(r"(?i)d[0-9]", text)


def read_value(ruleset: Ruleset, text: str, option: str = "<value>") -> Binding:
    """A value as it is typed on a command line. A roll is `dice`, and so is rolled at each mention."""
    text = text.strip()
    if _is_word(ruleset, text):
        return text, WORD._replace(names=(text,))
    expression = Expression(ruleset, text, (), parse_expression(text, typed(text, option)))
    if first_roll(expression.function.body):
        return ruleset.dice(text), DICE
    return expression.roll_with(()).result, expression.type


def read_loop(ruleset: Ruleset, text: str, option: str = "<value>") -> list[Binding]:
    """The values of `0..5`, `easy,hard`, `d6,d8` or the name of an enum or table."""
    for item in _split(text):
        # A table's key is written so, but here it would be worked out as one number.
        if ends := re.fullmatch(r"([-+−]?[0-9]+)\s*[-–−]\s*([0-9]+)", item):
            hint = f"write `{ends[1]}..{ends[2]}` for the range, or `({item})` for the difference"
            raise error("bad-range", f"`{item}` could be a range or a subtraction", typed(text, option), hint)
    items = [read_value(ruleset, item, option) for item in _split(text)]
    words = WORD._replace(names=tuple([value for value, type_ in items if type_.kind == "word"]))
    found: list[Binding] = []
    for value, type_ in items:
        if type_ == RANGE:
            if type(value.low) is not int or type(value.high) is not int or value.is_empty:
                raise error(
                    "bad-range", "a loop needs a range from one whole number up to another", typed(text, option)
                )
            _check_size(value.high - value.low)
            found += [(number, INT) for number in range(value.low, value.high + 1)]
        elif type_.kind == "list" and len(items) == 1:
            found += [(each, type_.item) for each in value]
        else:
            found.append((value, words if type_.kind == "word" else type_))
    if not found:
        raise error("bad-range", "this loop has no values", typed(text, option))
    return list(dict.fromkeys(found))


def _check_size(cells: int) -> None:
    if cells > limits.SWEEP_CELLS:
        raise error("limit", f"this sweep is past the limit of {limits.SWEEP_CELLS:,} cases")


class Prepared:
    """A question's modifiers and values, read in one ruleset."""

    def __init__(self, ruleset: Ruleset, question: Question) -> None:
        self.ruleset = ruleset
        self.modifiers = question.modifiers
        self.fixed = {name: read_value(ruleset, text, f"--set {name}") for name, text in question.values.items()}
        for name, path in question.sheets.items():
            self.fixed[name] = from_python(ruleset.sheet(path), name)
        self._compiled: dict[tuple[str, tuple[Type, ...]], Expression] = {}

    def bind(self, text: str, looped: Mapping[str, Binding] | None = None) -> tuple[Expression, tuple[Value, ...]]:
        """An expression and the arguments to run it with."""
        bound = {**self.fixed, **looped} if looped else self.fixed
        types = tuple([type_ for _, type_ in bound.values()])
        if (expression := self._compiled.get((text, types))) is None:
            tree, shown = parse_expression(text, typed(text)), text.strip()
            for modifier in self.modifiers:
                items = [parse_expression(each, typed(each, "--with")) for each in _split(modifier)]
                tree = ast.With(tree.span, tree, items[0] if len(items) == 1 else ast.ListOf(items[0].span, items))
                shown += f" with {modifier}" if len(items) == 1 else f" with [{modifier}]"
            expression = Expression(self.ruleset, shown, tuple(zip(bound, types, strict=True)), tree)
            self._compiled = {**self._compiled, (text, types): expression} if len(self._compiled) < 100 else {}
        return expression, tuple([value for value, _ in bound.values()])


def _distinct_names(rulesets: Sequence[Ruleset]) -> list[str]:
    names = [each.name for each in rulesets]
    return [f"{name} #{names[:n].count(name) + 1}" if names.count(name) > 1 else name for n, name in enumerate(names)]


def answer(
    rulesets: Sequence[Ruleset],
    question: Question,
    max_work: int = limits.ODDS_WORK,
    samples: int | None = None,
    rng: random.Random | None = None,
    progress: Progress | None = None,
) -> Iterator[Answer]:
    """The odds of each expression in each ruleset, for each combination of the loops' values."""
    for number, (ruleset, ruleset_name) in enumerate(zip(rulesets, _distinct_names(rulesets), strict=True)):
        prepared = Prepared(ruleset, question)
        loops = [read_loop(ruleset, text, f"--for {name}") for name, text in question.loops.items()]
        _check_size(cells := len(question.expressions) * prod(map(len, loops)))
        for cell, (text, *case) in enumerate(product(dict.fromkeys(question.expressions), *loops), number * cells):

            def report(fraction: float, cell: int = cell, cells: int = cells) -> None:
                if progress:
                    progress((cell + fraction) / (cells * len(rulesets)))

            looped = dict(zip(question.loops, case, strict=True))
            bindings = {name: value for name, (value, _) in looped.items()}
            where = [f"in the ruleset {ruleset_name}"] if len(rulesets) > 1 else []
            try:
                expression, arguments = prepared.bind(text, looped)
                where += [f"for {describe_case(bindings)}"] if bindings else []
                report(0)
                if samples:
                    odds = expression.sample_with(arguments, samples, rng, report)
                else:
                    odds = expression.odds_with(arguments, max_work, report)
            except RulesError as fault:
                raise fault.noting(*where) from None
            yield Answer(ruleset_name, expression.text, bindings, odds)


def describe_case(bindings: Mapping[str, Value]) -> str:
    return ", ".join(f"{name} = {case_label(value)}" for name, value in bindings.items())


def case_label(value: Value) -> str:
    return brief(value) if isinstance(value, dict) else prose(value, False)
