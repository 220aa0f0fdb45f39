"""Choosing a method for each class of policy, and gathering its evidence."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

from flint import fmpq

from verify.kernel.errors import LimitError
from verify.kernel.numbers import brief, fraction
from verify.kernel.variance.exhaustive import decisions, forced_totals, history_tables, markov_box
from verify.kernel.variance.policy import Policy
from verify.kernel.variance.polylines import Polyline, lower_hull
from verify.variance.aware import Graph
from verify.variance.boxes import BoxCase, Corners
from verify.variance.branches import Branch
from verify.variance.cases import Clock, refine, refine_hull
from verify.variance.goals import Goal, Least, Staircase, Witness
from verify.variance.layout import Layout
from verify.variance.listed import Histories, sure_policy
from verify.variance.markov import Climber
from verify.variance.unfolded import Unfolded

# An optimal randomized Markov policy may be irrational, so that search stops once its bounds are this close.
RTOL = fmpq(1, 10**9)

_SAMPLES = 16
_POINTS_WHEN_BOUNDED = 32
_STEPS_PER_SECOND = 1_000_000
_LARGEST_LP = 5_000

_HARDNESS = {
    ("markov", False): "The problem is NP-hard for deterministic Markov policies",
    (
        "markov",
        True,
    ): "For randomized Markov policies the problem is not convex, and its answer can be irrational",
    ("reward-aware", False): "The problem is NP-hard for deterministic reward-aware policies",
    ("history", False): "The problem is NP-hard for deterministic history-dependent policies",
}

T = TypeVar("T")


class Search:
    """`cover()` is evidence for the goals pursued so far. `obstacles` says why it may fall short of them."""

    def __init__(self, layout: Layout, sees: str, randomized: bool, clock: Clock) -> None:
        self.layout, self.sees, self.randomized, self.clock = layout, sees, randomized, clock
        self.cover: Callable[[], dict[str, Any]] = lambda: {"method": "means"}
        self.polylines: Callable[[], list[Polyline]] = lambda: [layout.span]
        self.obstacles: list[str] = []
        self._box_root: BoxCase | None = None
        self._aware: Branch | None = None
        self._tree: Branch | None = None

    def decide(self, goal: Least) -> dict[str, Any] | None:
        """Evidence for or against a policy within the goal's bounds, if there is any."""
        if (goal.cap is not None and goal.cap < 0) or (goal.cap == 0 and self._force(goal)):
            return {}
        if goal.cap == 0 and self.sees == "markov" and not self._corners and (proof := self._solve_sat(goal)):
            return proof
        self.pursue(goal, self.clock)
        if goal.met and goal.best:
            return {"policy": goal.best.build()}
        return None if any(map(goal.gap, self.polylines())) else {"cover": self.cover()}

    def minimize(self, goal: Least) -> None:
        if self.sees != "markov":
            self._force(goal)
        self.pursue(goal, self.clock)

    def reason(self) -> str:
        """Why the bounds did not meet."""
        hardness = _HARDNESS.get((self.sees, self.randomized), "The work grows with the number of totals")
        obstacles = [*self.obstacles, *([] if self.clock.running else ["the time ran out"])]
        return f"{hardness}{': here ' if obstacles else ''}{'; '.join(obstacles)}."

    def _solve_sat(self, goal: Least) -> dict[str, Any] | None:
        """Whether the variance can be 0 depends on no probability, so a SAT solver can settle it."""
        from verify.reductions.zero_variance import decide, zero_variance

        model, mean = self.layout.model, None if goal.mean is None else fraction(goal.mean)
        seconds = max(self.clock.left, 0.01)
        result = self._within_limits(
            lambda: decide(zero_variance(model, "markov", self.randomized, mean), seconds)
        )
        if result is None or result.certificate is None:
            return None
        if result.policy is None:
            return {"refutation": result.certificate.evidence}
        # With variance 0, any action that the policy may play is as good as its mixture.
        rules = {key: result.policy.mixture(key, model.actions[key[1]])[0][0] for key in result.policy.rules}
        return {"policy": Policy("markov", rules)}

    def _force(self, goal: Least) -> bool:
        """Offer the greatest total that can be forced. Say whether that rules out variance 0 at the mean."""
        stages = self.layout.stages
        forced = self._within_limits(partial(forced_totals, stages))
        if forced is None:
            return False
        total = max(forced[0][stages.start], default=None)
        if total is None or (goal.mean is not None and total * stages.step < goal.mean):
            return True
        if self.sees != "markov":
            point = stages.point(total * stages.mass[0], total**2 * stages.mass[0])
            goal.offer(point, partial(sure_policy, self.layout, forced, total))
        return False

    def pursue(self, goal: Goal, clock: Clock) -> None:
        if goal.met or (goal.mean is not None and not goal.gap(self.layout.span)):
            return
        if not decisions(self.layout.stages) or (self.sees == "markov" and self._corners):
            self._list_markov(goal, clock)
        elif self.sees == "history" and not self.randomized:
            self._list_histories(goal, clock)
        else:
            self._branch(goal, clock)

    def frontier(self) -> list[Policy]:
        seconds = self.clock.left
        if self.sees == "markov" and self.randomized and self._corners:
            self.pursue(Least(None), self.clock)
            if curve := self._corners.curve():
                return curve
        if not self.randomized and (self._listing() or self._branching()):
            self.pursue(stairs := Staircase(), self.clock)
            finished, witnesses = self.clock.running or self._listing(), stairs.steps
        elif self.randomized and self.sees != "markov" and (root := self._exact_root()):
            self.pursue(safest := Least(None), self.clock)
            finished = safest.best is not None and root.trace(safest.best.point[0], self.clock)
            witnesses = [Witness(probe.point, root.builder(probe)) for probe in root.efficient()]
        else:
            finished, witnesses = True, self._sample()
        # Building and checking a policy costs far more than finding its point.
        size = self.layout.stages.size if self._listing() or not self._root else self._root.graph.totals.size
        affordable = max(_SAMPLES + 1, int(max(seconds, 1) * _STEPS_PER_SECOND / max(size, 1)))
        if len(witnesses) > affordable:
            self.obstacles.append(f"the {len(witnesses):,} points found are too many for the time limit")
        if len(witnesses) > affordable or not finished:
            witnesses = _spread(witnesses, min(affordable, _POINTS_WHEN_BOUNDED))
        return [witness.build() for witness in witnesses]

    def _sample(self) -> list[Witness]:
        """The best policy found at each of some evenly spaced means."""
        goals = [Least(None)]
        self.pursue(goals[0], self.clock.share(_SAMPLES))
        high = self.layout.span[-1][0]
        low = goals[0].best.point[0] if goals[0].best else high
        for step in range(1, _SAMPLES + 1) if low < high else ():
            goals.append(Least(low + (high - low) * step / _SAMPLES))
            self.pursue(goals[-1], self.clock.share(_SAMPLES + 1 - step))
        stairs = Staircase()
        for goal in goals:
            if goal.best:
                stairs.offer(goal.best.point, goal.best.build)
        return stairs.steps

    def _list_markov(self, goal: Goal, clock: Clock) -> None:
        corners = self._corners
        if corners is None:
            self._branch(goal, clock)
        elif self.sees == "markov" and self.randomized:
            root = self._box_root = self._box_root or BoxCase(corners, corners.box)
            root.offer(corners.box, goal)
            refine(root, goal, clock, RTOL)
            self.cover = lambda: {"method": "boxes", "tree": root.tree()}
            self.polylines = lambda: [leaf.polyline for leaf in root.leaves()]
        else:
            corners.offer(goal)
            self._listed()

    def _listed(self) -> None:
        """Every policy has been offered, so no room is left."""
        self.cover, self.polylines = lambda: {"method": "enumeration"}, list

    def _list_histories(self, goal: Goal, clock: Clock) -> None:
        """The convex bound is often attained, and costs much less than the list."""
        if isinstance(goal, Least) and self._exact_root():
            self._branch(goal, clock)
            if goal.met or not (self._root and goal.gap(self._root.polyline)):
                return
        if self._histories:
            self._histories.offer(goal)
            self._listed()
            return
        self._branch(goal, clock)
        if root := self._exact_root():
            # Reward-aware policies are fewer, so good ones turn up sooner, but they prove no bound.
            self._aware = self._aware or Branch(root.graph, "reward-aware", False, lines=tuple(root.lines))
            refine(self._aware, goal, clock.share(4 if self._unfolded else 1))
        if root and self._unfolded:
            self._tree = self._tree or Branch(self._unfolded, "reward-aware", False, lines=tuple(root.lines))
            self._adopt(self._tree, goal)
            refine(self._tree, goal, clock)

    def _adopt(self, root: Branch, goal: Goal) -> None:
        grid = None if root.graph.grid is None else fraction(root.graph.grid)
        self.cover = lambda: {"method": "branches", "grid": grid, "tree": root.tree()}
        self.polylines = partial(_polylines, root, self.randomized)
        root.offer(goal)

    def _branch(self, goal: Goal, clock: Clock) -> None:
        if self.sees == "markov" or not self._exact_root():
            self._climber.offer(goal, self.randomized, clock.share(2))
        if goal.met or (root := self._root) is None:
            return
        rounded = root.graph.grid is not None
        self._adopt(root, goal)
        if self.sees == "markov" and self.randomized and goal.mean is not None:
            refine_hull(root, goal, clock)
            return
        if self.randomized and isinstance(goal, Least) and not rounded:
            self._solve_lp(root, goal)
        refine(root, goal, clock)
        remembers = self.sees == "history" or (self.sees == "reward-aware" and self.randomized)
        if rounded and remembers and not goal.met and goal.gap(root.polyline):
            self._within_limits(partial(root.offer_rounded, goal))

    def _solve_lp(self, root: Branch, goal: Least) -> None:
        """Where a bound on the mean cuts through the polygon, the occupancy LP proposes the slope there."""
        inside = goal.mean is not None and root.hull[0][0] < goal.mean < root.hull[-1][0]
        if inside and not goal.met and root.graph.totals.size <= _LARGEST_LP:
            from verify.variance.occupancy import price_of_mean

            if (price := price_of_mean(root.graph, goal.mean)) is not None:
                root.add(price)
                root.offer(goal)

    def _listing(self) -> bool:
        """Whether the class's deterministic policies can all be listed."""
        if self.sees == "history":
            return not self.randomized and self._histories is not None
        return self.sees == "markov" and self._corners is not None

    def _branching(self) -> bool:
        """Whether branching would settle every question about the deterministic class, given time."""
        return bool(self._exact_root() and (self.sees != "history" or self._unfolded))

    def _exact_root(self) -> Branch | None:
        return self._root if self._root and self._root.graph.grid is None else None

    def _within_limits(self, build: Callable[[], T]) -> T | None:
        try:
            return build()
        except LimitError as error:
            if str(error) not in self.obstacles:
                self.obstacles.append(str(error))
            return None

    @cached_property
    def _corners(self) -> Corners | None:
        return self._within_limits(lambda: Corners(self.layout, markov_box(self.layout.stages)))

    @cached_property
    def _histories(self) -> Histories | None:
        return self._within_limits(lambda: Histories(self.layout, history_tables(self.layout.stages)))

    @cached_property
    def _root(self) -> Branch | None:
        graph = self._within_limits(partial(Graph.exact, self.layout))
        graph = graph or self._within_limits(partial(Graph.rounded, self.layout))
        if graph is not None and graph.grid is not None:
            self.obstacles.append(f"totals were rounded to multiples of {brief(fraction(graph.grid))}")
        return None if graph is None else Branch(graph, self.sees, self.randomized)

    @cached_property
    def _unfolded(self) -> Unfolded | None:
        return self._within_limits(partial(Unfolded, self.layout))

    @cached_property
    def _climber(self) -> Climber:
        return Climber(self.layout, self.clock.share(4))


def _polylines(root: Branch, randomized: bool) -> list[Polyline]:
    polylines = [leaf.polyline for leaf in root.leaves()]
    return [lower_hull(point for polyline in polylines for point in polyline)] if randomized else polylines


def _spread(entries: Sequence[T], count: int) -> list[T]:
    """At most `count` entries, evenly spaced, with the first and the last among them."""
    return [entries[i] for i in sorted({k * (len(entries) - 1) // (count - 1) for k in range(count)})]
