"""Compiles the IR to closures. Each takes a frame: the run, then the value of each variable."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import reduce
from operator import itemgetter
from typing import Any

from rulesc import limits
from rulesc.diagnostics import RulesError, error
from rulesc.ir import nodes
from rulesc.ir.builtins import OPERATORS
from rulesc.ir.effects import combine, variant
from rulesc.ir.graph import facts
from rulesc.ir.nodes import SHORT, Const, Function, Local, Node
from rulesc.ir.operations import ADD_ALL, TOTAL
from rulesc.roller.dice import rolling
from rulesc.roller.run import Run
from rulesc.values import SKIPPED, Unrolled, Value, extent

Frame = list[Any]
Closure = Callable[[Frame], Value]

NO_TRACE: deque[Any] = deque(maxlen=0)
_CALL_STEPS = 20
_FEW_TERMS = 6
_ADD = OPERATORS["+"].signatures[0].operation


class Slots(dict[Local, int]):
    """Where each variable of one function lives in its frame."""

    def __missing__(self, local: Local) -> int:
        self[local] = slot = len(self) + 1
        return slot

    @staticmethod
    def starting(parameters: Sequence[Local]) -> Slots:
        return Slots(zip(parameters, range(1, len(parameters) + 1), strict=True))


Code = tuple[Closure, list[None], int]
"""A function's body, the slots after its arguments, and its steps. A plain tuple unpacks faster than a named one."""


def steps_of(node: Node) -> int:
    """The nodes on the longest way through, with a loop's body counted once."""
    if type(node) is nodes.Switch:
        return 1 + steps_of(node.parts[0]) + max([steps_of(part) for part in node.parts[1:]])
    steps = 1
    for part in node.parts:
        steps += steps_of(part) if part.parts else 1
    return steps


def code_of(function: Function) -> Code:
    slots = Slots.starting(function.parameters) if function.parameters else Slots()
    body = compile_node(function.body, slots)
    spare = [None] * (len(slots) - len(function.parameters))
    function.code = code = body, spare, steps_of(function.body) + _CALL_STEPS
    return code


def too_deep() -> RulesError:
    hint = "a rule that calls itself needs a case in which it stops"
    return error("limit", f"rules call each other past the limit of {limits.CALL_DEPTH:,} deep", hint=hint)


def run_code(code: Code, arguments: Sequence[Value], run: Run) -> Value:
    body, spare, steps = code
    run.steps_left -= steps
    if run.steps_left < 0:
        run.out_of_steps()
    if run.depth >= limits.CALL_DEPTH:
        raise too_deep()
    run.depth += 1
    try:
        return body([run, *arguments, *spare])
    finally:
        run.depth -= 1


def invoke(run: Run, function: Function, arguments: Sequence[Value]) -> Value:
    target = variant(function, run.modifiers) if run.modifiers and function.effects else function
    code = target.code or code_of(target)
    if not function.is_traced:
        return run_code(code, arguments, run)
    run.trace.append((function, arguments))
    result = run_code(code, arguments, run)
    run.trace.append((None, result))
    return result


def _recall(run: Run, function: Function, arguments: Sequence[Value]) -> Value:
    if run.memo is None or facts(function).is_random:
        return invoke(run, function, arguments)
    key = (function, run.modifiers, arguments)
    if (result := run.memo.get(key)) is None:
        result = run.memo[key] = invoke(run, function, arguments)
    return result


def _constant(run: Run, function: Function, arguments: Sequence[Value]) -> Value:
    if function.value is None:
        outer = run.modifiers, run.trace, run.dice_left
        run.modifiers, run.trace = (), NO_TRACE
        try:
            value = invoke(run, function, ())
            if run.dice_left != outer[2]:
                raise error("dice-not-allowed", f"`{function.name}` is a constant, but a modifier in it rolls dice")
        finally:
            run.modifiers, run.trace, run.dice_left = outer
        function.value = value
    return function.value


def compile_node(node: Node, slots: Slots) -> Closure:
    return _COMPILERS[type(node)](node, slots)


def _const(node: Const, slots: Slots) -> Closure:
    value = node.value
    return lambda frame: value


def _var(node: nodes.Var, slots: Slots) -> Closure:
    slot = slots[node.local]
    return lambda frame: frame[slot]


