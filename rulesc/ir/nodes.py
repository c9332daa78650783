"""The nodes of the IR. Operands are evaluated from left to right, and only `Roll` and `Force` throw dice."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

from rulesc.diagnostics import RulesError
from rulesc.source import NOWHERE, Span
from rulesc.types import UNKNOWN, Type
from rulesc.values import Value

# Numbers this short all cost the same to work with, and no one operation takes them past a limit.
SHORT = 1 << 200


class Local:
    """A variable. Two with one name are still two variables."""

    __slots__ = ("is_read", "name", "type")

    def __init__(self, name: str = "", type_: Type = UNKNOWN) -> None:
        self.name = name
        self.type = type_
        self.is_read = False


class Operation:
    """A pure function of values."""

    __slots__ = ("can_fail", "cost", "detail", "function", "name", "on_short")

    def __init__(
        self,
        name: str,
        function: Callable[..., Value],
        can_fail: bool = False,
        cost: Callable[..., int] | None = None,
        detail: Any = None,
        on_short: Callable[[int, int], int] | None = None,
    ) -> None:
        self.name = name
        self.function = function
        self.can_fail = can_fail
        self.cost = cost
        """The steps that it takes for given operands, where that can be more than a few."""
        self.detail = detail
        """What an operation that was made for one place was made from, for analysis to read."""
        self.on_short = on_short
        """The same with no checks, for two whole numbers within SHORT of zero, the second not zero."""


_NO_VARIABLES: frozenset[Local] = frozenset()


class Node:
    """`locals[i]`, where a node has locals, can be read in the parts after `parts[i]`."""

    parts: Sequence[Node] = ()
    locals: Sequence[Local] = ()
    span = NOWHERE
    _free: frozenset[Local] | None = None
    is_random: bool | None = None
    """Filled in by `graph.is_random`."""

    @property
    def free(self) -> frozenset[Local]:
        """The variables that it reads and does not bind."""
        if self._free is None:
            free = _NO_VARIABLES.union(*[part._free or part.free for part in self.parts])
            self._free = free.difference(self.locals) if self.locals else free
        return self._free

    def rebuilt(self, parts: Sequence[Node]) -> Self:
        """The same node around other parts."""
        return self if parts == self.parts or not self.parts else self._copied(parts)

    def _copied(self, parts: Sequence[Node]) -> Self:
        node = object.__new__(type(self))
        node.__dict__.update(self.__dict__, parts=parts, _free=None, is_random=None)
        return node


class Const(Node):
    _free = frozenset()
    is_random = False

    def __init__(self, value: Value) -> None:
        self.value = value


class Var(Node):
    is_random = False

    def __init__(self, local: Local) -> None:
        self.local = local
        self._free = frozenset((local,))


Note = Callable[[Sequence[Value], Value], list[str]]


class Apply(Node):
    """An operation on its parts. A `note` turns the operands and result into lines of the trace."""

    def __init__(
        self, operation: Operation, parts: Sequence[Node], span: Span = NOWHERE, note: Note | None = None
    ) -> None:
        self.operation = operation
        self.parts = parts
        self.span = span
        self.note = note


class Switch(Node):
    """Evaluates the one branch whose position the selector gives. False is 0 and true is 1."""

    def __init__(self, selector: Node, branches: Sequence[Node]) -> None:
        self.parts = [selector, *branches]


class Let(Node):
    """Binds each value in turn, then evaluates the last part."""

    def __init__(self, bindings: Sequence[tuple[Local, Node]], body: Node) -> None:
        self.locals = [local for local, _ in bindings]
        self.parts = [*[value for _, value in bindings], body]

    @property
    def bindings(self) -> list[tuple[Local, Node]]:
        return list(zip(self.locals, self.parts, strict=False))


class Each(Node):
    """The list of the body's values for each item of a list, without those that are SKIPPED."""

    def __init__(self, local: Local, source: Node, body: Node, span: Span = NOWHERE) -> None:
        self.locals = [local]
        self.parts = [source, body]
        self.span = span


