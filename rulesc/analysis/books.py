"""Checks the tables of a book against the dice that head them, and its printed averages."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from rulesc import limits
from rulesc.analysis.averages import check_averages
from rulesc.analysis.coverage import check_coverage
from rulesc.analysis.domains import Domain
from rulesc.analysis.tables import chances_of
from rulesc.api import NO_RULESET, Expression
from rulesc.books.model import Book, BookTable
from rulesc.diagnostics import Diagnostic, RulesError, counted
from rulesc.exact.session import Session
from rulesc.ir.lookup import Key
from rulesc.source import DataSpan
from rulesc.syntax.cells import read_key
from rulesc.values import Range

_DOUBLES = re.compile(r"([0-9]+), ?\1")
_HINTS = {
    "unreachable-row": "remove the row or change the dice; if a modifier reaches it, name that in the header",
    "bad-key": "write a key as `7`, `2-4`, `14+`, `4 or less` or `1, 3, 5`",
}


def check_book(book: Book, counts: Counter[str]) -> Iterator[Diagnostic]:
    # Most tables of a long book have the same keys as another, such as 1 to 20.
    sound = set()
    for table in book.tables:
        if table.dice and (rolled := _rolled(table.dice)):
            counts["table"] += 1
            if (shape := (table.dice, table.has_modifier, *[row.key.text for row in table.rows])) in sound:
                continue
            try:
                found = list(_check_table(table, rolled))
            except RulesError as mistake:
                found = mistake.at(table.span).diagnostics
            if not found:
                sound.add(shape)
            yield from found
    yield from check_averages(book, counts)


@lru_cache(maxsize=64)
def _rolled(dice: str) -> Domain | None:
    """A book rolls the same few dice throughout. None for those whose odds cannot be had."""
    try:
        roll = Expression(NO_RULESET, dice, ())
        if roll.type.kind not in ("int", "pool"):
            return None
        return Domain.rolled(dice, chances_of(roll.function.body, Session(limits.ODDS_WORK)))
    except RulesError:
        return None


def _check_table(table: BookTable, rolled: Domain) -> Iterator[Diagnostic]:
    keys = []
    for cell in (row.key for row in table.rows):
        try:
            ranges = [] if _DOUBLES.fullmatch(cell.text) else read_key(cell.text, cell.span)
            keys.append(Key(ranges, cell.text, cell.span))
        except RulesError as mistake:
            keys.append(Key([], cell.text, cell.span))
            # Words such as `Doubles` are no mistake in a book, though they leave its gaps unknown.
            if mistake.code == "bad-range":
                yield from mistake.diagnostics
            elif re.search("[0-9]", cell.text) and not re.search(r"[^\W\d]{2}", cell.text):
                yield _for_book(mistake.diagnostics[0]._replace(severity="warning"), table)
    ends = [end for key in keys for each in key.ranges for end in each if end is not None]
    if not ends:
        return
    domain = _modified(rolled, ends) if table.has_modifier else rolled
    # Rows that start at zero under dice that do not, and stop short, suggest a modifier that the header leaves out.
    is_shifted = min(ends) == 0 and not domain.may_meet(Range(0, 0))
    mistakes = list(check_coverage([[key] for key in keys], [domain]))
    dead = [found for found in mistakes if found.code == "unreachable-row"]
    if len(dead) > 1 and any(None in each for key in keys for each in key.ranges):
        # A key such as `13 or more` shows that a modifier is meant, which is worth saying only once.
        dead = [dead[0]._replace(notes=(f"nor can it reach {counted(len(dead) - 1, 'other row')}",))]
    if not table.has_modifier:
        yield from (_for_book(found, table) for found in dead)
    for found in (each for each in mistakes if each.code != "unreachable-row"):
        is_top = found.code == "table-gap" and found.label == "no row goes higher"
        is_allowed = found.code == "table-overlap" and table.allows_overlaps
        if is_allowed:
            found = found._replace(hint="Foundry draws both: narrow one of them unless that is meant")
        yield _for_book(found._replace(severity="warning") if is_allowed or (is_top and is_shifted) else found, table)


def _modified(rolled: Domain, ends: list[int]) -> Domain:
    """Any total between the first row and the last may come up, but nothing is known beyond them."""
    skips = rolled.among if "d66" in rolled.name or "*" in rolled.name else None
    return Domain("the total", Range(min(ends), max(ends)), among=skips)


def _for_book(found: Diagnostic, table: BookTable) -> Diagnostic:
    """With advice that fits a book, and no fix that would wipe out markup."""
    hint = _HINTS.get(found.code, found.hint)
    if found.code == "table-gap":
        missing = hint.rpartition("add a row for ")[2]
        if line := _run_in(missing, table):
            return found._replace(
                hint=f"the row for {missing} seems to have run into the text of line {line}", fix=None
            )
        if found.label == "no row goes higher":
            hint += ", or change the dice"
    is_plain = not isinstance(found.span, DataSpan) and not re.search("[*_<`]", found.span.text)
    return found._replace(hint=hint, fix=found.fix if is_plain else None)


def _run_in(missing: str, table: BookTable) -> int | None:
    """The line of a row whose text holds the key that is missing."""
    if not (ends := re.fullmatch("([0-9]+)-([0-9]+)", missing)):
        return None
    key = re.compile(rf"\s0*{ends[1]}[-–—]0*{ends[2]} [A-Z]")
    return next((cell.span.line for row in table.rows for cell in row.results if key.search(cell.text)), None)
