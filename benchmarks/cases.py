"""The odds that are timed. Each peer's form takes its own module, so that this file loads in every environment."""

from collections import namedtuple
from fractions import Fraction
from itertools import product

# `tolerance` is for dice with no end, which the peers cut off sooner than rulesc does.
Case = namedtuple("Case", "rulesc icepool dyce target tolerance sweep", defaults=(None, 2, 0, None))
SWEEP = {"bonus": range(20), "defense": range(10, 30)}


def icepool_attack(ip):
    return ip.Die([0, ip.d8 + 3, 2 @ ip.d8 + 3], times=[9, 10, 1])


def hits(bonus, defense):
    """How many of the faces from 2 to 19 hit."""
    return min(18, max(0, 20 + bonus - defense))


def icepool_sweep(ip):
    """Weighting the three results directly is several times faster than mapping the d20."""
    results = [0, ip.d8 + 3, 2 @ ip.d8 + 3]
    return [ip.Die(results, times=[19 - hits(*cell), hits(*cell), 1]) for cell in product(*SWEEP.values())]


def icepool_rounds(ip, health):
    """A clipped running total is some 25 times faster than icepool's own `time_to_sum`."""
    damage, dealt, finished = icepool_attack(ip).simplify(), ip.Die([0]), [0]
    while 1 - finished[-1] > 1e-12:
        dealt = (dealt + damage).clip(None, health)
        finished.append(dealt.probability(health))
    return ip.from_cumulative(range(len(finished)), [int(chance * dealt.denominator()) for chance in finished])


def dyce_survey(dy, pool, step, start, settle):
    return pool.survey(accumulate=step, initial=start, order=sorted, settle=settle)


def dyce_run(state, face, count):
    best, length, last = state
    length = length + 1 if last == face - 1 else 1
    return max(best, length), length, face


def dyce_risk(dy):
    def wins(attackers, defenders):
        return (attackers[0] > defenders[0]) + (attackers[1] > defenders[1])

    red, white = (dy.H.from_counts((n @ dy.P(6)).rolls_with_counts(slice(-2, None))) for n in (3, 2))
    return red.apply(wins, white)


def dyce_mix(dy, results, times):
    return dy.h.aggregate_weighted(zip(results, times, strict=True))


def dyce_sweep(dy):
    results = [0, dy.H(8) + 3, 2 @ dy.H(8) + 3]
    return [dyce_mix(dy, results, [19 - hits(*cell), hits(*cell), 1]) for cell in product(*SWEEP.values())]


def dyce_attack(dy):
    return dyce_mix(dy, [0, dy.H(8) + 3, 2 @ dy.H(8) + 3], [9, 10, 1]).lowest_terms()


def dyce_rounds(dy, health):
    damage, dealt, finished = dyce_attack(dy), dy.H([0]), [0]
    while 1 - finished[-1] > 1e-12:
        dealt = dealt.apply(lambda so_far, more: so_far + more if so_far + more < health else health, damage)
        finished.append(Fraction(dealt.get(health, 0), dealt.total))
    return dy.H({n: int((finished[n] - finished[n - 1]) * dealt.total) for n in range(1, len(finished))})


def dyce_exploding(dy, faces, depth, score):
    """The last face explodes."""
    die = dy.H([score(face) for face in faces])
    for _ in range(depth):
        die = dyce_mix(dy, [*map(score, faces[:-1]), die + score(faces[-1])], [1] * len(faces))
    return die


def dyce_kept(dy, pool, kept):
    """For large pools this is far quicker than `at`."""

    def step(state, face, count):
        total, left = state
        return (total + face * count, left - count) if count < left else (total + face * left, 0)

    downwards = dy.p.survey_outcome_order_descending
    return pool.survey(accumulate=step, initial=(0, kept), order=downwards, settle=lambda state: state[0])


def total(count, sides, target=2):
    return Case(f"{count}d{sides}", lambda ip: count @ ip.d(sides), lambda dy: count @ dy.H(sides), target)


def keep(count, sides, kept, target=2):
    return Case(
        f"{count}d{sides}kh{kept}",
        lambda ip: ip.d(sides).highest(count, kept),
        lambda dy: (
            dyce_kept(dy, count @ dy.P(sides), kept) if count > 4 else (count @ dy.P(sides)).at(slice(-kept, None))
        ),
        target,
    )


REFERENCE = [
    total(3, 6),
    total(100, 6),
    total(1000, 6, target=500),
    total(100, 100, target=500),
    Case(
        "count(30d10!, 8..)",
        lambda ip: 30 @ ip.Die([0] * 7 + [1, 1, 1 + ip.Again], again_depth=9),
        lambda dy: 30 @ dyce_exploding(dy, range(1, 11), 9, lambda face: int(face >= 8)),
        tolerance=1e-8,
    ),
    keep(4, 6, 3),
    keep(20, 20, 10),
    keep(50, 10, 25, target=50),
    keep(100, 20, 50, target=50),
    Case(
        "10d10!!kh5",
        lambda ip: ip.d10.explode(depth=9).highest(10, 5),
        lambda dy: dyce_kept(dy, 10 @ dy.P(dyce_exploding(dy, range(1, 11), 9, int)), 5),
        tolerance=1e-8,
    ),
    Case("9d12dl3dh3", lambda ip: ip.d12.middle(9, 3), lambda dy: (9 @ dy.P(12)).at(slice(3, 6))),
    Case(
        "highest(pool(d4, d6, d8, d10, d12), 2)",
        lambda ip: ip.highest(ip.d4, ip.d6, ip.d8, ip.d10, ip.d12, keep=2),
        lambda dy: dy.P(4, 6, 8, 10, 12).at(slice(-2, None)),
    ),
    Case(
        "largest_set(10d10)",
        lambda ip: ip.d10.pool(10).largest_count(),
        lambda dy: dyce_survey(dy, 10 @ dy.P(10), lambda best, face, count: max(best, count), 0, int),
    ),
    Case(
        "longest_run(10d10)",
        lambda ip: ip.d10.pool(10).largest_straight(),
        lambda dy: dyce_survey(dy, 10 @ dy.P(10), dyce_run, (0, 0, -1), lambda state: state[0]),
    ),
    Case("2d20kh1 + 5 >= 15", lambda ip: ip.d20.highest(2) + 5 >= 15, lambda dy: ((2 @ dy.P(20)).at(-1) + 5).ge(15)),
    Case(
        "(2d6)d6",
        lambda ip: (2 @ ip.d6) @ ip.d6,
        lambda dy: dy.h.aggregate_weighted((count @ dy.H(6), ways) for count, ways in (2 @ dy.H(6)).items()),
    ),
    Case("d100 * d100", lambda ip: ip.d100 * ip.d100, lambda dy: dy.H(100) * dy.H(100)),
    Case("risk()", lambda ip: ip.d6.pool(3).highest(2).sort_pair(">", ip.d6.pool(2)).size(), dyce_risk),
    Case("attack(bonus, defense)", icepool_sweep, dyce_sweep, sweep=SWEEP),
    Case("rounds(100)", lambda ip: icepool_rounds(ip, 100), lambda dy: dyce_rounds(dy, 100), tolerance=1e-9),
]

ROLLS = ["1d20+5", "2d6+3", "4d6kh3", "2d20kh1+7", "8d6", "1d8+2d6+4", "4d6ro1", "(1d4+1)*3"]
