"""Sums, written-out lists and tuples in the IR, seen as their terms."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import islice
from operator import floordiv, itemgetter

from rulesc.ir.builtins import FUNCTIONS, OPERATORS
from rulesc.ir.dice import DiceTerm
from rulesc.ir.nodes import Apply, Const, Let, Local, Node, Operation, Switch, Var, apply, is_operation, let, walk
from rulesc.source import NOWHERE, Span
from rulesc.types import POOL, Type
from rulesc.values import SKIPPED

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
# With the roll on the left: whether its answer changes on reaching the other side, and on passing it.
CHANGES = {">=": (0,), "<": (0,), ">": (1,), "<=": (1,), "==": (0, 1), "!=": (0, 1)}
MIRRORED = {">=": "<=", "<": ">", ">": "<", "<=": ">="}
SUBTRACT = OPERATORS["-"].signatures[0].operation
ONE_DIE_EACH = DiceTerm(keeps_all=True, explodes=False)
"""The term of a pool with just as many dice as its first operand says."""
DIVIDE_DOWN = Operation("divide down", floordiv)
IS_SOME = Operation("is some", bool)
TUPLE = Operation("tuple", lambda *values: values)
_WHOLE = ("total", "divide down", "whole mod", "size", "count in", "count of", "floor", "ceil", "round")
IN_RANGE = OPERATORS["in"].signatures[0].operation
NOT = OPERATORS["not"].signatures[0].operation
NEGATE = OPERATORS["sign -"].signatures[0].operation


def is_collection(type_: Type) -> bool:
    return type_ == POOL or type_.kind == "list"


def holds_whole_numbers(type_: Type) -> bool:
    return type_ == POOL or (type_.kind == "list" and type_.item.kind == "int")


def is_var(node: Node, local: Local) -> bool:
    return type(node) is Var and node.local is local


def flat_let(bindings: list[tuple[Local, Node]], body: Node) -> Node:
    """As `let`, with a body's own bindings joined to these."""
    return Let(bindings + body.bindings, body.parts[-1]) if type(body) is Let else let(bindings, body)


def is_whole_sum(node: Node) -> bool:
    return type(node) is Apply and node.operation.name in ("add", "subtract") and not node.operation.cost


def is_addition(node: Node) -> bool:
    return is_whole_sum(node) and is_operation(node, "add")


def is_whole(node: Node) -> bool:
    """Whether a node plainly gives a whole number."""
    if type(node) is Apply:
        return is_whole_sum(node) or bool(node.operation.on_short) or node.operation.name in _WHOLE
    return type(node.value) is int if type(node) is Const else type(node) is Var and node.local.type.kind == "int"


def may_be_undecided(node: Node) -> bool:
    """Whether a node reads a fraction. That may be an estimate, and comparing one can fail."""

    def holds_fractions(type_: Type) -> bool:
        return type_.kind == "num" or any(map(holds_fractions, type_.parts))

    return any(holds_fractions(local.type) for local in node.free)


def is_truth(node: Node) -> bool:
    return is_operation(node, *COMPARISONS, "not", "in range", "has", "any", "all")


def adds_once(node: Node, local: Local) -> bool:
    """Whether a node is a variable plus something that does not depend on it."""
    if type(node) is Var:
        return node.local is local
    readers = [part for part in node.parts if local in part.free]
    if not is_whole_sum(node) or len(readers) != 1 or (is_operation(node, "subtract") and readers[0] is node.parts[1]):
        return False
    return adds_once(readers[0], local)


def terms_of(node: Node) -> list[Node]:
    if not is_whole_sum(node):
        return [node]
    if is_operation(node, "subtract"):
        return [*terms_of(node.parts[0]), *[apply(NEGATE, [term]) for term in terms_of(node.parts[1])]]
    return [term for part in node.parts for term in terms_of(part)]


def is_plain_list(node: Node) -> bool:
    """A list of several items, none of which a filter can leave out."""
    return (
        is_operation(node, "list")
        and len(node.parts) > 1
        and not any(type(part) in (Switch, Let) for part in node.parts)
    )


def parts_always_reached(node: Node) -> Sequence[Node]:
    """The parts that are worked out exactly once whenever the node is."""
    return node.parts if type(node) in (Apply, Let) else node.parts[:1]


def always_reaches(node: Node, wanted: Node) -> bool:
    return node is wanted or any(always_reaches(part, wanted) for part in parts_always_reached(node))


def ends_of(node: Node) -> list[Node]:
    """The expressions that can be a node's result, past its branches and names."""
    if type(node) is not Switch and type(node) is not Let:
        return [node]
    return [end for part in node.parts[_first_end(node) :] for end in ends_of(part)]


def at_ends(
    node: Node, change: Callable[[Node], Node | None], stops_at: Callable[[Node], bool] = lambda part: False
) -> Node | None:
    """Changes each of those, unless one cannot be. A test or named value for which `stops_at` holds makes an end."""
    if type(node) not in (Switch, Let) or any(map(stops_at, node.parts[: (first := _first_end(node))])):
        return change(node)
    ends = [found for part in node.parts[first:] if (found := at_ends(part, change, stops_at))]
    return node.rebuilt([*node.parts[:first], *ends]) if first + len(ends) == len(node.parts) else None


def _first_end(node: Node) -> int:
    return 1 if type(node) is Switch else len(node.parts) - 1


def may_skip(item: Node) -> bool:
    """Whether a filter can leave a loop's item out."""
    if type(item) is Let or type(item) is Switch:
        return any(map(may_skip, item.parts[1:]))
    return type(item) is Const and item.value is SKIPPED


def builtin(name: str, operand: Node, span: Span = NOWHERE) -> Apply:
    return Apply(FUNCTIONS[name].signatures[0].operation, [operand], span)


def count_edges(test: Node) -> list[int]:
    """Where a count's comparison with a written number changes its answer."""
    match test:
        case Apply(parts=[_, Const(value=number)]) if test.operation.name in CHANGES and type(number) is int:
            return [max(1, number + is_past) for is_past in CHANGES[test.operation.name]]
    return []


def item_of(whole: Local | Node, position: int) -> Node:
    operand = Var(whole) if isinstance(whole, Local) else whole
    return Apply(_item(position), [operand])


@cache
def _item(position: int) -> Operation:
    """One operation for each position, so that expressions which pick alike are seen to be alike."""
    return Operation("item", itemgetter(position), detail=position)


def size_up_to(node: Node, most: int) -> int:
    """How many nodes a tree has, or one more than `most` if it has more."""
    return len(list(islice(walk(node), most + 1)))


def replaced(node: Node, local: Local, replacements: Mapping[Node, Node]) -> Node:
    """A node with others in place of some parts that read a variable."""
    if node in replacements or local not in node.free:
        return replacements.get(node, node)
    return node.rebuilt([replaced(part, local, replacements) for part in node.parts])
