"""Reads the tables and running text of Markdown."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from rulesc.books.html_pages import HIDDEN, around, html_grids, without_tags
from rulesc.books.model import Grid
from rulesc.source import Source, Span
from rulesc.syntax import ast
from rulesc.syntax.grids import is_header_rule

_CELL = re.compile(r"[^\S\n]*+((?:[^|\\]++|\\.?)*+)(\||$)")
_MARKUP = re.compile(r"[*_`<&\\]|~~|\]\(")
_SIMPLE_LINK = re.compile(r"(?<![!\\])\[([^\[\]`]*)\]\([^()\s]*\)")
_SIMPLE_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3}|_{1,3})(?![\s*_])([^*_`]*[^\s*_`\\])\1(?![\w*])")
_CODE_OR_HIDDEN = re.compile(rf"{HIDDEN.pattern}|`[^`\n]*`", HIDDEN.flags)


def _line(state: StateBlock, number: int) -> tuple[int, int]:
    """Without its indentation, and the marks of the lists and quotes that it is in."""
    return state.bMarks[number] + state.tShift[number], state.eMarks[number]


def _starts_block(line: str) -> bool:
    return line.startswith(("#", ">", "```", "<!--"))


def _table_rule(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """The library's own rule forgets where cells stand, and makes three tokens of each, which is too slow."""

    def text(number: int) -> str:
        return (
            state.src[slice(*_line(state, number))] if number < end and state.sCount[number] >= state.blkIndent else ""
        )

    if "|" not in text(first) or "|" not in text(first + 1) or not is_header_rule(text(first + 1)):
        return False
    if not silent:
        last = first + 2
        # A line without a pipe ends the table, unless it is a cell's text that spilt over between two rows.
        while ("|" in text(last) or (text(last) and text(last + 1).startswith("|"))) and not _starts_block(text(last)):
            if "---" in text(last + 1) and is_header_rule(text(last + 1)) and "|" in text(last + 1):
                break
            last += 1
        token = state.push("table", "table", 0)
        token.map, state.line = [first, last], last
        token.meta["lines"] = [_line(state, number) for number in (first, *range(first + 2, last))]
    return True


@cache
def _parsers() -> tuple[MarkdownIt, MarkdownIt]:
    """One for blocks alone, since running text need not be parsed, and one for the text of a cell."""
    blocks = MarkdownIt("commonmark").disable(["normalize", "inline", "text_join"])
    blocks.block.ruler.before("lheading", "rows", _table_rule, {"alt": ["paragraph", "reference"]})
    return blocks, MarkdownIt("commonmark").enable("strikethrough")


@lru_cache(maxsize=4096)
def plain_text(markdown: str) -> str:
    if _MARKUP.search(markdown):
        # Most cells have only marks that are quicker to take off than to parse.
        simple = _SIMPLE_EMPHASIS.sub(r"\2", _SIMPLE_LINK.sub(r"\1", markdown))
        if re.search(r"[*_`\\]|~~|\]\(", simple):
            return without_tags(_parsers()[1].renderInline(markdown.replace("\\|", "|")))
        return without_tags(simple)
    return " ".join(markdown.split())


def _cells(source: Source, start: int, end: int) -> list[ast.Cell]:
    cells = []
    for match in _CELL.finditer(source.text, start + source.text.startswith("|", start), end):
        text, at = match[1].rstrip(), match.start(1)
        if text or match[2]:
            cells.append(ast.Cell(Span(source, at, at + len(text)), plain_text(text)))
    return cells


def _span(source: Source, token: Token) -> Span:
    first, last = token.map or (0, 1)
    return source.line(first + 1).to(source.line(last))


def _is_code(token: Token) -> bool:
    """After an empty line, the indented rows of an HTML table pass for code."""
    return token.type == "fence" or (
        token.type == "code_block" and not re.match(r"(?i)\s*(</?(t[rdhbf]|cap)|</table)", token.content)
    )


def _html_tables(prose: list[Span]) -> Iterator[Span]:
    """From each outermost `<table>` to its end, over any empty lines."""
    depth, start = 0, 0
    for span in prose:
        for tag in re.finditer(r"(?i)`[^`\n]*`|<(/?)table\b[^<>]*>", span.text):
            if tag[1] == "":
                depth, start = depth + 1, start if depth else span.start + tag.start()
            elif tag[1] and depth and not (depth := depth - 1):
                yield Span(span.source, start, span.start + tag.end())
    if depth:
        yield Span(prose[-1].source, start, prose[-1].end)


def read_markdown(source: Source) -> tuple[list[Grid], list[Span]]:
    """Its grids and its prose."""
    tokens = _parsers()[0].parse(source.text.replace("\r\n", " \n"))
    code = [(span.start, span.end) for span in (_span(source, token) for token in tokens if _is_code(token))]
    hidden = [
        (span.start + match.start(), span.start + match.end())
        for span in around(source, code)
        for match in _CODE_OR_HIDDEN.finditer(span.text)
        if not match[0].startswith("`")
    ]
    prose = around(source, code + hidden)
    grids = [grid for region in _html_tables(prose) for grid in html_grids(region)]
    titles = [(-1, "")]
    for position, token in enumerate(tokens):
        if token.type == "table":
            lines = token.meta["lines"]
            rows = [_cells(source, *line) for line in lines]
            grids.append(Grid("", Span(source, lines[0][0], lines[-1][1]), rows))
        elif token.type == "inline" and (tokens[position - 1].type == "heading_open" or _is_caption(tokens, position)):
            titles.append((_span(source, token).start, token.content))
    for grid in grids:
        grid.title = grid.title or plain_text(titles[bisect_right(titles, (grid.span.start, "")) - 1][1])
    shown = [grid for grid in grids if not _is_within(grid.span.start, hidden)]
    return sorted(shown, key=lambda grid: grid.span.start), prose


def _is_within(at: int, stretches: list[tuple[int, int]]) -> bool:
    position = bisect_right(stretches, (at, at))
    return position > 0 and at < stretches[position - 1][1]


def _is_caption(tokens: list[Token], position: int) -> bool:
    """A line in bold just above a table."""
    is_above = position + 2 < len(tokens) and tokens[position + 2].type in ("table", "html_block")
    return is_above and bool(re.fullmatch(r"\*\*[^*\n]{1,80}\*\*|Table\b.{1,80}", tokens[position].content))
