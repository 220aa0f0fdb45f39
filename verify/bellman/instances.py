"""Each question as a theorem of `library/mdp_certificates.py`, at its arrays. This decides what is asked."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from verify.bellman.judgment import Judgment
from verify.bellman.question import Question
from verify.bellman.solution import Estimate, Solution
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.mdp.total import read_tolerance
from verify.kernel.numbers import exact
from verify.kernel.rows import Rows, entries_of

Arrays = dict[str, Any]

# R[c] is the mean of the rewards r of the transitions E, under the probabilities p that choice c gives them.
_MEAN = ("sum", "k", "E", ("mul", ("var", "p", ("c", 0), ("k", 0)), ("var", "r", ("k", 0))))
MEAN_REWARD = {"R": ("array", "c", "C", _MEAN)}


class Instance(NamedTuple):
    """`theorem` is the last part of the id of a stored theorem."""

    theorem: str
    at: Arrays


def of_solution(
    question: Question, evidence: Fields, solution: Solution, q: Estimate | None, error: Fraction
) -> Instance:
    """`error` bounds that of the q-values."""
    at = _question(question) | _estimate(question, evidence, solution)
    if solution.choices is not None:
        # The last stage takes no step, so any choices will do there.
        at["choice"] = (
            np.vstack([solution.choices, solution.choices[0]]) if question.horizon else solution.choices
        )
    if q is not None:
        at |= {"q": q.center.take(0), "now": 0} if question.horizon else {"q": q.center}
        at["error"] = error
    return Instance(("evaluation" if question.policies else "optimum") + ".q" * (q is not None), at)


def of_judgment(judgment: Judgment, evidence: Fields) -> Instance:
    question, given, answer = judgment.question, judgment.given, judgment.answer
    of_policy = answer == "policy"
    at = _question(question) | _estimate(
        question, evidence["optimum"] if of_policy else evidence, judgment.solution
    )
    if of_policy and judgment.attained is None:
        return Instance("sole-best", at | {"choice": given.policies[0].columns})
    name = "policy-" * bool(question.policies) + answer.replace("_", "-")
    if uniform := _uniform(judgment, at):
        return Instance(f"{name}.uniform", at | uniform)
    at |= _tolerances(judgment)
    if judgment.attained is None:
        claimed = Numbers.read(judgment.problem[answer], answer, infinite=True)
        at["claimed"] = _finite(
            claimed.take(None) if len(claimed.shape) < len(at["atol"].shape) else claimed, judgment
        )
    else:
        own = _estimate(given, evidence["policy"], judgment.attained)
        at |= {"pi": _policy(given), "y": own["x"], "d": own["e"]}
    return Instance(name + ".wrong" * (judgment.outcome.worst is not None), at)


def _uniform(judgment: Judgment, at: Arrays) -> Arrays | None:
    """The further arrays of the theorem that holds the largest error against the least entry, or None."""
    question, outcome = judgment.question, judgment.outcome
    if question.horizon or judgment.answer == "policy" or outcome.worst is not None:
        return None
    (rtol, atol), claimed = read_tolerance(judgment.problem, len(outcome.reach)), outcome.claimed.center
    if len(atol) > 1 or not (claimed.is_decimal and judgment.solution.values.center.is_decimal):
        return None
    error = exact(at["e"])
    more: Arrays = {}
    if judgment.answer == "values":
        if not np.array_equal(claimed.floats, at["x"].floats[: len(claimed)]):
            return None
        claimed = at["x"]
    else:
        if question.model.sink or not np.isfinite(d := float(outcome.reach.max())):
            return None
        error, more = error + exact(d), {"claimed": claimed, "d": d}
    least = 0.99 * float(np.abs(claimed.floats).min())  # with room, since a tie is slow to check
    passes = error <= atol[0] + rtol * max(exact(least) - error, Fraction(0))
    return more | {"least": least, "rtol": rtol, "atol": atol[0]} if passes else None


def _question(question: Question) -> Arrays:
    model = question.model
    at: Arrays = {"S": model.size, "C": len(model.actions), "P": model.transitions, "g": question.discount}
    if question.reach:  # A goal pays 1, and nothing follows it.
        at["R"] = Numbers.read(question.stopped, "R")
    elif model.per_transition:
        at |= {"E": len(model.transitions.columns), "p": model.by_transition, "r": model.rewards}
    else:
        at["R"] = model.rewards
    if question.horizon:
        stages = np.arange(question.horizon + 1)
        at |= {"T": len(stages), "left": stages[::-1], "after": np.minimum(stages + 1, question.horizon)}
        at |= {
            "terminal": question.terminal,
            "g": Numbers.read([question.discount, 0], "g").take(1 * question.stopped),
        }
    if question.policies:
        return at | {"pi": _policy(question)}
    return at | {"state": model.owner, "first": model.offsets[:-1], "sense": question.sign}


def _policy(question: Question) -> Rows:
    """With a horizon, the rows of each stage in turn."""
    policies, size = question.policies, question.model.size
    if not question.horizon:
        return policies[0]
    offsets = np.cumsum(np.concatenate([[0], *(np.diff(policy.offsets) for policy in policies)]))
    entries, offsets = entries_of(offsets, np.arange((question.horizon + 1) * size) % (len(policies) * size))
    columns, weights = np.concatenate([p.columns for p in policies]), _joined([p.weights for p in policies])
    fields = {"offsets": offsets, "columns": columns[entries], "weights": weights.take(entries)}
    return Rows(fields, "pi", policies[0].width)


def _joined(parts: Sequence[Numbers]) -> Numbers:
    if all(part.rationals is None for part in parts):
        return Numbers(np.concatenate([part.floats for part in parts]))
    return Numbers.read([x for part in parts for x in part.fractions()], "pi")


def _estimate(question: Question, evidence: Fields, solution: Solution) -> Arrays:
    center, radius = solution.values.center, solution.values.radius
    if not question.horizon:
        return {"x": center if center.rationals is None else evidence["values"], "e": float(radius[0])}
    if center.rationals is None or not radius.any():
        return {"x": center, "e": Numbers(radius)}
    # Each stage was cut to the same binary places, and the cuts add up.
    steps = range(question.horizon, -1, -1)
    by_stage = Numbers.read([Fraction(radius.max()) * left / question.horizon for left in steps], "e")
    return {"x": center, "e": by_stage.take(np.indices(radius.shape)[0])}


def _tolerances(judgment: Judgment) -> Arrays:
    """With the entries that are judged."""
    count, entries = len(judgment.outcome.reach), judgment.entries
    rtol, atol = read_tolerance(judgment.problem, count)
    if len(atol.floats) == 1 and np.isfinite(atol.floats[0]) and exact(atol.floats[0]) == atol[0]:
        atol = Numbers(atol.floats)  # which is quicker to repeat
    places = np.arange(count) if len(atol.floats) > 1 else np.broadcast_to(0, count)
    at = {"J": len(entries), "at": entries, "rtol": rtol}
    if not judgment.question.horizon:
        return at | {"atol": atol.take(places)}
    stages = judgment.stages
    return at | {"I": stages, "stage": np.arange(stages), "atol": atol.take(places.reshape(stages, -1))}


def _finite(claimed: Numbers, judgment: Judgment) -> Numbers:
    """A theorem is about reals, and the true values are finite. So an infinite claim, which is wrong
    whatever they are, stands in the arrays as a number that is past the tolerance."""
    if not (infinite := claimed.infinite()).any():
        return claimed
    rtol, atol = read_tolerance(judgment.problem, infinite.size)
    truth, entries = judgment.outcome.truth, np.array(claimed.fractions(), dtype=object)
    for i in np.flatnonzero(infinite).tolist():
        size = abs(truth.center[i]) + Fraction(truth.radius[i])
        far = 2 * (size * (1 + rtol) + atol[i % len(atol.floats)]) + 1
        entries.flat[i] = far if entries.flat[i] > 0 else -far
    return Numbers.read(entries, "claimed")
