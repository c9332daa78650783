import enum
import os
import random
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import pytest

import rulesc
from rulesc import storage

RULES = """\
extends core
enum Stat { nerve, quick_wits }
rule target_for(grade: Grade) = match grade { easy -> 3, average -> 4, hard -> 6 }
rule succeeds(bonus: int, target: int) = d6 + bonus >= target
rule grade() -> Grade = match d4 { 1 -> easy, 2 -> average, _ -> hard }
rule twice(tool: dice) = tool + tool
modifier helped(by: int) { succeeds.bonus += by }
sheet Thief {
  name: text
  stats: map[Stat, 0..3] = 1
}
expect chance(attempt(0, hard)) == 1/6
"""


@pytest.fixture
def game(write):
    return rulesc.load(write("heist.rules", RULES))


def test_roll():
    roll = rulesc.roll("4d6kh3", rolls=[2, 5, 1, 3])
    assert (roll.value, type(roll.value)) == (10, int)
    assert "1 dropped" in str(roll)
    assert str(roll).endswith("= 10")


def test_odds():
    odds = rulesc.odds("2d6 + 3")
    assert (odds[10], odds[99], odds.mean, odds.variance) == (Fraction(1, 6), 0, 10, Fraction(35, 6))
    assert (odds.at_least(10), odds.at_most(6)) == (Fraction(21, 36), Fraction(3, 36))
    assert list(odds.items()) == [(n, Fraction(6 - abs(n - 10), 36)) for n in range(5, 16)]
    assert odds.exact and 99 not in odds


def test_members_rank_as_declared(game):
    odds = game.odds("grade()")
    assert (list(odds), odds.mean) == (["easy", "average", "hard"], None)
    assert odds.at_least("average") == odds.at_least("Average") == Fraction(3, 4)


@pytest.mark.parametrize(
    ("text", "given", "expected"),
    [
        ("2 * x", -3, -6),
        ("x * 3", Fraction(1, 2), Fraction(3, 2)),
        ("x * 10", 0.1, 1),
        ("x * 4", Decimal("0.25"), 1),
        ("not x", True, False),
        ("x == none", None, True),
        ("sum(x)", [1, Fraction(1, 2)], Fraction(3, 2)),
        ("sum(x)", [], 0),
        ("sum(x)", range(1, 4), 6),
        ("[n + 1 for n in x]", (1, 2), [2, 3]),
        ("x.a", {"a": 2}, 2),
        ("target_for(x)", "Hard", 6),
        ("target_for(x)", enum.Enum("Grade", "easy hard").hard, 6),
        ("target_for(x)", enum.Enum("Grade", {"HARD": "hard"}, type=str).HARD, 6),
        ("x", "d6 + {1 / 0}", "d6 + {1 / 0}"),
        ('"{x}!"', '" + {d6}', '" + {d6}!'),
    ],
)
def test_values_are_passed_as_values(game, text, given, expected):
    value = game.roll(text, x=given).value
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("text", "declared", "given", "mean"),
    [
        ("attempt(x, hard)", int, 2, Fraction(1, 2)),
        ("attempt(0, x)", str, "easy", Fraction(2, 3)),
        ("attempt(0, x)", "Grade", "easy", Fraction(2, 3)),
        ("x / 2", Fraction, 3, Fraction(3, 2)),
        ("sum(x)", list[int], [1, 2], 3),
        ("twice(x)", "dice", "d4 + 1", 7),
        ("twice(x)", "dice", 2, 4),
        ("highest(x, 2)", "pool", [1, 6, 4], 10),
        ("x[quick_wits]", "map[Stat, int]", {"Quick wits": 2}, 2),
    ],
)
def test_compiled_expression(game, text, declared, given, mean):
    assert game.compile(text, x=declared).odds(x=given).mean == mean


def test_dice_and_modifiers_as_values(game):
    assert game.roll("twice(tool)", tool=game.dice("d4"), rolls=[1, 4]).value == 5
    assert game.odds("attempt(0, hard) with m", m=game.roll("helped(2)").value)[True] == Fraction(1, 2)


def test_sheet_is_plain_data_that_can_be_passed_back(game, write):
    nell = game.sheet(write("nell.yaml", "name: Nell\nstats: {nerve: 3}\n"))
    assert nell == {"name": "Nell", "stats": {"nerve": 3, "quick_wits": 1}}
    assert game.roll("thief.stats[nerve]", thief=nell).value == 3
    assert game.compile("thief.stats[quick_wits]", thief="Thief").roll(thief=nell).value == 1


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda: rulesc.roll("2d6 +"), "syntax"),
        (lambda: rulesc.roll("1000000000d6"), "limit"),
        (lambda: rulesc.roll("(" * 5000 + "1" + ")" * 5000), "limit"),
        (lambda: rulesc.odds("100d100kh50", max_work=10), "limit"),
        (lambda: rulesc.roll(None), "type-mismatch"),
        (lambda: rulesc.compile(3), "type-mismatch"),
        (lambda: rulesc.roll("x + 1", x="d6"), "type-mismatch"),
        (lambda: rulesc.roll("x", x={1}), "type-mismatch"),
        (lambda: rulesc.roll("x", x=float("nan")), "type-mismatch"),
        (lambda: rulesc.roll("d6", rng=1), "type-mismatch"),
        (lambda: rulesc.roll("d6", rolls=["1"]), "wrong-rolls"),
        (lambda: rulesc.compile("x", x=int).roll(x=True), "type-mismatch"),
        (lambda: rulesc.compile("x", x=int).roll(), "wrong-arguments"),
        (lambda: rulesc.compile("x", x="1..5").roll(x=6), "out-of-range"),
        (lambda: rulesc.odds("d6").at_least("three"), "type-mismatch"),
        (lambda: rulesc.load("core").odds("easy").at_least("eazy"), "unknown-name"),
        (lambda: rulesc.load("nope"), "unknown-name"),
    ],
)
def test_bad_input_raises_rules_error(call, code):
    with pytest.raises(rulesc.RulesError) as raised:
        call()
    assert raised.value.diagnostics[0].code == code


