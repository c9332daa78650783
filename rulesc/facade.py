"""What `import rulesc` offers."""

import os
from collections.abc import Mapping

from rulesc.api import NO_RULESET, Expression, Ruleset, load
from rulesc.diagnostics import Diagnostic, RulesError
from rulesc.results import Odds, Roll
lazy from rulesc.analysis.validation import Validation
lazy from rulesc.output.formatted import formatted

__all__ = [
    "Diagnostic",
    "Expression",
    "Odds",
    "Roll",
    "RulesError",
    "Ruleset",
    "compile",
    "format",
    "load",
    "odds",
    "roll",
    "validate",
]

roll = NO_RULESET.roll
odds = NO_RULESET.odds
compile = NO_RULESET.compile


def format(text: str) -> str:
    """The text of a rules file as `rulesc fmt` writes it. Raises `RulesError` if it does not parse."""
    return formatted(text)


def validate(
    *paths: str | os.PathLike[str], unsaved: Mapping[str, str] | None = None, books: bool = False
) -> list[Diagnostic]:
    """The mistakes and warnings in rulesets, sheets and books. Folders are walked, for books only with `books`."""
    return (
        Validation(unsaved=unsaved, books=books).check([os.fspath(path) for path in paths] or [os.curdir]).diagnostics
    )
