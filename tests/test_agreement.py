"""The odds engine gives the fractions that the roller gives when it is driven through every fall of the dice."""

import heapq
import json
import os
import random
import re
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, count
from math import factorial, prod

import pytest
from hypothesis import HealthCheck, assume, given, settings
from programs import Program, programs
from rewritten import SHAPES, Shapes

import rulesc
from rulesc.exact.laws import Dist
from rulesc.output.compiled import compiled
from rulesc.results import to_python
from rulesc.roller.closures import NO_TRACE, invoke
from rulesc.roller.run import Run

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
MOST_FALLS = 1000
RAREST = 1e-7
SHAPED_PROGRAMS = int(os.environ.get("SHAPED_PROGRAMS", "60"))


class Cut(Exception):
    """A fall that goes on for too long."""


class OutOfReach(Exception):
    """A `chance` or `mean` with too many falls to try."""


@cache
def handfuls(faces, number):
    """Each set of faces that dice thrown together can show, with its probability."""
    odds = Counter()
    for places in combinations_with_replacement(range(len(faces)), number):
        ways = factorial(number) // prod(map(factorial, Counter(places).values()))
        odds[tuple(faces[place] for place in places)] += Fraction(ways, len(faces) ** number)
    return list(odds.items())


class Fall(Run):
    """Dice that follow a script, and past its end take the first choice and report the others."""

    trace = NO_TRACE

    def __init__(self, script, probability, report, asked):
        self.script, self.probability, self.report, self.asked = list(script), probability, report, asked
        self.place = 0

    def draw(self, die, number):
        if number > 1 and not die.is_plain:
            # The order of these faces decides which die a reroll or explosion belongs to.
            return [face for _ in range(number) for face in self.draw(die, 1)]
        if self.place == len(self.script):
            if self.probability < RAREST or self.place > 100 or number > 12:
                raise Cut
            (first, chance), *others = handfuls(tuple(die.faces), number)
            for faces, other in others:
                self.report([*self.script, faces], self.probability * other)
            self.script.append(first)
            self.probability *= chance
        self.place += 1
        return list(self.script[self.place - 1])

    def measure(self, function, arguments):
        key = (function, tuple(arguments), self.modifiers)
        if key not in self.asked:
            self.asked[key] = every_fall(*key)
        odds, faults = self.asked[key]
        if faults:
            raise faults[0]
        if sum(odds.values()) < 1:
            raise OutOfReach
        total = prod({chance.denominator for chance in odds.values()})
        return Dist({value: int(chance * total) for value, chance in odds.items()}, total)


def every_fall(function, arguments=(), modifiers=()):
    """The odds of the results and the faults met. The likeliest falls go first, as endless ones must be cut off."""
    waiting, order, odds, asked = [(-1.0, 0, [], Fraction(1))], count(1), Counter(), {}

    def report(script, probability):
        heapq.heappush(waiting, (-float(probability), next(order), script, probability))

    for _ in range(MOST_FALLS):
        if not waiting:
            break
        run = Fall(*heapq.heappop(waiting)[2:], report, asked)
        run.modifiers = modifiers
        try:
            result = invoke(run, function, arguments)
        except Cut:
            continue
        except rulesc.RulesError as fault:
            return odds, [fault]
        odds[result] += run.probability
    return odds, []


def load(folder, rules):
    path = str(folder / "game.rules")
    (folder / "game.rules").touch()
    return rulesc.load(path, unsaved={path: rules})


def check_agreement(folder, program):
    """Whether the program could be judged."""
    expression = load(folder, program.rules).compile(program.question)
    try:
        results, faults = every_fall(expression.function)
    except OutOfReach:
        return False
    expected = Counter()
    for value, chance in results.items():
        expected[to_python(value, tuple)] += chance
    untried = 1 - sum(expected.values())
    try:
        odds = expression.odds(max_work=2_000_000)
    except rulesc.RulesError as fault:
        assert faults or untried, f"only the engine faults: {fault}"
        return bool(faults)
    assert not faults, f"only the roller faults: {faults[0]}"
    if not untried:
        assert dict(odds) == expected
        # Python takes true for 1, which the reader of the odds would not.
        assert set(map(repr, odds)) == set(map(repr, expected))
        assert odds.exact
    assert odds.error_bound < Fraction(1, 10**12)
    assert sum(odds.values()) + odds.error_bound >= 1 >= sum(odds.values())
    for value in {*expected, *odds}:
        assert expected[value] - odds.error_bound <= odds[value] <= expected[value] + untried
    return True


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("programs")


@settings(SEEDED, max_examples=150)
@given(programs())
def test_the_engine_agrees_with_the_roller(folder, program):
    assume(check_agreement(folder, program))


