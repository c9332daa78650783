"""A file as it is written: its lines of tokens, with the comments and blank lines that the parser passes over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from rulesc.source import Source, Span
from rulesc.syntax import ast
from rulesc.syntax.lexer import Passage
from rulesc.syntax.parser import tokens


class Word(NamedTuple):
    """A token or a `;`, in its own spelling."""

    kind: str
    span: Span
    after: str
    """The kind of the token before it, which is BREAK where a line break ends something, and empty at the start."""
    declaration: ast.Declaration


@dataclass
class Line:
    """With no words and no comment, it is blank. The rows of a table are one word."""

    words: list[Word] = field(default_factory=list)
    comment: str = ""


def written_lines(source: Source, declarations: Sequence[ast.Declaration]) -> list[Line]:
    """The lines of a file that parsed without a mistake."""
    lines = [Line()]
    end = 0

    def read_gap(stop: int, declaration: ast.Declaration | None) -> None:
        for match in re.compile(r"#.*|[;\n]").finditer(source.text, end, stop):
            if match[0] == "\n":
                lines.append(Line())
            elif match[0] != ";":
                lines[-1].comment = match[0].rstrip()
            elif declaration:
                lines[-1].words.append(Word(";", Span(source, *match.span()), ";", declaration))

    starts = [source.line(each.span.line).start for each in declarations]
    latest = None
    for declaration, (start, stop) in zip(declarations, pairwise([*starts, len(source.text)]), strict=True):
        span, after = Span(source, start, stop), ""
        for token in tokens(Passage(span.text, span, True)):
            if token.kind != "BREAK":
                read_gap(token.span.start, latest)
                lines[-1].words.append(Word(token.kind, token.span, after, declaration))
                end, latest = token.span.end, declaration
            after = token.kind
    read_gap(len(source.text), latest)
    return lines
