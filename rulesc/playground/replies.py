"""What the page may ask for, as plain data in and out."""

from collections.abc import Iterator

from rulesc.api import NO_RULESET, Progress, Ruleset
from rulesc.diagnostics import Diagnostic, RulesError, error, too_deep
from rulesc.output.odds_data import answers_as_csv
from rulesc.playground import examples
from rulesc.playground.asking import Asking
from rulesc.playground.controls import control_for
from rulesc.playground.messages import Message, Reply, marked, utf16
from rulesc.playground.workspace import Workspace
from rulesc.syntax.highlight import highlight

_MOST_LISTED = 200


def _in_file(workspace: Workspace, diagnostic: Diagnostic) -> Reply:
    return marked(diagnostic, workspace.name_of(diagnostic.file), diagnostic.span.source.text)


def start(workspace: Workspace, message: Message, progress: Progress) -> Reply:
    try:
        ruleset = workspace.ruleset({})
    except RulesError:
        ruleset = NO_RULESET
    questions, values = examples.opening(ruleset)
    first = ruleset.program.names.symbols.get(questions[0].partition("(")[0])
    return {
        "identity": workspace.identity,
        "title": ruleset.title or ruleset.name or workspace.name_of(workspace.path),
        "text": "\n".join(questions),
        "values": values,
        "file": workspace.name_of(first.definition.span.source.name) if first else "",
        "games": list(examples.games()),
        "common": examples.common_questions(),
    }


def files(workspace: Workspace, message: Message, progress: Progress) -> Reply:
    revision, texts, _ = workspace.snapshot()
    changed = None if revision == message.revision else list(texts.items())
    return {"identity": workspace.identity, "revision": revision, "files": changed}


def colours(workspace: Workspace, message: Message, progress: Progress) -> Reply:
    units = utf16(message.text)
    return {"spans": [(units(each.start), units(each.end), each.kind) for each in highlight(message.text)]}


def check(workspace: Workspace, message: Message, progress: Progress) -> Reply:
    found, summary = workspace.check(message.edits, progress)
    return {"mistakes": [_in_file(workspace, each) for each in found[:_MOST_LISTED]], "summary": summary}


def _modifiers(ruleset: Ruleset) -> Iterator[Reply]:
    for symbol in ruleset.program.names.symbols.values():
        if symbol.kind == "modifier":
            parameters = symbol.function.parameters
            required = [parameters[position] for position in examples.required_parameters(ruleset, symbol)]
            usual = [f"{each.name}: {control_for(ruleset, each.name, each.type).value}" for each in required]
            arguments = ", ".join(usual) if parameters else None
            yield {"name": symbol.name, "about": symbol.definition.doc, "arguments": arguments}


def ask(workspace: Workspace, message: Message, progress: Progress) -> Reply:
    asking = Asking(workspace, message)
    figures = list(asking.figures(progress))
    answering = {case.name for case in asking.cases}
    return {
        "figures": figures,
        "mistakes": asking.mistakes,
        "controls": [each._asdict() for each in asking.controls.values()],
        "modifiers": list(_modifiers(asking.own)),
        "suggestions": examples.suggestions(asking.own)[:_MOST_LISTED],
        "silent": [name for name in list(asking.rulesets)[1:] if name not in answering],
    }


def roll(workspace: Workspace, message: Message, progress: Progress) -> Reply:
    asking = Asking(workspace, message)
    return {"rolls": list(asking.rolls()), "mistakes": asking.mistakes}


def csv(workspace: Workspace, message: Message, progress: Progress) -> Reply:
    groups = Asking(workspace, message).groups(progress)
    if not 0 <= message.figure < len(groups):
        raise error("out-of-range", "these questions no longer have that chart")
    return {"csv": answers_as_csv(groups[message.figure][1])}


REPLIES = {each.__name__: each for each in (start, files, colours, check, ask, roll, csv)}


def reply(kind: str, workspace: Workspace, message: Message, progress: Progress) -> Reply:
    """`stopped` holds the mistake that leaves no answer at all."""
    try:
        return REPLIES[kind](workspace, message, progress)
    except RulesError as mistake:
        return {"stopped": _in_file(workspace, mistake.diagnostics[0])}
    except RecursionError:
        return {"stopped": _in_file(workspace, too_deep().diagnostics[0])}
