"""Recursion that revisits states is exact, endless outcomes keep their bound, and what never ends is an error."""

import re
from collections import Counter
from fractions import Fraction as F
from functools import cache
from itertools import product
from math import comb

import pytest

import rulesc

PROMISE = F(1, 10**12)


@pytest.fixture(params=["stated", "inferred"])
def odds(request, tmp_path):
    """Each test runs with the rules' result types, and again without them."""

    def ask(rules, question):
        if request.param == "inferred":
            rules = re.sub(r"(?m)^(rule .*?\)) -> \w+", r"\1", rules)
        (tmp_path / "game.rules").write_text(rules)
        return rulesc.load(tmp_path / "game.rules").odds(question)

    return ask


def assert_exact(odds, expected):
    assert dict(odds) == expected
    assert odds.exact


def assert_within_bound(odds, chance_of, values):
    assert 1 - sum(odds.values()) == odds.error_bound < PROMISE
    for value in {*values, *odds}:
        assert 0 <= chance_of(value) - odds[value] <= odds.error_bound, value


def truth(chance):
    return {True: chance, False: 1 - chance}


def test_a_simultaneous_duel(odds):
    rules = """
rule wins(own: int, other: int) -> bool {
  let left = other - (if d6 >= 4 then 1 else 0)
  let hurt = own - (if d6 >= 5 then 1 else 0)
  if left <= 0 then true else if hurt <= 0 then false else wins(hurt, left)
}"""

    @cache
    def wins(own, other):
        if not own or not other:
            return F(not other)
        return (2 * wins(own, other - 1) + wins(own - 1, other) + wins(own - 1, other - 1)) / 4

    assert_exact(odds(rules, "wins(6, 7)"), truth(wins(6, 7)))


@pytest.mark.parametrize(
    "turn",
    ["not wins(left, own)", "if wins(left, own) then false else true", "{let lost = wins(left, own); lost == false}"],
)
def test_an_alternating_duel(odds, turn):
    rules = f"""
rule wins(own: int, other: int) -> bool {{
  let left = other - (if d6 >= 5 then d2 else 0)
  if left <= 0 then true else {turn}
}}"""

    @cache
    def wins(own, other):
        def after_a_hit(own, other):
            return sum(1 - wins(other - harm, own) if harm < other else F(1) for harm in (1, 2)) / 6

        # x = a + 2/3 (1 - y), and y = b + 2/3 (1 - x).
        return (after_a_hit(own, other) + F(2, 3) * (F(1, 3) - after_a_hit(other, own))) / F(5, 9)

    assert_exact(odds(rules, "wins(5, 6)"), truth(wins(5, 6)))


@pytest.mark.parametrize(
    "step", ["rich(n + (if d3 == 1 then 1 else -1))", "not not rich(n + (if d3 == 1 then 1 else -1))"]
)
def test_gamblers_ruin(odds, step):
    rules = f"rule rich(n: int) -> bool = if n == 0 then false else if n == 20 then true else {step}"
    assert_exact(odds(rules, "rich(7)"), truth(F(2**7 - 1, 2**20 - 1)))


def test_craps(odds):
    rules = """
rule craps() -> bool {
  let first = 2d6 + 0
  match first { 7, 11 -> true; 2, 3, 12 -> false; _ -> makes(first) }
}
rule makes(point: int) -> bool {
  let next = 2d6
  next == point or (next != 7 and makes(point))
}"""
    assert_exact(odds(rules, "craps()"), truth(F(244, 495)))
    assert_exact(odds(rules, "chance(craps())"), {F(244, 495): 1})


def test_a_row_that_says_roll_again(odds):
    rules = """
table loot(d6) {
  | d6  | Item          |
  |-----|---------------|
  | 1-3 | Rope          |
  | 4-5 | Gold          |
  | 6   | {loot().item} |
}"""
    assert_exact(odds(rules, "loot().item"), {"Rope": F(3, 5), "Gold": F(2, 5)})


def test_mutual_recursion(odds):
    rules = """
rule mine() -> int = if d6 == 6 then 1 else yours()
rule yours() -> int = if d4 == 4 then 2 else mine()"""
    assert_exact(odds(rules, "mine()"), {1: F(4, 9), 2: F(5, 9)})
    assert_exact(odds(rules, "mine() + yours()"), {2: F(4, 27), 3: F(13, 27), 4: F(10, 27)})


