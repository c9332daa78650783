"""Finds the questions that claims ask: each `chance` and `mean`, and each call of a rule that they make."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import NamedTuple

from rulesc.analysis.differences import Measure
from rulesc.analysis.probes import literal
from rulesc.api import Expression, Ruleset
from rulesc.questions import Binding, case_label, describe_case
from rulesc.source import NOWHERE
from rulesc.syntax import ast
from rulesc.syntax.printer import unparse

Context = tuple[ast.Block | ast.With, ...]
Case = dict[str, Binding]


class Sweep(NamedTuple):
    """An expression out of a claim, with the loops that it stood in."""

    subject: str
    tree: ast.Expression
    shown: ast.Expression
    """Without the `chance` or `mean` around it."""
    loops: Sequence[ast.Loop]
    measure: Measure


def _names(node: ast.Node) -> set[str]:
    return {node.name} if isinstance(node, ast.Name) else set().union(*map(_names, ast.children(node)))


def _in_context(tree: ast.Expression, context: Context) -> ast.Expression:
    """An expression under the `with`s that were around it, and the `let`s that it reads."""
    for outer in reversed(context):
        if isinstance(outer, ast.With):
            tree = ast.With(outer.span, tree, outer.modifiers, outer.only)
        elif outer.lets[0].name in _names(tree):
            tree = ast.Block(outer.span, outer.lets, tree)
    return tree


def _sweeps(ruleset: Ruleset, node: ast.Node, loops: Sequence[ast.Loop], context: Context) -> Iterator[Sweep]:
    match node:
        case ast.Call(name=name, arguments=arguments):
            symbol = ruleset.program.names.symbols.get(name)
            if symbol is None and name in ("chance", "mean") and arguments:
                subject = arguments[0].name if isinstance(arguments[0], ast.Call) else unparse(arguments[0])
                measure: Measure = "chance" if name == "chance" else "mean"
                yield Sweep(subject, _in_context(node, context), _in_context(arguments[0], context), loops, measure)
                return
            if symbol and symbol.kind == "rule":
                yield Sweep(name, tree := _in_context(node, context), tree, loops, "value")
        case ast.With():
            yield from _sweeps(ruleset, node.subject, loops, (*context, node))
            return
        case ast.Block():
            for line in node.lets:
                yield from _sweeps(ruleset, line.value, loops, context)
                context = (*context, ast.Block(node.span, [line], node.result))
            yield from _sweeps(ruleset, node.result, loops, context)
            return
        case ast.Comprehension():
            for loop in node.loops:
                yield from _sweeps(ruleset, loop.source, loops, context)
                source = _in_context(loop.source, context)
                if loop.condition:
                    yield from _sweeps(
                        ruleset, loop.condition, [*loops, ast.Loop(loop.span, loop.name, source)], context
                    )
                condition = loop.condition and _in_context(loop.condition, context)
                loops = [*loops, ast.Loop(loop.span, loop.name, source, condition)]
            yield from _sweeps(ruleset, node.item, loops, context)
            return
    for child in ast.children(node):
        yield from _sweeps(ruleset, child, loops, context)


def as_sweep(ruleset: Ruleset, tree: ast.Expression) -> Sweep:
    """A whole expression, which may be a `chance` or a `mean`."""
    first = next(_sweeps(ruleset, tree, (), ()), None)
    return first if first and first.tree is tree else Sweep(unparse(tree), tree, tree, (), "value")


def sweeps(rulesets: Sequence[Ruleset]) -> list[Sweep]:
    """Those of every version and of all that it extends, each once. Whether a claim holds makes no difference."""
    found: dict[tuple[str, ...], Sweep] = {}
    for ruleset in rulesets:
        for claim in [each for layer in ruleset.program.ruleset.layers for each in layer.declarations]:
            if isinstance(claim, ast.Expect):
                for sweep in _sweeps(ruleset, claim.claim, claim.loops, ()):
                    found.setdefault(tuple(map(unparse, (sweep.tree, *sweep.loops))), sweep)
    return list(found.values())


def cases(ruleset: Ruleset, sweep: Sweep) -> list[Case]:
    """The values that a version gives the loop variables which the expression reads."""
    names = sorted(_names(sweep.tree).intersection(loop.name for loop in sweep.loops))
    if not names:
        return [{}]
    record = ast.RecordOf(NOWHERE, [ast.Entry(NOWHERE, name, ast.Name(NOWHERE, name)) for name in names])
    listed = Expression(ruleset, "", (), ast.Comprehension(sweep.tree.span, record, list(sweep.loops)))
    types = listed.type.item.fields
    return [{name: (each[name], types[name]) for name in names} for each in listed.roll_with((), rolls=()).result]


def _binds(node: ast.Node, names: Mapping[str, object]) -> bool:
    is_binding = isinstance(node, ast.Let | ast.Loop) and node.name in names
    return is_binding or any(_binds(child, names) for child in ast.children(node))


def _filled(node: object, values: Mapping[str, ast.Expression]) -> object:
    if isinstance(node, ast.Name):
        return values.get(node.name, node)
    if isinstance(node, list):
        return [_filled(each, values) for each in node]
    if isinstance(node, ast.Node):
        node = copy(node)
        vars(node).update({name: _filled(part, values) for name, part in vars(node).items()})
    return node


def label(tree: ast.Expression, case: Case) -> str:
    """An expression with its variables' values written in: `attempt(5, hard)`."""
    values = {name: value for name, (value, _) in case.items()}
    if _binds(tree, values):
        return f"{unparse(tree)} for {describe_case(values)}"
    written = {
        name: literal(value)
        if isinstance(value, int) or type_.kind == "text"
        else ast.Name(NOWHERE, _atom(case_label(value)))
        for name, (value, type_) in case.items()
    }
    filled = _filled(tree, written)
    assert isinstance(filled, ast.Node)
    return unparse(filled)


def _atom(text: str) -> str:
    return f"({text})" if re.fullmatch(r"[^\[{(]*[-+*/].*", text) else text
