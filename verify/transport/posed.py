"""A problem as it was read, with its exact optimum once that has been found."""

from collections.abc import Callable
from typing import Any

import numpy as np

from verify.coupling.model import Model
from verify.coupling.plans import Plan
from verify.coupling.questions import Question
from verify.files.headings import Names
from verify.kernel.certificate import Certificate, Fields
from verify.kernel.errors import Rejected
from verify.results import Result, unknown
from verify.tolerances.weights import without_dust
from verify.transport import proposers
from verify.transport.forest import Forest, Proposal
from verify.transport.nearby import feasible_weights
from verify.transport.simplex import Infeasible, optimize

SMALL = 20_000  # pairs


class Posed:
    """Unless the weights are `exact`, rounding alone never leaves it without a plan."""

    def __init__(self, problem: Fields, exact: bool, labels: tuple[Names, Names] = ((), ())) -> None:
        self.problem, self.model, self.exact = problem, Model(problem, labels), exact
        self._optimum: Forest | None = None

    @property
    def large(self) -> bool:
        return self.model.cost.floats.size > SMALL

    def solve(self, method: str) -> tuple[Forest, bool]:
        """The optimum, and whether the solver gave an answer to start from. Raises `Infeasible`."""
        proposal = proposers.propose(self.model, proposers.BY_NAME[method])
        try:
            self._optimum = optimize(self.model, proposal, refining=method == "pot")
        except Infeasible as obstacle:
            nearby = None if self.exact else feasible_weights(self.model, obstacle.sources, self.large)
            if nearby is None:
                raise
            self.problem = {**self.problem, "nearby": nearby}
            self.model = Model(self.problem, self.model.labels)
            self._optimum = optimize(self.model, proposal, refining=method == "pot")
        return self._optimum, len(proposal.rows) > 0

    def optimum(self) -> Forest:
        """Small problems are quicker to pivot than a solver is to load."""
        return self._optimum or self.solve("pot" if self.large else "pivots")[0]

    def optimum_near(self, plan: Plan) -> Forest:
        """Quicker if the plan is nearly optimal. It is not kept, so that no answer shapes a later verdict."""
        if self._optimum or self.large:
            return self.optimum()
        largest = np.argsort(-plan.amounts.floats, kind="stable")[: 2 * sum(self.model.shape)]
        return optimize(self.model, proposers.unpriced(self.model, plan.rows[largest], plan.columns[largest]))

    def optimum_of(self, other: Model) -> Forest:
        """The optimum for other weights at the same costs, starting from this one."""
        plan = self.optimum().plan()
        start = Proposal(plan["rows"], plan["columns"], *self.optimum().potentials())
        return optimize(other, start, refining=self.large)

    def essential_plan(self, surely: bool = True) -> dict[str, Any]:
        """The optimal plan, less the amounts that only the rounding of the weights makes it move."""
        plan = self.optimum().plan()
        return plan if self.exact else without_dust(self.model, plan, surely)

    def checked(self, name: str, claim: Fields, evidence: Fields) -> Result:
        """The kernel's verdict on one of the `QUESTIONS`, or `unknown` if the evidence shows nothing."""
        try:
            found = Question(name, {**self.problem, **claim}, evidence).instance(self.model)
            return Result(
                Certificate("numeric.instance", found.problem, found.evidence), wording=found.wording
            )
        except Rejected as error:
            question = f"The {name.replace('_', ' ')} in {self.model}"
            return unknown(question, f"The kernel rejected the evidence: {error}.")

    def if_feasible(self, decide: Callable[[], Result]) -> Result:
        try:
            return decide()
        except Infeasible as obstacle:
            return self.checked("infeasible", {}, {"sources": obstacle.sources})
