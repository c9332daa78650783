"""Walks a rule and knows, at each place, what was bound and which branches were taken to get there.

A variable is *open* if it depends on the caller. What depends only on constants and dice can be worked out alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from rulesc.ir.bounds import Known, after_let, in_branch, in_loop
from rulesc.ir.dice import make_die, make_throw
from rulesc.ir.graph import components, is_random, mentioned, sees_modifiers
from rulesc.ir.nodes import (
    Apply,
    Ask,
    Const,
    Each,
    Let,
    Local,
    Node,
    Operation,
    Quote,
    Roll,
    Switch,
    Under,
    Var,
    choose,
    substitute,
    walk,
)
from rulesc.ir.operations import FLATTEN, LIST
from rulesc.source import NOWHERE
from rulesc.values import Value

_NOT_REACHED = Const(())


class Step(NamedTuple):
    """One `let`, `loop`, `branch` or `with` on the way to a place, after the step `before`."""

    kind: str
    node: Node
    detail: Value
    """The variable that is bound, the branch that is taken, or whether the `with` is `only`."""
    before: Step | None


def steps_to(last: Step | None) -> list[Step]:
    steps = []
    while last:
        steps.append(last)
        last = last.before
    return steps[::-1]


def places(root: Node) -> Iterator[tuple[Node, Step | None]]:
    """Each node that has parts, with the last step on the way to it."""
    waiting: list[tuple[Node, Step | None]] = [(root, None)]
    while waiting:
        node, step = waiting.pop()
        yield node, step
        if type(node) is Apply:
            waiting += [(part, step) for part in node.parts[::-1] if type(part) not in (Const, Var)]
            continue
        parts, steps = list(node.parts), [step] * len(node.parts)
        if type(node) is Switch:
            steps[1:] = [Step("branch", parts[0], branch, step) for branch in range(len(parts) - 1)]
        elif type(node) is Let or type(node) is Each:
            for position, local in enumerate(node.locals):
                steps[position + 1] = Step(
                    "let" if type(node) is Let else "loop", parts[position], local, steps[position]
                )
        elif type(node) is Under:
            steps[1] = Step("with", parts[0], node.only, step)
        elif type(node) is Quote or type(node) is Ask:
            arguments = dict(zip(node.function.parameters, parts, strict=True))
            parts, steps = [substitute(node.function.body, arguments)], [step]
        waiting += [pair for pair in zip(parts[::-1], steps[::-1], strict=True) if type(pair[0]) not in (Const, Var)]


def reached(roots: Sequence[Node]) -> Iterator[Node]:
    """Every node of some expressions, and of all that they can call."""
    groups = components(mentioned(roots), lambda function: mentioned([function.body]))
    for root in (*roots, *[function.body for group in groups for function in group]):
        yield from walk(root)


def known_bounds(steps: Sequence[Step]) -> Known | None:
    """Bounds on the variables at a place, or None if they show that it is never reached."""
    known: Known | None = {}
    for kind, same in groupby(steps, lambda step: step.kind):
        if kind == "let" and known is not None:
            known = after_let([(step.detail, step.node) for step in same], known)
        elif kind in ("loop", "branch"):
            for _, node, detail, _ in same:
                if known is not None:
                    known = in_loop(detail, node, known) if kind == "loop" else in_branch(node, detail, known)
    return known


def _any_of(values: Sequence[Value]) -> Node:
    """Stands for a parameter that has few values, as a die does."""
    pick = Operation("any of", lambda dice: values[dice[0] - 1])
    return Apply(pick, [Roll(Const(make_throw(1, make_die(len(values)))), NOWHERE)])


def isolate(
    node: Node, steps: Sequence[Step], tried: Mapping[Local, Sequence[Value]], strictly: bool = True
) -> Node | None:
    """An expression that reads no variables and gives the list of the values that `node` has where it stands.

    The list is empty for a roll that takes other branches. Parameters in `tried` take each of their values. There is
    no such expression if the node is open or, when asked `strictly`, if the caller has a say in which rolls reach it.
    """
    steps = [*[Step("let", _any_of(values), local, None) for local, values in tried.items()], *steps]
    closed: set[Local] = set()
    rolled_from: dict[Local, frozenset[Local]] = {}

    def rolls_behind(each: Node) -> frozenset[Local]:
        return frozenset().union(*[rolled_from.get(local, ()) for local in each.free])

    def is_known(each: Node) -> bool:
        return each.free <= closed and not (has_open_modifiers and sees_modifiers(each))

    kept, swayed, has_open_modifiers = [], set[Local](), False
    for step in steps:
        is_closed = is_known(step.node)
        if step.kind in ("let", "loop"):
            varies = is_closed and (step.kind == "loop" or is_random(step.node))
            rolled_from[step.detail] = rolls_behind(step.node) | ({step.detail} if varies else set())
            closed.update([step.detail] if is_closed else [])
        if is_closed:
            kept.append(step)
        elif step.kind == "with":
            has_open_modifiers = True
        elif step.kind != "let":
            swayed |= rolls_behind(step.node)
    if not is_known(node):
        return None
    result: Node = Apply(LIST, [node])
    for step in reversed(kept):
        if step.kind != "let" or step.detail in result.free:
            if strictly and step.kind in ("let", "loop") and step.detail in swayed and step.detail in result.free:
                return None
            result = _around(result, step)
    return result


def _around(inner: Node, step: Step) -> Node:
    kind, node, detail, _ = step
    if kind == "let":
        return Let([(detail, node)], inner)
    if kind == "loop":
        return Apply(FLATTEN, [Each(detail, node, inner)])
    if kind == "with":
        return Under(node, inner, detail, NOWHERE)
    return choose(Apply(Operation("is branch", lambda taken: taken == detail), [node]), inner, _NOT_REACHED)
