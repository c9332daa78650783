"""Turns a book's words into cells, headers and names that mean nothing else in a rules file."""

import re
from collections.abc import Container

from rulesc.api import NO_RULESET
from rulesc.books.foundry import respell_formula
from rulesc.diagnostics import RulesError
from rulesc.display import printable
from rulesc.ir.builtins import FUNCTIONS
from rulesc.questions import is_free_name
from rulesc.syntax.lexer import DEFINING
from rulesc.values import identifier

_COMMAND = r"/(?:r|roll|gmr|gmroll|br|broll|blindroll|sr|selfroll|pr|publicroll) "
_FORMULA = r"[^\[\]]{1,200}(?:\[[\w ]+\][^\[\]]{0,200}){0,9}"
_INLINE_ROLL = rf"\[\[(?:{_COMMAND})?({_FORMULA})\]\](?:\{{([^{{}}]*)\}})?"
_TYPES = ("int", "num", "bool", "text", "dice", "pool", "list", "map")
_TAKEN = frozenset([*DEFINING, *FUNCTIONS, *_TYPES, "override", "expect", "extends", "mod", "x", "roll"])
_LONGEST_NAME = 60


def one_line(text: str) -> str:
    """Without the spaces of no width that keep exported text from becoming a link."""
    return printable(" ".join(text.replace("\u200b", "").split()))


def _inline_roll(formula: str) -> str | None:
    """As the language writes it, if it is a roll that needs nothing else."""
    text = respell_formula(formula)
    try:
        return text if NO_RULESET.compile(text).type.kind in ("int", "num") else None
    except RulesError:
        return None


def cell_text(text: str, has_inline_rolls: bool = False) -> tuple[str, list[str]]:
    """The cell, and the inline rolls that had to stay text."""
    written, kept, at = "", [], 0
    for match in re.finditer(_INLINE_ROLL, text) if has_inline_rolls else ():
        if (roll := _inline_roll(match[1])) is None:
            kept.append(match[0])
            continue
        label = f" ({match[2]})" if match[2] and match[2] != match[1] else ""
        written += _literal(text[at : match.start()]) + (f"{{ {roll} }}" if "{" in roll else f"{{{roll}}}")
        written, at = written + _literal(label), match.end()
    return _without_pipes(one_line(written + _literal(text[at:]))) or "-", kept


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _without_pipes(text: str) -> str:
    # A backslash of the text's own would undo the one that guards the pipe.
    return re.sub(r"(?<!\\)(\\*)\|", lambda match: '{"\\\\"}' * len(match[1]) + "\\|", text)


def header_text(label: str, fallback: str, taken: set[str]) -> str:
    """A header that gives a column a legal name of its own, which joins `taken`. A colon would state a type."""
    wording = " ".join(re.sub(r"[:|\\]", " ", one_line(label)).split())
    if not is_free_name(identifier(wording) or "?"):
        wording = f"{fallback} {wording}".strip()
    found, number = wording, 1
    while identifier(found) in taken:
        found = f"{wording} {(number := number + 1)}"
    taken.add(identifier(found))
    return found


def legal_name(wording: str, fallback: str, taken: Container[str]) -> str:
    name = identifier(wording)
    if len(name) > _LONGEST_NAME:
        name = name[:_LONGEST_NAME].rsplit("_", 1)[0]
    if not name or name in _TAKEN or not is_free_name(name):
        choices = [f"{name}_{fallback}", f"{fallback}_{name}"] if name else []
        name = next(filter(is_free_name, choices), f"a_{fallback}")
    found, number = name, 1
    while found in taken:
        found = f"{name}_{(number := number + 1)}"
    return found
