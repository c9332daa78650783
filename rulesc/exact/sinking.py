"""Moves a `let` in towards its readers, so that it is forgotten once nothing reads it."""

from rulesc.exact.opposed import Opposed
from rulesc.exact.readings import Read, selection_of
from rulesc.exact.stages import Bindings
from rulesc.exact.terms import is_addition, size_up_to
from rulesc.ir.graph import can_fail, is_random, sees_modifiers
from rulesc.ir.nodes import (
    Apply,
    Ask,
    Each,
    Let,
    Local,
    Node,
    Roll,
    Switch,
    Under,
    Var,
    is_operation,
    substitute,
    walk,
)

_MOST_COPIES = 4
_LONGEST_COPY = 8


def sink(local: Local, value: Node, node: Node) -> Node:
    """`let local = value` around a node, moved as far into it as keeps the odds and the faults the same."""
    if local not in node.free:
        return Let([(local, value)], node) if can_fail(value) else node
    if type(node) is Var:
        return value
    users = [position for position, part in enumerate(node.parts) if local in part.free]
    if is_addition(node) and 1 < len(users) < len(node.parts):
        others = [part for part in node.parts if local not in part.free]
        return node.rebuilt(
            [*others, Let([(local, value)], node.rebuilt([node.parts[position] for position in users]))]
        )
    if len(users) == 1 and _may_enter(node, users[0], value) and not _shapes_view(local, node.parts[users[0]]):
        parts = list(node.parts)
        parts[users[0]] = sink(local, value, parts[users[0]])
        return node.rebuilt(parts)
    if type(node) is Switch and users[0] and 1 < len(users) <= _MOST_COPIES and _may_copy(value):
        # Only one branch is taken, so each can make the roll for itself.
        own = {position: sink(local, substitute(value, {}), node.parts[position]) for position in users}
        return node.rebuilt([own.get(position, part) for position, part in enumerate(node.parts)])
    if len(users) == 1 and users[0] and type(node) is Switch and is_random(value):
        # A number of dice can be at fault even if they are never read. Their roll cannot.
        throws: Bindings = []
        if not can_fail(safe := _with_throws_named(value, throws)) and throws:
            return Let(throws, sink(local, safe, node))
    return Let([(local, value)], node)


def _may_copy(value: Node) -> bool:
    return is_random(value) and size_up_to(value, _LONGEST_COPY) <= _LONGEST_COPY and not can_fail(value)


def _with_throws_named(node: Node, throws: Bindings) -> Node:
    if is_operation(node, "throw") and not is_random(node):
        throws.append((Local(), node))
        return Var(throws[-1][0])
    if type(node) not in (Apply, Roll, Read):
        return node
    reached = node.parts[:1] if type(node) is Read else node.parts
    return node.rebuilt([*[_with_throws_named(part, throws) for part in reached], *node.parts[len(reached) :]])


def vanishes(local: Local, value: Node, node: Node) -> bool:
    """Whether sinking puts the value itself in the one place where it is read."""
    return not any(local in each.locals for each in walk(sink(local, value, node)))


def _shapes_view(local: Local, node: Node) -> bool:
    """Whether a variable decides how a pool is filtered or kept. Its `let` must then stay outside of the reading."""
    if not isinstance(node, Each) and not (type(node) is Apply and selection_of(node) is not None):
        return False
    return any(local in part.free for part in node.parts[1:]) or _shapes_view(local, node.parts[0])


def _may_enter(node: Node, position: int, value: Node) -> bool:
    if type(node.parts[position]) is Ask:
        # Its value is a distribution, which would be taken for the odds of the part itself.
        return False
    if type(node) is Opposed or (position and type(node) is Let and is_random(node) and not is_random(value)):
        # A value with no dice would be worked out anew for each outcome of the other's roll.
        return False
    if position == 0:
        return True
    if type(node) is Switch:
        return not can_fail(value)
    if type(node) is Under:
        return not sees_modifiers(value)
    return not isinstance(node, Each | Read)
