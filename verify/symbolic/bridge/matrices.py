"""sympy's matrix expressions as arrays of reals. An axis of length 1 is dropped, so a column is a vector."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

import sympy
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from verify.kernel.errors import InputError, LimitError
from verify.kernel.symbolic.terms import (
    UNIT,
    ZERO,
    Set,
    Substitution,
    Term,
    at,
    conjunction,
    free_names,
    quantified,
    whole,
)
from verify.symbolic.bridge import ranges
from verify.symbolic.bridge.expressions import IndexSet
from verify.symbolic.bridge.symbols import SCALARS, name_of
from verify.symbolic.language import arrays
from verify.symbolic.language.arrays import axes_of, entrywise, hidden, shape
from verify.symbolic.language.functions import FUNCTIONS, power
from verify.symbolic.language.text import Misfit

if TYPE_CHECKING:
    from verify.symbolic.bridge.reading import Reading

_MAX_POWER = 8


def relation(reading: "Reading", source: Any) -> Term | None:
    """An equation between matrices, or one that says whether a determinant is 0."""
    left, right = sorted(source.args, key=lambda side: side == 0)
    if isinstance(left, sympy.Determinant) and right == 0 and source.rel_op in ("==", "!="):
        matrix = reading.value(left.arg)
        regular = ("invertible", matrix) if axes_of(matrix) else ("!=", matrix, ZERO)
        return regular if source.rel_op == "!=" else ("not", regular)
    shapes = [x.shape if isinstance(x, sympy.MatrixExpr) else (1, 1) for x in source.args]
    if set(shapes) == {(1, 1)}:
        return None
    for side in (side for side in source.args if not side.is_Matrix):
        reading.number(side)  # refuses exp(M), which sympy takes for a number
    if source.rel_op not in ("==", "!="):
        raise InputError(f"{source} may be about definiteness or about entries; say which with ForAll")
    if shapes[0] != shapes[1]:
        raise InputError(f"{source} compares the shapes {shapes[0]} and {shapes[1]}")
    if all(isinstance(side, sympy.MatrixBase) for side in source.args):
        same = conjunction([("==", *map(reading.number, pair)) for pair in zip(*source.args, strict=True)])
    else:
        binders, sides = arrays.broadcast(list(map(reading.value, source.args)))
        same = quantified(binders, ("==", *sides))
    return same if source.rel_op == "==" else ("not", same)


def value(reading: "Reading", source: Any) -> Term:
    if isinstance(source, sympy.Trace):
        return _of_square("trace", reading.value(source.arg))
    if isinstance(source, MatrixElement):
        return _element(reading, source)
    if isinstance(source, sympy.MatrixSymbol):
        return _symbol(reading, source)
    if isinstance(source, sympy.MatMul):
        return _product(reading, source.args)
    if isinstance(source, sympy.MatPow):
        return _power(reading, source)
    if isinstance(source, sympy.MatAdd | sympy.HadamardProduct):
        tag, parts = "mul" if isinstance(source, sympy.HadamardProduct) else "add", source.args
        if len({part.shape for part in parts}) > 1:
            raise Misfit("has matrices of different shapes")
        values = sorted(map(reading.value, parts), key=lambda x: arrays.entry_of(x)[0] == "neg")
        return entrywise(lambda *xs: (tag, *xs), *values) if values[1:] else values[0]
    if isinstance(source, sympy.Transpose):
        return arrays.transposed(reading.value(source.arg))
    if isinstance(source, sympy.DiagMatrix):
        return _of_square("diag", reading.value(source.args[0]))
    if isinstance(source, sympy.HadamardPower):
        return entrywise(power, reading.value(source.base), reading.value(source.exp))
    return _by_entries(reading, source)


def _of_square(function: str, matrix: Term) -> Term:
    return FUNCTIONS[function][1](matrix) if axes_of(matrix) else matrix


def _axes(reading: "Reading", matrix: Any) -> list[Set]:
    return [_axis(reading, sympy.sympify(size)) for size in matrix.shape if size != 1]


def _axis(reading: "Reading", size: Any) -> Set:
    if size.is_Integer and size > 0:
        if size > ranges.MAX_UNROLLED:
            raise LimitError(f"a matrix of a given size is past the limit of {ranges.MAX_UNROLLED} rows")
        return ("labels", *map(str, range(size)))
    if not isinstance(size, SCALARS) or (length := reading.value(size))[0] != "len":
        raise Misfit(f"has the dimension {size}, which must be a positive number or a symbol of its own")
    return length[1]


def _symbol(reading: "Reading", matrix: Any) -> Term:
    reader, axes = reading.reader, _axes(reading, matrix)
    name = reading.bound[matrix].name if matrix in reading.bound else name_of(matrix, reader)
    if name in reader.words.definitions and name not in reading.scope:
        array = reader.words.called(name, [], [])
    elif (known := reading.declared(name)) is not None:
        array = known
    else:
        reader.words.declare(name, ("Real", *axes))
        array = reader.declarations[name] = whole(name, ("Real", *axes))
    if axes_of(array) != axes or arrays.entry_of(array)[0] in ("member", "count"):
        raise Misfit(f"has the shape {matrix.shape} in sympy, and is {shape(array)} elsewhere")
    return array


def _element(reading: "Reading", entry: Any) -> Term:
    pairs = list(zip(entry.indices, entry.parent.shape, strict=True))
    if any(size == 1 and reading.folded(index) != 0 for index, size in pairs):
        raise Misfit("needs the index 0 along an axis of length 1")
    matrix = reading.value(entry.parent)
    return at(matrix, *map(reading.index, (index for index, size in pairs if size != 1), axes_of(matrix)))


def _product(reading: "Reading", factors: Sequence[Any]) -> Term:
    matrices = [x for x in factors if x.is_Matrix]
    scale = sympy.Mul(*(x for x in factors if not x.is_Matrix))
    result = reading.value(matrices[0])
    for left, right in pairwise(matrices):
        if left.cols != right.rows:
            raise Misfit(f"multiplies the shapes {left.shape} and {right.shape}")
        factor = reading.value(right)
        if right.rows != 1:
            result = arrays.matmul(result, factor)
        elif axes_of(result) and axes_of(factor):
            result = FUNCTIONS["outer"][1](result, factor)
        else:
            result = entrywise(lambda *xs: ("mul", *xs), result, factor)
    is_negated = scale.could_extract_minus_sign()
    if (scale := -scale if is_negated else scale) != 1:
        result = entrywise(lambda *xs: ("mul", *xs), reading.number(scale), result)
    return entrywise(lambda x: ("neg", x), result) if is_negated else result


def _power(reading: "Reading", source: Any) -> Term:
    base, exponent = reading.value(source.base), reading.folded(source.exp)
    if not axes_of(base):
        return power(base, reading.number(exponent))
    if not exponent.is_Integer or not 0 < abs(exponent) <= _MAX_POWER:
        raise Misfit(f"is a power of a matrix, which needs a whole exponent from 1 to {_MAX_POWER} in size")
    return reduce(arrays.matmul, [base if exponent > 0 else _of_square("inv", base)] * abs(int(exponent)))


def _by_entries(reading: "Reading", source: Any) -> Term:
    binders = hidden(_axes(reading, source), [])
    if isinstance(source, sympy.Identity):
        return quantified(binders, ("delta", *((i, 0) for i, _ in binders)) if binders else UNIT, "array")
    if isinstance(source, sympy.ZeroMatrix | sympy.OneMatrix):
        return quantified(binders, ZERO if isinstance(source, sympy.ZeroMatrix) else UNIT, "array")
    if isinstance(source, ElementwiseApplyFunction):
        [x], body = source.function.variables, source.function.expr
        name, inner = ranges.bind(reading, x, body, ("Real",))
        term = inner.number(body)
        return entrywise(
            lambda x: Substitution({name: x})(term), reading.value(source.expr), avoid=free_names(term)
        )
    if isinstance(source, sympy.FunctionMatrix):
        return _tabulated(
            reading, source.lamda.expr, list(zip(source.lamda.variables, source.shape, strict=True))
        )
    if isinstance(source, sympy.MatrixBase):
        return _explicit(list(map(reading.number, source)), _axes(reading, source))
    raise Misfit("is outside what the kernel can check")


def _tabulated(reading: "Reading", body: Any, indices: Sequence[tuple[Any, Any]]) -> Term:
    if not indices:
        return reading.number(body)
    (index, size), *rest = indices
    if size == 1:
        return _tabulated(reading.within(index, sympy.S.Zero), body, rest)
    ranges.require_one_origin(reading, index, body, size, int(isinstance(size, IndexSet)))
    name, inner = ranges.bind(reading, index, body, ("index", axis := _axis(reading, size)))
    return ("array", name, axis, _tabulated(inner, body, rest))


def _explicit(entries: Sequence[Term], axes: Sequence[Set]) -> Term:
    binders = hidden(axes, entries)
    tests = (
        [("delta", (i, 0), (("label", axis, n), 0)) for n in range(len(axis) - 1)] for i, axis in binders
    )
    terms = [("mul", *deltas, x) for deltas, x in zip(product(*tests), entries, strict=True)]
    return quantified(binders, ("add", *terms), "array") if axes else entries[0]
