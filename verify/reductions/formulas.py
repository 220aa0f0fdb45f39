"""Formulas in conjunctive normal form, and families of them."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise, product
from typing import Any, NamedTuple

import numpy as np

from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import exact, integer
from verify.kernel.reduction.boolean import MAX_VARIABLES
from verify.types import Number

MAX_SWEEP_SIZE = 1_200_000

_CLAUSES_SHOWN = 16


class Formula(NamedTuple):
    """Clauses over the variables 1 to `variables`. The literal 3 is x3, and -3 is its negation.

    >>> SAT_TO_THREE_SAT.check_one(Formula(2, [[1, -2], [2]])).source_assignment
    [1, 2]
    """

    variables: int
    clauses: Sequence[Sequence[int]]

    def __str__(self) -> str:
        parts = [clause_text(clause) for clause in self.clauses[:_CLAUSES_SHOWN]]
        more = f" and ... ({len(self.clauses):,} clauses)" * (len(self.clauses) > _CLAUSES_SHOWN)
        return (" and ".join(parts) or "no clauses") + more


def literal_text(literal: int) -> str:
    return f"x{literal}" if literal > 0 else f"not x{-literal}"


def clause_text(clause: Sequence[int]) -> str:
    return f"({' or '.join(map(literal_text, clause))})"


def is_true(literal: int, assignment: Mapping[int, bool]) -> bool:
    return assignment[abs(literal)] == (literal > 0)


def small_formulas(variables: int, clauses: int) -> list[Formula]:
    """Every set of 1 to `clauses` clauses, each of 1 to 3 distinct literals over the variables.

    >>> len(small_formulas(variables=1, clauses=1))
    3
    """
    literals = [sign * x for x in range(1, variables + 1) for sign in (1, -1)]
    pool = [clause for width in (1, 2, 3) for clause in combinations(literals, width)]
    formulas = []
    for count in range(1, clauses + 1):
        for chosen in combinations(pool, count):
            formulas.append(Formula(variables, chosen))
            if len(formulas) * count > MAX_SWEEP_SIZE:
                raise LimitError(f"the family is past the limit of {MAX_SWEEP_SIZE:,} clauses in all")
    return formulas


def random_formulas(
    count: Number, variables: Number, ratio: Number = "4.26", seed: Number = 0
) -> list[Formula]:
    """Uniform 3-SAT with `ratio` clauses per variable, each on three distinct variables.

    >>> [len(formula.clauses) for formula in random_formulas(2, variables=10, ratio=3)]
    [30, 30]
    """
    count, seed = integer(count, "the number of formulas", 1), integer(seed, "the seed")
    variables, ratio = integer(variables, "the number of variables", 3), exact(ratio, "the ratio")
    if ratio <= 0:
        raise InputError("the ratio must be positive")
    clauses = max(1, round(ratio * variables))
    if variables > MAX_VARIABLES:
        raise LimitError(f"the number of variables is past the limit of {MAX_VARIABLES:,}")
    if count * (clauses + variables) > MAX_SWEEP_SIZE:
        raise LimitError(f"the sweep is past the limit of {MAX_SWEEP_SIZE:,} clauses and variables in all")
    rng = np.random.default_rng(seed)
    return [Formula(variables, random_clauses(rng, variables, clauses, 3)) for _ in range(count)]


def random_clauses(rng: np.random.Generator, variables: int, count: int, width: int) -> Any:
    picks = np.empty((count, 0), dtype=np.int64)
    for taken in range(width):
        # A rank among the variables not yet picked becomes a variable by stepping over those that are.
        pick = rng.integers(1, variables + 1 - taken, size=count)
        for earlier in np.sort(picks, axis=1).T:
            pick += pick >= earlier
        picks = np.column_stack([picks, pick])
    return tuple(map(tuple, (picks * rng.choice((-1, 1), size=picks.shape)).tolist()))


def all_signs(variables: int) -> Formula:
    return Formula(variables, tuple(product(*((x, -x) for x in range(1, variables + 1)))))


def implication_chain(variables: int) -> Formula:
    return Formula(variables, ((1,), *((-x, x + 1) for x in range(1, variables)), (-variables,)))


def odd_cycle(variables: int) -> Formula:
    """Each variable differs from the next, around a cycle."""
    edges = pairwise([*range(1, variables + 1), 1])
    return Formula(variables, tuple(clause for x, y in edges for clause in ((x, y), (-x, -y))))


def odd_parity(rng: np.random.Generator, variables: int) -> Formula:
    """Tseitin's formula on a random cubic graph, on which a backtracking solver takes exponential time.

    Each variable is an edge. One vertex has an odd number of true edges, and the others an even number.
    """
    order = 2 * (variables // 3)
    matched = rng.permutation(order).tolist()
    edges = [(v + 1, (v + 1) % order + 1, order + 1 + matched[v] // 2) for v in range(order)]
    clauses = [
        clause
        for v, around in enumerate(edges)
        for clause in product(*((x, -x) for x in around))
        if sum(literal < 0 for literal in clause) % 2 != (v == 0)
    ]
    return Formula(variables, tuple(clauses))


def pigeonhole(holes: int) -> Formula:
    places = [tuple(range(pigeon * holes + 1, (pigeon + 1) * holes + 1)) for pigeon in range(holes + 1)]
    apart = [(-one[h], -other[h]) for one, other in combinations(places, 2) for h in range(holes)]
    return Formula(holes * (holes + 1), (*places, *apart))


def wide_clause(width: int) -> Formula:
    return Formula(width, (*((-x,) for x in range(1, width)), tuple(range(1, width + 1)), (-width,)))
