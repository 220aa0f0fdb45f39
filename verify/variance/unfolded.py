"""The tree of histories, on which a history-dependent policy is a choice at each node."""

from fractions import Fraction
from typing import Any

from verify.kernel.numbers import fraction
from verify.kernel.variance.policy import Policy
from verify.kernel.variance.totals import Totals
from verify.variance.aware import Graph, Probe
from verify.variance.layout import Layout


class Unfolded(Graph):
    """A graph whose states are histories, so that branching at a node fixes the action after one history."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, Totals(layout.stages.unfolded()))

    def policy(self, *lottery: tuple[Fraction, Probe]) -> Policy:
        """The policy of the one probe. Its memory is the number of the history."""
        ((_, probe),) = lottery
        model, folded, plan = self.layout.model, self.layout.stages, self.plan(probe)
        rules, updates = {}, {}
        reached: list[tuple[int, Any]] = [(model.start, 0)]
        for time, layer in enumerate(self.stages.layers):
            rate, following = model.discount**time / fraction(folded.step), []
            for state, history in reached:
                position = plan[time][self.totals.nodes(time, history).start]
                action = rules[time, state, history] = self.layout.action(time, state, position)
                if time + 1 == model.horizon:
                    continue
                moves = (
                    list(offered.values())[position]
                    for offered in (folded.layers[time][state], layer[history])
                )
                after = {(s, r): number for (_, s, r), (_, number, _) in zip(*moves, strict=True)}
                updates[time, state, history, action] = [
                    after[s, int(r * rate)] for _, s, r in model.actions[state][action]
                ]
                following += [(s, number) for (s, _), number in after.items()]
            reached = following
        return self.layout.policy("history", rules, updates)
