"""`rulesc export`."""

import json
import os
from collections.abc import Sequence

import click

from rulesc.api import load
from rulesc.cli.terminal import make_folder, report, write_file
from rulesc.diagnostics import error
from rulesc.output.exportable import Exportable
from rulesc.output.foundry_tables import roll_table
from rulesc.output.printed_tables import csv_table, markdown_table

_SUFFIXES = {"foundry": ".json", "markdown": ".md", "csv": ".csv"}


@click.command("export")
@click.argument("ruleset")
@click.argument("names", metavar="TABLE...", nargs=-1, required=True)
@click.option("--format", "format_", type=click.Choice(list(_SUFFIXES)), required=True, help="The form of the output.")
@click.option(
    "-o",
    "--output",
    metavar="FILE|DIR",
    help="A file, or a folder for one file a table. The default is standard output.",
)
def command(ruleset: str, names: Sequence[str], format_: str, output: str | None) -> None:
    """Write tables for Foundry VTT, for print or for a spreadsheet.

    Whatever the format cannot say is reported on standard error.

    \b
    Examples:
      rulesc export mutants rating --format markdown
      rulesc export my-game/ weather --format foundry -o weather.json
      rulesc export my-game/ weather loot --format csv -o tables/
    """
    output = None if output == "-" else output
    is_folder = output is not None and (os.path.isdir(output) or output.endswith(("/", os.sep)))
    if format_ == "csv" and len(set(names)) > 1 and not is_folder:
        raise click.UsageError("a CSV file holds one table: name a folder, as in `-o tables/`")
    loaded = load(ruleset)
    tables = [Exportable(loaded, name) for name in dict.fromkeys(names)]
    if output is None:
        click.echo(_text(tables, format_), nl=False)
    else:
        files = _one_each(tables, format_, output) if is_folder else {output: _text(tables, format_)}
        for path in files:
            if os.path.realpath(path) in map(os.path.realpath, loaded.files):
                message = f"`{path}` is a part of the ruleset, and would be lost"
                raise error("unwritable-file", message, hint="choose another name")
        if is_folder:
            make_folder(output)
        for path, text in files.items():
            write_file(path, text)
    if losses := [each for table in tables for each in table.losses]:
        report(losses)


def _one_each(tables: Sequence[Exportable], format_: str, folder: str) -> dict[str, str]:
    files: dict[str, str] = {}
    for table in tables:
        stem = os.path.join(folder, table.name)
        # On many disks `Loot` and `loot` are one file.
        while (stem + _SUFFIXES[format_]).casefold() in map(str.casefold, files):
            stem += "_"
        files[stem + _SUFFIXES[format_]] = _text([table], format_)
    return files


def _text(tables: Sequence[Exportable], format_: str) -> str:
    if format_ != "foundry":
        return "\n".join(map(csv_table if format_ == "csv" else markdown_table, tables))
    if len(documents := [roll_table(table) for table in tables]) > 1:
        tables[0].lose("these tables are one list, but Foundry imports one table a file", hint="write `-o tables/`")
    return json.dumps(documents if len(documents) > 1 else documents[0], indent=2, ensure_ascii=False) + "\n"
