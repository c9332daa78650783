"""Which types fit where, and the IR that turns one into another."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rulesc.diagnostics import RulesError, error
from rulesc.ir import operations
from rulesc.ir.bounds import hull
from rulesc.ir.nodes import (
    Apply,
    Const,
    Each,
    Force,
    Function,
    Let,
    Local,
    Node,
    Operation,
    Quote,
    Roll,
    Switch,
    Var,
    apply,
    choose,
    is_operation,
)
from rulesc.source import Span
from rulesc.types import BOOL, DICE, INT, NOTHING, NUM, POOL, RANGE, UNKNOWN, Type, describe, list_of, optional
from rulesc.values import SKIPPED, Map, Range


class Site(NamedTuple):
    """Where a conversion happens, and what to call the value in a message."""

    span: Span
    what: str = "this"


class MostlyNumbers(Type):
    """The type of a column that a few cells make text. It equals plain text, and remembers why for messages."""

    reason = ""


def why_text(*types: Type) -> tuple[str, ...]:
    """A note for a type error, if one of these types is text where numbers were probably meant."""
    for type_ in types:
        if isinstance(type_, MostlyNumbers) and type_.reason:
            return (type_.reason,)
        if type_.kind in ("optional", "list") and (inner := why_text(type_.item)):
            return inner
    return ()


Converter = Callable[[Node, Site], Node]


def unchanged(node: Node, site: Site) -> Node:
    return node


def total(node: Node, site: Site) -> Node:
    if type(node) is Roll:
        return Apply(operations.TOTAL, [node], site.span)
    return apply(operations.TOTAL, node.parts if is_operation(node, "as pool") else [node], site.span)


def force(node: Node, site: Site) -> Node:
    return Apply(operations.AS_POOL, [Force(node, site.span)], site.span)


def _present(node: Node, site: Site) -> Node:
    return apply(operations.PRESENT, [node], site.span)


def _numbers(node: Node, site: Site) -> Node:
    return apply(operations.NUMBERS, [node], site.span)


def _as_dice(node: Node, site: Site) -> Node:
    value = Local("number")
    return Quote("number", Function("", [value], Var(value)), [node])


def _then(first: Converter, second: Converter | None) -> Converter | None:
    return second and (lambda node, site: second(first(node, site), site))


def _unless(test: Operation, convert: Converter) -> Converter:
    def converted(node: Node, site: Site) -> Node:
        value = Local()
        return Let([(value, node)], choose(Apply(test, [Var(value)]), Var(value), convert(Var(value), site)))

    return convert if convert is unchanged else converted


def _each_item(convert: Converter) -> Converter:
    def of_body(body: Node, site: Site) -> Node:
        if isinstance(body, Switch) and isinstance(body.parts[1], Const) and body.parts[1].value is SKIPPED:
            return choose(body.parts[0], convert(body.parts[2], site), body.parts[1])
        return convert(body, site)

    def converted(node: Node, site: Site) -> Node:
        # Converting items where they are made spares the odds engine a list of whole pools.
        if isinstance(node, Each):
            return node.rebuilt([node.parts[0], of_body(node.parts[1], site)])
        if is_operation(node, "list"):
            return node.rebuilt([convert(part, site) for part in node.parts])
        item = Local()
        return Each(item, node, convert(Var(item), site), site.span)

    return convert if convert is unchanged else converted


def _each_field(names: Sequence[str], converters: Sequence[Converter]) -> Converter:
    def converted(node: Node, site: Site) -> Node:
        if isinstance(node, Let):
            return node.rebuilt([*node.parts[:-1], converted(node.parts[-1], site)])
        if isinstance(node, Switch):
            return node.rebuilt([node.parts[0], *[converted(branch, site) for branch in node.parts[1:]]])
        if isinstance(node, Apply) and node.operation.name == "record":
            by_name = dict(zip(names, converters, strict=True))
            return node.rebuilt(
                [by_name[name](part, site) for name, part in zip(node.operation.detail, node.parts, strict=True)]
            )
        whole = Local()
        fields = [Apply(operations.field(name), [Var(whole)]) for name in names]
        return Let([(whole, node)], converted(Apply(operations.record(names), fields), site))

    return unchanged if all(each is unchanged for each in converters) else converted


def _each_entry(keys: Converter, values: Converter) -> Converter:
    def converted(node: Node, site: Site) -> Node:
        whole = Local()
        parts = [
            _each_item(keys)(Apply(operations.KEYS, [Var(whole)]), site),
            _each_item(values)(Apply(operations.VALUES, [Var(whole)]), site),
            _unless(operations.IS_SKIPPED, values)(Apply(operations.MAP_DEFAULT, [Var(whole)]), site),
        ]
        return Let([(whole, node)], Apply(operations.MAP, parts, site.span))

    return unchanged if keys is values is unchanged else converted


@lru_cache(maxsize=4096)
def converter(source: Type, target: Type) -> Converter | None:
    """How a value of one type becomes one of another, if it can."""
    if source == target or UNKNOWN in (source, target):
        return unchanged
    if target.kind == "optional":
        inner = unchanged if source == NOTHING else converter(source.required, target.item)
        return inner and (_unless(operations.IS_NONE, inner) if source.kind == "optional" else inner)
    if source.kind == "optional":
        return _then(_present, converter(source.item, target))
    if source == DICE:
        return _then(force, converter(POOL, target))
    if source == POOL and target.kind in ("int", "num"):
        return _then(total, converter(INT, target))
    if source.kind == "int":
        if target.kind == "int" and source.bounds.overlap(target.bounds) != source.bounds:
            return lambda node, site: apply(operations.within(target.bounds, site.what), [node], site.span)
        return _as_dice if target == DICE else unchanged if target.kind in ("int", "num") else None
    if source == RANGE and target.kind == "list":
        return _then(_numbers, converter(list_of(INT), target))
    if source in (list_of(UNKNOWN), Type("record")) and target.kind == "map":
        return lambda node, site: Const(Map({}))
    return _of_parts(source, target) if source.kind == target.kind else None


def _of_parts(source: Type, target: Type) -> Converter | None:
    if source.kind == "record" and set(source.names) == set(target.names):
        pairs = [(part, target.fields[name]) for name, part in source.fields.items()]
    elif source.kind in ("list", "map"):
        pairs = list(zip(source.parts, target.parts, strict=True))
    else:
        return None
    found = [each for pair in pairs if (each := converter(*pair))]
    if len(found) < len(pairs):
        return None
    if source.kind == "record":
        return _each_field(source.names, found)
    return _each_item(*found) if source.kind == "list" else _each_entry(*found)


def unify(first: Type, second: Type) -> Type | None:
    """The narrowest type that holds the values of both."""
    if first == second or second == UNKNOWN:
        return first
    if first == UNKNOWN:
        return second
    kinds = {first.kind, second.kind}
    if "none" in kinds:
        return optional(second if first == NOTHING else first)
    if "optional" in kinds:
        inner = unify(first.required, second.required)
        return inner and optional(inner)
    if kinds == {"int"}:
        return INT._replace(bounds=hull([first.bounds, second.bounds]))
    if kinds <= {"int", "num", "pool", "dice"}:
        return NUM if "num" in kinds else INT if "int" in kinds else POOL
    if kinds not in ({"list"}, {"map"}, {"record"}) or set(first.names) != set(second.names):
        return None
    others = [second.fields[name] for name in first.names] if first.names else second.parts
    parts = [part for pair in zip(first.parts, others, strict=True) if (part := unify(*pair))]
    return first._replace(parts=tuple(parts)) if len(parts) == len(others) else None


def as_totals(type_: Type) -> Type:
    """The type with every pool in it counted as its total."""
    if type_ == POOL or type_.bounds != Range():
        return INT
    return type_._replace(parts=tuple([as_totals(part) for part in type_.parts])) if type_.parts else type_


def comparable(node: Node, type_: Type, span: Span) -> Node:
    """A value as it is compared with others of its type."""
    return apply(operations.UNORDERED, [node], span) if _may_hold_map(type_) else node


def _may_hold_map(type_: Type) -> bool:
    return type_.kind in ("map", "sheet", "modifier") or any(map(_may_hold_map, type_.parts))


def mismatch(source: Type, target: Type, site: Site) -> RulesError:
    hint = ""
    if source == BOOL and target.required.kind in ("int", "num", "dice"):
        hint = "turn it into a number with `if … then 1 else 0`, or count several with `count`"
    elif source.required == NUM and target.required.kind in ("int", "dice"):
        hint = "round it with `floor`, `ceil` or `round`, or divide with `//`"
    elif target == BOOL and source.kind in ("int", "num", "pool"):
        hint = "compare it with something, as in `… >= 10`"
    elif target == POOL and source.kind in ("int", "list"):
        hint = "arithmetic gives a total; `pool(2d6, d8)` joins dice and keeps them apart"
    elif target == BOOL and source.kind == "modifier":
        hint = "several modifiers go in a list, as in `with [a, b]`"
    elif source == NOTHING:
        hint = f"the type `{target}?` admits none"
    message = f"{site.what} must be {describe(target, wanted=True)}, but is {describe(source)}"
    return error("type-mismatch", message, site.span, hint).noting(*why_text(source))
