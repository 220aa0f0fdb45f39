"""The optimum of a discounted, finite-horizon or total reward, or the values of a policy."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from verify.allowances import Tolerance
from verify.bellman.question import Question
from verify.kernel.mdp.model import Model
from verify.kernel.numbers import nearest_float
from verify.mdp.options import Problem
from verify.mdp.search import FULL_WORK, QUICK_WORK, Attempt, Search, first_decided
from verify.progress import progress
from verify.results import Result
from verify.types import Number


@np.errstate(all="ignore")
def solved(problem: Problem, insist: bool | None, rtol: Number, q_values: bool) -> Result:
    """Exact values if they come quickly, and otherwise bounds. `insist` allows only one of them."""
    aim = nearest_float(Tolerance.read(rtol, 0).rtol)
    problem, question = {**problem, "with_q_values": q_values}, Question(problem)
    with progress("solving") as report:
        search = Search(question, report)
        proposals = chain(
            search.exact(QUICK_WORK) if insist is None and search.small else (),
            () if insist else search.bounds(aim),
            () if insist is False else search.exact(FULL_WORK),
        )
        asked = f"The values for {question}"
        results = (Attempt(problem, evidence, asked).result() for evidence in proposals)
        result = first_decided(results, asked, [search])
    return result.annotated(explanation=_explained(question.model, result))


def _explained(model: Model, result: Result) -> Iterator[str]:
    if "value" in result.facts:
        yield f"start state: {model.state_name(model.start)}"
    policy = result.facts.get("policy")
    if policy and not isinstance(policy[0], list) and (model.state_names or model.action_names):
        spans = zip(model.offsets, model.offsets[1:], policy[:12], strict=False)
        choices = (first + model.actions[first:last].searchsorted(action) for first, last, action in spans)
        pairs = [f"{model.state_name(s)}: {model.action_name(c)}" for s, c in enumerate(choices)]
        yield f"policy by name: {', '.join(pairs)}{', ...' if len(policy) > 12 else ''}"
