"""Each kernel of the odds engine against its plain definition, on inputs large enough to reach it."""

import operator
from collections import Counter
from fractions import Fraction
from functools import reduce
from itertools import combinations, combinations_with_replacement, product
from math import comb, factorial, perm, prod

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from plainly import PROMISE, Chosen, assert_same, budget, chances, dist_of, every_pool, joined

import rulesc
from rulesc.exact import patterns, polynomials, sums
from rulesc.exact.bags import Bag, Reading
from rulesc.exact.extremes import with_extremes
from rulesc.exact.fold import fold
from rulesc.exact.hands import by_hands
from rulesc.exact.keeping import best_of_ordinary, kept_total
from rulesc.exact.laws import Dist, as_dist
from rulesc.exact.linear import solve
from rulesc.exact.powers import mixed_power
from rulesc.exact.supply import Kept
from rulesc.exact.views import OVER_FACES, View

SEEDED = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)


def dists(low=-6, high=9, most=6):
    weights = st.dictionaries(st.integers(low, high), st.integers(1, 5), min_size=1, max_size=most)
    return st.builds(dist_of, weights, st.sampled_from([0, 0, 0, 1]))


def times(left, right):
    result = joined(operator.add, dict(enumerate(left)), dict(enumerate(right)))
    return [result[exponent] for exponent in range(len(result))]


def read_each(pools, reading):
    return joined(lambda pool, _: reading(pool), pools, {None: 1})


def longest_run(faces):
    return max([n for first in faces for n in range(1, 20) if set(range(first, first + n)) <= set(faces)], default=0)


@SEEDED
@given(st.integers(1, 12), st.integers(1, 14))
def test_powers_of_a_fair_die(sides, count):
    assert polynomials.uniform_power(sides, count, budget()) == reduce(times, [[1] * sides] * count)


@SEEDED
@given(st.integers(1, 9), st.lists(st.integers(0, 9), max_size=6), st.integers(1, 9), st.integers(1, 12))
def test_powers_of_a_weighted_die(first, middle, last, count):
    for scale in (1, 10**60):
        poly = [first * scale, *middle, last]
        terms = [(exponent, each) for exponent, each in enumerate(poly) if each]
        assert polynomials.power(terms, count, None, budget()) == reduce(times, [poly] * count)


@SEEDED
@given(st.lists(st.tuples(st.integers(1, 6), dists(most=4) | st.integers(1, 7)), min_size=1, max_size=3))
def test_products_of_powers(kinds):
    dice = [dict.fromkeys(range(die), 1) if type(die) is int else die.weights for _, die in kinds]
    parts = [(number, dist_of(die)) for (number, _), die in zip(kinds, dice, strict=True)]
    each = [chances(die) for number, die in parts for _ in range(number)]
    found = sums.from_coefficients(*mixed_power(parts, 10**9, budget()))
    assert chances(found) == reduce(lambda a, b: joined(operator.add, a, b), each)


SUMMED = {
    "d6": dict.fromkeys(range(1, 7), 1),
    "d2": {1: 1, 2: 1},
    "dF": {-1: 1, 0: 1, 1: 1},
    "d4ro1": {1: 1, 2: 5, 3: 5, 4: 5},
    "d{0,2,2,6}": {0: 1, 2: 2, 6: 1},
}


@settings(SEEDED, max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from("+-"), st.integers(50, 90), st.sampled_from(list(SUMMED))), min_size=2, max_size=4
    )
)
def test_sums_and_differences_of_many_dice(terms):
    expected = {0: 1}
    for sign, number, name in terms:
        for _ in range(number):
            expected = joined(operator.add if sign == "+" else operator.sub, expected, SUMMED[name])
    odds = rulesc.odds("0" + "".join(f" {sign} {number}{name}" for sign, number, name in terms))
    assert dict(odds) == chances(dist_of(expected))


@pytest.mark.parametrize(
    ("question", "outcome", "chance"),
    [
        ("1000d6 - 1000d6", -4999, Fraction(2000, 6**2000)),
        ("500d6 + 500d8 + 20d10ro1", 1020, Fraction(1, 6**500 * 8**500 * 100**20)),
        ("sum((i)d6 for i in 1..40)", 821, Fraction(820, 6**820)),
        ("{let p = 100d100; count(face in p for face in 1..100)}", 100, Fraction(factorial(100), 100**100)),
        ("sum(100d6 for _ in 1..20)", 2001, Fraction(2000, 6**2000)),
        ("let a = 500d6; let b = 400d8 + 1; if a > b then a - b else 0", 2598, Fraction(900, 6**500 * 8**400)),
    ],
)
def test_many_dice_of_a_few_kinds(question, outcome, chance):
    assert rulesc.odds(question, max_work=5_000_000)[outcome] == chance


@SEEDED
@given(st.integers(1, 9), st.integers(0, 9), st.integers(1, 30))
def test_powers_of_a_two_faced_die(miss, hit, count):
    assert polynomials.binomial(miss, hit, count, budget()) == reduce(times, [[miss, hit]] * count)


@SEEDED
@given(dists(0, 7), dists(-3, 3, 4).filter(lambda die: die.is_exact))
def test_a_random_number_of_dice(numbers, die):
    expected, total = Counter(), {0: 1}
    for number in range(max(numbers.weights) + 1):
        if number in numbers.weights:
            expected.update({value: chance * chances(numbers)[number] for value, chance in total.items()})
        total = joined(operator.add, total, chances(die))
    assert chances(sums.compound(numbers, die, budget())) == expected


@pytest.mark.parametrize("largest", [255, 2**16 - 1, 10**9])
@pytest.mark.parametrize("size", [40, 127, 128])
def test_packed_products_never_carry_between_coefficients(monkeypatch, largest, size):
    monkeypatch.delattr(polynomials, "times_runs")
    left, right = [largest - k % 2 for k in range(size + 9)], [largest - k % 3 for k in range(size)]
    assert polynomials.multiply(left, right, budget()) == times(left, right)


@SEEDED
@given(*[st.lists(st.tuples(st.sampled_from([0, 1, 1, 2, 7, 10**30]), st.integers(1, 9)), max_size=8)] * 2)
def test_products_of_stretches(first, second):
    left, right = ([1, *[each for each, length in runs for _ in range(length)], 3] for runs in (first, second))
    assert polynomials.times_runs(left, polynomials.runs_of(right), budget()) == times(left, right)
    assert polynomials.multiply(left, right, budget()) == times(left, right)


