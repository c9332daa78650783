"""Text with expressions in braces, in quotes or in a table's cell."""

from collections.abc import Callable

from rulesc import limits
from rulesc.diagnostics import error
from rulesc.source import Span
from rulesc.syntax import ast

_ESCAPES = {'"': '"', "\\": "\\", "n": "\n", "t": "\t"}


def _check_length(start: int, end: int, origin: Span) -> None:
    if end - start > limits.TEXT_CHARACTERS:
        message = f"this text is past the limit of {limits.TEXT_CHARACTERS:,} characters"
        raise error("limit", message, origin.part(start, end))


def end_of_text(text: str, start: int, origin: Span, depth: int = 0) -> int:
    """The offset just past the quote that closes the one at `start`."""
    at = start + 1
    while at < len(text) and text[at] != "\n":
        if text[at] == '"':
            return at + 1
        if text[at] == "\\" or text.startswith("{{", at):
            at += 2
        elif text[at] == "{":
            at = _end_of_braces(text, at, origin, depth)
            _check_length(start, at, origin)
        else:
            at += 1
    raise error(
        "syntax", "this text is never closed", origin.part(start, start + 1), 'end it with `"` on the same line'
    )


def _end_of_braces(text: str, start: int, origin: Span, depth: int) -> int:
    if depth > limits.NESTING:
        raise error("limit", f"braces nest past the limit of {limits.NESTING} deep", origin.part(start, start + 1))
    at = start + 1
    while at < len(text) and text[at] != "\n":
        if text[at] == "}":
            return at + 1
        if text[at] == "{":
            at = _end_of_braces(text, at, origin, depth + 1)
        elif text[at] == '"' and text.find("}", at, at + limits.TEXT_CHARACTERS) >= 0:
            at = end_of_text(text, at, origin, depth + 1)
        else:
            at += 1
        _check_length(start, at, origin)
    hint = "close it with `}`, or write `{{` for a brace that is just text"
    raise error("syntax", "this `{` starts an expression that never ends", origin.part(start, start + 1), hint)


def read_text(text: str, origin: Span, parse: Callable[[str, Span], ast.Expression], quoted: bool) -> ast.Expression:
    """Read text whose braces evaluate. Backslash escapes count only between quotes."""
    _check_length(0, len(text), origin)
    at, end = (1, len(text) - 1) if quoted else (0, len(text))
    if "{" not in text and "}}" not in text and "\\" not in text:
        return ast.Words(origin, text[at:end])
    parts: list[ast.Expression] = []
    letters: list[str] = []
    while at < end:
        if text.startswith(("{{", "}}"), at):
            letters.append(text[at])
            at += 2
        elif quoted and text[at] == "\\" and text[at + 1] in _ESCAPES:
            letters.append(_ESCAPES[text[at + 1]])
            at += 2
        elif text[at] == "{":
            close = _end_of_braces(text, at, origin, 0)
            if letters:
                parts.append(ast.Words(origin, "".join(letters)))
                letters = []
            parts.append(parse(text[at + 1 : close - 1], origin.part(at + 1, close - 1)))
            at = close
        else:
            letters.append(text[at])
            at += 1
    rest = ast.Words(origin, "".join(letters))
    return ast.Text(origin, [*parts, rest] if letters else parts) if parts else rest
