"""Finds the files to validate under a folder."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

lazy from pathspec import GitIgnoreSpec

from rulesc.diagnostics import RulesError
from rulesc.loader.files import read_source

type Ignores = list[tuple[str, GitIgnoreSpec]]
"""Each `.gitignore` that applies, with its folder, the outermost first."""

_INSTALLED = ("node_modules", "__pycache__", "site-packages")


def _own_ignores(folder: str) -> Ignores:
    try:
        lines = read_source(os.path.join(folder, ".gitignore")).text.splitlines()
    except RulesError:
        return []
    patterns: list[Any] = []
    for line in lines:
        # Git passes over a pattern that it cannot read, and keeps the others.
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return [(os.path.abspath(folder), GitIgnoreSpec(patterns))]


def _inherited_ignores(folder: str) -> Ignores:
    """Those of the folders above, up to the root of the repository."""
    found: Ignores = []
    at = os.path.abspath(folder)
    while not os.path.exists(os.path.join(at, ".git")):
        if os.path.dirname(at) == at:
            return []
        at = os.path.dirname(at)
        found = _own_ignores(at) + found
    # A folder that is asked for by name is checked even if git ignores it.
    return [] if _is_ignored(folder, found, "/") else found


def _is_ignored(path: str, ignores: Ignores, suffix: str = "") -> bool:
    for home, spec in reversed(ignores):
        verdict = spec.check_file(os.path.relpath(path, home).replace(os.sep, "/") + suffix).include
        if verdict is not None:
            return verdict
    return False


def walk(folder: str, ignores: Ignores | None = None) -> Iterator[str]:
    """Files in a stable order, without what is hidden, ignored by git, installed or behind a link to a folder."""
    ignores = (_inherited_ignores(folder) if ignores is None else ignores) + _own_ignores(folder)
    with suppress(OSError):
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            path = os.path.normpath(entry.path)
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                is_installed = entry.name in _INSTALLED or os.path.exists(os.path.join(path, "pyvenv.cfg"))
                if not is_installed and not _is_ignored(path, ignores, "/"):
                    yield from walk(path, ignores)
            elif entry.is_file() and not _is_ignored(path, ignores):
                yield path
