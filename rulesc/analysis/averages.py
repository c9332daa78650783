"""Checks a book's printed averages, such as `13 (2d8 + 4)`.

Levels, bonuses and ranges are printed in the same shape, so a figure is blamed only where the words around it show
that it is an average. `4d8 (13 hp)` is left alone: books print maximum and rolled hit points that way on purpose.
"""

import re
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from html import unescape
from math import floor

from rulesc.api import NO_RULESET, Expression
from rulesc.books.model import Book
from rulesc.diagnostics import Diagnostic, RulesError
from rulesc.loader.files import suffix_of
from rulesc.source import Span

# Enough for a few hundred dice, and a few milliseconds.
_WORK = 100_000
_LONGEST_ROLL = 60
_CONTEXT = 200

_TAG = r"</?[A-Za-z][^<>]{0,300}>"
_GAP = rf"(?:[\s*_`\u200b]|{_TAG}|&#?\w{{2,8}};|\\u[0-9a-fA-F]{{4}}|\\n?){{0,24}}+"
_PRINTED = re.compile(rf"([0-9][0-9,]{{0,10}}+)({_GAP})\(([^()]{{2,400}}+)\)")
_FIGURE = re.compile(r"0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+")
_DIE = re.compile(r"[dD][0-9%F]")
_ROLL = re.compile(r"[\w +\-–×%,]+")
_ONE_TERM = re.compile(r"([0-9]*[dD][0-9]+) ?([-–+]) ?([0-9]+)")

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_DIVIDER = re.compile(r"(?i)</?(?:t[dhr]|p|div|li|d[dt]|h[1-6])\b[^<>]*>|\n[\s>]*\n")
_LINE_BREAK = re.compile(r"\n")
_ROW_BREAK = re.compile(r"(?i)\n[ >]*\||<tr\b[^<>]*>")
_FOOTNOTE = re.compile(r"(?i)<sup\b[^<>]*>[^<>]*</sup>")
_STAR_AS_TIMES = re.compile(r"(?<=[0-9])( ?)\\?\*\1(?=[0-9])")
_MARK = re.compile(rf"{_TAG}|\[\[(?:/[a-z]+ )?|\]\]|[*_`\\]")
# The en dash stays, because the parser tells by it that `4d8–9d8` is a range.
_SIGNS = str.maketrans({**dict.fromkeys("‐‑‒—―−﹣－", "-"), "＋": "+", **dict.fromkeys("\u200b\u00ad\ufeff", "")})

# The words that may come just before a figure, which show that it is an average or that it is something else.
_AVERAGE_AFTER = frozenset(
    "hit points hitpoints damage average failure success take takes taking deal deals dealing "  # noqa: SIM905
    "regain regains heal heals suffer suffers".split()
)
_OTHER_AFTER = frozenset(
    "level levels lvl lv tier tiers rank ranks slot circle round rounds age page dc ac cr hd dice "  # noqa: SIM905
    "roll rolls rolled rolling result max maximum maximized min minimum least most".split()
)
_LAST_WORDS = re.compile(r"(?:fo )?([^\W\d]*)")
_RANGE_START = re.compile(r"(?:[0-9] ?(?:[-–/]|to|or|and)?|\bup to) ?$")
_LEVEL_LIST = re.compile(r"(?i)\b(?:level|tier|rank)s?:? (?:[0-9]+ ?\([^()]*\)[,;]? (?:and |or )?)+$")
_AVERAGE_BEFORE = re.compile(r"(?i) ?(?:(?!(?:the|its|your|their|and)\b)[a-z]+ ){0,3}(?:damage|hit points?|healing)\b")
_MORE_ARITHMETIC = re.compile(r" ?(?:[+×]|x\b|[-–x] ?[0-9])(?! ?[0-9]+ ?\()")


