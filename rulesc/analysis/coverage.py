"""Checks that every key has exactly one row. Tables in rules and tables in books both come here."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from math import inf

from rulesc.analysis.domains import Domain, spell_stretch
from rulesc.diagnostics import Diagnostic, clipped, counted, error, listing, warning
from rulesc.display import percent
from rulesc.ir.lookup import Key
from rulesc.values import Range

Row = Sequence[Key]
Box = tuple[Range, ...]
"""A stretch of each of the first few keys. The other keys may be anything."""

_MOST_REPORTED = 50
_MOST_STEPS = 3_000_000


def check_coverage(rows: Sequence[Row], domains: Sequence[Domain]) -> Iterator[Diagnostic]:
    """Gaps, overlaps and rows that cannot be reached. A key that could not be read has no ranges."""
    sweep = _Sweep(rows, domains)
    readable = [position for position, row in enumerate(rows) if all(key.ranges for key in row)]
    gaps = sweep.gaps(tuple(readable), 0)
    if len(readable) < len(rows):
        gaps = [box for box in gaps[:_MOST_REPORTED] if len(domains) == 1 and _is_apart(box[0], rows)]
    yield from _limited([_gap(box, rows, domains) for box in gaps[:_MOST_REPORTED]], len(gaps), "gaps")
    clashes = _by_culprit(sweep.overlaps)
    overlaps = [
        _overlap(rows[row], rows[others[0]], len(others) - 1, domains) for row, others in clashes[:_MOST_REPORTED]
    ]
    yield from _limited(overlaps, len(clashes), "overlaps")
    dead = [found for position in readable if (found := _unreachable(rows[position], domains))]
    yield from _limited(dead[:_MOST_REPORTED], len(dead), "rows that cannot be reached")


def _is_apart(gap: Range, rows: Sequence[Row]) -> bool:
    """Whether a gap is a mistake of its own, and not what an unreadable key was meant to cover."""
    keys = [row[0] for row in rows]
    # A word or a list could have been meant for any values, but a stretch belongs where its row stands.
    if any(not key.ranges and ("," in key.text or not any(map(str.isdigit, key.text))) for key in keys):
        return False
    below, above = Range(None, gap.low), Range(gap.high, None)
    return None not in gap and any(_meets(key, below) and _meets(after, above) for key, after in pairwise(keys))


def _by_culprit(overlaps: set[tuple[int, int]]) -> list[tuple[int, list[int]]]:
    """Each row to blame with the rows that it overlaps. That is the later one, unless the earlier runs over many."""
    times = Counter(row for pair in overlaps for row in pair)
    others = defaultdict(list)
    for later, earlier in sorted(overlaps):
        culprit, other = (earlier, later) if times[earlier] > max(2, times[later]) else (later, earlier)
        others[culprit].append(other)
    return sorted(others.items())


def _limited(shown: list[Diagnostic], count: int, what: str) -> list[Diagnostic]:
    if count > len(shown):
        shown[-1] = shown[-1]._replace(notes=(*shown[-1].notes, f"this table has {count - len(shown):,} more {what}"))
    return shown


class _Sweep:
    """Cuts each key's domain wherever a row starts or ends, and looks at the rows over each piece."""

    def __init__(self, rows: Sequence[Row], domains: Sequence[Domain]) -> None:
        self.rows, self.domains = rows, domains
        self.overlaps: set[tuple[int, int]] = set()
        self._known: dict[tuple[tuple[int, ...], int], list[Box]] = {}
        self._steps = 0

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise error("limit", f"checking this table's keys is past the limit of {_MOST_STEPS:,} steps")

    def _pieces(self, rows: Sequence[int], depth: int) -> Iterator[tuple[Range, dict[int, int], list[int]]]:
        """Each piece that holds a real value, the rows over it, and those that were not over the one before."""
        changes: dict[float, list[tuple[int, int]]] = defaultdict(list, {-inf: [], inf: []})
        for row in rows:
            for low, high in self.rows[row][depth].ranges:
                changes[-inf if low is None else low].append((row, 1))
                changes[inf if high is None else high + 1].append((row, -1))
        self._spend(len(changes) + len(rows))
        edges, over, new = sorted(changes), dict[int, int](), []
        for edge, next_edge in pairwise(edges):
            for row, change in changes[edge]:
                over[row] = over.get(row, 0) + change
                if not over[row]:
                    del over[row]
                elif change > 0:
                    new.append(row)
            stretch = Range(None if edge == -inf else edge, None if next_edge == inf else next_edge - 1)
            if piece := self.domains[depth].certain(stretch):
                yield piece, over, [row for row in new if row in over]
                new = []

    def gaps(self, rows: tuple[int, ...], depth: int) -> list[Box]:
        if (rows, depth) in self._known:
            return self._known[rows, depth]
        found: list[Box] = []
        growing: dict[Box, int] = {}
        for piece, over, new in self._pieces(rows, depth):
            if over and depth + 1 < len(self.domains):
                self._spend(len(over))
                inner = self.gaps(tuple(sorted(over)), depth + 1)
            else:
                inner = [] if over else [()]
                self._note_overlaps(over, new)
            self._spend(len(inner))
            # A gap that goes on from the piece before is the same gap.
            before, growing = growing, {}
            for box in inner:
                if box in before:
                    growing[box] = before[box]
                    found[before[box]] = (Range(found[before[box]][0].low, piece.high), *box)
                else:
                    growing[box] = len(found)
                    found.append((piece, *box))
        self._known[rows, depth] = found
        return found

    def _note_overlaps(self, over: dict[int, int], new: list[int]) -> None:
        if len(over) > 1:
            first = next(iter(over))
            self.overlaps.update((max(row, first), min(row, first)) for row in new if row != first)


