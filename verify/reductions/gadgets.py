"""Reductions to questions about the policies of an MDP."""

from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any

from verify.episodic import Episodic
from verify.reductions.formulas import Formula
from verify.reductions.mdps import CONSTRAINED_MDP, ConstrainedMDP, ZeroVariancePolicy
from verify.reductions.reduction import Reduction
from verify.reductions.results import ReductionResult
from verify.reductions.running_gadget import Rules, built
from verify.reductions.sat import SAT
from verify.reductions.sums import PARTITION
from verify.types import Number

# The actions at a variable's state: a pays +1 and means false, b pays -1 and means true.
A, B = 0, 1


def gadget(formula: Formula) -> Episodic:
    """The MDP in which a Markov policy has variance 0 exactly when the formula is satisfiable.

    State 0 is the start, states 1 to m are the clauses, state m + i is variable i, and the last is the sink.
    The start moves uniformly to a clause or the sink. A clause picks a literal, earns its sign, and moves to
    its variable, where the return comes back to 0 only by the action that makes the literal true.

    >>> len(gadget(Formula(2, [[1, -2]])).actions)
    5
    """
    return built(formula).model


def policy_of(formula: Formula, assignment: Mapping[int, bool]) -> Rules:
    """Pick the first true literal in each clause, and play b at a variable exactly when it is true."""
    return built(formula).policy([x for x, value in assignment.items() if value])


def assignment_of(formula: Formula, policy: Rules) -> dict[int, bool]:
    """Set a variable true exactly when the policy may play b at its state."""
    true = set(built(formula).assignment(policy))
    return {x: x in true for x in range(1, formula.variables + 1)}


def _may_play(rule: Any, action: int) -> bool:
    return bool(rule[action] > 0 if isinstance(rule, tuple) else rule == action)


class _ByGadget(Reduction):
    def prove(self, *, seconds: float = 10.0) -> ReductionResult:
        """The library has the theorem, for these very maps and for Markov policies."""
        from verify.reductions.defined.verdicts import by_theorem, without_theorem  # slow to import
        from verify.symbolic.library.sat_gadget import DETERMINISTIC, RANDOMIZED

        maps, target = (self.instance, self.forward, self.backward), self.target
        is_ours = self.source == SAT and maps == (gadget, policy_of, assignment_of)
        if not is_ours or type(target) is not ZeroVariancePolicy:
            return super().prove(seconds=seconds)
        if target.policies != "markov" or target.mean is not None:
            return without_theorem(self, seconds, "The theorem is for Markov policies, with any mean.")
        return by_theorem(
            self, (RANDOMIZED if target.randomized else DETERMINISTIC).reduction(), size=1, work=2
        )


def sat_to_zero_variance(
    policies: str = "markov", *, randomized: bool = False, mean: Number | None = None
) -> Reduction:
    """The reduction by `gadget`. It is right for Markov policies, and for no class that sees the reward.

    >>> sat_to_zero_variance("reward-aware").check_one(Formula(1, [[1], [-1]])).broken_duty
    'no_stays_no'
    """
    target = ZeroVariancePolicy(policies, randomized, mean)
    return _ByGadget(SAT, target, gadget, policy_of, assignment_of, "sat-to-zero-variance", (10, 2))


def constrained_gadget(formula: Formula) -> ConstrainedMDP:
    """With d the chance of playing: m*d(clause, literal) + d(variable, falsifying action) <= m/(m + 1)."""
    m, constraints = len(formula.clauses), []
    for j, clause in enumerate(formula.clauses, 1):
        for k, literal in enumerate(clause):
            constraints.append(
                ({(j, k): m, (m + abs(literal), A if literal > 0 else B): 1}, Fraction(m, m + 1))
            )
        if not clause:
            constraints.append(({(j, 0): 1}, Fraction(0)))
    return ConstrainedMDP(gadget(formula), constraints)


SAT_TO_CONSTRAINED_MDP = Reduction(
    SAT, CONSTRAINED_MDP, constrained_gadget, policy_of, assignment_of, "sat-to-constrained-mdp", (10, 2)
)


def partition_gadget(numbers: Sequence[int]) -> Episodic:
    """Stop at 0 with probability 1/2. Otherwise state i, at time i, collects plus or minus number i.

    >>> decide_zero_variance(partition_gadget([1, 2, 3])).zero_variance
    True
    """
    sink, half = len(numbers) + 1, Fraction(1, 2)
    signs = [[[(1, state + 1, number)], [(1, state + 1, -number)]] for state, number in enumerate(numbers, 1)]
    return Episodic([[[(half, sink, 0), (half, 1, 0)]], *signs, [[(1, sink, 0)]]], horizon=sink)


def signs_of(numbers: Sequence[int], part: Collection[int]) -> Rules:
    """Collect the numbers of one part, and the negatives of the others."""
    return {(k + 1, k + 1): 0 if k in part else 1 for k in range(len(numbers))}


def part_of(numbers: Sequence[int], policy: Rules) -> set[int]:
    """The numbers that are collected with a plus sign on one run of the policy."""
    part, total = set(), 0
    for k, number in enumerate(numbers):
        plus = _may_play(policy.get((k + 1, k + 1), policy.get((k + 1, k + 1, total))), 0)
        part |= {k} if plus else set()
        total += number if plus else -number
    return part


def partition_to_zero_variance(policies: str = "markov", *, randomized: bool = False) -> Reduction:
    """The reduction by `partition_gadget`, which is right for every class of policies.

    >>> partition_to_zero_variance("history").check_one([1, 2, 3]).verdict.value
    'certified'
    """
    target = ZeroVariancePolicy(policies, randomized)
    return Reduction(
        PARTITION, target, partition_gadget, signs_of, part_of, "partition-to-zero-variance", (4, 1)
    )
