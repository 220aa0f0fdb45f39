"""Coordinates in which most points meet the hypotheses.

An equation with an unknown alone on one side defines it. Nonnegative entries with a given sum become shares
of that sum. Newton's method solves the other equations, for as many unknowns as they determine.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from verify.kernel.errors import LimitError
from verify.kernel.numbers import nearest_float
from verify.symbolic.points.floats import Array, Program, approximately
from verify.symbolic.points.graph import Graph, Node, as_constant, bits, conjuncts, summands
from verify.symbolic.points.solving import Solver
from verify.symbolic.search.context import Deadline

_LARGEST, _INSIDE = 1e4, 1e-4  # the size of a coordinate, and its distance from a strict bound
_MAX_SOLVED, _ITERATIONS, _DIFFERENCE = 24, 6, 1e-6
_DENOMINATOR = 10**6


class Chart:
    """A batch of points is an array with a row for each of `coordinates`. `values` gives the unknowns."""

    def __init__(self, graph: Graph, given: Node, target: Node, unknowns: Sequence[Node]) -> None:
        self.graph, self.unknowns = graph, unknowns
        self.values, self._formulas = list(self.unknowns), [given, target]
        self._substitute(self._definitions())
        bounds = self._bounds()
        self._share_out(bounds)
        self.coordinates = graph.unknowns_in(bits([*self.values, *self._formulas]))
        ends = np.array([bounds.get(x, (-np.inf, np.inf)) for x in self.coordinates]).reshape(-1, 2)
        self.low, self.high = ends[:, :1], ends[:, 1:]
        self._equations = [x for x in self._conditions() if x.op == "==" and x not in self._met]
        self._residuals = Program([graph.minus(*x.args) for x in self._equations])
        self.solved = self._determined()
        self._limits = self._limited()
        raised, lowered = ({n for n, _, way in self._limits if way is x} for x in (np.maximum, np.minimum))
        self._ceilings = [n for n in sorted(raised - lowered) if len(self.coordinates[n].detail) == 1]
        self._limit_values = Program([limit for _, limit, _ in self._limits])
        given, target = self._formulas
        self._margins = Program([target, *(x for x in conjuncts(given) if x not in self._bounded)])
        self._values = Program(self.values)

    @property
    def cost(self) -> int:
        """Roughly, of one batch."""
        return len(self._margins) + len(self._residuals) * (3 + len(self.solved)) * bool(self.solved)

    @property
    def is_hopeless(self) -> bool:
        return self.graph.false in self._formulas or bool((self.low > self.high).any())

    def _conditions(self) -> Iterator[Node]:
        return (x for formula in self._formulas for x in conjuncts(formula) if x.free)

    def _substitute(self, new: dict[Node, Node]) -> None:
        *self.values, self._formulas[0], self._formulas[1] = self.graph.substituted(
            [*self.values, *self._formulas], new
        )

    def _is_real(self, node: Node) -> bool:
        return node.op == "unknown" and node not in self.graph.choices

    def _definitions(self) -> dict[Node, Node]:
        defined: dict[Node, Node] = {}
        for equation in (x for x in self._conditions() if x.op == "=="):
            for x, body in (equation.args, equation.args[::-1]):
                if self._is_real(x) and x not in defined:
                    [body] = self.graph.substituted([body], defined)
                    if not body.free & x.free:
                        users = [y for y in defined if defined[y].free & x.free]
                        bodies = self.graph.substituted([defined[y] for y in users], {x: body})
                        defined |= {**dict(zip(users, bodies, strict=True)), x: body}
                        break
        return defined

    def _bounds(self) -> dict[Node, tuple[float, float]]:
        bounds: dict[Node, tuple[float, float]] = {}
        self._bounded: set[Node] = set()  # the conditions that every point of the chart meets
        for condition in (x for x in self._conditions() if x.op in ("<", "<=")):
            (left, right), inside = condition.args, _INSIDE * (condition.op == "<")
            if left.number is not None and self._is_real(right):
                x, low, high = right, nearest_float(left.number) + inside, np.inf
            elif right.number is not None and self._is_real(x := left.args[0] if left.op == "abs" else left):
                high = nearest_float(right.number) - inside
                low = -high if left.op == "abs" else -np.inf
            else:
                continue
            before = bounds.get(x, (-np.inf, np.inf))
            bounds[x] = max(low, before[0]), min(high, before[1])
            self._bounded.add(condition)
        return bounds

    def _share_out(self, bounds: dict[Node, tuple[float, float]]) -> None:
        """Each entry of a row becomes its weight over the row's, times the total."""
        graph, shares, taken, rows = self.graph, dict[Node, Node](), 0, list[Node]()
        for equation in (x for x in self._conditions() if x.op == "=="):
            for side, total in (equation.args, equation.args[::-1]):
                row = list(summands(side))
                are_weights = all(self._is_real(x) and bounds.get(x, [-1])[0] >= 0 for x in row)
                if are_weights and len(set(row)) == len(row) > 1 and not side.free & (taken | total.free):
                    scale = graph.make("div", *graph.substituted([total], shares), side)
                    shares |= {x: graph.make("mul", x, scale) for x in row}
                    bounds |= {x: (min(bounds[x][0], _INSIDE), np.inf) for x in row}
                    taken, rows = taken | side.free | total.free, [*rows, equation]
                    break
        self.weights = set(shares)
        self._met = set(graph.substituted(rows, shares))
        self._substitute(shares)

    def _determined(self) -> list[int]:
        """The coordinates to solve for: as many as the equations' rank, and if possible unbounded ones."""
        alone = {side for equation in self._equations for side in equation.args}
        ends = np.isfinite(self.low[:, 0]).astype(int) + np.isfinite(self.high[:, 0])
        free, xs = bits(self._equations), self.coordinates
        order = [n for n, x in enumerate(xs) if x.free & free and self._is_real(x)]
        order.sort(key=lambda n: (xs[n] in self.weights, xs[n] not in alone, ends[n], -len(xs[n].detail)))
        if not order:
            return []
        start = np.random.default_rng(0).uniform(0.2, 0.8, (len(xs), 1))
        slopes, chosen = np.nan_to_num(self._linearized(self.legal(start), order)[1][0]), list[int]()
        for column in range(len(order)):
            if np.linalg.matrix_rank(slopes[:, [*chosen, column]], 1e-5) > len(chosen):
                chosen.append(column)
            if len(chosen) > _MAX_SOLVED:
                raise LimitError(f"the equations are past the limit of {_MAX_SOLVED}")
        return [order[column] for column in chosen]

    def _limited(self) -> list[tuple[int, Node, Any]]:
        """Each coordinate that a condition keeps on one side of a term, with the way to move it there."""
        fixed, limits = bits([*self._equations, *self.weights]), []
        for condition in conjuncts(self._formulas[0]):
            if condition.op == "<=" and condition not in self._bounded:
                left, right = condition.args
                ways = [(left, right, np.minimum), (right, left, np.maximum)]
                ways = [
                    way for way in ways if self._is_real(way[0]) and not way[0].free & (fixed | way[1].free)
                ]
                for x, limit, move in sorted(ways, key=lambda way: len(way[0].detail))[:1]:
                    limits.append((self.coordinates.index(x), limit, move))
        return limits

    def _inputs(self, points: Array) -> dict[Node, Array]:
        return dict(zip(self.coordinates, points, strict=True))

    def _linearized(self, points: Array, moving: Sequence[int]) -> tuple[Array, Array]:
        """For each point, the equations' residuals, and their slopes along some coordinates."""
        inputs, count = self._inputs(points), len(moving)
        steps = _DIFFERENCE * (1 + np.abs(points[list(moving)]))
        for k, n in enumerate(moving):
            inputs[self.coordinates[n]] = points[n] + np.eye(count + 1)[k + 1, :, None] * steps[k]
        values = _stacked(self._residuals(inputs), (count + 1, points.shape[1]))
        return values[:, 0].T, ((values[:, 1:] - values[:, :1]) / steps).transpose(2, 0, 1)

    def legal(self, points: Array) -> Array:
        """Within the bounds, and with a position wherever one is needed."""
        points = np.clip(np.clip(np.nan_to_num(points), -_LARGEST, _LARGEST), self.low, self.high)
        for n, x in enumerate(self.coordinates):
            if (choices := self.graph.choices.get(x)) is not None:
                options = np.array(choices, dtype=float)
                points[n] = options[np.abs(points[n] - options[:, None]).argmin(axis=0)]
        return points

    def completed(self, points: Array, is_tight: Array = False) -> Array:
        """Points nearby that meet the equations, where Newton's method finds them.

        Where `is_tight`, a real that only bounds other terms, as an error bound does, is the least that does.
        """
        points = self.legal(points)
        for _ in range(_ITERATIONS if self.solved else 0):
            residuals, slopes = (
                np.nan_to_num(x, posinf=0, neginf=0) for x in self._linearized(points, self.solved)
            )
            if np.mean(np.abs(residuals).max(axis=1) < 1e-11) > 0.85:
                break
            across = slopes.transpose(0, 2, 1)
            normal = across @ slopes
            normal += np.eye(len(self.solved)) * (1e-14 * normal.max(axis=(1, 2), keepdims=True) + 1e-18)
            points[self.solved] -= np.linalg.solve(normal, across @ residuals[:, :, None])[:, :, 0].T
        points[self._ceilings] = np.where(is_tight, -_LARGEST, points[self._ceilings])
        for (n, _, move), limit in zip(self._limits, self._limit_values(self._inputs(points)), strict=True):
            points[n] = np.clip(move(points[n], limit), self.low[n], self.high[n])
        return points

    def margins(self, points: Array, relative: Array) -> tuple[Array, Array]:
        """For each point, by how much it breaks the hypotheses in all, and the target's margin."""
        margins = np.nan_to_num(
            _stacked(self._margins(self._inputs(points), relative), points.shape[1:]), nan=-1
        )
        outside = np.maximum(np.maximum(self.low - points, points - self.high) - 1e-10, 0)
        broken = np.maximum(-margins[1:], 0).sum(axis=0) + np.minimum(outside, 1).sum(axis=0)
        return np.nan_to_num(broken, nan=np.inf), margins[0]

    def unknowns_at(self, points: Array) -> Array:
        return _stacked(self._values(self._inputs(points)), points.shape[1:])

    def exactly(self, point: Array, deadline: Deadline, context: Any) -> dict[Node, Node]:
        """Each unknown as a constant. The coordinates are rounded, and the equations are solved again."""
        graph = self.graph
        known = {x: graph.num(_rounded(value)) for x, value in self._inputs(point).items()}
        if any(x is graph.false for x in graph.substituted(self._equations, known)):
            solved = {self.coordinates[n] for n in self.solved}
            kept = {x: value for x, value in known.items() if x not in solved}
            rest = graph.relaxed(
                graph.substituted(self._formulas[:1], kept)[0], ["far", "vertex", "exp", "log"]
            )
            if (solver := Solver(graph, rest, deadline, context())).check(0.1) == "sat":
                known |= {x: graph.num(y) for x, y in solver.solution().items() if isinstance(y, Fraction)}
        values = graph.substituted(self.values, known)
        constants = (x if as_constant(x) else graph.num(_rounded(approximately(x))) for x in values)
        return dict(zip(self.unknowns, constants, strict=True))


def _stacked(rows: Sequence[Array], shape: tuple[int, ...]) -> Array:
    stack = np.empty((len(rows), *shape))
    for n, row in enumerate(rows):
        stack[n] = row
    return stack


def _rounded(value: float) -> Fraction:
    return Fraction(float(np.nan_to_num(value))).limit_denominator(_DENOMINATOR)