def test_validate_returns_what_load_raises(write):
    path = write("bad.rules", "\nrule one() = nope\n")
    with pytest.raises(rulesc.RulesError) as raised:
        rulesc.load(path)
    for (found,) in (rulesc.validate(path), raised.value.diagnostics):
        assert (found.code, found.line, found.column) == ("unknown-name", 2, 14)
    assert rulesc.validate(path, unsaved={str(path): "rule one() = 1\n"}) == []


def test_seed_repeats_and_global_generator_is_untouched():
    state = random.getstate()
    first, again, other = (str(rulesc.roll("20d20!", rng=random.Random(seed))) for seed in (1, 1, 2))
    rulesc.roll("d6")
    assert first == again != other
    assert random.getstate() == state


@pytest.mark.parametrize("sides", [2, 3, 6, 20, 100])
def test_dice_are_unbiased(sides):
    """Fed every pattern of bits equally often, a die shows every face equally often."""

    class EveryPattern(random.Random):
        drawn = -1

        def getrandbits(self, bits):
            self.drawn += 1
            return self.drawn % 2**bits

    rng = EveryPattern()
    faces = Counter(rulesc.roll(f"d{sides}", rng=rng).value for _ in range(8 * sides))
    assert faces == dict.fromkeys(range(1, sides + 1), 8)


@pytest.mark.parametrize("sides", [1, 6, 20, 100, 254])
def test_many_dice_are_unbiased(sides):
    """They are drawn as bytes. Fed each byte once, and then only zeros, the dice show each face equally often."""

    class EveryByte(random.Random):
        def getrandbits(self, bits):
            return int.from_bytes(range(256)) if bits == 8 * 256 else 0

    faces = Counter(rulesc.roll(f"[face for face in 256d{sides}]", rng=EveryByte()).value)
    each, redrawn = divmod(256, sides)
    assert faces == Counter(dict.fromkeys(range(1, sides + 1), each)) + Counter({1: redrawn})


@pytest.mark.parametrize(("die", "faces"), [("F", {-1, 0, 1}), ("{0, 255}", {0, 255}), ("{0, 254}", {0, 254})])
def test_many_dice_show_faces_at_the_ends_of_a_byte(die, faces):
    assert set(rulesc.roll(f"[face for face in 200d{die}]", rng=random.Random(1)).value) == faces


def test_threads_share_an_expression(game):
    attempt = game.compile("attempt(0, hard) with helped(by)", by=int)

    def ask(number):
        by, face = number % 5, number % 6 + 1
        assert attempt.roll(by=by, rolls=[face]).value == (face + by >= 6)
        assert attempt.odds(by=by)[True] == Fraction(by + 1, 6)
        assert game.odds(f"twice(d4) + {number % 40}").mean == 5 + number % 40

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(ask, range(400)))
    finally:
        sys.setswitchinterval(interval)


def test_failed_write_leaves_the_old_file(cli, write, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    old = write("core.json", "old")
    monkeypatch.setattr(os, "replace", refuse)
    assert cli("compile", "core", "-o", old).exit_code == 1
    assert (old.read_text(), list(tmp_path.iterdir())) == ("old", [old])


@pytest.mark.skipif(os.name != "posix", reason="needs links and permissions")
def test_write_keeps_links_and_permissions(write, tmp_path):
    (old := write("old", "old")).chmod(0o640)
    (tmp_path / "link").symlink_to(old)
    storage.write_whole(str(tmp_path / "link"), b"new")
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("new", 0o640)


def test_damaged_or_unwritable_cache_only_costs_time(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert [storage.cached("key", lambda made=made: made) for made in (b"first", b"second")] == [b"first", b"first"]
    (entry,) = (tmp_path / "rulesc").iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert storage.cached("key", lambda: b"third") == b"third"
    monkeypatch.setenv("XDG_CACHE_HOME", str(entry))
    assert storage.cached("key", lambda: b"fourth") == b"fourth"


@pytest.mark.parametrize("name", ["out.json", "out.yaml"])
def test_compile_is_reproducible(write, name):
    outputs = set()
    for seed, folder in enumerate(["here", "some/where/else"]):
        source = write(f"{folder}/heist.rules", RULES)
        command = [sys.executable, "-m", "rulesc", "compile", source, "-o", source.with_name(name)]
        subprocess.run(command, check=True, env={**os.environ, "PYTHONHASHSEED": str(seed)})
        outputs.add(source.with_name(name).read_bytes())
    assert len(outputs) == 1


def test_the_trace_shows_the_dice_of_a_pool_that_a_rule_takes(write):
    game = rulesc.load(write("pairs.rules", "rule is_pair(thrown: pool) = largest_set(thrown) == 2"))
    assert "is_pair(thrown: 10 (5 + 5)) → true" in str(game.roll("is_pair(2d6)", rolls=[5, 5]))


@pytest.mark.parametrize(("figure", "is_hinted"), [("33%", True), ("0.333", True), ("34%", False)])
def test_a_claim_that_is_right_once_rounded_says_so(write, figure, is_hinted):
    (failure,) = rulesc.validate(write("claim.rules", f"expect chance(d6 > 4) == {figure}"))
    assert (failure.code, "~=" in failure.hint) == ("expect-failed", is_hinted)
