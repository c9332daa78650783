"""Validates files and folders: works out what each is, checks it once, and gathers the diagnostics."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from rulesc import limits
from rulesc.analysis.review import Review
from rulesc.books.model import TEXT_SUFFIXES
from rulesc.checker.program import Program
from rulesc.diagnostics import Diagnostic, RulesError, error, in_order, too_deep
from rulesc.loader import documents
from rulesc.loader.discovery import walk
from rulesc.loader.drafts import DraftLoader
from rulesc.loader.files import is_inside, start_of, suffix_of
from rulesc.loader.recognition import is_our_document, is_our_manifest
from rulesc.loader.rulesets import (
    MANIFEST,
    MANIFEST_NAMES,
    Loader,
    enclosing_ruleset,
    find_ruleset,
    is_sample_sheet,
    manifest_in,
    member_files,
    ruleset_of,
    shipped_names,
)
from rulesc.roller.closures import invoke
from rulesc.rolling import Given
from rulesc.source import DataSpan
from rulesc.syntax import ast
from rulesc.syntax.comments import allowed_at
lazy from rulesc.analysis.books import check_book
lazy from rulesc.books.reading import is_book, read_book


class _StoppableReview(Review):
    """`progress` is heard only during a long question, and a ruleset may ask a great many short ones."""

    checkpoint: Callable[[], None]

    def _attempt(self, *step: Any, **named: Any) -> None:
        self.checkpoint()
        super()._attempt(*step, **named)


class Validation:
    def __init__(
        self,
        unsaved: Mapping[str, str] | None = None,
        max_work: int = limits.ODDS_WORK,
        progress: Callable[[float], None] | None = None,
        books: bool = False,
        with_claims: bool = True,
        checkpoint: Callable[[], None] = lambda: None,
    ) -> None:
        self.checkpoint = checkpoint
        """Called before each step of a review, and may raise to end it."""
        self.with_claims = with_claims
        self.has_unproved_claims = False
        self.includes_books = books
        """Whether folders are searched for books too."""
        self.progress = progress
        self.unsaved = unsaved or {}
        self.max_work = max_work
        self.diagnostics: list[Diagnostic] = []
        self.counts: Counter[str] = Counter()
        """How many rulesets, claims, tables and so on were checked."""
        self.passed: list[str] = []
        """The path of each ruleset, outside sheet and book that has no error."""
        self._programs: dict[str, Program | None] = {}
        self._seen: set[str] = set()
        self._books: dict[str, bool] = {}
        """Each book to check, and whether it was named."""
        self.files_read: set[str] = set()
        """The real path of each file that some ruleset reads."""

    def check(self, paths: Sequence[str]) -> Validation:
        for path in paths:
            try:
                self._check_path(path)
            except RulesError as mistake:
                self.diagnostics += mistake.at(start_of(path)).diagnostics
        # Books come last, since a file that some ruleset reads has been checked with it.
        for path, is_named in self._books.items():
            if os.path.realpath(path) not in self.files_read and self._is_new(path):
                self._check_book(path, is_named)
        self.diagnostics = [each for each in in_order(self.diagnostics) if not _is_silenced(each)]
        return self

    def _check_path(self, path: str) -> None:
        if not os.path.exists(path) and os.path.abspath(path) not in self.unsaved:
            if path not in shipped_names():
                raise error("unreadable-file", f"there is no file or folder `{path}`")
            self._check_ruleset(find_ruleset(path))
        elif os.path.isdir(path):
            self._check_folder(path)
        else:
            self._check_file(os.path.normpath(path), is_named=True)

    def _check_folder(self, folder: str) -> None:
        files = list(walk(folder))
        books = [path for path in files if self.includes_books and is_inside(path, folder) and self._is_book(path)]
        self._books = dict.fromkeys(books, False) | self._books
        paths = [path for path in files if suffix_of(path) in (".rules", *documents.SUFFIXES)]
        # A stranger's link must not get a file from elsewhere on the machine quoted in the log.
        paths = [path for path in paths if is_inside(path, folder) or home_of(path)]
        known = {_name_of(path) for path in paths if suffix_of(path) == ".rules"}
        if any([self._check_file(path, is_named=False) for path in paths if _may_be_ours(path, known)]):
            return
        # A folder of tables is a part of the ruleset around it.
        home = enclosing_ruleset(folder)
        if not home or not is_our_manifest(manifest_in(home) or MANIFEST):
            if books:
                return
            hint = f"rulesc looks for `.rules` files, a `{MANIFEST}`, and sheets that name their `ruleset:`"
            if not self.includes_books and any(suffix_of(path) in TEXT_SUFFIXES for path in files):
                hint += "; add `--books` to check Markdown, HTML and CSV too"
            raise error("nothing-to-check", f"there is nothing to check in `{folder}`", hint=hint)
        self._check_ruleset(home)

    def _check_file(self, path: str, is_named: bool) -> bool:
        """Whether the file is one of ours."""
        try:
            home = home_of(path)
            if is_named and self._is_book(path) and not (home and self._reads(home, path)):
                self._books[path] = True
            elif home:
                if is_named and _is_left_out(path, home):
                    raise error("nothing-to-check", "its ruleset leaves this file out: it is hidden or ignored by git")
                self._check_ruleset(home)
            elif suffix_of(path) == ".rules":
                self._check_ruleset(path)
            elif suffix_of(path) in documents.SUFFIXES:
                return self._check_document(path, is_named)
            else:
                hint = "a book is Markdown, HTML, CSV, TSV, or Foundry's or Datasworn's JSON or YAML"
                raise error(
                    "nothing-to-check", "this is not a rules file, a sheet, a compiled ruleset or a book", hint=hint
                )
        except RulesError as mistake:
            self.diagnostics += mistake.at(start_of(path)).diagnostics
        except RecursionError:
            self.diagnostics += too_deep(start_of(path)).diagnostics
        return True

    def _is_book(self, path: str) -> bool:
        if suffix_of(path) not in documents.SUFFIXES:
            return suffix_of(path) in TEXT_SUFFIXES
        try:
            return is_book(Loader(self.unsaved).source(path)) and not _may_be_ours(path, set())
        except RulesError:
            return False

    def _reads(self, ruleset: str, path: str) -> bool:
        """Whether a ruleset takes a table from a file."""
        loader = Loader(self.unsaved)
        with suppress(RulesError):
            loader.ruleset(ruleset)
        return os.path.realpath(path) in map(os.path.realpath, loader.files)

    def _check_book(self, path: str, is_named: bool) -> None:
        try:
            found = list(check_book(read_book(Loader(self.unsaved).source(path)), self.counts))
            self.counts["book"] += 1
        except RulesError as mistake:
            # A file that was only come across may be no book at all.
            found = mistake.at(start_of(path)).diagnostics
            found = found if is_named else [each._replace(severity="warning") for each in found]
        except RecursionError:
            found = too_deep(start_of(path)).diagnostics
        self.diagnostics += found
        if not _has_errors(found):
            self.passed.append(path)

    def _is_new(self, path: str) -> bool:
        if (real := os.path.realpath(path)) in self._seen:
            return False
        self._seen.add(real)
        return True

    def _program(self, path: str) -> Program | None:
        """A ruleset with its names and types checked. Its mistakes are reported the first time."""
        real = os.path.realpath(path)
        if real not in self._programs:
            loader, self._programs[real] = DraftLoader(self.unsaved), None
            try:
                program = self._programs[real] = Program(loader.ruleset(path))
                program.diagnostics += loader.diagnostics
                self.diagnostics += _unless_allowed(program, program.diagnostics)
            except RulesError as mistake:
                self.diagnostics += loader.diagnostics + mistake.at(start_of(path)).diagnostics
            self.files_read.update(map(os.path.realpath, loader.files))
        return self._programs[real]

    def _check_ruleset(self, path: str) -> None:
        if not self._is_new(path):
            return
        self.counts["ruleset"] += 1
        if program := self._program(path):
            review = _StoppableReview(program, self.max_work, self.counts, self.progress)
            review.checkpoint = self.checkpoint
            found = review.run(self.with_claims)
            self.has_unproved_claims |= bool(program.claims) and not self.with_claims
            self.diagnostics += _unless_allowed(program, found)
            if not _has_errors(program.diagnostics + found):
                self.passed.append(path)

    def _check_document(self, path: str, is_named: bool) -> bool:
        data, span = documents.read_document(Loader(self.unsaved).source(path))
        if isinstance(data, dict) and (data.get("kind") == "ruleset" or (is_named and "layers" in data)):
            self._check_ruleset(path)
        elif isinstance(data, dict) and (home := ruleset_of(data, span)):
            self._check_character(path, home, ast.Character(span, "sheet", data))
        elif is_named:
            hint = "a sheet outside a `sheets` folder names its ruleset, as in `ruleset: ranks`"
            raise error("schema", "this is neither a sheet nor a compiled ruleset", span, hint)
        else:
            return False
        return True

    def _check_character(self, path: str, home: str, character: ast.Character) -> None:
        if not self._is_new(path):
            return
        self.counts["character"] += 1
        if (program := self._program(home)) and not _has_errors(program.diagnostics):
            invoke(Given([]), program.lower_character(character)[0], ())
            self.passed.append(path)


def home_of(path: str) -> str | None:
    """The folder ruleset that a file is a part of. Other YAML or JSON in that folder stands on its own."""
    home = enclosing_ruleset(path)
    if home and suffix_of(path) in documents.SUFFIXES:
        return home if os.path.basename(path) in MANIFEST_NAMES or is_sample_sheet(path, home) else None
    return home


def _is_left_out(path: str, home: str) -> bool:
    if suffix_of(path) != ".rules" or not os.path.exists(path):
        return False
    return os.path.realpath(path) not in map(os.path.realpath, member_files(home)[0])


def _name_of(rules: str) -> str:
    """What a sheet would call the ruleset that a rules file belongs to."""
    return os.path.splitext(os.path.basename(os.path.abspath(enclosing_ruleset(rules) or rules)))[0].lower()


def _may_be_ours(path: str, known: set[str]) -> bool:
    if os.path.basename(path) in MANIFEST_NAMES:
        return is_our_manifest(path)
    return suffix_of(path) == ".rules" or bool(home_of(path)) or is_our_document(path, known)


def _has_errors(diagnostics: list[Diagnostic]) -> bool:
    return any(each.severity == "error" for each in diagnostics)


def _is_silenced(diagnostic: Diagnostic) -> bool:
    return diagnostic.severity == "warning" and diagnostic.code in allowed_at(diagnostic.span)


def _unless_allowed(program: Program, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """A compiled ruleset has lost its comments, so each declaration lists the warnings that they silenced."""
    compiled = [
        each
        for layer in program.ruleset.layers
        for each in layer.declarations
        if each.allow and isinstance(each.span, DataSpan)
    ]
    return [
        found
        for found in diagnostics
        if found.severity == "error"
        or not any(
            found.code in each.allow and each.span.start <= found.span.start < each.span.end for each in compiled
        )
    ]
