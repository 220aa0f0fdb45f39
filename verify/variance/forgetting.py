"""Trading a policy's memory for randomness."""

from collections import defaultdict
from fractions import Fraction
from typing import Any

from verify.episodic import Episodic
from verify.kernel.variance.policy import Policy


def forget(model: Episodic, policy: Policy) -> Policy:
    """The policy that plays each action at each (time, state, total) as often as this one does."""
    rules: dict[Any, list[Fraction]] = {}
    layer = {(model.start, Fraction(0), 0): Fraction(1)}
    for time in range(model.horizon):
        weight = model.discount**time
        played: dict[tuple[int, Fraction], list[Fraction]] = {}
        following: dict[Any, Fraction] = defaultdict(Fraction)
        for (state, total, memory), mass in layer.items():
            offered = model.actions[state]
            row = played.setdefault((state, total), [Fraction(0)] * len(offered))
            for action, chance in policy.mixture(policy.key(time, state, total, memory), offered):
                row[action] += mass * chance
                memories = policy.updates.get((time, state, memory, action), [memory] * len(offered[action]))
                for (p, successor, reward), remembered in zip(offered[action], memories, strict=True):
                    following[successor, total + weight * reward, remembered] += mass * chance * p
        rules |= {(time, *node): [x / sum(row) for x in row] for node, row in played.items() if len(row) > 1}
        layer = following
    return Policy("reward-aware", rules)
