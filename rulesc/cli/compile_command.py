"""`rulesc compile`."""

import os

import click

from rulesc.cli.options import required_ruleset
from rulesc.cli.terminal import write_file
from rulesc.diagnostics import error
from rulesc.loader.documents import SUFFIXES
from rulesc.output.compiled import compiled


@click.command("compile")
@click.argument("ruleset", required=False)
@click.option("-o", "--output", metavar="FILE", help="A .json or .yaml file. The default is JSON on standard output.")
def command(ruleset: str | None, output: str | None) -> None:
    """Write a ruleset, with all that it extends, as one JSON or YAML file.

    \b
    Examples:
      rulesc compile ranks -o ranks.json
      rulesc eval -r ranks.json 'action(3)'
    """
    if output is None or output == "-":
        click.echo(compiled(required_ruleset(ruleset)), nl=False)
        return
    if not output.lower().endswith(SUFFIXES):
        raise click.BadParameter("the file's name must end in .json, .yaml or .yml", param_hint="'-o'")
    text = compiled(loaded := required_ruleset(ruleset), as_yaml=not output.lower().endswith(".json"))
    if os.path.realpath(output) in map(os.path.realpath, loaded.files):
        raise error(
            "unwritable-file", f"`{output}` is a part of the ruleset, and would be lost", hint="choose another name"
        )
    write_file(output, text)
