"""Refreshes the marked regions of a Markdown book, and no other byte of it."""

import re
import shlex
from collections.abc import Sequence
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple

from rulesc.api import Ruleset
from rulesc.diagnostics import Diagnostic, RulesError, clipped, error, listing
from rulesc.display import decimal, percent, prose
from rulesc.output.exportable import Exportable, stands_alone
from rulesc.output.grids import as_markdown, markdown_text
from rulesc.output.odds_tables import lay_out
from rulesc.output.publishing.markers import CLOSER, Region, regions
from rulesc.output.publishing.tables import Part, table_grid
from rulesc.questions import Answer, Question, answer, is_free_name
from rulesc.source import Source, Span
from rulesc.syntax.printer import unparse

_FIGURE_OPTIONS = ("--with", "--set", "--places")
_OPTIONS = {
    "table": ("--no-chances",),
    "odds": ("--for", "--with", "--set"),
    "chance": _FIGURE_OPTIONS,
    "mean": _FIGURE_OPTIONS,
    "value": _FIGURE_OPTIONS,
}
_LINE_END = r"\r\n?|\n"
_MOST_PLACES = 10


class Change(NamedTuple):
    region: Region
    text: str

    def as_diagnostic(self) -> Diagnostic:
        """Points at the first line that differs."""
        content = self.region.content
        pairs = enumerate(zip_longest(content.text.split("\n"), self.text.split("\n")))
        number, fresh = next((number, new) for number, (old, new) in pairs if old != new)
        span = content.source.line(content.line + number) if "\n" in self.text else content
        is_shown = bool(fresh and span.text.strip() and CLOSER not in span.text)
        return Diagnostic(
            "stale-book",
            f"`{clipped(self.region.words)}` is out of date",
            span if is_shown else self.region.marker,
            "run the same command without `--check`",
            notes=(f"the rules give: {clipped(fresh.strip(), 200)}",) if is_shown else (),
        )


def changes(book: Source, ruleset: Ruleset, max_work: int) -> list[Change]:
    """The regions that are stale. Raises the mistakes of all the markers at once."""
    found, mistakes = [], []
    if not (marked := list(regions(book))):
        hint = f"put `<!-- rulesc table NAME -->` and `{CLOSER}` on two lines where a table belongs"
        raise error("nothing-to-check", "this book has no marked regions", Span(book, 0, 0), hint)
    for region in marked:
        try:
            if (text := _content(region, ruleset, max_work)) != region.content.text:
                found.append(Change(region, text))
        except RulesError as mistake:
            mistakes += [_placed(each, region.marker) for each in mistake.diagnostics]
    if mistakes:
        raise RulesError(*mistakes)
    return found


def applied(saved: str, stale: Sequence[Change]) -> str:
    """`saved` is the book with its BOM and line ends, which the changes were worked out without."""
    ends = list(re.finditer(_LINE_END, saved))
    starts = [int(saved.startswith("\ufeff")), *[each.end() for each in ends]]
    pieces, at = [], 0
    for region, text in stale:
        (line, column), (last_line, last_column) = map(
            region.content.source.position, (region.content.start, region.content.end)
        )
        line_end = ends[line - 1][0] if line <= len(ends) else "\n"
        pieces += [saved[at : starts[line - 1] + column - 1], text.replace("\n", line_end)]
        at = starts[last_line - 1] + last_column - 1
    return "".join(pieces) + saved[at:]


def _placed(found: Diagnostic, marker: Span) -> Diagnostic:
    """Moves a mistake to the marker that met it, and to the very words if they are the marker's."""
    source = found.span.source
    if source.name and not source.name.startswith(("<", "--")):
        return found._replace(span=marker, fix=None, label="", notes=(*found.notes, f"met at {found.span.place}"))
    at = marker.text.rfind(source.text) if source.text else -1
    return found._replace(span=marker if at < 0 else marker.part(at + found.span.start, at + found.span.end), fix=None)