def test_recursion_within_recursion(odds):
    rules = """
rule coin() -> bool = match d3 { 1 -> true; 2 -> false; _ -> not coin() }
rule first() -> bool = if coin() then true else not first()"""
    assert_exact(odds(rules, "first()"), truth(F(2, 3)))


def test_a_pool_that_is_rolled_again(odds):
    rules = "rule unlike() -> pool {\n let p = 2d3\n if largest_set(p) == 2 then unlike() else p\n}"
    assert_exact(odds(rules, "[die for die in unlike()]"), dict.fromkeys([(2, 1), (3, 1), (3, 2)], F(1, 3)))
    assert_exact(odds(rules, "max(unlike())"), {2: F(1, 3), 3: F(2, 3)})


def test_recursion_and_modifiers(odds):
    rules = """
rule hits(bonus: int = 0) -> bool = d6 + bonus >= 6
rule race() -> bool = if hits() then true else if d2 == 1 then false else race()
rule warms() -> bool = if hits() then true else if d2 == 1 then false else (warms() with keen)
rule cools() -> bool = if hits() then true else if d2 == 1 then false else (cools() with only [])
rule climb(n: int) -> int = if n >= 3 then n else climb(n + d2 - 1)
modifier keen { hits.bonus += 2 }
modifier helped { climb.n += d2 - 1 when n == 2 }"""
    assert_exact(odds(rules, "race()"), truth(F(2, 7)))
    assert_exact(odds(rules, "race() with keen"), truth(F(2, 3)))
    assert_exact(odds(rules, "warms()"), truth(F(1, 6) + F(5, 12) * F(2, 3)))
    assert_exact(odds(rules, "cools() with keen"), truth(F(1, 2) + F(1, 4) * F(2, 7)))
    assert_exact(odds(rules, "climb(0) with helped"), {3: 1})


def test_recursion_through_dice_and_chance(odds):
    rules = """
rule either(a: dice, b: dice) -> int = if d2 == 1 then a else b
rule again() -> int = either(d2, again())
rule level(n: int) -> num = if n == 0 then d2 else mean(level(n - 1)) + d2"""
    assert_exact(odds(rules, "again()"), {1: F(1, 2), 2: F(1, 2)})
    assert_exact(odds(rules, "level(2)"), {4: F(1, 2), 5: F(1, 2)})


def test_a_count_that_is_capped(odds):
    rules = "rule tries() -> int = if d2 == 1 then 1 else min(3, 1 + tries())"
    assert_exact(odds(rules, "tries()"), {1: F(1, 2), 2: F(1, 4), 3: F(1, 4)})


def test_a_parameter_that_steers_nothing_may_still_have_few_values(odds):
    rules = """
rule best(n: int) -> int = if d2 == 1 then n else best(max(n, d100))
rule last(n: int) -> int = if d2 == 1 then n else last(d100)
rule capped(n: int) -> int = if d2 == 1 then n else capped(min(n + 1, 70))"""
    assert_exact(odds(rules, "best(1)"), {n: F(100, 200 - n) - F(100 * (n > 1), 201 - n) for n in range(1, 101)})
    assert_exact(odds(rules, "last(0)"), {0: F(1, 2), **dict.fromkeys(range(1, 101), F(1, 200))})
    assert_exact(odds(rules, "capped(1)"), {n: F(1, 2 ** min(n, 69)) for n in range(1, 71)})


ROUNDS = {
    "added": "rule rounds(left: int, n: int = 0) -> int = if left == 0 then 0 else 1 + rounds(left - hit())",
    "carried": "rule rounds(left: int, n: int = 0) -> int = if left == 0 then n else rounds(left - hit(), n + 1)",
    "named": "rule rounds(left: int) -> int = if left == 0 then 0 else {let r = rounds(left - hit()); max(r + 1, r)}",
}


@pytest.mark.parametrize("style", ROUNDS)
def test_a_count_of_rounds(odds, style):
    found = odds(f"rule hit() = if d3 == 1 then 0 else 1\n{ROUNDS[style]}", "rounds(4)")
    assert_within_bound(found, lambda n: comb(n - 1, 3) * F(2**4, 3**n), range(1, 90))


