"""What the reductions say about hardness. The hardness of the source problems is cited, never checked."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import verify
from proofs.variance import all_sizes
from proofs.variance import gadget as sat
from proofs.variance.families import distinct_formulas, multisets
from verify.reductions import (
    SAT_TO_CONSTRAINED_MDP,
    ConstrainedMDP,
    Formula,
    gadget,
    partition_gadget,
    partition_to_zero_variance,
)
from verify.variance import MeanVariance

_BEYOND = "the reduction runs in polynomial time, and is right beyond the instances checked"


@verify.claim("variance.strong-hardness", expect="conditional")
def strong_hardness() -> verify.Result:
    """The gadget's numbers are no larger than the formula, so the hardness is strong. It is shown for Markov
    policies only: `variance.sat-equivalence.reward-aware` refutes the reduction for the other classes."""
    return verify.cite(
        "Deciding whether a Markov policy, deterministic or randomized, has mean >= L and variance <= V is "
        "strongly NP-hard.",
        f"3-SAT is NP-hard (Cook 1971, Karp 1972); {_BEYOND}",
        using=[
            sat.wellformed(),
            sat.thresholds(),
            sat.equivalence(),
            sat.randomized_equivalence(),
            all_sizes.forward(),
            all_sizes.assignment_rule(),
        ],
    )


@verify.claim(
    "variance.strong-hardness.gadget-with-memory", expect="refuted", corrected_by="variance.strong-hardness"
)
def gadget_with_memory() -> verify.Result:
    """The gadget does not show hardness for policies in general: with memory, it answers yes on a
    contradiction."""
    return sat.reward_aware()


@verify.claim("variance.partition-hardness", expect="certified")
def partition() -> verify.Result:
    """Stop at 0 with probability 1/2, or else collect plus or minus each number. In all six classes, variance
    0 is possible exactly when the numbers split evenly. Checked on every multiset of up to 4 numbers from 1
    to 3."""
    return verify.every(
        partition_to_zero_variance(policies, randomized=randomized).check(multisets(4, 3), witnesses=1)
        for policies, randomized in product(("markov", "reward-aware", "history"), (False, True))
    )


@verify.claim("variance.partition-hardness.least", expect="certified")
def least_imbalance() -> verify.Result:
    """A deterministic policy returns 0 or its imbalance at even odds, so the least variance is a quarter of
    the least imbalance squared: here the imbalances are 1, 2 and 6."""
    return verify.every(
        MeanVariance.of(partition_gadget(numbers)).least_variance(
            policies="history", expect=Fraction(imbalance**2, 4)
        )
        for numbers, imbalance in (((1, 2, 4), 1), ((2, 2, 2), 2), ((1, 1, 1, 9), 6))
    )


@verify.claim("variance.partition-hardness.weak", expect="conditional")
def weak_hardness() -> verify.Result:
    """This covers the policies with memory, but only weakly: the rewards are as large as the numbers."""
    return verify.cite(
        "In each of the six policy classes, deciding whether a policy has variance 0 is NP-hard.",
        f"Partition is NP-hard (Karp 1972); {_BEYOND}",
        using=[partition()],
    )


@verify.claim("variance.cmdp-remark", expect="certified")
def constrained() -> verify.Result:
    """With d the visit probabilities, require m*d(clause, literal) + d(variable, falsifying action) <= m/(m +
    1) for each literal of each clause. A deterministic policy can do so exactly when the formula is
    satisfiable."""
    return SAT_TO_CONSTRAINED_MDP.check(distinct_formulas(4), witnesses=1, workers=1)


def mean_zero(formula: Formula) -> ConstrainedMDP:
    """The gadget, with the expected return at most 0 and at least 0."""
    model = gadget(formula)
    rewards = {
        (state, a): sum(p * reward for p, _, reward in action)
        for state, offered in enumerate(model.actions)
        for a, action in enumerate(offered)
    }
    return ConstrainedMDP(model, [(rewards, 0), ({pair: -reward for pair, reward in rewards.items()}, 0)])


@verify.claim("variance.cmdp-remark.mean-zero", expect="refuted", corrected_by="variance.cmdp-remark")
def obvious_constraint() -> verify.Result:
    """Asking only for mean 0 is not enough: on (x) and (not x) and (y), returns of -2 and +2 cancel."""
    return replace(SAT_TO_CONSTRAINED_MDP, instance=mean_zero).check_one(Formula(2, [(1,), (-1,), (2,)]))


@verify.claim("variance.cmdp-remark.hardness", expect="conditional")
def constrained_hardness() -> verify.Result:
    """Determinism is the source of the hardness: over randomized policies, feasibility is a linear
    program."""
    return verify.cite(
        "Deciding whether a constrained MDP has a feasible deterministic policy is NP-hard.",
        f"3-SAT is NP-hard (Cook 1971, Karp 1972); {_BEYOND}",
        using=[constrained()],
    )
