"""What reading YAML and reading JSON have in common."""

import re

from rulesc import limits
from rulesc.diagnostics import Diagnostic, RulesError, clipped, error
from rulesc.source import Span

# One level of an expression takes several levels of a compiled ruleset.
DEEPEST = 10 * limits.NESTING
MOST_DUPLICATES = 200


def nests_too_deep(span: Span, limit: int = DEEPEST) -> RulesError:
    return error("limit", f"this file nests past the limit of {limit:,} deep", span)


def given_twice(key: str, span: Span) -> Diagnostic:
    return Diagnostic("duplicate-name", f"`{clipped(key)}` is given twice", span, "remove one")


def integer(text: str) -> int | str:
    """Other spellings, such as `010`, stay as written for the field's type to read."""
    return int(text) if len(text) < 100 and re.fullmatch("0|-?[1-9][0-9]*", text) else text
