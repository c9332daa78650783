"""What two versions of a ruleset define differently, judged by their text alone."""

import json
import re
from typing import NamedTuple

from rulesc.api import Ruleset
from rulesc.checker.namespace import Symbol
from rulesc.checker.tables import columns
from rulesc.syntax.printer import definition_text
from rulesc.values import identifier


class Item(NamedTuple):
    kind: str
    name: str


def _text(symbol: Symbol) -> str:
    if symbol.kind == "character":
        return json.dumps(symbol.definition.data, ensure_ascii=False, default=str)
    return definition_text(symbol.definition)


def _parts(ruleset: Ruleset, symbol: Symbol) -> list[Item]:
    parts = [("member" if symbol.kind == "enum" else "row", name) for name in symbol.members]
    if symbol.kind == "table":
        found = list(columns(ruleset.program.names, symbol) or ())
        parts += [("column", name) for name in found[symbol.is_enum :]]
    if symbol.kind == "sheet":
        parts += [("field", each.name) for each in (*symbol.definition.fields, *symbol.definition.lets)]
    return [Item(kind, f"{symbol.name}.{name}") for kind, name in parts]


def counterpart(symbol: Symbol, ruleset: Ruleset) -> Symbol | None:
    """The definition of the same name and kind in another version."""
    other = ruleset.program.names.symbols.get(symbol.name)
    return other if other and (other.kind, other.is_enum) == (symbol.kind, symbol.is_enum) else None


def only_in(ruleset: Ruleset, other: Ruleset) -> list[Item]:
    found = []
    for symbol in ruleset.program.names.symbols.values():
        if twin := counterpart(symbol, other):
            shared = set(_parts(other, twin))
            found += [each for each in _parts(ruleset, symbol) if each not in shared]
        else:
            found.append(Item(symbol.kind, symbol.name))
    return found


def _words(text: str) -> set[str]:
    """All that might be a name. Cells and characters may spell one with spaces and capitals."""
    return set(map(identifier, {*re.findall(r"\w+", text), *re.findall(r"\w[\w '’-]*", text)}))


class Edits:
    """The definitions that were edited, and those that an edit may reach."""

    def __init__(self, old: Ruleset, new: Ruleset) -> None:
        symbols = [*old.program.names.symbols.values(), *new.program.names.symbols.values()]
        texts: dict[str, list[str]] = {}
        users: dict[str, list[Symbol]] = {}
        for symbol in symbols:
            texts.setdefault(symbol.name, []).append(text := _text(symbol))
            for word in _words(text):
                users.setdefault(word, []).append(symbol)
        waiting = [each for each in symbols if texts[each.name][:1] != texts[each.name][1:]]
        self.edited = list(
            dict.fromkeys(
                Item(each.kind, each.name) for each in waiting if counterpart(each, old) and counterpart(each, new)
            )
        )
        self._reached: set[str] = set()
        while waiting:
            symbol = waiting.pop()
            for word in map(identifier, (symbol.name, *symbol.members)):
                self._reached.add(word)
                waiting += users.pop(word, ())

    def may_affect(self, text: str) -> bool:
        return not self._reached.isdisjoint(_words(text))
