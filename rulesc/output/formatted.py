"""Writes a rules file in the one style, keeping its line breaks, spellings and comments."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rulesc.diagnostics import RulesError, error
from rulesc.output.aligned import aligned_lines
from rulesc.output.formatted_code import CLOSERS, OPENERS, Layout
from rulesc.output.grids import pad, width
from rulesc.source import Source, Span, typed
from rulesc.syntax import ast
from rulesc.syntax.grids import is_header_rule, markdown_cells
from rulesc.syntax.lines import Line, Word, written_lines
from rulesc.syntax.parser import parse_file
from rulesc.syntax.stored import to_data

_INDENT = "  "
_BOM = "\ufeff"
# A sentence still lines up with its neighbours, and only a paragraph sticks out.
_WIDEST_CELL = 100


def formatted(text: str, name: str = "<text>") -> str:
    """The text of a file, which keeps its byte order mark and its first kind of line ending. Raises on bad syntax."""
    source = Source(name, re.sub(r"\r\n?", "\n", text.removeprefix(_BOM)))
    declarations, mistakes = parse_file(source)
    if mistakes:
        raise RulesError(*mistakes)
    lines = _with_comments(_laid_out(written_lines(source, declarations)))
    result = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")
    result += "\n" if result else ""
    if result != source.text:
        _check_meaning(source, declarations, result)
    ending = re.search(r"\r\n?|\n", text)
    return (_BOM if text.startswith(_BOM) else "") + result.replace("\n", ending[0] if ending else "\n")


def _meaning(node: ast.Declaration) -> object:
    return (node.target, node.is_path) if isinstance(node, ast.Extends) else (to_data([node]), node.doc, node.allow)


def _check_meaning(source: Source, before: Sequence[ast.Declaration], result: str) -> None:
    after, mistakes = parse_file(Source(source.name, result))
    changed = [old.span for old, new in zip(before, after, strict=False) if _meaning(old) != _meaning(new)]
    if changed or mistakes or len(before) != len(after):
        span = source.line(changed[0].line) if changed else Span(source, 0, 0)
        hint = "look for unusual spacing or an invisible character, and tidy that by hand"
        raise error("syntax", "this cannot be formatted without changing its meaning", span, hint)


def _laid_out(lines: Sequence[Line]) -> Iterator[tuple[str, str]]:
    """The text of each line, and any comment that follows its code."""
    layout = Layout()
    waiting: list[str] = []
    """The comments and blank lines since the latest code. They are indented like the code that follows."""
    latest: list[Word] = []
    for line in lines:
        if not line.words:
            if line.comment or waiting or not latest or latest[-1].kind not in OPENERS:
                waiting.append(line.comment)
            continue
        first = line.words[0]
        level = layout.level_of(first)
        if not first.after and latest and (latest[0].kind == "}" or latest[-1].kind == "ROWS"):
            yield "", ""
        # A blank line after a comment stays, or an `# allow:` would start to apply.
        if first.kind in CLOSERS and not any(waiting):
            waiting = []
        yield from ((each and _INDENT * (level + (first.kind in CLOSERS)) + each, "") for each in waiting)
        code = layout.text_of(line.words)
        for word in line.words:
            if word.kind == "ROWS":
                code = code.replace(word.span.text, _table(word))
        yield _INDENT * level + code, line.comment
        waiting, latest = [], line.words
    yield from ((each, "") for each in waiting)


def _with_comments(lines: Iterable[tuple[str, str]]) -> Iterator[str]:
    """The comments of neighbouring lines stand under one another."""
    for is_aligned, group in groupby(lines, lambda line: bool(line[1]) and "\n" not in line[0]):
        neighbours = list(group)
        column = max(width(code) for code, _ in neighbours) if is_aligned else 0
        yield from (_commented(pad(code, column), comment) for code, comment in neighbours)


def _commented(code: str, comment: str) -> str:
    return f"{code}  {comment}" if comment else code


def _table(rows: Word) -> str:
    """The rows with their braces."""
    lines = [line.strip() for line in rows.span.text[1:-1].split("\n")]
    places = [place for place, line in enumerate(lines) if line and not line.startswith("#")]
    if rows.declaration.allow and (places[0] == 0 or places[-1] == len(lines) - 1):
        # Moving a row away from a brace could take it away from the comment that silences its warning.
        return rows.span.text
    opening = lines.pop(0) if lines[0].startswith("#") else ""
    places = [place - bool(opening) for place in places]
    rule_at = places.pop(1) if len(places) > 1 and is_header_rule(lines[places[1]]) else None
    cells, comments = zip(*[_row(lines[place]) for place in places], strict=True)
    header, rule, *others = aligned_lines(cells, _WIDEST_CELL)
    for place, row, comment in zip(places, [header, *others], comments, strict=True):
        lines[place] = _commented(row, comment)
    if rule_at is None:
        lines.insert(places[0] + 1, rule)
    else:
        lines[rule_at] = _with_colons(rule, _row(lines[rule_at])[0])
    body = "\n".join(line and _INDENT + line for line in lines).lstrip("\n")
    return f"{_commented('{', opening)}\n{body.rstrip()}\n}}"


def _row(line: str) -> tuple[list[str], str]:
    """The cells as they are spelled, and the comment after them."""
    cells = markdown_cells(line, typed(line))
    _, mark, comment = line[cells[-1].span.end if cells else 0 :].partition("#")
    return [cell.span.text for cell in cells] or [""], mark + comment


def _with_colons(rule: str, written: Sequence[str]) -> str:
    """Keeps the marks that align a column where the table is pasted into Markdown."""
    columns = rule.strip("|").split("|")
    for place, (dashes, marks) in enumerate(zip(columns, written, strict=False)):
        columns[place] = (":" if marks.startswith(":") else "-") + dashes[2:] + (":" if marks.endswith(":") else "-")
    return f"|{'|'.join(columns)}|"
