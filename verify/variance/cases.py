"""Best-first refinement of a tree of cases, each of which holds some of the policies."""

import heapq
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from flint import fmpq

from verify.kernel.variance.polylines import Point, Polyline, lower_hull, slope
from verify.variance.goals import ZERO, Goal


class Clock:
    """A deadline in CPU time, so that a busy machine gives the same answers."""

    def __init__(self, seconds: float, report: Callable[[str], None]) -> None:
        self.deadline, self.report = time.process_time() + seconds, report

    @property
    def left(self) -> float:
        return self.deadline - time.process_time()

    @property
    def running(self) -> bool:
        return self.left > 0

    def share(self, parts: int) -> "Clock":
        """A clock for the first of several equal parts of the time that is left."""
        return Clock(self.left / parts, self.report)


class Case(ABC):
    """`polyline` holds the case's policies. Once it is split, its `children` hold them between them."""

    polyline: Polyline
    split: Any = None
    children: tuple["Case", ...] = ()

    @abstractmethod
    def improve(self, point: Point, goal: Goal) -> tuple["Case", ...]:
        """Lift the polyline off this point, or split. Return the cases to go on with, if either helps."""

    def proof(self) -> dict[str, Any]:
        """What the kernel needs in order to rebuild the polyline."""
        return {}

    def preorder(self) -> Iterator["Case"]:
        pending: list[Case] = [self]
        while pending:
            yield (case := pending.pop())
            pending += reversed(case.children)

    def leaves(self) -> list["Case"]:
        return [case for case in self.preorder() if not case.children]

    def tree(self) -> list[dict[str, Any]]:
        return [{"split": case.split} if case.children else case.proof() for case in self.preorder()]


def refine(root: Case, goal: Goal, clock: Clock, rtol: fmpq = ZERO) -> None:
    """Work on the widest gap until none is left. Among equals the newest goes first, which dives."""
    heap: list[tuple[Any, int, Case]] = []
    order = count(step=-1)
    fresh = tuple(root.leaves())
    while not goal.met and clock.running:
        for case in fresh:
            if gap := goal.gap(case.polyline, rtol):
                heapq.heappush(heap, (gap[0], next(order), case))
        if not heap:
            return
        clock.report(f"{len(heap):,} open case(s)")
        case = heapq.heappop(heap)[-1]
        gap = goal.gap(case.polyline, rtol)
        fresh = case.improve(gap[1], goal) if gap else ()
        if gap and not fresh and (moved := goal.gap(case.polyline)) and moved[1] != gap[1]:
            fresh = (case,)  # A policy that was offered closed that gap, and the case has another.


def refine_hull(root: Case, goal: Goal, clock: Clock) -> None:
    """The same for a randomized class, which only the convex hull of all the leaves is known to hold."""
    while not goal.met and clock.running:
        leaves = root.leaves()
        clock.report(f"{len(leaves):,} case(s)")
        hull = lower_hull(point for leaf in leaves for point in leaf.polyline)
        gap = goal.gap(hull)
        if gap is None:
            return
        mean = gap[1][0]
        below, over = ([p for p in hull if p[0] <= mean][-1], next(p for p in hull if p[0] >= mean))
        owners = [(leaf, end) for leaf in leaves for end in (below, over) if end in leaf.polyline]
        if not any(leaf.improve(end, goal) for leaf, end in owners):
            return
        # Only those leaves hold up the hull, but taking a share of the next lowest saves rebuilding it.
        tilt = 2 * mean if below == over else slope(below, over)
        depths = [(*min((q - tilt * j, (j, q)) for j, q in leaf.polyline), leaf) for leaf in leaves]
        for _, point, leaf in heapq.nsmallest(len(leaves) // 8, depths, key=lambda entry: entry[0]):
            if clock.running and not leaf.children:
                leaf.improve(point, goal)
