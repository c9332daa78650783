"""Puts the same questions to two versions of a ruleset, and collects the answers that differ."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple, get_args

from rulesc import limits
from rulesc.analysis import claim_probes, probes
from rulesc.analysis.claim_probes import Case, Sweep
from rulesc.analysis.differences import Difference, Fault, Measure, differences, of_outcomes
from rulesc.analysis.edits import Edits, Item, counterpart, only_in
from rulesc.api import Expression, Progress, Ruleset
from rulesc.checker.namespace import Symbol
from rulesc.checker.signatures import written_parameters
from rulesc.checker.tables import columns
from rulesc.diagnostics import RulesError, error, too_deep
from rulesc.display import prose
from rulesc.exact.laws import Dist
from rulesc.exact.session import Session
from rulesc.ir.graph import is_random
from rulesc.ir.nodes import Function
from rulesc.questions import Question, read_loop
from rulesc.source import NOWHERE, typed
from rulesc.syntax import ast
from rulesc.syntax.parser import parse_expression
from rulesc.syntax.printer import unparse

WORK = 1_000_000
_MOST_CLAIM_CASES = 2_000
# All the cases of one rule or claim may take as much work as this many questions.
_QUESTIONS_OF_WORK = 5
_UNKNOWABLE = ("limit", "undecided")


class Change(NamedTuple):
    source: str
    """`asked`, `claim`, or the kind of definition that the question came from."""
    subject: str
    """What the question is about, such as a rule's name."""
    difference: Difference


class Skipped(NamedTuple):
    subject: str
    reason: str


@dataclass
class Comparison:
    old: str
    new: str
    compared: int = 0
    changes: list[Change] = field(default_factory=list)
    added: list[Item] = field(default_factory=list)
    removed: list[Item] = field(default_factory=list)
    edited: list[Item] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def differs(self) -> bool:
        """An edit whose effect could not be compared may have changed something."""
        return bool(self.changes or self.added or self.removed or (self.edited and self.skipped))


class _Unaskable(RulesError):
    """A question that makes no sense in one version."""


class _Side:
    """One version, which remembers its work from one question to the next."""

    def __init__(self, name: str, ruleset: Ruleset) -> None:
        self.name, self.ruleset = name, ruleset
        self.start(WORK)

    def start(self, work: int) -> None:
        self.session, self.spent = Session(work), 0

    def odds(self, tree: ast.Expression, case: Case | None = None) -> Dist:
        bound = case or {}
        try:
            expression = Expression(self.ruleset, "", tuple([(name, each[1]) for name, each in bound.items()]), tree)
        except RulesError as mistake:
            raise _Unaskable(*mistake.diagnostics) from None
        self.session.renew()
        try:
            return self.session.measure(expression.function, [value for value, _ in bound.values()])
        except (RulesError, RecursionError) as fault:
            spent, self.session = self.session.spent, Session(self.session.work)
            self.spent += spent
            raise fault if isinstance(fault, RulesError) else too_deep() from None
        finally:
            self.spent += self.session.spent

    def results(self, name: str, shown: Sequence[str]) -> Dist:
        """The odds of a roll table's results. A row that rolls dice of its own goes by its wording."""
        names = self.ruleset.program.names
        table = names.symbols[name]
        positions = {name: column.position for name, column in (columns(names, table) or {}).items()}
        written = written_parameters(table)
        lets = [ast.Let(each.span, each.name, each.default, each.type) for each in written if each.default]
        listed = ast.RecordOf(NOWHERE, [ast.Entry(NOWHERE, each.name, ast.Name(NOWHERE, each.name)) for each in lets])
        keys = self.odds(ast.Block(NOWHERE, lets, listed))
        choice, *results = table.function.body.parts
        row_for = Function("", table.function.parameters, choice)
        weights: Counter[str] = Counter()
        for key, weight in keys.weights.items():
            row = self.session.call(row_for, arguments := tuple(key.values()))
            assert isinstance(row, int)
            if is_random(results[row]):
                cells = [table.definition.rows[row + 1].cells[positions[each]].text for each in shown]
            else:
                [record] = self.session.measure(table.function, arguments).weights
                cells = [prose(record[each]) for each in shown]
            weights[", ".join(cells)] += weight
        return Dist(dict(weights), keys.total)


