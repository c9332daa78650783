"""Pools that are read by classes of like faces, against the plain definition and hand calculation."""

import random
from collections import Counter
from fractions import Fraction
from math import comb, factorial

import pytest
from plainly import PROMISE, Chosen, assert_same, budget, chances, dist_of, every_pool

import rulesc
from rulesc.exact import alike
from rulesc.exact.bags import Bag, Reading
from rulesc.exact.laws import as_dist
from rulesc.exact.units import Single

SCORES = [lambda face: face > 2, lambda face: (face > 3) - (face == 1), lambda face: 2]
FIVE = "count(p, 6..)", "max(p)", "min(p)", "largest_set(p)", "longest_run(p)"


def random_readings(rng):
    shown = rng.choice([lambda pair: int(pair[1] > 0), lambda pair: pair[0] if pair[1] else 3])
    choices = [
        Reading("sum", score=rng.choice(SCORES)),
        Reading("sum", score=rng.choice(SCORES)),
        Reading("sum", (("kh", 1),), rng.choice([None, abs])),
        Reading("sum", (("kl", 1),), rng.choice([None, abs])),
        Reading(rng.choice(["tally", "max", "min"]), score=shown, faces=rng.sample(range(-2, 8), 4)),
    ]
    shaped = rng.sample([Reading("set"), Reading("run")], rng.randint(1, 2))
    return rng.sample(readings := [*rng.sample(choices, rng.randint(1, 4)), *shaped], len(readings))


@pytest.mark.parametrize("is_cut", [False, True])
@pytest.mark.parametrize("is_varying", [False, True])
def test_against_every_hand(monkeypatch, is_varying, is_cut):
    rng, joins, joined = random.Random(2 * is_varying + is_cut), [], alike._joined
    monkeypatch.setattr("rulesc.exact.arranged.are_few", lambda *_: False)
    monkeypatch.setattr(alike, "_FEW_DICE", 2)
    monkeypatch.setattr(alike, "fold_within", lambda *_: None)
    monkeypatch.setattr(alike, "_joined", lambda *arguments: joins.append(1) or joined(*arguments))

    def die(missing=0):
        return dist_of(
            {face: rng.choice([1, 1, 1, 2]) for face in rng.sample(range(-1, 7), rng.randint(1, 5))}, missing
        )

    for _ in range(60):
        fixed, readings = (die(is_cut), rng.randint(2, 4)), random_readings(rng)
        units, arrangements = [(Single(fixed[0]), fixed[1])], [([fixed], 1)]
        if is_varying:
            numbers = dist_of({(rng.randint(0, 1), rng.randint(0, 2)): rng.randint(1, 9) for _ in range(3)})
            units.append((chosen := Chosen(die(), die(), numbers), 1))
            arrangements = [([fixed, *chosen.pool.with_more(more)], share) for more, share in chances(numbers).items()]
        expected = Counter()
        for groups, share in arrangements:
            for pool, chance in every_pool(groups).items():
                expected[tuple(reading.of(pool) for reading in readings)] += share * chance
        assert_same(as_dist(Bag(units).read(readings, budget()), budget()), dict(expected), not is_cut)
    assert len(joins) > 25


def test_forty_d12_read_in_five_ways():
    odds = rulesc.odds(f"let p = 40d12; [{', '.join(FIVE)}]", max_work=10_000_000)
    # Four dice on each face from 2 to 11, or five on each from 1 to 9 but 5.
    assert odds[24, 11, 2, 4, 10] == Fraction(factorial(40), 24**10 * 12**40)
    assert odds[20, 9, 1, 5, 4] == Fraction(factorial(40), 120**8 * 12**40)
    assert odds[40, 7, 7, 40, 1] == Fraction(1, 12**40)


