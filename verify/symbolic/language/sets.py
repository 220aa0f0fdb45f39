"""Syntax trees to sets, and to the spaces that variables are declared in."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from verify.kernel.errors import LimitError
from verify.kernel.symbolic.terms import BOOL, MAX_POWER, NAT, Index, Set, Term, space_of
from verify.symbolic.language.elements import Range, combined, subset
from verify.symbolic.language.text import Misfit
from verify.symbolic.language.vocabulary import Vocabulary

if TYPE_CHECKING:
    from verify.symbolic.language.expressions import Reading


def members(reading: "Reading", tree: ast.expr) -> Range:
    words = reading.words
    match tree:
        case ast.Name(name) if (
            name not in reading.scope and name in words.definitions and is_set(reading, tree)
        ):
            source = words.definitions[name].source
            return members(replace(reading, source=source), source.tree)  # type: ignore[arg-type, union-attr]
        case ast.Name(name) if name not in {*reading.scope, *words.spaces, *words.definitions}:
            return Range(name)
        case ast.Constant(int(size)) if type(size) is int and size > 0:
            if size > MAX_POWER:
                raise LimitError(f"a set of a given size is past the limit of {MAX_POWER:,} elements")
            return Range(("labels", *map(str, range(size))))
        case ast.Set(items) if all(
            isinstance(x, ast.Constant) and type(x.value) in (str, int) for x in items
        ):
            labels = ("labels", *(str(x.value) for x in items if isinstance(x, ast.Constant)))
            for text in labels[1:]:
                words.labels.setdefault(text, set()).add(labels)
            return Range(labels)
        case ast.BinOp(_, ast.Add() | ast.Mult() as operator):
            pieces = [members(reading, piece) for piece in _operands(tree, type(operator))]
            return combined("union" if isinstance(operator, ast.Add) else "product", pieces)
        case ast.Call(ast.Name("range"), [_] | [_, _] as ends, []):
            *low, high = (reading.number(end) for end in ends)
            for end in ends:
                reading.index(end, NAT)
            return Range(NAT, lambda k: [*(("<=", x, ("count", k)) for x in low), ("<", ("count", k), high)])
    if (own := space_of(value := reading.value(tree)))[0] != "Map" or own[2:] != (BOOL,):
        raise reading.source.refuse(tree, "must be an index set, a subset, or range(n)")
    return subset(value)


def _operands(tree: ast.expr, operator: type) -> list[ast.expr]:
    if isinstance(tree, ast.BinOp) and isinstance(tree.op, operator):
        return [*_operands(tree.left, operator), tree.right]
    return [tree]


def is_set(reading: "Reading", tree: ast.expr) -> bool:
    """Whether, where a set is needed, this is made of names of sets, labels, + and *."""
    match tree:
        case ast.Name(name) if (definition := reading.words.definitions.get(name)) is not None:
            plain = definition.source is not None and not (definition.parameters or definition.indices)
            return plain and is_set(reading, definition.source.tree)  # type: ignore[union-attr]
        case ast.BinOp(_, ast.Add() | ast.Mult()):
            return True
    return isinstance(tree, ast.Name | ast.Set | ast.Constant)


def whole_set(reading: "Reading", tree: ast.expr) -> Set:
    if not (found := members(reading, tree)).is_whole:
        raise reading.source.refuse(
            tree, "may be empty, so no array ranges over it; use the set that it lies in"
        )
    return found.within


def space(reading: "Reading", tree: ast.expr) -> tuple[Term, bool] | None:
    """The space that this names, if it names one, and whether it is the simplex in that space."""
    match tree:
        case ast.Name("Real"):
            return ("Real",), False
        case ast.Call(ast.Name("Real" | "Simplex" | "Map" | "Subset" as kind), [_, *_] as axes, []):
            sets = [whole_set(reading, axis) for axis in axes]
            if kind == "Map" and len(sets) < 2:
                raise reading.source.refuse(tree, "needs two sets, as in Map(S, A)")
            own = {"Map": ("Map", *sets), "Subset": ("Map", *sets, BOOL)}.get(kind, ("Real", *sets))
            return own, kind == "Simplex"
    return None


def is_function(tree: ast.expr) -> bool:
    return isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name) and tree.func.id == "Function"


def declare(reading: "Reading", tree: ast.expr) -> None:
    """Note each `name in space` among the conjuncts of a formula."""
    match tree:
        case ast.BoolOp(ast.And(), conjuncts):
            for conjunct in conjuncts:
                declare(reading, conjunct)
        case ast.Compare(ast.Name(name), [ast.In()], [domain]) if name not in reading.scope:
            _declare(reading, name, domain)
        case ast.Tuple([*others, ast.Compare(ast.Name() as last, [ast.In()], [domain])]):
            for name in (x.id for x in (*others, last) if isinstance(x, ast.Name)):
                _declare(reading, name, domain)


def _declare(reading: "Reading", name: str, domain: ast.expr) -> None:
    if isinstance(domain, ast.Call) and is_function(domain):
        spaces = [space(reading, argument) for argument in domain.args]
        plain = [found[0] for found in spaces if found and found[0][0] == "Real" and not found[1]]
        if len(plain) < max(2, len(spaces)):
            raise reading.source.refuse(
                domain, "must list arguments and a result, as in Function(Real(S), Real)"
            )
        reading.words.functions[name] = tuple(plain)
    elif (found := space(reading, domain)) is not None:
        reading.words.declare(name, found[0])
    elif name not in reading.words.spaces:
        reading.words.declare(name, ("Map", members(reading, domain).within))


def label(words: Vocabulary, text: str) -> Term:
    """A label as an element. It moves to any other set that lists it, where that one is needed."""
    domain = min(words.labels.get(text, ()), default=None)
    if domain is None:
        raise Misfit('is in no set; list it in one, as in {"start", "end"}')
    index: Index = (("label", domain, domain[1:].index(text)), 0)
    return ("member", domain, index)
