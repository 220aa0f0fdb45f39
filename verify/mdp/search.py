"""Evidence for the kernel, from the cheapest to the most precise."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from verify.bellman.deciding import draft
from verify.bellman.estimates import Estimator, estimate
from verify.bellman.question import Question
from verify.bellman.system import System
from verify.kernel.certificate import Fields
from verify.kernel.errors import Rejected
from verify.kernel.rows import Floats, Indices
from verify.kernel.verdicts import Verdict
from verify.mdp import exact
from verify.mdp.discounted import Report, dyadic, iterate, refine
from verify.mdp.exact import Evidence
from verify.mdp.floats import Floating, Stuck
from verify.mdp.linear import Budget, Chain
from verify.mdp.undiscounted import Collapsed
from verify.results import Result, unknown

QUICK_WORK, FULL_WORK = 10.0, 300.0
_SMALL_STATES, _SMALL_TRANSITIONS = 50_000, 400_000
_TINY_STATES, _TINY_TRANSITIONS = 100, 2_000
_REFINED_FROM = 2_000  # states from which a second exact evaluation costs more than settling near ties first


def is_tiny(question: Question) -> bool:
    """Whether exact arithmetic is so quick that a check begins with it."""
    states, transitions = question.model.size, len(question.model.transitions.columns)
    return states <= _TINY_STATES and transitions <= _TINY_TRANSITIONS and question.horizon <= 100


class Search:
    """Each method yields what it finds. One that gets stuck yields nothing more, and leaves its `reason`."""

    def __init__(self, question: Question, report: Report, guess: Floats | None = None) -> None:
        self.question, self.report, self.guess = question, report, guess
        self.reason = ""
        states, transitions = question.model.size, len(question.model.transitions.columns)
        self.small = states <= _SMALL_STATES and transitions <= _SMALL_TRANSITIONS
        self._discounted = question.discount < 1 and not question.horizon

    def exact(self, work: float) -> Iterator[Evidence]:
        return self._guarded(lambda: iter([self._exact(Budget(work, self.report))]))

    def bounds(self, rtol: float) -> Iterator[Evidence]:
        return self._guarded(lambda: self._bounds(rtol))

    def ladder(self) -> Iterator[Evidence]:
        """Ever more precise evidence, for a check to stop at the first that decides."""
        if is_tiny(self.question):
            yield from self.exact(QUICK_WORK)
        yield from self.bounds(0.0)
        if self._discounted:
            yield from self._guarded(self._refined)
        elif self.question.horizon:
            yield from self._guarded(self._rounded_induction)
        yield from self.exact(FULL_WORK)

    def _guarded(self, method: Callable[[], Iterator[Evidence]]) -> Iterator[Evidence]:
        try:
            yield from method()
        except Stuck as error:
            self.reason = str(error)

    @cached_property
    def _floating(self) -> Floating:
        return Floating.of(self.question)

    @cached_property
    def _system(self) -> System:
        return System.of_choices(self.question).following(self.question.policy())

    @cached_property
    def _collapsed(self) -> Collapsed:
        return Collapsed(self.question, self.report)

    def _iterate(self, rtol: float) -> tuple[Floats, Indices]:
        sign = self.question.sign
        guess = sign * self.guess if self.guess is not None and np.isfinite(self.guess).all() else None
        x, rows = iterate(self._floating, float(self.question.discount), rtol, self.report, guess)
        self.guess = sign * x + 0.0
        return self.guess, rows

    def _choices(self, rows: Indices) -> Indices | None:
        return None if self.question.policies else rows

    def _bounds(self, rtol: float) -> Iterator[Evidence]:
        if self.question.horizon:
            yield {"arithmetic": "float"}
        elif self._discounted:
            x, rows = self._iterate(rtol)
            yield {"arithmetic": "float", "values": x, "choices": self._choices(rows)}
        else:
            yield from self._collapsed.brackets()

    def _refined(self, rounds: int = 2) -> Iterator[Evidence]:
        x = dyadic(self._iterate(0.0)[0])
        for _ in range(rounds):
            x, rows = refine(self.question, self._floating, self._system, x, self.report)
            yield {"arithmetic": "rational", "values": x, "choices": self._choices(rows)}

    def _rounded_induction(self) -> Iterator[Evidence]:
        question, model = self.question, self.question.model
        Budget(FULL_WORK, self.report).afford(1e-6 * question.horizon * len(model.transitions.columns))
        size = max(np.abs(numbers.floats).max() for numbers in (model.rewards, question.terminal))
        yield {"arithmetic": "rational", "bits": int(np.clip(120 - np.frexp(size)[1], 120, 1000))}

    def _exact(self, budget: Budget) -> Evidence:
        question = self.question
        budget.afford(5e-6 * len(question.model.transitions.columns))
        if question.horizon:
            budget.afford(self._induction_work())
            return {"arithmetic": "rational"}
        rows = self._first_policy(budget)
        if question.until:
            return exact.until(question, self._system, rows, budget)
        if rows is None:
            rows = np.searchsorted(question.row_states, np.arange(question.model.size))
        return (exact.discounted if self._discounted else exact.total)(question, self._system, rows, budget)

    def _first_policy(self, budget: Budget) -> Indices | None:
        if len(self._system.scales) == self.question.model.size:
            return None
        try:
            rows = self._iterate(0.0)[1] if self._discounted else self._collapsed.policy()
        except Stuck:
            return None
        if self._discounted and len(rows) >= _REFINED_FROM and self._near_ties(rows):
            Chain(self._system.take(rows), budget).afford()
            return list(self._refined(4))[-1]["choices"]
        return rows

    def _near_ties(self, rows: Indices) -> bool:
        model, x = self._floating, self.question.sign * np.asarray(self.guess)
        q = model.rewards + float(self.question.discount) * (model.P @ x)
        return int(np.count_nonzero(q[rows][model.states] - q < 1e-11 * np.abs(x).max())) > model.size

    def _induction_work(self) -> float:
        """Each stage can multiply the denominators by every distinct scale."""
        system, steps = self._system, self.question.horizon
        bits = steps * sum(scale.bit_length() - 1 for scale in set(system.scales.tolist()))
        return steps * (1e-4 + len(system.targets) * (1e-6 + bits**1.3 * 2e-10))


class Attempt:
    """The verdict that some evidence suggests. The kernel is asked only if the `result` is wanted."""

    def __init__(
        self, problem: Fields, evidence: Evidence, asked: str, estimate: Estimator = estimate
    ) -> None:
        self._asked, self._draft, self._reason = asked, None, ""
        try:
            self._draft = draft(problem, evidence, estimate)
        except Rejected as error:
            self._reason = str(error)
        self.verdict = self._draft.verdict if self._draft else Verdict.UNKNOWN

    def result(self) -> Result:
        """The kernel's verdict, or `unknown` on what was asked if the evidence is too weak."""
        if self._draft:
            try:
                certificate, words = self._draft.decide()
                return Result(certificate, wording=words)
            except Rejected as error:
                self._reason = str(error)
        return unknown(self._asked, f"The kernel rejected the evidence: {self._reason}.")


def first_decided(results: Iterable[Result], asked: str, searches: Iterable[Search]) -> Result:
    """The first result that finer evidence cannot change: a certificate, or a call for an atol."""
    rejections: tuple[str, ...] = ()
    for result in results:
        if result.certificate is not None or "atol" in result.facts:
            return result
        rejections = result.notes
    reasons = dict.fromkeys(search.reason for search in searches if search.reason)
    reason = f"The search stopped: {'; '.join(reasons)}." if reasons else "No evidence decides it."
    return unknown(asked, reason).annotated(notes=rejections)
