"""Reads YAML, and finds the place of a value in it. The library is slow to import, so that waits until it is needed."""

import re
from functools import lru_cache
from typing import Any

lazy from ruamel.yaml import YAML
lazy from ruamel.yaml.error import YAMLError
lazy from ruamel.yaml.scanner import Scanner

from rulesc import limits
from rulesc.diagnostics import Diagnostic, RulesError, clipped, error
from rulesc.loader.plain_data import DEEPEST, MOST_DUPLICATES, given_twice, integer, nests_too_deep
from rulesc.source import Path, Source, Span

_STANDARD_TAG = "tag:yaml.org,2002:"
_ADVICE = {
    "mapping values are not allowed": (
        "put a space after each key's colon, line up the entries of one level, and quote text that holds `: `"
    ),
    "could not find expected ':'": "write each entry as `name: value`, with a space after the colon",
    "\\t": "indent with spaces, since YAML allows no tabs there",
    "but found another document": "keep one document in a file, with no second `---`",
    "undefined alias": "text that starts with `*` goes in quotes",
    "'`'": "remove the ``` lines around the YAML, and put text that starts with ` in quotes",
}
_STRAY_SPACES = (
    r"^[ \xa0-]++"  # in the indentation
    r"|(?<![\t \xa0])[\t \xa0]++(?=#|$)"  # before a comment or the end of the line
    r"|(?<=[:,\[{-])[\t \xa0]++"  # after punctuation
)


def read(source: Source) -> Any:
    root, converter = _compose(source), _Converter(source)
    data = None if root is None else converter.convert(root, 0)
    if converter.duplicates:
        raise RulesError(*converter.duplicates[:MOST_DUPLICATES])
    return data


def _with_plain_spaces(text: str) -> str:
    """Tabs and non-breaking spaces that were typed or pasted between values are meant as spaces."""
    # What `rulesc compile` writes has them only inside its text.
    if text.startswith("kind: ruleset\n") or not re.search("[\t\xa0]", text):
        return text
    return re.sub(_STRAY_SPACES, lambda match: " " * len(match[0]), text, flags=re.MULTILINE)


def _refuse_huge(source: Source) -> None:
    text, hint = source.text, "write it as JSON, which may be larger"
    if len(text) > limits.YAML_CHARACTERS:
        limit = f"{limits.YAML_CHARACTERS:,} characters"
    elif len(re.findall(r"[,\[{]|[-?:]\s", text)) > limits.YAML_ENTRIES:
        limit = f"{limits.YAML_ENTRIES:,} entries"
    else:
        return
    raise error("limit", f"this file is past the limit of {limit} for YAML", Span(source, 0, 0), hint)


@lru_cache(maxsize=8)
def _compose(source: Source) -> Any:
    class ShallowScanner(Scanner):
        """Each open bracket slows the reading of all that is inside it."""

        def fetch_flow_collection_start(self, *arguments: Any, **named: Any) -> None:
            if self.flow_level >= limits.NESTING:
                raise nests_too_deep(Span(source, self.reader.index, self.reader.index + 1), limits.NESTING)
            super().fetch_flow_collection_start(*arguments, **named)

    _refuse_huge(source)
    reader = YAML(typ="safe", pure=True)
    reader.Scanner = ShallowScanner
    reader.composer.warn_double_anchors = False
    try:
        return reader.compose(_with_plain_spaces(source.text))
    except (YAMLError, AssertionError, ValueError, OverflowError) as failure:
        raise _not_yaml(source, failure) from None


def _not_yaml(source: Source, failure: Exception) -> RulesError:
    problem = getattr(failure, "problem", None) or "it holds something that YAML does not allow"
    hint = next((advice for sign, advice in _ADVICE.items() if sign in problem), "")
    mark = getattr(failure, "problem_mark", None)
    if "could not find" in problem or re.search("stream.end|end of stream", problem):
        # The mistake is where the unfinished entry starts, not where the library gave up.
        mark = getattr(failure, "context_mark", None) or mark
    at = mark.index if mark else getattr(failure, "position", 0)
    problem = re.sub(r"'?<block [a-z ]+>'?", "other indentation", problem)
    problem = re.sub(r"'?<stream end>'?|end of stream", "end of file", problem)
    problem = re.sub(r"'?<scalar>'?", "text", problem).removesuffix(" that cannot start any token")
    problem = problem.removeprefix("but ")
    return error("syntax", f"this is not valid YAML: {clipped(problem, 120)}", Span(source, at, at + 1), hint)


def _span(source: Source, node: Any) -> Span:
    return Span(source, node.start_mark.index, node.end_mark.index)


class _Converter:
    """Turns the library's nodes into plain data."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.duplicates: list[Diagnostic] = []
        self._seen: set[int] = set()
        self._repeated = 0

    def convert(self, node: Any, depth: int) -> Any:
        self._count(node)
        if depth > DEEPEST:
            raise nests_too_deep(_span(self.source, node))
        if not (tag := str(node.tag)).startswith(_STANDARD_TAG):
            hint = "text that starts with `!` goes in quotes"
            raise error("syntax", f"YAML takes `{clipped(tag)}` for a tag", _span(self.source, node), hint)
        if node.id == "sequence":
            return [self.convert(each, depth + 1) for each in node.value]
        if node.id == "mapping":
            return self._mapping(node, depth)
        match tag.removeprefix(_STANDARD_TAG):
            case "null":
                return None
            case "bool":
                return node.value.lower() in ("true", "yes", "on", "y")
            case "int":
                return integer(node.value)
        return node.value

    def _count(self, node: Any) -> None:
        """An alias is the same node met again. A long text counts as several values."""
        if id(node) in self._seen:
            self._repeated += 1 + len(node.value) // 100
        self._seen.add(id(node))
        if self._repeated > limits.YAML_ALIAS_VALUES:
            message = f"aliases repeat past the limit of {limits.YAML_ALIAS_VALUES:,} values"
            raise error("limit", message, _span(self.source, node))

    def _mapping(self, node: Any, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if key.id != "scalar":
                hint = "text that starts with `{` or `[` goes in quotes"
                raise error("syntax", "a key must be plain text", _span(self.source, key), hint)
            self._count(key)
            data = self.convert(value, depth + 1)
            parts = data if isinstance(data, list) else [data]
            if str(key.tag) == f"{_STANDARD_TAG}merge" and all(isinstance(each, dict) for each in parts):
                # Of the mappings that `<<` merges, the first wins.
                for each in reversed(parts):
                    merged.update(each)
            elif key.value in own:
                self.duplicates.append(given_twice(key.value, _span(self.source, key)))
            else:
                own[key.value] = data
        return {**merged, **own}


def locate(source: Source, path: Path, of_key: bool) -> Span:
    """The place of the value at a path, or of the nearest one around it."""
    key, node = None, _compose(source)
    if node is None:
        return Span(source, 0, 0)
    for step in path:
        if node.id == "sequence" and isinstance(step, int) and step < len(node.value):
            key, node = None, node.value[step]
        elif node.id == "mapping" and (entry := next((pair for pair in node.value if pair[0].value == step), None)):
            key, node = entry
        else:
            break
    # An empty value has no text to mark.
    return _span(source, key if key and (of_key or not node.value) else node)
