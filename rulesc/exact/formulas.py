"""Writes IR that holds no dice as Python expressions. What has no short form there is left to the roller's closures."""

import operator
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rulesc.exact import lookups
from rulesc.exact.budget import guarded
from rulesc.exact.tails import Jump
from rulesc.exact.terms import TUPLE, is_truth, is_whole, may_be_undecided, may_skip
from rulesc.exact.writer import Writer, as_tuple
from rulesc.ir.effects import Modifiers
from rulesc.ir.graph import can_fail, mentioned
from rulesc.ir.nodes import (
    SHORT,
    Apply,
    Call,
    Const,
    Each,
    Function,
    Let,
    Local,
    Node,
    Operation,
    Quote,
    Switch,
    Var,
    is_operation,
    walk,
)
from rulesc.ir.operations import ADD_ALL, IS_SKIPPED, LIST, TOTAL
from rulesc.roller.closures import Closure, Slots, compile_node, steps_of
from rulesc.roller.run import Run
from rulesc.types import POOL
from rulesc.values import SKIPPED, Member, Value, extent

# Python's compiler limits how deep an expression may nest, and blocks, among which it counts comprehensions.
_DEEPEST = 20
_MOST_TERMS = 20
_FEW_ITEMS = 30
# Python compares numbers under this fastest.
_ONE_DIGIT = (1 << 30) - 1
_SMALL_TYPES = {int, bool, Member}
NODES_A_STEP = 4
MOST_BRANCHES = 24
_SPELLINGS: dict[Callable[..., Value], str] = {
    operator.add: "({} + {})",
    operator.sub: "({} - {})",
    operator.mul: "({} * {})",
    operator.floordiv: "({} // {})",
    operator.mod: "({} % {})",
    operator.neg: "(-{})",
    operator.not_: "(not {})",
    operator.eq: "({} == {})",
    operator.ne: "({} != {})",
    operator.lt: "({} < {})",
    operator.le: "({} <= {})",
    operator.gt: "({} > {})",
    operator.ge: "({} >= {})",
}


def _is_number(node: Node) -> bool:
    """Whole numbers and truth values cost nothing to hold or compare."""
    return is_whole(node) or is_truth(node)


def _paid_for(run: Run, items: Value, steps: int) -> Value:
    run.spend(5 + steps * len(items))
    return items


def _as_list(run: Run, results: list[Value]) -> Value:
    run.spend(extent(items := tuple(results)))
    return items


class Needs(NamedTuple):
    """The modifiers that a plan runs under, and the functions that it is known to call, each with their modifiers."""

    modifiers: Modifiers
    found: list[tuple[Function, Modifiers]]


