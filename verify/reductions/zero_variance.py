"""The zero-variance question for any finite-horizon MDP."""

from dataclasses import replace
from typing import TYPE_CHECKING

from verify.episodic import Episodic
from verify.kernel.arrays import Numbers
from verify.kernel.mdp.model import Model
from verify.kernel.numbers import exact
from verify.kernel.reduction.question import Question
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
    from verify.mdp.precision import unrounded  # late, since a sweep needs nothing of that package

    least = None if mean is None else exact(mean, "the mean")
    episodic = Episodic.read(model)
    result = decide(question := zero_variance(episodic, policies, randomized, least), timeout)
    if result.zero_variance is not False:
        return result
    # A total is certain only if sums agree to the last digit, which rounded floats may not.
    given = episodic.model.rewards, Numbers.read([0 if mean is None else mean], "the mean")
    rewards, bound = map(unrounded, given)
    if rewards is given[0] and bound is given[1]:
        return result
    meant = Model({**episodic.model.to_json(), "rewards": rewards})
    other = replace(question, model=meant, mean=None if mean is None else bound[0])
    if decide(other, timeout).zero_variance is False:
        return result
    reason = 'That may be the rounding of floats. Give exact rewards and mean, such as "2/9" in quotes.'
    return DecisionResult.read(unknown(result.statement, reason))
