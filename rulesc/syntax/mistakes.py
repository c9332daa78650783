"""Puts a parser's failure into a designer's words."""

import re
from unicodedata import name as character_name

from rulesc.diagnostics import RulesError, clipped, error, listing, unknown
from rulesc.syntax import ast
from rulesc.syntax.dice import read_dice, refuse_if_suffix
from rulesc.syntax.lalr import END, Tables, accepted_after
from rulesc.syntax.lexer import DEFINING, RESERVED, Lexer, Passage, Token

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_STRANGERS = {
    "%": "a remainder is written `a mod b`",
    "&": "write `and`",
    "|": "write `or`; a table's rows go between the braces of a `table`",
    "!": "write `not` to turn a condition round; to explode dice, put `!` right after them",
    "^": "there is no power operator: multiply, or write a rule that calls itself",
    "'": 'text goes between straight double quotes: "like this"',
    "“": 'text goes between straight double quotes: "like this"',
    "‘": 'text goes between straight double quotes: "like this"',
    "—": "write `-` for minus",
    "?": "write `if … then … else …`",
    "@": "the highest die is `max(3d6)`, and the second highest `nth(3d6, 2)`",
    "minus": "write `-`",
    "times": "write `*`",
    "elif": "write `else if`",
    "is": "compare with `==`",
}
_WORDING = {"NAME": "a name", "BODY": "`{`", "ROWS": "`{`", "TEXT": "text in quotes", "NUMBER": "a number"}


def explain(tables: Tables, start: str, lexer: Lexer, passage: Passage, stop: Token) -> RulesError:
    tokens = _tokens_before(lexer, passage, stop)
    accepted = accepted_after(tables, start, tokens)
    if stop.kind not in (END, "BREAK"):
        refusal = _as_suffix(lexer, passage, stop, tokens)
        return refusal or _unexpected(stop, tokens, accepted, passage)
    if not tokens:
        return error("syntax", "there is nothing here to work out", passage.origin, "write something like `2d6 + 3`")
    last, wanted = tokens[-1], _wanted(accepted)
    hint = ""
    if "BREAK" in accepted and tokens[0].kind == "let":
        return error("syntax", "there is no result after this `let`", last.span, "add `;` and the result")
    if "else" in accepted:
        hint = "every `if` needs an `else`, so that it always has a value"
    elif stop.kind == "BREAK" and accepted >= {END}:
        following = _token_after(lexer, passage, stop)
        return _stray_line(following, passage)
    elif stop.kind == "BREAK" and "}" in accepted:
        hint = "only `let` lines may come before the result; to carry a line on, end it with its operator"
    return error("syntax", f"{wanted or 'something'} is missing after `{clipped(last.text)}`", last.span, hint)


def _tokens_before(lexer: Lexer, passage: Passage, stop: Token) -> list[Token]:
    tokens = []
    for token in lexer.tokens(passage):
        if (token.span.start, token.kind) == (stop.span.start, stop.kind):
            break
        tokens.append(token)
    return tokens


def _token_after(lexer: Lexer, passage: Passage, stop: Token) -> Token:
    return next((token for token in lexer.tokens(passage) if token.span.start > stop.span.start), stop)


def _stray_line(token: Token, passage: Passage) -> RulesError:
    if token.kind == "//":
        return error("syntax", "a line cannot start with `//`", token.span, "a comment starts with `#`")
    if token.kind in ("+", "-", "*", "/", *_COMPARISONS):
        hint = "to carry a line on, put the operator at the end of the line above"
        return error("syntax", f"a line cannot start with `{token.text}`", token.span, hint)
    if token.kind == "=":
        return error("syntax", "a line cannot start with `=`", token.span, "put it at the end of the line above")
    if not passage.is_declaration:
        return error("syntax", "this starts a second expression", token.span, "give one expression at a time")
    keywords = [*DEFINING, "expect", "extends", "override"]
    hint = "write `const` for a named value" if token.kind == "let" else f"start with {listing(keywords, 'or')}"
    found = unknown(f"a declaration cannot start with `{clipped(token.text)}`", token.text, keywords, token.span, hint)
    return RulesError(found.diagnostics[0]._replace(code="syntax"))


def _wanted(accepted: set[str]) -> str:
    if "DICE" in accepted:
        return "a value"
    if {"NAME", ".."} <= accepted:
        return "a type"
    if "with" in accepted or "*" in accepted:
        accepted = accepted & {"then", "else", "->", ":", ",", ")", "]", "}", "BODY"}
    words = sorted({_WORDING.get(each, f"`{each}`") for each in accepted - {END, "BREAK"}})
    return listing(words, "or") if len(words) <= 4 else ""


