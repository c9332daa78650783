"""Lowers literals, operators and built-in functions, by the signatures in the table of built-ins."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from rulesc.checker.conversions import (
    Converter,
    Site,
    as_totals,
    comparable,
    converter,
    mismatch,
    unchanged,
    unify,
    why_text,
)
from rulesc.checker.scope import MISTAKE, Scope, Typed, Want, lowers
from rulesc.diagnostics import RulesError, error, listing
from rulesc.ir import operations
from rulesc.ir.builtins import FUNCTIONS, OPERATORS, Builtin, Signature, round_half_up
from rulesc.ir.nodes import Apply, Ask, Const, Note, Operation, apply, choose, lift
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.syntax.cells import exact_number
from rulesc.syntax.shorthand import refuse_dashed_range
from rulesc.types import BOOL, INT, NOTHING, NUM, POOL, RANGE, SAME, TEXT, UNKNOWN, Type, describe, list_of
from rulesc.values import Value

_Overload = tuple[Signature, list[tuple[int, Converter]], bool, bool]
"""A signature, the operands to convert, whether one has a mistake, and whether it compares values of any type."""

_BUILTINS = {**OPERATORS, **FUNCTIONS}
_ITEMS = list_of(SAME)
_NEGATE = OPERATORS["sign -"].signatures[0].operation
_ADVICE: dict[tuple[str | Type, ...], str] = {
    ("sum", list_of(BOOL)): "`count` gives how many are true",
    ("mean", BOOL): "`chance` gives how often a condition holds",
    ("mean", list_of(INT)): "`mean` is the average of a roll; that of a list is `sum(xs) / size(xs)`",
    ("count", BOOL): "to count dice, give the faces after a comma, as in `count(5d10, 8..)`",
    ("count", POOL): "give the faces after a comma, as in `count(5d10, 8..)`; `size` counts every die",
    ("count", POOL, list_of(INT)): "for several faces, write `count(die in [1, 6] for die in 5d6)`",
}


class Compared:
    """The note that a comparison in a claim leaves in the trace. It adds no line, but a failure reads it."""

    def __init__(self, comparison: ast.Comparison) -> None:
        self.comparison = comparison

    def __call__(self, operands: Sequence[Value], result: Value) -> list[str]:
        return []


@lowers(ast.Number)
def _number(scope: Scope, node: ast.Number, want: Want) -> Typed:
    value = exact_number(node.digits)
    return Typed(Const(value), INT if type(value) is int else NUM)


@lowers(ast.Boolean)
def _boolean(scope: Scope, node: ast.Boolean, want: Want) -> Typed:
    return Typed(Const(node.value), BOOL)


@lowers(ast.Words)
def _words(scope: Scope, node: ast.Words, want: Want) -> Typed:
    return Typed(Const(node.text), TEXT)


@lowers(ast.Text)
def _text(scope: Scope, node: ast.Text, want: Want) -> Typed:
    parts = []
    for part in node.parts:
        typed = scope.value(part)
        parts.append(scope.convert(typed, as_totals(typed.type), Site(part.span)))
    return Typed(apply(operations.JOIN_TEXT, parts, node.span), TEXT)


@lowers(ast.Range)
def _range(scope: Scope, node: ast.Range, want: Want) -> Typed:
    ends = [scope.expect(end, NUM, "the end of a range") if end else Const(None) for end in (node.low, node.high)]
    low, high = (_written_number(end) for end in (node.low, node.high))
    if low is not None and high is not None and low > high and want.what == "a pattern":
        raise error("bad-range", "this range runs backwards, so it holds nothing", hint="write the lower end first")
    return Typed(apply(operations.RANGE, ends, node.span), RANGE)


def _written_number(node: ast.Expression | None) -> Value:
    if isinstance(node, ast.Unary) and node.operator != "not" and (size := _written_number(node.operand)) is not None:
        return -size if node.operator == "-" else size
    return exact_number(node.digits) if isinstance(node, ast.Number) else None


@lowers(ast.Unary)
def _unary(scope: Scope, node: ast.Unary, want: Want) -> Typed:
    operand = scope.value(node.operand)
    if node.operator == "+":
        type_ = INT if converter(operand.type, INT) else NUM
        return Typed(scope.convert(operand, type_, Site(node.operand.span)), type_)
    return _resolve("not" if node.operator == "not" else "sign -", [operand], [node.operand.span], node.span)


@lowers(ast.Chain)
def _chain(scope: Scope, node: ast.Chain, want: Want) -> Typed:
    operands, spans = [scope.value(node.first)], [node.first.span]
    for link in node.links:
        operands.append(scope.value(link.operand))
        spans.append(link.operand.span)
    if len(operands) == 2 and (operator := node.links[0].operator) in ("+", "-", "*") and not _is_written(node.first):
        return _resolve(operator, operands, spans, node.span)
    if (
        len(operands) > 2
        and all([link.operator in "+-" for link in node.links])
        and all([converter(each.type, INT) for each in operands])
    ):
        terms = [scope.convert(each, INT, Site(span)) for each, span in zip(operands, spans, strict=True)]
        for position, link in enumerate(node.links, 1):
            if link.operator == "-":
                terms[position] = apply(_NEGATE, [terms[position]])
        return Typed(apply(operations.ADD_ALL, terms, node.span), INT)
    result, so_far = operands[0], spans[0]
    for link, operand, span in zip(node.links, operands[1:], spans[1:], strict=True):
        whole = node.span if link is node.links[-1] else so_far.to(span)
        if link.operator in ("and", "or"):
            what = f"each side of `{link.operator}`"
            left = scope.convert(result, BOOL, Site(so_far, what))
            right = scope.convert(operand, BOOL, Site(span, what))
            branches = (right, Const(False)) if link.operator == "and" else (Const(True), right)
            result = Typed(choose(left, *branches), BOOL)
        else:
            result = _resolve(link.operator, [result, operand], [so_far, span], whole)
        so_far = whole
    # Written numbers such as `4/2` cannot turn out to be fractional, as a name's value might under a house rule.
    if result.type == NUM and isinstance(result.node, Const) and type(result.node.value) is int and _is_written(node):
        return Typed(result.node, INT)
    return result


def _is_written(node: ast.Node) -> bool:
    if type(node) is ast.Chain:
        return _is_written(node.first) and all([_is_written(link.operand) for link in node.links])
    return _is_written(node.operand) if type(node) is ast.Unary else type(node) is ast.Number


@lowers(ast.Comparison)
def _comparison(scope: Scope, node: ast.Comparison, want: Want) -> Typed:
    note: Note | None = Compared(node) if scope.is_claim else None
    if node.operator == "~=":
        return _roughly(scope, node, note)
    if node.operator == "in":
        refuse_dashed_range(node.right)
    if node.operator in ("==", "!=") and ast.Nothing in (type(node.left), type(node.right)):
        operands = _with_none(scope, node)
    else:
        operands = _operands(scope, [node.left, node.right])
    return _resolve(node.operator, operands, [node.left.span, node.right.span], node.span, note)


def _with_none(scope: Scope, node: ast.Comparison) -> list[Typed]:
    """The sides of a test for `none`, which leaves `dice` unrolled."""
    is_none_first = isinstance(node.left, ast.Nothing)
    nothing, other = (node.left, node.right) if is_none_first else (node.right, node.left)
    tested = scope.lower(other)
    sides = [scope.value(nothing, tested.type), tested]
    return sides if is_none_first else sides[::-1]


def _roughly(scope: Scope, node: ast.Comparison, note: Note | None) -> Typed:
    left, written = scope.expect(node.left, NUM), node.right
    while isinstance(written, ast.Unary):
        written = written.operand
    if not isinstance(written, ast.Number) or (right := _written_number(node.right)) is None:
        hint = "write a number such as `16.7%` or `1.63`, or compare exactly with `==`"
        raise error("type-mismatch", "`~=` rounds to the digits written on its right", node.right.span, hint)
    roughly = Operation("~=", lambda number, wanted: rounded_as(written, number) == wanted, True)
    return Typed(Apply(roughly, [left, Const(right)], node.span, note), BOOL)


def rounded_as(written: ast.Number, number: Value) -> Fraction:
    """A number rounded to the digits of one that is written."""
    places = len(written.digits.rstrip("%").partition(".")[2]) + 2 * written.digits.endswith("%")
    return Fraction(round_half_up(number * 10**places), 10**places)


def _operands(scope: Scope, nodes: Sequence[ast.Expression]) -> list[Typed]:
    """Operands that state their own type go first, since they say which type a bare member belongs to."""
    if len(nodes) != 2:
        return [scope.value(node) for node in nodes]
    first, second = nodes
    if scope.is_open(first) and not scope.is_open(second):
        known = scope.value(second)
        return [scope.value(first, known.type), known]
    known = scope.value(first)
    return [known, scope.value(second, known.type)]


def call_builtin(scope: Scope, node: ast.Call) -> Typed:
    builtin = FUNCTIONS[node.name]
    if node.named:
        raise error(
            "wrong-arguments", f"`{node.name}` takes no named arguments", node.named[0].span, f"write `{builtin.usage}`"
        )
    spans = [each.span for each in node.arguments]
    if node.name == "count" and len(node.arguments) == 2:
        refuse_dashed_range(node.arguments[1])
    if builtin.asks_odds:
        scope = scope.inner()
        scope.is_claim = False
    operands = _operands(scope, node.arguments)
    if node.name == "pool":
        operands = [as_pool(scope, each, span) for each, span in zip(operands, spans, strict=True)]
    return _resolve(node.name, operands, spans, node.span)


def as_pool(scope: Scope, typed: Typed, span: Span) -> Typed:
    if converter(typed.type, POOL):
        return typed
    is_list = typed.type.required.kind == "list"
    value = scope.convert(typed, list_of(INT) if is_list else INT, Site(span, "a die in a pool"))
    if value is MISTAKE.node:
        return MISTAKE
    return Typed(Apply(operations.LIST_AS_POOL if is_list else operations.AS_POOL, [value], span), POOL)


def _resolve(
    name: str, operands: Sequence[Typed], spans: Sequence[Span], span: Span, note: Note | None = None
) -> Typed:
    types = tuple([each.type for each in operands])
    found = _overload(name, types)
    if found is None:
        if any(each is MISTAKE for each in operands):
            return MISTAKE
        raise _no_overload(name, types, spans, span)
    signature, converters, has_unknown, compares_values = found
    if has_unknown:
        results = {each.result for each in _BUILTINS[name].signatures}
        return Typed(MISTAKE.node, results.pop() if len(results) == 1 else UNKNOWN)
    parts = [each.node for each in operands]
    for position, convert in converters:
        parts[position] = convert(parts[position], Site(spans[position]))
    if compares_values:
        parts = [
            part if wanted.kind == "map" else comparable(part, given, span)
            for part, given, wanted in zip(parts, types, signature.parameters, strict=True)
        ]
    if _BUILTINS[name].asks_odds:
        parts = [Ask(*lift(parts[0], span), span)]
    node = Apply(signature.operation, parts, span, note) if note else apply(signature.operation, parts, span)
    return Typed(node, signature.result)


def _parameters(signature: Signature, count: int) -> tuple[Type, ...] | None:
    wanted = signature.parameters
    wanted += wanted[-1:] * (count - len(wanted)) if signature.repeats else ()
    return wanted if len(wanted) == count else None


@lru_cache(maxsize=1024)
def _overload(name: str, types: tuple[Type, ...]) -> _Overload | None:
    for signature in _BUILTINS[name].signatures:
        wanted = _parameters(signature, len(types))
        if wanted is None or (same := _same_type(wanted, types)) is None:
            continue
        converters = [
            found for given, each in zip(types, wanted, strict=True) if (found := converter(given, _filled(each, same)))
        ]
        if len(converters) == len(types):
            needed = [pair for pair in enumerate(converters) if pair[1] is not unchanged]
            return signature, needed, UNKNOWN in types, SAME in signature.parameters or _ITEMS in signature.parameters
    return None


def _same_type(wanted: Sequence[Type], types: Sequence[Type]) -> Type | None:
    """What `T` stands for in a signature."""
    same: Type | None = UNKNOWN
    for parameter, given in zip(wanted, types, strict=True):
        if parameter != SAME and parameter.parts[:1] == (SAME,):
            # `==` on two lists is the same test as on anything else, so an optional list is left to that signature.
            kind = given.kind if len(set(wanted)) == 1 else given.required.kind
            if kind != parameter.kind and given != UNKNOWN:
                return None
            parameter, given = SAME, given.required.item if given != UNKNOWN else given
        if parameter == SAME and same:
            same = unify(same, given)
    if same and same.required.kind == "dice" and NOTHING not in types:
        return INT
    return same and as_totals(same)


def _filled(parameter: Type, same: Type) -> Type:
    if parameter == SAME:
        return same
    return parameter._replace(parts=tuple([_filled(part, same) for part in parameter.parts]))


def _no_overload(name: str, types: Sequence[Type], spans: Sequence[Span], span: Span) -> RulesError:
    builtin: Builtin = _BUILTINS[name]
    fitting = [found for each in builtin.signatures if (found := _parameters(each, len(types)))]
    if not fitting:
        return error("wrong-arguments", f"`{name}` cannot take this many arguments", span, f"write `{builtin.usage}`")
    given_words = listing([describe(each) for each in types])
    if advice := _ADVICE.get((name, *types)):
        return error("type-mismatch", f"`{name}` does not work on {given_words}", span, advice)
    for given, wanted, place in zip(types, fitting[-1], spans, strict=True):
        if wanted in (NUM, INT, BOOL) and not converter(given, wanted) and name not in ("in", "count"):
            mistake = mismatch(given, wanted, Site(place, f"a value for `{name.removeprefix('sign ')}`"))
            if given == TEXT and name == "+" and not why_text(given):
                return RulesError(mistake.diagnostics[0]._replace(hint='text is joined with braces: "{a} and {b}"'))
            if given.kind == "enum" and name in ("<", "<=", ">", ">="):
                hint = "members have no order: list those that count, as in `x in [a, b]`"
                return RulesError(mistake.diagnostics[0]._replace(hint=hint))
            return RulesError(mistake.diagnostics[0]._replace(hint="")) if given == NOTHING else mistake
    if name in ("==", "!="):
        is_quoted_member = {each.required.kind for each in types} == {"text", "enum"}
        hint = "a member is written without quotes" if is_quoted_member else ""
        for record, other in (types, types[::-1]):
            if record.kind == "record" and (fields := [key for key, each in record.fields.items() if each == other]):
                hint = f"to compare one field, add `.{fields[0]}`"
        return error("type-mismatch", f"{given_words} can never be equal", span, hint).noting(*why_text(*types))
    hint = f"write `{builtin.usage}`"
    if types[0].kind == "int" and fitting[0][0] == POOL:
        hint = "arithmetic gives a total; `pool(2d6, d8)` joins dice and keeps them apart"
    return error("type-mismatch", f"`{name}` does not work on {given_words}", span, hint).noting(*why_text(*types))
