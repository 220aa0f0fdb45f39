"""Looking for points: z3 proposes at growing sizes, and the kernel's evaluator has the last word."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product
from math import prod
from typing import Any

import z3

from verify.kernel.errors import LimitError, Rejected
from verify.kernel.symbolic.evaluation import Undefined
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.points import Point
from verify.kernel.symbolic.statements import Statement, duties
from verify.kernel.symbolic.terms import NAT, Term, free_names, subterms
from verify.symbolic.derivation import FALSE
from verify.symbolic.encoding import Encoding, furthest_literal, is_encodable, real, value_in
from verify.symbolic.search.context import Deadline, OutOfTime

Values = dict[str, Any]
Sizes = Mapping[str, int]

_NICE = [Fraction(x) for x in ("0", "1", "-1", "2", "1/2", "-2", "3", "1/3", "1/4", "-1/2", "3/4", "4", "10")]
_LARGE_SIZES = (4, 5, 6, 8, 12, 16, 32, 64, 128, 256)
_MAX_UNKNOWNS = 600
_LONG_RUN = 40  # step counts, within which a drifting sequence usually meets its bound


class Witnesses:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.signature = statement.signature()
        formulas = [*statement.formulas, *(duty for f in statement.formulas for duty in duties(f))]
        self.sets = [*self.signature.sets, *([NAT] if any(NAT in free_names(f) for f in formulas) else [])]
        self.literals = max(map(furthest_literal, statement.formulas))
        self._impossible: set[object] = set()

    def counterexample(self, deadline: Deadline, *, thorough: bool) -> Values | None:
        """The smallest point found that meets the hypotheses and breaks the goal."""

        def breaks(point: Point) -> bool:
            return all(point.truth(f, {}) for f in self.statement.given) and not point.truth(
                self.statement.goal, {}
            )

        defined = [duty for formula in self.statement.formulas for duty in duties(formula)]
        formulas = [*self.statement.given, *defined, ("not", self.statement.goal)]
        return self._smallest(formulas, breaks, deadline, thorough)

    def failing_counts(self, values: Values) -> dict[str, int]:
        """The first step counts at which a goal for all of them fails, which a witness does not list."""
        point, goal, at = Point(self.signature, values), self.statement.goal, dict[str, int]()
        with suppress(Rejected, LimitError, StopIteration):
            while goal[0] == "all" and goal[2] == NAT:
                _, name, _, goal = goal
                at[name] = next(n for n in range(point.longest + 64) if not point.truth(goal, at | {name: n}))
        return at

    def undefined_at(self, deadline: Deadline) -> tuple[str, Values] | None:
        """An operation that is undefined at a point which meets every hypothesis that is defined there."""
        reasons: list[str] = []

        def is_undefined(point: Point) -> bool:
            reasons.clear()
            for position, formula in enumerate(self.statement.formulas):
                try:
                    if not point.truth(formula, {}) and position < len(self.statement.given):
                        return False
                except Undefined as error:
                    reasons.append(str(error))
            return bool(reasons)

        gaps = [[("not", duty) for duty in duties(formula)] for formula in self.statement.formulas]
        given = [
            ("or", formula, FALSE, *gap) for formula, gap in zip(self.statement.given, gaps, strict=False)
        ]
        somewhere = ("or", FALSE, FALSE, *(failure for gap in gaps for failure in gap))
        found = self._smallest([*given, somewhere], is_undefined, deadline, False) if any(gaps) else None
        return None if found is None or not self._accepts(is_undefined, found) else (reasons[0], found)

    def hypotheses_can_hold(self, deadline: Deadline) -> bool | None:
        """True at a point that meets them. False if z3 rules them out at every size that it gets through."""
        given, answers = self.statement.given, set()

        def meets(point: Point) -> bool:
            return all(point.truth(formula, {}) for formula in given)

        with suppress(OutOfTime):
            for sizes in self._sizes(thorough=True):
                if (answer := self._unrolled(sizes, deadline)) == "unknown":
                    return None
                answers.add(answer)
                if answer == "sat":
                    defined = [duty for formula in given for duty in duties(formula)]
                    if self._smallest([*given, *defined], meets, deadline, False) is not None:
                        return True
                    longer = {**sizes, NAT: self.literals + _LONG_RUN}
                    answers = {self._unrolled(longer, Deadline.after(0.3)) if NAT in sizes else "sat"}
                    if answers != {"unsat"}:
                        return None
        return False if answers - {None} == {"unsat"} else None

    def _unrolled(self, sizes: Sizes, deadline: Deadline) -> str | None:
        """z3's answer on the hypotheses at the first step counts. No sequence is taken to become constant."""
        steps = {**sizes, NAT: sizes[NAT] + self.literals} if NAT in sizes else sizes
        posed = self._pose(self.statement.given, steps, steps.get(NAT, 1) + self.literals + 1, deadline)
        return None if posed is None else str(_refined_check(*posed, deadline))

    def _sizes(self, thorough: bool) -> Iterator[Sizes]:
        small = islice(product((1, 2, 3) if len(self.sets) <= 4 else (1, 2), repeat=len(self.sets)), 256)
        for sizes in sorted(small, key=lambda sizes: (max(sizes, default=0), sum(sizes))):
            yield dict(zip(self.sets, sizes, strict=True))
        # A hypothesis such as len(I) == 7 allows only sizes near its own numbers.
        written = {n + more for f in self.statement.given for n in _whole_numbers(f) for more in (0, 1)}
        hinted = sorted(n for n in written | {1} if 0 < n <= _LARGE_SIZES[-1]) if thorough else []
        for sizes in islice(product(hinted, repeat=len(self.sets)), 64):
            if max(sizes, default=0) > 3:
                yield dict(zip(self.sets, sizes, strict=True))
        for size in _LARGE_SIZES[: None if thorough else 2] if self.sets else ():
            for grown in self.sets if len(self.sets) > 1 else ():
                yield {name: size if name == grown else 1 for name in self.sets}
            yield dict.fromkeys(self.sets, size)

    def _smallest(
        self, formulas: Sequence[Term], test: Callable[[Point], bool], deadline: Deadline, thorough: bool
    ) -> Values | None:
        best = None
        with suppress(OutOfTime):
            for sizes in self._sizes(thorough):
                if (best := self._at(sizes, formulas, test, deadline, thorough)) is not None:
                    low, high = 3, max(sizes.values(), default=0)
                    while high - low > 1:
                        middle = (low + high) // 2
                        smaller = {name: min(size, middle) for name, size in sizes.items()}
                        found = self._at(smaller, formulas, test, deadline, thorough)
                        best, low, high = (best, middle, high) if found is None else (found, low, middle)
                    break
        return best

    def _pose(
        self, formulas: Sequence[Term], sizes: Sizes, length: int, deadline: Deadline
    ) -> tuple[Any, Encoding] | None:
        deadline.check()
        axes, formulas = self.signature.axes.values(), list(map(unfolded, formulas))
        if (
            self.signature.targets
            or self.signature.functions
            or not all(map(is_encodable, formulas))
            or any(isinstance(x, tuple) for each in axes for x in each)
        ):
            return None
        if sum(prod(sizes.get(axis or "", length) for axis in each) for each in axes) > _MAX_UNKNOWNS:
            return None
        encoding, solver = Encoding(self.signature, sizes, length, deadline), z3.SimpleSolver()
        solver.add([encoding.formula(formula, {}) for formula in formulas])
        solver.add(encoding.lemmas)
        return solver, encoding

    def _at(
        self,
        sizes: Sizes,
        formulas: Sequence[Term],
        test: Callable[[Point], bool],
        deadline: Deadline,
        thorough: bool,
    ) -> Values | None:
        key = (tuple(sizes.values()), tuple(formulas))
        length = sizes.get(NAT, 1) + self.literals
        steps = {**sizes, NAT: length + 1} if NAT in sizes else sizes
        if key in self._impossible or (posed := self._pose(formulas, steps, length, deadline)) is None:
            return None
        solver, encoding = posed
        generator = random.Random(0)
        for attempt in range((3 if encoding.is_exact else 10) * (4 if thorough else 1)):
            answer = _check(solver, deadline, 0.6 if thorough and not attempt else 0.15)
            if answer == z3.unsat:
                self._impossible.add(key)
                return None
            if answer != z3.sat and attempt > 1:
                return None
            first = solver.model() if answer == z3.sat else None
            last = _pinned(solver, encoding, first, generator if attempt else None, deadline)
            for model in filter(lambda model: model is not None, (last, first)):
                if self._accepts(test, values := encoding.point(model)):
                    return values
                solver.add(list(encoding.refinements(model)))
        return None

    def _accepts(self, test: Callable[[Point], bool], values: Values) -> bool:
        try:
            return test(Point(self.signature, values))
        except (Rejected, LimitError):
            return False


