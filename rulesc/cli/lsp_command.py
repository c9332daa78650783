"""`rulesc lsp`."""

import sys

import click

from rulesc.cli.extras import needing_extra


@click.command("lsp")
@click.option("--stdio", is_flag=True, expose_value=False, help="Changes nothing. Some editors pass it.")
def command() -> None:
    """Serve an editor with diagnostics, odds on hover, completion and more.

    The editor starts this command, and speaks the Language Server Protocol on its standard input and output.

    \b
    Examples:
      rulesc lsp
      rulesc lsp --stdio
    """
    with needing_extra("lsp", "`rulesc lsp`"):
        from rulesc.lsp.features import language_server

    if sys.stdin.isatty():
        click.echo("Waiting for an editor, which is what should start this command. Ctrl-D ends it.", err=True)
    sys.exit(language_server().serve())
