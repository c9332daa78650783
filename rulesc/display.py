"""Values as people read them, and as JSON holds them."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

from rulesc.estimate import Estimate
from rulesc.values import Map, Member, Missing, Modifier, Number, Pool, Range, Unrolled, Value


def digits(number: int) -> str:
    # `str` refuses integers of over 4,300 digits.
    return str(number) if number.bit_length() < 2000 else str(Decimal(number))


def fraction(number: Number) -> str:
    top = digits(number.numerator)
    return top if number.denominator == 1 else f"{top}/{digits(number.denominator)}"


def decimal(number: Number, places: int, trim: bool = True) -> str:
    """A number rounded to some decimal places, halves away from zero."""
    scaled = (2 * abs(number.numerator) * 10**places + number.denominator) // (2 * number.denominator)
    return ("-" if number.numerator < 0 and scaled else "") + _with_point(scaled, places, trim)


def _with_point(scaled: int, places: int, trim: bool) -> str:
    text = digits(scaled).rjust(places + 1, "0")
    whole, rest = text[: len(text) - places], text[len(text) - places :]
    rest = rest.rstrip("0") if trim else rest
    return whole + ("." + rest if rest else "")


def percent(chance: Number, places: int = 1, trim: bool = True) -> str:
    """A chance as a percentage that never rounds the possible to 0% or the uncertain to 100%."""
    weight, total, units = chance.numerator, chance.denominator, 100 * 10**places
    if 0 < 2 * units * weight < total:
        return f"<{_with_point(1, places, trim)}%"
    if 0 < 2 * units * (total - weight) <= total:
        return f">{_with_point(units - 1, places, trim)}%"
    return decimal(chance * 100, places, trim) + "%"


def show(value: Value) -> str:
    """A value as the language writes it."""
    if type(value) is int:
        return digits(value)
    match value:
        case bool():
            return "true" if value else "false"
        case Fraction():
            return fraction(value)
        case Member() | Unrolled():
            return str(value)
        case str():
            return f'"{value}"'
        case Estimate():
            return f"about {decimal(value.middle, 8)}"
        case Pool():
            return digits(sum(value))
        case Range(low, high):
            return f"{'' if low is None else show(low)}..{'' if high is None else show(high)}"
        case Modifier(name, arguments):
            return f"{name}({', '.join(map(show, arguments))})" if arguments else name
        case tuple() | list():
            return f"[{', '.join([show(item) for item in value])}]"
        case Map():
            return show(value.entries)
        case dict():
            return "{" + ", ".join([f"{prose(key, False)}: {show(item)}" for key, item in value.items()]) + "}"
    return "none"


def prose(value: Value, worded: bool = True) -> str:
    """A value inside a sentence: text has no quotes, and a member has its table's wording."""
    if isinstance(value, str):
        return value.label if worded and isinstance(value, Member) else str(value)
    return show(value)


def to_json(value: Value) -> Any:
    match value:
        case None | Missing():
            return None
        case bool() | int():
            return value
        case Fraction():
            return value.numerator if value.denominator == 1 else fraction(value)
        case Estimate():
            return fraction(value.middle)
        case Pool():
            return sum(value)
        case Range() | Modifier() | Unrolled() | str():
            return prose(value, False)
        case Map():
            return to_json(value.entries)
        case dict():
            return {prose(key, False): to_json(item) for key, item in value.items()}
    return [to_json(item) for item in value]


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot steer a terminal or forge a line."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if _steers(c) else c for c in text)


def _steers(c: str) -> bool:
    return c < " " or "\x7f" <= c <= "\x9f" or "\u2028" <= c <= "\u202e" or "\u2066" <= c <= "\u2069" or _is_broken(c)


def _is_broken(c: str) -> bool:
    return "\ud800" <= c <= "\udfff" or c in "\ufffe\uffff"
