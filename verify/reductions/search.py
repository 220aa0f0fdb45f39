"""Evidence for the answer to a question. Each function sees one question, and never where it came from."""

import math
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from verify.kernel.reduction.boolean import Satisfiable, Solvable
from verify.kernel.reduction.constrained import Feasible
from verify.kernel.reduction.question import Question
from verify.kernel.reduction.rup import Clause
from verify.reductions.cadical import GaveUp, Solver, solve

DEFAULT_TIMEOUT = 120.0
# On so few clauses, to set up the log of a proof takes longer than to search twice.
_FEW_CLAUSES = 150

Evidence = dict[str, Any]


def estimated_clauses(question: Question) -> float:
    """About how many clauses a search would build. An MDP's totals cannot be counted ahead."""
    if not isinstance(question, Solvable):
        return question.size if isinstance(question, Satisfiable) else math.inf
    estimate = 0
    for terms, _, _ in question.constraints:
        sums = 2 ** len(terms) if len(terms) <= 3 else 1 + sum(abs(w.numerator) for _, w in terms)
        estimate += min(len(terms) * sums // 2, 2 ** len(terms))
    return estimate


class Search:
    """The search on one question. It raises GaveUp once it has run for `timeout` CPU seconds."""

    def __init__(self, question: Question, timeout: float, conflicts: int | None = None) -> None:
        self._question, self._clauses = question, question.clauses()
        self._deadline, self._conflicts = time.thread_time() + timeout, conflicts
        self._cuts: list[list[int]] = []
        self._found: list[list[int]] = []

    @cached_property
    def _lister(self) -> Solver:
        """It logs no proof, and goes on from the witnesses that it has found."""
        solver = Solver(self._question.choices, self._deadline, self._conflicts)
        solver.add(self._clauses)
        return solver

    def answer(self) -> Evidence:
        """A witness, or a refutation."""
        lists_first = isinstance(self._question, Feasible) or len(self._clauses) <= _FEW_CLAUSES
        if lists_first and (found := self.witnesses(1)):
            return {"witness": found[0]}
        return self.besides([])

    def witnesses(self, limit: int) -> list[list[int]]:
        """Up to `limit` witnesses. If there are fewer, these are all."""
        solver, found = self._lister, self._found
        while len(found) < limit and (model := solver.model()) is not None:
            if cuts := self._cuts_against(model):
                solver.add([-choice for choice in cut[1:]] for cut in cuts)
                self._cuts += cuts
            else:
                found.append(model)
                solver.add([self._excluding(model)])
        return found[:limit]

    def besides(self, witnesses: Sequence[list[int]]) -> Evidence:
        """A model that is none of these witnesses, or a refutation that shows that there is no other."""
        clauses = [*self._clauses, *map(self._excluding, witnesses), *self._cut_clauses()]
        model, steps = solve(clauses, self._question.choices, self._deadline, self._conflicts)
        return {"witness": model} if model is not None else {"cuts": list(self._cuts), "steps": steps}

    def _excluding(self, witness: list[int]) -> Clause:
        return Question.excluding(self._question, set(witness))

    def _cut_clauses(self) -> list[Clause]:
        return [[-choice for choice in cut[1:]] for cut in self._cuts]

    def _cuts_against(self, policy: list[int]) -> list[list[int]]:
        """Budgets are not in the clauses, so a policy that breaks one is ruled out when it turns up."""
        question = self._question
        if not isinstance(question, Feasible):
            return []
        broken = question.excesses(question.visits(set(policy)))
        return [[k, *self._culprits(question, k, [], policy)] for k, _ in broken]

    def _culprits(self, question: Feasible, constraint: int, kept: list[int], rest: list[int]) -> list[int]:
        """A minimal part of `rest` that breaks the constraint together with `kept`, found by halving."""
        if time.thread_time() > self._deadline:
            raise GaveUp("the search reached its time limit")
        if question.overspends(constraint, set(kept)):
            return []
        if len(rest) <= 1:
            return rest
        first, second = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        second = self._culprits(question, constraint, kept + first, second)
        return self._culprits(question, constraint, kept + second, first) + second
