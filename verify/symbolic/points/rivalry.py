"""Searches for points, run in the pauses of a proof search, so that a quick proof pays nothing for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from verify.symbolic.points.searching import QUICK, THOROUGH, Search
from verify.symbolic.search.context import Deadline

SHARE = 0.4  # of the time limit, which the searches may take on top of it
_HEAD_START = 0.15  # seconds for the proof, before the quick attempts
_SECOND_START, _EARLY, _LATE = (
    0.3,
    0.8,
    0.25,
)  # then for the others, and their pace in the first second and later


class Rivals:
    """`searches` is called when they are first needed. Any point that they find rules a proof out."""

    def __init__(self, searches: Callable[[], Sequence[Search[Any] | None]], seconds: float) -> None:
        self._make, self.seconds = searches, seconds
        self.spent, self._for_quick, self.has_won = 0.0, 0.0, False

    @cached_property
    def searches(self) -> Sequence[Search[Any]]:
        return [search for search in self._make() if search is not None]

    def deadline(self) -> Deadline:
        """The proof search's. It passes early once a point is found."""
        return _Shared(Deadline.after(self.seconds).at, self)

    def keep_up(self, elapsed: float) -> None:
        """Make the attempts that are due after this many seconds of proof search."""
        if elapsed > _HEAD_START and not self._for_quick:
            self.run(QUICK, SHARE / 4)
            self._for_quick = self.spent or 1e-9
        due = _EARLY * (min(elapsed, 1) - _SECOND_START) + _LATE * max(elapsed - 1, 0)
        while self._for_quick and self.spent - self._for_quick < due and self._advance(THOROUGH):
            pass

    def run(self, stage: int = THOROUGH, share: float = SHARE) -> None:
        while self.spent < share * self.seconds and self._advance(stage):
            pass

    def _advance(self, stage: int) -> bool:
        """One attempt, of the search that is at the earliest stage. False if there is none."""
        if self.has_won or (left := SHARE * self.seconds - self.spent) <= 0:
            return False
        with Deadline.paused():
            deadline = Deadline.after(left)
            waiting = [x for x in self.searches if x.stage is not None and x.stage <= stage]
            if (
                search := min(
                    waiting, key=lambda x: (x.stage, x.attempts * (1 + 2 * waiting.index(x))), default=None
                )
            ) is not None:
                search.advance(deadline)
                self.has_won = search.found is not None
            self.spent += left - deadline.left if search or stage < THOROUGH else left
        return search is not None


@dataclass(frozen=True)
class _Shared(Deadline):
    rivals: Rivals

    @property
    def left(self) -> float:
        if (elapsed := self.rivals.seconds - (left := super().left)) > _HEAD_START and left > 0:
            self.rivals.keep_up(elapsed)
        return -1.0 if self.rivals.has_won else left
