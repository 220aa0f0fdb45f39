"""The public class."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import chain, zip_longest
from typing import Any, Self

import numpy as np

from verify.files import at_file, read_text, suffix
from verify.files.layout import Layout
from verify.files.text import FileName
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.mdp.bounded import best
from verify.kernel.mdp.model import Model, flag
from verify.kernel.mdp.question import Question
from verify.kernel.numbers import Tolerance, exact, nearest_float
from verify.mdp import answers
from verify.mdp.drn import read_drn
from verify.mdp.files import read_answer, read_model
from verify.mdp.labels import goal_of
from verify.mdp.libraries import gymnasium_model, quantecon_model
from verify.mdp.tables import from_tables, numbered, position
from verify.plaintext import show
from verify.progress import progress
from verify.results import Result, checked, every, unknown

Problem = dict[str, Any]

_CRITERION = ("minimize", "horizon", "terminal", "reach", "until", "labels")


class MDP:
    """A finite MDP and the criterion to optimize. The arrays are copied, and read as exact numbers.

    `P[a][s][t]` is dense, or one scipy sparse matrix per action; a single `P[s][t]` is a reward process.
    `R` is `R[s][a]`, `R[s]` or `R[a][s][t]`. Discount 1 means the expected total reward.

    With `horizon`, the process ends after that many steps and pays `terminal`. With `reach`, the value is the
    probability of reaching those states, and with `until` the reward before they are reached. Either is a
    list of states, a mask, or text that combines `labels` with &, | and !.

    `available[s][a]` marks the actions that may be taken, as does a reward of None or -inf. `states` and
    `actions` are names. `normalize` rescales rows that miss 1 by more than rounding.
    """

    def __init__(
        self,
        P: Any,
        R: Any = None,
        discount: Any = None,
        *,
        minimize: bool = False,
        horizon: int | None = None,
        terminal: Any = None,
        reach: Any = None,
        until: Any = None,
        labels: Mapping[str, Any] | None = None,
        states: Any = None,
        actions: Any = None,
        available: Any = None,
        start: Any = None,
        normalize: bool = False,
    ) -> None:
        if isinstance(P, Model):
            if any(x is not None for x in (R, states, actions, available)):
                raise InputError("this model already has its rewards, states and actions")
            self.model = P if start is None else _starting(P, start)
        elif R is None and reach is None:
            raise InputError("R is missing; only reach needs no rewards")
        else:
            layout = {"states": states, "actions": actions, "available": available, "start": start}
            self.model = from_tables(P, R, minimize=minimize, normalize=normalize, **layout)
        if discount is None and reach is None and until is None and horizon is None:
            raise InputError("discount is missing; give 1 for the total reward")
        self._normalize = normalize
        self._problem: Problem = {
            "model": self.model,
            "discount": exact(1 if discount is None else discount, "discount"),
            "minimize": flag({"minimize": minimize}, "minimize"),
            "terminal": None if terminal is None else answers.read_terminal(self.model, terminal),
        }
        for name, goal in (("reach", reach), ("until", until)):
            if goal is not None:
                self._problem[name] = np.flatnonzero(goal_of(self.model, goal, labels, name))
        self._question = Question({**self._problem, "horizon": horizon})
        self._problem["horizon"] = self._question.horizon or None

    @property
    def question(self) -> Question:
        """The model and its criterion as the kernel reads them, for tools that build on an MDP.

        It has `model`, `discount`, `horizon`, `terminal`, `sign` (-1 to minimize), the flags `reach` and
        `until`, and the mask `goal`.
        """
        return self._question

    @property
    def discount(self) -> Fraction:
        return self._question.discount

    @property
    def horizon(self) -> int:
        """The number of steps, or 0 if there is no limit."""
        return self._question.horizon

    def __repr__(self) -> str:
        return f"<MDP: {self._question}>"

    @classmethod
    def load(cls, path: FileName, discount: Any = None, *, reward: str | None = None, **options: Any) -> Self:
        """Read a JSON, npz or DRN file. Arguments override its fields; `reward` names a DRN reward model."""
        given = {name: x for name, x in {"discount": discount, **options}.items() if x is not None}
        normalize, needs_rewards = given.get("normalize", False), "reach" not in given
        with at_file(path):
            if suffix(path) == ".drn":
                model, labels = read_drn(read_text(path), reward, needs_rewards, normalize)
                return cls(model, **{"discount": 1, "labels": labels, **given})
            if reward is not None:
                raise InputError("only a DRN file has named reward models")
            model, fields = read_model(
                path,
                ("discount", "minimize", "horizon", "terminal", "labels"),
                normalize=normalize,
                minimize=given.get("minimize", False),
                needs_rewards=needs_rewards,
            )
            return cls(model, **(fields | given))

    @classmethod
    def from_quantecon(cls, ddp: Any, **options: Any) -> Self:
        """A quantecon `DiscreteDP`, in either layout, with its own discount."""
        criterion = _criterion(options)
        discount = options.pop("discount", getattr(ddp, "beta", None))
        return cls(quantecon_model(ddp, **options), discount=discount, **criterion)

    @classmethod
    def from_gymnasium(cls, env: Any, discount: Any = None, **options: Any) -> Self:
        """A toy-text environment, or its table `env.unwrapped.P`. Nothing is paid after `terminated`."""
        criterion = _criterion(options)
        mdp = cls(gymnasium_model(env, **options), discount=discount, **criterion)
        goal = mdp.question.goal
        return (
            cls(gymnasium_model(env, goal, **options), discount=discount, **criterion) if goal.any() else mdp
        )

    def solve(self, *, exact: bool | None = None, rtol: Any = 1e-9, q_values: bool = False) -> Result:
        """The optimal `.values`, a `.policy`, the `.value` of the start state, and on request `.q_values`.

        They are exact for a small model. For a large one they are floats within `.error` of the truth, which
        aims at `rtol` times the largest value. `.exact` tells which, and `exact=` insists on one.
        """
        return self._solved(self._problem, exact, rtol, q_values)

    def evaluate(
        self, policy: Any, *, exact: bool | None = None, rtol: Any = 1e-9, q_values: bool = False
    ) -> Result:
        """The values of a policy, as `solve` gives them: an action for each state, or `policy[s][a]`."""
        result = self._solved(self._following(policy), exact, rtol, q_values)
        return result.annotated(notes=answers.readings(self.model, self.horizon, None, policy))

    def check(
        self,
        *,
        values: Any = None,
        q_values: Any = None,
        policy: Any = None,
        under: Any = None,
        rtol: Any = 1e-6,
        atol: Any = None,
    ) -> Result:
        """Judge an answer: `certified` if each entry is within `atol + rtol*|truth|`, or else `refuted`.

        `values` and `q_values` are held against the optimal ones or, with `under`, those of that policy. A
        `policy` is judged by its value in each state. Several answers are judged separately, and the first
        that fails is returned. `atol` defaults to 1e-12 of the largest true value, in size.
        """
        if values is None and q_values is None and (policy is None or under is not None):
            raise InputError("give values, q_values or policy to check; under goes with the first two")
        tolerance = Tolerance.read(rtol, 0 if atol is None else atol)
        limits = {"rtol": tolerance.rtol, "atol": None if atol is None else tolerance.atol}
        problem = (self._problem if under is None else self._following(under)) | limits
        model, horizon, results = self.model, self.horizon, {}
        if values is not None:
            results["values"] = _judged_values("values", problem, answers.read_values(model, values, horizon))
        if q_values is not None:
            claimed = answers.read_q_values(model, q_values, horizon)
            results["q-values"] = _judged_values("q_values", problem, claimed)
        if policy is not None:
            results["policy"] = _judged_policy(self._following(policy) | limits)
        parts = [
            f"{name}: {r.verdict}, error {show(r.facts.get('error', 'unknown'))}"
            for name, r in results.items()
        ]
        notes = answers.readings(model, horizon, values, policy, under)
        return every(results.values()).annotated(notes=notes, explanation=parts if len(parts) > 1 else ())

    def read_answer(self, path: FileName, name: str, layout: Layout | None = None) -> Any:
        """The `values`, `q_values` or `policy` in a JSON, CSV or npy file. An error in it names the file."""
        with at_file(path):
            answer = read_answer(path, self.model, name, self.horizon, layout)
            if name == "values":
                values = answers.read_values(self.model, answer, self.horizon)
                return answer if self.horizon else values  # headings may tell stages from states
            if name == "q_values":
                answers.read_q_values(self.model, answer, self.horizon)
            else:
                self._following(answer)
            return answer

    def _following(self, policy: Any) -> Problem:
        policies = answers.read_policies(self.model, policy, self.horizon, self._normalize)
        return {**self._problem, "policy": policies}

    @np.errstate(all="ignore")
    def _solved(self, problem: Problem, insist: bool | None, rtol: Any, q_values: bool) -> Result:
        from verify.mdp.search import FULL_WORK, QUICK_WORK, Search

        aim = nearest_float(Tolerance.read(rtol, 0).rtol)
        problem, question = {**problem, "with_q_values": q_values}, Question(problem)
        with progress("solving") as report:
            search = Search(question, report)
            proposals = chain(
                search.exact(QUICK_WORK) if insist is None and search.small else (),
                () if insist else search.bounds(aim),
                () if insist is False else search.exact(FULL_WORK),
            )
            result = _first_decided("solution", problem, proposals, f"The values for {question}", [search])
        return result.annotated(explanation=_explained(self.model, result))


def _starting(model: Model, start: Any) -> Model:
    return Model(
        {**model.to_json(), "start": position(start, numbered(model.state_names), model.shown, "start")}
    )


def _criterion(options: dict[str, Any]) -> dict[str, Any]:
    """Take the criterion out of the options, and leave those that describe the model."""
    taken = {name: options.pop(name) for name in _CRITERION if name in options}
    return taken | {"normalize": options.get("normalize", False)}


def _first_decided(
    kind: str, problem: Problem, proposals: Iterable[Any], asked: str, searches: Any
) -> Result:
    rejections: tuple[str, ...] = ()
    for evidence in proposals:
        result = checked(f"mdp.{kind}", problem, evidence, question=asked)
        if result.certificate is not None:
            return result
        rejections = result.notes
    reasons = dict.fromkeys(search.reason for search in searches if search.reason)
    reason = f"The search stopped: {'; '.join(reasons)}." if reasons else "No evidence decides it."
    return unknown(asked, reason).annotated(notes=rejections)


@np.errstate(all="ignore")
def _judged_values(name: str, problem: Problem, claimed: Numbers) -> Result:
    from verify.mdp.search import Search

    question = Question(problem)
    with progress("checking") as report:
        search = Search(question, report, _guess(question, name, claimed))
        # Good values are their own evidence, so one backup settles them.
        own = [] if search.guess is None or search.tiny else [{"arithmetic": "float", "values": search.guess}]
        kind, proposals = name.replace("_", "-"), chain(own, search.ladder())
        asked = f"The given {kind} are those for {question}"
        return _first_decided(kind, {**problem, name: claimed}, proposals, asked, [search])


def _guess(question: Question, name: str, claimed: Numbers) -> Any:
    """The values that an answer implies, where a discount lets one backup test them."""
    if question.horizon or question.discount == 1:
        return None
    x = np.append(claimed.floats, 0.0) if question.model.sink else claimed.floats
    if name == "q_values":
        policy = question.policy()
        x = best(question, x) if policy is None else policy.mean(x)
    return x if np.isfinite(x).all() else None


@np.errstate(all="ignore")
def _judged_policy(problem: Problem) -> Result:
    from verify.mdp.search import Search

    given, question = Question(problem), Question({**problem, "policy": None})
    with progress("checking") as report:
        searches = Search(question, report), Search(given, report)

        def proposals() -> Iterator[dict[str, Any]]:
            optimum = attained = None
            for finer, finer_attained in zip_longest(*(search.ladder() for search in searches)):
                optimum, attained = finer or optimum, finer_attained or attained
                if optimum and attained:
                    yield {"optimum": optimum, "policy": attained}
                if optimum and question.discount < 1:
                    yield {"optimum": optimum}

        return _first_decided("policy", problem, proposals(), f"The policy attains {question}", searches)


def _explained(model: Model, result: Result) -> Iterator[str]:
    if "value" in result.facts:
        yield f"start state: {model.state_name(model.start)}"
    policy = result.facts.get("policy")
    if policy and not isinstance(policy[0], list) and (model.state_names or model.action_names):
        names = model.action_names or range(model.action_count)
        pairs = [f"{model.state_name(state)}: {names[action]!r}" for state, action in enumerate(policy[:12])]
        yield f"policy by name: {', '.join(pairs)}{', ...' if len(policy) > 12 else ''}"
