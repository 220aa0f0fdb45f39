"""The public class."""

from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, Self, Unpack

import numpy as np

from verify.bellman.question import Question
from verify.episodic import Episodic
from verify.files import at_file, read_text, suffix
from verify.files.layout import Layout
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model, flag
from verify.kernel.numbers import exact
from verify.kernel.rows import Indices, signs
from verify.mdp import answers
from verify.mdp.checking import Checker
from verify.mdp.drn import read_drn
from verify.mdp.files import read_answer, read_model
from verify.mdp.labels import goal_of
from verify.mdp.libraries import gymnasium_model, quantecon_model, start_shares, time_limit
from verify.mdp.names import By, read_by, state_at
from verify.mdp.options import Goal, Names, Options, Problem, Table, split_options
from verify.mdp.parts import require_taken
from verify.mdp.precision import unit_of, unrounded
from verify.mdp.results import MDPResult
from verify.mdp.tables import from_tables
from verify.mdp.tolerances import Request
from verify.results import Result
from verify.tensors import takes_tensors
from verify.types import Array, FileName, Number

if TYPE_CHECKING:
    from verify.mdp.criteria import Criterion


class _Environment(NamedTuple):
    """A model that `from_gymnasium` has made for the goal at hand. Any other may lead past it to the sink."""

    model: Model


