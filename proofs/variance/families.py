"""The finite families on which the reductions are certified. This module declares no claims."""

from itertools import combinations_with_replacement, product

from verify.reductions import Formula, small_formulas

CONTRADICTION = Formula(1, [(1,), (-1,)])


def unsatisfiable_formulas(clauses: int) -> list[Formula]:
    """The sets of 1 to `clauses` clauses over two variables that no assignment satisfies."""
    assignments = [set(true) for true in product((1, -1), (2, -2))]
    formulas = small_formulas(2, clauses)
    return [f for f in formulas if all(any(map(true.isdisjoint, f.clauses)) for true in assignments)]


def multisets(count: int, largest: int) -> list[tuple[int, ...]]:
    """Every multiset of 1 to `count` numbers from 1 to `largest`."""
    numbers = range(1, largest + 1)
    return [chosen for size in range(1, count + 1) for chosen in combinations_with_replacement(numbers, size)]
