"""The readings that a fold takes, and the small states that follow sets, runs and kept dice from face to face."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

from rulesc.exact.budget import Budget
from rulesc.exact.linking import Gather, Items, Linked
from rulesc.values import Value, pool_of

OVER_FACES: dict[str, Callable[..., Value]] = {"tally": sum, "max": max, "min": min}
IN_ORDER = ("run", "first", "last", "items", "linked")
"""The views that need the faces in order."""
_OPPOSITES = {"first": "last", "last": "first"}


class View(NamedTuple):
    """One reading of the dice that rank from `start` up to `end`, highest first."""

    kind: str
    start: int
    end: int
    score: Callable[[Value], int] | None
    cuts: tuple[int, ...] = ()
    """From 0 up, the only sizes of a set or run at which the rules' answers change. Those between count as one."""
    faces: Sequence[int] = ()
    joins: int = 0
    """It is only added, so many times, to the last sum that joins none, and so may be given as part of that."""
    gather: Gather | None = None
    from_top: tuple[bool, bool] = (False, False)
    """In a pool whose size is left to chance, whether each end of the window is counted from the highest die."""

    def banded(self, size: int) -> int:
        return self.cuts[bisect_right(self.cuts, size) - 1] if self.cuts else size

    def flipped(self, size: int) -> View:
        """The same view of so many dice, ranked lowest first."""
        kind, start, end = _OPPOSITES.get(self.kind, self.kind), size - self.end, size - self.start
        from_top = 0 < start < size and not self.from_top[1], 0 < end < size and not self.from_top[0]
        return self._replace(kind=kind, start=start, end=end, from_top=from_top)

    def depth(self, size: int) -> int:
        """How many of the lowest dice it must know to be so, in a pool of at most that size."""
        ends = zip((self.start, self.end), self.from_top, strict=True)
        depths = [size - end for end, is_from_top in ends if end and not is_from_top]
        return max(depths, default=0) + (self.kind == "last")

    def lowered(self, gap: int) -> View:
        """The view of a pool with fewer dice, which take the lowest ranks."""
        if not gap:
            return self
        return self._replace(start=self.start + gap * self.from_top[0], end=self.end + gap * self.from_top[1])

    def by_count(self, faces: Sequence[int]) -> dict[int, Sequence[Value]]:
        """The score of each face for each number of dice that show it."""
        counts = range(self.end - self.start + 1)
        if self.score is None:
            return dict.fromkeys(faces, tuple(map(self.banded, counts) if self.cuts else counts))
        shown = set(faces)
        return {face: list(map(self.score, zip(repeat(face), counts if face in shown else [0]))) for face in self.faces}

    def items(self, faces: Sequence[int], run: Budget) -> Items:
        """Those of a linked loop, over dice with these faces."""
        assert self.score
        size = self.end - self.start
        return Items(self.score, self.faces, faces, self.cuts or range(size + 1), size, run)

    def shown(self, placed: int, most: int) -> Sequence[int]:
        """For each number of dice up to `most` that rank next after those placed, how many of them are in view."""
        first = max(placed, self.start)
        if first == placed and placed + most <= self.end:
            return range(most + 1)
        return [max(0, min(reached, self.end) - first) for reached in range(placed, placed + most + 1)]


class _Shape(NamedTuple):
    first: Any
    step: Callable[[Any, int, int, int], Any]
    """From the state, the face, how many dice show it, and how many faces follow it without a gap."""
    finish: Callable[[Any], Value]


def _longest_run(view: View) -> _Shape:
    """The state is the best run, and the length of the one under way if that can still beat it."""

    def step(state: tuple[int, int], face: int, count: int, ahead: int) -> tuple[int, int]:
        length = state[1] + 1 if count else 0
        best = view.banded(length) if length > state[0] else state[0]
        return best, length if view.banded(length + ahead) > best else 0

    return _Shape((0, 0), step, lambda state: state[0])


_SHAPES = {
    "set": _Shape(0, lambda best, face, count, ahead: max(best, count), int),
    **dict.fromkeys(_OPPOSITES, _Shape(0, lambda ties, face, count, ahead: ties or count, int)),
    "items": _Shape((), lambda kept, face, count, ahead: kept + (face,) * count, pool_of),
}


