"""A loop over faces whose items are ranked, or ask about other faces than their own, as a run does.

Trying each answer shows which faces an item can ask about. A fold then keeps the counts that some item still awaits.
"""

from collections.abc import Callable, Iterable, Sequence
from math import comb
from typing import NamedTuple

from rulesc.exact.budget import Budget
from rulesc.values import SKIPPED, Value

_MOST_TRIES = 100_000

State = tuple[int, Value, tuple[tuple[int, int], ...]]
"""How many faces are passed, what is gathered so far, and the counts that are kept, by face."""


class Gather(NamedTuple):
    """Adds items up, or keeps so many of the highest or lowest."""

    kind: str
    kept: int | None = None

    def of(self, items: Iterable[Value]) -> Value:
        given = [item for item in items if item is not SKIPPED]
        if self.kind == "sum":
            return sum(given)
        return tuple(sorted(given, reverse=self.kind == "highest")[: self.kept])

    def joined(self, so_far: Value, items: list[Value]) -> Value:
        return self.of([so_far, *items] if self.kind == "sum" else [*so_far, *items])


class _Unasked(Exception):
    """An item needs the count of one more face."""


class TooLinked(Exception):
    """The items ask about so many faces that it is quicker to list the hands."""


class Items:
    def __init__(
        self,
        score: Callable[[Value], Value],
        named: Sequence[int],
        faces: Sequence[int],
        counts: Sequence[int],
        size: int,
        run: Budget,
    ) -> None:
        """`score` takes a named face and a function that counts dice. `faces` are the dice's, in the fold's order."""
        self.score, self.named, self.faces, self.run = score, named, faces, run
        self._shown, self._size = set(faces), size
        is_vast = min(size, len(faces)) > _MOST_TRIES.bit_length()
        self._tries_left = _MOST_TRIES if is_vast else min(_MOST_TRIES, comb(len(faces) + size, size))
        self.needs = [self._needs_of(each, counts) for each in named]
        """For each item, the faces that it may ask about."""
        self._known: dict[tuple[int, ...], Value] = {}

    def _tried(self, named: int, counts: dict[int, int]) -> Value:
        def count(face: int) -> int:
            if face in self._shown and face not in counts:
                raise _Unasked(face)
            return counts.get(face, 0)

        self.run.spend(20 + 4 * len(counts))
        return self.score((named, count))

    def _needs_of(self, named: int, counts: Sequence[int]) -> list[int]:
        needed, waiting = set(), [dict[int, int]()]
        while waiting:
            try:
                self._tried(named, known := waiting.pop())
            except _Unasked as unasked:
                needed.add(face := unasked.args[0])
                room = self._size - sum(known.values())
                waiting += (more := [known | {face: count} for count in counts if count <= room])
                self._tries_left -= len(more) * bool(known)
                if self._tries_left < 0:
                    raise TooLinked from None
        return sorted(needed)

    def item(self, number: int, counts: dict[int, int]) -> Value:
        if (key := (number, *map(counts.__getitem__, self.needs[number]))) not in self._known:
            self._known[key] = self._tried(self.named[number], counts)
        return self._known[key]


class Linked:
    """The states of a fold. An item is gathered at the last face that it may ask about."""

    def __init__(self, items: Items, gather: Gather) -> None:
        self.items, self.gather = items, gather
        places = {face: place for place, face in enumerate(items.faces, 1)}
        self._due: list[list[int]] = [[] for _ in range(len(places) + 1)]
        self._last_asked: dict[int, int] = {}
        for number, needs in enumerate(items.needs):
            self._due[last := max([places[face] for face in needs], default=0)].append(number)
            self._last_asked |= {face: max(last, self._last_asked.get(face, 0)) for face in needs}
        self.first: State = 0, gather.of([items.item(number, {}) for number in self._due[0]]), ()

    def step(self, state: State, face: int, count: int, ahead: int = 0) -> State:
        passed, counts = state[0] + 1, dict([*state[2], (face, count)])
        due = [self.items.item(number, counts) for number in self._due[passed]]
        self.items.run.spend(20 + len(counts) * (2 + len(due)))
        kept = [pair for pair in counts.items() if self._last_asked.get(pair[0], 0) > passed]
        return passed, self.gather.joined(state[1], due), tuple(kept)

    def finish(self, state: State) -> Value:
        """Once no die is left to place, the other faces do not show."""
        for face in self.items.faces[state[0] :]:
            state = self.step(state, face, 0)
        return state[1]
