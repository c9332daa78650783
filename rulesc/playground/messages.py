"""What the page and the server say to each other. Places in text are counted in UTF-16, as a browser does."""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rulesc.diagnostics import Diagnostic
from rulesc.output.diagnostics import as_json

Reply = dict[str, Any]


@dataclass
class Message:
    """All that the page can say. Each kind of request reads the parts that it needs."""

    revision: str = ""
    text: str = ""
    """Questions, one a line, or text to highlight."""
    view: str = "exactly"
    across: str = ""
    """A free name to sweep over all its values."""
    edits: dict[str, str] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    modifiers: dict[str, str] = field(default_factory=dict)
    """The arguments of each one that is switched on."""
    games: list[str] = field(default_factory=list)
    figure: int = 0

    @classmethod
    def read(cls, data: object) -> Message:
        blank = vars(cls())
        if not isinstance(data, dict):
            raise ValueError("a request is a JSON object")
        for key, value in data.items():
            items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
            if key not in blank or type(value) is not type(blank[key]) or any(type(each) is not str for each in items):
                raise ValueError(f"{key!a} is not understood")
        return cls(**data)


def utf16(text: str) -> Callable[[int], int]:
    wide = [match.start() for match in re.finditer("[\U00010000-\U0010ffff]", text)]
    return lambda offset: offset + bisect_left(wide, offset)


def marked(diagnostic: Diagnostic, file: str | None, text: str, shift: int = 0) -> Reply:
    units, span = utf16(text), diagnostic.span
    return {**as_json(diagnostic), "file": file, "start": units(span.start + shift), "end": units(span.end + shift)}