@SEEDED
@given(st.randoms(use_true_random=True), st.sampled_from([1, 2, 50]))
def test_sums_of_two_dense_or_sparse_dice(rng, spread):
    left, right = (
        dist_of({value: rng.randint(1, 99) for value in rng.sample(range(-9, 60 * spread), rng.randint(5, 60))})
        for _ in range(2)
    )
    assert chances(sums.convolve(left, right, budget())) == joined(operator.add, chances(left), chances(right))


@pytest.mark.parametrize(
    ("weights", "count"),
    [
        pytest.param({4: 3}, 5, id="one face"),
        pytest.param({-3: 2, 0: 2, 3: 2}, 9, id="fair with a stride"),
        pytest.param({0: 1, 1: 2, 1000: 3}, 7, id="sparse"),
        pytest.param({k * k: k for k in range(1, 14)}, 7, id="wide"),
        pytest.param({k: k % 5 + 1 for k in range(40)}, 3, id="few of many faces"),
        pytest.param({-4: 1, -2: 5, 2: 2, 4: 1}, 25, id="weighted with a stride"),
    ],
)
def test_each_way_to_repeat_a_die(weights, count):
    expected = reduce(lambda a, b: joined(operator.add, a, b), [chances(dist_of(weights))] * count)
    assert chances(sums.repeated(dist_of(weights), count, budget())) == expected


@SEEDED
@given(dists(), st.integers(0, 12))
def test_repeating_any_die(die, count):
    expected = reduce(lambda a, b: joined(operator.add, a, b), [chances(die)] * count, {0: 1})
    assert_same(sums.repeated(die, count, budget()), expected, die.is_exact)


@SEEDED
@given(dists(most=12), dists(most=12))
def test_comparisons(left, right):
    for test in (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne):
        assert chances(sums.compare(test, left, right, budget())) == joined(test, chances(left), chances(right))


@SEEDED
@given(st.lists(st.tuples(dists(most=4), st.integers(1, 3)), min_size=1, max_size=3), st.sampled_from([max, min]))
def test_extremes(groups, pick):
    assert chances(sums.extreme(groups, pick is max, budget())) == read_each(every_pool(groups), pick)


@SEEDED
@given(dists(-2, 5), st.integers(1, 5), st.integers(1, 4), st.booleans())
def test_kept_totals(die, kept, dropped, is_highest):
    pools = every_pool([(die, kept + dropped)])
    expected = read_each(pools, lambda pool: sum(pool[:kept] if is_highest else pool[dropped:]))
    assert_same(kept_total([(die, kept + dropped)], kept, is_highest, budget()), expected, die.is_exact)


@SEEDED
@given(st.integers(1, 7), st.integers(1, 3), st.integers(1, 5), st.integers(1, 3), st.booleans())
def test_kept_totals_of_fair_dice(sides, weight, kept, dropped, is_highest):
    groups = [(dist_of(dict.fromkeys(range(-1, sides - 1), weight)), kept + dropped)]
    expected = read_each(every_pool(groups), lambda pool: sum(pool[:kept] if is_highest else pool[dropped:]))
    assert chances(kept_total(groups, kept, is_highest, budget())) == expected


@SEEDED
@given(st.lists(st.tuples(dists(-2, 5, 4), st.integers(1, 3)), min_size=2, max_size=3), st.integers(0), st.booleans())
def test_kept_totals_of_mixed_dice(groups, pick, is_highest):
    kept = 1 + pick % (sum(number for _, number in groups) - 1)
    expected = read_each(every_pool(groups), lambda pool: sum(pool[:kept] if is_highest else pool[-kept:]))
    assert chances(kept_total(groups, kept, is_highest, budget())) == expected


@pytest.mark.parametrize(("sides", "number"), list(product([1, 2, 5, 8], [1, 2, 3, 6, 7])))
def test_sets_runs_and_best_of_ordinary_dice(sides, number):
    pools = every_pool([(dist_of(dict.fromkeys(range(1, sides + 1), 1)), number)])
    largest_set = read_each(pools, lambda pool: max(map(pool.count, pool)))
    assert chances(patterns.largest_set(sides, number, budget())) == largest_set
    assert chances(patterns.longest_run(sides, number, budget())) == read_each(pools, longest_run)
    assert chances(patterns.faces_shown(sides, number, budget())) == read_each(pools, lambda pool: len(set(pool)))
    assert chances(best_of_ordinary(sides, number, True, budget())) == read_each(pools, max)
    assert chances(best_of_ordinary(sides, number, False, budget())) == read_each(pools, min)


@pytest.mark.parametrize("comparison", [">=", ">", "<", "<=", "==", "!="])
def test_a_pool_read_by_thresholds_and_differences(comparison):
    test = {">=": operator.ge, ">": operator.gt, "<": operator.lt, "<=": operator.le, "==": operator.eq}
    test = test.get(comparison, operator.ne)
    pools = every_pool([(dist_of(dict.fromkeys(range(1, 6), 1)), 6)])
    odds = rulesc.odds(
        f"let p = 6d5; {{net: count(p, 4..) - count(p, 1) + size(p), omen: largest_set(p) {comparison} 3}}"
    )
    expected = read_each(
        pools, lambda p: (sum(face >= 4 for face in p) - p.count(1) + 6, test(max(map(p.count, p)), 3))
    )
    assert {tuple(record.values()): chance for record, chance in odds.items()} == expected
    odds = rulesc.odds(f"let r = 6d5; [r + 2 {comparison} edge, edge {comparison} r - 1, r == 30]", edge=19)
    assert dict(odds) == read_each(pools, lambda p: (test(sum(p) + 2, 19), test(19, sum(p) - 1), sum(p) == 30))


def test_sums_of_fractions():
    expected = {0: 1}
    for rank in (6, 5, 4, 4, 3, 3):
        rolls = joined(operator.add, *[dict.fromkeys(range(1, 7), Fraction(1, 6))] * 2)
        expected = joined(operator.add, expected, {Fraction(rank + roll, 2): chance for roll, chance in rolls.items()})
    assert dict(rulesc.odds("sum((rank + 2d6) / 2 for rank in [6, 5, 4, 4, 3, 3])")) == expected


