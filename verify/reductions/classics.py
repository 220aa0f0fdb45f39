"""The textbook reductions among SAT, 3-SAT, subset sum and partition."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from verify.reductions.formulas import Formula, is_true
from verify.reductions.reduction import Reduction
from verify.reductions.sat import SAT, THREE_SAT
from verify.reductions.sums import PARTITION, SUBSET_SUM, SubsetSum

Assignment = Mapping[int, bool]


def _links(formula: Formula) -> Iterator[tuple[Sequence[int], range]]:
    """Each clause with the new variables that it needs."""
    fresh = formula.variables + 1
    for clause in formula.clauses:
        links = range(fresh, fresh + (max(0, len(clause) - 3) if clause else 1))
        fresh += len(links)
        yield clause, links


def split_clauses(formula: Formula) -> Formula:
    """Cut a long clause into a chain. A link is true when the true literal is still to come."""
    variables, clauses = formula.variables, list[Sequence[int]]()
    for clause, links in _links(formula):
        variables += len(links)
        if not clause:
            clauses += [(links[0],), (-links[0],)]
        elif not links:
            clauses.append(clause)
        else:
            middle = [(-link, literal, link + 1) for link, literal in zip(links, clause[2:-2], strict=False)]
            clauses += [(*clause[:2], links[0]), *middle, (-links[-1], *clause[-2:])]
    return Formula(variables, clauses)


def set_links(formula: Formula, assignment: Assignment) -> Assignment:
    extended = dict(assignment)
    for clause, links in _links(formula):
        first = next(k for k, literal in enumerate(clause) if is_true(literal, assignment))
        extended.update({link: first >= passed for passed, link in enumerate(links, 2)})
    return extended


def drop_links(formula: Formula, assignment: Assignment) -> Assignment:
    return {x: assignment[x] for x in range(1, formula.variables + 1)}


SAT_TO_THREE_SAT = Reduction(SAT, THREE_SAT, split_clauses, set_links, drop_links, "sat-to-3sat", (5, 1))


def digit_table(formula: Formula, base: int = 10) -> SubsetSum:
    """A digit for each variable and each clause. Positions 2i - 2 and 2i - 1 are the literals of variable i.

    A clause's digit counts its true literals, and two slack numbers lift any count from 1 to 3 up to 4.
    """
    n, m = formula.variables, len(formula.clauses)
    numbers = [
        base ** (m + x - 1) + sum(clause.count(literal) * base**j for j, clause in enumerate(formula.clauses))
        for x in range(1, n + 1)
        for literal in (x, -x)
    ]
    numbers += [slack * base**j for j in range(m) for slack in (1, 2)]
    return SubsetSum(numbers, sum(base ** (m + i) for i in range(n)) + sum(4 * base**j for j in range(m)))


def rows_and_slack(formula: Formula, assignment: Assignment) -> set[int]:
    chosen = {2 * x - 2 if value else 2 * x - 1 for x, value in assignment.items()}
    for j, clause in enumerate(formula.clauses):
        missing = 4 - sum(is_true(literal, assignment) for literal in clause)
        chosen |= {2 * (formula.variables + j) + bit for bit in (0, 1) if missing >> bit & 1}
    return chosen


def read_rows(formula: Formula, chosen: Collection[int]) -> Assignment:
    return {x: 2 * x - 2 in chosen for x in range(1, formula.variables + 1)}


THREE_SAT_TO_SUBSET_SUM = Reduction(
    THREE_SAT, SUBSET_SUM, digit_table, rows_and_slack, read_rows, "3sat-to-subset-sum", (10, 2)
)


def add_ballast(instance: SubsetSum) -> tuple[int, ...]:
    """Two numbers too large to share a part, of which the first needs just the target to make up half."""
    total = sum(instance.numbers)
    if instance.target > total:
        return (1,)
    return (*instance.numbers, 2 * total - instance.target, total + instance.target)


def with_ballast(instance: SubsetSum, chosen: Collection[int]) -> set[int]:
    return {*chosen, len(instance.numbers)}


def beside_ballast(instance: SubsetSum, part: Collection[int]) -> set[int]:
    first = len(instance.numbers)
    return {k for k in range(first) if (k in part) == (first in part)}


SUBSET_SUM_TO_PARTITION = Reduction(
    SUBSET_SUM, PARTITION, add_ballast, with_ballast, beside_ballast, "subset-sum-to-partition", (6, 1)
)
