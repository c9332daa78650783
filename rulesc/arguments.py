"""Turns Python values and types into the language's."""

from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, get_args, get_origin

from rulesc import limits, types
from rulesc.checker.conversions import unify
from rulesc.diagnostics import error
from rulesc.results import Character
from rulesc.types import Type
from rulesc.values import NONE, Modifier, Range, Record, Unrolled, Value

_PYTHON_TYPES = {
    bool: types.BOOL,
    int: types.INT,
    Fraction: types.NUM,
    float: types.NUM,
    Decimal: types.NUM,
    str: types.WORD,
    range: types.RANGE,
}


def type_for(declared: Any) -> Type | None:
    """The type for `int`, `bool`, `Fraction`, `str`, `range` or a `list` of one."""
    if get_origin(declared) is list and (item := type_for(get_args(declared)[0])):
        return types.list_of(item)
    return _PYTHON_TYPES.get(declared) if isinstance(declared, type) else None


def from_python(value: Any, name: str, depth: int = 0) -> tuple[Value, Type]:
    if depth > limits.NESTING:
        raise error("limit", f"`{name}` nests past the limit of {limits.NESTING} deep")
    match value:
        case bool():
            return value, types.BOOL
        case int():
            return int(value), types.INT
        case Enum() if not isinstance(value, str):
            return from_python(value.name, name, depth)
        case None:
            return NONE, types.NOTHING
        case Fraction() | float() | Decimal() if value == value and abs(value) != float("inf"):
            # A float is taken at the digits that it prints as: 0.1 is a tenth.
            exact = Fraction(str(value)) if isinstance(value, float) else Fraction(value)
            return (int(exact), types.INT) if exact.denominator == 1 else (exact, types.NUM)
        case str():
            # `str` would give the class and name of a member of a Python enum.
            text = str.__str__(value)
            return text, types.WORD._replace(names=(text,) if depth == 0 and len(text) < 100 else ())
        case range(step=1):
            return Range(value.start, value.stop - 1), types.RANGE
        case Range():
            return value, types.RANGE
        case Modifier():
            return value, types.MODIFIER
        case Unrolled():
            return value, types.DICE
        case Character():
            return value.held, Type("sheet", value.sheet)
        case Record() if value.sheet:
            return value, Type("sheet", value.sheet)
        case dict():
            fields = {str(key): from_python(item, name, depth + 1) for key, item in value.items()}
            kinds = {key: types.TEXT if type_.kind == "word" else type_ for key, (_, type_) in fields.items()}
            return Record({key: item for key, (item, _) in fields.items()}), types.record_of(kinds)
        case list() | tuple() | range():
            items = [from_python(item, name, depth + 1) for item in value]
            common: Type | None = types.UNKNOWN
            for _, type_ in items:
                common = common and unify(common, type_)
            if common:
                return tuple([item for item, _ in items]), types.list_of(common)
            raise error("type-mismatch", f"the items of `{name}` are of different types")
    raise error(
        "type-mismatch",
        f"`{name}` is a Python {type(value).__name__}, which rules cannot use"
        if not isinstance(value, float | Decimal)
        else f"`{name}` is not a finite number",
    )
