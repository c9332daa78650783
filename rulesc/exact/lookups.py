"""Works out ahead where the arm of a `match`, or the row of a table, can change."""

from collections.abc import Callable
from functools import lru_cache, partial
from math import ceil, floor
from typing import Any

from rulesc.diagnostics import RulesError
from rulesc.exact.budget import guarded
from rulesc.ir.nodes import Apply, Const, Operation
from rulesc.values import Range, Value

_KEYS_KEPT = 256
_MOST_TABULATED = 40


def cuts_of(node: Apply, position: int) -> list[int] | None:
    """The whole numbers at which an operand starts or stops fitting a pattern, if all patterns are written out."""
    name = node.operation.name
    if name == "row":
        patterns = [each for cells in node.operation.detail.keys for each in cells[position].ranges]
    elif name in ("arm", "in range") and not position and len(_constants(node, 1)) == len(node.parts) - 1:
        patterns = _constants(node, 1)
    else:
        return None
    return sorted({start for pattern in patterns for start in _starts(pattern)})


def _starts(pattern: Value) -> list[int]:
    """The lowest whole number that fits a pattern, and the lowest above it that does not."""
    if not isinstance(pattern, Range):
        return _starts(Range(pattern, pattern)) if hasattr(pattern, "denominator") else []
    low, high = pattern
    return ([] if low is None else [ceil(low)]) + ([] if high is None else [floor(high) + 1])


def _constants(node: Apply, start: int) -> list[Value]:
    return [part.value for part in node.parts[start:] if type(part) is Const]


def varying_operands(node: Apply) -> int:
    """How many operands a lookup takes besides its patterns. None, unless its answers are worth keeping."""
    if node.operation.name == "arm":
        return int(len(_constants(node, 1)) == len(node.parts) - 1)
    return len(node.parts) if node.operation.name == "row" and len(node.operation.detail.keys) <= _KEYS_KEPT else 0


def remembered(node: Apply, varying: int) -> Callable[..., Value]:
    """A lookup that takes only its first operands, and is made once for each key."""
    find = partial(guarded(Operation("", node.operation.function), node.span), None)
    constants = _constants(node, varying)
    return lru_cache(_KEYS_KEPT)(lambda *keys: find(*keys, *constants))


def tabulated(node: Apply) -> tuple[list[int] | None, Any] | None:
    """Cuts and the answer between each two, or no cuts and a function of the member. `None` stands for a fault."""
    constants, detail = _constants(node, 1), node.operation.detail

    def answer(key: Value) -> int | None:
        try:
            return int(node.operation.function(key, *constants))
        except RulesError:
            return None

    subject = detail.subject if node.operation.name == "arm" else None
    if subject and 0 < len(detail.members) <= _MOST_TABULATED and subject.kind == "enum":
        return None, {member: answer(member) for member in detail.members}.get
    is_whole = subject.kind == "int" if subject else detail.is_by_number
    if is_whole and (cuts := cuts_of(node, 0)) and len(cuts) <= _MOST_TABULATED:
        return cuts, list(map(answer, [cuts[0] - 1, *cuts]))
    return None
