"""Feasibility of a constrained MDP over deterministic Markov policies."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.kernel.arrays import listed
from verify.kernel.errors import LimitError, require
from verify.kernel.numbers import brief, exact, integer
from verify.kernel.reduction.points import Points, PolicyQuestion, played
from verify.kernel.reduction.question import MAX_ENCODING, Chosen, bits, narrowed
from verify.kernel.reduction.rup import Clause, whole_numbers
from verify.kernel.variance.policy import Policy

Visits = dict[tuple[int, int | None], Fraction | int]


@dataclass(frozen=True)
class Feasible(PolicyQuestion):
    """Does a deterministic Markov policy keep each expected total cost within its budget?

    A constraint is ((state, action, cost), ...) and a budget. Costs are discounted like rewards.
    """

    constraints: tuple[tuple[tuple[tuple[int, int, Fraction], ...], Fraction], ...]

    kind, answer_name = "constrained-mdp", "feasible"
    sought = "deterministic Markov policy within every budget"

    def __post_init__(self) -> None:
        super().__post_init__()
        table, constraints = self.model.table, []
        for row in listed(self.constraints, "the constraints"):
            entries, budget = listed(row, "a constraint", 2)
            costs = []
            for entry in listed(entries, "a constraint's costs"):
                state, action, cost = listed(entry, "a (state, action, cost)", 3)
                state = integer(state, "a cost's state", 0, len(table) - 1)
                action = integer(action, "a cost's action", 0, len(table[state]) - 1)
                costs.append((state, action, exact(cost, "a cost")))
            constraints.append((tuple(costs), exact(budget, "a budget")))
        vars(self).update(constraints=tuple(constraints))

    @cached_property
    def _layers(self) -> list[dict[int, list[tuple[int, int, Fraction | int]]]]:
        """The states that some policy reaches at each time, with each way in: state, action, discount * p."""
        layers, work = [{self.model.start: list[Any]()}], 0
        for _ in range(self.horizon - 1):
            following = defaultdict(list)
            for state in layers[-1]:
                for action, outcomes in enumerate(self.model.table[state]):
                    for p, after, _ in outcomes:
                        following[after].append((state, action, narrowed(self.discount * p)))
                    work += len(outcomes) or 1
            if work > MAX_ENCODING:
                raise LimitError(f"the reachable states are past the limit of {MAX_ENCODING:,} transitions")
            layers.append(dict(sorted(following.items())))
        return layers[: self.horizon]

    @cached_property
    def points(self) -> Points:
        points = Points()
        for time, states in enumerate(self._layers):
            for state in states:
                points.numbered((time, state), self.model.table[state])
        return points

    @property
    def size(self) -> int:
        numbers = (x for costs, budget in self.constraints for x in (budget, *(cost for *_, cost in costs)))
        return self.model_size + sum(map(bits, numbers))

    def __str__(self) -> str:
        return f"{self.episodes} with {len(self.constraints):,} constraint(s)"

    def fault(self, chosen: Chosen) -> str | None:
        for (time, state), options in self.points.items():
            if len(actions := played(options, chosen)) > 1:
                return f"the policy has {len(actions)} actions at time {time} in state {state}"
        visits = self.visits(chosen)
        for state in (state for state, action in visits if action is None):
            return f"the policy reaches state {state} and has no action there"
        for position, spent in self.excesses(visits):
            budget = brief(self.constraints[position][1])
            return f"constraint {position + 1} costs {brief(spent)}, over its budget of {budget}"
        return None

    def visits(self, chosen: Chosen) -> Visits:
        """The expected discounted number of plays of each (state, action). No rule is the action None."""
        visits: Visits = defaultdict(int)
        flows: Visits = {}
        for time, layer in enumerate(self._layers):
            earlier, flows = flows, {}
            for state, ways in layer.items():
                inflows = [earlier[s, a] * p for s, a, p in ways if (s, a) in earlier] if time else [1]
                if inflows:
                    key = state, next(iter(played(self.points.get((time, state)), chosen)), None)
                    flows[key] = sum(inflows)
                    visits[key] += flows[key]
        return visits

    def excesses(self, visits: Visits) -> Iterator[tuple[int, Fraction | int]]:
        """The position and the cost of each constraint that is over its budget."""
        for position, (costs, budget) in enumerate(self.constraints):
            spent = sum(cost * visits[s, a] for s, a, cost in costs if (s, a) in visits)
            if spent > budget:
                yield position, spent

    def clauses(self) -> list[Clause]:
        return [*self.points.some_action(), *self.points.one_action(self.choices)]

    def overspends(self, constraint: int, chosen: Chosen) -> bool:
        """Whether every policy that makes these choices breaks the constraint.

        Backward induction finds the least cost to go, which is 0 for whatever has no entry.
        """
        costs, budget = self.constraints[constraint]
        ahead: list[tuple[int, int, Any]] = []
        least: dict[int, Any] = {}
        for time, layer in reversed(list(enumerate(self._layers))):
            values: dict[int, dict[int, Any]] = defaultdict(lambda: defaultdict(int))
            for state, action, cost in (*costs, *ahead):
                if state in layer:
                    values[state][action] += narrowed(cost)
            least = {}
            for state, value in values.items():
                options = self.points.get((time, state))
                least[state] = min(value[a] for a in played(options, chosen) or options or ())
            ahead = [(s, a, p * cost) for state, cost in least.items() if cost for s, a, p in layer[state]]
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
        return {point: a for point, options in self.points.items() for a in played(options, chosen)}

    def facts(self, witness: Chosen) -> dict[str, Any]:
        return {"policy": Policy("markov", self.rules(witness))}
