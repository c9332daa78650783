"""`rulesc validate`."""

import json
import sys

import click

from rulesc.analysis.validation import Validation
from rulesc.cli.options import format_option, work_option
from rulesc.cli.terminal import painter, progress
from rulesc.output.diagnostics import as_json, render, summary
lazy from rulesc.output import ci_formats


def _for_ci(validation: Validation, format_: str, is_strict: bool) -> str:
    found = validation.diagnostics
    if format_ == "github":
        return "\n".join([*map(ci_formats.as_github, found), summary(validation.counts, found)])
    if format_ == "sarif":
        return ci_formats.as_sarif(found)
    return ci_formats.as_junit(found, validation.passed, is_strict)


@click.command("validate")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@format_option("text", "json", "github", "sarif", "junit")
@click.option("--strict", "is_strict", is_flag=True, help="Fail on warnings too.")
@click.option("--books", is_flag=True, help="In folders, check books too: Markdown, HTML, CSV, Foundry, Datasworn.")
@work_option
def command(paths: tuple[str, ...], format_: str, is_strict: bool, books: bool, max_work: int) -> None:
    """Check rulesets, sheets and compiled rulesets, and prove their claims.

    In a book, check the tables that dice head and the printed averages.

    Folders are walked, and the default is the current one.

    \b
    Examples:
      rulesc validate
      rulesc validate my-game/ heroes/ilse.yaml
      rulesc validate rulebook.md
      rulesc validate --strict --format github
    """
    with progress("Checking") as report:
        validation = Validation(max_work=max_work, progress=report, books=books).check(paths or ["."])
    found = validation.diagnostics
    closing_line = summary(validation.counts, found)
    if format_ == "text":
        click.echo("\n\n".join([*[render(each, painter(sys.stdout)) for each in found], closing_line]))
    elif format_ == "json":
        click.echo(json.dumps({"diagnostics": [as_json(each) for each in found], "checked": validation.counts}))
    else:
        click.echo(_for_ci(validation, format_, is_strict))
    if format_ in ("sarif", "junit"):
        click.echo(closing_line, err=True)
    if any(is_strict or each.severity == "error" for each in found):
        sys.exit(1)
