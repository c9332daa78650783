"""What a ruleset offers, for `rulesc show`."""

from collections.abc import Sequence
lazy import json

from rulesc.api import Ruleset
from rulesc.checker.namespace import Symbol
from rulesc.checker.rules import result_type
from rulesc.diagnostics import clipped, listing, unknown
from rulesc.display import printable
from rulesc.ir.builtins import FUNCTIONS
from rulesc.output.grids import pad
from rulesc.source import Span
from rulesc.syntax.printer import definition_text, heading

_SECTIONS = {
    "rule": "Rules",
    "table": "Tables",
    "modifier": "Modifiers",
    "enum": "Enums",
    "constant": "Constants",
    "sheet": "Sheets",
    "character": "Sample characters",
}


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.replace("\t", "  ").split("\n")))


def list_rulesets(rulesets: Sequence[Ruleset]) -> str:
    widest = max(len(each.name) for each in rulesets)
    return "\n".join(f"{pad(each.name, widest)}  {each.title}" for each in rulesets)


def signature(ruleset: Ruleset, symbol: Symbol) -> str:
    """A definition's first line, with the result type of a rule that does not state it."""
    if symbol.kind == "rule" and not symbol.definition.result:
        return f"{heading(symbol.definition)} -> {result_type(ruleset.program.names, symbol)}"
    return heading(symbol.definition)


def overview(ruleset: Ruleset) -> str:
    program = ruleset.program
    about = " ".join(filter(None, [ruleset.name, ruleset.version])) + (f": {ruleset.title}" if ruleset.title else "")
    parents = [layer.name for layer in program.ruleset.layers[-2::-1]]
    lines = [about] + [f"Extends {listing(parents)}."] * bool(parents)
    for kind, title in _SECTIONS.items():
        symbols = [each for each in program.names.symbols.values() if each.kind == kind]
        lines += ["", title] * bool(symbols)
        for symbol in symbols:
            rows = f": {listing(list(symbol.members))}" if symbol.kind == "table" and symbol.members else ""
            lines.append("  " + signature(ruleset, symbol).split(" ", 1)[-1] + rows)
            if symbol.definition.doc:
                lines.append(
                    "      " + clipped(" ".join(symbol.definition.doc.split()).split(". ")[0].rstrip(".") + ".", 160)
                )
    return _lines("\n".join(lines))


def declaration(ruleset: Ruleset, name: str) -> str:
    """One definition as it is written, under its documentation."""
    names = ruleset.program.names
    symbol = names.symbols.get(name) or next(iter(names.owners.get(name, [])), None)
    if symbol is None and name in FUNCTIONS:
        return f"# {FUNCTIONS[name].description}.\n{FUNCTIONS[name].usage}\nexpect {FUNCTIONS[name].example}"
    if symbol is None:
        raise unknown(f"`{ruleset.name}` has nothing called `{name}`", name, [*names.symbols, *FUNCTIONS])
    definition = symbol.definition
    if symbol.kind == "character":
        is_compiled = definition.span.start > 0 and "layers" in definition.span.source.text[:200]
        return _lines(
            json.dumps(definition.data, indent=2, ensure_ascii=False)
            if is_compiled
            else definition.span.source.text.strip()
        )
    is_written = type(definition.span) is Span and not getattr(definition, "file", None)
    comment = "".join(f"# {line}".rstrip() + "\n" for line in definition.doc.splitlines())
    return _lines(comment + (definition.span.text if is_written else definition_text(definition)))