class _Trial(NamedTuple):
    label: str
    answer: Callable[[_Side], Dist]
    measure: Measure = "value"
    is_by_outcome: bool = False


class _Comparer:
    def __init__(self, old: Ruleset, new: Ruleset, result: Comparison, work: int | None) -> None:
        self.sides = _Side("old", old), _Side("new", new)
        self.result, self.work, self.edits = result, work, Edits(old, new)
        self.asked: set[tuple[str, Measure]] = set()
        self.found: dict[tuple[str, str, Measure], Change] = {}

    def skip(self, subject: str, reason: str) -> None:
        """Nothing is missed in what no edit can reach."""
        if self.edits.may_affect(subject):
            self.result.skipped.append(Skipped(subject, reason))

    def run(self, source: str, subject: str, trials: Iterable[_Trial]) -> None:
        is_asked = source == "asked"
        work = self.work or (limits.ODDS_WORK if is_asked else WORK)
        for side in self.sides:
            side.start(work)
        unanswered, answered = [], 0
        for trial in trials:
            if (trial.label, trial.measure) in self.asked:
                continue
            if not is_asked and max(side.spent for side in self.sides) > _QUESTIONS_OF_WORK * work:
                self.skip(subject, f"its cases from {trial.label} on need more work than `--max-work` allows")
                break
            self.asked.add((trial.label, trial.measure))
            answers = [_attempt(trial, side) for side in self.sides]
            faults = [
                (side, each) for side, each in zip(self.sides, answers, strict=True) if isinstance(each, RulesError)
            ]
            if len(faults) == len(answers):
                if is_asked:
                    raise faults[-1][1].noting(f"in both versions, for {trial.label}")
                if not any(fault.code in _UNKNOWABLE for _, fault in faults):
                    unanswered.append((trial.label, f"in both versions, {faults[-1][1].diagnostics[0].message}"))
                    continue
            if blocked := [each for each in faults if isinstance(each[1], _Unaskable) or each[1].code in _UNKNOWABLE]:
                side, fault = blocked[-1]
                where = "both versions" if len(blocked) > 1 else f"the {side.name} version"
                reason = f"in {where}, {fault.diagnostics[0].message}"
                if is_asked:
                    self.result.skipped.append(Skipped(trial.label, reason))
                else:
                    self.skip(trial.label, reason)
                continue
            answered += 1
            for each in _differences(trial, answers[0], answers[1]):
                self.found.setdefault((each.question, each.outcome, each.measure), Change(source, subject, each))
        self.result.compared += answered
        # Values that were made up for a rule may well be ones that it refuses.
        for label, reason in unanswered[: 0 if answered and source != "claim" else 1]:
            self.skip(label, reason)

    def sweep(self, source: str, sweep: Sweep, cases: Sequence[Sequence[Case]]) -> None:
        """`cases` are those of each version. Plain values will do for the other version too, but members will not."""
        old, new = ({claim_probes.label(sweep.shown, case): case for case in each} for each in cases)
        trials = []
        for label, case in {**old, **new}.items():
            if (label in old and label in new) or all(
                type(each) in (int, bool, Fraction, str) for each, _ in case.values()
            ):
                by_side = {"old": old.get(label, case), "new": new.get(label, case)}
                trials.append(_Trial(label, partial(_odds_in_case, sweep.tree, by_side), sweep.measure))
            else:
                reason = f"only the {'old' if label in old else 'new'} version has this case"
                self.result.skipped.append(Skipped(label, reason))
        self.run(source, sweep.subject, trials)

    def ask(self, text: str, loops: Mapping[str, str]) -> None:
        tree, cases = parse_expression(text, typed(text, "--on")), []
        for side in self.sides:
            values = [read_loop(side.ruleset, each, f"--for {name}") for name, each in loops.items()]
            if prod(map(len, values)) > limits.SWEEP_CELLS:
                raise error("limit", f"this sweep is past the limit of {limits.SWEEP_CELLS:,} cases")
            cases.append([dict(zip(loops, case, strict=True)) for case in product(*values)])
        self.sweep("asked", claim_probes.as_sweep(self.sides[1].ruleset, tree), cases)

    def claim(self, sweep: Sweep) -> None:
        cases: list[list[Case]] = [[], []]
        if sweep.measure == "value" and any(
            sweep.subject not in side.ruleset.program.names.symbols for side in self.sides
        ):
            # The rule is listed as added or removed, which says it all.
            return
        for position, side in enumerate(self.sides):
            # A loop may name what one version lacks.
            with suppress(RulesError):
                cases[position] = claim_probes.cases(side.ruleset, sweep)
        most = probes.MOST_CASES if sweep.measure == "value" else _MOST_CLAIM_CASES
        if not (count := max(map(len, cases))):
            self.skip(unparse(sweep.shown), "its loop gives no values")
        elif count > most:
            self.skip(unparse(sweep.shown), f"only the first {most:,} of its {count:,} cases were tried")
        self.sweep("claim", sweep, [each[:most] for each in cases])

    def definition(self, symbol: Symbol) -> None:
        old, new = (side.ruleset for side in self.sides)
        if not (twin := counterpart(symbol, old)) or symbol.kind in ("enum", "sheet"):
            return
        versions, name = [(old, twin), (new, symbol)], symbol.name
        if symbol.is_enum:
            plan = probes.cells(versions) if self.edits.may_affect(name) else probes.Plan([])
        elif symbol.kind == "table" and all(
            each.default for _, table in versions for each in written_parameters(table)
        ):
            if shown := probes.shared_columns(versions):
                self.run("table", name, [_Trial(f"{name}()", lambda side: side.results(name, shown), "chance", True)])
            else:
                self.skip(name, "its versions have no column in common")
            return
        elif symbol.kind == "modifier":
            plan = probes.under_modifier(versions)
        else:
            plan = probes.calls(versions) if symbol.kind in ("rule", "table") else probes.value_of(name)
        if plan.shortfall:
            self.skip(name, plan.shortfall)
        self.run(symbol.kind, name, [_Trial(each.label, partial(_Side.odds, tree=each.tree)) for each in plan.probes])


