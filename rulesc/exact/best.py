"""The best score of any face, carried through a fold inside the weights instead of as more states.

A weight is a packed row, whose n-th place counts the rolls with no score better than the n-th best that there can be.
Meeting a score then only masks out the places that it spoils.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import sub

from rulesc.exact.polynomials import unpacked
from rulesc.values import Value


class Best:
    def __init__(self, scores: Mapping[int, Sequence[Value]], is_highest: bool, total: int) -> None:
        """By face, `scores` has the score for each number of dice that can show it."""
        self.scores = scores
        self.values = sorted(set().union(*scores.values()), reverse=is_highest)
        self.width = total.bit_length() // 8 + 1
        self.bits = 8 * self.width * len(self.values)

    def start(self, faces: Sequence[int]) -> int:
        """The first weight, of a fold that passes these faces in turn."""
        mask_of = {value: (1 << 8 * self.width * place) - 1 for place, value in enumerate(self.values, 1)}
        everything = (1 << self.bits) - 1
        self.masks = [[mask_of[each] for each in self.scores[face]] if face in self.scores else [] for face in faces]
        unshown = [masks[0] if masks else everything for masks in self.masks]
        self.after = list(accumulate(reversed(unshown), min, initial=everything))[-2::-1]
        """By step, the mask for when no die is left to show a later face."""
        missed = [mask_of[self.scores[face][0]] for face in self.scores.keys() - faces]
        return everything // ((1 << 8 * self.width) - 1) & min(missed, default=everything)

    def spread(self, row: int) -> list[tuple[Value, int]]:
        """Each best score in a row, with its weight."""
        within = unpacked(row, self.width, len(self.values))
        return [pair for pair in zip(self.values, map(sub, within, [*within[1:], 0]), strict=True) if pair[1]]
