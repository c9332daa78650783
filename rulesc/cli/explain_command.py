"""`rulesc explain`."""

import click

from rulesc.output.explanations import explain, list_codes


@click.command("explain")
@click.argument("code", required=False)
def command(code: str | None) -> None:
    """Say what a diagnostic code means, with a wrong and a right example.

    \b
    Examples:
      rulesc explain
      rulesc explain table-gap
    """
    click.echo(list_codes() if code is None else explain(code.strip().lower()))
