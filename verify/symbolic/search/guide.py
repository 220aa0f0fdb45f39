"""Which needs to meet next: those left open by the cheapest partial proof.

A partial proof is a combination of candidates in which some monomials are excused from canceling, at a price.
The linear program grows with the candidates and is solved again from its last basis, hundreds of times, so
it talks to HiGHS directly.
"""

import highspy
from flint import fmpq

from verify.kernel.symbolic.polynomials import Monomial
from verify.symbolic.search.context import Deadline
from verify.symbolic.search.weights import Candidate, Weights

Need = tuple[Monomial, int]  # a monomial, and the sign of the coefficient that would cancel it

_INFINITY = highspy.kHighsInf
_STRICT, _GOAL = 0, 1  # the rows that ask for a strict candidate, and for one that uses the negated goal
_PRICE_WITHOUT_GOAL = 300.0
_NEGLIGIBLE = 1e-9
# A degenerate program can stall for minutes, and no deadline reaches into a run.
_MAX_PIVOTS, _MAX_RUNS = 1_000, 20


class Guide:
    def __init__(self, deadline: Deadline, *, wants_goal: bool) -> None:
        self._deadline = deadline
        self._lp = highspy.Highs()
        self._lp.setOptionValue("output_flag", False)
        self._lp.setOptionValue("presolve", "off")
        self._lp.setOptionValue("simplex_strategy", 4)  # primal, since new columns keep the basis feasible
        self._lp.setOptionValue("simplex_iteration_limit", _MAX_PIVOTS)
        self._rows: dict[Monomial, int] = {}
        self._excuses: dict[Need, int] = {}
        self._columns = 0
        self._candidates: dict[int, tuple[Candidate, fmpq]] = {}  # by column, with the column's factor
        self._lp.addRow(0.1 if wants_goal else 1, _INFINITY, 0, [], [])
        self._lp.addRow(float(wants_goal), _INFINITY, 0, [], [])
        self._column(_PRICE_WITHOUT_GOAL, {_GOAL: 1})

    def _row(self, monomial: Monomial) -> int:
        if monomial not in self._rows:
            self._rows[monomial] = len(self._rows) + 2
            self._lp.addRow(0, 0, 0, [], [])
        return self._rows[monomial]

    def _column(self, price: float, entries: dict[int, float]) -> int:
        self._lp.addCol(price, 0, _INFINITY, len(entries), list(entries), list(entries.values()))
        self._columns += 1
        return self._columns - 1

    def add(self, candidate: Candidate, price: float, *, uses_goal: bool) -> None:
        scale = max(map(abs, candidate.poly.terms.values()), default=fmpq(1))
        entries = {self._row(m): float(weight / scale) for m, weight in candidate.poly.terms.items()}
        if candidate.relation == "==":
            opposite = self._column(price, {row: -value for row, value in entries.items()})
            self._candidates[opposite] = candidate, -1 / scale
        else:
            entries |= {_STRICT: float(candidate.relation != ">="), _GOAL: float(uses_goal)}
        self._candidates[self._column(price, entries)] = candidate, 1 / scale

    def excuse(self, need: Need, price: float) -> None:
        if need in self._excuses:
            self._lp.changeColCost(self._excuses[need], price)
        else:
            self._excuses[need] = self._column(price, {self._row(need[0]): need[1]})

    def estimate(self) -> Weights | None:
        """Rough weights of a proof with no need excused. None if there is no such proof."""
        excuses, zeros = list(self._excuses.values()), [0.0] * len(self._excuses)
        self._lp.changeColsBounds(len(excuses), excuses, zeros, zeros)
        self._run()
        status, used = self._lp.getModelStatus(), self._used()
        self._lp.changeColsBounds(len(excuses), excuses, zeros, [_INFINITY] * len(excuses))
        if status == highspy.HighsModelStatus.kInfeasible:
            return None
        columns = ((self._candidates[n], value) for n, value in used.items() if n in self._candidates)
        return [(c, factor * fmpq(*value.as_integer_ratio())) for (c, factor), value in columns]

    def _run(self) -> None:
        for _ in range(_MAX_RUNS):
            self._deadline.check()
            self._lp.run()
            if self._lp.getModelStatus() != highspy.HighsModelStatus.kIterationLimit:
                return

    def _used(self) -> dict[int, float]:
        return {n: value for n, value in enumerate(self._lp.getSolution().col_value) if value > _NEGLIGIBLE}

    def open_needs(self) -> list[Need] | None:
        """None if the solver has no answer."""
        self._run()
        if self._lp.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        used = self._used()
        return [need for need, column in self._excuses.items() if column in used]
