"""Odds for programs and spreadsheets: JSON and CSV, with every outcome and its exact fraction."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import gcd, isqrt
from typing import Any

from rulesc.display import digits, fraction, prose, to_json
from rulesc.output.grids import as_csv
from rulesc.questions import Answer, case_label
from rulesc.results import Odds

_Z = Fraction(196, 100)
_SCALE = 10**9


def _root(number: Fraction) -> Fraction:
    return Fraction(isqrt(int(number * _SCALE**2)), _SCALE)


def confidence_interval(hits: int, samples: int) -> tuple[Fraction, Fraction]:
    """Wilson's 95% interval for a chance, which stays honest near 0 and 1."""
    middle = hits + _Z**2 / 2
    margin = _Z * _root(Fraction(hits * (samples - hits), samples) + _Z**2 / 4)
    low, high = ((middle + sign * margin) / (samples + _Z**2) for sign in (-1, 1))
    return max(Fraction(0), low) if hits else Fraction(0), min(Fraction(1), high) if hits < samples else Fraction(1)


def mean_margin(odds: Odds) -> Fraction:
    """Half the width of the 95% interval for the mean of a sample."""
    return _Z * _root((odds.variance or Fraction(0)) / max(1, odds.total - 1))


def _speller(total: int) -> Callable[[int], str]:
    """Spells `weight / total` in lowest terms. That is quick where the total has only small prime factors."""
    small_part = gcd(total, 6469693230**64) if total.bit_length() > 1000 else total
    rest = total
    while (common := gcd(rest, small_part)) > 1:
        rest //= common
    probe = small_part if rest == 1 else total
    bottoms: dict[int, str] = {}
    spelled: dict[int, str] = {}

    def spell(weight: int) -> str:
        if weight not in spelled:
            common = gcd(weight, probe)
            if probe != total and gcd(weight // common, probe) > 1:
                common = gcd(weight, total)
            if common not in bottoms:
                bottoms[common] = "" if common == total else "/" + digits(total // common)
            spelled[weight] = digits(weight // common) + bottoms[common]
        return spelled[weight]

    return spell


def _bound(odds: Odds) -> float:
    """Rounded up, so that it is still a bound."""
    return max(float(odds.error_bound) * (1 + 1e-15), 1e-300) if odds.error_bound else 0


def answer_as_json(answer: Answer) -> dict[str, Any]:
    odds, spell = answer.odds, _speller(answer.odds.total)
    outcomes: list[dict[str, Any]] = [
        {"value": to_json(value), "probability": spell(weight)} for value, weight in odds.weights.items()
    ]
    result: dict[str, Any] = {
        "ruleset": answer.ruleset or None,
        "expression": answer.expression,
        "bindings": {name: to_json(value) for name, value in answer.bindings.items()},
        "outcomes": outcomes,
        "mean": None if odds.mean is None else fraction(odds.mean),
        "exact": odds.exact,
        "error_bound": None if odds.samples else _bound(odds),
    }
    if odds.samples:
        for outcome, weight in zip(outcomes, odds.weights.values(), strict=True):
            outcome["interval"] = [float(end) for end in confidence_interval(weight, odds.total)]
        margin = mean_margin(odds)
        interval = None if odds.mean is None else [fraction(odds.mean - margin), fraction(odds.mean + margin)]
        result.update(samples=odds.samples, confidence=0.95, mean_interval=interval)
    return result


def answers_as_csv(answers: Sequence[Answer]) -> str:
    is_sampled, is_cut = bool(answers[0].odds.samples), any(answer.odds.error_bound for answer in answers)

    def rows() -> Iterator[list[str]]:
        extra = ["estimate_low", "estimate_high"] if is_sampled else ["error_bound"] * is_cut
        yield ["ruleset", "expression", *answers[0].bindings, "value", "probability", "decimal", *extra]
        for ruleset, expression, bindings, odds in answers:
            start, spell = [ruleset, expression, *map(case_label, bindings.values())], _speller(odds.total)
            for value, weight in odds.weights.items():
                doubts = map(float, confidence_interval(weight, odds.total)) if is_sampled else [_bound(odds)] * is_cut
                yield [*start, prose(value, False), spell(weight), repr(weight / odds.total), *map(repr, doubts)]

    return as_csv(rows())
