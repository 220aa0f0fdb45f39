"""Questions about Boolean choices: clauses, and linear constraints."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.kernel.arrays import listed
from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import exact, integer
from verify.kernel.reduction.question import MAX_ENCODING, Chosen, Question, bits, narrowed
from verify.kernel.reduction.rup import Clause, whole_numbers

MAX_VARIABLES = 100_000

# ((choice, weight), ...), low, high: the chosen weights must sum to between low and high.
Row = tuple[tuple[tuple[int, Fraction | int], ...], Fraction | int, Fraction | int]


def _variables(count: Any) -> int:
    variables = integer(count, "the number of variables")
    if variables > MAX_VARIABLES:
        raise LimitError(f"the number of variables is past the limit of {MAX_VARIABLES:,}")
    return variables


def _number(value: Any, place: str) -> Fraction | int:
    """Nearly all weights are small integers, and making a Fraction is slow."""
    return value if type(value) is int and abs(value) < 2**31 else exact(value, place)


@dataclass(frozen=True)
class Satisfiable(Question):
    """A CNF formula, whose choices are the true variables. A `width` allows 1 to that many literals."""

    variables: int
    formula: tuple[tuple[int, ...], ...]
    width: int | None

    kind, answer_name = "cnf", "satisfiable"

    def __post_init__(self) -> None:
        variables = _variables(self.variables)
        width = None if self.width is None else integer(self.width, "the width", 1)
        for number, clause in enumerate(listed(self.formula, "the formula"), 1):
            if not whole_numbers(clause) or not all(0 < abs(literal) <= variables for literal in clause):
                raise InputError(f"clause {number} must hold literals of the variables 1 to {variables}")
            if width is not None and not 0 < len(clause) <= width:
                raise InputError(f"clause {number} has {len(clause)} literals, and may have 1 to {width}")
        vars(self).update(variables=variables, formula=tuple(map(tuple, self.formula)), width=width)

    @property
    def choices(self) -> int:
        return self.variables

    @property
    def size(self) -> int:
        return 1 + self.variables + len(self.formula) + sum(map(len, self.formula))

    @property
    def sought(self) -> str:
        return "satisfying assignment"

    def __str__(self) -> str:
        return f"the formula with {self.variables:,} variable(s) and {len(self.formula):,} clause(s)"

    def fault(self, chosen: Chosen) -> str | None:
        for number, clause in enumerate(self.formula, 1):
            if not any((literal > 0) == (abs(literal) in chosen) for literal in clause):
                return f"clause {number} is false"
        return None

    def clauses(self) -> list[Clause]:
        return list(self.formula)

    def facts(self, witness: Chosen) -> dict[str, Any]:
        return {"assignment": [x if x in witness else -x for x in range(1, self.variables + 1)]}


@dataclass(frozen=True)
class Solvable(Question):
    """Linear constraints on variables that are 0 or 1."""

    variables: int
    constraints: tuple[Row, ...]

    kind, answer_name = "linear", "solvable"

    def __post_init__(self) -> None:
        variables, constraints = _variables(self.variables), []
        for row in listed(self.constraints, "the constraints"):
            terms, low, high = listed(row, "a constraint", 3)
            pairs = (listed(term, "a term", 2) for term in listed(terms, "a constraint's terms"))
            terms = tuple((integer(x, "a choice", 1, variables), _number(w, "a weight")) for x, w in pairs)
            constraints.append((terms, _number(low, "a bound"), _number(high, "a bound")))
        vars(self).update(variables=variables, constraints=tuple(constraints))

    @property
    def choices(self) -> int:
        return self.variables

    @cached_property
    def size(self) -> int:
        weights = sum(bits(weight) for terms, _, _ in self.constraints for _, weight in terms)
        return 1 + self.variables + weights + sum(bits(low) + bits(high) for _, low, high in self.constraints)

    @property
    def sought(self) -> str:
        return "0/1 solution"

    def __str__(self) -> str:
        return f"the system of {len(self.constraints):,} constraint(s) on {self.variables:,} choice(s)"

    @cached_property
    def _narrowed(self) -> list[Row]:
        return [
            (tuple((x, narrowed(w)) for x, w in terms), narrowed(a), narrowed(b))
            for terms, a, b in self.constraints
        ]

    def broken(self, chosen: Chosen) -> int | None:
        """The position of the first constraint that the candidate breaks."""
        for position, (terms, low, high) in enumerate(self._narrowed):
            if not low <= sum([weight for choice, weight in terms if choice in chosen]) <= high:
                return position
        return None

    def fault(self, chosen: Chosen) -> str | None:
        position = self.broken(chosen)
        return None if position is None else f"constraint {position + 1} is broken"

    def clauses(self) -> list[Clause]:
        clauses: list[Clause] = []
        top = self.variables
        for row in self.constraints:
            top = _encode_partial_sums(row, top, clauses)
        return clauses


def _encode_partial_sums(row: Row, top: int, clauses: list[Clause]) -> int:
    """Add a variable above `top` for "the first k terms sum to s", and return the new top.

    A partial sum is forbidden once no later terms can meet the bounds, and dropped once none can break them.
    """
    terms = sorted(((choice, narrowed(weight)) for choice, weight in row[0]), key=lambda t: min(t[1], -t[1]))
    low, high = narrowed(row[1]), narrowed(row[2])
    least, most = sum(min(w, 0) for _, w in terms), sum(max(w, 0) for _, w in terms)
    if not terms and not low <= 0 <= high:
        clauses.append([])
    layer: dict[Fraction | int, list[int]] = {0: []}
    for choice, weight in terms:
        least, most = least - min(weight, 0), most - max(weight, 0)
        following: dict[Fraction | int, list[int]] = {}
        for partial, unless in layer.items():
            for literal, total in ((choice, partial), (-choice, partial + weight)):
                if total + most < low or total + least > high:
                    clauses.append([*unless, literal])
                elif total + least < low or total + most > high:
                    if total not in following:
                        top += 1
                        following[total] = [-top]
                    clauses.append([*unless, literal, -following[total][0]])
        if len(clauses) + len(following) * (bits(most - least) // 256) > MAX_ENCODING:
            raise LimitError(f"the constraints are past the limit of {MAX_ENCODING:,} clauses")
        layer = following
    return top
