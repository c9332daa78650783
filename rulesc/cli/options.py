"""The options that several commands share."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from rulesc import limits
from rulesc.api import NO_RULESET, Ruleset, load
from rulesc.loader.rulesets import enclosing_ruleset, ruleset_for_sheet
from rulesc.questions import is_free_name


class ExpressionCommand(click.Command):
    """A command whose arguments may start with a minus sign, as `-2+1d4` does."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {
            name
            for option in self.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        is_option = re.compile(r"--([a-z].*)?|-[a-z]|-n[0-9]+|-r[\w./\\~-]+", re.DOTALL).fullmatch
        kept = [
            f" {word}" if word.startswith("-") and not is_option(word) and before not in valued else word
            for before, word in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, kept)


def assignments(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in given:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name.isidentifier() or not value:
            raise click.BadParameter(f"write it as {option.metavar}, not {text!r}")
        if not is_free_name(name):
            raise click.BadParameter(f"{name} already has a meaning in the language: choose another name")
        if name in found:
            raise click.BadParameter(f"{name} is given twice")
        found[name] = value
    return found


def refuse_clashes(*groups: Mapping[str, str]) -> None:
    names = [name for group in groups for name in group]
    if twice := [name for name in names if names.count(name) > 1]:
        raise click.UsageError(f"{twice[0]} is given a value twice")


def value_options[F: Callable[..., Any]](command: F) -> F:
    """`--with`, `--sheet` and `--set`."""
    for option in (
        click.option(
            "--set", "values", multiple=True, callback=assignments, metavar="NAME=VALUE", help="Give a name a value."
        ),
        click.option(
            "--sheet", "sheets", multiple=True, callback=assignments, metavar="NAME=FILE", help="Read a character."
        ),
        click.option("--with", "modifiers", multiple=True, metavar="MODIFIER", help="Apply a modifier."),
    ):
        command = option(command)
    return command


def format_option[F: Callable[..., Any]](*formats: str) -> Callable[[F], F]:
    return click.option(
        "--format", "format_", type=click.Choice(formats), default=formats[0], help="The form of the output."
    )


loop_option = click.option(
    "--for",
    "loops",
    multiple=True,
    callback=assignments,
    metavar="NAME=VALUES",
    help="Sweep a name over 0..5 or easy,hard.",
)
work_option = click.option(
    "--max-work",
    type=click.IntRange(1),
    default=limits.ODDS_WORK,
    metavar="STEPS",
    help=f"The most work for one question about odds.  [default: {limits.ODDS_WORK}]",
)
RULESET_HELP = "A shipped name or a path. The default is the ruleset of the current folder."


def choose_ruleset(wanted: str | None, sheets: Mapping[str, str] | None = None) -> Ruleset:
    """The ruleset asked for, else that of a sheet, else that of the current folder, else none."""
    if wanted is None:
        wanted = next(filter(None, map(ruleset_for_sheet, (sheets or {}).values())), None) or enclosing_ruleset(
            os.curdir
        )
    return NO_RULESET if wanted is None else load(wanted)


def required_ruleset(wanted: str | None) -> Ruleset:
    if (ruleset := choose_ruleset(wanted)) is NO_RULESET:
        raise click.UsageError("name a ruleset, or run this in the folder of one")
    return ruleset
