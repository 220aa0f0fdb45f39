"""Whether a finite-horizon MDP has a policy whose return is certain."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.kernel.errors import LimitError, require
from verify.kernel.numbers import brief, exact
from verify.kernel.reduction.points import Options, Points, PolicyQuestion, played
from verify.kernel.reduction.question import MAX_ENCODING, Chosen, at_most_one, bits, narrowed
from verify.kernel.reduction.rup import Clause
from verify.kernel.variance.episodes import Episodes
from verify.kernel.variance.policy import Policy, class_name, require_class, returns


@dataclass(frozen=True)
class Unrolled:
    """Each (time, state, total) that some policy reaches. At the horizon only the total is kept.

    `nodes[k]` has the time, the state, the choices there, and for each action the nodes that may follow.
    `totals` maps the numbers of the final nodes, which come after the others, to their returns.
    """

    points: Points
    nodes: list[tuple[int, int, Options | None, list[list[int]]]]
    totals: dict[int, Fraction]


def _unroll(episodes: Episodes, markov: bool) -> Unrolled:
    points = Points()
    nodes: list[tuple[int, int, Options | None, list[list[int]]]] = []
    layer: dict[tuple[int, Fraction | int], int] = {(episodes.start, 0): 0}
    work = 0
    for time in range(episodes.horizon):
        weight, last = narrowed(episodes.discount**time), time + 1 == episodes.horizon
        first = len(nodes) + len(layer)
        following: dict[tuple[int, Fraction | int], int] = {}
        for state, total in layer:
            offered, successors = episodes.actions[state], []
            for action in offered:
                keys = [(0 if last else after, total + weight * narrowed(r)) for _, after, r in action]
                successors.append([following.setdefault(key, first + len(following)) for key in keys])
                work += (len(keys) or 1) * (1 + bits(total) // 256)
            if work > MAX_ENCODING:
                raise LimitError(f"the reachable totals are past the limit of {MAX_ENCODING:,} transitions")
            point = (time, state) if markov else (time, state, total)
            nodes.append((time, state, points.numbered(point, offered), successors))
        layer = following
    return Unrolled(points, nodes, {node: Fraction(total) for (_, total), node in layer.items()})


@dataclass(frozen=True)
class ZeroVariance(PolicyQuestion):
    """Does a policy of the class have variance 0, and a mean of at least `mean` if that is given?

    The variance is 0 when only one total has positive probability, which depends only on the actions that
    the policy may play. So a randomized candidate is several actions at a point, played at even odds.
    """

    policies: str
    randomized: bool
    mean: Fraction | None

    kind, answer_name = "zero-variance", "zero_variance"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_class(self.policies, self.randomized)
        vars(self).update(mean=None if self.mean is None else exact(self.mean, "the mean"))

    @cached_property
    def _unrolled(self) -> Unrolled:
        return _unroll(self.episodes, self.policies == "markov")

    @property
    def points(self) -> Points:
        return self._unrolled.points

    @property
    def size(self) -> int:
        return self.model_size + (0 if self.mean is None else bits(self.mean))

    @property
    def sought(self) -> str:
        mean = "" if self.mean is None else f"mean >= {brief(self.mean)} and "
        return f"{class_name(self.policies, self.randomized)} policy with {mean}variance 0"

    def __str__(self) -> str:
        outcomes = [outcome for offered in self.episodes.actions for action in offered for outcome in action]
        chances, rewards = (sorted({outcome[part] for outcome in outcomes}) for part in (0, 2))
        if max(len(chances), len(rewards)) > 3:
            return str(self.episodes)
        listed = (", ".join(map(brief, values)) for values in (rewards, chances))
        return "{} with rewards in {{{}}} and probabilities in {{{}}}".format(self.episodes, *listed)

    def fault(self, chosen: Chosen) -> str | None:
        reached = {0}
        for node, (time, state, options, successors) in enumerate(self._unrolled.nodes):
            if node in reached:
                actions = played(options, chosen)
                if not actions or (len(actions) > 1 and not self.randomized):
                    return f"the policy has {len(actions)} actions at time {time} in state {state}"
                for action in actions:
                    reached.update(successors[action])
        totals = [total for node, total in self._unrolled.totals.items() if node in reached]
        if len(totals) > 1:
            return f"the return can be {brief(min(totals))} or {brief(max(totals))}, so its variance is not 0"
        if self.mean is not None and totals[0] < self.mean:
            return f"the mean is {brief(totals[0])}"
        return None

    def clauses(self) -> list[Clause]:
        """Variable `start + k` says that node k is reached.

        A history-dependent policy satisfies the reward-aware clauses with any one of the actions that it
        may play at each point, since dropping actions reaches no new node.
        """
        graph, start = self._unrolled, self.choices + 1
        clauses: list[Clause] = [[start], *graph.points.some_action()]
        for node, (_, _, options, successors) in enumerate(graph.nodes, start):
            for action in options or [0]:
                unless = [-node] if options is None else [-node, -options[action]]
                clauses += [[*unless, start + successor] for successor in successors[action]]
        finals = [start + node for node in graph.totals]
        clauses += at_most_one(finals, finals[-1] + 1)
        if self.mean is not None:
            clauses += [[-start - node] for node, total in graph.totals.items() if total < self.mean]
        if not self.randomized:
            clauses += graph.points.one_action(finals[-1] + len(finals))
        return clauses

    def excluding(self, witness: Chosen) -> Clause:
        require(self.policies != "history", "history-dependent policies cannot be listed")
        return super().excluding(witness)

    def rules(self, chosen: Chosen) -> dict[tuple[Any, ...], Any]:
        """The candidate as the rules of a `Policy`."""
        rules: dict[tuple[Any, ...], Any] = {}
        for point, options in self.points.items():
            if actions := played(options, chosen):
                odds = (Fraction(action in actions, len(actions)) for action in range(max(options) + 1))
                rules[point] = tuple(odds) if self.randomized else actions[0]
        return rules

    def facts(self, witness: Chosen) -> dict[str, Any]:
        policy = Policy("markov" if self.policies == "markov" else "reward-aware", self.rules(witness))
        earned = returns(self.episodes, policy)
        require(earned.variance == 0, "the policy's variance is not 0")
        return {"policy": policy, "mean": earned.mean, "variance": earned.variance}
