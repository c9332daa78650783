"""Checks a whole ruleset, and expressions against it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from rulesc.checker.characters import character, lower_character
from rulesc.checker.claims import Claim, check_claim
from rulesc.checker.control import warn_if_unused
from rulesc.checker.conversions import Site, as_totals
from rulesc.checker.modifiers import check_modifier
from rulesc.checker.namespace import BROKEN, Namespace, Symbol, cycle, name_span
from rulesc.checker.resolutions import Resolutions
from rulesc.checker.rules import check_replacement, check_rule, constant
from rulesc.checker.scope import Scope, Typed
from rulesc.checker.sheets import check_sheet, derived
from rulesc.checker.signatures import parameters, stated_default, written_parameters
from rulesc.checker.tables import check_table
from rulesc.diagnostics import Diagnostic, RulesError, error, in_order, too_deep
from rulesc.ir.graph import components, first_roll, mentioned
from rulesc.ir.nodes import Call, Const, Function, Local, Node, Quote, Under, walk
from rulesc.source import Source, Span
from rulesc.syntax import ast
from rulesc.syntax.printer import heading
from rulesc.types import DICE, INT, Type
from rulesc.values import Modifier

_CHECKS = {
    "rule": check_rule,
    "constant": constant,
    "character": character,
    "table": check_table,
    "sheet": check_sheet,
    "modifier": check_modifier,
}


def _own_roll(root: Node) -> Node | None:
    """A place that throws dice. Those of another constant are reported there."""
    for node in walk(root):
        if isinstance(node, Call) and node.function.is_constant:
            continue
        if first_roll(node.rebuilt([])) or (isinstance(node, Under) and _modifiers_roll(node)):
            return node
    return None


def _modifiers_roll(node: Under) -> bool:
    """Whether a modifier that is named after `with` adds dice to one of the calls before it."""
    modifiers, body = node.parts
    if not isinstance(modifiers, Const):
        return False

    def calls(root: Node) -> list[Function]:
        return [each.function for each in walk(root) if isinstance(each, Call) and not each.function.is_constant]

    named: Sequence[Modifier] = modifiers.value
    called = [each for group in components(calls(body), lambda function: calls(function.body)) for each in group]
    effects = [each for function in called for modifier in named for each in function.effects.get(modifier.name, ())]
    return any(first_roll(each.when) or (each.target.type != DICE and first_roll(each.value)) for each in effects)


class Program:
    """A checked ruleset. It can be run unless `diagnostics` holds an error."""

    def __init__(self, ruleset: ast.Ruleset, resolutions: Resolutions | None = None) -> None:
        self.ruleset = ruleset
        self.names = names = Namespace(ruleset, resolutions)
        self.claims: list[Claim] = []
        self._unusable: list[Function] = []
        for symbol in names.symbols.values():
            self._guarded(self._check, symbol, symbol.definition.span)
        for declaration in ruleset.layers[-1].declarations:
            if isinstance(declaration, ast.Expect):
                self._guarded(lambda node: self.claims.append(check_claim(names, node)), declaration, declaration.span)
        for symbol in names.symbols.values():
            self._guarded(self._check_use, symbol, symbol.definition.span)
        self._warn_of_unused_parameters()
        self._check_cycles()
        self._drop_consequences()
        self.diagnostics = names.diagnostics

    def _guarded(self, check: Callable[[Any], object], subject: object, span: Span) -> None:
        try:
            check(subject)
        except RulesError as mistake:
            self.names.diagnostics += mistake.at(span).diagnostics
        except RecursionError:
            self.names.diagnostics += too_deep(span).diagnostics

    def _check(self, symbol: Symbol) -> None:
        names = self.names
        if symbol.kind in ("rule", "table", "sheet", "modifier"):
            symbol.function.parameters = parameters(names, symbol)
            stated = {n: stated_default(names, symbol, n) for n in range(len(written_parameters(symbol)))}
            symbol.function.defaults = {
                n: node.value if isinstance(node, Const) else node.wording[:1]
                for n, node in stated.items()
                if isinstance(node, Const | Quote)
            }
        if symbol.kind in _CHECKS:
            _CHECKS[symbol.kind](names, symbol)
        check_replacement(names, symbol)
        if symbol.is_unsupplied and symbol.layer < names.top:
            message = f"this ruleset must supply `{symbol.name}`, which it inherits with no body"
            raise error(
                "missing-rule", message, self.ruleset.layers[-1].span, f"add `{heading(symbol.definition)} = …`"
            )

    def _check_use(self, symbol: Symbol) -> None:
        """The checks that need every body and effect in place."""
        for what, node in list(self._without_dice(symbol)):
            if roll := _own_roll(node):
                self._unusable.append(symbol.function)
                hint = "a named roll is a rule, as in `rule ability_score() = 4d6kh3`"
                self.names.diagnostics.append(Diagnostic("dice-not-allowed", f"{what} holds no dice", roll.span, hint))

    def _warn_of_unused_parameters(self) -> None:
        names = self.names
        # A mistake may hide a use.
        if names.has_broken_type:
            return
        errors: dict[Source, list[Span]] = {}
        for each in names.diagnostics:
            if each.severity == "error":
                errors.setdefault(each.span.source, []).append(each.span)

        @cache
        def starts(source: Source) -> list[int]:
            return sorted([span.start for span in errors[source]])

        def has_error(span: Span) -> bool:
            if span.source not in errors:
                return False
            return bisect_left(starts(span.source), span.start) < bisect_right(starts(span.source), span.end)

        for symbol in names.symbols.values():
            # A rule that replaces another has no say in its parameters.
            if symbol.kind in ("rule", "modifier") and not symbol.is_unsupplied and not symbol.replaces:
                for local, written in zip(parameters(names, symbol), symbol.definition.parameters, strict=True):
                    if not local.is_read and not has_error(symbol.definition.span):
                        warn_if_unused(Scope(names, symbol.layer), local, written)

    def _without_dice(self, symbol: Symbol) -> Iterator[tuple[str, Node]]:
        if symbol.kind == "constant":
            yield "a constant", symbol.function.body
        elif symbol.kind == "sheet":
            for line in symbol.definition.lets:
                if found := derived(self.names, symbol, line.name):
                    yield "a derived value", found.value
            for condition in symbol.constraints:
                yield "a constraint", condition
        elif symbol.kind == "character":
            yield "a character in a file", symbol.function.body

    def _check_cycles(self) -> None:
        """Finds a constant that needs itself by way of a rule."""
        constants = {each.function: each for each in self.names.symbols.values() if each.function.is_constant}
        for component in components(constants, lambda function: mentioned([function.body])):
            first = next((constants[function] for function in component if function in constants), None)
            if first and len(component) > 1:
                involved = [function.name for function in component if function.name]
                self.names.diagnostics += cycle(involved, name_span(first.definition)).diagnostics
                self._unusable += [function for function in component if function in constants]

    def _drop_consequences(self) -> None:
        """One mistake is one message: nothing runs what cannot be run, and no parent is blamed for a house rule."""
        for function in self._unusable:
            function.body = BROKEN
        if self.names.misfit_layer:
            layers = self.ruleset.layers[: self.names.misfit_layer]
            inherited = {each.span.source for layer in layers for each in layer.declarations}
            if own := [each for each in self.names.diagnostics if each.span.source not in inherited]:
                self.names.diagnostics[:] = own

    def raise_errors(self) -> None:
        if errors := [each for each in self.diagnostics if each.severity == "error"]:
            raise RulesError(*in_order(errors))

    def lower(self, expression: ast.Expression, variables: Sequence[Local]) -> tuple[Function, Type]:
        """An expression as a function of some variables. Pools in its result count as their totals."""
        scope = Scope(self.names, self.names.top, [])
        scope.locals = {local.name: local for local in variables}
        try:
            typed = scope.value(expression)
            if typed.type is not INT:
                type_ = as_totals(typed.type)
                typed = Typed(scope.convert(typed, type_, Site(expression.span)), type_)
        except RecursionError:
            raise too_deep(expression.span) from None
        return self._finished(scope, typed, variables, expression.span)

    def lower_character(self, character: ast.Character) -> tuple[Function, Type]:
        scope = Scope(self.names, self.names.top, [])
        return self._finished(scope, lower_character(scope, character.data, character.span), [], character.span)

    def _finished(self, scope: Scope, typed: Typed, variables: Sequence[Local], span: Span) -> tuple[Function, Type]:
        if errors := [each for each in scope.diagnostics if each.severity == "error"]:
            raise RulesError(*in_order(errors))
        return Function("", variables, typed.node, span), typed.type
