"""The spacing and indentation of code, for `rulesc fmt`. No token moves to another line or changes its spelling."""

from dataclasses import dataclass, field

from rulesc.syntax import ast
from rulesc.syntax.lines import Word

OPENERS = frozenset(["(", "[", "{", "BODY", "BLOCK", "DICE_NUMBER", "DICE_FACES"])
CLOSERS = frozenset(")]}")
_PLAIN_OPERANDS = frozenset(["NAME", "NUMBER", "TEXT", "DICE", "true", "false", "none"])
_OPERAND_STARTS = _PLAIN_OPERANDS | {"(", "[", "{", "BLOCK", "+", "-", "match"}
_OPERAND_ENDS = _PLAIN_OPERANDS | CLOSERS | {"MORE_DICE", "LABEL", "?"}
_TOUCH_WHAT_IS_BEFORE = frozenset([",", ":", ";", "?", ".", "MORE_DICE", "DICE_NUMBER", "DICE_FACES", "LABEL"])


def _inside_fractions(words: list[Word]) -> set[Word]:
    """The bar and denominator of each fraction that is spelled as one number, like `7/12`."""
    return {
        word
        for top, bar, bottom in zip(words, words[1:], words[2:], strict=False)
        if (top.kind, bar.span.text, bottom.kind) == ("NUMBER", "/", "NUMBER") and top.span.end + 1 == bottom.span.start
        for word in (bar, bottom)
    }


@dataclass
class _Bracket:
    """An open bracket, or the declaration around them all. Levels count steps of indentation."""

    level: int
    """That of the line that opens it."""
    is_padded: bool = False
    """Whether it holds lines or members, and so has a space inside each brace."""
    hanging: int = 1
    """That of a line that carries on the present item."""
    ifs: list[int] = field(default_factory=list)
    """That of the `then` and `else` of each `if` that still waits for its `else`."""
    branch: int = 0
    """That of the latest `then` or `else`."""


class Layout:
    """Lays out the lines of one file, in order."""

    def __init__(self) -> None:
        self.brackets = [_Bracket(0)]
        self.level = 0

    def level_of(self, first: Word) -> int:
        """The indentation of the next line, which starts with this word."""
        bracket = self.brackets[-1]
        if not first.after:
            return 0
        if first.kind in CLOSERS:
            return bracket.level
        if first.kind in ("BODY", "ROWS") or (first.kind == "{" and first.after == "NAME"):
            return self.level
        if self._starts_item(first):
            return bracket.level + 1
        if first.kind in ("then", "else") and bracket.ifs:
            return bracket.ifs[-1]
        if first.after in ("then", "else"):
            return bracket.branch + 1
        is_value = first.after in (":", "=") and bracket.hanging == bracket.level + 1 and len(self.brackets) > 1
        return bracket.hanging + is_value

    def text_of(self, words: list[Word]) -> str:
        """The next line, without its indentation."""
        self.level = self.level_of(words[0])
        parts = []
        in_fractions = _inside_fractions(words)
        for before, word in zip([None, *words], words, strict=False):
            if before and word not in in_fractions and self._is_spaced(before, word):
                parts.append(" ")
            parts.append(word.kind if word.kind.startswith("at ") else word.span.text.strip())
            self._pass(word, before is None)
        return "".join(parts)

    def _starts_item(self, word: Word) -> bool:
        return word.after in OPENERS or word.after in (",", "BREAK")

    def _is_spaced(self, before: Word, word: Word) -> bool:
        if word.kind in _TOUCH_WHAT_IS_BEFORE or before.kind == ".":
            return False
        if before.kind in OPENERS or word.kind in CLOSERS:
            return self.brackets[-1].is_padded and not (before.kind in OPENERS and word.kind in CLOSERS)
        if before.kind in ("+", "-"):
            return before.after in _OPERAND_ENDS
        if before.kind == "..":
            return word.kind not in _OPERAND_STARTS
        if word.kind == "(" and before.kind == "NAME":
            # `d(6)` is a die.
            return before.span.text in ("d", "D") and before.span.end < word.span.start
        return not (word.kind in ("[", "..") and before.kind in _OPERAND_ENDS)

    def _pass(self, word: Word, starts_line: bool) -> None:
        if not word.after:
            self.brackets = [_Bracket(0)]
        bracket = self.brackets[-1]
        if self._starts_item(word) and len(self.brackets) > 1:
            bracket.ifs.clear()
            bracket.hanging = max(self.level + bracket.is_padded, bracket.level + 1)
        elif starts_line and word.after in ("then", "else"):
            bracket.hanging = self.level
        if word.kind == "if":
            is_chained = word.after == "else" and not starts_line
            bracket.ifs.append(bracket.branch if is_chained else self.level + (not starts_line))
        elif word.kind in ("then", "else"):
            bracket.branch = bracket.ifs[-1] if bracket.ifs else self.level
            if starts_line:
                bracket.hanging = self.level + 1
            if word.kind == "else":
                del bracket.ifs[-1:]
        elif word.kind in OPENERS:
            is_padded = word.kind in ("BODY", "BLOCK") or isinstance(word.declaration, ast.Enum)
            self.brackets.append(_Bracket(self.level, is_padded, self.level + 1))
        elif word.kind in CLOSERS:
            # A body that opens after wrapped parameters is indented from where they began.
            self.level = self.brackets.pop().level
