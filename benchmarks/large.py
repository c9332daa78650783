"""Long fights and large pools, where the size of the problem outweighs each tool's overhead."""

from collections import namedtuple
from itertools import accumulate
from math import comb
from operator import add

from cases import Case, dyce_mix, dyce_survey
from mechanics import dyce_follow, dyce_sum, one_more_kind
from untuned import evaluate

# `hits` is how many faces of the d20 hit, the critical among them.
Fighter = namedtuple("Fighter", "hits sides flat")
KNIGHT, RAIDER = Fighter(13, 8, 4), Fighter(10, 12, 3)
# The fewest rounds and explosions that stay within the tolerance.
TOLERANCE, MOST_ROUNDS, MOST_TENS = 1e-8, 27, 18


def icepool_blow(ip, fighter):
    weapon = ip.d(fighter.sides)
    return ip.Die([weapon, 2 @ weapon], times=[fighter.hits - 1, 1]) + fighter.flat


def dyce_blow(dy, fighter):
    weapon = dy.H(fighter.sides)
    return dyce_mix(dy, [weapon, 2 @ weapon], [fighter.hits - 1, 1]) + fighter.flat


def icepool_harm(ip, fighter, health):
    """The harm done by each number of blows, up to the number that is sure to kill."""
    blow, harm = icepool_blow(ip, fighter), [ip.Die([0])]
    while harm[-1].min_outcome() < health:
        harm.append((harm[-1] + blow).clip(None, health))
    return harm


def dyce_capped(die, more, cap):
    return die.apply(lambda a, b: a + b if a + b < cap else cap, more)


def dyce_harm(dy, fighter, health):
    blow, harm = dyce_blow(dy, fighter), [dy.H([0])]
    while min(harm[-1]) < health:
        harm.append(dyce_capped(harm[-1], blow, health))
    return harm


