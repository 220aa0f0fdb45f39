"""A small linear program within a graph, solved in floats at many points by trying each vertex."""

from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from verify.symbolic.points.floats import Array, Program
from verify.symbolic.points.graph import BINDERS, Graph, Node, below, bits, conjuncts
from verify.symbolic.points.solving import is_linear

_MAX_VERTICES = 400
_SMOOTH = {"add", "mul", "and", "<=", "==", "unknown"}


class Polyhedron:
    """The x with `rows @ x + offsets <= 0`, and with equality in the first `equalities` rows."""

    def __init__(self, rows: Array, equalities: int, actives: Sequence[Sequence[int]]) -> None:
        self.rows, self.equalities = rows, equalities
        self._corners = np.zeros((len(actives), *rows.T.shape))
        for corner, active in zip(self._corners, actives, strict=True):
            corner[:, list(active)] = -np.linalg.pinv(rows[list(active)])
        self._slacks = rows @ self._corners + np.eye(len(rows))

    def __call__(self, args: Sequence[Array]) -> Array:
        """The least cost. `args` has the offsets, and then the weights of the cost."""
        stack = np.array(np.broadcast_arrays(*args))
        offsets, weights = np.split(stack.reshape(len(args), -1), [len(self.rows)])
        slacks = self._slacks @ offsets
        is_inside = (
            np.maximum(slacks.max(axis=1), -slacks[:, : self.equalities].min(axis=1, initial=0)) < 1e-10
        )
        costs = np.where(is_inside, ((self._corners @ offsets) * weights).sum(axis=1), np.inf).min(axis=0)
        return np.where(costs == np.inf, np.nan, costs).reshape(stack.shape[1:])


def with_vertices(graph: Graph, formulas: Sequence[Node]) -> list[Node]:
    """The formulas with a node that floats can evaluate for each small linear program."""
    optima = [x for x in below(formulas) if x.op == "least"]
    return graph.substituted(formulas, {x: made for x in optima if (made := _by_vertices(graph, x))})


def _by_vertices(graph: Graph, optimum: Node) -> Node | None:
    (condition, cost), bound = optimum.args, optimum.detail
    moving = (x for x in below(optimum.args) if x.free & bits(bound))
    if not all(x.op in _SMOOTH and x not in graph.choices for x in moving) or not is_linear(
        optimum.args, bits(bound)
    ):
        return None
    tests = sorted(conjuncts(condition), key=lambda x: x.op != "==")
    if not tests or any(x.op not in ("<=", "==") for x in tests) or (condition.ops | cost.ops) & {*BINDERS}:
        return None
    terms = [*(graph.minus(*x.args) for x in tests), cost]
    at = [graph.substituted(terms, {x: graph.num(x is one) for x in bound}) for one in (None, *bound)]
    slopes = [[graph.minus(x, start) for x, start in zip(each, at[0], strict=True)] for each in at[1:]]
    if (rows := _constant([x for column in slopes for x in column[:-1]], graph)) is None:
        return None
    if (polyhedron := _polyhedron(rows.reshape(len(bound), -1).T, sum(x.op == "==" for x in tests))) is None:
        return None
    least = graph.make("vertex", *at[0][:-1], *(column[-1] for column in slopes), detail=polyhedron)
    return graph.make("add", least, at[0][-1])


def _constant(nodes: Sequence[Node], graph: Graph) -> Any:
    """Their values, if those are the same at two random points."""
    random = np.random.default_rng(0)
    values = Program(nodes)({x: random.random(2) for x in graph.unknowns_in(bits(nodes))})
    first, second = np.array([np.broadcast_to(x, 2) for x in values]).T
    return np.round(first, 12) if np.allclose(first, second) else None


def _polyhedron(rows: Array, equalities: int) -> Polyhedron | None:
    rank, fixed = np.linalg.matrix_rank(rows), list(range(equalities))
    others, more = range(equalities, len(rows)), rank - (np.linalg.matrix_rank(rows[fixed]) if fixed else 0)
    if comb(len(others), more) > _MAX_VERTICES or not rank:
        return None
    actives = ([*fixed, *chosen] for chosen in combinations(others, more))
    return Polyhedron(rows, equalities, [x for x in actives if np.linalg.matrix_rank(rows[x]) == rank])