@pytest.mark.parametrize(("number", "sides", "kept"), [(3, 4, 2), (4, 3, 3), (5, 6, 2)])
def test_keeping_compounded_dice_stays_within_the_bound(number, sides, kept):
    # Below this total no kept die can have exploded more than three times, so lumping the rest loses nothing.
    exact_below = 4 * sides
    die = {sides * n + face: sides ** (3 - n) for n in range(4) for face in range(1, sides)} | {exact_below: 1}
    expected = read_each(every_pool([(dist_of(die), number)]), lambda pool: sum(pool[:kept]))
    odds = rulesc.odds(f"{number}d{sides}!!kh{kept}")
    assert 0 < odds.error_bound < PROMISE
    for total in range(exact_below):
        assert 0 <= expected.get(total, 0) - odds[total] <= odds.error_bound


@pytest.mark.parametrize(("die", "number", "kept"), [("d4!!", 3, 2), ("d6ro1!!>=5", 4, 3), ("d{1,3,3,4}!!3", 3, 2)])
def test_keeping_compounded_dice_agrees_with_the_fold(die, number, kept):
    odds = rulesc.odds(f"{number}{die}kh{kept}")
    one = rulesc.odds(die)
    folded = chances(fold([(Dist(dict(one.weights), one.total), number)], [View("sum", 0, kept, None)], budget()))
    assert odds.error_bound < PROMISE
    assert all(abs(odds[total] - folded.get((total,), 0)) < PROMISE for total in range(max(odds) + 9))


@SEEDED
@given(dists(0, 3, 3), st.integers(2, 4), dists(0, 2, 3).filter(lambda die: die.is_exact), st.booleans())
def test_sums_of_sums(first, count, second, is_random):
    numbers = dist_of({0: 1, count: 2}) if is_random else None
    made = sums.compound(numbers, first, budget()) if numbers else sums.repeated(first, count, budget())
    assume(made.is_exact)
    unknown = Dist(made.weights, made.total)
    assert chances(sums.compound(made, second, budget())) == chances(sums.compound(unknown, second, budget()))


@settings(SEEDED, max_examples=300)
@given(st.lists(st.tuples(dists(-2, 5, 4), st.integers(1, 4)), max_size=2), st.randoms(use_true_random=True))
def test_the_fold(groups, rng):
    size, views = sum(number for _, number in groups), []
    for _ in range(rng.randint(1, 3)):
        kind = rng.choice(["sum", "sum", "sum", "set", "run", "first", "last", "items", "tally", "max", "min"])
        view = View(kind, *sorted(rng.choices(range(size + 1), k=2)), None)
        if kind == "sum":
            view = view._replace(score=rng.choice([None, lambda f: int(f > 1), lambda f: -f * f, lambda f: 1]))
        elif kind in ("set", "run") and rng.random() < 0.5:
            view = view._replace(cuts=(0, *sorted(rng.sample(range(1, 5), rng.randint(1, 2)))))
        elif kind in OVER_FACES:
            score = rng.choice([prod, lambda pair: pair[0] - 3 * pair[1], lambda pair: int(pair[1] == 1)])
            view = view._replace(score=score, faces=tuple(rng.sample(range(-3, 7), rng.randint(1, 6))))
        views.append(view)

    def plainly(view, faces):
        if view.kind == "sum":
            return sum(map(view.score or int, faces))
        if view.faces:
            gather = {"tally": sum, "max": max, "min": min}[view.kind]
            return gather(view.score((face, faces.count(face))) for face in view.faces)
        if view.kind in ("first", "last"):
            return faces.count(faces[0 if view.kind == "first" else -1]) if faces else 0
        value = {"set": max(map(faces.count, faces), default=0), "run": longest_run(faces), "items": faces}[view.kind]
        return max(cut for cut in view.cuts if cut <= value) if view.cuts else value

    expected = read_each(every_pool(groups), lambda pool: tuple(plainly(v, pool[v.start : v.end]) for v in views))
    assert chances(fold(groups, views, budget())) == expected
    if len(groups) == 1:
        assert chances(by_hands(*groups[0], views, budget())) == expected


@settings(SEEDED, max_examples=150)
@given(
    st.lists(st.tuples(dists(-2, 5, 4), st.integers(2, 3)), min_size=1, max_size=2), st.randoms(use_true_random=True)
)
def test_extremes_with_sums(groups, rng):
    size = sum(number for _, number in groups)
    windows = rng.choices([(0, size), (0, 1), (size - 1, size)], k=rng.randint(1, 3))
    views = [View("sum", *each, rng.choice([None, lambda f: int(f > 1), lambda f: -abs(f)])) for each in windows]
    found = with_extremes(groups, views, budget())
    assume(found)
    pools = every_pool(groups)
    assert chances(found) == read_each(
        pools, lambda p: tuple(sum(map(v.score or int, p[v.start : v.end])) for v in views)
    )


@settings(SEEDED, max_examples=150)
@given(
    st.lists(st.tuples(dists(-2, 5, 4), st.integers(1, 3)), min_size=1, max_size=2), st.randoms(use_true_random=True)
)
def test_the_fold_of_sums_that_are_only_added(groups, rng):
    size = sum(number for _, number in groups)
    factors, scores = [1, *rng.choices([-3, -1, 1, 2], k=2)], [None, lambda f: 2 * f, lambda f: int(f > 1)]
    views = [View("sum", *sorted(rng.choices(range(size + 1), k=2)), rng.choice(scores)) for _ in factors]
    sums = read_each(every_pool(groups), lambda p: tuple(sum(map(v.score or int, p[v.start : v.end])) for v in views))
    joined_views = [views[0], *[view._replace(joins=times) for view, times in zip(views[1:], factors[1:], strict=True)]]
    found = chances(fold(groups, joined_views, budget()))
    assert read_each(found, lambda each: sum(map(operator.mul, each, factors))) == read_each(
        sums, lambda each: sum(map(operator.mul, each, factors))
    )


@settings(SEEDED, max_examples=150)
@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4)), min_size=1, max_size=3), st.randoms(use_true_random=True)
)
def test_the_fold_of_nested_and_kept_dice(kinds, rng):
    groups, pools = [], {(): 1}
    for sides, rolled in kinds:
        die = dist_of(dict.fromkeys(range(1, sides + 1), 1))
        start, end = sorted(rng.sample(range(rolled + 1), 2)) if rng.random() < 0.5 else (0, rolled)
        groups.append((die if end - start == rolled else Kept(die, rolled, start), end - start))
        own = read_each(every_pool([(die, rolled)]), operator.itemgetter(slice(start, end)))
        pools = joined(lambda a, b: tuple(sorted(a + b, reverse=True)), pools, own)
    size = sum(number for _, number in groups)
    views = [View(kind, *sorted(rng.choices(range(size + 1), k=2)), None) for kind in ("sum", "items")]
    expected = read_each(pools, lambda p: (sum(p[views[0].start : views[0].end]), p[views[1].start : views[1].end]))
    assert chances(fold(groups, views, budget())) == expected


