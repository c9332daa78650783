"""The prompt that `rulesc eval` is on a terminal."""

import os
import string
import sys
from collections.abc import Callable
from contextlib import suppress

import click

from rulesc.cli.completion import completions
from rulesc.cli.terminal import report
from rulesc.diagnostics import RulesError
from rulesc.display import printable
from rulesc.questions import Prepared
from rulesc.storage import write_whole

_LINES_REMEMBERED = 1_000
_GREETING = "Type an expression, such as 2d6 + 3. Tab completes names, and Ctrl-D ends."


def run_prompt(prepared: Prepared, roll: Callable[[str], None]) -> None:
    """Rolls each line that is typed, until the input ends."""
    _set_up_editing(prepared)
    click.echo(_GREETING, err=True)
    previous = ""
    while True:
        try:
            line = _ask(f"{printable(prepared.ruleset.name)}> ").strip()
            if line in ("exit", "quit", "help") and line not in completions(prepared, line):
                if line != "help":
                    return
                click.echo(_GREETING, err=True)
            elif line and not line.startswith("#"):
                if line != previous:
                    _remember(previous := line)
                roll(line)
                sys.stdout.flush()
        except RulesError as mistake:
            report(mistake.diagnostics)
        except KeyboardInterrupt:
            click.echo(err=True)
        except EOFError:
            click.echo(err=True)
            return


def _ask(prompt: str) -> str:
    if sys.stdout.isatty():
        return input(prompt)
    # Results are going to a file, where the prompt does not belong.
    click.echo(prompt, nl=False, err=True)
    return input()


def _set_up_editing(prepared: Prepared) -> None:
    if not sys.stdout.isatty():
        return
    try:
        import readline
    except ImportError:
        # Windows has none, and its console edits lines itself.
        return
    offered: list[str] = []

    def complete(typed: str, position: int) -> str | None:
        if position == 0:
            offered[:] = completions(prepared, typed)
        return offered[position] if position < len(offered) else None

    readline.set_completer(complete)
    readline.set_completer_delims(string.whitespace + string.punctuation.replace(".", "").replace("_", ""))
    readline.parse_and_bind("bind ^I rl_complete" if readline.backend == "editline" else "tab: complete")
    for line in _recall():
        with suppress(UnicodeError):
            readline.add_history(line)


def _history_path() -> str:
    usual = {"win32": "~/AppData/Local/rulesc-state", "darwin": "~/Library/Application Support"}
    folder = os.environ.get("XDG_STATE_HOME") or os.path.expanduser(usual.get(sys.platform, "~/.local/state"))
    return os.path.join(folder, "rulesc", "history")


def _recall() -> list[str]:
    lines: list[str] = []
    with suppress(OSError):
        with open(_history_path(), encoding="utf-8-sig", errors="replace") as file:
            lines = [line for line in file.read().splitlines() if line.isprintable()]
        if len(lines) > 2 * _LINES_REMEMBERED:
            write_whole(_history_path(), "".join(f"{line}\n" for line in lines[-_LINES_REMEMBERED:]).encode())
    return lines[-_LINES_REMEMBERED:]


def _remember(line: str) -> None:
    """Appended at once, so that neither a second prompt nor a closed terminal loses a line."""
    with suppress(OSError):
        os.makedirs(os.path.dirname(_history_path()), mode=0o700, exist_ok=True)
        with open(_history_path(), "a", encoding="utf-8", errors="replace") as file:
            file.write(f"{line}\n")