def check_averages(book: Book, counts: Counter[str]) -> Iterator[Diagnostic]:
    text = book.source.text
    # The last words of one row say nothing about the first figure of the next.
    row_break = _LINE_BREAK if suffix_of(book.source.name) in (".csv", ".tsv") else _ROW_BREAK
    for stretch in book.prose:
        for found in _PRINTED.finditer(text, stretch.start, stretch.end):
            figure, gap, inside = found.groups()
            if not _DIE.search(inside) or not _FIGURE.fullmatch(figure) or (gap != " " and _plain(gap).strip()):
                continue
            roll = _plain(inside).strip()
            if (mean := _mean(roll)) is None:
                continue
            before = _plain(row_break.split(text[max(found.start() - _CONTEXT, 0) : found.start()])[-1])
            if _is_something_else(before):
                continue
            printed, right = int(figure.replace(",", "")), floor(mean)
            # A hit does at least 1 damage, however large the penalty.
            if printed in (right, max(right, 1)):
                counts["average"] += 1
            elif right >= 0 and _is_average(before, roll, _plain(text[found.end() : found.end() + _CONTEXT])):
                counts["average"] += 1
                fix = f"{right:,}" if "," in figure + roll else str(right)
                message = f"`{roll}` averages {fix}{'' if mean == right else ' when rounded down'}, not {figure}"
                span = Span(book.source, *found.span(1))
                yield Diagnostic("wrong-average", message, span, f"write `{fix}`, or mend the dice", fix=fix)


def _plain(raw: str) -> str:
    """Text as a reader sees it, on one line, with `|` between cells and paragraphs."""
    if "\\" in raw:
        raw = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\n", raw)
    if "<" in raw or "\n" in raw:
        raw = _DIVIDER.sub("|", _FOOTNOTE.sub("", raw))
    raw = unescape(_MARK.sub("", _STAR_AS_TIMES.sub(r"\1×\1", raw) if "*" in raw else raw))
    words = " ".join((raw if raw.isascii() else raw.translate(_SIGNS)).split())
    return f"{words} " if raw[-1:].isspace() else words


def _mean(roll: str) -> Fraction | None:
    if len(roll) > _LONGEST_ROLL:
        return None
    # A bestiary has many bonuses to few dice, so the engine is asked only about the dice.
    if term := _ONE_TERM.fullmatch(roll):
        mean = _exact_mean(term[1])
        return None if mean is None else mean + int(term[3]) * (1 if term[2] == "+" else -1)
    return _exact_mean(roll)


@lru_cache(maxsize=4096)
def _exact_mean(roll: str) -> Fraction | None:
    if not _ROLL.fullmatch(roll):
        return None
    try:
        expression = Expression(NO_RULESET, roll, ())
        return expression.odds(max_work=_WORK).mean if expression.type.kind in ("int", "pool") else None
    except RulesError:
        return None


def _last_word(before: str) -> str:
    """The word before a figure, past a label's punctuation and past `of`."""
    # Read backwards, since a search for the end of a text tries every start.
    found = _LAST_WORDS.match(before.rstrip(' :.|"=>')[:-30:-1])
    return found[1][::-1] if found else ""


def _is_something_else(before: str) -> bool:
    """Whether the figure is a level, a bonus, the top of a range or the end of a longer number or word."""
    if before[-1:].isalnum() or before.endswith(("+", "-", "–", "/", "#", "×")):
        return True
    if before.endswith((".", ",")) and not before[-2:-1].isalpha():
        return True
    if _last_word(before).lower() in _OTHER_AFTER and not before.endswith(". "):
        return True
    return bool(_RANGE_START.search(before[-8:]) or (")" in before[-8:] and _LEVEL_LIST.search(before)))


def _is_average(before: str, roll: str, after: str) -> bool:
    if _MORE_ARITHMETIC.match(after):
        return False
    word = _last_word(before)
    # Games that write `hp` in lower case give a character's first die in full.
    if word == "HP" or word.lower() in _AVERAGE_AFTER or _AVERAGE_BEFORE.match(after):
        return word != "hp"
    # With no words to go by, dice with a bonus are still no level's dice, though a d20 with one is a check.
    term = _ONE_TERM.fullmatch(roll)
    stands_alone = before.rstrip(' >"-')[-1:] in ("", "|") and word != "hp"
    return bool(term and stands_alone and term[1].lower() not in ("d20", "1d20"))
