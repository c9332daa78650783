"""Reads the dice that head a column."""

import re
from functools import lru_cache
from typing import NamedTuple

from rulesc import limits
from rulesc.ir.builtins import FUNCTIONS

_DIE = r"(?<![^\W_])([1-9][0-9]?)? ?d(%|00|[1-9][0-9]{0,3})(?![^\W_])"
_SUM = re.compile(rf"{_DIE}(?: ?[-+] ?(?:{_DIE}|[0-9]{{1,3}}(?! ?\w)))*")
_TERM = re.compile(rf"([-+]?) ?(?:{_DIE}|([0-9]+))")
_MODIFIED = re.compile(
    r"[+±]|^ ?-|\b(plus|minus|add\w*|mod|mods|modifie\w+|adjust\w+|bonus|dms?|highest|lowest|best|worst|\w*advantage)\b"
)
# What stands around the dice when they are only a part of the roll, as in `d12 // 2` and `count(3d4, 4)`.
_OTHER_AFTER = re.compile(r"^\)? ?(?:(?:[x×*/%^]|//|\*\*|[<>=]=?|mod) ?[0-9]|[!÷]|k[hl0-9]|halved|doubled)")
_OTHER_BEFORE = re.compile(
    rf"(?:[0-9] ?[x×*/]+|^[0-9]+ ?-|½|\bhalf(?: of)?(?: a)?) ?\(?$|\b(?:{'|'.join(FUNCTIONS)})\([^()]*$"
)
_FILLER = re.compile(r"\b(?:roll(?:s|ed)?|die|dice|results?|total|on|an?|of|the|score)\b|[\W¹²³]")
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—―−﹣－", "-"))


class Heading(NamedTuple):
    dice: str
    low: int
    high: int
    has_modifier: bool = False
    is_bare: bool = True
    """Whether it names nothing but the roll, unlike `Damage (1d6)`."""


@lru_cache(maxsize=1024)
def read_heading(text: str) -> Heading | None:
    """The dice in `d100`, `Roll (2D6)` or `d6 + Terrain`. None for `d6, d8` and others that are no one sum."""
    text = text.lower().translate(_DASHES)
    if len(text) > limits.BOOK_HEADER_CHARACTERS or not (found := _SUM.search(text)):
        return None
    before, after = text[: found.start()], text[found.end() :]
    if re.search(_DIE, after) or _OTHER_AFTER.search(after) or _OTHER_BEFORE.search(before):
        return None
    dice, low, high = "", 0, 0
    for sign, count, sides, constant in _TERM.findall(found[0]):
        sides = "100" if sides in ("%", "00") else sides
        least, most = (int(constant),) * 2 if constant else (int(count or 1), int(count or 1) * int(sides))
        low, high = (low - most, high - least) if sign == "-" else (low + least, high + most)
        dice += (f" {sign} " if sign else "") + (constant or f"{'' if count == '1' else count}d{sides}")
    if dice in ("d66", "d666"):
        low = high // 6
    has_modifier = bool(_MODIFIED.search(after) or _MODIFIED.search(before))
    return Heading(dice, low, high, has_modifier, has_modifier or not _FILLER.sub("", before + " " + after))
