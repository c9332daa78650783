"""Solves a duel that counts its rounds. Each side is followed alone, and the two meet only at an ending."""

from itertools import count, product
from typing import Any

from rulesc.exact.fighters import Fighter, NoRace, passed_on, seen_in, with_state
from rulesc.exact.laws import Dist, as_dist, weight_steps
from rulesc.exact.sides import Duel
from rulesc.exact.sums import add_all
from rulesc.exact.tallies import Tally, settled
from rulesc.ir.graph import can_fail, components
from rulesc.values import Value


def round_by_round(duel: Duel, arguments: tuple[Value, ...], run: Any) -> Dist:
    first, second = Fighter(duel, 0, arguments, run), Fighter(duel, 1, arguments, run)
    (goes_round, may_stay), (other_goes_round, other_may_stay) = _circles(first), _circles(second)
    if may_stay and other_may_stay:
        raise NoRace
    results: Tally = {}
    total = 1
    own, other = first.start(), second.start()
    steps = (first.size + second.size) // 2
    for rounds in count():
        total *= first.total * second.total
        run.spend(40 + steps * (2 + weight_steps(total) * (1 + weight_steps(first.total * second.total)) // 2))
        ended, others = results.setdefault(total, {}), duel.others(arguments)
        for ending, own_seen, other_seen in zip(duel.endings, first.seen, second.seen, strict=True):
            left, right = seen_in(own, own_seen), seen_in(other, other_seen)
            run.spend(len(left) * len(right) * (25 + weight_steps(total) ** 2))
            for (values, weight), (more, other_weight) in product(left.items(), right.items()):
                law = run.call(ending.result, (*others, *values, *more))
                law = add_all([law, rounds * duel.each_round], run) if duel.each_round else law
                ended[law] = ended.get(law, 0) + weight * other_weight
        own, other = passed_on(own, first.moves), passed_on(other, second.moves)
        if not (going := sum(own) * sum(other)):
            break
        if goes_round and other_goes_round and going * run.precision < total:
            _try_every_ending(duel, first, second, others, run)
            break
        before = arguments
        for clock in duel.clocks:
            arguments = with_state(arguments, clock, run.call(clock.turn, before))
        if arguments == before and not duel.each_round:
            # Nothing is counted after all, so the odds can be exact.
            raise NoRace
    return as_dist(settled(run, results, False), run)


def _circles(fighter: Fighter) -> tuple[bool, bool]:
    """Whether a side can come back to a state, and whether it can be caught in states that never end the duel."""
    targets = [[target for target, _ in own] for own in fighter.moves]
    groups = list(components([0], targets.__getitem__))
    stays = [len(own) == len(turn.weights) for own, turn in zip(targets, fighter.turns, strict=True)]
    return (
        len(groups) < len(targets) or any([state in own for state, own in enumerate(targets)]),
        any(all([stays[n] and set(targets[n]).issubset(group) for n in group]) for group in map(set, groups)),
    )


def _try_every_ending(duel: Duel, first: Fighter, second: Fighter, others: list[Value], run: Any) -> None:
    """A fault is one however unlikely it is."""
    for ending, *seen in zip(duel.endings, first.seen, second.seen, strict=True):
        if can_fail(ending.result.body):
            left, right = ({values: None for each in own for values in each} for own in seen)
            run.spend(25 * len(left) * len(right))
            for values, more in product(left, right):
                run.call(ending.result, (*others, *values, *more))
