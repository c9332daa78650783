"""Comments that mean something: documentation, and `# allow: code`, which silences a warning."""

import re
from functools import lru_cache

from rulesc.source import Source, Span

_ALLOW = r"#\s*allow:?\s+([a-z]+(?:-[a-z]+)+(?:\s*,\s*[a-z]+(?:-[a-z]+)+)*)"


def _codes(text: str) -> list[str]:
    return [code.strip() for codes in re.findall(_ALLOW, text) for code in codes.split(",")] if "allow" in text else []


def _comments_above(span: Span) -> list[str]:
    lines = []
    for number in range(span.line - 1, 0, -1):
        if not (line := span.source.line(number).text.strip()).startswith("#"):
            break
        lines.append(line)
    return lines[::-1]


def documentation(span: Span) -> str:
    """The comment right above a declaration."""
    return "\n".join(line.lstrip("#").removeprefix(" ") for line in _comments_above(span) if not _codes(line))


def allowed_at(span: Span) -> list[str]:
    """The warnings silenced on the line where a span starts, by a comment on it or right above it."""
    return sorted(_allowed_on(span.source, span.line))


# A line may have many warnings, and they are asked about in order.
@lru_cache(maxsize=1)
def _allowed_on(source: Source, number: int) -> frozenset[str]:
    line = source.line(number)
    return frozenset(_codes("\n".join([*_comments_above(line), line.text])))


@lru_cache(maxsize=1)
def _silences_any(source: Source) -> bool:
    return "allow" in source.text


def allowed_in(span: Span) -> list[str]:
    """The warnings silenced anywhere in a declaration."""
    if not _silences_any(span.source):
        return []
    return sorted({*allowed_at(span), *_codes(span.text + span.source.line(span.source.position(span.end)[0]).text)})
