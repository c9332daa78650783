"""Reads JSON, and finds the place of a value in it."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from rulesc.diagnostics import RulesError, error
from rulesc.loader.plain_data import DEEPEST, MOST_DUPLICATES, given_twice, integer, nests_too_deep
from rulesc.source import Path, Source, Span

_STRING = r'"(?:[^"\\]|\\.)*+"'
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_SKIPPER = json.JSONDecoder(parse_int=str, parse_float=str)


def read(source: Source) -> Any:
    repeats = []

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            repeats.append(found)
        return found

    try:
        data = json.loads(
            source.text, parse_float=str, parse_int=integer, parse_constant=str, object_pairs_hook=as_object
        )
    except json.JSONDecodeError as failure:
        raise _not_json(source, failure) from None
    if _is_too_deep(data):
        raise nests_too_deep(Span(source, 0, 0))
    if repeats:
        keys = islice(_repeated_keys(source), MOST_DUPLICATES)
        raise RulesError(*[given_twice(json.loads(key.text), key) for key in keys])
    return data


def _not_json(source: Source, failure: json.JSONDecodeError) -> RulesError:
    at, text = failure.pos, source.text
    # Newer Pythons point at a spare comma, and older ones at the bracket after it.
    if text[at : at + 1] in ("]", "}") and (before := text[:at].rstrip()).endswith(","):
        at = len(before) - 1
    found = text[at : at + 1]
    if not text.strip():
        problem = "the file is empty"
    elif re.match(r",\s*[\]}]", text[at:]):
        problem = "no comma may follow the last entry"
    elif found in ("/", "#"):
        problem = "it allows no comments"
    elif found in ("'", "‘", "’", "“", "”", "„"):
        problem = 'text goes in straight double quotes, as in "Wren"'
    elif found.isspace() and not found.isascii():
        problem = "this is a non-breaking or other special space, where only a plain one may stand"
    else:
        problem = failure.msg.lower().removesuffix(" at").removesuffix(" starting")
    return error("syntax", f"this is not valid JSON: {problem}", Span(source, at, at + 1))


def _is_too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(DEEPEST):
        inner: list[Any] = []
        for value in level:
            if isinstance(value, dict | list):
                inner += value.values() if isinstance(value, dict) else value
        if not (level := inner):
            return False
    return True


def _repeated_keys(source: Source) -> Iterator[Span]:
    open_objects: list[set[str]] = []
    for token in re.finditer(rf"({_STRING})(\s*:)?|[{{}}]", source.text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            if (key := json.loads(token[1])) in open_objects[-1]:
                yield Span(source, *token.span(1))
            open_objects[-1].add(key)


def _value_after(source: Source, at: int) -> Span | None:
    """The next key or value, unless a bracket closes first."""
    gap = _BETWEEN_VALUES.match(source.text, at)
    assert gap
    if source.text[gap.end()] in "]}":
        return None
    return Span(source, gap.end(), _SKIPPER.raw_decode(source.text, gap.end())[1])


@lru_cache(maxsize=256)
def _entries(source: Source, start: int) -> dict[str | int, tuple[Span, Span]]:
    """The places of the keys and values of the object or list at `start`. In a list, a value stands for its key."""
    parts, at = [], start + 1
    while source.text[start] in "[{" and (part := _value_after(source, at)):
        parts.append(part)
        at = part.end
    if source.text[start] == "{":
        return {json.loads(key.text): (key, value) for key, value in zip(parts[::2], parts[1::2], strict=True)}
    return {position: (part, part) for position, part in enumerate(parts)}


@lru_cache(maxsize=8)
def _root(source: Source) -> Span:
    return Span(source, len(source.text) - len(source.text.lstrip()), len(source.text.rstrip()))


def locate(source: Source, path: Path, of_key: bool) -> Span:
    """The place of the value at a path, or of the nearest one around it."""
    key = value = _root(source)
    for step in path:
        if not (entry := _entries(source, value.start).get(step)):
            break
        key, value = entry
    return key if of_key else value
