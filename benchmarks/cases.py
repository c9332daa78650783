"""The odds that are timed. Each peer's form takes its own module, so that this file loads in every environment."""

from collections import namedtuple
from fractions import Fraction
from functools import cache
from itertools import product

# `tolerance` is for dice with no end, which the peers cut off sooner than rulesc does.
Case = namedtuple("Case", "rulesc icepool dyce target tolerance sweep", defaults=(None, 2, 0, None))
SWEEP = {"bonus": range(20), "defense": range(10, 30)}


def icepool_attack(ip, flat=3):
    return ip.Die([0, ip.d8 + flat, 2 @ ip.d8 + flat], times=[9, 10, 1])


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


def icepool_duel(ip, health):
    strike = icepool_attack(ip, flat=0).simplify()

    def step(own, other):
        if own <= 0 or other <= 0:
            return own, other
        return ip.tupleize((own - strike).clip(0), (other - strike).clip(0))

    return ip.Die([(health, health)]).map(step, repeat="inf").map(lambda own, other: other <= 0)


def icepool_duel_by_turns(ip, health):
    strike = icepool_attack(ip, flat=0).simplify()

    def step(own, other, is_first):
        return (0, 0, is_first) if own <= 0 else ip.tupleize((other - strike).clip(0), own, not is_first)

    return ip.Die([(health, health, True)]).map(step, repeat="inf").map(lambda own, other, is_first: not is_first)


def icepool_ritual(ip, size):
    class Ritual(ip.MultisetEvaluator):
        def next_state(self, state, order, face, count):
            net, omen = state or (0, False)
            return net + count * ((face >= 8) - (face == 1)), omen or count >= 3

        def final_outcome(self, state, order, outcomes, size):
            return max(0, state[0]), state[1]

    return Ritual().evaluate(ip.d10.pool(size))


def icepool_wounds(ip, shots):
    return ((shots @ (ip.d6 >= 3)) @ (ip.d6 >= 4)) @ (ip.d6 <= 4)


def icepool_hunger(ip, size):
    tallies = size @ ip.d10.map(lambda face: ip.Vector([int(face >= 6), int(face == 10)]))
    return tallies.map(lambda hits, tens: hits + tens // 2 * 2)


def icepool_widest(ip, size):
    return ip.d10.pool(size).largest_count_and_outcome().map(lambda width, face: width * 10 + face)


def icepool_three_tests(ip, skill):
    def test(score):
        return ip.d20.map(lambda face: ip.Vector([int(face == 1), max(0, face - score)]))

    return (test(12) + test(13) + test(14)).map(lambda ones, spent: ones >= 2 or spent <= skill)


def icepool_dying(ip):
    @cache
    def dying(saves, failures):
        if saves >= 3 or failures >= 3:
            return saves >= 3
        after = [True, dying(saves + 1, failures), dying(saves, failures + 1), dying(saves, failures + 2)]
        return ip.Die(after, times=[1, 10, 8, 1])

    return dying(0, 0)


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


def dyce_rounds(dy, health):
    damage = dyce_mix(dy, [0, dy.H(8) + 3, 2 @ dy.H(8) + 3], [9, 10, 1]).lowest_terms()
    dealt, finished = dy.H([0]), [0]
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

# Shapes that the engine has to recognise by itself, as designers write them.
MECHANICS = [
    Case(
        "net_successes(40)",
        lambda ip: 40 @ ip.d10.map(lambda face: (face >= 8) - (face == 1)),
        lambda dy: 40 @ dy.H(10).apply(lambda face: (face >= 8) - (face == 1)),
    ),
    Case("ritual(20)", lambda ip: icepool_ritual(ip, 20)),
    Case(
        "action(6)",
        lambda ip: (
            ip.d6.pool(6).highest(2).expand().map(lambda low, high: 3 if low == 6 else (high >= 4) + (high == 6))
        ),
    ),
    Case("spread(40)", lambda ip: ip.d10.pool(40)[-1, ..., 1].sum()),
    Case("wounds(60)", lambda ip: icepool_wounds(ip, 60)),
    Case("challenge(2)", lambda ip: (ip.d6 + 2).map(lambda score: 2 @ (score > ip.d10))),
    Case("sum(attack(5, 15) for _ in 1..20)", lambda ip: 20 @ icepool_attack(ip)),
    Case("20d12 + 4 > 30d8", lambda ip: 20 @ ip.d12 + 4 > 30 @ ip.d8, lambda dy: (20 @ dy.H(12) + 4).gt(30 @ dy.H(8))),
    Case("12d6ro<=2kh8", lambda ip: ip.d6.reroll([1, 2], depth=1).highest(12, 8)),
    Case(
        "max(d8!, d6!) + 2 >= 8",
        lambda ip: ip.highest(ip.d8.explode(depth=9), ip.d6.explode(depth=9)) + 2 >= 8,
        tolerance=1e-8,
    ),
    Case("max(4d6kh3 for _ in 1..6)", lambda ip: ip.d6.highest(4, 3).highest(6)),
    Case("rounds_counted(60)", lambda ip: icepool_rounds(ip, 60), tolerance=1e-9),
    Case(
        "ruin(15)",
        lambda ip: (
            ip.Die([15]).map(lambda n: n if n in (0, 30) else (ip.d20 >= 12).if_else(n + 1, n - 1), repeat="inf") == 30
        ),
    ),
    Case("duel(12, 12)", lambda ip: icepool_duel(ip, 12)),
    Case("duel_by_turns(12, 12)", lambda ip: icepool_duel_by_turns(ip, 12)),
    Case(
        "glitch(12)",
        lambda ip: (12 @ ip.d6.map(lambda face: ip.Vector([int(face == 1), int(face >= 5)]))).map(
            lambda ones, hits: -1 if ones > 6 else hits
        ),
    ),
    Case("hunger(6, 3)", lambda ip: icepool_hunger(ip, 9)),
    Case(
        "best_and_sixes(8)",
        lambda ip: ip.d6.pool(8).highest_outcome_and_count().map(lambda f, n: f + (f == 6) * (n - 1)),
    ),
    Case("body(12)", lambda ip: 12 @ ip.Die([0, 1, 1, 1, 1, 2])),
    Case("full_house()", lambda ip: ip.d6.pool(5).all_counts().map(lambda counts: counts == (3, 2), star=False)),
    Case("kinds(20)", lambda ip: ip.d10.pool(20).unique().size()),
    Case("widest(10)", lambda ip: icepool_widest(ip, 10)),
    Case("skirmish(6, 6)", lambda ip: ip.d6.pool(6).sort_pair(">", ip.d6.pool(6)).size()),
    Case("uncancelled(6, 5)", lambda ip: (ip.d6.pool(6) - ip.d6.pool(5)).highest(1).sum()),
    Case("best_two_without_ones()", lambda ip: ip.highest(*[ip.d(n).map({1: 0}) for n in (6, 8, 8, 10)], keep=2)),
    Case("three_tests(7)", lambda ip: icepool_three_tests(ip, 7)),
    Case(
        "wild(8)",
        lambda ip: ip.highest(ip.d8.explode(depth=9), ip.d6.explode(depth=9)).map(lambda n: -1 if n == 1 else n // 4),
        tolerance=1e-7,
    ),
    Case("dying()", icepool_dying),
    Case("blast(6)", lambda ip: (ip.d20 + 6 >= 15).if_else((damage := 8 @ ip.d6) // 2, damage)),
]

ROLLS = ["1d20+5", "2d6+3", "4d6kh3", "2d20kh1+7", "8d6", "1d8+2d6+4", "4d6ro1", "(1d4+1)*3"]