class Formulas(Writer):
    def __init__(self, parameters: Sequence[Local], needs: Needs) -> None:
        super().__init__(parameters)
        self.needs = needs
        self._depth = 0

    def formula(self, node: Node) -> str:
        if type(node) is Var:
            return self.variable(node.local)
        if type(node) is Const:
            return self.given(node.value)
        if max(self._depth, self.indent) >= _DEEPEST or (self.is_full and len(node.parts) > 1):
            inner = Formulas(self.in_order(node.free), self.needs)
            inner.line(f"return {inner.formula(node)}")
            return self.calling(inner.compiled(), node)
        self._depth += 1
        text = _FORMULAS.get(type(node), Formulas._by_roller)(self, node)
        self._depth -= 1
        return text

    def formulas(self, nodes: Sequence[Node]) -> str:
        return as_tuple(map(self.formula, nodes))

    def calling(self, closure: Closure, node: Node, spare: int = 0) -> str:
        """A call to a closure whose parameters are the variables that a node reads."""
        frame = ["run", *map(self.variable, self.in_order(node.free)), *["None"] * spare]
        return f"{self.given(closure)}([{', '.join(frame)}])"

    def _by_roller(self, node: Node) -> str:
        self.needs.found.extend([(function, self.needs.modifiers) for function in mentioned([node])])
        slots = Slots.starting(self.in_order(node.free))
        closure = compile_node(node, slots)
        if type(node) is Quote and not node.parts:
            return self.given(closure([]))
        return self.calling(closure, node, len(slots) - len(node.free))

    def _named(self, node: Node) -> tuple[str, str]:
        """A formula for where a value is first needed, and a name for it from then on."""
        if (text := self.formula(node)).isidentifier():
            return text, text
        return f"({(name := self.temporary())} := {text})", name

    def _let(self, node: Let) -> str:
        bound = [
            f"({(name := self.variable(local))} := {self.formula(value)}) is {name}" for local, value in node.bindings
        ]
        return f"({' and '.join([*bound, self.formula(node.parts[-1])])})"

    def _switch(self, node: Switch) -> str:
        selector, *branches = node.parts
        if len(branches) == 2:
            return f"({self.formula(branches[1])} if {self.formula(selector)} else {self.formula(branches[0])})"
        if len(values := [each.value for each in branches if type(each) is Const]) == len(branches):
            return f"{self.given(values)}[{self.formula(selector)}]"
        if len(branches) > MOST_BRANCHES and Jump not in map(type, walk(node)):
            return self._by_roller(node)
        first, position = self._named(selector)

        def among(start: int, end: int) -> str:
            if end - start == 1:
                return self.formula(branches[start])
            middle = (start + end) // 2
            return f"({among(start, middle)} if {position} < {middle} else {among(middle, end)})"

        return f"({first} is {position} and {among(0, len(branches))})"

    def _results(self, node: Each, gather: str) -> str:
        """Applies `gather` to the Python list of a loop's items."""
        (first, source), item, body = self._named(node.parts[0]), self.variable(node.locals[0]), node.parts[1]
        items = f"{self.given(_paid_for)}(run, {source}, {self.given(1 + steps_of(body) // NODES_A_STEP)})"
        self.indent += 1
        result, kept = self.formula(body), ""
        self.indent -= 1
        if may_skip(body):
            name = self.temporary()
            result, kept = name, f" if ({name} := {result}) is not {self.given(SKIPPED)}"
        return f"({first} is {source} and {gather}[{result} for {item} in {items}{kept}]))"

    def _each(self, node: Each) -> str:
        return self._results(node, f"{self.given(_as_list)}(run, ")

    def call(self, node: Call) -> str:
        function = self.given(node.function)
        self.needs.found.append((node.function, self.needs.modifiers))
        if node.function.is_constant:
            return f"({self._by_roller(node)} if {function}.value is None else {function}.value)"
        return f"run.call({function}, {self.formulas(node.parts)}, {self.given(node.span)})"

    def _jump(self, node: Jump) -> str:
        self.needs.found.append((node.function, self.needs.modifiers))
        return f"run.states[{self.given(node.function)}][{self.formulas(node.parts)}]"

    def _apply(self, node: Apply) -> str:
        operation, parts = node.operation, node.parts
        if text := self._lookup(node) or self._checked(node) or self._over_items(node):
            return text
        if operation.cost or operation.can_fail or (is_truth(node) and may_be_undecided(node)):
            return f"{self.given(guarded(operation, node.span))}(run, {', '.join(map(self.formula, parts))})"
        if operation.function in _SPELLINGS:
            return _SPELLINGS[operation.function].format(*map(self.formula, parts))
        if operation is ADD_ALL and 1 < len(parts) <= _MOST_TERMS:
            return f"({' + '.join(map(self.formula, parts))})"
        if operation.function in (max, min) and len(parts) == 2:
            (left, first), (right, second) = map(self._named, parts)
            return f"({first} if {left} {'>=' if operation.function is max else '<='} {right} else {second})"
        if operation.name == "item":
            return f"{self.formula(parts[0])}[{operation.detail:d}]"
        if operation.name == "field":
            return f"{self.formula(parts[0])}[{self.given(operation.detail)}]"
        if operation.name == "in range" and (text := self._between(*parts)):
            return text
        if operation is IS_SKIPPED:
            return f"({self.formula(parts[0])} is {self.given(SKIPPED)})"
        return ("" if operation is TUPLE else self.given(operation.function)) + self.formulas(parts)

    def _between(self, number: Node, ends: Node) -> str | None:
        if type(ends) is Var and type(number) is Var:
            name, low, high = self.formula(number), *(f"{self.formula(ends)}[{n}]" for n in (0, 1))
            return f"(({low} is None or {low} <= {name}) and ({high} is None or {name} <= {high}))"
        written = (
            list(map(Const, ends.value)) if type(ends) is Const else ends.parts if is_operation(ends, "range") else ()
        )
        # Python skips the last operand if the first comparison fails, and with it any fault.
        if not written or can_fail(ends):
            return None
        is_open = [type(end) is Const and end.value is None for end in written]
        operands = [written[0], number, written[1]][is_open[0] : 3 - is_open[1]]
        return f"({' <= '.join(map(self.formula, operands))})" if len(operands) > 1 else None

    def _over_items(self, node: Apply) -> str | None:
        """Work on a few numbers, or on those that a loop has just paid for, is not charged."""
        operation, parts = node.operation, node.parts
        if operation is LIST and all(map(_is_number, parts)):
            return self.formulas(parts)
        if operation.function in (sum, any, all) and type(parts[0]) is Each:
            return self._results(parts[0], f"{self.given(operation.function)}(")
        if operation is TOTAL and type(parts[0]) is Var and parts[0].local.type == POOL:
            operation = Operation("sum", sum, cost=len)
        if operation.name == "has":
            return self._if_few(operation, node, "({0} in {1})", items=1, sought=0)
        if operation.name == "count of":
            return self._if_few(operation, node, "{0}.count({1})", items=0, sought=1)
        if operation.name == "count in" or operation.function in (sum, any, all):
            call = self.given(operation.function) + as_tuple(["{}"] * len(parts))
            return self._if_few(operation, node, call, items=0, sought=None)
        return None

    def _if_few(self, operation: Operation, node: Apply, spelling: str, items: int, sought: int | None) -> str:
        """`items` and `sought` are positions among the operands."""
        firsts, names = zip(*map(self._named, node.parts), strict=True)
        tests = [] if is_operation(node.parts[items], "list") else [f"len({names[items]}) < {_FEW_ITEMS}"]
        if sought is not None and not _is_number(node.parts[sought]):
            tests.append(f"type({names[sought]}) in {self.given(_SMALL_TYPES)}")
        if not tests:
            return spelling.format(*firsts)
        bound = [f"{first} is {name}" for first, name in zip(firsts, names, strict=True) if first != name]
        slowly = self.given(guarded(operation, node.span)) + as_tuple(["run", *names])
        return f"({spelling.format(*names)} if {' and '.join(bound + tests)} else {slowly})"

    def _lookup(self, node: Apply) -> str | None:
        """The arm of a `match`, or the row of a short table."""
        if not (varying := lookups.varying_operands(node)):
            return None
        slowly = self.given(lookups.remembered(node, varying))
        if varying > 1 or not (found := lookups.tabulated(node)):
            return slowly + self.formulas(node.parts[:varying])
        (first, key), (cuts, answers), answer = self._named(node.parts[0]), found, self.temporary()
        place = f"({first})" if cuts is None else f"[{self.given(bisect_right)}({self.given(cuts)}, {first})]"
        return f"({slowly}({key}) if ({answer} := {self.given(answers)}{place}) is None else {answer})"

    def _checked(self, node: Apply) -> str | None:
        """A product or quotient of short numbers, or a reading with no fault in it, needs no call to its operation."""
        if node.operation.name == "sound":
            (first, reading), slowly = self._named(node.parts[0]), self.given(guarded(node.operation, node.span))
            return f"({slowly}(run, {reading}) if type({first}) is {self.given(node.operation.detail)} else {reading})"
        if not node.operation.on_short:
            return None
        (left, first), (right, second) = map(self._named, node.parts)
        product, slowly = self.temporary(), self.given(guarded(node.operation, node.span))
        if node.operation.on_short is not operator.mul:
            are_tiny = f"({self.given(-_ONE_DIGIT)} < {left} < {self.given(_ONE_DIGIT)}) & (0 < {right})"
            quotient = _SPELLINGS[node.operation.on_short].format(first, second)
            return f"({quotient} if {are_tiny} else {slowly}(run, {first}, {second}))"
        is_tiny = f"{self.given(-_ONE_DIGIT)} < ({product} := {left} * {right}) < {self.given(_ONE_DIGIT)}"
        is_short = f"{is_tiny} or {self.given(-SHORT)} < {product} < {self.given(SHORT)}"
        return f"({product} if {is_short} else {slowly}(run, {first}, {second}))"


_FORMULAS: dict[type[Node], Callable[[Formulas, Any], str]] = {
    Apply: Formulas._apply,
    Switch: Formulas._switch,
    Let: Formulas._let,
    Each: Formulas._each,
    Call: Formulas.call,
    Jump: Formulas._jump,
}