class MDP:
    """A finite MDP and the criterion to optimize. The arrays are copied, and read as exact numbers.

    `P[a][s][t]` is dense, or one scipy sparse matrix per action; a single `P[s][t]` is a reward process.
    An `Episodic` takes the place of `P` and `R`, and brings its horizon and discount.
    `R` is `R[s][a]`, `R[s]` or `R[a][s][t]`. Discount 1 means the expected total reward.

    With `horizon`, the process ends after that many steps and pays `terminal`. With `reach`, the value is the
    probability of reaching those states, and with `until` the reward before they are reached. Either is a
    list of states, a mask, or text that combines `labels` with &, | and !.

    With `average`, a state's value is its long-run reward per step, and there is no discount. With a
    `temperature`, values are soft: each step also pays that much times the entropy of the action.

    `available[s][a]` marks the actions that may be taken, as does a reward of None or -inf. `states` and
    `actions` are names. If actions are named by numbers, `actions_by` says whether a number in a policy is a
    "name" or a "position". `normalize` rescales rows that miss 1 by more than rounding.

    >>> mdp = MDP([[[1, 0], [0, 1]], [[0, 1], [0, 1]]], [[1, 0], [3, 3]], discount=0.5)
    >>> mdp.solve().policy, mdp.check(values=[3, 6]).verdict.value
    ([1, 0], 'certified')
    """

    @takes_tensors
    def __init__(
        self,
        P: Table | Model | Episodic,
        R: Table | None = None,
        discount: Number | None = None,
        *,
        minimize: bool = False,
        horizon: int | None = None,
        terminal: Table | None = None,
        reach: Goal | None = None,
        until: Goal | None = None,
        average: bool = False,
        temperature: Number | None = None,
        labels: Mapping[str, Goal] | None = None,
        states: Names | None = None,
        actions: Names | None = None,
        available: Array | None = None,
        start: Hashable | None = None,
        normalize: bool = False,
        actions_by: By = None,
    ) -> None:
        # Of arrays, nothing but their order tells the axes apart.
        self.has_bare_axes, fits_goal = (
            not isinstance(P, Episodic | _Environment),
            isinstance(P, _Environment),
        )
        P = P.model if isinstance(P, _Environment) else P
        if isinstance(P, MDP):
            raise InputError("this is an MDP already; to ask another question of its model, give mdp.model")
        if isinstance(P, Episodic):
            if until is not None or average or temperature is not None:
                raise InputError(
                    "an Episodic has a horizon, and this criterion has none; give episodic.model"
                )
            discount = P.discount if discount is None else discount
            horizon = P.horizon if horizon is None else horizon
            P = P.model
        if isinstance(P, Model):
            if any(x is not None for x in (R, states, actions, available)):
                raise InputError(
                    "this model already has its rewards, states and actions; give discount= by its keyword"
                )
            self.model = P if start is None else _starting(P, start)
        elif R is None and reach is None:
            raise InputError("R is missing; only reach needs no rewards")
        else:
            layout = {"states": states, "actions": actions, "available": available, "start": start}
            self.model = from_tables(P, R, minimize=minimize, normalize=normalize, **layout)
        self._average = average = flag({"average": average}, "average")
        if discount is None and reach is None and until is None and horizon is None and not average:
            advice = "give 1 for the total reward" if temperature is None else "soft values need one below 1"
            raise InputError(f"discount is missing; {advice}")
        self._normalize, self.actions_by = normalize, read_by(actions_by)
        self._unit = unit_of(discount, self.model.transitions.weights, self.model.rewards)
        self._shares: Numbers | None = None  # of an environment that says where its episodes begin
        self._starts: Indices = np.array([self.model.start])
        self._problem: Problem = {
            "model": self.model,
            "discount": exact(1 if discount is None else discount, "discount"),
            "minimize": flag({"minimize": minimize}, "minimize"),
            "terminal": None if terminal is None else answers.read_terminal(self.model, terminal),
        }
        for name, goal in (("reach", reach), ("until", until)):
            if goal is not None:
                if self.model.sink and not fits_goal:
                    raise InputError(
                        f"this model does not record the state in which an episode ends; give {name} to "
                        "MDP.from_gymnasium"
                    )
                self._problem[name] = np.flatnonzero(goal_of(self.model, goal, labels, name))
        self._question = Question({**self._problem, "horizon": horizon})
        self._problem["horizon"] = self._question.horizon or None
        self.unrounded_discount = unrounded(1 if discount is None else discount)
        self._criterion: Criterion | None = None
        for criterion in _stored_criteria(average, temperature):
            if self._criterion is not None:
                raise InputError(f"{self._criterion} and {criterion} do not go together")
            require_taken(criterion, self._problem)
            self._criterion = criterion

    @property
    def question(self) -> Question:
        """The model and its criterion as they were read, for tools that build on an MDP.

        It has `model`, `discount`, `horizon`, `terminal`, `sign` (-1 to minimize), the flags `reach` and
        `until`, and the mask `goal`.
        """
        if self._criterion is not None:
            raise InputError(f"this needs an MDP with a discount or a horizon, and not its {self._criterion}")
        return self._question

    @property
    def episodic(self) -> Episodic:
        """The model by its outcomes, for questions about the whole distribution of the return."""
        question = self.question
        obstacles = {
            "a horizon": not question.horizon,
            "no reach": question.reach,
            "no terminal values": signs(question.terminal).any(),
            "rewards: negate the costs, and leave out minimize": question.sign < 0,
            "one start: this model has several, so give start (--start)": len(self._starts) > 1,
            f"a horizon within the time limit of {question.time_limit:,} step(s)": question.time_limit,
        }
        for need in (need for need, is_lacking in obstacles.items() if is_lacking):
            raise InputError(f"a question about the distribution of the return needs {need}")
        return Episodic.of_tables(self.model, question.horizon, question.discount)

    @property
    def start_shares(self) -> Numbers | None:
        """The chance that an episode begins in each state, or None if it begins at the model's start."""
        if self._shares is None and len(self._starts) > 1:
            raise InputError("the model has several initial states, and no chances for them; give start")
        return self._shares

    @property
    def has_goal(self) -> bool:
        return bool(self._question.goal.any())

    @property
    def has_q_values(self) -> bool:
        return self._criterion is None or "q_values" in self._criterion.takes

    @property
    def discount(self) -> Fraction:
        return self._question.discount

    @property
    def horizon(self) -> int:
        """The number of steps, or 0 if there is no limit."""
        return self._question.horizon

    def __repr__(self) -> str:
        if self._criterion is not None:
            return f"<MDP: the {self._criterion} of this {self.model.shown:,}-state model>"
        return f"<MDP: {self._question}>"

    @classmethod
    def load(
        cls,
        path: FileName,
        discount: Number | None = None,
        *,
        reward: str | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Read a JSON, npz or DRN file. Arguments override its fields; `reward` names a DRN reward model."""
        given: Problem = {name: x for name, x in {"discount": discount, **options}.items() if x is not None}
        normalize, needs_rewards = given.get("normalize", False), "reach" not in given
        with at_file(path):
            if suffix(path) == ".drn":
                model, labels = read_drn(read_text(path), reward, needs_rewards, normalize)
                mdp = cls(model, **{"discount": 1, "labels": labels, **given})._with_known_axes()
                if "start" not in given:
                    mdp._starts = labels.get("init", mdp._starts)
                return mdp
            if reward is not None:
                raise InputError("only a DRN file has named reward models")
            model, fields = read_model(
                path,
                ("discount", "minimize", "horizon", "terminal", "average", "temperature", "labels"),
                normalize=normalize,
                minimize=given.get("minimize", False),
                needs_rewards=needs_rewards,
            )
            if given.get("average"):
                fields.pop("discount", None)
            return cls(model, **(fields | given))

    @classmethod
    def from_quantecon(cls, ddp: object, discount: Number | None = None, **options: Unpack[Options]) -> Self:
        """A quantecon `DiscreteDP`, in either layout, with its own discount."""
        criterion, layout = split_options(options)
        if discount is None and not criterion.get("average"):
            discount = getattr(ddp, "beta", None)
        return cls(quantecon_model(ddp, **layout), discount=discount, **criterion)._with_known_axes()

    @classmethod
    def from_gymnasium(cls, env: object, discount: Number | None = None, **options: Unpack[Options]) -> Self:
        """A toy-text environment, or its table `env.unwrapped.P`. Nothing is paid after `terminated`.

        A time limit counts only as `horizon`. Otherwise each statement says that it is left out.
        """
        criterion, layout = split_options(options)
        mdp = cls(_Environment(gymnasium_model(env, **layout)), discount=discount, **criterion)
        if mdp._question.goal.any():
            model = gymnasium_model(env, mdp._question.goal, **layout)
            mdp = cls(_Environment(model), discount=discount, **criterion)
        if options.get("start") is None and signs(shares := start_shares(env)).any():
            mdp._shares, mdp._starts = shares, np.flatnonzero(signs(shares) > 0)
        if (limit := time_limit(env)) and not 0 < mdp.horizon <= limit:
            mdp._problem["time_limit"] = limit
            mdp._question = Question(mdp._problem)
        return mdp

    def _with_known_axes(self) -> Self:
        self.has_bare_axes = False
        return self

    def solve(self, *, exact: bool | None = None, rtol: Number = 1e-9, q_values: bool = False) -> MDPResult:
        """The optimal `.values`, a `.policy`, the `.value` of the start state, and on request `.q_values`.

        They are exact for a small model. For a large one they are floats within `.error` of the truth, which
        aims at `rtol` times the largest value. `.exact` tells which, and `exact=` insists on one.

        >>> MDP([[[1]], [[1]]], [[1, 3]], discount=0.25).solve().value
        Fraction(4, 1)
        """
        return self._solved(self._problem, exact, rtol, q_values)

    @takes_tensors
    def evaluate(
        self, policy: Table, *, exact: bool | None = None, rtol: Number = 1e-9, q_values: bool = False
    ) -> MDPResult:
        """The values of a policy, as `solve` gives them: an action for each state, or `policy[s][a]`.

        >>> MDP([[[1]], [[1]]], [[1, 3]], discount=0.25).evaluate([0]).value
        Fraction(4, 3)
        """
        result = self._solved(self._checker.following(policy), exact, rtol, q_values)
        return result.annotated(notes=answers.readings(self.model, self.horizon, None, policy))

    @takes_tensors
    def check(
        self,
        *,
        values: Table | None = None,
        q_values: Table | None = None,
        policy: Table | None = None,
        under: Table | None = None,
        from_start: bool = False,
        rtol: Number | None = None,
        atol: Number | None = None,
    ) -> MDPResult:
        """Judge an answer: `certified` if each entry is within `atol + rtol*|truth|`, or else `refuted`.

        `values` and `q_values` are held against the optimal ones or, with `under`, those of that policy. A
        `policy` is judged by its value in each state or, with `from_start`, only where play starts. Several
        answers are judged separately, and the first that fails is returned.

        `rtol` defaults to 1e-6, and `atol` to what rounding explains in each state.
        Where the verdict hangs on the scale, or on how the answer is read, it is `unknown` and says why.

        >>> MDP([[[1]], [[1]]], [[1, 3]], discount=0.25).check(policy=[0]).best_action
        1
        """
        if values is None and q_values is None and (policy is None or under is not None):
            raise InputError("give values, q_values or policy to check; under goes with the first two")
        if flag({"from_start": from_start}, "from_start") and not (values is None and q_values is None):
            raise InputError("from_start goes with a policy alone; check values and q_values in another call")
        given = {"values": values, "q_values": q_values, "policy": policy}
        scope = {"starts": self._starts} if from_start else {}
        return MDPResult.read(self._checker.check(given, under, scope, Request.read(rtol, atol)))

    def read_answer(self, path: FileName, name: str, layout: Layout | None = None) -> Any:
        """The `values`, `q_values` or `policy` in a JSON, CSV or npy file. An error in it names the file."""
        with at_file(path):
            answer = read_answer(path, self.model, name, self.horizon, layout)
            self._checker.read(name, answer)
            return answer

    @property
    def _checker(self) -> Checker:
        return Checker(
            self._problem,
            self._question,
            self._criterion,
            unit=self._unit,
            is_average=self._average,
            normalize=self._normalize,
            actions_by=self.actions_by,
            has_bare_axes=self.has_bare_axes,
        )

    def _solved(self, problem: Problem, insist: bool | None, rtol: Number, q_values: bool) -> MDPResult:
        from verify.mdp.solving import solved

        if self._criterion is None:
            result = solved(problem, insist, rtol, q_values)
        else:
            asked = [] if insist is None else ["exact" if insist else "bounds"]
            require_taken(self._criterion, problem, *asked, *["q_values"] * bool(q_values))
            with np.errstate(all="ignore"):
                result = self._criterion.solve(problem, q_values)
        result = self._checker.confirmed(result, problem)
        return MDPResult.read(result.annotated(notes=self._other_starts(result)))

    def _other_starts(self, solution: Result) -> Iterator[str]:
        values = solution.facts.get("values")
        if values is not None and len({values[state] for state in self._starts}) > 1:
            yield (
                f"The model has {len(self._starts):,} initial states, whose values differ. The value is "
                f"that of state {self.model.state_name(self.model.start)}; start (--start) picks another."
            )


def _starting(model: Model, start: Any) -> Model:
    return Model({**model.to_json(), "start": state_at(start, model.state_names, model.shown, "start")})


def _stored_criteria(average: bool, temperature: Any) -> Iterator["Criterion"]:
    """Those that are asked for. Their certificates are stored theorems, and each loads its search late."""
    if average:
        from verify.mdp.average import Average

        yield Average()
    if temperature is not None:
        from verify.mdp.soft import Soft

        yield Soft(temperature)
