"""A whole ruleset as one page of HTML, which needs no other file."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.resources import files

from rulesc.analysis.claims import prove
from rulesc.api import Expression, Ruleset
from rulesc.checker.namespace import Symbol
from rulesc.diagnostics import Diagnostic, RulesError, counted, listing, too_deep
from rulesc.display import prose
from rulesc.exact.session import Session
from rulesc.output.exportable import Exportable, title_of
from rulesc.output.publishing import markup
from rulesc.output.publishing.charts import chart, descendants, example_calls
from rulesc.output.publishing.markup import escape, link
from rulesc.output.publishing.tables import Part, row_chances, table_grid
from rulesc.source import NOWHERE, Span
from rulesc.syntax import ast
from rulesc.syntax.printer import definition_text, heading, unparse
from rulesc.values import Map, Value

SIGNATURE = '<meta name="generator" content="rulesc doc">'
"""Tells a page that may be replaced from one that somebody else wrote."""
_SECTIONS = {
    "rule": "Rules",
    "table": "Tables",
    "modifier": "Modifiers",
    "enum": "Terms",
    "constant": "Constants",
    "sheet": "Sheets",
    "character": "Sample characters",
}


def _local_names(root: ast.Node) -> set[str]:
    return {each.name for each in descendants(root) if isinstance(each, ast.Parameter | ast.Let | ast.Loop)}


def _as_written(node: ast.Declaration) -> str:
    """With the comment that ends its last line. A compiled ruleset has no source, and is printed anew."""
    if type(span := node.span) is not Span:
        return definition_text(node) if isinstance(node, ast.Definition) else unparse(node)
    comment = re.compile(r"[ \t]*#.*").match(span.source.text, span.end)
    return span.text + (comment[0] if comment else "")


def _value(value: Value) -> str:
    entries = value.entries if isinstance(value, Map) else value
    if isinstance(entries, dict):
        pairs = {title_of(prose(key) or "–"): item for key, item in entries.items()}
        return _fields(pairs) if pairs else "–"
    if type(value) is tuple:
        are_records = any(isinstance(each, dict) for each in value)
        return ("" if are_records else ", ").join(map(_value, value)) or "–"
    return escape(prose(value))


def _fields(values: Mapping[str, Value]) -> str:
    pairs = "".join(f"<div><dt>{escape(name)}</dt><dd>{_value(value)}</dd></div>" for name, value in values.items())
    return f"<dl>{pairs}</dl>"


class Reference:
    def __init__(self, ruleset: Ruleset, max_work: int) -> None:
        self.ruleset, self.names, self.max_work = ruleset, ruleset.program.names, max_work
        self._examples = example_calls(ruleset)
        self._in_order = [
            symbol
            for layer in reversed(ruleset.program.ruleset.layers)
            for each in layer.declarations
            if isinstance(each, ast.Definition) and (symbol := self.names.symbols[each.name]).definition is each
        ]
        """The ruleset's own definitions as they are written, and then those that it inherits."""
        self._tables = {each.name: Exportable(ruleset, each.name) for each in self._in_order if each.kind == "table"}
        self._users: dict[str, dict[str, None]] = {}
        self._changers: dict[str, dict[str, None]] = {}
        for symbol in self._in_order:
            local = _local_names(symbol.definition)
            for effect in getattr(symbol.definition, "effects", ()):
                self._changers.setdefault(effect.target.name, {})[symbol.name] = None
            for node in [node for root in self._written(symbol) for node in descendants(root)]:
                if isinstance(node, ast.Call | ast.Name | ast.NamedType) and node.name not in (*local, symbol.name):
                    self._users.setdefault(node.name, {})[symbol.name] = None

    def _written(self, symbol: Symbol) -> list[ast.Node]:
        """A definition, and the expressions in its cells."""
        table = self._tables.get(symbol.name)
        cells = [table.parts(row, column) for row in table.rows for column in table.columns] if table else []
        return [symbol.definition, *[part for cell in cells for part in cell if not isinstance(part, str)]]

    @cached_property
    def verdicts(self) -> list[Diagnostic | None]:
        """For each claim, what stands in the way of proving it."""
        found = []
        for claim in self.ruleset.program.claims:
            try:
                found.append(prove(claim, Session(self.max_work)))
            except RecursionError:
                found.append(too_deep(claim.written.span).diagnostics[0])
        return found

    def page(self) -> str:
        # A definition's id is its name. Every other id has a hyphen, which no name has.
        sections, contents = [], []
        for kind, title in _SECTIONS.items():
            if symbols := [each for each in self._in_order if each.kind == kind]:
                entries = "\n".join(map(self._entry, symbols))
                sections.append(f'<section id="all-{kind}s"><h2>{title}</h2>\n{entries}</section>')
                links = "".join(f"<li>{link(name)}</li>" for name in sorted([each.name for each in symbols]))
                contents.append(f'<h2><a href="#all-{kind}s">{title}</a></h2><ul>{links}</ul>')
        if self.verdicts:
            sections.append(f'<section id="all-claims"><h2>Claims</h2>\n{self._claims()}</section>')
            contents.append(f'<h2><a href="#all-claims">Claims</a></h2><p>{self._tally()}</p>')
        title = escape(title_of(self.ruleset.name or "rules"))
        style = files("rulesc.output.publishing").joinpath("reference.css").read_text("utf-8")
        return "\n".join(
            [
                f'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n{SIGNATURE}',
                '<meta name="viewport" content="width=device-width, initial-scale=1">',
                f"<title>{title}: rules reference</title>\n<style>\n{style}</style>\n</head>\n<body>",
                f'<header><p class="kicker">Rules reference</p><h1>{title}</h1>{self._about()}</header>',
                f'<nav id="the-contents" aria-label="Contents">{"".join(contents)}</nav>\n<main>',
                *sections,
                '</main>\n<a class="up" href="#the-contents">Contents</a>\n</body>\n</html>\n',
            ]
        )

    def _about(self) -> str:
        parents = [layer.name for layer in self.ruleset.program.ruleset.layers[-2::-1]]
        facts = [
            self.ruleset.version and f"Version {self.ruleset.version}",
            f"Extends {listing(parents)}" * bool(parents),
        ]
        lines = {"subtitle": self.ruleset.title, "note": " · ".join(filter(None, facts))}
        return "".join(f'<p class="{role}">{escape(text)}</p>' for role, text in lines.items() if text)

    def _tally(self) -> str:
        return f"{self.verdicts.count(None):,} of {counted(len(self.verdicts), 'claim')} proved"

    def _entry(self, symbol: Symbol) -> str:
        definition, local = symbol.definition, _local_names(symbol.definition)
        if symbol.kind == "table":
            body = self._table(symbol)
        elif symbol.kind == "character":
            body = self._character(symbol)
        else:
            body = markup.listing(_as_written(definition), self.names, local)
        if symbol.kind == "rule":
            body += chart(self.ruleset, symbol, self._examples.get(symbol.name, ()), self.max_work)
        # A rule that supplies an inherited one still does what that one's comment says.
        is_supplied = symbol.replaces and symbol.replaces.is_unsupplied
        comment = definition.doc or (symbol.replaces.definition.doc if symbol.replaces and is_supplied else "")
        changers = [*self._changers.get(symbol.name, ())]
        users = [each for each in self._users.get(symbol.name, ()) if each not in changers]
        related = [
            f"{words} {', '.join(map(link, found))}."
            for words, found in (("Changed by", changers), ("Used by", users))
            if found
        ]
        return (
            f'<article id="{escape(symbol.name)}">'
            f"<h3>{link(symbol.name, title_of(symbol.name))}{self._tag(symbol)}</h3>"
            + markup.paragraphs(comment, self.names, local)
            + body
            + (f'<p class="note">{" ".join(related)}</p>' if related else "")
            + "</article>"
        )

    def _tag(self, symbol: Symbol) -> str:
        if symbol.layer < self.names.top:
            return f" <small>from {escape(self.ruleset.program.ruleset.layers[symbol.layer].name)}</small>"
        return " <small>house rule</small>" if symbol.definition.override else ""

    def _table(self, symbol: Symbol) -> str:
        table, local = self._tables[symbol.name], _local_names(symbol.definition)

        def write(part: Part) -> str:
            if isinstance(part, str):
                return escape(part)
            return f"<code>{markup.code(unparse(part), self.names, local)}</code>"

        usage = "" if symbol.is_enum else markup.listing(heading(symbol.definition), self.names, local)
        return usage + markup.table(table_grid(table, write), row_chances(table))

    def _character(self, symbol: Symbol) -> str:
        name = ast.Name(NOWHERE, symbol.name)
        sheet = self.names.symbols[Expression(self.ruleset, "", (), name).type.name]

        def read(lines: Sequence[ast.Parameter | ast.Let]) -> dict[str, Value]:
            fields = {title_of(each.name): ast.Field(NOWHERE, name, each.name) for each in lines}
            try:
                return {
                    title: Expression(self.ruleset, "", (), field).roll_with(()).result
                    for title, field in fields.items()
                }
            except RulesError as fault:
                raise fault.at(symbol.definition.span) from None

        derived = read(sheet.definition.lets)
        return (
            f'<p class="note">On the sheet {link(sheet.name)}.</p>'
            + _fields(read(sheet.definition.fields))
            + (f"<h4>Derived values</h4>{_fields(derived)}" if derived else "")
        )

    def _claims(self) -> str:
        shown = [
            f"<p>{self._tally()}. A claim is proved by exact calculation, for every way that its dice can fall or for "
            "the faces listed after <code>rolling</code>.</p>"
        ]
        for claim, failure in zip(self.ruleset.program.claims, self.verdicts, strict=True):
            local = _local_names(claim.written)
            source = markup.listing(_as_written(claim.written), self.names, local)
            shown.append(markup.paragraphs(claim.written.doc, self.names, local))
            if failure:
                reason = markup.paragraphs("; ".join([failure.message, *failure.notes]), self.names, local)
                shown.append(f'<div class="claim failed"><b>✗ Not proved</b><div>{source}{reason}</div></div>\n')
            else:
                shown.append(f'<div class="claim proved"><b>✓ Proved</b>{source}</div>\n')
        return "".join(shown)
