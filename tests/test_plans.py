"""The Python that the odds engine writes holds nothing of the rules' text, and compiles whatever their shape."""

import keyword
import re
from fractions import Fraction

import pytest

import rulesc
from rulesc.exact import writer

RULES = """
enum Mood { sullen, merry }
table tavern(d6) {
  | d6  | Greeting   | Mood: Mood |
  |-----|------------|------------|
  | 1-4 | ")+quit()# | sullen     |
  | 5-6 | {d4} ales  | merry      |
}
modifier charming { visit.charm += 777 }
rule visit(charm: int, evenings: int) -> {said: text, friends: int} {
  let met = tavern()
  let crowd = 3d6
  if met.mood == merry and evenings > 0 then visit(charm, evenings - 1)
  else {said: "{met.greeting}');", friends: count(face + charm > 780 for face in crowd) + max(crowd)}
}
"""
ATTRIBUTES = {"memo", "get", "guesses", "keep", "call", "states", "function", "captured", "value", "count"}
OWN_WORDS = {"make", "plan", "frame", "run", "result", "dice", "len", "type", *ATTRIBUTES, *keyword.kwlist}


def load(tmp_path, rules):
    (tmp_path / "game.rules").write_text(rules)
    return rulesc.load(tmp_path / "game.rules")


def test_no_word_or_number_of_the_rules_is_compiled(tmp_path, monkeypatch):
    texts = []
    monkeypatch.setattr(writer, "_kept_maker", lambda text: texts.append(text) or writer._maker(text))
    odds = load(tmp_path, RULES).odds("visit(0, 1).said with charming")
    assert odds["\")+quit()#');"] == Fraction(2, 3) + Fraction(1, 3) * Fraction(2, 3)
    words = set(re.findall(r"\w+|['\"#]", "\n".join(texts)))
    assert {word for word in words if not re.fullmatch(r"[ktv]\d+|\d\d?", word)} <= OWN_WORDS
    assert {"for", "lambda"} <= words


def nested(template, depth, core):
    for level in range(depth):
        core = template.replace("N", str(level)).replace("X", core)
    return core


@pytest.mark.parametrize(
    ("body", "outcome", "chance"),
    [
        pytest.param(nested("max(1, x * X)", 90, "x"), 2**91, Fraction(1, 2), id="arithmetic"),
        pytest.param(nested("sum(X for iN in [x])", 45, "x"), 2, Fraction(1, 2), id="loops"),
        pytest.param(nested("sum(X for iN in [x])", 45, "d2"), 2, Fraction(1, 2), id="loops with dice"),
        pytest.param(nested("if d2 == x then N else X", 300, "-1"), -1, Fraction(1, 2**300), id="branches"),
        pytest.param(
            nested("let yN = d1 * x\nX", 40, nested("sum(X for iN in [x])", 25, nested("max(yN * yN, X)", 40, "0"))),
            4,
            Fraction(1, 2),
            id="loops within many rolls",
        ),
        pytest.param(
            "match d400 {" + ", ".join(f"{n} -> {n} * d2 + x" for n in range(1, 401)) + "}",
            802,
            Fraction(1, 1600),
            id="many arms",
        ),
    ],
)
def test_deep_and_wide_rules(tmp_path, body, outcome, chance):
    assert load(tmp_path, f"rule f() {{\nlet x = d2\n{body}\n}}").odds("f()")[outcome] == chance


@pytest.mark.parametrize("rolls", range(0, 24, 3))
@pytest.mark.parametrize("loops", [7, 14, 21])
def test_rolls_and_loops_share_pythons_limit_on_blocks(tmp_path, rolls, loops):
    inner = nested("sum(X for iN in [x])", loops, nested("max(yN * yN, X)", rolls, "x * x"))
    body = nested("let yN = d1 * x\nX", rolls, inner)
    assert load(tmp_path, f"rule f() {{\nlet x = d2\n{body}\n}}").odds("f()")[4] == Fraction(1, 2)


def test_a_comparison_with_an_estimate_stays_behind_its_guard():
    # The mean is 3, but is known only closely, so comparing it with 3 could not be decided.
    guarded = "let m = mean(d2!); let a = d6; if a != 3 then (if a > m then d2 else 0) else 0"
    assert dict(rulesc.odds(guarded)) == {0: Fraction(1, 2), 1: Fraction(1, 4), 2: Fraction(1, 4)}
    with pytest.raises(rulesc.RulesError, match=r":1:32: error\[undecided"):
        rulesc.odds("let m = mean(d2!); let a = d6; a in m..10")
