"""In rationals: a distribution over the states, and the reward and next state of a choice or a policy."""

from collections import defaultdict
from typing import Any

from flint import fmpq, fmpz

from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError, LimitError
from verify.kernel.mdp.model import Model
from verify.kernel.mdp.process import Process
from verify.kernel.numbers import brief, exact, rational

MAX_BITS = 300_000  # of a number, so that its square can be read back from a file
MAX_TOTAL_BITS = 10**8  # of a number for each state
SHOWN = 64

# The expected reward, and the probability of each next state.
Move = tuple[fmpq, dict[int, fmpq]]


def distribution(data: Any, name: str, size: int) -> list[fmpq]:
    """Nonnegative numbers, divided by their sum."""
    shares = list(map(rational, Numbers.read(data, name, 1).fractions()))
    if len(shares) != size:
        raise InputError(f"{name} has {len(shares):,} number(s), but needs {size:,}")
    if min(shares) < 0 or not any(shares):
        raise InputError(f"{name} must be nonnegative, and not all 0")
    common, largest = fmpz(1), max(shares).floor().bit_length()
    for share in shares:
        if (common := common.lcm(share.q)).bit_length() + largest > min(MAX_BITS, MAX_TOTAL_BITS // size):
            raise LimitError(f"{name} is past the limit of digits: round it, or the model")
    total = sum(shares)
    return [share / total for share in shares]


def spelled(numbers: list[Any]) -> str:
    """In full if they are few."""
    if len(numbers) > SHOWN:
        return f"<{len(numbers)} numbers in the certificate>"
    return f"[{', '.join(brief(exact(x)) for x in numbers)}]"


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
