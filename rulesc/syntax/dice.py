"""Reads dice terms. A spelling that other tools read in different ways is refused, with each reading."""

import re
from copy import copy
from typing import Any, NamedTuple

from rulesc import limits
from rulesc.diagnostics import RulesError, error
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.syntax.printer import unparse

# Stands in a term's text for each number or list of faces that is computed.
HOLE = "§"

_HEAD = re.compile(r"([0-9]*|§)d([0-9]+|[%f§])")
_SUFFIX = r"(!!|![po]?|r[or]|min|max|[kd][hl]|xo?(?=[kd][hl]?(?![a-z])|min|max)|[a-z]+)(<=|>=|[<>=])?(-?[0-9]+|§)?"
_STEPS = {"ro": 0, "rr": 0, "!": 1, "!!": 1, "!p": 1, "!o": 1, "min": 2, "max": 2, "kh": 3, "kl": 3, "dh": 3, "dl": 3}
_OTHER_TOOLS = {"e": "!", "x": "!", "xo": "!o", "ra": "!o", "mi": "min", "ma": "max", "pl": "dl", "ph": "dh", "d": "dl"}
# Avrae's and Foundry's suffixes that are expressions here.
_EXPRESSIONS = {
    "even": "count(die mod 2 == 0 for die in {dice})",
    "odd": "count(die mod 2 == 1 for die in {dice})",
    "cs": "count({dice}, 6..)",
    "cf": "count({dice}, 1)",
    "ms": "{dice} - {number}",
    "p": "sum(die for die in {dice} if not die {comparison} {number})",
    "df": "sum(if die {comparison} {number} then -1 else die for die in {dice})",
    "sf": "sum(if die {comparison} {number} then -die else die for die in {dice})",
}
_KNOWN = "the suffixes are ro, rr, !, !!, !p, !o, min, max, kh, kl, dh and dl"


class _Suffix(NamedTuple):
    word: str
    comparison: str
    number: Any

    def __str__(self) -> str:
        number = "" if self.number is None else unparse(self.number)
        return self.word + self.comparison + (number if re.fullmatch("-?[0-9]*", number) else f"({number})")


def read_dice(text: str, computed: list[Any], span: Span, label: str = "") -> ast.Dice:
    """Read a term in which each HOLE stands for the next of the computed parts."""
    written, _, sides = text.partition("d")
    if (written + sides).isdigit() and sides not in ("", "66", "666") and len(text) < 20:
        numbered = ast.NumberedDie(span, ast.Number(span, sides))
        return ast.Dice(span, numbered, ast.Number(span, written) if written else None, label=label)
    head = _HEAD.match(text.lower())
    if not head:
        raise error("syntax", "these dice have no sides", span, "write them as `2d6`, `(n)d6` or `2d(n)`")
    count = _number(head[1], computed, span)
    sides = head[2].upper()
    die: ast.Die
    if sides in ("%", "F", "66", "666"):
        die = ast.NamedDie(span, sides)  # type: ignore[arg-type]
    else:
        size = _number(sides, computed, span)
        die = ast.CustomDie(span, size) if isinstance(size, list) else ast.NumberedDie(span, size)
    dice = ast.Dice(span, die, count)
    if head.end() < len(text):
        _add_suffixes(dice, _suffixes(text[head.end() :], computed, span), label)
    dice.label = label
    return dice


def read_selections(text: str, computed: list[Any], span: Span) -> list[ast.Selection]:
    """Read what follows the braces of `{a, b}kh1`."""
    suffixes = _suffixes(text, computed, span)
    for suffix in suffixes:
        if _STEPS.get(suffix.word) != 3 or suffix.comparison:
            raise error("syntax", f"`{suffix}` cannot follow braces", span, "they take kh, kl, dh and dl")
    return [_selection(suffix, span) for suffix in suffixes]


def _number(text: str | None, computed: list[Any], span: Span) -> Any:
    if not text:
        return None
    if text == HOLE:
        return computed.pop(0)
    if len(text) > limits.SHORT_NUMBER_DIGITS:
        raise error("limit", f"a number in a dice term is past the limit of {limits.SHORT_NUMBER_DIGITS} digits", span)
    return ast.Unary(span, "-", ast.Number(span, text[1:])) if text[0] == "-" else ast.Number(span, text)


def _suffixes(text: str, computed: list[Any], span: Span) -> list[_Suffix]:
    found, at, text = [], 0, text.lower()
    while at < len(text):
        match = re.compile(_SUFFIX).match(text, at)
        number = _number(match[3], computed, span) if match else None
        if not match or isinstance(number, list):
            raise error("syntax", f"`{text[at:].replace(HOLE, '(…)')}` is not a dice suffix", span, _KNOWN)
        found.append(_Suffix("kh" if match[1] == "k" else match[1], match[2] or "", number))
        at = match.end()
    if len(found) > limits.NESTING:
        raise error("limit", f"these dice are past the limit of {limits.NESTING} suffixes", span)
    return found


