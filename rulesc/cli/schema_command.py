"""`rulesc schema`."""

import json

import click

from rulesc.api import load
from rulesc.checker.sheet_schema import editor_schema
from rulesc.checker.sheets import root_sheets
from rulesc.diagnostics import error
from rulesc.storage import shipped_text


@click.command("schema")
@click.argument("ruleset", required=False)
def command(ruleset: str | None) -> None:
    """Print the JSON Schema of compiled rulesets, or of one ruleset's sheets.

    \b
    Examples:
      rulesc schema
      rulesc schema ranks > ranks.schema.json
    """
    if ruleset is None:
        click.echo(shipped_text("schemas", "ast.schema.json"), nl=False)
        return
    names = load(ruleset).program.names
    if not (sheets := root_sheets(names, names.top)):
        raise error("schema", f"`{ruleset}` declares no `sheet`, so it has no schema for characters")
    click.echo(json.dumps(editor_schema(names, sheets), indent=2, ensure_ascii=False))
