"""Questions about the policies of an MDP. A policy is Boolean choices: one for each action at each point."""

from abc import abstractmethod
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.kernel.mdp.model import Action, Model
from verify.kernel.reduction.question import Chosen, Question, at_most_one, bits
from verify.kernel.reduction.rup import Clause
from verify.kernel.variance.episodes import Episodes

# The number of the choice for each available action.
Options = dict[int, int]


class Points(dict[tuple[Any, ...], Options]):
    """What a policy sees where it has several actions, and its options there."""

    choices = 0

    def numbered(self, point: tuple[Any, ...], offered: tuple[Action, ...]) -> Options | None:
        """The options at a point, numbered on from the last point if it is new. One action is no choice."""
        if len(offered) > 1 and point not in self:
            available = (action for action, outcomes in enumerate(offered) if outcomes)
            self[point] = {action: choice for choice, action in enumerate(available, self.choices + 1)}
            self.choices += len(self[point])
        return self.get(point)

    def some_action(self) -> list[Clause]:
        return [list(options.values()) for options in self.values()]

    def one_action(self, fresh: int) -> list[Clause]:
        return [clause for own in self.some_action() for clause in at_most_one(own, fresh + own[0])]


@dataclass(frozen=True)
class PolicyQuestion(Question):
    model: Model = field(compare=False)
    horizon: int
    discount: Fraction
    episodes: Episodes = field(init=False)

    def __post_init__(self) -> None:
        episodes = Episodes(vars(self))
        vars(self).update(episodes.problem, episodes=episodes)

    @property
    @abstractmethod
    def points(self) -> Points: ...

    @property
    def choices(self) -> int:
        return self.points.choices

    @cached_property
    def model_size(self) -> int:
        outcomes = (outcome for offered in self.model.table for action in offered for outcome in action)
        numbers = sum(bits(p) + bits(reward) for p, _, reward in outcomes)
        return self.horizon + self.model.size + numbers + (0 if self.discount == 1 else bits(self.discount))


def played(options: Options | None, chosen: Chosen) -> list[int]:
    return [0] if options is None else [action for action, choice in options.items() if choice in chosen]
