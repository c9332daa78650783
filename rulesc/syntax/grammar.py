"""Has Lark analyse the grammar, and takes its LALR tables as plain data that can be kept on disk."""

from collections.abc import Iterator
from typing import Any

import lark
from lark.lexer import Lexer as LarkLexer
from lark.parsers.lalr_analysis import Shift

from rulesc.storage import shipped_text
from rulesc.syntax.lalr import END, STARTS, Reduction, Tables
from rulesc.syntax.lexer import Lexer


def _kinds(terminals: Any) -> dict[str, str]:
    """By Lark's name for it, each keyword and symbol."""
    return {str(each.name): each.pattern.value for each in terminals if each.pattern.type == "str"}


def _patterns(terminals: Any) -> dict[str, str]:
    return {str(each.name): each.pattern.to_regexp() for each in terminals if each.pattern.type == "re"}


class _Adapter(LarkLexer):
    """Lets Lark's own parser read a `Passage`. Each token's `value` is the lexer's token."""

    __future_interface__ = 1

    def __init__(self, configuration: Any) -> None:
        self.names = {kind: name for name, kind in _kinds(configuration.terminals).items()}
        self.lexer = Lexer(list(self.names), _patterns(configuration.terminals))

    def lex(self, lexer_state: Any, parser_state: Any) -> Iterator[Any]:
        for token in self.lexer.tokens(lexer_state.text):
            yield lark.Token(self.names.get(token.kind, token.kind), token)


def lark_parser() -> lark.Lark:
    grammar = shipped_text("grammars", "rules.lark")
    return lark.Lark(grammar, start=list(STARTS), parser="lalr", lexer=_Adapter, keep_all_tokens=True)


def _reduction(rule: Any) -> Reduction:
    name = str(rule.origin.name)
    # Lark turns each `*` and `+` into a rule whose name starts with two underscores.
    marks = iter(["*" if not each.is_term and each.name.startswith("__") else "1" for each in rule.expansion])
    gaps = rule.options.empty_indices or [False] * len(rule.expansion)
    layout = "".join("-" if is_gap else next(marks) for is_gap in gaps)
    is_unwrapped = rule.options.expand1 and not rule.alias
    builder = "" if name.startswith("__") or (is_unwrapped and layout == "1") else str(rule.alias or name)
    return name, len(rule.expansion), builder, layout if layout.strip("1") or name.startswith("__") else ""


def analyse() -> Tables:
    parser: Any = lark_parser()
    table = parser.parse_interactive("", STARTS[0]).parser_state.parse_conf.parse_table
    kinds = _kinds(parser.terminals)
    reductions = {rule: _reduction(rule) for rule in parser.rules}
    actions: list[dict[str, Any]] = [{} for _ in table.states]
    gotos: list[dict[str, int]] = [{} for _ in table.states]
    for state, row in table.states.items():
        for symbol, (action, target) in row.items():
            if symbol.isupper() or symbol in kinds:
                actions[state][kinds.get(symbol, str(symbol))] = target if action is Shift else reductions[target]
            else:
                gotos[state][str(symbol)] = target
    for state in table.end_states.values():
        actions[state][END] = None
    starts = {str(name): state for name, state in table.start_states.items()}
    return Tables(actions, gotos, starts, list(kinds.values()), _patterns(parser.terminals))
