"""Respells the keys of a book's table so that the language reads them as the book means them."""

import re
from functools import lru_cache

from rulesc import limits
from rulesc.books.headers import Heading
from rulesc.books.model import BookRow
from rulesc.diagnostics import RulesError
from rulesc.source import NOWHERE
from rulesc.syntax import ast
from rulesc.syntax.cells import read_key

_NOTES = re.compile(r"\[\^?\w{1,12}\]$|(?<=[0-9+]) ?\([^()]*\)$|[*†‡§¹²³⁰⁴-⁹%\u2060\xad]|[:)]$|(?<=[0-9])\.$")
_DIGITS = re.compile(r"([1-9])\W{1,3}([1-9])(?:\W{1,3}([1-9]))?")


@lru_cache(maxsize=4096)
def without_notes(text: str) -> str:
    """A key without its footnote marks and asides."""
    text = re.sub(r"(?i)\((or \w+)\)", r"\1", text)
    text = re.sub(r"^[(\[]([0-9][^()\[\]]*)[)\]]$", r"\1", text)
    text = re.sub(r"(?<=[0-9]) ?(?:--+|[–—]{2}) ?(?=[0-9])", "-", text)
    return re.sub(r"(?<=[0-9]) ?[/&] ?(?=[0-9])", ", ", _NOTES.sub("", text)).strip()


@lru_cache(maxsize=4096)
def extent(text: str) -> tuple[int, int] | None:
    """The least and the greatest number that a key names, or None if it is no key. One that runs backwards is."""
    if len(text) > limits.KEY_CHARACTERS or not re.search("[0-9]", text):
        return None
    try:
        ends = [end for each in read_key(without_notes(text), NOWHERE) for end in each if end is not None]
    except RulesError as mistake:
        if mistake.code != "bad-range":
            return None
        ends = [int(re.findall("[0-9]+", text)[0])]
    return min(ends), max(ends)


def is_ladder(rows: list[BookRow]) -> bool:
    """Keys such as `5+`, `10+`, `15+` are thresholds, and a roll is meant to pass several."""
    texts = [row.key.text for row in rows if not row.key.text.isdigit()]
    try:
        stretches = [each for text in texts for each in read_key(without_notes(text), NOWHERE)]
    except RulesError:
        return False
    lows, highs = sum(each.low is None for each in stretches), sum(each.high is None for each in stretches)
    return max(lows, highs) >= 2


def respell(rows: list[BookRow], heading: Heading, columns: int) -> str:
    """Rewrites the keys, and gives the dice that they turn out to be for. There are `columns` of results."""
    texts = [without_notes(row.key.text) if extent(row.key.text) else row.key.text for row in rows]
    dice, texts = _as_digits(heading.dice, texts)
    if dice == "2d10" and len(texts) > 1 and re.search(r"\b1?00$", texts[-1]):
        # One die gives the tens and the other the units.
        dice = "d100"
    if dice in ("d10", "d100", "d1000"):
        dice, texts = _with_zero(dice, texts)
    elif (several := re.fullmatch("([0-9]+)d([0-9]+)", dice)) and columns >= int(several[1]):
        # `2d20` over two columns of twenty rows is one die for each.
        known = [each for each in map(extent, texts) if each]
        dice = f"d{several[2]}" if (min(known)[0], max(known)[1]) == (1, int(several[2])) else dice
    for row, text in zip(rows, texts, strict=True):
        if text != row.key.text:
            row.key = ast.Cell(row.key.span, text)
    return dice


def _as_digits(dice: str, texts: list[str]) -> tuple[str, list[str]]:
    """Two dice that are read as tens and units, whether a key is written `11` or `1-1`."""
    if not (found := re.fullmatch(r"d([2-9])([2-9])|d666|2d([468])", dice)):
        return dice, texts
    pairs = [_DIGITS.fullmatch(text) for text in texts]
    if all(pairs) and any(pair and pair[1] == pair[2] for pair in pairs):
        texts = [re.sub(r"\W", "", text) for text in texts]
    ends = [end for each in map(extent, texts) if each for end in each]
    if dice in ("d66", "d666"):
        # In a grid the first die picks the row, and the next the column.
        return "d6" if ends and max(ends) == 6 else dice, texts
    tens, units = found[1] or found[3], found[2] or found[3]
    if ends and min(ends) == 11 and all(1 <= end % 10 <= int(units) for end in ends) and max(ends) > 20:
        return "d66" if tens == units == "6" else f"10 * d{tens} + d{units}", texts
    return dice, texts


def _with_zero(dice: str, texts: list[str]) -> tuple[str, list[str]]:
    """The face marked with zeros is the highest, unless the table starts with it and stops one short."""
    top = dice[1:]
    if re.fullmatch(r"0+(\W+[0-9]+)?", texts[0]) and not re.search(rf"\b(0+|{top})$|\+", texts[-1]):
        if all(each[1] < int(top) for each in map(extent, texts[1:]) if each):
            return f"{dice} - 1", [re.sub(r"\b0+(?=[0-9])", "", text) for text in texts]
        return dice, [re.sub(r"^00+\b", "0", texts[0]), *texts[1:]]
    return dice, [texts[0], *[re.sub(r"(?<![0-9,])0+$", top, text) for text in texts[1:]]]


def weighted(rows: list[BookRow], weights: list[int]) -> str:
    """Gives each row a range as wide as its weight, and returns the die for them."""
    total = 0
    for row, weight in zip(rows, weights, strict=True):
        row.key = ast.Cell(row.key.span, f"{total + 1}-{total + weight}" if weight > 1 else str(total + 1))
        total += weight
    return plain_die(total)


def plain_die(sides: int) -> str:
    """The language would read `d66` as two dice."""
    return f"d({sides})" if sides in (66, 666) else f"d{sides}"
