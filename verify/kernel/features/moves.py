"""The expected reward and next state of a choice, or of a policy, in rationals."""

from collections import defaultdict

from flint import fmpq

from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model
from verify.kernel.mdp.process import Process
from verify.kernel.numbers import rational

# The expected reward, and the probability of each next state.
Move = tuple[fmpq, dict[int, fmpq]]


def mixture(model: Model, shares: dict[int, fmpq]) -> Move:
    """What follows when each choice is taken with its share of the probability."""
    reward, row = fmpq(0), defaultdict[int, fmpq](fmpq)
    for choice, share in shares.items():
        for state, probability, paid in model.outcomes(choice):
            row[state] += share * rational(probability)
            reward += share * rational(probability * paid)
    return reward, dict(row)


def policy_moves(question: Process) -> list[Move]:
    """The move of each state under the question's policy."""
    if not question.policies:
        raise InputError("the policy is missing")
    policy = question.policies[0]
    shares, totals, _ = policy.integers
    spans = (range(*policy.offsets[state : state + 2]) for state in range(len(policy)))
    # Rows may repeat a column, and then its shares add up.
    mixes = [defaultdict[int, fmpq](fmpq) for _ in totals]
    for mix, span, total in zip(mixes, spans, totals, strict=True):
        for entry in span:
            mix[int(policy.columns[entry])] += fmpq(shares[entry], total)
    return [mixture(question.model, mix) for mix in mixes]


def rescaled(question: Process) -> tuple[str, ...]:
    """A note on each table whose rows missed 1 and were divided by their sums."""
    tables = zip(("P", "the policy"), (question.model.transitions, *question.policies), strict=False)
    counts = {name: rows.integers[2] for name, rows in tables}
    return tuple(
        f"{n:,} row(s) of {name} were rescaled to sum to exactly 1." for name, n in counts.items() if n
    )
