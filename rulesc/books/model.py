"""What every kind of book is read into."""

from dataclasses import dataclass, field

from rulesc.source import Source, Span
from rulesc.syntax import ast

TEXT_SUFFIXES = (".md", ".markdown", ".html", ".htm", ".csv", ".tsv")


@dataclass
class Grid:
    """A table as it is printed. A cell that spans several places stands in each of them."""

    title: str
    span: Span
    rows: list[list[ast.Cell]]


@dataclass
class BookRow:
    key: ast.Cell
    """Under dice, its text is spelt for `read_key`: no footnote marks, `0` on a d10 as `10`, weights as ranges."""
    results: list[ast.Cell]
    """One for each of the table's `labels`. Every cell holds plain text, without markup or entities."""


@dataclass
class BookTable:
    """One key column and its results. A folded table is unfolded, and each column of dice is a table of its own."""

    title: str
    """The caption, the name or the heading above it. It may be empty."""
    span: Span
    key_header: ast.Cell
    """Its text is empty where the table has no header."""
    labels: list[str]
    """The headers of the result columns, some of which may be empty."""
    rows: list[BookRow]
    dice: str | None = None
    """As the language writes them, such as `2d6` or `d66`. None if the book does not surely roll on this table."""
    has_modifier: bool = False
    """Whether something is added to the dice that the table does not state, as in `d6 + Terrain`."""
    allows_overlaps: bool = False
    """Foundry draws every row that covers the roll."""


@dataclass
class Book:
    source: Source
    tables: list[BookTable] = field(default_factory=list)
    prose: list[Span] = field(default_factory=list)
    """The stretches of the source with running text or cells, in order, without code blocks, scripts or styles.

    They are raw: tags, emphasis, entities and JSON's escapes are still in them.
    """
    credit: str = ""
    """The authors and licence that the file states, on one line."""
