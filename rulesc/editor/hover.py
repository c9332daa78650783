"""What there is to say about the thing under a cursor."""

import re
from fractions import Fraction
from typing import NamedTuple

from rulesc.analysis.claims import chance_in_words
from rulesc.analysis.tables import domains_of, rows_of
from rulesc.checker.conversions import Site, as_totals
from rulesc.checker.namespace import Symbol
from rulesc.checker.resolutions import FieldOf, Meaning, MemberOf
from rulesc.checker.rules import result_type
from rulesc.diagnostics import RulesError, clipped, listing
from rulesc.display import decimal, percent, printable
from rulesc.editor.index import Index
from rulesc.editor.vocabulary import fields_of
from rulesc.exact.session import Session
from rulesc.ir.builtins import Builtin
from rulesc.ir.nodes import Function, Local
from rulesc.output.grids import Grid, as_text
from rulesc.output.odds_tables import has_numbers, label, without_faint_tails
from rulesc.results import Odds
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.syntax.comments import documentation
from rulesc.syntax.printer import heading, unparse

# A hover is answered while the editor waits.
_WORK = 1_000_000
_MOST_BARS = 20
_BAR_WIDTH = 20


class Note(NamedTuple):
    signature: str = ""
    prose: str = ""
    figures: str = ""
    """Lines that must stay aligned."""

    def as_text(self) -> str:
        return "\n\n".join(_printable(part) for part in self if part)

    def as_markdown(self) -> str:
        code, prose, figures = map(_printable, self)
        paragraphs = [_escaped(" ".join(each.split())) for each in re.split(r"\n\s*\n", prose)]
        return "\n\n".join(filter(None, [_fenced(code, "rules"), *paragraphs, _fenced(figures, "text")]))


def _printable(text: str) -> str:
    return "\n".join(map(printable, text.replace("\t", "  ").split("\n")))


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *[len(run) + 1 for run in re.findall("`+", text)]])
    return text and f"{fence}{language}\n{text}\n{fence}"


def _escaped(paragraph: str) -> str:
    """Only `code` keeps its meaning, as it has in every other output."""
    special = r"(?<!`)(`[^`]+`)(?!`)|[\\`*_\[\]<>&#|~$]|^[-+]"
    text = re.sub(special, lambda found: found[1] or "\\" + found[0], paragraph)
    return re.sub(r"^([0-9]+)([.)])", r"\1\\\2", text)


def hover(index: Index, offset: int) -> tuple[Span, Note] | None:
    mention = index.mention_at(offset)
    found = (mention.span, describe(index, mention.meaning)) if mention else _dice_at(index, offset)
    if not (row := _row_at(index, offset)):
        return found
    span, note = found or (row[0], Note())
    return span, note._replace(prose=f"{note.prose}\n\n{row[1]}".strip())


def describe(index: Index, meaning: Meaning) -> Note:
    match meaning:
        case Builtin():
            return Note(meaning.usage, f"{meaning.description}.\n\nFor example, `{meaning.example}`.")
        case Local():
            binder = index.resolutions.binders.get(meaning)
            code = unparse(binder) if isinstance(binder, ast.Parameter) else f"{meaning.name}: {meaning.type}"
            return Note(code, _comment(binder.span) if binder else "")
        case MemberOf(owner, name) if owner.kind == "table":
            header, row = owner.definition.rows[0], owner.definition.rows[owner.members[name].position + 1]
            cells = [f"{title.text}: {cell.text}" for title, cell in zip(header.cells, row.cells, strict=False)]
            return Note(f"{owner.name}.{name}", owner.definition.doc, "\n".join(cells[1:]))
        case MemberOf(owner, name):
            return Note(f"{owner.name}.{name}", owner.definition.doc)
        case FieldOf(type_, name):
            holder, place = index.owner_of(meaning), index.definition(meaning)
            code = f"{holder.name + '.' if holder else ''}{name}: {fields_of(index.names, type_).get(name, '…')}"
            return Note(code, _comment(place) if place and type_.kind == "sheet" else "")
    return Note(_signature(index, meaning), meaning.definition.doc)


