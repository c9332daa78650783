"""Proves `expect` claims."""

from collections.abc import Sequence
from fractions import Fraction

from rulesc.checker.claims import Claim
from rulesc.checker.operators import Compared, rounded_as
from rulesc.diagnostics import Diagnostic, RulesError, clipped, counted
from rulesc.display import decimal, percent, show
from rulesc.estimate import Estimate
from rulesc.exact.session import Session
from rulesc.ir.bounds import Known, always_holds
from rulesc.ir.graph import is_random
from rulesc.questions import describe_case
from rulesc.roller.closures import invoke
from rulesc.rolling import Given, Roller, find_roll, with_witness
from rulesc.syntax import ast
from rulesc.syntax.printer import unparse
from rulesc.values import Range, Value

_MOST_COMPARISONS = 3


def chance_in_words(chance: Fraction) -> str:
    exact = show(chance)
    return f"{exact} ({percent(chance, 2)})" if len(exact) < 40 else percent(chance, 6)


def prove(claim: Claim, session: Session) -> Diagnostic | None:
    """What is wrong with a claim: its first failing case, and how many more there are."""
    session.renew()
    try:
        if is_random(claim.cases.body):
            return Diagnostic("dice-not-allowed", "a claim's `for` holds no dice", claim.written.loops[0].span)
        cases = invoke(session, claim.cases, ()) if claim.written.loops else [()]
    except RulesError as fault:
        return fault.at(claim.written.span).diagnostics[0]
    if not cases:
        return Diagnostic(
            "expect-failed", "this claim proves nothing: its `for` has no values", claim.written.loops[0].span
        )
    first, failures = None, 0
    for case in cases:
        try:
            is_proved = _holds(claim, case, session)
            found = None if is_proved or first else _failure(claim, case, session)
        except RulesError as fault:
            is_proved, found = False, None if first else _fault(claim, case, fault)
            if fault.code == "limit":
                return first or found
        if found and case:
            names = [loop.name for loop in claim.written.loops]
            found = found._replace(notes=(f"for {describe_case(dict(zip(names, case, strict=True)))}", *found.notes))
        first, failures = first or found, failures + (not is_proved)
    if first and failures > 1:
        return first._replace(notes=(*first.notes, f"it fails in {failures:,} of {counted(len(cases), 'case')}"))
    return first


def _fixed_run(claim: Claim, case: Sequence[Value], session: Session) -> tuple[Given, bool]:
    run = Given(invoke(Given([]), claim.rolling, case) if claim.rolling else [])
    run.session = session
    try:
        result = invoke(run, claim.holds, case)
        run.check_all_used()
    finally:
        session.modifiers, session.depth = (), 0
    return run, result


def _holds(claim: Claim, case: Sequence[Value], session: Session) -> bool:
    if claim.rolling:
        return _fixed_run(claim, case, session)[1]
    dist = session.measure(claim.holds, case)
    if False in dist.weights:
        return False
    known: Known = {
        local: Range(value, value)
        for local, value in zip(claim.holds.parameters, case, strict=True)
        if type(value) is int
    }
    return dist.is_exact or always_holds(claim.holds.body, known)


def _fault(claim: Claim, case: Sequence[Value], fault: RulesError) -> Diagnostic:
    if fault.code == "wrong-rolls":
        place = (claim.written.rolling or claim.written).span
        return Diagnostic(
            "expect-failed", fault.diagnostics[0].message, place, "`rolling` gives one face for each die, in order"
        )
    found = (fault if claim.rolling else with_witness(fault, claim.holds, case)).at(claim.holds.span).diagnostics[0]
    own = claim.written.span
    if found.span.source is own.source and own.start <= found.span.start <= own.end:
        return found
    return found._replace(notes=(*found.notes, f"met while proving the claim at {own.place}"))


def _failure(claim: Claim, case: Sequence[Value], session: Session) -> Diagnostic:
    span = claim.holds.span
    if claim.rolling or not is_random(claim.holds.body):
        run: Roller = _fixed_run(claim, case, session)[0]
        hint = "the figure is right once rounded: compare with `~=`" if _is_rounded(run) else ""
        return Diagnostic("expect-failed", "this claim is false", span, hint, notes=_sides(claim, run))
    dist = session.measure(claim.holds, case)
    if False not in dist.weights:
        message = "this holds for every roll counted, but the dice have no end, so it cannot be proved for all"
        return Diagnostic("undecided", message, span, "claim its chance with `~=`, as in `chance(…) ~= 100.000000%`")
    failing = Fraction(dist.weights[False], dist.total)
    notes = [f"it fails in {chance_in_words(failing) if dist.is_exact else percent(failing, 4)} of rolls"]
    if found := find_roll(claim.holds, case, lambda result: result is False):
        if (run := found[0]).faces:
            notes.append(f"one such roll is {run.spelled()}")
        notes += _sides(claim, run)
    hint = "a claim with dice in it must hold for every roll; `chance(…)` gives how often it does"
    return Diagnostic("expect-failed", "some rolls break this claim", span, hint, notes=tuple(notes))


def _sides(claim: Claim, run: Roller) -> tuple[str, ...]:
    """Both sides of the comparisons that went against a claim, or else of the last one made."""
    made = [event for event in run.trace if type(event[0]) is Compared]
    is_denial = isinstance(claim.written.claim, ast.Unary)
    lines = []
    for note, operands, _ in [event for event in made if event[2] is is_denial][-_MOST_COMPARISONS:] or made[-1:]:
        sides = [note.comparison.left, note.comparison.right]
        are_chances = _are_chances(note.comparison, operands)
        for side, value in zip(sides, operands, strict=True):
            if (written := unparse(side)) != (shown := _in_words(value, are_chances)):
                lines.append(f"`{clipped(written)}` is {clipped(shown, 200)}")
    return tuple(lines)


def _is_rounded(run: Roller) -> bool:
    """Whether the last comparison was an `==` with a percentage or a decimal that `~=` would have passed."""
    for note, (left, right), _ in [event for event in run.trace if type(event[0]) is Compared][-1:]:
        written = note.comparison.right
        if note.comparison.operator == "==" and isinstance(written, ast.Number) and not written.digits.isdigit():
            return type(left) is Fraction and rounded_as(written, left) == right
    return False


def _are_chances(comparison: ast.Comparison, values: Sequence[Value]) -> bool:
    """A rule may work out a chance too, so fractions of one are taken for chances unless they are averages."""
    if _mentions(comparison, "chance"):
        return True
    is_fraction = any(type(value) is Fraction for value in values)
    is_of_one = all(type(value) in (int, Fraction) and 0 <= value <= 1 for value in values)
    return is_fraction and is_of_one and not _mentions(comparison, "mean")


def _mentions(node: ast.Node, function: str) -> bool:
    if isinstance(node, ast.Call):
        return node.name == function
    if isinstance(node, ast.Number):
        return function == "chance" and node.digits.endswith("%")
    return any(_mentions(child, function) for child in ast.children(node))


def _in_words(value: Value, is_chance: bool) -> str:
    if isinstance(value, Estimate):
        return f"about {percent(value.middle, 8)}" if is_chance else show(value)
    if type(value) not in (int, Fraction) or (value.denominator == 1 and not is_chance):
        return show(value)
    if is_chance:
        return chance_in_words(value)
    return f"{show(value)} ({decimal(value, 6)})" if len(show(value)) < 40 else f"about {decimal(value, 10)}"
