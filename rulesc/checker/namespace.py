"""The names of a ruleset and of those that it extends, and what has been worked out about each."""

import re
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

from rulesc import limits
from rulesc.checker.resolutions import Resolutions
from rulesc.diagnostics import Diagnostic, RulesError, error, listing, too_deep, unknown
from rulesc.ir.nodes import Apply, Function, Node, Operation
from rulesc.ir.operations import as_member, failing
from rulesc.source import Span
from rulesc.syntax import ast
from rulesc.syntax.cells import unmarked
from rulesc.types import Type
from rulesc.values import Member, identifier

# Stands for whatever has a mistake in it. Analysis runs the rest, and passes over anything that reaches this.
BROKEN: Node = Apply(failing(Diagnostic("reported", "this has a mistake that is reported elsewhere")), [])

_KINDS = {ast.Const: "constant", ast.Character: "character", ast.Broken: "broken"}


class Symbol:
    """A name and the definition that is in force for it."""

    def __init__(self, definition: ast.Definition, layer: int, replaces: Symbol | None = None) -> None:
        self.definition: Any = definition
        self.name = definition.name
        self.kind = _KINDS.get(type(definition)) or type(definition).__name__.lower()
        self.layer = layer
        self.replaces = replaces
        self.since: int = replaces.since if replaces else layer
        """The first layer that can see the name."""
        self.function = Function(self.name, (), BROKEN, definition.span)
        self.members: dict[str, Member] = {}
        self.constraints: list[Node] = []
        """A sheet's `require` lines, once they are checked."""
        self.is_enum = self.kind == "enum" or (
            isinstance(definition, ast.Table) and not (definition.parameters or definition.dice)
        )

    @property
    def type(self) -> Type:
        """The type that an enum, a named table or a sheet declares."""
        return Type("enum" if self.is_enum else "sheet", self.name)

    @cached_property
    def finder(self) -> Operation:
        """Finds one of its members from text."""
        return as_member(self.name, self.members)

    @cached_property
    def lets(self) -> dict[str, ast.Let]:
        """A sheet's derived values. Of two with one name, the first counts."""
        return {each.name: each for each in reversed(self.definition.lets)}

    @property
    def is_unsupplied(self) -> bool:
        return self.kind == "rule" and self.definition.body is None


