"""`MeanVariance`: a model, and the questions that can be asked of it."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from flint import fmpq

from verify.episodic import Episodic
from verify.files import at_file, suffix
from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import brief, exact, integer, nearest_float, rational
from verify.kernel.variance.policy import Policy, returns
from verify.kernel.variance.questions import PolicyClass
from verify.kernel.verdicts import Verdict
from verify.mdp.api import MDP
from verify.mdp.files import read_model
from verify.mdp.names import By, read_by
from verify.mdp.tables import from_tables
from verify.mdp.transposed import CHECK_AXES, is_square
from verify.progress import progress
from verify.results import checked, unknown
from verify.tensors import takes_tensors
from verify.types import Array, FileName, Number
from verify.variance.aware import Graph
from verify.variance.cases import Clock
from verify.variance.forgetting import forget
from verify.variance.goals import Least
from verify.variance.layout import Layout
from verify.variance.policies import PolicyReader, spell
from verify.variance.results import VarianceResult
from verify.variance.rounding import ADVICE, Rounding
from verify.variance.search import Search

if TYPE_CHECKING:
    from verify.variance.occupancy import Occupancy

DEFAULT_TIMEOUT = 20
_SECOND_LOOK = 2  # seconds for asking again with bounds that allow for rounding

PolicyLike = Policy | Array | Mapping[Any, Any] | Callable[..., object]


class Options(TypedDict, total=False):
    """As for `verify.MDP`."""

    start: Number | None
    states: Sequence[object] | None
    actions: Sequence[object] | None
    available: Array | None
    normalize: bool
    actions_by: str | None


_OPTIONS = tuple(Options.__annotations__)


class MeanVariance:
    """A finite-horizon MDP, whose return is the sum of discount^t * reward over t < horizon.

    `P[a][s][t]` and `R[s][a]` or `R[a][s][t]` are as for `verify.MDP`, and so are the options `start`,
    `states`, `actions`, `available`, `normalize` and `actions_by`.

    A question ranges over a class of `policies`: "markov" ones see the time and the state, "reward-aware"
    ones also the reward so far, and "history" ones everything. They are deterministic unless `randomized`.
    A search that has not finished after `timeout` seconds of CPU time gives bounds.

    >>> gamble = MeanVariance([[["1/2", "1/2"], [0, 1]]], [[[0, 2], [0, 0]]], horizon=1)
    >>> result = gamble.least_variance()
    >>> result.mean, result.value
    (Fraction(1, 1), Fraction(1, 1))
    """

    model: Episodic
    _actions_by: By = None

    @takes_tensors
    def __init__(
        self, P: Array, R: Array, horizon: Number, discount: Number = 1, **options: Unpack[Options]
    ) -> None:
        for name in options:
            if name not in _OPTIONS:
                raise InputError(f"{name!r} is not an option; the options are {', '.join(_OPTIONS)}")
        if R is None:
            raise InputError("R is needed: R[state][action], or R[action][state][next state]")
        self._actions_by = read_by(options.pop("actions_by", None))
        self._adopt(Episodic.of_tables(from_tables(P, R, **options), horizon, discount))

    @classmethod
    def of(cls, model: Episodic | MDP) -> "MeanVariance":
        """From a `verify.MDP` with a horizon, or from a model that is written by its outcomes."""
        self = cls.__new__(cls)
        if isinstance(model, MDP):
            self._actions_by = model.actions_by
            self._adopt(model.episodic, from_arrays=model.has_bare_axes)
        else:
            self._adopt(Episodic.read(model), from_arrays=False)
        return self

    @classmethod
    def from_file(
        cls,
        path: FileName,
        horizon: Number | None = None,
        discount: Number | None = None,
        *,
        normalize: bool = False,
        actions_by: str | None = None,
        reward: str | None = None,
        start: Hashable | None = None,
    ) -> "MeanVariance":
        """From a JSON, npz or DRN file, as `MDP.load` reads it. Arguments take the place of its fields."""
        if suffix(path) == ".drn" or reward is not None:
            steps = None if horizon is None else integer(horizon, "the horizon")
            options: Any = {"normalize": normalize, "actions_by": read_by(actions_by), "start": start}
            return cls.of(MDP.load(path, discount, reward=reward, horizon=steps, **options))
        tables, fields = read_model(path, ("discount", "horizon"), normalize=normalize, start=start)
        horizon = fields.get("horizon") if horizon is None else horizon
        if horizon is None:
            raise InputError("a horizon is needed, and the file has none")
        self = cls.__new__(cls)
        self._actions_by = read_by(actions_by)
        with at_file(path):
            discount = fields.get("discount", 1) if discount is None else discount
            self._adopt(Episodic.of_tables(tables, horizon, discount))
        return self

    def _adopt(self, model: Episodic, from_arrays: bool = True) -> None:
        """Its floats may be rounded, and the axes of arrays may be in the wrong order."""
        tables = model.model
        self.model, self._rounding = model, Rounding.of(model)
        self._is_square = from_arrays and is_square(tables)
        rescaled = tables.transitions.integers[2]
        self._notes = [f"{rescaled:,} row(s) of P were rescaled to sum to exactly 1."] if rescaled else []

    def __repr__(self) -> str:
        return f"<MeanVariance: {self.model}>"

    @takes_tensors
    def evaluate(self, policy: PolicyLike, sees: str = "markov") -> VarianceResult:
        """A policy's exact `mean`, `variance` and `distribution`, which lists (return, probability).

        The policy is a `Policy`, an array, or a function that returns an action or a probability for each.
        As `sees` says, the function takes (time, state), or (time, state, total), or a history
        (state, action, reward, state, ...). States and actions are positions, and rewards are fractions.
        """
        table, notes = self._policy(policy, sees)
        problem = {**self.model.problem, "given": [table], "distribution": True}
        try:
            return self._checked("returns", problem, {}).annotated(notes=notes)
        except LimitError as error:
            if table.sees == "reward-aware":
                raise
            notes.append(f"Only the mean and the variance are given: {error}.")
        return self._checked("returns", problem | {"distribution": False}, {}).annotated(notes=notes)

    def exists(
        self,
        mean: Number | None = None,
        variance: Number | None = None,
        policies: str = "markov",
        *,
        randomized: bool = False,
        expect: bool | None = None,
        timeout: Number = DEFAULT_TIMEOUT,
    ) -> VarianceResult:
        """Whether some policy has at least this mean and at most this variance.

        The answer is `exists`, certified either way, and a yes has the `policy` with its `mean` and
        `variance`. If the answer is not the one given as `expect`, the verdict is `refuted`.
        """
        problem = self._problem(policies, randomized, mean=mean, variance=variance)
        problem["expected"] = expect
        if problem["variance"] is None:
            raise InputError("exists needs a bound on the variance; least_variance needs none")
        goal = Least(_rational(problem["mean"]), rational(problem["variance"]))
        with self._search(problem, timeout) as search:
            evidence = search.decide(goal)
        if evidence is not None:
            result = self._checked("exists", problem, evidence)
            slack = self._rounding.mean_slack(mean), self._rounding.variance_slack(variance)
            if result.exists is False and any(slack):
                return self._unless_met(result, problem, slack[0], problem["variance"] + slack[1])
            return result
        bounded = self._least(self._problem(policies, randomized, mean=mean), search, goal)
        bounds = ("" if mean is None else f"mean >= {brief(problem['mean'])} and ") + "variance <= "
        question = f"In {self.model}, some {PolicyClass.read(problem)} policy has {bounds}"
        undecided = unknown(
            f"{question}{brief(problem['variance'])}.",
            search.reason(),
            exists=None,
            bounds=bounded.bounds,
        )
        established = [bounded.statement] if bounded.certificate else []
        return VarianceResult.read(undecided).annotated(notes=[*established, *self._notes])

    def least_variance(
        self,
        mean: Number | None = None,
        policies: str = "markov",
        *,
        randomized: bool = False,
        expect: Number | None = None,
        timeout: Number = DEFAULT_TIMEOUT,
    ) -> VarianceResult:
        """The least variance of a policy, among those with at least this mean if one is given.

        The result has `bounds`, and a `policy` that attains the upper one. Where they meet it has the
        `value`, and if that is not the one given as `expect`, the verdict is `refuted`.
        """
        problem = self._problem(policies, randomized, mean=mean, expected=expect)
        goal = Least(_rational(problem["mean"]))
        with self._search(problem, timeout) as search:
            search.minimize(goal)
        result = self._least(problem, search, goal)
        bounds = result.bounds
        if result.verdict is Verdict.REFUTED and bounds:
            miss = max(bounds[0] - problem["expected"], problem["expected"] - bounds[1])
            if miss <= self._rounding.variance_slack(expect):
                reason = f"It is off by {brief(miss, 2)}, which may be rounding. {ADVICE}"
                return VarianceResult.read(unknown(result.statement, reason, bounds=bounds))
        slack = self._rounding.mean_slack(mean)
        if result.certificate and slack and not (bounds and bounds[0] == 0):
            # The least variance can jump at a mean that some policy just attains.
            result = self._unless_met(
                result, problem, slack, bounds[0] * Fraction(999, 1000) if bounds else None
            )
        return (
            result.annotated(notes=[search.reason()]) if result.certificate and _inexact(result) else result
        )

    def _unless_met(
        self, result: VarianceResult, problem: dict[str, Any], slack: Fraction, variance: Fraction | None
    ) -> VarianceResult:
        """The result, unless some policy has this variance, and misses the mean by no more than the slack."""
        goal = Least(
            None if problem["mean"] is None else rational(problem["mean"] - slack), _rational(variance)
        )
        with self._search(problem, _SECOND_LOOK) as search:
            if variance is None:
                search.minimize(goal)
                policy = goal.best.build() if goal.best else None
            else:
                policy = (search.decide(goal) or {}).get("policy")
        if policy is None:
            return result
        moments = self._checked(
            "returns", {**self.model.problem, "given": [policy], "distribution": False}, {}
        )
        found = "A policy with " + " and ".join(
            f"{x} {brief(moments.facts[x], 18)}" for x in ("mean", "variance")
        )
        reason = f"{found} misses the bounds by no more than rounding. {ADVICE}"
        return VarianceResult.read(
            unknown(f"The answer to this question about {self.model}", reason, exists=None)
        )

    def frontier(
        self, policies: str = "markov", *, randomized: bool = False, timeout: Number = DEFAULT_TIMEOUT
    ) -> VarianceResult:
        """The trade-off, as `points` (mean, variance) that policies attain.

        If it is `exact`, these are all the efficient points or, if it is `curved`, the corners of the curve
        of least variance. Otherwise no policy with at least a point's mean is below its entry in `floors`.
        """
        problem = self._problem(policies, randomized)
        with self._search(problem, timeout) as search:
            evidence = {"policies": search.frontier(), "cover": search.cover()}
        result = self._checked("frontier", problem, evidence)
        return result if result.exact else result.annotated(notes=[search.reason()])

    def forced_totals(self) -> VarianceResult:
        """The `totals` that a policy can earn with certainty, if it sees the reward so far."""
        result = self._checked("forced", dict(self.model.problem), {})
        if result.totals is not None and self._rounding.hides_total(self.model, result.totals):
            reason = f"Another total may be certain but for the rounding of floats. {ADVICE}"
            return VarianceResult.read(unknown(result.statement, reason))
        return result

    def reward_aware(self, policy: PolicyLike, sees: str = "history") -> VarianceResult:
        """A reward-aware `policy`, randomized if need be, with the same `distribution` as the given one."""
        table, notes = self._policy(policy, sees)
        returns(self.model, table)  # Refuses a policy that is incomplete, or past the limit.
        problem = {**self.model.problem, "given": [table, forget(self.model, table)], "distribution": True}
        try:
            return self._checked("returns", problem, {}).annotated(notes=notes)
        except LimitError as error:
            question = f"A reward-aware policy earns the same distribution of returns in {self.model}."
            return VarianceResult.read(unknown(question, f"Checking it: {error}."))

    def occupancy(self) -> "Occupancy":
        """The flow polytope of randomized reward-aware policies, for a convex program of your own in cvxpy.

        What a solver makes of it is in floats, and is not certified.
        """
        from verify.variance.occupancy import occupancy

        if not self.model.horizon:
            raise InputError("the occupancy LP needs a horizon of at least 1")
        return occupancy(Graph.exact(self._layout), fmpq(1))

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.model)

    def _policy(self, policy: Any, sees: str) -> tuple[Policy, list[str]]:
        reader = PolicyReader(self.model, self._actions_by)
        table = reader.read(policy, sees)
        return table, reader.notes()

    def _problem(self, policies: str, randomized: bool, **numbers: Any) -> dict[str, Any]:
        read = {name: None if x is None else exact(x, f"the {name}") for name, x in numbers.items()}
        return {**self.model.problem, "policies": policies, "randomized": randomized, **read}

    @contextmanager
    def _search(self, problem: dict[str, Any], timeout: Any) -> Iterator[Search]:
        policies, seconds = PolicyClass.read(problem), nearest_float(exact(timeout, "the timeout"))
        if seconds <= 0:
            raise InputError("the timeout must be positive")
        with progress(f"searching {policies} policies") as report:
            yield Search(self._layout, policies.sees, policies.randomized, Clock(min(seconds, 1e9), report))

    def _least(self, problem: dict[str, Any], search: Search, goal: Least) -> VarianceResult:
        evidence = {"cover": search.cover(), **({"policy": goal.best.build()} if goal.best else {})}
        return self._checked("least", problem, evidence)

    def _checked(self, name: str, problem: dict[str, Any], evidence: dict[str, Any]) -> VarianceResult:
        result = checked(f"variance.{name}", problem, evidence, question=f"A question about {self.model}")
        policy, in_doubt = result.facts.get("policy"), self._is_square and result.verdict is Verdict.REFUTED
        return VarianceResult.read(result).annotated(
            notes=self._notes + [CHECK_AXES] * in_doubt,
            explanation=spell(self.model, policy) if policy else (),
        )


def _rational(number: Fraction | None) -> fmpq | None:
    return None if number is None else rational(number)


def _inexact(result: VarianceResult) -> bool:
    return result.exists is not False and result.value is None
