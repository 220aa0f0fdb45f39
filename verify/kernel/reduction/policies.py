"""Questions about the policies of a finite-horizon MDP. A choice is an action at a point of decision."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.kernel.errors import InputError, LimitError, require
from verify.kernel.numbers import brief, exact, integer
from verify.kernel.reduction.question import MAX_ENCODING, Chosen, Question, at_most_one, bits, plain, rows
from verify.kernel.reduction.rup import Clause, whole_numbers
from verify.kernel.variance.model import Episodic
from verify.kernel.variance.policy import CLASSES, Policy, class_name, returns

# What a policy sees where it has several actions, with the number of the choice for each action.
Points = dict[tuple[Any, ...], range]


def _numbered(points: Points, point: tuple[Any, ...], actions: int) -> range | None:
    """The choices at a point, numbered on from the last point if it is new. One action is no choice."""
    if actions > 1 and point not in points:
        first = _count(points) + 1
        points[point] = range(first, first + actions)
    return points.get(point)


def _count(points: Points) -> int:
    return next(reversed(points.values()))[-1] if points else 0


def _one_action_each(points: Points, fresh: int) -> list[Clause]:
    return [clause for options in points.values() for clause in at_most_one(options, fresh + options[0])]


def _model_size(model: Episodic) -> int:
    outcomes = (outcome for offered in model.actions for action in offered for outcome in action)
    return model.horizon + len(model.actions) + sum(bits(p) + bits(reward) for p, _, reward in outcomes)


def _played(options: range | None, chosen: Chosen) -> list[int]:
    return [0] if options is None else [action for action, choice in enumerate(options) if choice in chosen]


@dataclass(frozen=True)
class Unrolled:
    """Each (time, state, total) that some policy reaches. At the horizon only the total is kept.

    `nodes[k]` has the time, the state, the choices there, and for each action the nodes that may follow.
    `totals` maps the numbers of the final nodes, which come after the others, to their returns.
    """

    points: Points
    nodes: list[tuple[int, int, range | None, list[list[int]]]]
    totals: dict[int, Fraction]


def _unroll(model: Episodic, markov: bool) -> Unrolled:
    points: Points = {}
    nodes: list[tuple[int, int, range | None, list[list[int]]]] = []
    layer: dict[tuple[int, Fraction | int], int] = {(model.start, 0): 0}
    work = 0
    for time in range(model.horizon):
        weight, first, last = plain(model.discount**time), len(nodes) + len(layer), time + 1 == model.horizon
        following: dict[tuple[int, Fraction | int], int] = {}
        for state, total in layer:
            offered, successors = model.actions[state], []
            for action in offered:
                keys = [(0 if last else after, total + weight * plain(reward)) for _, after, reward in action]
                successors.append([following.setdefault(key, first + len(following)) for key in keys])
                work += len(keys) * (1 + bits(total) // 256)
            if work > MAX_ENCODING:
                raise LimitError(f"the reachable totals are past the limit of {MAX_ENCODING:,} transitions")
            point = (time, state) if markov else (time, state, total)
            nodes.append((time, state, _numbered(points, point, len(offered)), successors))
        layer = following
    return Unrolled(points, nodes, {node: Fraction(total) for (_, total), node in layer.items()})


@dataclass(frozen=True)
class ZeroVariance(Question):
    """Does a policy of the class have variance 0, and a mean of at least `mean` if that is given?

    The variance is 0 when only one total has positive probability, which depends only on the actions that
    the policy may play. So a randomized candidate is several actions at a point, played at even odds.
    """

    model: Episodic
    policies: str
    randomized: bool
    mean: Fraction | None

    kind, answer_name = "zero-variance", "zero_variance"

    def __post_init__(self) -> None:
        if self.policies not in CLASSES:
            raise InputError(f"policies must be one of {', '.join(CLASSES)}, not {str(self.policies)[:40]!r}")
        if not isinstance(self.randomized, bool):
            raise InputError("randomized must be true or false")
        mean = None if self.mean is None else exact(self.mean, "the mean")
        vars(self).update(model=Episodic.read(self.model), mean=mean)

    @cached_property
    def _unrolled(self) -> Unrolled:
        return _unroll(self.model, self.policies == "markov")

    @property
    def points(self) -> Points:
        return self._unrolled.points

    @property
    def choices(self) -> int:
        return _count(self.points)

    @property
    def size(self) -> int:
        return _model_size(self.model)

    @property
    def sought(self) -> str:
        mean = "" if self.mean is None else f"mean >= {brief(self.mean)} and "
        return f"{class_name(self.policies, self.randomized)} policy with {mean}variance 0"

    def __str__(self) -> str:
        return str(self.model)

    def fault(self, chosen: Chosen) -> str | None:
        reached = {0}
        for node, (time, state, options, successors) in enumerate(self._unrolled.nodes):
            if node in reached:
                played = _played(options, chosen)
                if not played or (len(played) > 1 and not self.randomized):
                    return f"the policy has {len(played)} actions at time {time} in state {state}"
                for action in played:
                    reached.update(successors[action])
        totals = [total for node, total in self._unrolled.totals.items() if node in reached]
        if len(totals) > 1:
            return f"the return can be {brief(min(totals))} or {brief(max(totals))}, so its variance is not 0"
        if self.mean is not None and totals[0] < self.mean:
            return f"the mean is {brief(totals[0])}"
        return None

    def clauses(self) -> list[Clause]:
        """Variable `start + k` says that node k is reached.

        A history-dependent policy satisfies the reward-aware clauses with the actions that it may play.
        """
        graph, start = self._unrolled, self.choices + 1
        clauses: list[Clause] = [[start], *map(list, graph.points.values())]
        for node, (_, _, options, successors) in enumerate(graph.nodes, start):
            for action, following in enumerate(successors):
                unless = [-node] if options is None else [-node, -options[action]]
                clauses += [[*unless, start + successor] for successor in following]
        finals = [start + node for node in graph.totals]
        clauses += at_most_one(finals, finals[-1] + 1)
        if self.mean is not None:
            clauses += [[-start - node] for node, total in graph.totals.items() if total < self.mean]
        if not self.randomized and self.policies != "history":
            clauses += _one_action_each(graph.points, finals[-1] + len(finals))
        return clauses

    def excluding(self, witness: Chosen) -> Clause:
        require(self.policies != "history", "history-dependent policies cannot be listed")
        return super().excluding(witness)

    def rules(self, chosen: Chosen) -> dict[tuple[Any, ...], Any]:
        """The candidate as the rules of a `Policy`."""
        rules: dict[tuple[Any, ...], Any] = {}
        for point, options in self.points.items():
            if played := _played(options, chosen):
                odds = (Fraction(choice in chosen, len(played)) for choice in options)
                rules[point] = tuple(odds) if self.randomized else played[0]
        return rules

    def facts(self, witness: Chosen) -> dict[str, Any]:
        policy = Policy("markov" if self.policies == "markov" else "reward-aware", self.rules(witness))
        earned = returns(self.model, policy)
        require(earned.variance == 0, "the policy's variance is not 0")
        return {"policy": policy, "mean": earned.mean, "variance": earned.variance}


@dataclass(frozen=True)
class Feasible(Question):
    """Does a deterministic Markov policy keep each expected total cost within its budget?

    A constraint is ((state, action, cost), ...) and a budget. Costs are discounted like rewards.
    """

    model: Episodic
    constraints: tuple[tuple[tuple[tuple[int, int, Fraction], ...], Fraction], ...]

    kind, answer_name = "constrained-mdp", "feasible"

    def __post_init__(self) -> None:
        model, constraints = Episodic.read(self.model), []
        for row in rows(self.constraints, "the constraints"):
            entries, budget = rows(row, "a constraint", 2)
            costs = []
            for entry in rows(entries, "a constraint's costs"):
                state, action, cost = rows(entry, "a (state, action, cost)", 3)
                state = integer(state, "a cost's state", 0, len(model.actions) - 1)
                action = integer(action, "a cost's action", 0, len(model.actions[state]) - 1)
                costs.append((state, action, exact(cost, "a cost")))
            constraints.append((tuple(costs), exact(budget, "a budget")))
        vars(self).update(model=model, constraints=tuple(constraints))

    @cached_property
    def _layers(self) -> list[list[int]]:
        """The states that some policy reaches at each time."""
        layers, states, work = [], [self.model.start], 0
        for _ in range(self.model.horizon):
            layers.append(states)
            following = [after for s in states for action in self.model.actions[s] for _, after, _ in action]
            states, work = sorted(set(following)), work + len(following)
            if work > MAX_ENCODING:
                raise LimitError(f"the reachable states are past the limit of {MAX_ENCODING:,} transitions")
        return layers

    @cached_property
    def points(self) -> Points:
        points: Points = {}
        for time, states in enumerate(self._layers):
            for state in states:
                _numbered(points, (time, state), len(self.model.actions[state]))
        return points

    @property
    def choices(self) -> int:
        return _count(self.points)

    @property
    def size(self) -> int:
        numbers = (x for costs, budget in self.constraints for x in (budget, *(cost for *_, cost in costs)))
        return _model_size(self.model) + sum(map(bits, numbers))

    @property
    def sought(self) -> str:
        return "deterministic Markov policy within every budget"

    def __str__(self) -> str:
        return f"{self.model} with {len(self.constraints):,} constraint(s)"

    def fault(self, chosen: Chosen) -> str | None:
        visits: dict[tuple[int, int], Fraction] = defaultdict(Fraction)
        layer = {self.model.start: Fraction(1)}
        for time in range(self.model.horizon):
            following: dict[int, Fraction] = defaultdict(Fraction)
            for state, mass in layer.items():
                played = _played(self.points.get((time, state)), chosen)
                if len(played) != 1:
                    return f"the policy has {len(played)} actions at time {time} in state {state}"
                visits[state, played[0]] += mass
                discounted = mass * self.model.discount
                for p, after, _ in self.model.actions[state][played[0]]:
                    following[after] += discounted * p
            layer = following
        for number, (costs, budget) in enumerate(self.constraints, 1):
            spent = sum(cost * visits[s, a] for s, a, cost in costs if (s, a) in visits)
            if spent > budget:
                return f"constraint {number} costs {brief(spent)}, over its budget of {brief(budget)}"
        return None

    def clauses(self) -> list[Clause]:
        return [*map(list, self.points.values()), *_one_action_each(self.points, self.choices)]

    def overspends(self, constraint: int, chosen: Chosen) -> bool:
        """Whether every policy that makes these choices breaks the constraint, by backward induction."""
        entries, budget = self.constraints[constraint]
        costs: dict[tuple[int, int], Fraction] = defaultdict(Fraction)
        for state, action, cost in entries:
            costs[state, action] += cost
        least: dict[int, Any] = {}
        for time in reversed(range(self.model.horizon)):
            later, least = least, {}
            for state in self._layers[time]:
                offered = self.model.actions[state]
                allowed = _played(self.points.get((time, state)), chosen) or range(len(offered))
                least[state] = min(
                    costs.get((state, a), 0)
                    + sum(self.model.discount * p * later[s] for p, s, _ in offered[a] if later.get(s))
                    for a in allowed
                )
        return bool(least.get(self.model.start, 0) > budget)

    def cut(self, reason: Any) -> Clause:
        """The reason is the position of a constraint, then choices that cannot all be made within it."""
        require(whole_numbers(reason) and reason, "a cut must be a list of whole numbers")
        constraint, *chosen = reason
        require(0 <= constraint < len(self.constraints), "a cut names no constraint")
        require(all(0 < choice <= self.choices for choice in chosen), "a cut names no choice")
        require(self.overspends(constraint, set(chosen)), "a cut's choices can stay within the budget")
        return [-choice for choice in chosen]

    def rules(self, chosen: Chosen) -> dict[tuple[Any, ...], Any]:
        """The candidate as the rules of a `Policy`."""
        return {point: a for point, options in self.points.items() for a in _played(options, chosen)}

    def facts(self, witness: Chosen) -> dict[str, Any]:
        return {"policy": Policy("markov", self.rules(witness))}
