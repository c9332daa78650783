"""Finds the questions to put to both versions of a ruleset, in its definitions."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod
from typing import NamedTuple

from rulesc.analysis.differences import Measure
from rulesc.api import Ruleset
from rulesc.checker.namespace import Symbol
from rulesc.checker.scope import Scope
from rulesc.checker.signatures import parameters, written_parameters
from rulesc.checker.tables import columns
from rulesc.checker.typenames import all_values
from rulesc.source import NOWHERE
from rulesc.syntax import ast
from rulesc.syntax.printer import unparse
from rulesc.types import Type
from rulesc.values import Member, Value

MOST_CASES = 200
_CAPPED = f"only {MOST_CASES} cases were tried"
_SAMPLE_NUMBERS = (0, 2, 5, 10)

Version = tuple[Ruleset, Symbol]


class Probe(NamedTuple):
    """An expression that both versions are asked."""

    label: str
    tree: ast.Expression
    measure: Measure = "value"


class Plan(NamedTuple):
    probes: list[Probe]
    shortfall: str = ""
    """Why the probes leave something out."""


def literal(value: Value) -> ast.Expression:
    """A whole number, a truth, a member or text, as it would be written."""
    if isinstance(value, bool):
        return ast.Boolean(NOWHERE, value)
    if isinstance(value, int):
        number = ast.Number(NOWHERE, str(abs(value)))
        return ast.Unary(NOWHERE, "-", number) if value < 0 else number
    return ast.Name(NOWHERE, str(value)) if isinstance(value, Member) else ast.Words(NOWHERE, value)


def _probe(tree: ast.Expression) -> Probe:
    return Probe(unparse(tree), tree)


def value_of(name: str) -> Plan:
    return Plan([_probe(ast.Name(NOWHERE, name))])


def shared_columns(versions: Sequence[Version]) -> list[str]:
    old, new = (list(columns(ruleset.program.names, symbol) or ())[symbol.is_enum :] for ruleset, symbol in versions)
    return [name for name in new if name in old]


def cells(versions: Sequence[Version]) -> Plan:
    (_, old), (_, new) = versions
    rows = [ast.Field(NOWHERE, ast.Name(NOWHERE, new.name), name) for name in new.members if name in old.members]
    return Plan([_probe(ast.Field(NOWHERE, row, name)) for row, name in product(rows, shared_columns(versions))])


def _keys(versions: Sequence[Version], position: int, type_: Type) -> list[Value]:
    """The keys at which either version of a table passes from one row to another."""
    written = [row.cells[position].text for _, symbol in versions for row in symbol.definition.rows[1:]]
    if type_.kind == "text":
        return list(dict.fromkeys(written))
    numbers = {int(each) for text in written for each in re.findall(r"\d{1,18}", text)}
    numbers |= {-int(each) for text in written for each in re.findall(r"(?<!\d)[-−–](\d{1,18})", text)}
    return sorted(filter(type_.bounds.holds, {number + step for number in numbers for step in (-1, 0, 1)}))


def _samples(ruleset: Ruleset, type_: Type) -> list[ast.Expression]:
    """Some likely values of a type that has too many to try."""
    if type_.kind in ("int", "num"):
        low, high = type_.bounds
        return [
            literal(each)
            for each in dict.fromkeys([low, *_SAMPLE_NUMBERS, high])
            if each is not None and type_.bounds.holds(each)
        ]
    if type_.kind == "dice":
        return [ast.Dice(NOWHERE, ast.NumberedDie(NOWHERE, literal(6)))]
    if type_.kind == "list":
        items = _samples(ruleset, type_.item)
        return [ast.ListOf(NOWHERE, items[1:3] or items)] if items else []
    if type_.kind != "sheet":
        return []
    characters = [
        ast.Name(NOWHERE, each.name) for each in ruleset.program.names.symbols.values() if each.kind == "character"
    ]
    names = ruleset.program.names
    return [each for each in characters if Scope(names, names.top, []).value(each).type == type_]


def _choices(versions: Sequence[Version], position: int, may_sample: bool) -> list[ast.Expression]:
    """The values to try for one parameter: those that suit both versions."""
    found = []
    for ruleset, symbol in versions:
        names = ruleset.program.names
        if position >= len(locals_ := parameters(names, symbol)):
            return []
        type_ = locals_[position].type.required
        values = all_values(Scope(names, names.top, []), type_)
        if values is None and symbol.kind == "table":
            values = _keys(versions, position, type_) if may_sample else []
        choices = [literal(each) for each in values] if values else _samples(ruleset, type_) if may_sample else []
        choices += [ast.Nothing(NOWHERE)] * (locals_[position].type.kind == "optional")
        found.append({unparse(each): each for each in choices})
    return [each for text, each in found[-1].items() if text in found[0]]


def _combinations(choices: Sequence[Sequence[ast.Expression]]) -> Iterator[list[ast.Expression]]:
    """All of them, or else a spread that is the same on every run."""
    if (count := prod(map(len, choices))) <= MOST_CASES:
        yield from map(list, product(*choices))
        return
    rng, picked = random.Random(0), {0, count - 1}
    while len(picked) < MOST_CASES:
        picked.add(rng.randrange(count))
    for number in sorted(picked):
        case = []
        for each in reversed(choices):
            number, index = divmod(number, len(each))
            case.append(each[index])
        yield case[::-1]


def calls(versions: Sequence[Version]) -> Plan:
    """Calls of a rule, table or modifier: with its defaults, and then with one default at a time replaced."""
    written = [written_parameters(symbol) for _, symbol in versions]
    needed = max([n + 1 for each in written for n, parameter in enumerate(each) if not parameter.default], default=0)
    if needed > min(map(len, written)):
        return Plan([], "its parameters changed")
    choices = [_choices(versions, position, True) for position in range(needed)]
    for parameter, values in zip(written[-1], choices, strict=False):
        if not values:
            return Plan([], f"no values to try for `{parameter.name}: {unparse(parameter.type)}`")
    variants: list[list[ast.Entry]] = [[]]
    for position, (before, after) in enumerate(zip(*written, strict=False)):
        if position >= needed and before.name == after.name and after.default:
            others = [each for each in _choices(versions, position, False) if unparse(each) != unparse(after.default)]
            variants += [[ast.Entry(NOWHERE, after.name, each)] for each in others]
    cases, name = list(_combinations(choices)), versions[0][1].name
    probes = [
        _probe(ast.Call(NOWHERE, name, case, named)) for named, case in islice(product(variants, cases), MOST_CASES)
    ]
    count = prod(map(len, choices)) * len(variants)
    return Plan(probes, _CAPPED if count > MOST_CASES else "")


def under_modifier(versions: Sequence[Version]) -> Plan:
    """The rules that a modifier changes, with it switched on."""
    uses, shortfall = calls(versions)
    modifiers = [each.tree for each in uses]
    if not any(symbol.definition.parameters for _, symbol in versions):
        modifiers = [ast.Name(NOWHERE, versions[0][1].name)]
    subjects = []
    for name in dict.fromkeys(each.target.name for _, symbol in versions for each in symbol.definition.effects):
        targets = [(ruleset, target) for ruleset, _ in versions if (target := ruleset.program.names.symbols.get(name))]
        if len(targets) == len(versions) and targets[0][1].kind == targets[1][1].kind:
            plan = calls(targets)
            subjects += [each.tree for each in plan.probes]
            shortfall = shortfall or ("" if plan.probes else f"in `{name}`, {plan.shortfall}")
    shortfall = shortfall or (_CAPPED if len(subjects) * len(modifiers) > MOST_CASES else "")
    return Plan(
        [_probe(ast.With(NOWHERE, subject, modifier)) for subject, modifier in _combinations([subjects, modifiers])],
        shortfall,
    )
