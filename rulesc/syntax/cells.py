"""The one reader of table cells: numbers and keys as books and spreadsheets print them."""

import re
from decimal import Decimal
from fractions import Fraction

from rulesc import limits
from rulesc.diagnostics import clipped, error
from rulesc.source import Span
from rulesc.values import Number, Range

_PLAIN = str.maketrans(
    {**dict.fromkeys("‐‑‒–—―−﹣－", "-"), "≤": "<=", "≥": ">=", "\u200b": "", "\ufeff": ""}
    | dict(zip("０１２３４５６７８９＋．，％～", "0123456789+.,%~", strict=True))
)
_WHOLE = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])|[0-9]+)"
# Spreadsheets always sign an exponent, and `5e24` is an edition.
_EXPONENT = r"([eE][-+][0-9]{1,3})"
_NUMBER = rf"([-+]?) ?({_WHOLE}|[1-9][0-9]{{0,2}}(?: [0-9]{{3}})+|(?=\.[0-9]))(\.[0-9]+)?{_EXPONENT}?( ?%)?"
_END = rf"([-+]?{_WHOLE})"
_KEY_FORMS = {
    "one": rf"{_END}\.?",
    "between": rf"{_END} ?(?:-|to|through|\.\.|…|~) ?{_END}",
    "from": rf"{_END} ?(?:\+|\.\.|(?:or|and) (?:more|higher|greater|above|over|up|better))|(?:>=|at least) ?{_END}",
    "up to": rf"{_END} ?(?:-|(?:or|and) (?:less|lower|fewer|below|under|worse))|(?:<=|\.\.|up to|at most) ?{_END}",
    "above": rf"(?:>|more than|greater than|over|above) ?{_END}",
    "below": rf"(?:<|less than|fewer than|under|below) ?{_END}",
}
_KEY_SEPARATOR = r"; ?|, (?:or |and )?|,(?![0-9]{3}(?![0-9]))|(?<=[0-9]{4}),|(?: or | and )(?=[-+]?[0-9])"


def unmarked(text: str) -> str:
    """A cell's wording, without bold marks and stray spaces."""
    text = " ".join(text.replace("**", "").split())
    marks = re.fullmatch(r"(__|[*_`])(.+)\1", text) if text[:1] in ("_", "*", "`") else None
    return marks[2].strip() if marks else text


def _plain(text: str) -> str:
    return unmarked(text if text.isascii() else text.translate(_PLAIN))


def is_empty(text: str) -> bool:
    return _plain(text) in ("", "-", "--")


def exact_number(digits: str) -> Number:
    """The value of `12`, `8.5` or `65%`."""
    if digits.isdigit() and len(digits) < 100:
        return int(digits)
    if len(digits) > limits.NUMBER_DIGITS:
        raise error("limit", f"this number is past the limit of {limits.NUMBER_DIGITS:,} digits")
    value = Fraction(Decimal(digits.rstrip("%"))) / (100 if digits.endswith("%") else 1)
    return value.numerator if value.denominator == 1 else value


def read_number(text: str) -> Number | None:
    """The number in a cell such as `+2`, `−1`, `1,200`, `8.5`, `1.2E+03` or `65%`, if that is all it holds."""
    match = re.fullmatch(_NUMBER, _plain(text)) if len(text) <= limits.NUMBER_DIGITS else None
    if not match:
        return None
    sign, whole, fraction, exponent, percent = match.groups("")
    value = exact_number(re.sub("[, ]", "", whole) + fraction + exponent + percent.strip())
    return -value if sign == "-" else value


def read_truth(text: str) -> bool | None:
    return {"true": True, "yes": True, "false": False, "no": False}.get(unmarked(text).lower())


def split_header(text: str) -> tuple[str, str]:
    """A header's wording, and the type after its colon if it states one."""
    wording, _, stated = unmarked(text).partition(":")
    return wording.strip(), stated.strip()


def split_items(text: str) -> list[str]:
    """The items of a list. A comma in brackets, or before the thousands of a number, separates nothing."""
    if len(text) > limits.TEXT_CHARACTERS:
        raise error("limit", f"this list is past the limit of {limits.TEXT_CHARACTERS:,} characters")
    items, start, depth = [], 0, 0
    last_closer = text.rfind(")")
    for mark in re.finditer(r"[()]|,(?![0-9]{3}\b)", text):
        if mark[0] != ",":
            depth = depth + 1 if mark[0] == "(" else max(depth - 1, 0)
        elif not depth or mark.start() > last_closer:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*items, text[start:].strip()]


def is_wildcard(text: str) -> bool:
    return unmarked(text) in ("_", "\\_")


def read_key(text: str, span: Span, zeros_are_top: bool = True) -> list[Range]:
    """The whole numbers that a key cell covers. On percentile dice `00` is 100."""
    if is_wildcard(text):
        return [Range()]
    if text.isascii() and text.isdigit() and len(text) < 19 and text.strip("0"):
        return [Range(int(text), int(text))]
    if len(text) > limits.KEY_CHARACTERS:
        raise error("limit", f"this key is past the limit of {limits.KEY_CHARACTERS:,} characters", span)
    return [
        _read_stretch(part.strip(), text, span, zeros_are_top)
        for part in re.split(_KEY_SEPARATOR, _plain(text).lower())
    ]


def _read_stretch(part: str, text: str, span: Span, zeros_are_top: bool) -> Range:
    for form, pattern in _KEY_FORMS.items():
        if not (match := re.fullmatch(pattern, part)):
            continue
        ends = [
            10 ** len(end) if zeros_are_top and len(end) > 1 and not end.strip("0") else int(end.replace(",", ""))
            for end in match.groups()
            if end
        ]
        first, last = ends[0], ends[-1]
        if first > last and last >= 0:
            hint = "write the lower number first, or mend the one that is mistyped"
            raise error("bad-range", f"`{unmarked(text)}` runs backwards, so it covers nothing", span, hint)
        # Books write penalties from mild to severe, as in `-1 to -5`.
        low = {"up to": None, "below": None, "above": first + 1}.get(form, min(ends))
        return Range(low, {"from": None, "above": None, "below": first - 1}.get(form, max(ends)))
    hint = "write a key as `7`, `2-4`, `14+`, `4 or less` or `1, 3, 5`, or `_` for any"
    raise error("bad-key", f"`{clipped(unmarked(text))}` is not a key" if part else "a key is missing here", span, hint)
