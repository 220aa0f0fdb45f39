"""The public class."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypedDict, Unpack

import numpy as np

from verify.bellman.question import Question
from verify.episodic import Episodic
from verify.files import at_file, read_text, suffix
from verify.files.layout import Layout
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model, flag
from verify.kernel.numbers import Tolerance, exact, nearest_float
from verify.kernel.rows import signs
from verify.kernel.verdicts import Verdict
from verify.mdp import answers
from verify.mdp.drn import read_drn
from verify.mdp.files import read_answer, read_model
from verify.mdp.labels import goal_of
from verify.mdp.libraries import gymnasium_model, quantecon_model, start_states, time_limit
from verify.mdp.names import By, read_by, state_at
from verify.mdp.precision import SINGLE, answer_unit, prints_as_single, unit_of
from verify.mdp.results import MDPResult
from verify.mdp.tables import from_tables
from verify.mdp.tolerances import Request
from verify.mdp.transposed import TRANSPOSED, swapped_models
from verify.plaintext import show
from verify.progress import progress
from verify.results import Result, every, unknown
from verify.tensors import takes_tensors
from verify.types import Array, Dense, FileName, Number

if TYPE_CHECKING:
    from verify.mdp.criteria import Criterion

Problem = dict[str, Any]
Names = Sequence[Hashable] | Dense
Goal = str | Collection[Hashable] | Dense  # text, a list of states, or a mask
# By position, or as a mapping from states. None stands for an action that is not available.
Table = Array | Sequence[object] | Mapping[Any, object]

_CRITERION = (
    "minimize",
    "horizon",
    "terminal",
    "reach",
    "until",
    "average",
    "temperature",
    "labels",
    "actions_by",
)


class Options(TypedDict, total=False):
    """The keywords of `MDP`, for the functions that pass them on."""

    minimize: bool
    horizon: int | None
    terminal: Table | None
    reach: Goal | None
    until: Goal | None
    average: bool
    temperature: Number | None
    labels: Mapping[str, Goal] | None
    states: Names | None
    actions: Names | None
    available: Array | None
    start: Hashable | None
    normalize: bool
    actions_by: By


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
        if isinstance(P, Episodic):
            discount = P.discount if discount is None else discount
            horizon = P.horizon if horizon is None else horizon
            P = P.model
        if isinstance(P, Model):
            if any(x is not None for x in (R, states, actions, available)):
                raise InputError("this model already has its rewards, states and actions")
            self.model = P if start is None else _starting(P, start)
        elif R is None and reach is None:
            raise InputError("R is missing; only reach needs no rewards")
        else:
            layout = {"states": states, "actions": actions, "available": available, "start": start}
            self.model = from_tables(P, R, minimize=minimize, normalize=normalize, **layout)
        self._average = average = flag({"average": average}, "average")
        if discount is None and reach is None and until is None and horizon is None and not average:
            raise InputError("discount is missing; give 1 for the total reward")
        self._normalize, self.actions_by = normalize, read_by(actions_by)
        self._unit = unit_of(discount, self.model.transitions.weights, self.model.rewards)
        self._starts = np.array([self.model.start])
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
        self._criterion = _stored_criterion(self._question, average, temperature)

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
            "one start: this environment has several, so give start": len(self._starts) > 1,
            f"a horizon within the time limit of {question.time_limit:,} step(s)": question.time_limit,
        }
        for need in (need for need, is_lacking in obstacles.items() if is_lacking):
            raise InputError(f"a question about the distribution of the return needs {need}")
        return Episodic.of_tables(self.model, question.horizon, question.discount)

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
                return cls(model, **{"discount": 1, "labels": labels, **given})._with_known_axes()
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
        criterion, layout = _split(options)
        if discount is None and not criterion.get("average"):
            discount = getattr(ddp, "beta", None)
        return cls(quantecon_model(ddp, **layout), discount=discount, **criterion)._with_known_axes()

    @classmethod
    def from_gymnasium(cls, env: object, discount: Number | None = None, **options: Unpack[Options]) -> Self:
        """A toy-text environment, or its table `env.unwrapped.P`. Nothing is paid after `terminated`.

        A time limit counts only as `horizon`. Otherwise each statement says that it is left out.
        """
        criterion, layout = _split(options)
        mdp = cls(_Environment(gymnasium_model(env, **layout)), discount=discount, **criterion)
        if mdp._question.goal.any():
            model = gymnasium_model(env, mdp._question.goal, **layout)
            mdp = cls(_Environment(model), discount=discount, **criterion)
        if options.get("start") is None and len(starts := start_states(env)):
            mdp._starts = starts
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
        return MDPResult.read(self._solved(self._problem, exact, rtol, q_values))

    @takes_tensors
    def evaluate(
        self, policy: Table, *, exact: bool | None = None, rtol: Number = 1e-9, q_values: bool = False
    ) -> MDPResult:
        """The values of a policy, as `solve` gives them: an action for each state, or `policy[s][a]`.

        >>> MDP([[[1]], [[1]]], [[1, 3]], discount=0.25).evaluate([0]).value
        Fraction(4, 3)
        """
        result = MDPResult.read(self._solved(self._following(policy), exact, rtol, q_values))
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
        read = {name: self._read(name, answer) for name, answer in given.items() if answer is not None}
        scope = {"starts": self._starts} if from_start else {}
        read |= {"policy": read["policy"] | scope} if scope else {}
        problem = self._problem if under is None else self._following(under)
        request, results = Request.read(rtol, atol), {}
        units = {name: answer_unit(given[name], answer) for name, answer in read.items()}
        if policy is not None:
            units["policy"] = max(units.values())  # it is greedy for the values that come with it
        for name, answer in read.items():
            precise = replace(request, unit=max(self._unit, units[name], answer_unit(None, problem)))
            if name != "policy":
                precise = precise.printed(answer.floats, given[name])
            result = self._judged(name, problem, answer, precise)
            if result.verdict is Verdict.REFUTED:
                result = self._reconsidered(result, name, given[name], under, precise, scope)
            results[name.replace("_", "-")] = result
        parts = [
            f"{name}: {r.verdict}, error {show(r.facts.get('error', 'unknown'))}"
            for name, r in results.items()
        ]
        notes = answers.readings(self.model, self.horizon, values, policy, under)
        result = every(results.values()).annotated(notes=notes, explanation=parts if len(parts) > 1 else ())
        return MDPResult.read(result)

    def _reconsidered(
        self, failure: Result, name: str, answer: Any, under: Any, request: Request, scope: Problem
    ) -> Result:
        """A refutation, unless the answer passes as something else that the user may well have meant."""

        def passes(
            answer: Any = answer, under: Any = under, unit: float = request.unit, **changes: Any
        ) -> bool:
            with suppress(InputError):
                problem = self._problem if under is None or name == "policy" else self._following(under)
                read = self._read(name, answer)
                read = read | scope | changes if name == "policy" else read
                return (
                    self._judged(name, problem | changes, read, replace(request, unit=unit)).verdict
                    is not Verdict.REFUTED
                )
            return False

        doubt, limit = None, self._question.time_limit
        in_doubles = name != "policy" and request.unit < SINGLE and not request.has_rtol
        if any(passes(answer=table) for table in answers.transposes(self.model, answer)):
            doubt = TRANSPOSED.format(name)
        elif any(passes(under=table) for table in answers.transposes(self.model, under)):
            doubt = TRANSPOSED.format("the policy")
        elif limit and not self.horizon and passes(horizon=limit, time_limit=0):
            doubt = f"It does not fail within the time limit; if that is meant, give horizon={limit}."
        elif in_doubles and prints_as_single(self._read(name, answer)) and passes(unit=SINGLE):
            doubt = "Its digits suggest float32, in which it does not fail. Give a float32 array, or an rtol."
        if doubt is not None:
            return unknown(failure.statement, doubt).annotated(notes=failure.notes)
        swaps = swapped_models(self.model) if self.has_bare_axes else ()
        hint = next((hint for hint, model in swaps if model is None or passes(model=model)), None)
        return failure.annotated(notes=[hint] if hint else [])

    def _read(self, name: str, answer: Any) -> Any:
        """Values as `Numbers`, or the problem of following a policy."""
        if name == "values" and self._average and isinstance(answer, Real | str):
            return Numbers.read(answer, name, 0)  # one gain for every state
        if name == "values":
            return answers.read_values(self.model, answer, self.horizon)
        if name == "q_values":
            return answers.read_q_values(self.model, answer, self.horizon, self.actions_by)
        return self._following(answer)

    def read_answer(self, path: FileName, name: str, layout: Layout | None = None) -> Any:
        """The `values`, `q_values` or `policy` in a JSON, CSV or npy file. An error in it names the file."""
        with at_file(path):
            answer = read_answer(path, self.model, name, self.horizon, layout)
            self._read(name, answer)
            return answer

    def _following(self, policy: Any) -> Problem:
        policies = answers.read_policies(self.model, policy, self.horizon, self._normalize, self.actions_by)
        return {**self._problem, "policy": policies}

    def _judged(self, name: str, problem: Problem, answer: Any, request: Request) -> Result:
        from verify.mdp.judging import judge_policy, judge_values

        if self._criterion is not None:
            return self._criterion.judge(name, problem, answer, request)
        return (
            judge_policy(answer, request)
            if name == "policy"
            else judge_values(name, problem, answer, request)
        )

    @np.errstate(all="ignore")
    def _solved(self, problem: Problem, insist: bool | None, rtol: Any, q_values: bool) -> Result:
        from verify.mdp.search import FULL_WORK, QUICK_WORK, Attempt, Search, first_decided

        if self._criterion is not None:
            return self._criterion.solve(problem, insist, q_values)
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
        return result.annotated(explanation=_explained(self.model, result))


def _starting(model: Model, start: Any) -> Model:
    return Model({**model.to_json(), "start": state_at(start, model.state_names, model.shown, "start")})


def _split(options: Mapping[str, Any]) -> tuple[Problem, Problem]:
    """The options that give the criterion, and those that describe the model."""
    criterion = {name: x for name, x in options.items() if name in (*_CRITERION, "normalize")}
    return criterion, {name: x for name, x in options.items() if name not in _CRITERION}


def _stored_criterion(question: Question, average: bool, temperature: Any) -> "Criterion | None":
    """The criterion, if its certificates are stored theorems. Each loads its search only when it is asked."""
    if not average and temperature is None:
        return None
    if question.horizon or question.reach or question.until or (average and temperature is not None):
        raise InputError(
            "average and temperature go neither with each other nor with horizon, reach or until"
        )
    if average:
        from verify.mdp.average import Average

        if question.discount != 1:
            raise InputError("the average reward has no discount; leave it out")
        return Average()
    from verify.mdp.soft import Soft

    if question.discount == 1:
        raise InputError("a temperature needs a discount below 1")
    return Soft(temperature)


def _explained(model: Model, result: Result) -> Iterator[str]:
    if "value" in result.facts:
        yield f"start state: {model.state_name(model.start)}"
    policy = result.facts.get("policy")
    if policy and not isinstance(policy[0], list) and (model.state_names or model.action_names):
        spans = zip(model.offsets, model.offsets[1:], policy[:12], strict=False)
        choices = (first + model.actions[first:last].searchsorted(action) for first, last, action in spans)
        pairs = [f"{model.state_name(s)}: {model.action_name(c)}" for s, c in enumerate(choices)]
        yield f"policy by name: {', '.join(pairs)}{', ...' if len(policy) > 12 else ''}"
