"""Checks rules and constants."""

from rulesc.checker.conversions import Site, converter, unify
from rulesc.checker.namespace import Namespace, Symbol, name_span
from rulesc.checker.scope import MISTAKE, Scope, Typed, Want
from rulesc.checker.signatures import parameters, written_parameters
from rulesc.checker.typenames import resolve_type
from rulesc.diagnostics import Diagnostic, error
from rulesc.ir.nodes import Apply, Call, Const
from rulesc.ir.operations import failing
from rulesc.syntax.printer import heading
from rulesc.types import DICE, INT, UNKNOWN, Type, describe

_MOST_GUESSES = 6


def stated_result(names: Namespace, symbol: Symbol) -> Type | None:
    """The type after a rule's `->`, or else that of the rule which it replaces."""
    if written := symbol.definition.result:
        scope = Scope(names, symbol.layer)
        return names.once((symbol, "result"), symbol.name, written.span, lambda: resolve_type(scope, written), UNKNOWN)
    return stated_result(names, symbol.replaces) if symbol.replaces and symbol.replaces.kind == "rule" else None


def result_type(names: Namespace, symbol: Symbol) -> Type:
    if stated := stated_result(names, symbol):
        return stated
    if (symbol, "body") in names.pending:
        return names.assumed.setdefault(symbol, UNKNOWN)
    return check_rule(names, symbol)


def check_rule(names: Namespace, symbol: Symbol) -> Type:
    """Lower a rule's body, and give its type."""
    return names.once((symbol, "body"), symbol.name, symbol.definition.span, lambda: _body(names, symbol), UNKNOWN)


def _body(names: Namespace, symbol: Symbol) -> Type:
    rule, function = symbol.definition, symbol.function
    function.parameters, function.is_traced = parameters(names, symbol), True
    stated = stated_result(names, symbol)
    if rule.body is None:
        if stated is None:
            raise error(
                "syntax",
                f"`{rule.name}` has neither a body nor a result type",
                name_span(rule),
                "add `= …` or `-> int`",
            )
        message = f"`{rule.name}` has no body: a ruleset that extends this one must supply it"
        function.body = Apply(failing(Diagnostic("missing-rule", message)), [])
        return stated
    want = Want(stated, True, f"the result of `{rule.name}`") if stated else Want()
    # A rule that calls itself and states no result is checked against a guess, until the guess proves right.
    for _ in range(_MOST_GUESSES):
        mark = names.mark()
        function.body, found = Scope(names, symbol.layer).inner(function.parameters).result(rule.body, want)
        if found == UNKNOWN and names.assumed.get(symbol) == UNKNOWN and not _awaits_guess(names, symbol):
            # No branch gives a value of its own, as in `f() + 1`, so any type will do to check the rest.
            found = INT
        elif stated or found == UNKNOWN or names.assumed.get(symbol, found) == found:
            return found
        names.assumed[symbol] = found
        names.forget_since(mark)
    raise error("type-mismatch", f"the result of `{rule.name}` has no one type", name_span(rule), "state it after `->`")


def _awaits_guess(names: Namespace, symbol: Symbol) -> bool:
    """Whether a type may be unknown only for now, or because of a mistake."""
    if names.has_broken_type or any(each.severity == "error" for each in names.diagnostics):
        return True
    return any(each is not symbol and (each, "body") in names.pending for each in names.assumed)


def constant(names: Namespace, symbol: Symbol) -> Typed:
    def resolve() -> Typed:
        definition, scope = symbol.definition, Scope(names, symbol.layer)
        inherited = symbol.replaces and symbol.replaces.kind == "constant" and constant(names, symbol.replaces).type
        stated = definition.type and resolve_type(scope, definition.type)
        if stated == DICE:
            raise error(
                "dice-not-allowed", "a constant holds no dice", definition.type.span, "a named roll is a `rule`"
            )
        typed = scope.result(definition.value, Want(stated or inherited or UNKNOWN, bool(stated), f"`{symbol.name}`"))
        if inherited and unify(inherited, typed.type) is None:
            message = f"`{symbol.name}` is inherited as {describe(inherited)}, but this is {describe(typed.type)}"
            raise error("type-mismatch", message, definition.value.span)
        if inherited and inherited.kind == "int" and not stated and converter(typed.type, inherited):
            typed = Typed(scope.convert(typed, inherited, Site(definition.value.span, f"`{symbol.name}`")), inherited)
        return as_constant(symbol, typed)

    return names.once((symbol, "value"), symbol.name, name_span(symbol.definition), resolve, MISTAKE)


def as_constant(symbol: Symbol, typed: Typed) -> Typed:
    symbol.function.body, symbol.function.is_constant = typed.node, True
    if isinstance(typed.node, Const):
        return typed
    return Typed(Call(symbol.function, [], symbol.definition.span), typed.type)


def check_replacement(names: Namespace, symbol: Symbol) -> None:
    """Whatever used the inherited definition must still work with the one that replaces it."""
    old = symbol.replaces
    if old is None or old.kind != symbol.kind or symbol.kind not in ("rule", "table", "modifier"):
        return
    if not _takes_the_same(names, old, symbol) or (symbol.kind == "rule" and not _gives_the_same(names, old, symbol)):
        names.misfit_layer = max(names.misfit_layer, symbol.layer)
        message = f"`{symbol.name}` does not take and give the same as the {symbol.kind} that it replaces"
        hint = f"the inherited one is `{heading(old.definition)}`"
        raise error("type-mismatch", message, name_span(symbol.definition), hint)


def _takes_the_same(names: Namespace, old: Symbol, new: Symbol) -> bool:
    """A house rule may change the range of a parameter, and add parameters that have defaults."""
    wanted, given = parameters(names, old), parameters(names, new)
    if len(given) < len(wanted) or not all(each.default for each in written_parameters(new)[len(wanted) :]):
        return False
    return all(
        a.name == b.name and (a.type == b.type or a.type.kind == b.type.kind == "int" or UNKNOWN in (a.type, b.type))
        for a, b in zip(wanted, given, strict=False)
    )


def _gives_the_same(names: Namespace, old: Symbol, new: Symbol) -> bool:
    before, after = result_type(names, old), result_type(names, new)
    return bool(converter(after, before) if stated_result(names, old) else unify(before, after))