ONCE_WRONG = {
    "kept dice joined with a filtered list": Program("", "largest_set(pool(3d3kh2, [x for x in 1d2 if x > 1]))"),
    "ties in a pool that may be empty": Program("", "let p = pool([x for x in 1d2 if x > 1]); count(p, max(p))"),
    "a passage beside sums that are added together": Program(
        "", "let p = 2d2!o; count(sum(lowest(p, i)) >= 3 for i in 0..4) - (sum(p) - max(p) - min(p))"
    ),
    "a named loop that is read inside a loop over itself": Program(
        "", "let p = 3d3; let v = [count(p, f) for f in 1..3 if f in p]; count(count(v, a) >= 2 for a in v)"
    ),
    "a pool that only a chance reads": Program("rule f(p: pool) = chance(p + d2 > 4)", "f(2d2)"),
    "a number that only a mean reads": Program("", "{let n = d3 + 0; mean((n)d2)}"),
    "a roll that only a named loop over a pool reads": Program(
        "", "let k = d2; let p = [if x > k then x else 0 for x in 2d4]; [largest_set(p), max(p)]"
    ),
    "a chain that ends in a pool or goes on, past a forgotten roll": Program(
        "rule f(n: int) -> pool { let x = n + d2; if x > 3 then 2d2 else if d2 == 1 then 3d2 else f(d2) }", "f(1)"
    ),
    "an opposed pool whose size is read from the other": Program(
        "", "let a = 3d2; let n = count(a, 2); let b = (n)d3; count(count(a, f) > count(b, f) for f in 1..3)"
    ),
    "an opposed pool whose size is rolled late": Program(
        "", "let p = 2d3; let a = sum(p); let n = d2; let q = (n)d3; a + count(count(p, f) > count(q, f) for f in 1..3)"
    ),
    "a compared die that the pool may lack": Program(
        "", "let p = (d2)d3; let w = (if nth(p, 2) == 3 then 2 else 0); count(p, 2..)"
    ),
    "a loop that one die alone would go round fewer than no times": Program(
        "",
        "let k = d2; let n = d3 - 1; let p = pool((n)d2, (k)d2); let h = count(p, 2..); let w = n - h + count(p, 1);"
        "if sum(d2 - 1 for _ in 1..w) > 1 then h - w else d2",
    ),
    "a loop over faces that are held in records": Program(
        "", "let p = 4d2; max(count(p, r.face) for r in [{face: 1}, {face: 2}])"
    ),
    "an ending whose fields are in another order": Program(
        "rule f(a: int) -> {w: bool, r: int} = if a <= 0 then {r: 0, w: false} else "
        "{ let t = f(a - d2); {w: t.w, r: t.r + 1} }",
        "f(2)",
    ),
    "an exploding roll in a branch that is not taken": Program(
        "", "let p = 4d2; let h = count(p, 2); if h > 4 then count((h)d2!, 2) else count((h)d2, 2) + count(p, 1)"
    ),
    "a named loop over the best dice": Program("", "let p = [a + 1 for a in highest(3d4, 2)]; sum(p)"),
    "a count of one condition": Program("", "count([d2 > 1])"),
    "one modifier on like dice of two rules": Program(
        "rule f(a: dice) = use(a)\nrule g(a: dice) = use(a)\nrule use(b: dice) = b + 0\n"
        "modifier m { f.a += 1; g.a += 10 }",
        "[f(d2), g(d2)] with m",
    ),
}


@pytest.mark.parametrize("name", ONCE_WRONG)
def test_programs_that_the_engine_once_got_wrong(folder, name):
    assert check_agreement(folder, ONCE_WRONG[name])


