"""The types of the language, and their names in a designer's words."""

from typing import NamedTuple

from rulesc.values import Range


class Type(NamedTuple):
    kind: str
    name: str = ""
    """Of an enum, a named table or a sheet."""
    parts: tuple[Type, ...] = ()
    """A list's item, a map's key and value, what an optional holds, or a record's fields."""
    names: tuple[str, ...] = ()
    """A record's field names, or the words that a `word` can be."""
    bounds: Range = Range()

    @property
    def item(self) -> Type:
        return self.parts[0]

    @property
    def fields(self) -> dict[str, Type]:
        return dict(zip(self.names, self.parts, strict=True))

    @property
    def required(self) -> Type:
        """The type without its `?`."""
        return self.item if self.kind == "optional" else self

    def __str__(self) -> str:
        match self.kind:
            case "int" if self.bounds != Range():
                return "..".join("" if end is None else str(end) for end in self.bounds)
            case "list" | "map":
                return f"{self.kind}[{', '.join(map(str, self.parts))}]"
            case "optional":
                return f"{self.item}?"
            case "record":
                return "{" + ", ".join(f"{name}: {part}" for name, part in self.fields.items()) + "}"
            case "word":
                return "text"
            case "anything":
                return "…"
        return self.name or self.kind


INT = Type("int")
NUM = Type("num")
BOOL = Type("bool")
TEXT = Type("text")
RANGE = Type("range")
POOL = Type("pool")
DICE = Type("dice")
MODIFIER = Type("modifier")
NOTHING = Type("none")
# Fits everywhere: the items of `[]`, or an expression whose mistake has been reported already.
UNKNOWN = Type("anything")
# In a built-in's signature, one type throughout.
SAME = Type("T")
# Text from outside the rules, which is a member wherever one is wanted.
WORD = Type("word")

BY_NAME = {each.kind: each for each in (INT, NUM, BOOL, TEXT, RANGE, POOL, DICE, MODIFIER)}


def list_of(item: Type) -> Type:
    return Type("list", parts=(item,))


def map_of(key: Type, value: Type) -> Type:
    return Type("map", parts=(key, value))


def optional(item: Type) -> Type:
    return item if item.kind in ("optional", "none") else Type("optional", parts=(item,))


def record_of(fields: dict[str, Type]) -> Type:
    return Type("record", parts=tuple(fields.values()), names=tuple(fields))


_WORDING = {
    "int": "a whole number",
    "num": "a number that may be a fraction",
    "bool": "true or false",
    "text": "text",
    "word": "text",
    "range": "a range",
    "pool": "a roll of dice",
    "dice": "dice",
    "modifier": "a modifier",
    "none": "none",
    "anything": "a value",
}


def describe(type_: Type, wanted: bool = False) -> str:
    if wanted and type_ == NUM:
        return "a number"
    if type_ == list_of(UNKNOWN):
        return "a list"
    if type_.kind == "optional":
        return f"{describe(type_.item, wanted)} or none"
    if type_.kind == "enum":
        return f"a member of `{type_.name}`"
    if type_.kind == "sheet":
        return f"a `{type_.name}` sheet"
    if type_.kind == "record":
        return f"a record `{type_}`"
    return _WORDING.get(type_.kind) or f"a `{type_}`"
