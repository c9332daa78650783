"""Reads a user's file as text."""

import os
import stat

from rulesc import limits
from rulesc.diagnostics import RulesError, error
from rulesc.source import NOWHERE, Source, Span


def start_of(path: str) -> Span:
    """A place for a mistake in a file that has no text to quote."""
    return Span(Source(path, ""), 0, 0)


def read_source(path: str, asked_at: Span = NOWHERE) -> Source:
    span = start_of(path) if asked_at is NOWHERE else asked_at
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise error("unreadable-file", f"`{path}` is not an ordinary file", span)
        if status.st_size > limits.FILE_BYTES:
            raise error("limit", f"`{path}` is past the limit of {limits.FILE_BYTES >> 20} MiB for a file", span)
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except UnicodeDecodeError as failure:
        before = failure.object[: failure.start].decode("utf-8", "replace")
        raise _not_utf8(path, before) from None
    except (OSError, ValueError) as failure:
        reason = getattr(failure, "strerror", None) or "the name is not allowed"
        raise error("unreadable-file", f"`{path}` cannot be read: {reason.lower()}", span) from None
    if "\0" in text:
        raise _not_utf8(path, text[: text.index("\0")])
    return Source(path, text)


def _not_utf8(path: str, before: str) -> RulesError:
    place = Span(Source(path, before + "\ufffd"), len(before), len(before) + 1)
    hint = 'save it with the encoding UTF-8, which a spreadsheet calls "CSV UTF-8"'
    return error("unreadable-file", "this file is not UTF-8 text", place, hint)


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def is_inside(path: str, folder: str) -> bool:
    """Whether a path stays in a folder once links are followed."""
    home = os.path.realpath(folder)
    return "\0" not in path and os.path.realpath(path).startswith(home.rstrip(os.sep) + os.sep)
