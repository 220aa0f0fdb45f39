"""Names and subscripts: variables, definitions, and the entries and slices of arrays."""

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from verify.kernel.symbolic.terms import Index, Set, Term, free_names, subterms
from verify.symbolic.language import arrays, elements
from verify.symbolic.language.arrays import axes_of, shape
from verify.symbolic.language.text import Misfit
from verify.symbolic.language.vocabulary import variable

if TYPE_CHECKING:
    from verify.symbolic.language.expressions import Reading


def subscripted(reading: "Reading", tree: ast.expr) -> Term:
    """A name or a call, with any subscripts. `M[i][j]` is `M[i, j]`, unless there is a slice."""
    subscripts: list[ast.expr] = []
    while isinstance(tree, ast.Subscript):
        index, tree = tree.slice, tree.value
        subscripts[:0] = _items(index)
        if isinstance(tree, ast.Subscript) and any(map(_keeps_an_axis, _items(tree.slice))):
            break
    match tree:
        case ast.Call(ast.Name(name), arguments, []) if (own := reading.definition(name)) and own.parameters:
            return _defined(reading, name, list(map(reading.value, arguments)), subscripts)
        case ast.Name(name) if reading.definition(name):
            return _defined(reading, name, [], subscripts)
        case ast.Name(name) if space := reading.scope.get(name) or reading.words.spaces.get(name):
            return _indexed(reading, variable(name, space), subscripts)
        case ast.Name(name) if name in reading.words.functions:
            raise Misfit(f"is a function, and needs its arguments, as in {name}(x)")
        case ast.Name(name) if any(map(_keeps_an_axis, subscripts)):
            raise Misfit(f"slices {name}, which has no shape; declare it, as in {name} in Real(I, J)")
        case ast.Name(name):
            return ("var", name, *(reading.index(subscript, None) for subscript in subscripts))
        case ast.Call(ast.Name(name)) if not subscripts:
            raise Misfit(f"names an argument of {name}, which takes them in order")
    return _indexed(reading, reading.expression(tree), subscripts)


def _items(index: ast.expr) -> list[ast.expr]:
    return index.elts if isinstance(index, ast.Tuple) else [index]


def _is_none(tree: ast.expr) -> bool:
    return isinstance(tree, ast.Constant) and tree.value is None


def _keeps_an_axis(subscript: ast.expr) -> bool:
    return isinstance(subscript, ast.Slice) or _is_none(subscript)


def _defined(reading: "Reading", name: str, arguments: list[Term], subscripts: list[ast.expr]) -> Term:
    definition, waiting, indices = reading.words.definitions[name], list(subscripts), list[Term]()
    for index in definition.indices:
        if not waiting or _keeps_an_axis(waiting[0]) or isinstance(waiting[0], ast.IfExp):
            break
        if (stated := definition.sets.get(index)) is not None:
            indices.append(elements.as_value(_next_index(reading, waiting, stated), stated))
        else:
            indices.append(reading.value(waiting.pop(0)))
    value = reading.words.called(name, arguments, indices)
    if not any(
        x[:2] == ("call", name) for x in subterms(value)
    ):  # It is written out, so this is the last chance.
        given = {x for part in (*arguments, *indices) for x in free_names(part)}
        require_uncaptured(reading, name, free_names(value) - given)
    return _indexed(reading, value, waiting)


def require_uncaptured(reading: "Reading", name: str, outside: set[str]) -> None:
    """A definition's other names keep the meaning that they had where it was made."""
    for bound in sorted(outside & reading.scope.keys() - reading.words.definitions[name].scope):
        raise Misfit(
            f"has {bound} in its definition, and {bound} is bound where it is used; "
            f"make it a parameter, as in {name}[{bound}], or rename one of the two"
        )


def _indexed(reading: "Reading", whole: Term, subscripts: Sequence[ast.expr]) -> Term:
    match subscripts:
        case [ast.Name() as name] if axes_of(whole) and axes_of(array := reading.value(name)):
            return arrays.along(whole, array)
    axes, indices, waiting = axes_of(whole), list[Index | slice | None](), list(subscripts)
    while waiting and (axes or _is_none(waiting[0])):
        match waiting[0]:
            case ast.Constant(None):
                indices.append(None)
                del waiting[0]
            case ast.Slice(None, None, None):
                indices.append(slice(None))
                del waiting[0], axes[0]
            case ast.Slice():
                raise Misfit("slices part of an axis; filter a loop instead")
            case _:
                indices.append(_next_index(reading, waiting, axes.pop(0)))
    value = arrays.sliced(whole, indices) if indices else whole
    for subscript in waiting:
        if (
            value[0] != "member"
            or not isinstance(subscript, ast.Constant)
            or type(subscript.value) is not int
        ):
            raise Misfit(f"has too many indices for {shape(whole)}")
        value = elements.component(value, subscript.value)
    return elements.as_value(value[2], value[1]) if value[0] == "member" else value


def _next_index(reading: "Reading", waiting: list[ast.expr], axis: Set) -> Index:
    """Python does not tell `x[s, a]` from `x[(s, a)]`, so a product axis may take several subscripts."""
    first = waiting.pop(0)
    factors = list(axis[1:]) if axis[0] == "product" else []
    if not 0 < len(factors) - 1 <= len(waiting):
        return reading.index(first, axis)
    if isinstance(first, ast.Tuple) and factors[0][0] != "product":
        return reading.index(first, axis)
    value = reading.value(first)
    if value[:2] == ("member", axis):
        return value[2]
    others = [reading.index(waiting.pop(0), factor) for factor in factors[1:]]
    return (("tuple", axis, reading.as_index(first, value, factors[0]), *others), 0)
