"""`Transport`: a problem, and the questions that can be asked of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import wraps
from typing import Concatenate, cast

from verify.coupling.entropic import read_epsilon
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError
from verify.kernel.numbers import integer
from verify.kernel.rows import Floats
from verify.kernel.verdicts import Verdict
from verify.results import Result, unknown
from verify.tensors import Arguments, takes_tensors
from verify.tolerances.digits import Digits
from verify.tolerances.terms import Terms, is_single
from verify.transport import inputs, judging
from verify.transport.entropic_plans import check_entropic_plan, entropic_bounds
from verify.transport.entropic_values import Balanced, read_convention
from verify.transport.line import check_on_line
from verify.transport.partial_plans import check_partial_plan
from verify.transport.posed import Posed
from verify.transport.posing import Posing
from verify.transport.results import TransportResult
from verify.transport.simplex import Infeasible
from verify.transport.sinkhorn import Sinkhorn
from verify.transport.solutions import Answer, part_of, read_distance
from verify.transport.sparse_costs import ADVICE, FORBIDDEN
from verify.transport.unbalanced import Penalties, Unbalanced
from verify.types import Array, Number

_NOBODY = "exact network simplex started from nothing"
# For each method, what happened if its solver answered, and if it did not.
_METHODS = {
    "cvxpy": (
        "cvxpy solved the primal LP and the dual LP, and both were repaired to rationals",
        f"cvxpy failed on the primal LP or the dual LP, so the {_NOBODY}",
    ),
    "pot": (
        "POT's network simplex proposed the basis, which was solved again in rationals",
        f"POT's network simplex gave no plan, so the {_NOBODY}",
    ),
    "pivots": (f"The {_NOBODY}",) * 2,
}


def _question(
    ask: Callable[Concatenate["Transport", Arguments], Result],
) -> Callable[Concatenate["Transport", Arguments], TransportResult]:
    """It takes tensors, and its facts become fields."""
    ask.__annotations__["return"] = TransportResult  # for `help`, which shows the signature of `ask`

    @takes_tensors
    @wraps(ask)
    def asked(
        self: "Transport", /, *positional: Arguments.args, **named: Arguments.kwargs
    ) -> TransportResult:
        result = _in_any_reading(self, lambda reading: ask(reading, *positional, **named))
        return TransportResult.read(replace(result, subject=self.names))

    return asked


def _in_any_reading(transport: "Transport", ask: Callable[["Transport"], Result]) -> Result:
    """No refutation may hang on how points or a sparse cost are read."""
    result = ask(transport)
    if transport._as_stored and result.verdict is not Verdict.CERTIFIED:
        other = ask(transport._as_stored())
        if other.verdict is not Verdict.REFUTED:
            return other.annotated(notes=[inputs.AS_STORED])
    if transport._with_zeros is None:
        return result
    if result.verdict is Verdict.REFUTED and ask(transport._with_zeros()).verdict is not Verdict.REFUTED:
        reason = f"That fails if pairs that are not stored are forbidden, but not at cost 0; {ADVICE}."
        return unknown(result.statement, reason).annotated(notes=result.notes)
    return result.annotated(notes=[FORBIDDEN])


class Transport(Posing):
    """Move the weights `a` onto the weights `b`, paying `cost[i][j]` for each unit from source i to target j.

    An infinite cost forbids its pair, and None stands for equal weights that sum to 1. Totals that differ by
    rounding, or by anything if `normalize` is set, are reconciled by scaling `b`. The arrays are copied.
    Weights and plans in pandas are matched by label with the cost or the points.

    A pair that a sparse cost leaves out is forbidden, as in POT, unless `absent` is "zero".

    With `mass`, only that much is moved, and the weights are upper limits. With `unbalanced`, a number or
    one for each side, missing the weights costs that multiple of a KL divergence.

    >>> Transport([1, 1], [1, 1, 1], [[4, 2, 8], [3, 1, 9]], mass=2).solve().value
    Fraction(5, 1)
    """

    @_question
    def solve(self, method: str = "auto") -> Result:
        """The exact `value`, an optimal `plan` and its `potentials`; `refuted` if no plan exists.

        The method only chooses who proposes: "cvxpy", "pot", or "pivots" for nobody. "auto" is cvxpy for
        small problems and POT for large ones.

        >>> Transport([1, 1], [1, 1], [[3, 1], [1, 3]]).solve("pivots").monge_map
        (1, 0)
        """
        if method not in ("auto", *_METHODS):
            raise InputError(f"the method must be one of auto, {', '.join(_METHODS)}, not {method!r}")
        if method == "auto":
            method = "pot" if self._posed.large else "cvxpy"
        if self._partial:
            return self._partial.solve(method)

        def decide() -> Result:
            forest, answered = self._posed.solve(method)
            result = self._posed.checked("optimum", {}, forest.evidence())
            if result.verdict is not Verdict.CERTIFIED:
                return result
            steps = [
                f"{_METHODS[method][not answered]}; {forest.pivots:,} exact pivot(s) followed.",
                "The kernel confirmed that both sides are feasible and their objectives equal, "
                "and so complementary slackness.",
            ]
            return result.annotated(explanation=steps)

        return self._balanced.if_feasible(decide)

    @_question
    def check(
        self,
        plan: Answer,
        potentials: Answer | Mapping[str, object] | None = None,
        *,
        rtol: Number | None = None,
        atol: Number | None = None,
        marginal_atol: Number | None = None,
    ) -> Result:
        """Is this dense or sparse plan feasible and optimal? Potentials (u, v) only make the check faster.

        `rtol` defaults to 1e-6, or to 1e-5 in float32. `atol` is a cost, and `marginal_atol` a mass.

        >>> Transport([1, 1], [1, 1], [[3, 1], [1, 3]]).check([[1, 0], [0, 1]]).error
        Fraction(4, 1)
        """
        plan, potentials = part_of(plan, "plan"), part_of(potentials, "potentials")
        hint = None if potentials is None else inputs.potential_floats(potentials, self._model)
        entries = self._entries(plan)
        terms = self._terms(entries["amounts"], rtol, atol, marginal_atol)
        if self._partial:
            return check_partial_plan(self._partial, entries, terms, _digits(plan, entries, terms))
        if hint and (result := judging.quick_pass(self._balanced, entries, terms, *hint)) is not None:
            return result
        return self._ask(judging.check_plan, entries, terms, _digits(plan, entries, terms))

    @_question
    def check_map(
        self,
        targets: Array | Sequence[int | None],
        *,
        rtol: Number | None = None,
        atol: Number | None = None,
        marginal_atol: Number | None = None,
    ) -> Result:
        """Is it feasible and optimal to send all of each source i to `targets[i]`?

        >>> Transport([1, 1], [1, 1], [[3, 1], [1, 3]]).check_map([1, 0]).verdict.value
        'certified'
        """
        entries = inputs.map_entries(inputs.by_name(targets, *self._names, "the map"), self._model)
        return self._ask(judging.check_moves, entries, self._terms(None, rtol, atol, marginal_atol))

    @_question
    def check_cost(self, cost: Answer, *, rtol: Number | None = None, atol: Number | None = None) -> Result:
        """Is this number the least cost?

        >>> Transport([1], [1], [[3]]).check_cost(3.0000001).verdict.value
        'certified'
        """
        value = inputs.scalar(part_of(cost, "value"), "the cost")
        if self._partial:
            return self._partial.check_cost(value[0], self._terms(value, rtol, atol))
        return self._ask(judging.check_value, value[0], None, self._terms(value, rtol, atol))

    @_question
    def check_distance(
        self,
        distance: Array,
        p: Number | None = None,
        *,
        rtol: Number | None = None,
        atol: Number | None = None,
    ) -> Result:
        """Is this number the p-th root of the least cost per unit of mass? p is 1 or 2.

        Where the costs are p-th powers of distances, that is the p-Wasserstein distance. With points the
        metric settles p, and with a matrix of costs it defaults to 2.

        >>> Transport.from_points([[0, 0]], [[3, 4]]).check_distance(5).verdict.value
        'certified'
        """
        metric = self._posed.problem.get("metric")
        power = 2 if metric in (None, "sqeuclidean") else 1
        p = power if p is None else integer(p, "p", 1, 2)
        if metric and p != power:
            raise InputError(f"the metric {metric} gives the Wasserstein distance for p = {power}, not {p}")
        if self._model.cost.has_negative():
            raise InputError("a distance needs costs that are not negative")
        value, problem = read_distance(distance), self._balanced.problem
        if metric and problem["x"].shape[1] == 1 and self._posed.large:
            return check_on_line(problem, distance, p, rtol, atol)
        return self._ask(judging.check_value, value[0], p, self._terms(value, rtol, atol))

    @_question
    def bracket(self, plan: Answer) -> Result:
        """`bounds` on the least cost, and the `excess` over it of an approximate plan, like Sinkhorn's.

        >>> Transport([2], [2], [[3]]).bracket([[1]]).excess
        (Fraction(-3, 1), Fraction(-3, 1))
        """
        return self._ask(judging.bracket, self._entries(part_of(plan, "plan")))

    @_question
    def entropic(
        self,
        epsilon: Number,
        *,
        convention: str | None = None,
        rtol: Number | None = None,
        atol: Number | None = None,
    ) -> Result:
        """`bounds`, as close as the tolerance, on the least cost - epsilon * entropy, and `cost_bounds` on
        the least cost. The entropy is -sum p log p. `atol` defaults to 1e-4 * rtol * epsilon * mass.

        An unbalanced problem gets `bounds` and a `plan`, and needs the `convention`, "kl" or "entropy".

        >>> round(float(Transport(None, None, [[0, 1], [1, 0]]).entropic(1).bounds[0]), 4)
        -1.0064
        """
        epsilon, terms = read_epsilon(epsilon, self._model), Terms.read(rtol, atol)
        if self._penalties:
            return self._unbalanced(epsilon, convention).bounds(terms)
        if read_convention(convention or "entropy") != "entropy":
            raise InputError('a balanced problem is bounded as "entropy"; check_entropic_value takes "kl"')
        return self._ask(entropic_bounds, epsilon, terms)

    @_question
    def check_entropic(
        self,
        plan: Answer,
        epsilon: Number,
        *,
        convention: str | None = None,
        rtol: Number | None = None,
        atol: Number | None = None,
        marginal_atol: Number | None = None,
    ) -> Result:
        """Is this plan feasible, and within `rtol` of the mass, in the 1-norm, of the plan that minimizes
        cost - epsilon * entropy? Given `atol`, a plan also passes if its objective is that close.

        An unbalanced plan depends on the `convention`, "kl" or "entropy", and is judged by its objective.

        >>> Transport([1, 1], [1, 1], [[0, 1], [1, 0]]).check_entropic([[1, 0], [0, 1]], 1).verdict.value
        'refuted'
        """
        plan = part_of(plan, "plan")
        epsilon, entries = read_epsilon(epsilon, self._model), self._entries(plan)
        terms = self._terms(entries["amounts"], rtol, atol, marginal_atol)
        if self._penalties:
            return self._unbalanced(epsilon, convention).check_plan(
                entries, terms, _digits(plan, entries, terms)
            )
        read_convention(convention or "entropy")  # A balanced plan is the same in both.
        return self._ask(check_entropic_plan, entries, terms, _digits(plan, entries, terms), epsilon)

    @_question
    def check_entropic_value(
        self,
        value: Answer,
        epsilon: Number,
        convention: str,
        *,
        rtol: Number | None = None,
        atol: Number | None = None,
    ) -> Result:
        """Is this number the least entropic objective? The `convention` is POT's `reg_type`: "entropy" adds
        epsilon * sum p log p to the cost, and "kl" adds epsilon * sum p log(p / (a b)).

        >>> Transport([1], [1], [[3]]).check_entropic_value(3, 0.1, "kl").verdict.value
        'certified'
        """
        return self._check_entropic_number(value, epsilon, convention, rtol, atol, linear=False)

    @_question
    def check_entropic_cost(
        self,
        cost: Answer,
        epsilon: Number,
        *,
        convention: str | None = None,
        rtol: Number | None = None,
        atol: Number | None = None,
    ) -> Result:
        """Is this number the cost alone of the entropic plan, as `ot.sinkhorn2` reports it?

        Only an unbalanced problem needs the `convention`.

        >>> Transport([1], [1], [[3]]).check_entropic_cost(3.1, 0.1).verdict.value
        'refuted'
        """
        convention = convention if self._penalties else convention or "entropy"
        # The cost is first order in an unbalanced solver's own tolerance, which in POT is 1e-6.
        rtol = "1e-5" if rtol is None and self._penalties else rtol
        return self._check_entropic_number(cost, epsilon, convention, rtol, atol, linear=True)

    def _check_entropic_number(
        self,
        number: Answer,
        epsilon: Number,
        convention: str | None,
        rtol: Number | None,
        atol: Number | None,
        linear: bool,
    ) -> Result:
        number = part_of(number, "value_linear" if linear else "value")
        epsilon, value = read_epsilon(epsilon, self._model), inputs.scalar(number, "the value")
        convention, terms = read_convention(convention), self._terms(value, rtol, atol)
        if self._penalties:
            return self._unbalanced(epsilon, convention).check(value[0], terms, linear=linear)

        def decide(posed: Posed) -> Result:
            optimum = posed.optimum()  # first, since it may move the weights by rounding
            return Balanced(posed.model, optimum, epsilon, convention).check(value[0], terms, linear=linear)

        return self._ask(decide)

    @takes_tensors
    def entropic_plan(self, epsilon: Number, *, convention: str | None = None) -> Floats:
        """The entropic plan in floats. It is not certified: `check_entropic` does that.

        >>> Transport([1, 1], [1, 1], [[0, 1], [1, 0]]).entropic_plan(1).round(2).tolist()
        [[0.73, 0.27], [0.27, 0.73]]
        """
        epsilon = read_epsilon(epsilon, self._model)
        if self._penalties:
            return self._unbalanced(epsilon, convention).best.plan
        try:
            optimum = self._balanced.optimum()
        except Infeasible:
            raise InputError("no plan avoids the forbidden pairs; solve() shows why") from None
        sinkhorn = Sinkhorn(self._model, optimum, epsilon)
        sinkhorn.converge(1e-13)
        return sinkhorn.plan()

    def _entries(self, plan: Answer) -> Fields:
        return inputs.plan_entries(inputs.by_name(plan, *self._names, "the plan"), self._model)

    def _terms(
        self,
        answer: Numbers | None,
        rtol: Number | None,
        atol: Number | None,
        marginal_atol: Number | None = None,
    ) -> Terms:
        return Terms.read(rtol, atol, marginal_atol, is_single(answer, *self._posed.problem.values()))

    def _ask(self, question: Callable[..., Result], *arguments: object) -> Result:
        return self._balanced.if_feasible(lambda: question(self._posed, *arguments))

    @property
    def _balanced(self) -> Posed:
        if self._partial:
            raise InputError("a problem with a mass has only solve, check and check_cost")
        if self._penalties:
            raise InputError(
                "an unbalanced problem is entropic, so it has only the questions that take epsilon"
            )
        return self._posed

    def _unbalanced(self, epsilon: Fraction, convention: str | None) -> Unbalanced:
        return Unbalanced(self._given, cast(Penalties, self._penalties), epsilon, read_convention(convention))


def _digits(plan: Answer, entries: Fields, terms: Terms) -> Digits | None:
    return Digits.of(entries["amounts"].floats, getattr(plan, "cells", plan)) if terms.is_lenient else None
