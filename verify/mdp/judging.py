"""Verdicts on someone's values, q-values or policy, from the cheapest evidence that decides."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import zip_longest
from typing import Any

import numpy as np

from verify.bellman.discounted import best
from verify.bellman.estimates import remembering
from verify.bellman.question import Question
from verify.bellman.solution import Estimate
from verify.kernel.arrays import Numbers
from verify.kernel.errors import Rejected
from verify.kernel.mdp.evidence import read_vector
from verify.kernel.numbers import brief, nearest_float
from verify.kernel.rows import Floats
from verify.kernel.verdicts import Verdict
from verify.mdp.exact import Evidence
from verify.mdp.play import Play, Sizes
from verify.mdp.precision import DOUBLE, two_digits
from verify.mdp.search import Attempt, Search, first_decided, is_tiny
from verify.mdp.tolerances import Request
from verify.progress import progress
from verify.results import Result, unknown

Problem = dict[str, Any]


@dataclass(frozen=True, eq=False)
class _Sides:
    """What a piece of evidence suggests, by stage and entry. See `Request.limits` for the last three."""

    claimed: Floats
    truth: Numbers
    states: Sizes
    own: Sizes
    apart: Any


class _Judge:
    """Puts one answer before the kernel: at the tolerance that passes it, and at the one that fails it."""

    answer: str
    claimed: Floats = np.zeros(1)  # the numbers that were given, of which a policy has none

    def __init__(self, problem: Problem, question: Question, request: Request, asked: str) -> None:
        self.problem, self.question, self.request, self.asked = problem, question, request, asked
        self.least_atol: Fraction | float = request.given.atol
        self.estimate = remembering()

    def sides(self, evidence: Evidence) -> _Sides | None:
        raise NotImplementedError

    def at(self, atol: Any, evidence: Evidence) -> Attempt:
        problem = {**self.problem, "answer": self.answer, "rtol": self.request.given.rtol, "atol": atol}
        return Attempt(problem, evidence, self.asked, self.estimate)

    def decide(self, proposals: Iterable[Evidence], searches: Iterable[Search]) -> Result:
        return first_decided(map(self._weigh, proposals), self.asked, searches)

    def plainly(self, strict: Attempt, evidence: Evidence) -> Attempt | None:
        """The verdict, if it needs no tolerance for each entry. Those are slow to find in a large model."""
        if strict.verdict is Verdict.CERTIFIED or self.request.is_complete:
            return strict
        if strict.verdict is not Verdict.REFUTED or is_tiny(self.question):
            return None
        truth = self.estimate(self.question, evidence.get("optimum", evidence)).values.center.floats
        atol = self.request.most_atol(self.question, truth, self.claimed)
        lenient = self.at(atol, evidence) if np.isfinite(atol) else None
        return lenient if lenient and lenient.verdict is Verdict.REFUTED else None

    def _weigh(self, evidence: Evidence) -> Result:
        strict = self.at(self.least_atol, evidence)
        if plain := self.plainly(strict, evidence):
            return plain.result()
        try:
            sides = self.sides(evidence)
        except Rejected:
            sides = None
        if sides is None:
            return strict.result()
        sizes = (self.question, sides.states, sides.own, sides.truth, sides.apart)
        limits = self.request.limits(*sizes)
        if self.answer == "policy":  # Low precision may excuse a loss, but does not make the policy optimal.
            limits = replace(limits, passing=replace(self.request, unit=DOUBLE).limits(*sizes).passing)
        gaps = np.where(sides.claimed == sides.truth.floats, 0, np.abs(sides.claimed - sides.truth.floats))
        excess = gaps - nearest_float(self.request.given.rtol) * np.nan_to_num(np.abs(sides.truth.floats))
        digits = self.request.digits
        rounded = digits is not None and bool((excess > limits.failing).any())
        if digits and rounded:
            limits = replace(limits, failing=two_digits(limits.failing + digits.error(sides.claimed)))
        passing, failing = (_listed(x, self.request) for x in (limits.passing, limits.failing))
        if (excess > limits.failing).any():
            lenient = self.at(failing, evidence)
            if lenient.verdict is not Verdict.CERTIFIED:
                return lenient.result()
        result = self.at(passing, evidence).result()
        if result.verdict is not Verdict.REFUTED or np.array_equal(limits.passing, limits.failing):
            return result
        excused = self.at(failing, evidence).result()
        if excused.verdict is not Verdict.CERTIFIED:
            return excused
        return self._undecided(
            result, 1.01 * gaps.max(where=excess > 0, initial=0) or excused.facts["error"], rounded
        )

    def _undecided(self, failure: Result, error: Any, rounded: bool) -> Result:
        atol = float(two_digits(float(error)))
        excuse = (
            "within the rounding of the answer's digits" if rounded else "small beside the model's values"
        )
        reason = (
            f"The verdict hangs on the scale: give atol={atol:g} if errors of that size do not matter, or "
            f"atol=0 if they do. They are past the default tolerance, but {excuse}."
        )
        return unknown(self.asked, reason, atol=atol).annotated(notes=failure.notes)


def _listed(atol: Floats, request: Request) -> Any:
    """One number where that will do."""
    if (atol != atol.flat[0]).any():
        return Numbers(atol.ravel())
    return request.given.atol if atol.flat[0] == nearest_float(request.given.atol) else float(atol.flat[0])


def _first(sizes: Sizes, shape: tuple[int, ...]) -> Sizes:
    return Sizes(*(x[: shape[0], : shape[1]] for x in (sizes.step, sizes.reach, sizes.rounding)))


def _table(enclosure: Estimate, stages: int, width: int) -> Numbers:
    return enclosure.center.take((slice(stages) if enclosure.radius.ndim == 2 else None, slice(width)))


class _ValueJudge(_Judge):
    def __init__(self, name: str, problem: Problem, claimed: Numbers, request: Request) -> None:
        question, self.answer = Question(problem), name
        asked = f"The given {name.replace('_', '-')} are those for {question}"
        super().__init__({**problem, name: claimed}, question, request, asked)
        self.claimed = np.atleast_2d(claimed.floats)
        # The values that the answer implies, at the first stage.
        x, policy = (
            np.append(self.claimed[0], 0.0) if question.model.sink else self.claimed[0],
            question.policy(),
        )
        if name == "q_values":
            x = best(question, x) if policy is None else policy.mean(x)
        self.least_atol = request.least_atol(question, x)
        self.guess = x if question.discount < 1 and not question.horizon and np.isfinite(x).all() else None

    def sides(self, evidence: Evidence) -> _Sides:
        solution, shape = self.estimate(self.question, evidence), self.claimed.shape
        play = Play(self.question, solution, self.request.unit)
        truth, own = (
            (solution.values, play.states) if self.answer == "values" else (solution.q(), play.choices)
        )
        return _Sides(self.claimed, _table(truth, *shape), play.states, _first(own, shape), np.False_)


@np.errstate(all="ignore")
def judge_values(name: str, problem: Problem, claimed: Numbers, request: Request) -> Result:
    judge = _ValueJudge(name, problem, claimed, request)
    with progress("checking") as report:
        search = Search(judge.question, report, judge.guess)
        if search.guess is not None and not is_tiny(judge.question):
            # Good values are their own evidence, so one backup settles them.
            own = {"arithmetic": "float", "values": search.guess}
            plain = judge.plainly(judge.at(judge.least_atol, own), own)
            if plain and (result := plain.result()).certificate:
                return result
        return judge.decide(search.ladder(), [search])


class _PolicyJudge(_Judge):
    answer = "policy"

    def __init__(self, problem: Problem, request: Request) -> None:
        self.given, question = Question(problem), Question({**problem, "policy": None})
        super().__init__(problem, question, request, f"The policy attains {question}")
        if question.horizon and not is_tiny(question):
            self.least_atol = request.underflow_atol(question)

    def proposals(self, searches: Iterable[Search]) -> Iterator[Evidence]:
        optimum = attained = None
        for finer, finer_attained in zip_longest(*(search.ladder() for search in searches)):
            optimum, attained = finer or optimum, finer_attained or attained
            if optimum and attained:
                yield {"optimum": optimum, "policy": attained}
            if optimum and self.question.discount < 1:
                yield {"optimum": optimum}

    def sides(self, evidence: Evidence) -> _Sides | None:
        if "policy" not in evidence:
            return None
        optimum, attained = (
            self.estimate(self.question, evidence["optimum"]),
            self.estimate(self.given, evidence["policy"]),
        )
        shape = (self.question.horizon + 1, self.question.model.shown)
        states = Play(self.question, optimum, self.request.unit).states
        own = _first(states, shape)
        # A policy has no rounding of its own. Where neither it nor the optimum is ever paid, ours needs room.
        apart = own.reach > 0
        if not apart.all():
            apart |= _first(Play(self.given, attained, self.request.unit).states, shape).reach > 0
        at = np.s_[:1, self.problem["starts"]] if "starts" in self.problem else np.s_[:, :]
        claimed, truth = (_table(side.values, *shape).take(at) for side in (attained, optimum))
        own = Sizes(own.step[at], own.reach[at], own.rounding[at])
        return _Sides(claimed.floats, truth, states, own, apart[at])

    def infinite_tie(self, evidence: Evidence) -> str | None:
        """Why equal values do not show the policy to be optimal, if they do not."""
        question, model = self.question, self.question.model
        if question.discount < 1 or question.horizon or question.reach or len(model.actions) == model.size:
            return None
        values = self.estimate(question, evidence["optimum"]).values.center
        signs = question.sign * np.sign(values.floats) * values.infinite()
        state = int(signs.argmax()) if signs.max() > 0 else model.start
        if (starts := self.problem.get("starts")) is not None:
            state = int(starts[signs[starts].argmax() if signs[starts].max() > 0 else signs[starts].argmin()])
        gains = [_gain(evidence[side], model.size, state) for side in ("policy", "optimum")]
        # A dead end is worth the worst infinity whatever is done there. A task that never ends is not one.
        if not signs[state] or (signs[state] < 0 and (question.until or gains[0] == gains[1] is not None)):
            return None
        reason = (
            f"In state {model.state_name(state)} both the policy and the optimum are worth "
            f"{values.floats[state]}, and two infinite totals are no tie."
        )
        if gains[0] is not None and gains[1] is not None:
            reason += (
                f" In the long run the policy gets {brief(gains[0])} a step, and the best {brief(gains[1])}."
            )
        return reason + ("" if question.until else " Judge it at a discount below 1, or with a horizon.")


def _gain(evidence: Evidence, size: int, state: int) -> Fraction | None:
    if "gains" not in evidence:
        return None
    return read_vector(evidence, "gains", size)[state]


@np.errstate(all="ignore")
def judge_policy(problem: Problem, request: Request) -> Result:
    judge = _PolicyJudge(problem, request)
    with progress("checking") as report:
        searches = Search(judge.question, report), Search(judge.given, report)
        result = judge.decide(judge.proposals(searches), searches)
    if result.certificate is None or result.verdict is not Verdict.CERTIFIED:
        return result
    tie = judge.infinite_tie(dict(result.certificate.evidence))
    return result if tie is None else unknown(judge.asked, tie)
