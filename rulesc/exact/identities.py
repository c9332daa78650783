"""Other ways to write an expression, which give the same value more cheaply or can be recognised."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from operator import mul
from typing import Any

from rulesc.exact.terms import (
    DIVIDE_DOWN,
    IN_RANGE,
    IS_SOME,
    NEGATE,
    NOT,
    ONE_DIE_EACH,
    TUPLE,
    at_ends,
    builtin,
    holds_whole_numbers,
    is_whole,
    is_whole_sum,
    may_skip,
    size_up_to,
)
from rulesc.ir.bounds import bounds, is_inside
from rulesc.ir.graph import can_fail, is_random
from rulesc.ir.nodes import (
    SHORT,
    Apply,
    Const,
    Each,
    Let,
    Local,
    Node,
    Operation,
    Roll,
    Switch,
    Var,
    apply,
    choose,
    is_operation,
)
from rulesc.ir.operations import ADD_ALL, IS_SKIPPED
from rulesc.types import INT
from rulesc.values import SKIPPED, Range

_LONGEST_PRODUCT = 20
_OVER_EACH = ("total", "sum", "size", "count in", "count of", "max", "min")


def folded(node: Node) -> Node:
    """A node with the operations on constants in it worked out."""
    node = node.rebuilt([folded(part) for part in node.parts])
    if type(node) is not Apply or node.note:
        return node
    return (is_operation(node, "highest", "lowest") and _sure_to_keep(node)) or apply(
        node.operation, node.parts, node.span
    )


def restated(node: Node) -> Node:
    if type(node) is Each:
        return node.rebuilt([node.parts[0], _against_extreme(node.parts[1], node.locals[0])])
    if type(node) is Let:
        widths = {local: value.parts[0] for local, value in node.bindings if is_operation(value, "largest_set")}
        rolled = {local for local, value in node.bindings if holds_whole_numbers(local.type) and is_random(value)}
        picks = {local: value for local, value in node.bindings if is_operation(value, "max", "min")}
        node = _everywhere(_everywhere(node, widths, _widest_face), picks, _ties)
        return _everywhere(node, rolled, _guarded_extreme)
    identity = _BY_NAME.get(node.operation.name) if type(node) is Apply else None
    return (identity and identity(node)) or node


def _sure_to_be_within(node: Apply) -> Node | None:
    return node.parts[0] if not node.free and is_inside(bounds(node.parts[0], {}, 0), node.operation.detail) else None


def fused(loop: Node) -> Node:
    """A loop over the items of another, as one loop."""
    if type(loop) is not Each or type(loop.parts[0]) is not Each:
        return loop
    inner, (item,), body = fused(loop.parts[0]), loop.locals, loop.parts[1]
    if may_skip(inner.parts[1]):
        body = choose(Apply(IS_SKIPPED, [Var(item)]), Const(SKIPPED), body)
    return Each(inner.locals[0], inner.parts[0], Let([(item, inner.parts[1])], body), loop.span)


def over_each_pool(node: Node, named: frozenset[Local]) -> Node | None:
    """A count, total or extreme of joined pools, some of which have names, from that of each of them."""
    if type(node) is not Apply or node.operation.name not in _OVER_EACH or not is_operation(node.parts[0], "pool"):
        return None
    joined, *others = node.parts
    if joined.free.isdisjoint(named) or len(joined.parts) < 2 or any(map(is_random, others)):
        return None
    if is_operation(node, "max", "min"):
        return _extreme_of_each(node, joined.parts)
    return Apply(ADD_ALL, [node.rebuilt([pool, *others]) for pool in joined.parts], node.span)


def _extreme_of_each(node: Apply, pools: Sequence[Node]) -> Node:
    """A pool with no dice ranks behind every other."""
    is_highest, name, pick = is_operation(node, "max"), node.operation.name, node.operation.function
    ranked = Operation("ranked", lambda odd: (is_highest, odd // 2) if odd else (not is_highest,))
    each = [Apply(ranked, [_odd_extreme(pool, is_highest)]) for pool in pools]
    best = Apply(Operation(f"{name} of several", max if is_highest else min), each)
    return Apply(Operation("best", lambda found: pick(found[1:]), True), [best], node.span)


def _plainly_adjusted(node: Apply) -> Node:
    """Effects that always apply, and have no rival, only set a value or add to it."""
    terms = [node.parts[0]]
    for position, (effect, amount) in enumerate(zip(node.operation.detail, node.parts[1:], strict=True)):
        if effect.group or type(effect.when) is not Const or not effect.when.value:
            return node
        if effect.operator == "=" and not position:
            terms = [amount]
        elif effect.operator in ("+=", "-=") and effect.target.type.kind == "int":
            terms.append(amount if effect.operator == "+=" else Apply(NEGATE, [amount]))
        else:
            return node
    return Apply(ADD_ALL, terms) if len(terms) > 1 else terms[0]


def _failures(node: Apply) -> Node | None:
    """`wounds - count((wounds)d6, 4..)` counts the other dice, and then reads `wounds` only once."""
    match node.parts:
        case [
            Var(local=all_),
            Apply(parts=[Roll(parts=[Apply(parts=[Var(local=rolled), *_]) as throw]) as roll, ends]),
        ]:
            is_count = is_whole_sum(node) and is_operation(node, "subtract") and is_operation(node.parts[1], "count in")
            is_count = is_count and throw.operation.detail == ONE_DIE_EACH
            if is_count and all_ is rolled and not is_random(ends) and not can_fail(ends):
                fails = Apply(NOT, [Apply(IN_RANGE, [Var(face := Local("", INT)), ends])])
                return builtin("sum", Each(face, roll, fails))
    return None


def _is_short(node: Node) -> bool:
    return type(node) is Const and type(node.value) is int and 0 < abs(node.value) < SHORT


def _unchecked(node: Apply) -> Node:
    """Dividing a whole number by a short one that is written out cannot fail or cost much, and needs no fraction.

    Nor can a product of dice that is sure to be short.
    """
    operation = node.operation
    if operation.on_short and operation.can_fail and _is_short(node.parts[1]):
        return Apply(Operation(operation.name, operation.on_short), node.parts, node.span)
    if operation.on_short is mul and not node.free and size_up_to(node, _LONGEST_PRODUCT) <= _LONGEST_PRODUCT:
        is_small = is_inside(bounds(node, {}, 0), Range(1 - SHORT, SHORT - 1))
        return Apply(Operation(operation.name, mul), node.parts, node.span) if is_small else node
    if operation.name in ("floor", "ceil") and is_operation(node.parts[0], "divide"):
        top, bottom = node.parts[0].parts
        if is_whole(top) and _is_short(bottom):
            quotient = Apply(DIVIDE_DOWN, [top if operation.name == "floor" else Apply(NEGATE, [top]), bottom])
            return quotient if operation.name == "floor" else Apply(NEGATE, [quotient])
    return node


def _against_extreme(node: Node, item: Local) -> Node:
    """In a loop, `all(item > b for b in others)` only asks about the highest of the others."""
    if not is_operation(node, "all", "any"):
        return node.rebuilt([_against_extreme(part, item) for part in node.parts]) if type(node) is Switch else node
    match node.parts[0]:
        case Each(locals=[other], parts=[Var() as others, Apply(parts=[Var() as left, Var() as right]) as test]):
            name, is_all = test.operation.name, is_operation(node, "all")
            if {left.local, right.local} == {item, other} and name[0] in "<>" and not test.operation.cost:
                is_highest = ((name[0] == ">") == (left.local is item)) == is_all
                extreme, found = _odd_extreme(others, is_highest), Local("", INT)
                compared = test.rebuilt([_odd(each) if each.local is item else Var(found) for each in (left, right)])
                return Let([(found, extreme)], choose(Apply(IS_SOME, [Var(found)]), compared, Const(is_all)))
    return node


def _odd_extreme(items: Node, is_highest: bool) -> Node:
    """The highest or lowest of some whole numbers. Doubled and made odd, it is zero only if there is none."""
    item = Local("", INT)
    return builtin("sum", Each(item, builtin("highest" if is_highest else "lowest", items), _odd(Var(item))))


def _extreme_or(node: Apply) -> Node | None:
    """`max(pool(xs, 0))` reads only the highest of a named pool or list, which may be empty."""
    if not is_operation(node, "max", "min") or not is_operation(node.parts[0], "pool") or len(node.parts[0].parts) != 2:
        return None
    floor, xs = sorted(node.parts[0].parts, key=lambda part: not is_operation(part, "as pool"))
    xs = xs.parts[0] if is_operation(xs, "list as pool") else xs
    if not is_operation(floor, "as pool") or floor.free or not is_whole(least := floor.parts[0]):
        return None
    found, pick = Local("", INT), max if is_operation(node, "max") else min
    several = Operation(f"{node.operation.name} of several", pick)
    if type(xs) is Each and type(least) is Const and type(faces := xs.parts[0]) is Const and faces.value:
        item = at_ends(xs.parts[1], lambda end: least if may_skip(end) else end)
        return item and Apply(several, [node.rebuilt([xs.rebuilt([faces, item])]), least])
    if type(xs) is not Var:
        return None
    picked = Apply(several, [_halved(found), least])
    return Let([(found, _odd_extreme(xs, pick is max))], choose(Apply(IS_SOME, [Var(found)]), picked, least))


def _sure_to_keep(node: Apply) -> Node | None:
    """Keeping a written number of items is no fault, unless that is negative."""
    is_sure = node.operation.can_fail and all([type(part) is Const and part.value >= 0 for part in node.parts[1:]])
    return Apply(_without_faults(node.operation), node.parts, node.span) if is_sure and not node.note else None


@cache
def _without_faults(operation: Operation) -> Operation:
    return Operation(operation.name, operation.function, cost=operation.cost)


def _halved(odd: Local) -> Node:
    return Apply(DIVIDE_DOWN, [Var(odd), Const(2)])


def _everywhere[V: Collection[Local]](node: Node, variables: V, rewrite: Callable[[Node, V], Node | None]) -> Node:
    """Rewrites the parts of a node that read some variables."""
    if not variables:
        return node
    return node.rebuilt(
        [
            part
            if part.free.isdisjoint(variables)
            else rewrite(part, variables) or _everywhere(part, variables, rewrite)
            for part in node.parts
        ]
    )


def _guarded_extreme(node: Node, rolled: set[Local]) -> Node | None:
    """`if size(xs) == 0 then 0 else max(xs)` need not tell all the sizes apart."""
    match node:
        case Switch(parts=[Apply(parts=[Apply(parts=[Var() as xs]) as size, Const(value=0)]) as test, otherwise, then]):
            pick, default = (otherwise, then) if is_operation(test, "==") else (then, otherwise)
            is_guard = xs.local in rolled and is_operation(size, "size") and is_operation(test, "==", "!=", ">")
            if is_guard and is_operation(pick, "max", "min") and type(pick.parts[0]) is Var and pick.free == xs.free:
                found = Local("", INT)
                picked = choose(Apply(IS_SOME, [Var(found)]), _halved(found), default)
                return Let([(found, _odd_extreme(xs, is_operation(pick, "max")))], picked)
    return None


def _ties(node: Node, picks: dict[Local, Node]) -> Node | None:
    """`count(p, max(p))` is one reading of a pool."""
    if not is_operation(node, "count of") or type(pool := node.parts[0]) is not Var:
        return None
    if not holds_whole_numbers(pool.local.type):
        return None
    wanted = node.parts[1]
    match picks.get(wanted.local) if type(wanted) is Var else wanted:
        case (
            Apply(parts=[Var(local=pool.local)], operation=Operation(name="max" | "min" as name, function=pick)) as one
        ):
            return Apply(Operation(f"ties with {name}", lambda dice: dice.count(pick(dice)), True), [pool], one.span)
    return None


def _widest_face(node: Node, widths: dict[Local, Node]) -> Node | None:
    """The best face of a largest set is the best of all faces when they rank by their counts first."""
    match node:
        case Apply(parts=[Each(parts=[Const(value=faces), Switch(parts=[test, Const(value=other), item])]) as loop]):
            if not is_operation(node, "max") or not is_operation(test, "==") or other is not SKIPPED:
                return None
        case _:
            return None
    match test.parts, item:
        case [Apply(parts=[Var(local=pool), Var(local=counted)]) as count, Var(local=width)], Var(local=given):
            is_widest = (
                type(whole := widths.get(width)) is Var and whole.local is pool and is_operation(count, "count of")
            )
            if is_widest and counted is given is loop.locals[0] and {int}.issuperset(map(type, faces)):
                ranked = Apply(TUPLE, [count, item])
                best = node.rebuilt([loop.rebuilt([loop.parts[0], ranked])])
                pick = node.operation.function
                chosen = Operation("widest", lambda pair, size: pick(pair[1:] if pair[0] == size else ()), True)
                return Apply(chosen, [best, Var(width)], node.span)
    return None


def _odd(node: Node) -> Node:
    return Apply(ADD_ALL, [node, node, Const(1)])


_BY_NAME: dict[str, Callable[[Any], Node | None]] = {
    "within": _sure_to_be_within,
    "adjust": _plainly_adjusted,
    "pool": lambda node: node.parts[0] if len(node.parts) == 1 else None,
    "subtract": _failures,
    "count of": lambda node: _ties(node, {}),
    **dict.fromkeys(("max", "min"), _extreme_or),
    **dict.fromkeys(("highest", "lowest"), _sure_to_keep),
    **dict.fromkeys(("multiply", "divide down", "whole mod", "floor", "ceil"), _unchecked),
}