class Namespace:
    """Filled while a ruleset is checked, and only read afterwards, so queries may share it between threads."""

    def __init__(self, ruleset: ast.Ruleset, resolutions: Resolutions | None = None) -> None:
        self.resolutions = resolutions
        self.top = len(ruleset.layers) - 1
        self.symbols: dict[str, Symbol] = {}
        self.owners: dict[str, list[Symbol]] = {}
        """By member, the types that have one of that name."""
        self.diagnostics: list[Diagnostic] = []
        self.resolved: dict[Hashable, Any] = {}
        self.pending: dict[Hashable, str] = {}
        self.assumed: dict[Symbol, Type] = {}
        """The result type so far of each rule that calls itself and states none."""
        self.has_broken_type = False
        """Whether an unknown name may be a member of something that could not be read."""
        self.misfit_layer = 0
        """The last layer to replace a definition with one that does not fit its uses."""
        for layer, each in enumerate(ruleset.layers):
            for declaration in each.declarations:
                if isinstance(declaration, ast.Definition):
                    self.attempt(lambda: self._define(declaration, layer), None)  # noqa: B023
        for symbol in self.symbols.values():
            if symbol.is_enum:
                self._collect_members(symbol)

    def _define(self, definition: ast.Definition, layer: int) -> None:
        if len(getattr(definition, "parameters", None) or getattr(definition, "fields", ())) > limits.PARAMETERS:
            message = f"this is past the limit of {limits.PARAMETERS:,} parameters or fields"
            self.diagnostics.append(Diagnostic("limit", message, name_span(definition)))
            definition = ast.Broken(definition.span, definition.name)
        name, earlier = definition.name, self.symbols.get(definition.name)
        symbol = Symbol(definition, layer, earlier)
        span = name_span(definition)
        if symbol.kind == "broken":
            self.has_broken_type |= not definition.span.text.startswith(("rule", "const", "sheet", "modifier"))
        if earlier is None or symbol.kind == "broken" or earlier.kind == "broken":
            self.symbols[name] = symbol
            if earlier is None and definition.override:
                searched = self.symbols.values() if len(self.diagnostics) < limits.SUGGESTIONS else ()
                inherited = [each.name for each in searched if each.layer < layer]
                found = unknown(
                    f"there is no inherited `{name}` to override", name, inherited, span, "remove `override`"
                )
                raise RulesError(found.diagnostics[0]._replace(code="bad-override"))
            return
        is_supplied = earlier.is_unsupplied and symbol.kind == "rule"
        is_resampled = earlier.kind == symbol.kind == "character"
        if earlier.layer == layer or not (definition.override or is_supplied or is_resampled):
            hint = "rename one of them"
            if earlier.layer < layer:
                hint = "put `override` in front to replace the inherited one"
            raise error("duplicate-name", f"`{name}` is defined twice", span, hint).noting(
                f"the first is at {earlier.definition.span.place}"
            )
        if (symbol.kind, symbol.is_enum) != (earlier.kind, earlier.is_enum) and earlier.kind != "character":
            inherited_as = f"{_a(earlier.kind)}, not {_a(symbol.kind)}"
            if symbol.kind == earlier.kind:
                inherited_as = f"another kind of {earlier.kind}"
            raise error("bad-override", f"`{name}` is inherited as {inherited_as}", span)
        self.symbols[name] = symbol

    def _collect_members(self, symbol: Symbol) -> None:
        if symbol.kind == "enum":
            entries = [(each.name, each.name, each.span) for each in symbol.definition.members]
        else:
            cells = [row.cells[0] for row in symbol.definition.rows[1:]]
            entries = [(identifier(cell.text), unmarked(cell.text), cell.span) for cell in cells]
        for position, (name, label, span) in enumerate(entries):
            if not name:
                self.diagnostics.append(
                    Diagnostic("bad-table", "this row has no name", span, "the first column names the rows")
                )
            elif name in symbol.members:
                self.diagnostics.append(Diagnostic("duplicate-name", f"`{symbol.name}` has `{name}` twice", span))
            else:
                symbol.members[name] = Member.of(name, label, position, symbol.members)
                self.owners.setdefault(name, []).append(symbol)

    def attempt[T](self, compute: Callable[[], T], fallback: T) -> T:
        """Report a mistake and carry on, so that one run finds them all."""
        try:
            return compute()
        except RulesError as mistake:
            self.diagnostics += mistake.diagnostics
            return fallback

    def once[T](self, key: Hashable, name: str, span: Span, compute: Callable[[], T], fallback: T) -> T:
        """Work something out when it is first needed, so that definitions may come in any order."""
        if key not in self.resolved:
            if key in self.pending:
                names = list(dict.fromkeys(list(self.pending.values())[list(self.pending).index(key) :]))
                raise cycle(names, span)
            self.pending[key] = name
            try:
                self.resolved[key] = self.attempt(compute, fallback)
            except RecursionError:
                # Every link of the chain gives up, or each would go down the rest of it again.
                self.resolved[key] = fallback
                if len(self.pending) > 1:
                    raise
                self.diagnostics += too_deep(span).diagnostics
            finally:
                del self.pending[key]
        found: T = self.resolved[key]
        return found

    def mark(self) -> tuple[int, int]:
        return len(self.resolved), len(self.diagnostics)

    def forget_since(self, mark: tuple[int, int]) -> None:
        while len(self.resolved) > mark[0]:
            self.resolved.popitem()
        del self.diagnostics[mark[1] :]


def _a(kind: str) -> str:
    return "an enum" if kind == "enum" else f"a {kind}"


def cycle(names: list[str], span: Span) -> RulesError:
    quoted = [f"`{name}`" for name in names]
    message = f"{quoted[0]} is defined by itself" if len(names) == 1 else f"{listing(quoted)} are defined by each other"
    return error("cycle", message, span, "give one of them a value of its own")


def name_span(node: ast.Definition | ast.Let | ast.Parameter | ast.Entry | ast.Call | ast.Loop) -> Span:
    """The place of a node's name, without the rest of it."""
    span = node.span
    if type(span) is not Span:
        return span.inside("name")
    head = span.source.text[span.start : min(span.end, span.start + 200)]
    after_keyword = isinstance(node, ast.Definition | ast.Let)
    keywords = re.match(r"(?:override\s+)?\w+\s+", head) if after_keyword else None
    start = head.find(node.name, keywords.end() if keywords else 0)
    return span.part(start, start + len(node.name)) if start >= 0 else span
