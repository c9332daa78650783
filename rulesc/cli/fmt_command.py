"""`rulesc fmt`."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from pathlib import Path

import click

from rulesc.cli.terminal import report, write_file
from rulesc.diagnostics import Diagnostic, RulesError, counted, error
from rulesc.display import printable
from rulesc.loader.discovery import walk
from rulesc.loader.files import is_inside, read_source, suffix_of
from rulesc.output.formatted import formatted


def _files(paths: Sequence[str]) -> list[str]:
    """Each file once, however many ways lead to it."""
    found: dict[str, str] = {}
    for path in paths:
        inside = (each for each in walk(path) if suffix_of(each) == ".rules" and is_inside(each, path))
        for each in inside if os.path.isdir(path) else [path]:
            found.setdefault(os.path.realpath(each), each)
    return list(found.values())


def _read(path: str) -> str:
    """With its line endings and byte order mark, which `read_source` drops."""
    read_source(path)
    if suffix_of(path) != ".rules":
        raise error("unreadable-file", f"`{path}` is not a `.rules` file, so it cannot be formatted")
    return Path(path).read_bytes().decode()


def _diff(path: str, old: str, new: str) -> Iterator[str]:
    before, after = (re.findall(r".*\n|.+", text) for text in (old, new))
    for line in unified_diff(before, after, printable(path), printable(path)):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


@click.command("fmt")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--check", is_flag=True, help="Write nothing, and fail if a file would change.")
@click.option("--diff", is_flag=True, help="Write nothing, and show what would change.")
def command(paths: tuple[str, ...], check: bool, diff: bool) -> None:
    """Tidy the spacing, indentation and tables of rules files.

    Line breaks, spellings and comments stay. Folders are walked, and the default is the current one.

    \b
    Examples:
      rulesc fmt
      rulesc fmt --diff my-game/combat.rules
      rulesc fmt --check
    """
    if not (files := _files(paths or [os.curdir])):
        raise error("nothing-to-check", "there is no `.rules` file to format", hint="name a file, or its folder")
    verb = "Would format" if check or diff else "Formatted"
    mistakes: list[Diagnostic] = []
    changed = failed = 0
    for path in files:
        try:
            old = _read(path)
            if (new := formatted(old, path)) == old:
                continue
            if not check and not diff:
                write_file(path, new)
        except RulesError as mistake:
            mistakes += mistake.diagnostics
            failed += 1
            continue
        changed += 1
        # As bytes, a patch keeps the file's own line endings.
        click.echo("".join(_diff(path, old, new)).encode() if diff else f"{verb} {printable(path)}", nl=not diff)
    if mistakes:
        report(mistakes)
    outcomes = {
        "to format" if check or diff else "formatted": changed,
        "already tidy": len(files) - changed - failed,
        "left alone because of errors": failed,
    }
    summary = ", ".join(f"{counted(number, 'file')} {outcome}" for outcome, number in outcomes.items() if number)
    click.echo(f"{summary}.", err=diff)
    if failed or (check and changed):
        sys.exit(1)
