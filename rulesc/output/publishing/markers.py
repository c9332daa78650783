"""Finds the regions of a Markdown book that lie between `<!-- rulesc … -->` and `<!-- /rulesc -->`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from rulesc.diagnostics import RulesError, error
from rulesc.source import Source, Span

CLOSER = "<!-- /rulesc -->"
_COMMENT = r"(?P<comment><!--.*?(?:-->|\Z))"
# An escape or a code span hides whatever looks like a comment inside it.
_INLINE = rf"\\.|{_COMMENT}|(?P<ticks>`++)(?:.*?(?<!`)(?P=ticks)(?!`))?"
_MARKER = re.compile(r"<!--\s*(?P<closes>/\s*)?rulesc(?![\w-]):?(?P<words>.*?)(?P<end>-->|\Z)", re.DOTALL)


class Region(NamedTuple):
    marker: Span
    words: str
    """What the marker says after `rulesc`."""
    content: Span
    closer: Span


def _comments(book: Source) -> Iterator[Span]:
    """The HTML comments outside code, which only a Markdown parser can tell from the rest."""
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(book.text)
    blocks = {
        (each.map[0], each.map[1], each.type) for each in tokens if each.map and each.type in ("inline", "html_block")
    }
    starts = [*book.line_starts, len(book.text)]
    for first, last, kind in sorted(blocks):
        pattern = re.compile(_INLINE if kind == "inline" else _COMMENT, re.DOTALL)
        for match in pattern.finditer(book.text, starts[first], starts[last]):
            if match["comment"]:
                yield Span(book, *match.span())


def regions(book: Source) -> Iterator[Region]:
    opened: tuple[Span, str] | None = None
    for comment in _comments(book):
        if not (marker := _MARKER.match(comment.text)):
            continue
        if not marker["end"] or "<!--" in marker["words"]:
            raise error("bad-marker", "this marker never ends", comment.part(0, 4), "end it with `-->`")
        if not marker["closes"]:
            if opened:
                raise _never_closed(opened[0])
            opened = comment, re.sub(r"\s*\n[\s>]*", " ", marker["words"]).strip()
        elif opened:
            yield Region(*opened, Span(book, opened[0].end, comment.start), comment)
            opened = None
        else:
            hint = "open the region with a marker such as `<!-- rulesc table weather -->`"
            raise error("bad-marker", "this marker closes nothing", comment, hint)
    if opened:
        raise _never_closed(opened[0])


def _never_closed(marker: Span) -> RulesError:
    return error("bad-marker", "this region is never closed", marker, f"add `{CLOSER}` where it ends")
