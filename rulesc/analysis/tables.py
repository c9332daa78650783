"""Checks a ruleset's lookup tables against the values that their keys can really take."""

from collections.abc import Iterator

from rulesc.analysis.coverage import check_coverage
from rulesc.analysis.domains import Chances, Domain, open_ends
from rulesc.checker.namespace import Namespace, Symbol
from rulesc.checker.signatures import stated_default
from rulesc.diagnostics import Diagnostic, RulesError
from rulesc.exact.session import Session
from rulesc.ir.bounds import bounds
from rulesc.ir.graph import is_random
from rulesc.ir.lookup import Rows
from rulesc.ir.nodes import Apply, Function, Node
from rulesc.syntax.comments import allowed_at
from rulesc.syntax.printer import unparse
from rulesc.types import BOOL, TEXT, UNKNOWN
from rulesc.values import Range


def chances_of(roll: Node, session: Session) -> Chances:
    function = Function("", [], roll)
    dist = session.measure(function, ())
    return Chances(
        dist.weights, dist.total, open_ends(function, dist, bounds(roll, {}), session, lambda each: each.weights)
    )


def rows_of(table: Symbol) -> Rows | None:
    """The keys of a lookup table, unless it has a mistake."""
    selector = next(iter(table.function.body.parts), None)
    return selector.operation.detail if isinstance(selector, Apply) and selector.operation.name == "row" else None


def domains_of(names: Namespace, table: Symbol, rows: Rows, session: Session) -> list[Domain]:
    if table.definition.dice and (dice := stated_default(names, table, 0)):
        return [Domain.rolled(unparse(table.definition.dice), chances_of(dice, session), bounds(dice, {}))]
    domains = []
    for position, key in enumerate(table.function.parameters):
        name, default = f"`{key.name}`", stated_default(names, table, position)
        if key.type.kind == "int":
            domains.append(Domain(name, key.type.bounds, chances=_usual_chances(default, session)))
        elif key.type == TEXT:
            # Any text could be asked for, so a text key has to cover only the words of its own column.
            used = {each.low: 1 for row in rows.keys for each in row[position].ranges if each.low is not None}
            labels, words = list(rows.words) or ["anything"], Chances(used or {0: 1}, 0)
            domains.append(Domain(name, Range(0, len(labels) - 1), among=words, labels=labels))
        else:
            labels = ["false", "true"] if key.type == BOOL else list(names.symbols[key.type.name].members)
            domains.append(Domain(name, Range(0, len(labels) - 1), labels=labels))
    return domains


def _usual_chances(default: Node | None, session: Session) -> Chances | None:
    """These only add a figure to a message, so a table is checked without them if they cannot be had."""
    try:
        return chances_of(default, session) if default and is_random(default) and not default.free else None
    except RulesError:
        return None


def check_table(names: Namespace, table: Symbol, rows: Rows, session: Session) -> Iterator[Diagnostic]:
    if any(key.type == UNKNOWN for key in table.function.parameters):
        return
    found = list(check_coverage(rows.keys, domains_of(names, table, rows, session)))
    rows.has_mistake |= any(each.severity == "error" for each in found)
    # A row in a CSV file has no room for a comment, so one above the table speaks for its rows.
    allowed = allowed_at(table.definition.span)
    yield from [each for each in found if each.severity == "error" or each.code not in allowed]
