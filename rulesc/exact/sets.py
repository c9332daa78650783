"""Reads fair dice by only the sizes of their sets."""

from collections.abc import Callable, Sequence
from math import comb

from rulesc.exact.budget import Budget
from rulesc.exact.laws import OUTCOME_STEPS, Dist, from_outcomes, weight_steps
from rulesc.exact.patterns import is_fair
from rulesc.exact.views import OVER_FACES, View
from rulesc.values import Value

_Sizes = tuple[int, ...]
_MOST_SPLITS = 200_000
# A fold keeps one best score or a sum for nothing, and takes about as long as this many splits.
_FEW_SPLITS = 30


def by_sets(die: Dist, size: int, views: Sequence[View], run: Budget) -> Dist | None:
    """The joint distribution of the views, as tuples."""
    for view in views:
        if view.kind not in ("set", "linked", *OVER_FACES) or view.end - view.start < size:
            return None
    faces = list(die.weights)
    shaped = [view for view in views if view.kind != "tally"]
    is_hard = len(shaped) > 1 or any([view.gather and not view.cuts for view in shaped])
    if not faces or not is_fair(die) or not _has_at_most(size, len(faces), _MOST_SPLITS if is_hard else _FEW_SPLITS):
        return None
    readers = [reader for view in views if (reader := _reader(view, faces, run))]
    if len(readers) < len(views):
        return None
    total = len(faces) ** size
    splits = _splits(size, len(faces), run)
    run.spend(len(splits) * (OUTCOME_STEPS + weight_steps(total) + len(views) * (8 + len(faces))))
    outcomes = [tuple([reader(sizes) for reader in readers]) for sizes, _ in splits]
    return from_outcomes(outcomes, [ways for _, ways in splits], total)


def _reader(view: View, faces: list[int], run: Budget) -> Callable[[_Sizes], Value] | None:
    """There is none unless each face is scored once, by its own count and as the others are."""
    if view.kind == "set":
        return lambda sizes: view.banded(sizes[0])
    if len(view.faces) != len(faces) or set(view.faces) != set(faces):
        return None
    counts = range(view.end - view.start + 1)
    run.spend(2 * len(faces) * len(counts))
    if view.gather:
        items, gather = view.items(faces, run), view.gather.of
        if items.needs != [[face] for face in view.faces]:
            return None
        tables = [[items.item(n, {face: count}) for count in counts] for n, face in enumerate(view.faces)]
    else:
        tables, gather = list(map(list, view.by_count(faces).values())), OVER_FACES[view.kind]
    return None if tables.count(tables[0]) < len(tables) else lambda sizes: gather(map(tables[0].__getitem__, sizes))


def _has_at_most(size: int, sides: int, most: int) -> bool:
    """Counts the splits, which are as many as those into sets of at most `sides` dice."""
    ways = [1] + [0] * size
    for largest in range(1, min(size, sides) + 1):
        for dice in range(largest, size + 1):
            ways[dice] += ways[dice - largest]
        if ways[size] > most:
            return False
    return True


def _splits(size: int, sides: int, run: Budget) -> list[tuple[_Sizes, int]]:
    """How many dice show each face, the most first, and in how many rolls."""
    found: list[tuple[_Sizes, int]] = []
    waiting: list[tuple[_Sizes, int, int, int]] = [((), size, 0, 1)]
    ways_steps = (size * sides.bit_length() >> 7) ** 2
    while waiting:
        sizes, left, alike, ways = waiting.pop()
        if not left:
            found.append((sizes + (0,) * (sides - len(sizes)), ways))
            continue
        free, last = sides - len(sizes), sizes[-1] if sizes else size + 1
        counts = range(-(-left // free), min(left, last) + 1)
        run.spend(len(counts) * (10 + ways_steps))
        for count in counts:
            same = alike + 1 if count == last else 1
            waiting.append(((*sizes, count), left - count, same, ways * comb(left, count) * free // same))
    return found