def compile_all(parts: Sequence[Node], slots: Slots) -> Callable[[Frame], tuple[Value, ...]]:
    """A closure that gives the values of several nodes."""
    variables = [slots[part.local] for part in parts if type(part) is nodes.Var]
    if len(variables) == len(parts) > 1:
        return itemgetter(*variables)
    if not parts:
        return lambda frame: ()
    closures = [compile_node(part, slots) for part in parts]
    if len(closures) == 1:
        (only,) = closures
        return lambda frame: (only(frame),)
    if len(closures) == 2:
        first, second = closures
        return lambda frame: (first(frame), second(frame))
    if len(closures) == 3:
        first, second, third = closures
        return lambda frame: (first(frame), second(frame), third(frame))
    if len(closures) == 4:
        first, second, third, fourth = closures
        return lambda frame: (first(frame), second(frame), third(frame), fourth(frame))
    return lambda frame: tuple([closure(frame) for closure in closures])


def _is_rolled_total(node: Node) -> bool:
    return type(node) is nodes.Apply and node.operation is TOTAL and type(node.parts[0]) is nodes.Roll


def _apply(node: nodes.Apply, slots: Slots) -> Closure:
    operation, parts = node.operation, node.parts
    if _is_rolled_total(node):
        return _roll(parts[0], slots, 0)
    if operation is _ADD and type(bonus := parts[1]) is Const and _is_rolled_total(parts[0]):
        return _roll(parts[0].parts[0], slots, bonus.value)
    if operation is ADD_ALL and 1 < len(parts) < _FEW_TERMS:
        return compile_node(reduce(lambda left, right: nodes.Apply(_ADD, [left, right]), parts), slots)
    if operation.on_short and not node.note:
        return _arithmetic(node, slots, operation.on_short)
    if operation.can_fail and not operation.cost and not node.note and len(parts) == 1:
        return _guarded_one(node, slots)
    if operation.cost or operation.can_fail or node.note or not 0 < len(parts) < 3:
        return _guarded(node, slots)
    function = operation.function
    if len(parts) == 1 and type(parts[0]) is nodes.Var:
        slot = slots[parts[0].local]
        return lambda frame: function(frame[slot])
    if len(parts) == 1:
        operand = compile_node(parts[0], slots)
        return lambda frame: function(operand(frame))
    left, right = parts
    if type(left) is nodes.Var and type(right) is Const:
        slot, value = slots[left.local], right.value
        return lambda frame: function(frame[slot], value)
    if type(left) is nodes.Var and type(right) is nodes.Var:
        slot, other = slots[left.local], slots[right.local]
        return lambda frame: function(frame[slot], frame[other])
    first = compile_node(left, slots)
    if type(right) is Const:
        value = right.value
        return lambda frame: function(first(frame), value)
    if type(right) is nodes.Var:
        slot = slots[right.local]
        return lambda frame: function(first(frame), frame[slot])
    second = compile_node(right, slots)
    return lambda frame: function(first(frame), second(frame))


def _guarded_one(node: nodes.Apply, slots: Slots) -> Closure:
    operand, function, span = compile_node(node.parts[0], slots), node.operation.function, node.span

    def evaluate(frame: Frame) -> Value:
        try:
            return function(operand(frame))
        except RulesError as fault:
            raise fault.at(span) from None

    return evaluate


def _arithmetic(node: nodes.Apply, slots: Slots, on_short: Callable[[int, int], Value]) -> Closure:
    left, right = compile_node(node.parts[0], slots), compile_node(node.parts[1], slots)

    def evaluate(frame: Frame) -> Value:
        a, b = left(frame), right(frame)
        if b and -SHORT < a < SHORT and -SHORT < b < SHORT:
            return on_short(a, b)
        return _guarded(node, slots, lambda frame: (a, b))(frame)

    return evaluate


def _guarded(node: nodes.Apply, slots: Slots, given: Callable[[Frame], tuple[Value, ...]] | None = None) -> Closure:
    operands, function, cost = given or compile_all(node.parts, slots), node.operation.function, node.operation.cost
    span, note = node.span, node.note

    def evaluate(frame: Frame) -> Value:
        values = operands(frame)
        try:
            if cost:
                frame[0].spend(cost(*values))
            result = function(*values)
        except RulesError as fault:
            raise fault.at(span) from None
        if note:
            frame[0].trace.append((note, values, result))
        return result

    return evaluate


