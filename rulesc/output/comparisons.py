"""What `rulesc diff` found, for a terminal, a pull request or a program."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

from rulesc.analysis.comparison import Change, Comparison
from rulesc.analysis.differences import Difference, middle
from rulesc.analysis.edits import Item
from rulesc.diagnostics import clipped, counted, listing
from rulesc.display import decimal, fraction, printable, show, to_json
from rulesc.estimate import Estimate
from rulesc.output.grids import Grid, as_markdown, markdown_text, pad, width
from rulesc.values import Number

_TITLES = {"fault": "Errors", "chance": "Chances", "mean": "Averages", "value": "Values"}
_MOST_LINES = 20
_MOST_OF_A_RULE = 3
_MOST_PLACES = 12
_WIDEST_ALIGNED = 56
_LONGEST_CELL = 120
# GitHub refuses a comment of more than 65,536 characters.
_MARKDOWN_CHARACTERS = 60_000


class _Line(NamedTuple):
    question: str
    old: str
    new: str
    amount: str = ""


def _figures(old: Number, new: Number, is_chance: bool) -> tuple[str, str, str]:
    """Two numbers and their gap, with as many places as it takes to tell them apart."""
    scale, unit, least = (100, "%", 1) if is_chance else (1, "", 2)
    old, new = old * scale, new * scale

    def is_clear(places: int) -> bool:
        ends = [decimal(each, places) for each in (old, new) if is_chance and 0 < each < scale]
        is_apart = decimal(old, places) != decimal(new, places) and decimal(new - old, places) != "0"
        # What may or may not happen must not look impossible or certain.
        return is_apart and not {"0", "100"}.intersection(ends)

    places = next(filter(is_clear, range(least, _MOST_PLACES + 1)), _MOST_PLACES)
    gap = decimal(abs(Fraction(new - old)), places)
    amount = ("+" if new > old else "-") + gap if gap != "0" else "slightly " + ("more" if new > old else "less")
    return decimal(old, places) + unit, decimal(new, places) + unit, amount


def _line(each: Difference) -> _Line:
    question = clipped(each.question, _LONGEST_CELL) + (
        f" is {clipped(each.outcome, _LONGEST_CELL)}" if each.outcome else ""
    )
    if each.measure == "fault":
        old, new = (f"fails ({clipped(side.message, 200)})" if side else "works" for side in (each.old, each.new))
        return _Line(question, old, new)
    if each.amount is not None:
        return _Line(question, *_figures(middle(each.old), middle(each.new), each.measure == "chance"))
    old, new = show(each.old), show(each.new)
    # Long values are cut so that the place where they part stays in sight.
    shared = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    if max(len(old), len(new)) > _LONGEST_CELL and (start := shared - 20) > 0:
        old, new = "…" + old[start:], "…" + new[start:]
    return _Line(question, clipped(old, _LONGEST_CELL), clipped(new, _LONGEST_CELL))


def _sections(changes: Sequence[Change], show_all: bool) -> Iterator[tuple[str, list[_Line], str]]:
    """Each title, its lines, and what they leave out. One rule's many cases must not crowd out the rest."""
    for measure, group in groupby(changes, lambda each: each.difference.measure):
        seen: Counter[str] = Counter()
        hidden: Counter[str] = Counter()
        lines: list[_Line] = []
        for source, subject, difference in group:
            seen[subject] += 1
            is_repeat = source in ("rule", "claim", "modifier") and seen[subject] > _MOST_OF_A_RULE
            if measure == "fault":
                seen[message := (difference.old or difference.new).message] += 1
                is_repeat = seen[message] > 1
            if show_all or source == "asked" or (not is_repeat and len(lines) < _MOST_LINES):
                lines.append(_line(difference))
            else:
                hidden[subject] += 1
        subjects = listing([clipped(each, 40) for each in hidden], most=5)
        yield _TITLES[measure], lines, f"… and {hidden.total():,} more in {subjects}" if hidden else ""


def _items(items: Sequence[Item], show_all: bool) -> str:
    return listing([f"{kind} {clipped(name)}" for kind, name in items], most=len(items) if show_all else 12)


def _definitions(found: Comparison, show_all: bool) -> list[str]:
    kinds = {"Edited": found.edited, "Added": found.added, "Removed": found.removed}
    return [f"{title}: {_items(items, show_all)}" for title, items in kinds.items() if items]