def _content(region: Region, ruleset: Ruleset, max_work: int) -> str:
    kind, subject, options = _read(region.words)
    if kind == "table":
        table = Exportable(ruleset, subject)

        def words(part: Part) -> str:
            if isinstance(part, str):
                return part
            return unparse(part) if stands_alone(part) else table.in_words(part, "Markdown")

        return _block(region, as_markdown(table_grid(table, words, not options["--no-chances"])))
    loops, values = _assignments(options, "--for"), _assignments(options, "--set")
    if twice := loops.keys() & values.keys():
        raise error("bad-marker", f"`{min(twice)}` is given a value twice")
    question = Question(_expressions(subject), options["--with"], values, {}, loops)
    answers = list(answer([ruleset], question, max_work))
    if kind == "odds":
        grid = lay_out(answers)._replace(title="")
        if len(answers) == 1 and not loops:
            # The last column is a terminal's bars.
            grid = grid._replace(
                header=grid.header[:-1], rows=[row[:-1] for row in grid.rows], alignment=grid.alignment[:-1]
            )
        return _block(region, as_markdown(grid))
    if len(answers) > 1 or "\n" in region.content.text:
        raise error("bad-marker", f"a `{kind}` is one figure, with `{CLOSER}` after it on the same line")
    return markdown_text(_figure(kind, answers[0], options["--places"]))


def _read(words: str) -> tuple[str, str, dict[str, list[str]]]:
    """A marker's kind, what it asks about, and the values of each option."""
    head, *rest = re.split(r"\s+(--[a-z][a-z-]*)(?:=|(?=\s)|$)", words)
    kind, subject = [*head.split(None, 1), "", ""][:2]
    if kind not in _OPTIONS:
        hint = f"after `rulesc` comes {listing([f'`{each}`' for each in _OPTIONS], 'or')}"
        raise error("bad-marker", f"`{kind}` is no kind of region" if kind else "this marker is empty", hint=hint)
    if not subject:
        raise error("bad-marker", f"`{kind}` needs {'a name' if kind == 'table' else 'an expression'} after it")
    options: dict[str, list[str]] = {name: [] for names in _OPTIONS.values() for name in names}
    for name, value in zip(rest[::2], map(str.strip, rest[1::2]), strict=True):
        if name not in _OPTIONS[kind]:
            raise error("bad-marker", f"`{kind}` has no option `{name}`", hint=f"it has {listing(_OPTIONS[kind])}")
        if bool(value) == (name == "--no-chances"):
            raise error("bad-marker", f"`{name}` {'takes no' if value else 'needs a'} value")
        options[name].append(re.sub(r"""^(['"])(.*)\1$""", r"\2", value))
    return kind, subject, options


def _expressions(subject: str) -> list[str]:
    """One expression needs no quotes. Several are quoted, as for a shell."""
    try:
        return shlex.split(subject) if subject.startswith(("'", '"')) else [subject]
    except ValueError:
        raise error("bad-marker", "a quote in this marker is never closed") from None


def _assignments(options: dict[str, list[str]], option: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in options[option]:
        name, _, value = map(str.strip, text.partition("="))
        if not value or not is_free_name(name):
            raise error("bad-marker", f"`{option} {text}` is not of the form `{option} NAME=VALUE`")
        if name in found:
            raise error("bad-marker", f"`{name}` is given a value twice")
        found[name] = value
    return found


def _figure(kind: str, found: Answer, places: Sequence[str]) -> str:
    if places and places[-1] not in map(str, range(_MOST_PLACES + 1)):
        raise error("bad-marker", f"`--places` takes a whole number from 0 to {_MOST_PLACES}")
    odds, digits = found.odds, int(places[-1]) if places else 1 if kind == "chance" else 2
    is_condition = all(type(each) is bool for each in odds)
    if kind == "chance":
        if not is_condition:
            raise error("type-mismatch", "`chance` needs a condition", hint="write one such as `2d6 >= 7`")
        return percent(odds[True], digits, not places)
    if kind == "mean":
        if is_condition or odds.mean is None:
            raise error("type-mismatch", "`mean` needs a number", hint="for a condition, use `chance`")
        return decimal(odds.mean, digits, not places)
    if len(odds) > 1:
        raise error("dice-not-allowed", "a `value` has one result, and this has several", hint="use `mean` or `chance`")
    value = next(iter(odds))
    return decimal(value, digits, not places) if type(value) in (int, Fraction) else prose(value)


def _block(region: Region, table: str) -> str:
    """A table between blank lines, as deep in a list or quotation as its markers are."""
    book = region.marker.source
    indent, last_indent = (
        book.text[book.line(each.line).start : each.start] for each in (region.marker, region.closer)
    )
    after, is_on_new_line, _ = region.content.text.partition("\n")
    if (indent + last_indent).strip(" \t>") or after.strip() or not is_on_new_line:
        raise error("bad-marker", "the two markers of a table each need a line of their own")
    return "\n".join([after, *[(indent + line).rstrip() for line in ["", *table.split("\n"), ""]], last_indent])
