"""A sample like that in `untuned.py`, whose slowest cases the engine has been tuned for."""

# ruff: noqa: B023 (each lambda is called before its loop moves on)

from operator import add, sub

from cases import Case


def icepool_ability_total(ip, scores):
    return scores @ ip.d6.reroll([1], depth=1).highest(4, 3)


def icepool_strike(ip, bonus, armour, weapon=None, extra=3, die=None):
    weapon = ip.d8 if weapon is None else weapon
    die = ip.d20 if die is None else die
    hit = weapon + extra
    critical = hit + weapon

    def damage(natural, bonus):
        if natural == 20:
            return critical
        return hit if natural > 1 and natural + bonus >= armour else 0

    return ip.map(damage, die, bonus)


def icepool_onslaught(ip, rounds, armour):
    weapon = 2 @ ip.d6.reroll([1, 2], depth=1)
    attack = icepool_strike(ip, 7 + ip.d4, armour, weapon, die=ip.d20.highest(2))
    return (2 * rounds) @ attack.simplify()


def icepool_night_pool(ip, size, difficulty):
    die = ip.d10.map(lambda face: ip.Vector(((face >= difficulty) + (face == 10), int(face == 1))))
    return (size @ die).map(lambda hits, ones: -1 if hits == 0 and ones > 0 else max(0, hits - ones), star=True)