def _odds_in_case(tree: ast.Expression, by_side: Mapping[str, Case], side: _Side) -> Dist:
    return side.odds(tree, by_side[side.name])


def _attempt(trial: _Trial, side: _Side) -> Dist | RulesError:
    try:
        return trial.answer(side)
    except RulesError as fault:
        return fault


def _differences(trial: _Trial, old: Dist | RulesError, new: Dist | RulesError) -> Iterator[Difference]:
    if isinstance(old, RulesError) or isinstance(new, RulesError):
        before, after = (
            Fault(each.diagnostics[0].message) if isinstance(each, RulesError) else None for each in (old, new)
        )
        yield Difference(trial.label, "fault", before, after)
    elif trial.is_by_outcome:
        yield from of_outcomes(trial.label, old, new)
    else:
        yield from differences(trial.label, old, new, trial.measure)


def _rank(change: Change) -> tuple[int, Fraction, bool]:
    """Chances, means and values have no common scale, so each is ranked among its own."""
    each = change.difference
    is_effect = change.source not in ("asked", "constant", "character", "table")
    return get_args(Measure).index(each.measure), -abs(Fraction(each.amount or 0)), is_effect


def compare(
    old: Ruleset,
    new: Ruleset,
    names: tuple[str, str],
    question: Question | None = None,
    max_work: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """What changes from one version to the next, the largest change first. `question` adds to what is compared."""
    result = Comparison(*names, added=only_in(new, old), removed=only_in(old, new))
    comparer = _Comparer(old, new, result, max_work)
    steps = [partial(comparer.ask, text, question.loops) for text in question.expressions] if question else []
    if old.program.names.symbols or old.program.claims:
        steps += [partial(comparer.claim, each) for each in claim_probes.sweeps([old, new])]
    steps += [partial(comparer.definition, each) for each in new.program.names.symbols.values()]
    for done, step in enumerate(steps):
        if progress:
            progress(done / len(steps))
        step()
    result.changes = sorted(comparer.found.values(), key=_rank)
    result.edited, result.skipped = comparer.edits.edited, list(dict.fromkeys(result.skipped))
    return result
