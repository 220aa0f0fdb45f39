"""Soft, or entropy-regularized, values. `verify.symbolic.library.soft_values` has their theorems."""

from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from verify.bellman.question import Question
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numbers import brief, exact, nearest_float
from verify.kernel.rows import Floats
from verify.mdp.criteria import Arrays, Problem, Table, in_doubt, limits, scales
from verify.mdp.floats import EPSILON, Evaluator, Floating, Stuck
from verify.mdp.precision import two_digits
from verify.mdp.results import MDPResult
from verify.mdp.tolerances import Request
from verify.numeric import apply_theorem
from verify.progress import progress
from verify.results import unknown

_MAX_ROUNDS = 200
_ASKED = "The soft values of this model"
# Room for the rounding of the residual. The kernel settles the first in floats, and the second in Arb.
_MARGINS = (1e-13, 4 * EPSILON)


class Soft:
    """The v with `v[s] == temperature*logsumexp(q[s]/temperature)`, where q is the discounted backup of v."""

    takes = frozenset({"discounted", "minimize", "bounds", "values", "q_values"})

    def __init__(self, temperature: object) -> None:
        self.temperature = exact(temperature, "temperature")
        if self.temperature <= 0:
            raise InputError(f"temperature must be positive, not {brief(self.temperature)}")

    def __str__(self) -> str:
        return f"soft values at temperature {brief(self.temperature)}"

    def solve(self, problem: Problem, q_values: bool) -> MDPResult:
        try:
            return _Estimate(problem, self.temperature).solved(q_values)
        except Stuck as error:
            return MDPResult.of(unknown(_ASKED, f"The search stopped: {error}."))

    def judge(self, name: str, problem: Problem, answer: Any, request: Request) -> MDPResult:
        try:
            return _Estimate(problem, self.temperature).judged(name, Numbers.read(answer, name), request)
        except Stuck as error:
            return MDPResult.of(unknown(_ASKED, f"The search stopped: {error}."))


class _Estimate:
    """Float values, by soft policy iteration, which is Newton's method."""

    @np.errstate(all="ignore")
    def __init__(self, problem: Problem, temperature: Fraction) -> None:
        self.question = question = Question(problem)
        self.model, self.table, self.temperature = question.model, Table(question.model), temperature
        self.notes, self.discount = self.table.notes(problem), float(question.discount)
        floating, heat = Floating.of(question), nearest_float(temperature)
        evaluator, v, last = Evaluator(floating), np.zeros(floating.size), np.inf
        with progress("solving") as report:
            for count in range(_MAX_ROUNDS):
                self.v, self.q = v, floating.rewards + self.discount * (floating.P @ v)
                top = floating.best(self.q)
                weights = np.exp((self.q - top[floating.states]) / heat)
                totals = np.add.reduceat(weights, floating.offsets[:-1])
                step = top - v + heat * np.log(totals)
                layout = (weights / totals[floating.states], np.arange(len(weights)), floating.offsets)
                self.mix, self.residual = sparse.csr_array(layout), abs(step).max()
                self.size = abs(v).max() + abs(top).max() + heat
                if not np.isfinite(self.residual) or self.discount == 1:
                    raise Stuck("the values are past the limit of floats")
                if last / 2 <= self.residual <= 1e-13 * self.size:
                    break
                report(f"round {count + 1}, residual {self.residual:.1e}")
                v = v + evaluator.solve(self.discount * (self.mix @ floating.P), step, step)
                last = self.residual
        self.terms = abs(floating.rewards) + self.discount * (floating.P @ abs(self.v))  # of each q-value
        self.v, self.q = question.sign * self.v + 0.0, question.sign * self.q + 0.0

    def _error(self, margin: float) -> float:
        return float(two_digits((self.residual + margin * self.size) / (1 - self.discount)))

    def _arrays(self, error: float) -> Arrays:
        """An action that the table repeats shares its weight among the copies."""
        copies = np.bincount(self.table.choices.ravel())[self.table.choices]
        shares = np.array([Fraction(1, max(count, 1)) for count in range(copies.max() + 1)], dtype=object)
        numbers = {"g": self.question.discount, "tau": self.question.sign * self.temperature, "error": error}
        return self.table.arrays() | numbers | {"w": Numbers(1 / copies, shares[copies]), "u": self.v}

    def _by_action(self, entries: Floats, missing: float | None) -> Any:
        model = self.model
        table = np.full((model.size, model.action_count), missing)
        table[model.owner, model.actions] = entries
        return table[: model.shown]

    def solved(self, q_values: bool) -> MDPResult:
        error = self._error(_MARGINS[0])
        subject = self.table.subject() | {"start": self.model.start}
        result = apply_theorem("soft.residual", self._arrays(error), subject=subject)
        if result.certificate is None:
            return MDPResult.of(result)
        return MDPResult.of(
            result.annotated(notes=self.notes),
            value=float(self.v[self.model.start]),
            values=self.v[: self.model.shown],
            q_values=self._by_action(self.q, None).tolist() if q_values else None,
            policy=self._by_action(self.mix.data, 0.0),
            exact=False,
            error=error,
        )

    def judged(self, name: str, answer: Numbers, request: Request) -> MDPResult:
        model, is_q = self.model, name == "q_values"
        claimed = Numbers.read([*answer.fractions(), *[0] * model.sink], name)
        scale = scales(model, self.mix, abs(self.v))
        truth, states = (self.q, model.owner) if is_q else (self.v, np.arange(model.size))
        terms = self.terms if is_q else abs(self.v) + self.mix @ self.terms
        own = np.where(terms > 0, terms, scale[states])
        allowed = limits(request, truth, scale[states], own, claimed.floats, 1 / (1 - self.discount))
        misses, shown = abs(claimed.floats - truth), states < model.shown
        for error in map(self._error, _MARGINS):
            blur = error + 8 * EPSILON * abs(truth)
            wrong, doubtful = (
                (misses - blur > allowed.failing) & shown,
                (misses + blur > allowed.passing) & shown,
            )
            if wrong.any() or not doubtful.any():
                break
        worst = int(np.argmax(np.where(wrong if wrong.any() else doubtful, misses, -1)))
        action = f", action {model.action_name(worst)}" if is_q else ""
        place = (
            f"Worst is state {model.state_name(states[worst])}{action}: {brief(claimed[worst])} against the "
            f"true {truth[worst]:.10g}, which is known to within {error:g}."
        )
        if doubtful.any() and not wrong.any():
            return in_doubt(_ASKED, place, float((misses + blur)[doubtful].max()))
        is_wrong, layout = bool(wrong.any()), self.table.choices if is_q else slice(None)
        # The answer has no entry for the sink.
        tolerances = np.where(shown, allowed.failing if is_wrong else allowed.passing, 2 * (misses + blur))
        at = self._arrays(error) | {"claimed": claimed.take(layout), "tol": tolerances[layout]}
        result = apply_theorem(f"soft.{name.replace('_', '-')}" + ".wrong" * is_wrong, at, refutes=is_wrong)
        failure = {"state": int(states[worst]), "claimed": claimed[worst], "true": float(truth[worst])}
        failure |= {"action": int(model.actions[worst])} if is_q else {}
        return MDPResult.of(
            result.annotated(notes=[place] * is_wrong + self.notes),
            **{"error": float((misses + blur).max()), "exact": False} | (failure if is_wrong else {}),
        )