def _skipped(found: Comparison, show_all: bool) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for subject, reason in found.skipped:
        by_reason.setdefault(reason, []).append(clipped(subject, _LONGEST_CELL))
    lines = [
        f"{listing(subjects, most=len(subjects) if show_all else 4)}: {clipped(reason, 200)}"
        for reason, subjects in by_reason.items()
    ]
    is_whole = show_all or len(lines) <= _MOST_LINES
    return lines if is_whole else [*lines[:_MOST_LINES], f"… and {len(lines) - _MOST_LINES:,} more"]


def _summary(found: Comparison, shown: int) -> str:
    changes = counted(len(found.changes), "change") if found.changes else "no changes"
    rest = f" --all lists the {len(found.changes) - shown:,} not shown." if shown < len(found.changes) else ""
    return f"Compared {counted(found.compared, 'question')}: {changes}.{rest}"


def comparison_as_text(found: Comparison, show_all: bool = False) -> str:
    blocks, shown = [[f"{found.old} → {found.new}", *_definitions(found, show_all)]], 0
    for title, lines, rest in _sections(found.changes, show_all):
        shown += len(lines)
        rows = [(printable(each.question) + ":", printable(f"{each.old} → {each.new}"), each.amount) for each in lines]
        left = max([width(row[0]) for row in rows if width(row[0]) <= _WIDEST_ALIGNED], default=0)
        right = max([width(row[1]) for row in rows if row[2]], default=0)
        written = [f"  {pad(question, left)} {pad(move, right)}  {amount}".rstrip() for question, move, amount in rows]
        blocks.append([title, *written, *[f"  {rest}"] * bool(rest)])
    if skipped := _skipped(found, show_all):
        blocks.append(["Not compared", *[f"  {line}" for line in skipped]])
    blocks.append([_summary(found, shown)])
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks)


def _markdown(text: str) -> str:
    # On a pull request, `#12` would link to another.
    return markdown_text(text).replace("#", "#&#8203;")


def comparison_as_markdown(found: Comparison, show_all: bool = False) -> str:
    blocks, shown = ["\n".join(f"- {_markdown(line)}" for line in _definitions(found, show_all))], 0
    for title, lines, rest in _sections(found.changes, show_all):
        shown += len(lines)
        table = as_markdown(Grid(("Question", "Old", "New", "Change"), lines, "<>>>")).replace("#", "#&#8203;")
        blocks += [f"#### {title}", table, _markdown(rest)]
    if skipped := _skipped(found, show_all):
        blocks += ["#### Not compared", "\n".join(f"- {_markdown(line)}" for line in skipped)]
    body = "\n\n".join(filter(None, blocks))
    if len(body) > _MARKDOWN_CHARACTERS:
        body = body[:_MARKDOWN_CHARACTERS].rpartition("\n")[0] + "\n\n… and more than a comment can hold."
    title = f"### Changes from {_markdown(clipped(found.old, 100))} to {_markdown(clipped(found.new, 100))}"
    return "\n\n".join(filter(None, [title, _summary(found, shown), body]))


def _change_as_json(change: Change) -> dict[str, Any]:
    each = change.difference
    sides = [each.old, each.new]
    if each.measure == "fault":
        old, new = (side and side.message for side in sides)
    else:
        old, new = (to_json(side) if each.measure == "value" else fraction(middle(side)) for side in sides)
    return {
        "source": change.source,
        "subject": change.subject,
        "question": each.question,
        "outcome": each.outcome or None,
        "measure": each.measure,
        "old": old,
        "new": new,
        "change": None if each.amount is None else fraction(each.amount),
        "exact": not any(isinstance(side, Estimate) for side in sides),
    }


def comparison_as_json(found: Comparison) -> dict[str, Any]:
    return {
        "old": found.old,
        "new": found.new,
        "differs": found.differs,
        "compared": found.compared,
        "changes": [_change_as_json(each) for each in found.changes],
        "edited": [each._asdict() for each in found.edited],
        "added": [each._asdict() for each in found.added],
        "removed": [each._asdict() for each in found.removed],
        "not_compared": [each._asdict() for each in found.skipped],
    }