def _shape_of(view: View, faces: Sequence[int], run: Budget) -> _Shape:
    if view.gather:
        linked = Linked(view.items(faces, run), view.gather)
        return _Shape(linked.first, linked.step, linked.finish)
    if view.kind not in OVER_FACES or view.score is None:
        return _longest_run(view) if view.kind == "run" else _SHAPES[view.kind]
    score = cache(view.score)
    if view.kind == "tally":
        return _tally(score, set(view.faces))
    return _best_face(OVER_FACES[view.kind], score, {face: score((face, 0)) for face in view.faces})


def _tally(score: Callable[[Value], int], named: set[int]) -> _Shape:
    def step(total: int, face: int, count: int, ahead: int) -> int:
        return total + score((face, count)) - score((face, 0)) if face in named else total

    return _Shape(sum([score((face, 0)) for face in named]), step, int)


def _best_face(pick: Callable[..., Value], score: Callable[[Value], Value], unshown: dict[int, Value]) -> _Shape:
    """The state is the best score of a face that shows, and those faces that would have beaten it by not showing."""

    def step(state: Value, face: int, count: int, ahead: int) -> Value:
        if not count or face not in unshown:
            return state
        best = pick([*state[0], score((face, count))])
        return (best,), tuple([each for each in (*state[1], face) if pick(best, unshown[each]) != best])

    return _Shape(((), ()), step, lambda state: pick([*state[0], *[unshown[f] for f in unshown if f not in state[1]]]))


def _told_apart(view: View, placed: int, most: int) -> Iterable[int]:
    """As `shown`, with the numbers that move a view's state alike made equal."""
    shown = view.shown(placed, most)
    if view.kind == "last":
        return [count * (reached >= view.end) for reached, count in enumerate(shown, placed)]
    return map(bool if view.kind == "run" else view.banded, shown)


class Shapes:
    """Numbers the joint states of some views as they turn up."""

    def __init__(self, views: Sequence[View], faces: Sequence[int], size: int, run: Budget) -> None:
        self.views, self.run = views, run
        self.shapes = [_shape_of(view, faces, run) for view in views]
        self.states = [tuple([shape.first for shape in self.shapes])]
        self.numbers = {self.states[0]: 0}
        self.names_faces = any([view.kind in ("items", "linked", *OVER_FACES) for view in views])
        self.steps = 30 + size * self.names_faces
        longest = max([view.banded(view.end - view.start) for view in views if view.kind == "run"], default=0)
        self.ahead = [0] * len(faces)
        """For each face, how many follow it without a gap, as far as a run can care."""
        for n in range(len(faces) - 2, -1, -1) if longest else ():
            self.ahead[n] = min(longest, self.ahead[n + 1] + 1) * (abs(faces[n] - faces[n + 1]) == 1)
        self._moves: dict[Any, Moves] = {}
        self._lists: dict[Any, list[Moves]] = {}

    def moves(self, face: int, position: int, placed: int, most: int, gap: int) -> list[Moves]:
        """By how many dice show a face, which comes at that position."""
        face, ahead = face if self.names_faces else 0, self.ahead[position]
        if (found := self._lists.get((face, ahead, placed, most, gap))) is None:
            found = self._lists[face, ahead, placed, most, gap] = []
            shown = [_told_apart(view.lowered(gap), placed, most) for view in self.views]
            for counts in zip(*shown, strict=True):
                if (moves := self._moves.get((face, ahead, counts))) is None:
                    moves = self._moves[face, ahead, counts] = Moves(self, face, counts, ahead)
                found.append(moves)
        return found

    def columns(self, numbers: Sequence[int]) -> list[list[Value]]:
        """What each view reads in each of some states."""
        reached = set(numbers)
        return [
            list(map({each: shape.finish(self.states[each][position]) for each in reached}.__getitem__, numbers))
            for position, shape in enumerate(self.shapes)
        ]


class Moves(dict[int, int]):
    """By state number, how far a face moves it. Worked out as states turn up."""

    def __init__(self, shapes: Shapes, face: int, counts: Sequence[int], ahead: int) -> None:
        self.owner, self.face, self.counts, self.ahead = shapes, face, counts, ahead

    def __missing__(self, number: int) -> int:
        owner = self.owner
        moved = zip(owner.shapes, owner.states[number], self.counts, strict=True)
        state = tuple([shape.step(old, self.face, count, self.ahead) for shape, old, count in moved])
        if state not in owner.numbers:
            owner.run.spend(owner.steps)
            owner.numbers[state] = len(owner.states)
            owner.states.append(state)
        self[number] = move = owner.numbers[state] - number
        return move