@pytest.mark.parametrize("pool", ["40d20", "40d10!", "40d6!!", "pool(20d6, 20d10)"])
def test_five_readings_that_are_added_up(pool):
    def mean(question):
        odds = rulesc.odds(f"let p = {pool}; {question}", max_work=8_000_000)
        assert odds.error_bound < PROMISE
        return Fraction(sum(value * weight for value, weight in odds.weights.items()), odds.total)

    # Each reading alone has a method of its own.
    factors = 1, 1, -1, 1, 1
    apart = sum(factor * mean(reading) for factor, reading in zip(factors, FIVE, strict=True))
    assert abs(mean("{} + {} - {} + {} + {}".format(*FIVE)) - apart) < 100 * PROMISE


def test_trying_the_fold_leaves_enough_work_for_the_classes():
    def mean(question):
        odds = rulesc.odds(f"let p = 40d10!; {question}")
        return Fraction(sum(value * weight for value, weight in odds.weights.items()), odds.total)

    # Each die shows 8 or more a third of a time on average, with those it adds, and ends on 1 a ninth of the time.
    apart = mean("largest_set(p)") + mean("longest_run(p)") + 40 * (Fraction(1, 3) - Fraction(1, 9))
    assert abs(mean("largest_set(p) + longest_run(p) + count(p, 8..) - count(p, 1)") - apart) < 100 * PROMISE


def test_sets_and_runs_of_forty_d100():
    odds = rulesc.odds("let p = 40d100; [largest_set(p), longest_run(p)]", max_work=3_000_000)
    # Forty faces that all adjoin, or of which no two do.
    assert odds[1, 40] == Fraction(61 * factorial(40), 100**40)
    assert odds[1, 1] == Fraction(comb(61, 40) * factorial(40), 100**40)


def test_a_count_and_the_sets_of_a_hundred_exploding_dice():
    odds = rulesc.odds("let p = 100d10!; [count(p, 10), largest_set(p)]", max_work=8_000_000)
    # Eight tens among 108 dice, of which the last is not one. The other faces show at most 12 times, and one does.
    ways = {0: Fraction(1)}
    for _ in range(9):
        ways = {n: sum(ways.get(n - k, 0) * Fraction(1, factorial(k)) for k in range(13)) for n in range(101)}
    chance = comb(107, 8) * factorial(100) * ways[100] / 10**108
    assert 0 <= chance - odds[8, 12] <= odds.error_bound < PROMISE


def test_the_rarest_sets_of_compounding_dice_are_dropped_within_the_bound():
    odds = rulesc.odds("let p = 30d10!!; [largest_set(p), count(p, 6..), min(p)]")
    found = Counter()
    for (size, *_), weight in odds.weights.items():
        found[size] += Fraction(weight, odds.total)
    assert odds.error_bound < PROMISE
    for size in range(16, 31):
        # Only one face can show on more than half of the dice. Nine have each chance of a tenth, a hundredth and so on.
        shares = [Fraction(1, 10**depth) for depth in range(1, 20)]
        chance = sum(9 * comb(30, size) * share**size * (1 - share) ** (30 - size) for share in shares)
        assert 0 <= chance - found[size] <= odds.error_bound
    assert 16 < max(found) < 30


@pytest.mark.parametrize(
    ("question", "work", "outcome", "chance"),
    [
        ("12d20; min(f for f in 1..21 if not (f in p))", 50_000, 13, Fraction(factorial(12), 20**12)),
        ("20d20; max([if f in p then 0 else f for f in 1..20])", 100_000, 20, Fraction(19, 20) ** 20),
        (
            "40d20; [sum(lowest(p, 2)), largest_set(highest(p, 5)), count(p, 6)]",
            1_000_000,
            (11, 5, 39),
            Fraction(40, 20**40),
        ),
        (
            "pool(40d{0, 0, 0, 1, 2}, 40d6ro1); [max(p), count(p, 1), longest_run(p)]",
            12_000_000,
            (1, 80, 1),
            Fraction(1, (5 * 36) ** 40),
        ),
    ],
)
def test_questions_that_suit_only_one_method(question, work, outcome, chance):
    assert rulesc.odds(f"let p = {question}", max_work=work)[outcome] == chance


