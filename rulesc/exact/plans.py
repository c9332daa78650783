"""A function, simplified and compiled to Python, which gives its law or takes one step of its chain."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from rulesc.exact.counters import Counter, round_counter, steering_of
from rulesc.exact.formulas import NODES_A_STEP, Needs
from rulesc.exact.identities import restated
from rulesc.exact.parameters import with_fewer_states
from rulesc.exact.repeating import as_loop
from rulesc.exact.sides import Duel, duel_of
from rulesc.exact.simplify import simplify
from rulesc.exact.statements import giving_law, pouring
from rulesc.exact.tails import (
    adds_to_calls,
    ends_in_calls,
    only_returns_calls,
    with_jumps,
    without_counts,
    without_steady_sum,
)
from rulesc.exact.terms import TUPLE
from rulesc.ir import effects
from rulesc.ir.dice import Throw
from rulesc.ir.graph import facts
from rulesc.ir.nodes import Apply, Const, Function, Node, Roll, is_operation
from rulesc.ir.operations import TOTAL
from rulesc.roller.closures import Closure, Code, steps_of
from rulesc.source import NOWHERE

_T = TypeVar("_T")
_PLANS_KEPT = 64


class Plan(NamedTuple):
    code: Code
    needs: Needs


class Step(NamedTuple):
    """One step of a chain. Its body takes a tally and a weight before the arguments, and adds to that tally.

    A call within the circle is not made, but stands as a result.
    """

    body: Closure
    steps: int
    needs: Needs
    counter: Counter | None
    """The calls go round by round, if there is one."""
    each_round: int
    """What each round adds to the result, which the body leaves out."""
    phase: Closure | None
    """From the arguments, all that the count makes a difference to."""
    adds: bool
    steering: list[int]
    duel: Duel | None


def _kept(function: Function, key: Any, make: Callable[[], _T]) -> _T:
    plans = function.plans
    if plans is None or key not in plans:
        if plans is None or len(plans) > _PLANS_KEPT:
            function.plans = plans = {}
        plans[key] = make()
    found: _T = plans[key]
    return found


def _simplified(function: Function, modifiers: effects.Modifiers) -> Node:
    body = simplify(with_fewer_states(function), modifiers)
    if facts(function).circle != {function} or function.effects:
        return body
    body = without_counts(function, body)
    return as_loop(function, body) if adds_to_calls(body, facts(function).circle) else body


def plan_of(function: Function, modifiers: effects.Modifiers) -> Plan:
    """A function compiled under some modifiers."""

    def make() -> Plan:
        body = restated(function.body) if type(function.body) is Apply else function.body
        is_total = is_operation(body, "total")
        roll = body.parts[0] if is_total else body
        if type(roll) is Roll and type(throw := roll.parts[0]) is Const and not function.parameters:
            return _plan_of_throw(throw.value, is_total)
        return _planned(effects.variant(function, modifiers), modifiers)

    return _kept(function, modifiers, make)


def _planned(function: Function, modifiers: effects.Modifiers) -> Plan:
    body, needs = _simplified(function, modifiers), Needs(modifiers, [])
    return Plan((giving_law(function.parameters, body, needs), [], 10 + steps_of(body) // NODES_A_STEP), needs)


@lru_cache(_PLANS_KEPT)
def _plan_of_throw(throw: Throw, is_total: bool) -> Plan:
    """Many tables and `dice` values are the same few plain dice."""
    roll = Roll(Const(throw), NOWHERE)
    return _planned(Function("", [], Apply(TOTAL, [roll]) if is_total else roll), ())


def step_of(function: Function, modifiers: effects.Modifiers) -> Step | None:
    """There is none unless each call within the circle is the last thing done, but for adding a number or `not`."""

    def make() -> Step | None:
        target, circle = effects.variant(function, modifiers), facts(function).circle
        if not ends_in_calls(body := _simplified(target, modifiers), circle):
            return None
        counter = round_counter(function)
        added: set[int] = set()
        body = without_steady_sum(body, function, added) if counter else body
        if counter and (len(added) != 1 or not only_returns_calls(body, circle)):
            # Working back from the last round adds whole laws at a time.
            return None
        needs = Needs(modifiers, [])
        is_by_rounds, phase = counter is not None, None
        pour, has_stages = pouring(target.parameters, with_jumps(body, circle, is_by_rounds), needs, is_by_rounds)
        if counter and counter.tests is not None and not has_stages:
            phase = giving_law(function.parameters, Apply(TUPLE, counter.tests), needs)
        steps = 5 + steps_of(body) // NODES_A_STEP
        if duel := None if counter else duel_of(function):
            needs.found.extend([(side.turn, modifiers) for side in duel.sides])
        adds, steering = adds_to_calls(body, circle), steering_of(function)
        return Step(pour, steps, needs, counter, sum(added), phase, adds, steering, duel)

    return _kept(function, (Step, modifiers), make)
