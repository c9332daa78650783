"""How far a chain is explored before it is taken to have no end."""

from rulesc import limits
from rulesc.diagnostics import RulesError
from rulesc.exact.budget import Budget

MOST_STATES = 60_000


class Horizon:
    def __init__(self, run: Budget) -> None:
        self.run, self.start = run, run.spent
        self.allowance = run.spent + (run.work - run.spent) * 3 // 4

    def is_passed(self, depth: int, states: int) -> bool:
        return depth > limits.CALL_DEPTH or states > MOST_STATES or self.run.spent > self.allowance

    def is_near(self, states: int) -> bool:
        """Whether a first try has used its share."""
        return states > MOST_STATES // 4 or 4 * (self.run.spent - self.start) > self.allowance - self.start

    def excuses(self, fault: RulesError) -> bool:
        """A number that doubles each time outgrows its limit long after it has ceased to matter."""
        return fault.code == "limit" and self.run.spent <= self.run.work
