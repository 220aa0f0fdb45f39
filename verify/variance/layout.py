"""A model's stages, with the way back from positions in them to the user's actions."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.episodic import Episodic
from verify.kernel.variance.policy import Choice, Policy
from verify.kernel.variance.polylines import Polyline
from verify.kernel.variance.stages import Stages


class Layout:
    def __init__(self, model: Episodic) -> None:
        self.model, self.stages = model, Stages(model)

    @cached_property
    def reward_spans(self) -> list[tuple[int, int]]:
        """The least and the greatest reward at each time."""
        layers = self.stages.layers
        rewards = ([r for o in layer.values() for moves in o.values() for *_, r in moves] for layer in layers)
        return [(min(row), max(row)) for row in rewards]

    @cached_property
    def span(self) -> Polyline:
        return self.stages.span()

    def action(self, time: int, state: int, position: Any, stages: Stages | None = None) -> int:
        return list((stages or self.stages).layers[time][state])[position]

    def choice(self, state: int, draws: Iterable[tuple[int, Fraction]]) -> Choice:
        """The choice that plays each action in proportion to its weight."""
        drawn = [(action, weight) for action, weight in draws if weight]
        if all(action == drawn[0][0] for action, _ in drawn):
            return drawn[0][0]
        weights = [Fraction(0)] * len(self.model.actions[state])
        for action, weight in drawn:
            weights[action] += weight
        total = sum(weights)
        return tuple(weight / total for weight in weights)

    def policy(self, sees: str, rules: Mapping[Any, Choice], updates: Any = ()) -> Policy:
        needed = {key: choice for key, choice in rules.items() if len(self.model.actions[key[1]]) > 1}
        return Policy(sees, needed, updates)
