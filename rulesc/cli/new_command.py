"""`rulesc new`."""

import os
import shlex
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from rulesc.analysis.validation import Validation
from rulesc.api import load
from rulesc.cli.scaffold import starting_files
from rulesc.cli.terminal import write_file
from rulesc.diagnostics import RulesError, error
from rulesc.display import printable

_GAME_STEPS = ("rulesc eval 'strike(wren)'", "rulesc odds 'check(bonus, tricky)' --for bonus=0..3")
_HOUSE_STEPS = ("rulesc show .",)


def _refuse_used(folder: str) -> None:
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise error("unwritable-file", f"`{folder}` is there already, and is not a folder", hint="choose another name")
    # A repository that has just been made or cloned has nothing to lose.
    if os.path.isdir(folder) and set(os.listdir(folder)) - {".git"}:
        raise error("unwritable-file", f"the folder `{folder}` is not empty", hint="name a new or empty folder")


def _remove(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()


def _create(folder: str, files: Mapping[str, str]) -> None:
    """Make a ruleset that has no errors, or leave nothing behind."""
    with ExitStack() as undo:
        for name, text in files.items():
            path = Path(folder, name)
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir()
                    undo.callback(_remove, parent.rmdir)
            undo.callback(_remove, path.unlink)
            write_file(str(path), text)
        found = Validation().check([os.path.abspath(folder)]).diagnostics
        if errors := [each for each in found if each.severity == "error"]:
            raise RulesError(*errors).noting(f"`{folder}` was not made")
        undo.pop_all()


@click.command("new")
@click.argument("folder", metavar="DIR")
@click.option("--extends", metavar="RULESET", help="Start house rules for this ruleset: a shipped name or a path.")
def command(folder: str, extends: str | None) -> None:
    """Start a small playable ruleset, with a character, claims and a CI job.

    The folder must be new or empty.

    \b
    Examples:
      rulesc new my-game
      rulesc new our-table --extends ranks
      rulesc new expansion --extends ./my-game
    """
    if not folder or extends == "":
        raise click.UsageError("a folder or a ruleset needs a name")
    if extends is not None:
        load(extends)
    try:
        _refuse_used(folder)
        files = starting_files(folder, extends)
        _create(folder, files)
    except OSError as failure:
        raise error("unwritable-file", f"`{folder}` cannot be made: {str(failure.strerror).lower()}") from None
    steps = [*(_GAME_STEPS if "game.rules" in files else _HOUSE_STEPS), "rulesc validate --strict"]
    if not os.path.samefile(folder, os.curdir):
        steps.insert(0, f"cd {shlex.quote(os.path.join(os.curdir, folder) if folder.startswith('-') else folder)}")
    lines = [f"Made {folder}:", *(f"  {name}" for name in sorted(files)), "", "Try:", *(f"  {each}" for each in steps)]
    click.echo("\n".join(map(printable, lines)))