# Each is a shape that the engine rewrites, or is one step away from such a shape.
REWRITTEN = [
    "let r = 2d4; let k = d3; if r + k >= 6 then k else if r == 3 then 9 else d2",
    "let k = d3; let r = d8; [r - k > 2, k - r < 0, 4 <= r + k + 1, r != 2]",
    "let k = d3; let r = d6; if r >= k then k > 1 else r < 2 * k",
    "let r = d6; let k = d2; if r > k then r else 0",
    "let a = 2d3; let b = d3; let x = max(a) + b; let y = min(a) - b; [x * y, x + d2]",
    "let n = d4; let a = (min(n, 2))d3; let b = d2; let x = a + b; let y = size(a) * b; [x, y, n]",
    "let s = [2d3 for _ in 1..3]; [sum(s), max(s), count(s, 4..)]",
    "let s = [2d3kh1 for n in 1..3 if d2 == 1 or n == 2]; [sum(s), size(s)]",
    "let s = [2d3, d2]; sum(s) + sum(max(p) for p in s)",
    "let r = both(); [r.first + 0, max(r.second)]",
    "let r = both(); [r.first + 0, count(r.first, 1), r.second + 0]",
    "both().first + both().second",
    "sum(if die > 1 then d3 else 0 for die in 3d3)",
    "highest([die * d2 for die in pool(2d3, d2)], 2)",
    "[die * d2 for die in 2d3]",
    "count(d2 < die for die in 3d3kh2)",
    "let s = d3; count(s > die for die in 2d4)",
    "let k = d2; sum(highest(3d3, k))",
    "let p = 3d2!o; {a: count(p, 2) - count(p, 1), b: size(p), c: largest_set(p) >= 2}",
    "let p = 4d3; {a: [largest_set(p) == 2, largest_set(p) > 2], b: longest_run(p), c: count(p, 1) + sum(p)}",
    "let p = 4d3; [count(count(p, f) >= 2 for f in 1..4), sum(f * count(p, f) for f in 0..2 if count(p, f) != 1)]",
    "let p = 3d3!okh3; {a: any(count(p, f) == 2 for f in 1..3), b: all(count(p, f) < f for f in 1..3), c: max(p)}",
    "let p = 4d3; [count(f in p for f in 0..4), sum(f for f in 1..3 if not (f in p)), size(p)]",
    "let p = 3d4; [max(count(p, f) * 10 + f for f in 1..4), min(count(p, f) for f in 1..3)]",
    "let p = 3d3!okh3; [max(if f in p then 0 else f for f in 1..3), min(f - 2 * count(p, f) for f in 0..4)]",
    "let p = (d3 - 1)d3; max((f + count(p, f)) / 2 for f in 1..3)",
    "let p = 3d3; max(f for f in 1..3 if f in p)",
    "let p = 4d3; let q = 3d4; count(nth(p, r) > nth(q, r) for r in 1..3)",
    "let n = d3; let p = 3d3ro1; let q = (n)d2; count(nth(q, r) >= nth(p, r) for r in 1..n) + n",
    "let n = d4; let p = 3d3; let q = 3d2; all(nth(p, r) != nth(q, r) for r in 2..n)",
    "let p = 4d3; let q = 4d3; sum(if nth(p, r) < nth(q, r) then 2 else -1 for r in [1, 2, 4])",
    "let p = 4d2kh3; let q = pool(d2, d3, d4); size([0 for r in 1..3 if nth(p, r) == nth(q, r)])",
    "let p = 3d4; let q = 2d3; max(if count(p, f) > count(q, f) then f else 0 for f in 1..4)",
    "let p = 3d3; let q = 2d3; if any(f in p and not (f in q) for f in 2..5) then d2 else 0",
    "let p = 2d3!o; let q = (d2)d3; sum(f * min(count(p, f), count(q, f)) for f in 0..3)",
    "let a = d3; let b = d4; let c = 2d2; [a - b + c + d2, max(a, b, c, d4), min([a, b + 1, c])]",
    "let a = d3; let b = d3; let c = d3; count([a, b, c], 1) >= 2 or max(0, a - 1) + max(0, b - 2) + c <= 2",
    "let a = d3; let b = d3; let c = d3; let t = a + b + c; [t > 5, any([a > 1, b > 2, c > 2]), 3 in [a, b, c]]",
    "let k = d2; let a = (k)d2; let b = d3; let c = d3; let e = d2; [a + b + c + e > 7, all([a > 1, b > k, c > 1])]",
    "let a = d3; let b = d3; let c = d3; [max(a / 2, b / 2, c), sum(a + b + c + n for n in 1..2), a + b + c]",
    "let a = d3; let b = d3; let c = d3; if a + b + c > 8 then 6 // (max(a, b, c) - 3) else min(a, b, c)",
    "let a = 2d2; let b = 2d2; let c = 2d2; [count(a, 2) + count(b, 2) + count(c, 1), max(max(a), min(b), c)]",
    "let xs = [{s: d2, a: d2 - 1} for _ in 1..3]; [sum(x.s for x in xs), count(x.a > 0 for x in xs), size(xs)]",
    "let xs = [d3 / 2 for _ in 1..3]; [max(xs), min(xs), sum(xs), count(xs, 1), sum(highest(xs, 2))]",
    'let xs = [if d2 == 1 then "a" else "b" for _ in 1..3]; ["a" in xs, count(xs, "b") > 1, largest_set(xs) > 2]',
    "let p = pool(d2, d3, d4); sum(highest([x for x in p if x > 1], 2))",
    "let p = 4d3kl3; [sum(lowest([4 - x for x in p if x != 2], 2)), count(highest([x * x for x in p], 2), 4)]",
    "max(lowest([x / 2 for x in 3d3 if x > 1], 2))",
    "let k = d3; let p = 3d3; nth(highest([x - k for x in p if x >= k], k), 1)",
    "largest_set(highest([x // 2 for x in highest([y + 1 for y in 4d3 if y < 3], 3)], 2))",
    "let p = 3d4; let q = 2d4; count(nth(p, r) > nth(q, r) for r in 1..min(size(p), size(q)))",
    "let k = d2; let p = 3d3; size([f for f in 1..3 if count(p, f) > k]) + count(count(p, f) > 1 for f in [1, 1, 2])",
    "let p = 3d3; let k = d2; let j = p + k; count(count(p, f) + j > 6 for f in 1..3)",
    "sum(d3 / n for n in 1..3 if d2 == 1) + d2 / 2",
    "(d12 - 6) * d12 + d4 // (d2 * 2 - 3) + d5 mod d3",
    "counted(3, 2) + counted(2, d2)",
    "doubled(3, 1)",
    "turns(3, 2)",
]
REWRITTEN_RULES = """
rule both() = if d2 == 1 then {first: 2d3, second: 2d2} else {first: d2, second: d3}
rule counted(left: int, n: int) -> int = if left <= 0 then n + 1 else counted(left - d2, n + d2)
rule doubled(left: int, n: int) -> int = if left <= 0 then n else doubled(left - d2, n + n)
rule turns(own: int, other: int) -> bool { let left = other - d2; left <= 0 or not turns(left, own) }
"""