def _unexpected(token: Token, before: list[Token], accepted: set[str], passage: Passage) -> RulesError:
    if passage.is_declaration and not before:
        return _stray_line(token, passage)
    shown = f"`{clipped(token.text.splitlines()[0] if token.text.strip() else token.text)}`"
    if len(token.text) == 1 and not token.text.isprintable():
        shown = f"the invisible character {character_name(token.text, f'U+{ord(token.text):04X}')}"
    wanted = _wanted(accepted)
    message = f"expected {wanted} here, not {shown}" if wanted else f"{shown} does not belong here"
    hint = _in_declaration(token, before, accepted) or _habit(token, before, accepted)
    return error("syntax", message, token.span, hint or _advice(token, before, accepted))


def _as_suffix(lexer: Lexer, passage: Passage, token: Token, before: list[Token]) -> RulesError | None:
    """The refusal of dice that only another tool's reading makes sense of, such as `6d6=6` or `4d6x6kh3`."""
    if token.kind == "=" and token.touches_dice:
        nearby = [*before[-1:], token, _token_after(lexer, passage, token)]
    elif token.kind == "NAME" and before and before[-1].span.end == token.span.start:
        nearby = before[-3:]
    else:
        return None
    if len(nearby) < 3 or (nearby[0].kind, nearby[2].kind) != ("DICE", "NUMBER") or not nearby[1].touches_dice:
        return None
    dice, operator, number = nearby
    try:
        refuse_if_suffix(read_dice(dice.text, [], dice.span), operator.text, ast.Number(number.span, number.text))
    except RulesError as refusal:
        return refusal
    return None


def _dice_after_number(token: Token, before: list[Token]) -> str:
    last = before[-1]
    if len(before) > 2 and before[-2].kind == "/":
        top = before[-3].text
        part = f"{token.text} / {last.text}" if top == "1" else f"{token.text} * {top}/{last.text}"
        return f"for a part of a roll, write `{part}`, inside `floor(…)` or `ceil(…)` to round it"
    if last.text.isdigit() and token.text[0] in "dD":
        return f"write dice with no space: `{last.text}{token.text}`"
    if last.text.isdigit():
        return "put an operator such as `+` between the number and the dice"
    return "the number of dice must be a whole number, with no commas"


def _in_declaration(token: Token, before: list[Token], accepted: set[str]) -> str:
    """Advice on types, and on the parts of one kind of declaration."""
    if not before:
        return ""
    last, keyword = before[-1], next((each.text for each in before[:2] if each.text in DEFINING), "")
    if accepted == {".."} and token.kind in ("-", "+"):
        return "a range is written `1..6`, or `1..` if it has no top"
    if _wanted(accepted) == "a type" and token.kind == "DICE":
        return f"the type of a roll is `dice`, and a default follows it: `dice = {token.text}`"
    if _wanted(accepted) == "a type" and token.kind == "[":
        return "the type of a list is written `list[text]`"
    if keyword == "enum" and last.kind == token.kind == "NAME" and "," in accepted:
        return f"put a comma between two members, or join the words of one: `{last.text}_{token.text}`"
    if keyword == "modifier" and accepted == {"."}:
        return "an effect names a rule and one of its parameters, as in `attack.bonus += 1`"
    if keyword == "modifier" and token.kind == "if" and "when" in accepted:
        return "the condition of an effect follows `when`"
    if keyword == "sheet" and token.kind == "TEXT" and "require" in accepted:
        return 'a message follows `else`, as in `require … else "too many points"`'
    if keyword == "table" and last.text == "from":
        return 'put the name of the file in quotes, as in `from "loot.csv"`'
    if keyword == "rule" and token.kind in ("+=", "-=", "*="):
        return "a value never changes: give the new one a name with `let`"
    return ""


