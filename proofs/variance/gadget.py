"""The reduction of SAT to a zero-variance policy, on finite families. `all_sizes` has the general algebra."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

import verify
from proofs.variance.families import CONTRADICTION, distinct_formulas, unsatisfiable_formulas
from verify.reductions import Episodic, Formula, gadget, sat_to_zero_variance, small_formulas
from verify.variance import MeanVariance

MARKOV = sat_to_zero_variance()
UNIT = Formula(1, [(1,)])
ALL_EIGHT = Formula(3, list(product((1, -1), (2, -2), (3, -3))))


@verify.claim("variance.gadget-wellformed", expect="certified")
def wellformed() -> verify.Result:
    """With m clauses and n variables, the gadget has m + n + 2 states, horizon 3, rewards in {-1, 0, 1} and
    probabilities 1/(m + 1) or 1. The kernel accepts a model only if each action's probabilities sum to 1."""
    return verify.every(
        map(MARKOV.check_one, [CONTRADICTION, Formula(4, [(1, -2, 4), (-1, 2, 3)]), ALL_EIGHT])
    )


@verify.claim("variance.thresholds", expect="certified")
def thresholds() -> verify.Result:
    """The reduction asks for a mean of at least 0 and a variance of at most 0."""
    return sat_to_zero_variance(mean=0).check(distinct_formulas(2), witnesses=1)


@verify.claim("variance.thresholds.positive-mean", expect="refuted", corrected_by="variance.thresholds")
def positive_mean() -> verify.Result:
    """The threshold on the mean is not free. Variance 0 forces mean 0, so any positive one makes a no."""
    return sat_to_zero_variance(mean="1/1000").check_one(UNIT)


@verify.claim("variance.forward", expect="certified")
def forward() -> verify.Result:
    """From any satisfying assignment: pick a true literal in each clause, and play b at a variable exactly
    when it is true. Checked on every set of 1 to 4 clauses over two variables, up to symmetry."""
    return MARKOV.check(distinct_formulas(4))


@verify.claim("variance.assignment-rule", expect="certified")
def assignment_rule() -> verify.Result:
    """From any randomized Markov policy with variance 0: set a variable true when the policy may play b
    there. Both sides depend only on which actions may be played, and every such pattern is checked."""
    return sat_to_zero_variance(randomized=True).check(distinct_formulas(3))


@verify.claim("variance.sat-equivalence", expect="certified")
def equivalence() -> verify.Result:
    """A formula is satisfiable exactly when a Markov policy has variance 0 in its gadget. Checked on all
    1,470 sets of 1 to 4 clauses over two variables, with each side solved apart from the other."""
    return MARKOV.check(small_formulas(2, 4), witnesses=1, workers=1)


@verify.claim("variance.sat-equivalence.randomized", expect="certified")
def randomized_equivalence() -> verify.Result:
    """Randomizing does not help a Markov policy: it keeps variance 0 when cut down to one action per
    state."""
    return assignment_rule()


@verify.claim(
    "variance.sat-equivalence.reward-aware", expect="refuted", corrected_by="variance.sat-equivalence"
)
def reward_aware() -> verify.Result:
    """A policy that sees its reward plays b after +1 and a after -1. It needs no consistent assignment, and
    has variance 0 on (x) and (not x)."""
    return sat_to_zero_variance("reward-aware").check_one(CONTRADICTION)


@verify.claim("variance.sat-equivalence.history", expect="refuted", corrected_by="variance.sat-equivalence")
def history() -> verify.Result:
    """Remembering the literal just used breaks it too, even with three distinct variables in every clause."""
    return sat_to_zero_variance("history").check_one(ALL_EIGHT)


@verify.claim("variance.sat-equivalence.what-memory-gains", expect="certified")
def what_memory_gains() -> verify.Result:
    """On those two formulas the best Markov variances are 8/9 and 32/81, against 0 with memory."""
    return verify.every(
        MeanVariance.of(gadget(formula)).least_variance(policies=policies, expect=least)
        for formula, markov in ((CONTRADICTION, "8/9"), (ALL_EIGHT, "32/81"))
        for policies, least in (("markov", markov), ("reward-aware", 0))
    )


def discounted(formula: Formula) -> Episodic:
    return replace(gadget(formula), discount=Fraction(1, 2))


def discounted_and_rescaled(formula: Formula) -> Episodic:
    model, first = discounted(formula), len(formula.clauses) + 1
    actions = [
        [
            [(p, after, reward / model.discount if state >= first else reward) for p, after, reward in action]
            for action in offered
        ]
        for state, offered in enumerate(model.actions)
    ]
    return Episodic(actions, model.horizon, discount=model.discount)


@verify.claim(
    "variance.sat-equivalence.discounted", expect="refuted", corrected_by="variance.sat-equivalence.rescaled"
)
def discounting() -> verify.Result:
    """With discount 1/2, a variable's reward comes a step later than the literal's, and no longer cancels
    it."""
    return replace(MARKOV, instance=discounted).check_one(UNIT)


@verify.claim("variance.sat-equivalence.discounted-least", expect="certified")
def discounted_least() -> verify.Result:
    """On the satisfiable formula (x), the best deterministic policy then has variance 1/64."""
    return MeanVariance.of(discounted(UNIT)).least_variance(expect="1/64")


@verify.claim("variance.sat-equivalence.rescaled", expect="certified")
def rescaled() -> verify.Result:
    """Dividing the variables' rewards by the discount restores the equivalence."""
    return replace(MARKOV, instance=discounted_and_rescaled).check(distinct_formulas(2), witnesses=1)


@verify.claim("variance.unsat-gap", expect="certified")
def unsat_gap() -> verify.Result:
    """An unsatisfiable formula leaves every randomized Markov policy a variance of at least 4m/(m + 1)^2.
    Checked on each unsatisfiable set of up to 4 clauses over two variables, up to symmetry."""
    parts = []
    for formula in unsatisfiable_formulas(4):
        least = MeanVariance.of(gadget(formula)).least_variance(randomized=True)
        point = {"variance": least.value, "m": len(formula.clauses)}
        parts += [least, verify.confirm("variance >= 4*m/(m + 1)**2", at=point)]
    return verify.every(parts)


def without_sink_branch(formula: Formula) -> Episodic:
    model, m = gadget(formula), len(formula.clauses)
    start = [[(Fraction(1, m), clause, 0) for clause in range(1, m + 1)]]
    return Episodic([start, *model.actions[1:]], model.horizon)


def assignment_or_constant(formula: Formula, policy: Any) -> dict[int, bool]:
    """If the first clause's literal is left false, the return is always 2 or always -2."""
    literal = formula.clauses[0][policy.get((1, 1), 0)]
    assignment = MARKOV.backward(formula, policy)
    return assignment if assignment[abs(literal)] == (literal > 0) else dict.fromkeys(assignment, literal > 0)


@verify.claim("variance.sink-branch", expect="certified")
def sink_branch() -> verify.Result:
    """Without the branch from the start to the sink, the return may be constantly 2 or -2. Then every clause
    has a literal of one sign, so all true or all false satisfies the formula, and the equivalence
    survives."""
    return replace(MARKOV, instance=without_sink_branch, backward=assignment_or_constant).check(
        distinct_formulas(4)
    )


@verify.claim("variance.sink-branch.same-rule", expect="refuted", corrected_by="variance.sink-branch")
def sink_branch_same_rule() -> verify.Result:
    """No comparison of answers can tell that the branch is gone, but the old rule for the assignment can."""
    return replace(MARKOV, instance=without_sink_branch).check_one(UNIT)
