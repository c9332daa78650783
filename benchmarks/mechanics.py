"""Shapes that the engine has to recognise by itself, as designers write them."""

from functools import cache, partial
from operator import add, gt

from cases import (
    Case,
    dyce_attack,
    dyce_exploding,
    dyce_kept,
    dyce_mix,
    dyce_rounds,
    dyce_survey,
    icepool_attack,
    icepool_rounds,
)


def dyce_follow(dy, die, then):
    return dyce_mix(dy, map(then, die), die.counts())


def dyce_sum(count, die):
    """Adding one die at a time is quicker than `@` once the totals are wide."""
    total = die
    for _ in range(count - 1):
        total = total.apply(add, die)
    return total


def net_success(face):
    return (face >= 8) - (face == 1)


def icepool_ritual(ip, size):
    class Ritual(ip.MultisetEvaluator):
        def next_state(self, state, order, face, count):
            net, omen = state or (0, False)
            return net + count * ((face >= 8) - (face == 1)), omen or count >= 3

        def final_outcome(self, state, order, outcomes, size):
            return max(0, state[0]), state[1]

    return Ritual().evaluate(ip.d10.pool(size))


def dyce_ritual(dy, size):
    """Taking the faces that score last keeps the states few."""

    def step(state, face, count):
        power, omen = state
        return max(0, power - count) if face == 1 else power + count if face >= 8 else power, omen or count >= 3

    return (size @ dy.P(10)).survey(accumulate=step, initial=(0, False), order=lambda faces: [*range(2, 11), 1])


# Both peers add plain numbers far quicker than pairs, so two tallies share one number, the second in units of BASE.
BASE = 100
ACTION_DIE = [0, 0, 0, 1, 1, BASE]
GLITCH_DIE = [BASE, 0, 0, 0, 1, 1]
HUNGER_DIE = [0] * 5 + [1] * 4 + [BASE + 1]


def action(tallies):
    return 3 if tallies >= 2 * BASE else 2 if tallies >= BASE else min(tallies, 1)


def glitch(size):
    return lambda tallies: -1 if tallies // BASE * 2 > size else tallies % BASE


def hunger(tallies):
    return tallies % BASE + tallies // BASE // 2 * 2


def three_tests_dice():
    return [[BASE if face == 1 else max(0, face - score) for face in range(1, 21)] for score in (12, 13, 14)]


def icepool_three_tests(ip, skill):
    first, second, third = map(ip.Die, three_tests_dice())
    return (first + second + third).map(lambda tallies: tallies >= 2 * BASE or tallies % BASE <= skill)


def dyce_three_tests(dy, skill):
    first, second, third = map(dy.H, three_tests_dice())
    return first.apply(add, second).apply(lambda a, b: a + b >= 2 * BASE or (a + b) % BASE <= skill, third)


