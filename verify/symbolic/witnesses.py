"""The points that bear on a statement: a counterexample, a gap in its domain, and one for its hypotheses."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import chain

from verify.kernel.errors import LimitError
from verify.kernel.symbolic.evaluation import Undefined
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.statements import Statement, duties, is_branched
from verify.kernel.symbolic.terms import NAT, TRUE, Term, conjunction
from verify.kernel.verdicts import Verdict
from verify.plaintext import show
from verify.results import Result
from verify.symbolic.consequences import has_described, optimum_behind
from verify.symbolic.derivation import FALSE
from verify.symbolic.points.deciding import Decider
from verify.symbolic.points.grounding import Grounding, Shape, Values
from verify.symbolic.points.judging import Judged
from verify.symbolic.points.searching import QUICK, Search, Sizes
from verify.symbolic.points.showing import Showing
from verify.symbolic.points.solving import Solver
from verify.symbolic.search.context import Deadline, OutOfTime

_LONG_RUN = 40  # step counts, within which a drifting sequence usually meets its bound


class Witnesses:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement

    @cached_property
    def counterexample(self) -> Search[Result]:
        """It finds the kernel's refutation."""
        statement = self.statement

        def check(values: Values, decider: Decider) -> Callable[[], Result | None] | None:
            judged = Judged(statement, values, decider)
            return None if judged.holds else lambda: _if(judged.result(), Verdict.REFUTED)

        given = [*statement.given, *_domain(statement.formulas)]
        return Search(statement.signature(), given, ("not", statement.goal), check)

    @cached_property
    def gap(self) -> Search[str] | None:
        """It says what is undefined, at a point which meets every hypothesis that is defined there."""
        gaps = [[("not", duty) for duty in duties(formula)] for formula in self.statement.formulas]
        if not any(gaps):
            return None
        given = [
            ("or", x, *gap) if gap and not _can_vouch(x) else x
            for x, gap in zip(self.statement.given, gaps, strict=False)
        ]
        return Search(
            self.statement.signature(), given, ("or", FALSE, *chain(*gaps)), self._undefined, is_minor=True
        )

    def _undefined(self, values: Values, decider: Decider) -> Callable[[], str] | None:
        point, reasons = decider.point(self.statement.signature(), values), []
        for formula in self.statement.given:
            try:
                if not point.meets(formula):
                    return None
            except Undefined as error:
                reasons.append(str(error))
        parts = dict(point.parts)
        try:
            point.meets(self.statement.goal)
        except Undefined as error:
            reasons.append(str(error))

        def finish() -> str:
            Showing(decider).evidence(parts)
            return reasons[0] + f" when {show(point.spelled)}" * bool(point.spelled)

        return finish if reasons else None

    @cached_property
    def example(self) -> Search[Result]:
        """It finds a point that meets the hypotheses."""
        given = self.statement.given
        statement = Statement(given, TRUE)

        def check(values: Values, decider: Decider) -> Callable[[], Result | None]:
            judged = Judged(statement, values, decider)
            return lambda: _if(judged.result(), Verdict.CERTIFIED)

        return Search(statement.signature(), [*given, *_domain(given)], None, check, is_minor=True)

    def hypotheses_can_hold(self, deadline: Deadline) -> bool | None:
        """True at a point that meets them. False if z3 rules them out at every size that it gets through."""
        if self.example.run(deadline, QUICK) is not None:
            return True
        if self._are_ruled_out(deadline):
            return False
        return self.example.run(deadline) is not None or None

    def _are_ruled_out(self, deadline: Deadline) -> bool:
        """Many hypotheses need two members in each set, so a search that ends before that tells nothing."""
        search, is_ruled_out, is_far_enough = self.example, False, False
        with suppress(OutOfTime):
            for sizes in chain(search.small_sizes(), search.hinted_sizes(), search.large_sizes()):
                answer = self._unrolled(sizes, deadline)
                if answer == "sat" and NAT in sizes:
                    with suppress(OutOfTime):
                        answer = self._unrolled({**sizes, NAT: _LONG_RUN}, Deadline.after(0.3)) or answer
                if answer not in ("unsat", None):
                    return False
                is_ruled_out |= answer == "unsat"
                is_far_enough |= answer == "unsat" and min(sizes.values(), default=2) > 1
            return is_ruled_out
        return is_far_enough

    def _unrolled(self, sizes: Sizes, deadline: Deadline) -> str | None:
        """z3's answer on the hypotheses at the first step counts. No sequence is taken to become constant."""
        search = self.example
        shape = search.shape(sizes)
        try:
            grounding = Grounding(
                search.signature, Shape(shape.sizes, shape.length, shape.steps + search.literals), deadline
            )
            formula = grounding.formula(conjunction(self.statement.given), {})
        except LimitError:
            return None
        if not grounding.is_complete:
            return "unknown"
        graph = grounding.graph
        return Solver(graph, graph.skolemized(formula), deadline, search.decider.context).refined_check(0.3)


def _can_vouch(hypothesis: Term) -> bool:
    """Whether a hypothesis may show its own domain, as 1/x > 0 does. A proof can then ignore its gaps."""
    return not is_branched(hypothesis) and not has_described(unfolded(hypothesis))


def _domain(formulas: tuple[Term, ...]) -> list[Term]:
    """That the formulas are defined. An optimum over reals has no value in a search unless it is attained."""
    return [duty for x in formulas for duty in duties(x) if not _is_attainment(duty)]


def _is_attainment(duty: Term) -> bool:
    if duty[0] in ("all", "implies"):
        return _is_attainment(duty[-1])
    return duty[0] == "exists" and optimum_behind(duty) is not None


def _if(result: Result, verdict: Verdict) -> Result | None:
    return result if result.verdict is verdict else None
