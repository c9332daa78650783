"""What each diagnostic code means. `rulesc explain`, the reference page and SARIF all read this one text."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from textwrap import fill, indent
from typing import NamedTuple

from rulesc.diagnostics import unknown

_LANGUAGES = {"rules": "text", "md": "markdown"}


class Explanation(NamedTuple):
    summary: str
    text: str
    wrong: Mapping[str, str]
    """By name, files that have the mistake."""
    right: Mapping[str, str]
    """The files that change to mend it."""
    severity: str = "error"
    command: str = "rulesc validate"
    """What shows the mistake, and `mended` what no longer does."""
    mended: str = ""


def _files(example: str | Mapping[str, str]) -> Mapping[str, str]:
    return {"game.rules": example} if isinstance(example, str) else example


@cache
def explanations() -> dict[str, Explanation]:
    entries = tomllib.loads(files("rulesc.output").joinpath("explanations.toml").read_text(encoding="utf-8"))
    return {
        code: Explanation(**{**entry, "wrong": _files(entry.get("wrong", {})), "right": _files(entry.get("right", {}))})
        for code, entry in sorted(entries.items())
    }


def _examples(entry: Explanation) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each heading with its blocks, as a caption and a text."""
    sections = []
    for heading, named, command in (("Wrong", entry.wrong, entry.command), ("Right", entry.right, entry.mended)):
        blocks = [
            ("" if list(entry.wrong) == ["game.rules"] == [name] else name, text.strip())
            for name, text in named.items()
        ]
        sections.append((heading, blocks + ([("", f"$ {command}")] if entry.mended else [])))
    return sections


def explain(code: str) -> str:
    if (entry := explanations().get(code)) is None:
        raise unknown(f"there is no code `{code}`", code, explanations(), hint="`rulesc explain` lists them all")
    parts = [f"{entry.severity}[{code}]: {entry.summary}", fill(entry.text, 100)]
    for heading, blocks in _examples(entry):
        parts += [f"{heading}:", *[indent(f"[{name}]\n{text}" if name else text, "    ") for name, text in blocks]]
    return "\n\n".join(parts)


def list_codes() -> str:
    widest = max(map(len, explanations()))
    return "\n".join(f"{code:<{widest}}  {entry.summary}" for code, entry in explanations().items())


def as_reference() -> str:
    """The body of the reference page, in Markdown."""
    entries = explanations().items()
    rows = [f"| [`{code}`](#{code}) | {entry.severity} | {entry.summary} |" for code, entry in entries]
    parts = ["\n".join(["| Code | Severity | Meaning |", "|---|---|---|", *rows])]
    for code, entry in entries:
        parts += [f"## {code}", fill(entry.text, 120)]
        for heading, blocks in _examples(entry):
            parts.append(f"{heading}:")
            for name, text in blocks:
                suffix = name.rpartition(".")[2] or "text"
                parts += [f"`{name}`"] * bool(name) + [f"```{_LANGUAGES.get(suffix, suffix)}\n{text}\n```"]
    return "\n\n".join(parts) + "\n"
