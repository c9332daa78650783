"""Runs every analysis on a checked ruleset. What has a mistake already is passed over, so that none is told twice."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator

from rulesc.analysis.claims import prove
from rulesc.analysis.endless import check_call, endless_among, report_endless
from rulesc.analysis.faults import FaultFinder
from rulesc.analysis.matches import MatchChecker
from rulesc.analysis.paths import Step, places, reached
from rulesc.analysis.reach import Reach, named_in
from rulesc.analysis.tables import check_table, rows_of
from rulesc.checker.claims import Claim
from rulesc.checker.namespace import BROKEN, Symbol, name_span
from rulesc.checker.program import Program
from rulesc.checker.scope import Scope
from rulesc.checker.signatures import stated_default, written_parameters
from rulesc.checker.tables import columns
from rulesc.diagnostics import Diagnostic, RulesError, too_deep
from rulesc.exact.session import Session
from rulesc.ir.graph import facts
from rulesc.ir.nodes import Apply, Call, Const, Function, Let, Node, Under, Var, choose
from rulesc.ir.operations import within
from rulesc.roller.closures import invoke
from rulesc.source import NOWHERE, Span
from rulesc.values import Range

type _Analysis[T] = Callable[[T], Iterable[Diagnostic]]

_WORK_REMEMBERED = 5_000_000
# Looking for a fault is worth a little work at each place, and a few seconds in all.
_WORK_PER_PLACE = 500_000
_PLACES_IN_FULL = 60
_LEAST_WORK_PER_PLACE = 5_000
# Each call of a recursive rule is judged by reading the whole rule.
_MOST_CALLS_TRIED = 20


class _Sessions:
    """Gives each question a full budget, and the work of earlier ones while that is small."""

    def __init__(self, work: int, progress: Callable[[float], None] | None = None) -> None:
        self.work, self.progress = work, progress
        self.spent = 0
        self._session = Session(work, progress)

    def __call__(self) -> Session:
        spent = min(self._session.spent, self._session.work)
        self.spent += spent
        self._session.remembered += spent
        if self._session.remembered > _WORK_REMEMBERED:
            self._session.forget_most()
        self._session.work = self.work
        self._session.renew()
        return self._session


class Review:
    def __init__(
        self, program: Program, max_work: int, counts: Counter[str], progress: Callable[[float], None] | None = None
    ) -> None:
        self.program, self.names, self.counts = program, program.names, counts
        self.diagnostics: list[Diagnostic] = []
        self._full = _Sessions(max_work, progress)
        self._constants = Session(max_work // 2, progress)
        self._brief = _Sessions(min(max_work, _WORK_PER_PLACE))
        self._faults = FaultFinder(self._brief_session)
        self._matches = MatchChecker(Scope(self.names, self.names.top, []), self._brief_session)
        self._broken_modifiers = _broken_modifiers(program)
        self._reach = Reach(
            {
                name: [effect.target.name for effect in each.definition.effects]
                for name, each in self.names.symbols.items()
                if each.kind == "modifier" and name not in self._broken_modifiers
            }
        )
        self._told = {_identity(each) for each in program.diagnostics}
        self._found_places: dict[Node, list[tuple[Node, Step | None]]] = {}
        self._endless: set[Function] = set()
        self._calls_tried: Counter[Function] = Counter()

    def _places(self, root: Node) -> list[tuple[Node, Step | None]]:
        """The places that some analysis may care about, found once for all of them."""
        if root not in self._found_places:
            self._found_places[root] = [
                (node, step)
                for node, step in places(root)
                if type(node) in (Call, Under)
                or (type(node) is Apply and (node.operation.can_fail or node.operation.name == "arm"))
            ]
        return self._found_places[root]

    def _brief_session(self) -> Session:
        if self._brief.spent > _PLACES_IN_FULL * _WORK_PER_PLACE:
            self._brief.work = _LEAST_WORK_PER_PLACE
        return self._brief()

    def run(self, with_claims: bool = True) -> list[Diagnostic]:
        symbols = list(self.names.symbols.values())
        own = [each for each in symbols if each.layer == self.names.top]
        self.counts.update(each.kind for each in own)
        roots = [
            (symbol, root) for symbol in symbols for root in self._expressions(symbol) if type(root) not in (Const, Var)
        ]
        everywhere: list[tuple[Symbol | Claim, Node]] = [
            *roots,
            *[(each, each.holds.body) for each in self.program.claims],
        ]
        tables = {each: rows for each in symbols if each.kind == "table" and (rows := rows_of(each))}
        circles = {facts(each.function).circle: each for each in symbols if each.kind in ("rule", "table")}
        for circle, symbol in circles.items():
            self._attempt(symbol, self._check_circle, circle)
        for subject, root in everywhere:
            self._attempt(subject, self._check_calls, root)
        # Whatever calls these would only run into the same mistake.
        for function in self._endless:
            function.body, function.code, function.plans = BROKEN, None, None
        for table in tables:
            self._attempt(table, lambda each: check_table(self.names, each, tables[each], self._full()), table)
        for subject, root in everywhere:
            self._attempt(subject, self._check_matches, root)
        # Not in claims, whose point may be that a modifier changes nothing.
        for symbol, root in roots:
            self._attempt(symbol, self._check_withs, root)
        for symbol in symbols:
            if symbol.function.is_constant and (symbol.layer == self.names.top or symbol.kind == "constant"):
                self._attempt(symbol, self._by_running(self._evaluate), symbol.function)
        for symbol, root in roots:
            self._attempt(symbol, self._by_running(self._find_faults), root)
        for claim in self.program.claims if with_claims else ():
            self._attempt(claim, self._by_running(self._prove), claim)
        return self.diagnostics

    def _attempt[T](self, subject: Symbol | Claim, analysis: _Analysis[T], target: T) -> None:
        is_own = isinstance(subject, Claim) or subject.layer == self.names.top
        if not (outcome := _outcome(analysis, target)):
            return
        found = [each._replace(span=_span_of(subject)) if each.span is NOWHERE else each for each in outcome]
        found = [
            each
            for each in found
            if each.code != "reported" and _identity(each) not in self._told and (is_own or each.severity == "error")
        ]
        self._told.update(map(_identity, found))
        top = self.program.ruleset.layers[-1]
        if found and not is_own and any(getattr(each, "override", False) for each in top.declarations):
            note = f"this is inherited, and was checked with the house rules of {top.span.source.name}"
            found = [each._replace(notes=(*each.notes, note)) for each in found]
        self.diagnostics += found

    def _by_running[T](self, analysis: _Analysis[T]) -> _Analysis[T]:
        """Running the rules meets faults that mean something else once the other checks are done."""
        is_unsupplied = any(each.code == "missing-rule" for each in self.program.diagnostics)

        def run(target: T) -> Iterator[Diagnostic]:
            for each in _outcome(analysis, target):
                if each.code == "table-gap":
                    # The table has a row for all that it is meant for, so the argument is at fault.
                    yield each._replace(code="out-of-range", hint="give it another value, or add a row")
                elif not (each.code == "missing-rule" and is_unsupplied):
                    yield each

        return run

    def _check_circle(self, circle: frozenset[Function]) -> Iterator[Diagnostic]:
        endless = endless_among(circle)
        self._endless |= endless
        return report_endless(endless)

    def _check_calls(self, root: Node) -> Iterator[Diagnostic]:
        for node, step in self._places(root):
            if type(node) is not Call or node.function in self._endless or not facts(node.function).circle:
                continue
            self._calls_tried[node.function] += 1
            if self._calls_tried[node.function] <= _MOST_CALLS_TRIED and (found := check_call(node, step)):
                self._endless.add(node.function)
                yield found

    def _expressions(self, symbol: Symbol) -> Iterator[Node]:
        """All the IR of one definition."""
        if symbol.kind in ("rule", "table", "sheet", "modifier"):
            defaults = [stated_default(self.names, symbol, n) for n in range(len(written_parameters(symbol)))]
            yield from filter(None, defaults)
        if symbol.is_enum and symbol.kind == "table":
            yield from [column.function.body for column in (columns(self.names, symbol) or {}).values()]
        elif _shows_its_roll(symbol) and (dice := stated_default(self.names, symbol, 0)):
            # These are the very values that the key is meant to have, so they do not depend on the caller.
            yield Let([(symbol.function.parameters[0], dice)], symbol.function.body)
        elif symbol.kind in ("rule", "table", "sheet", "constant"):
            yield symbol.function.body
        for effect in [effect for effects in symbol.function.effects.values() for effect in effects]:
            value, limits = effect.value, effect.target.type.bounds
            if effect.operator == "=" and limits != Range():
                value = Apply(within(limits, f"`{effect.target.name}` of `{symbol.name}`"), [value], effect.span)
            yield choose(effect.when, value, effect.when)

    def _check_matches(self, root: Node) -> Iterator[Diagnostic]:
        for node, step in self._places(root):
            if type(node) is Apply and node.operation.name == "arm":
                yield from self._matches.check(node, step)

    def _check_withs(self, root: Node) -> Iterator[Diagnostic]:
        for node, step in self._places(root):
            if type(node) is Under:
                yield from self._reach.check(node, step)

    def _find_faults(self, root: Node) -> Iterator[Diagnostic]:
        if self._may_use_broken_modifier(root):
            return
        seen = set()
        for node, step in self._places(root):
            for found in self._faults.check(node, step):
                if (key := (found.span.start, found.code)) not in seen:
                    seen.add(key)
                    yield found
                if found.code == "endless-recursion":
                    return

    def _evaluate(self, constant: Function) -> Iterable[Diagnostic]:
        # Constants are all kept, so they share one budget.
        if not facts(constant).circle and not facts(constant).rolls and self._constants.spent <= self._constants.work:
            invoke(self._constants, Function("", [], Call(constant, [])), ())
        return ()

    def _prove(self, claim: Claim) -> Iterator[Diagnostic]:
        if self._may_use_broken_modifier(claim.holds.body):
            return
        self.counts["claim"] += 1
        if failure := prove(claim, self._full()):
            if failure.code == "limit":
                # The run has failed already, and many claims past the limit must not each take seconds to say so.
                self._full.work = max(self._full.work // 2, min(self._full.work, _WORK_PER_PLACE))
            yield failure

    def _may_use_broken_modifier(self, root: Node) -> bool:
        if not self._broken_modifiers:
            return False
        applied = [named_in(node.parts[0]) for node in reached([root]) if type(node) is Under]
        return any(names is None or self._broken_modifiers.intersection(names) for names in applied)


def _shows_its_roll(symbol: Symbol) -> bool:
    """Whether this is a table of dice whose cells read `roll`."""
    return (
        symbol.kind == "table"
        and bool(symbol.definition.dice)
        and any(row.free for row in symbol.function.body.parts[1:])
    )


def _outcome[T](analysis: _Analysis[T], target: T) -> list[Diagnostic]:
    """What an analysis finds, up to and including a fault that stops it."""
    found: list[Diagnostic] = []
    try:
        found += analysis(target)
    except RulesError as fault:
        found += fault.diagnostics
    except RecursionError:
        found += too_deep().diagnostics
    return found


def _identity(found: Diagnostic) -> Hashable:
    """Equal for one mistake that is met in several ways. Endless calls are met wherever they are entered."""
    return found.message if found.code == "endless-recursion" else (found.span.source, found.span.start, found.code)


def _broken_modifiers(program: Program) -> set[str]:
    """The modifiers that have lost an effect to a mistake."""
    symbols = program.names.symbols.values()
    kept = Counter(name for each in symbols for name, effects in each.function.effects.items() for _ in effects)
    return {each.name for each in symbols if each.kind == "modifier" and kept[each.name] < len(each.definition.effects)}


def _span_of(subject: Symbol | Claim) -> Span:
    if isinstance(subject, Claim):
        return subject.written.span
    return subject.definition.span if subject.kind == "character" else name_span(subject.definition)
