"""What the commands share in talking to a terminal and writing files."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import click

from rulesc.diagnostics import Diagnostic, error
from rulesc.storage import write_whole
lazy from rulesc.output.diagnostics import render

_STYLES: dict[str, dict[str, Any]] = {
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "message": {"bold": True},
    "frame": {"fg": "blue"},
}


def painter(stream: TextIO) -> Callable[[str, str], str]:
    """Colours text by its role, but only on a terminal and never under NO_COLOR."""
    is_coloured = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return lambda text, role: click.style(text, **_STYLES[role]) if is_coloured else text


def report(diagnostics: Iterable[Diagnostic]) -> None:
    click.echo("\n\n".join(render(each, painter(sys.stderr)) for each in diagnostics), err=True)


def write_file(path: str, content: str | bytes) -> None:
    """Write a file whole or not at all."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe cannot be replaced, and has nothing to lose.
            with open(path, "wb") as stream:
                stream.write(data)
        elif os.path.exists(path) and not os.access(path, os.W_OK):
            # Replacing a file needs only its folder's permission, so the system would not object.
            raise error("unwritable-file", f"`{path}` cannot be written: it is read-only")
        else:
            write_whole(path, data)
    except OSError as failure:
        raise error("unwritable-file", f"`{path}` cannot be written: {str(failure.strerror).lower()}") from None


def make_folder(path: str) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as failure:
        is_blocked = isinstance(failure, FileExistsError | NotADirectoryError)
        reason = "a file is in the way" if is_blocked else str(failure.strerror).lower()
        raise error("unwritable-file", f"the folder `{path}` cannot be made: {reason}") from None


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None] | None]:
    """Shows on a terminal how far work has come, once it has taken a second."""
    started = time.monotonic()
    shown_at = 0.0

    def show(fraction: float) -> None:
        nonlocal shown_at
        if (now := time.monotonic()) - started > 1 and now - shown_at > 0.1:
            shown_at = now
            click.echo(f"\r{label} {'█' * round(20 * fraction):░<20} {now - started:.0f} s", nl=False, err=True)

    try:
        yield show if sys.stderr.isatty() else None
    finally:
        if shown_at:
            click.echo("\r\x1b[K", nl=False, err=True)
