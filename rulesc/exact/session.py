"""Answers questions about odds, and remembers calls so that related questions share their work."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rulesc.diagnostics import RulesError
from rulesc.exact.bouts import round_by_round
from rulesc.exact.budget import Budget
from rulesc.exact.chains import solve_chain
from rulesc.exact.duels import by_race
from rulesc.exact.fighters import NoRace
from rulesc.exact.fixpoint import Descent, NoEndInSight, Solver
from rulesc.exact.horizon import Horizon
from rulesc.exact.laws import Dist, Law, Uncertain, as_dist, bind, weight_steps
from rulesc.exact.linear import never_finishes
from rulesc.exact.plans import Step, plan_of, step_of
from rulesc.exact.rounds import by_rounds
from rulesc.exact.states import Calls, NotAChain, State
from rulesc.ir.effects import Modifiers, variant
from rulesc.ir.graph import facts
from rulesc.ir.nodes import Function
from rulesc.roller.closures import code_of, invoke, run_code
from rulesc.source import NOWHERE, Span
from rulesc.values import Value, extent

# Less than one part in this many of the probability is ever left uncounted.
PROMISED_PRECISION = 10**12
_REFINEMENTS = 4
_STEPS_KEPT = 1_000_000
_MOST_PREPARED = 1_000


class Session(Budget):
    states: Any = None
    """The states of the chain that is being solved."""
    remembered = 0
    """The work of earlier questions that `memo` still holds."""

    def call(self, function: Function, arguments: tuple[Value, ...], span: Span = NOWHERE) -> Law:
        key = (function, self.modifiers, arguments)
        law = self.memo.get(key)
        if law is None:
            guesses, known = self.guesses, function.facts or facts(function)
            try:
                if not known.is_random:
                    law = invoke(self, function, arguments)
                elif not known.circle:
                    law = self.evaluate(function, arguments)
                elif solver := self.solvers.get(known.circle):
                    law = solver.answer(key)
                else:
                    law = self._recurse(function, arguments)
            except RulesError as fault:
                raise fault.at(span) from None
            if guesses == self.guesses:
                self.memo[key] = law
        return law

    def evaluate(self, function: Function, arguments: Sequence[Value]) -> Law:
        plan = (function.plans and function.plans.get(self.modifiers)) or plan_of(function, self.modifiers)
        return run_code(plan.code, arguments, self)

    def _recurse(self, function: Function, arguments: tuple[Value, ...]) -> Law:
        circle, key = facts(function).circle, (function, self.modifiers, arguments)
        is_alone, guesses = Solver not in map(type, self.solvers.values()), self.guesses
        if is_alone and (dist := self._without_guesses(function, arguments)):
            return dist
        solver = self.solvers[circle] = Solver(self)
        try:
            dist = solver.solve(key)
        finally:
            del self.solvers[circle]
        if is_alone:
            self.guesses = guesses
            self.memo.update(solver.solved)
        return dist

    def _without_guesses(self, function: Function, arguments: tuple[Value, ...]) -> Dist | None:
        if not (step := step_of(function, self.modifiers)):
            return self._by_descent(function, arguments, may_be_chain=False)
        if step.duel and (dist := self._as_duel(function, step, arguments)):
            return dist
        # Going forwards is quicker for one question, but working back serves all the later ones too.
        if step.each_round and self.memo.setdefault((by_rounds, function), arguments) != arguments:
            return self._by_descent(function, arguments, may_be_chain=True) or by_rounds(
                function, step, arguments, self
            )
        if step.counter:
            return by_rounds(function, step, arguments, self)
        if step.has_endings:
            with suppress(NotAChain):
                return as_dist(bind(solve_chain(function, arguments, self), lambda each: each.law(self), self), self)
            return self._by_descent(function, arguments, may_be_chain=False)
        # Working back from the end adds whole laws at a time, so sums are a chain only if they can go round.
        if step.adds and (dist := self._by_descent(function, arguments, may_be_chain=True)):
            return dist
        with suppress(NotAChain):
            return solve_chain(function, arguments, self)
        return None if step.adds else self._by_descent(function, arguments, may_be_chain=False)

    def _as_duel(self, function: Function, step: Step, arguments: tuple[Value, ...]) -> Dist | None:
        assert step.duel
        # Following the sides serves one start. Working back serves all, so it gets as much work as the last took.
        key = Descent, function, self.modifiers
        if step.adds and (most := self.memo.get(key)) and (dist := self._by_descent(function, arguments, True, most)):
            return dist
        before = self.spent
        try:
            dist = (round_by_round if step.adds else by_race)(step.duel, arguments, self)
        except (NoRace, RulesError) as reason:
            # The other side may always end the duel before a fault is met.
            if isinstance(reason, RulesError) and reason.code == "limit":
                raise
            return None
        self.memo[key] = self.spent - before
        return dist

    def _by_descent(
        self, function: Function, arguments: tuple[Value, ...], may_be_chain: bool, most: int = 0
    ) -> Dist | None:
        circle = facts(function).circle
        descent = self.solvers[circle] = Descent(self, most)
        horizon = Horizon(self)
        try:
            return descent.answer((function, self.modifiers, arguments))
        except NoEndInSight as reason:
            if reason.args[0] is not descent:
                raise
            return None
        except RulesError as fault:
            if not (may_be_chain and horizon.excuses(fault)):
                raise
            return None
        finally:
            del self.solvers[circle]

    def forget_most(self) -> None:
        """Keeps only some distributions and chains, so that a long sweep shares its dearest work but does not grow."""
        chains = {key: each for key, each in self.memo.items() if type(key) is tuple and key[0] is Calls}
        states = [state for circle in chains.values() for calls in circle.values() for state in calls.values()]
        room = _STEPS_KEPT - sum([_steps_to_keep(state) if state.total else 20 for state in states])
        # A distribution may lead to states, so it cannot outlast them.
        kept = chains if room > 0 else {}
        for key, law in self.memo.items():
            is_plain = not any([isinstance(part, Uncertain) for part in (key if type(key) is tuple else [key])])
            if type(law) is Dist and is_plain and (steps := _steps_to_keep(law)) < room:
                kept[key], room = law, room - steps
        self.memo, self.remembered = kept, _STEPS_KEPT - room if kept else 0

    def measure(self, function: Function, arguments: Sequence[Value]) -> Dist:
        """The distribution of a call, with endless tails cut finely enough to keep the promise."""
        outer = self.solvers, self.memo, self.precision
        self.solvers = {}
        try:
            for _ in range(_REFINEMENTS):
                dist = as_dist(self.call(function, tuple(arguments)), self)
                missing = dist.total - sum(dist.weights.values())
                if not missing or not (excess := missing * PROMISED_PRECISION // dist.total):
                    return dist
                self.memo, self.precision = {}, self.precision * 10 * min(excess, 10**6)
            raise never_finishes("")
        finally:
            self.solvers, self.memo, self.precision = outer


def _steps_to_keep(law: Dist | State) -> int:
    return 20 + len(law.weights) * (3 + weight_steps(law.total) + extent(next(iter(law.weights), 0)))


def prepare(function: Function) -> None:
    """Compile a function and all that it calls, ahead of the first question."""
    needs: list[tuple[Function, Modifiers]] = [(function, ())]
    met = set(needs)
    for each, modifiers in needs:
        if not facts(each).is_random:
            target = variant(each, modifiers)
            _ = target.code or code_of(target)
        elif len(needs) < _MOST_PREPARED:
            step = step_of(each, modifiers) if facts(each).circle else None
            found = (step.needs.found if step else []) + (
                [] if step and not (step.adds or step.each_round) else plan_of(each, modifiers).needs.found
            )
            needs += [need for need in dict.fromkeys(found) if need not in met]
            met.update(found)
