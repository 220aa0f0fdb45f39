"""Plausible reductions that are wrong. Each changes one thing in a right one: find it, and repair it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from verify.episodic import Episodic
from verify.reductions import classics, gadgets
from verify.reductions.formulas import Formula, is_true
from verify.reductions.graphs import INDEPENDENT_SET, VERTEX_COVER, Graph
from verify.reductions.reduction import Reduction
from verify.reductions.sat import THREE_SAT
from verify.reductions.sums import SubsetSum


def conflict_graph(formula: Formula) -> Graph:
    """A vertex (clause, literal) for each occurrence. Edges join a clause's literals, and opposite ones."""
    vertices = [(j, literal) for j, clause in enumerate(formula.clauses) for literal in dict.fromkeys(clause)]
    edges = [(u, v) for u, v in combinations(vertices, 2) if u[0] == v[0] or u[1] == -v[1]]
    return Graph(vertices, edges, len(formula.clauses))


def true_occurrences(formula: Formula, assignment: Mapping[int, bool]) -> set[tuple[int, int]]:
    return {(j, next(x for x in c if is_true(x, assignment))) for j, c in enumerate(formula.clauses)}


def make_true(formula: Formula, vertices: Collection[tuple[int, int]]) -> Mapping[int, bool]:
    return {abs(literal): literal > 0 for _, literal in vertices}


def neighboring_conflicts(formula: Formula) -> Graph:
    """Join the literals of each clause, and join opposite literals from one clause to the next."""
    vertices = conflict_graph(formula).vertices
    pairs = combinations(vertices, 2)
    edges = [(u, v) for u, v in pairs if u[0] == v[0] or (v[0] == u[0] + 1 and u[1] == -v[1])]
    return Graph(vertices, edges, len(formula.clauses))


def all_true_occurrences(formula: Formula, assignment: Mapping[int, bool]) -> set[tuple[int, int]]:
    """True literals never conflict, so take them all."""
    vertices = conflict_graph(formula).vertices
    return {(j, literal) for j, literal in vertices if assignment[abs(literal)] == (literal > 0)}


# A cover is the complement of an independent set, so the same graph will do.
_SAME_GRAPH = Reduction.defined(
    INDEPENDENT_SET,
    VERTEX_COVER,
    instance={"V": "V", "E": "E", "k": "k"},
    forward={"S": "{v for v in V if v not in S}"},
    backward={"S": "{v for v in V if v not in S2}"},
)


def binary_digit_table(formula: Formula) -> SubsetSum:
    """The numbers are shorter in base 2."""
    return classics.digit_table(formula, base=2)


def without_ballast(instance: SubsetSum, part: Collection[int]) -> set[int]:
    """Take the ballast out of the part, and the rest is the subset."""
    return {k for k in part if k < len(instance.numbers)}


def halve_clauses(formula: Formula) -> Formula:
    """Cut each long clause in two, joined by a new variable."""
    variables, clauses = formula.variables, list[Sequence[int]]()
    for clause in formula.clauses:
        if 0 < len(clause) <= 3:
            clauses.append(clause)
        else:
            variables += 1
            clauses += [(*clause[: len(clause) // 2], variables), (-variables, *clause[len(clause) // 2 :])]
    return Formula(variables, clauses)


def set_joints(formula: Formula, assignment: Mapping[int, bool]) -> dict[int, bool]:
    """A new variable is true when the first half of its clause is false."""
    halves = [clause[: len(clause) // 2] for clause in formula.clauses if len(clause) > 3]
    joints = (not any(assignment[abs(x)] == (x > 0) for x in half) for half in halves)
    return {**assignment, **dict(enumerate(joints, formula.variables + 1))}


def unit_rewards(numbers: Sequence[int]) -> Episodic:
    """Pay each number one unit at a time. With rewards of only +1 and -1, the hardness would be strong."""
    sink = 1 + 2 * sum(numbers)
    states: list[list[list[tuple[object, int, int]]]] = [[[("1/2", sink, 0), ("1/2", 1, 0)]]]
    for number in filter(None, numbers):
        # State `first` picks the sign. Then come pairs of states that keep paying it, and one to spare.
        first, after = len(states), len(states) + 2 * number
        plus, minus = ([*range(first + side, after - 1, 2), after] for side in (1, 2))
        states.append([[(1, plus[0], 1)], [(1, minus[0], -1)]])
        for up, down in zip(plus[1:], minus[1:], strict=True):
            states += [[[(1, up, 1)]], [[(1, down, -1)]]]
        states.append([[(1, sink, 0)]])
    return Episodic([*states, [[(1, sink, 0)]]], horizon=1 + sum(numbers))


def unit_signs(numbers: Sequence[int], part: Collection[int]) -> dict[int, int]:
    return {1 + 2 * sum(numbers[:k]): 0 if k in part else 1 for k, number in enumerate(numbers) if number}


def unit_part(numbers: Sequence[int], policy: Mapping[tuple[int, int], int]) -> set[int]:
    before = [sum(numbers[:k]) for k in range(len(numbers))]
    return {k for k, number in enumerate(numbers) if number and policy[1 + before[k], 1 + 2 * before[k]] == 0}


_BROKEN = [
    Reduction(THREE_SAT, INDEPENDENT_SET, neighboring_conflicts, true_occurrences, make_true),
    Reduction(THREE_SAT, INDEPENDENT_SET, conflict_graph, all_true_occurrences, make_true),
    _SAME_GRAPH,
    replace(classics.THREE_SAT_TO_SUBSET_SUM, instance=binary_digit_table),
    replace(classics.SUBSET_SUM_TO_PARTITION, backward=without_ballast),
    replace(classics.SAT_TO_THREE_SAT, instance=halve_clauses, forward=set_joints),
    gadgets.sat_to_zero_variance("reward-aware"),
    replace(
        gadgets.partition_to_zero_variance(), instance=unit_rewards, forward=unit_signs, backward=unit_part
    ),
]

EXERCISES = {f"exercise-{n}": replace(broken, name=f"exercise-{n}") for n, broken in enumerate(_BROKEN, 1)}