def blows_needed(harm, health):
    """Weights for the number of blows that kills. `harm` holds either peer's dice."""
    totals = [sum(each.values()) for each in harm]
    killed = [each.get(health, 0) * (totals[-1] // total) for each, total in zip(harm, totals, strict=True)]
    return {blows: killed[blows] - killed[blows - 1] for blows in range(1, len(harm))}


def waits(fighter):
    """Weights for the rounds from one blow to the next, the last of which stands for all the longer ones."""
    misses = 20 - fighter.hits
    weights = {n + 1: misses**n * fighter.hits * 20 ** (MOST_ROUNDS - n - 2) for n in range(MOST_ROUNDS - 1)}
    return {**weights, MOST_ROUNDS: misses ** (MOST_ROUNDS - 1)}


def ending(knight, raider):
    return knight <= raider, min(knight, raider)


def icepool_duel(ip, health):
    """Neither fighter affects the other's blows, so the rounds that each needs are independent."""

    def rounds(fighter):
        needed, wait = blows_needed(icepool_harm(ip, fighter, health), health), ip.Die(waits(fighter))
        spent = accumulate([wait] * len(needed), lambda so_far, more: (so_far + more).clip(None, MOST_ROUNDS))
        return ip.Die(list(spent), times=list(needed.values()))

    return ip.map(ending, rounds(KNIGHT), rounds(RAIDER))


def dyce_duel(dy, health):
    def rounds(fighter):
        needed, wait = blows_needed(dyce_harm(dy, fighter, health), health), dy.H(waits(fighter))
        spent = accumulate([wait] * len(needed), lambda so_far, more: dyce_capped(so_far, more, MOST_ROUNDS))
        return dyce_mix(dy, spent, needed.values())

    return rounds(KNIGHT).apply(ending, rounds(RAIDER))


def blows_suffered(own, other, most):
    """Weights for the blows that `other` lands before `own` lands one, if `own` swings first. `most` is enough to kill.

    Leaving out the rounds in which both miss rerolls them, so the odds are exact.
    """
    lands, suffers = own.hits * 20, (20 - own.hits) * other.hits
    weights = {n: suffers**n * lands * (lands + suffers) ** (most - n - 1) for n in range(most)}
    return {**weights, most: suffers**most}


def icepool_health_left(ip, health):
    """Counting blows in place of health keeps the states few."""
    harm = {fighter: icepool_harm(ip, fighter, health) for fighter in (KNIGHT, RAIDER)}

    def left(own, other):
        needed, most = blows_needed(harm[own], health), len(harm[other]) - 1
        opening = ip.Die(blows_suffered(own, other, most))
        later = (opening + ip.coin(other.hits, 20)).clip(None, most).simplify()
        gaps = [opening if own is KNIGHT else later, *[later] * (len(needed) - 1)]
        suffered = accumulate(gaps, lambda so_far, more: (so_far + more).clip(None, most))
        blows = ip.Die(list(suffered), times=list(needed.values())).simplify()
        return health - blows.map(lambda count: harm[other][count])

    return left(KNIGHT, RAIDER).map({0: -left(RAIDER, KNIGHT).reroll([0], depth="inf")})


def dyce_health_left(dy, health):
    harm = {fighter: dyce_harm(dy, fighter, health) for fighter in (KNIGHT, RAIDER)}

    def left(own, other):
        needed, most = blows_needed(harm[own], health), len(harm[other]) - 1
        opening = dy.H(blows_suffered(own, other, most))
        later = dyce_capped(opening, dy.H({0: 20 - other.hits, 1: other.hits}), most).lowest_terms()
        gaps = [opening if own is KNIGHT else later, *[later] * (len(needed) - 1)]
        suffered = accumulate(gaps, lambda so_far, more: dyce_capped(so_far, more, most))
        return health - dyce_follow(dy, dyce_mix(dy, suffered, needed.values()).lowest_terms(), harm[other].__getitem__)

    raider = dy.H({-kept: ways for kept, ways in left(RAIDER, KNIGHT).items() if kept})
    return dyce_follow(dy, left(KNIGHT, RAIDER), lambda kept: kept or raider)


def icepool_volley(ip, shots):
    """Shots are independent, and a hit gets through on a six or on half of the fours and fives: one time in three."""
    hit = ip.Die([0, ip.d3], times=[2, 1])
    return shots @ ip.Die([0, hit, 2 @ hit], times=[2, 3, 1]).simplify()


def dyce_volley(dy, shots):
    hit = dyce_mix(dy, [0, dy.H(3)], [2, 1])
    return dyce_sum(shots, dyce_mix(dy, [0, hit, 2 @ hit], [2, 3, 1]).lowest_terms())


# Both peers add plain numbers far quicker than pairs, so the total counts in units of BASE, above the successes.
BASE = 100


def explosions(size):
    """Weights for the number of tens, which is negative binomial. That beats adding up each die's."""
    return {tens: comb(size - 1 + tens, tens) * 10 ** (MOST_TENS - tens) for tens in range(MOST_TENS + 1)}


def icepool_total_and_successes(ip, size):
    """Each die is some tens and then a d9, and the d9s' total is quick to find once their successes are known."""
    tens = ip.Die(explosions(size))
    low, high = ip.d(7) * BASE, ip.Die([8, 9]) * BASE + 1
    rest = (size @ (ip.d(9) >= 8)).map(lambda successes: (size - successes) @ low + successes @ high)
    return (rest + tens * (10 * BASE + 1)).map(lambda tallies: divmod(tallies, BASE))


def dyce_total_and_successes(dy, size):
    tens = dy.H(explosions(size))
    lows, highs = (
        list(accumulate([die] * size, lambda so_far, more: so_far.apply(add, more), initial=dy.H([0])))
        for die in (dy.H(7) * BASE, dy.H([8, 9]) * BASE + 1)
    )
    rest = dyce_follow(dy, size @ dy.H(9).ge(8), lambda successes: lows[size - successes].apply(add, highs[successes]))
    return rest.apply(add, tens * (10 * BASE + 1)).apply(lambda tallies: divmod(tallies, BASE))


def two_largest(best, face, count):
    return best if count <= best[1] else (count, best[0]) if count > best[0] else (best[0], count)


def next_face(state, shown):
    kinds, streak, runs = state
    return (kinds + 1, 2 if streak else 1, runs + (streak == 2)) if shown else (kinds, 0, runs)


def runs_by_kinds(sets):
    """Weights for the runs, for each number of different faces."""
    tables = {}
    for (kinds, _, runs), ways in sets.items():
        table = tables.setdefault(kinds, {})
        table[runs] = table.get(runs, 0) + ways
    return tables


def icepool_runs(ip, size):
    """All sets of so many faces are as likely, so the runs are counted over sets and not over rolls."""
    tables = runs_by_kinds(ip.map(next_face, (0, 0, 0), ip.coin(1, 2), repeat=20, star=False))
    return ip.map(one_more_kind, 0, ip.d20, repeat=size).map(lambda kinds: ip.Die(tables[kinds]))


def dyce_runs(dy, size):
    sets, kinds, coin, d20 = dy.H([(0, 0, 0)]), dy.H([0]), dy.H([0, 1]), dy.H(20)
    for _ in range(20):
        sets = sets.apply(next_face, coin)
    for _ in range(size):
        kinds = kinds.apply(one_more_kind, d20)
    tables = runs_by_kinds(sets)
    return dyce_follow(dy, kinds, lambda kinds: dy.H(tables[kinds]))


ARMIES = [(60, 6), (47, 8), (38, 10)]


def strongest(armies):
    """Weights for the winner. Running sums spare both peers a comparison of every pair of totals."""
    totals = range(max(map(max, armies)) + 1)
    below = [list(accumulate((army.get(total, 0) for total in totals), initial=0)) for army in armies]
    wins = {
        n + 1: sum(ways * below[n - 1][total] * below[n - 2][total] for total, ways in army.items())
        for n, army in enumerate(armies)
    }
    return {0: below[0][-1] * below[1][-1] * below[2][-1] - sum(wins.values()), **wins}


LARGE = [
    Case("duel(50, 50)", lambda ip: icepool_duel(ip, 50), lambda dy: dyce_duel(dy, 50), tolerance=TOLERANCE),
    Case("health_left(50, 50)", lambda ip: icepool_health_left(ip, 50), lambda dy: dyce_health_left(dy, 50)),
    Case("volley(40)", lambda ip: icepool_volley(ip, 40), lambda dy: dyce_volley(dy, 40)),
    Case(
        "total_and_successes(40)",
        lambda ip: icepool_total_and_successes(ip, 40),
        lambda dy: dyce_total_and_successes(dy, 40),
        tolerance=TOLERANCE,
    ),
    Case(
        "two_largest_sets(40)",
        lambda ip: evaluate(ip, two_largest, (0, 0), tuple, ip.d10.pool(40)),
        lambda dy: dyce_survey(dy, 40 @ dy.P(10), two_largest, (0, 0), None),
    ),
    Case("runs_of_three(40)", lambda ip: icepool_runs(ip, 40), lambda dy: dyce_runs(dy, 40)),
    Case(
        "strongest()",
        lambda ip: ip.Die(strongest([count @ ip.d(sides) for count, sides in ARMIES])),
        lambda dy: dy.H(strongest([dyce_sum(count, dy.H(sides)) for count, sides in ARMIES])),
    ),
]
