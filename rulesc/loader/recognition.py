"""Tells sheets, compiled rulesets and manifests from the other YAML and JSON in a repository, without parsing those."""

import os
import re
from collections.abc import Collection
from difflib import get_close_matches

from rulesc import limits
from rulesc.loader.documents import SUFFIXES
from rulesc.loader.files import suffix_of
from rulesc.loader.rulesets import manifest_in, member_files, shipped_names

_SPACE = r"[^\S\n]*+"


def _text(path: str) -> str:
    """Only to search for keys: a file of ours that is too large or in another encoding must be found, to be refused."""
    try:
        with open(path, "rb") as file:
            return file.read(limits.FILE_BYTES).decode("utf-8-sig", "ignore").replace("\0", "")
    except OSError:
        return ""


def _values(key: str, text: str) -> list[str]:
    """What follows a key, in JSON or in either style of YAML."""
    if key not in text.lower():
        return []
    entry = rf"""(?im)(?:^|[{{,]){_SPACE}["']?{key}["']?{_SPACE}:{_SPACE}["']?([^\r\n"'#,}}]{{0,500}})"""
    return [value.strip() for value in re.findall(entry, text)]


def _looks_compiled(text: str) -> bool:
    return "ruleset" in _values("kind", text) and bool(_values("layers", text) or _values("language", text))


def is_our_manifest(path: str) -> bool:
    """Some linters have a `ruleset.yaml` too."""
    text = _text(path)
    has_our_keys = _values("name", text) and any(value[:1].isdigit() for value in _values("language", text))
    return bool(has_our_keys or member_files(os.path.dirname(path) or os.curdir)[0])


def is_our_document(path: str, known: Collection[str]) -> bool:
    """Whether a file may be a compiled ruleset or a sheet. `known` names the rulesets found near it."""
    text = _text(path)
    if _looks_compiled(text):
        return True
    named = set(_values("ruleset", text)[:20])
    if named and _values("sheet", text):
        return True
    return any(_may_be_ruleset(each, os.path.dirname(path), known) for each in named if each)


def _may_be_ruleset(wanted: str, beside: str, known: Collection[str]) -> bool:
    """Other tools have a `ruleset:` setting too. A mistyped or stale name of ours still counts, to be reported."""
    path, suffix = os.path.join(beside, wanted.replace("\\", "/")), suffix_of(wanted)
    if suffix in SUFFIXES:
        return os.path.isfile(path) and _looks_compiled(_text(path))
    if os.path.isdir(path):
        return bool(manifest_in(path))
    if suffix == ".rules" or (not suffix and wanted.startswith(".")):
        return True
    return bool(get_close_matches(os.path.basename(path).lower(), [*shipped_names(), *known], 1, 0.75))
