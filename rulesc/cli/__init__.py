"""The command line. Each command is a module of this package, imported only when it is used."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from rulesc.diagnostics import RulesError, error
from rulesc.version import VERSION
lazy from rulesc.cli.terminal import report

COMMANDS = (
    "new",
    "eval",
    "odds",
    "validate",
    "diff",
    "fmt",
    "explain",
    "show",
    "compile",
    "schema",
    "import",
    "export",
    "doc",
    "play",
    "lsp",
)
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"rulesc.cli.{cmd_name}_command").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # Click would cut each summary off at the edge of the terminal.
        commands = [command for name in COMMANDS if (command := self.get_command(ctx, name))]
        with formatter.section("Commands"):
            formatter.write_dl([(str(each.name), each.get_short_help_str(200)) for each in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except RulesError as mistake:
            failure = mistake
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            # Python flushes standard output once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_PIPE_CLOSED)
        except OSError as refusal:
            failure = error("unwritable-file", f"the output cannot be written: {str(refusal.strerror).lower()}")
            sys.stdout = io.StringIO()
        report(failure.diagnostics)
        sys.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(VERSION, prog_name="rulesc")
def cli() -> None:
    """Roll, work out exact odds for, and validate tabletop game rules.

    \b
    Examples:
      rulesc eval 4d6kh3
      rulesc odds '2d20kh1 + 5 >= 15'
      rulesc show mutants
      rulesc validate my-game/
    """


def main() -> None:
    sys.set_int_max_str_digits(0)
    # Start-up and checking build many objects that all stay alive, which the usual threshold would scan many times.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8-sig" if stream is sys.stdin else "utf-8", errors="replace")
    cli(prog_name="rulesc")
