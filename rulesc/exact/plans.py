"""Compiles the IR to Python functions that give laws. A roll that is named becomes a loop over its outcomes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from rulesc.exact import actions, pools, tallies
from rulesc.exact.counters import counts_rounds, steering_of
from rulesc.exact.formulas import MOST_BRANCHES, NODES_A_STEP, Formulas, Needs, guarded
from rulesc.exact.opposed import Opposed
from rulesc.exact.pairing import Question, paired
from rulesc.exact.readings import Read, Spec, Unordered
from rulesc.exact.shortcuts import shortcut
from rulesc.exact.simplify import simplify
from rulesc.exact.stages import Bindings
from rulesc.exact.tails import NEXT, Jump, ends_in_calls, only_returns_calls, with_jumps, without_counts
from rulesc.exact.terms import is_whole, is_whole_sum
from rulesc.exact.thresholds import Compared, merged, with_edges
from rulesc.exact.writer import as_tuple
from rulesc.ir import effects, nodes
from rulesc.ir.graph import can_fail, facts, is_random, sees_modifiers
from rulesc.ir.nodes import Apply, Const, Function, Let, Local, Node, Switch, Var, is_operation, lift, walk
from rulesc.roller.closures import Closure, Code, steps_of
from rulesc.types import INT, UNKNOWN

_T = TypeVar("_T")
_PLANS_KEPT = 64
_FEWEST_TO_MERGE = 25
# Python's compiler limits how deep blocks may nest.
_DEEPEST_INDENT = 19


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
    is_by_rounds: bool
    steering: list[int]


class Stage:
    """Heads the variables with which a step goes on, in a body that takes what a step's does."""

    def __init__(self, body: Closure) -> None:
        self.body = body


def _kept(function: Function, key: Any, make: Callable[[], _T]) -> _T:
    plans = function.plans
    if plans is None or key not in plans:
        if plans is None or len(plans) > _PLANS_KEPT:
            function.plans = plans = {}
        plans[key] = make()
    found: _T = plans[key]
    return found


