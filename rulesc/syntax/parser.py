"""Parses expressions and files with the Lark grammar."""

import marshal
import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from unicodedata import normalize
lazy from difflib import get_close_matches

from rulesc import limits
from rulesc.diagnostics import Diagnostic, RulesError, error, too_deep
from rulesc.source import Source, Span
from rulesc.storage import cached, shipped_text
from rulesc.syntax import ast, lalr
from rulesc.syntax.builder import Builder
from rulesc.syntax.comments import allowed_in, documentation
from rulesc.syntax.lexer import DEFINING, RESERVED, Lexer, Passage, Token
lazy from rulesc.syntax.grammar import analyse
lazy from rulesc.syntax.mistakes import explain

# Where a declaration starts. A field or a local name may be called `table` or `modifier`, but no name follows it.
DECLARATION_START = (
    rf"(?m)^[^\S\n]*(?P<start>(?:override[^\S\n]+)?(?:{'|'.join(DEFINING)})[^\S\n]+"
    rf"(?!(?:{'|'.join(sorted(RESERVED))}|mod|x)\b[^\S\n]+[^\s(={{])(?P<name>[^\W\d][^\s(){{:=#]*)|(?:expect|extends)\b(?![^\S\n]*:))"
)
_DEFINITION = r"(?m)^(?:override +)?([^\W\d]+) +([^\W\d]\w*) *[({=]"
# Close enough to count a file's tokens before any time goes into parsing them.
_TOKEN = r"""(?m)^[ \t]*+\|.*|#.*|"[^"\n]*+"?|(\w+|\S)"""
BLANK = r"(?:\s|[\u200b\ufeff]|#[^\n]*)*+"


_BUILDER = Builder()
_BUILDERS = {name: getattr(_BUILDER, name) for name in vars(Builder) if not name.startswith("_")}


def _analyse() -> bytes:
    return marshal.dumps(tuple(analyse()))


@cache
def _machinery() -> tuple[lalr.Tables, Lexer]:
    tables = lalr.Tables(*marshal.loads(cached(f"grammar {shipped_text('grammars', 'rules.lark')}", _analyse)))
    return tables, Lexer(tables.literals, tables.patterns)


def tokens(passage: Passage) -> Iterator[Token]:
    return _machinery()[1].tokens(passage)


def _parse(passage: Passage, start: str) -> Any:
    tables, lexer = _machinery()
    try:
        node = lalr.parse(tables, start, lexer.tokens(passage), _BUILDERS)
    except lalr.Unexpected as failure:
        raise explain(tables, start, lexer, passage, failure.token) from None
    except RecursionError:
        raise too_deep(passage.origin) from None
    # Each level of the tree takes a character at least.
    if len(passage.text) > 4 * limits.NESTING:
        check_depth(node)
    return node


def check_depth(root: ast.Node) -> None:
    # A bracket adds a few levels to the tree, and a sign or a `.` adds one with no bracket.
    level = [root]
    for _ in range(4 * limits.NESTING):
        if not (level := [child for node in level for child in ast.children(node)]):
            return
    raise error("limit", f"this nests past the limit of {limits.NESTING} deep", level[0].span)


def parse_expression(text: str, origin: Span) -> ast.Expression:
    if len(text) > limits.EXPRESSION_CHARACTERS:
        raise error("limit", f"this is past the limit of {limits.EXPRESSION_CHARACTERS:,} characters", origin)
    node: ast.Expression = _parse(Passage(text, origin), "lines")
    return node


def parse_type(text: str, origin: Span) -> ast.TypeName:
    node: ast.TypeName = _parse(Passage(text, origin), "type")
    return node


def parse_file(source: Source) -> tuple[list[ast.Declaration], list[Diagnostic]]:
    """The declarations of a file and its syntax errors. A definition with an error is kept as `Broken`."""
    if len(source.text) > limits.FILE_TOKENS and sum(map(bool, re.findall(_TOKEN, source.text))) > limits.FILE_TOKENS:
        message = f"this file is past the limit of {limits.FILE_TOKENS:,} names, numbers and signs outside its tables"
        raise error("limit", message, Span(source, 0, 0), "split it into several files")
    text = source.text
    starts = {match.start("start"): match for match in re.finditer(DECLARATION_START, text)}
    blank = re.match(BLANK, text)
    first = blank.end() if blank else 0
    declarations: list[ast.Declaration] = []
    diagnostics: list[Diagnostic] = []
    cuts = sorted({first, *starts, len(text)})
    position = 0
    while position < len(cuts) - 1:
        span = Span(source, cuts[position], cuts[position + 1])
        position += 1
        try:
            declaration = _declaration(span)
        except RulesError as mistake:
            if not (longer := _with_indented_lines(source, cuts, position)):
                if misspelled := _misspelled_starts(span):
                    cuts[position:position] = misspelled
                    position -= 1
                    continue
                diagnostics += mistake.diagnostics
                declarations += _salvage(span, starts.get(span.start))
                continue
            declaration, position = longer
        declaration.doc = documentation(span)
        declaration.allow = allowed_in(declaration.span)
        declarations.append(declaration)
    return declarations, diagnostics


def _declaration(span: Span) -> ast.Declaration:
    node: ast.Declaration = _parse(Passage(span.text, span, True), "declaration")
    return node


def _with_indented_lines(source: Source, cuts: list[int], after: int) -> tuple[ast.Declaration, int] | None:
    """An indented line may only look like a declaration, as when it starts with a parameter called `expect`."""
    start, last = cuts[after - 1], after
    indent = source.position(start)[1]
    while last < len(cuts) - 1 and source.position(cuts[last])[1] > indent:
        last += 1
    try:
        return (_declaration(Span(source, start, cuts[last])), last) if last > after else None
    except RulesError:
        return None


def _misspelled_starts(span: Span) -> list[int]:
    """The later lines of a passage that seem to start a definition, with a keyword that is nearly right."""
    return [
        span.start + match.start()
        for match in re.finditer(_DEFINITION, span.text)
        if match.start() and match[1] not in RESERVED and get_close_matches(match[1].lower(), DEFINING, 1, 0.7)
    ]


def _salvage(span: Span, start: re.Match[str] | None) -> list[ast.Declaration]:
    """Placeholders for what a passage that does not parse was meant to define, a misspelled keyword included."""
    names = [name for _, name in re.findall(_DEFINITION, span.text)]
    if start and start["name"]:
        names.append(start["name"])
    return [ast.Broken(span, normalize("NFC", name)) for name in dict.fromkeys(names)]