def switching(selector: Node, written: Sequence[Node], branches: Sequence[Closure], slots: Slots) -> Closure:
    """Takes the branch that a selector picks. `written` are the nodes that the branches were compiled from."""
    pick = compile_node(selector, slots)
    if len(branches) != 2:
        return lambda frame: branches[pick(frame)](frame)
    otherwise, then = branches
    if type(written[1]) is Const:
        value = written[1].value
        return lambda frame: value if pick(frame) else otherwise(frame)
    return lambda frame: then(frame) if pick(frame) else otherwise(frame)


def _switch(node: nodes.Switch, slots: Slots) -> Closure:
    return switching(node.parts[0], node.parts[1:], [compile_node(part, slots) for part in node.parts[1:]], slots)


def _let(node: nodes.Let, slots: Slots) -> Closure:
    bindings = [(compile_node(value, slots), slots[local]) for local, value in node.bindings]
    body = compile_node(node.parts[-1], slots)

    def evaluate(frame: Frame) -> Value:
        for value, slot in bindings:
            frame[slot] = value(frame)
        return body(frame)

    return evaluate


def _each(node: nodes.Each, slots: Slots) -> Closure:
    slot, steps, span = slots[node.locals[0]], 3 + steps_of(node.parts[1]), node.span
    source, body = [compile_node(part, slots) for part in node.parts]

    def evaluate(frame: Frame) -> Value:
        run, results = frame[0], []
        try:
            for item in source(frame):
                frame[slot] = item
                result = body(frame)
                run.spend(steps + extent(result))
                if result is not SKIPPED:
                    results.append(result)
        except RulesError as fault:
            raise fault.at(span) from None
        return tuple(results)

    return evaluate


def _call(node: nodes.Call | nodes.Ask, slots: Slots) -> Closure:
    function, arguments, span = node.function, compile_all(node.parts, slots), node.span
    enter = _measure if isinstance(node, nodes.Ask) else _constant if function.is_constant else _recall

    def evaluate(frame: Frame) -> Value:
        try:
            return enter(frame[0], function, arguments(frame))
        except RulesError as fault:
            raise fault.at(span) from None

    return evaluate


def _measure(run: Run, function: Function, arguments: Sequence[Value]) -> Value:
    return run.measure(function, arguments)


def _roll(node: Node, slots: Slots, bonus: int | None = None) -> Closure:
    if type(fixed := node.parts[0]) is Const:
        return rolling(fixed.value, bonus, node.span)
    throw, span = compile_node(node.parts[0], slots), node.span
    return lambda frame: rolling(throw(frame), bonus, span)(frame)


def _quote(node: nodes.Quote, slots: Slots) -> Closure:
    wording, function, captured = node.wording, node.function, compile_all(node.parts, slots)
    if not node.parts:
        return _const(Const(Unrolled(wording, function, ())), slots)
    return lambda frame: Unrolled(wording, function, captured(frame))


def _force(node: nodes.Force, slots: Slots) -> Closure:
    operand = compile_node(node.parts[0], slots)

    def evaluate(frame: Frame) -> Value:
        dice = operand(frame)
        return invoke(frame[0], dice.function, dice.captured)

    return evaluate


def _under(node: nodes.Under, slots: Slots) -> Closure:
    modifiers, body = [compile_node(part, slots) for part in node.parts]
    only = node.only

    def evaluate(frame: Frame) -> Value:
        run = frame[0]
        outer = run.modifiers
        run.modifiers = combine(outer, modifiers(frame), only)
        try:
            run.spend(len(run.modifiers))
            return body(frame)
        finally:
            run.modifiers = outer

    return evaluate


_COMPILERS: dict[type[Node], Callable[[Any, Slots], Closure]] = {
    nodes.Const: _const,
    nodes.Var: _var,
    nodes.Apply: _apply,
    nodes.Switch: _switch,
    nodes.Let: _let,
    nodes.Each: _each,
    nodes.Call: _call,
    nodes.Ask: _call,
    nodes.Roll: _roll,
    nodes.Quote: _quote,
    nodes.Force: _force,
    nodes.Under: _under,
}
