"""The long-run average reward. `verify.symbolic.library.average_reward` has its theorems."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from verify.bellman.question import Question
from verify.bellman.system import System
from verify.kernel.arrays import Numbers
from verify.kernel.numbers import brief, exact, nearest_float
from verify.kernel.rows import Indices, Rows
from verify.mdp.criteria import Arrays, Problem, Table, in_doubt, limits, scales
from verify.mdp.discounted import iterate
from verify.mdp.exact import gain_and_bias
from verify.mdp.floats import Floating, Stuck, matrix
from verify.mdp.linear import Budget
from verify.mdp.precision import clipped, reward_sizes
from verify.mdp.results import MDPResult
from verify.mdp.search import FULL_WORK
from verify.mdp.tolerances import Request
from verify.numeric import apply_theorem
from verify.progress import progress
from verify.rationals import lowest_terms
from verify.results import unknown

_PATIENT = 1 - 1e-6  # a discount whose optimal policy is seldom far from gain optimal
_GUESSED_FROM = 20  # states


@dataclass(frozen=True, eq=False)
class _Solution:
    """A policy, its gain, and an h with which they meet the hypotheses of the theorems."""

    policy: Rows
    gain: Numbers
    h: Numbers

    @cached_property
    def gains(self) -> Numbers:
        return lowest_terms(self.gain)

    def arrays(self, table: Table, names: tuple[str, str, str] = ("pi", "g", "h")) -> Arrays:
        return dict(zip(names, (table.policy(self.policy), self.gain, self.h), strict=True))


class Average:
    """The gain of a state is the limit of the expected total of n steps, over n."""

    takes = frozenset({"undiscounted", "minimize", "exact", "values", "policy", "under", "from_start"})

    def __str__(self) -> str:
        return "average reward"

    def solve(self, problem: Problem, q_values: bool) -> MDPResult:
        return _searched(problem, lambda budget: _solved(problem, budget))

    def judge(self, name: str, problem: Problem, answer: Any, request: Request) -> MDPResult:
        if name == "policy":
            problem = {**answer, "policy": None}
        return _searched(problem, lambda budget: _judged(problem, answer, request, budget))


def _searched(problem: Problem, search: Callable[[Budget], MDPResult]) -> MDPResult:
    with progress("solving") as report:
        try:
            return search(Budget(FULL_WORK, report))
        except Stuck as error:
            return MDPResult.of(unknown("The average reward of this model", f"The search stopped: {error}."))


def _solution(question: Question, budget: Budget) -> _Solution:
    system, size = System.of_choices(question).following(question.policy()), question.model.size
    rows = _first_policy(question, budget)
    _, gain, bias, levels = gain_and_bias(question, system, rows, budget)
    # A choice that lowers the gain may still beat the bias. It does not beat the bias plus enough gain.
    loses = (levels[0] < 0) & (levels[1] > 0)
    multiple = max((levels[1][loses] // (-levels[0][loses] * bias.denominator) + 1).tolist(), default=0)
    if multiple:
        bias = Numbers.ratio(
            bias.numerators * gain.denominator + multiple * gain.numerators * bias.denominator,
            bias.denominator * gain.denominator,
        )
    chosen = {"offsets": np.arange(size + 1), "columns": rows, "weights": np.ones(size)}
    return _Solution(question.policy() or Rows(chosen, "policy", len(question.model.actions)), gain, bias)


def _first_policy(question: Question, budget: Budget) -> Indices:
    if question.model.size >= _GUESSED_FROM and not question.policies:
        with suppress(Stuck):
            return iterate(Floating.of(question), _PATIENT, 1e-6, budget.report)[1]
    return np.searchsorted(question.row_states, np.arange(question.model.size))


def _known(question: Question, table: Table, solution: _Solution) -> Arrays:
    return table.arrays() | solution.arrays(table) | ({} if question.policies else {"sense": question.sign})


def _solved(problem: Problem, budget: Budget) -> MDPResult:
    question = Question(problem)
    model, table = question.model, Table(question.model)
    solution = _solution(question, budget)
    at = _known(question, table, solution) | {"start": model.start, "value": solution.gains[model.start]}
    theorem = "average.evaluation" if question.policies else "average.optimum"
    result = apply_theorem(theorem, at, subject=table.subject())
    if result.certificate is None:
        return MDPResult.of(result)
    return MDPResult.of(
        result.annotated(notes=table.notes(problem)),
        value=at["value"],
        values=solution.gains.fractions()[: model.shown],
        relative_values=lowest_terms(solution.h).fractions()[: model.shown],
        policy=None if question.policies else model.actions[solution.policy.columns][: model.shown].tolist(),
        exact=True,
    )


def _judged(problem: Problem, answer: Numbers | Problem, request: Request, budget: Budget) -> MDPResult:
    question = Question(problem)
    model, table = question.model, Table(question.model)
    solution = _solution(question, budget)
    at, truth = _known(question, table, solution), solution.gains
    if isinstance(answer, Numbers):
        given = Numbers.read(answer, "values").fractions()
        claimed = Numbers.read(
            (given if answer.shape else [given] * model.shown) + [0] * model.sink, "values"
        )
        theorem, at["claimed"] = "average.policy-values" if question.policies else "average.values", claimed
    else:
        rival = _solution(Question(answer), budget)
        theorem, claimed = "average.policy", rival.gains
        at |= rival.arrays(table, ("mu", "f", "w"))
    mix = matrix(solution.policy)
    paid = mix @ reward_sizes(question)
    # Rewards may cancel in a gain. Low precision may excuse a policy's loss, but does not make it optimal.
    own = np.maximum(clipped(truth.floats), paid[paid > 0].min(initial=paid.max())) * isinstance(
        answer, Numbers
    )
    allowed = limits(request, truth.floats, scales(model, mix, paid), own, claimed.floats)
    errors = [abs(claimed[state] - truth[state]) for state in range(model.size)]
    judged = problem["starts"].tolist() if "starts" in problem else range(model.size)
    for state in set(range(model.size)).difference(judged):  # the theorem bounds the error of every state
        allowed.passing[state] = allowed.failing[state] = 2 * nearest_float(errors[state])
    wrong = [state for state in judged if errors[state] > exact(allowed.failing[state])]
    doubtful = [state for state in judged if errors[state] > exact(allowed.passing[state])]
    worst = max(wrong or doubtful or judged, key=errors.__getitem__)
    place = f"Worst is state {model.state_name(worst)}: a gain of {_against(claimed[worst], truth[worst])}."
    asked = "The answer is right for the average reward of this model"
    if doubtful and not wrong:
        return in_doubt(asked, place, errors[worst])
    if wrong and isinstance(answer, Numbers) and not answer.shape and model.start not in wrong:
        return MDPResult.of(unknown(asked, f"{place} That gain is the start's; give one for each state."))
    at["tol"] = allowed.failing if wrong else allowed.passing
    verdict = apply_theorem(theorem + ".wrong" * bool(wrong), at, refutes=bool(wrong))
    result = MDPResult.of(verdict.annotated(notes=[place] * bool(wrong) + table.notes(problem)))
    result = replace(result, error=max(errors[state] for state in judged), exact=True)
    return replace(result, state=worst, claimed=claimed[worst], true=truth[worst]) if wrong else result


def _against(claimed: Fraction, true: Fraction) -> str:
    return f"{brief(claimed)} against the true {brief(true)}"
