"""Bounds on a number that hold however the dice fall, found without working out any odds."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from rulesc.diagnostics import RulesError
from rulesc.ir.graph import facts
from rulesc.ir.nodes import Apply, Call, Const, Each, Let, Local, Node, Roll, Switch, Var, is_operation
from rulesc.values import Pool, Range, Value

ANY = Range()
_COUNT = Range(0, None)
_MOST_STEPS = 20_000
# Reading every arm above each arm would be quadratic, and passing over one only loosens the bounds.
_MOST_ARMS_MISSED = 12


class Items(NamedTuple):
    """Stands for each die or item of a variable."""

    local: Local


Known = Mapping[Local | Items, Range]
"""Bounds on variables. Any other variable is bounded by its type."""


def hull(ranges: Sequence[Range]) -> Range:
    lows, highs = zip(*ranges, strict=True)
    return Range(None if None in lows else min(lows), None if None in highs else max(highs))


def is_inside(inner: Range, outer: Range) -> bool:
    return inner.overlap(outer) == inner


def _add(*ranges: Range) -> Range:
    return Range(*[None if None in ends else sum(ends) for ends in zip(*ranges, strict=True)])


def _negate(ends: Range) -> Range:
    return Range(*[None if end is None else -end for end in reversed(ends)])


def _subtract(left: Range, right: Range) -> Range:
    return _add(left, _negate(right))


def _multiply(left: Range, right: Range) -> Range:
    if None not in left and None not in right:
        corners = [a * b for a in left for b in right]
        return Range(min(corners), max(corners)) if max(map(abs, corners)) < 10**100 else ANY
    if left.low is not None and right.low is not None and left.low >= 0 and right.low >= 0:
        return Range(left.low * right.low, None) if left.low * right.low < 10**100 else ANY
    for fixed, other in ((left, right), (right, left)):
        if fixed.low == fixed.high and fixed.low is not None and abs(fixed.low) < 10**6:
            scaled = Range(*[None if end is None else end * abs(fixed.low) for end in other])
            return scaled if fixed.low >= 0 else _negate(scaled)
    return ANY


def _divide(top: Range, bottom: Range) -> Range:
    if None in bottom or bottom.holds(0):
        return ANY
    return _multiply(top, Range(Fraction(1) / bottom.high, Fraction(1) / bottom.low))


def _each_end(function: Callable[[Value], Value]) -> Callable[[Range], Range]:
    return lambda ends: Range(*[None if end is None else function(end) for end in ends])


def _highest(*ranges: Range) -> Range:
    return Range(max([low for low, _ in ranges if low is not None], default=None), hull(ranges).high)


def _lowest(*ranges: Range) -> Range:
    return _negate(_highest(*map(_negate, ranges)))


_RULES: dict[str, Callable[..., Range]] = {
    "total": lambda ends: ends,
    "as pool": lambda ends: ends,
    "present": lambda ends: ends,
    "pool": _add,
    "add": _add,
    "subtract": _subtract,
    "negate": _negate,
    "multiply": _multiply,
    "divide": _divide,
    "divide down": lambda top, bottom: _each_end(math.floor)(_divide(top, bottom)),
    "whole mod": lambda top, bottom: ANY if None in bottom or bottom.low < 1 else Range(0, bottom.high - 1),
    "floor": _each_end(math.floor),
    "ceil": _each_end(math.ceil),
    "round": _each_end(lambda end: math.floor(end + Fraction(1, 2))),
    "abs": lambda ends: _highest(ends, _negate(ends), Range(0, 0)),
    "max of several": _highest,
    "min of several": _lowest,
}
_COUNTS = ("count in", "count of", "size", "size of map", "largest_set", "longest_run")
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def _passing(own: Range, test: str, other: Range, is_whole: bool) -> Range | None:
    """The part of `own` that can pass a comparison with something in `other`, if any can."""
    if test[0] == "<":
        mirrored = _passing(_negate(own), _MIRRORED[test], _negate(other), is_whole)
        return mirrored and _negate(mirrored)
    if test == "!=":
        if other.low is None or other.low != other.high:
            return own
        parts = [part for side in "<>" if (part := _passing(own, side, other, is_whole))]
        return hull(parts) if parts else None
    if test == ">" and other.low is not None:
        if own.high is not None and own.high <= other.low:
            return None
        other = Range(math.floor(other.low) + 1 if is_whole else other.low, None)
    part = own.overlap(other if test == "==" else Range(other.low, None))
    return None if part.is_empty else part


def _either(ways: Sequence[Known | None]) -> Known | None:
    """What is known after taking any one of several ways, where None is a way that cannot be taken."""
    taken = [way for way in ways if way is not None]
    if not taken:
        return None
    return {key: hull([way[key] for way in taken]) for key in taken[0] if all(key in way for way in taken)}


class _Reader:
    """Reads one expression. Calls can multiply its size, so after a while the answer is that anything is possible."""

    def __init__(self, depth: int = 3) -> None:
        self.depth = depth
        self.steps_left = _MOST_STEPS

    def _is_spent(self) -> bool:
        self.steps_left -= 1
        return self.steps_left < 0

    def number(self, node: Node, known: Known) -> Range:
        if self._is_spent():
            return ANY
        match node:
            case Const(value=value):
                number = sum(value) if isinstance(value, Pool) else value
                return Range(number, number) if isinstance(number, int | Fraction) else ANY
            case Var(local=local):
                return known.get(local, local.type.bounds)
            case Roll():
                return _multiply(*self._dice(node, known))
            case Apply():
                return self._of_operation(node, known)
        return self._of_results(node, known, self.number)

    def _of_operation(self, node: Apply, known: Known) -> Range:
        name = node.operation.name
        if name in _RULES:
            return _RULES[name](*[self.number(part, known) for part in node.parts])
        if name == "within":
            passed = self.number(node.parts[0], known).overlap(node.operation.detail)
            return ANY if passed.is_empty else passed
        if name in ("min", "max", "nth"):
            return self.items(node.parts[0], known)
        if name == "sum":
            return _multiply(self._size(node.parts[0], known), self.items(node.parts[0], known))
        return Range(0, self._size(node.parts[0], known).high) if name in _COUNTS else ANY

    def _size(self, node: Node, known: Known) -> Range:
        return self._dice(node, known)[0] if type(node) is Roll else _COUNT

    def items(self, node: Node, known: Known) -> Range:
        """Bounds on each die of a pool, or each item of a list."""
        if self._is_spent():
            return ANY
        match node:
            case Const(value=tuple(values)) if values and all(type(each) is int for each in values):
                return Range(min(values), max(values))
            case Var(local=local):
                return known.get(Items(local), local.type.item.bounds if local.type.kind == "list" else ANY)
            case Roll():
                return self._dice(node, known)[1]
            case Each():
                return self.number(node.parts[1], {**known, node.locals[0]: self.items(node.parts[0], known)})
        if is_operation(node, "highest", "lowest", "keep"):
            return self.items(node.parts[0], known)
        if is_operation(node, "numbers"):
            return self._range(node.parts[0], known)
        if is_operation(node, "pool", "list") and node.parts:
            read = self.items if is_operation(node, "pool") else self.number
            return hull([read(part, known) for part in node.parts])
        return self._of_results(node, known, self.items)

    def _range(self, node: Node, known: Known) -> Range:
        """Bounds on the numbers that a range holds."""
        if type(node) is Const and isinstance(node.value, Range) and not node.value.is_empty:
            return node.value
        if not is_operation(node, "range"):
            return ANY
        ends = Range(self.number(node.parts[0], known).low, self.number(node.parts[1], known).high)
        return ANY if ends.is_empty else ends

    def _dice(self, roll: Roll, known: Known) -> tuple[Range, Range]:
        """Bounds on how many dice a roll keeps, and on each of them."""
        (term,) = roll.parts
        if type(term) is Const:
            throw = other = term.value
            ends = [Range(count, count) for _, count in throw.selections]
        elif type(term) is Apply and term.operation.name == "throw":
            # Two trial throws show which numbers of the term vary. They come as count, die, then selections.
            ends = [self.number(part, known) for part in term.parts]
            try:
                throw, other = (
                    term.operation.function(*[low if low == high and type(low) is int else trial for low, high in ends])
                    for trial in (2, 3)
                )
            except RulesError:
                return _COUNT, ANY
        else:
            return _COUNT, ANY
        counts = [_highest(each, Range(0, 0)) for each in ends[len(ends) - len(throw.selections) :]]
        size = Range(throw.number, throw.number) if throw.number == other.number else _highest(ends[0], Range(0, 0))
        if throw.die.adds_dice:
            size = _multiply(size, Range(1, 2 if throw.die.explode.mode == "!o" else None))
        for (mode, _), count in zip(throw.selections, counts, strict=True):
            size = _lowest(size, count) if mode[0] == "k" else _highest(_subtract(size, count), Range(0, 0))
        if throw.die is other.die:
            return size, throw.die.bounds()
        has_sides = throw.die.is_plain and throw.die.name == "2"
        return size, Range(1, _highest(ends[-1 - len(counts)], Range(1, 1)).high) if has_sides else ANY

    def _of_results(self, node: Node, known: Known, read: Callable[[Node, Known], Range]) -> Range:
        return hull([read(*result) for result in self._results(node, known)] or [ANY])

    def _results(self, node: Node, known: Known) -> Iterator[tuple[Node, Known]]:
        """The expressions that can give the value of a branching, a block or a call."""
        if type(node) is Switch:
            for branch, inner in zip(node.parts[1:], self.branches(node, known), strict=True):
                if inner is not None:
                    yield branch, inner
        elif type(node) is Let:
            yield node.parts[-1], self.bound(node.bindings, known)
        elif type(node) is Call and self.depth and not facts(node.function).circle:
            # A modifier could make the arguments anything that their types allow.
            arguments = [] if node.function.effects else list(zip(node.function.parameters, node.parts, strict=False))
            given = self.bound(arguments, known)
            self.depth -= 1
            yield node.function.body, {key: given[key] for local, _ in arguments for key in (local, Items(local))}
            self.depth += 1

    def bound(self, bindings: Sequence[tuple[Local, Node]], known: Known) -> Known:
        inner = dict(known)
        for local, value in bindings:
            number = self.number(value, inner).overlap(local.type.bounds)
            inner[Items(local)] = ANY if local.type.kind in ("int", "num") else self.items(value, inner)
            inner[local] = ANY if number.is_empty else number
        return inner

    def branches(self, node: Switch, known: Known) -> Sequence[Known | None]:
        selector, count = node.parts[0], len(node.parts) - 1
        if count == 2 and not is_operation(selector, "row", "arm"):
            return self.sides(selector, known)
        return [self.branch(selector, branch, known) if not self._is_spent() else known for branch in range(count)]

    def branch(self, selector: Node, branch: int, known: Known) -> Known | None:
        if type(selector) is Apply and selector.operation.name == "row":
            inner: Known | None = known
            for key, cell in zip(selector.parts, selector.operation.detail.keys[branch], strict=True):
                if inner is not None and type(key) is Var and key.local.type.kind == "int":
                    inner = _either([self._given(key, "==", each, inner) for each in cell.ranges or [ANY]])
            return inner
        if type(selector) is Apply and selector.operation.name == "arm":
            return self._arm(selector, branch, known)
        return self.sides(selector, known)[branch] if branch < 2 else known

    def _arm(self, selector: Apply, branch: int, known: Known) -> Known | None:
        subject, *values = selector.parts
        ways, rest = [], known
        for (arm, kind, _), value in zip(selector.operation.detail.patterns, values, strict=True):
            if arm > branch:
                break
            if _MOST_ARMS_MISSED <= arm < branch:
                continue
            missed, fitted = (None, rest) if kind == "any" else self._fits(subject, value, kind == "range", rest)
            if selector.operation.detail.subject.kind == "optional" and kind != "any":
                # None misses every range, though it is neither below nor above it.
                missed = rest
            if arm == branch:
                ways.append(fitted)
            if missed is None:
                break
            rest = missed
        return _either(ways)

    def sides(self, condition: Node, known: Known) -> tuple[Known | None, Known | None]:
        """What is known where a condition is false, and where it is true. None if it cannot be."""
        if self._is_spent():
            return known, known
        if type(condition) is Const and type(condition.value) is bool:
            return (None, known) if condition.value else (known, None)
        if type(condition) is Apply:
            name, parts = condition.operation.name, condition.parts
            if name == "not":
                return self.sides(parts[0], known)[::-1]
            if name == "in range":
                return self._fits(parts[0], parts[1], True, known)
            if name in _OPPOSITES:
                return self._compared(parts, _OPPOSITES[name], known), self._compared(parts, name, known)
        ways = [self.sides(*result) for result in self._results(condition, known)] or [(known, known)]
        false, true = (_either(side) for side in zip(*ways, strict=True))
        if type(condition) is Call:
            return None if false is None else known, None if true is None else known
        return false, true

    def _fits(self, subject: Node, pattern: Node, is_range: bool, known: Known) -> tuple[Known | None, Known | None]:
        if not is_range:
            return self._compared([subject, pattern], "!=", known), self._compared([subject, pattern], "==", known)
        fitted = self._given(subject, "==", self._range(pattern, known), known)
        if type(pattern) is not Const:
            return known, fitted
        ends = [(test, end) for test, end in zip("<>", pattern.value, strict=True) if end is not None]
        return _either([self._given(subject, test, Range(end, end), known) for test, end in ends]), fitted

    def _compared(self, operands: Sequence[Node], test: str, known: Known) -> Known | None:
        left, right = operands
        inner = self._given(left, test, self.number(right, known), known)
        return None if inner is None else self._given(right, _MIRRORED[test], self.number(left, inner), inner)

    def _given(self, subject: Node, test: str, other: Range, known: Known) -> Known | None:
        """What is known once a number has passed a comparison."""
        while is_operation(subject, "total", "present"):
            subject = subject.parts[0]
        is_whole = type(subject) is Var and subject.local.type.required.kind in ("int", "pool")
        if (passed := _passing(self.number(subject, known), test, other, is_whole)) is None:
            return None
        return {**known, subject.local: passed} if type(subject) is Var else known


def bounds(node: Node, known: Known, depth: int = 3) -> Range:
    """Bounds on a number or a pool's total, following calls `depth` deep."""
    return _Reader(depth).number(node, known)


def after_let(bindings: Sequence[tuple[Local, Node]], known: Known) -> Known:
    return _Reader().bound(bindings, known)


def in_loop(local: Local, source: Node, known: Known) -> Known:
    return {**known, local: _Reader().items(source, known)}


def in_branch(selector: Node, branch: int, known: Known) -> Known | None:
    """What is known in one branch of a `Switch`, or None if it is never taken."""
    return _Reader().branch(selector, branch, known)


def always_holds(condition: Node, known: Known) -> bool:
    """Whether bounds alone prove a condition."""
    return _Reader().sides(condition, known)[0] is None
