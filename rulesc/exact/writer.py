"""Writes one Python function, and compiles it.

Its text holds only names that are made up here. Every value, operation and word of the rules is passed in as an
object, so nothing that a user wrote is ever compiled.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import FunctionType
from typing import Any

from rulesc.ir.nodes import Local
from rulesc.roller.closures import Closure

_LONGEST_KEPT = 20_000
_MOST_NAMES = 400


def _maker(text: str) -> Callable[..., Closure]:
    namespace: dict[str, Any] = {}
    exec(compile(text, "<plan>", "exec"), namespace)
    return namespace["make"]  # type: ignore[no-any-return]


# Rules of one shape have one text, whatever their names and numbers.
_kept_maker = lru_cache(512)(_maker)


def as_tuple(texts: Iterable[str]) -> str:
    return f"({''.join([f'{text}, ' for text in texts])})"


class Writer:
    """The function takes a frame, as the roller's closures do: the run, then its parameters."""

    def __init__(self, parameters: Iterable[Local]) -> None:
        self.indent = 2
        self._lines: list[str] = []
        self._given: list[Any] = []
        self._variables: dict[Local, int] = {}
        self._functions: dict[Any, str] = {}
        self._temporaries = 0
        self.line(f"{as_tuple(['run', *map(self.variable, parameters)])} = frame")

    @property
    def is_full(self) -> bool:
        """Python's compiler slows down on a function with very many names."""
        return len(self._given) + self._temporaries > _MOST_NAMES

    def variable(self, local: Local) -> str:
        return f"v{self._variables.setdefault(local, len(self._variables))}"

    def in_order(self, variables: Iterable[Local]) -> list[Local]:
        """Variables that are in scope, in the same order on every run."""
        return sorted(variables, key=self._variables.__getitem__)

    def temporary(self) -> str:
        self._temporaries += 1
        return f"t{self._temporaries}"

    def given(self, value: Any) -> str:
        """A name for an object."""
        is_shared = type(value) is FunctionType
        if is_shared and value in self._functions:
            return self._functions[value]
        self._given.append(value)
        name = f"k{len(self._given)}"
        if is_shared:
            self._functions[value] = name
        return name

    def line(self, text: str) -> None:
        self._lines.append(" " * self.indent + text)

    @contextmanager
    def block(self, opening: str) -> Iterator[None]:
        self.line(f"{opening}:")
        self.indent += 1
        yield
        self.indent -= 1

    def compiled(self) -> Closure:
        names = ", ".join([f"k{number + 1}" for number in range(len(self._given))])
        text = "\n".join([f"def make({names}):", " def plan(frame):", *self._lines, " return plan"])
        return (_kept_maker if len(text) < _LONGEST_KEPT else _maker)(text)(*self._given)
