"""Lowers dice terms."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from rulesc.checker.scope import MISTAKE, Scope, Typed, Want, lowers
from rulesc.diagnostics import counted, error, warning
from rulesc.ir import operations
from rulesc.ir.builtins import FUNCTIONS
from rulesc.ir.dice import DiceTerm, Die, Selections, Throw, make_die, make_throw, spell_selections, tell_dice, window
from rulesc.ir.nodes import Apply, Const, Node, Operation, Roll, apply
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.syntax.dice import whole_number
from rulesc.types import INT, POOL
from rulesc.values import Value

_JOIN = FUNCTIONS["pool"].signatures[0].operation


def _numbers(node: ast.Dice) -> list[tuple[ast.Expression, str]]:
    """The numbers of a term in the order written, each with its name for a message."""
    die = node.die
    sides = [die.sides] if isinstance(die, ast.NumberedDie) else die.faces if isinstance(die, ast.CustomDie) else []
    faces = [node.reroll and node.reroll.face, node.explode and node.explode.face, node.minimum, node.maximum]
    return [
        *([(node.count, "the number of dice")] if node.count else []),
        *[(each, "the number of sides" if isinstance(die, ast.NumberedDie) else "a face") for each in sides],
        *[(each, "a face") for each in faces if each],
        *[(each.count, "the number of dice to keep or drop") for each in node.selections],
    ]


def _throw(node: ast.Dice, numbers: Sequence[int]) -> Throw:
    take, die = iter(numbers).__next__, node.die
    count = take() if node.count else 1
    kind: int | str | tuple[int, ...]
    if isinstance(die, ast.NamedDie):
        kind = die.name
    elif isinstance(die, ast.CustomDie):
        kind = tuple([take() for _ in die.faces])
    else:
        kind = take()
    reroll = node.reroll and (node.reroll.mode, node.reroll.comparison, take())
    explode = node.explode and (node.explode.mode, node.explode.comparison, take() if node.explode.face else None)
    made = make_die(kind, reroll, explode, take() if node.minimum else None, take() if node.maximum else None)
    return make_throw(count, made, tuple([(each.mode, take()) for each in node.selections]), node.label)


def _thrower(node: ast.Dice) -> Callable[..., Throw]:
    """The count is what varies most often, so the rest of the term is kept from one throw to the next."""
    if not node.count:
        return lambda *numbers: _throw(node, numbers)
    rest = lru_cache(16)(lambda *numbers: _throw(node, (0, *numbers))[1:])
    return lambda count, *numbers: make_throw(count, *rest(*numbers))


@lowers(ast.Dice)
def _dice(scope: Scope, node: ast.Dice, want: Want) -> Typed:
    die = node.die
    if type(die) is ast.NumberedDie and not (
        node.selections or node.reroll or node.explode or node.minimum or node.maximum
    ):
        count, sides = whole_number(node.count) if node.count else 1, whole_number(die.sides)
        if count is not None and sides is not None:
            return Typed(
                Roll(Const(make_throw(count, make_die(sides, None, None, None, None), (), node.label)), node.span), POOL
            )
    if type(die) is ast.CustomDie and (spread := [face for face in die.faces if type(face) is ast.Range]):
        hint = "list each face, as in `d{2,3,4}`, or shift an ordinary die, as in `d3 + 1`"
        raise error("type-mismatch", "a face must be a whole number, but is a range", spread[0].span, hint)
    numbers = _numbers(node)
    written = [number for each, _ in numbers if (number := whole_number(each)) is not None]
    if len(written) == len(numbers):
        throw = _throw(node, written)
        if not throw.die.is_plain:
            _refuse_idle_suffixes(throw.die)
        if throw.selections and not throw.die.adds_dice:
            _warn_if_too_few(scope, throw.number, throw.selections, node.span)
        return Typed(Roll(Const(throw), node.span), POOL)
    parts = [scope.expect(each, INT, what) for each, what in numbers]
    if any(part is MISTAKE.node for part in parts):
        return Typed(MISTAKE.node, POOL)
    if all(whole_number(each) is not None for each, what in numbers if "dice" not in what):
        _refuse_idle_suffixes(
            _throw(node, [1 if "dice" in what else whole_number(each) or 0 for each, what in numbers]).die
        )
    term = DiceTerm(bool(node.count) and not node.selections, bool(node.explode))
    build = Operation("throw", _thrower(node), can_fail=True, cost=lambda *values: 30 + len(values), detail=term)
    built = apply(build, parts, node.span)
    if isinstance(built, Const) and not built.value.die.adds_dice:
        _warn_if_too_few(scope, built.value.number, built.value.selections, node.span)
    return Typed(Roll(built, node.span), POOL)


def _refuse_idle_suffixes(die: Die) -> None:
    """Nothing is ever ignored, so a suffix that cannot apply is a mistake."""
    (low, high), (floor, ceiling) = die.bounds(clamped=False), die.clamp
    idle = {
        "no face is rerolled": die.reroll and not die.count_faces(die.reroll.faces),
        "no face explodes": die.explode and not die.count_standing(die.explode.faces),
        f"no face is below {floor}": floor is not None and low is not None and floor <= low,
        f"no face is above {ceiling}": ceiling is not None and high is not None and ceiling >= high,
    }
    for reason, applies in idle.items():
        if applies:
            hint = f"the die shows {die.faces[0]} to {die.faces[-1]}"
            if "explodes" in reason:
                hint += "; put spaces around a comparison of the total"
            raise error("idle-suffix", f"this suffix can never apply: {reason}", hint=hint)


def _warn_if_too_few(scope: Scope, number: int, selections: Selections, span: Span) -> None:
    for position, (mode, count) in enumerate(selections):
        start, end = window(number, selections[:position])
        if count > end - start:
            verb = "keeps" if mode[0] == "k" else "drops"
            message = f"this {verb} {counted(count, 'die', 'dice')} of only {end - start}"
            scope.warn(warning("too-few-dice", message, span, "roll more dice, or keep or drop fewer"))
            return


@lowers(ast.Group)
def _group(scope: Scope, node: ast.Group, want: Want) -> Typed:
    totals: list[Node] = [
        Apply(operations.AS_POOL, [scope.expect(item, INT, "a total in braces")]) for item in node.items
    ]
    modes: list[str] = [each.mode for each in node.selections]
    counts = [scope.expect(each.count, INT, "the number to keep or drop") for each in node.selections]
    written = [whole_number(each.count) or 0 for each in node.selections]
    _warn_if_too_few(scope, len(totals), tuple(zip(modes, written, strict=True)), node.span)

    def note(operands: Sequence[Value], kept: Value) -> list[str]:
        selections = tuple(zip(modes, operands[1:], strict=True))
        heading = f"totals {spell_selections(selections)}".strip()
        return [f"{heading}: {tell_dice(operands[0], selections)}"]

    return Typed(Apply(operations.keep(modes), [Apply(_JOIN, totals, node.span), *counts], node.span, note), POOL)
