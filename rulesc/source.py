"""Source texts and places in them."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property


class Source:
    """The text of a file, or of an expression that was typed."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both counted from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line(self, number: int) -> Span:
        starts = self.line_starts
        return Span(self, starts[number - 1], starts[number] - 1 if number < len(starts) else len(self.text))

    def whole(self) -> Span:
        return Span(self, 0, len(self.text))


class Span:
    """A stretch of a source, in characters."""

    __slots__ = ("end", "source", "start")

    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source = source
        self.start = start
        self.end = end

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def place(self) -> str:
        return f"{self.source.name}:{self.line}"

    def part(self, start: int, end: int) -> Span:
        """The stretch between two offsets that count from the start of this one."""
        return Span(self.source, self.start + start, self.start + end)

    def to(self, last: Span) -> Span:
        return Span(self.source, self.start, last.end)

    def inside(self, key: str | int, of_key: bool = False) -> Span:
        """In a YAML or JSON file, the place of one entry of this value, or of that entry's key."""
        return self


Path = tuple[str | int, ...]


class DataSpan(Span):
    """A value in a YAML or JSON file. Finding its place is slow, so that waits until a message needs it."""

    __slots__ = ("_locate", "_of_key", "_path")

    def __init__(
        self, source: Source, locate: Callable[[Source, Path, bool], Span], path: Path = (), of_key: bool = False
    ) -> None:
        self.source, self._locate, self._path, self._of_key = source, locate, path, of_key

    def __getattr__(self, name: str) -> int:
        if name not in ("start", "end"):
            raise AttributeError(name)
        found = self._locate(self.source, self._path, self._of_key)
        self.start, self.end = found.start, found.end
        return found.start if name == "start" else found.end

    def part(self, start: int, end: int) -> Span:
        return self

    def to(self, last: Span) -> Span:
        return self

    def inside(self, key: str | int, of_key: bool = False) -> Span:
        return DataSpan(self.source, self._locate, (*self._path, key), of_key)


def typed(text: str, name: str = "<expression>") -> Span:
    """The span of a text that stands in no file."""
    return Span(Source(name, text), 0, len(text))


NOWHERE = typed("", "")
