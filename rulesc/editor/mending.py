"""Finishes a half-typed declaration, so that the checker can say what is in scope at the cursor."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from rulesc.diagnostics import RulesError
from rulesc.source import Source, typed
from rulesc.syntax.lexer import Passage
from rulesc.syntax.parser import DECLARATION_START, parse_file, tokens

_MOST_TRIES = 48
_ENDINGS = {
    "(": [")"],
    "[": ["]"],
    "{": ["\n}", "\n0\n}", " = 0\n}"],
    "if": [" then 0 else 0", ""],
    "then": [" else 0"],
    "match": [" { _ -> 0 }"],
    "arms": ["\n}", " -> 0\n}"],
}


def mended(text: str, cursor: int) -> str:
    """A text that is the same up to the cursor, and in which the declaration there parses if that can be managed."""
    starts = [match.start("start") for match in re.finditer(DECLARATION_START, text)]
    start = max([each for each in starts if each < cursor], default=0)
    end = min([each for each in starts if each >= cursor], default=len(text))
    head = text[start:cursor]
    for tail in islice(_tails(head, text[cursor:end]), _MOST_TRIES):
        if not parse_file(Source("", head + tail))[1]:
            return f"{text[:cursor]}{tail}\n{text[end:]}"
    return text


def _tails(head: str, written: str) -> Iterator[str]:
    """What is written comes first, since a sheet's later lines define names too."""
    yield written
    unfinished = _unfinished(head)
    endings = [_ENDINGS[each] for each in reversed(unfinished)]
    later_lines = "".join(written.partition("\n")[1:])
    for depth in range(min(len(endings), 6) + 1):
        yield "".join([each[0] for each in endings[:depth]]) + later_lines
    for last in ("", " = 0", ": true"):
        for chosen in islice(product(*endings), _MOST_TRIES // 4):
            yield "".join(chosen) + last


def _unfinished(head: str) -> list[str]:
    """The brackets and keywords that still wait for their other half, the outermost first."""
    waiting: list[str] = []
    with suppress(RulesError):
        for token in tokens(Passage(head, typed(head), True)):
            word, latest = token.span.text, waiting[-1] if waiting else ""
            if (latest, word) in (("if", "then"), ("match", "{")):
                waiting[-1] = "then" if word == "then" else "arms"
            elif (latest, word) == ("then", "else"):
                waiting.pop()
            elif word in ("(", "[", "{") or token.kind in ("if", "match"):
                waiting.append(word)
            elif word in (")", "]", "}"):
                while waiting and waiting.pop() in ("if", "then", "match"):
                    pass
    return waiting
