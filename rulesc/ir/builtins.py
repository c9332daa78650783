"""Every operator and built-in function, defined once for the checker, both evaluators and the reference."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from rulesc import limits
from rulesc.diagnostics import counted, error
from rulesc.display import show
from rulesc.estimate import Estimate
from rulesc.ir.dice import checked, window
from rulesc.ir.nodes import Operation
from rulesc.ir.operations import cost_of_contents
from rulesc.types import BOOL, INT, NUM, POOL, RANGE, SAME, UNKNOWN, Type, list_of, map_of
from rulesc.values import Map, Pool, Range, Value, extent, pool_of

_FEW_ITEMS = 8


class Signature(NamedTuple):
    parameters: tuple[Type, ...]
    result: Type
    operation: Operation
    repeats: bool = False
    """The last parameter may be given many times."""


class Builtin(NamedTuple):
    usage: str
    description: str
    example: str
    """A claim that holds."""
    signatures: list[Signature]
    asks_odds: bool = False
    """Its operation is given the distribution of the argument, not a roll of it."""


def _bits(number: Value) -> int:
    if isinstance(number, Estimate):
        return max(_bits(number.low), _bits(number.high))
    return int(number.numerator.bit_length() + number.denominator.bit_length())


def _cost_of_numbers(*numbers: Value) -> int:
    """Long numbers multiply and reduce in quadratic time."""
    bits = 0
    for number in numbers:
        bits += _bits(number)
    return 10 + bits * bits // 100_000


def _bounded(function: Callable[..., Value]) -> Callable[..., Value]:
    def compute(*numbers: Value) -> Value:
        result = function(*numbers)
        if _bits(result) > 2 * limits.NUMBER_BITS or (type(result) is int and result.bit_length() > limits.NUMBER_BITS):
            raise error("limit", f"a number grows past the limit of {limits.NUMBER_DIGITS:,} digits")
        return result.numerator if type(result) is Fraction and result.denominator == 1 else result

    return compute


def _dividing(function: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    def divide(top: Value, bottom: Value) -> Value:
        if bottom == 0:
            raise error("division-by-zero", "this divides by zero")
        return function(top, bottom)

    return divide


def _quotient(top: Value, bottom: Value) -> Value:
    return Fraction(top, bottom) if type(top) is int and type(bottom) is int else top / bottom


def _floor_quotient(top: Value, bottom: Value) -> int:
    return math.floor(_quotient(top, bottom))  # type: ignore[no-any-return]


def _remainder(top: Value, bottom: Value) -> Value:
    return top - bottom * _floor_quotient(top, bottom)


def round_half_up(number: Value) -> int:
    return math.floor(number + Fraction(1, 2))  # type: ignore[no-any-return]


def _sum_of_fractions(numbers: Sequence[Value]) -> Value:
    total, add = 0, _bounded(operator.add)
    for number in numbers:
        total = add(total, number)
    return total


def _extreme(pick: Callable[[Value], Value], word: str) -> Callable[[Value], Value]:
    def find(items: Value) -> Value:
        if not items:
            raise error("out-of-range", f"there is no {word} of nothing", hint="test `size(…) > 0` first")
        return pick(items)

    return find


def _best(mode: str) -> Callable[..., Value]:
    def select(items: Value, count: int = 1) -> Value:
        start, end = window(len(items), checked(((mode, count),)))
        if isinstance(items, Pool):
            return Pool(items[start:end])
        return tuple(sorted(items, reverse=mode == "kh")[: end - start])

    return select


def _nth(items: Value, rank: int) -> Value:
    if not 1 <= rank <= len(items):
        raise error("out-of-range", f"there is no number {show(rank)} among {counted(len(items), 'value')}")
    return sorted(items)[-rank]


def largest_set(items: Value) -> int:
    if len(items) > _FEW_ITEMS:
        return max(Counter(items).values())
    return max(map(items.count, items)) if items else 0


def longest_run(items: Value) -> int:
    longest, length, wanted = 0, 0, None
    for face in sorted(set(items)):
        length = length + 1 if face == wanted else 1
        wanted = face + 1
        if length > longest:
            longest = length
    return longest


def _on_numbers(name: str, function: Callable[..., Value], can_fail: bool = False) -> Operation:
    return Operation(name, function, can_fail, _cost_of_numbers)


def _on_whole(name: str, function: Callable[..., Value], on_short: Callable[[int, int], int]) -> Operation:
    return Operation(name, function, on_short is not operator.mul, _cost_of_numbers, on_short=on_short)


def _on_items(name: str, function: Callable[..., Value], can_fail: bool = False) -> Operation:
    return Operation(name, function, can_fail, lambda items, *_: extent(items))


def _arithmetic(name: str, function: Callable[..., Value], arity: int = 2) -> list[Signature]:
    """Whole numbers take the plain function, since adding cannot make them long quickly."""
    return [
        Signature((INT,) * arity, INT, Operation(name, function)),
        Signature((NUM,) * arity, NUM, _on_numbers(name, _bounded(function))),
    ]


def _ordering(symbol: str, function: Callable[[Value, Value], bool], wording: str, example: str) -> Builtin:
    whole, any_number = Operation(symbol, function), _on_numbers(symbol, function)
    signatures = [Signature((INT, INT), BOOL, whole), Signature((NUM, NUM), BOOL, any_number)]
    return Builtin(f"a {symbol} b", wording, example, signatures)


def _equality(symbol: str, function: Callable[[Value, Value], bool], wording: str, example: str) -> Builtin:
    containers = Operation(symbol, function, cost=cost_of_contents)
    signatures = [
        Signature((list_of(SAME),) * 2, BOOL, containers),
        Signature((SAME, SAME), BOOL, Operation(symbol, function)),
    ]
    return Builtin(f"a {symbol} b", wording, example, signatures)


def _rounding(name: str, function: Callable[[Value], int], wording: str, example: str) -> Builtin:
    return Builtin(f"{name}(x)", wording, example, [Signature((NUM,), INT, _on_numbers(name, function))])


def _over_items(operation: Operation, *rest: Type) -> list[Signature]:
    """For a function that picks one of a pool's or a list's numbers."""
    return [Signature((items, *rest), item, operation) for items, item in ((POOL, INT), (_INTS, INT), (_NUMS, NUM))]


def _extremes(name: str, pick: Callable[..., Value], word: str, example: str) -> Builtin:
    several = Operation(f"{name} of several", pick)
    signatures = _over_items(_on_items(name, _extreme(pick, word), True))
    signatures += [
        Signature((INT, INT), INT, several, True),
        Signature((NUM, NUM), NUM, _on_numbers(several.name, pick), True),
    ]
    return Builtin(
        f"{name}(a, b, …), {name}(xs)",
        f"The {word} of several numbers, or within one pool or list",
        example,
        signatures,
    )


def _selecting(name: str, mode: str, example: str) -> Builtin:
    operation = _on_items(name, _best(mode), True)
    signatures = [
        Signature((items, *count), items, operation) for items in (POOL, _INTS, _NUMS) for count in ((INT,), ())
    ]
    return Builtin(
        f"{name}(xs, n)",
        f"At most `n` of the {name} items, as a pool or a list. `n` defaults to 1",
        example,
        signatures,
    )


def _measuring(name: str, function: Callable[[Value], int], items: Type, wording: str, example: str) -> Builtin:
    operation = _on_items(name, function)
    return Builtin(f"{name}(xs)", wording, example, [Signature((each,), INT, operation) for each in (POOL, items)])


_INTS, _NUMS, _BOOLS, _ITEMS = list_of(INT), list_of(NUM), list_of(BOOL), list_of(SAME)
_MAP = map_of(SAME, UNKNOWN)
_COUNT_IN = _on_items("count in", lambda items, ends: sum(map(ends.holds, items)))
_COUNT_OF = _on_items("count of", lambda items, item: items.count(item))
_SUM = _on_items("sum", sum)
_SIZE = Operation("size", len)
_HAS = Operation("has", lambda item, items: item in items, cost=cost_of_contents)
_MULTIPLY = _on_numbers("multiply", _bounded(operator.mul))

OPERATORS = {
    "+": Builtin("a + b", "Adds", "2 + 3 == 5", _arithmetic("add", operator.add)),
    "-": Builtin("a - b", "Subtracts", "2 - 3 == -1", _arithmetic("subtract", operator.sub)),
    "*": Builtin(
        "a * b",
        "Multiplies. `×` and `x` do too",
        "4 × 2.5 == 10",
        [
            Signature((INT, INT), INT, _on_whole("multiply", _MULTIPLY.function, operator.mul)),
            Signature((NUM, NUM), NUM, _MULTIPLY),
        ],
    ),
    "/": Builtin(
        "a / b",
        "Divides exactly",
        "17 / 2 == 8.5",
        [Signature((NUM, NUM), NUM, _on_numbers("divide", _bounded(_dividing(_quotient)), True))],
    ),
    "//": Builtin(
        "a // b",
        "Divides and rounds down",
        "-3 // 2 == -2",
        [
            Signature((INT, INT), INT, _on_whole("divide down", _dividing(operator.floordiv), operator.floordiv)),
            Signature((NUM, NUM), INT, _on_numbers("divide down", _bounded(_dividing(_floor_quotient)), True)),
        ],
    ),
    "mod": Builtin(
        "a mod b",
        "What `//` leaves over",
        "-3 mod 2 == 1",
        [
            Signature((INT, INT), INT, _on_whole("whole mod", _dividing(operator.mod), operator.mod)),
            Signature((NUM, NUM), NUM, _on_numbers("mod", _bounded(_dividing(_remainder)), True)),
        ],
    ),
    "sign -": Builtin("-a", "Changes the sign", "-(1 - 3) == 2", _arithmetic("negate", operator.neg, 1)),
    "not": Builtin(
        "not a", "Turns a condition round", "not 1 > 2", [Signature((BOOL,), BOOL, Operation("not", operator.not_))]
    ),
    "==": _equality("==", operator.eq, "Equal. Pools are compared by their totals", "0.1 + 0.2 == 0.3"),
    "!=": _equality("!=", operator.ne, "Not equal", "d6 != 7"),
    "<": _ordering("<", operator.lt, "Less than", "d6 < 7"),
    "<=": _ordering("<=", operator.le, "At most", "2d6 <= 12"),
    ">": _ordering(">", operator.gt, "More than", "d6 > 0"),
    ">=": _ordering(">=", operator.ge, "At least", "2d6 >= 2"),
    "in": Builtin(
        "a in b",
        "Whether a range, list or pool holds a value, or a map has a key",
        "2d6 in 2..12",
        [
            Signature((NUM, RANGE), BOOL, Operation("in range", lambda number, ends: Range.holds(ends, number))),
            Signature((INT, POOL), BOOL, _HAS),
            Signature((SAME, _ITEMS), BOOL, _HAS),
            Signature((SAME, _MAP), BOOL, Operation("has key", lambda key, entries: Map.key(key) in entries.by_key)),
        ],
    ),
}

FUNCTIONS = {
    "floor": _rounding("floor", math.floor, "Rounds down", "floor(-1.5) == -2"),
    "ceil": _rounding("ceil", math.ceil, "Rounds up", "ceil(1.2) == 2"),
    "round": _rounding("round", round_half_up, "Rounds to the nearest, and halves up", "round(-1.5) == -1"),
    "abs": Builtin("abs(x)", "Drops the sign", "abs(-3) == 3", _arithmetic("abs", abs, 1)),
    "min": _extremes("min", min, "lowest", "min(d6, 1) == 1"),
    "max": _extremes("max", max, "highest", "max([2, 9, 4]) == 9"),
    "sum": Builtin(
        "sum(xs)",
        "The total of a pool or list",
        "sum(n * n for n in 1..3) == 14",
        [
            Signature((POOL,), INT, _SUM),
            Signature((_INTS,), INT, _SUM),
            Signature(
                (_NUMS,), NUM, Operation("sum", _sum_of_fractions, cost=lambda xs: sum(map(_cost_of_numbers, xs)))
            ),
        ],
    ),
    "size": Builtin(
        "size(xs)",
        "How many dice, items or keys there are",
        "size(4d6kh3) == 3",
        [
            Signature((POOL,), INT, _SIZE),
            Signature((list_of(UNKNOWN),), INT, _SIZE),
            Signature((_MAP,), INT, Operation("size of map", lambda entries: len(entries.entries))),
        ],
    ),
    "any": Builtin(
        "any(conditions)",
        "Whether at least one holds",
        "any(n > 2 for n in 1..3)",
        [Signature((_BOOLS,), BOOL, _on_items("any", any))],
    ),
    "all": Builtin(
        "all(conditions)",
        "Whether every one holds",
        "all(die <= 6 for die in 3d6)",
        [Signature((_BOOLS,), BOOL, _on_items("all", all))],
    ),
    "count": Builtin(
        "count(xs, 8..), count(xs, 1), count(conditions)",
        "How many items lie in a range, equal a value or are true",
        "count([1, 8, 10], 8..) == 2",
        [
            Signature((POOL, RANGE), INT, _COUNT_IN),
            Signature((POOL, INT), INT, _COUNT_OF),
            Signature((_NUMS, RANGE), INT, _COUNT_IN),
            Signature((_ITEMS, SAME), INT, _COUNT_OF),
            Signature((_BOOLS,), INT, _SUM),
        ],
    ),
    "highest": _selecting("highest", "kh", "highest([2, 9, 4], 2) == [9, 4]"),
    "lowest": _selecting("lowest", "kl", "lowest([2, 9, 4], 2) == [2, 4]"),
    "nth": Builtin(
        "nth(xs, n)",
        "The item of that rank, where 1 is the highest",
        "nth([2, 9, 4], 2) == 4",
        _over_items(_on_items("nth", _nth, True), INT),
    ),
    "largest_set": _measuring(
        "largest_set",
        largest_set,
        _ITEMS,
        "The most items that are alike",
        "largest_set([3, 5, 3, 3]) == 3",
    ),
    "longest_run": _measuring(
        "longest_run",
        longest_run,
        _INTS,
        "The most numbers in an unbroken sequence",
        "longest_run([5, 1, 4, 3, 3]) == 3",
    ),
    "pool": Builtin(
        "pool(a, b, …)",
        "One pool of all the dice. A number joins as one die, and a list as one die an item",
        "size(pool(2d6, d8)) == 3",
        [
            Signature(
                (POOL,),
                POOL,
                Operation("pool", lambda *pools: pool_of(chain(*pools)), cost=lambda *pools: sum(map(len, pools))),
                repeats=True,
            )
        ],
    ),
    "chance": Builtin(
        "chance(condition)",
        "The exact probability that it holds. Nothing is rolled",
        "chance(2d6 >= 10) == 1/6",
        [Signature((BOOL,), NUM, Operation("chance", lambda odds: odds.chance()))],
        asks_odds=True,
    ),
    "mean": Builtin(
        "mean(number)",
        "The exact average. Nothing is rolled",
        "mean(2d6) == 7",
        [Signature((NUM,), NUM, Operation("mean", lambda odds: odds.mean(), cost=lambda odds: len(odds.weights)))],
        asks_odds=True,
    ),
}
