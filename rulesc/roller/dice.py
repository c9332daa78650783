"""Rolls a dice term: one die is finished, rerolls and explosions too, before the next begins."""

from collections.abc import Callable
from typing import Any

from rulesc import limits
from rulesc.diagnostics import RulesError, error
from rulesc.ir.dice import Die, Selections, Throw, window
from rulesc.roller.run import Run
from rulesc.source import NOWHERE, Span
from rulesc.values import Value, pool_of


def _too_many_dice(span: Span = NOWHERE) -> RulesError:
    return error("limit", f"this is past the limit of {limits.DICE_PER_ROLL:,} dice in one roll", span)


def _kept(size: int, selections: Selections) -> slice:
    """The kept dice among all of them, lowest first."""
    start, end = window(size, selections)
    return slice(size - end, size - start)


def rolling(throw: Throw, bonus: int | None, span: Span) -> Callable[[list[Any]], Value]:
    """A closure that gives the pool, or with a `bonus` its total plus that. The trace gets dropped dice too."""
    number, die, selections, _ = throw
    is_plain, usual = die.is_plain, _kept(number, selections) if selections else None

    def evaluate(frame: list[Any]) -> Value:
        run = frame[0]
        stories: dict[int, str] | None = None
        run.dice_left = left = run.dice_left - number
        if left < 0:
            raise _too_many_dice(span)
        try:
            faces = run.draw(die, number) if is_plain else _with_suffixes(die, number, run, stories := {})
        except RulesError as fault:
            raise fault.at(span) from None
        run.trace.append((throw, faces, stories))
        if usual is not None:
            faces = faces.copy()
            faces.sort()
            faces = faces[usual if len(faces) == number else _kept(len(faces), selections)]
        return pool_of(faces) if bonus is None else sum(faces, bonus)

    return evaluate


def _with_suffixes(die: Die, number: int, run: Run, stories: dict[int, str]) -> list[int]:
    """At least `number` faces will be needed, so they are drawn ahead, and then used in turn."""
    ahead, quiet_faces = run.draw(die, number), die.quiet_faces
    if quiet_faces.issuperset(ahead):
        return ahead
    ahead.reverse()
    faces: list[int] = []
    for _ in range(number):
        face = (ahead or run.draw(die, 1)).pop()
        if face in quiet_faces:
            faces.append(face)
        else:
            _finish_one(die, face, run, ahead, faces, stories)
    return faces


def _extra(die: Die, run: Run, ahead: list[int]) -> int:
    run.dice_left -= 1
    if run.dice_left < 0:
        raise _too_many_dice()
    return (ahead or run.draw(die, 1)).pop()


def _finish_one(die: Die, face: int, run: Run, ahead: list[int], faces: list[int], stories: dict[int, str]) -> None:
    """Add one die to `faces`, and the dice that its explosions add."""
    reroll, explode = die.reroll, die.explode
    mode = explode.mode if explode else ""
    is_added, carried, story = False, 0, ""
    while True:
        while reroll and reroll.faces.holds(face):
            story += f"{face} rerolled to "
            face = _extra(die, run, ahead)
            if reroll.mode == "ro":
                break
        if not is_added and face in die.quiet_faces:
            stories[len(faces)] = f"{story}{face}"
            faces.append(face)
            return
        explodes = explode is not None and explode.faces.holds(face) and not (is_added and mode == "!o")
        if explodes and mode == "!!":
            carried += face
            story += f"{face}! + "
        else:
            value = carried + face - (is_added and mode == "!p")
            final = die.clamped(value)
            if story or explodes or final != face:
                story += f"{face}!" if explodes else str(face)
                story += f" makes {value}" if is_added and mode == "!!" else f" counts {value}" if value != face else ""
                stories[len(faces)] = story + (
                    "" if final == value else f" {'raised' if final > value else 'lowered'} to {final}"
                )
            faces.append(final)
            if not explodes:
                return
            story = ""
        face, is_added = _extra(die, run, ahead), True
