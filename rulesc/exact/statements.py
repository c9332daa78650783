"""Writes each kind of node that holds dice as Python. A roll that is named becomes a loop over its outcomes."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from rulesc.exact import actions, bags, pools, tallies
from rulesc.exact.cases import Cases, either
from rulesc.exact.formulas import MOST_BRANCHES, NODES_A_STEP, Needs
from rulesc.exact.loops import Loops, Pour, Target
from rulesc.exact.opposed import Opposed
from rulesc.exact.pairing import Question, paired
from rulesc.exact.readings import Read, Spec, Unordered
from rulesc.exact.shortcuts import shortcut
from rulesc.exact.stages import Bindings
from rulesc.exact.summing import DieByDie, die_by_die
from rulesc.exact.tails import NEXT, Jump
from rulesc.exact.terms import ONE_DIE_EACH, is_addition, is_whole
from rulesc.exact.thresholds import Compared, merged, with_edges
from rulesc.exact.writer import as_tuple
from rulesc.ir import effects, nodes
from rulesc.ir.graph import can_fail, facts, is_random, sees_modifiers
from rulesc.ir.nodes import Apply, Const, Let, Local, Node, Switch, Var, is_operation, lift, walk
from rulesc.roller.closures import Closure, steps_of
from rulesc.types import INT, UNKNOWN

_FEWEST_TO_MERGE = 25
# Python's compiler limits how deep blocks may nest.
_DEEPEST_INDENT = 19


class Stage:
    """Heads the variables with which a step goes on, in a body that takes what a step's does."""

    def __init__(self, body: Closure) -> None:
        self.body = body


def giving_law(parameters: Sequence[Local], body: Node, needs: Needs) -> Closure:
    plan = _Statements(parameters, needs)
    plan.line(f"return {plan.law(body)}")
    return plan.compiled()


def pouring(parameters: Sequence[Local], body: Node, needs: Needs, is_round: bool) -> tuple[Closure, bool]:
    """A step, and whether it has stages. In a round, the parameters follow the `NEXT` or `Stage` that heads them."""
    tally, weight = Local(), Local()
    plan = _Statements([tally, weight, *[Local()] * is_round, *parameters], needs)
    plan.varying, plan.is_step = frozenset(parameters), True
    pour = Pour(plan.variable(tally), f"{plan.variable(tally)}[1]", "1", plan.variable(weight), set(), is_round)
    plan.put(body, pour._replace(keeps_laws=not is_round))
    return plan.compiled(), "stages" in pour.given


