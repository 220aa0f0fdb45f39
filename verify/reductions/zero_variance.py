"""The zero-variance question for any finite-horizon MDP."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from verify.episodic import Episodic
from verify.kernel.arrays import Numbers
from verify.kernel.numbers import exact
from verify.kernel.reduction.question import Question
from verify.kernel.reduction.zero_variance import Unrolled, ZeroVariance
from verify.reductions.cadical import GaveUp
from verify.reductions.mdps import zero_variance
from verify.reductions.results import DecisionResult
from verify.reductions.search import DEFAULT_TIMEOUT, Search
from verify.results import checked, unknown
from verify.types import Number

if TYPE_CHECKING:
    from verify.mdp.api import MDP


def decide(question: Question, timeout: float = DEFAULT_TIMEOUT) -> DecisionResult:
    """The certified answer to a question, or `unknown` if the search gives up."""
    asked = f"Whether {question} has a {question.sought}"
    try:
        evidence = Search(question, timeout).answer()
    except GaveUp as reason:
        return DecisionResult.read(unknown(asked, f"No answer: {reason}."))
    return DecisionResult.read(
        checked("reduction.decision", {"question": question}, evidence, question=asked)
    )


def decide_zero_variance(
    model: "Episodic | MDP",
    policies: str = "markov",
    *,
    randomized: bool = False,
    mean: Number | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> DecisionResult:
    """Whether a policy of the class has variance 0, and a mean of at least `mean` if that is given.

    The result has `zero_variance`, and for a yes also `policy`, `mean` and `variance`.

    >>> decide_zero_variance(Episodic([[[("1/2", 0, 0), ("1/2", 0, 1)]]], horizon=1)).zero_variance
    False
    """
    least = None if mean is None else exact(mean, "the mean")
    result = decide(question := zero_variance(Episodic.read(model), policies, randomized, least), timeout)
    if result.zero_variance is False and _may_be_rounding(question, mean, timeout):
        reason = 'That may be the rounding of floats. Give exact numbers, such as "2/9" in quotes.'
        return DecisionResult.read(unknown(result.statement, reason))
    return result


@dataclass(frozen=True)
class _Nearly(ZeroVariance):
    """Returns count as one if they differ by `error` of their size, or of a `typical` reward."""

    error: Fraction = Fraction(0)
    typical: Fraction = Fraction(0)

    @cached_property
    def _unrolled(self) -> Unrolled:
        graph = super()._unrolled
        finals = sorted(graph.totals, key=graph.totals.__getitem__, reverse=True)
        numbers, totals = {finals[0]: len(graph.nodes)}, {len(graph.nodes): graph.totals[finals[0]]}
        for higher, node in pairwise(finals):
            total = graph.totals[node]
            is_new = graph.totals[higher] - total > self.error * max(abs(total), self.typical)
            numbers[node] = numbers[higher] + is_new
            totals.setdefault(numbers[node], total)
        nodes = [
            (time, state, options, [[numbers.get(node, node) for node in row] for row in successors])
            for time, state, options, successors in graph.nodes
        ]
        return Unrolled(graph.points, nodes, totals)

    def is_like(self, other: ZeroVariance) -> bool:
        """Whether as many returns differ, and as many of them meet the bound on the mean."""
        counts = {
            (len(totals := x._unrolled.totals), sum(x.mean is None or t >= x.mean for t in totals.values()))
            for x in (self, other)
        }
        return len(counts) == 1


def _may_be_rounding(question: ZeroVariance, mean: Number | None, timeout: float) -> bool:
    """A return is certain only if sums agree to the last digit, which those of rounded floats may not."""
    # Late, since a sweep needs nothing of that package.
    from verify.mdp.precision import rounding_of
    from verify.mdp.residues import typical_reward, without_residues

    model, others = question.model, (question.discount, 0 if mean is None else mean)
    error = max(map(rounding_of, (model.rewards, *(Numbers.read([x], "a number") for x in others))))
    if (clean := without_residues(model)) is model and not error:
        return False
    typical, least = exact(typical_reward(model)), question.mean
    least = None if least is None else least - error * max(abs(least), typical)
    policies = question.policies, question.randomized
    nearly = _Nearly(clean, question.horizon, question.discount, *policies, least, error, typical)
    if clean is model and nearly.is_like(question):
        return False
    try:
        return bool(Search(nearly, timeout).witnesses(1))
    except GaveUp:
        return True
