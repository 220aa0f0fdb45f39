"""Problems about finite-horizon MDPs. A witness is a policy: a dict from what it sees to an action."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, NamedTuple

from verify.episodic import Episodic
from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import brief, exact
from verify.kernel.reduction.constrained import Feasible
from verify.kernel.reduction.points import Options
from verify.kernel.reduction.question import MAX_ENCODING, narrowed
from verify.kernel.reduction.zero_variance import ZeroVariance
from verify.kernel.variance.policy import Policy, class_name, require_class
from verify.reductions.problem import Posed, Problem, shown

_STATES_SHOWN = 12
_WHOLE = (int, Integral)  # The first is quicker to see.


class ConstrainedMDP(NamedTuple):
    """A model and constraints (costs, budget), where costs maps (state, action) to the cost of playing it."""

    model: Episodic
    constraints: Sequence[tuple[Any, Any]]


@dataclass(frozen=True)
class ZeroVariancePolicy(Problem):
    """Does an `Episodic` model have a policy of the class with variance 0, and a mean of at least `mean`?"""

    policies: str = "markov"
    randomized: bool = False
    mean: Any = None

    name = "zero-variance policy"

    def __post_init__(self) -> None:
        require_class(self.policies)

    @property
    def label(self) -> str:
        """A refuted witness map is wrong for one class of policies, so any but the usual one is named."""
        if self.policies == "markov" and not self.randomized:
            return self.name
        return f"{self.name} ({class_name(self.policies, self.randomized)})"

    def read(self, data: Any) -> Episodic:
        return _model(data)

    def pose(self, instance: Episodic, terms: int = MAX_ENCODING) -> Posed:
        if terms < MAX_ENCODING:
            _require_few_totals(instance, terms // 4)
        return _posed(zero_variance(instance, self.policies, self.randomized, self.mean), self.randomized)

    def show(self, instance: Episodic) -> str:
        return _table(instance)

    def show_witness(self, instance: Episodic, witness: Any) -> str:
        return _rules(instance, witness)


class ConstrainedFeasibility(Problem):
    """Does a deterministic Markov policy keep each expected total cost within its budget?"""

    name = "constrained MDP"

    @property
    def label(self) -> str:
        return self.name

    def read(self, data: Any) -> ConstrainedMDP:
        try:
            model, constraints = ConstrainedMDP(**data) if isinstance(data, Mapping) else data
            rows = tuple((_entries(costs), budget) for costs, budget in constraints)
        except (TypeError, ValueError):
            raise InputError(
                "expected ConstrainedMDP(model, [({(state, action): cost}, budget), ...])"
            ) from None
        model = _model(model)
        question = feasible(model, rows)
        costs = [({(s, a): cost for s, a, cost in row}, budget) for row, budget in question.constraints]
        if any(len(new) != len(old) for (new, _), (old, _) in zip(costs, rows, strict=True)):
            raise InputError("a constraint gives two costs for one state and action")
        return ConstrainedMDP(model, tuple(costs))

    def pose(self, instance: ConstrainedMDP, terms: int = MAX_ENCODING) -> Posed:
        rows = tuple((_entries(costs), budget) for costs, budget in instance.constraints)
        return _posed(feasible(instance.model, rows), randomized=False)

    def show(self, instance: ConstrainedMDP) -> str:
        model, lines = instance.model, [_table(instance.model)]
        for costs, budget in instance.constraints[:_STATES_SHOWN]:
            terms = (
                f"{brief(c)} d({model.state_name(s)}, {model.action_name(s, a)})"
                for (s, a), c in costs.items()
            )
            lines.append(f"  {' + '.join(terms) or 0} <= {brief(budget)}")
        return "\n".join(lines + ["  ..."] * (len(instance.constraints) > _STATES_SHOWN))

    def show_witness(self, instance: ConstrainedMDP, witness: Any) -> str:
        return _rules(instance.model, witness)


CONSTRAINED_MDP = ConstrainedFeasibility()


def zero_variance(model: Episodic, policies: str, randomized: bool, mean: Any) -> ZeroVariance:
    return ZeroVariance(model.model, model.horizon, model.discount, policies, randomized, mean)


def feasible(model: Episodic, constraints: Any) -> Feasible:
    return Feasible(model.model, model.horizon, model.discount, constraints)


def _model(data: Any) -> Episodic:
    """The rows of a `verify.MDP` may miss 1 by rounding, and those of a target may not."""
    model = Episodic.read(data)
    return Episodic.read(model.to_json()) if model.model.transitions.integers[2] else model


def _require_few_totals(model: Episodic, limit: int) -> None:
    """The reachable totals can double at each step, and the kernel's own limit takes long to reach."""
    layer, count = set[tuple[int, Fraction | int]]({(model.start, 0)}), 0
    for time in range(model.horizon):
        if (count := count + len(layer)) > limit:
            raise LimitError(f"the reachable totals are past the limit of {limit:,}")
        weight = narrowed(model.discount**time)
        layer = {
            (after, total + weight * narrowed(reward))
            for state, total in layer
            for outcomes in model.actions[state]
            for _, after, reward in outcomes
        }


