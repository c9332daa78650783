"""The names that Tab offers at the prompt."""

from rulesc.diagnostics import RulesError
from rulesc.editor.vocabulary import fields_of, global_words, member_words
from rulesc.questions import Prepared


def completions(prepared: Prepared, typed: str) -> list[str]:
    """The ways to finish a name, or a path such as `Grade.ha`. What must be called comes with its bracket."""
    subject, dot, start = typed.rpartition(".")
    # Two dots are a range.
    is_path = dot and not subject.endswith(".")
    words = _parts(prepared, subject.rpartition("..")[2]) if is_path else _names(prepared)
    return sorted({subject + dot + word for word in words if word.startswith(start)})


def _names(prepared: Prepared) -> list[str]:
    words = global_words(prepared.ruleset.program.names)
    return [*prepared.fixed, *[word.name + "(" * word.is_called for word in words]]


def _parts(prepared: Prepared, subject: str) -> list[str]:
    """Members, fields or columns. The subject is checked for its type, and never rolled."""
    names = prepared.ruleset.program.names
    if subject not in prepared.fixed and (members := member_words(names, subject)):
        return [word.name for word in members]
    try:
        return list(fields_of(names, prepared.bind(subject)[0].type.required))
    except RulesError:
        return []
