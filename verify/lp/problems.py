"""Programs from cvxpy problems, and answers in their variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import cvxpy as cp
import numpy as np
from cvxpy.error import ParameterError
from cvxpy.reductions.dcp2cone.dcp2cone import Dcp2Cone
from cvxpy.reductions.eval_params import replace_params_with_consts
from flint import fmpq

from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.lp.expressions import CONSTANT, Expressions, Objects, objects, terms_of
from verify.lp.program import ZERO, Bound, Program, Row, fraction
from verify.lp.variables import Variables

# Whether a constraint bounds its expression by 0 from below, and from above.
_SIDES = {
    "Equality": (True, True),
    "Zero": (True, True),
    "Inequality": (False, True),
    "NonPos": (False, True),
    "NonNeg": (True, False),
}
_PLAIN = {"nonneg", "nonpos", "pos", "neg", "bounds", "symmetric", "diag"}


@dataclass(frozen=True, eq=False)
class CvxpyVariables(Variables):
    """The problem's own variables come first. `spans` has the rows of each of its constraints."""

    variables: Sequence[cp.Variable] = ()
    spans: Sequence[tuple[cp.Constraint, int]] = ()

    def point(self, x: Sequence[fmpq]) -> dict[cp.Variable, Fraction | Objects]:
        starts = np.cumsum([0, *(variable.size for variable in self.variables)])
        return {
            v: _shaped(x[at : at + v.size], v.shape) for v, at in zip(self.variables, starts, strict=False)
        }

    def multipliers(self, program: Program, prices: Sequence[fmpq]) -> dict[str, object]:
        """With the signs of cvxpy's `dual_value`, which do not depend on the objective's direction."""
        found = []
        for constraint, first in self.spans:
            part = prices[program.width + first :][: constraint.size]
            is_cap = _SIDES[type(constraint).__name__][1]
            found.append(_shaped([-price if is_cap else price for price in part], constraint.shape))
        return {"dual": found}

    def read(self, answer: object) -> list[Numbers]:
        if not isinstance(answer, Mapping):
            if len(self.variables) != 1:
                raise InputError("x must map each cvxpy variable to its value")
            answer = {self.variables[0]: answer}
        given = {key.id if isinstance(key, cp.Variable) else key: value for key, value in answer.items()}
        parts = []
        for variable in self.variables:
            value = given.pop(variable.id, given.pop(variable.name(), None))
            if value is None:
                raise InputError(f"x has no value for the variable {variable.name()}")
            parts.append(
                Numbers.read(value.toarray() if hasattr(value, "toarray") else value, variable.name())
            )
            if parts[-1].shape != variable.shape and not parts[-1].floats.size == variable.size == 1:
                raise InputError(f"{variable.name()} has the shape {variable.shape}, not {parts[-1].shape}")
        if given:
            raise InputError("x has a key that is no variable of the problem")
        return parts


def _shaped(entries: Sequence[fmpq], shape: tuple[int, ...]) -> Fraction | Objects:
    return objects(list(map(fraction, entries)), shape)[()]


def from_problem(problem: cp.Problem) -> tuple[Program, CvxpyVariables]:
    """Parameters are read at their present values."""
    if not isinstance(problem, cp.Problem):
        raise InputError(f"expected a cvxpy Problem, not {type(problem).__name__}")
    if not problem.variables():
        raise InputError("the problem has no variables")
    try:
        return _Conversion(problem).result()
    except ParameterError:
        raise InputError("each parameter of the problem needs a value") from None


