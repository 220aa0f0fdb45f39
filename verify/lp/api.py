"""The public class."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from verify.allowances import Tolerance
from verify.files import at_file, read_array, read_text
from verify.files.headings import require_one_order
from verify.files.layout import Layout
from verify.files.tables import TableReader
from verify.files.text import FileName
from verify.kernel.arrays import ROUNDING_FLOAT32 as FLOAT32
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numbers import exact, nearest_float
from verify.lp.arrays import (
    Bounds,
    Matrix,
    from_arrays,
    has_exact_entry,
    is_plain,
    is_single,
    labels_of,
    pairs_of,
    rationals,
)
from verify.lp.certificates import LPResult, conclude
from verify.lp.judging import completed, judge
from verify.lp.limitless import agree, with_far_bounds, without_far_bounds
from verify.lp.mps import read_mps
from verify.lp.precision import SINGLE, Precision
from verify.lp.program import Program, floats, fraction
from verify.lp.rounded import Moved, Rounding, Swamped, rounding_notes
from verify.lp.search import Clock, OutOfTime, settle
from verify.lp.simplex import Optimal, Outcome
from verify.lp.tolerances import ROUNDING, ROUNDING_FLOAT32, RTOL, RTOL_FLOAT32, Request
from verify.lp.variables import NamedVariables, Variables
from verify.progress import progress
from verify.results import every, unknown
from verify.tensors import takes_tensors
from verify.tolerances.digits import Digits
from verify.types import Array, Number

if TYPE_CHECKING:
    import cvxpy

Answer = Array | Mapping[str, Array] | Mapping["cvxpy.Variable", Array]
_Use = Callable[[Program, Outcome, Moved | None, Clock], LPResult]

SECONDS = 300.0
_QUESTION = "The optimum of this linear program"
_EITHER = (
    "The last digits of the floats decide. Give reconcile=True (--reconcile) if they are rounded, "
    "or False (--no-reconcile) if exact."
)
_ENDLESS = (
    "A bound of 1e20 or more in size decides the outcome, and most solvers take it as infinite. "
    "If it is, give inf for a variable's bound, or leave out the row. "
    'If it is finite, give it as text, such as "1e20", or scale it down.'
)
_AS_GIVEN = "It passes only with every last digit of the floats as given. If they are exact, give rtol=0."
_SWAMPED = (
    "Give exact numbers, or leave out a redundant row or variable. "
    "solve(reconcile=False), or --no-reconcile, takes every digit as given."
)


class LP:
    """Minimize `c @ x + constant` subject to `A_ub @ x <= b_ub`, `A_eq @ x == b_eq` and the bounds.

    The arguments are those of `scipy.optimize.linprog`, so each variable is at least 0 unless `bounds` says
    otherwise. They are copied, and read as exact numbers.

    >>> LP([-1, -1], A_ub=[[3, 1], [1, 3]], b_ub=[1, 1]).solve().value
    Fraction(-1, 2)
    """

    _labels: Sequence[tuple[str, str, Sequence[object]]] = ()

    @takes_tensors
    def __init__(
        self,
        c: Array,
        A_ub: Matrix = None,
        b_ub: Array | None = None,
        A_eq: Matrix = None,
        b_eq: Array | None = None,
        bounds: Bounds = (0, None),
        *,
        maximize: bool = False,
        constant: Number = 0,
        integrality: Array | None = None,
    ) -> None:
        if integrality is not None and np.asarray(integrality).any():
            raise InputError("this is no linear program: it has integer variables")
        if not isinstance(maximize, bool | np.bool_):
            raise InputError("maximize must be true or false")
        pairs = pairs_of(bounds)
        program, names = from_arrays(c, (A_ub, b_ub), (A_eq, b_eq), pairs, constant, -1 if maximize else 1)
        arrays = c, A_ub, b_ub, A_eq, b_eq
        self._hold(program, Variables(names, program.width))
        has_single = any(map(is_single, arrays)) or any(type(x) is np.float32 for pair in pairs for x in pair)
        self._precision = Precision(program, is_exact=not all(map(is_plain, arrays)), is_single=has_single)
        if has_exact_entry(b_ub) or has_exact_entry(pairs):
            self._limitless = program
        self._labels = labels_of(c=c, A_ub=A_ub, b_ub=b_ub, A_eq=A_eq, b_eq=b_eq, bounds=bounds)
        require_one_order(self._labels)

    def _hold(self, program: Program, variables: Variables, *notes: str) -> Self:
        self._program, self._variables, self._notes = program, variables, notes
        self._precision, self._limitless = Precision(program), without_far_bounds(program)
        self._outcomes: dict[Program, Outcome] = {}
        return self

    @classmethod
    def from_cvxpy(cls, problem: "cvxpy.Problem") -> Self:
        """A linear or piecewise linear problem, with its parameters at their present values.

        >>> import cvxpy as cp
        >>> x = cp.Variable()
        >>> LP.from_cvxpy(cp.Problem(cp.Maximize(x), [3*x <= 1])).solve().x[x]
        Fraction(1, 3)
        """
        from verify.lp.problems import from_problem

        return cls.__new__(cls)._hold(*from_problem(problem))

    @classmethod
    def load(cls, path: FileName, *, maximize: bool | None = None) -> Self:
        """An MPS file, free or fixed, which may be compressed. `maximize` overrides its OBJSENSE.

        >>> LP.load("afiro.mps.gz").solve().value  # doctest: +SKIP
        Fraction(-406659, 875)
        """
        with at_file(path):
            model = read_mps(read_text(path), maximize)
        variables = NamedVariables(model.names, model.program.width)
        return cls.__new__(cls)._hold(model.program, variables, *model.notes)

    def __repr__(self) -> str:
        aim = "minimize" if self._program.sign > 0 else "maximize"
        return (
            f"<LP: {aim} over {self._program.width:,} variable(s), with {len(self._program.rows):,} row(s)>"
        )

    def solve(self, *, reconcile: bool | None = None, seconds: float = SECONDS) -> LPResult:
        """`certified`, with the exact `.value`, `.x` and `.dual`; or `refuted`, if there is no optimum.

        Rows or variables in floats may be redundant but for rounding. If that decides the outcome, it is
        `unknown`, unless `reconcile` says whether to make them redundant exactly.

        >>> result = LP([1], A_ub=[[1]], b_ub=[-1e-12]).solve()
        >>> result.verdict.value, result.feasible
        ('refuted', False)
        """
        if not isinstance(reconcile, bool | np.bool_ | None):
            raise InputError("reconcile must be true or false")

        def solved(program: Program, outcome: Outcome, moved: Moved | None, clock: Clock) -> LPResult:
            if moved and reconcile is None:
                return LPResult.of(unknown(_QUESTION, _EITHER))
            return conclude(program, self._variables, outcome).annotated(
                notes=rounding_notes(program, outcome)
            )

        if reconcile is None:
            return self._settled(solved, seconds, lambda _: not self._precision.is_exact)
        return self._settled(solved, seconds, (lambda _: True) if reconcile else None)

    @takes_tensors
    def check(
        self,
        x: Answer | None = None,
        *,
        value: Number | None = None,
        rtol: Number | None = None,
        atol: Number | None = None,
        constraint_atol: Number | None = None,
        seconds: float = SECONDS,
    ) -> LPResult:
        """Judge whether `x` is feasible and optimal, and `value` the optimum, to within rounding.

        `x` may be the result of scipy's `linprog`, whose point and value are then both judged.
        `rtol` defaults to 1e-6, or 1e-5 for float32. `atol` is on the objective, and `constraint_atol` on
        each constraint and bound. Where the verdict hangs on one that is not given, it is `unknown`.

        >>> lp = LP([1, 2], A_eq=[[1, 1]], b_eq=[1])
        >>> [lp.check(x).verdict.value for x in ([1, 1e-12], [0.9, 0.1])]
        ['certified', 'refuted']
        """
        if isinstance(x, dict) and type(x) is not dict and x.keys() >= {"x", "fun", "success"}:
            if x["x"] is None:
                return self._unanswered(x.get("message"), seconds)
            x, value = x["x"], self._value_of(x["fun"]) if value is None else value
        if x is None and value is None:
            raise InputError("give x or value to check; if a solver found neither, compare with solve()")
        if type(self._variables) is Variables:  # The others are matched by name.
            require_one_order([*self._labels, *labels_of(x=x)])
        answers: dict[str, tuple[list[Numbers], object]] = (
            {} if x is None else {"x": (self._variables.read(x), x)}
        )
        answers |= {} if value is None else {"value": ([Numbers.read(value, "value", 0)], value)}
        has_single = any(part.rounding == FLOAT32 for parts, _ in answers.values() for part in parts)
        asked = _request(rtol, atol, constraint_atol, has_single)

        def reconciles(outcome: Outcome) -> bool:  # Exact decimals may be floats that were written out.
            return not (self._precision.is_exact and isinstance(outcome, Optimal))

        def judged(program: Program, outcome: Outcome, request: Request, clock: Clock) -> LPResult:
            variables, results = self._variables, []
            for name, (parts, given) in answers.items():
                entries = [entry for part in parts for entry in rationals(part)]
                answer = completed(program, variables, entries, clock) if name == "x" else entries[0]
                digits = Digits.of(floats(entries), given) if request.rtol >= RTOL else None
                results.append(
                    judge(program, variables, outcome, answer, replace(request, digits=digits), clock)
                )
            whole = every(results)
            if isinstance(whole, LPResult):
                return whole
            errors = [result.error for result in results if result.error is not None]
            return LPResult.of(whole, value=results[0].value, error=max(errors)).annotated(
                notes=results[0].remarks
            )

        def on_both(program: Program, outcome: Outcome, moved: Moved | None, clock: Clock) -> LPResult:
            request = self._allowing(asked, moved, is_default=rtol is None)
            result = judged(program, outcome, request, clock)
            if moved and result.verdict == "refuted":
                given = judged(self._limitless, self._outcome(self._limitless, clock), asked, clock)
                if given.verdict == "certified":
                    return LPResult.of(unknown(result.statement, _AS_GIVEN))
            return result

        return self._settled(on_both, seconds, reconciles if asked.rtol else None)

    def _allowing(self, request: Request, moved: Moved | None, *, is_default: bool) -> Request:
        """With room for the rounding of the data. A solver reads a float32 by its bits, not its digits."""
        if request.rtol and (moved or self._precision.of_rows == SINGLE):
            request = replace(request, last_digit=self._precision.of_rows)
        if moved is None:
            return request
        rtol = RTOL_FLOAT32 if is_default and self._precision.coarsest == SINGLE else request.rtol
        return replace(request, rtol=rtol, given=self._program, shift=moved.shift)

    def _value_of(self, least: Number | None) -> Number | None:
        """`linprog` only minimizes, and takes no constant."""
        program = self._program
        if least is None or (program.sign > 0 and not program.constant):
            return least
        return program.sign * (exact(least, "fun") + fraction(program.constant))

    def _unanswered(self, message: object, seconds: float) -> LPResult:
        truth = self.solve(seconds=seconds)
        notes = ["The program has an optimum."] * (truth.value is not None)
        notes += ["The program is infeasible."] * (truth.feasible is False)
        notes += ["The program is unbounded."] * (truth.bounded is False)
        result = unknown("The solver's answer is optimal", f"The solver gave no point: {message}")
        found = LPResult.of(result, value=truth.value, feasible=truth.feasible, bounded=truth.bounded)
        return found.annotated(notes=notes)

    def read_answer(self, path: FileName, layout: Layout | None = None) -> Answer:
        """The point in a JSON, CSV or npy file, for `check`. An error in it names the file.

        >>> lp.check(lp.read_answer("x.csv"))  # doctest: +SKIP
        """
        n = self._variables.count
        with at_file(path):
            answer = read_array(
                path, TableReader(layout or Layout(), {(n, 1), (1, n)}, self._variables.names[:n])
            )
            if isinstance(answer, dict) and "verdict" in answer and isinstance(answer.get("x"), dict | list):
                answer = answer["x"]  # as `--json` prints it
            self._variables.read(answer)
            return answer

    def _settled(self, use: _Use, seconds: float, reconciles: Callable[[Outcome], bool] | None) -> LPResult:
        """Without `reconciles`, every number is taken as given."""
        if not (isinstance(seconds, int | float) and seconds > 0):
            raise InputError("seconds must be a positive number")
        with progress("solving") as report:
            clock = Clock(seconds, report)
            try:
                if reconciles is None:
                    result = use(self._program, self._outcome(self._program, clock), None, clock)
                else:
                    result = self._as_meant(use, reconciles, clock)
            except Swamped as cause:
                result = LPResult.of(unknown(_QUESTION, f"{cause} {_SWAMPED}"))
            except OutOfTime:
                reason = f"The search stopped after {seconds:g} s; seconds= or --seconds gives it longer."
                result = LPResult.of(unknown(_QUESTION, reason))
        return result.annotated(notes=self._notes)

    def _outcome(self, program: Program, clock: Clock) -> Outcome:
        if program not in self._outcomes:
            self._outcomes[program] = settle(program, clock)
        return self._outcomes[program]

    def _as_meant(self, use: _Use, reconciles: Callable[[Outcome], bool], clock: Clock) -> LPResult:
        program, outcome, moved = self._limitless, self._outcome(self._limitless, clock), None
        if reconciles(outcome) and (moved := Rounding(program, self._precision).reconciled(outcome, clock)):
            program, outcome = moved.program, moved.outcome
        whole = with_far_bounds(self._program, program, outcome)
        if whole is None and not moved:  # Another ray, or another of tied optima, may keep clear of them.
            finite = self._outcome(self._program, clock)
            whole = (self._program, finite) if agree(program, outcome, finite) else None
        if whole is None:
            return LPResult.of(unknown(_QUESTION, _ENDLESS))
        return use(*whole, moved, clock).annotated(notes=[moved.note] if moved else ())


def _request(
    rtol: Number | None, atol: Number | None, constraint_atol: Number | None, has_single: bool
) -> Request:
    relative = Tolerance.read((RTOL_FLOAT32 if has_single else RTOL) if rtol is None else rtol, 0).rtol
    cost, row = (
        None if x is None else nearest_float(Tolerance.read(0, x).atol) for x in (atol, constraint_atol)
    )
    return Request(
        min(nearest_float(relative), 1e100), cost, row, ROUNDING_FLOAT32 if has_single else ROUNDING
    )