def plan_of(function: Function, modifiers: effects.Modifiers) -> Plan:
    """A function compiled under some modifiers."""

    def make() -> Plan:
        target = effects.variant(function, modifiers)
        body, needs = simplify(target.body, modifiers), Needs(modifiers, [])
        return Plan((_giving_law(target.parameters, body, needs), [], 10 + steps_of(body) // NODES_A_STEP), needs)

    return _kept(function, modifiers, make)


def step_of(function: Function, modifiers: effects.Modifiers) -> Step | None:
    """There is none unless each call within the circle is the last thing done, but for adding a number or `not`."""

    def make() -> Step | None:
        target, circle = effects.variant(function, modifiers), facts(function).circle
        if not ends_in_calls(body := simplify(target.body, modifiers), circle):
            return None
        is_by_rounds = counts_rounds(function)
        if len(circle) == 1 and not target.effects:
            body = without_counts(target, body)
        if is_by_rounds and not only_returns_calls(body, circle):
            # Working back from the last round adds whole laws at a time.
            return None
        needs = Needs(modifiers, [])
        pour = _pouring(target.parameters, with_jumps(body, circle, is_by_rounds), needs, is_by_rounds)
        return Step(pour, 5 + steps_of(body) // NODES_A_STEP, needs, is_by_rounds, steering_of(function))

    return _kept(function, (Step, modifiers), make)


def _giving_law(parameters: Sequence[Local], body: Node, needs: Needs) -> Closure:
    plan = _Plan(parameters, needs)
    plan.line(f"return {plan.law(body)}")
    return plan.compiled()


def _pouring(parameters: Sequence[Local], body: Node, needs: Needs, is_round: bool) -> Closure:
    tally, weight = Local(), Local()
    plan = _Plan([tally, weight, *[Local()] * is_round, *parameters], needs)
    plan.varying, plan.is_step = frozenset(parameters), True
    plan.put(body, _Pour(plan.variable(tally), f"{plan.variable(tally)}[1]", "1", plan.variable(weight), [], is_round))
    return plan.compiled()


class _Pour(NamedTuple):
    """The names of a tally, of the weights in it that results go to, of their denominator and of a result's weight."""

    tally: str
    results: str
    total: str
    weight: str
    later: list[tallies.Later]
    is_round: bool = False
    looped: frozenset[Local] = frozenset()
    """The variables of the loops that pour here."""


_Target = str | _Pour
"""A variable that is given a law, or the place where the law is counted as a result."""


class _Plan(Formulas):
    is_step = False

    def __init__(self, parameters: Sequence[Local], needs: Needs) -> None:
        super().__init__(parameters, needs)
        self.varying = frozenset(parameters)
        """The variables that tell one visit to this place from another."""

    @contextmanager
    def _varying(self, variables: frozenset[Local]) -> Iterator[None]:
        outer, self.varying = self.varying, variables
        yield
        self.varying = outer

    def law(self, node: Node) -> str:
        if not is_random(node):
            return self.formula(node)
        self.put(node, name := self.temporary())
        return name

    def laws(self, parts: Sequence[Node]) -> str:
        return f"[{', '.join(map(self.law, parts))}]"

    def give(self, text: str, target: _Target) -> None:
        if text is target:
            return
        if isinstance(target, str):
            self.line(f"{target} = {text}")
        else:
            self.line(f"result = {text}")
            self.line(f"{target.results}[result] = {target.results}.get(result, 0) + {target.weight}")

    def put(self, node: Node, target: _Target) -> None:
        is_plain = type(node) in (Let, Switch) and not is_random(node.parts[0])
        is_crowded = self.indent >= _DEEPEST_INDENT or self.is_full
        if is_crowded and is_random(node):
            self.give(self.calling(_giving_law(self.in_order(node.free), node, self.needs), node), target)
        elif not is_random(node) and not (
            is_plain and not is_crowded and len(node.parts) <= MOST_BRANCHES and _ends_in_record(node)
        ):
            self._put_value(node, target)
        elif is_plain or node.free >= self.varying or self._is_not_worth_keeping(node, target):
            _WRITERS[type(node)](self, node, target)
        elif (
            isinstance(target, _Pour)
            and target.is_round
            and any(type(each) is Const and each.value is NEXT for each in walk(node))
        ):
            # The states of a round that agree on what is still read go on together.
            read = self.in_order(node.free)
            self.give(self.formulas([Const(Stage(_pouring(read, node, self.needs, True))), *map(Var, read)]), target)
        else:
            self._recall([], node.free, target, lambda name: self.put(node, name))

    def _is_not_worth_keeping(self, node: Node, target: _Target) -> bool:
        """A last, plain loop that only another call could meet again is as quick to run as to keep."""
        if isinstance(target, str) or self.is_step or not node.free >= target.looped != frozenset():
            return False
        return type(node) in (Let, Compared) and not any(map(is_random, node.parts[1:]))

    def _put_value(self, node: Node, target: _Target) -> None:
        if isinstance(target, _Pour) and type(node) is Apply and node.operation.name == "record":
            target.later.append(later := tallies.Later(guarded(node.operation, node.span)))
            self.give(self.formulas([Const(later), *node.parts]), target)
        else:
            self.give(self.formula(node), target)

    def _recall(self, laws: list[str], read: frozenset[Local], target: _Target, write: Callable[[str], None]) -> None:
        """A part that leaves some variables unread is met again with the same ones, so its law is kept."""
        name, key, guesses = target if isinstance(target, str) else self.temporary(), self.temporary(), self.temporary()
        values = [self.given(object()), *laws, *map(self.variable, self.in_order(read))]
        self.line(f"{name} = run.memo.get({key} := {as_tuple(values) if len(values) > 1 else values[0]})")
        with self.block(f"if {name} is None"), self._varying(read):
            self.line(f"{guesses} = run.guesses")
            write(name)
            self.line(f"run.keep({key}, {name}, {guesses})")
        self.give(name, target)

    def _loop(self, local: Local, law: str, body: Node, target: _Target, is_varying: bool = True) -> None:
        if isinstance(target, str):
            self.line(f"{(tally := self.temporary())} = {{}}")
            self._loop(local, law, body, pour := _Pour(tally, "", "1", "", []), is_varying)
            self.line(f"{target} = {self.given(tallies.settled)}(run, {tally}, {bool(pour.later)})")
            return
        outcomes, total, results, weight = (self.temporary() for _ in range(4))
        steps = self.given(2 + steps_of(body) // NODES_A_STEP)
        entry = f"{self.given(tallies.enter)}(run, {target.tally}, {target.total}, {law}, {steps})"
        self.line(f"{outcomes}, {total}, {results} = {entry}")
        varying = self.varying | {local} if is_varying else self.varying
        with self.block(f"for {self.variable(local)}, {weight} in {outcomes}"), self._varying(varying):
            if target.weight:
                self.line(f"{weight} *= {target.weight}")
            self.put(
                body,
                target._replace(results=results, total=total, weight=weight, looped=target.looped | {local} & varying),
            )

    def _over(self, local: Local, value: Node, law: str, body: Node, target: _Target, is_varying: bool = True) -> None:
        """Many cells of a sweep give one and the same law to a variable, and then the same result."""
        if isinstance(target, str) and not value.free <= body.free and type(value) is not Read:
            loop = partial(self._loop, local, law, body, is_varying=is_varying)
            self._recall([law], body.free - {local}, target, loop)
        else:
            self._loop(local, law, body, target, is_varying)

    def _put_let(self, node: Let, target: _Target) -> None:
        count = next((position for position, value in enumerate(node.parts[:-1]) if is_random(value)), len(node.locals))
        if count:
            for local, value in node.bindings[:count]:
                self.line(f"{self.variable(local)} = {self.formula(value)}")
            self.put(nodes.let(node.bindings[count:], node.parts[-1]), target)
            return
        (local, value), *others = node.bindings
        body = nodes.let(others, node.parts[-1])
        if compared := with_edges(local, value, body):
            self.put(compared, target)
        else:
            self._over(local, value, self.law(value), body, target)

    def _put_compared(self, node: Compared, target: _Target) -> None:
        value, cuts, body = node.parts
        # Merging costs as much as a short loop, unless it is done once for many visits.
        is_cheap = type(cuts) is not Const and not is_random(body) and not self.is_step
        given = f"{self.law(value)}, {self.formula(cuts)}, {_FEWEST_TO_MERGE * is_cheap}"
        self.line(f"{(law := self.temporary())} = {self.given(merged)}(run, {given})")
        self._loop(node.locals[0], law, body, target)

    def _put_switch(self, node: Switch, target: _Target) -> None:
        selector, *branches = node.parts
        if is_random(selector) and not any(map(is_random, branches)):
            self._over_parts(node, target)
        elif is_random(selector):
            # Each branch is taken once, so which one it is tells no two visits apart.
            chosen = node.rebuilt([Var(choice := Local()), *branches])
            self._over(choice, selector, self.law(selector), chosen, target, is_varying=False)
        elif len(branches) > MOST_BRANCHES:
            # Each row of a long table is a plan of its own, and most have the same text.
            read = self.in_order(frozenset().union(*[branch.free for branch in branches]))
            plans = self.given([_giving_law(read, branch, self.needs) for branch in branches])
            self.give(f"{plans}[{self.formula(selector)}]({as_tuple(['run', *map(self.variable, read)])})", target)
        else:
            position = self.formula(selector)
            if len(branches) != 2 and not position.isidentifier():
                self.line(f"{(name := self.temporary())} = {position}")
                position = name
            self._branches(position, branches, 0, target)

    def _branches(self, position: str, branches: Sequence[Node], first: int, target: _Target) -> None:
        if len(branches) == 1:
            self.put(branches[0], target)
            return
        half = len(branches) // 2
        with self.block(f"if {position} >= {first + half}" if first + half > 1 else f"if {position}"):
            self._branches(position, branches[half:], first + half, target)
        with self.block("else"):
            self._branches(position, branches[:half], first, target)

    def _with_rolls_named(self, node: Node) -> tuple[list[tuple[Local, Node]], Node]:
        """A node's random and costly parts as variables. A lone random part is opened up where that loses nothing."""
        operands = node.parts[:1] if type(node) is Switch else node.parts
        is_alone = sum(map(is_random, operands)) == 1
        parts, known, rolled = list(node.parts), Bindings(), Bindings()
        for position, part in enumerate(operands):
            if is_alone and is_random(part) and self._may_open(part):
                rolled, parts[position] = self._with_rolls_named(part)
            elif is_random(part) or can_fail(part):
                parts[position] = Var(name := Local(type_=INT if is_whole(part) else UNKNOWN))
                (rolled if is_random(part) else known).append((name, part))
        return known + rolled, node.rebuilt(parts)

    def _may_open(self, node: Node) -> bool:
        """A part that could merge outcomes, and be kept, stays whole. So does one whose fault should come first."""
        if not _works_by_value(node) or (type(node) is Apply and node.operation.can_fail):
            return False
        return node.free >= self.varying or is_operation(node, "add", "subtract", "negate")

    def _over_parts(self, node: Node, target: _Target) -> None:
        self._put_let(Let(*self._with_rolls_named(node)), target)

    def _put_apply(self, node: Apply, target: _Target) -> None:
        compute, rolls = shortcut(node), [part for part in node.parts if is_random(part)]
        if (
            is_operation(node, "add")
            and is_whole_sum(node)
            and 1 < len(rolls) < len(node.parts)
            and not node.rebuilt(rolls).free >= node.free
        ):
            # The dice add up alike, whatever is then added to them.
            self.put(node.rebuilt([node.rebuilt(rolls), *[part for part in node.parts if part not in rolls]]), target)
        elif compute is None or (isinstance(target, _Pour) and _works_by_value(node)):
            self._over_parts(node, target)
        else:
            self.give(f"{self.given(actions.placed(compute, node.span))}({self.laws(node.parts)}, run)", target)

    def _put_read(self, node: Read, target: _Target) -> None:
        source, *others = node.parts
        if list(node.specs) != [Spec("sum")]:
            law, rest, face = self.law(source), iter(others), node.locals[0]
            given = [
                as_tuple(
                    [
                        self.formulas([next(rest) for _ in spec.counts]),
                        self._score(face, spec.kind, spec.score and next(rest)),
                    ]
                )
                for spec in node.specs
            ]
            self.give(f"{self.given(actions.read)}(run, {law}, {self.given(node.specs)}, {as_tuple(given)})", target)
        elif type(source) is nodes.Roll and not is_random(source.parts[0]):
            self.give(f"{self.given(pools.thrown_total)}({self.formula(source.parts[0])}, run)", target)
        else:
            self.give(f"{self.given(pools.total)}({self.law(source)}, run)", target)

    def _score(self, face: Local, kind: str, score: Node | None) -> str:
        # The sign turns a truth value into a number.
        sign = "" if kind in ("max", "min") else "+"
        return f"lambda {self.variable(face)}: {sign}{self.formula(score)}" if score else "None"

    def _put_opposed(self, node: Opposed, target: _Target) -> None:
        (scored, answers), (first, second, *asked, body, plainly) = node.locals, node.parts
        questions = [
            self.given(Question) + as_tuple([self.given(kind), self.formula(places), self._score(scored, kind, score)])
            for kind, places, score in zip(node.kinds, asked[::2], asked[1::2], strict=True)
        ]
        law = self.temporary()
        self.line(f"{law} = {self.given(paired)}(run, {self.laws([first, second])}, {as_tuple(questions)})")
        with self.block(f"if {law} is None"):
            self.put(plainly, target)
        with self.block("else"):
            self._loop(answers, law, body, target)

    def _put_each(self, node: nodes.Each, target: _Target) -> None:
        (local,), (source, body) = node.locals, node.parts
        law, item = self.law(source), self.temporary()
        with self.block(f"def {item}({self.variable(local)})"), self._varying(self.varying | {local}):
            self.line(f"return {self.law(body)}")
        loop = actions.Loop(type(node) is Unordered, local in body.free, 3 + steps_of(body) // NODES_A_STEP, node.span)
        self.give(f"{self.given(loop.over)}(run, {law}, {item})", target)

    def _put_leaf(self, node: Node, target: _Target) -> None:
        """A node that throws dice or makes a call, once its parts are known."""
        if any(map(is_random, node.parts)):
            self._over_parts(node, target)
        elif type(node) is nodes.Call:
            self.give(self.call(node), target)
        elif type(node) is nodes.Roll:
            self.give(f"{self.given(pools.thrown)}({self.formula(node.parts[0])}, run)", target)
        else:
            self.line(f"dice = {self.formula(node.parts[0])}")
            self.give("run.call(dice.function, dice.captured)", target)

    def _put_under(self, node: nodes.Under, target: _Target) -> None:
        modifiers, body = node.parts
        if is_random(modifiers):
            self._put_let(Let([(local := Local(), modifiers)], node.rebuilt([Var(local), body])), target)
            return
        is_call = type(body) is nodes.Call and not any(is_random(part) or sees_modifiers(part) for part in body.parts)
        function, captured = (body.function, body.parts) if type(body) is nodes.Call and is_call else lift(body)
        facts(function)
        if type(modifiers) is Const:
            self.needs.found.append((function, effects.combine(self.needs.modifiers, modifiers.value, node.only)))
        call = f"{self.given(function)}, {self.formulas(captured)}, {self.given(body.span)}"
        self.give(f"{self.given(actions.under)}(run, {self.formula(modifiers)}, {node.only}, {call})", target)


def _ends_in_record(node: Node) -> bool:
    if type(node) is Switch:
        return any(map(_ends_in_record, node.parts[1:]))
    return _ends_in_record(node.parts[-1]) if type(node) is Let else is_operation(node, "record")


def _works_by_value(node: Node) -> bool:
    """Whether there is no better way to a node's law than through each combination of its parts' outcomes."""
    if type(node) is not Apply:
        return type(node) is Jump
    return shortcut(node) is None or (is_operation(node, "add") and sum(map(is_random, node.parts)) == 1)


_WRITERS: dict[type[Node], Callable[[_Plan, Any, _Target], None]] = {
    Apply: _Plan._put_apply,
    Read: _Plan._put_read,
    Opposed: _Plan._put_opposed,
    Switch: _Plan._put_switch,
    Let: _Plan._put_let,
    Compared: _Plan._put_compared,
    nodes.Each: _Plan._put_each,
    Unordered: _Plan._put_each,
    nodes.Call: _Plan._put_leaf,
    nodes.Roll: _Plan._put_leaf,
    nodes.Force: _Plan._put_leaf,
    nodes.Quote: _Plan._over_parts,
    nodes.Ask: _Plan._over_parts,
    Jump: _Plan._over_parts,
    nodes.Under: _Plan._put_under,
}