def test_a_home_made_exploding_die(odds):
    found = odds("rule ace() -> int {\n let r = d6\n if r == 6 then r + ace() else r\n}", "ace()")
    assert_within_bound(found, lambda n: F(n % 6 > 0, 6 ** (n // 6 + 1)), range(1, 150))


def test_a_stake_that_doubles(odds):
    for rules in (
        "rule pot(n: int) -> int = if d2 == 1 then n else pot(2 * n)",
        "rule pot(n: int) -> int = if d2 == 1 then n else 2 * pot(n)",
    ):
        assert_within_bound(odds(rules, "pot(1)"), lambda n: F(1, 2 * n), [2**k for k in range(60)])


def test_the_steps_of_a_walk_with_no_far_end(odds):
    rules = "rule steps(n: int) -> int = if n == 0 then 0 else 1 + steps(if d6 == 6 then n + 1 else n - 1)"

    def chance_of(steps):
        ups = steps // 2
        return steps % 2 * F(comb(2 * ups, ups), ups + 1) * F(5 ** (ups + 1), 6**steps)

    assert_within_bound(odds(rules, "steps(1)"), chance_of, range(1, 150))


def test_a_walk_that_may_stop_anywhere(odds):
    rules = "rule home(n: int) -> bool = n == 0 or (d5 > 1 and home(n + 2 * d2 - 3))"
    # x = 2/5 (1 + x²) has the root 1/2.
    assert_within_bound(odds(rules, "home(3)"), truth(F(1, 8)).get, [True, False])


def test_roll_twice(odds):
    rules = "rule items() -> int = if d10 == 10 then items() + items() else 1"

    def chance_of(n):
        return F(comb(2 * n - 2, n - 1), n) * F(9**n, 10 ** (2 * n - 1))

    assert_within_bound(odds(rules, "items()"), chance_of, range(1, 60))


def test_branching_with_few_outcomes(odds):
    rules = "rule safe() -> bool = match d10 { 1..4 -> true; 5..6 -> false; _ -> safe() and safe() }"
    assert_within_bound(odds(rules, "safe()"), truth(F(1, 2)).get, [True, False])


def test_a_table_that_says_roll_twice(odds):
    rules = """
table loot(d20) {
  | d20  | Item                       |
  |------|----------------------------|
  | 1-19 | x                          |
  | 20   | {loot().item}{loot().item} |
}"""

    def chance_of(text):
        n = len(text)
        return F(comb(2 * n - 2, n - 1), n) * F(19**n, 20 ** (2 * n - 1))

    assert_within_bound(odds(rules, "loot().item"), chance_of, ["x" * n for n in range(1, 30)])


def test_text_that_grows(odds):
    for rules in (
        'rule kin(s: text) -> text = if d4 > 1 then s else "great-{kin(s)}"',
        'rule kin(s: text) -> text = if d4 > 1 then s else kin("great-{s}")',
    ):
        names = ["great-" * n + "aunt" for n in range(30)]
        assert_within_bound(odds(rules, 'kin("aunt")'), lambda name: F(3, 4 ** (name.count("-") + 1)), names)


@pytest.mark.parametrize(
    "body",
    [
        "f(d2)",
        "1 + f(d2)",
        "2 * f(d2)",
        "if d6 > 6 then 0 else f(n)",
        "if n == 5 then f(d2 + 3) else if n == 4 then f(5) else if d2 == 1 then 0 else f(5)",
        "if n == 5 then -f(d1 + 4) else if d2 == 1 then 0 else -f(5)",
        "f(n) + f(d2)",
        "f(n + d2)",
        "-f(n + d2)",
        "if n == 0 then 0 else f(n + d2)",
    ],
)
def test_recursion_that_never_ends_is_a_quick_error(tmp_path, body):
    (tmp_path / "game.rules").write_text(f"rule f(n: int) -> int = {body}")
    with pytest.raises(rulesc.RulesError) as caught:
        rulesc.load(tmp_path / "game.rules").odds("f(1)", max_work=2_000_000)
    assert caught.value.code == "endless-recursion" or "deep" in str(caught.value)


@pytest.mark.parametrize("call", ["f(n + 1)", "1 + f(n + 1)", "2 * f(n + 1)"])
def test_a_fault_deep_in_recursion_is_reported(odds, call):
    with pytest.raises(rulesc.RulesError) as caught:
        odds(f"rule f(n: int) -> int = if d2 == 1 then 6 // (9 - n) else {call}", "f(0)")
    assert caught.value.code == "division-by-zero"


def test_a_war_of_many_battles(tmp_path):
    """Risk, against a plain recurrence over the odds of each kind of battle."""
    (tmp_path / "war.rules").write_text(
        """
        rule war(own: int, other: int) -> bool = if other == 0 then true else if own == 0 then false else {
          let attack = (min(own, 3))d6
          let defence = (min(other, 2))d6
          let pairs = min(size(attack), size(defence))
          let won = count(nth(attack, rank) > nth(defence, rank) for rank in 1..pairs)
          war(own - (pairs - won), other - won)
        }
        """
    )

    @cache
    def battle(attackers, defenders):
        return Counter(
            sum(map(int.__gt__, sorted(faces[:attackers])[::-1], sorted(faces[attackers:])[::-1]))
            for faces in product(range(6), repeat=attackers + defenders)
        )

    @cache
    def wins(own, other):
        if not own or not other:
            return F(other == 0)
        results, pairs = battle(min(own, 3), min(other, 2)), min(own, other, 2)
        return sum(ways * wins(own - pairs + won, other - won) for won, ways in results.items()) / results.total()

    assert rulesc.load(tmp_path / "war.rules").odds("war(30, 30)", max_work=2_000_000)[True] == wins(30, 30)


def test_counted_rounds_are_exact_however_rare_the_last(odds):
    rules = "rule lucky(left: int) -> bool = if left == 0 then true else if d20 == 1 then lucky(left - 1) else false"
    assert_exact(odds(rules, "lucky(40)"), {True: F(1, 20**40), False: 1 - F(1, 20**40)})


def test_counted_rounds_with_no_last_one_are_cut_off_soon(odds):
    rules = "rule streak(n: int) -> int = if n == -1 or (n > 0 and d2 == 1) then n * n else streak(n + 1)"
    found = odds(rules, "streak(0)")
    assert len(found) < 60
    assert_within_bound(found, {n * n: F(1, 2**n) for n in range(1, 60)}.get, [1, 4, 9])


def test_long_weights_of_an_endless_chain_are_rounded_within_the_bound(odds):
    rules = "rule fuse(n: int) -> int = if n == 0 then 0 else 1 + fuse(n - count((n)d6, 6))"
    found = odds(rules, "fuse(20)")
    assert found[1] == F(1, 6**20)
    assert_within_bound(found, lambda k: (1 - F(5, 6) ** k) ** 20 - (1 - F(5, 6) ** (k - 1)) ** 20, range(1, 200))


@pytest.mark.parametrize("depth", [5, 300])
def test_recursion_that_only_leads_to_smaller_cases(odds, depth):
    rules = "rule best(n: int) -> int = if n == 0 then 0 else max(d6, best(n - 1))"
    assert_exact(odds(rules, f"best({depth})"), {k: F(k**depth - (k - 1) ** depth, 6**depth) for k in range(1, 7)})


def test_a_round_counter_that_ends_nothing_is_not_followed_anew_from_each_start(tmp_path):
    rules = """rule late(r: int, left: int) -> bool =
      if left <= 0 then true else late(r + 1, left - (if r > 2 then d2 else 1) * (d2 - 1))"""
    (tmp_path / "game.rules").write_text(rules)
    found = rulesc.load(tmp_path / "game.rules").odds("late(1, d20)", max_work=10_000_000)
    assert 1 - found[True] == found.error_bound < PROMISE


def test_long_countdowns_from_many_starts(odds):
    rules = "rule rare(n: int) -> bool = if n == 0 then true else if d2 == 1 then false else rare(n - 1)"
    survives = (1 - F(1, 2**1000)) / 1000
    assert_exact(odds(rules, "rare(d1000)"), {True: survives, False: 1 - survives})


@pytest.mark.parametrize("later", ["size * size", "size * 8 + d8"])
def test_unlikely_rounds_may_outgrow_the_limits(odds, later):
    rules = f"rule go(n: int, size: int) -> int = if n <= 0 or d1000 > 1 then 0 else go(n - 1, {later})"
    assert_within_bound(odds(rules, "go(100, 2)"), lambda value: int(value == 0), [0])


def test_like_rounds_are_a_power(tmp_path):
    (tmp_path / "game.rules").write_text(
        "rule mine(days: int, ore: int) -> int = if days == 0 then ore else mine(days - 1, ore + d4 - 1)"
    )
    odds = rulesc.load(tmp_path / "game.rules").odds("mine(1000, 5)", max_work=1_000_000)
    assert (odds[5], odds[6]) == (F(1, 4**1000), F(1000, 4**1000))


def test_a_sweep_shares_one_chain_between_its_cells(tmp_path):
    (tmp_path / "game.rules").write_text(
        """rule wins(own: int, other: int) -> bool {
          let left = other - (d2 - 1)
          left <= 0 or not wins(left, own)
        }"""
    )

    @cache
    def wins(own, other):
        # A hit wins or passes the turn. After a miss, the other hits or the turn comes back.
        hit = 1 if other == 1 else 1 - wins(other - 1, own)
        after_their_hit = 0 if own == 1 else wins(own - 1, other)
        return F(2 * hit + after_their_hit, 3)

    expression = rulesc.load(tmp_path / "game.rules").compile("wins(own, other)", own=int, other=int)
    for own, other in product(range(1, 21), repeat=2):
        # One cell alone, at the far corner, takes several times this.
        assert expression.odds(own=own, other=other, max_work=20_000)[True] == wins(own, other)


def test_a_track_shares_its_rounds_between_lengths_of_game(tmp_path):
    (tmp_path / "game.rules").write_text(
        "rule lap(turns: int, at: int) -> int = if turns == 0 then at else lap(turns - 1, (at + d2 - 1) mod 7)"
    )
    expression = rulesc.load(tmp_path / "game.rules").compile("lap(turns, 0)", turns=int)
    for turns in [*range(40), 12, 3]:
        odds = expression.odds(turns=turns, max_work=1_500)
        assert odds[2] == F(sum(comb(turns, steps) for steps in range(2, turns + 1, 7)), 2**turns)


def test_equal_dice_that_hold_dice_twice_over_are_compared_once(odds):
    rules = """
    rule first(a: dice) -> int = d2
    rule grown(n: int, spare: int, a: dice, b: dice) -> int =
      if n <= 0 then first(a) else grown(n - 1, spare, a + b, a - b)
    """
    assert_exact(odds(rules, "grown(60, d2, d2, d3)"), {1: F(1, 2), 2: F(1, 2)})


@pytest.mark.parametrize("most", [3, 40])
def test_counting_rounds_up_to_a_last_one(odds, most):
    rules = """rule lasts(n: int, left: int) -> int =
      if n == 0 or left == 0 then 0 else 1 + lasts(count((n)d2, 1), left - 1)"""

    def within(rounds):
        """All five dice are gone by then."""
        return (1 - F(1, 2**rounds)) ** 5

    expected = {rounds: within(rounds) - within(rounds - 1) for rounds in range(1, most)}
    assert_exact(odds(rules, f"lasts(5, {most})"), expected | {most: 1 - within(most - 1)})


@pytest.mark.parametrize(
    "rule",
    [
        "rule f(a: int, b: int) -> bool { let left = b - blow(); left <= 0 or not f(left, a) }",
        "rule f(a: int, b: int) -> bool = b <= 0 or (a > 0 and f(a - blow(), b - blow()))",
    ],
)
def test_a_long_duel_is_a_race(tmp_path, rule):
    (tmp_path / "duel.rules").write_text(f"rule blow() = if d2 == 1 then 0 else 100\n{rule}\n")
    duel = rulesc.load(tmp_path / "duel.rules")
    # The first needs 100 hits to the other's one. It gets each in time with chance 1/3 and the last with 2/3.
    assert duel.odds("f(100, 10000)")[True] == F(2, 3**100)
    assert duel.odds("f(12000, 12000)", max_work=400_000)[True] > F(1, 2)


BLOW = "rule blow() -> int = if d3 == 1 then 0 else d10 + 2\n"
HARM = {0: F(1, 3)} | dict.fromkeys(range(3, 13), F(1, 15))


@cache
def fighter(rounds, healing):
    """One side of a duel alone: the odds of its health after so many blows, if it still stands."""
    if not rounds:
        return {50: F(1)}
    odds = Counter()
    for (health, chance), (harm, other) in product(fighter(rounds - 1, healing).items(), HARM.items()):
        if health > harm:
            odds[min(50, health - harm + healing)] += chance * other
    return odds


def ends_in(rounds, has_won, healing=0):
    """The first to strike wins if it has stood one blow fewer, and loses if the other has stood as many."""
    before, after = (sum(fighter(n, healing).values()) for n in (rounds - 1, rounds))
    return (before - after) * (before if has_won else after)


@pytest.mark.parametrize(
    "rules",
    [
        """rule f(a: int, b: int, n: int = 1) -> {won: bool, rounds: int} {
          let y = b - blow(); let x = a - blow()
          if y <= 0 or x <= 0 then {won: y <= 0, rounds: n} else f(x, y, n + 1)
        }""",
        """rule f(a: int, b: int) -> {won: bool, rounds: int} =
          if a <= 0 or b <= 0 then {won: b <= 0, rounds: 0}
          else { let rest = f(a - blow(), b - blow()); {won: rest.won, rounds: 1 + rest.rounds} }""",
        """rule f(a: int, b: int, n: int = 1) -> {won: bool, rounds: int} {
          let y = b - blow(); if y <= 0 then {won: true, rounds: n} else g(n, a, y)
        }
        rule g(n: int, a: int, b: int) -> {won: bool, rounds: int} {
          let x = a - blow(); if x <= 0 then {won: false, rounds: n} else f(x, b, n + 1)
        }""",
    ],
)
def test_a_long_duel_gives_its_rounds_with_its_winner(tmp_path, rules):
    (tmp_path / "duel.rules").write_text(BLOW + rules)
    odds = rulesc.load(tmp_path / "duel.rules").odds("let r = f(50, 50); if r.won then r.rounds else -r.rounds")
    assert_within_bound(odds, lambda n: ends_in(abs(n), n > 0), [*range(-60, 0), *range(1, 60)])


def test_a_long_duel_in_which_both_heal(tmp_path):
    rule = "rule f(a: int, b: int) -> bool { let y = b - blow(); y <= 0 or not f(min(50, y + 1), a) }"
    (tmp_path / "duel.rules").write_text(BLOW + rule)
    odds = rulesc.load(tmp_path / "duel.rules").odds("f(50, 50)")
    unfinished = sum(fighter(90, 1).values()) ** 2
    assert unfinished < odds.error_bound / 100 < PROMISE / 100
    for has_won in (False, True):
        assert -unfinished <= sum(ends_in(n, has_won, 1) for n in range(1, 91)) - odds[has_won] <= odds.error_bound


@pytest.mark.parametrize(("own_healing", "health"), [("2", 8), ("0", 40)])
def test_more_work_makes_a_tangled_chain_exact(tmp_path, own_healing, health):
    (tmp_path / "duel.rules").write_text(
        f"""{BLOW}rule f(a: int, b: int) -> bool = b <= 0 or
          (a > 0 and f(min({health}, a - blow() + {own_healing}), min({health}, b - blow() + d4)))"""
    )
    exact, bounded = (
        rulesc.load(tmp_path / "duel.rules").odds(f"f({health}, {health})", max_work=work)
        for work in (10**8, 4_000_000)
    )
    assert exact.exact
    assert not bounded.exact
    assert_within_bound(bounded, exact.get, [False, True])


def test_the_damage_of_a_long_duel_is_exact(tmp_path):
    rule = """rule dealt(a: int, b: int) -> int =
      if a <= 0 or b <= 0 then 0 else { let harm = blow(); harm + dealt(a - blow(), b - harm) }"""
    (tmp_path / "duel.rules").write_text(BLOW + rule)
    odds = rulesc.load(tmp_path / "duel.rules").odds("dealt(50, 50)")
    assert odds.exact

    @cache
    def unharmed(health):
        """All blows miss until the other side has dealt so much."""
        return sum(HARM[harm] * unharmed(health - harm) for harm in range(3, 13)) * F(3, 8) if health > 0 else 1

    assert (odds[0], min(odds.keys() - {0}), max(odds)) == (unharmed(50), 3, 61)


def test_a_duel_scored_for_whoever_is_to_strike(odds):
    rules = "rule lead(a: int, b: int) -> int { let y = b - (d2 - 1) * 25; if y <= 0 then a else -lead(y, a) }"
    # Each needs two hits, and gets the next with chance 2/3 on its own turn and 1/3 on the other's.
    assert_exact(odds(rules, "lead(50, 50)"), {50: F(2, 9), 25: F(10, 27), -25: F(8, 27), -50: F(1, 9)})


def test_a_score_that_grows_while_the_state_stays(tmp_path):
    (tmp_path / "game.rules").write_text(
        """rule score(n: int) -> int = if n == 0 then 0 else {
          let thrown = (n)d6
          let lost = count(thrown, 2) + count(thrown, 5)
          (if lost == 0 then sum(thrown) else 0) + score(n - lost)
        }"""
    )

    @cache
    def mean(n):
        """The faces that score average 3.5."""
        safe = F(2, 3) ** n
        later = sum(comb(n, lost) * F(2 ** (n - lost), 3**n) * mean(n - lost) for lost in range(1, n))
        return (safe * n * F(7, 2) + later) / (1 - safe)

    odds = rulesc.load(tmp_path / "game.rules").odds("score(5)", max_work=500_000)
    assert odds.error_bound < PROMISE
    assert abs(odds.mean - mean(5)) < F(1, 10**9)


def test_the_rounds_of_a_duel_of_independent_sides_need_no_chain(tmp_path):
    rule = """rule f(a: int, b: int, n: int = 1) -> int {
      let y = b - blow()
      if y <= 0 then n else { let x = a - blow(); if x <= 0 then -n else f(min(50, x + 1), min(50, y + 1), n + 1) }
    }"""
    (tmp_path / "duel.rules").write_text(BLOW + rule)
    odds = rulesc.load(tmp_path / "duel.rules").odds("f(50, 50)", max_work=400_000)
    assert_within_bound(odds, lambda n: ends_in(abs(n), n > 0, 1), [*range(-60, 0), *range(1, 60)])


@pytest.mark.parametrize(
    ("rule", "question"),
    [
        (
            "rule f(a: int, b: int) -> int = "
            "if a <= 0 then 6 // b else if b <= 0 then 0 else 1 + f(a - d2 + 1, b - d2 + 1)",
            "f(60, 3)",
        ),
        (
            "rule f(a: int, n: int) -> int = "
            "if a >= 30 then 6 // (n - n) else if d10 > 1 then n * n else f(a + d2 - 1, n + 1)",
            "f(0, 0)",
        ),
        (
            "rule f(a: int, b: int, n: int) -> int = "
            "if a <= 0 or b <= 0 then 6 // (n - 40) else f(a - d2 + 1, b - d2 + 1, n + 1)",
            "f(2, 2, 0)",
        ),
    ],
)
def test_a_fault_in_a_very_unlikely_ending(odds, rule, question):
    with pytest.raises(rulesc.RulesError, match="divides by zero"):
        odds(rule, question)


def test_a_count_that_does_not_move_is_exact(odds):
    rule = "rule f(a: int, b: int, n: int, k: int) -> int = if a <= 0 then n * n else if b <= 0 then 1 else "
    # Of the rounds in which anyone is hit, the first side is in two out of three.
    assert_exact(odds(rule + "f(a - d2 + 1, b - d2 + 1, n + k, k)", "f(1, 1, 2, 0)"), {4: F(2, 3), 1: F(1, 3)})


@pytest.mark.parametrize(
    ("rule", "question", "outcome", "chance"),
    [
        ("rule f(a: int, n: int) -> int = if a <= 0 then n * n else f(a - d6, n + 1)", "f(d120, 0)", 1, F(21, 6 * 120)),
        (
            "rule f(a: int, b: int) -> int = if a <= 0 or b <= 0 then 0 else 1 + f(a - d2, b - d2)",
            "f(d40, d40)",
            1,
            1 - (1 - F(3, 2 * 40)) ** 2,
        ),
    ],
)
def test_many_starts_share_a_count(tmp_path, rule, question, outcome, chance):
    (tmp_path / "game.rules").write_text(rule)
    assert rulesc.load(tmp_path / "game.rules").odds(question, max_work=4_000_000)[outcome] == chance


@pytest.mark.parametrize(
    "body",
    [
        "{ let y = b - hit(); if y <= 0 then a else { let x = a - hit(); if x <= 0 then 0 else f(x, y) } }",
        "= if b <= 0 then a else if a <= 0 then 0 else f(a - hit(), b - hit())",
    ],
)
def test_the_health_that_is_left_after_a_long_race(tmp_path, body):
    (tmp_path / "duel.rules").write_text(f"rule hit() = d2 - 1\nrule f(a: int, b: int) -> int {body}")
    odds = rulesc.load(tmp_path / "duel.rules").odds("f(100, 100)", max_work=3_000_000)
    # Each of the winner's hits comes unanswered with chance 1/3. If it strikes first, its last does with 2/3.
    assert odds[100] == F(1 + body.startswith("{"), 3**100)
    assert odds.exact
