"""A sample like that in `untuned.py`, whose slowest cases the engine has been tuned for."""

from cases import Case


def icepool_champion_round(ip, attacks, armour):
    weapon = 2 @ ip.d6.reroll([1, 2], depth=1)
    hit, critical = weapon + 5, 2 @ weapon + 5

    def swing(natural, guidance):
        if natural >= 19:
            return 2
        return int(natural > 1 and natural + 8 + guidance >= armour)

    return attacks @ ip.map(swing, ip.d20.highest(2), ip.d4).map({1: hit, 2: critical})


def icepool_vow_move(ip, stat):
    def move(action, a, b):
        score = min(10, action + stat)
        return (a < score) + (b < score), a == b

    return ip.map(move, ip.d6, ip.d10, ip.d10)


def icepool_wild_steps(ip, sides, penalty):
    best = ip.highest(ip.d(sides).explode(depth=10), ip.d6.explode(depth=11))
    return best.map(lambda total: max(0, total - penalty) // 4)


def icepool_percentile_grade(ip, skills, bonus_dice):
    def grade(result, skill):
        return 4 if result == 1 else (result <= skill // 5) + (result <= skill // 2) + (result <= skill)

    results = [(ip.d10.lowest(extra + 1) - 1) * 10 + ip.d10 for extra in bonus_dice]
    return [ip.map(grade, result, skill) for skill in skills for result in results]


def icepool_clings_to_life(ip):
    def save(good, bad, roll):
        if good >= 3 or bad >= 3:
            return good, bad
        if roll == 20:
            return 3, bad
        return (good + 1, bad) if roll >= 10 else (good, bad + 1 + (roll == 1))

    return ip.Die([(0, 0)]).map(save, ip.d20, star=True, repeat=5).marginals[0] >= 3


def icepool_doubles_move(ip, rolls):
    pair = ip.map(lambda a, b: (a + b, a == b), ip.d6, ip.d6)

    def move(left, moved):
        def step(total, double):
            if not double:
                return moved + total
            return 0 if left == 1 else move(left - 1, moved + total)

        return pair.map(step, star=True)

    return move(rolls, 0)


def icepool_delve_loot(ip, rooms):
    hoards = [3 @ ip.d6, (2 @ ip.d8) * 5, (2 @ ip.d6) * 10, ip.d4 * 50]
    return sum(
        (ip.d20 + depth).map(lambda roll: hoards[(roll >= 8) + (roll >= 15) + (roll >= 20)])
        for depth in range(1, rooms + 1)
    )


def icepool_border_war(ip, attackers, defenders):
    wins = {}
    for red in (1, 2, 3):
        for white in (1, 2):
            fights = min(red, white)
            best = ip.d6.pool(red).highest(fights)
            wins[red, white] = best.sort_pair(">", ip.d6.pool(white).highest(fights)).size()

    known = {}

    def war(a, d):
        if a == 0 or d == 0:
            return a - d
        if (a, d) not in known:
            fights = min(2, a, d)
            known[a, d] = wins[min(3, a), min(2, d)].map(lambda won: war(a - fights + won, d - won))
        return known[a, d]

    return war(attackers, defenders)


def icepool_squad_volley(ip, shots, health):
    hits = ip.d6.reroll([1], depth=1).map({1: 0, 2: 0, 3: 1, 4: 1, 5: 1, 6: 2})
    unsaved = shots @ (hits @ ((ip.d6 >= 4) @ (ip.d6 <= 4)))

    def blow(dealt, damage):
        return min(dealt + damage, (dealt // health + 1) * health)

    dealt = [ip.Die([0])]
    for _ in range(unsaved.max_outcome()):
        dealt.append(dealt[-1].map(blow, ip.d3))
    return unsaved.map(lambda blows: dealt[blows] // health)


def icepool_symbol_check(ip, talent, trouble):
    good = [(0, 0), (1, 0), (1, 0), (2, 0), (0, 1), (0, 1), (1, 1), (0, 2)]
    bad = [(0, 0), (-1, 0), (-2, 0), (0, -1), (0, -1), (0, -1), (0, -2), (-1, -1)]
    total = talent @ ip.Die([ip.Vector(f) for f in good]) + trouble @ ip.Die([ip.Vector(f) for f in bad])
    return total.map(tuple, star=False)


def icepool_thirsty_pool(ip, calm, thirst):
    die = ip.d10.map(lambda face: ip.Vector((int(face >= 6), int(face == 10))))

    def read(black, red):
        pairs = (black[1] + red[1]) // 2
        return black[0] + red[0] + 2 * pairs, pairs > 0 and red[1] > 0

    return ip.map(read, calm @ die, thirst @ die, star=False)


def icepool_greed_throw(ip, n):
    class Score(ip.MultisetEvaluator):
        def initial_state(self, order, outcomes, size):
            return 0

        def next_state(self, state, order, face, shown):
            if shown >= 3:
                return state + (1000 if face == 1 else face * 100) * (shown - 2)
            return state + {1: 100, 5: 50}.get(face, 0) * shown

    return Score().evaluate(ip.d6.pool(n))


def icepool_ladder_race(ip, turns):
    slides = {3: 21, 11: 33, 27: 9, 38: 57, 46: 24, 52: 74, 66: 43, 79: 94, 88: 59, 97: 71}

    def move(square, roll):
        reach = square + roll
        return square if reach > 100 else slides.get(reach, reach)

    return ip.Die([0]).map(move, ip.d6, repeat=turns)


def icepool_fleet_action(ip, attackers, defenders):
    attack, defence = (ip.d6 <= 3).simplify(), (ip.d6 <= 2).simplify()
    known = {}

    def battle(a, d):
        if a == 0 or d == 0:
            return a - d

        def salvo(dealt, taken):
            return battle(max(0, a - taken), max(0, d - dealt)) if dealt or taken else ip.Reroll

        if (a, d) not in known:
            known[a, d] = ip.map(salvo, a @ attack, d @ defence).simplify()
        return known[a, d]

    return battle(attackers, defenders)


def icepool_firefight(ip, burst, skill, reply, foe_skill):
    class Exchange(ip.MultisetEvaluator):
        def initial_state(self, order, outcomes, *sizes):
            return 0, 0, False, False

        def next_state(self, state, order, face, own, foe):
            dealt, taken, own_seen, foe_seen = state
            if face == 0:
                return state
            if order > 0:
                return (0 if foe else dealt + own), (0 if own else taken + foe), False, False
            own_seen, foe_seen = own_seen or own > 0, foe_seen or foe > 0
            return dealt + (0 if foe_seen else own), taken + (0 if own_seen else foe), own_seen, foe_seen

        def final_outcome(self, state, order, outcomes, *sizes):
            return state[:2]

    own = ip.d20.map(lambda r: r if r <= skill else 0)
    foe = ip.d20.map(lambda r: r if r <= foe_skill else 0)
    return Exchange().evaluate(own.pool(burst), foe.pool(reply))


def icepool_climbs_column(ip, *columns):
    def climbs(thrown):
        return any(thrown[i] + thrown[j] in columns for i in range(3) for j in range(i + 1, 4))

    return ip.d6.pool(4).expand().map(climbs, star=False)


def icepool_pushed_pool(ip, n, need):
    die = ip.d6.map(lambda face: ip.Vector((int(face == 6), int(face == 1))))

    def push(first):
        sixes, ones = first
        if sixes >= need:
            return ip.Vector((sixes, 0))
        return first if sixes + ones == n else (n - sixes - ones) @ die + first

    return (n @ die).map(push, star=False).map(tuple, star=False)


def icepool_lamp_hours(ip, sides, night):
    def burn(size, hours):
        if size < 4 or hours >= night:
            return size, hours
        return ip.d(size).map(lambda oil: (size - 2 if oil <= 2 else size, min(night, hours + 1 + (oil == size))))

    return ip.Die([(sides, 0)]).map(burn, star=True, repeat=night).marginals[1]


def icepool_heist(ip, crew, length):
    ticks = {
        n: ip.d6.highest(n).map(lambda best: (2, 0) if best == 6 else (1, 1) if best >= 4 else (0, 2))
        for n in (crew - 1, crew)
    }

    def act(work, alarm):
        if work >= length or alarm >= length:
            return work, alarm
        return ticks[crew - (alarm * 2 >= length)].map(lambda w, a: (work + w, alarm + a), star=True)

    return ip.Die([(0, 0)]).map(act, star=True, repeat=length).marginals[0] >= length


def icepool_woven_spell(ip, n):
    @ip.multiset_function
    def spell(threads):
        return threads.largest_straight(), threads.largest_count()

    return spell(ip.d10.pool(n))


def icepool_fold_blade(ip, goal):
    def fold(quality, heat, cracked):
        if cracked or quality >= goal:
            return quality, 0, True
        return (ip.d20 <= heat).if_else((quality // 2, 0, True), ip.tupleize(quality + ip.d6, heat + 1, False))

    return ip.Die([(0, 0, False)]).map(fold, star=True, repeat=21).marginals[0]


def icepool_outbreak(ip, weeks, sick, districts):
    change = ip.Die([-1, 0, 0, 0, 1, 1])
    return ip.Die([sick]).map(lambda n: (n + n @ change).clip(None, districts), repeat=weeks)


def icepool_spice_price(ip, days):
    shifts = [-(2 @ ip.d4), -ip.d3, 0, ip.d3, 2 @ ip.d4]
    news = (2 @ ip.d6).map(lambda roll: shifts[roll // 3]).simplify()
    return ip.Die([20]).map(lambda price: (news + (price + (25 - price) // 10)).clip(1, 40), repeat=days)


def icepool_caravan(ip, days):
    clear, rain, storm = range(3)
    next_sky = [ip.Die([clear, clear, rain]), ip.Die([clear, rain, storm]), ip.Die([rain, storm])]
    leagues = [2 @ ip.d4, ip.d4, ip.Die([0])]
    ahead = [ip.Die([0])] * 3
    for _ in range(days):
        ahead = [leagues[sky] + next_sky[sky].map(dict(enumerate(ahead))) for sky in range(3)]
    return ahead[clear]


def icepool_crates_loaded(ip, crates, capacity):
    class Load(ip.MultisetEvaluator):
        def initial_state(self, order, outcomes, size):
            if order < 0:
                raise ip.UnsupportedOrder
            return 0, capacity

        def next_state(self, state, order, weight, count):
            loaded, room = state
            fit = min(count, room // weight)
            room -= fit * weight
            return loaded + fit, room if room > weight else 0

        def final_outcome(self, state, order, outcomes, size):
            return state[0]

    return Load().evaluate(ip.d8.pool(crates))


def icepool_siege(ip, blows, armour, ram):
    def blow(dealt, left, roll):
        return (dealt + roll - left, max(0, left - 1)) if roll > left else (dealt, left)

    return ip.Die([(0, armour)]).map(blow, ram, star=True, repeat=blows).marginals[0]


def icepool_chain_spark(ip, n, targets):
    jumps = (ip.d6 >= 4).simplify()
    spark = ip.Die([0])
    for _ in range(targets):
        spark = jumps.if_else(spark + 1, 0)
    return n @ spark


def icepool_pit_round(ip):
    dealt, taken = (ip.d4 - 2).clip(0, None), -(2 @ ip.d6)
    return (ip.d10 + 4 - ip.d10).sign().map({1: dealt, -1: taken})


def icepool_wager(ip, stakes, targets):
    # A spoiled die sinks the total below any target.
    die = ip.d6.map({1: -100})
    totals = [ip.d12 + stake @ die for stake in stakes]
    return [total >= target for total in totals for target in targets]


def icepool_balance(ip, n):
    class Balance(ip.MultisetEvaluator):
        def initial_state(self, order, outcomes, size):
            return 0, 0

        def next_state(self, state, order, face, count):
            sun, moon = state
            return (sun + face * count, moon) if face % 2 else (sun, moon + face * count)

        def final_outcome(self, state, order, outcomes, size):
            return min(state)

    return Balance().evaluate(ip.d8.pool(n))


def icepool_ascent(ip, steps, ropes):
    def climb(height, left, last, hold):
        if left < 0 or height == steps:
            return height, -1, 1
        return (height + 1, left, hold) if hold >= last else (height, left - 1, 1)

    return ip.Die([(0, ropes, 1)]).map(climb, ip.d10, star=True, repeat=steps + ropes).marginals[0]


def icepool_outguns(ip, guns, platings):
    light = (ip.d8 - 3).clip(0, None)
    dealt = [n @ light for n in guns]
    taken = [6 @ (2 @ ip.d8 - plating).clip(0, None) for plating in platings]
    return [own > foe for own in dealt for foe in taken]


TUNED = [
    Case("champion_round(4, 18)", lambda ip: icepool_champion_round(ip, 4, 18)),
    Case("vow_move(3)", lambda ip: icepool_vow_move(ip, 3)),
    Case("wild_steps(d8!, 2)", lambda ip: icepool_wild_steps(ip, 8, 2), tolerance=1e-8),
    Case(
        "percentile_grade(skill, extra)",
        lambda ip: icepool_percentile_grade(ip, range(10, 100, 10), range(3)),
        sweep={"skill": range(10, 100, 10), "extra": range(3)},
    ),
    Case("clings_to_life()", icepool_clings_to_life),
    Case("doubles_move(3)", lambda ip: icepool_doubles_move(ip, 3)),
    Case("delve_loot(6)", lambda ip: icepool_delve_loot(ip, 6)),
    Case("border_war(50, 45)", lambda ip: icepool_border_war(ip, 50, 45)),
    Case("squad_volley(40, 3)", lambda ip: icepool_squad_volley(ip, 40, 3)),
    Case("roll_and_keep(10, 5)", lambda ip: ip.d10.explode(depth=9).highest(10, 5), tolerance=1e-8),
    Case("array_bonus(7)", lambda ip: ((ip.d6.highest(4, 3) - 10) // 2).highest(7, 6)),
    Case("symbol_check(5, 4)", lambda ip: icepool_symbol_check(ip, 5, 4)),
    Case("thirsty_pool(7, 3)", lambda ip: icepool_thirsty_pool(ip, 7, 3)),
    Case("greed_throw(6)", lambda ip: icepool_greed_throw(ip, 6)),
    Case("ladder_race(40)", lambda ip: icepool_ladder_race(ip, 40)),
    Case("fleet_action(14, 16)", lambda ip: icepool_fleet_action(ip, 14, 16)),
    Case("widest_set(10)", lambda ip: ip.d10.pool(10).largest_count_and_outcome()),
    Case("firefight(4, 14, 2, 12)", lambda ip: icepool_firefight(ip, 4, 14, 2, 12)),
    Case("climbs_column(6, 7, 8)", lambda ip: icepool_climbs_column(ip, 6, 7, 8)),
    Case("pushed_pool(9, 2)", lambda ip: icepool_pushed_pool(ip, 9, 2)),
    Case("lamp_hours(12, 24)", lambda ip: icepool_lamp_hours(ip, 12, 24)),
    Case("heist(3, 8)", lambda ip: icepool_heist(ip, 3, 8)),
    Case("woven_spell(12)", lambda ip: icepool_woven_spell(ip, 12)),
    Case("council_vote(4, 3, 3)", lambda ip: ip.Pool({ip.d6: 4, ip.d8: 3, ip.d12: 3})[2:-2].sum()),
    Case("fold_blade(25)", lambda ip: icepool_fold_blade(ip, 25)),
    Case("outbreak(12, 3, 24)", lambda ip: icepool_outbreak(ip, 12, 3, 24)),
    Case("spice_price(30)", lambda ip: icepool_spice_price(ip, 30)),
    Case("choir(7)", lambda ip: ip.d12.pool(7)[1, ..., 1, 1, 0].sum()),
    Case("pins_set(6, 4)", lambda ip: ip.d8.pool(6).highest(4).sort_pair(">", ip.d8.pool(4)).size()),
    Case("caravan(14)", lambda ip: icepool_caravan(ip, 14)),
    Case("lone_bids(8)", lambda ip: ip.d12.pool(8).keep_counts("==", 1).sum()),
    Case("crates_loaded(12, 30)", lambda ip: icepool_crates_loaded(ip, 12, 30)),
    Case("siege(12, 9, 2d6)", lambda ip: icepool_siege(ip, 12, 9, 2 @ ip.d6)),
    Case("chain_spark(8, 4)", lambda ip: icepool_chain_spark(ip, 8, 4)),
    Case("wild_surge(6)", lambda ip: ip.d6.map(lambda half: ip.d6 @ ip.d(2 * half))),
    Case("pit_round(jackal, bear)", icepool_pit_round),
    Case(
        "wager(stake, target)",
        lambda ip: icepool_wager(ip, range(6), range(8, 25, 4)),
        sweep={"stake": range(6), "target": range(8, 25, 4)},
    ),
    Case("balance(20)", lambda ip: icepool_balance(ip, 20)),
    Case("ascent(12, 4)", lambda ip: icepool_ascent(ip, 12, 4)),
    Case(
        "outguns(guns, plating)",
        lambda ip: icepool_outguns(ip, range(8, 25, 4), range(2, 7)),
        sweep={"guns": range(8, 25, 4), "plating": range(2, 7)},
    ),
]
