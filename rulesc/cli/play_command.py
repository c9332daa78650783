"""`rulesc play`."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import threading
lazy import webbrowser
lazy from tempfile import TemporaryDirectory

import click

from rulesc.cli.extras import needing_extra
from rulesc.loader.rulesets import enclosing_ruleset, find_ruleset
lazy from rulesc.cli.scaffold import starting_files
lazy from rulesc.playground.workspace import Workspace

_USUAL_PORT = 8366
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@contextmanager
def _workspace(wanted: str | None) -> Iterator[Workspace]:
    if path := enclosing_ruleset(os.curdir) if wanted is None else find_ruleset(wanted):
        workspace = Workspace(path)
        # Mistakes are for the page to show, unless there is no text to show them in.
        if not workspace.snapshot().texts:
            workspace.ruleset({})
        yield workspace
        return
    with TemporaryDirectory(prefix="rulesc-") as scratch:
        folder = os.path.join(scratch, "starter")
        for name, text in starting_files(folder, None).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, "utf-8")
        yield Workspace(folder, identity="starter")


@click.command("play")
@click.argument("ruleset", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=_USUAL_PORT,
    metavar="PORT",
    help=f"The port to listen on, or 0 for any that is free.  [default: {_USUAL_PORT}]",
)
@click.option("--no-browser", is_flag=True, help="Print the address without opening it.")
def command(ruleset: str | None, port: int, no_browser: bool) -> None:
    """Edit rules in a browser, and watch their odds change as you type.

    RULESET is a shipped name or a path. The default is the ruleset of the current folder, or else a small starter
    game. The page is served to this machine only, and never writes to your files.

    \b
    Examples:
      rulesc play
      rulesc play mutants
      rulesc play my-game --port 9000 --no-browser
    """
    with needing_extra("play", "`rulesc play`"):
        from rulesc.playground.server import LOOPBACK, listen, serve
    # Unlike other commands this one runs for hours, so it cannot put off collecting its garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with suppress(KeyboardInterrupt), _workspace(ruleset) as workspace:
        try:
            listener = listen(port)
        except OSError as refusal:
            reason = os.strerror(refusal.errno or 0).lower()
            raise click.ClickException(f"port {port} cannot be used: {reason}. Choose another with --port.") from None
        with listener:
            address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
            click.echo(f"The playground is at {address}\nPress Ctrl-C to stop it.")
            if not no_browser:
                # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            serve(workspace, listener)
