"""Refuses books' shorthand that is also arithmetic, with another meaning. Spaces or brackets settle each case."""

import re

from rulesc.diagnostics import RulesError, error
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.syntax.dice import whole_number
from rulesc.syntax.printer import LEVELS, SUM, unparse

_BOOK_SIGNS = ("x", "X", "×", "÷")


def refuse_if_shorthand(left: ast.Expression, link: ast.Link) -> None:
    """Look at an operator that has no space on either side."""
    if link.operator == "/":
        _check_slash(left, link.operand)
    elif link.operator in ("+", "-"):
        if type(left) is ast.Chain or type(link.operand) is ast.Chain:
            _check_spacing(left, link)
        if link.operator == "-" and (link.span.text == "–" or type(left) is ast.Chain):
            _check_dash(left, link)


def _two_readings(span: Span, readings: str) -> RulesError:
    return error("ambiguous-dice", "books and arithmetic read this in different ways", span, readings)


def _last_term(node: ast.Expression) -> ast.Expression:
    """The last term of a sum that is not in brackets."""
    if type(node) is ast.Chain and LEVELS[node.links[-1].operator] == SUM and _ends_open(node):
        return node.links[-1].operand
    return node


def _ends_open(chain: ast.Chain) -> bool:
    return chain.span.end == chain.links[-1].operand.span.end


def _has_dice(node: ast.Node) -> bool:
    return type(node) is ast.Dice or any(map(_has_dice, ast.children(node)))


def _between(first: Span, last: Span) -> str:
    return first.source.text[first.end : last.start]


def _is_spaced_sign(before: ast.Expression, link: ast.Link) -> bool:
    return link.span.text in _BOOK_SIGNS and len(_between(before.span, link.operand.span)) > 1


def _check_spacing(left: ast.Expression, link: ast.Link) -> None:
    """In `1d4+6 x 10` and `10 x 1d4+6`, the spaces group one way and arithmetic the other."""
    right, last, sign = link.operand, _last_term(left), link.operator
    if type(right) is ast.Chain and right.span.start == right.first.span.start:
        first = right.first
        if _is_spaced_sign(first, right.links[0]) and (_has_dice(first) or _has_dice(left)):
            rest = right.span.text[len(first.span.text) :]
            raise _two_readings(
                left.span.to(right.span),
                f"write `({left.span.text} {sign} {first.span.text}){rest}` to work on the total, "
                f"or `{left.span.text} {sign} ({right.span.text})`",
            )
    if type(last) is ast.Chain and _ends_open(last):
        factor = last.links[-1].operand
        before = last.links[-2].operand if len(last.links) > 1 else last.first
        if _is_spaced_sign(before, last.links[-1]) and (_has_dice(factor) or _has_dice(right)):
            start = last.span.text[: -len(factor.span.text)]
            raise _two_readings(
                last.span.to(right.span),
                f"write `{start}({factor.span.text} {sign} {right.span.text})` to work on the total, "
                f"or `({last.span.text}) {sign} {right.span.text}`",
            )


def _count(node: ast.Expression) -> int:
    """The number of dice, if the term starts with it."""
    return (whole_number(node.count) or 0) if type(node) is ast.Dice and node.span.text[0].isdigit() else 0


def _check_slash(left: ast.Expression, right: ast.Expression) -> None:
    """In a book, `1/2d8` is half a die."""
    if not (count := _count(right)):
        return
    span, top, bottom = left.span.to(right.span), left.span.text, right.span.text
    divide = f"write `{top} / {bottom}` to divide"
    if top.isdigit() and 0 < (whole_number(left) or 0) < count:
        die = bottom.lstrip("0123456789")
        part = f"{die} / {count}" if top == "1" else f"{die} * {top}/{count}"
        raise _two_readings(span, f"{divide}, or `{part}` for a part of one die")


def _check_dash(left: ast.Expression, link: ast.Link) -> None:
    """`4d8–9d8` is a range of rolls, and `1d8/19–20` is damage with the rolls that make a critical hit."""
    right, last = link.operand, _last_term(left)
    if type(last) is ast.Dice and type(right) is ast.Dice:
        if link.span.text == "–" and 0 < _count(last) < _count(right) and unparse(last.die) == unparse(right.die):
            low, high = last.span.text, right.span.text
            hint = f"write `{low} - {high}` to subtract; for a range, give one roll from `{low}` to `{high}`"
            raise _two_readings(last.span.to(right.span), hint)
    elif type(last) is ast.Chain and whole_number(right) == 20 and _ends_open(last):
        slash = last.links[-1]
        threat = whole_number(slash.operand) or 0
        damage, mark, _ = left.span.text.rpartition(f"/{threat}")
        if slash.operator == "/" and mark and 10 < threat < 20 and _has_dice(left):
            hint = f"write `{damage}` without its critical range, or `{damage} / {threat} - 20` to divide"
            raise _two_readings(left.span.to(right.span), hint)


def refuse_dashed_range(node: ast.Expression) -> None:
    """Tables write ranges with a dash, which would silently subtract in an expression that may be a range."""
    if type(node) is ast.Chain and (ends := re.fullmatch(r"([0-9]+)[-–−]([0-9]+)", node.span.text)):
        rewrite = f"{ends[1]}..{ends[2]}"
        raise error("syntax", f"`{ends[0]}` subtracts here", node.span, f"for a range, write `{rewrite}`", rewrite)
