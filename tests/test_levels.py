"""Pools that are read by levels or by kinds of dice and then merged, against the definition and hand calculation."""

import random
from collections import Counter
from fractions import Fraction
from math import comb, factorial

import pytest
from plainly import PROMISE, assert_same, budget, dist_of, every_pool

import rulesc
from rulesc.exact import arranged, bags
from rulesc.exact.bags import Bag, Reading
from rulesc.exact.laws import as_dist
from rulesc.exact.units import Single


@pytest.fixture
def by_levels(monkeypatch):
    """Counts the pools that are read by levels, which is all that can be."""
    calls, original = [], arranged.by_levels
    monkeypatch.setattr(arranged, "are_few", lambda *_: False)
    monkeypatch.setattr(arranged, "fold_within", lambda *_: None)
    monkeypatch.setattr(arranged, "by_levels", lambda *arguments: calls.append(1) or original(*arguments))
    return calls


def chance_that(odds, test):
    return Fraction(sum(weight for outcome, weight in odds.weights.items() if test(*outcome)), odds.total)


def onto(dice, faces):
    return sum((-1) ** n * comb(faces, n) * (faces - n) ** dice for n in range(faces + 1))


def test_against_every_hand(by_levels):
    rng = random.Random(1)
    for _ in range(80):
        faces = [*range(-2, 2), *rng.sample(range(3, 10), rng.randint(1, 4))]
        die = dist_of({face: rng.choice([1, 1, 3]) * (7 if face < 2 else 1) for face in faces}, 1)
        number = rng.randint(2, 4)
        edge = rng.randint(-1, 7)
        choices = [
            Reading("sum", score=lambda face, edge=edge: face > edge),
            Reading("sum", score=lambda face: -1000 * (face == 1)),
            Reading("sum", (("kh", 1),), rng.choice([None, abs, lambda face: 50 * face])),
            Reading("sum", (("kl", 1),), rng.choice([None, abs])),
        ]
        shaped = rng.sample([Reading("set"), Reading("run")], rng.randint(1, 2))
        readings = rng.sample(every := [*rng.sample(choices, rng.randint(1, 4)), *shaped], len(every))
        expected = Counter()
        for pool, chance in every_pool([(die, number)]).items():
            expected[tuple(reading.of(pool) for reading in readings)] += chance
        assert_same(as_dist(Bag([(Single(die), number)]).read(readings, budget()), budget()), dict(expected), False)
    assert len(by_levels) > 60


@pytest.mark.parametrize(
    "question",
    [
        "6d6!!; longest_run(p)",
        "7d6!!; max(p) - min(p) + 2 * count(p, 8..) + largest_set(p)",
        "9d8ro1!!; [largest_set(p) >= 3, longest_run(p) > 2, max(p) > 12, min(p) == 2]",
        "5d6!!max20; [min(p), max(p), largest_set(p)]",
    ],
)
def test_against_the_fold(monkeypatch, by_levels, question):
    found = rulesc.odds(f"let p = {question}")
    assert by_levels
    monkeypatch.setattr(arranged, "levels_of", lambda *_: [])
    folded = rulesc.odds(f"let p =  {question}")
    assert max(found.error_bound, folded.error_bound) < PROMISE
    assert sum(abs(found[each] - folded[each]) for each in {*found.weights, *folded.weights}) < 2 * PROMISE


def test_forty_compounding_dice_read_in_four_ways():
    odds = rulesc.odds("let p = 40d12!!; [count(p, 12..), count(p, 1), max(p), longest_run(p)]")
    # One die shows 12 and then 5. Three show 1, and the other 36 show all the faces from 2 to 11.
    chance = Fraction(40 * comb(39, 3) * onto(36, 10), 12**41)
    assert 0 <= chance - odds[1, 3, 17, 11] <= odds.error_bound < PROMISE
    # No die passes 23 if each ends within two rolls.
    found = chance_that(odds, lambda high, ones, top, run: top < 24)
    assert 0 <= Fraction(143, 144) ** 40 - found <= odds.error_bound