def dyce_spread(dy, size):
    """Joining half pools is many times quicker than `survey` or `rolls_with_counts`."""

    def join(a, b):
        return a[0] if a[0] < b[0] else b[0], a[1] if a[1] > b[1] else b[1]

    die = dy.H(10).apply(lambda face: (face, face))

    def ends(count):
        if count == 1:
            return die
        half = ends(count // 2)
        return half.apply(join, half.apply(join, die) if count % 2 else half)

    return ends(size).apply(lambda pair: pair[1] - pair[0])


def icepool_wounds(ip, shots):
    return ((ip.d6 >= 3) & (ip.d6 >= 4) & (ip.d6 <= 4)).simplify().pool(shots).sum()


def dyce_wounds(dy, shots):
    d6 = dy.H(6)
    return shots @ (d6.ge(3) * d6.ge(4) * d6.le(4)).lowest_terms()


def dyce_challenge(dy, stat):
    d10 = dy.H(10)
    return dyce_follow(dy, dy.H(6) + stat, lambda score: 2 @ d10.lt(score))


def dyce_best_score(dy, scores):
    rolls = (4 @ dy.P(6)).rolls_with_counts(slice(1, None))
    return dy.H.from_counts((sum(roll), ways) for roll, ways in rolls).order_stat_for_n_at_pos(scores, -1)


def icepool_ruin(ip, purse):
    """Each purse leads to nothing or to one coin more, if returns to it are rerolled. That beats `repeat="inf"`."""
    leaves, end = ip.Die([0]), ip.Die([purse])
    for coins in range(1, 30):
        leaves = ip.Die([coins + 1, leaves], times=[9, 11]).reroll([coins], depth="inf")
        if coins >= purse:
            end = end.map({coins: leaves})
    return end == 30


def dyce_ruin(dy, purse):
    """As `icepool_ruin`. Leaving an outcome out rerolls it."""
    leaves, end = dy.H([0]), dy.H([purse])
    for coins in range(1, 30):
        after = dyce_mix(dy, [coins + 1, leaves], [9, 11])
        leaves = dy.H({left: ways for left, ways in after.items() if left != coins})
        if coins >= purse:
            end = dyce_mix(dy, [leaves if left else 0 for left in end], end.counts())
    return end.eq(30)


def duel_race(mix):
    """Whether the first fighter wins, from the blows that each must land.

    Leaving out the rounds in which both miss rerolls them, so the chain has no cycle. The first fighter wins ties, so
    striking by turns has the same odds as striking at once.
    """

    @cache
    def race(own, other):
        if not own or not other:
            return not own
        return mix([race(own - 1, other - 1), race(own - 1, other), race(own, other - 1)], [11 * 11, 11 * 9, 9 * 11])

    return race


def icepool_duel(ip, health):
    blow = ip.Die([ip.d8, 2 @ ip.d8], times=[10, 1])

    @cache
    def blows(left):
        return blow.map(lambda damage: 0 if damage >= left else blows(left - damage)) + 1

    race = duel_race(lambda results, times: ip.Die(results, times=times))
    return ip.map(race, blows(health), blows(health), star=False)


def dyce_duel(dy, health):
    blow = dyce_mix(dy, [dy.H(8), 2 @ dy.H(8)], [10, 1])

    @cache
    def blows(left):
        return dyce_follow(dy, blow, lambda damage: 0 if damage >= left else blows(left - damage)) + 1

    race = duel_race(partial(dyce_mix, dy))
    return dyce_follow(dy, blows(health).apply(lambda *needs: needs, blows(health)), lambda needs: race(*needs))


def icepool_best_and_sixes(ip, size):
    return (size @ (ip.d6 == 6)).map(lambda sixes: 5 + sixes if sixes else ip.d(5).highest(size))


def dyce_best_and_sixes(dy, size):
    otherwise = dy.H(5).order_stat_for_n_at_pos(size, -1)
    return dyce_follow(dy, size @ dy.H(6).eq(6), lambda sixes: 5 + sixes if sixes else otherwise)


def dyce_full_house(dy):
    return dyce_survey(
        dy, 5 @ dy.P(6), lambda matched, face, count: matched + count * (count in (2, 3)), 0, lambda dice: dice == 5
    )


def one_more_kind(kinds, face):
    """The faces are alike, so those seen so far may as well be the lowest."""
    return kinds + (face > kinds)


def dyce_kinds(dy, size):
    kinds, d10 = dy.H([0]), dy.H(10)
    for _ in range(size):
        kinds = kinds.apply(one_more_kind, d10)
    return kinds


def icepool_widest(ip, size):
    return ip.d10.pool(size).largest_count_and_outcome().map(lambda width, face: width * 10 + face)


def dyce_widest(dy, size):
    return dyce_survey(dy, size @ dy.P(10), lambda best, face, count: max(best, count * 10 + face), 0, int)


def dyce_sides(dy, own, other):
    """`survey` reads one pool, so faces are doubled, and the other side's are odd."""
    return dy.P(own @ dy.P(dy.H(6) * 2), other @ dy.P(dy.H(6) * 2 + 1))


def dyce_skirmish(dy, size):
    def step(state, face, count):
        lower_defenders, wins = state
        if face % 2:
            return lower_defenders + count, wins
        return lower_defenders - count, wins + min(count, max(0, lower_defenders))

    return dyce_survey(dy, dyce_sides(dy, size, size), step, (0, 0), lambda state: state[1])


def dyce_uncancelled(dy, helping, harming):
    def step(state, face, count):
        best, cancelled_face, cancelled = state
        if best:
            return state
        if face % 2:
            return 0, face - 1, count
        return face // 2 if face != cancelled_face or count > cancelled else 0, 0, 0

    downwards = dy.p.survey_outcome_order_descending
    pool = dyce_sides(dy, helping, harming)
    return pool.survey(accumulate=step, initial=(0, 0, 0), order=downwards, settle=lambda state: state[0])


def dyce_best_two_without_ones(dy):
    """For so few dice, this is quicker than `at`."""

    def keep(best, face):
        return (best[1], face) if face > best[1] else (face, best[1]) if face > best[0] else best

    best = dy.H([(0, 0)])
    for sides in (6, 8, 8, 10):
        best = best.apply(keep, dy.H([0, *range(2, sides + 1)]))
    return best.apply(sum)


# The fewest explosions of each die that stay within the case's tolerance.
WILD_DEPTHS = {8: 7, 6: 8}


def raises(total):
    return -1 if total == 1 else total // 4


def icepool_wild(ip):
    return ip.highest(*(ip.d(sides).explode(depth=depth).map(raises) for sides, depth in WILD_DEPTHS.items()))


def dyce_wild(dy):
    trait, luck = (dyce_exploding(dy, range(1, sides + 1), depth, int) for sides, depth in WILD_DEPTHS.items())
    return trait.apply(raises).apply(max, luck.apply(raises))


def icepool_dying(ip):
    @cache
    def dying(saves, failures):
        if saves >= 3 or failures >= 3:
            return saves >= 3
        after = [True, dying(saves + 1, failures), dying(saves, failures + 1), dying(saves, failures + 2)]
        return ip.Die(after, times=[1, 10, 8, 1])

    return dying(0, 0)


def dyce_dying(dy):
    def step(marks, more):
        return marks if marks[0] >= 3 or marks[1] >= 3 else (marks[0] + more[0], marks[1] + more[1])

    marks, save = dy.H([(0, 0)]), dy.H({(3, 0): 1, (1, 0): 10, (0, 1): 8, (0, 2): 1})
    # Five rolls always bring three of one mark.
    for _ in range(5):
        marks = marks.apply(step, save)
    return marks.apply(lambda marks: marks[0] >= 3)


MECHANICS = [
    Case("net_successes(40)", lambda ip: 40 @ ip.d10.map(net_success), lambda dy: 40 @ dy.H(10).apply(net_success)),
    Case("ritual(20)", lambda ip: icepool_ritual(ip, 20), lambda dy: dyce_ritual(dy, 20)),
    Case("action(6)", lambda ip: (6 @ ip.Die(ACTION_DIE)).map(action), lambda dy: (6 @ dy.H(ACTION_DIE)).apply(action)),
    Case("spread(40)", lambda ip: ip.d10.pool(40)[-1, ..., 1].sum(), lambda dy: dyce_spread(dy, 40)),
    Case("wounds(60)", lambda ip: icepool_wounds(ip, 60), lambda dy: dyce_wounds(dy, 60)),
    Case(
        "challenge(2)", lambda ip: (ip.d6 + 2).map(lambda score: 2 @ (score > ip.d10)), lambda dy: dyce_challenge(dy, 2)
    ),
    Case(
        "sum(attack(5, 15) for _ in 1..20)",
        lambda ip: 20 @ icepool_attack(ip),
        lambda dy: dyce_sum(20, dyce_attack(dy)),
    ),
    Case(
        "20d12 + 4 > 30d8",
        lambda ip: 20 @ ip.d12 + 4 > 30 @ ip.d8,
        lambda dy: (dyce_sum(20, dy.H(12)) + 4).apply(gt, dyce_sum(30, dy.H(8))),
    ),
    Case(
        "12d6ro<=2kh8",
        lambda ip: ip.d6.reroll([1, 2], depth=1).highest(12, 8),
        lambda dy: dyce_kept(dy, 12 @ dy.P(dyce_mix(dy, [dy.H(6), 3, 4, 5, 6], [2, 1, 1, 1, 1])), 8),
    ),
    # A die that explodes has already succeeded, so the peers need no explosions.
    Case(
        "max(d8!, d6!) + 2 >= 8",
        lambda ip: (ip.d8 + 2 >= 8) | (ip.d6 + 2 >= 8),
        lambda dy: dy.H(8).apply(lambda trait, luck: max(trait, luck) + 2 >= 8, dy.H(6)),
        tolerance=1e-8,
    ),
    Case("max(4d6kh3 for _ in 1..6)", lambda ip: ip.d6.highest(4, 3).highest(6), lambda dy: dyce_best_score(dy, 6)),
    Case("rounds_counted(60)", lambda ip: icepool_rounds(ip, 60), lambda dy: dyce_rounds(dy, 60), tolerance=1e-9),
    Case("ruin(15)", lambda ip: icepool_ruin(ip, 15), lambda dy: dyce_ruin(dy, 15)),
    Case("duel(12, 12)", lambda ip: icepool_duel(ip, 12), lambda dy: dyce_duel(dy, 12)),
    Case("duel_by_turns(12, 12)", lambda ip: icepool_duel(ip, 12), lambda dy: dyce_duel(dy, 12)),
    Case(
        "glitch(12)",
        lambda ip: (12 @ ip.Die(GLITCH_DIE)).map(glitch(12)),
        lambda dy: (12 @ dy.H(GLITCH_DIE)).apply(glitch(12)),
    ),
    Case(
        "hunger(6, 3)", lambda ip: (9 @ ip.Die(HUNGER_DIE)).map(hunger), lambda dy: (9 @ dy.H(HUNGER_DIE)).apply(hunger)
    ),
    Case("best_and_sixes(8)", lambda ip: icepool_best_and_sixes(ip, 8), lambda dy: dyce_best_and_sixes(dy, 8)),
    Case("body(12)", lambda ip: 12 @ ip.Die([0, 1, 1, 1, 1, 2]), lambda dy: 12 @ dy.H([0, 1, 1, 1, 1, 2])),
    Case(
        "full_house()",
        lambda ip: ip.d6.pool(5).all_counts().map(lambda counts: counts == (3, 2), star=False),
        dyce_full_house,
    ),
    Case("kinds(20)", lambda ip: ip.map(one_more_kind, 0, ip.d10, repeat=20), lambda dy: dyce_kinds(dy, 20)),
    Case("widest(10)", lambda ip: icepool_widest(ip, 10), lambda dy: dyce_widest(dy, 10)),
    Case(
        "skirmish(6, 6)", lambda ip: ip.d6.pool(6).sort_pair(">", ip.d6.pool(6)).size(), lambda dy: dyce_skirmish(dy, 6)
    ),
    Case(
        "uncancelled(6, 5)",
        lambda ip: (ip.d6.pool(6) - ip.d6.pool(5)).highest(1).sum(),
        lambda dy: dyce_uncancelled(dy, 6, 5),
    ),
    Case(
        "best_two_without_ones()",
        lambda ip: ip.highest(*[ip.d(n).map({1: 0}) for n in (6, 8, 8, 10)], keep=2),
        dyce_best_two_without_ones,
    ),
    Case("three_tests(7)", lambda ip: icepool_three_tests(ip, 7), lambda dy: dyce_three_tests(dy, 7)),
    Case("wild(8)", icepool_wild, dyce_wild, tolerance=1e-7),
    Case("dying()", icepool_dying, dyce_dying),
    Case(
        "blast(6)",
        lambda ip: (ip.d20 + 6 >= 15).if_else((damage := 8 @ ip.d6) // 2, damage),
        lambda dy: (8 @ dy.H(6)).apply(lambda damage, saved: damage // 2 if saved else damage, dy.H(20).ge(15 - 6)),
    ),
]
