"""The growing list of kernel steps for one statement, and the search that closes each of them."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from verify.kernel.symbolic.statements import ZERO, Statement
from verify.kernel.symbolic.terms import NAT, Term, free_names, quantified
from verify.kernel.symbolic.theorems import induction_premises, pieces_of, used_positions
from verify.symbolic.search.context import Deadline
from verify.symbolic.search.schedule import EFFORTS, find_refutation

FALSE: Term = ("<", ("num", Fraction(1)), ZERO)


class Derivation:
    def __init__(self, statement: Statement) -> None:
        self.known: list[Term] = list(statement.given)
        self.steps: list[dict[str, Any]] = []

    def record(self, claim: Term, by: str, using: Sequence[int], **details: Any) -> int:
        """Append a step, and return its position."""
        self.steps.append({"claim": claim, "by": by, "using": list(using), **details})
        self.known.append(claim)
        return len(self.known) - 1

    def independent_of(self, hypotheses: Sequence[int], positions: Sequence[int]) -> list[int]:
        """The positions whose formulas were reached without those hypotheses."""
        tainted = set(hypotheses)
        for n, step in enumerate(self.steps, len(self.known) - len(self.steps)):
            if not tainted.isdisjoint(step["using"]) and not tainted.isdisjoint(
                used_positions(step, self.known)
            ):
                tainted.add(n)
        return [n for n in positions if n not in tainted]

    def search(
        self, claim: Term, using: Sequence[int], levels: Sequence[int], deadline: Deadline
    ) -> int | None:
        """The position of the claim, if search proves it from the formulas at `using`."""
        for level in levels:
            if (position := self._attempt(claim, using, level, deadline)) is not None:
                return position
        return None

    def _attempt(self, claim: Term, using: Sequence[int], level: int, deadline: Deadline) -> int | None:
        if (same := next((n for n in using if self.known[n] == claim), None)) is not None:
            return same
        wanted = pieces_of(claim)
        if (same := next((n for n in using if wanted <= pieces_of(self.known[n])), None)) is not None:
            return self.record(claim, "restatement", [same])
        if len(pieces := list(_conjuncts(claim))) > 1:
            positions = self._each(pieces, using, level, deadline)
            return None if positions is None else self.record(claim, "restatement", positions)
        position = self._refute(claim, using, level, deadline)
        if position is None and (moved := step_count_first(claim)) is not None:
            position = self.induction(moved, using, [level], deadline)
            if position is not None and moved != claim:
                return self._refute(claim, [position], 1, Deadline.after(10))
        return position

    def _each(
        self, claims: Sequence[Term], using: Sequence[int], level: int, deadline: Deadline
    ) -> list[int] | None:
        """Prove claims in turn. One that a lower level has already proved from no more than this is kept."""
        positions: list[int] = []
        first = len(self.known) - len(self.steps)
        for claim in claims:
            done = (
                n
                for n, s in enumerate(self.steps, first)
                if s["claim"] == claim and {*s["using"]} <= {*using}
            )
            position = next(done, None)
            position = self._attempt(claim, using, level, deadline) if position is None else position
            if position is None:
                return None
            positions.append(position)
        return positions

    def _refute(self, claim: Term, using: Sequence[int], level: int, deadline: Deadline) -> int | None:
        steps = find_refutation(claim, [self.known[n] for n in using], level, deadline)
        return None if steps is None else self.record(claim, "refutation", using, refutation=steps)

    def induction(
        self, claim: Term, using: Sequence[int], levels: Sequence[int], deadline: Deadline
    ) -> int | None:
        base, step = induction_premises(claim)
        start = self.search(base, using, levels, deadline)
        for level in levels if start is not None else ():
            following = self._refute(step, using, level, deadline)
            if start is not None and following is not None:
                return self.record(claim, "induction", [start, following])
        return None


ALL_LEVELS = range(len(EFFORTS))


def _conjuncts(formula: Term) -> Iterator[Term]:
    """Formulas that together say the same, so that each can be proved and explained alone."""
    match formula:
        case ("and", *parts):
            yield from (piece for part in parts for piece in _conjuncts(part))
        case ("all", name, domain, body) if domain != NAT:
            yield from (("all", name, domain, piece) for piece in _conjuncts(body))
        case _:
            yield formula


def step_count_first(formula: Term) -> Term | None:
    """The same formula with its first quantifier over step counts outermost, if it has one."""
    binders = []
    while formula[0] == "all":
        binders.append(formula[1:3])
        formula = formula[3]
    counts = [binder for binder in binders if binder[1] == NAT and binder[0] in free_names(formula)]
    if not counts or len({name for name, _ in binders}) < len(binders):
        return None
    return quantified([counts[0], *(binder for binder in binders if binder != counts[0])], formula)
