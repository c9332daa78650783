"""The words that can finish the one at a cursor."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rulesc.checker.scope import Scope
from rulesc.checker.signatures import parameters
from rulesc.editor.hover import Note, describe
from rulesc.editor.index import Index
from rulesc.editor.mending import mended
from rulesc.editor.vocabulary import Word, field_words, global_words, member_words
from rulesc.loader.rulesets import shipped_names
from rulesc.source import NOWHERE, Source, Span
from rulesc.syntax import ast
from rulesc.syntax.highlight import highlight
from rulesc.syntax.lexer import DEFINING
from rulesc.types import BY_NAME, UNKNOWN

# Stands in for the word being typed, which may be empty, or so far a keyword or a die.
_BLANK = "being_typed"
_DECLARING = (*DEFINING, "override", "expect", "extends", "require")


class Completions(NamedTuple):
    replaced: Span
    words: list[tuple[Word, Note]]
    """The likeliest first."""


def complete(ruleset: str, source: Source, offset: int, unsaved: Mapping[str, str]) -> Completions:
    text, start = source.text, offset
    while start and (text[start - 1].isalnum() or text[start - 1] == "_"):
        start -= 1
    replaced = Span(source, start, offset)
    line = text[text.rfind("\n", 0, start) + 1 : start]
    if re.fullmatch(r"\s*extends\s+", line):
        return Completions(replaced, [(Word(name, "ruleset"), Note()) for name in shipped_names()])
    if re.search(r"(?<!\w)[0-9]+\.$", line) or replaced.text[:1].isdigit() or _is_in_prose(text, offset):
        return Completions(replaced, [])
    draft = text[:start] + _BLANK + re.sub(r"^\w+", "", text[offset:])
    index = Index(ruleset, source.name, {**unsaved, source.name: mended(draft, start + len(_BLANK))})
    distinct: dict[str, Word] = {}
    for word in _words(index, start, line):
        distinct.setdefault(word.name, word)
    distinct.pop(_BLANK, None)
    return Completions(
        replaced, [(each, describe(index, each.meaning) if each.meaning else Note()) for each in distinct.values()]
    )


def _is_in_prose(text: str, offset: int) -> bool:
    """In a comment, or in text but outside its braces."""
    for start, end, kind in highlight(text):
        if start < offset <= end:
            before = text[start:offset]
            is_quoted = kind == "text" and before.startswith('"') and before.count("{") <= before.count("}")
            return kind == "comment" or is_quoted
    return False


def _words(index: Index, start: int, line: str) -> Iterator[Word]:
    names, around = index.names, index.expressions_at(start + 1)
    scope, wanted = index.resolutions.contexts[around[0]] if around else (Scope(names, names.top), UNKNOWN)
    scope = scope.inner()
    scope.diagnostics = []
    if line.endswith(".") and not line.endswith(".."):
        fields = [each for node in around for each in _nodes(node) if type(each) is ast.Field and each.name == _BLANK]
        yield from _after_dot(scope, fields[0].subject if fields else _path_before(line))
        return
    declarations = names.symbols.values()
    if any(_is_blank_type(each.definition) for each in declarations if index.covers(each.definition.span, start)):
        yield from [Word(name, "type") for name in (*BY_NAME, "list", "map")]
        yield from [Word(each.name, each.kind, each) for each in declarations if each.is_enum or each.kind == "sheet"]
        return
    if not line.strip() or line.strip() == "override":
        yield from [Word(name, "keyword") for name in _DECLARING if not around]
    yield from member_words(names, wanted.required.name)
    yield from [Word(name, "variable", local) for name, local in reversed(scope.locals.items())]
    for sheet in declarations:
        if sheet.kind == "sheet" and index.covers(sheet.definition.span, start):
            yield from field_words(names, sheet.type)
    for call in [each for each in around if isinstance(each, ast.Call)][:1]:
        yield from [each._replace(name=f"{each.name}: ") for each in _parameters(scope, call.name)]
    yield from global_words(names)


def _nodes(node: ast.Node) -> Iterator[ast.Node]:
    yield node
    for child in ast.children(node):
        yield from _nodes(child)


def _is_blank_type(definition: ast.Node) -> bool:
    return any(type(each) is ast.NamedType and each.name == _BLANK for each in _nodes(definition))


def _path_before(line: str) -> ast.Expression:
    """Where nothing could be parsed, `Weapon.axe.` still says enough."""
    path = re.search(r"(?:\w+\.)+$", line[-200:])
    first, *rest = path[0].split(".")[:-1] if path else ["_"]
    subject: ast.Expression = ast.Name(NOWHERE, first)
    for name in rest:
        subject = ast.Field(NOWHERE, subject, name)
    return subject


def _after_dot(scope: Scope, subject: ast.Expression) -> list[Word]:
    is_global = isinstance(subject, ast.Name) and not scope.local(subject.name, subject.span)
    name = subject.name if is_global and isinstance(subject, ast.Name) else ""
    # A modifier's effect names a rule and then one of its parameters.
    return (
        member_words(scope.names, name)
        or field_words(scope.names, scope.value(subject).type)
        or _parameters(scope, name)
    )


def _parameters(scope: Scope, name: str) -> list[Word]:
    symbol = scope.symbol(name)
    if not symbol or symbol.kind not in ("rule", "table", "sheet", "modifier"):
        return []
    return [Word(each.name, "variable", each) for each in parameters(scope.names, symbol)]