def _whole_numbers(term: Term) -> Iterator[int]:
    return (n for x in subterms(term) if x[0] == "num" for n in x[1].as_integer_ratio())


def _check(solver: Any, deadline: Deadline, seconds: float) -> Any:
    """The resource limit does the stopping, since it does not depend on the machine's load."""
    deadline.check()
    solver.set("rlimit", int(1_500_000 * seconds), "timeout", int(4000 * min(seconds, deadline.left)) + 20)
    return solver.check()


def _refined_check(solver: Any, encoding: Encoding, deadline: Deadline) -> Any:
    """Values of log and exp are only hemmed in, so a model must survive a few rounds of tightening."""
    answer = _check(solver, deadline, 0.3)
    for _ in range(0 if encoding.is_exact or answer != z3.sat else 2):
        solver.add(list(encoding.refinements(solver.model())))
        if (refined := _check(solver, deadline, 0.02)) != z3.sat:
            return z3.unsat if refined == z3.unsat else answer
    return answer


def _pinned(
    solver: Any, encoding: Encoding, model: Any, generator: random.Random | None, deadline: Deadline
) -> Any:
    """Fix the unknowns one by one to readable numbers: the simplest that fit, or random ones."""
    unknowns = list(encoding.unknowns.values())
    if generator:
        generator.shuffle(unknowns)
    with suppress(OutOfTime):
        for unknown in unknowns:
            options = generator.sample(_NICE, 4) if generator else _NICE
            current = None if model is None else value_in(model, unknown)
            near = (
                []
                if current is None
                else [current.limit_denominator(10**n) for n in (0, 1, 2, 4)] + [current]
            )
            for value in dict.fromkeys([*options, *near]):
                solver.push()
                solver.add(unknown == real(value))
                if model is not None and z3.is_true(
                    model.eval(unknown == real(value), model_completion=True)
                ):
                    break
                answer = _check(solver, deadline, 0.03)
                model = solver.model() if answer == z3.sat else model
                if answer == z3.sat or (model is None and answer == z3.unknown):
                    break
                solver.pop()
    solver.pop(solver.num_scopes())
    return model
