"""Backward induction. It takes no search, so the evidence names only the arithmetic."""

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import require
from verify.kernel.mdp.bounded import SLACK, backup, best, largest, q_values
from verify.kernel.mdp.exact import System, as_numbers, quotients
from verify.kernel.mdp.question import Question
from verify.kernel.mdp.rows import Indices, Objects, ratios
from verify.kernel.mdp.solution import Enclosure, Solution

MAX_BITS = 2 * 10**9


def _greedy(question: Question, q: Objects) -> tuple[Objects, Indices]:
    """The best entry of each state, and the first choice that has it."""
    values, model = best(question, q), question.model
    attained = np.flatnonzero(q == values[model.owner])
    return values, attained[np.searchsorted(attained, model.offsets[:-1])]


def exact(question: Question, _: Fields) -> Solution:
    by_choice = System.of_choices(question)

    def back_up(system: System, x: Objects) -> Objects:
        return (system.sums(x) + system.constants) / system.scales

    stages, choices, bits = [quotients(*ratios(question.terminal))], [], 0
    for stage in reversed(range(question.horizon)):
        values = back_up(by_choice.following(question.policy(stage)), stages[-1])
        if not question.policies:
            values, chosen = _greedy(question, values)
            choices.append(chosen)
        stages.append(values)
        bits += sum(value.height_bits() for value in values)
        require(bits <= MAX_BITS, f"the exact values are past the limit of {MAX_BITS:,} bits")
    stages.reverse()
    return Solution(
        Enclosure.around(as_numbers(np.array(stages))),
        np.array(choices[::-1]) if choices else None,
        lambda: Enclosure.around(as_numbers(np.array([back_up(by_choice, x) for x in stages[1:]]))),
        exact=True,
    )


def bounded(question: Question, _: Fields) -> Solution:
    """A backup does not widen an error, so each stage adds only its own rounding."""
    x = np.empty((question.horizon + 1, question.model.size))
    x[-1] = question.terminal.floats
    radius = np.zeros(len(x))
    radius[-1] = SLACK * largest(x[-1]) + (question.terminal.rationals is not None) * 2.0**-1074
    choices = None if question.policies else np.empty(x[1:].shape, dtype=np.int64)
    for stage in reversed(range(question.horizon)):
        q, noise = backup(question, x[stage + 1], question.policy(stage))
        if choices is not None:
            q, choices[stage] = _greedy(question, q)
        x[stage] = q
        radius[stage] = (float(question.discount) * radius[stage + 1] + noise + SLACK * largest(q)) * (
            1 + SLACK
        )

    def all_q() -> Enclosure:
        stages = [q_values(question, *later) for later in zip(x[1:], radius[1:], strict=True)]
        centers, radii = [q.center.floats for q in stages], [q.radius for q in stages]
        return Enclosure(Numbers(np.array(centers)), np.array(radii))

    return Solution(Enclosure.around(Numbers(x), radius[:, None]), choices, all_q, exact=False)