def test_the_lowest_of_dice_that_explode_on_two_faces():
    odds = rulesc.odds("let p = 40d10!>=9; [sum(lowest(p, 3)), count(p, ..2), largest_set(p)]", max_work=1_500_000)
    found = Fraction(sum(weight for (lowest, *_), weight in odds.weights.items() if lowest == 3), odds.total)
    # Each of the forty dice ends on one of eight faces, and three or more end on 1.
    chance = sum(Fraction(comb(40, ones) * 7 ** (40 - ones), 8**40) for ones in range(3, 41))
    assert 0 <= chance - found <= odds.error_bound < PROMISE


def test_dice_that_explode_once_stay_exact_if_that_can_be_afforded():
    odds = rulesc.odds("let p = 40d10!o; [count(p, 8..), longest_run(p), largest_set(p)]")
    assert odds.error_bound == 0
    # Every die shows 10 twice, or all do but for the last roll of one, which shows 9.
    assert (odds[80, 1, 80], odds[80, 2, 79]) == (Fraction(1, 10**80), Fraction(40, 10**80))


@pytest.mark.parametrize(("pool", "work"), [("pool(20d6!o, 10d8)", 12_000_000), ("60d8", 7_000_000)])
def test_a_pool_is_read_within_the_bound_until_exact_odds_can_be_afforded(pool, work):
    question = f"let p = {pool}; [count(p, 5..), count(p, 1), longest_run(p), largest_set(p)]"
    bounded, exact = rulesc.odds(question, max_work=work), rulesc.odds(question)
    assert exact.error_bound == 0 < bounded.error_bound < PROMISE
    assert all(n * exact.total <= exact.weights[each] * bounded.total for each, n in bounded.weights.items())


def test_forty_penetrating_dice_read_in_four_ways():
    odds = rulesc.odds("let p = 40d10!p; [max(p), longest_run(p), largest_set(p), count(p, 1)]")
    found = Fraction(
        sum(n for (top, run, _, ones), n in odds.weights.items() if (top, run, ones) == (9, 8, 0)), odds.total
    )
    # No die explodes, and they show all the faces from 2 to 9.
    chance = Fraction(sum((-1) ** n * comb(8, n) * (8 - n) ** 40 for n in range(9)), 10**40)
    assert 0 <= chance - found <= odds.error_bound < PROMISE


def test_many_dice_with_gaps_between_their_faces_stay_exact():
    odds = rulesc.odds("let p = 50d666; [longest_run(p), largest_set(p), max(p)]", max_work=8_000_000)
    # All dice show 111, or else 49 show one of 111 and 112, and any one die shows the other.
    assert (odds[1, 50, 111], odds[2, 49, 112]) == (Fraction(1, 216**50), Fraction(100, 216**50))


def test_the_fold_goes_on_to_its_end_if_no_plan_can_be_afforded():
    odds = rulesc.odds("let p = pool(25d{1,2,3,4,5,6,6}, 25d6rr1!o); [longest_run(p), count(p, 4..)]")
    # All dice show 2, or the last 25 show 3 and the others show 1 or 3.
    assert odds[1, 0] == Fraction(1 + 2**25, 35**25)


def test_a_pool_is_rounded_if_only_its_outcomes_cannot_be_afforded():
    odds = rulesc.odds("let p = 40d20!o; [max(p), min(p), count(p, 11..), largest_set(p), longest_run(p)]")
    found = Fraction(sum(n for outcome, n in odds.weights.items() if outcome[:3] == (19, 1, 20)), odds.total)
    # No die explodes. Twenty show 1 to 10 and not all avoid 1, and twenty show 11 to 19 and not all avoid 19.
    chance = Fraction(comb(40, 20) * (10**20 - 9**20) * (9**20 - 8**20), 20**40)
    assert 0 <= chance - found <= odds.error_bound < PROMISE
