"""Rulesets and compiled expressions. Both are safe to share between threads."""

import os
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from rulesc import limits
from rulesc.arguments import from_python, type_for
from rulesc.checker.program import Program
from rulesc.checker.scope import Scope
from rulesc.checker.typenames import resolve_type
from rulesc.diagnostics import RulesError, error, in_order, listing, too_deep
from rulesc.ir.nodes import Function, Local
from rulesc.results import Odds, Roll, to_python
from rulesc.roller.closures import NO_TRACE, code_of, invoke
from rulesc.rolling import Fair, Given, with_witness
from rulesc.source import NOWHERE, typed
from rulesc.syntax import ast
from rulesc.syntax.parser import parse_expression, parse_type
from rulesc.types import DICE, INT, POOL, WORD, Type, list_of
from rulesc.values import Map, Value, pool_of
lazy from rulesc.exact.laws import Dist
lazy from rulesc.exact.session import Session, prepare
lazy from rulesc.loader.rulesets import Loader, find_ruleset

Progress = Callable[[float], None]
Variables = tuple[tuple[str, Type], ...]
_EXPRESSIONS_KEPT = 512
_LONGEST_KEPT = 1_000
_WORK_REMEMBERED = 2_000_000


def _text(given: object) -> str:
    if not isinstance(given, str):
        raise error("type-mismatch", f"an expression is text, not a Python {type(given).__name__}")
    return given


def _fair(rng: random.Random | None) -> Fair:
    run = Fair()
    if rng is not None:
        if not hasattr(rng, "getrandbits"):
            raise error("type-mismatch", "`rng` must be a `random.Random`", hint="pass `random.Random(seed)`")
        run.random_bits = rng.getrandbits
    return run


def _given(rolls: Sequence[int]) -> Given:
    if not isinstance(rolls, Sequence) or any(type(face) is not int for face in rolls):
        raise error("wrong-rolls", "`rolls` must be a list of whole numbers")
    return Given(rolls)


