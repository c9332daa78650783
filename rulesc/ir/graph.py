"""What follows from which function calls which: dice, faults and recursion."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from rulesc.ir.nodes import Apply, Ask, Call, Force, Function, Node, Quote, Roll, Under, walk

_MENTIONS = (Call, Quote, Ask)
_USES = frozenset([*_MENTIONS, Roll, Force])
_Uses = tuple[list[Node], list[Node]]
"""Where a function's body, and where its effects, throw dice or name a function."""


def components[T: Hashable](roots: Iterable[T], successors: Callable[[T], Iterable[T]]) -> Iterator[list[T]]:
    """The strongly connected components that the roots reach, each after all that it leads to (Tarjan's method)."""
    order: dict[T, int] = {}
    finished: set[T] = set()
    stack: list[T] = []
    for root in roots:
        if root in order:
            continue
        order[root] = len(order)
        path, lowest = [(root, iter(successors(root)), len(stack))], [order[root]]
        stack.append(root)
        while path:
            vertex, remaining, height = path[-1]
            for successor in remaining:
                if successor in finished:
                    continue
                if successor not in order:
                    order[successor] = len(order)
                    path.append((successor, iter(successors(successor)), len(stack)))
                    lowest.append(order[successor])
                    stack.append(successor)
                    break
                lowest[-1] = min(lowest[-1], order[successor])
            else:
                path.pop()
                if (low := lowest.pop()) < order[vertex]:
                    lowest[-1] = min(lowest[-1], low)
                    continue
                component = stack[height:]
                del stack[height:]
                finished.update(component)
                yield component


class Facts(NamedTuple):
    rolls: bool
    """It can throw dice with no modifier in force."""
    is_random: bool
    """It can throw dice under some modifier, or under none."""
    circle: frozenset[Function]
    """The functions that it calls and that call it back, with itself. Empty unless it is recursive."""


def effect_nodes(function: Function) -> list[Node]:
    return [node for effects in function.effects.values() for each in effects for node in (each.value, each.when)]


def mentioned(roots: Iterable[Node]) -> list[Function]:
    return [node.function for root in roots for node in walk(root) if isinstance(node, _MENTIONS)]


def facts(function: Function) -> Facts:
    """Call this only once every body and effect is in place, since the answer is kept."""
    if function.facts is None:
        uses: dict[Function, _Uses] = {}

        def unsettled_callees(each: Function) -> list[Function]:
            uses[each] = _uses([each.body]), _uses(effect_nodes(each))
            return [
                node.function
                for nodes in uses[each]
                for node in nodes
                if isinstance(node, _MENTIONS) and not node.function.facts
            ]

        for component in components([function], unsettled_callees):
            _settle({each: uses[each] for each in component})
    known: Facts = function.facts
    return known


def _uses(roots: list[Node]) -> list[Node]:
    return [node for root in roots for node in walk(root) if type(node) in _USES]


def _settle(component: dict[Function, _Uses]) -> None:
    everything = {function: own + of_effects for function, (own, of_effects) in component.items()}
    mentions = [node.function for nodes in everything.values() for node in nodes if isinstance(node, _MENTIONS)]
    circle = frozenset(component.keys() & mentions)
    rolling = _spread({function: own for function, (own, _) in component.items()}, "rolls")
    random = _spread(everything, "is_random")
    for function in component:
        function.facts = Facts(function in rolling, function in random and not function.is_constant, circle)


def _spread(component: dict[Function, list[Node]], fact: str) -> set[Function]:
    """The functions that throw dice themselves, or call one of which the fact holds."""
    callers: dict[Function, list[Function]] = {}
    waiting = []
    for function, nodes in component.items():
        for node in nodes:
            if type(node) is Call and node.function in component:
                callers.setdefault(node.function, []).append(function)
            elif type(node) in (Roll, Force) or (type(node) is Call and getattr(node.function.facts, fact)):
                waiting.append(function)
    found: set[Function] = set()
    while waiting:
        if (function := waiting.pop()) not in found:
            found.add(function)
            waiting += callers.get(function, ())
    return found


def is_random(node: Node) -> bool:
    """Whether evaluating a node can throw dice."""
    if node.is_random is None:
        found = type(node) in (Roll, Force) or (type(node) is Call and facts(node.function).is_random)
        for part in node.parts:
            found = found or is_random(part)
        node.is_random = found
    return node.is_random


def first_roll(root: Node) -> Node | None:
    """A place in a tree that throws dice with no modifier in force."""
    for node in walk(root):
        if isinstance(node, Roll | Force) or (isinstance(node, Call) and facts(node.function).rolls):
            return node
    return None


def can_fail(root: Node) -> bool:
    """Whether a fault is possible, judged by the kinds of node alone."""
    return any(
        node.operation.can_fail if isinstance(node, Apply) else isinstance(node, Call | Force | Ask)
        for node in walk(root)
    )


def sees_modifiers(root: Node) -> bool:
    return any(isinstance(node, Call | Force | Ask | Under) for node in walk(root))
