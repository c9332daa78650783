"""Questions to start from, made from a ruleset's own rules and tables."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from rulesc.api import Ruleset, load
from rulesc.checker.namespace import Symbol
from rulesc.checker.signatures import default
from rulesc.diagnostics import RulesError
from rulesc.ir.graph import first_roll
from rulesc.loader.rulesets import shipped_names
from rulesc.output.odds_tables import has_numbers
from rulesc.playground.controls import Control, controls_of
from rulesc.questions import Question, answer

_PLAIN_DICE = "2d6"
_MOST_TRIED = 30
_WORK_TO_TRY = 200_000
_USUAL_TARGET = "12"


def required_parameters(ruleset: Ruleset, symbol: Symbol) -> list[int]:
    names = ruleset.program.names
    return [n for n in range(len(symbol.function.parameters)) if default(names, symbol, n) is None]


def suggestions(ruleset: Ruleset) -> list[str]:
    """A call of each rule and table, with its arguments left free. Those that throw dice come first."""
    symbols = [
        each
        for each in ruleset.program.names.symbols.values()
        if each.kind in ("rule", "table") and not each.is_enum and not each.is_unsupplied
    ]
    symbols.sort(key=lambda each: (not first_roll(each.function.body), -each.layer))
    return [_call(ruleset, each) for each in symbols]


def _call(ruleset: Ruleset, symbol: Symbol) -> str:
    named = [(position, symbol.function.parameters[position].name) for position in required_parameters(ruleset, symbol)]
    arguments = [name if position == n else f"{name}: {name}" for n, (position, name) in enumerate(named)]
    return f"{symbol.name}({', '.join(arguments)})"


def _settings(controls: list[Control], fixed: dict[str, str]) -> Iterator[dict[str, str]]:
    """The usual values, and then each number raised in turn, since one of them may be a target."""
    usual = {each.name: fixed.get(each.name, each.value) for each in controls}
    numbers = [each for each in controls if each.kind == "number" and each.name not in fixed]
    yield usual
    yield from ({**usual, each.name: _USUAL_TARGET} for each in numbers[::-1])


def opening(ruleset: Ruleset) -> tuple[list[str], dict[str, str]]:
    """A question that gives numbers and one that does not, both with outcomes in doubt, and their values."""
    chosen: dict[bool, str] = {}
    values: dict[str, str] = {}
    for text in suggestions(ruleset)[:_MOST_TRIED]:
        with suppress(RulesError):
            for setting in _settings(controls_of(ruleset, text), values):
                odds = next(answer([ruleset], Question([text], values=setting), _WORK_TO_TRY)).odds
                if 4 * max(odds.weights.values()) <= 3 * odds.total or len(odds) > 4:
                    if chosen.setdefault(has_numbers(odds), text) == text:
                        values |= setting
                    break
        if len(chosen) == 2:
            break
    return [chosen[key] for key in (True, False) if key in chosen] or [_PLAIN_DICE], values


@cache
def _shipped() -> dict[str, Ruleset]:
    return {name: load(name) for name in shipped_names()}


def games() -> dict[str, Ruleset]:
    """The shipped rulesets that leave no rule for another to supply."""
    return {
        name: ruleset
        for name, ruleset in _shipped().items()
        if not any(each.is_unsupplied for each in ruleset.program.names.symbols.values())
    }


def common_questions() -> list[str]:
    """What the games can all be asked, since they extend the same ruleset."""
    return [text for name, ruleset in _shipped().items() if name not in games() for text in suggestions(ruleset)]
