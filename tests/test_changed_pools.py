"""Large pools that a loop filters or changes before they are read, against hand calculation."""

from fractions import Fraction
from math import comb, factorial

import pytest
from plainly import PROMISE

import rulesc

PAIRS = "count(count(p, f) >= 2 for f in 1..20)"
# None of twelve d20 shows the same face as another, unless that is 1.
NO_PAIR = Fraction(sum(comb(12, shown) * comb(19, shown) * factorial(shown) for shown in range(13)), 20**12)


@pytest.mark.parametrize(
    ("question", "outcome", "chance"),
    [
        (f"let p = [d20 for _ in 1..12]; {PAIRS}", 0, Fraction(comb(20, 12) * factorial(12), 20**12)),
        (f"let p = [a for a in 12d20 if a > 1]; {PAIRS}", 0, NO_PAIR),
        (f"let q = 12d20; let p = [a for a in q if a > 1]; {PAIRS}", 0, NO_PAIR),
        (f"let q = 12d20; let p = [a for a in q if a > 1]; [{PAIRS}, count(q, 1)]", (1, 10), Fraction(66 * 19, 20**12)),
        (
            "let q = 30d10; let p = [a for a in q if a > 5]; [largest_set(p), count(q, 1)]",
            (1, 28),
            # Two dice show no 1: either of them is high and the other low, or they are high and differ.
            Fraction(comb(30, 2) * (2 * 5 * 4 + 5 * 4), 10**30),
        ),
        (
            "let q = 30d10; let p = [min(a, 8) for a in q]; [largest_set(p), longest_run(p)]",
            (30, 1),
            Fraction(7 + 3**30, 10**30),
        ),
        (
            "let p = [a for a in 30d10kh15 if a <= 2]; [count(p, 1), count(p, 2)]",
            (14, 0),
            Fraction(30 * 8, 10**30),
        ),
        ("let p = [a + 1 for a in (d2 + 29)d6]; [max(p), size(p)]", (2, 30), Fraction(1, 2 * 6**30)),
        # The 3 that explodes counts as 4, so each die ends on 2 or 3.
        ("let p = [a + 1 for a in 9d3!]; [count(f in p for f in 1..3), count(p, 2)]", (1, 9), Fraction(1, 2**9)),
        # A die shows 1, or shows 4 and then ends on 2, which loses 1.
        ("let p = [a for a in 9d4!p if a <= 1]; [count(p, 1), longest_run(p)]", (9, 1), Fraction(1, 3**9)),
        ("largest_set([a for a in 30d10! if a <= 7])", 0, Fraction(2, 9) ** 30),
    ],
)
def test_exact_answers(question, outcome, chance):
    odds = rulesc.odds(question, max_work=1_000_000)
    assert odds.exact
    assert odds[outcome] == chance


@pytest.mark.parametrize(
    ("question", "outcome", "chance"),
    [
        # Each of ten dice ends on one of nine faces, after any number of tens.
        ("[a for a in 10d10! if a > 4]; [size(p), largest_set(p)]", (0, 0), Fraction(4, 10) ** 10),
        ("[a for a in 10d10! if a > 4]; [size(p), sum(highest(p, 2))]", (1, 10), Fraction(4, 10) ** 10),
        ("[{face: a} for a in q]; [count(r.face > 4 for r in p), size(p)]", (0, 10), Fraction(4, 10) ** 10),
        ("[if a == 1 then d10 else a for a in 10d10!]; [size(p), count(p, 10)]", (10, 0), Fraction(89, 100) ** 10),
    ],
)
def test_dice_that_explode(question, outcome, chance):
    odds = rulesc.odds(f"let q = 10d10!; let p = {question}", max_work=1_000_000)
    assert 0 <= chance - odds[outcome] <= odds.error_bound < PROMISE
