"""Mechanics that the engine was not tuned for. Once it is, they stop saying how others will fare: write new ones."""

from functools import cache
from itertools import product

from cases import Case


def mix(dy, h, then):
    """Follow each outcome of a dyce histogram with an outcome or another histogram."""
    return dy.h.aggregate_weighted((then(outcome), count) for outcome, count in h.items())


def read(dy, pool, reading, *which):
    """Read each sorted roll of a dyce pool."""
    return dy.H.from_counts((reading(roll), count) for roll, count in pool.rolls_with_counts(*which))


def add_pairs(a, b):
    return a[0] + b[0], a[1] + b[1]


def sum_pairs(dy, h, n):
    """Add up n rolls of a dyce histogram of pairs."""
    total = dy.H({(0, 0): 1})
    for _ in range(n):
        total = total.apply(add_pairs, h)
    return total


def dice(dy, h, n):
    """Add up n rolls of a dyce histogram, where no rolls make 0."""
    return n @ h if n else dy.H({0: 1})


def open_ended(dy, sides, depth, value=int):
    """An exploding dyce die, with each face scored by value."""
    die = dy.H(sides)
    total = die.apply(value)
    for _ in range(depth):
        total = mix(dy, die, lambda face, more=total: more + value(face) if face == sides else value(face))
    return total


def survey(dy, pool, step, initial, settle=None):
    """Fold a dyce pool from its highest face to its lowest."""
    return pool.survey(accumulate=step, initial=initial, order=dy.p.survey_outcome_order_descending, settle=settle)


def evaluate(ip, step, initial, settle, *pools):
    """Fold icepool pools from their highest face to their lowest."""

    class Fold(ip.MultisetEvaluator):
        def initial_state(self, order, *_):
            if order != ip.Order.Descending:
                raise ip.UnsupportedOrder()
            return initial

        def next_state(self, state, order, outcome, *counts):
            return step(state, outcome, *counts)

        def final_outcome(self, state, *_):
            return settle(state)

    return Fold().evaluate(*pools)


def swept(text, icepool, dyce, **sweep):
    """A case that asks each peer for every combination of the swept values."""
    cells = list(product(*sweep.values()))
    return Case(
        text,
        lambda ip: [icepool(ip, *cell) for cell in cells],
        lambda dy: [dyce(dy, *cell) for cell in cells],
        sweep=sweep,
    )


def cut_kind(roll, bonus, guard):
    return 2 if roll == 20 else int(roll > 1 and roll + bonus >= guard)


def icepool_knife_flurry(ip, cuts, bonus, guard):
    kind = ip.d20.highest(2).map(lambda roll: cut_kind(roll, bonus, guard))
    plain = kind.map({1: ip.d4 + 4, 2: 2 @ ip.d4 + 4})
    first = {1: ip.d4 + 4 + 5 @ ip.d6, 2: 2 @ ip.d4 + 4 + 10 @ ip.d6}
    total = rest = ip.Die([0])
    for _ in range(cuts):
        total = kind.map({0: total, 1: first[1] + rest, 2: first[2] + rest})
        rest += plain
    return total


def dyce_knife_flurry(dy, cuts, bonus, guard):
    d4, d6 = dy.H(4), dy.H(6)
    kind = (2 @ dy.P(20)).at(-1).apply(lambda roll: cut_kind(roll, bonus, guard))
    plain = mix(dy, kind, [0, d4 + 4, 2 @ d4 + 4].__getitem__)
    first = {1: d4 + 4 + 5 @ d6, 2: 2 @ d4 + 4 + 10 @ d6}
    total = rest = dy.H({0: 1})
    for _ in range(cuts):
        total = mix(dy, kind, [total, first[1] + rest, first[2] + rest].__getitem__)
        rest += plain
    return total


def thrust_step(roll, edge):
    return min(2, max(0, (roll + edge >= 0) + (roll + edge >= 10) + (roll == 20) - (roll == 1)))


def icepool_three_thrusts(ip, bonuses, guards):
    hit = 2 @ ip.d6 + 4
    harm = {1: hit, 2: 2 * hit + ip.d8}

    def thrust(edge):
        return ip.d20.map(thrust_step, edge).map(harm)

    edges = (bonus - guard for bonus in bonuses for guard in guards)
    return [thrust(edge) + thrust(edge - 5) + thrust(edge - 10) for edge in edges]


def dyce_three_thrusts(dy, bonuses, guards):
    d20, hit = dy.H(20), 2 @ dy.H(6) + 4
    harm = [0, hit, 2 * hit + dy.H(8)]

    def thrust(edge):
        return mix(dy, d20.apply(thrust_step, edge), harm.__getitem__)

    edges = (bonus - guard for bonus in bonuses for guard in guards)
    return [thrust(edge) + thrust(edge - 5) + thrust(edge - 10) for edge in edges]


