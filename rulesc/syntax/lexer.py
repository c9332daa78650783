"""Splits text into the grammar's tokens, deciding everything that depends on context."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from rulesc import limits
from rulesc.diagnostics import RulesError, error
from rulesc.source import Span
from rulesc.syntax.strings import end_of_text

RESERVED = frozenset("if then else match let for in and or not with true false none".split())  # noqa: SIM905
DEFINING = ("const", "enum", "rule", "table", "sheet", "modifier")
_DECLARING = frozenset([*DEFINING, "override", "expect", "extends"])
# Keywords only where an operator could stand, so they stay free for use as names.
_INFIX = frozenset(["mod", "when", "group", "from", "rolling"])
_CARRY_ON = frozenset(["then", "else", "and", "or", "with"])
_OPERAND_ENDS = frozenset("NAME NUMBER TEXT DICE MORE_DICE LABEL ROWS ) ] } ? true false none".split())  # noqa: SIM905
_NUMERIC = frozenset(["NUMBER", "DICE", "MORE_DICE"])
_LINE_ENDS = _OPERAND_ENDS | {".."}
_SPELLINGS = {
    "−": "-",
    "–": "-",
    "×": "*",
    "÷": "/",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "−=": "-=",
    "–=": "-=",
    "×=": "*=",
}
_PLAIN_SYMBOLS = frozenset(["+", "-", "*", "/", ",", ":", ".", "..", "->", "==", "<", "<=", ">", ">="])
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# What a dice term ends with when a computed number may follow.
_TAKE_NUMBER = "[A-Za-z!=<>]"

_SKIP = r"(?:[^\S\n]|[\u200b\ufeff]|#[^\n]*)*+"
_TIMES = r"[xX](?=[0-9]|[dD][0-9%]|\b)"
_LIMIT = r"at[^\S\n]+(least|most)\b"
_LET = r"(?:\s|#[^\n]*)*+let\b"
_FIELD = r"(?:\s|#[^\n]*)*+[^\s:,{}()\[\]\"]+\s*:"
_THOUSANDS = r"(?:,[0-9]{3})+(?![0-9dD])"
_LABEL = r"[^\S\n]*\[([^\]\n]*)\]"
_ROWS_END = r"(?m)^[^\S\n]*\}|\|[^\S\n]*\}(?=[^\S\n]*(?:#[^|\n]*)?$)"


class Passage(NamedTuple):
    """Text to parse, and the span that it came from."""

    text: str
    origin: Span
    is_declaration: bool = False


class Token:
    """`kind` is the keyword or symbol itself, or the name of a terminal."""

    __slots__ = ("kind", "span", "text", "touches_dice")

    def __init__(self, kind: str, text: str, span: Span, touches_dice: bool = False) -> None:
        self.kind = kind
        self.text = text
        self.span = span
        self.touches_dice = touches_dice


class Lexer:
    """Made from the grammar's keywords and symbols, and the patterns of its other terminals."""

    def __init__(self, literals: list[str], patterns: dict[str, str]) -> None:
        symbols = sorted((s for s in [*literals, *_SPELLINGS] if len(s) > 1 and not s[0].isalpha()), reverse=True)
        self.more_dice = patterns["MORE_DICE"]
        self.next_token = re.compile(
            _SKIP
            + "(?:"
            + "".join(f"(?P<{name}>{patterns[name]})|" for name in ("DICE", "NUMBER", "NAME"))
            + f"(?P<symbol>{'|'.join(map(re.escape, symbols))}|(?s:.))|$)"
        ).match

    def tokens(self, passage: Passage) -> Iterator[Token]:
        return _Scan(self, passage).tokens()


