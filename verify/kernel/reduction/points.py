"""A policy as Boolean choices: one for each action at each point of decision."""

from typing import Any

from verify.kernel.reduction.question import Chosen, at_most_one, bits
from verify.kernel.reduction.rup import Clause
from verify.kernel.variance.model import Episodic

# What a policy sees where it has several actions, with the number of the choice for each action.
Points = dict[tuple[Any, ...], range]


def numbered(points: Points, point: tuple[Any, ...], actions: int) -> range | None:
    """The choices at a point, numbered on from the last point if it is new. One action is no choice."""
    if actions > 1 and point not in points:
        first = count(points) + 1
        points[point] = range(first, first + actions)
    return points.get(point)


def count(points: Points) -> int:
    return next(reversed(points.values()))[-1] if points else 0


def one_action_each(points: Points, fresh: int) -> list[Clause]:
    return [clause for options in points.values() for clause in at_most_one(options, fresh + options[0])]


def model_size(model: Episodic) -> int:
    outcomes = (outcome for offered in model.actions for action in offered for outcome in action)
    numbers = sum(bits(p) + bits(reward) for p, _, reward in outcomes)
    return model.horizon + len(model.actions) + numbers + (0 if model.discount == 1 else bits(model.discount))


def played(options: range | None, chosen: Chosen) -> list[int]:
    return [0] if options is None else [action for action, choice in enumerate(options) if choice in chosen]
