"""What dice notation means: a die with its suffixes, and a throw of several."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

from rulesc import limits
from rulesc.diagnostics import error
from rulesc.display import digits
from rulesc.values import Range

Selections = tuple[tuple[str, int], ...]
_SMALL = 1000
_BYTES = 256
NO_FACE = b"\xff"
_SMALL_NUMBERS = tuple(map(str, range(101)))


class Trigger(NamedTuple):
    """A reroll or an explosion, with the faces that set it off."""

    mode: str
    faces: Range


class Die:
    """One die, as a dice term rolls it. Its faces are equally likely and in ascending order."""

    def __init__(
        self, name: str, faces: Sequence[int], reroll: Trigger | None, explode: Trigger | None, clamp: Range
    ) -> None:
        self.name = name
        self.faces = tuple(faces) if len(faces) <= _SMALL else faces
        self.sides = len(faces)
        self.bits = (self.sides - 1).bit_length()
        self.reroll = reroll
        self.explode = explode
        self.clamp = clamp
        self.is_plain = not reroll and not explode and clamp == Range()
        self.is_ordinary = self.is_plain and isinstance(faces, range)
        """Numbered from 1, with no suffixes."""
        self.digit_count = len(name) if name in ("66", "666") else 0
        self.adds_dice = explode is not None and explode.mode != "!!"
        if reroll and reroll.mode == "rr" and self.count_faces(reroll.faces) == self.sides:
            raise error("endless-dice", "these dice never stop: every face is rerolled")
        if explode and explode.mode != "!o" and self.count_standing(explode.faces) == self.count_standing(Range()):
            raise error("endless-dice", "these dice never stop: every face explodes")

    @cached_property
    def quiet_faces(self) -> frozenset[int]:
        """Faces on which no suffix does anything. A very large die lists none."""
        triggers = [each.faces for each in (self.reroll, self.explode) if each]
        listed = self.faces if isinstance(self.faces, tuple) else ()
        return frozenset(
            face for face in listed if self.clamp.holds(face) and not any(each.holds(face) for each in triggers)
        )

    @cached_property
    def by_byte(self) -> bytes:
        """If the faces fit in bytes, the one that each byte stands for. Those left over stand for `NO_FACE`."""
        if self.sides > _BYTES or self.faces[0] < 0 or self.faces[-1] >= NO_FACE[0]:
            return b""
        return (bytes(self.faces) * (_BYTES // self.sides)).ljust(_BYTES, NO_FACE)

    def count_faces(self, among: Range) -> int:
        if isinstance(self.faces, tuple):
            return sum(map(among.holds, self.faces))
        common = among.overlap(Range(self.faces[0], self.faces[-1]))
        return max(0, int(common.high - common.low + 1))

    def count_standing(self, among: Range) -> int:
        """How many of the faces in a range can be showing once rerolls are done."""
        never = self.reroll.faces.overlap(among) if self.reroll and self.reroll.mode == "rr" else Range(1, 0)
        return self.count_faces(among) - self.count_faces(never)

    def clamped(self, value: int) -> int:
        low, high = self.clamp
        return int(low if low is not None and value < low else high if high is not None and value > high else value)

    def bounds(self, clamped: bool = True) -> Range:
        """No die of the pool shows less or more than this."""
        low: int | None = self.faces[0]
        high: int | None = self.faces[-1]
        if self.reroll and self.reroll.mode == "rr":
            never = self.reroll.faces
            if isinstance(self.faces, tuple):
                standing = [face for face in self.faces if not never.holds(face)]
                low, high = standing[0], standing[-1]
            else:
                low, high = never.high + 1 if never.holds(low) else low, never.low - 1 if never.holds(high) else high
        if self.explode and self.explode.mode == "!p":
            low = self.faces[0] - 1
        if self.explode and self.explode.mode == "!!":
            low = None if self.count_faces(self.explode.faces.overlap(Range(None, -1))) else low
            high = None if self.count_faces(self.explode.faces.overlap(Range(1, None))) else high
        if not clamped:
            return Range(low, high)
        floor, ceiling = self.clamp
        return Range(floor if low is None else self.clamped(low), ceiling if high is None else self.clamped(high))

    def __str__(self) -> str:
        text = f"d{self.name}"
        for trigger in (self.reroll, self.explode):
            if trigger:
                low, high = trigger.faces
                is_default = trigger is self.explode and low == high == self.faces[-1]
                faces = f"<={high}" if low is None else f">={low}" if high is None else "" if is_default else str(low)
                text += trigger.mode + faces
        return text + "".join(
            f"{word}{end}" for word, end in zip(("min", "max"), self.clamp, strict=True) if end is not None
        )


def _named_faces(name: str) -> Sequence[int]:
    if name in ("66", "666"):
        return [int("".join(digits)) for digits in product("123456", repeat=len(name))]
    return range(1, 101) if name == "%" else (-1, 0, 1)


@lru_cache(maxsize=512)
def make_die(
    kind: int | str | tuple[int, ...],
    reroll: tuple[str, str, int] | None = None,
    explode: tuple[str, str, int | None] | None = None,
    minimum: int | None = None,
    maximum: int | None = None,
) -> Die:
    """A die from its sides, its name or its faces. A trigger is its mode, comparison and face."""
    if isinstance(kind, str):
        name, faces = kind, _named_faces(kind)
    elif isinstance(kind, tuple):
        name, faces = "{" + ",".join(map(digits, kind)) + "}", tuple(sorted(kind))
    elif kind < 1:
        raise error(
            "out-of-range", f"a die cannot have {digits(kind)} sides", hint="percentile dice are `d%`" * (kind == 0)
        )
    elif kind > limits.DIE_SIDES:
        raise error("limit", f"this die is past the limit of {limits.DIE_SIDES:,} sides")
    else:
        name, faces = f"({kind})" if kind in (66, 666) else str(kind), range(1, kind + 1)
    if minimum is not None and maximum is not None and minimum > maximum:
        raise error("bad-range", f"these dice have a minimum of {digits(minimum)} but a maximum of {digits(maximum)}")

    def trigger(mode: str, comparison: str, face: int | None) -> Trigger:
        face = faces[-1] if face is None else face
        return Trigger(mode, Range(None if comparison == "<=" else face, None if comparison == ">=" else face))

    return Die(
        name,
        faces,
        trigger(*reroll) if reroll else None,
        trigger(*explode) if explode else None,
        Range(minimum, maximum),
    )


class DiceTerm(NamedTuple):
    """What is known of a dice term before its numbers are."""

    keeps_all: bool
    """Its first operand is a number of dice, and none of them is dropped."""
    explodes: bool


class Throw(NamedTuple):
    """A dice term with all its numbers known."""

    number: int
    die: Die
    selections: Selections = ()
    label: str = ""

    def __str__(self) -> str:
        return spell_throw(self)


@lru_cache(maxsize=512)
def spell_throw(throw: Throw) -> str:
    text = f"{'' if throw.number == 1 else throw.number}{throw.die}{spell_selections(throw.selections)}"
    return f"{text}[{throw.label}]" if throw.label else text


def make_throw(number: int, die: Die, selections: Selections = (), label: str = "") -> Throw:
    if number < 0:
        raise error("out-of-range", f"{digits(number)} dice cannot be rolled")
    if number > limits.DICE_PER_ROLL:
        raise error("limit", f"this is past the limit of {limits.DICE_PER_ROLL:,} dice in one roll")
    return Throw(number, die, checked(selections), label)


def checked(selections: Selections) -> Selections:
    for _, count in selections:
        if count < 0:
            raise error("out-of-range", f"{digits(count)} dice cannot be kept or dropped")
    return selections


def spell_selections(selections: Selections) -> str:
    return "".join(f"{mode}{digits(count)}" for mode, count in selections)


def window(size: int, selections: Iterable[tuple[str, int]]) -> tuple[int, int]:
    """The slice of `size` dice, highest first, that the selections keep."""
    start, end = 0, size
    for mode, count in selections:
        if mode == "kh":
            end = min(end, start + count)
        elif mode == "kl":
            start = max(start, end - count)
        elif mode == "dh":
            start = min(end, start + count)
        else:
            end = max(start, end - count)
    return start, end


def dropped(faces: Sequence[int], selections: Selections) -> list[int]:
    """The positions of the dice that are not kept."""
    if not selections:
        return []
    start, end = window(len(faces), selections)
    ranked = sorted(range(len(faces)), key=faces.__getitem__, reverse=True)
    return ranked[:start] + ranked[end:]


def tell_dice(faces: Sequence[int], selections: Selections, stories: dict[int, str] | None = None) -> str:
    """Each die with what happened to it, and the total."""
    total = sum(faces)
    words = [_SMALL_NUMBERS[face] if 0 <= face <= 100 else digits(face) for face in faces]
    if stories:
        for position, story in stories.items():
            words[position] = story
    if selections:
        for position in dropped(faces, selections):
            words[position] = f"({words[position]} dropped)"
            total -= faces[position]
    elif len(words) == 1 and not stories:
        return words[0]
    return f"{', '.join(words) or 'no dice'} = {digits(total)}"
