"""The values that rules compute with. All are immutable and hashable, so that equal states can merge.

Numbers are `int` or `Fraction`, text is `str`, and a list is a tuple.
"""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple
from unicodedata import category, normalize

from rulesc.source import NOWHERE, Span

# The checker has proved each value's type, which Python's type system cannot follow.
type Value = Any
type Number = int | Fraction


def identifier(wording: str) -> str:
    """The name that a header, row or key goes by: `Very hard` is `very_hard`."""
    folded = normalize("NFC", wording).lower().replace("'", "").replace("’", "")
    if folded.isascii():
        return "_".join(re.findall("[a-z0-9]+", folded))
    return "_".join("".join(c if c != "_" and f"a{c}".isidentifier() else " " for c in folded).split())


def text_key(wording: str) -> str:
    """What a key of text is matched by. Case, spacing and punctuation do not count, but signs do: `A+` is not `A-`."""
    if wording.isascii() and wording.isalnum():
        return wording.lower()
    # A dash that joins two words, or stands apart between them, is only spacing.
    spaced = re.sub(r"(?<=\w)-+(?=\w)|\s-+\s", " ", re.sub("[‐-―−]", "-", normalize("NFC", wording)))
    runs = groupby(spaced, lambda c: c in "-#%&*?!" or category(c) in ("Sm", "Sc", "So"))
    return "".join(["".join(run) if are_signs else identifier("".join(run)) for are_signs, run in runs]) or wording


class Member(str):
    """A member of an enum or a row of a named table. It equals its name."""

    label: str
    position: int
    family: Mapping[str, Member]

    @staticmethod
    def of(name: str, label: str, position: int, family: Mapping[str, Member]) -> Member:
        member = Member(name)
        member.label, member.position, member.family = label, position, family
        return member


class Missing:
    """`none`. All are equal; each remembers the cell it came from, for messages."""

    def __init__(self, origin: str = "", span: Span = NOWHERE) -> None:
        self.origin, self.span = origin, span

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Missing)

    def __hash__(self) -> int:
        return 0x6E6F6E65


NONE = Missing()

# Stands for an item that a filter left out, or an effect whose `when` is false.
SKIPPED = object()


class Pool(tuple[int, ...]):
    """The kept dice of a roll, highest first."""

    __slots__ = ()


def pool_of(faces: Iterable[int]) -> Pool:
    return Pool(sorted(faces, reverse=True))


class Range(NamedTuple):
    """The numbers between two ends, both included. A missing end is open."""

    low: Value = None
    high: Value = None

    def holds(self, number: Value) -> bool:
        low, high = self
        return (low is None or low <= number) and (high is None or number <= high)

    def overlap(self, other: Range) -> Range:
        lows = [low for low in (self.low, other.low) if low is not None]
        highs = [high for high in (self.high, other.high) if high is not None]
        return Range(max(lows, default=None), min(highs, default=None))

    @property
    def is_empty(self) -> bool:
        return self.low is not None and self.high is not None and self.low > self.high


class Record(dict[str, Value]):
    """Named values: a record, a table's row or a filled-in sheet. Never changed once built."""

    # With the hash in a slot, only sheets need a `__dict__`, which is as large as the record itself.
    __slots__ = ("__dict__", "_hash")
    sheet = ""

    def __hash__(self) -> int:  # type: ignore[override]
        if not (found := getattr(self, "_hash", 0)):
            found = self._hash = hash(frozenset(self.items()))
        return found


class Map:
    """Values by key, in a fixed order. Text keys match whatever their case or spacing."""

    def __init__(self, entries: Mapping[Value, Value], default: Value = SKIPPED) -> None:
        self.entries = dict(entries)
        self.default = default
        self.by_key = {Map.key(key): value for key, value in entries.items()}
        self._identity = (tuple(entries.items()), default)
        self._hash = hash(self._identity)

    @staticmethod
    def key(key: Value) -> Value:
        return text_key(key) if type(key) is str else key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Map) and self._identity == other._identity

    def __hash__(self) -> int:
        return self._hash


class Unrolled:
    """A `dice` value: a roll not yet made, as a function and the values that it reads."""

    __slots__ = ("_hash", "_kind", "captured", "function", "wording")

    def __init__(self, wording: tuple[str, ...], function: Any, captured: tuple[Value, ...]) -> None:
        self.wording = wording
        """The roll as written, then the name of each captured value."""
        self.function = function
        self.captured = captured
        # Rolls can hold rolls, so hashing or comparing afresh would visit a shared one once for each path to it.
        self._hash = 0
        self._kind = object()
        """Shared by rolls that have been found equal."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Unrolled):
            return False
        if self._kind is not other._kind and self.wording == other.wording and self.captured == other.captured:
            other._kind = self._kind
            return True
        return self._kind is other._kind

    def __hash__(self) -> int:
        if not self._hash:
            self._hash = hash((self.wording, self.captured))
        return self._hash

    def __str__(self) -> str:
        return self.wording[0]


class Modifier(NamedTuple):
    """A modifier with its arguments."""

    name: str
    arguments: tuple[Value, ...] = ()


def unordered(value: Value) -> Value:
    """A value with the keys of its maps in one order and spelling. Loops can tell maps apart that `==` must not."""
    if isinstance(value, Map):
        keys = sorted(value.by_key, key=lambda key: key.position if isinstance(key, Member) else key)
        return Map({key: unordered(value.by_key[key]) for key in keys}, unordered(value.default))
    if isinstance(value, Record):
        record = Record({name: unordered(each) for name, each in value.items()})
        record.sheet = value.sheet
        return record
    if isinstance(value, Modifier):
        return Modifier(value.name, unordered(value.arguments))
    return tuple([unordered(item) for item in value]) if type(value) is tuple else value


def extent(value: Value, seen: dict[int, int] | None = None) -> int:
    """How many plain values a value holds, however deep. A part that it holds many times is measured once."""
    if type(value) is int:
        return 1 + value.bit_length() // 256
    if type(value) is Pool:
        return 1 + len(value)
    parts: Iterable[Value]
    if isinstance(value, tuple):
        parts = value
    elif isinstance(value, Record):
        parts = value.values()
    elif isinstance(value, Map):
        parts = value.entries.values()
    elif isinstance(value, Unrolled):
        parts = value.captured
    else:
        return 1 + len(value) // 20 if isinstance(value, str) else 1
    if seen and id(value) in seen:
        return seen[id(value)]
    size = 1
    for part in parts:
        if type(part) is int or type(part) is bool:
            size += 1 + part.bit_length() // 256
        else:
            seen = {} if seen is None else seen
            size += extent(part, seen)
    if seen is not None:
        seen[id(value)] = size
    return size
