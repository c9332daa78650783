"""Runs the LALR tables that Lark makes from the grammar.

Importing Lark takes a third of the time that a whole `rulesc eval` may take, and its parser calls back for every
level of precedence that an operand passes through. So Lark is needed only until the tables are in the cache.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

from rulesc.source import NOWHERE
from rulesc.syntax.lexer import Token

STARTS = ("declaration", "lines", "type")
END = "$END"
_END = (Token(END, "", NOWHERE),)

Reduction = tuple[str, int, str, str]
"""A rule's name, its length, its builder if it has one, and its layout if that is not just one value a symbol.

In a layout `1` is a value, `*` is a list to splice in, and `-` is None for an optional part that is absent.
"""


class Tables(NamedTuple):
    actions: list[dict[str, Any]]
    """By state and kind of token: the state to shift to, a `Reduction`, or None to accept."""
    gotos: list[dict[str, int]]
    starts: dict[str, int]
    literals: list[str]
    patterns: dict[str, str]


class Unexpected(Exception):
    """A token that the grammar has no place for."""

    def __init__(self, token: Token) -> None:
        self.token = token


def _laid_out(values: list[Any], layout: str) -> list[Any]:
    is_growing = layout[0] == "*"
    parts, rest = values[0] if is_growing else [], iter(values[is_growing:])
    for mark in layout[is_growing:]:
        if mark == "*":
            parts += next(rest)
        else:
            parts.append(next(rest) if mark == "1" else None)
    return parts


def parse(
    tables: Tables, start: str, tokens: Iterable[Token], builders: Mapping[str, Callable[[list[Any]], Any]]
) -> Any:
    actions, gotos = tables.actions, tables.gotos
    state = tables.starts[start]
    states, values = [state], list[Any]()
    for token in chain(tokens, _END):
        kind = token.kind
        while type(action := actions[state].get(kind, False)) is tuple:
            name, size, builder, layout = action
            if builder and size == 1 and not layout:
                values[-1] = builders[builder]([values[-1]])
            elif builder or layout:
                parts = _laid_out(values[-size:], layout) if layout else values[-size:]
                values[-size:] = [builders[builder](parts) if builder else parts]
                del states[len(values) + 1 :]
            state = states[-1] = gotos[states[-2]][name]
        if action is False:
            raise Unexpected(token)
        state = action
        states.append(state)
        values.append(token)
    return values[0]


def accepted_after(tables: Tables, start: str, tokens: Iterable[Token]) -> set[str]:
    """The kinds of token that could come next."""

    def fed(states: list[int], kind: str) -> list[int] | None:
        while type(action := tables.actions[states[-1]].get(kind, False)) is tuple:
            del states[-action[1] :]
            states.append(tables.gotos[states[-1]][action[0]])
        states.append(action)
        return None if action is False else states

    states = [tables.starts[start]]
    for token in tokens:
        fed(states, token.kind)
    return {kind for kind in tables.actions[states[-1]] if fed(list(states), kind)}
