"""SAT and 3-SAT, as problems."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np

from verify.kernel.errors import InputError, LimitError
from verify.kernel.reduction.boolean import Satisfiable
from verify.kernel.reduction.question import MAX_ENCODING, Chosen
from verify.reductions.forms import Values
from verify.reductions.formulas import (
    Formula,
    all_signs,
    clause_text,
    implication_chain,
    is_true,
    odd_cycle,
    odd_parity,
    pigeonhole,
    random_clauses,
    small_formulas,
    wide_clause,
)
from verify.reductions.problem import Malformed, Posed, Problem, shown
from verify.reductions.stated import ByCondition
from verify.reductions.statement import Statement
from verify.symbolic.gadget import SATISFIES

# L lists the literals as they occur, so their order and their repeats are kept.
_ANY_WIDTH = Statement.of(
    {
        "variables": "X",
        "clauses": "C",
        "literals": "L",
        "clause": "clause in Map(L, C)",
        "variable": "variable in Map(L, X)",
        "positive": "pos in Subset(L)",
    },
    "A in Subset(X)",
    {"a clause is false": "Satisfies(A)"},
    let=SATISFIES,
)
# Each clause has three slots, so a shorter one repeats its last literal. The sign 1 is positive.
SLOTS = {
    "variables": "X",
    "clauses": "C",
    "variable": "variable in Map(C, 3, X)",
    "sign": "sign in Map(C, 3, 2)",
}
_THREE_SLOTS = Statement.of(
    SLOTS,
    "A in Subset(X)",
    {"a clause is false": "all(any(A[variable[c, j]] == sign[c, j] for j in 3) for c in C)"},
)


@dataclass(frozen=True)
class Satisfiability(ByCondition):
    """A witness maps variables to True or False; one that is left out is false."""

    name: str
    width: int | None = None

    form, judge = Formula, Problem.judge

    @property
    def label(self) -> str:
        return self.name

    @property
    def statement(self) -> Statement:  # type: ignore[override]
        return _ANY_WIDTH if self.width is None else _THREE_SLOTS

    def includes(self, other: Problem) -> bool:
        return isinstance(other, Satisfiability) and self.width in (None, other.width)

    def values(self, instance: Formula) -> Values:
        """The variables count from 1, and the clauses from 0."""
        values: Values = {
            "X": tuple(range(1, instance.variables + 1)),
            "C": tuple(range(len(instance.clauses))),
        }
        if self.width is None:
            literals = {(c, k): x for c, own in enumerate(instance.clauses) for k, x in enumerate(own)}
            return values | {
                "L": tuple(literals),
                "clause": {place: place[0] for place in literals},
                "variable": {place: abs(x) for place, x in literals.items()},
                "pos": [place for place, x in literals.items() if x > 0],
            }
        slots = {
            (c, j): own[min(j, len(own) - 1)] for c, own in enumerate(instance.clauses) for j in range(3)
        }
        variable, sign = (
            {slot: abs(x) for slot, x in slots.items()},
            [slot for slot in slots if slots[slot] > 0],
        )
        return values | {"variable": variable, "sign": sign}

    def instance_of(self, values: Values) -> Formula:
        """The variables are numbered in their order."""
        numbers = {x: n for n, x in enumerate(values["X"], 1)}
        clauses: dict[Any, list[int]] = {c: [] for c in values["C"]}
        if self.width is None:
            positive = set(values["pos"])
            for x in values["L"]:
                clauses[values["clause"][x]].append(
                    numbers[values["variable"][x]] * (1 if x in positive else -1)
                )
        else:
            positive = set(values["sign"])
            for slot in product(clauses, range(3)):
                clauses[slot[0]].append(numbers[values["variable"][slot]] * (1 if slot in positive else -1))
        return Formula(len(numbers), tuple(map(tuple, clauses.values())))

    def _read_witness(self, known: Values, witness: Any) -> Values:
        return {"A": dict.fromkeys(_true_variables(len(known["X"]), witness), True)}

    def _write_witness(self, known: Values, values: Values) -> dict[int, bool]:
        true = set(values["A"])
        return {x: x in true for x in known["X"]}

    def read(self, data: Any) -> Formula:
        if hasattr(data, "nv") and hasattr(data, "clauses"):
            return self._from_pysat(data)
        try:
            variables, clauses = Formula(**data) if isinstance(data, Mapping) else data
            return Formula(_literal(variables), tuple(map(_clause, clauses)))
        except (TypeError, ValueError):
            raise InputError(f"expected Formula(variables, clauses of integers), not {shown(data)}") from None

    def _from_pysat(self, cnf: Any) -> Formula:
        """Its count of variables falls behind when the list of clauses is changed directly."""
        if getattr(cnf, "atmosts", None):
            raise InputError("this CNFPlus has cardinality constraints; encode them as clauses, with CardEnc")
        variables, clauses = self.read((cnf.nv, cnf.clauses))
        return Formula(max([variables, *(abs(literal) for clause in clauses for literal in clause)]), clauses)

    def pose(self, instance: Formula, terms: int = MAX_ENCODING) -> Posed:
        variables, clauses = instance
        try:
            question = Satisfiable(variables, tuple(map(tuple, clauses)), self.width)
        except LimitError:
            raise
        except InputError as error:
            spelled = {"kind": "cnf", "variables": variables, "formula": clauses, "width": self.width}
            raise Malformed(str(error), spelled) from None

        def decode(chosen: Chosen) -> dict[int, bool]:
            return {variable: variable in chosen for variable in range(1, variables + 1)}

        def explain(chosen: Chosen) -> str | None:
            assignment = decode(chosen)
            false = (c for c in clauses if not any(is_true(literal, assignment) for literal in c))
            return next((f"the clause {clause_text(clause)} is false" for clause in false), None)

        return Posed(question, partial(_true_variables, variables), decode, explain)

    def show(self, instance: Formula) -> str:
        return f"{instance}, over {instance.variables} variable(s)"

    def small(self) -> list[Formula]:
        return [Formula(0, ()), Formula(1, ()), *small_formulas(1, 3), *small_formulas(2, 3)]

    def random(self, rng: np.random.Generator) -> Formula:
        """On so few variables, even odds take more clauses than the ratio 4.26 gives."""
        variables = int(rng.integers(3, 6))
        if self.width is None and rng.random() < 0.5:
            widths = rng.integers(1, 8, size=12).tolist()
            return Formula(7, tuple(random_clauses(rng, 7, 1, w)[0] for w in [*widths, 1, 1, 1]))
        return Formula(variables, random_clauses(rng, variables, 4 * variables + 6, 3))

    def structured(self) -> Iterator[Formula]:
        """Unsatisfiable formulas, each also without its first clause and without its last."""
        wholes = [all_signs(2), all_signs(3), implication_chain(5), pigeonhole(2), odd_cycle(5)]
        wholes += [Formula(2, ((1, 1, 2), (-1, -1, -1), (-2, 1, -2)))]
        if self.width is None:
            wholes += [Formula(1, ((1,), ())), all_signs(4), wide_clause(5), wide_clause(8)]
        for whole in wholes:
            yield from (
                whole,
                whole._replace(clauses=whole.clauses[1:]),
                whole._replace(clauses=whole.clauses[:-1]),
            )

    def planted(self, rng: np.random.Generator, n: int) -> Iterator[tuple[Formula, Any]]:
        """Random clauses that a hidden assignment meets, a chain that forces it, and two noes."""
        true = (rng.permutation(np.arange(1, n + 1)) * rng.choice((-1, 1), size=n)).tolist()
        hidden = {abs(literal): literal > 0 for literal in sorted(true, key=abs)}
        drawn = random_clauses(rng, n, min(5 * n, 2 * n + 60), 3)
        if self.width is None:
            drawn += random_clauses(rng, n, 2, n // 2 + 1)
        yield Formula(n, tuple(c for c in drawn if any(is_true(literal, hidden) for literal in c))), hidden
        chain = ((true[0],), *((-first, second) for first, second in pairwise(true)))
        yield Formula(n, chain), hidden
        yield Formula(n, (*chain, (-true[-1],))), None
        yield odd_parity(rng, n), None

    def smaller(self, instance: Formula) -> Iterator[Formula]:
        variables, clauses = instance.variables, tuple(map(tuple, instance.clauses))
        used = sorted({abs(literal) for clause in clauses for literal in clause})
        if len(used) < variables:
            yield _renamed(clauses, {x: new for new, x in enumerate(used, 1)})
        for literal in (sign * x for x in used for sign in (1, -1)):
            rest = (tuple(other for other in c if other != -literal) for c in clauses if literal not in c)
            yield Formula(variables, tuple(rest))
        for k in range(len(clauses)):
            yield Formula(variables, clauses[:k] + clauses[k + 1 :])
        for k, clause in enumerate(clauses):
            for i in range(len(clause)):
                yield Formula(variables, (*clauses[:k], clause[:i] + clause[i + 1 :], *clauses[k + 1 :]))


@dataclass(frozen=True)
class ExactlyThree(Satisfiability):
    """3-SAT with exactly three literals in each clause, which are on three variables if `distinct`."""

    width: int | None = 3
    distinct: bool = False

    @property
    def statement(self) -> Statement:  # type: ignore[override]
        apart = "all(variable[c, i] != variable[c, j] for c in C for i in 3 for j in 3 if i != j)"
        return replace(_THREE_SLOTS, assumed=(("a clause repeats a variable", apart),) * self.distinct)

    def includes(self, other: Problem) -> bool:
        return isinstance(other, ExactlyThree) and other.distinct >= self.distinct

    def read(self, data: Any) -> Formula:
        formula = super().read(data)
        for number, clause in enumerate(formula.clauses, 1):
            if len(clause) != 3 or (self.distinct and len(set(map(abs, clause))) != 3):
                needed = "exactly three literals" + ", on different variables" * self.distinct
                raise InputError(f"clause {number}, {clause_text(clause)}, must have {needed}")
        return formula

    def small(self) -> list[Formula]:
        widened = map(self._widened, super().small())
        return list({(f.variables, frozenset(f.clauses)): f for f in widened}.values())

    def structured(self) -> Iterator[Formula]:
        return map(self._widened, super().structured())

    def planted(self, rng: np.random.Generator, n: int) -> Iterator[tuple[Formula, Any]]:
        return ((self._widened(formula), witness) for formula, witness in super().planted(rng, n))

    def _widened(self, formula: Formula) -> Formula:
        """An equivalent formula: a short clause repeats a literal, or takes each sign of other variables."""
        if not self.distinct:
            return formula._replace(clauses=tuple((*c, *c, *c)[:3] for c in formula.clauses))
        clauses: list[tuple[int, ...]] = []
        for clause in (tuple(dict.fromkeys(c)) for c in formula.clauses if not any(-x in c for x in c)):
            others = [x for x in (1, 2, 3) if x not in map(abs, clause)][: 3 - len(clause)]
            clauses += [(*clause, *signs) for signs in product(*((x, -x) for x in others))]
        return Formula(max(formula.variables, 3), tuple(dict.fromkeys(clauses)))


SAT = Satisfiability("SAT")
THREE_SAT = Satisfiability("3-SAT", 3)
EXACT_THREE_SAT = ExactlyThree("exact 3-SAT")
STRICT_THREE_SAT = ExactlyThree("strict 3-SAT", distinct=True)


def _true_variables(variables: int, assignment: Any) -> list[int]:
    if not isinstance(assignment, Mapping):
        raise InputError(f"an assignment is a dict from variables to truth values, not {shown(assignment)}")
    for variable, value in assignment.items():
        if variable not in range(1, variables + 1) or value not in (False, True):
            entry = shown({variable: value})
            raise InputError(f"{entry} does not set one of the variables 1 to {variables} to True or False")
    return sorted(int(variable) for variable, value in assignment.items() if value)


def _clause(literals: Any) -> tuple[int, ...]:
    if isinstance(literals, Mapping):  # Its keys alone would lose the signs.
        raise TypeError
    return tuple(map(_literal, literals))


def _literal(value: Any) -> int:
    if isinstance(value, bool):
        raise TypeError
    return operator.index(value)


def _renamed(clauses: Iterable[Sequence[int]], names: Mapping[int, int]) -> Formula:
    return Formula(len(names), tuple(tuple(names[x] if x > 0 else -names[-x] for x in c) for c in clauses))
