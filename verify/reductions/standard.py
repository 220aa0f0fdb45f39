"""The textbook reductions to and from circuits, routes, matchings, schedules and cuts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, combinations, pairwise, product
from typing import Any

from verify.reductions.circuits import CIRCUIT_SAT, Circuit, wire_values
from verify.reductions.cuts import MAX_CUT, NAE_THREE_SAT, WeightedGraph
from verify.reductions.formulas import Formula, is_true
from verify.reductions.graphs import DOMINATING_SET, VERTEX_COVER, Graph, Network
from verify.reductions.reduction import Reduction
from verify.reductions.routes import DIRECTED_HAMILTONIAN_CYCLE, HAMILTONIAN_CYCLE, TSP, Cities
from verify.reductions.sat import SAT, THREE_SAT
from verify.reductions.setsystems import THREE_D_MATCHING, Triples
from verify.reductions.sums import KNAPSACK, SCHEDULING, SUBSET_SUM, Jobs, Knapsack, SubsetSum

Assignment = Mapping[int, bool]


def unchanged(instance: object, witness: Any) -> Any:
    return witness


def _variables(formula: Formula) -> range:
    return range(1, formula.variables + 1)


def _true_literals(formula: Formula, assignment: Assignment) -> list[int]:
    """The first of each clause."""
    return [next(x for x in clause if is_true(x, assignment)) for clause in formula.clauses]


def _numbered_wires(circuit: Circuit) -> dict[Any, int]:
    return {wire: n for n, wire in enumerate([*circuit.inputs, *(gate[0] for gate in circuit.gates)], 1)}


def gate_clauses(circuit: Circuit) -> Formula:
    """Tseitin's encoding: a variable for each wire, and clauses that tie a gate to its operands."""
    numbers = _numbered_wires(circuit)
    clauses: list[tuple[int, ...]] = [(numbers[circuit.output],)]
    for wire, operation, *operands in circuit.gates:
        # Each gate is a conjunction, once its output and its operands get these signs.
        output = numbers[wire] * (-1 if operation == "or" else 1)
        given = [numbers[operand] * (1 if operation == "and" else -1) for operand in operands]
        clauses += [*((-output, x) for x in given), (output, *(-x for x in given))]
    return Formula(len(numbers), clauses)


def all_wires(circuit: Circuit, inputs: Mapping[Any, bool]) -> Assignment:
    return dict(enumerate(wire_values(circuit, inputs).values(), 1))


def input_wires(circuit: Circuit, assignment: Assignment) -> dict[Any, bool]:
    return {wire: assignment[n] for n, wire in enumerate(circuit.inputs, 1)}


CIRCUIT_SAT_TO_SAT = Reduction(
    CIRCUIT_SAT, SAT, gate_clauses, all_wires, input_wires, "circuit-sat-to-sat", (3, 1)
)


def edge_triangles(graph: Graph) -> Graph:
    """A new vertex for each edge, next to both of its ends. A vertex with no edge is left out."""
    ends = {("vertex", v): None for edge in graph.edges for v in edge}
    corners = [(("vertex", u), ("vertex", v), ("edge", (u, v))) for u, v in graph.edges]
    edges = [edge for triangle in corners for edge in combinations(triangle, 2)]
    return Graph([*ends, *(triangle[2] for triangle in corners)], edges, graph.k)


def ends_in_cover(graph: Graph, cover: Collection[Any]) -> set[Any]:
    return {("vertex", v) for edge in graph.edges for v in edge if v in cover}


def ends_for_edges(graph: Graph, dominating: Collection[Any]) -> set[Any]:
    return {name if kind == "vertex" else name[0] for kind, name in dominating}


VERTEX_COVER_TO_DOMINATING_SET = Reduction(
    VERTEX_COVER,
    DOMINATING_SET,
    edge_triangles,
    ends_in_cover,
    ends_for_edges,
    "vertex-cover-to-dominating-set",
    (6, 1),
)


def _occurrences(formula: Formula) -> dict[int, list[int]]:
    """The clauses that have each literal."""
    clauses: dict[int, list[int]] = {sign * x: [] for x in _variables(formula) for sign in (1, -1)}
    for j, clause in enumerate(formula.clauses):
        for literal in dict.fromkeys(clause):
            clauses[literal].append(j)
    return clauses


