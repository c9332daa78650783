"""Operations that the checker puts in by itself: building values, reading them and converting them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from rulesc import limits
from rulesc.diagnostics import Diagnostic, RulesError, clipped, error, listing, unknown
from rulesc.display import prose, show
from rulesc.estimate import Estimate
from rulesc.ir.dice import checked, window
from rulesc.ir.nodes import Operation
from rulesc.values import (
    SKIPPED,
    Map,
    Member,
    Missing,
    Pool,
    Range,
    Record,
    Value,
    extent,
    identifier,
    pool_of,
    unordered,
)


def cost_of_contents(*values: Value) -> int:
    return extent(values)


def _total(dice: Value) -> int:
    return dice if type(dice) is int else sum(dice)


def _as_pool(dice: Value) -> Pool:
    return Pool((dice,)) if type(dice) is int else dice


def _present(value: Value) -> Value:
    if isinstance(value, Missing):
        notes = (f"the empty cell is at {value.span.place}",) if value.origin else ()
        message = f"{value.origin or 'this'} is none, but a value is needed here"
        raise RulesError(Diagnostic("type-mismatch", message, hint="test it first with `== none`", notes=notes))
    return value


def _whole(number: Value) -> int:
    if isinstance(number, Estimate) or number.denominator != 1:
        raise error("out-of-range", f"a loop cannot count from or to {show(number)}")
    return int(number)


def _count_between(ends: Range) -> int:
    if None in ends:
        raise error("out-of-range", f"a loop over {show(ends)} would never end", hint="give the range both its ends")
    return max(0, _whole(ends.high) - _whole(ends.low) + 1)


def _numbers(ends: Range) -> tuple[int, ...]:
    # The work that an odds query may do would pay for a list that fills the memory.
    if _count_between(ends) > limits.RANGE_ITEMS:
        raise error("limit", f"this is past the limit of {limits.RANGE_ITEMS:,} numbers listed from a range")
    return tuple(range(int(ends.low), int(ends.high) + 1))


def _join_text(*parts: Value) -> str:
    text = "".join(map(prose, parts))
    if len(text) > limits.TEXT_CHARACTERS:
        raise error("limit", f"this text grows past the limit of {limits.TEXT_CHARACTERS:,} characters")
    return text


def _look_up(entries: Map, key: Value) -> Value:
    found = entries.by_key.get(Map.key(key), entries.default)
    if found is SKIPPED:
        known = listing([clipped(show(each)) for each in entries.entries]) or "no keys"
        raise error(
            "out-of-range", f"this map has no {clipped(show(key))}: it has {known}", hint="test first with `in`"
        )
    return found


def _keep(dice: Pool, *counts: int, modes: Sequence[str]) -> Pool:
    start, end = window(len(dice), checked(tuple(zip(modes, counts, strict=True))))
    return Pool(dice[start:end])


TOTAL = Operation("total", _total, cost=lambda dice: 1 if type(dice) is int else len(dice) // 8)
AS_POOL = Operation("as pool", _as_pool)
LIST_AS_POOL = Operation("list as pool", pool_of, cost=len)
PRESENT = Operation("present", _present, can_fail=True)
IS_NONE = Operation("is none", lambda value: isinstance(value, Missing))
LIST = Operation("list", lambda *items: tuple([item for item in items if item is not SKIPPED]), cost=cost_of_contents)
FLATTEN = Operation("flatten", lambda lists: tuple(chain.from_iterable(lists)), cost=lambda lists: sum(map(len, lists)))
NUMBERS = Operation("numbers", _numbers, True, lambda ends: 2 * _count_between(ends))
RANGE = Operation("range", Range)
JOIN_TEXT = Operation("text", _join_text, can_fail=True, cost=lambda *parts: 10 * extent(parts))
ADD_ALL = Operation("add", lambda *terms: sum(terms))
KEYS = Operation("keys", lambda entries: tuple(entries.entries), cost=lambda entries: len(entries.entries))
VALUES = Operation("values", lambda entries: tuple(entries.entries.values()), cost=KEYS.cost)
LOOK_UP = Operation("look up", _look_up, can_fail=True)
UNORDERED = Operation("unordered", unordered, cost=lambda value: 5 * extent(value))
POSITION = Operation("position", lambda member: member.position)


def keep(modes: Sequence[str]) -> Operation:
    return Operation("keep", lambda *operands: _keep(*operands, modes=modes), True, lambda dice, *_: len(dice), modes)


def record(names: Sequence[str], sheet: str = "") -> Operation:
    def build(*values: Value) -> Record:
        built = Record(zip(names, values))  # noqa: B905 (a keyword would double the time)
        if sheet:
            built.sheet = sheet
        return built

    return Operation("record", build, cost=lambda *values: 5 + extent(values), detail=names)


def field(name: str) -> Operation:
    return Operation("field", lambda subject: subject[name], detail=name)


def _build_map(keys: Sequence[Value], values: Sequence[Value], default: Value = SKIPPED) -> Map:
    entries: Iterable[tuple[Value, Value]] = zip(keys, values, strict=True)
    if keys and isinstance(keys[0], Member):
        entries = sorted(entries, key=lambda entry: entry[0].position)
    return Map(dict(entries), default)


MAP = Operation("map", _build_map, cost=lambda *parts: 5 * extent(parts))
MAP_DEFAULT = Operation("map default", lambda entries: entries.default)
IS_SKIPPED = Operation("is skipped", lambda value: value is SKIPPED)


def fill(keys: Sequence[Value]) -> Operation:
    """Gives a map its default, and an entry for each of `keys` that it lacks."""

    def filled(entries: Map, default: Value) -> Map:
        return Map({**dict.fromkeys(keys, default), **entries.entries}, default)

    return Operation("fill", filled, cost=lambda entries, default: 5 * (extent(entries) + len(keys) * extent(default)))


def _worded(bounds: Range) -> str:
    low, high = bounds
    if low is None or high is None:
        return f"{show(high)} or less" if low is None else f"{show(low)} or more"
    return show(low) if low == high else f"from {show(low)} to {show(high)}"


def within(bounds: Range, what: str) -> Operation:
    def guard(number: int) -> int:
        if not bounds.holds(number):
            raise error("out-of-range", f"{what} must be {_worded(bounds)}, but is {clipped(show(number))}")
        return number

    return Operation("within", guard, can_fail=True, detail=bounds)


def as_member(type_name: str, members: Mapping[str, Member]) -> Operation:
    """Finds a member from text, whatever its case or spacing."""
    by_key = {**{identifier(name): member for name, member in members.items()}, **members}

    hint = f"it has {listing(list(members))}"

    def find(word: str, suggests: bool = True) -> Member:
        if (member := by_key.get(word) or by_key.get(identifier(word))) is None:
            raise unknown(
                f"`{type_name}` has no `{clipped(word)}`", identifier(word), members if suggests else (), hint=hint
            )
        return member

    return Operation("as member", find, can_fail=True)


def failing(*diagnostics: Diagnostic) -> Operation:
    def fail() -> None:
        raise RulesError(*diagnostics)

    return Operation("fail", fail, can_fail=True)
