"""`rulesc doc`."""

import os
from collections import Counter
from collections.abc import Sequence

import click

from rulesc.analysis.review import Review
from rulesc.api import NO_RULESET, Ruleset
from rulesc.cli import options
from rulesc.cli.terminal import make_folder, report, write_file
from rulesc.diagnostics import RulesError, counted, error, in_order
from rulesc.display import printable
from rulesc.loader.files import read_source
from rulesc.loader.rulesets import enclosing_ruleset
from rulesc.output.publishing.reference import SIGNATURE, Reference
lazy from rulesc.output.publishing.rulebook import applied, changes

_HEAD_BYTES = 1024


@click.command("doc")
@click.argument("ruleset", required=False)
@click.option("-o", "--output", "folder", metavar="DIR", help="Write an HTML reference to DIR/index.html.")
@click.option("--update", "books", multiple=True, metavar="BOOK", help="Refresh a Markdown book. May be repeated.")
@click.option("--check", is_flag=True, help="With --update, write nothing, and fail if a book is stale.")
@options.work_option
def command(ruleset: str | None, folder: str | None, books: Sequence[str], check: bool, max_work: int) -> None:
    """Write an HTML reference, or refresh the tables and figures of a Markdown book.

    RULESET is a shipped name or a path. The default is the ruleset around the book, or that of the current folder.

    \b
    Examples:
      rulesc doc mutants -o site/
      rulesc doc --update book.md my-game/
      rulesc doc --update book.md --check

    \b
    A book marks what to refresh:
      <!-- rulesc table weather -->
      <!-- /rulesc -->
      You hit <!-- rulesc chance d20 >= 8 -->65%<!-- /rulesc --> of the time.
    """
    if bool(folder) == bool(books):
        raise click.UsageError("give either `-o DIR` for an HTML reference, or `--update BOOK`")
    if check and not books:
        raise click.UsageError("`--check` goes with `--update BOOK`")
    if folder:
        _write_reference(_sound(options.required_ruleset(ruleset), max_work), folder, max_work)
    else:
        _update(books, ruleset, check, max_work)


def _sound(ruleset: Ruleset, max_work: int) -> Ruleset:
    """A table with a gap or an overlap would be published with wrong chances."""
    found = [] if ruleset is NO_RULESET else Review(ruleset.program, max_work, Counter()).run(with_claims=False)
    if errors := [each for each in found if each.severity == "error"]:
        raise RulesError(*in_order(errors))
    return ruleset


def _is_our_page(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return SIGNATURE.encode() in file.read(_HEAD_BYTES)


def _write_reference(ruleset: Ruleset, folder: str, max_work: int) -> None:
    path = os.path.join(folder, "index.html")
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise error("unwritable-file", f"`{folder}` is not a folder", hint="`-o` names the folder for `index.html`")
    if os.path.lexists(path) and not _is_our_page(path):
        message = f"`{path}` was not written by `rulesc doc`, and would be lost"
        raise error("unwritable-file", message, hint="move it, or choose another folder")
    reference = Reference(ruleset, max_work)
    page = reference.page()
    make_folder(folder)
    write_file(path, page)
    note = "the page shows this claim as not proved"
    if failures := [
        each._replace(severity="warning", notes=(*each.notes, note)) for each in reference.verdicts if each
    ]:
        report(failures)
    click.echo(f"Wrote {printable(path)}")


def _update(paths: Sequence[str], wanted: str | None, check: bool, max_work: int) -> None:
    once_each = {os.path.realpath(path): path for path in paths}.values()
    # Every book is worked out before any is written, so that a mistake leaves them all as they were.
    books = {path: read_source(path) for path in once_each}
    saved = {path: _as_saved(path) for path in books}
    homes = {path: wanted or enclosing_ruleset(path) for path in books}
    rulesets = {home: _sound(options.choose_ruleset(home), max_work) for home in dict.fromkeys(homes.values())}
    stale = {path: changes(book, rulesets[homes[path]], max_work) for path, book in books.items()}
    if check and any(stale.values()):
        raise RulesError(*[each.as_diagnostic() for found in stale.values() for each in found])
    for path, found in stale.items():
        if not found:
            click.echo(f"{printable(path)} is up to date")
        elif _as_saved(path) != saved[path]:
            raise error("unwritable-file", f"`{path}` changed while its odds were worked out", hint="run this again")
        else:
            write_file(path, applied(saved[path], found))
            click.echo(f"Updated {counted(len(found), 'region')} of {printable(path)}")


def _as_saved(path: str) -> str:
    with open(path, encoding="utf-8", newline="") as file:
        return file.read()
