"""Builds the syntax tree as the grammar is parsed. Each method is named after a rule of the grammar."""

from typing import Any

from rulesc import limits
from rulesc.diagnostics import error
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.syntax.dice import HOLE, read_dice, read_selections, refuse_if_one_total, refuse_if_suffix
from rulesc.syntax.grids import markdown_rows
from rulesc.syntax.lexer import Token
from rulesc.syntax.printer import LEVELS, SUM
from rulesc.syntax.shorthand import refuse_dashed_range, refuse_if_shorthand
from rulesc.syntax.strings import read_text

# Text holds expressions, so the parser and its builder need each other.
lazy from rulesc.syntax.parser import parse_expression

Parts = list[Any]


def _span(parts: Parts) -> Span:
    last = parts[-1] or next(part for part in reversed(parts) if part)
    span: Span = parts[0].span.to(last.span)
    return span


def _only(kind: Any, parts: Parts) -> Parts:
    return [part for part in parts if isinstance(part, kind)]


def _check_length(items: Parts, what: str, span: Span) -> None:
    if len(items) > limits.CHAIN_LENGTH:
        raise error("limit", f"this is past the limit of {limits.CHAIN_LENGTH:,} {what} in a row", span)


def _dice_text(parts: Parts) -> tuple[str, Parts, Span]:
    """The text of a dice term with a hole for each computed part, those parts, and the span of its last token."""
    text, computed, last = "", [], parts[0]
    for part in parts:
        if isinstance(part, list):
            _, inner, last, more = part
            text += HOLE
            computed.append(inner)
            part = more
        if part:
            last = part
            text += part.text if part.kind != "LABEL" else ""
    return text, computed, last.span