def icepool_wild_trait(ip, sides, target):
    # Five explosions already pass the last raise.
    best = ip.highest(ip.d(sides).explode(depth=5), ip.d6.explode(depth=5))
    return best.map(lambda total: 0 if total < target else min(4, 1 + (total - target) // 4))


def icepool_roll_and_keep(ip, rolled, kept):
    return ip.d10.explode(depth=9).highest(rolled, kept)


def icepool_invasion(ip, attackers, defenders):
    def throw(attack, defence):
        pairs = min(attack, defence)
        return ip.d6.pool(attack).highest(pairs).sort_pair(">", ip.d6.pool(defence).highest(pairs)).size()

    throws = {(attack, defence): throw(attack, defence) for attack in (1, 2, 3) for defence in (1, 2)}

    def step(a, d):
        if a == 0 or d == 0:
            return a, d
        attack, defence = min(3, a), min(2, d)
        return throws[attack, defence].map(lambda wins: (a - (min(attack, defence) - wins), d - wins))

    return ip.Die([(attackers, defenders)]).map(step, star=True, repeat=attackers + defenders).marginals[0]


def icepool_heist_action(ip, rating):
    die = ip.d6.map({1: 0, 2: 0, 3: 0, 4: 1, 5: 1, 6: 2})
    if rating == 0:
        return die.lowest(2)
    return die.pool(rating).highest(2).expand().map(lambda top: 3 if top == (2, 2) else top[-1], star=False)


def icepool_two_clocks(ip, rating, progress, danger):
    ticks = icepool_heist_action(ip, rating).map({3: (3, 0), 2: (2, 0), 1: (1, 1), 0: (0, 2)})

    def step(p, d):
        if p <= 0 or d <= 0:
            return p, d
        return ticks.map(lambda gain, risk: (p - gain, d - risk), star=True)

    return ip.Die([(progress, danger)]).map(step, star=True, repeat=progress + danger).marginals[0] <= 0


def icepool_tavern_hand(ip):
    def score(roll):
        counts = [roll.count(face) for face in range(1, 7)]
        alike = max(counts)
        run = current = 0
        for count in counts:
            current = current + 1 if count else 0
            run = max(run, current)
        if alike == 5:
            return 50
        if run >= 4:
            return 40 if run == 5 else 30
        if alike == 3 and 2 in counts:
            return 25
        return sum(roll) if alike >= 3 else 0

    return ip.d6.pool(5).expand().map(score, star=False)


def icepool_widest_set(ip, size):
    best = ip.d10.pool(size).largest_count_and_outcome()
    return best.map(lambda width, height: (width, height) if width >= 2 else (0, 0), star=True)


def icepool_street_shot(ip, attack, defence, limit):
    roll = attack @ ip.d6.map(lambda face: ip.Vector((int(face >= 5), int(face == 1))))
    shot = roll.map(lambda hits, ones: (min(limit, hits), ones * 2 > attack), star=True)
    dodge = defence @ (ip.d6 >= 5)
    return ip.map(lambda ours, dodged: (max(0, ours[0] - dodged), ours[1]), shot, dodge, star=False)


def icepool_last_breath(ip, passed, failed):
    save = ip.d20.map(lambda roll: (0, 0, 1) if roll == 20 else (1, 0, 0) if roll >= 10 else (0, 1 + (roll == 1), 0))

    def step(p, f, awake):
        if awake or p >= 3 or f >= 3:
            return p, f, awake
        return save.map(lambda good, bad, up: (p + good, f + bad, up), star=True)

    end = ip.Die([(passed, failed, 0)]).map(step, star=True, repeat=5)
    return end.map(lambda p, f, awake: 2 if awake else 0 if f >= 3 else 1, star=True)


def icepool_sworn_move(ip, stat):
    def result(score, challenge):
        low, high = challenge
        return (score > low) + (score > high), low == high

    return ip.map(result, (ip.d6 + stat).clip(None, 10), ip.d10.pool(2), star=False)


def icepool_trait_pool(ip):
    class Traits(ip.MultisetEvaluator):
        def initial_state(self, order, outcomes, *sizes):
            if order != ip.Order.Descending:
                raise ip.UnsupportedOrder()
            return 0, 2, 0

        def next_state(self, state, order, outcome, count):
            total, left, hitches = state
            if outcome == 1:
                return total, 0, count
            taken = min(left, count)
            return total + outcome * taken, left - taken, hitches

        def final_outcome(self, state, order, outcomes, *sizes):
            return state[0], state[2]

    return Traits().evaluate(ip.Pool([ip.d(sides) for sides in (4, 6, 6, 8, 8, 10, 12)]))


def icepool_volley(ip, shots, skill, wound, save):
    through = (ip.d6.reroll([1], depth=1) >= skill) & (ip.d6 >= wound) & (ip.d6 < save)
    return shots @ through.if_else(ip.d3, 0).simplify()


def icepool_pushed_roll(ip, size, needed):
    die = ip.d6.map(lambda face: ip.Vector((int(face == 6), int(face == 1))))

    def push(first):
        sixes, ones = first
        if sixes >= needed:
            return ip.Vector((sixes, 0))
        left = size - sixes - ones
        return left @ die + first if left else first

    return (size @ die).map(push, star=False).map(tuple, star=False)


def icepool_success_level(ip, skill):
    return ip.d100.map(lambda roll: 4 if roll == 1 else (roll <= skill // 5) + (roll <= skill // 2) + (roll <= skill))


def icepool_percentile_contest(ip, mine_values, their_values):
    levels = {skill: icepool_success_level(ip, skill) for skill in {*mine_values, *their_values}}
    return [
        ip.map(lambda a, b: a > b or (a == b and a > 0 and mine > theirs), levels[mine], levels[theirs])
        for mine in mine_values
        for theirs in their_values
    ]


def icepool_sword_duel(ip, hero, ogre):
    ours = icepool_strike(ip, 5, 12)
    theirs = icepool_strike(ip, 4, 16, 2 @ ip.d6, 2)
    blows = ip.tupleize(ours, theirs).reroll([(0, 0)], depth="inf")
    seen = {}  # Lasts for this call only.

    def fight(h, o):
        if (h, o) not in seen:
            wins = blows.map(lambda a, b: True if a >= o else False if b >= h else fight(h - b, o - a), star=True)
            seen[h, o] = wins.simplify()
        return seen[h, o]

    return fight(hero, ogre)


def icepool_hoard(ip, chests):
    rows = [5 @ ip.d6, (4 @ ip.d6) * 2, (3 @ ip.d6) * 5, (2 @ ip.d6) * 10, ip.d6 * 25]
    return chests @ ip.Die(rows, times=[30, 30, 20, 15, 5]).simplify()


def icepool_rune_chain(ip, size):
    class Runes(ip.MultisetEvaluator):
        def initial_state(self, order, outcomes, *sizes):
            return 9, 0, 0, 0, False

        def next_state(self, state, order, outcome, count):
            low, high, run, best, backfire = state
            if count:
                low, high = min(low, outcome), max(high, outcome)
            if backfire or count >= 4:
                return 0, high, 0, 0, True
            run = run + 1 if count else 0
            return low, high, run, max(best, run), False

        def final_outcome(self, state, order, outcomes, *sizes):
            low, high, _, best, backfire = state
            return -high if backfire else best * low

    return Runes().evaluate(ip.d8.pool(size))


def icepool_tide_reading(ip, size):
    keep = [0] * size
    keep[0] = keep[-1] = keep[size - (size + 1) // 2] = 1
    return ip.d12.pool(size)[keep].expand().map(lambda low, middle, high: (high - low, middle), star=True)


def icepool_broadside(ip, frigates, galleons):
    return ip.Pool({ip.d8: frigates, ip.d12: 2}).highest(5).sum() - ip.d10.highest(galleons, 4)


def icepool_granary(ip, seasons, fields):
    crop = fields @ ip.d4
    season = ip.Die([0, 1, 1, 2, 2, 2, 3, 5]).map(lambda weather: crop + weather * fields if weather else -ip.d6)
    return (seasons @ (season - 10)).clip(0, None)


def icepool_lamp_watches(ip, sides):
    # Each size of die lasts until its first 1 or 2.
    return sum((ip.d(size) > 2).simplify().explode([True], depth=10 * size) + 1 for size in range(4, sides + 1, 2))


def icepool_rooftop_chase(ip, distance, lead):
    moves = ip.tupleize(ip.d6.highest(2), ip.d8)
    seen = {}  # Lasts for this call only.

    def chase(left, gap):
        if gap <= 0 or left <= 0:
            return gap > 0
        if (left, gap) not in seen:
            escapes = moves.map(lambda run, guard: chase(left - run, min(10, gap + run - guard)), star=True)
            seen[left, gap] = escapes.simplify()
        return seen[left, gap]

    return chase(distance, lead)


def icepool_forge(ip, sizes, heats):
    @ip.multiset_function
    def read(roll, *, heat):
        return roll.highest(3).sum(), roll.keep_outcomes(range(1, heat + 1)).size()

    return [
        read(ip.d6.pool(size), heat=heat).map(lambda best, cracks: max(0, best + heat - 2 * cracks), star=True)
        for size in sizes
        for heat in heats
    ]


def icepool_lone_voices(ip, size):
    return ip.d10.pool(size).keep_counts("==", 1).sum()


def icepool_breach(ip, attacks, wards):
    walls = [ip.d10.highest(ward) for ward in wards]
    return [wall.map(lambda top: attack @ (ip.d12 > top).if_else(1, 0)) for attack in attacks for wall in walls]


def icepool_crooked_cup(ip, loaded, honest):
    crooked = ip.Die([1, 2, 3, 4, 5, 5, 6, 6, 6])
    return ip.Pool([crooked, ip.d6.reroll([1], depth="inf")], times=[loaded, honest]).highest(3).sum()


def icepool_powder_keg(ip, barrels, shield):
    through = (barrels @ ip.d6.explode(depth=11) - shield @ ip.d4).clip(0, None)
    return (ip.d20 + 3 >= 15).if_else(through // 2, through)


def icepool_court_season(ip, visits, charm):
    warm, eager = ip.d6 + 1, 2 @ ip.d6

    def mood(total):
        return 0 if total <= 4 else 1 if total <= 7 else ip.d4 if total <= 10 else warm if total <= 12 else eager

    return visits @ (ip.d6.highest(3, 2) + charm + 2).map(mood)


def icepool_deep_dig(ip, quota):
    dig = ip.d6.pool(4).expand().map(lambda roll: 0 if roll[1] == 1 else roll[2] + roll[3], star=False)

    def step(ore):
        if ore < 0 or ore >= quota:
            return ore
        return dig.map(lambda found: ore + found if found else -1)

    return ip.Die([0]).map(step, repeat=quota).clip(0, None)


def icepool_swarm_rounds(ip, size, rounds_left):
    stays = (ip.d6 >= 3).simplify()
    survivors = {n: n @ stays for n in range(1, size + 1)}

    def step(n, rounds):
        return ip.tupleize(survivors[n], rounds + 1) if n else (n, rounds)

    return ip.Die([(size, 0)]).map(step, star=True, repeat=rounds_left).marginals[1]


def icepool_eclipse(ip, light, shadow, target):
    @ip.multiset_function
    def read(roll):
        return roll.sum(), roll.highest(1).sum()

    sun, moon = read(ip.d6.pool(light)), read(ip.d8.pool(shadow))
    return ip.map(lambda a, b: (a[0] + b[0] >= target, b[1] > a[1]), sun, moon, star=False)


def icepool_tourney(ip, passes, skill, rival):
    def points(margin):
        return 3 if margin >= 6 else 1 if margin > 0 else 0 if margin == 0 else -1 if margin >= -5 else -3

    roll = 3 @ ip.d6
    return passes @ (roll - roll + (skill - rival)).map(points)


def icepool_tug_of_war(ip, mark):
    pull = (5 @ (ip.d6 >= 4) - 7 @ (ip.d6 >= 5)).simplify()
    return ip.Die([0]).map(lambda rope: rope if abs(rope) >= mark else pull + rope, repeat="inf") >= mark


def icepool_brew(ip, size):
    @ip.multiset_function
    def read(roll):
        return roll.highest(size - 2, 1).sum(), roll.largest_count()

    return read(ip.d6.pool(size)).map(lambda strength, alike: (strength, max(0, alike - 2)), star=True)


def icepool_storm_helm(ip, storm):
    # Each die explodes until it alone would give the best result.
    dice = [ip.d(sides).explode(depth=(6 * storm + 10) // sides) for sides in (4, 6, 6, 8)]
    margins = ip.Pool(dice).highest(2).sum() - storm @ ip.d6
    return margins.map(lambda margin: 3 if margin >= 10 else 2 if margin >= 0 else 1 if margin >= -5 else 0)


def icepool_caravan(ip, days, crates, guards):
    raid = (2 @ ip.d6 - guards @ (ip.d6 >= 4)).clip(0, None)
    loss = ip.Die([0, raid, ip.d8.highest(3, 2)], times=[8, 3, 1]).simplify()
    return (crates - days @ loss).clip(0, None)


def dyce_sum(count, die):
    # Adding one die at a time is usually faster than `count @ die`.
    total = die
    for _ in range(count - 1):
        total = total.apply(add, die)
    return total


def dyce_explode(dy, sides, depth):
    # Faster than `explode_n`, with the same result.
    die = total = dy.H(sides)
    for _ in range(depth):
        total = dy.h.aggregate_weighted((total + face if face == sides else face, 1) for face in die)
    return total


def dyce_ability_total(dy, scores):
    d6 = dy.H(6)
    die = d6.apply(lambda first, second: second if first == 1 else first, d6)
    return dyce_sum(scores, (4 @ dy.P(die)).at(slice(-3, None)))


def dyce_strike(dy, bonuses, armours, weapon, extra=3):
    d20, hit = dy.H(20), weapon + extra
    damage = 0, hit, hit + weapon

    def strike(needed):
        kinds = d20.apply(lambda natural: 2 if natural == 20 else int(natural > 1 and natural >= needed))
        return dy.h.aggregate_weighted((damage[kind], count) for kind, count in kinds.items())

    return [strike(armour - bonus) for bonus in bonuses for armour in armours]


def dyce_onslaught(dy, rounds, armour):
    def kind(natural, blessing):
        return 2 if natural == 20 else int(natural > 1 and natural + 7 + blessing >= armour)

    d6 = dy.H(6)
    weapon = 2 @ d6.apply(lambda first, second: second if first <= 2 else first, d6)
    hit = weapon + 3
    damage = 0, hit, hit + weapon
    kinds = (2 @ dy.P(20)).at(-1).apply(kind, dy.H(4))
    attack = dy.h.aggregate_weighted((damage[kind], count) for kind, count in kinds.items())
    return dyce_sum(2 * rounds, attack.lowest_terms())


def dyce_night_pool(dy, size, difficulty):
    def result(total):
        hits, ones = divmod(total, base)
        return -1 if hits == 0 and ones > 0 else max(0, hits - ones)

    base = size + 1  # Hits and ones are two digits of one sum.
    die = dy.H(10).apply(lambda face: ((face >= difficulty) + (face == 10)) * base + (face == 1))
    return dyce_sum(size, die).apply(result)


def dyce_wild_trait(dy, sizes, targets):
    def result(total, target):
        return 0 if total < target else min(4, 1 + (total - target) // 4)

    # Five explosions already pass the last raise.
    wild = dyce_explode(dy, 6, 5)
    bests = [dyce_explode(dy, sides, 5).apply(max, wild) for sides in sizes]
    return [best.apply(result, target) for best in bests for target in targets]


def dyce_roll_and_keep(dy, rolled, kept):
    def step(state, face, count):
        total, left = state
        return (total + face * count, left - count) if count < left else (total + face * left, 0)

    pool = rolled @ dy.P(dyce_explode(dy, 10, 9))
    return pool.survey(
        accumulate=step, initial=(0, kept), order=dy.p.survey_outcome_order_descending, settle=lambda state: state[0]
    )


def dyce_invasion(dy, attackers, defenders):
    def throw(attack, defence):
        pairs = min(attack, defence)
        red, white = (dy.H.from_counts((n @ dy.P(6)).rolls_with_counts(slice(-pairs, None))) for n in (attack, defence))
        return red.apply(
            lambda ours, theirs: sum(a > d for a, d in zip(ours, theirs, strict=True)), white
        ).lowest_terms()

    throws = {(attack, defence): throw(attack, defence) for attack in (1, 2, 3) for defence in (1, 2)}

    def step(a, d):
        if a == 0 or d == 0:
            return a, d
        attack, defence = min(3, a), min(2, d)
        return throws[attack, defence].apply(lambda wins: (a - (min(attack, defence) - wins), d - wins))

    armies = dy.H([(attackers, defenders)])
    while any(a and d for a, d in armies):
        armies = dy.h.aggregate_weighted((step(*state), count) for state, count in armies.items())
    return armies.apply(lambda state: state[0])


def dyce_heist_action(dy, rating):
    die = best = dy.H([0, 0, 0, 1, 1, 2])
    if rating == 0:
        return die.apply(min, die)
    for _ in range(rating - 1):
        best = best.apply(lambda top, new: 3 if top == new == 2 else max(top, new), die)
    return best


def dyce_two_clocks(dy, rating, progress, danger):
    def step(state, tick):
        p, d = state
        if p <= 0 or d <= 0:
            return (0, 1) if p <= 0 else (1, 0)
        return p - tick[0], d - tick[1]

    ticks = dyce_heist_action(dy, rating).apply({3: (3, 0), 2: (2, 0), 1: (1, 1), 0: (0, 2)}.get)
    clocks = dy.H([(progress, danger)])
    while any(p > 0 and d > 0 for p, d in clocks):
        clocks = clocks.apply(step, ticks)
    return clocks.apply(lambda state: state[0] <= 0)


def dyce_tavern_hand(dy):
    def step(state, face, count):
        total, alike, paired, best, run, last = state
        run = run + 1 if last == face - 1 else 1
        return total + face * count, max(alike, count), paired or count == 2, max(best, run), run, face

    def score(state):
        total, alike, paired, run, _, _ = state
        if alike == 5:
            return 50
        if run >= 4:
            return 40 if run == 5 else 30
        if alike == 3 and paired:
            return 25
        return total if alike >= 3 else 0

    return (5 @ dy.P(6)).survey(accumulate=step, initial=(0, 0, False, 0, 0, 0), order=sorted, settle=score)


def dyce_widest_set(dy, size):
    def step(best, face, count):
        return (count, face) if count >= 2 and count >= best[0] else best

    return (size @ dy.P(10)).survey(accumulate=step, initial=(0, 0), order=sorted)


def dyce_street_shot(dy, attack, defence, limit):
    def step(state, kind, count):
        hits, glitch = state
        return (min(limit, count), glitch) if kind == 1 else (hits, count * 2 > attack) if kind == -1 else state

    die = dy.H(6).apply(lambda face: (face >= 5) - (face == 1))
    shot = (attack @ dy.P(die)).survey(accumulate=step, initial=(0, False), order=sorted)
    dodge = defence @ dy.H(6).ge(5)
    return shot.apply(lambda ours, dodged: (max(0, ours[0] - dodged), ours[1]), dodge)


def dyce_last_breath(dy, passed, failed):
    def step(state, roll):
        p, f, awake = state
        if awake or p >= 3 or f >= 3:
            return state
        return p + roll[0], f + roll[1], roll[2]

    d20 = dy.H(20)
    save = d20.apply(lambda roll: (0, 0, 1) if roll == 20 else (1, 0, 0) if roll >= 10 else (0, 1 + (roll == 1), 0))
    end = dy.H([(passed, failed, 0)])
    for _ in range(5):
        end = end.apply(step, save)
    return end.apply(lambda state: 2 if state[2] else 0 if state[1] >= 3 else 1)


def dyce_sworn_move(dy, stat):
    def result(score, challenge):
        low, high = challenge
        return (score > low) + (score > high), low == high

    d10 = dy.H(10)
    challenges = d10.apply(lambda a, b: (a, b) if a < b else (b, a), d10)
    return dy.H(6).apply(lambda face: min(10, face + stat)).apply(result, challenges)


def dyce_trait_pool(dy):
    def step(state, face):
        high, low, hitches = state
        if face == 1:
            return high, low, hitches + 1
        return (face, high, hitches) if face > high else (high, face, hitches) if face > low else state

    roll = dy.H([(0, 0, 0)])
    for sides in (4, 6, 6, 8, 8, 10, 12):
        roll = roll.apply(step, dy.H(sides))
    return roll.apply(lambda state: (state[0] + state[1], state[2]))


def dyce_volley(dy, shots, skill, wound, save):
    d6 = dy.H(6)
    hit = d6.apply(lambda first, second: (second if first == 1 else first) >= skill, d6)
    through = hit & d6.ge(wound) & d6.lt(save)
    return shots @ (through * dy.H(3)).lowest_terms()


def dyce_pushed_roll(dy, size, needed):
    def push(first):
        sixes, ones = divmod(first, base)
        if sixes >= needed:
            return sixes * base
        return rolls[size - sixes - ones] + first

    base = size + 1  # Sixes and ones are two digits of one sum.
    die = dy.H(6).apply(lambda face: (face == 6) * base + (face == 1))
    rolls = [dy.H([0])]
    for _ in range(size):
        rolls.append(rolls[-1].apply(add, die))
    return dy.h.aggregate_weighted((push(first), count) for first, count in rolls[size].items()).apply(divmod, base)


def dyce_percentile_contest(dy, mine_values, their_values):
    def level(roll, skill):
        return 4 if roll == 1 else (roll <= skill // 5) + (roll <= skill // 2) + (roll <= skill)

    d100 = dy.H(100)
    levels = {skill: d100.apply(level, skill) for skill in {*mine_values, *their_values}}
    return [
        levels[mine].apply(lambda a, b: a > b or (a == b and a > 0 and mine > theirs), levels[theirs])
        for mine in mine_values
        for theirs in their_values
    ]


def dyce_sword_duel(dy, hero, ogre):
    (ours,) = dyce_strike(dy, [5], [12], dy.H(8))
    (theirs,) = dyce_strike(dy, [4], [16], 2 @ dy.H(6), 2)
    rounds = ours.apply(lambda a, b: (a, b), theirs)
    blows = dy.H({blow: count for blow, count in rounds.items() if blow != (0, 0)}).lowest_terms()
    seen = {(0, 1): False, (1, 0): True}  # Lasts for this call only.

    def fight(state):
        if state not in seen:
            h, o = state
            after = blows.apply(lambda b: (1, 0) if b[0] >= o else (0, 1) if b[1] >= h else (h - b[1], o - b[0]))
            seen[state] = dy.h.aggregate_weighted((fight(left), count) for left, count in after.items())
        return seen[state]

    return fight((hero, ogre))


def dyce_hoard(dy, chests):
    d6 = dy.H(6)
    rows = [5 @ d6, (4 @ d6) * 2, (3 @ d6) * 5, (2 @ d6) * 10, d6 * 25]
    return dyce_sum(chests, dy.h.aggregate_weighted(zip(rows, [30, 30, 20, 15, 5], strict=True)).lowest_terms())


def dyce_rune_chain(dy, size):
    def step(state, face, count):
        low, high, run, best, backfire = state
        if backfire or count >= 4:
            return 0, face, 0, 0, True
        run = run + 1 if high == face - 1 else 1
        return low or face, face, run, max(best, run), False

    def power(state):
        low, high, _, best, backfire = state
        return -high if backfire else best * low

    return (size @ dy.P(8)).survey(accumulate=step, initial=(0, 0, 0, 0, False), order=sorted, settle=power)


def dyce_tide_reading(dy, size):
    def step(state, face, count):
        low, middle, seen = state
        low, seen = low or face, seen + count
        middle = middle or (face if seen > size // 2 else 0)
        return (face - low, middle) if seen == size else (low, middle, seen)

    return (size @ dy.P(12)).survey(accumulate=step, initial=(0, 0, 0), order=sorted)


def dyce_broadside(dy, frigates, galleons):
    def keep(top, face):
        return tuple(sorted((*top[1:], face))) if face > top[0] else top

    d12 = dy.H(12)
    ours = dy.H.from_counts((frigates @ dy.P(8)).rolls_with_counts(slice(-5, None))).apply(keep, d12)
    ours = ours.apply(lambda top, face: sum(top) + max(0, face - top[0]), d12)
    return ours - (galleons @ dy.P(10)).at(slice(-4, None))


def dyce_granary(dy, seasons, fields):
    crop = fields @ dy.H(4)
    season = dy.h.aggregate_weighted(
        (crop + weather * fields if weather else -dy.H(6), count)
        for weather, count in dy.H([0, 1, 1, 2, 2, 2, 3, 5]).items()
    )
    return dyce_sum(seasons, season - 10).apply(max, 0)


def dyce_lamp_watches(dy, sides):
    # Each size of die lasts until its first 1 or 2.
    total = dy.H([0])
    for size in range(4, sides + 1, 2):
        lasts = dy.H(size).gt(2).lowest_terms()
        watches = dy.H([1])
        for _ in range(10 * size + 1):
            watches = lasts.apply(lambda lit, rest: rest + 1 if lit else 1, watches)
        total = total.apply(add, watches)
    return total


def dyce_rooftop_chase(dy, distance, lead):
    moves = (2 @ dy.P(6)).at(-1).apply(lambda run, guard: (run, guard), dy.H(8))
    seen = {}  # Lasts for this call only.

    def chase(left, gap):
        if gap <= 0 or left <= 0:
            return gap > 0
        if (left, gap) not in seen:
            seen[left, gap] = dy.h.aggregate_weighted(
                (chase(left - run, min(10, gap + run - guard)), count) for (run, guard), count in moves.items()
            ).lowest_terms()
        return seen[left, gap]

    return chase(distance, lead)


def dyce_forge(dy, sizes, heats):
    def blade(size, heat):
        def step(state, face, count):
            total, left = state
            taken = count if count < left else left
            return total + face * taken - (2 * count if face <= heat else 0), left - taken

        return (size @ d6).survey(accumulate=step, initial=(heat, 3), order=down, settle=lambda state: max(0, state[0]))

    d6, down = dy.P(6), dy.p.survey_outcome_order_descending
    return [blade(size, heat) for size in sizes for heat in heats]


def dyce_lone_voices(dy, size):
    def step(total, face, count):
        return total + face if count == 1 else total

    return (size @ dy.P(10)).survey(accumulate=step, initial=0, order=sorted)


def dyce_breach(dy, attacks, wards):
    d12 = dy.H(12)
    walls = [(ward @ dy.P(10)).at(-1) for ward in wards]
    beats = {top: d12.apply(lambda face: int(face > top)) for top in range(1, 11)}
    results = []
    for attack in attacks:
        wounds = {top: attack @ die for top, die in beats.items()}
        results += [dy.h.aggregate_weighted((wounds[top], count) for top, count in wall.items()) for wall in walls]
    return results


def dyce_crooked_cup(dy, loaded, honest):
    crooked, fair = dy.H([1, 2, 3, 4, 5, 5, 6, 6, 6]), dy.H(range(2, 7))
    return dy.P(loaded @ dy.P(crooked), honest @ dy.P(fair)).at(slice(-3, None))


def dyce_powder_keg(dy, barrels, shield):
    through = dyce_sum(barrels, dyce_explode(dy, 6, 11)).apply(sub, shield @ dy.H(4)).apply(max, 0)
    return through.apply(lambda damage, saved: damage // 2 if saved else damage, (dy.H(20) + 3).ge(15))


def dyce_court_season(dy, visits, charm):
    d4, d6 = dy.H(4), dy.H(6)
    warm, eager = d6 + 1, 2 @ d6

    def mood(total):
        return 0 if total <= 4 else 1 if total <= 7 else d4 if total <= 10 else warm if total <= 12 else eager

    approach = (3 @ dy.P(d6)).at(slice(-2, None))
    return dyce_sum(visits, dy.h.aggregate_weighted((mood(roll + charm + 2), n) for roll, n in approach.items()))


def dyce_deep_dig(dy, quota):
    def step(ore, found):
        return ore if ore < 0 or ore >= quota else ore + found if found else -1

    rolls = (4 @ dy.P(6)).rolls_with_counts(slice(1, None))
    dig = dy.H.from_counts((0 if roll[0] == 1 else roll[1] + roll[2], count) for roll, count in rolls)
    haul = dy.H([0])
    while any(0 <= ore < quota for ore in haul):
        haul = haul.apply(step, dig)
    return haul.apply(max, 0)


def dyce_swarm_rounds(dy, size, rounds_left):
    stays = dy.H(6).ge(3).lowest_terms()
    survivors = [dy.H([0])]
    for _ in range(size):
        survivors.append(survivors[-1].apply(add, stays))
    # A swarm that is gone is kept as minus the rounds it lasted.
    swarm = dy.H([size])
    for rounds in range(rounds_left):
        # The largest swarm goes first, so that the counts are scaled only once.
        swarm = dy.h.aggregate_weighted(
            (survivors[n] if n > 0 else n or -rounds, swarm[n]) for n in sorted(swarm, reverse=True)
        )
    return swarm.apply(lambda n: -n if n < 0 else rounds_left)


def dyce_eclipse(dy, light, shadow, target):
    def read(size, die):
        roll = dy.H([(0, 0)])
        for _ in range(size):
            roll = roll.apply(lambda state, face: (state[0] + face, face if face > state[1] else state[1]), die)
        return roll

    return read(light, dy.H(6)).apply(lambda a, b: (a[0] + b[0] >= target, b[1] > a[1]), read(shadow, dy.H(8)))


def dyce_tourney(dy, passes, skill, rival):
    def points(margin):
        return 3 if margin >= 6 else 1 if margin > 0 else 0 if margin == 0 else -1 if margin >= -5 else -3

    roll = 3 @ dy.H(6)
    return dyce_sum(passes, (roll.apply(sub, roll) + (skill - rival)).apply(points))


def dyce_tug_of_war(dy, mark):
    d6 = dy.H(6)
    pull = (5 @ d6.ge(4) - 7 @ d6.ge(5)).lowest_terms()
    moves = {rope: pull.apply(lambda by: max(-mark, min(mark, rope + by))) for rope in range(1 - mark, mark)}
    # dyce has no endless repeat, so remove each position in turn, rerolling the moves that come back to it.
    for rope in [*range(1 - mark, 0), *range(mark - 1, -1, -1)]:
        onward = dy.H({end: count for end, count in moves.pop(rope).items() if end != rope}).lowest_terms()
        for start, move in moves.items():
            if rope in move:
                moves[start] = dy.h.aggregate_weighted((onward if end == rope else end, n) for end, n in move.items())
    return onward.ge(mark)


def dyce_brew(dy, size):
    def step(state, face, count):
        total, seen, alike = state
        kept = count - (seen == 0) - (seen + count == size)
        return total + face * kept, seen + count, count if count > alike else alike

    return (size @ dy.P(6)).survey(
        accumulate=step, initial=(0, 0, 2), order=sorted, settle=lambda state: (state[0], state[2] - 2)
    )


def dyce_storm_helm(dy, storm):
    def keep(top, face):
        return (face, top[0]) if face > top[0] else (top[0], face) if face > top[1] else top

    best = dy.H([(0, 0)])
    for sides in (4, 6, 6, 8):
        # Each die explodes until it alone would give the best result.
        best = best.apply(keep, dyce_explode(dy, sides, (6 * storm + 10) // sides))
    margins = best.apply(sum).apply(sub, storm @ dy.H(6))
    return margins.apply(lambda margin: 3 if margin >= 10 else 2 if margin >= 0 else 1 if margin >= -5 else 0)


def dyce_caravan(dy, days, crates, guards):
    d6 = dy.H(6)
    raid = (2 @ d6 - guards @ d6.ge(4)).apply(max, 0)
    loss = dy.h.aggregate_weighted([(0, 8), (raid, 3), ((3 @ dy.P(8)).at(slice(-2, None)), 1)]).lowest_terms()
    left = dy.H([crates])
    for _ in range(days):
        left = left.apply(lambda held, lost: held - lost if held > lost else 0, loss)
    return left


TUNED = [
    Case("ability_total(6)", lambda ip: icepool_ability_total(ip, 6), lambda dy: dyce_ability_total(dy, 6)),
    Case(
        "strike(bonus, armour)",
        lambda ip: [icepool_strike(ip, bonus, armour) for bonus in range(2, 12) for armour in range(10, 23)],
        lambda dy: dyce_strike(dy, range(2, 12), range(10, 23), dy.H(8)),
        sweep={"bonus": range(2, 12), "armour": range(10, 23)},
    ),
    Case("onslaught(10, 17)", lambda ip: icepool_onslaught(ip, 10, 17), lambda dy: dyce_onslaught(dy, 10, 17)),
    Case("night_pool(12, 7)", lambda ip: icepool_night_pool(ip, 12, 7), lambda dy: dyce_night_pool(dy, 12, 7)),
    Case(
        "wild_trait(sides, target)",
        lambda ip: [icepool_wild_trait(ip, sides, target) for sides in range(4, 13, 2) for target in range(4, 9)],
        lambda dy: dyce_wild_trait(dy, range(4, 13, 2), range(4, 9)),
        tolerance=1e-8,
        sweep={"sides": range(4, 13, 2), "target": range(4, 9)},
    ),
    Case(
        "roll_and_keep(10, 5)",
        lambda ip: icepool_roll_and_keep(ip, 10, 5),
        lambda dy: dyce_roll_and_keep(dy, 10, 5),
        tolerance=1e-8,
    ),
    Case("invasion(50, 45)", lambda ip: icepool_invasion(ip, 50, 45), lambda dy: dyce_invasion(dy, 50, 45)),
    Case(
        "heist_action(rating)",
        lambda ip: [icepool_heist_action(ip, rating) for rating in range(7)],
        lambda dy: [dyce_heist_action(dy, rating) for rating in range(7)],
        sweep={"rating": range(7)},
    ),
    Case("two_clocks(2, 8, 6)", lambda ip: icepool_two_clocks(ip, 2, 8, 6), lambda dy: dyce_two_clocks(dy, 2, 8, 6)),
    Case("tavern_hand()", lambda ip: icepool_tavern_hand(ip), lambda dy: dyce_tavern_hand(dy)),
    Case("widest_set(10)", lambda ip: icepool_widest_set(ip, 10), lambda dy: dyce_widest_set(dy, 10)),
    Case(
        "street_shot(18, 12, 7)",
        lambda ip: icepool_street_shot(ip, 18, 12, 7),
        lambda dy: dyce_street_shot(dy, 18, 12, 7),
    ),
    Case("last_breath(0, 0)", lambda ip: icepool_last_breath(ip, 0, 0), lambda dy: dyce_last_breath(dy, 0, 0)),
    Case("sworn_move(2)", lambda ip: icepool_sworn_move(ip, 2), lambda dy: dyce_sworn_move(dy, 2)),
    Case("trait_pool()", lambda ip: icepool_trait_pool(ip), lambda dy: dyce_trait_pool(dy)),
    Case("volley(60, 3, 4, 5)", lambda ip: icepool_volley(ip, 60, 3, 4, 5), lambda dy: dyce_volley(dy, 60, 3, 4, 5)),
    Case("pushed_roll(9, 2)", lambda ip: icepool_pushed_roll(ip, 9, 2), lambda dy: dyce_pushed_roll(dy, 9, 2)),
    Case(
        "percentile_contest(mine, theirs)",
        lambda ip: icepool_percentile_contest(ip, range(20, 91, 10), range(20, 91, 10)),
        lambda dy: dyce_percentile_contest(dy, range(20, 91, 10), range(20, 91, 10)),
        sweep={"mine": range(20, 91, 10), "theirs": range(20, 91, 10)},
    ),
    Case("sword_duel(20, 26)", lambda ip: icepool_sword_duel(ip, 20, 26), lambda dy: dyce_sword_duel(dy, 20, 26)),
    Case("hoard(24)", lambda ip: icepool_hoard(ip, 24), lambda dy: dyce_hoard(dy, 24)),
    Case("rune_chain(9)", lambda ip: icepool_rune_chain(ip, 9), lambda dy: dyce_rune_chain(dy, 9)),
    Case("tide_reading(7)", lambda ip: icepool_tide_reading(ip, 7), lambda dy: dyce_tide_reading(dy, 7)),
    Case("broadside(12, 15)", lambda ip: icepool_broadside(ip, 12, 15), lambda dy: dyce_broadside(dy, 12, 15)),
    Case("granary(24, 3)", lambda ip: icepool_granary(ip, 24, 3), lambda dy: dyce_granary(dy, 24, 3)),
    Case(
        "lamp_watches(10)",
        lambda ip: icepool_lamp_watches(ip, 10),
        lambda dy: dyce_lamp_watches(dy, 10),
        tolerance=1e-8,
    ),
    Case("rooftop_chase(40, 5)", lambda ip: icepool_rooftop_chase(ip, 40, 5), lambda dy: dyce_rooftop_chase(dy, 40, 5)),
    Case(
        "forge(size, heat)",
        lambda ip: icepool_forge(ip, range(3, 11), range(1, 4)),
        lambda dy: dyce_forge(dy, range(3, 11), range(1, 4)),
        sweep={"size": range(3, 11), "heat": range(1, 4)},
    ),
    Case("lone_voices(12)", lambda ip: icepool_lone_voices(ip, 12), lambda dy: dyce_lone_voices(dy, 12)),
    Case(
        "breach(attack, wards)",
        lambda ip: icepool_breach(ip, range(1, 9), range(1, 5)),
        lambda dy: dyce_breach(dy, range(1, 9), range(1, 5)),
        sweep={"attack": range(1, 9), "wards": range(1, 5)},
    ),
    Case("crooked_cup(3, 3)", lambda ip: icepool_crooked_cup(ip, 3, 3), lambda dy: dyce_crooked_cup(dy, 3, 3)),
    Case(
        "powder_keg(24, 8)",
        lambda ip: icepool_powder_keg(ip, 24, 8),
        lambda dy: dyce_powder_keg(dy, 24, 8),
        tolerance=1e-8,
    ),
    Case("court_season(6, 0)", lambda ip: icepool_court_season(ip, 6, 0), lambda dy: dyce_court_season(dy, 6, 0)),
    Case("deep_dig(60)", lambda ip: icepool_deep_dig(ip, 60), lambda dy: dyce_deep_dig(dy, 60)),
    Case("swarm_rounds(30, 12)", lambda ip: icepool_swarm_rounds(ip, 30, 12), lambda dy: dyce_swarm_rounds(dy, 30, 12)),
    Case("eclipse(14, 10, 95)", lambda ip: icepool_eclipse(ip, 14, 10, 95), lambda dy: dyce_eclipse(dy, 14, 10, 95)),
    Case("tourney(7, 3, 2)", lambda ip: icepool_tourney(ip, 7, 3, 2), lambda dy: dyce_tourney(dy, 7, 3, 2)),
    Case("tug_of_war(12)", lambda ip: icepool_tug_of_war(ip, 12), lambda dy: dyce_tug_of_war(dy, 12)),
    Case("brew(14)", lambda ip: icepool_brew(ip, 14), lambda dy: dyce_brew(dy, 14)),
    Case("storm_helm(3)", lambda ip: icepool_storm_helm(ip, 3), lambda dy: dyce_storm_helm(dy, 3), tolerance=1e-8),
    Case("caravan(20, 50, 4)", lambda ip: icepool_caravan(ip, 20, 50, 4), lambda dy: dyce_caravan(dy, 20, 50, 4)),
]