def _habit(token: Token, before: list[Token], accepted: set[str]) -> str:
    """Advice for what another language, or a table, would have written this way."""
    last = before[-1] if before else token
    starts_line = len(before) > 1 and before[-2].kind in ("BREAK", "BODY", "BLOCK")
    in_match = any(each.kind == "match" for each in before)
    if starts_line and last.text == "return":
        return "the last line is the result, with no `return`"
    if starts_line and last.text == "when":
        return "`when` goes on the same line as its effect"
    if in_match and "->" in accepted and token.kind in ("=", ":", "then"):
        return "an arm is written `pattern -> result`"
    if in_match and last.kind in ("BREAK", "BODY", ",") and token.kind in ("else", *_COMPARISONS):
        return "a pattern is a value, a range such as `8..` or `..6`, or `_` for any"
    if in_match and token.kind == "else" and "}" in accepted:
        return "the arm for any other value is written `_ -> result`"
    if last.kind == "+" and token.kind in ("->", ")") and len(before) > 1 and before[-2].kind == "NUMBER":
        return f"a range with no top is written `{before[-2].text}..`"
    if last.kind == "," and token.kind in _COMPARISONS and any(each.text == "count" for each in before):
        return "give the faces to count as a value or a range, as in `count(5d10, 8..)` or `count(5d10, ..3)`"
    if token.kind == "," and len(before) > 1 and before[-2].kind == "with":
        return "several modifiers go in a list, as in `with [a, b]`"
    if "then" in accepted and token.text == "{":
        return "write `if … then … else …`"
    if len(before) == 1 and last.text == "output":
        return "leave out `output`: the expression alone is the question"
    if last.text in ("highest", "lowest") and token.kind == "NUMBER":
        return f"write `{last.text}(4d6, {token.text})`, or keep dice as in `4d6k{last.text[0]}{token.text}`"
    if starts_line and (last.kind, token.kind) == ("NAME", "=") and "==" in accepted:
        return f"name a value with `let {last.text} = …`, or compare with `==`"
    if token.kind == "for":
        return "a loop goes in brackets, as in `[x for x in xs]`, or opens a claim, as in `expect for x in 1..3: …`"
    if token.kind == ":" and last.kind == ")" and "->" in accepted:
        return "the type of a rule's result follows `->`"
    if "at least" in accepted:
        return "an effect uses `=`, `+=`, `-=`, `*=`, `at least` or `at most`"
    if token.kind == "." and "DICE" in accepted:
        return "write a digit before the point, as in `0.5`"
    if (last.kind, token.kind) == ("*", "*"):
        return _STRANGERS["^"]
    if token.kind == "(" and last.kind in ("NUMBER", ")"):
        return "to multiply, write `*` before the bracket"
    if last.kind == "LABEL" and last.span.end == token.span.start and token.kind in ("NAME", "!"):
        return "a label comes after the suffixes, as in `4d6kh3[fire]`"
    if last.kind == "}" and re.fullmatch(r"[kd][hl]?[0-9]*|!", token.text):
        return "braces take kh, kl, dh and dl with no space before them, as in `{d8!, d6!}kh1`"
    return ""


def _advice(token: Token, before: list[Token], accepted: set[str]) -> str:
    last = before[-1] if before else token
    if token.text in _STRANGERS:
        return _STRANGERS[token.text]
    if token.kind in RESERVED and "NAME" in accepted and "DICE" not in accepted:
        return f"`{token.text}` is a word of the language, so choose another name"
    if token.kind == "DICE" and last.kind == "NUMBER":
        return _dice_after_number(token, before)
    if token.kind == "DICE" and "NAME" in accepted:
        return f"`{token.text}` is dice, so choose another name"
    if token.kind == "DICE" and last.kind in ("NAME", ")"):
        return f"for a computed number of dice, write `({last.text if last.kind == 'NAME' else '…'}){token.text}`"
    if token.kind == "=" and "==" in accepted:
        if last.kind == "DICE":
            return f"write `{last.text} == …` to compare the total, or `count({last.text}, …)` to count dice"
        return "compare with `==`; a named argument is written `name: value`"
    if token.kind == "if" and "DICE" in accepted:
        return "put brackets around an `if` that follows an operator"
    if token.kind == "not" and "in" in accepted:
        return "write `not (x in xs)`"
    if token.kind in _COMPARISONS and "and" in accepted:
        return "comparisons do not chain: join two with `and`, or write `x in 1..6`"
    if token.kind == "}" and "BREAK" in accepted:
        return "after the `let` lines, add a line with the result"
    if ":" in accepted and last.kind == "NAME" and token.kind in (",", ")", "="):
        return f"give it a type, as in `{last.text}: int`"
    if accepted == {"("}:
        return "a rule has brackets even when it takes nothing, as in `rule name() = …`"
    if last.kind == "NUMBER" and last.text.endswith("%") and token.kind == "NUMBER":
        return _STRANGERS["%"]
    if token.kind == "NAME" and last.kind in ("DICE", "NUMBER") and "*" in accepted:
        if token.text in ("d", "D") and last.kind == "NUMBER":
            return f"say how many sides the dice have, as in `{last.text}d6`"
        if re.fullmatch(r"(?i)[kd][hl]?\d*|r[or]\d+|min\d+|max\d+", token.text):
            return "write dice and their suffixes with no spaces, as in `4d6kh3`"
        return "words after a roll go in a label, as in `2d6[fire]`, or in a comment after `#`"
    return ""
