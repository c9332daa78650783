"""`rulesc import`."""

import os
from collections.abc import Sequence

import click

from rulesc.books.reading import read_book
from rulesc.cli.terminal import report, write_file
from rulesc.diagnostics import RulesError, counted, error
from rulesc.loader.files import read_source
from rulesc.output.imported_keys import reach_of
from rulesc.output.imported_rules import Importer
from rulesc.source import typed
from rulesc.syntax.parser import parse_expression
from rulesc.syntax.printer import unparse


def _dice(ctx: click.Context, option: click.Parameter, given: str | None) -> str | None:
    if given is None:
        return None
    try:
        reach_of(given)
    except RulesError as mistake:
        raise click.BadParameter(f"{mistake.diagnostics[0].message}; write dice such as d12 or 2d6") from None
    return unparse(parse_expression(given, typed(given)))


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE", help="The rules file to write. The default is standard output.")
@click.option("--die", metavar="DICE", callback=_dice, help="The dice for tables that state none.")
@click.option("--force", is_flag=True, help="Replace the output file if it exists.")
def command(files: Sequence[str], output: str | None, die: str | None, force: bool) -> None:
    """Write the tables of books as rules.

    Reads Markdown, HTML, CSV, TSV, Foundry RollTables and Datasworn JSON, and says what it skipped.

    \b
    Examples:
      rulesc import book.md
      rulesc import book.md weather.json -o tables.rules
      rulesc import goods.csv --die d12 -o goods.rules --force
    """
    output = None if output == "-" else output
    if output and os.path.realpath(output) in map(os.path.realpath, files):
        raise error("unwritable-file", f"`{output}` is being imported, and would be lost", hint="choose another name")
    if output and os.path.isfile(output) and not force:
        raise error("unwritable-file", f"`{output}` already exists", hint="add `--force` to replace it")
    importer, is_complete = Importer(die), True
    for path in dict.fromkeys(files):
        try:
            importer.add(read_book(read_source(path)))
        except RulesError as mistake:
            importer.remarks += mistake.diagnostics
            is_complete = False
    # A file with some books missing could pass for the whole, and with `--force` replace it.
    if not is_complete:
        raise RulesError(*importer.remarks)
    if not importer.declarations:
        skipped = [f"{each.span.place}: {each.message}" for each in importer.remarks]
        hint = next((each.hint for each in importer.remarks if each.hint), "")
        raise error("nothing-to-import", "no table could be imported", hint=hint).noting(*skipped)
    if output:
        write_file(output, importer.text)
    else:
        click.echo(importer.text, nl=False)
    if importer.remarks:
        report(importer.remarks)
    if output:
        click.echo(f"Wrote {counted(len(importer.declarations), 'table')} to {output}.", err=True)
