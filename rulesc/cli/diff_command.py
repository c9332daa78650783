"""`rulesc diff`."""

import json
import os
import sys

import click

from rulesc.analysis.comparison import WORK, compare
from rulesc.api import NO_RULESET, Ruleset, load
from rulesc.checker.program import Program
from rulesc.cli import options
from rulesc.cli.terminal import progress
from rulesc.loader.revisions import ruleset_at
from rulesc.loader.rulesets import enclosing_ruleset, find_ruleset
from rulesc.output.comparisons import comparison_as_json, comparison_as_markdown, comparison_as_text
from rulesc.questions import Question


def _versions(paths: tuple[str, ...], base: str | None) -> tuple[Ruleset, Ruleset, tuple[str, str]]:
    if base is None:
        if len(paths) != 2:
            raise click.UsageError("name two rulesets, OLD and NEW, or give --base GIT_REF")
        return load(paths[0]), load(paths[1]), (paths[0], paths[1])
    if len(paths) > 1:
        raise click.UsageError("--base compares one ruleset with its own past, so name only one")
    if (wanted := paths[0] if paths else enclosing_ruleset(os.curdir)) is None:
        raise click.UsageError("name a ruleset, or run this in the folder of one")
    new = load(wanted)
    if (old := ruleset_at(base, find_ruleset(wanted))) is None:
        return NO_RULESET, new, (f"nothing at {base}", new.name)
    return Ruleset(Program(old)), new, (f"{old.layers[-1].name} at {base}", "the working tree")


@click.command("diff")
@click.argument("paths", nargs=-1, metavar="[OLD NEW | PATH]")
@click.option("--base", metavar="GIT_REF", help="Compare a ruleset with how it was at this branch, tag or commit.")
@click.option("--on", "expressions", multiple=True, metavar="EXPRESSION", help="Compare this too.")
@options.loop_option
@click.option("--all", "show_all", is_flag=True, help="List every change, and not only the largest.")
@options.format_option("text", "json", "markdown")
@click.option("--exit-code", is_flag=True, help="Exit with status 1 if anything changed.")
@click.option(
    "--max-work",
    type=click.IntRange(1),
    metavar="STEPS",
    help=f"The most work for one question.  [default: {WORK}, and more for --on]",
)
def command(
    paths: tuple[str, ...],
    base: str | None,
    expressions: tuple[str, ...],
    loops: dict[str, str],
    show_all: bool,
    format_: str,
    exit_code: bool,
    max_work: int | None,
) -> None:
    """Say what a change to the rules does to the odds.

    Compares tables, rules, constants, sample characters and what claims ask about, and lists the largest change first.

    \b
    Examples:
      rulesc diff ranks my-house-rules/
      rulesc diff --base HEAD
      rulesc diff --base origin/main my-game/ --format markdown
      rulesc diff old.rules new.rules --on 'attempt(bonus, hard)' --for bonus=0..5
    """
    if loops and not expressions:
        raise click.UsageError("--for needs an expression to sweep: add --on")
    old, new, names = _versions(paths, base)
    with progress("Comparing") as report:
        found = compare(old, new, names, Question(expressions, loops=loops), max_work, report)
    if format_ == "json":
        click.echo(json.dumps(comparison_as_json(found)))
    else:
        click.echo((comparison_as_markdown if format_ == "markdown" else comparison_as_text)(found, show_all))
    if exit_code and found.differs:
        sys.exit(1)
