"""Not-all-equal 3-SAT and maximum cut, which both split things in two."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from verify.kernel.errors import InputError
from verify.reductions.forms import Values, fields_of, frozen, listed
from verify.reductions.formulas import Formula, is_true, odd_cycle, random_clauses
from verify.reductions.graphs import all_edge_sets, cycle, petersen, random_edges, sparse_edges
from verify.reductions.networks import PlainGraphWithBound, plain_graph
from verify.reductions.problem import shown, whole
from verify.reductions.samples import near_threshold
from verify.reductions.sat import EXACT_THREE_SAT, SLOTS
from verify.reductions.stated import ByCondition
from verify.reductions.statement import Statement


class NotAllEqual(ByCondition):
    """Can each clause have a true literal and a false one? A clause has three literals, which may repeat."""

    name, form = "NAE-3-SAT", Formula
    statement = Statement.of(
        SLOTS,
        "A in Subset(X)",
        {
            "the clause at {c} has no true literal": "all(any(holds(c, j) for j in 3) for c in C)",
            "the clause at {c} has no false literal": "all(any(not holds(c, j) for j in 3) for c in C)",
        },
        let={"holds(c, j)": "A[variable[c, j]] == sign[c, j]"},
    )
    values, instance_of = EXACT_THREE_SAT.values, EXACT_THREE_SAT.instance_of
    _read_witness, _write_witness = EXACT_THREE_SAT._read_witness, EXACT_THREE_SAT._write_witness

    def read(self, data: Any) -> Formula:
        formula = EXACT_THREE_SAT.read(data)
        EXACT_THREE_SAT.pose(formula)  # It checks the literals.
        return formula

    def show(self, instance: Formula) -> str:
        return f"clauses {shown(list(instance.clauses))}, over {instance.variables} variable(s)"

    def small(self) -> list[Formula]:
        return [formula for formula in EXACT_THREE_SAT.small() if len(formula.clauses) < 3]

    def random(self, rng: np.random.Generator) -> Formula:
        variables = int(rng.integers(3, 6))
        return Formula(variables, random_clauses(rng, variables, 2 * variables + 2, 3))

    def structured(self) -> Iterator[Formula]:
        """The Fano plane and an odd cycle cannot be split in two, and can without their first clause."""
        fano = tuple(tuple((v + step) % 7 + 1 for step in (0, 1, 3)) for v in range(7))
        ring = tuple((x, y, y) for x, y in odd_cycle(5).clauses[::2])
        for variables, clauses in ((7, fano), (5, ring)):
            yield from (Formula(variables, clauses), Formula(variables, clauses[1:]))

    def planted(self, rng: np.random.Generator, n: int) -> Iterator[tuple[Formula, Any]]:
        hidden = {x: bool(rng.integers(2)) for x in range(1, n + 1)}
        clauses = [c for c in random_clauses(rng, n, 2 * n, 3) if len({is_true(x, hidden) for x in c}) == 2]
        yield Formula(n, clauses), hidden
        yield Formula(n, [*clauses, *((n, x * (n - 1), y * (n - 2)) for x in (1, -1) for y in (1, -1))]), None

    def smaller(self, instance: Formula) -> Iterator[Formula]:
        return (f for f in EXACT_THREE_SAT.smaller(instance) if all(len(c) == 3 for c in f.clauses))


class WeightedGraph(NamedTuple):
    """An edge is (u, v, weight), or (u, v) for the weight 1. Parallel edges add up."""

    vertices: Collection[Any]
    edges: Collection[Any]
    k: int


class MaxCut(ByCondition):
    """Is there a set of vertices such that the edges that leave it weigh at least k?"""

    name, form = "max-cut", WeightedGraph
    statement = Statement.of(
        {
            "vertices": "V",
            "u": "u in Map(J, V)",
            "v": "v in Map(J, V)",
            "weights": "w in Map(J, Nat)",
            "k": "k in Real",
        },
        "S in Subset(V)",
        {"the cut is too small": "sum(w[j] for j in J if S[u[j]] != S[v[j]]) >= k"},
    )

    def read(self, data: Any) -> WeightedGraph:
        if isinstance(data, PlainGraphWithBound):  # A DIMACS file may list an edge in both directions.
            data = data._replace(edges=list(dict.fromkeys(tuple(sorted(edge)) for edge in data.edges)))
        try:
            return self.instance_of(self.values(plain_graph(data) or data))
        except TypeError:
            raise InputError(f"expected WeightedGraph(vertices, edges, k), not {shown(data)}") from None

    def values(self, instance: Any) -> Values:
        vertices, edges, k = fields_of(instance, self.fields)
        triples = [(*listed(edge, "an edge"), 1) for edge in listed(edges, "edges")]
        if any(len(edge) not in (3, 4) for edge in triples):
            raise InputError(f"an edge is (u, v) or (u, v, weight), unlike some of {shown(edges)}")
        return super().values(
            (vertices, *([frozen(edge[n]) for edge in triples] for n in range(3)), whole(k))
        )

    def instance_of(self, values: Values) -> WeightedGraph:
        """Each edge is a triple, and appears once. A loop is never cut, so it goes."""
        position, weights = {x: n for n, x in enumerate(values["V"])}, Counter[tuple[Any, ...]]()
        for j in values["J"]:
            weights[tuple(sorted((values["u"][j], values["v"][j]), key=position.__getitem__))] += values["w"][
                j
            ]
        edges = tuple((u, v, weight) for (u, v), weight in weights.items() if u != v)
        return WeightedGraph(tuple(position), edges, values["k"])

    def small(self) -> Iterator[WeightedGraph]:
        for order in range(5):
            for edges in all_edge_sets(list(combinations(range(order), 2))):
                yield from (WeightedGraph(range(order), edges, k) for k in range(len(edges) + 2)[-3:])

    def random(self, rng: np.random.Generator) -> WeightedGraph:
        order = int(rng.integers(4, 8))
        edges = [(u, v, int(rng.integers(1, 4))) for u, v in random_edges(rng, order, 0.6)]
        return near_threshold(self, WeightedGraph(range(order), edges, 0), "k", rng)

    def structured(self) -> list[WeightedGraph]:
        return [
            WeightedGraph(*graph, best + more)
            for graph, best in ((cycle(5), 4), (petersen(), 12))
            for more in (0, 1)
        ]

    def planted(self, rng: np.random.Generator, n: int) -> Iterator[tuple[WeightedGraph, Any]]:
        """Edges across a hidden cut, and triangles of which it takes two sides."""
        names = rng.permutation(n).tolist()
        side = set(names[::2])
        across = [(u, v) for u, v in sparse_edges(rng, n, 2 * n) if len({u, v} & side) == 1]
        triangles = [
            edge for start in range(0, n - 2, 3) for edge in combinations(names[start : start + 3], 2)
        ]
        best = len(across) + 2 * len(triangles) // 3
        yield WeightedGraph(range(n), across + triangles, best), side
        yield WeightedGraph(range(n), across + triangles, best + 1), None

    def smaller(self, instance: WeightedGraph) -> Iterator[WeightedGraph]:
        vertices, edges, k = instance
        for gone in vertices:
            lost = sum(weight for *ends, weight in edges if gone in ends)
            rest = [v for v in vertices if v != gone], [edge for edge in edges if gone not in edge[:2]]
            yield from (WeightedGraph(*rest, k - less) for less in range(min(lost, k, 8), -1, -1))
        for edge in edges:
            lighter = [x for x in edges if x != edge] + [(*edge[:2], edge[2] - 1)] * (edge[2] > 1)
            yield from (WeightedGraph(vertices, lighter, bound) for bound in (k - 1, k) if bound >= 0)


NAE_THREE_SAT = NotAllEqual()
MAX_CUT = MaxCut()