class _Statements(Loops):
    is_step = False

    def put(self, node: Node, target: Target) -> None:
        is_plain = type(node) in (Let, Switch) and not is_random(node.parts[0])
        is_crowded = self.indent >= _DEEPEST_INDENT or self.is_full
        if not is_random(node) and (is_crowded or not is_plain or not _ends_in_record(node)):
            self._put_value(node, target)
        elif is_crowded:
            self.give(self.calling(giving_law(self.in_order(node.free), node, self.needs), node), target)
        elif is_plain or node.free >= self.varying or self._is_not_worth_keeping(node, target):
            _WRITERS[type(node)](self, node, target)
        elif isinstance(target, Pour) and target.is_round and _calls_next_round(node):
            # The states of a round that agree on what is still read go on together.
            read = self.in_order(node.free)
            stage = Stage(pouring(read, node, self.needs, True)[0])
            self.give(self.formulas([Const(stage), *map(Var, read)]), target, "stages")
        else:
            self.recall([], node.free, target, partial(self.put, node))

    def _is_not_worth_keeping(self, node: Node, target: Target) -> bool:
        """A last, plain loop that only another call could meet again is as quick to run as to keep."""
        if isinstance(target, str) or self.is_step or not target.looped or target.looped - node.free:
            return False
        return type(node) in (Let, Compared) and not any(map(is_random, node.parts[1:]))

    def _put_value(self, node: Node, target: Target) -> None:
        if isinstance(target, Pour) and type(node) is Apply and _is_plain_record(node):
            self.give(self.formulas([Const(_later(*node.operation.detail)), *node.parts]), target, "records")
        else:
            self.give(self.formula(node), target, "values")

    def _put_let(self, node: Let, target: Target) -> None:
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
            self.loop_or_recall(local, value, self.law(value), body, target)

    def _put_compared(self, node: Compared, target: Target) -> None:
        value, cuts, body = node.parts
        # Merging costs as much as a short loop, unless it is done once for many visits.
        is_cheap = type(cuts) is not Const and not is_random(body) and not self.is_step
        given = f"{self.law(value)}, {self.formula(cuts)}, {_FEWEST_TO_MERGE * is_cheap}"
        self.line(f"{(law := self.temporary())} = {self.given(merged)}(run, {given})")
        self.loop(node.locals[0], law, body, target)

    def _put_switch(self, node: Switch, target: Target) -> None:
        selector, *branches = node.parts
        if is_random(selector) and not any(map(is_random, branches)):
            self._over_parts(node, target)
        elif is_random(selector):
            # Each branch is taken once, so which one it is tells no two visits apart.
            chosen = node.rebuilt([Var(choice := Local()), *branches])
            self.loop_or_recall(choice, selector, self.law(selector), chosen, target, is_varying=False)
        elif len(branches) > MOST_BRANCHES:
            # Each row of a long table is a plan of its own, and most have the same text.
            read = self.in_order(frozenset().union(*[branch.free for branch in branches]))
            plans = self.given([giving_law(read, branch, self.needs) for branch in branches])
            self.give(f"{plans}[{self.formula(selector)}]({as_tuple(['run', *map(self.variable, read)])})", target)
        else:
            position = self.formula(selector)
            if len(branches) != 2 and not position.isidentifier():
                self.line(f"{(name := self.temporary())} = {position}")
                position = name
            self.branches(position, branches, 0, target)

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

    def _over_parts(self, node: Node, target: Target) -> None:
        self._put_let(Let(*self._with_rolls_named(node)), target)

    def _put_apply(self, node: Apply, target: Target) -> None:
        compute, rolls = shortcut(node), [part for part in node.parts if is_random(part)]
        if is_addition(node) and len(rolls) > 1 and node.rebuilt(rolls).free < node.free:
            # The dice add up alike, whatever is then added to them.
            self.put(node.rebuilt([node.rebuilt(rolls), *[part for part in node.parts if part not in rolls]]), target)
        elif compute is None or (isinstance(target, Pour) and _works_by_value(node)):
            self._over_parts(node, target)
        else:
            self.give(f"{self.given(actions.placed(compute, node.span))}({self.laws(node.parts)}, run)", target)

    def _put_read(self, node: Read, target: Target) -> None:
        source, *others = node.parts
        is_one_sum = len(node.specs) == 1 and node.specs[0][:2] == ("sum", ())
        if is_one_sum and (number := _random_number_of_dice(source)):
            throw, count = source.parts[0], Local("", INT)
            thrower = f"lambda {self.variable(count)}: {self.formula(throw.rebuilt([Var(count), *throw.parts[1:]]))}"
            score = self._score(node.locals[0], "sum", others[0] if others else None)
            self.give(f"{self.given(pools.of_any_number)}({self.law(number)}, {thrower}, {score}, run)", target)
        elif is_one_sum and type(source) is nodes.Roll and not is_random(source.parts[0]):
            throw_text = self.formula(source.parts[0])
            if others:
                score = self._score(node.locals[0], "sum", others[0])
                self.give(f"{self.given(pools.scored_total)}({throw_text}, {score}, run)", target)
            else:
                self.give(f"{self.given(bags.thrown_total)}({throw_text}, run)", target)
        elif list(node.specs) != [Spec("sum")]:
            write = partial(self._put_readings, node, law := self.law(source))
            read = frozenset().union(*[each.free for each in others]).difference(node.locals)
            if len(source.free - read) > 1 and law.isidentifier():
                # Many values of the variables may give one and the same pool.
                self.recall([law], read, target, write)
            else:
                write(target)
        else:
            self.give(f"{self.given(pools.total)}({self.law(source)}, run)", target)

    def _put_readings(self, node: Read, law: str, target: Target) -> None:
        rest, given = iter(node.parts[1:]), []
        for spec in node.specs:
            counts = self.formulas([next(rest) for _ in spec.counts])
            score = self._score(node.locals[0], spec.kind, spec.score and next(rest))
            given.append(f"({counts}, {score}, {self.formula(next(rest)) if spec.faces else '()'})")
        self.give(f"{self.given(actions.read)}(run, {law}, {self.given(node.specs)}, {as_tuple(given)})", target)

    def _score(self, face: Local, kind: str, score: Node | None) -> str:
        # The sign turns a truth value into a number.
        sign = "" if kind in ("max", "min", "linked") else "+"
        return f"lambda {self.variable(face)}: {sign}{self.formula(score)}" if score else "None"

    def _put_opposed(self, node: Opposed, target: Target) -> None:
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
            self.loop(answers, law, body, target)

    def _put_cases(self, node: Cases, target: Target) -> None:
        self.give(f"{self.given(either)}({self.laws(node.parts)}, run)", target)

    def _put_each(self, node: nodes.Each, target: Target) -> None:
        (local,), (source, body) = node.locals, node.parts
        law, item = self.law(source), self.temporary()
        with self.block(f"def {item}({self.variable(local)})"), self.while_varying(self.varying | {local}):
            self.line(f"return {self.law(body)}")
        loop = actions.Loop(type(node) is Unordered, local in body.free, 3 + steps_of(body) // NODES_A_STEP, node.span)
        self.give(f"{self.given(loop.over)}(run, {law}, {item})", target)

    def _put_die_by_die(self, node: DieByDie, target: Target) -> None:
        (local,), (numbers, body), sums = node.locals, node.parts, self.temporary()
        law = self.law(numbers)
        with self.block(f"def {sums}({self.variable(local)})"), self.while_varying(self.varying | {local}):
            self.line(f"return {self.law(body)}")
        self.give(f"{self.given(die_by_die)}({law}, {sums}, run)", target)

    def _put_leaf(self, node: Node, target: Target) -> None:
        """A node that throws dice or makes a call, once its parts are known."""
        if any(map(is_random, node.parts)):
            self._over_parts(node, target)
        elif type(node) is nodes.Call:
            self.give(self.call(node), target)
        elif type(node) is nodes.Roll:
            self.give(f"{self.given(bags.thrown)}({self.formula(node.parts[0])}, run)", target)
        else:
            self.line(f"dice = {self.formula(node.parts[0])}")
            self.give("run.call(dice.function, dice.captured)", target)

    def _put_under(self, node: nodes.Under, target: Target) -> None:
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


_later = lru_cache(256)(lambda *names: tallies.Later(names))


def _is_plain_record(node: Apply) -> bool:
    return node.operation.name == "record" and not node.operation.function().sheet


def _random_number_of_dice(node: Node) -> Node | None:
    """How many dice a roll has, if that is all that is random in its term."""
    if type(node) is not nodes.Roll or type(throw := node.parts[0]) is not Apply or throw.operation.name != "throw":
        return None
    is_only = (
        throw.operation.detail == ONE_DIE_EACH
        and is_random(throw.parts[0])
        and not any(map(is_random, throw.parts[1:]))
    )
    return throw.parts[0] if is_only and not any(map(can_fail, throw.parts[1:])) else None


def _calls_next_round(node: Node) -> bool:
    return any(type(each) is Const and each.value is NEXT for each in walk(node))


def _ends_in_record(node: Node) -> bool:
    if type(node) is Switch:
        return len(node.parts) <= MOST_BRANCHES and any(map(_ends_in_record, node.parts[1:]))
    return _ends_in_record(node.parts[-1]) if type(node) is Let else is_operation(node, "record")


def _works_by_value(node: Node) -> bool:
    """Whether there is no better way to a node's law than through each combination of its parts' outcomes."""
    if type(node) is not Apply:
        return type(node) is Jump
    return shortcut(node) is None or (is_operation(node, "add", "negate") and sum(map(is_random, node.parts)) == 1)


_WRITERS: dict[type[Node], Callable[[_Statements, Any, Target], None]] = {
    Apply: _Statements._put_apply,
    Read: _Statements._put_read,
    Opposed: _Statements._put_opposed,
    Cases: _Statements._put_cases,
    DieByDie: _Statements._put_die_by_die,
    Switch: _Statements._put_switch,
    Let: _Statements._put_let,
    Compared: _Statements._put_compared,
    nodes.Each: _Statements._put_each,
    Unordered: _Statements._put_each,
    nodes.Call: _Statements._put_leaf,
    nodes.Roll: _Statements._put_leaf,
    nodes.Force: _Statements._put_leaf,
    nodes.Quote: _Statements._over_parts,
    nodes.Ask: _Statements._over_parts,
    Jump: _Statements._over_parts,
    nodes.Under: _Statements._put_under,
}