class _Conversion:
    def __init__(self, problem: cp.Problem) -> None:
        self.problem, self.expressions = problem, Expressions()
        self.rows: list[Row] = []
        self.lower: list[Bound] = []
        self.upper: list[Bound] = []
        self.names: list[str] = []
        self.defining: set[int] = set()

    def result(self) -> tuple[Program, CvxpyVariables]:
        problem, own = self.problem, self.problem.variables()
        for variable in own:
            _require_plain(variable)
            self.expressions.read(variable)
        known, sign = self.expressions.width, -1 if isinstance(problem.objective, cp.Maximize) else 1
        objective = terms_of(self._affine(problem.objective, problem.objective.expr, "the objective").item())
        spans = [(c, self._add(c, f"constraints[{i}]")) for i, c in enumerate(problem.constraints)]
        for variable in self.expressions.variables:
            for constraint in _domain(variable):
                add = self._add if any(variable is mine for mine in own) else self._define
                add(constraint, f"the domain of {variable.name()}")
        free = [None] * self.expressions.width
        program = Program(
            [sign * objective.get(j, ZERO) for j in range(len(free))],
            self.rows,
            [*free, *self.lower],
            [*free, *self.upper],
            sign * objective.get(CONSTANT, ZERO),
            sign,
        )
        names = [name for v in self.expressions.variables for name in _entry_names(v.name(), v.shape)]
        return program, CvxpyVariables([*names, *self.names], known, frozenset(self.defining), own, spans)

    def _affine(self, owner: cp.Constraint | cp.Minimize, expression: cp.Expression, name: str) -> Objects:
        """cvxpy turns abs, max and the like into new variables, with constraints of their own."""
        expression = replace_params_with_consts(expression)
        if expression.is_complex() or not expression.is_pwl():
            raise InputError(f"this is no linear program: {name} is not linear or piecewise linear")
        if not owner.is_dcp():
            raise InputError(f"this is no linear program: {name} is not convex by cvxpy's rules")
        if not expression.is_affine():
            expression, more = Dcp2Cone().canonicalize_tree(expression, False)
            for constraint in more:
                self._define(constraint, f"a part of {name}")
        return self.expressions.read(expression)

    def _define(self, constraint: cp.Constraint, name: str) -> None:
        first = self._add(constraint, name)
        self.defining.update(range(first, len(self.rows)))

    def _add(self, constraint: cp.Constraint, name: str) -> int:
        """Gives the first of the constraint's own rows."""
        kind = type(constraint).__name__
        if kind not in _SIDES:
            raise InputError(f"this is no linear program: {name} is of the kind {kind}")
        constraint, vacuous = _without_infinities(constraint)
        entries = self._affine(constraint, constraint.expr, name)
        first = len(self.rows)
        for entry, is_vacuous in zip(entries.flat, vacuous.flat, strict=True):
            self.rows.append(row := terms_of(entry))
            bound = -row.pop(CONSTANT, ZERO)
            for bounds, applies in zip((self.lower, self.upper), _SIDES[kind], strict=True):
                bounds.append(bound if applies and not is_vacuous else None)
        self.names += _entry_names(name, constraint.shape)
        return first


def _without_infinities(constraint: cp.Constraint) -> tuple[cp.Constraint, np.ndarray]:
    """The constraint with 0 for each infinite bound that every value meets, and where those were."""
    vacuous, sides = np.zeros(constraint.shape, dtype=bool), list(constraint.args)
    if type(constraint).__name__ == "Inequality":
        for place, infinity in enumerate((-np.inf, np.inf)):
            value = sides[place].value if sides[place].is_constant() else None
            if isinstance(value, np.ndarray | float) and np.any(endless := value == infinity):
                vacuous, sides[place] = vacuous | endless, cp.Constant(np.where(endless, 0, value))
    return (sides[0] <= sides[1] if vacuous.any() else constraint), vacuous


def _require_plain(variable: cp.Variable) -> None:
    for attribute, value in variable.attributes.items():
        if attribute not in _PLAIN and value is not None and value is not False:
            fault = "this is not supported" if attribute == "sparsity" else "this is no linear program"
            raise InputError(f"{fault}: the variable {variable.name()} is declared with {attribute}")


def _domain(variable: cp.Variable) -> list[cp.Constraint]:
    constraints = list(variable.domain)
    if variable.attributes["symmetric"]:
        constraints.append(
            variable == cp.swapaxes(variable, -1, -2) if variable.ndim > 2 else variable == variable.T
        )
    if variable.attributes["diag"]:
        constraints.append(variable == cp.diag(cp.diag(variable)))
    return constraints


def _entry_names(name: str, shape: tuple[int, ...]) -> list[str]:
    return [f"{name}{list(index) if index else ''}" for index in np.ndindex(shape)]