class Call(Node):
    """Calls a function, as the modifiers in force change it."""

    def __init__(self, function: Function, parts: Sequence[Node], span: Span = NOWHERE) -> None:
        self.function = function
        self.parts = parts
        self.span = span


class Roll(Node):
    """Rolls the `Throw` that its part gives, and gives the pool."""

    def __init__(self, throw: Node, span: Span) -> None:
        self.parts = [throw]
        self.span = span


class Quote(Node):
    """A call not yet made: a `dice` value."""

    def __init__(self, wording: str, function: Function, parts: Sequence[Node]) -> None:
        self.wording = (wording, *[local.name for local in function.parameters])
        self.function = function
        self.parts = parts


class Force(Node):
    """Rolls a `dice` value, and gives a pool or a whole number."""

    def __init__(self, dice: Node, span: Span) -> None:
        self.parts = [dice]
        self.span = span


class Under(Node):
    """Evaluates the body with more modifiers in force, or with `only` those."""

    def __init__(self, modifiers: Node, body: Node, only: bool, span: Span) -> None:
        self.span = span
        self.parts = [modifiers, body]
        self.only = only


class Ask(Node):
    """The exact distribution of a call, as a value. It throws no dice."""

    def __init__(self, function: Function, parts: Sequence[Node], span: Span) -> None:
        self.function = function
        self.parts = parts
        self.span = span


class Function:
    """A rule, a table, or a piece of one that is evaluated on its own."""

    is_traced = False
    is_constant = False
    """It takes nothing, sees no modifiers and is worked out once."""
    effects: Mapping[str, list[Any]] = {}
    """By modifier, the effects that aim at it."""
    defaults: Mapping[int, Value] = {}
    """By position, the arguments too usual to show in a trace. Dice are given by their wording, in a tuple."""

    # Filled in when they are first needed.
    facts: Any = None
    variants: dict[Any, Function] | None = None
    code: Any = None
    plans: dict[Any, Any] | None = None
    value: Value = None

    def __init__(self, name: str, parameters: Sequence[Local], body: Node, span: Span = NOWHERE) -> None:
        self.name = name
        self.parameters = parameters
        self.body = body
        self.span = span


def apply(operation: Operation, parts: Sequence[Node], span: Span = NOWHERE) -> Node:
    """An operation, worked out at once where that is cheap. A fault waits, as its branch may never be taken."""
    values = []
    for part in parts:
        if type(part) is not Const:
            return Apply(operation, parts, span)
        values.append(part.value)
    try:
        if not operation.cost or operation.cost(*values) < 200:
            return Const(operation.function(*values))
    except RulesError:
        pass
    return Apply(operation, parts, span)


def choose(condition: Node, then: Node, otherwise: Node) -> Node:
    return Switch(condition, [otherwise, then])


def let(bindings: Sequence[tuple[Local, Node]], body: Node) -> Node:
    return Let(bindings, body) if bindings else body


def lift(body: Node, span: Span = NOWHERE) -> tuple[Function, list[Node]]:
    """A function that evaluates `body`, and the arguments to call it with."""
    read = list(dict.fromkeys(node.local for node in walk(body) if type(node) is Var and node.local in body.free))
    return Function("", read, body, span), [Var(local) for local in read]


def walk(root: Node) -> Iterator[Node]:
    """Every node of a tree, each before its parts."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        if node.parts:
            waiting += node.parts[::-1]


def substitute(node: Node, values: Mapping[Local, Node]) -> Node:
    """A copy in which variables are replaced, and which binds variables of its own."""
    if type(node) is Var:
        # A value that is put in two places must not bind the same variables in both, as one may lie in the other.
        return substitute(value, {}) if (value := values.get(node.local, node)).parts else value
    if not node.parts:
        return node
    if not node.locals:
        return node.rebuilt([substitute(part, values) for part in node.parts])
    fresh = [Local(local.name, local.type) for local in node.locals]
    values = {**values, **{old: Var(new) for old, new in zip(node.locals, fresh, strict=True)}}
    copy = node._copied([substitute(part, values) for part in node.parts])
    copy.locals = fresh
    return copy


def is_operation(node: Node, *names: str) -> bool:
    return type(node) is Apply and node.operation.name in names