def _comment(span: Span) -> str:
    """The comment above a line belongs to whatever starts that line."""
    if type(span) is not Span:
        return ""
    before = span.source.text[span.source.line(span.line).start : span.start]
    return documentation(span) if before.strip() in ("", "let") else ""


def _signature(index: Index, symbol: Symbol) -> str:
    is_inferred = symbol.kind == "rule" and not symbol.definition.result
    return clipped(heading(symbol.definition), 1000) + (
        f" -> {result_type(index.names, symbol)}" if is_inferred else ""
    )


def _dice_at(index: Index, offset: int) -> tuple[Span, Note] | None:
    """The odds of the whole sum that some dice are in, or else of as much of it as needs no variable."""
    around = index.expressions_at(offset)
    sums: list[ast.Expression] = []
    for node in around:
        if _is_dice(node):
            sums.append(node)
        elif sums and not isinstance(node, ast.Number):
            break
    needed: list[str] = []
    for node in reversed(sums):
        scope = index.resolutions.contexts[node][0].inner()
        scope.diagnostics = []
        typed = scope.value(node)
        body = scope.convert(typed, as_totals(typed.type), Site(node.span))
        if needed := sorted({f"`{local.name}`" for local in body.free}):
            continue
        try:
            odds = Odds(Session(_WORK).measure(Function("", [], body), ()))
        except (RulesError, RecursionError) as fault:
            if isinstance(fault, RulesError) and fault.code == "limit":
                return node.span, Note(unparse(node), "These odds take too long to show here. Ask `rulesc odds`.")
            continue
        if has_numbers(odds):
            return node.span, Note(unparse(node), f"Mean {decimal(odds.mean or 0, 2)}", _histogram(odds))
    return (sums[0].span, Note(unparse(sums[0]), f"Its odds depend on {listing(needed)}.")) if needed else None


def _is_dice(node: ast.Node) -> bool:
    if isinstance(node, ast.Chain | ast.Link | ast.Unary):
        return getattr(node, "operator", "") not in ("and", "or", "not") and any(map(_is_dice, ast.children(node)))
    return isinstance(node, ast.Dice | ast.Group)


def _histogram(odds: Odds) -> str:
    outcomes = sorted(odds)
    if len(outcomes) > _MOST_BARS:
        outcomes = outcomes[slice(*without_faint_tails(outcomes, [odds]))]
    step = -(-len(outcomes) // _MOST_BARS)
    bands = [outcomes[at : at + step] for at in range(0, len(outcomes), step)]
    chances = [Fraction(sum(odds.weights[each] for each in band), odds.total) for band in bands]
    rows = [
        ["..".join(map(label, sorted({band[0], band[-1]}))), percent(chance, 1, False), _bar(chance / max(chances))]
        for band, chance in zip(bands, chances, strict=True)
    ]
    return as_text(Grid(["result", "chance", ""], rows, ">><"))


def _bar(share: Fraction) -> str:
    return "█" * round(share * _BAR_WIDTH)


def _row_at(index: Index, offset: int) -> tuple[Span, str] | None:
    for table in index.names.symbols.values():
        if table.kind == "table" and not table.is_enum:
            for position, row in enumerate(table.definition.rows[1:]):
                if index.covers(row.span, offset) and (chance := _row_chance(index, table, position)):
                    return row.span, chance
    return None


def _row_chance(index: Index, table: Symbol, position: int) -> str:
    if not (rows := rows_of(table)):
        return ""
    try:
        domains = domains_of(index.names, table, rows, Session(_WORK))
    except RulesError:
        return ""
    if len(domains) != 1 or not (chances := domains[0].chances):
        return ""
    chance = sum(map(chances.of, rows.keys[position][0].ranges), Fraction(0))
    dice = unparse(table.definition.dice or table.definition.parameters[0].default)
    return f"Chance of this row on `{dice}`: {percent(chance, 2) if chances.is_cut else chance_in_words(chance)}"
