"""The files that an editor has open, and the protocol's way of naming places in them."""

import os
import re
from typing import NamedTuple
from urllib.parse import quote

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import PositionCodec

from rulesc.source import Source, Span

_BOM = "\ufeff"


def path_of(uri: str) -> str:
    """A buffer with no file is taken for a rules file on its own, in a folder that does not exist."""
    return os.path.abspath(to_fs_path(uri) or os.path.join(os.sep, "<unsaved>", quote(uri, "") + ".rules"))


class Document(NamedTuple):
    uri: str
    version: int
    written: str
    source: Source
    """The text as it would be read from disk, with no byte order mark and one kind of line ending."""


class Documents:
    def __init__(self) -> None:
        self.codec = PositionCodec()
        self.open: dict[str, Document] = {}
        """By real path, since a ruleset may reach a file by another path than the editor did."""

    def put(self, uri: str, version: int, text: str) -> Document:
        source = Source(path_of(uri), re.sub(r"\r\n?", "\n", text.removeprefix(_BOM)))
        document = self.open[os.path.realpath(source.name)] = Document(uri, version, text, source)
        return document

    def close(self, uri: str) -> None:
        self.open.pop(os.path.realpath(path_of(uri)), None)

    def at(self, path: str) -> Document | None:
        return self.open.get(os.path.realpath(path))

    def unsaved(self) -> dict[str, str]:
        return {path: each.source.text for real, each in self.open.items() for path in (real, each.source.name)}

    def uri(self, path: str) -> str:
        document = self.at(path)
        return document.uri if document else from_fs_path(os.path.abspath(path)) or path

    def offset(self, document: Document, position: types.Position) -> int:
        """A position past the end of a line, or of the file, stands for that end."""
        source = document.source
        if position.line >= len(source.line_starts):
            return len(source.text)
        line = source.line(position.line + 1)
        units = self._margin(source, position.line)
        for offset, character in enumerate(line.text, line.start):
            units += self.codec.client_num_units(character)
            if units > position.character:
                return offset
        return line.end

    def position(self, source: Source, offset: int) -> types.Position:
        line, column = source.position(offset)
        before = source.text[offset - column + 1 : offset]
        units = len(before) if before.isascii() else self.codec.client_num_units(before)
        return types.Position(line - 1, units + self._margin(source, line - 1))

    def _margin(self, source: Source, line: int) -> int:
        """Most editors hide a byte order mark. One that sends it counts it."""
        document = self.at(source.name) if line == 0 else None
        return self.codec.client_num_units(_BOM) if document and document.written.startswith(_BOM) else 0

    def range(self, span: Span) -> types.Range:
        return types.Range(
            self.position(span.source, span.start), self.position(span.source, max(span.start, span.end))
        )

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.source.name), self.range(span))
