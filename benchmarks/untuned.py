"""Mechanics that the engine was not tuned for. Once it is, they stop saying how others will fare: write new ones."""

from cases import Case


def mix(dy, h, then):
    """Follow each outcome of a dyce histogram with an outcome or another histogram."""
    return dy.h.aggregate_weighted((then(outcome), count) for outcome, count in h.items())


def add_pairs(a, b):
    return a[0] + b[0], a[1] + b[1]


def sum_pairs(dy, h, n):
    """Add up n rolls of a dyce histogram of pairs."""
    total = dy.H({(0, 0): 1})
    for _ in range(n):
        total = total.apply(add_pairs, h)
    return total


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


def icepool_hero_modifiers(ip, scores):
    return scores @ ((ip.d6.highest(4, 3) - 10) // 2)


def dyce_hero_modifiers(dy, scores):
    return scores @ (((4 @ dy.P(6)).at(slice(1, None)) - 10) // 2)


CAPER_GRADES = (0, 0, 0, 1, 1, 2)


def icepool_caper_roll(ip, rating):
    die = ip.Die(CAPER_GRADES)
    if rating == 0:
        return die.lowest(2)
    if rating == 1:
        return die
    return die.pool(rating).highest(2).expand().map(lambda low, high: 3 if low == 2 else high, star=True)


def dyce_caper_roll(dy, rating):
    die = dy.H(CAPER_GRADES)
    if rating == 0:
        return (2 @ dy.P(die)).at(0)
    if rating == 1:
        return die
    rolls = (rating @ dy.P(die)).rolls_with_counts(slice(-2, None))
    return dy.H.from_counts((3 if low == 2 else high, count) for (low, high), count in rolls)


def icepool_street_test(ip, n, cap):
    die = ip.d6.map(lambda face: ip.Vector((int(face >= 5), int(face == 1))))
    return (n @ die).map(lambda hits, ones: (min(cap, hits), ones * 2 > n), star=True)


def dyce_street_test(dy, n, cap):
    die = dy.H(6).apply(lambda face: (int(face >= 5), int(face == 1)))
    return sum_pairs(dy, die, n).apply(lambda roll: (min(cap, roll[0]), roll[1] * 2 > n))


def thirst_grade(plain, red, need):
    tens = plain[1] + red[1]
    if plain[0] + red[0] + tens // 2 * 2 < need:
        return -1 if red[2] else 0
    if tens < 2:
        return 1
    return 2 if red[1] else 3


def icepool_thirst_check(ip, calm, thirst, need):
    plain = ip.d10.map(lambda face: ip.Vector((int(face >= 6), int(face == 10))))
    red = ip.d10.map(lambda face: ip.Vector((int(face >= 6), int(face == 10), int(face == 1))))
    return ip.map(lambda a, b: thirst_grade(a, b, need), calm @ plain, thirst @ red, star=False)


def dyce_thirst_check(dy, calm, thirst, need):
    plain = sum_pairs(dy, dy.H(10).apply(lambda face: (int(face >= 6), int(face == 10))), calm)

    def step(state, face, count):
        return state[0] + count * (face >= 6), state[1] + count * (face == 10), state[2] or face == 1

    red = survey(dy, thirst @ dy.P(dy.H({1: 1, 2: 4, 6: 4, 10: 1})), step, (0, 0, False))
    return plain.apply(lambda a, b: thirst_grade(a, b, need), red)


def icepool_court_roll(ip, rolled, kept):
    return ip.d10.explode(depth=9).highest(rolled, kept)


def dyce_court_roll(dy, rolled, kept):
    return (rolled @ dy.P(open_ended(dy, 10, 9))).at(slice(-kept, None))


def pulp_steps(best, target):
    return 0 if best < target else min(4, 1 + (best - target) // 4)


def icepool_pulp_trait(ip, sides, target):
    best = ip.highest(ip.d(sides).explode(depth=5), ip.d6.explode(depth=3))
    return best.map(lambda total: pulp_steps(total, target))


def dyce_pulp_trait(dy, sides, target):
    return open_ended(dy, sides, 5).apply(max, open_ended(dy, 6, 3)).apply(pulp_steps, target)


def icepool_border_war(ip, attackers, defenders):
    # Spare defence dice are dropped first, as sort_pair miscounts one die against two.
    clashes = {(a, d): ip.d6.pool(a).sort_pair(">", ip.d6.pool(d).highest(a)).size() for a in (1, 2, 3) for d in (1, 2)}
    done = {}

    def war(a, d):
        if a == 0 or d == 0:
            return a - d
        if (a, d) not in done:
            pairs = min(2, a, d)
            done[a, d] = clashes[min(3, a), min(2, d)].map(lambda wins: war(a - pairs + wins, d - wins))
        return done[a, d]

    return war(attackers, defenders)


def dyce_border_war(dy, attackers, defenders):
    rolls = {n: dy.H.from_counts((n @ dy.P(6)).rolls_with_counts(slice(-2, None))) for n in (1, 2, 3)}

    def won(attack, defence):
        return sum(a > d for a, d in zip(attack[::-1], defence[::-1], strict=False))

    clashes = {(a, d): rolls[a].apply(won, rolls[d]) for a in (1, 2, 3) for d in (1, 2)}
    done = {}

    def war(a, d):
        if a == 0 or d == 0:
            return a - d
        if (a, d) not in done:
            pairs = min(2, a, d)
            done[a, d] = mix(dy, clashes[min(3, a), min(2, d)], lambda wins: war(a - pairs + wins, d - wins))
        return done[a, d]

    return war(attackers, defenders)


def tavern_score(hand):
    alike = max(map(hand.count, hand))
    run = streak = 0
    for face in range(1, 7):
        streak = streak + 1 if face in hand else 0
        run = max(run, streak)
    if alike >= 5:
        return 50
    if run >= 4:
        return 40 if run >= 5 else 30
    return sum(hand) if alike >= 3 else 0


def icepool_tavern_hand(ip, n):
    return ip.d6.pool(n).expand().map(tavern_score, star=False)


def dyce_tavern_hand(dy, n):
    return dy.H.from_counts((tavern_score(hand), count) for hand, count in (n @ dy.P(6)).rolls_with_counts())


def swing_grade(roll, bonus, armour):
    return 2 if roll == 20 else int(roll > 1 and roll + bonus >= armour)


def icepool_onslaught(ip, swings, armour):
    die = ip.d6.reroll([1, 2], depth=1)
    grade = ip.map(lambda roll, extra: swing_grade(roll, 6 + extra, armour), ip.d20.highest(2), ip.d4)
    return swings @ grade.map({1: 2 @ die + 4, 2: 4 @ die + 4})


def dyce_onslaught(dy, swings, armour):
    d6 = dy.H(6)
    die = mix(dy, d6, lambda face: d6 if face <= 2 else face)
    grade = (2 @ dy.P(20)).at(-1).apply(lambda roll, extra: swing_grade(roll, 6 + extra, armour), dy.H(4))
    return swings @ mix(dy, grade, lambda g: (2 * g) @ die + 4 if g else 0)


def icepool_double_strike(ip, bonus, guard):
    damage = ip.d8 + 4

    def strike(need):
        return ip.d20.map(lambda roll: (roll >= need) + (roll >= need + 10)) * damage

    return strike(guard - bonus) + strike(guard - bonus + 5)


def dyce_double_strike(dy, bonus, guard):
    damage = dy.H(8) + 4

    def strike(need):
        return dy.H(20).apply(lambda roll: (roll >= need) + (roll >= need + 10)) * damage

    return strike(guard - bonus) + strike(guard - bonus + 5)


def icepool_fusillade(ip, shots):
    through = (ip.d6.reroll([1], depth=1) >= 3) & (ip.d6 >= 4) & (ip.d6 < 5)
    return shots @ through.if_else(ip.d3, 0).simplify()


def dyce_fusillade(dy, shots):
    d6 = dy.H(6)
    through = mix(dy, d6, lambda face: d6 if face == 1 else face).ge(3) * d6.ge(4) * d6.lt(5)
    return shots @ (through * dy.H(3)).lowest_terms()


def breath_grade(roll):
    return -2 if roll == 1 else -1 if roll < 10 else 1 if roll < 20 else 3


def breath_odds(follow, good, bad):
    done = {}

    def saves(good, bad):
        if bad >= 3 or good >= 3:
            return int(bad < 3)
        if (good, bad) not in done:
            done[good, bad] = follow(lambda g: 2 if g == 3 else saves(good + max(0, g), bad - min(0, g)))
        return done[good, bad]

    return saves(good, bad)


def icepool_last_breath(ip, good, bad):
    return breath_odds(ip.d20.map(breath_grade).map, good, bad)


def dyce_last_breath(dy, good, bad):
    save = dy.H(20).apply(breath_grade)
    return breath_odds(lambda then: mix(dy, save, then), good, bad)


def flourish_result(pair, odd, need):
    success = sum(pair) + odd >= need
    return success, odd if success and (pair[0] == pair[1] or odd in pair) else 0


def icepool_flourish(ip, bonus, target):
    return ip.map(lambda pair, odd: flourish_result(pair, odd, target - bonus), ip.d6.pool(2), ip.d6, star=False)


def dyce_flourish(dy, bonus, target):
    pairs = dy.H.from_counts((2 @ dy.P(6)).rolls_with_counts())
    return pairs.apply(lambda pair, odd: flourish_result(pair, odd, target - bonus), dy.H(6))


def degree(roll, skill):
    return 4 if roll == 1 else 3 if roll <= skill // 5 else 2 if roll <= skill // 2 else int(roll <= skill)


def icepool_battle_of_wits(ip, mine, theirs):
    return ip.d100.map(lambda roll: degree(roll, mine)).highest(2) - ip.d100.map(lambda roll: degree(roll, theirs))


def dyce_battle_of_wits(dy, mine, theirs):
    d100 = dy.H(100)
    return (2 @ dy.P(d100.apply(degree, mine))).at(-1) - d100.apply(degree, theirs)


def drama_step(state, face, count):
    left, total, _ = state
    taken = min(left, count)
    return left - taken, total + taken * face, count if face == 1 else 0


def icepool_drama_pool(ip):
    pool = ip.Pool([ip.d6, ip.d6, ip.d8, ip.d8, ip.d10, ip.d12])
    return evaluate(ip, drama_step, (2, 0, 0), lambda state: state[1:], pool)


def dyce_drama_pool(dy):
    return survey(dy, dy.P(6, 6, 8, 8, 10, 12), drama_step, (2, 0, 0), lambda state: state[1:])


def icepool_pushed_roll(ip, n, need):
    die = ip.d6.map(lambda face: ip.Vector((int(face == 6), int(face == 1))))

    def push(first):
        if first[0] >= need:
            return ip.Vector((first[0], 0))
        left = n - first[0] - first[1]
        return left @ die + first if left else first

    return (n @ die).map(push, star=False).map(tuple, star=False)


def dyce_pushed_roll(dy, n, need):
    die = dy.H(6).apply(lambda face: (int(face == 6), int(face == 1)))
    pools = [dy.H({(0, 0): 1})]
    for _ in range(n):
        pools.append(pools[-1].apply(add_pairs, die))

    def push(first):
        return (first[0], 0) if first[0] >= need else pools[n - sum(first)].apply(add_pairs, first)

    return mix(dy, pools[n], push)


BOON = ((0, 0), (1, 0), (1, 0), (2, 0), (0, 1), (0, 1), (1, 1), (0, 2))
BANE = ((0, 0), (1, 0), (2, 0), (0, 1), (0, 1), (0, 1), (0, 2), (1, 1))


def icepool_symbol_check(ip, good, bad):
    boon = ip.Die([ip.Vector(face) for face in BOON])
    bane = ip.Die([ip.Vector(face) for face in BANE])
    return (good @ boon - bad @ bane).map(lambda hits, edge: (hits > 0, edge), star=True)


def dyce_symbol_check(dy, good, bad):
    boons, banes = sum_pairs(dy, dy.H(BOON), good), sum_pairs(dy, dy.H(BANE), bad)
    return boons.apply(lambda a, b: (a[0] > b[0], a[1] - b[1]), banes)


def icepool_best_match(ip, n):
    return ip.d10.pool(n).largest_count_and_outcome()


def dyce_best_match(dy, n):
    return survey(dy, n @ dy.P(10), lambda best, face, count: max(best, (count, face)), (0, 0))


def icepool_night_contest(ip, mine, theirs):
    die = ip.Die([0] * 7 + [1, 1, 1 + ip.Again], again_depth=9, again_end=0)
    return (mine @ die - theirs @ die).clip(0, None)


def dyce_night_contest(dy, mine, theirs):
    die = open_ended(dy, 10, 9, lambda face: int(face >= 8))
    return (mine @ die - theirs @ die).apply(max, 0)


def fight_odds(exchange, follow, mine, theirs):
    done = {}

    def fight(mine, theirs):
        if theirs <= 0 or mine <= 0:
            return theirs <= 0
        if (mine, theirs) not in done:
            done[mine, theirs] = follow(exchange, lambda blows: fight(mine - blows[1], theirs - blows[0]))
        return done[mine, theirs]

    return fight(mine, theirs)


def icepool_pit_fight(ip, mine, theirs):
    # A round in which both miss changes nothing, so it is rerolled.
    blows = ip.tupleize((ip.d20 >= 9).if_else(ip.d8 + 1, 0), (ip.d20 >= 12).if_else(2 @ ip.d6, 0))
    exchange = blows.reroll([(0, 0)], depth="inf").simplify()
    return fight_odds(exchange, lambda die, then: die.map(then, star=False).simplify(), mine, theirs)


def dyce_pit_fight(dy, mine, theirs):
    # A round in which both miss changes nothing, so it is left out.
    d20 = dy.H(20)
    blows = (d20.ge(9) * (dy.H(8) + 1)).apply(lambda a, b: (a, b), d20.ge(12) * (2 @ dy.H(6)))
    exchange = dy.H({pair: count for pair, count in blows.items() if any(pair)}).lowest_terms()
    return fight_odds(exchange, lambda h, then: mix(dy, h, then).lowest_terms(), mine, theirs)


def tide_step(n):
    def step(state, face, count):
        seen, total = state
        high = max(0, min(count, 3 - seen))
        low = max(0, min(count, seen + count - (n - 3)))
        return seen + count, total + (high - low) * face - (count if face == 1 else 0)

    return step


def icepool_tide_pull(ip, n):
    return evaluate(ip, tide_step(n), (0, 0), lambda state: state[1], ip.d8.pool(n))


def dyce_tide_pull(dy, n):
    return survey(dy, n @ dy.P(8), tide_step(n), (0, 0), lambda state: state[1])


def forge_worth(state):
    return state[0] * state[1] + state[2]


def icepool_forge_blade(ip, n):
    def step(state, face, count):
        run, alike, best, streak = state
        if not count:
            return run, alike, best, 0
        return max(run, streak + 1), max(alike, count), best or face, streak + 1

    return evaluate(ip, step, (0, 0, 0, 0), forge_worth, ip.d10.pool(n))


def dyce_forge_blade(dy, n):
    def step(state, face, count):
        run, alike, best, streak, last = state
        streak = streak + 1 if last == face + 1 else 1
        return max(run, streak), max(alike, count), best or face, streak, face

    return survey(dy, n @ dy.P(10), step, (0, 0, 0, 0, 0), forge_worth)


def road(d6, d8):
    two = 2 @ d6
    rows = ((3, 0), (5, d6), (8, two), (11, two + 4), (12, 3 @ d8))
    return lambda roll: next(miles for top, miles in rows if roll <= top)


def icepool_caravan(ip, days):
    return days @ (2 @ ip.d6).map(road(ip.d6, ip.d8)).simplify()


def dyce_caravan(dy, days):
    return days @ mix(dy, 2 @ dy.H(6), road(dy.H(6), dy.H(8))).lowest_terms()


def chase_step(gap, change):
    return min(20, max(0, gap + change)) if 0 < gap < 20 else gap


def icepool_rooftop_chase(ip, gap, rounds):
    change = 2 @ ip.d4 - ip.d6.highest(2) - 1
    return ip.map(chase_step, gap, change, repeat=rounds) <= 0


def dyce_rooftop_chase(dy, gap, rounds):
    change = 2 @ dy.H(4) - (2 @ dy.P(6)).at(-1) - 1
    gaps = dy.H({gap: 1})
    for _ in range(rounds):
        gaps = gaps.apply(chase_step, change)
    return gaps.le(0)


def rite_odds(follow, work, doom):
    done = {}

    def rite(work, doom):
        if doom <= 0 or work <= 0:
            return doom > 0
        if (work, doom) not in done:
            done[work, doom] = follow(lambda ticks: rite(work - ticks[0], doom - ticks[1]))
        return done[work, doom]

    return rite(work, doom)


def icepool_binding_rite(ip, n, work, doom):
    die = ip.d6.map(lambda face: ip.Vector((int(face >= 5), int(face == 1))))
    ticks = (n @ die).filter(any, star=False, depth="inf")
    return rite_odds(lambda then: ticks.map(then, star=False), work, doom)


def dyce_binding_rite(dy, n, work, doom):
    roll = sum_pairs(dy, dy.H(6).apply(lambda face: (int(face >= 5), int(face == 1))), n)
    ticks = dy.H({pair: count for pair, count in roll.items() if any(pair)})
    return rite_odds(lambda then: mix(dy, ticks, then), work, doom)


def breaches(margin):
    return 1 + margin // 10 if margin > 0 else 0


def icepool_storm_walls(ip, foot, engines, garrison):
    return (foot @ ip.d6 + engines @ ip.d12 - (garrison @ ip.d8 + 20)).map(breaches)


def dyce_storm_walls(dy, foot, engines, garrison):
    return (foot @ dy.H(6) + engines @ dy.H(12) - (garrison @ dy.H(8) + 20)).apply(breaches)


BONE = (0, 1, 1, 2, 3, 3, 5, 8, 13)


def icepool_knucklebones(ip, n, kept):
    return ip.Die(BONE).highest(n, kept)


def dyce_knucklebones(dy, n, kept):
    return (n @ dy.P(dy.H(BONE))).at(slice(-kept, None))


def icepool_crew_effort(ip, hands, mates, officers):
    pool = ip.Pool({ip.d6.reroll([1], depth=1): hands, ip.d8.clip(3, None): mates, ip.d12: officers})
    return pool.highest(4).sum()


def dyce_crew_effort(dy, hands, mates, officers):
    d6 = dy.H(6)
    hand = mix(dy, d6, lambda face: d6 if face == 1 else face)
    return dy.P(hands @ dy.P(hand), mates @ dy.P(dy.H(8).apply(max, 3)), officers @ dy.P(12)).at(slice(-4, None))


def icepool_ward_break(ip, bolts, wards):
    return ip.d10.highest(wards).map(lambda ward: bolts @ ip.d12.map(lambda bolt: int(bolt > ward)))


def dyce_ward_break(dy, bolts, wards):
    d12 = dy.H(12)
    return mix(dy, (wards @ dy.P(10)).at(-1), lambda ward: bolts @ d12.apply(lambda bolt: int(bolt > ward)))


def dig_result(a, b):
    return 0 if a == b else max(a, b)


def vein_odds(follow, start, quota):
    hauls = {}
    for ore in range(quota - 1, start - 1, -1):
        hauls[ore] = follow(lambda gain, ore=ore: hauls.get(ore + gain, ore + gain) if gain else ore // 2)
    return hauls[start]


def icepool_deep_vein(ip, ore, quota):
    return vein_odds(ip.map(dig_result, ip.d8, ip.d8).map, ore, quota)


def dyce_deep_vein(dy, ore, quota):
    dig = dy.H(8).apply(dig_result, dy.H(8))
    return vein_odds(lambda then: mix(dy, dig, then), ore, quota)


def toll(mood, pitch, asking):
    if pitch >= asking + 5:
        return 0
    return asking // 2 if pitch + mood >= asking else asking + max(0, 8 - mood)


def icepool_gate_toll(ip, charm):
    pitch, asking = ip.d20 + charm, 3 @ ip.d10
    sour = asking * 2 + ip.d12
    return (2 @ ip.d6).map(lambda mood: sour if mood <= 3 else ip.map(toll, mood, pitch, asking))


def dyce_gate_toll(dy, charm):
    pitch, asking = dy.H(20) + charm, 3 @ dy.H(10)
    sour = asking * 2 + dy.H(12)
    return mix(dy, 2 @ dy.H(6), lambda mood: sour if mood <= 3 else pitch.apply(lambda p, a: toll(mood, p, a), asking))


def icepool_hornets(ip, nests, armour):
    return (nests @ ip.d6) @ (ip.d6 - armour).clip(0, None)


def dyce_hornets(dy, nests, armour):
    sting = (dy.H(6) - armour).apply(max, 0)
    return mix(dy, nests @ dy.H(6), lambda swarm: swarm @ sting)


FEVER = (0, 0, 1, 2, 2, 2)


def icepool_marsh_fever(ip, sick, village, weeks):
    die = ip.Die(FEVER)
    return ip.map(lambda now: (now @ die).clip(None, village), sick, repeat=weeks)


def dyce_marsh_fever(dy, sick, village, weeks):
    die = dy.H(FEVER)
    after = [0] + [(now @ die).apply(min, village) for now in range(1, village + 1)]
    cases = dy.H({sick: 1})
    for _ in range(weeks):
        cases = mix(dy, cases, after.__getitem__)
    return cases


def icepool_lantern_watch(ip, lit):
    stays = ip.d6.map(lambda face: int(face >= 3)).simplify()
    return ip.map_and_time(lambda now: now @ stays, lit, time_limit=55).marginals[1]


def dyce_lantern_watch(dy, lit):
    stays = dy.H(6).apply(lambda face: int(face >= 3)).lowest_terms()
    after = {now: now @ stays for now in range(1, lit + 1)}
    # The state is the number still lit, or minus the scene in which the last went out.
    state = dy.H({lit: 1})
    for scene in range(1, 56):
        state = mix(dy, state, lambda now: after.get(now, now)).apply(lambda now, end: now or -end, scene)
    return state.apply(lambda now: -now if now < 0 else 55)


def icepool_council_vote(ip, speeches, sway):
    return speeches @ (ip.d6.highest(3, 2) + sway > 2 @ ip.d8) > speeches // 2


def dyce_council_vote(dy, speeches, sway):
    return (speeches @ ((3 @ dy.P(6)).at(slice(1, None)) + sway).gt(2 @ dy.H(8))).gt(speeches // 2)


def icepool_lone_stars(ip, n):
    return ip.d12.pool(n).keep_counts("==", 1).sum()


def dyce_lone_stars(dy, n):
    return survey(dy, n @ dy.P(12), lambda total, face, count: total + face if count == 1 else total, 0)


def coil(roll):
    power, sixes = roll
    return (power // 2, True) if sixes >= 3 else (power, False)


def icepool_overcharge(ip, n):
    die = ip.d6.explode(depth=11).map(lambda total: ip.Vector((total, total // 6)))
    return (n @ die).map(coil, star=False)


def dyce_overcharge(dy, n):
    return sum_pairs(dy, open_ended(dy, 6, 11).apply(lambda total: (total, total // 6)), n).apply(coil)


def price(roll):
    return 1 if roll <= 6 else 2 if roll <= 10 else 3 if roll <= 14 else 5 if roll <= 17 else 8


def icepool_trade_run(ip, markets):
    roll = 3 @ ip.d6
    usual = markets @ ((roll + 2).map(price) * ip.d6)
    fair = (roll + 1).map(price) * ip.d6.highest(2)
    return (usual + fair - markets @ ip.d10).clip(0, None)


def dyce_trade_run(dy, markets):
    roll = 3 @ dy.H(6)
    usual = markets @ ((roll + 2).apply(price) * dy.H(6))
    fair = (roll + 1).apply(price) * (2 @ dy.P(6)).at(-1)
    return (usual + fair - markets @ dy.H(10)).apply(max, 0)


def icepool_shield_wall(ip, n):
    @ip.multiset_function
    def clash(ours, theirs):
        return ours.sort_pair(">", theirs).size(), ours.sort_pair("<", theirs).size()

    return clash(ip.d6.pool(n), ip.d6.pool(n)).map(lambda wins, losses: wins - losses, star=True)


def dyce_shield_wall(dy, n):
    line = dy.H.from_counts((n @ dy.P(6)).rolls_with_counts())
    return line.apply(lambda ours, theirs: sum([(a > b) - (a < b) for a, b in zip(ours, theirs, strict=True)]), line)


def grip_result(state):
    """The best two dice, or 0 for a slip."""
    return 0 if state[2] >= 2 else state[1]


def icepool_long_climb(ip, pitches, grit):
    grip = evaluate(ip, drama_step, (2, 0, 0), grip_result, ip.d8.pool(4))
    # The slip is marked with a margin that no roll can give.
    margin = ip.map(lambda best, wind: max(0, best + grit - wind) if best else -1, grip, 2 @ ip.d6)
    return pitches @ margin.map(lambda m: -ip.d6 if m < 0 else ip.d4 + m if m >= 10 else m).simplify()


def dyce_long_climb(dy, pitches, grit):
    grip = survey(dy, 4 @ dy.P(8), drama_step, (2, 0, 0), grip_result)
    # The slip is marked with a margin that no roll can give.
    margin = grip.apply(lambda best, wind: max(0, best + grit - wind) if best else -1, 2 @ dy.H(6))
    return pitches @ mix(dy, margin, lambda m: -dy.H(6) if m < 0 else dy.H(4) + m if m >= 10 else m).lowest_terms()


UNTUNED = [
    Case("hero_modifiers(6)", lambda ip: icepool_hero_modifiers(ip, 6), lambda dy: dyce_hero_modifiers(dy, 6)),
    Case(
        "caper_roll(rating)",
        lambda ip: [icepool_caper_roll(ip, rating) for rating in range(9)],
        lambda dy: [dyce_caper_roll(dy, rating) for rating in range(9)],
        sweep={"rating": range(9)},
    ),
    Case("street_test(14, 6)", lambda ip: icepool_street_test(ip, 14, 6), lambda dy: dyce_street_test(dy, 14, 6)),
    Case(
        "thirst_check(6, 3, 4)",
        lambda ip: icepool_thirst_check(ip, 6, 3, 4),
        lambda dy: dyce_thirst_check(dy, 6, 3, 4),
    ),
    Case(
        "court_roll(7, 3)",
        lambda ip: icepool_court_roll(ip, 7, 3),
        lambda dy: dyce_court_roll(dy, 7, 3),
        tolerance=1e-8,
    ),
    Case(
        "pulp_trait(sides, target)",
        lambda ip: [icepool_pulp_trait(ip, sides, target) for sides in range(4, 13, 2) for target in range(2, 11)],
        lambda dy: [dyce_pulp_trait(dy, sides, target) for sides in range(4, 13, 2) for target in range(2, 11)],
        tolerance=1e-8,
        sweep={"sides": range(4, 13, 2), "target": range(2, 11)},
    ),
    Case("border_war(20, 16)", lambda ip: icepool_border_war(ip, 20, 16), lambda dy: dyce_border_war(dy, 20, 16)),
    Case("tavern_hand(5)", lambda ip: icepool_tavern_hand(ip, 5), lambda dy: dyce_tavern_hand(dy, 5)),
    Case("onslaught(12, 17)", lambda ip: icepool_onslaught(ip, 12, 17), lambda dy: dyce_onslaught(dy, 12, 17)),
    Case(
        "double_strike(bonus, guard)",
        lambda ip: [icepool_double_strike(ip, bonus, guard) for bonus in range(5, 15) for guard in range(15, 26)],
        lambda dy: [dyce_double_strike(dy, bonus, guard) for bonus in range(5, 15) for guard in range(15, 26)],
        sweep={"bonus": range(5, 15), "guard": range(15, 26)},
    ),
    Case("fusillade(80)", lambda ip: icepool_fusillade(ip, 80), lambda dy: dyce_fusillade(dy, 80)),
    Case("last_breath(0, 0)", lambda ip: icepool_last_breath(ip, 0, 0), lambda dy: dyce_last_breath(dy, 0, 0)),
    Case("flourish(2, 13)", lambda ip: icepool_flourish(ip, 2, 13), lambda dy: dyce_flourish(dy, 2, 13)),
    Case(
        "battle_of_wits(55, 70)",
        lambda ip: icepool_battle_of_wits(ip, 55, 70),
        lambda dy: dyce_battle_of_wits(dy, 55, 70),
    ),
    Case("drama_pool()", lambda ip: icepool_drama_pool(ip), lambda dy: dyce_drama_pool(dy)),
    Case("pushed_roll(9, 2)", lambda ip: icepool_pushed_roll(ip, 9, 2), lambda dy: dyce_pushed_roll(dy, 9, 2)),
    Case("symbol_check(4, 3)", lambda ip: icepool_symbol_check(ip, 4, 3), lambda dy: dyce_symbol_check(dy, 4, 3)),
    Case("best_match(9)", lambda ip: icepool_best_match(ip, 9), lambda dy: dyce_best_match(dy, 9)),
    Case(
        "night_contest(10, 7)",
        lambda ip: icepool_night_contest(ip, 10, 7),
        lambda dy: dyce_night_contest(dy, 10, 7),
        tolerance=1e-8,
    ),
    Case("pit_fight(30, 26)", lambda ip: icepool_pit_fight(ip, 30, 26), lambda dy: dyce_pit_fight(dy, 30, 26)),
    Case("tide_pull(10)", lambda ip: icepool_tide_pull(ip, 10), lambda dy: dyce_tide_pull(dy, 10)),
    Case("forge_blade(8)", lambda ip: icepool_forge_blade(ip, 8), lambda dy: dyce_forge_blade(dy, 8)),
    Case("caravan(40)", lambda ip: icepool_caravan(ip, 40), lambda dy: dyce_caravan(dy, 40)),
    Case("rooftop_chase(8, 15)", lambda ip: icepool_rooftop_chase(ip, 8, 15), lambda dy: dyce_rooftop_chase(dy, 8, 15)),
    Case(
        "binding_rite(n, work, 4)",
        lambda ip: [icepool_binding_rite(ip, n, work, 4) for n in range(2, 7) for work in range(4, 13, 2)],
        lambda dy: [dyce_binding_rite(dy, n, work, 4) for n in range(2, 7) for work in range(4, 13, 2)],
        sweep={"n": range(2, 7), "work": range(4, 13, 2)},
    ),
    Case(
        "storm_walls(80, 15, 75)",
        lambda ip: icepool_storm_walls(ip, 80, 15, 75),
        lambda dy: dyce_storm_walls(dy, 80, 15, 75),
    ),
    Case("knucklebones(20, 7)", lambda ip: icepool_knucklebones(ip, 20, 7), lambda dy: dyce_knucklebones(dy, 20, 7)),
    Case("crew_effort(6, 3, 2)", lambda ip: icepool_crew_effort(ip, 6, 3, 2), lambda dy: dyce_crew_effort(dy, 6, 3, 2)),
    Case(
        "ward_break(bolts, wards)",
        lambda ip: [icepool_ward_break(ip, bolts, wards) for bolts in range(2, 13) for wards in range(1, 5)],
        lambda dy: [dyce_ward_break(dy, bolts, wards) for bolts in range(2, 13) for wards in range(1, 5)],
        sweep={"bolts": range(2, 13), "wards": range(1, 5)},
    ),
    Case("deep_vein(0, 50)", lambda ip: icepool_deep_vein(ip, 0, 50), lambda dy: dyce_deep_vein(dy, 0, 50)),
    Case("gate_toll(3)", lambda ip: icepool_gate_toll(ip, 3), lambda dy: dyce_gate_toll(dy, 3)),
    Case("hornets(4, 2)", lambda ip: icepool_hornets(ip, 4, 2), lambda dy: dyce_hornets(dy, 4, 2)),
    Case(
        "marsh_fever(3, 30, 10)",
        lambda ip: icepool_marsh_fever(ip, 3, 30, 10),
        lambda dy: dyce_marsh_fever(dy, 3, 30, 10),
    ),
    Case(
        "lantern_watch(8)",
        lambda ip: icepool_lantern_watch(ip, 8),
        lambda dy: dyce_lantern_watch(dy, 8),
        tolerance=1e-8,
    ),
    Case(
        "council_vote(speeches, sway)",
        lambda ip: [icepool_council_vote(ip, speeches, sway) for speeches in range(3, 12, 2) for sway in range(-2, 5)],
        lambda dy: [dyce_council_vote(dy, speeches, sway) for speeches in range(3, 12, 2) for sway in range(-2, 5)],
        sweep={"speeches": range(3, 12, 2), "sway": range(-2, 5)},
    ),
    Case("lone_stars(8)", lambda ip: icepool_lone_stars(ip, 8), lambda dy: dyce_lone_stars(dy, 8)),
    Case("overcharge(5)", lambda ip: icepool_overcharge(ip, 5), lambda dy: dyce_overcharge(dy, 5), tolerance=1e-8),
    Case("trade_run(6)", lambda ip: icepool_trade_run(ip, 6), lambda dy: dyce_trade_run(dy, 6)),
    Case("shield_wall(5)", lambda ip: icepool_shield_wall(ip, 5), lambda dy: dyce_shield_wall(dy, 5)),
    Case("long_climb(25, 1)", lambda ip: icepool_long_climb(ip, 25, 1), lambda dy: dyce_long_climb(dy, 25, 1)),
]
