"""An answer beside the truth. This picks the theorem, right or wrong, that goes before the kernel."""

from dataclasses import dataclass

import numpy as np

from verify.bellman.comparison import Comparison, compare
from verify.bellman.estimates import Estimator, estimate
from verify.bellman.question import Question
from verify.bellman.rounding import SLACK, UNDERFLOW
from verify.bellman.solution import Estimate, Solution
from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, reading_evidence, require
from verify.kernel.rows import Indices, Mask, Rows


@dataclass(frozen=True, eq=False)
class Judgment:
    """`outcome` has the `entries`, which are states or choices, for each of the first `stages` in turn.

    `solution` is for `question`. A judged policy is that of `given`, and `attained` has its values, unless
    it is shown to be optimal without them. For any other answer, `given` is the question.
    """

    problem: Fields
    question: Question
    given: Question
    solution: Solution
    attained: Solution | None
    entries: Indices
    outcome: Comparison

    @property
    def answer(self) -> str:
        return self.problem["answer"]

    @property
    def stages(self) -> int:
        return len(self.outcome.reach) // len(self.entries)

    @property
    def is_exact(self) -> bool:
        if self.answer != "policy":
            return self.solution.exact
        return self.attained is None or (self.solution.exact and self.attained.exact)


def judge(problem: Fields, evidence: Fields, estimate: Estimator = estimate) -> Judgment:
    """Raises `Rejected` if the evidence does not decide."""
    return (_of_policy if problem["answer"] == "policy" else _of_values)(problem, evidence, estimate)


def _of_values(problem: Fields, evidence: Fields, estimate: Estimator) -> Judgment:
    question, name = Question(problem), problem["answer"]
    model = question.model
    width = {"values": model.shown, "q_values": int(model.offsets[model.shown])}[name]
    stages = question.horizon and question.horizon + (name == "values")
    answer = Numbers.read(problem[name], name, infinite=True)
    if answer.shape != (width,) and (not stages or answer.shape != (stages, width)):
        other = f", or {(stages, width)} for all stages" if stages else ""
        raise InputError(f"{name} must have the shape {(width,)}{other}, not {answer.shape}")
    solution = estimate(question, evidence)
    truth = _flat(solution.values if name == "values" else solution.q(), width, answer.floats.size)
    outcome = compare(problem, _flat(Estimate.around(answer), width), truth)
    return Judgment(problem, question, question, solution, None, np.arange(width), outcome)


def _of_policy(problem: Fields, evidence: Fields, estimate: Estimator) -> Judgment:
    """By its value in each state, or at the `starts`."""
    given, question = Question(problem), Question({**problem, "policy": None})
    width = question.model.shown
    if not given.policies:
        raise InputError("there is no policy to check")
    with reading_evidence():
        of_optimum, of_policy = evidence["optimum"], evidence.get("policy")
    optimum = estimate(question, of_optimum)
    entries = indices(problem["starts"], "starts", width) if "starts" in problem else np.arange(width)
    require(len(entries), "there is no start")
    judged = entries if "starts" in problem else slice(None)
    truth = _flat(optimum.values, width).take(judged)
    if of_policy is None:
        _require_only_best(question, given.policies[0], optimum)
        attained, same = None, Estimate.around(truth.center)
        outcome = Comparison(same, same, None, np.zeros(len(entries)))
    else:
        attained, strays = estimate(given, of_policy), _strays(given, optimum).ravel()[judged]
        outcome = compare(problem, _flat(attained.values, width).take(judged), truth, strays)
    return Judgment(problem, question, given, optimum, attained, entries, outcome)


def _flat(enclosure: Estimate, width: int, count: int | None = None) -> Estimate:
    """The first `width` entries of each stage in one vector, or the first `count` of those."""
    if enclosure.radius.ndim == 1:
        return enclosure.take(slice(width))
    stages = enclosure.take((slice(count and count // width), slice(width)))
    center = stages.center
    rationals = None if center.rationals is None else center.rationals.ravel()
    return Estimate(Numbers(center.floats.ravel(), rationals), stages.radius.ravel())


def _strays(given: Question, optimum: Solution) -> Mask:
    """By stage and state, where the given policy may leave the optimal one."""
    require(optimum.choices is not None, "the optimal policy is missing")
    strays = np.zeros(np.atleast_2d(optimum.values.radius).shape, dtype=bool)
    for stage, choices in enumerate(np.atleast_2d(np.asarray(optimum.choices))):
        other = np.ones(len(given.model.actions), dtype=bool)
        other[choices] = False
        strays[stage] = given.policies[stage % len(given.policies)].any(other)
    return strays[:, : given.model.shown]


def _require_only_best(question: Question, policy: Rows, optimum: Solution) -> None:
    """Below discount 1, a policy is exactly optimal if each action that it leaves is not."""
    require(question.discount < 1 and not question.horizon, "the policy's own values are missing")
    require(len(policy.columns) == len(policy), "the policy mixes actions")
    q, v = optimum.q(), optimum.values.take(question.model.owner)
    ours, theirs = v.center.floats, q.center.floats
    margin = (q.radius + v.radius) * (1 + SLACK) + SLACK * (np.abs(ours) + np.abs(theirs))
    worse = question.sign * (ours - theirs) > margin + UNDERFLOW
    worse[policy.columns] = True
    require(worse.all(), "an action that the policy leaves may be as good")