class Builder:
    """Keeps no state, so one serves every parse."""

    def declaration(self, parts: Parts) -> ast.Declaration:
        node: ast.Declaration = parts[-1]
        if isinstance(node, ast.Definition) and parts[0]:
            node.override, node.span = True, _span(parts)
        return node

    def extends(self, parts: Parts) -> ast.Extends:
        is_path = parts[1].kind == "TEXT"
        return ast.Extends(_span(parts), parts[1].text[1:-1] if is_path else parts[1].text, is_path)

    def const(self, parts: Parts) -> ast.Const:
        return ast.Const(_span(parts), parts[1].text, parts[5], parts[3])

    def enum(self, parts: Parts) -> ast.Enum:
        members = [ast.Name(token.span, token.text) for token in parts[3:] if token.kind == "NAME"]
        return ast.Enum(_span(parts), parts[1].text, members)

    def rule(self, parts: Parts) -> ast.Rule:
        keyword, name, parameters, _, result, body = parts
        span = _span([keyword, parameters[-1], result, body and body[-1]])
        return ast.Rule(span, name.text, _only(ast.Parameter, parameters), result, body and body[1])

    def _as_parsed(self, parts: Parts) -> Parts:
        return parts

    rule_body = parameters = table_dice = claim_loops = dice_part = _as_parsed

    def parameter(self, parts: Parts) -> ast.Parameter:
        return ast.Parameter(_span(parts), parts[0].text, parts[2], parts[4])

    def table(self, parts: Parts) -> ast.Table:
        keys, body = parts[2] or [], parts[-1]
        dice = next(iter(_only(ast.Expression, keys)), None)
        table = ast.Table(_span(parts), parts[1].text, _only(ast.Parameter, keys), dice, rows=[])
        if body.kind == "TEXT":
            table.file = ast.Cell(body.span, body.text[1:-1])
        else:
            table.rows = markdown_rows(body.text[1:-1], body.span.part(1, len(body.text) - 1))
        return table

    def sheet(self, parts: Parts) -> ast.Sheet:
        lines = [_only(kind, parts) for kind in (ast.Parameter, ast.Let, ast.Require)]
        return ast.Sheet(_span(parts), parts[1].text, *lines)

    def require(self, parts: Parts) -> ast.Require:
        return ast.Require(_span(parts), parts[1], parts[3])

    def modifier(self, parts: Parts) -> ast.Modifier:
        parameters, group = _only(ast.Parameter, parts[2] or []), parts[4]
        return ast.Modifier(_span(parts), parts[1].text, parameters, group and group.text, _only(ast.Effect, parts))

    def effect(self, parts: Parts) -> ast.Effect:
        return ast.Effect(_span(parts), self.name(parts), self.name(parts[2:]), parts[3].kind, parts[4], parts[6])

    def expect(self, parts: Parts) -> ast.Expect:
        loops = [loop for group in _only(list, parts) for loop in _only(ast.Loop, group)]
        return ast.Expect(_span(parts), parts[-3], loops, parts[-1])

    def optional_type(self, parts: Parts) -> ast.OptionalType:
        return ast.OptionalType(_span(parts), parts[0])

    def named_type(self, parts: Parts) -> ast.NamedType:
        return ast.NamedType(_span(parts), parts[0].text, _only(ast.TypeName, parts))

    def range_type(self, parts: Parts) -> ast.RangeType:
        return ast.RangeType(_span([part for part in parts if part]), parts[0], parts[2])

    def record_type(self, parts: Parts) -> ast.RecordType:
        return ast.RecordType(_span(parts), _only(ast.Parameter, parts))

    def block(self, parts: Parts) -> ast.Block:
        _check_length(lets := _only(ast.Let, parts), "`let` lines", _span(parts))
        return ast.Block(_span(parts), lets, parts[-1])

    def let(self, parts: Parts) -> ast.Let:
        return ast.Let(_span(parts), parts[1].text, parts[5], parts[3])

    def with_modifiers(self, parts: Parts) -> ast.With:
        return ast.With(_span(parts), parts[0], parts[3], parts[2] is not None)

    def conditional(self, parts: Parts) -> ast.If:
        branch, otherwise = ast.Branch(_span(parts[:4]), parts[1], parts[3]), parts[5]
        if isinstance(otherwise, ast.If):
            _check_length(otherwise.branches, "`else if` branches", _span(parts))
            return ast.If(_span(parts), [branch, *otherwise.branches], otherwise.otherwise)
        return ast.If(_span(parts), [branch], otherwise)

    def chain(self, parts: Parts) -> ast.Chain:
        left, operator, right = parts
        if operator.touches_dice and operator.text in "xX" and operator.span.end == right.span.start:
            refuse_if_suffix(left, operator.text, right)
        link = ast.Link(at := operator.span, operator.kind, right)
        if type(at) is Span and left.span.end == at.start and at.end == right.span.start:
            refuse_if_shorthand(left, link)
        if type(left) is ast.Chain and (level := LEVELS[left.links[0].operator]) == LEVELS[operator.kind]:
            left.links.append(link)
            left.span = left.span.to(right.span)
            if level != SUM:
                _check_length(left.links, "operators", left.span)
            return left
        return ast.Chain(left.span.to(right.span), left, [link])

    def compare(self, parts: Parts) -> ast.Comparison:
        left, operator, right = parts
        if operator.touches_dice and operator.span.end == right.span.start:
            refuse_if_suffix(left, operator.kind, right)
        return ast.Comparison(left.span.to(right.span), operator.kind, left, right)

    def unary(self, parts: Parts) -> ast.Unary:
        return ast.Unary(_span(parts), parts[0].kind, parts[1])

    def range(self, parts: Parts) -> ast.Range:
        return ast.Range(_span(parts), parts[0], parts[2])

    def range_up_to(self, parts: Parts) -> ast.Range:
        return ast.Range(_span(parts), None, parts[1])

    def number(self, parts: Parts) -> ast.Number:
        return ast.Number(parts[0].span, parts[0].text.replace(",", ""))

    def name(self, parts: Parts) -> ast.Name:
        return ast.Name(parts[0].span, parts[0].text)

    def boolean(self, parts: Parts) -> ast.Boolean:
        return ast.Boolean(parts[0].span, parts[0].kind == "true")

    def nothing(self, parts: Parts) -> ast.Nothing:
        return ast.Nothing(parts[0].span)

    def text(self, parts: Parts) -> ast.Expression:
        return read_text(parts[0].text, parts[0].span, parse_expression, quoted=True)

    def dice(self, parts: Parts) -> ast.Dice:
        if len(parts) == 2 and parts[1] is None:
            return read_dice(parts[0].text, [], parts[0].span)
        return self._dice("", [], parts[0], parts)

    def counted_dice(self, parts: Parts) -> ast.Dice:
        return self._dice(HOLE, [parts[1]], parts[0], parts[3:])

    def _dice(self, count: str, counts: Parts, first: Token, parts: Parts) -> ast.Dice:
        text, computed, last = _dice_text(parts)
        return read_dice(count + text, counts + computed, first.span.to(last), parts[-1].text if parts[-1] else "")

    def group(self, parts: Parts) -> ast.Expression:
        if len(parts) == 3:
            opener, items, closer = parts
            return ast.Group(_span(parts), items) if len(items) > 1 else self.bracketed([opener, items[0], closer])
        text, computed, last = _dice_text(parts[3:])
        span = parts[0].span.to(last)
        group = ast.Group(span, parts[1], read_selections(text, computed, span))
        refuse_if_one_total(group)
        return group

    def bracketed(self, parts: Parts) -> ast.Expression:
        inner: ast.Expression = parts[1]
        inner.span = _span(parts)
        return inner

    def list_of(self, parts: Parts) -> ast.ListOf:
        return ast.ListOf(_span(parts), parts[1] or [])

    def items(self, parts: Parts) -> Parts:
        return parts[::2]

    def record(self, parts: Parts) -> ast.RecordOf:
        return ast.RecordOf(_span(parts), _only(ast.Entry, parts))

    def entry(self, parts: Parts) -> ast.Entry:
        return ast.Entry(_span(parts), parts[0].text, parts[2])

    def match(self, parts: Parts) -> ast.Match:
        return ast.Match(_span(parts), parts[1], _only(ast.Arm, parts))

    def arm(self, parts: Parts) -> ast.Arm:
        for pattern in parts[:-2:2]:
            refuse_dashed_range(pattern)
        return ast.Arm(_span(parts), parts[:-2:2], parts[-1])

    def call(self, parts: Parts) -> ast.Call:
        arguments, named = _only(ast.Expression, parts), _only(ast.Entry, parts)
        if named and (late := _only(ast.Expression, parts[parts.index(named[0]) :])):
            raise error("syntax", "an argument without a name cannot follow a named one", late[0].span)
        return ast.Call(_span(parts), parts[0].text, arguments, named)

    def field(self, parts: Parts) -> ast.Field:
        return ast.Field(_span(parts), parts[0], parts[2].text)

    def index(self, parts: Parts) -> ast.Index:
        return ast.Index(_span(parts), parts[0], parts[2])

    def comprehension(self, parts: Parts) -> ast.Comprehension:
        return ast.Comprehension(_span(parts), parts[0], parts[2::2])

    def loop(self, parts: Parts) -> ast.Loop:
        return ast.Loop(_span(parts), parts[0].text, parts[2], parts[4])
