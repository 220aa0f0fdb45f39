"""From evidence to a cover: polylines that hold (E W, E W^2) for every policy in a class."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from verify.kernel.certificate import Fields
from verify.kernel.errors import require
from verify.kernel.numbers import exact, integer, rational
from verify.kernel.variance.budget import Budget
from verify.kernel.variance.episodes import Episodes
from verify.kernel.variance.exhaustive import Box, history_tables, markov_box
from verify.kernel.variance.polylines import Polyline, lower_hull
from verify.kernel.variance.stages import Stages
from verify.kernel.variance.totals import Restriction, Totals

MAX_STEPS = 2_000_000_000

Case = TypeVar("Case")


def cover(episodes: Episodes, sees: str, randomized: bool, evidence: Fields) -> list[Polyline]:
    method = evidence["method"]
    if method == "means":
        return [Stages(episodes).span()]
    if method == "boxes":
        require(sees == "markov", "boxes hold only Markov policies")
        return _boxes(Stages(episodes), evidence["tree"])
    if method == "branches":
        polylines = _branches(episodes, sees, evidence)
    else:
        require(method == "enumeration", "the method of the cover is unknown")
        stages = Stages(episodes)
        table = markov_box(stages).table() if sees == "markov" else history_tables(stages)[0][episodes.start]
        polylines = [[stages.point(*sums)] for sums in table.items()]
    # In each class, a randomized policy earns what some lottery over deterministic ones does.
    return [lower_hull(point for polyline in polylines for point in polyline)] if randomized else polylines


def _leaves(tree: Any, root: Case, split: Callable[[Case, Any], list[Case]]) -> Iterator[tuple[Case, Fields]]:
    """Walk a tree that is listed in preorder. The kernel makes the cases, so none can be left out."""
    pending = [root]
    for entry in tree:
        require(pending, "the tree has too many entries")
        case = pending.pop()
        if "split" in entry:
            pending += reversed(split(case, entry["split"]))
        else:
            yield case, entry
    require(not pending, "the tree leaves a case out")


def _boxes(stages: Stages, tree: Any) -> list[Polyline]:
    budget = Budget("checking the boxes", MAX_STEPS)

    def split(box: Box, cut: Any) -> list[Box]:
        axis = integer(cut[0], "an axis", 0, box.sums.ndim - 2)
        a, b = (integer(corner, "a corner", 0, box.sums.shape[axis + 1] - 1) for corner in cut[1:])
        require(box.divisible, "the boxes are cut too finely")
        budget.spend(10 * box.sums.size * stages.length)
        return [box.half(axis, a, b), box.half(axis, b, a)]

    return [box.polyline(stages) for box, _ in _leaves(tree, markov_box(stages), split)]


def _branches(episodes: Episodes, sees: str, evidence: Fields) -> list[Polyline]:
    grid = None if evidence["grid"] is None else rational(exact(evidence["grid"]))
    require(grid is None or grid > 0, "the grid must be positive")
    require(grid is None or sees == "markov" or len(evidence["tree"]) == 1, "a rounded total cannot be seen")
    stages = Stages(episodes, grid)
    if sees == "history" and len(evidence["tree"]) > 1:
        stages = stages.unfolded()
    totals, budget = Totals(stages), Budget("checking the branches", MAX_STEPS)

    def split(case: tuple[Restriction, ...], place: Any) -> list[tuple[Restriction, ...]]:
        """A deterministic policy of the class plays one and the same action wherever it sees `place`."""
        time, state = integer(place[0], "a time", 0, episodes.horizon - 1), integer(place[1], "a state")
        total = None
        if sees != "markov":
            steps = rational(exact(place[2])) / stages.step
            require(steps.q == 1, "no policy reaches that total")
            total = int(steps.p)
        nodes = totals.nodes(time, state, total)
        budget.spend(100 * len(case))
        return [(*case, (time, nodes, position)) for position in range(len(stages.layers[time][state]))]

    polylines = []
    root: tuple[Restriction, ...] = ()
    for case, leaf in _leaves(evidence["tree"], root, split):
        slopes = [rational(exact(slope)) for slope in leaf["slopes"]]
        budget.spend((2 + len(slopes)) * (totals.size + 100 * episodes.horizon))
        polylines.append(totals.polyline(slopes, case))
    return polylines
