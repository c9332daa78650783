"""`rulesc show`."""

import click

from rulesc.api import load
from rulesc.loader.rulesets import shipped_names
from rulesc.output import catalogue


@click.command("show")
@click.argument("ruleset", required=False)
@click.argument("name", required=False)
def command(ruleset: str | None, name: str | None) -> None:
    """List the shipped rulesets, what one offers, or one declaration.

    \b
    Examples:
      rulesc show
      rulesc show ranks
      rulesc show ranks combined_rank
    """
    if ruleset is None:
        click.echo(catalogue.list_rulesets([load(each) for each in shipped_names()]))
    else:
        click.echo(catalogue.overview(load(ruleset)) if name is None else catalogue.declaration(load(ruleset), name))