def _selection(suffix: _Suffix, span: Span) -> ast.Selection:
    return ast.Selection(span, suffix.word, suffix.number or _one(span))  # type: ignore[arg-type]


def _translated(suffix: _Suffix) -> _Suffix:
    """Another tool's suffix in its spelling here. The tools that have these read `<` and `>` strictly."""
    if suffix.word not in _OTHER_TOOLS:
        return suffix
    if suffix.comparison in ("<", ">") and suffix.number:
        suffix = _both_strictnesses(suffix)[1]
    return suffix._replace(word=_OTHER_TOOLS[suffix.word])


def _check_spelling(dice: ast.Dice, written: list[_Suffix], label: str) -> None:
    """Refuse suffixes that are not this language's, or not in its order, with a rewrite that mends them all."""
    suffixes = [_translated(suffix) for suffix in written]
    for position, suffix in enumerate(suffixes):
        if suffix.word not in _STEPS or suffix.comparison in ("<", ">") or not _is_complete(suffix):
            before, after = "".join(map(str, suffixes[:position])), "".join(map(str, suffixes[position + 1 :]))
            raise _refusal(unparse(dice) + before, suffix, after, dice.span)
    ordered = sorted(suffixes, key=lambda suffix: _STEPS[suffix.word])
    if ordered == written:
        return
    rewrite = unparse(dice) + "".join(map(str, ordered)) + (f"[{label}]" if label else "")
    message = "suffixes go in the order reroll, explode, min and max, keep and drop"
    if foreign := [suffix for suffix in written if suffix.word in _OTHER_TOOLS]:
        message = f"`{foreign[0]}` is another tool's suffix"
    raise error("syntax", message, dice.span, f"write `{rewrite}`", rewrite)


def _add_suffixes(dice: ast.Dice, suffixes: list[_Suffix], label: str) -> None:
    _check_spelling(dice, suffixes, label)
    span = dice.span
    for suffix in suffixes:
        word: Any = suffix.word
        comparison: Any = suffix.comparison or "="
        if _STEPS[word] == 3:
            dice.selections.append(_selection(suffix, span))
            continue
        slot = {"ro": "reroll", "rr": "reroll", "min": "minimum", "max": "maximum"}.get(word, "explode")
        if getattr(dice, slot) is not None:
            hint = "one suffix can cover several faces, as `ro<=2` and `!>=5` do"
            raise error("syntax", f"`{suffix}` is a second suffix of its kind on these dice", span, hint)
        if slot == "reroll":
            dice.reroll = ast.Reroll(span, word, comparison, suffix.number)
        elif slot == "explode":
            dice.explode = ast.Explode(span, word, comparison, suffix.number)
        else:
            setattr(dice, slot, suffix.number)


def _is_complete(suffix: _Suffix) -> bool:
    step = _STEPS[suffix.word]
    return not (step in (0, 2) and suffix.number is None) and not (step >= 2 and suffix.comparison)


def _refusal(before: str, suffix: _Suffix, after: str, span: Span) -> RulesError:
    word, comparison, number = suffix

    def spelled(new: _Suffix) -> str:
        return f"`{before}{new}{after}`"

    if word == "r":
        suffix = suffix._replace(number=number or _one(span))
        options = _both_strictnesses(suffix) if comparison in ("<", ">") else [suffix]
        once, always = (" or ".join(spelled(each._replace(word=new)) for each in options) for new in ("ro", "rr"))
        return ambiguous(span, f"write {once} to reroll once, or {always} to reroll until clear")
    if word in ("cs", "cf") and number is not None:
        return count_or_total(before + after, comparison or "==", number, span)
    if word in _EXPRESSIONS:
        test = comparison if comparison not in ("", "=") else "=="
        rewrite = _EXPRESSIONS[word].format(dice=before + after, comparison=test, number=unparse(number or _one(span)))
        return error("syntax", f"`{suffix}` is another tool's suffix", span, f"write something like `{rewrite}`")
    if word not in _STEPS:
        return error("syntax", f"`{suffix}` is not a dice suffix", span, _KNOWN)
    if _STEPS[word] >= 2 and comparison:
        hint = f"give it a number, and put spaces around a comparison: `{before}{word}1 {comparison} …`"
        return error("syntax", f"`{word}` takes a number, not a comparison", span, hint)
    if number is None:
        return error("syntax", f"`{word}` needs a number", span, f"as in `{before}{word}2`")
    inclusive, strict = map(spelled, _both_strictnesses(suffix))
    return ambiguous(
        span, f"write {inclusive} to include {unparse(number)}, as Roll20 does, or {strict} to leave it out"
    )


