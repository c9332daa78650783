"""Says what each stretch of a rules file is, so that it can be coloured. Any text will do, however half-typed."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from rulesc.diagnostics import RulesError
from rulesc.source import typed
from rulesc.syntax.grids import is_header_rule, markdown_cells
from rulesc.syntax.lexer import DEFINING, Passage, Token
from rulesc.syntax.parser import BLANK, DECLARATION_START, tokens

Kind = Literal["comment", "keyword", "dice", "number", "text", "declaration", "name", "header", "row"]

_KINDS: dict[str, Kind] = {"DICE": "dice", "MORE_DICE": "dice", "LABEL": "dice", "NUMBER": "number", "TEXT": "text"}
_UNREADABLE = re.compile(r'(?P<text>"[^\r\n]*)|(?P<dice>[0-9]*[dD][0-9,]+)|(?P<number>[0-9][0-9,]*)|(?s:.)')
_COMMENT = re.compile(r"#[^\r\n]*")


class Highlight(NamedTuple):
    """`text[start:end]` is of this kind. A `declaration` is the name being defined, and a `name` any other."""

    start: int
    end: int
    kind: Kind


def highlight(text: str) -> list[Highlight]:
    """The stretches of a file or an expression, in order. None is empty, overlaps another or crosses a line."""
    # A space in place of a BOM lets the first declaration be found, and moves nothing.
    text = re.sub("^\ufeff", " ", text)
    # Each declaration is read on its own, so that an open bracket or quote spoils no other.
    starts = {match.start("start") for match in re.finditer(DECLARATION_START, text)}
    return [
        Highlight(start + each.start, start + each.end, each.kind)
        for start, end in pairwise(sorted({0, *starts, len(text)}))
        for each in _passage(text[start:end], start in starts)
    ]


def _passage(text: str, is_declaration: bool) -> Iterator[Highlight]:
    """Where the lexer gives up, this steps over the trouble and starts it again."""
    at, is_table = 0, False
    while at < len(text):
        offset, rest, previous = at, text[at:], ""
        try:
            for token in tokens(Passage(rest, typed(rest), is_declaration and not offset)):
                if token.kind == "BREAK":
                    continue
                start, end = offset + token.span.start, offset + token.span.end
                yield from _comments(text, at, start)
                if token.kind == "ROWS":
                    yield from _rows(text, start + 1, end - 1)
                elif kind := _kind(token, previous):
                    yield Highlight(start + len(text[start:end]) - len(text[start:end].lstrip()), end, kind)
                at, previous, is_table = end, token.kind, is_table or token.kind == "table"
        except RulesError:
            pass
        blank = re.compile(BLANK).match(text, at)
        assert blank
        yield from _comments(text, at, blank.end())
        if not (trouble := _UNREADABLE.match(text, blank.end())):
            return
        if is_table and trouble[0] == "{":
            yield from _rows(text, trouble.end(), len(text))
            return
        if trouble.lastgroup:
            yield Highlight(*trouble.span(), _KINDS[trouble.lastgroup.upper()])
        at = trouble.end()


def _kind(token: Token, previous: str) -> Kind | None:
    if token.kind == "NAME":
        return "declaration" if previous in DEFINING else "name"
    is_word = token.kind[0].isascii() and token.kind[0].islower()
    return "keyword" if is_word else _KINDS.get(token.kind)


def _comments(text: str, start: int, end: int) -> Iterator[Highlight]:
    return (Highlight(*match.span(), "comment") for match in _COMMENT.finditer(text, start, end))


def _rows(text: str, start: int, end: int) -> Iterator[Highlight]:
    """The cells of a table. The first of each row is its name or key."""
    is_header = True
    for line in re.compile(r"[^\r\n]+").finditer(text, start, end):
        is_row = "|" in line[0] and not line[0].lstrip().startswith("#") and not is_header_rule(line[0])
        cells = markdown_cells(line[0], typed(line[0])) if is_row else []
        for position, cell in enumerate(cells):
            if kind := cell.text and ("header" if is_header else _cell_kind(cell.text) if position else "row"):
                yield Highlight(line.start() + cell.span.start, line.start() + cell.span.end, kind)
        is_header &= not cells
        yield from _comments(text, line.start() + (cells[-1].span.end if cells else 0), line.end())


def _cell_kind(text: str) -> Kind:
    if re.fullmatch(r"[-+−–]?[0-9][0-9,./]*%?", text):
        return "number"
    return "dice" if re.fullmatch(r"[0-9]*[dD][0-9%F]\S*(?: *[-+−–] *[0-9dD]+)*", text) else "text"
