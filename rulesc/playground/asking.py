"""Puts the page's questions to its ruleset, and to the games that it is compared with."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from rulesc.api import NO_RULESET, Progress, Ruleset
from rulesc.diagnostics import RulesError, error
from rulesc.display import show
from rulesc.output.odds_tables import has_numbers, is_yes_or_no
from rulesc.playground import examples
from rulesc.playground.controls import Control, controls_of
from rulesc.playground.figures import figure
from rulesc.playground.messages import Message, Reply, marked
from rulesc.playground.workspace import Workspace
from rulesc.questions import Answer, Prepared, Question, answer
from rulesc.results import Odds
from rulesc.source import typed
from rulesc.values import Member

_MOST_QUESTIONS = 24
_MOST_SWEPT = 200
_MOST_STEPS = 500


class _Case(NamedTuple):
    """One line of the questions, in one ruleset that understands it."""

    line: re.Match[str]
    name: str
    ruleset: Ruleset
    question: Question
    controls: list[Control]


class Asking:
    """Answers what it can, and gathers the rest in `mistakes`."""

    def __init__(self, workspace: Workspace, message: Message) -> None:
        self.workspace, self.message = workspace, message
        self.own = workspace.ruleset(message.edits)
        self.rulesets = {self.own.name: self.own}
        for name in filter(examples.games().__contains__, message.games):
            self.rulesets[f"{name} (shipped)" if name == self.own.name else name] = examples.games()[name]
        self.controls: dict[str, Control] = {}
        self.mistakes: list[Reply] = []
        lines = {line[0].strip(): line for line in re.finditer(r"(?m)^[^\S\n]*[^#\s].*", message.text)}
        for line in list(lines.values())[_MOST_QUESTIONS:][:1]:
            self._report(error("limit", f"this is past the limit of {_MOST_QUESTIONS} questions"), line)
        self.cases = [case for line in list(lines.values())[:_MOST_QUESTIONS] for case in self._cases(line)]

    def _cases(self, line: re.Match[str]) -> Iterator[_Case]:
        refusals, own_names = [], None
        for name, ruleset in self.rulesets.items():
            try:
                controls = [each.holding(self.message.values.get(each.name)) for each in controls_of(ruleset, line[0])]
            except RulesError as mistake:
                refusals.append(mistake)
                continue
            free_names = {each.name for each in controls}
            if ruleset is self.own:
                own_names = free_names
            # Another game would take this one's constants for free names, and has nothing to add about plain dice.
            elif own_names is not None and (free_names - own_names or _is_plain(line[0], free_names)):
                continue
            # Games that share a name share its control, so that they are compared like for like.
            for each in controls:
                self.controls.setdefault(each.name, each)
            controls = [each.holding(self.controls[each.name].value) for each in controls]
            modifiers = [
                f"{modifier}({arguments})" if arguments.strip() else modifier
                for modifier, arguments in self.message.modifiers.items()
                if (symbol := ruleset.program.names.symbols.get(modifier)) and symbol.kind == "modifier"
            ]
            question = Question([line[0]], modifiers, {each.name: each.value for each in controls})
            yield _Case(line, name, ruleset, question, controls)
        if len(refusals) == len(self.rulesets):
            self._report(refusals[0], line)

    def _report(self, mistake: RulesError, line: re.Match[str], ruleset: str = "") -> None:
        """Marks the question, also where the fault lies in a rule or in a control's value."""
        for each in mistake.diagnostics[:_MOST_QUESTIONS]:
            notes = [f"in the ruleset {ruleset}"] * bool(ruleset and len(self.rulesets) > 1)
            if each.span.source.text != line[0]:
                if os.path.isabs(each.file):
                    notes.append(f"at {self.workspace.name_of(each.file)}:{each.line}")
                elif each.file:
                    notes.append(f"in `{each.span.source.text}`")
                each = each._replace(span=typed(line[0]), fix=None)
            found = marked(each._replace(notes=(*each.notes, *notes)), None, self.message.text, line.start())
            self.mistakes.append({**found, "line": self.message.text.count("\n", 0, line.start()) + 1})

    def _swept(self, case: _Case) -> Question:
        values = dict(case.question.values)
        for control in case.controls:
            if control.name == self.message.across:
                if max(control.high - control.low, len(control.options)) > _MOST_SWEPT:
                    raise error("limit", f"`{control.name}` is past the limit of {_MOST_SWEPT} values on one chart")
                del values[control.name]
                return case.question._replace(values=values, loops={control.name: control.every_value})
        return case.question

    def groups(self, progress: Progress) -> list[tuple[_Case, list[Answer]]]:
        """Answers that can share a chart, each with the first question among them."""
        groups: dict[object, tuple[_Case, list[Answer]]] = {}
        for case in self.cases:
            try:
                found = list(answer([case.ruleset], self._swept(case), progress=progress))
            except RulesError as mistake:
                self._report(mistake, case.line, case.name)
                continue
            odds = found[0].odds
            kind = "numbers" if has_numbers(odds) else "truths" if is_yes_or_no(odds) else _family(case, odds)
            group = groups.setdefault((kind, bool(found[0].bindings)), (case, []))[1]
            group += [each._replace(ruleset=case.name) for each in found]
        return list(groups.values())

    def figures(self, progress: Progress) -> Iterator[Reply]:
        for position, (case, answers) in enumerate(self.groups(progress)):
            try:
                yield {**figure(answers, self.message.view), "position": position}
            except RulesError as mistake:
                self._report(mistake, case.line)

    def rolls(self) -> Iterator[Reply]:
        for case in self.cases:
            try:
                expression, arguments = Prepared(case.ruleset, case.question).bind(case.line[0])
                rolled = expression.roll_with(arguments)
            except RulesError as mistake:
                self._report(mistake, case.line, case.name)
                continue
            name, steps = f"{case.name}: " * (len(self.rulesets) > 1) + expression.text, rolled.steps
            if len(steps) > _MOST_STEPS:
                steps[_MOST_STEPS:] = [f"and {len(steps) - _MOST_STEPS:,} more steps"]
            yield {"question": name, "result": show(rolled.result), "steps": steps}


def _is_plain(text: str, free_names: set[str]) -> bool:
    """Whether a question means the same with no ruleset at all."""
    try:
        return {each.name for each in controls_of(NO_RULESET, text)} == free_names
    except RulesError:
        return False


def _family(case: _Case, odds: Odds) -> object:
    """Members of one enum share a chart. Any other outcomes share one only with the same question."""
    some = next(iter(odds))
    return tuple(some.family) if isinstance(some, Member) else case.line[0]
