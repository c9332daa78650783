"""The best score of any face, carried through a fold inside the weights instead of as more states.

A row is repeated once for each score. Its n-th copy counts the rolls with no score better than the n-th best that
there can be, so meeting a score only masks out the copies that it spoils.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from rulesc.values import Value


class Best:
    def __init__(self, scores: Mapping[int, Sequence[Value]], is_highest: bool) -> None:
        """By face, `scores` has the score for each number of dice that can show it."""
        self.scores = scores
        self.values = sorted(set().union(*scores.values()), reverse=is_highest)

    def start(self, faces: Sequence[int], row: int, row_bytes: int) -> int:
        """The copies of the first row, in a fold that passes these faces in turn."""
        self._row_bits = 8 * row_bytes
        mask_of = {value: (1 << self._row_bits * place) - 1 for place, value in enumerate(self.values, 1)}
        everything = mask_of[self.values[-1]]
        self.masks = [list(map(mask_of.__getitem__, self.scores.get(face, ()))) for face in faces]
        unshown = [masks[0] if masks else everything for masks in self.masks]
        self.after = list(accumulate(reversed(unshown), min, initial=everything))[-2::-1]
        """By step, the mask for when no die is left to show a later face."""
        missed = [mask_of[self.scores[face][0]] for face in self.scores.keys() - faces]
        return int.from_bytes(row.to_bytes(row_bytes) * len(self.values)) & min(missed, default=everything)

    def apart(self, copies: int) -> int:
        """Copies that each count the rolls whose best score is exactly their own."""
        return copies - (copies >> self._row_bits)
