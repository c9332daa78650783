"""Finds a `with` whose modifier aims at nothing that its expression calls."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rulesc.analysis.paths import Step, steps_to
from rulesc.diagnostics import Diagnostic, listing, warning
from rulesc.ir.graph import components, effect_nodes
from rulesc.ir.nodes import Apply, Ask, Call, Const, Function, Let, Node, Quote, Under, is_operation, walk
from rulesc.types import Type
from rulesc.values import Modifier, Value

# Stands in a set of modifiers where any of them could matter.
_ANY = ""


def named_in(node: Node) -> list[str] | None:
    """The modifiers that an expression gives, if it names them all outright."""
    if type(node) is Const:
        return [each.name for each in ([node.value] if isinstance(node.value, Modifier) else node.value)]
    if type(node) is Apply and node.operation.name == "modifier":
        return [node.operation.detail]
    if type(node) is Let:
        return named_in(node.parts[-1])
    parts = [named_in(part) for part in node.parts] if is_operation(node, "list") else [None]
    return None if None in parts else [name for part in parts for name in part or ()]


class _Use(NamedTuple):
    function: Function
    is_exposed: bool
    """Whether an outer `with` is in force there. It is not in a constant, nor under `with only`."""


def _uses(roots: Sequence[Node], is_exposed: bool) -> list[_Use]:
    found, waiting = [], [(root, is_exposed) for root in roots]
    while waiting:
        node, is_exposed = waiting.pop()
        if isinstance(node, Call | Ask):
            found.append(_Use(node.function, is_exposed and not node.function.is_constant))
        elif isinstance(node, Quote):
            # Dice that are handed out may be rolled anywhere.
            found.append(_Use(node.function, True))
        if isinstance(node, Under) and node.only:
            waiting += [(node.parts[0], is_exposed), (node.parts[1], False)]
        else:
            waiting += [(part, is_exposed) for part in node.parts]
    return found


def _used_by(use: _Use) -> list[_Use]:
    return _uses([use.function.body, *effect_nodes(use.function)], use.is_exposed)


def _has_mistake(root: Node) -> bool:
    """A rule that is still to be supplied, or has a mistake, could call anything."""
    return any(is_operation(node, "fail") for node in walk(root))


def _may_hold_dice(type_: Type) -> bool:
    return type_.kind in ("dice", "sheet") or any(map(_may_hold_dice, type_.parts))


class Reach:
    def __init__(self, aims: dict[str, list[str]]) -> None:
        self.aims = aims
        """By modifier, the rules and tables that it changes."""
        self._felt: dict[_Use, frozenset[str]] = {}

    def _felt_by(self, roots: Sequence[Node]) -> frozenset[str]:
        """The modifiers that aim at something which these expressions can call."""
        uses = _uses(roots, True)
        unknown = [use for use in uses if use not in self._felt]
        for group in components(unknown, lambda use: [each for each in _used_by(use) if each not in self._felt]):
            felt = {name for use in group if use.is_exposed for name in use.function.effects}
            felt.update(*[self._felt.get(each, ()) for use in group for each in _used_by(use)])
            felt.update([_ANY for use in group if _has_mistake(use.function.body)])
            self._felt.update(dict.fromkeys(group, frozenset(felt)))
        return frozenset().union(*[self._felt[use] for use in uses])

    def check(self, node: Under, step: Step | None) -> Iterator[Diagnostic]:
        if found := _repeats(node, step) or self._misses(node):
            yield warning("idle-with", f"this `with` changes nothing: {found[0]}", node.span, found[1])

    def _misses(self, node: Under) -> tuple[str, str] | None:
        modifiers, body = node.parts
        names = list(dict.fromkeys(named_in(modifiers) or ()))
        # A modifier with no effects is a marker that a sheet may carry, and is not meant to change anything.
        if not names or not all(map(self.aims.get, names)):
            return None
        felt = self._felt_by([body, modifiers])
        if felt.intersection([*names, _ANY]) or (felt and node.only):
            return None
        if _has_mistake(body) or any(_may_hold_dice(local.type) for local in body.free):
            return None
        aims = listing(list({f"`{aim}`": None for name in names for aim in self.aims[name]}), "or")
        subject = f"{listing([f'`{name}`' for name in names])} {'modifies' if len(names) == 1 else 'modify'}"
        hint = "put the `with` on the expression that makes the call, or remove it"
        return f"it reaches no call of {aims}, which {subject}", hint


def _repeats(node: Under, step: Step | None) -> tuple[str, str] | None:
    """Why a `with` adds no modifier to those in force, and what to do about it."""
    modifiers = node.parts[0]
    if type(modifiers) is not Const or node.only:
        return None
    if not modifiers.value:
        return "its list is empty", "to set outer modifiers aside, write `with only []`"
    outer: set[Value] = set()
    for kind, given, is_only, _ in steps_to(step):
        if kind == "with":
            outer = (set() if is_only else outer).union(given.value if type(given) is Const else ())
    if outer.issuperset(modifiers.value):
        return "an outer one applies the same already", "a modifier counts once, so remove one of them"
    return None
