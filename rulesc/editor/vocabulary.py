"""The words that may be typed in a ruleset, for an editor and for the prompt."""

from typing import NamedTuple

from rulesc.checker.namespace import Namespace
from rulesc.checker.resolutions import FieldOf, Meaning, MemberOf
from rulesc.checker.sheets import field_type
from rulesc.checker.tables import columns
from rulesc.ir.builtins import FUNCTIONS
from rulesc.syntax.lexer import RESERVED
from rulesc.types import UNKNOWN, Type


class Word(NamedTuple):
    name: str
    kind: str
    """That of a symbol, or `member`, `field`, `variable`, `function`, `type` or `keyword`."""
    meaning: Meaning | None = None
    is_called: bool = False


def global_words(names: Namespace) -> list[Word]:
    found = [
        Word(name, each.kind, each, each.kind in ("rule", "table") and not each.is_enum)
        for name, each in names.symbols.items()
    ]
    found += [Word(name, "member", MemberOf(owners[-1], name)) for name, owners in names.owners.items()]
    found += [Word(name, "function", each, True) for name, each in FUNCTIONS.items()]
    return found + [Word(name, "keyword") for name in sorted(RESERVED)]


def member_words(names: Namespace, enum: str) -> list[Word]:
    """Empty unless this is the name of an enum or of a table with named rows."""
    symbol = names.symbols.get(enum)
    return [Word(name, "member", MemberOf(symbol, name)) for name in symbol.members] if symbol else []


def field_words(names: Namespace, type_: Type) -> list[Word]:
    return [Word(name, "field", FieldOf(type_.required, name)) for name in fields_of(names, type_.required)]


def fields_of(names: Namespace, type_: Type) -> dict[str, Type]:
    """What may follow a dot after a value of some type."""
    if type_.kind == "record":
        return type_.fields
    symbol = names.symbols.get(type_.name)
    if symbol and symbol.kind == "sheet":
        lines = (*symbol.definition.fields, *symbol.definition.lets)
        return {each.name: field_type(names, symbol, each.name) or UNKNOWN for each in lines}
    if symbol and symbol.kind == "table":
        return {name: column.type for name, column in (columns(names, symbol) or {}).items()}
    return {}
