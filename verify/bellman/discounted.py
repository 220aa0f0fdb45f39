"""How near an estimate is to the discounted values. The kernel checks the radius that this proposes."""

import math
from fractions import Fraction

import numpy as np

from verify.bellman.question import Question
from verify.bellman.rewards import float_rewards
from verify.bellman.rounding import SLACK, backup, largest, mean_noise, q_values
from verify.bellman.solution import Estimate, Solution
from verify.bellman.system import System
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import require
from verify.kernel.mdp.evidence import read_choices, read_vector
from verify.kernel.numbers import exact, nearest_float
from verify.kernel.numeric.backups import Backup
from verify.kernel.rows import Floats, Indices, frozen, reduced
from verify.rationals import as_numbers, lowest_terms, quotients


def _better(question: Question) -> np.ufunc:
    return np.maximum if question.sign > 0 else np.minimum


def best(question: Question, q: Floats) -> Floats:
    """The best entry of each state."""
    return reduced(_better(question), q, question.model.offsets)


def _residual(question: Question, x: Floats, choices: Indices | None) -> tuple[float, float]:
    """The most that a backup moves x in floats, and the noise of that."""
    if choices is None and not question.policies:  # The kernel asks for the same scan, and finds it done.
        model, (rewards, errors) = question.model, float_rewards(question.model)
        scan = Backup(
            model.transitions, rewards, np.array(float(question.discount)), _better(question), model.offsets
        )
        noise = mean_noise(model.transitions, x) + errors.max()
        require(np.isfinite(noise), "the floats overflow")
        return largest(scan.once(x)[0] - x), noise
    q, noise = backup(question, x, question.policy())
    if choices is None:
        return largest(q - x), noise
    return max(largest(best(question, q) - x), largest(q[choices] - x)), noise


def _choices(question: Question, evidence: Fields) -> Indices | None:
    return None if evidence.get("choices") is None else read_choices(question, evidence)


def in_floats(question: Question, evidence: Fields) -> Solution:
    """The backup is a contraction, so no true value is further from x than max |Tx - x| / (1 - discount)."""
    x = frozen(read_vector(evidence, "values", question.model.size).floats)
    choices = _choices(question, evidence)
    residual, noise = _residual(question, x, choices)
    residual += SLACK * (residual + largest(x)) + noise
    radius = residual * nearest_float(Fraction(1) / (1 - question.discount)) * (1 + SLACK)
    return Solution(
        Estimate.around(Numbers(x), radius), choices, lambda: q_values(question, x, radius), False
    )


def in_rationals(question: Question, evidence: Fields) -> Solution:
    """The same bound, unless the search says that x is `exact`."""
    x, choices = read_vector(evidence, "values", question.model.size).scaled(), _choices(question, evidence)
    radius = 0.0 if evidence.get("exact") else _radius(question, x, choices)

    def q() -> Estimate:
        return Estimate.around(as_numbers(System.of_choices(question).backup(x)), radius)

    return Solution(Estimate.around(lowest_terms(x), radius), choices, q, radius == 0)


def _radius(question: Question, x: Numbers, choices: Indices | None) -> float:
    system = System.of_choices(question).following(question.policy())
    advantage = system.advantage(x) if question.sign > 0 else -system.advantage(x)
    taken = np.arange(question.model.size) if question.policies else choices
    require(taken is not None, "the policy is missing")
    # No row exceeds x by more than the residual, and no row that is taken falls short by more.
    excess = np.concatenate([advantage, -advantage[taken]])
    scales, positive = np.concatenate([system.scales, system.scales[taken]]), excess > 0
    if not positive.any():
        return 0.0
    residual = exact(max(quotients(excess[positive], scales[positive])) / x.denominator)
    return math.nextafter(nearest_float(residual / (1 - question.discount)), math.inf)
