"""A compiler and validator for tabletop game rules: traced rolls, exact odds and proved claims."""

from rulesc.version import VERSION as __version__

# The API loads when it is first used, so that the command line can start up in its own way.
lazy from rulesc.facade import (
    Diagnostic,
    Expression,
    Odds,
    Roll,
    RulesError,
    Ruleset,
    compile,
    format,
    load,
    odds,
    roll,
    validate,
)

__all__ = [
    "Diagnostic",
    "Expression",
    "Odds",
    "Roll",
    "RulesError",
    "Ruleset",
    "__version__",
    "compile",
    "format",
    "load",
    "odds",
    "roll",
    "validate",
]
