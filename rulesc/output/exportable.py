"""A ruleset's table as every export format sees it: keys, the odds of its dice, and results in parts."""

from math import gcd

from rulesc import limits
from rulesc.analysis.domains import Chances
from rulesc.analysis.tables import chances_of, rows_of
from rulesc.api import NO_RULESET, Expression, Ruleset
from rulesc.checker.signatures import stated_default, written_parameters
from rulesc.checker.tables import Column, columns
from rulesc.diagnostics import Diagnostic, RulesError, clipped, error, unknown, warning
from rulesc.exact.session import Session
from rulesc.ir.graph import is_random
from rulesc.ir.lookup import Key
from rulesc.source import Span
from rulesc.syntax import ast, cells
from rulesc.syntax.parser import parse_expression
from rulesc.syntax.printer import unparse
from rulesc.syntax.strings import read_text
from rulesc.values import Range

_LARGEST_DIE = 10**9


def title_of(name: str) -> str:
    words = name.replace("_", " ").strip() or name
    return words[0].upper() + words[1:]


class Exportable:
    """Collects in `losses` whatever a format could not say."""

    def __init__(self, ruleset: Ruleset, name: str) -> None:
        self.names = ruleset.program.names
        tables = {each.name: each for each in self.names.symbols.values() if each.kind == "table"}
        if name not in tables:
            raise unknown(f"`{ruleset.name}` has no table called `{name}`", name, tables)
        symbol = tables[name]
        self.name, self.title, self.doc = name, title_of(name), " ".join(symbol.definition.doc.split())
        self.header, *self.rows = symbol.definition.rows
        self.span: Span = self.header.span
        self.columns = list((columns(self.names, symbol) or {}).values())
        self.parameters = [] if symbol.is_enum else list(symbol.function.parameters)
        self.defaults = [each.default for each in written_parameters(symbol)]
        index = None if symbol.is_enum else rows_of(symbol)
        self.keys: list[list[Key]] = index.keys if index else []
        self.losses: list[Diagnostic] = []
        self.dice: ast.Expression | None = None
        self.chances: Chances | None = None
        if self.has_number_key and (roll := stated_default(self.names, symbol, 0)) and is_random(roll):
            self.dice, self.chances = self.defaults[0], chances_of(roll, Session(limits.ODDS_WORK))

    @property
    def has_number_key(self) -> bool:
        return [each.type.kind for each in self.parameters] == ["int"]

    def lose(self, message: str, span: Span | None = None, hint: str = "") -> None:
        self.losses.append(warning("lossy-export", message, span or self.span, hint))

    def refusal(self, reason: str, hint: str = "") -> RulesError:
        return error("cannot-export", f"`{self.name}` {reason}", self.span, hint)

    def shares(self) -> list[int] | None:
        """The odds of the rows in the smallest whole numbers, if they are exact and cover the dice."""
        if (chances := self.chances) is None or chances.is_cut:
            return None
        shares = [int(sum(map(chances.of, keys[0].ranges)) * chances.total) for keys in self.keys]
        return [share // gcd(*shares) for share in shares] if sum(shares) == chances.total else None

    def on_one_die(self, format_: str) -> tuple[str, list[list[Range]]]:
        """A plain die and each row's faces on it, with the odds of dice that a format cannot state."""
        assert self.dice
        reason = f"rolls `{clipped(unparse(self.dice))}`, which {format_} cannot say"
        if (shares := self.shares()) is None or sum(shares) > _LARGEST_DIE:
            raise self.refusal(f"{reason}, and no single die gives its rows the same odds")
        # A d66 is not a die of 66 sides.
        shares = [2 * share for share in shares] if sum(shares) in (1, 66, 666) else shares
        faces, top = [], 0
        for share, row in zip(shares, self.rows, strict=True):
            faces.append([Range(top + 1, top + share)] if share else [])
            top += share
            if not share:
                self.lose("the dice never give this row, so it has no face on the new die and is left out", row.span)
        self.lose(f"`{self.name}` {reason}, so its rows are renumbered for `1d{top}` with the same odds")
        return f"1d{top}", faces

    def parts(self, row: ast.Row, column: Column) -> list[str | ast.Expression]:
        """A cell as its words and the expressions between them."""
        cell, kind = row.cells[column.position], column.type.required.kind
        if cells.is_empty(cell.text):
            return []
        if column.position == 0:
            return [cells.unmarked(cell.text)]
        if kind == "text":
            text = read_text(cell.text, cell.span, parse_expression, quoted=False)
            found = text.parts if isinstance(text, ast.Text) else [text]
            return [each.text if isinstance(each, ast.Words) else each for each in found]
        if (kind == "dice" and cells.read_number(cell.text) is None) or cell.text.startswith("{"):
            roll = parse_expression(cell.text.replace("**", "  "), cell.span)
            return [roll.items[0] if isinstance(roll, ast.Group) and len(roll.items) == 1 else roll]
        return [cell.text]

    def in_words(self, part: ast.Expression, format_: str) -> str:
        """What a reader is told in place of an expression that the format cannot work out."""
        call, text = part.subject if isinstance(part, ast.Field) else part, unparse(part)
        symbol = self.names.symbols.get(call.name) if isinstance(call, ast.Call) else None
        is_roll = isinstance(call, ast.Call) and not (call.arguments or call.named)
        words = f"(roll on {title_of(symbol.name)})" if symbol and symbol.kind == "table" and is_roll else f"({text})"
        self.lose(f"{format_} cannot work out `{clipped(text)}`, so it is written as `{clipped(words)}`", part.span)
        return words


def stands_alone(node: ast.Expression) -> bool:
    """Whether an expression means something without its ruleset."""
    try:
        Expression(NO_RULESET, "", (), node)
    except RulesError:
        return False
    return True