@SEEDED
@given(st.integers(1, 7), st.randoms(use_true_random=True))
def test_linear_equations(size, rng):
    rows = {i: {j: 7 * rng.randint(1, 3) for j in rng.sample(range(size), rng.randint(0, size))} for i in range(size)}
    scales = {i: 7 * rng.randint(22, 30) for i in rows}
    wanted = {i: Fraction(rng.randint(0, 9), 7) for i in rows}
    constants = {i: int(scales[i] * wanted[i] - sum(k * wanted[j] for j, k in row.items())) for i, row in rows.items()}
    assert solve(scales, rows, constants, budget()) == {i: x.as_integer_ratio() for i, x in wanted.items()}


@pytest.mark.parametrize("ranks", [(0, 2), (0, 6), (1, 4)])
def test_a_fold_of_dice_that_are_cut_off_loses_little_more(ranks):
    die = dist_of({face: 100 ** (8 - face) for face in range(1, 9)}, missing=1)
    views = [View("sum", *ranks, None), View("set", 0, 6, None)]
    expected = read_each(every_pool([(die, 6)]), lambda p: (sum(p[slice(*ranks)]), max(map(p.count, p))))
    found = fold([(die, 6)], views, budget(), is_cut=True)
    assert_same(found, expected, False)
    assert len(found.weights) < len(expected)


@settings(SEEDED, max_examples=400)
@given(st.integers(1, 2), st.randoms(use_true_random=True), st.booleans())
def test_a_pool_whose_size_is_left_to_chance(parts, rng, is_cut):
    def die():
        return dist_of({face: rng.randint(1, 2) for face in rng.sample(range(-1, 5), rng.randint(1, 3))})

    def numbers():
        most = rng.choice([0, 1]), 4 // parts
        return dist_of({tuple(rng.randint(0, n) for n in most): rng.randint(1, 9) for _ in range(4)}, missing=is_cut)

    units, readings = [Chosen(die(), die(), numbers()) for _ in range(parts)], []
    for _ in range(rng.randint(1, 3)):
        kept = tuple((rng.choice(["kh", "kl", "dh", "dl"]), rng.randint(0, 2)) for _ in range(rng.randint(0, 2)))
        kind = rng.choice(["sum", "sum", "set", "run", "first", "last", "tally", "max"])
        score = prod if kind in OVER_FACES else rng.choice([None, lambda f: int(f > 3)]) if kind == "sum" else None
        readings.append(Reading(kind, kept, score, faces=range(3) if kind in OVER_FACES else ()))
    # Sums of whole pools are not folded.
    readings.append(rng.choice([Reading("set"), Reading("sum", (("kh", 1),)), Reading("sum", (("kl", 1),))]))
    expected = Counter()
    for draws in product(*[chances(unit.pool.draws[0]).items() for unit in units]):
        groups = [group for unit, (more, _) in zip(units, draws, strict=True) for group in unit.pool.with_more(more)]
        for pool, share in every_pool(groups).items():
            expected[tuple(reading.of(pool) for reading in readings)] += prod(chance for _, chance in draws) * share
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rulesc.exact.fold._LONGEST_UNROUNDED_BITS", rng.choice([0, 10**6]))
        found = as_dist(Bag([(unit, 1) for unit in units]).read(readings, budget()), budget())
    assert_same(found, dict(expected), not is_cut)


def exploded(faces, mode, explodes, clamp):
    """The dice that one die leaves in the pool, straight from the manual, until almost nothing is left."""
    finished, going = Counter(), {(): Fraction(1)}
    while sum(going.values()) > PROMISE / 1000:
        before, going = going, Counter()
        for (earlier, chance), (face, share) in product(before.items(), faces.items()):
            shown = tuple(sorted((*earlier, face - (mode == "!p" and bool(earlier)))))
            if explodes(face) and not (mode == "!o" and earlier):
                going[shown] += chance * share
            else:
                finished[tuple(map(clamp, [sum(shown)] if mode == "!!" else shown))] += chance * share
    return finished


EXPLODING = {
    "d4{}": ({face: Fraction(1, 4) for face in range(1, 5)}, 4, int),
    "d4ro1{}": ({face: Fraction(1 if face == 1 else 5, 16) for face in range(1, 5)}, 4, int),
    "d5rr2{}max4": ({face: Fraction(1, 4) for face in (1, 3, 4, 5)}, 5, lambda face: min(face, 4)),
    "d4{}min2": ({face: Fraction(1, 4) for face in range(1, 5)}, 4, lambda face: max(face, 2)),
    "d{{-2,-1,0,0,0,1}}{}<=-2": ({**dict.fromkeys((-2, -1, 1), Fraction(1, 6)), 0: Fraction(1, 2)}, -2, int),
}
READINGS = {
    "sum(p)": sum,
    "[count(p, 3..), count(p, ..1)]": lambda pool: (sum(x >= 3 for x in pool), sum(x <= 1 for x in pool)),
    "count(p, 1)": lambda pool: pool.count(1),
    "sum(highest(p, 2))": lambda pool: sum(sorted(pool)[-2:]),
    "[sum(p) - max(p) - min(p), longest_run(p)]": lambda pool: (sum(sorted(pool)[1:-1]), longest_run(pool)),
    "[count(p, max(p)), max(p)]": lambda pool: (pool.count(max(pool)), max(pool)),
    "[min(p), largest_set(p)]": lambda pool: (min(pool), max(map(pool.count, pool))),
}


@pytest.mark.parametrize("mode", ["!", "!!", "!p", "!o"])
@pytest.mark.parametrize("die", EXPLODING)
def test_explosions(die, mode):
    faces, trigger, clamp = EXPLODING[die]
    one = {pool: float(chance) for pool, chance in exploded(faces, mode, trigger.__eq__, clamp).items()}
    pools = joined(lambda a, b: tuple(sorted(a + b)), one, one)
    for text, reading in READINGS.items():
        odds, expected = rulesc.odds(f"{{let p = 2{die.format(mode)}; {text}}}"), read_each(pools, reading)
        assert 1 - sum(odds.values()) == odds.error_bound < PROMISE
        assert odds.exact or mode != "!o"
        for value in {*odds, *expected}:
            # The allowance is for the floats and the cut of the plain definition.
            assert -1e-14 <= expected.get(value, 0) - odds[value] <= odds.error_bound + 1e-14, (text, value)