def _tips(formula: Formula) -> dict[tuple[int, int], tuple[Any, Any]]:
    """The tips (literal, n) around each variable's ring, each with the two inner elements beside it."""
    occurrences, tips = _occurrences(formula), {}
    for x in _variables(formula):
        size = max(1, len(occurrences[x]), len(occurrences[-x]))
        for n in range(size):
            tips[x, n] = ("ring", x, n), ("ring", x, n)
            tips[-x, n] = ("ring", x, (n + 1) % size), ("ring", x, n)
    return tips


def _cleaners(formula: Formula, tips: Collection[Any]) -> list[tuple[str, int]]:
    return [("cleaner", n) for n in range(len(tips) // 2 - len(formula.clauses))]


def rings_and_cleaners(formula: Formula) -> Triples:
    """A ring leaves the true literal's tips free. Each clause takes one, and cleaners take the rest."""
    tips = _tips(formula)
    triples = [(*inner, tip) for tip, inner in tips.items()]
    for literal, clauses in _occurrences(formula).items():
        triples += [(("clause", j), ("clause", j), (literal, n)) for n, j in enumerate(clauses)]
    cleaners = _cleaners(formula, tips)
    triples += [(cleaner, cleaner, tip) for cleaner, tip in product(cleaners, tips)]
    rings = dict.fromkeys(inner for _, inner in tips.values())
    side = [*rings, *(("clause", j) for j in range(len(formula.clauses))), *cleaners]
    return Triples(side, side, list(tips), triples)


def matched_tips(formula: Formula, assignment: Assignment) -> set[Any]:
    tips, occurrences = _tips(formula), _occurrences(formula)
    pairs = {tip: inner for tip, inner in tips.items() if not is_true(tip[0], assignment)}
    for j, literal in enumerate(_true_literals(formula, assignment)):
        pairs[literal, occurrences[literal].index(j)] = ("clause", j), ("clause", j)
    spare = [tip for tip in tips if tip not in pairs]
    pairs |= {tip: (cleaner, cleaner) for tip, cleaner in zip(spare, _cleaners(formula, tips), strict=True)}
    return {(*pair, tip) for tip, pair in pairs.items()}


def free_tips(formula: Formula, matching: Collection[Any]) -> Assignment:
    return {abs(literal): literal < 0 for first, _, (literal, _) in matching if first[0] == "ring"}


THREE_SAT_TO_THREE_D_MATCHING = Reduction(
    THREE_SAT, THREE_D_MATCHING, rings_and_cleaners, matched_tips, free_tips, "3sat-to-3d-matching", (20, 2)
)


def _rows(formula: Formula) -> tuple[dict[int, list[Any]], dict[tuple[int, int], tuple[Any, Any]]]:
    """Each variable's row, and for each (clause, literal) the step that can detour through the clause."""
    rows, steps = {x: [(x, 0), (x, 1)] for x in _variables(formula)}, {}
    for j, clause in enumerate(formula.clauses):
        for literal in dict.fromkeys(clause):
            row = rows[x := abs(literal)]
            row += [(x, len(row) + n) for n in range(3)]
            steps[j, literal] = (row[-3], row[-2]) if literal > 0 else (row[-2], row[-3])
    return {x: [*row, (x, len(row))] for x, row in rows.items()}, steps


def two_way_rows(formula: Formula) -> Network:
    """A row is walked forward if its variable is true. A detour to a clause runs its literal's way."""
    (rows, steps), arcs, ends = _rows(formula), list[tuple[Any, Any]](), ["start"]
    for row in rows.values():
        arcs += [*product(ends, (row[0], row[-1])), *pairwise(row), *pairwise(reversed(row))]
        ends = [row[0], row[-1]]
    arcs += [*((end, "end") for end in ends), ("end", "start")]
    for (j, _), (before, after) in steps.items():
        arcs += [(before, ("clause", j)), (("clause", j), after)]
    clauses = [("clause", j) for j in range(len(formula.clauses))]
    return Network(["start", *(v for row in rows.values() for v in row), "end", *clauses], arcs)


def walk_rows(formula: Formula, assignment: Assignment) -> Iterator[Any]:
    rows, steps = _rows(formula)
    detours = {steps[j, x][0]: ("clause", j) for j, x in enumerate(_true_literals(formula, assignment))}
    yield "start"
    for x, row in rows.items():
        for vertex in row if assignment[x] else reversed(row):
            yield from (vertex, detours[vertex]) if vertex in detours else (vertex,)
    yield "end"


def row_directions(formula: Formula, tour: Sequence[Any]) -> Assignment:
    steps = set(pairwise([*tour, tour[0]]))
    return {x: ((x, 0), (x, 1)) in steps for x in _variables(formula)}


THREE_SAT_TO_DIRECTED_HAMILTONIAN_CYCLE = Reduction(
    THREE_SAT,
    DIRECTED_HAMILTONIAN_CYCLE,
    two_way_rows,
    walk_rows,
    row_directions,
    "3sat-to-directed-hamiltonian-cycle",
    (30, 1),
)

_COPIES = ("in", "middle", "out")


def split_vertices(graph: Network) -> Network:
    """Each vertex becomes a path of three, whose middle makes a cycle pass them in a row."""
    inner = [((v, first), (v, second)) for v in graph.vertices for first, second in pairwise(_COPIES)]
    outer = [((u, "out"), (v, "in")) for u, v in graph.edges]
    return Network(list(product(graph.vertices, _COPIES)), inner + outer)


def through_copies(graph: Network, tour: Sequence[Any]) -> list[Any]:
    return list(product(tour, _COPIES))


def middles(graph: Network, tour: Sequence[Any]) -> list[Any]:
    """The cycle may run against the arcs."""
    first = next(n for n, (_, copy) in enumerate(tour) if copy == "middle")
    return [v for v, copy in (tour if tour[first - 1][1] == "in" else reversed(tour)) if copy == "middle"]


DIRECTED_HAMILTONIAN_CYCLE_TO_HAMILTONIAN_CYCLE = Reduction(
    DIRECTED_HAMILTONIAN_CYCLE,
    HAMILTONIAN_CYCLE,
    split_vertices,
    through_copies,
    middles,
    "directed-hamiltonian-cycle-to-hamiltonian-cycle",
    (10, 1),
)


def edges_are_near(graph: Network) -> Cities:
    """An edge has the length 1, and any other step 2. Fewer than three vertices have no cycle."""
    edges, order = set(graph.edges), len(graph.vertices)
    distances = {pair: 1 if pair in edges else 2 for pair in combinations(graph.vertices, 2)}
    return Cities(graph.vertices, distances, order if order >= 3 else -1)


HAMILTONIAN_CYCLE_TO_TSP = Reduction(
    HAMILTONIAN_CYCLE, TSP, edges_are_near, unchanged, unchanged, "hamiltonian-cycle-to-tsp", (4, 2)
)


def worth_its_weight(instance: SubsetSum) -> Knapsack:
    return Knapsack(instance.numbers, instance.numbers, instance.target, instance.target)


SUBSET_SUM_TO_KNAPSACK = Reduction(
    SUBSET_SUM, KNAPSACK, worth_its_weight, unchanged, unchanged, "subset-sum-to-knapsack", (3, 1)
)


def split_timeline(instance: SubsetSum) -> Jobs:
    """A job for each number, with no time to spare, and a last one that must run just after the target."""
    numbers, target = instance
    count, end = len(numbers), sum(numbers) + 1
    return Jobs([*[0] * count, target], [*[end] * count, min(target + 1, end)], [*numbers, 1])


def chosen_first(instance: SubsetSum, chosen: Collection[int]) -> dict[int, int]:
    lengths, last = [*instance.numbers, 1], len(instance.numbers)
    order = [*sorted(chosen), last, *(job for job in range(last) if job not in chosen)]
    return dict(zip(order, accumulate((lengths[job] for job in order), initial=0), strict=False))


def before_the_split(instance: SubsetSum, starts: Mapping[int, int]) -> set[int]:
    return {job for job, start in starts.items() if start < instance.target}


SUBSET_SUM_TO_SCHEDULING = Reduction(
    SUBSET_SUM, SCHEDULING, split_timeline, chosen_first, before_the_split, "subset-sum-to-scheduling", (4, 2)
)


def literal_triangles(formula: Formula) -> WeightedGraph:
    """An edge joins opposite literals. A clause is a triangle, of which a cut takes two sides at most."""
    opposite = [(x, -x) for x in _variables(formula)]
    triangles = [edge for clause in formula.clauses for edge in combinations(clause, 2)]
    literals = [literal for pair in opposite for literal in pair]
    return WeightedGraph(literals, opposite + triangles, formula.variables + 2 * len(formula.clauses))


def true_side(formula: Formula, assignment: Assignment) -> set[int]:
    return {x if value else -x for x, value in assignment.items()}


def side_is_true(formula: Formula, side: Collection[int]) -> Assignment:
    return {x: x in side for x in _variables(formula)}


NAE_THREE_SAT_TO_MAX_CUT = Reduction(
    NAE_THREE_SAT, MAX_CUT, literal_triangles, true_side, side_is_true, "nae-3sat-to-max-cut", (8, 1)
)