@pytest.mark.parametrize("question", REWRITTEN)
def test_shapes_that_the_engine_rewrites(folder, question):
    assert check_agreement(folder, Program(REWRITTEN_RULES, question))


@pytest.mark.parametrize("is_as_if_large", [False, True])
@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.__name__)
def test_generated_shapes(folder, monkeypatch, shape, is_as_if_large):
    if is_as_if_large:
        monkeypatch.setattr("rulesc.exact.alike._FEW_DICE", 2)
        monkeypatch.setattr("rulesc.exact.alike.fold_within", lambda *_: None)
        monkeypatch.setattr("rulesc.exact.arranged.are_few", lambda *_: False)
        monkeypatch.setattr("rulesc.exact.boards._FEWEST_ROUNDS", 1)
        monkeypatch.setattr("rulesc.exact.cases._MANY_DICE", 2)
        monkeypatch.setattr("rulesc.exact.chains._MOST_FOLLOWED", 0)
        monkeypatch.setattr("rulesc.exact.extremes._LONGEST_ROW_BYTES", 4)
        monkeypatch.setattr("rulesc.exact.vectors._FEW_PAIRS", 0)
        monkeypatch.setattr("rulesc.exact.simplify._FEW_HANDS", 0)
        monkeypatch.setattr("rulesc.exact.vectors._PAIRS_A_GROUP", 0)
        monkeypatch.setattr("rulesc.exact.writer._MOST_NAMES", 25)
        monkeypatch.setattr("rulesc.exact.statements.MOST_BRANCHES", 2)
    shapes = Shapes(random.Random(is_as_if_large))
    assert sum(check_agreement(folder, shape(shapes)) for _ in range(SHAPED_PROGRAMS)) > SHAPED_PROGRAMS * 0.8


@pytest.mark.parametrize("die", ["d6rr1", "d6!<=1", "d6!!<=1"])
def test_the_roll_shown_for_a_fault_can_be_replayed(die):
    question = f"6 // ({die} - 3)"
    with pytest.raises(rulesc.RulesError) as caught:
        rulesc.odds(question)
    faces = json.loads(re.search(r"rolling (\[.*\])", str(caught.value))[1])
    assert len(faces) <= 3
    with pytest.raises(rulesc.RulesError, match="divides by zero"):
        rulesc.roll(question, rolls=faces)


def behaviour(ruleset, question):
    def attempt(action):
        try:
            return action()
        except rulesc.RulesError as fault:
            return fault.code

    rolls = [attempt(lambda seed=seed: str(ruleset.roll(question, rng=random.Random(seed)))) for seed in range(5)]
    return rolls, attempt(lambda: dict(ruleset.odds(question, max_work=300_000)))


@pytest.mark.parametrize(("suffix", "examples"), [("json", 25), ("yaml", 6)])
def test_a_compiled_ruleset_behaves_as_its_source(folder, suffix, examples):
    @settings(SEEDED, max_examples=examples)
    @given(programs())
    def check(program):
        check_round_trip(folder, program, suffix)

    check()


def check_round_trip(folder, program, suffix):
    source = load(folder, f"{program.rules}\nrule question() = {program.question}\n")
    path = folder / f"game.{suffix}"
    path.write_text(compiled(source, as_yaml=suffix == "yaml"), encoding="utf-8")
    assert behaviour(rulesc.load(path), "question()") == behaviour(source, "question()")
