"""`rulesc eval`."""

import json
import random
import re
import sys
from collections.abc import Callable

import click

from rulesc.cli.options import (
    RULESET_HELP,
    ExpressionCommand,
    choose_ruleset,
    format_option,
    refuse_clashes,
    value_options,
)
from rulesc.diagnostics import RulesError
from rulesc.display import to_json
from rulesc.estimate import Estimate
from rulesc.questions import Prepared, Question
from rulesc.results import Roll
lazy from rulesc.cli.prompt import run_prompt
lazy from rulesc.cli.terminal import report


def _faces(ctx: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    words = re.findall(r"[^\s,\[\]]+", text.replace("−", "-"))
    if not all(re.fullmatch(r"[-+]?[0-9]{1,30}", word) for word in words):
        raise click.BadParameter(f"write the faces as whole numbers, like 3,4, not {text!r}")
    return [100 if word == "00" else int(word) for word in words]


def _one_ruleset(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> str | None:
    if len(given) > 1:
        raise click.BadParameter("a roll uses one ruleset; `rulesc odds` compares several")
    return given[0] if given else None


def _as_json(roll: Roll) -> str:
    inexact = {"exact": False} if isinstance(roll.result, Estimate) else {}
    return json.dumps({"value": to_json(roll.result), "expression": roll.expression, "trace": roll.trace, **inexact})


@click.command("eval", cls=ExpressionCommand)
@click.argument("words", nargs=-1, metavar="[EXPRESSION]")
@click.option("-r", "--ruleset", multiple=True, callback=_one_ruleset, metavar="RULESET", help=RULESET_HELP)
@click.option("-n", "times", type=click.IntRange(1), default=1, metavar="N", help="Roll this many times.")
@click.option("--seed", type=int, help="Make the dice repeatable.")
@click.option("--rolls", callback=_faces, metavar="FACES", help="Use real dice, in the order they are rolled: 3,4.")
@value_options
@format_option("text", "json")
def command(
    words: tuple[str, ...],
    ruleset: str | None,
    times: int,
    seed: int | None,
    rolls: list[int] | None,
    modifiers: tuple[str, ...],
    sheets: dict[str, str],
    values: dict[str, str],
    format_: str,
) -> None:
    """Roll an expression, and show how the result came about.

    With no expression, it is a prompt with history and Tab completion, or reads one a line from a pipe.

    \b
    Examples:
      rulesc eval 2d6 + 3
      rulesc eval -r mutants
      rulesc eval 4d6kh3 -n 6 --seed 1
      rulesc eval -r mutants 'attack(5, 15, 1d8, 3)' --rolls 20,4,7
      rulesc eval -r ranks 'action(rank)' --set rank=3 --with lucky_boost
    """
    refuse_clashes(sheets, values)
    if rolls is not None and (times > 1 or seed is not None):
        raise click.UsageError("--rolls gives the dice of one roll, so it does not go with -n or --seed")
    prepared = Prepared(choose_ruleset(ruleset, sheets), Question((), modifiers, values, sheets))
    rng = None if seed is None else random.Random(seed)

    def roll(text: str) -> None:
        expression, arguments = prepared.bind(text)
        for _ in range(times):
            result = expression.roll_with(arguments, rng, rolls)
            sys.stdout.write((_as_json(result) if format_ == "json" else str(result)) + "\n")

    if words:
        roll(" ".join(words).strip())
    elif sys.stdin and sys.stdin.isatty():
        run_prompt(prepared, roll)
    elif not _roll_each_line(roll):
        sys.exit(1)


def _roll_each_line(roll: Callable[[str], None]) -> bool:
    """A mistake on one line does not stop the others. Gives whether there was none."""
    is_clean = True
    for number, line in enumerate(sys.stdin or (), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                roll(line.strip())
            except RulesError as mistake:
                report(mistake.noting(f"on line {number} of the input").diagnostics)
                is_clean = False
            sys.stdout.flush()
    return is_clean
