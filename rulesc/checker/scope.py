"""The context in which an expression is checked and lowered to IR."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from rulesc import limits
from rulesc.checker.conversions import Site, converter, force, mismatch, unify, why_text
from rulesc.checker.namespace import BROKEN, Namespace, Symbol
from rulesc.checker.resolutions import Binder, Meaning, MemberOf
from rulesc.diagnostics import Diagnostic, RulesError, error, unknown
from rulesc.ir.nodes import Local, Node, Quote, lift
from rulesc.source import NOWHERE, Span
from rulesc.syntax import ast
from rulesc.syntax.printer import unparse
from rulesc.types import DICE, INT, NOTHING, NUM, POOL, UNKNOWN, Type, describe, optional
from rulesc.values import Member


class Typed(NamedTuple):
    node: Node
    type: Type


MISTAKE = Typed(BROKEN, UNKNOWN)


class Want(NamedTuple):
    """The type that a place expects. Unless it is required, it only helps to find bare members."""

    type: Type = UNKNOWN
    is_required: bool = False
    what: str = "this"


ANYTHING = Want()

_LOWERINGS: dict[type, Callable[[Scope, Any, Want], Typed]] = {}


def lowers[F: Callable[[Scope, Any, Want], Typed]](kind: type[ast.Expression]) -> Callable[[F], F]:
    """Registers the function that checks and lowers one kind of expression."""

    def register(function: F) -> F:
        _LOWERINGS[kind] = function
        return function

    return register


class Scope:
    """The names that can be seen from one place, and where its mistakes are collected."""

    is_claim = False
    """In a claim, comparisons go into the trace, so that a failure can show both sides."""
    derived: Callable[[str, Span], Local | None] | None = None
    """In a sheet, finds a derived value, which may be written further down."""

    def __init__(self, names: Namespace, layer: int, diagnostics: list[Diagnostic] | None = None) -> None:
        self.names = names
        self.layer = layer
        self.diagnostics = names.diagnostics if diagnostics is None else diagnostics
        self.locals: dict[str, Local] = {}

    def inner(self, locals_: Iterable[Local] = ()) -> Scope:
        scope = Scope.__new__(Scope)
        scope.__dict__.update(self.__dict__, locals={**self.locals, **{local.name: local for local in locals_}})
        return scope

    def local(self, name: str, span: Span) -> Local | None:
        return self.locals.get(name) or (self.derived(name, span) if self.derived else None)

    def symbol(self, name: str) -> Symbol | None:
        """A ruleset sees its own names and those it inherits, but none of a ruleset that extends it."""
        found = self.names.symbols.get(name)
        return found if found and found.since <= self.layer else None

    def note(self, span: Span, meaning: Meaning) -> None:
        """Tells an editor what a name stands for."""
        if self.names.resolutions and span is not NOWHERE:
            self.names.resolutions.uses.append((span, meaning))

    def new_local(self, written: Binder, type_: Type) -> Local:
        local = Local(written.name, type_)
        if self.names.resolutions:
            self.names.resolutions.binders[local] = written
        return local

    def visible(self, *kinds: str) -> Iterator[str]:
        return (name for name, each in self.names.symbols.items() if each.since <= self.layer and each.kind in kinds)

    def unknown(
        self, message: str, name: str, known: Iterable[str], span: Span = NOWHERE, hint: str = ""
    ) -> RulesError:
        """An unknown name. Each search for a "did you mean" reads every name, so only the first mistakes get one."""
        return unknown(message, name, known if len(self.diagnostics) < limits.SUGGESTIONS else (), span, hint)

    def member(self, enum: str, text: str, span: Span = NOWHERE) -> Member:
        """The member that some text names, whatever its case or spacing."""
        symbol = self.names.symbols[enum]
        found: Member = symbol.finder.function(text, len(self.diagnostics) < limits.SUGGESTIONS)
        self.note(span, MemberOf(symbol, str(found)))
        return found

    def warn(self, warning: Diagnostic) -> None:
        if self.layer == self.names.top:
            self.diagnostics.append(warning)

    def lower(self, node: ast.Expression, want: Want = ANYTHING) -> Typed:
        """An expression as it is: `dice` stay unrolled. A mistake is reported, and checking goes on."""
        if self.names.resolutions:
            self.names.resolutions.contexts[node] = self.inner(), want.type
        try:
            typed = _LOWERINGS[type(node)](self, node, want)
            if typed.type.parts and _size(typed.type) > limits.TYPE_PARTS:
                raise error("limit", f"this value's type is past the limit of {limits.TYPE_PARTS:,} parts")
        except RulesError as mistake:
            self.diagnostics += mistake.at(node.span).diagnostics
            return MISTAKE
        return typed

    def value(self, node: ast.Expression, hint: Type = UNKNOWN) -> Typed:
        """An expression's value: mentioning `dice` rolls them."""
        typed = self.lower(node, ANYTHING if hint is UNKNOWN else Want(hint))
        if typed.type.kind == "dice":
            return Typed(force(typed.node, Site(node.span)), POOL)
        if typed.type.kind == "optional" and typed.type.item == DICE:
            return Typed(self.convert(typed, optional(POOL), Site(node.span)), optional(POOL))
        return typed

    def expect(self, node: ast.Expression, type_: Type, what: str = "this") -> Node:
        """An expression as a value of the given type."""
        typed = self.lower(node, Want(type_, type_ not in (DICE, UNKNOWN), what))
        if type_ == UNKNOWN:
            return BROKEN
        if type_.required == DICE and typed.type.required not in (DICE, NOTHING):
            if not converter(typed.type, NUM):
                return self.convert(typed, type_, Site(node.span, what))
            if not converter(typed.type, POOL):
                typed = Typed(self.convert(typed, INT, Site(node.span, what)), POOL)
            return Quote(unparse(node), *lift(typed.node, node.span))
        return self.convert(typed, type_, Site(node.span, what))

    def result(self, node: ast.Expression, want: Want) -> Typed:
        """An expression whose value is that of the expression around it."""
        if want.is_required:
            return Typed(self.expect(node, want.type, want.what), want.type)
        return self.value(node, want.type)

    def convert(self, typed: Typed, type_: Type, site: Site) -> Node:
        convert = converter(typed.type, type_)
        if convert is None:
            self.diagnostics += mismatch(typed.type, type_, site).diagnostics
            return MISTAKE.node
        return convert(typed.node, site)

    def alike(self, nodes: Sequence[ast.Expression], want: Want, what: str) -> tuple[list[Node], Type]:
        """Branches or items, as values of one type."""
        results: dict[int, Typed] = {}
        common = UNKNOWN
        # Those that state their own type go first, since they say which type the bare members belong to.
        for position, node in sorted(enumerate(nodes), key=lambda item: self.is_open(item[1])):
            hint = want if want.type != UNKNOWN or not self.is_open(node) else Want(common)
            typed = results[position] = self.result(node, hint)
            if (wider := unify(common, typed.type)) is None:
                message = f"this is {describe(typed.type)}, but another {what} is {describe(common)}"
                advice, notes = f"give every {what} the same type", why_text(typed.type, common)
                self.diagnostics.append(Diagnostic("type-mismatch", message, node.span, advice, notes=notes))
                results[position] = MISTAKE
            common = wider or common
        return [self.convert(results[position], common, Site(node.span)) for position, node in enumerate(nodes)], common

    def is_open(self, node: ast.Expression) -> bool:
        """Whether an expression's meaning may depend on the type that is expected of it."""
        if type(node) is ast.Name:
            local = self.locals.get(node.name)
            if local:
                return local.type.kind == "word" or (local.type.kind == "list" and local.type.item.kind == "word")
            owners = self.names.owners.get(node.name, ())
            return len(owners) + (node.name in self.names.symbols) != 1
        if type(node) is ast.If:
            return self.is_open(node.otherwise) and all(self.is_open(each.result) for each in node.branches)
        if type(node) is ast.Match:
            return all(self.is_open(arm.result) for arm in node.arms)
        return type(node) is ast.Nothing or (type(node) is ast.ListOf and all(map(self.is_open, node.items)))


def _size(type_: Type) -> int:
    return 1 + sum([_size(part) for part in type_.parts])
