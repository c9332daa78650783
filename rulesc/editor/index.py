"""What each name in a ruleset stands for, and where that is defined."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from rulesc.checker.namespace import Symbol, name_span
from rulesc.checker.program import Program
from rulesc.checker.resolutions import FieldOf, Meaning, MemberOf, Resolutions
from rulesc.checker.tables import columns, row_type
from rulesc.diagnostics import RulesError
from rulesc.ir.nodes import Local
from rulesc.loader.drafts import DraftLoader
from rulesc.source import Source, Span
from rulesc.syntax import ast
from rulesc.syntax.parser import parse_file


class Mention(NamedTuple):
    span: Span
    meaning: Meaning
    is_definition: bool = False


def place_of(span: Span) -> tuple[str, int]:
    """Equal for one place, however often and by whatever path its file was read."""
    return os.path.realpath(span.source.name), span.start


def _program(ruleset: str, path: str, unsaved: Mapping[str, str], resolutions: Resolutions) -> Program:
    try:
        tree = DraftLoader(unsaved).ruleset(ruleset)
    except RulesError:
        # With a half-typed `extends`, the file's own names are still worth knowing.
        source = Source(path, unsaved.get(path, "") if path.lower().endswith(".rules") else "")
        whole = [each for each in parse_file(source)[0] if not (isinstance(each, ast.Table) and each.file)]
        tree = ast.Ruleset(source.whole(), 1, [ast.Layer(source.whole(), "", whole)])
    return Program(tree, resolutions)


class Index:
    """A ruleset, checked for the sake of one of its files. It may have any number of mistakes."""

    def __init__(self, ruleset: str, path: str, unsaved: Mapping[str, str]) -> None:
        self.resolutions = Resolutions()
        self.program = _program(ruleset, path, unsaved, self.resolutions)
        self.names = self.program.names
        self._path = os.path.realpath(path)
        self._is_own: dict[Source, bool] = {}

    def covers(self, span: Span, offset: int) -> bool:
        """Whether a cursor in the file is in a span, or just after it."""
        if span.source not in self._is_own:
            self._is_own[span.source] = os.path.realpath(span.source.name) == self._path
        return self._is_own[span.source] and span.start <= offset <= span.end

    @cached_property
    def mentions(self) -> list[Mention]:
        found = [Mention(span, meaning) for span, meaning in self.resolutions.uses]
        found += [Mention(span, each, True) for each in self._defined() if (span := self.definition(each))]
        # Finding a place in YAML is slow, and a compiled ruleset has no names worth pointing at.
        written = [each for each in found if type(each.span) is Span]
        return list({(each.span.source, each.span.start, each.span.end): each for each in written}.values())

    def _defined(self) -> Iterator[Meaning]:
        yield from list(self.resolutions.binders)
        for symbol in self.names.symbols.values():
            if symbol.kind != "character":
                yield symbol
            yield from [MemberOf(symbol, name) for name in symbol.members]
            if symbol.kind == "table":
                owner = symbol.type if symbol.is_enum else row_type(self.names, symbol)
                yield from [FieldOf(owner, name) for name in columns(self.names, symbol) or ()]

    def mention_at(self, offset: int) -> Mention | None:
        here = [each for each in self.mentions if self.covers(each.span, offset)]
        return min(here, key=lambda each: (each.span.end == offset, each.span.end - each.span.start), default=None)

    def expressions_at(self, offset: int) -> list[ast.Expression]:
        """From the innermost outwards."""
        here = [each for each in self.resolutions.contexts if self.covers(each.span, offset)]
        return sorted(here, key=lambda each: each.span.end - each.span.start)

    def owner_of(self, field: FieldOf) -> Symbol | None:
        """A record belongs to no table, unless just one table gives records of its type."""
        if field.owner.kind != "record":
            return self.names.symbols[field.owner.name]
        tables = [each for each in self.names.symbols.values() if each.kind == "table" and not each.is_enum]
        giving = [each for each in tables if row_type(self.names, each) == field.owner]
        return giving[0] if len(giving) == 1 else None

    def definition(self, meaning: Meaning) -> Span | None:
        match meaning:
            case Symbol(kind="character"):
                return Span(meaning.definition.span.source, 0, 0)
            case Symbol():
                return name_span(meaning.definition)
            case Local() if binder := self.resolutions.binders.get(meaning):
                return name_span(binder)
            case MemberOf(owner, name):
                position, written = owner.members[name].position, owner.definition
                node: ast.Node = (
                    written.members[position] if owner.kind == "enum" else written.rows[position + 1].cells[0]
                )
                return node.span
            case FieldOf(_, name) if holder := self.owner_of(meaning):
                if holder.kind == "sheet":
                    lines = (*holder.definition.fields, *holder.definition.lets)
                    return next((name_span(each) for each in lines if each.name == name), None)
                column = (columns(self.names, holder) or {}).get(name) if holder.kind == "table" else None
                return column.function.span if column else None
        return None

    def definition_at(self, offset: int) -> Span | None:
        """From an `override` this leads on to what it replaces, and from `extends` to the inherited ruleset."""
        if mention := self.mention_at(offset):
            meaning = mention.meaning
            replaced = mention.is_definition and isinstance(meaning, Symbol) and meaning.replaces
            return self.definition(replaced or meaning)
        *parents, own = self.program.ruleset.layers
        if parents and any(type(each) is ast.Extends and self.covers(each.span, offset) for each in own.declarations):
            return Span(parents[-1].span.source, 0, 0)
        return None

    def mentions_of(self, definition: Span) -> list[Mention]:
        """The definition may come from another index, such as that of a ruleset which this one extends."""
        wanted = place_of(definition)

        def is_wanted(meaning: Meaning) -> bool:
            span = self.definition(meaning)
            if span and type(span) is Span and span.start == definition.start and place_of(span) == wanted:
                return True
            return isinstance(meaning, Symbol) and meaning.replaces is not None and is_wanted(meaning.replaces)

        return [each for each in self.mentions if is_wanted(each.meaning)]
