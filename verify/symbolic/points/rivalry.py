"""Searches for points, run in the pauses of a proof search, so that a quick proof pays nothing for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from verify.symbolic.points.searching import QUICK, THOROUGH, Search
from verify.symbolic.search.context import Deadline

_SHARE = 0.3  # of the time limit, which the searches may take on top of it
_QUICK_SECONDS = 0.5
_LATE_PACE = 0.2  # seconds for the searches, for each second of proof search after the first


@dataclass(frozen=True)
class Pace:
    """After the proof's `head_start` come the quick attempts. The others get `early` of its first second."""

    head_start: float
    early: float

    def due(self, elapsed: float) -> float:
        return self.early * (min(elapsed, 1) - self.head_start) + _LATE_PACE * max(elapsed - 1, 0)


EAGER = Pace(0.25, 0.5)  # for a statement that comes with no proof
PATIENT = Pace(0.6, 0)  # for a step, which is far more often right


class Rivals:
    """`searches` is called when they are first needed. Any point that they find rules a proof out."""

    def __init__(
        self, searches: Callable[[], Sequence[Search[Any] | None]], seconds: float, pace: Pace = PATIENT
    ) -> None:
        self._make, self.seconds, self._pace = searches, seconds, pace
        self.has_won, self._spent = False, 0.0
        self._for_quick: float | None = None

    @cached_property
    def searches(self) -> Sequence[Search[Any]]:
        return [search for search in self._make() if search is not None]

    def deadline(self) -> Deadline:
        """The proof search's. It passes early once a point is found."""
        start = Deadline.after(0).at
        return _Shared(start + self.seconds, start, self)

    def keep_up(self, elapsed: float) -> None:
        """Make the attempts that are due after this many seconds of proof search."""
        if elapsed > self._pace.head_start:
            if self._for_quick is None:
                self._run(QUICK, _QUICK_SECONDS)
                self._for_quick = self._spent
            self._run(THOROUGH, self._for_quick + self._pace.due(elapsed))

    def run(self) -> None:
        """Use up the searches' share."""
        self._run(THOROUGH, self.seconds)

    def _run(self, stage: int, until: float) -> None:
        share = _SHARE * self.seconds
        while self._spent < min(until, share) and not self.has_won:
            with Deadline.paused():
                deadline = Deadline.after(share - self._spent)
                if (search := self._next(stage)) is None:
                    return
                search.advance(deadline)
                self.has_won, self._spent = search.found is not None, share - deadline.left

    def _next(self, stage: int) -> Search[Any] | None:
        """The search at the earliest stage. Within a stage, the first gets three turns in four."""
        turns = [
            (x.stage, x.attempts * (1 + 2 * n), n)
            for n, x in enumerate(self.searches)
            if x.stage is not None and x.stage <= stage
        ]
        return self.searches[min(turns)[2]] if turns else None


@dataclass(frozen=True)
class _Shared(Deadline):
    start: float
    rivals: Rivals

    @property
    def left(self) -> float:
        if (left := super().left) > 0:
            self.rivals.keep_up(self.at - left - self.start)
        return -1.0 if self.rivals.has_won else left