class _Scan:
    """The state of one pass over a passage."""

    def __init__(self, lexer: Lexer, passage: Passage) -> None:
        self.lexer = lexer
        self.text, self.origin, is_declaration = passage
        self.previous = "override" if is_declaration else ""
        self.declaring = ""
        self.end = 0
        self.dice_end = -1
        self.brackets: list[tuple[str, Span]] = []
        """The role and place of each open bracket."""
        self.matches: list[int] = []
        """The bracket depth of each `match` whose arms have not begun."""

    def tokens(self) -> Iterator[Token]:
        text, part, next_token = self.text, self.origin.part, self.lexer.next_token
        line_break = -1
        while (match := next_token(text, self.end)) and (kind := match.lastgroup):
            last_end, word = self.end, match[kind]
            start, self.end = match.span(kind)
            if word == "\n" or word == ";":
                if self.previous in _LINE_ENDS and line_break < 0 and (word == ";" or self.role in ("", "body")):
                    line_break = start
                continue
            if line_break >= 0:
                if not self._carries_on(word):
                    self.previous = "BREAK"
                    yield Token("BREAK", "\n", part(line_break, line_break + 1))
                line_break = -1
            if word in _PLAIN_SYMBOLS:
                self.previous = word
                yield Token(word, word, part(start, self.end), start == self.dice_end)
                continue
            if kind == "symbol":
                kind = self._symbol(_SPELLINGS.get(word, word), start)
            elif kind == "NUMBER":
                if len(word) > 4:
                    self._check_number(word, start)
            else:
                kind = self._word(kind, word, start, start == last_end)
            word = text[start : (end := self.end)]
            if kind == "NAME":
                word = word if word.isascii() else normalize("NFC", word)
            elif kind in _NUMERIC and text.startswith(",", end) and word[-1].isdigit():
                self._check_comma(start)
            self.previous = kind
            yield Token(kind, word, part(start, end), start == self.dice_end)
            if kind == "DICE" or kind == "MORE_DICE":
                self.dice_end = end
            if self.dice_end == end and text[end : end + 1] not in "+-*/":
                yield from self._after_dice()
        if self.brackets:
            opener = self.brackets[-1][1]
            raise error("syntax", "this bracket is never closed", opener, f"add the closing `{self._closer()}`")

    @property
    def role(self) -> str:
        return self.brackets[-1][0] if self.brackets else ""

    def _closer(self) -> str:
        return {"call": ")", "round": ")", "dice number": ")", "square": "]"}.get(self.role, "}")

    def _carries_on(self, word: str) -> bool:
        at_top = not self.brackets
        return word in _CARRY_ON or word == "}" or (at_top and bool(self.declaring) and word in ("rolling", "{"))

    def _sees(self, pattern: str, offset: int) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, offset)

    def _after_dice(self) -> Iterator[Token]:
        if self.previous in (")", "}") and (more := self._sees(self.lexer.more_dice, self.end)):
            self.previous, self.end = "MORE_DICE", more.end()
            self.dice_end = self.end
            yield Token("MORE_DICE", more[0], self.origin.part(*more.span()))
        if label := self._sees(_LABEL, self.end):
            self.previous, self.end = "LABEL", label.end()
            self.dice_end = self.end
            yield Token("LABEL", label[1].strip(), self.origin.part(*label.span()))

    def _check_number(self, word: str, start: int) -> None:
        if len(word) > limits.NUMBER_DIGITS:
            message = f"this number is past the limit of {limits.NUMBER_DIGITS:,} digits"
            raise error("limit", message, self.origin.part(start, self.end))
        if "," in word and self._separates_items():
            raise self._two_readings(start, self.end)

    def _check_comma(self, start: int) -> None:
        """Three digits after a comma may belong to the dice or long number before it, as in `d1,000`."""
        if thousands := self._sees(_THOUSANDS, self.end):
            raise self._two_readings(start, thousands.end())

    def _two_readings(self, start: int, end: int) -> RulesError:
        word = self.text[start:end]
        hint = f"write `{word.replace(',', '')}` for one number, or `{word.replace(',', ', ')}` for several"
        return error("syntax", f"`{word}` can be read in two ways here", self.origin.part(start, end), hint)

    def _separates_items(self) -> bool:
        """Whether a comma here could stand between two numbers."""
        if self.role == "body":
            return bool(self._sees(r"[^\n\"{]{0,200}?->", self.end))
        return self.role in ("call", "square", "curly", "dice faces")

    def _word(self, kind: str, word: str, start: int, touches: bool) -> str:
        previous, text = self.previous, self.text
        if kind == "DICE":
            if word[0] not in "dD":
                return "DICE"
            if not self._names_something(word):
                return "MORE_DICE" if touches and previous == ")" else "DICE"
            self.end = start + 1
        elif (
            touches
            and previous == ")"
            and word[:2].lower() == "df"
            and (more := self._sees(self.lexer.more_dice, start))
        ):
            # Elsewhere `dFkhdl` may be a name, but no name can follow a bracket.
            self.end = more.end()
            return "MORE_DICE"
        # `\w` lacks the combining marks that many scripts are written with.
        while self.end < len(text) and f"a{text[self.end]}".isidentifier():
            self.end += 1
        word = text[start : self.end]
        if previous == "." or (self.declaring == "enum" and self.brackets):
            return "NAME"
        if word in RESERVED:
            if word == "match":
                self.matches.append(len(self.brackets))
            return word
        if previous in _OPERAND_ENDS or (previous == ".." and word in ("when", "rolling")):
            return self._operator(word, start)
        if previous == "override" and word in _DECLARING:
            self.declaring = word
            return word
        starts_sheet_line = self.declaring == "sheet" and len(self.brackets) == 1 and previous in ("BODY", "BREAK", ",")
        if word == "require" and starts_sheet_line and not self._sees(r"\s*:", self.end):
            return word
        return word if word == "only" and previous == "with" else "NAME"

    def _names_something(self, word: str) -> bool:
        """Whether what looks like dice is a name. One is refused where using it would roll dice in its place."""
        if self.previous == "." or self.text.startswith("_", self.end):
            return True
        return self.previous in (("rule", "table") if len(word) > 1 else ("enum", "sheet"))

    def _operator(self, word: str, start: int) -> str:
        if self._sees(_TIMES, start):
            self.end = start + 1
            return "*"
        if limit := self._sees(_LIMIT, start):
            self.end = limit.end()
            return f"at {limit[1]}"
        return word if word in _INFIX else "+" if word == "plus" else "NAME"

    def _symbol(self, symbol: str, start: int) -> str:
        if symbol in _CLOSERS:
            return self._open(symbol, start)
        if symbol in ")]}":
            self._close(symbol, start)
        elif symbol == '"':
            self.end = end_of_text(self.text, start, self.origin)
            return "TEXT"
        elif symbol == "=" and not self.brackets and self.declaring == "rule":
            self.declaring = "rule ="
        return symbol

    def _open(self, symbol: str, start: int) -> str:
        kind, role = symbol, "square"
        touches_dice = start == self.dice_end
        if symbol == "(" and touches_dice and self._sees(_TAKE_NUMBER, start - 1):
            kind, role = "DICE_NUMBER", "dice number"
        elif symbol == "{" and touches_dice and self.text[start - 1] in "dD":
            kind, role = "DICE_FACES", "dice faces"
        elif symbol == "(":
            role = "call" if self.previous == "NAME" else "round"
        elif symbol == "{":
            if self.declaring == "table" and not self.brackets:
                return self._rows(start)
            if self._opens_body():
                kind, role = "BODY", "body"
            elif self._sees(_LET, self.end):
                kind, role = "BLOCK", "body"
            else:
                role = "record" if self._sees(_FIELD, self.end) else "curly"
        self.brackets.append((role, self.origin.part(start, start + 1)))
        if len(self.brackets) > limits.NESTING:
            raise error("limit", f"brackets nest past the limit of {limits.NESTING} deep", self.brackets[-1][1])
        return kind

    def _opens_body(self) -> bool:
        if self.previous not in _LINE_ENDS:
            return False
        if self.matches and self.matches[-1] == len(self.brackets):
            self.matches.pop()
            return True
        return not self.brackets and self.declaring in ("rule", "sheet", "modifier")

    def _rows(self, start: int) -> str:
        closing = re.compile(_ROWS_END).search(self.text, self.end)
        if not closing:
            hint = "end the rows with `}` on a line of its own"
            raise error("syntax", "this table is never closed", self.origin.part(start, start + 1), hint)
        self.end = closing.end()
        return "ROWS"

    def _close(self, symbol: str, start: int) -> None:
        if not self.brackets:
            raise error("syntax", f"this `{symbol}` closes nothing", self.origin.part(start, self.end))
        if symbol != self._closer():
            hint = f"add the closing `{self._closer()}` before the `{symbol}`"
            raise error("syntax", "this bracket is never closed", self.brackets[-1][1], hint)
        role = self.brackets.pop()[0]
        if role.startswith("dice") or (role == "curly" and self.text[self.end : self.end + 1].isalpha()):
            self.dice_end = self.end