def _both_strictnesses(suffix: _Suffix) -> list[_Suffix]:
    word, comparison, number = suffix
    step = 1 if comparison == ">" else -1
    link = ast.Link(number.span, "+" if step > 0 else "-", _one(number.span))
    beyond: ast.Expression = ast.Chain(number.span, number, [link])
    if (face := whole_number(number)) is not None:
        beyond = _number(str(face + step), [], number.span)
    strict = _Suffix(word, "" if (comparison, face) == ("<", 2) else comparison + "=", beyond)
    return [_Suffix(word, comparison + "=", number), strict]


def _one(span: Span) -> ast.Number:
    return ast.Number(span, "1")


def ambiguous(span: Span, readings: str) -> RulesError:
    return error("ambiguous-dice", "dice tools read this in different ways", span, readings)


def count_or_total(dice: str, comparison: str, number: ast.Expression, span: Span) -> RulesError:
    face, written = whole_number(number), unparse(number)
    faces = {">=": f"{written}..", "<=": f"..{written}"}.get(comparison, written)
    counts = f"`count({dice}, {faces})`"
    if comparison in ("<", ">") and face is not None:
        inclusive, strict = (f"{face}..", f"{face + 1}..") if comparison == ">" else (f"..{face}", f"..{face - 1}")
        counts = f"`count({dice}, {strict})` or, as Roll20 reads it, `count({dice}, {inclusive})`"
    comparison = "==" if comparison == "=" else comparison
    return ambiguous(span, f"write {counts} to count dice, or `{dice} {comparison} {written}` to compare the total")


def whole_number(node: ast.Node | None) -> int | None:
    """The value of a small whole number that is written out."""
    if type(node) is ast.Number and node.digits.isdigit() and len(node.digits) < 99:
        return int(node.digits)
    if type(node) is ast.Unary and node.operator == "-" and (size := whole_number(node.operand)) is not None:
        return -size
    return None


def refuse_if_one_total(group: ast.Group) -> None:
    """Roll20 keeps among the dice of `{4d6}kh3`, where others see one total and so nothing to choose from."""
    dice = group.items[0]
    if len(group.items) == 1 and isinstance(dice, ast.Dice) and _may_keep_several(dice):
        inside = copy(dice)
        inside.selections = [*dice.selections, *group.selections]
        raise ambiguous(
            group.span, f"write `{unparse(inside)}` to choose among the dice, or `{unparse(dice)}` for the total"
        )


def refuse_if_suffix(left: ast.Expression, operator: str, right: ast.Expression) -> None:
    """Refuse an operator, written with no spaces after dice, that another tool would take for a suffix."""
    while isinstance(left, ast.Chain | ast.Unary):
        left = left.links[-1].operand if isinstance(left, ast.Chain) else left.operand
    while isinstance(right, ast.Chain):
        right = right.first
    face = whole_number(right)
    if not isinstance(left, ast.Dice) or face is None or not _may_show(left.die, face):
        return
    span, dice = left.span.to(right.span), unparse(left)
    if operator in ("x", "X", "!="):
        explode = "!" if isinstance(left.die, ast.NumberedDie) and whole_number(left.die.sides) == face else f"!{face}"
        other = f"`{dice} != {face}` to compare" if operator == "!=" else f"`{dice} * {face}` to multiply"
        raise ambiguous(span, f"write {other}, or `{dice}{explode}` to explode on {face}")
    if operator in ("<", "<=", ">", ">=", "=") and _may_keep_several(left):
        raise count_or_total(dice, operator, right, span)


def _may_show(die: ast.Die, face: int) -> bool:
    if isinstance(die, ast.NumberedDie):
        return 1 <= face <= (whole_number(die.sides) or face)
    if isinstance(die, ast.CustomDie):
        return any(whole_number(each) in (face, None) for each in die.faces)
    assert isinstance(die, ast.NamedDie)
    pattern = {"%": "[1-9][0-9]?|100", "F": "-1|0|1"}.get(die.name, "[1-6]" * len(die.name))
    return bool(re.fullmatch(pattern, str(face)))


def _may_keep_several(dice: ast.Dice) -> bool:
    kept = 1 if dice.count is None else whole_number(dice.count)
    if dice.explode and dice.explode.mode != "!!":
        kept = None
    for selection in dice.selections:
        if (count := whole_number(selection.count)) is not None:
            if selection.mode[0] == "k":
                kept = count if kept is None else min(kept, count)
            elif kept is not None:
                kept -= count
    return kept is None or kept > 1
