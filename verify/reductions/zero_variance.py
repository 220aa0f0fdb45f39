"""The zero-variance question for any finite-horizon MDP."""

from typing import TYPE_CHECKING

from verify.episodic import Episodic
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
    least = None if mean is None else exact(mean, "the mean")
    return decide(zero_variance(Episodic.read(model), policies, randomized, least), timeout)