def _in_words(box: Sequence[Range], domains: Sequence[Domain]) -> str:
    return listing([f"{domain.name} = {domain.spell(stretch)}" for stretch, domain in zip(box, domains, strict=False)])


def _how_often(stretches: Sequence[Range], domains: Sequence[Domain]) -> str:
    chances = domains[0].chances
    if not chances or len(domains) > 1:
        return ""
    chance = sum(map(chances.of, stretches), Fraction(0))
    return f" ({percent(chance or Fraction(1, 10**12))} of rolls)" if chance or domains[0].is_rolled else ""


def _gap(box: Box, rows: Sequence[Row], domains: Sequence[Domain]) -> Diagnostic:
    first, (low, high) = domains[0], box[0]
    if first.is_rolled:
        message = f"nothing happens on a roll of {first.spell(box[0])}{_how_often(box, domains)}"
    else:
        message = f"no row covers {_in_words(box, domains)}{_how_often(box, domains)}"
    if len(domains) > 1 or first.labels:
        nearest = max(rows[::-1], key=lambda row: sum(_meets(key, each) for key, each in zip(row, box, strict=False)))
        return Diagnostic("table-gap", message, nearest[0].span, "add a row for that, or widen one")
    keys = [(stretch, row[0]) for row in rows for stretch in row[0].ranges]
    below = [each for each in keys if low is not None and each[0].high is not None and each[0].high < low]
    above = [each for each in keys if high is not None and each[0].low is not None and each[0].low > high]
    before = max(below, key=lambda each: each[0].high, default=None)
    after = min(above, key=lambda each: each[0].low, default=None)
    if after:
        key, widened = after[1], Range(low, after[0].high)
        label = f"the row before ends at {before[0].high}" if before else "no row starts lower"
    elif before:
        key, widened, label = before[1], Range(before[0].low, high), "no row goes higher"
    else:
        return Diagnostic("table-gap", message, rows[0][0].span, f"add a row for {spell_stretch(box[0])}")
    fix = (spell_stretch(widened) if widened != Range() else "_") if len(key.ranges) == 1 else None
    hint = f"{f'write {fix} here, or ' if fix else ''}add a row for {spell_stretch(box[0])}"
    return Diagnostic("table-gap", message, key.span, hint, label, fix=fix)


def _meets(key: Key, stretch: Range) -> bool:
    return any(not each.overlap(stretch).is_empty for each in key.ranges)


def _overlap(row: Row, other: Row, more: int, domains: Sequence[Domain]) -> Diagnostic:
    shared = [
        [both for mine in key.ranges for theirs in rival.ranges if (both := domain.certain(mine.overlap(theirs)))]
        for key, rival, domain in zip(row, other, domains, strict=True)
    ]
    if domains[0].is_rolled:
        subject = f"a roll of {listing([domains[0].spell(each) for each in shared[0]], 'or')}"
    else:
        subject = _in_words([each[0] for each in shared], domains)
    is_catch_all = all(key.ranges == [Range()] for key in row)
    return Diagnostic(
        "table-overlap",
        f"two rows cover {subject}{_how_often(shared[0], domains)}",
        row[0].span,
        "`_` covers every value, those of the other rows too: write out the rest"
        if is_catch_all
        else "narrow one of them",
        f"so does `{clipped(' | '.join(key.text for key in other))}` on line {other[0].span.line}",
        (f"this row overlaps {counted(more, 'other row')} too",) if more else (),
    )


def _unreachable(row: Row, domains: Sequence[Domain]) -> Diagnostic | None:
    for key, domain in zip(row, domains, strict=True):
        if not any(map(domain.may_meet, key.ranges)):
            if not domain.is_rolled:
                message = f"this row can never be used: {domain.name} is {domain.spell(domain.bounds)}"
                return warning("unreachable-row", message, key.span, "remove the row, or widen the key's type")
            hint = "remove the row or change the dice; if modifiers reach it, say so, as in `(roll: 1..20 = 2d6)`"
            return warning("unreachable-row", f"{domain.name} can never roll {clipped(key.text)}", key.span, hint)
    return None