class Expression:
    """An expression that has been checked once, and can be rolled or asked about with different values."""

    def __init__(self, ruleset: Ruleset, text: str, variables: Variables, tree: ast.Expression | None = None) -> None:
        self.ruleset = ruleset
        self.text = _text(text).strip()
        self.variables = dict(variables)
        tree = tree or parse_expression(text, typed(text))
        self.function, self.type = ruleset.program.lower(tree, [Local(name, type_) for name, type_ in variables])
        self._idle: list[Session] = []

    def roll(self, *, rng: random.Random | None = None, rolls: Sequence[int] | None = None, **values: Any) -> Roll:
        """Roll once. `rng` makes the dice repeatable, and `rolls` gives their faces in the order they are rolled."""
        return self.roll_with(self.arguments(values) if values or self.variables else (), rng, rolls)

    def odds(self, *, max_work: int = limits.ODDS_WORK, **values: Any) -> Odds:
        """The exact probability of each outcome."""
        return self.odds_with(self.arguments(values) if values or self.variables else (), max_work)

    def sample(self, count: int, /, *, rng: random.Random | None = None, **values: Any) -> Odds:
        """An estimate of the odds from `count` rolls, for questions too large to answer exactly."""
        return self.sample_with(self.arguments(values), count, rng)

    def arguments(self, values: Mapping[str, Any]) -> tuple[Value, ...]:
        """Python values in the order and types of the variables."""
        if values.keys() != self.variables.keys():
            wanted, given = (
                listing([f"`{name}`" for name in names]) or "no values" for names in (self.variables, values)
            )
            raise error("wrong-arguments", f"`{self.text}` takes {wanted}, but is given {given}")
        return tuple(
            [
                given if type(given := values[name]) is int and type_ is INT else self._argument(name, given, type_)
                for name, type_ in self.variables.items()
            ]
        )

    def _argument(self, name: str, given: Any, wanted: Type) -> Value:
        if type(given) is int and wanted.kind == "int" and wanted.bounds.holds(given):
            return given
        if wanted == DICE and isinstance(given, str):
            return self.ruleset.dice(given)
        # Python has no pools or maps of its own, so only the declared type can tell that one is meant.
        if wanted == POOL and isinstance(given, list | tuple):
            return pool_of(self._argument(name, given, list_of(INT)))
        if wanted.kind == "map" and isinstance(given, dict):
            keys, items = wanted.parts
            return Map({self._argument(name, k, keys): self._argument(name, v, items) for k, v in given.items()})
        value, type_ = from_python(given, name)
        if wanted.kind == type_.kind == "word" or wanted == type_ == list_of(WORD):
            return value
        scope = Scope(self.ruleset.program.names, self.ruleset.program.names.top, [])
        scope.locals[name] = variable = Local(name, type_)
        function = Function("", [variable], scope.expect(ast.Name(NOWHERE, name), wanted, f"`{name}`"))
        if scope.diagnostics:
            raise RulesError(*scope.diagnostics)
        return invoke(Given([]), function, [value])

    def roll_with(
        self, arguments: Sequence[Value], rng: random.Random | None = None, rolls: Sequence[int] | None = None
    ) -> Roll:
        run: Any = _given(rolls) if rolls is not None else Fair() if rng is None else _fair(rng)
        events: list[Any] = []
        run.trace, run.dice_left = events, limits.DICE_PER_ROLL
        try:
            body, spare, _ = self.function.code or code_of(self.function)
            result = body([run, *arguments, *spare] if arguments or spare else [run])
            if rolls is not None:
                run.check_all_used()
        except RulesError as fault:
            raise fault.at(self.function.span) from None
        except RecursionError:
            raise too_deep(self.function.span) from None
        # Calling a constructor would take a tenth of the time of the whole roll.
        roll = Roll()
        roll.expression, roll.result, roll._events = self.text, result, events
        return roll

    def odds_with(
        self, arguments: Sequence[Value], max_work: int = limits.ODDS_WORK, progress: Progress | None = None
    ) -> Odds:
        session = self._session(max_work, progress)
        try:
            dist = session.measure(self.function, arguments)
        except RulesError as fault:
            raise with_witness(fault, self.function, arguments).at(self.function.span) from None
        except RecursionError:
            raise too_deep(self.function.span) from None
        # The next question, such as the next cell of a sweep, reuses this one's work.
        session.remembered += session.spent
        if session.remembered > _WORK_REMEMBERED:
            session.forget_most()
        if not self._idle:
            self._idle.append(session)
        return Odds(dist)

    def _session(self, max_work: int, progress: Progress | None) -> Session:
        try:
            session = self._idle.pop()
        except IndexError:
            return Session(max_work, progress)
        if max_work > session.work:
            # What was only bounded within the lower limit may now be exact.
            return Session(max_work, progress)
        session.work, session.progress = max_work, progress
        session.renew()
        return session

    def sample_with(
        self, arguments: Sequence[Value], count: int, rng: random.Random | None = None, progress: Progress | None = None
    ) -> Odds:
        if count < 1:
            raise error("out-of-range", "an estimate needs at least one roll")
        tally: Counter[Value] = Counter()
        run = _fair(rng)
        run.trace = NO_TRACE
        try:
            for done in range(count):
                run.steps_left, run.dice_left = limits.STEPS_PER_ROLL, limits.DICE_PER_ROLL
                tally[invoke(run, self.function, arguments)] += 1
                if progress and not done % 64:
                    progress(done / count)
        except RulesError as fault:
            raise fault.at(self.function.span) from None
        except RecursionError:
            raise too_deep(self.function.span) from None
        odds = Odds(Dist(dict(tally), count))
        odds.samples = count
        return odds

    def __repr__(self) -> str:
        return f"<Expression {self.text}>"


