"""`rulesc odds`."""

import json
import os
import random
import re
import shutil
from collections.abc import Callable, Sequence
lazy import logging

import click

from rulesc.cli import options
from rulesc.cli.terminal import progress, write_file
from rulesc.output.grids import as_markdown, as_text
from rulesc.output.odds_data import answer_as_json, answers_as_csv
from rulesc.output.odds_tables import lay_out
from rulesc.questions import Answer, Question, answer
lazy from rulesc.cli.extras import needing_extra
lazy from rulesc.output.odds_charts import chart_of

_JOINERS = ("-", "−", "–", "mod", "and", "or", "in", "with")
# A minus sign may start an expression of its own, but nobody asks for the odds of `-1`.
_CONTINUES = re.compile(r"[+×*/<>=]|[!~]=|[-−–][0-9]+$")


def _expressions(words: Sequence[str]) -> list[str]:
    """Words joined by an operator are one expression that the shell split: `2d6 + 3`."""
    found: list[str] = []
    is_open = False
    for word, following in zip(map(str.strip, words), [*words[1:], ""], strict=True):
        is_operator = word in _JOINERS or (word == "x" and bool(found) and following.isdecimal())
        if found and (is_open or is_operator or _CONTINUES.match(word)):
            found[-1] += f" {word}"
        else:
            found.append(word)
        is_open = is_operator or word.endswith(tuple("-+−–×*/<>="))
    return found


def _chart_writer(path: str, at_least: bool) -> Callable[[Sequence[Answer]], None]:
    """Refuses a wrong name or a missing extra now, before the odds have taken their time."""
    if not path.lower().endswith((".svg", ".png", ".pdf")):
        raise click.BadParameter(f"the name must end in .svg, .png or .pdf, unlike {path!r}", param_hint="--plot")
    # matplotlib logs remarks on its font cache, and will not load under a notebook's choice of backend.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    os.environ.pop("MPLBACKEND", None)
    with needing_extra("plot", "--plot"):
        from rulesc.output.chart_drawing import draw
    return lambda answers: write_file(path, draw(chart_of(answers, at_least), path[-3:].lower()))


@click.command("odds", cls=options.ExpressionCommand)
@click.argument("words", nargs=-1, required=True, metavar="EXPRESSION...")
@click.option(
    "-r", "--ruleset", "rulesets", multiple=True, metavar="RULESET", help=options.RULESET_HELP + " Repeat to compare."
)
@options.loop_option
@options.value_options
@options.format_option("text", "json", "csv", "markdown")
@click.option(
    "--sample",
    "samples",
    type=click.IntRange(1),
    metavar="N",
    help="Estimate from N rolls, where exact odds take too long.",
)
@click.option("--seed", type=int, help="Make an estimate repeatable.")
@click.option("--plot", metavar="FILE", help="Also draw a chart, to a .svg, .png or .pdf file.")
@click.option("--at-least", is_flag=True, help="Make the chart show the chance of each result or more.")
@options.work_option
def command(
    words: tuple[str, ...],
    rulesets: tuple[str, ...],
    loops: dict[str, str],
    modifiers: tuple[str, ...],
    sheets: dict[str, str],
    values: dict[str, str],
    format_: str,
    samples: int | None,
    seed: int | None,
    plot: str | None,
    at_least: bool,
    max_work: int,
) -> None:
    """Give the exact odds of expressions.

    Several expressions, several rulesets and sweeps are laid out as one table.

    \b
    Examples:
      rulesc odds 4d6kh3
      rulesc odds 2d6 d12
      rulesc odds d20 2d20kh1 --plot advantage.svg --at-least
      rulesc odds '(n)d6kh1 >= 6' --for n=1..6
      rulesc odds -r mutants -r architect -r ranks 'attempt(bonus, grade)' \\
          --for bonus=0..5 --for grade=easy,average,hard
    """
    options.refuse_clashes(sheets, values, loops)
    if at_least and plot is None:
        raise click.UsageError("--at-least chooses a kind of chart, so it needs --plot FILE")
    write_chart = None if plot is None else _chart_writer(plot, at_least)
    loaded = [options.choose_ruleset(each, sheets) for each in rulesets or [None]]
    question = Question(_expressions(words), modifiers, values, sheets, loops)
    with progress("Rolling" if samples else "Working out the odds") as report:
        answers = list(answer(loaded, question, max_work, samples, random.Random(seed), report))
    if format_ == "json":
        click.echo(json.dumps({"results": [answer_as_json(each) for each in answers]}))
    elif format_ == "csv":
        click.echo(answers_as_csv(answers))
    elif format_ == "markdown":
        click.echo(as_markdown(lay_out(answers)))
    else:
        click.echo(as_text(lay_out(answers, shutil.get_terminal_size((160, 24)).columns)))
    if write_chart:
        write_chart(answers)