def test_five_readings_of_compounding_d20_that_are_added_up():
    def mean(question):
        odds = rulesc.odds(f"let p = 40d20!!; {question}")
        assert odds.error_bound < PROMISE
        return Fraction(sum(v * n for v, n in odds.weights.items()), odds.total)

    # Six faces in twenty lead to 15 or more, and one to 1.
    apart = mean("min(p)") + mean("largest_set(p)") + mean("longest_run(p)") + 40 * Fraction(7, 20)
    together = mean("count(p, 15..) + count(p, 1) + longest_run(p) + largest_set(p) + min(p)")
    assert abs(together - apart) < 100 * PROMISE


def test_kinds_of_dice_that_are_read_apart_against_every_hand(monkeypatch):
    rng, calls, original = random.Random(2), [], bags.merged_kinds
    monkeypatch.setattr(bags, "_MANY_DICE", 0)
    monkeypatch.setattr(bags, "merged_kinds", lambda *arguments: calls.append(1) or original(*arguments))
    ends = [Reading("sum", (("kh", 1),)), Reading("sum", (("kl", 1),))]
    counts = [Reading("sum", score=lambda face: face > 2), Reading("sum", score=lambda face: -500 * (face == 1))]
    for _ in range(60):
        dice = [
            (dist_of({face: rng.randint(1, 3) for face in rng.sample(range(-2, 7), 3)}, 1), rng.randint(1, 2))
            for _ in range(rng.randint(2, 3))
        ]
        readings = rng.sample(ends + counts, rng.randint(3, 4))
        expected = Counter()
        for pool, chance in every_pool(dice).items():
            expected[tuple(reading.of(pool) for reading in readings)] += chance
        found = Bag([(Single(die), number) for die, number in dice]).read(readings, budget())
        assert_same(as_dist(found, budget()), dict(expected), False)
    assert len(calls) == 60


@pytest.mark.parametrize(
    ("pool", "dice", "rolls"),
    [("20d6!!, 20d8!!", 40, 48**20), ("8d6!!, 8d8!!, 8d10!!", 24, 480**8), ("10d6!p, 10d8", 20, 48**10)],
)
def test_the_highest_of_several_kinds_of_exploding_dice_with_counts(pool, dice, rolls):
    odds = rulesc.odds(f"let p = pool({pool}); [max(p), count(p, 4..), count(p, 1)]")
    # Ten dice show 4 or 5, but not all 4. Six show 1, and the others show 2 or 3.
    chance = Fraction(comb(dice, 10) * (2**10 - 1) * comb(dice - 10, 6) * 2 ** (dice - 16), rolls)
    assert 0 <= chance - odds[5, 10, 6] <= odds.error_bound < PROMISE < chance / 1000


def test_three_counts_are_left_to_the_fold():
    question = "let p = 25d10!!; [count(p, 1), count(p, 2), count(p, 8..), largest_set(p), longest_run(p)]"
    odds = rulesc.odds(question, max_work=20_000_000)
    found = chance_that(odds, lambda ones, twos, high, *_: (ones, twos, high) == (3, 2, 0))
    assert 0 <= Fraction(comb(25, 3) * comb(22, 2) * 5**20, 10**25) - found <= odds.error_bound < PROMISE


def test_kinds_of_compounding_dice_merge_once_their_faces_are_in_proportion():
    odds = rulesc.odds("let p = pool(20d6!!, 20d10!!); [largest_set(p), count(p, 6..)]", max_work=8_000_000)
    # Every die shows 1 to 5, and each of those faces comes up eight times.
    chance = Fraction(factorial(40), factorial(8) ** 5 * 60**20)
    assert 0 <= chance - odds[8, 0] <= odds.error_bound < PROMISE < chance / 10
