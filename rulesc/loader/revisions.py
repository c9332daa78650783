"""Reads a ruleset as it was at a git commit. Git only gives objects, so the tree and the index stay as they are."""

import io
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rulesc.diagnostics import Diagnostic, RulesError, error, in_order
from rulesc.loader import documents
from rulesc.loader.files import is_inside, suffix_of
from rulesc.loader.rulesets import MANIFEST_NAMES, Loader, enclosing_ruleset, manifest_in, path_from
from rulesc.source import NOWHERE, Source, Span
from rulesc.syntax import ast

_LINK = "120000"
_INSTEAD = "compare two folders with `rulesc diff OLD NEW`"


def _git(folder: str, *arguments: str, given: bytes = b"", failure: RulesError | None = None) -> bytes:
    # A hook sets these for the folder that it starts in, but here the ruleset's place decides the repository.
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=given, capture_output=True, check=False
        )
    except OSError:
        raise error(
            "unreadable-file", "`--base` needs git, which cannot be run", hint=f"install it, or {_INSTEAD}"
        ) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()[:1]
        failure = failure or error("unreadable-file", "git cannot read the old files")
        raise failure.noting(*[f"git says: {line.removeprefix('fatal: ')}" for line in said])
    return done.stdout


def _commit(root: str, ref: str) -> str:
    hint = "name a branch, tag or commit; a shallow clone may need `git fetch` first"
    failure = error("unknown-name", f"git knows no commit `{ref}`", hint=hint)
    # Git would take the first for an option, and the second for a commit to leave out.
    if ref.startswith(("-", "^")) or "\0" in ref:
        raise failure
    # In two steps, because a suffix would become part of a search such as `:/words`.
    for suffix in ("", "^{commit}"):
        ref = _git(root, "rev-parse", "--verify", "--quiet", ref + suffix, failure=failure).decode().strip()
    return ref


def _within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


class _Snapshot(Loader):
    """Copies a commit's files into a folder as the loader comes to them, since a repository may be huge."""

    def __init__(self, root: str, ref: str, copy: str) -> None:
        super().__init__()
        self.root, self.ref, self.copy = root, ref, copy
        self.sources: list[Source] = []
        self.waiting: dict[str, str] = {}
        """By its path in the copy, the object of each file that is not written yet."""
        links: dict[str, str] = {}
        for entry in _git(root, "ls-tree", "-r", "-z", _commit(root, ref)).split(b"\0")[:-1]:
            about, _, name = os.fsdecode(entry).partition("\t")
            mode, kind, blob = about.split()
            if kind == "blob" and _within(path := os.path.normpath(os.path.join(copy, name)), copy):
                (links if mode == _LINK else self.waiting)[path] = blob
        # This is where the search for `.gitignore` files ends.
        os.makedirs(os.path.join(copy, ".git"))
        for path, target in self._contents(links):
            with suppress(OSError, ValueError):
                os.symlink(self.then(os.path.join(os.path.dirname(self.now(path)), os.fsdecode(target))), path)
        self._write([path for path in self.waiting if os.path.basename(path) in (*MANIFEST_NAMES, ".gitignore")])

    def now(self, path: str) -> str:
        """The path in the working tree for one in the copy."""
        return self.root + path[len(self.copy) :] if _within(path, self.copy) else path

    def then(self, path: str) -> str:
        """The path in the copy for one in the working tree. What lies outside the repository has only one version."""
        path = os.path.normpath(path)
        is_tracked = _within(path, self.root) and not _within(path, self.copy)
        return self.copy + path[len(self.root) :] if is_tracked else path

    def _contents(self, blobs: dict[str, str]) -> Iterator[tuple[str, bytes]]:
        """Each path with its bytes, once its folder is made. None lies behind a link that leaves the copy."""
        if not blobs:
            return
        stream = io.BytesIO(_git(self.root, "cat-file", "--batch", given="\n".join([*blobs.values(), ""]).encode()))
        for path in blobs:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise error("unreadable-file", f"git does not have the contents of `{path}`")
            content = stream.read(int(size) + 1)[:-1]
            if is_inside(path, self.copy):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                yield path, content

    def _write(self, paths: Sequence[str]) -> None:
        for path, content in self._contents({path: self.waiting.pop(path) for path in paths if path in self.waiting}):
            with open(path, "wb") as file:
                file.write(content)

    def fetch(self, path: str) -> None:
        """Copy a file or a folder, and the rest of the ruleset that it belongs to."""
        if "\0" in path:
            return
        self._write([os.path.realpath(path)])
        if os.path.exists(path) and (folder := enclosing_ruleset(path)):
            folder, suffixes = os.path.realpath(folder), (".rules", *documents.SUFFIXES)
            self._write([each for each in self.waiting if _within(each, folder) and suffix_of(each) in suffixes])

    def source(self, path: str, asked_at: Span = NOWHERE) -> Source:
        self._write([os.path.realpath(path)])
        self.sources.append(super().source(path, asked_at))
        return self.sources[-1]

    def find_parent(self, extends: ast.Extends, folder: str) -> str:
        path = self.then(path_from(self.now(folder), extends.target))
        self.fetch(path)
        if path != path_from(folder, extends.target) or os.path.isabs(extends.target):
            extends = ast.Extends(extends.span, path, extends.is_path)
        return super().find_parent(extends, folder)

    def name_for_user(self, source: Source) -> None:
        if _within(source.name, self.copy):
            source.name = f"{self.ref}:{os.path.relpath(self.now(source.name))}"

    def for_user(self, found: Diagnostic) -> Diagnostic:
        """A mistake that names the user's paths in place of the copy's."""
        self.name_for_user(found.span.source)
        root = os.path.relpath(self.root)
        start = f"{self.ref}:{'' if root == os.curdir else root + os.sep}"
        message, hint, *notes = [
            text.replace(self.copy + os.sep, start).replace(self.copy, start)
            for text in (found.message, found.hint, *found.notes)
        ]
        return found._replace(message=message, hint=hint, notes=tuple(notes))


def ruleset_at(ref: str, path: str) -> ast.Ruleset | None:
    """The ruleset that was at a path, with all that it extended, or None if there was none yet."""
    real = os.path.realpath(path)
    outside = error("unreadable-file", f"`{path}` is not in a git repository", hint=_INSTEAD)
    top = _git(real if os.path.isdir(real) else os.path.dirname(real), "rev-parse", "--show-toplevel", failure=outside)
    root = os.path.realpath(os.fsdecode(top.removesuffix(b"\n")))
    try:
        with tempfile.TemporaryDirectory(prefix="rulesc-") as temporary:
            snapshot = _Snapshot(root, ref, os.path.join(os.path.realpath(temporary), os.path.basename(root)))
            # A link in the repository is followed to where it led then.
            return _read(
                snapshot, snapshot.then(os.path.abspath(path) if _within(os.path.abspath(path), root) else real)
            )
    except OSError as failure:
        message = f"the files of `{ref}` cannot be copied to a temporary folder: {str(failure.strerror).lower()}"
        raise error("unwritable-file", message) from None


def _read(snapshot: _Snapshot, path: str) -> ast.Ruleset | None:
    snapshot.fetch(path)
    if not (manifest_in(path) or os.path.isfile(path)):
        return None
    try:
        ruleset = snapshot.ruleset(path)
    except RulesError as mistake:
        snapshot.diagnostics += mistake.diagnostics
    if errors := [snapshot.for_user(each) for each in snapshot.diagnostics if each.severity == "error"]:
        raise RulesError(*in_order(errors))
    for source in snapshot.sources:
        snapshot.name_for_user(source)
    return ruleset