class Ruleset:
    """A checked ruleset."""

    def __init__(self, program: Program, files: Sequence[str] = ()) -> None:
        program.raise_errors()
        self.files = files
        """The paths of the files that it was read from."""
        self.program = program
        own = program.ruleset.layers[-1]
        self.name, self.title, self.version = own.name, own.title, own.version
        self._kept = lru_cache(_EXPRESSIONS_KEPT)(lambda text, variables=(): Expression(self, text, variables))

    def _expression(self, text: str, values: Mapping[str, Any]) -> tuple[Expression, list[Value]]:
        converted = [from_python(value, name) for name, value in values.items()]
        variables = tuple(zip(values, [type_ for _, type_ in converted], strict=True))
        is_kept = len(_text(text)) <= _LONGEST_KEPT
        expression = self._kept(text, variables) if is_kept else Expression(self, text, variables)
        return expression, [value for value, _ in converted]

    def roll(
        self, text: str, /, *, rng: random.Random | None = None, rolls: Sequence[int] | None = None, **values: Any
    ) -> Roll:
        """Roll an expression once. Keyword arguments are values that it can read by name."""
        if not values and type(text) is str and len(text) <= _LONGEST_KEPT:
            # Python calls a local faster than an attribute that is not a method.
            kept = self._kept
            return kept(text).roll_with((), rng, rolls)
        expression, arguments = self._expression(text, values)
        return expression.roll_with(arguments, rng, rolls)

    def odds(self, text: str, /, *, max_work: int = limits.ODDS_WORK, **values: Any) -> Odds:
        """The exact probability of each outcome of an expression."""
        expression, arguments = self._expression(text, values)
        odds = expression.odds_with(arguments, max_work)
        # Only the latest question's work is kept, so that many different ones cannot fill the memory.
        previous, self._latest = self._latest, expression
        if previous and previous is not expression:
            previous._idle.clear()
        return odds

    _latest: Expression | None = None

    def compile(self, text: str, /, **variables: Any) -> Expression:
        """Check an expression once. Each variable has a Python type, or the name of one of the language's."""
        expression = Expression(
            self, text, tuple([(name, self._type(name, declared)) for name, declared in variables.items()])
        )
        try:
            prepare(expression.function)
        except RecursionError:
            raise too_deep(expression.function.span) from None
        expression._idle.append(Session(limits.ODDS_WORK))
        return expression

    def _type(self, name: str, declared: Any) -> Type:
        if not isinstance(declared, str):
            if found := type_for(declared):
                return found
            hint = "use int, bool, str, Fraction, a list of one, or the name of a type as text"
            raise error("type-mismatch", f"`{name}` has no type that rules can use", hint=hint)
        scope = Scope(self.program.names, self.program.names.top, [])
        type_ = resolve_type(scope, parse_type(declared, typed(declared)))
        if scope.diagnostics:
            raise RulesError(*scope.diagnostics)
        return type_

    def dice(self, text: str) -> Value:
        """A roll not yet made, to pass where a rule takes `dice`."""
        scope = Scope(self.program.names, self.program.names.top, [])
        function = Function("", [], scope.expect(parse_expression(_text(text), typed(text)), DICE))
        if errors := [each for each in scope.diagnostics if each.severity == "error"]:
            raise RulesError(*errors)
        return invoke(Given([]), function, ())

    def sheet(self, path: str | os.PathLike[str]) -> Value:
        """A character from a YAML or JSON file, checked against this ruleset, to pass as a value."""
        loader = Loader(remember=True)
        function, _ = self.program.lower_character(loader.character(loader.source(os.fspath(path)), "sheet"))
        try:
            return to_python(invoke(Given([]), function, ()))
        except RulesError as fault:
            raise fault.at(function.span) from None

    def __repr__(self) -> str:
        return f"<Ruleset {self.name}>"


def load(ruleset: str | os.PathLike[str], *, unsaved: Mapping[str, str] | None = None) -> Ruleset:
    """Read and check a shipped ruleset by its name, or any other by its path.

    `unsaved` gives, by absolute path, text to read in place of a file's.
    """
    wanted = os.fspath(ruleset)
    loader = Loader(unsaved, remember=not unsaved)
    try:
        program = Program(
            loader.ruleset(find_ruleset(wanted if isinstance(ruleset, str) else os.path.join(os.curdir, wanted)))
        )
    except RulesError as mistake:
        raise RulesError(*in_order(loader.diagnostics + mistake.diagnostics)) from None
    program.diagnostics += loader.diagnostics
    return Ruleset(program, loader.files)


NO_RULESET = Ruleset(Program(ast.Ruleset(NOWHERE, 1, [ast.Layer(NOWHERE, "", [])])))
