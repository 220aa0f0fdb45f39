"""The finite families on which the reductions are certified. This module declares no claims."""

from functools import cache
from itertools import combinations_with_replacement, permutations, product

from verify.reductions import Formula, small_formulas

CONTRADICTION = Formula(1, [(1,), (-1,)])


@cache
def distinct_formulas(clauses: int) -> list[Formula]:
    """The sets of 1 to `clauses` clauses over two variables, up to swapping and negating the variables."""
    seen, formulas = set(), []
    for formula in small_formulas(2, clauses):
        if frozenset(map(frozenset, formula.clauses)) not in seen:
            formulas.append(formula)
            for (x, y), signs in product(permutations((1, 2)), product((1, -1), repeat=2)):
                image = {1: signs[0] * x, -1: -signs[0] * x, 2: signs[1] * y, -2: -signs[1] * y}
                seen.add(frozenset(frozenset(image[literal] for literal in c) for c in formula.clauses))
    return formulas


def unsatisfiable_formulas(clauses: int) -> list[Formula]:
    """Those of `distinct_formulas` in which each of the four assignments leaves a clause false."""
    assignments = [set(true) for true in product((1, -1), (2, -2))]
    formulas = distinct_formulas(clauses)
    return [f for f in formulas if all(any(map(true.isdisjoint, f.clauses)) for true in assignments)]


def multisets(count: int, largest: int) -> list[tuple[int, ...]]:
    """Every multiset of 1 to `count` numbers from 1 to `largest`."""
    numbers = range(1, largest + 1)
    return [chosen for size in range(1, count + 1) for chosen in combinations_with_replacement(numbers, size)]
