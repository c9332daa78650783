"""Reads a ruleset as an editor holds it: with files that have never been saved, and again at every keystroke."""

import os
from typing import NamedTuple

from rulesc.diagnostics import Diagnostic
from rulesc.loader.files import suffix_of
from rulesc.loader.rulesets import Loader, enclosing_ruleset
from rulesc.source import Source
from rulesc.syntax import ast

_FILES_KEPT = 500


class _Reading(NamedTuple):
    text: str
    declarations: list[ast.Declaration]
    diagnostics: list[Diagnostic]


# Parsing is most of a check, and an edit changes one file. The checker never alters a tree, so they can be shared.
_latest: dict[str, _Reading] = {}


class DraftLoader(Loader):
    """With no unsaved text, it is a plain loader."""

    def _folder(self, folder: str) -> ast.Layer:
        layer = super()._folder(folder)
        for path in sorted(self.unsaved):
            is_draft = suffix_of(path) == ".rules" and not os.path.exists(path)
            if is_draft and enclosing_ruleset(path) == os.path.abspath(folder):
                layer.declarations += self._rules(self.source(path), folder)
        return layer

    def _rules(self, source: Source, folder: str) -> list[ast.Declaration]:
        if known := self._recall(source):
            self.diagnostics += known.diagnostics
            return list(known.declarations)
        reported = len(self.diagnostics)
        declarations = super()._rules(source, folder)
        # A table's file may change on its own, and the table is `Broken` while that cannot be read.
        if not any(isinstance(each, ast.Broken) or getattr(each, "file", None) for each in declarations):
            self._keep(source, declarations, self.diagnostics[reported:])
        return declarations

    def character(self, source: Source, name: str) -> ast.Character:
        if (known := self._recall(source)) and isinstance(found := known.declarations[0], ast.Character):
            return found
        found = super().character(source, name)
        self._keep(source, [found], [])
        return found

    def _recall(self, source: Source) -> _Reading | None:
        known = _latest.get(source.name) if self.unsaved else None
        return known if known and known.text == source.text else None

    def _keep(self, source: Source, declarations: list[ast.Declaration], diagnostics: list[Diagnostic]) -> None:
        if self.unsaved:
            if len(_latest) > _FILES_KEPT:
                _latest.clear()
            _latest[source.name] = _Reading(source.text, list(declarations), diagnostics)