@pytest.mark.parametrize("ceiling", [7, 40, 95, 99, 103, 107, 111, 200])
def test_a_ceiling_near_the_cut_of_a_compounding_die(ceiling):
    odds = rulesc.odds(f"d6!!max{ceiling}")
    expected = {total: Fraction(total % 6 > 0, 6 ** (total // 6 + 1)) for total in range(1, ceiling)}
    expected[ceiling] = 1 - sum(expected.values())
    assert odds.error_bound < PROMISE
    assert all(0 <= chance - odds[total] <= odds.error_bound for total, chance in expected.items())


# The ways to split eight dice into so many groups.
STIRLING_8 = list(enumerate([1, 127, 966, 1701, 1050, 266, 28, 1], start=1))
TENTH_IS_FIRST_TWO = comb(20, 9) * (5**11 - 4**11)
TEN_LOWEST_ARE_ONES = sum(comb(20, ones) * 5 ** (20 - ones) for ones in range(10, 21))
ABOVE_ONE = [5] * 15 + [7] * 15 + [11] * 10
AT_MOST_TWO_ABOVE_ONE = 1 + sum(ABOVE_ONE) + sum(map(prod, combinations(ABOVE_ONE, 2)))
MIXED_ROLLS = 6**15 * 8**15 * 12**10
ROLLS_OF_EACH_HAND = [
    factorial(12) // prod(map(factorial, Counter(hand).values()))
    for hand in combinations_with_replacement(range(6), 12)
]
LARGE = """
rule honed(n: int, rerolls: int) -> int {
  let roll = (n)d8
  let poor = count(lowest(roll, rerolls), ..4)
  highest(roll, n - poor) + (poor)d8
}

rule unanswered(n: int, replies: int) -> int {
  let ours = (n)d20
  let theirs = [shot for shot in (replies)d20 if shot <= 10]
  count(shot > max(pool(theirs, 0)) for shot in ours)
}
rule lead(n: int, a: int = 0, b: int = 0) -> int = if n == 0 then a - b else lead(n - 1, a + d6, b + d6)

rule logged(health: int, turn: int) -> bool =
  health <= 0 or logged(health - (d20 // 20) * (if turn == 1 then 2 else 1), turn + 1)

rule blast(n: int) = {damage: (n)d10, hit: d20 >= 10}
rule per_die(n: int) = sum(if die >= 4 then d6 else 0 for die in (n)d6)
rule scores() {
  let rolled = [2d4kh1 for _ in 1..12]
  sum(rolled) == 48 and min(rolled) == 4
}
rule pairs(n: int) {
  let thrown = (n)d10
  count(count(thrown, face) >= 2 for face in 1..10)
}
rule kinds(n: int) {
  let thrown = (n)d10
  count(face in thrown for face in 1..10)
}
rule widest(n: int) {
  let thrown = (n)d10
  max(count(thrown, face) * 10 + face for face in 1..10)
}
rule named_scores() {
  let a = 3d6; let b = 3d6; let c = 3d6; let e = 3d6; let f = 3d6; let g = 3d6
  a + b + c + e + f + g == 107 and max(a, b, c, e, f, g) == 18
}
rule symbols(n: int) {
  let faces = [{success: d3 - 1, advantage: d2 - 1} for _ in 1..n]
  sum(face.success for face in faces) == 1 and sum(face.advantage for face in faces) == 0
}
rule paired(n: int, ranks: int) {
  let own = (n)d2
  let other = (n)d2
  count(nth(own, rank) == nth(other, rank) for rank in 1..ranks)
}
rule shared_faces(n: int) {
  let own = (n)d10
  let other = (n)d10
  sum(min(count(own, face), count(other, face)) for face in 1..10)
}
rule ties_for_top(n: int) {
  let thrown = (n)d6
  count(thrown, max(thrown))
}
rule best_set(n: int) {
  let thrown = (n)d10
  let width = largest_set(thrown)
  [width, max(face for face in 1..10 if count(thrown, face) == width)]
}
rule lone_faces(n: int, sides: int) {
  let thrown = (n)d(sides)
  [sum(face for face in 1..sides if count(thrown, face) == 1), count(count(thrown, die) > 1 for die in thrown)]
}
rule crossfire(n: int) {
  let own = [die for die in (n)d10 if die <= 8]
  let other = [die for die in (n)d10 if die <= 7]
  let own_best = if size(own) == 0 then 0 else max(own)
  let other_best = if size(other) == 0 then 0 else max(other)
  count(die > other_best for die in own) - count(die > own_best for die in other)
}
rule ahead(n: int) {
  let own = (n)d3
  let other = (n)d3
  if sum(own) > sum(other) then count(nth(own, i) > nth(other, i) for i in 1..3) + sum(own) - sum(other) else 0
}
rule second_tries(n: int) {
  let first = [d4 for _ in 1..n]
  let final = [if face == 1 then d4 else face for face in first]
  [count(final, 4), count(final, 1)]
}
rule joined(n: int) {
  let white = (n)d10
  let red = (n)d10
  let both = pool(white, red)
  [count(both, 6..), count(both, 10), count(red, 10)]
}
rule in_sets(n: int) {
  let thrown = (n)d10
  let sets = [{height: face, width: count(thrown, face)} for face in 1..10 if count(thrown, face) >= 2]
  sum(each.width for each in sets)
}
rule best_under(n: int) {
  let thrown = (n)d20
  let under = [die for die in thrown if die <= 13]
  if size(under) == 0 then 0 else max(under)
}
rule two_kinds(n: int) {
  let good = [{success: d3 - 1, advantage: d2 - 1} for _ in 1..n]
  let bad = [{success: 1 - d3, advantage: 1 - d2} for _ in 1..n]
  let success = sum(x.success for x in good) + sum(x.success for x in bad)
  [success, sum(x.advantage for x in good) + sum(x.advantage for x in bad)]
}
rule net_ranks(n: int) {
  let own = (n)d2
  let other = (n)d2
  count(nth(own, i) > nth(other, i) for i in 1..n) - count(nth(own, i) < nth(other, i) for i in 1..n)
}
rule above_all(n: int) {
  let own = (n)d10
  let other = (n)d10
  count(all(a > b for b in other) for a in own) - count(all(b > a for a in own) for b in other)
}
rule bonuses() {
  let rolled = [3d6 for _ in 1..8]
  sum((score - 10) // 2 for score in rolled) == 32 and max(rolled) == 18
}
rule wild(sides: int) {
  let trait = d(sides)
  let luck = d(sides)
  if trait == 1 and luck == 1 then -1 else max(trait, luck)
}
rule glitch(n: int) {
  let thrown = (n)d6!
  [count(thrown, 5..), count(thrown, 1), size(thrown)]
}
rule pierced(n: int) {
  let thrown = (n)d6!p
  [count(thrown, 5..), count(thrown, 1), size(thrown)]
}
rule loaded(n: int, room: int) {
  let crates = (n)d8
  [count(sum(lowest(crates, k)) <= room for k in 1..n), count(crates, 8)]
}
rule sneak(n: int) {
  let rolls = [d20 for _ in 1..n]
  let hits = [roll for roll in rolls if roll >= 9]
  sum(if roll == 20 then 2d8 else d8 for roll in hits) + (if size(hits) > 0 then d6 else 0)
}
rule second_chance(n: int) {
  let thrown = (n)d10
  let final = pool(highest(thrown, n - 3), 3d10)
  sum(highest(final, 5))
}
rule volley(n: int) {
  let shots = (n)d6
  let sixes = count(shots, 6)
  let wounds = count((count(shots, 3..) + sixes)d6, 4..)
  [wounds + sixes, count((wounds)d6, ..3)]
}
rule rerolled(n: int) { let hits = count((n)d6, 4..); hits + count((n - hits)d6, 4..) }
rule worst_again(p: pool) = pool(highest(p, size(p) - 1), d10)
rule marks(n: int) { let thrown = (n)d6; {hits: count(thrown, 3..), sixes: count(thrown, 6)} }
rule botches(n: int) {
  let thrown = (n)d10!
  count(thrown, 8..) == 0 and count(thrown, 1) > 0
}
"""


@pytest.mark.parametrize(
    ("question", "outcome", "chance"),
    [
        ("blast(30).damage", 30, Fraction(1, 10**30)),
        ("blast(30)", {"damage": 300, "hit": True}, Fraction(11, 20 * 10**30)),
        ("per_die(40)", 1, 40 * Fraction(1, 12) / 2**39),
        ("pairs(20)", 10, Fraction(factorial(20), 2**10 * 10**20)),
        ("kinds(20)", 2, Fraction(45 * (2**20 - 2), 10**20)),
        ("widest(20)", 197, Fraction(20 * 9, 10**20)),
        ("named_scores()", True, Fraction(18, 6**18)),
        ("symbols(20)", True, Fraction(20, 6**20)),
        ("paired(200, 1)", 0, Fraction(2 * (2**200 - 1), 2**400)),
        ("paired(20, 20)", 20, Fraction(factorial(40), factorial(20) ** 2 * 2**40)),
        ("shared_faces(8)", 0, Fraction(sum(perm(10, k) * ways * (10 - k) ** 8 for k, ways in STIRLING_8), 10**16)),
        ("ties_for_top(40)", 1, Fraction(40 * sum(below**39 for below in range(6)), 6**40)),
        ("best_set(20)", [19, 7], Fraction(20 * 9, 10**20)),
        ("lone_faces(12, 12)", [78, 0], Fraction(factorial(12), 12**12)),
        (
            "crossfire(6)",
            6,
            Fraction(sum(((3 + m) ** 6 - (2 + m) ** 6 * (m > 0)) * (8 - m) ** 6 for m in range(8)), 10**12),
        ),
        ("ahead(20)", 43, Fraction(1, 3**40)),
        ("second_tries(30)", [29, 1], 30 * Fraction(5, 16) ** 29 / 16),
        ("joined(10)", [1, 1, 1], Fraction(1, 2**19)),
        ("in_sets(11)", 2, Fraction(10 * factorial(11), 2 * 10**11)),
        ("best_under(30)", 2, Fraction(9**30 - 8**30, 20**30)),
        ("two_kinds(12)", [23, 12], Fraction(24, 6**24)),
        ("net_ranks(15)", 14, Fraction(30, 2**30)),
        ("above_all(10)", 10, Fraction(sum((m**10 - (m - 1) ** 10) * (10 - m) ** 10 for m in range(1, 11)), 10**20)),
        ("bonuses()", True, Fraction(1, 216**8)),
        ("wild(3000)", 7, Fraction(13, 3000**2)),
        ("count((count(100d6, 3..))d6, 4..)", 1, 100 * Fraction(1, 3) * Fraction(2, 3) ** 99),
        ("scores()", True, Fraction(7, 16) ** 12),
        ("glitch(30)", [1, 29, 30], Fraction(30, 6**30)),
        ("pierced(10)", [1, 10, 11], Fraction(10, 6**11)),
        ("loaded(20, 27)", [20, 1], Fraction(20, 8**20)),
        ("let p = 40d8; count(sum(lowest(p, k)) <= 40 for k in 1..40)", 40, Fraction(1, 8**40)),
        ("sum(highest(pool(12d10dl3, 3d10), 5))", 6, Fraction(15, 10**15)),
        (
            "sum(highest(pool(20d10kh10, 20d6kl10), 15))",
            16,
            Fraction(20 * TEN_LOWEST_ARE_ONES + TENTH_IS_FIRST_TWO, 60**20),
        ),
        ("sum(lowest(highest(pool(15d6, 15d8, 10d12), 38), 36))", 36, Fraction(AT_MOST_TWO_ABOVE_ONE, MIXED_ROLLS)),
        ("sneak(20)", 2, 20 * Fraction(8, 20) ** 19 * Fraction(11, 20) / 48),
        ("second_chance(40)", 6, Fraction(43, 10**43)),
        ("{let p = 40d6; [count(p, max(p)), count(p, min(p))]}", (20, 20), Fraction(15 * comb(40, 20), 6**40)),
        ("{let r = {p: 40d10, n: 8}; count(r.p, r.n..) - count(r.p, 1)}", 40, Fraction(3**40, 10**40)),
        ("{let a = 20d10; let b = 20d10; let p = pool(a, b); count(p, 8..) - count(p, 1)}", -40, Fraction(1, 10**40)),
        (
            "{let p = 40d10; let q = pool(p, (count(p, 10))d10); count(q, 8..) - count(q, 1)}",
            80,
            Fraction(3**40, 10**80),
        ),
        ("{let p = 40d10; count(p, (d2 + 8)..) - count(p, 1)}", 40, Fraction(2**40 + 1, 2 * 10**40)),
        (
            "{let a = 20d6; let b = 20d6; count(if count(a, 6) > count(b, 6) then a else b, 6)}",
            0,
            Fraction(5**40, 6**40),
        ),
        (
            "{let s = [{a: d6 + 0, b: d2 + 0} for _ in 1..40]; max(x.a for x in s) + sum(x.b for x in s)}",
            41,
            Fraction(1, 12**40),
        ),
        (
            "{let p = 40d6; all(face in p for face in [1, 2, 3, 4]) and not (5 in p or 6 in p)}",
            True,
            Fraction(4**40 - 4 * 3**40 + 6 * 2**40 - 4, 6**40),
        ),
        ("{let p = 40d10; count(p, 8..) > count(p, 1) and sum(p) > 398}", True, Fraction(41, 10**40)),
        ("{let p = 40d6; highest([count(p, f) for f in 1..6], 3)}", (38, 1, 1), Fraction(6 * 40 * 39 * 10, 6**40)),
        (
            "{let p = 40d10; let c = [count(p, f) for f in 1..10]; nth(c, 1) >= 20 and nth(c, 2) >= 20}",
            True,
            Fraction(45 * comb(40, 20), 10**40),
        ),
        ("{let p = 40d10; count([count(p, f) for f in 1..10], 4)}", 10, Fraction(factorial(40), 24**10 * 10**40)),
        (
            "{let p = 40d20; count(f in p and f + 1 in p and f + 2 in p for f in 1..18)}",
            18,
            sum((-1) ** missed * comb(20, missed) * Fraction(20 - missed, 20) ** 40 for missed in range(20)),
        ),
        (
            "{let p = 40d10; min(count(p, 1), count(p, 2), count(p, 3), count(p, 4), count(p, 5))}",
            8,
            Fraction(factorial(40), factorial(8) ** 5 * 10**40),
        ),
        ("{let p = 30d6; [sum(p), count(p, 6), count(p, 1)]}", (37, 1, 27), Fraction(30 * comb(29, 2), 6**30)),
        (
            "{let p = 40d20; if count(p, 1) > 3 then count(p, 15..) else sum(highest(p, 39))}",
            780,
            Fraction(1 + 40 * 19, 20**40),
        ),
        # A shot does nothing if it misses, or hits on 3 to 5 and fails to wound.
        ("volley(20)", [0, 0], Fraction(7, 12) ** 20),
        ("rerolled(500)", 499, 500 * Fraction(3, 4) ** 499 / 4),
        (
            "{let a = 20d6; let b = 20d8; [max(pool(a, b)), largest_set(pool(a, b))]}",
            (3, 40),
            Fraction(1, 48**20),
        ),
        ("{let a = 20d6; let b = 20d8; [max(pool(a, b)), count(a, 1)]}", (2, 20), Fraction(2**20 - 1, 48**20)),
        (
            "{let a = 12d6; let b = 12d6; max(pool(0, [f for f in 1..6 if count(a, f) > count(b, f)]))}",
            0,
            Fraction(sum(rolls**2 for rolls in ROLLS_OF_EACH_HAND), 6**24),
        ),
        (
            "{let a = 300d6; let b = 300d6; if a > 7 * b then 2 else if 6 * b <= a then 1 else 0}",
            1,
            Fraction(1, 6**600),
        ),
        ("count(worst_again(40d10), 1)", 40, Fraction(1, 10**41)),
        (
            "{let a = 400d2; let b = 400d2; let c = 400d2; [a == b and b == c, a > b and a > c, c > b]}",
            (True, False, False),
            Fraction(sum(comb(400, twos) ** 3 for twos in range(401)), 8**400),
        ),
        (
            "{let a = 15d10; let b = 15d10; [count(a, 7..) - count(b, 7..), sum(a) - sum(b)]}",
            (15, 134),
            Fraction(30, 10**30),
        ),
        ("{let h = marks(30); let w = marks(h.hits); [h.sixes + w.sixes, w.hits]}", (60, 30), Fraction(1, 6**60)),
        ("let p = 6d6; count(all(count(p, f) >= count(p, g) for g in 1..6) for f in 1..6)", 6, Fraction(720, 6**6)),
        ("let a = count(10d6, 4..); max(sum((a)d6), sum((a)d8), sum((a)d10), sum((a)d12))", 0, Fraction(1, 2**10)),
        ("let p = 3d6!; max(count(p, 1), count(p, 2), count(p, 3), count(p, 4))", 0, Fraction(1, 5**3)),
        ("honed(20, 2)", 20, Fraction(1, 8**22)),
        (
            "unanswered(12, 12)",
            12,
            Fraction(sum((20 - n) ** 12 * ((n + 10) ** 12 - (n + 9) ** 12 * (n > 0)) for n in range(11)), 20**24),
        ),
        ("lead(100)", 500, Fraction(1, 36**100)),
        ("logged(30, 1)", True, 1),
        ("botches(40)", True, Fraction(7**40 - 6**40, 10**40)),
    ],
)
def test_large_pools_are_never_listed(tmp_path, question, outcome, chance):
    (tmp_path / "large.rules").write_text(LARGE)
    assert rulesc.load(tmp_path / "large.rules").odds(question, max_work=2_000_000)[outcome] == chance


def test_the_best_of_many_penetrating_dice():
    odds = rulesc.odds("40d6!pkh10")
    assert odds.error_bound < PROMISE
    # Ten or more of the first dice show 6.
    assert abs(odds[60] - sum(Fraction(comb(40, k) * 5 ** (40 - k), 6**40) for k in range(10, 41))) < PROMISE


@pytest.mark.parametrize(
    ("pool", "sides", "lowest"), [("40d10!", 10, 1), ("40d10!!", 10, 1), ("40d6!o", 6, 1), ("40d6!p", 6, 0)]
)
def test_forty_exploding_dice_read_in_five_ways(pool, sides, lowest):
    is_hot = "largest_set(p) >= 9 or longest_run(p) >= 6"
    odds = rulesc.odds(f"let p = {pool}; [max(p) >= {sides}, {is_hot}, count(p, 5..) > count(p, {lowest})]")
    assert odds.error_bound < PROMISE
    none_explode = sum(chance for (explodes, *_), chance in odds.items() if not explodes)
    assert 0 <= Fraction(sides - 1, sides) ** 40 - none_explode <= odds.error_bound


@pytest.mark.parametrize(
    ("pool", "stopping"),
    [("40d10!", [9] * 40), ("40d10!!", [9] * 40), ("pool(20d6!, 20d10!)", [5] * 20 + [9] * 20)],
)
def test_the_total_of_forty_exploding_dice_with_a_count(pool, stopping):
    odds = rulesc.odds(f"let p = {pool}; [sum(p), count(p, 5..)]")
    assert odds.error_bound < PROMISE
    # With no die over 4 none has exploded, and the total is that of forty d4.
    rolls = prod([sides + 1 for sides in stopping])
    for total in (90, 100):
        ways = sum((-1) ** k * comb(40, k) * comb(total - 4 * k - 1, 39) for k in range((total - 40) // 4 + 1))
        assert 0 <= Fraction(ways, rolls) - odds[total, 0] <= odds.error_bound
    mean = sum(Fraction((sides + 1) * (sides + 2), 2 * sides) for sides in stopping)
    assert abs(sum(total * weight for (total, _), weight in odds.weights.items()) / odds.total - mean) < 1e-9


def test_forty_compounding_dice_read_apart_in_each_branch():
    odds = rulesc.odds("let p = 40d10!!; if max(p) > 9 then sum(highest(p, 3)) else -count(p, 1)")
    for ones in (0, 4, 9):
        assert 0 <= Fraction(comb(40, ones) * 8 ** (40 - ones), 10**40) - odds[-ones] <= odds.error_bound < PROMISE


def test_two_kinds_of_penetrating_dice_in_a_run():
    odds = rulesc.odds("let p = pool(20d6!p, 20d8!p); longest_run(p)")

    def within(faces, sides):
        """A die and all that it adds show only these."""
        plain, added = (sum(face in faces for face in range(low, sides - 1 + low)) for low in (1, 0))
        again = Fraction(added, sides - (sides - 1 in faces))
        return (plain + again * (sides in faces)) / sides

    subsets = [faces for size in range(10) for faces in combinations(range(9), size)]
    all_nine = sum((-1) ** (9 - len(faces)) * (within(faces, 6) * within(faces, 8)) ** 20 for faces in subsets)
    assert 0 <= all_nine - odds[9] <= odds.error_bound < PROMISE


def test_the_splits_of_very_many_dice_are_paid_for():
    with pytest.raises(rulesc.RulesError, match="limit"):
        rulesc.odds("let p = 15000d2; nth([count(p, f) for f in 1..2], 2)", max_work=200_000)


def test_forty_d20_counted_and_searched_for_sets_and_runs():
    odds = rulesc.odds("let p = 40d20; [count(p, 18..), largest_set(p), longest_run(p)]")
    # Two of each face.
    assert odds[6, 2, 20] == Fraction(factorial(40), 2**20 * 20**40)


def test_forty_compounding_dice_with_two_counts_and_the_lowest():
    odds = rulesc.odds("let p = 40d10!!; [count(p, 8..), count(p, 1), min(p)]")
    assert 0 <= Fraction(comb(40, 12) * 3**12 * (6**28 - 5**28), 10**40) - odds[12, 0, 2] <= odds.error_bound < PROMISE


def test_a_count_that_no_kept_exploding_die_adds_to():
    assert list(rulesc.odds("count(3d6!kh2, 9)")) == [0]


def test_a_filter_that_leaves_no_dice():
    odds = rulesc.odds("largest_set([face for face in 3d6!! if face < 0])")
    assert list(odds) == [0]
    assert odds.error_bound < PROMISE


def test_forty_mixed_exploding_dice_read_from_both_ends():
    odds = rulesc.odds("let p = pool(10d4!, 10d6!, 10d8!, 10d12!); [max(p), min(p), count(p, 1)]")
    # Each die ends on one of the faces that do not explode.
    no_ones = (Fraction(2, 3) * Fraction(4, 5) * Fraction(6, 7) * Fraction(10, 11)) ** 10
    assert (
        0 <= no_ones - sum(chance for (_, least, _), chance in odds.items() if least > 1) <= odds.error_bound < PROMISE
    )


def test_forty_mixed_exploding_dice():
    odds = rulesc.odds("sum(highest(pool(10d4!, 10d6!, 10d8!, 10d12!), 2))")
    # Unless two d12 explode, or one does twice.
    fewer = Fraction(11, 12) ** 10 * (1 + Fraction(10, 12))
    assert 0 <= 1 - fewer - odds[24] <= odds.error_bound < PROMISE


def test_a_sweep_keeps_its_dearest_work(monkeypatch):
    monkeypatch.setattr("rulesc.api._WORK_REMEMBERED", 0)
    sweep = rulesc.compile("let p = 20d10; largest_set(p) + longest_run(p) + count(p, 8..) >= t", t=int)
    assert sweep.odds(t=1)[True] == 1
    # All dice show 8 or more: twenty alike, nineteen and a neighbour, or eighteen and both the other faces.
    assert sweep.odds(t=41, max_work=2_000)[True] == Fraction(3 + 4 * 20 + 3 * 20 * 19, 10**20)


def test_the_sum_of_many_penetrating_dice():
    odds = rulesc.odds("100d6!p")
    assert odds.error_bound < PROMISE
    # A die is worth 3.5, and one in six adds a chain worth 2.5 / (1 - 1/6).
    assert abs(odds.mean - 400) < Fraction(1, 10**9)


@pytest.mark.parametrize(
    ("question", "outcome", "chance"),
    [
        (
            "let p = 6d6; count(p, d100..) + count(p, d100..) + count(p, d100)",
            18,
            Fraction(sum(face * face for face in range(1, 7)), 6**6 * 100**3),
        ),
        ("let p = 6d6; if size(p) > 6 then {let z = 2000d1000; count(p, z..)} else max(p)", 1, Fraction(1, 6**6)),
    ],
)
def test_many_rolls_that_read_a_small_pool_stay_apart(question, outcome, chance):
    assert rulesc.odds(question, max_work=2_000_000)[outcome] == chance


def test_totals_that_are_each_read_once_need_no_orders():
    rolls = "".join(f"let {name} = d3000 + 0; " for name in "abcef")
    odds = rulesc.odds(f"{rolls}a > max(b, c, e, f)", max_work=1_000_000)
    assert odds[True] == Fraction(sum(below**4 for below in range(3000)), 3000**5)