def icepool_firestorm(ip, raiders):
    saves, health = ip.d20 + 2 >= 15, 4 @ ip.d8 + 4
    return (8 @ ip.d6).map(lambda blast: raiders @ (saves.if_else(blast // 2, blast) >= health))


def dyce_firestorm(dy, raiders):
    saves, health = (dy.H(20) + 2).ge(15), 4 @ dy.H(8) + 4
    return mix(dy, 8 @ dy.H(6), lambda blast: raiders @ health.le(saves.apply(lambda saved: blast // (1 + saved))))


def take_hit(lost, harm):
    """The wounds that a squad of ten has lost, after one more hit."""
    return min(30, lost + harm, lost // 3 * 3 + 3)


def icepool_fusillade(ip, shots):
    through = (ip.d6.reroll([1], depth=1) >= 4) & (ip.d6 < 5)
    hits = shots @ (ip.Die([0, 0, 1, 1, 1, 2]) @ through)
    lost = [ip.Die([0])]
    for _ in range(2 * shots):
        lost.append(ip.map(take_hit, lost[-1], ip.d(3)))
    return hits.map(lambda n: lost[n]) // 3


def dyce_fusillade(dy, shots):
    d6, d3 = dy.H(6), dy.H(3)
    through = mix(dy, d6, lambda face: d6 if face == 1 else face).ge(4) * d6.lt(5)
    hits = shots @ mix(dy, dy.H([0, 0, 1, 1, 1, 2]), lambda n: dice(dy, through, n))
    lost = [dy.H({0: 1})]
    for _ in range(2 * shots):
        lost.append(lost[-1].apply(take_hit, d3))
    return mix(dy, hits, lost.__getitem__) // 3


BODY_PARTS = {(2, 10): 8, (3, 15): 3, (5, 18): 1, (1, 8): 6, (4, 15): 2}


def spear_grade(roll, skill):
    return (roll <= min(skill, 95)) + (roll <= skill // 5) + (roll <= skill // 20)


def past_armour(harm, part):
    return min(part[1], max(0, harm - part[0]))


def icepool_spear_cast(ip, skills):
    part, plain, deep = ip.Die(BODY_PARTS), ip.d8 + 1 + ip.d4, 2 @ ip.d8 + 2 + ip.d4
    harm = {
        1: ip.map(past_armour, plain, part),
        2: ip.map(past_armour, deep, part),
        3: ip.lowest(deep, part.marginals[1]),
    }
    return [ip.d100.map(spear_grade, skill).map(harm) for skill in skills]


def dyce_spear_cast(dy, skills):
    part, plain, deep = dy.H(BODY_PARTS), dy.H(8) + 1 + dy.H(4), 2 @ dy.H(8) + 2 + dy.H(4)
    bare = deep.apply(lambda harm, where: min(harm, where[1]), part)
    harm, d100 = [0, plain.apply(past_armour, part), deep.apply(past_armour, part), bare], dy.H(100)
    return [mix(dy, d100.apply(spear_grade, skill), harm.__getitem__) for skill in skills]


def maul_kind(roll, blessing):
    return 2 if roll >= 19 else int(roll > 1 and roll + 4 + blessing >= 18)


def icepool_giant_felled(ip, swings, health):
    head = 2 @ ip.d6.reroll([1, 2], depth=1)
    swing = ip.map(maul_kind, ip.d20.highest(2), ip.d4).map({1: head + 15, 2: 2 @ head + 15})
    return swings @ swing >= health


def dyce_giant_felled(dy, swings, health):
    d6 = dy.H(6)
    head = 2 @ mix(dy, d6, lambda face: d6 if face <= 2 else face)
    swing = mix(dy, (2 @ dy.P(20)).at(-1).apply(maul_kind, dy.H(4)), [0, head + 15, 2 @ head + 15].__getitem__)
    return (swings @ swing).ge(health)


def thirst_result(plain, red, need):
    pairs = (plain[1] + red[1]) // 2
    hits = plain[0] + red[0] + 2 * pairs
    return hits, (pairs > 0 and red[1] > 0) if hits >= need else red[2] > 0


def icepool_thirsty_test(ip, calm, thirst, need):
    plain = calm @ ip.d10.map(lambda face: ip.Vector([int(face >= 6), int(face == 10)]))
    red = thirst @ ip.d10.map(lambda face: ip.Vector([int(face >= 6), int(face == 10), int(face == 1)]))
    return ip.map(thirst_result, plain, red, need, star=False)


def dyce_thirsty_test(dy, calm, thirst, need):
    plain = sum_pairs(dy, dy.H(10).apply(lambda face: (face >= 6, face == 10)), calm)
    red = read(
        dy,
        thirst @ dy.P(dy.H({1: 1, 2: 4, 6: 4, 10: 1})),
        lambda roll: (roll.count(6) + roll.count(10), roll.count(10), roll.count(1)),
    )
    return plain.apply(lambda ours, thirsty: thirst_result(ours, thirsty, need), red)


def icepool_break_in(ip, skill, limit):
    roll = skill @ ip.d6.map(lambda face: ip.Vector([int(face >= 5), int(face == 1)]))
    return roll.map(lambda hits, ones: (min(limit, hits), 3 * ones >= skill), star=True)


def dyce_break_in(dy, skill, limit):
    pool = skill @ dy.P(dy.H({1: 1, 2: 3, 5: 2}))
    return read(dy, pool, lambda roll: (min(limit, roll.count(5)), 3 * roll.count(1) >= skill))


GRADES = [0, 0, 0, 1, 1, 2]


def cut_grade(best_two):
    return 3 if best_two == (2, 2) else best_two[-1]


def icepool_cut_roll(ip, rating, cut):
    best_two = ip.Die(GRADES).pool(rating)[rating - cut - 2 : rating - cut]
    return best_two.expand().map(cut_grade, star=False)


def dyce_cut_roll(dy, rating, cut):
    return read(dy, rating @ dy.P(dy.H(GRADES)), cut_grade, slice(rating - cut - 2, rating - cut))


def icepool_best_match(ip, skill):
    return ip.d10.pool(skill).largest_count_and_outcome()


def dyce_best_match(dy, skill):
    return survey(dy, skill @ dy.P(10), lambda best, face, alike: max(best, (alike, face)), (0, 0))


def face_points(face, alike):
    if alike >= 3:
        return (1000 if face == 1 else 100 * face) * 2 ** (alike - 3)
    return alike * (100 if face == 1 else 50 if face == 5 else 0)


def tavern_points(roll):
    alike = {face: roll.count(face) for face in roll}
    if set(alike.values()) in ({1}, {2}):
        return 1500
    return sum(face_points(*each) for each in alike.items())


def icepool_tavern_throw(ip):
    return ip.d6.pool(6).expand().map(tavern_points, star=False)


def dyce_tavern_throw(dy):
    return read(dy, 6 @ dy.P(6), tavern_points)


def icepool_rune_chain(ip, small, middling, large):
    return ip.standard_pool({6: small, 8: middling, 12: large}).largest_straight()


def dyce_rune_chain(dy, small, middling, large):
    def step(state, face, _):
        best, run, last = state
        run = run + 1 if last == face + 1 else 1
        return max(best, run), run, face

    pool = dy.P(small @ dy.P(6), middling @ dy.P(8), large @ dy.P(12))
    return survey(dy, pool, step, (0, 0, 0), lambda state: state[0])


def casting_result(roll):
    return roll[1], roll[2] - roll[0]


def icepool_wild_casting(ip, power):
    kept = [int(place in (0, power // 2, power - 1)) for place in range(power)]
    return ip.d12.pool(power)[kept].expand().map(casting_result, star=False)


def dyce_wild_casting(dy, power):
    def step(state, face, alike):
        seen, top, middle, _ = state
        seen += alike
        return seen, top or face, middle or (face if 2 * seen > power else 0), face if seen == power else 0

    return survey(dy, power @ dy.P(12), step, (0, 0, 0, 0), lambda state: (state[2], state[1] - state[3]))


TALENT = {(0, 0): 1, (1, 0): 2, (2, 0): 1, (0, 1): 2, (1, 1): 1, (0, 2): 1}
TROUBLE = [(0, 0), (-1, 0), (-2, 0), (0, -1), (-1, -1), (0, -2)]


def icepool_symbol_check(ip, talent, trouble):
    good = ip.Die({ip.Vector(face): sides for face, sides in TALENT.items()})
    bad = ip.Die([ip.Vector(face) for face in TROUBLE])
    return sum([bad] * trouble, talent @ good).map(lambda net, edge: (net > 0, edge), star=True)


def dyce_symbol_check(dy, talent, trouble):
    good, bad = sum_pairs(dy, dy.H(TALENT), talent), sum_pairs(dy, dy.H(TROUBLE), trouble)
    return good.apply(lambda ours, theirs: (ours[0] + theirs[0] > 0, ours[1] + theirs[1]), bad)


def poise(total, target):
    return 0 if total < target else min(6, 1 + (total - target) // 5)


def icepool_court_poise(ip, rolled, kept, target):
    return ip.d10.explode(depth=5).highest(rolled, kept).map(poise, target)


def dyce_court_poise(dy, rolled, kept, target):
    top = target + 25

    def step(state, face, alike):
        total, wanted = state
        taken = min(wanted, alike)
        return min(top, total + face * taken), wanted - taken

    pool = rolled @ dy.P(open_ended(dy, 10, 5))
    return survey(dy, pool, step, (0, kept), lambda state: poise(state[0], target))


def pulp_steps(best, shift):
    return -1 if best == 1 else min(4, max(0, (best + shift) // 4))


def icepool_pulp_test(ip, ranks, shifts):
    luck = ip.d6.explode(depth=3)
    bests = (ip.highest(ip.d(2 * rank + 2).explode(depth=4), luck) for rank in ranks)
    return [best.map(pulp_steps, shift) for best in bests for shift in shifts]


def dyce_pulp_test(dy, ranks, shifts):
    luck = open_ended(dy, 6, 3)
    bests = (open_ended(dy, 2 * rank + 2, 4).apply(max, luck) for rank in ranks)
    return [best.apply(pulp_steps, shift) for best in bests for shift in shifts]


ENSEMBLE = [4, 6, 6, 8, 8, 8, 10, 12]


def ensemble_step(state, face):
    best, second, hitches = state
    if face == 1:
        return best, second, hitches + 1
    return (face, best, hitches) if face > best else (best, max(second, face), hitches)


def icepool_ensemble_roll(ip):
    state = ip.Die([(0, 0, 0)])
    for sides in ENSEMBLE:
        state = ip.map(ensemble_step, state, ip.d(sides), star=False)
    return state.map(lambda best, second, hitches: (best + second, hitches), star=True)


def dyce_ensemble_roll(dy):
    state = dy.H({(0, 0, 0): 1})
    for sides in ENSEMBLE:
        state = state.apply(ensemble_step, dy.H(sides))
    return state.apply(lambda end: (end[0] + end[1], end[2]))


def push_result(first, last, strain, wear, need):
    return (True, 0, 0) if first >= need else (last >= need, strain, wear)


def icepool_pushed_roll(ip, body, skill, gear, need):
    def die(strain, wear):
        def face(first, second):
            last = first if first == 6 or (first == 1 and (strain or wear)) else second
            return ip.Vector([int(first == 6), int(last == 6), strain * (last == 1), wear * (last == 1)])

        return ip.map(face, ip.d6, ip.d6)

    total = sum([die(0, 0)] * skill + [die(0, 1)] * gear, body @ die(1, 0))
    return total.map(lambda counts: push_result(*counts, need), star=False)


def dyce_pushed_roll(dy, body, skill, gear, need):
    def die(strain, wear):
        def face(first, second):
            last = first if first == 6 or (first == 1 and (strain or wear)) else second
            return int(first == 6), int(last == 6), strain * (last == 1), wear * (last == 1)

        return dy.H(6).apply(face, dy.H(6))

    def add(a, b):
        if a[0] + b[0] >= need:
            return need, 0, 0, 0
        return a[0] + b[0], min(need, a[1] + b[1]), a[2] + b[2], a[3] + b[3]

    total = dy.H({(0, 0, 0, 0): 1})
    for each in [die(0, 0)] * skill + [die(1, 0)] * body + [die(0, 1)] * gear:
        total = total.apply(add, each)
    return total.apply(lambda counts: push_result(*counts, need))


def icepool_chase_a_set(ip, handful, throws):
    @cache
    def throw(held):
        return (ip.d6.pool(handful - held) + ip.Pool([6] * held)).largest_count() if held < handful else held

    return ip.Die([0]).map(throw, star=False, repeat=throws)


def dyce_chase_a_set(dy, handful, throws):
    @cache
    def throw(held):
        if held == handful:
            return held
        pool = (handful - held) @ dy.P(6)
        return survey(dy, pool, lambda best, face, alike: max(best, alike + held * (face == 6)), held)

    held = dy.H({0: 1})
    for _ in range(throws):
        held = mix(dy, held, throw)
    return held


PRICES = dict(enumerate([-2, -2, -2, -2, -2, 0, 0, 2, 2, 4, 4, 7, 9, 12, 15, 19], 3))


def icepool_rolled_worth(ip):
    score = ip.d6.highest(4, 3).map(lambda score: ip.Vector([PRICES[score], int(score >= 15)]))
    return (6 @ score).map(lambda price, high: price if high >= 2 else ip.Reroll, star=True)


def dyce_rolled_worth(dy):
    score = (4 @ dy.P(6)).at(slice(1, None)).apply(lambda score: (PRICES[score], score >= 15))
    again = dy.H({})
    return mix(dy, sum_pairs(dy, score, 6), lambda total: total[0] if total[1] >= 2 else again)


def honing(level, rerolls):
    """A fold to the total of the dice that stay, and how many dice those are."""

    def step(state, face, alike):
        total, kept = state
        stay = alike if face > 4 else min(alike, max(0, level - rerolls - kept))
        return total + face * stay, kept + stay

    return step


def icepool_honed_bolt(ip, level, rerolls):
    kept = evaluate(ip, honing(level, rerolls), (0, 0), tuple, ip.d8.pool(level))
    return kept.map(lambda total, stay: total + (level - stay) @ ip.d8, star=True)


def dyce_honed_bolt(dy, level, rerolls):
    fresh = [dice(dy, dy.H(8), n) for n in range(rerolls + 1)]
    kept = survey(dy, level @ dy.P(8), honing(level, rerolls), (0, 0))
    return mix(dy, kept, lambda state: fresh[level - state[1]] + state[0])


def icepool_moon_pool(ip, ratings):
    die = ip.Die([-1, 0, 1, 1 + ip.Again], times=[1, 5, 3, 1], again_depth=10)
    return [(rating @ die).clip(-1, None) for rating in ratings]


def dyce_moon_pool(dy, ratings):
    die = open_ended(dy, 10, 10, lambda face: (face >= 7) - (face == 1))
    return [(rating @ die).apply(max, -1) for rating in ratings]


def icepool_boarding_action(ip, boarders, crew):
    return ip.d8.pool(boarders).sort_pair(">", ip.d6.pool(crew)).size()


def dyce_boarding_action(dy, boarders, crew):
    def step(state, face, alike):
        won, ours, theirs = state
        if face % 2:
            return won, ours, theirs + alike
        return won + max(0, min(crew, ours + alike) - max(ours, theirs)), ours + alike, theirs

    # The crew's faces are odd and just above the boarders' equal ones, so they take ties.
    pool = dy.P(boarders @ dy.P(2 * dy.H(8).apply(min, 7)), crew @ dy.P(2 * dy.H(6) + 1))
    return survey(dy, pool, step, (0, 0, 0), lambda state: state[0])


def icepool_crossfire(ip, burst, aim, reply, reply_aim):
    def step(state, face, ours, theirs):
        net, over = state
        if over or face == 0:
            return net, True
        if (ours and theirs) or (ours and net < 0) or (theirs and net > 0):
            return net, True
        return net + ours - theirs, False

    ours = ip.d20.map(lambda shot: shot * (shot <= aim)).pool(burst)
    theirs = ip.d20.map(lambda shot: shot * (shot <= reply_aim)).pool(reply)
    return evaluate(ip, step, (0, False), lambda state: state[0], ours, theirs)


def dyce_crossfire(dy, burst, aim, reply, reply_aim):
    def step(state, shot, alike):
        face, side = shot
        net, last, added, over = state
        if over or face == 0:
            return net, 0, 0, True
        if net * side < 0:
            return net - added * (face == last), 0, 0, True
        return net + side * alike, face, side * alike, False

    ours = dy.H(20).apply(lambda shot: (shot * (shot <= aim), 1))
    theirs = dy.H(20).apply(lambda shot: (shot * (shot <= reply_aim), -1))
    return survey(dy, dy.P(burst @ dy.P(ours), reply @ dy.P(theirs)), step, (0, 0, 0, False), lambda state: state[0])


def degree(roll, skill):
    return 4 if roll == 1 else (roll <= skill) + (roll <= skill // 2) + (roll <= skill // 5)


def wits_result(mine, other, ahead):
    return 0 if mine == other == 0 else 1 if mine + ahead > other else -1


def icepool_battle_of_wits(ip, skills):
    helped = 10 * (ip.d10.lowest(2) - 1) + ip.d10
    mine = {skill: helped.map(degree, 10 * skill) for skill in skills}
    other = {skill: ip.d100.map(degree, 10 * skill) for skill in skills}
    return [ip.map(wits_result, mine[ours], other[theirs], ours > theirs) for ours in skills for theirs in skills]


def dyce_battle_of_wits(dy, skills):
    helped, d100 = 10 * ((2 @ dy.P(10)).at(0) - 1) + dy.H(10), dy.H(100)
    mine = {skill: helped.apply(degree, 10 * skill) for skill in skills}
    other = {skill: d100.apply(degree, 10 * skill) for skill in skills}
    return [
        mine[ours].apply(lambda a, b, ahead=ours > theirs: wits_result(a, b, ahead), other[theirs])
        for ours in skills
        for theirs in skills
    ]


def quest_leg(state, beaten):
    progress, supply = state
    return state if supply == 0 or progress == 10 else (progress + (beaten > 0), supply - (beaten < 2))


def icepool_sworn_quest(ip, legs, stat):
    def challenge(score):
        return 2 @ (ip.d10 < score)

    leg = (ip.d6 + stat).clip(None, 10).map(challenge)
    return ip.map(quest_leg, (0, 5), leg, star=False, repeat=legs).marginals[0].map(challenge)


def dyce_sworn_quest(dy, legs, stat):
    def challenge(score):
        return 2 @ dy.H(10).lt(score)

    leg, state = mix(dy, (dy.H(6) + stat).apply(min, 10), challenge), dy.H({(0, 5): 1})
    for _ in range(legs):
        state = state.apply(quest_leg, leg)
    return mix(dy, state.apply(lambda end: end[0]), challenge)


GEMS = {10: 4, 25: 3, 50: 2, 100: 1}
TOMB_ODDS = [30, 40, 25, 5]


def icepool_barrow_field(ip, tombs):
    gem = ip.Die(GEMS)
    finds = [(2 @ ip.d6, 0), (4 @ ip.d6, ip.d2), (6 @ ip.d10, ip.d4), (10 @ ip.d10, 2 @ ip.d4)]
    return tombs @ ip.Die([5 * coins + gems @ gem for coins, gems in finds], times=TOMB_ODDS)


def dyce_barrow_field(dy, tombs):
    gem, d6, d10 = dy.H(GEMS), dy.H(6), dy.H(10)
    finds = [(2 @ d6, dy.H({0: 1})), (4 @ d6, dy.H(2)), (6 @ d10, dy.H(4)), (10 @ d10, 2 @ dy.H(4))]
    worths = (5 * coins + mix(dy, gems, lambda n: dice(dy, gem, n)) for coins, gems in finds)
    return tombs @ dy.h.aggregate_weighted(zip(worths, TOMB_ODDS, strict=True))


WINDS = [(0, -2)] * 4 + [(2, -1)] * 3 + [(4, 0)] * 2 + [(6, 1)] * 3 + [(1, 2)] * 3


def icepool_voyage(ip, days):
    wind = {shift: (2 @ ip.d6 + shift).map(lambda roll: WINDS[roll]) for shift in range(-2, 3)}
    ahead = dict.fromkeys(wind, 0)
    for _ in range(days):
        after = {(leagues, shift): leagues + ahead[shift] for leagues, shift in set(WINDS)}
        ahead = {shift: today.map(after) for shift, today in wind.items()}
    return ahead[0]


def dyce_voyage(dy, days):
    wind = {shift: (2 @ dy.H(6) + shift).apply(WINDS.__getitem__) for shift in range(-2, 3)}
    ahead = dict.fromkeys(wind, 0)
    for _ in range(days):
        after = {(leagues, shift): leagues + ahead[shift] for leagues, shift in set(WINDS)}
        ahead = {shift: mix(dy, today, after.get) for shift, today in wind.items()}
    return ahead[0]


def icepool_service(ip, terms):
    roll = 2 @ ip.d6 + 1

    @cache
    def earned(left, rank):
        if left == 0:
            return 5 * rank
        new_rank = (roll >= 7 + rank) + rank
        return (roll < 6).if_else(0, new_rank.map(lambda new: new + earned(left - 1, new)) + ip.d6)

    return earned(terms, 0)


def dyce_service(dy, terms):
    d6 = dy.H(6)
    roll = 2 @ d6 + 1

    @cache
    def earned(left, rank):
        if left == 0:
            return 5 * rank
        served = mix(dy, roll.ge(7 + rank) + rank, lambda new: new + earned(left - 1, new)) + d6
        return mix(dy, roll.lt(6), lambda discharged: 0 if discharged else served)

    return earned(terms, 0)


def icepool_siege(ip, attackers, defenders):
    @cache
    def clash(ours, theirs):
        pairs = min(ours, theirs)
        return ip.d6.pool(ours).highest(pairs).sort_pair(">", ip.d6.pool(theirs).highest(pairs)).size()

    @cache
    def fight(ours, theirs):
        if ours == 0 or theirs == 0:
            return ours
        pairs = min(2, ours, theirs)
        return clash(min(3, ours), min(2, theirs)).map(lambda won: fight(ours - pairs + won, theirs - won))

    return fight(attackers, defenders)


def dyce_siege(dy, attackers, defenders):
    @cache
    def clash(ours, theirs):
        a, b = (read(dy, n @ dy.P(6), tuple, slice(-min(ours, theirs), None)) for n in (ours, theirs))
        return a.apply(lambda x, y: sum(map(int.__gt__, x, y)), b)

    @cache
    def fight(ours, theirs):
        if ours == 0 or theirs == 0:
            return ours
        pairs = min(2, ours, theirs)
        return mix(dy, clash(min(3, ours), min(2, theirs)), lambda won: fight(ours - pairs + won, theirs - won))

    return fight(attackers, defenders)


def icepool_bridge_duel(ip, knight, ogre):
    sword = ip.Die([ip.d8 + 4, 2 @ ip.d8 + 4], times=[13, 1])
    club = ip.Die([2 @ ip.d8 + 4, 4 @ ip.d8 + 4], times=[7, 1])
    landed = ip.tupleize(ip.d20 >= 7, ip.d20 >= 13).filter(any, star=False, depth="inf")

    @cache
    def race(cuts, blows):
        if cuts == 0 or blows == 0:
            return cuts == 0
        return landed.map(lambda cut, blow: race(cuts - cut, blows - blow), star=True)

    return ip.map(race, sword.time_to_sum(ogre), club.time_to_sum(knight), star=False)


def dyce_bridge_duel(dy, knight, ogre):
    d8, d20, again = dy.H(8), dy.H(20), dy.H({})
    sword = dy.h.aggregate_weighted([(d8 + 4, 13), (2 @ d8 + 4, 1)])
    club = dy.h.aggregate_weighted([(2 @ d8 + 4, 7), (4 @ d8 + 4, 1)])
    landed = d20.ge(7).apply(lambda *both: both, d20.ge(13))

    def hits_to_fell(weapon, health):
        @cache
        def hits(left):
            return mix(dy, weapon, lambda harm: hits(left - harm) if harm < left else 0) + 1

        return hits(health)

    @cache
    def race(cuts, blows):
        if cuts == 0 or blows == 0:
            return cuts == 0
        return mix(dy, landed, lambda hit: race(cuts - hit[0], blows - hit[1]) if any(hit) else again)

    needed = hits_to_fell(sword, ogre).apply(lambda *both: both, hits_to_fell(club, knight))
    return mix(dy, needed, lambda both: race(*both))


def icepool_fencing_bout(ip, touches):
    touch = {tempo: (2 @ ip.d6 + tempo - ip.d12).sign().reroll([0], depth="inf") for tempo in (-1, 0, 1)}

    @cache
    def bout(ours, theirs, tempo):
        if touches in (ours, theirs):
            return ours - theirs
        return touch[tempo].map(lambda side: bout(ours + (side > 0), theirs + (side < 0), side))

    return bout(0, 0, 0)


def dyce_fencing_bout(dy, touches):
    lead, again = 2 @ dy.H(6) - dy.H(12), dy.H({})
    touch = {tempo: mix(dy, lead + tempo, lambda by: by // abs(by) if by else again) for tempo in (-1, 0, 1)}

    @cache
    def bout(ours, theirs, tempo):
        if touches in (ours, theirs):
            return ours - theirs
        return mix(dy, touch[tempo], lambda side: bout(ours + (side > 0), theirs + (side < 0), side))

    return bout(0, 0, 0)


def icepool_rooftop_chase(ip, gap, away):
    gain = 6 @ (ip.d6 >= 5) - 4 @ (ip.d6 >= 4)
    return ip.Die([gap]).map(lambda now: (now + gain).clip(0, away) if 0 < now < away else now, repeat="inf") > 0


def dyce_rooftop_chase(dy, gap, away):
    gain, state = (6 @ dy.H(6).ge(5) - 4 @ dy.H(6).ge(4)).lowest_terms(), dy.H({gap: 1})
    for _ in range(220):
        state = state.apply(lambda now, by: now + by if 0 < now < away else now, gain)
    return state.gt(0)


def icepool_firing_lines(ip, red, blue, volleys):
    @cache
    def left(companies, firing, need):
        return (companies - firing @ (ip.d6 >= need).simplify()).clip(0, None)

    @cache
    def volley(ours, theirs):
        return ip.tupleize(left(ours, theirs, 5), left(theirs, ours, 6)) if ours and theirs else (ours, theirs)

    return ip.Die([(red, blue)]).map(volley, star=True, repeat=volleys).map(lambda a, b: a - b, star=True)


def dyce_firing_lines(dy, red, blue, volleys):
    @cache
    def hits(firing, need):
        return firing @ dy.H(6).ge(need).lowest_terms()

    @cache
    def left(companies, firing, need):
        return hits(firing, need).apply(lambda lost: max(0, companies - lost))

    @cache
    def volley(state):
        ours, theirs = state
        return left(ours, theirs, 5).apply(lambda *both: both, left(theirs, ours, 6)) if ours and theirs else state

    state = dy.H({(red, blue): 1})
    for _ in range(volleys):
        state = mix(dy, state, volley)
    return state.apply(lambda end: end[0] - end[1])


def greedy_gain(a, b):
    return 0 if 1 in (a, b) else (a + b) * (2 if a == b else 1)


def icepool_greedy_turn(ip, goal):
    throw = ip.map(greedy_gain, ip.d6, ip.d6)

    @cache
    def turn(pot):
        return pot if pot >= goal else throw.map(lambda gain: gain and turn(pot + gain))

    return turn(0)


def dyce_greedy_turn(dy, goal):
    throw = dy.H(6).apply(greedy_gain, dy.H(6))

    @cache
    def turn(pot):
        return pot if pot >= goal else mix(dy, throw, lambda gain: gain and turn(pot + gain))

    return turn(0)


def icepool_pearl_dive(ip, goal):
    throw = (3 @ ip.d6.map(lambda face: ip.Vector([int(face >= 5), int(face == 1)]))).filter(any, depth="inf")

    @cache
    def dive(pearls, sharks):
        if sharks >= 3:
            return 0
        if pearls >= goal or (sharks == 2 and pearls >= 4):
            return pearls
        return throw.map(lambda found, met: dive(pearls + found, sharks + met), star=True)

    return dive(0, 0)


def dyce_pearl_dive(dy, goal):
    throw, again = sum_pairs(dy, dy.H(6).apply(lambda face: (face >= 5, face == 1)), 3), dy.H({})

    @cache
    def dive(pearls, sharks):
        if sharks >= 3:
            return 0
        if pearls >= goal or (sharks == 2 and pearls >= 4):
            return pearls
        return mix(dy, throw, lambda got: dive(pearls + got[0], sharks + got[1]) if any(got) else again)

    return dive(0, 0)


def icepool_oil_flask(ip, sides):
    def uses(size):
        return (ip.d(size // 2) > 1).explode([True], depth=10 * size) + 1

    return sum(uses(size) for size in range(4, sides + 1, 2))


def dyce_oil_flask(dy, sides):
    @cache
    def shrinks(size):
        return dy.H(size // 2).eq(1)

    def use(state):
        size, uses = state
        return state if size < 4 else shrinks(size).apply(lambda shrunk: (size - 2 * shrunk, uses + 1))

    state = dy.H({(sides, 0): 1})
    for _ in range(130):
        state = mix(dy, state, use)
    return state.apply(lambda end: end[1])


def icepool_fraying_nerve(ip, shocks, nerve):
    panic = (ip.d100 <= 60).if_else(ip.d4, 0)
    slight, heavy = ip.d2 - 1, ip.d6.map(lambda loss: loss + panic if loss >= 5 else loss).simplify()

    @cache
    def shock(now):
        return (now - (ip.d100 <= now).if_else(slight, heavy)).clip(0, None)

    return ip.Die([nerve]).map(shock, star=False, repeat=shocks)


def dyce_fraying_nerve(dy, shocks, nerve):
    d100 = dy.H(100)
    panic = mix(dy, d100.le(60), lambda panics: dy.H(4) if panics else 0)
    slight, heavy = dy.H(2) - 1, mix(dy, dy.H(6), lambda loss: panic + loss if loss >= 5 else loss).lowest_terms()

    @cache
    def shock(now):
        return mix(dy, d100.le(now), lambda held: slight if held else heavy).apply(lambda loss: max(0, now - loss))

    state = dy.H({nerve: 1})
    for _ in range(shocks):
        state = mix(dy, state, shock)
    return state


SLIDES = {4: 17, 11: 29, 23: 8, 31: 44, 38: 20, 47: 56, 52: 33, 58: 41}


def climb(square, roll):
    landing = 60 - abs(60 - square - roll)
    return 60 if square == 60 else SLIDES.get(landing, landing)


def icepool_summit_race(ip, turns):
    @cache
    def turn(square):
        return ip.map(climb, square, ip.d6)

    return ip.Die([0]).map(turn, star=False, repeat=turns)


def dyce_summit_race(dy, turns):
    d6, square = dy.H(6), dy.H({0: 1})
    for _ in range(turns):
        square = square.apply(climb, d6)
    return square


def harvest(roll):
    return [5, 6, 6, 10].count(roll), [4, 8, 10].count(roll), roll == 7


def homestead_turn(state, crop):
    grain, timber, houses = state
    share = 2 if crop[2] and grain + timber > 7 else 1
    grain, timber = grain // share + crop[0], timber // share + crop[1]
    return (grain - 3, timber - 2, houses + 1) if grain >= 3 and timber >= 2 else (grain, timber, houses)


def icepool_homestead(ip, turns):
    return ip.map(homestead_turn, (0, 0, 0), (2 @ ip.d6).map(harvest), star=False, repeat=turns).marginals[2]


def dyce_homestead(dy, turns):
    crop, state = (2 @ dy.H(6)).apply(harvest), dy.H({(0, 0, 0): 1})
    for _ in range(turns):
        state = state.apply(homestead_turn, crop)
    return state.apply(lambda end: end[2])


UNTUNED = [
    Case(
        "knife_flurry(4, 8, 17)",
        lambda ip: icepool_knife_flurry(ip, 4, 8, 17),
        lambda dy: dyce_knife_flurry(dy, 4, 8, 17),
    ),
    Case(
        "three_thrusts(bonus, guard)",
        lambda ip: icepool_three_thrusts(ip, range(8, 15, 2), range(17, 27, 3)),
        lambda dy: dyce_three_thrusts(dy, range(8, 15, 2), range(17, 27, 3)),
        sweep={"bonus": range(8, 15, 2), "guard": range(17, 27, 3)},
    ),
    Case("firestorm(8)", lambda ip: icepool_firestorm(ip, 8), lambda dy: dyce_firestorm(dy, 8)),
    Case("fusillade(30)", lambda ip: icepool_fusillade(ip, 30), lambda dy: dyce_fusillade(dy, 30)),
    Case(
        "spear_cast(skill)",
        lambda ip: icepool_spear_cast(ip, range(25, 101, 5)),
        lambda dy: dyce_spear_cast(dy, range(25, 101, 5)),
        sweep={"skill": range(25, 101, 5)},
    ),
    Case(
        "giant_felled(12, 200)", lambda ip: icepool_giant_felled(ip, 12, 200), lambda dy: dyce_giant_felled(dy, 12, 200)
    ),
    Case(
        "thirsty_test(7, 3, 5)", lambda ip: icepool_thirsty_test(ip, 7, 3, 5), lambda dy: dyce_thirsty_test(dy, 7, 3, 5)
    ),
    Case("break_in(18, 7)", lambda ip: icepool_break_in(ip, 18, 7), lambda dy: dyce_break_in(dy, 18, 7)),
    swept("cut_roll(rating, cut)", icepool_cut_roll, dyce_cut_roll, rating=range(4, 9), cut=range(3)),
    Case("best_match(10)", lambda ip: icepool_best_match(ip, 10), lambda dy: dyce_best_match(dy, 10)),
    Case("tavern_throw()", lambda ip: icepool_tavern_throw(ip), lambda dy: dyce_tavern_throw(dy)),
    Case("rune_chain(4, 4, 4)", lambda ip: icepool_rune_chain(ip, 4, 4, 4), lambda dy: dyce_rune_chain(dy, 4, 4, 4)),
    Case("wild_casting(7)", lambda ip: icepool_wild_casting(ip, 7), lambda dy: dyce_wild_casting(dy, 7)),
    Case("symbol_check(5, 4)", lambda ip: icepool_symbol_check(ip, 5, 4), lambda dy: dyce_symbol_check(dy, 5, 4)),
    Case(
        "court_poise(9, 4, 35)",
        lambda ip: icepool_court_poise(ip, 9, 4, 35),
        lambda dy: dyce_court_poise(dy, 9, 4, 35),
        tolerance=1e-8,
    ),
    Case(
        "pulp_test(rank, shift)",
        lambda ip: icepool_pulp_test(ip, range(1, 6), range(-4, 5)),
        lambda dy: dyce_pulp_test(dy, range(1, 6), range(-4, 5)),
        sweep={"rank": range(1, 6), "shift": range(-4, 5)},
        tolerance=1e-8,
    ),
    Case("ensemble_roll()", lambda ip: icepool_ensemble_roll(ip), lambda dy: dyce_ensemble_roll(dy)),
    Case(
        "pushed_roll(5, 3, 2, 2)",
        lambda ip: icepool_pushed_roll(ip, 5, 3, 2, 2),
        lambda dy: dyce_pushed_roll(dy, 5, 3, 2, 2),
    ),
    Case("chase_a_set(8, 3)", lambda ip: icepool_chase_a_set(ip, 8, 3), lambda dy: dyce_chase_a_set(dy, 8, 3)),
    Case("rolled_worth()", lambda ip: icepool_rolled_worth(ip), lambda dy: dyce_rolled_worth(dy)),
    Case("honed_bolt(10, 4)", lambda ip: icepool_honed_bolt(ip, 10, 4), lambda dy: dyce_honed_bolt(dy, 10, 4)),
    Case(
        "moon_pool(rating)",
        lambda ip: icepool_moon_pool(ip, range(1, 13)),
        lambda dy: dyce_moon_pool(dy, range(1, 13)),
        sweep={"rating": range(1, 13)},
        tolerance=1e-8,
    ),
    Case(
        "boarding_action(6, 5)", lambda ip: icepool_boarding_action(ip, 6, 5), lambda dy: dyce_boarding_action(dy, 6, 5)
    ),
    Case(
        "crossfire(4, 14, 2, 12)",
        lambda ip: icepool_crossfire(ip, 4, 14, 2, 12),
        lambda dy: dyce_crossfire(dy, 4, 14, 2, 12),
    ),
    Case(
        "battle_of_wits(ours, theirs)",
        lambda ip: icepool_battle_of_wits(ip, range(2, 10)),
        lambda dy: dyce_battle_of_wits(dy, range(2, 10)),
        sweep={"ours": range(2, 10), "theirs": range(2, 10)},
    ),
    swept(
        "sworn_quest(12, stat)",
        lambda ip, stat: icepool_sworn_quest(ip, 12, stat),
        lambda dy, stat: dyce_sworn_quest(dy, 12, stat),
        stat=range(1, 6),
    ),
    Case("barrow_field(4)", lambda ip: icepool_barrow_field(ip, 4), lambda dy: dyce_barrow_field(dy, 4)),
    Case("voyage(30)", lambda ip: icepool_voyage(ip, 30), lambda dy: dyce_voyage(dy, 30)),
    Case("service(7)", lambda ip: icepool_service(ip, 7), lambda dy: dyce_service(dy, 7)),
    Case("siege(30, 25)", lambda ip: icepool_siege(ip, 30, 25), lambda dy: dyce_siege(dy, 30, 25)),
    Case("bridge_duel(52, 59)", lambda ip: icepool_bridge_duel(ip, 52, 59), lambda dy: dyce_bridge_duel(dy, 52, 59)),
    Case("fencing_bout(15)", lambda ip: icepool_fencing_bout(ip, 15), lambda dy: dyce_fencing_bout(dy, 15)),
    Case(
        "rooftop_chase(4, 10)",
        lambda ip: icepool_rooftop_chase(ip, 4, 10),
        lambda dy: dyce_rooftop_chase(dy, 4, 10),
        tolerance=1e-8,
    ),
    Case(
        "firing_lines(20, 12, 6)",
        lambda ip: icepool_firing_lines(ip, 20, 12, 6),
        lambda dy: dyce_firing_lines(dy, 20, 12, 6),
    ),
    swept("greedy_turn(goal)", icepool_greedy_turn, dyce_greedy_turn, goal=range(10, 51, 5)),
    Case("pearl_dive(13)", lambda ip: icepool_pearl_dive(ip, 13), lambda dy: dyce_pearl_dive(dy, 13)),
    Case("oil_flask(12)", lambda ip: icepool_oil_flask(ip, 12), lambda dy: dyce_oil_flask(dy, 12), tolerance=1e-8),
    Case(
        "fraying_nerve(20, 60)", lambda ip: icepool_fraying_nerve(ip, 20, 60), lambda dy: dyce_fraying_nerve(dy, 20, 60)
    ),
    Case("summit_race(40)", lambda ip: icepool_summit_race(ip, 40), lambda dy: dyce_summit_race(dy, 40)),
    Case("homestead(24)", lambda ip: icepool_homestead(ip, 24), lambda dy: dyce_homestead(dy, 24)),
]
