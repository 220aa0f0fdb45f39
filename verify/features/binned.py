"""The model whose binning is checked. The kernel pairs actions by number, and knows of no goal."""

from collections import Counter, defaultdict

import numpy as np

from verify.bellman.question import Question
from verify.kernel.arrays import Numbers
from verify.kernel.mdp.model import Model
from verify.kernel.rows import Indices, entries_of
from verify.mdp.tables import Sparse, joined


def ending_at_goal(question: Question) -> Model:
    """Each action of a goal state ends the episode. It pays 1 for `reach`, and otherwise nothing."""
    model, rows = question.model, question.model.transitions
    if not question.goal.any():
        return model
    ends = Sparse(np.arange(3), np.full(2, model.shown), Numbers(np.ones(2)))  # for a goal, and for the sink
    moves = Sparse.stacked([Sparse(rows.offsets, rows.columns, rows.weights), ends])
    rewards = joined([model.rewards, Numbers(np.array([float(question.reach), 0]))])
    count, states = len(model.actions), model.offsets[: model.shown + 1]
    choices = np.append(np.where(question.stopped, count, np.arange(count))[: states[-1]], count + 1)
    fields = _of_choices(model, moves, rewards, choices) | {
        "offsets": np.append(states, len(choices)),
        "actions": np.append(model.actions[: states[-1]], 0),
        "state_names": model.state_names and (*model.state_names[: model.shown], "<end>"),
        "choice_names": model.choice_names and (*model.choice_names[: states[-1]], ""),
        "sink": True,
    }
    return Model({**model.to_json(), **fields})


def paired_by_name(model: Model, bins: list[int]) -> Model:
    """A name has one number within a bin: that in its first state, or else the next that is free."""
    if not model.choice_names or model.action_count == 1:
        return model
    numbers = defaultdict[int, dict[tuple[str, int], int]](dict)
    actions = model.actions.copy()
    for state, seen in enumerate(bins):
        known, times = numbers[seen], Counter[str]()
        is_first = not known
        for choice in range(model.offsets[state], model.offsets[state + 1]):
            times[name := model.choice_names[choice]] += 1  # A name that repeats is paired in order.
            if (name, times[name]) not in known:
                known[name, times[name]] = actions[choice] if is_first else next(reversed(known.values())) + 1
            actions[choice] = known[name, times[name]]
    if (actions == model.actions).all():
        return model
    order, rows = np.lexsort((actions, model.owner)), model.transitions
    fields = _of_choices(model, Sparse(rows.offsets, rows.columns, rows.weights), model.rewards, order)
    names = [model.choice_names[choice] for choice in order]
    return Model({**model.to_json(), **fields, "actions": actions[order], "choice_names": names})


def _of_choices(model: Model, moves: Sparse, rewards: Numbers, choices: Indices) -> dict[str, object]:
    rows = moves.take(choices)
    return {
        "transitions": {"offsets": rows.offsets, "columns": rows.columns, "weights": rows.entries},
        "rewards": rewards.take(entries_of(moves.offsets, choices)[0] if model.per_transition else choices),
    }
