"""Make a failing problem small and its numbers round.

Hypothesis shrinks the choices behind a problem. It cannot drop one state from the arrays that they led to, or
round a row so that it still sums to 1.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from verify.hunting.subject import Domain, Floats, Problem, largest, rounded

_TRIALS = 1000
_SECONDS = 30
_ENTRIES = 150  # a larger array is rounded only as a whole


def size(problem: Problem) -> int:
    return sum(x.size for x in problem.values())


def _complexity(problem: Problem) -> tuple[int, float]:
    return size(problem), sum(_length(x) for array in problem.values() for x in array.ravel().tolist())


def _length(x: float) -> float:
    """About the digits that it takes to write, so that 0 is simplest, and then 1."""
    if x == 0 or math.isinf(x):
        return 0 if x == 0 else 0.5
    digits, exponent = f"{abs(x):.15e}".split("e")
    return len(digits.rstrip("0")) + abs(int(exponent)) / 4 + (x < 0) / 2 + float(digits) / 100


class Shrinker:
    """Greedy descent: `best` is the simplest problem in the domain that is known to fail."""

    def __init__(self, domain: Domain, problem: Problem, fails: Callable[[Problem], bool]) -> None:
        self.best, self._complexity = problem, _complexity(problem)
        self._domain, self._subject, self._fails = domain, domain.subject, fails
        self._tried: set[int] = set()
        self._deadline = time.monotonic() + _SECONDS

    def run(self) -> Problem:
        before = None
        while self.best is not before:
            before = self.best
            for axes in self._subject.cuts:
                self._shorten(axes, until=len(self._tried) + _TRIALS // 8)
            for names in self._subject.scaled:
                self._adopt(_rescaled(self.best, names))
            for name in self.best:
                self._adopt({**self.best, name: x} for x in _roundings(self.best[name]))
            if size(self.best) == size(before):
                self._round_entries()
        return self.best

    def _adopt(self, edits: Iterable[Problem]) -> bool:
        """Take the first edit that is simpler and still fails."""
        for problem in (problem for edit in edits for problem in self._subject.mended(edit)):
            if len(self._tried) >= _TRIALS or time.monotonic() > self._deadline:
                break
            key = hash(tuple((x.shape, x.tobytes()) for x in problem.values()))
            if key in self._tried or (complexity := _complexity(problem)) >= self._complexity:
                continue
            if problem in self._domain:
                self._tried.add(key)
                if self._fails(problem):
                    self.best, self._complexity = problem, complexity
                    return True
        return False

    def _count(self, axes: str) -> int:
        """The length that the axes share, or 0 if they differ."""
        shapes = (zip(self._subject.axes[name], x.shape, strict=True) for name, x in self.best.items())
        lengths = {length for shape in shapes for axis, length in shape if axis in axes}
        return lengths.pop() if len(lengths) == 1 else 0

    def _shorten(self, axes: str, until: int) -> None:
        """Drop ever shorter runs of places, but leave some of the trials for rounding."""
        step = self._count(axes)
        while step:
            start = 0
            while start < (count := self._count(axes)) and len(self._tried) < until:
                keep = np.ones(count, dtype=bool)
                keep[start : start + step] = False
                if not self._adopt(self._subject.cut(self.best, axes, keep)):
                    start += step
            step //= 2

    def _round_entries(self) -> None:
        for name, array in self.best.items():
            for place in np.ndindex(array.shape) if array.size <= _ENTRIES else ():
                entry = float(self.best[name][place])
                simple = [0, 1, -1, 2, 0.5, *(float(rounded(entry, digits)) for digits in (1, 2, 3))]
                edits = (_with(self.best[name], place, x) for x in simple if _length(x) < _length(entry))
                self._adopt({**self.best, name: edit} for edit in edits)


def _with(array: Floats, place: tuple[int, ...], entry: float) -> Floats:
    array = array.copy()
    array[place] = entry
    return array


def _rescaled(problem: Problem, names: tuple[str, ...]) -> Iterator[Problem]:
    """By a power of ten, toward entries of one digit."""
    power = math.floor(math.log10(largest(problem.get(names[0], np.zeros(0))) or 1))
    for shift in dict.fromkeys([power, int(power / 2), int(np.sign(power))]):
        yield {name: rounded(x / 10.0**shift) if name in names else x for name, x in problem.items()}


def _roundings(array: Floats) -> Iterator[Floats]:
    unit = 10.0 ** math.floor(math.log10(largest(array) or 1))
    yield rounded(np.round(array / unit) * unit)
    for digits in (1, 2, 3, 4, 6, 9):
        yield rounded(array, digits)
        yield rounded(np.round(array / unit, digits) * unit)
