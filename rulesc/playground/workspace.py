"""A ruleset on disk, read with the page's unsaved edits. Nothing here writes, and edits open no further files."""

import hashlib
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rulesc.analysis.validation import Validation
from rulesc.api import Progress, Ruleset
from rulesc.checker.program import Program
from rulesc.diagnostics import Diagnostic, RulesError, error, in_order, too_deep
from rulesc.loader.files import is_inside, read_source
from rulesc.loader.rulesets import Loader, manifest_in, member_files, shipped_names
from rulesc.output.diagnostics import summary
from rulesc.source import NOWHERE, Source, Span
from rulesc.storage import shipped
from rulesc.syntax import ast


class _Recording(Loader):
    """Notes what the files on disk extend."""

    def __init__(self) -> None:
        super().__init__()
        self.extended: set[tuple[str, str]] = set()

    def find_parent(self, extends: ast.Extends, folder: str) -> str:
        self.extended.add((folder, extends.target))
        return super().find_parent(extends, folder)


class _Confined(Loader):
    """Refuses before it looks, so that its messages do not tell what lies outside the ruleset."""

    def __init__(self, unsaved: Mapping[str, str], home: str, saved: _Recording) -> None:
        super().__init__(unsaved)
        self.home, self.saved = home, saved

    def find_parent(self, extends: ast.Extends, folder: str) -> str:
        if (folder, extends.target) in self.saved.extended or (
            extends.target in shipped_names() and not extends.is_path
        ):
            return super().find_parent(extends, folder)
        message = "the playground extends only a shipped ruleset, or what the saved files already extend"
        raise error("outside-ruleset", message, extends.span, "write a shipped name bare, or save this line on disk")

    def source(self, path: str, asked_at: Span = NOWHERE) -> Source:
        if path in self.saved.files or is_inside(path, self.home) or is_inside(path, shipped("rulesets")):
            return super().source(path, asked_at)
        message = "the playground reads only the files that the saved ruleset reads"
        raise error("outside-ruleset", message, asked_at, "save this line on disk")


class Snapshot(NamedTuple):
    revision: str
    texts: dict[str, str]
    """The files that the page may edit, by their names inside the ruleset."""
    saved: _Recording


class Workspace:
    def __init__(self, path: str, identity: str | None = None) -> None:
        self.path = os.path.abspath(path)
        self.folder = self.path if os.path.isdir(path) else os.path.dirname(self.path)
        self.identity = identity or _digest(os.path.realpath(path))
        """What the browser files this ruleset's unsaved edits under."""
        self._lock = threading.Lock()
        self._snapshot = Snapshot("", {}, _Recording())
        self._latest: tuple[object, Ruleset | list[Diagnostic]] = (None, [])

    def name_of(self, path: str) -> str:
        """A file's name as the page shows it."""
        is_own = path.startswith(os.path.join(self.folder, ""))
        return Path(os.path.relpath(path, self.folder) if is_own else path).as_posix()

    def _members(self) -> list[str]:
        if self.folder != self.path:
            return [self.path]
        rules, sheets = member_files(self.path)
        return [*rules, *sheets, *filter(None, [manifest_in(self.path)])]

    def snapshot(self) -> Snapshot:
        """The files as they are on disk now."""
        with self._lock:
            members = self._members()
            # The revision is taken first, so a file that is saved during the reading is read again next time.
            while (revision := _revision([*members, *self._snapshot.saved.files])) != self._snapshot.revision:
                saved, texts = _Recording(), {}
                with suppress(RulesError, RecursionError):
                    saved.ruleset(self.path)
                for path in [*members, *saved.files]:
                    if path == self.path or is_inside(path, self.folder):
                        with suppress(RulesError):
                            texts[self.name_of(path)] = read_source(path).text
                self._snapshot = Snapshot(revision, texts, saved)
            return self._snapshot

    def _loader(self, snapshot: Snapshot, edits: Mapping[str, str]) -> _Confined:
        # A name from the page only ever picks one of the files that were found on disk.
        unsaved = {
            os.path.abspath(os.path.join(self.folder, name)): edits[name] for name in snapshot.texts if name in edits
        }
        return _Confined(unsaved, self.path, snapshot.saved)

    def ruleset(self, edits: Mapping[str, str]) -> Ruleset:
        """Raises if the edited rules cannot be run. A claim that fails does not stop them."""
        snapshot = self.snapshot()
        key, found = self._latest
        if key != (snapshot.revision, edits):
            loader = self._loader(snapshot, edits)
            try:
                program = Program(loader.ruleset(self.path))
                program.diagnostics += loader.diagnostics
                found = Ruleset(program, loader.files)
            except RulesError as mistake:
                found = mistake.diagnostics
            self._latest = ((snapshot.revision, edits), found)
        if isinstance(found, list):
            raise RulesError(*found)
        return found

    def check(self, edits: Mapping[str, str], progress: Progress) -> tuple[list[Diagnostic], str]:
        """What `rulesc validate` would find, and its closing line."""
        loader = self._loader(self.snapshot(), edits)
        # Validation reads whatever it is told to, so it sees only edits that have been read within bounds.
        try:
            loader.ruleset(self.path)
        except RulesError as mistake:
            refused = mistake.diagnostics
        except RecursionError:
            refused = too_deep().diagnostics
        else:
            refused = [each for each in loader.diagnostics if each.code == "outside-ruleset"]
        if refused:
            found = in_order(loader.diagnostics + refused)
            return found, summary({"ruleset": 1}, found)
        validation = Validation(loader.unsaved, progress=progress).check([manifest_in(self.path) or self.path])
        return validation.diagnostics, summary(validation.counts, validation.diagnostics)


def _digest(thing: object) -> str:
    return hashlib.sha256(ascii(thing).encode()).hexdigest()[:16]


def _revision(paths: list[str]) -> str:
    stamps = {}
    for path in sorted(paths):
        with suppress(OSError, ValueError):
            status = os.stat(path)
            stamps[path] = status.st_mtime_ns, status.st_ctime_ns, status.st_size
    return _digest(stamps)