def _entries(costs: Any) -> Any:
    """Rows (state, action, cost), which is also how JSON gives them."""
    return tuple((*key, cost) for key, cost in costs.items()) if isinstance(costs, Mapping) else costs


def _posed(question: ZeroVariance | Feasible, randomized: bool) -> Posed:
    def encode(policy: Any) -> list[int]:
        if isinstance(policy, Policy) and policy.sees != "history":
            policy = policy.rules
        if not isinstance(policy, Mapping):
            raise InputError(f"a policy is a dict from (time, state) to an action, not {shown(policy)}")
        for key in policy:
            _require_key(key, getattr(question, "policies", "markov"))
        chosen = []
        for point, options in question.points.items():
            # A rule may look at less than the class allows: at the time and state, or at the state alone.
            key = point if point in policy else point[:2] if point[:2] in policy else point[1]
            if key in policy and (rule := policy[key]) is not None:
                chosen += _choices(rule, options, point, randomized)
        return chosen

    return Posed(question, encode, question.rules, question.fault)


def _require_key(key: Any, policies: str) -> None:
    """A key that can match no point would be skipped, and another policy judged."""
    parts = key if isinstance(key, tuple) else (0, key)
    time, state, *total = parts if len(parts) > 1 else (None, None)
    placed = isinstance(time, _WHOLE) and isinstance(state, _WHOLE)
    exact_total = all(isinstance(x, Real) and x == exact(x, "a total") for x in total)
    if not (placed and exact_total and len(total) <= (policies != "markov")):
        longest = "(time, state)" if policies == "markov" else "(time, state, exact total)"
        raise InputError(f"a policy's keys are at most {longest}, with states by number, not {shown(key)}")


def _choices(rule: Any, options: Options, point: tuple[Any, ...], randomized: bool) -> list[int]:
    if type(rule) is int and rule in options:
        return [options[rule]]
    place = f"the rule at time {point[0]} in state {point[1]}"
    actions = _support(rule, max(options) + 1, place, randomized)
    for action in (action for action in actions if action not in options):
        raise InputError(f"{place} plays action {action}, which is not available there")
    return [options[action] for action in actions]


def _support(rule: Any, offered: int, place: str, randomized: bool) -> list[int]:
    if isinstance(rule, list | tuple):
        odds = [exact(p, place) for p in rule]
        if len(odds) < offered or any(odds[offered:]) or sum(odds) != 1 or min(odds) < 0:
            raise InputError(f"{place} must be {offered} probabilities that sum to 1")
        if 1 not in odds and not randomized:
            raise InputError(f"{place} is randomized, and the policy must be deterministic")
        return [action for action, p in enumerate(odds) if p]
    if not hasattr(rule, "__index__") or not 0 <= operator.index(rule) < offered:
        raise InputError(f"{place} must be an action from 0 to {offered - 1}, not {shown(rule)}")
    return [operator.index(rule)]


def _table(model: Episodic) -> str:
    lines = [str(model)]
    for state, offered in enumerate(model.actions[:_STATES_SHOWN]):
        actions = []
        for action, outcomes in enumerate(offered[:_STATES_SHOWN]):
            ends = (
                f"{model.state_name(after)} paying {brief(reward)}" + f" ({brief(p)})" * (p != 1)
                for p, after, reward in outcomes[:_STATES_SHOWN]
            )
            actions += [f"{model.action_name(state, action)} -> {', '.join(ends)}"] * bool(outcomes)
        lines.append(f"  state {state} ({model.state_name(state)}): {'; '.join(actions)}")
    return "\n".join(lines + ["  ..."] * (len(model.actions) > _STATES_SHOWN))


def _rules(model: Episodic, policy: Mapping[tuple[Any, ...], Any]) -> str:
    """A policy's rules, for the states that offer a choice."""
    rules = []
    for (time, state, *earned), rule in policy.items():
        if len(model.actions[state]) > 1:
            actions = [a for a, p in enumerate(rule) if p] if isinstance(rule, tuple) else [rule]
            played = " or ".join(model.action_name(state, action) for action in actions)
            seen = "".join(f" having earned {brief(total)}" for total in earned)
            rules.append(f"{played} in {model.state_name(state)} at time {time}{seen}")
    listed = "; ".join(rules[:_STATES_SHOWN] + ["..."] * (len(rules) > _STATES_SHOWN))
    return f"[play {listed}]" if rules else "[the policy that never has to choose]"
