"""Writes the loops, branches and remembered parts that a plan is made of."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from rulesc.exact import tallies
from rulesc.exact.formulas import NODES_A_STEP, Formulas, Needs
from rulesc.exact.readings import Read
from rulesc.exact.writer import as_tuple
from rulesc.ir.graph import is_random
from rulesc.ir.nodes import Local, Node
from rulesc.roller.closures import steps_of


class Pour(NamedTuple):
    """The names of a tally, of the weights in it that results go to, of their denominator and of a result's weight."""

    tally: str
    results: str
    total: str
    weight: str
    given: set[str]
    """The kinds of result: `values`, `laws`, `records` that are not built yet, or `stages` of a round."""
    is_round: bool = False
    looped: frozenset[Local] = frozenset()
    """The variables of the loops that pour here."""
    keeps_laws: bool = False
    """Whether a law among its results stays whole, as a vertex of a chain."""


class _Part(str):
    """A variable whose law goes straight on to be counted, so that its records need not be built yet."""

    given: set[str]
    keeps_laws: bool


Target = str | Pour
"""A variable that is given a law, or the place where the law is counted as a result."""


class Loops(Formulas):
    def __init__(self, parameters: Sequence[Local], needs: Needs) -> None:
        super().__init__(parameters, needs)
        self.varying = frozenset(parameters)
        """The variables that tell one visit to this place from another."""

    @contextmanager
    def while_varying(self, variables: frozenset[Local]) -> Iterator[None]:
        outer, self.varying = self.varying, variables
        yield
        self.varying = outer

    def put(self, node: Node, target: Target) -> None:
        """Writes what sends the law of a node to a target."""
        raise NotImplementedError

    def law(self, node: Node) -> str:
        if not is_random(node):
            return self.formula(node)
        self.put(node, name := self.temporary())
        return name

    def laws(self, parts: Sequence[Node]) -> str:
        return f"[{', '.join(map(self.law, parts))}]"

    def give(self, text: str, target: Target, kind: str = "laws") -> None:
        if text == target:
            return
        if isinstance(target, str):
            self.line(f"{target} = {text}")
        else:
            target.given.add(kind)
            self.line(f"result = {text}")
            slot, weight = f"{target.results}[result]", target.weight
            self.line(f"{slot} = {slot} + {weight} if result in {target.results} else {weight}")

    def recall(self, laws: list[str], read: frozenset[Local], target: Target, write: Callable[[str], None]) -> None:
        """A part that leaves some variables unread is met again with the same ones, so its law is kept."""
        name, key, guesses = target, self.temporary(), self.temporary()
        if isinstance(name, Pour):
            pour, name = name, _Part(self.temporary())
            name.given, name.keeps_laws = pour.given, pour.keeps_laws
        values = [self.given(object()), *laws, *map(self.variable, self.in_order(read))]
        self.line(f"{name} = run.memo.get({key} := {as_tuple(values) if len(values) > 1 else values[0]})")
        with self.block(f"if {name} is None"), self.while_varying(read.union([Local() for _ in laws])):
            self.line(f"{guesses} = run.guesses")
            write(name)
            self.line(f"run.keep({key}, {name}, {guesses})")
        self.give(name, target)

    def loop(self, local: Local, law: str, body: Node, target: Target, is_varying: bool = True) -> None:
        if isinstance(target, str):
            self.line(f"{(tally := self.temporary())} = {{}}")
            keeps_laws = isinstance(target, _Part) and target.keeps_laws
            self.loop(local, law, body, pour := Pour(tally, "", "1", "", set(), keeps_laws=keeps_laws), is_varying)
            if isinstance(target, _Part):
                target.given |= pour.given
            builds, mixes = "records" in pour.given and not isinstance(target, _Part), "laws" in pour.given
            kinds = f"{builds}, {mixes and not keeps_laws}"
            self.line(f"{target} = {self.given(tallies.settled)}(run, {tally}, {kinds})")
            return
        outcomes, total, results, weight = (self.temporary() for _ in range(4))
        steps = self.given(2 + steps_of(body) // NODES_A_STEP)
        entry = f"{self.given(tallies.enter)}(run, {target.tally}, {target.total}, {law}, {steps})"
        self.line(f"{outcomes}, {total}, {results} = {entry}")
        varying = self.varying | {local} if is_varying else self.varying
        with self.block(f"for {self.variable(local)}, {weight} in {outcomes}"), self.while_varying(varying):
            if target.weight:
                self.line(f"{weight} *= {target.weight}")
            looped = (target.looped | {local}) & varying
            self.put(body, target._replace(results=results, total=total, weight=weight, looped=looped))

    def loop_or_recall(
        self, local: Local, value: Node, law: str, body: Node, target: Target, is_varying: bool = True
    ) -> None:
        """Many cells of a sweep give one and the same law to a variable, and then the same result."""
        if isinstance(target, str) and not value.free <= body.free and type(value) is not Read:
            loop = partial(self.loop, local, law, body, is_varying=is_varying)
            self.recall([law], body.free - {local}, target, loop)
        else:
            self.loop(local, law, body, target, is_varying)

    def branches(self, position: str, branches: Sequence[Node], first: int, target: Target) -> None:
        if len(branches) == 1:
            self.put(branches[0], target)
            return
        half = len(branches) // 2
        with self.block(f"if {position} >= {first + half}" if first + half > 1 else f"if {position}"):
            self.branches(position, branches[half:], first + half, target)
        with self.block("else"):
            self.branches(position, branches[:half], first, target)
