"""A seeded evolution strategy on a chart: first up the target's margin, and then down to simple numbers."""

from collections.abc import Callable, Iterator

import numpy as np

from verify.symbolic.points.chart import Chart
from verify.symbolic.points.floats import Array
from verify.symbolic.search.context import Deadline

_LINES, _CHILDREN = 16, 12  # independent lines of descent, and the children of each in a generation
_CLEAR = 1e-7  # a margin that is more than rounding
_PATIENCE = 5  # generations
_SIMPLE = np.array(
    [0, 0, 0, 0, 1, 1, 1, 1, -1, -1, 2, 2, 1 / 2, 1 / 2, -2, 3, 4, 10, 1 / 4, 3 / 4, 9 / 10, 1 / 10]
)
_LEVEL = np.array([0, 1, -1, 1 / 2])
_DENOMINATORS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 20, 100, 1e3, 1e4, 1e6])
_READABLE = np.array([*range(1, 13), 15, 16, 20, 25, 50, 100, 1e3, 1e4, 1e6])


class Climber:
    def __init__(self, chart: Chart, seed: int, deadline: Deadline, last: Deadline) -> None:
        self._last = last
        self.chart, self.deadline, self.random = chart, deadline, np.random.default_rng(seed)
        names = [x.detail[0] for x in chart.coordinates]
        self._variable = np.array([names.index(name) for name in names], dtype=int)  # its first coordinate
        self._extent = np.array([names.count(name) for name in names], dtype=int)
        self._batch = (len(names), _LINES * _CHILDREN)
        # Half of the lines measure a margin against the size of its sides, so that they do not shrink to 0.
        self._relative = np.repeat(np.arange(_LINES) % 2, _CHILDREN).astype(float)
        self._is_tight = np.repeat(np.arange(_LINES) % 8 < 6, _CHILDREN)

    def points(self, generations: int, *, simplify: bool = True) -> Iterator[Array]:
        """Points at which the hypotheses and the target seem to hold, simplest first."""
        start = self._fresh()
        start[:, -len(_LEVEL) :] = _LEVEL  # Many bounds are tight where all is equal.
        points, scores = self._scored(start, self._progress)
        best = np.argsort(-scores, kind="stable")[:_LINES]
        parents, scores = points[:, best], scores[best]
        for _ in range(generations if self._batch[0] else 0):
            if scores.max() > _CLEAR:
                break
            parents, scores = self._next(parents, self._varied, self._progress)
        if scores.max() <= _CLEAR:
            return
        if not simplify or not self._batch[0]:
            yield from self._simplest(parents[:, scores > _CLEAR])
        if not self._batch[0]:
            return
        self.deadline = self._last  # A point that is found is worth finishing.
        earliest = parents[:, scores > _CLEAR]
        for _ in range(_PATIENCE):  # A wide margin leaves room for rounding.
            parents, scores = self._next(parents, self._varied, self._progress)
        found = np.hstack([earliest[:, : _LINES // 2], parents[:, scores > _CLEAR]])
        yield from self._simplest(self._simplified(found[:, np.arange(_LINES) % found.shape[1]]))

    def examples(self, generations: int) -> Iterator[Array]:
        """Different simple points at which the hypotheses seem to hold, and if possible the target."""
        points, scores = self._scored(self._simple(), self._progress)
        parents = points[:, np.argsort(-scores, kind="stable")[:_LINES]]
        for _ in range(generations if (scores >= -1).sum() < _LINES and self._batch[0] else 0):
            parents, _ = self._next(parents, self._rounded, self._progress)
        late, lead = self._scored(np.repeat(parents, _CHILDREN, axis=1), self._progress)
        points, scores = np.hstack([late, points]), np.concatenate([lead, scores])
        points = points[:, np.argsort(-np.minimum(scores, _CLEAR), kind="stable")[: (scores >= -1).sum()]]
        values: Array = np.round(self.chart.unknowns_at(points), 9)
        yield from points.T[list({tuple(x): n for n, x in enumerate(values.T)}.values())]

    def _simplified(self, parents: Array) -> Array:
        best, waited = -np.inf, 0
        while waited < _PATIENCE + len(parents) // 3:
            parents, scores = self._next(parents, self._rounded, self._simplicity)
            best, waited = (scores.max(), 0) if scores.max() > best + 0.01 else (best, waited + 1)
            order = np.argsort(-scores, kind="stable")
            parents[:, order[-2:]] = parents[:, order[:2]]
        return parents

    def _simplest(self, points: Array) -> Array:
        return points.T[np.argsort(self._complexity(points), kind="stable")[:2]]

    def _scored(self, points: Array, score: Callable[[Array], Array]) -> tuple[Array, Array]:
        self.deadline.check()
        return (points := self.chart.completed(points, self._is_tight)), score(points)

    def _next(
        self, parents: Array, change: Callable[[Array], Array], score: Callable[[Array], Array]
    ) -> tuple[Array, Array]:
        """The best of each line's children. The last child is its parent again."""
        children = change(np.repeat(parents, _CHILDREN, axis=1))
        children[:, _CHILDREN - 1 :: _CHILDREN] = parents
        children, scores = self._scored(children, score)
        best = scores.reshape(_LINES, _CHILDREN).argmax(axis=1) + _CHILDREN * np.arange(_LINES)
        return children[:, best], scores[best]

    def _progress(self, points: Array) -> Array:
        """Below -1 while a hypothesis is broken, and then the target's margin."""
        broken, margin = self.chart.margins(points, self._relative)
        return np.where(broken > 0, -2 - broken, margin)

    def _simplicity(self, points: Array) -> Array:
        broken, margin = self.chart.margins(points, 0.0)
        return np.where((broken > 0) | (margin <= _CLEAR / 1e3), -np.inf, -self._complexity(points))

    def _complexity(self, points: Array) -> Array:
        """About the bits that it takes to write a point. One that is solved for will be a fraction anyway."""
        chosen = np.delete(points, self.chart.solved, axis=0)
        return (
            np.minimum(_bits(self.chart.unknowns_at(points)), 20).sum(axis=0) + _bits(chosen).sum(axis=0) / 2
        )

    def _by_variable(self) -> Array:
        """Uniform numbers that the entries of one variable share."""
        return self.random.random(self._batch)[self._variable]

    def _simple(self) -> Array:
        chart, points = self.chart, self.random.choice(_SIMPLE, self._batch)
        for _ in range(4):
            outside = (points < chart.low) | (points > chart.high)
            points = np.where(outside, self.random.choice(_SIMPLE, self._batch), points)
        return self._positions(np.where((points < chart.low) | (points > chart.high), self._grid(), points))

    def _grid(self) -> Array:
        low, high = np.floor(self.chart.low), np.ceil(self.chart.high)
        start = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high - 4, 0))
        return (
            start + np.where(np.isfinite(high), high - start, 4) * self.random.integers(1, 4, self._batch) / 4
        )

    def _positions(self, points: Array) -> Array:
        for n, x in enumerate(self.chart.coordinates):
            if (choices := self.chart.graph.choices.get(x)) is not None:
                points[n] = self.random.choice(choices, self._batch[1])
        return points

    def _fresh(self) -> Array:
        """Each variable has a scale of its own. Some entries are simple numbers, and some are all alike."""
        random, low, high = self.random, self.chart.low, self.chart.high
        spread = random.standard_normal(self._batch) * 10 ** (2 * self._by_variable() - 1)
        near = np.where(
            np.isfinite(low), low + np.abs(spread), np.where(np.isfinite(high), high - np.abs(spread), spread)
        )
        points = np.where(
            np.isfinite(high - low), low + (high - low) * random.beta(0.5, 0.5, self._batch), near
        )
        is_simple = random.random(self._batch) < random.choice([0, 0.5, 1], self._batch[1])
        points = self._positions(np.where(is_simple, self._simple(), points))
        return np.where(self._by_variable() < 0.1, points[self._variable], points)

    def _some(self) -> Array:
        """A mask: for each child one coordinate, a few, those of one variable, or all."""
        random, (count, size) = self.random, self._batch
        one, kind = random.integers(count, size=size), random.integers(6, size=size)
        few = random.random(self._batch) < np.array([0, 0, 1.5 / count, 0.3, 0, 1])[kind]
        together = (self._variable[:, None] == self._variable[one]) & (kind == 4)
        return few | together | (np.arange(count)[:, None] == one)

    def _siblings(self, points: Array) -> Array:
        """For each entry, another of the same variable."""
        offsets = (self.random.random(self._batch) * self._extent[:, None]).astype(int)
        return np.take_along_axis(
            points, np.minimum(self._variable[:, None] + offsets, len(points) - 1), axis=0
        )

    def _varied(self, points: Array) -> Array:
        random, size = self.random, self._batch[1]
        noise = random.standard_normal(self._batch) * 10 ** random.uniform(-2, 0.3, size)
        scaled = points * np.exp(np.where(random.random(size) < 0.5, noise, noise[:1]) * 2)
        options = [points + noise * (0.3 + np.abs(points))] * 3 + [
            scaled,
            scaled,
            self._fresh(),
            self._siblings(points),
        ]
        return np.where(self._some(), np.choose(random.integers(len(options), size=size), options), points)

    def _rounded(self, points: Array) -> Array:
        random, size = self.random, self._batch[1]
        largest = np.zeros(self._batch)
        np.maximum.at(largest, self._variable, np.abs(points))
        unit = np.where(random.random(size) < 0.3, largest[self._variable] + 1e-300, 1)
        denominator = random.choice(_DENOMINATORS, size)
        dither = random.uniform(-0.8, 0.8, self._batch) * (random.random(size) < 0.5)
        rounded = np.round(points / unit * denominator + dither) / denominator
        options = [
            rounded,
            rounded,
            rounded,
            self._simple(),
            self._simple(),
            np.round(points / 2),
            self._siblings(points),
        ]
        return np.where(self._some(), np.choose(random.integers(len(options), size=size), options), points)


def _bits(values: Array) -> Array:
    scaled = values[..., None] * _READABLE
    fits = np.abs(scaled - np.round(scaled)) < 1e-8
    denominator = np.where(fits.any(axis=-1), _READABLE[fits.argmax(axis=-1)], 1e9)
    return np.nan_to_num(
        np.log2(denominator) + np.log2(1 + np.abs(values) * denominator) + (values < -1e-9) / 2, nan=99
    )
