"""cvxpy's affine expressions as arrays of exact affine forms.

cvxpy's own matrices are computed in floats, in which `x + 0.1 <= 0.3` contradicts `x >= 0.2`.
"""

import math
from collections.abc import Callable
from functools import reduce

import cvxpy as cp
import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.lp.arrays import rationals, sparse_rows
from verify.lp.program import ONE, ZERO, Row

Objects = NDArray[np.object_]

CONSTANT = -1  # the key of a form's constant term


class Form:
    """A combination of variables and other forms. It is added up only on request, so that sums stay cheap."""

    __slots__ = ("parts", "terms")

    def __init__(self, terms: Row, parts: tuple[tuple[fmpq, "Form"], ...] = ()) -> None:
        self.terms, self.parts = terms, parts

    def __add__(self, other: "Form | fmpq") -> "Form":
        if isinstance(other, Form):
            return Form({}, ((ONE, self), (ONE, other)))
        return Form({CONSTANT: fmpq(other)}, ((ONE, self),)) if other else self

    def __mul__(self, factor: fmpq) -> "Form":
        return Form({}, ((fmpq(factor), self),) if factor else ())

    __radd__, __rmul__ = __add__, __mul__


def terms_of(entry: Form | fmpq) -> Row:
    """The nonzero coefficients."""
    total: Row = {}
    stack = [(ONE, entry if isinstance(entry, Form) else Form({CONSTANT: fmpq(entry)}))]
    while stack:
        weight, form = stack.pop()
        for key, coefficient in form.terms.items():
            total[key] = total.get(key, ZERO) + weight * coefficient
        stack += [(weight * factor, part) for factor, part in form.parts]
    return {key: coefficient for key, coefficient in total.items() if coefficient}


def _settled(entry: Form | fmpq) -> Form | fmpq:
    return Form(terms_of(entry)) if isinstance(entry, Form) and entry.parts else entry


def objects(entries: object, shape: tuple[int, ...]) -> Objects:
    return np.asarray(entries, dtype=object).reshape(shape)


# What these atoms do to the exact entries of their arguments.
_ARITHMETIC: dict[str, Callable[[cp.Expression, list[Objects]], object]] = {
    "AddExpression": lambda atom, x: reduce(np.add, x),
    "NegExpression": lambda atom, x: np.multiply(x[0], -ONE),
    "multiply": lambda atom, x: np.multiply(x[0], x[1]),
    "DivExpression": lambda atom, x: np.multiply(x[0], np.divide(ONE, x[1])),
    "MulExpression": lambda atom, x: x[0] @ x[1] if x[0].ndim and x[1].ndim else np.multiply(x[0], x[1]),
    "Sum": lambda atom, x: np.sum(x[0], axis=atom.axis),
    "cumsum": lambda atom, x: np.cumsum(x[0], axis=atom.axis),
    **dict.fromkeys(("trace", "Trace"), lambda atom, x: np.trace(x[0], axis1=-2, axis2=-1)),
    "kron": lambda atom, x: np.kron(x[0], x[1]),
    **dict.fromkeys(("conv", "convolve"), lambda atom, x: np.convolve(x[0].ravel(), x[1].ravel())),
}
# These only move entries, so their effect shows on an array of positions.
_MOVING = {
    *("index", "special_index", "reshape", "transpose", "Promote", "broadcast_to", "Hstack", "Vstack"),
    *("Concatenate", "diag_vec", "diag_mat", "upper_tri", "nonneg_wrap", "nonpos_wrap", "real", "conj"),
}


class Expressions:
    """Numbers the entries of each variable as it is met, row by row."""

    def __init__(self) -> None:
        self.variables: list[cp.Variable] = []
        self.width = 0
        self._known: dict[int, tuple[cp.Expression, Objects]] = {}

    def read(self, expression: cp.Expression) -> Objects:
        key = -expression.id if isinstance(expression, cp.Variable) else id(expression)
        if key not in self._known:
            entries = objects(self._computed(expression), (-1,))
            self._known[key] = expression, objects(list(map(_settled, entries)), expression.shape)
        return self._known[key][1]

    def _computed(self, expression: cp.Expression) -> object:
        name = type(expression).__name__
        if isinstance(expression, cp.Variable):
            self.variables.append(expression)
            self.width += expression.size
            return [Form({j: ONE}) for j in range(self.width - expression.size, self.width)]
        if name == "MulExpression" and all(side.ndim in (1, 2) for side in expression.args):
            return self._product(*expression.args)
        if name in _ARITHMETIC:
            try:
                return _ARITHMETIC[name](expression, list(map(self.read, expression.args)))
            except ZeroDivisionError:
                raise InputError(f"{str(expression)[:60]} divides by zero") from None
        if name in _MOVING:
            return self._moved(expression)
        if not expression.is_constant():
            raise InputError(f"cvxpy's {name} is not supported; write it with sums and products")
        value = expression.value
        return rationals(Numbers.read(value.toarray() if hasattr(value, "toarray") else value, "a constant"))

    def _moved(self, atom: cp.Expression) -> object:
        entries, positions = [ZERO], []
        for argument in atom.args:
            positions.append(len(entries) + np.arange(argument.size, dtype=float).reshape(argument.shape))
            entries += self.read(argument).ravel().tolist()
        return objects(entries, (-1,))[np.asarray(atom.numeric(positions)).astype(int)]

    def _product(self, left: cp.Expression, right: cp.Expression) -> object:
        """A matrix product that skips the zeros of its constant side."""
        is_left = left.is_constant()
        constant, other = (left, self.read(right)) if is_left else (right, self.read(left).T)
        if isinstance(constant, cp.Constant) and constant.ndim == 2:
            rows = sparse_rows(constant.value if is_left else constant.value.T, "a constant")[0]
        else:
            table = np.atleast_2d(self.read(constant) if is_left else self.read(constant).T)
            rows = [{j: entry for j, entry in enumerate(row) if entry} for row in table.tolist()]
        columns = other.reshape(len(other), math.prod(other.shape[1:])).T.tolist()
        sums = [[sum((column[j] * a for j, a in row.items()), ZERO) for column in columns] for row in rows]
        product = objects(sums, (len(rows), len(columns)))
        return product if is_left else product.T
