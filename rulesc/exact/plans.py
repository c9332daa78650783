"""A function, simplified and compiled to Python, which gives its law or takes one step of its chain."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from rulesc.exact.counters import Counter, round_counter, steering_of
from rulesc.exact.endings import with_endings, without_counts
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

_PLANS_KEPT = 64
_MOST_RULES_COUNTING = 6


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
    has_endings: bool
    """Its results are `Ending`s."""
    steering: list[int]
    duel: Duel | None


def _kept[T](function: Function, key: Any, make: Callable[[], T]) -> T:
    plans = function.plans
    if plans is None or key not in plans:
        if plans is None or len(plans) > _PLANS_KEPT:
            function.plans = plans = {}
        plans[key] = make()
    found: T = plans[key]
    return found


def _simplified(function: Function, modifiers: effects.Modifiers) -> Node:
    circle = facts(function).circle

    def make() -> Node:
        body = simplify(with_fewer_states(function), modifiers)
        if circle != {function} or function.effects:
            return body
        body = without_counts(function, body)
        return as_loop(function, body) if adds_to_calls(body, circle) else body

    return _kept(function, (Node, modifiers), make) if circle else make()


def _waiting_for_count(function: Function, needs: Needs) -> Node | None:
    """Either all the rules of a circle give `Ending`s, or none does."""
    circle = facts(function).circle
    if len(circle) > _MOST_RULES_COUNTING or any([each.effects for each in circle]):
        return None
    bodies = {each: _simplified(each, needs.modifiers) for each in circle}
    return with_endings(function, bodies, partial(giving_law, needs=needs))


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
    """There is none unless each call within the circle is the last thing done, but for a sum or an opposite."""

    def make() -> Step | None:
        target, circle = effects.variant(function, modifiers), facts(function).circle
        body, counter, needs = _simplified(target, modifiers), round_counter(function), Needs(modifiers, [])
        waiting = None if counter else _waiting_for_count(function, needs)
        if not ends_in_calls(body := waiting or body, circle):
            return None
        added: set[int] = set()
        body = without_steady_sum(body, function, added) if counter else body
        if counter and (len(added) != 1 or not only_returns_calls(body, circle)):
            # Working back from the last round adds whole laws at a time.
            return None
        is_by_rounds, phase = counter is not None, None
        pour, has_stages = pouring(target.parameters, with_jumps(body, circle, is_by_rounds), needs, is_by_rounds)
        if counter and counter.tests is not None and not has_stages:
            phase = giving_law(function.parameters, Apply(TUPLE, counter.tests), needs)
        steps = 5 + steps_of(body) // NODES_A_STEP
        adds, steering = adds_to_calls(body, circle), steering_of(function)
        if duel := None if counter else duel_of(function, adds):
            needs.found.extend([(each, modifiers) for each in duel.functions])
        return Step(pour, steps, needs, counter, sum(added), phase, adds, bool(waiting), steering, duel)

    return _kept(function, (Step, modifiers), make)
