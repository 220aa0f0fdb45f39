"""Syntax trees to sets, and to the spaces that variables are declared in."""

import ast
from collections.abc import Container
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from verify.kernel.errors import LimitError
from verify.kernel.symbolic.terms import BOOL, MAX_POWER, NAT, Index, Set, Term, space_of
from verify.symbolic.language.elements import Range, combined, subset
from verify.symbolic.language.subscripts import require_uncaptured
from verify.symbolic.language.text import Misfit, Source
from verify.symbolic.language.vocabulary import Vocabulary

if TYPE_CHECKING:
    from verify.symbolic.language.expressions import Reading

SHAPES = (
    "Real",
    "Simplex",
    "Function",
)  # A goal may give a name one of these shapes, and assumes nothing by it.
SPACES = (*SHAPES, "Map", "Subset")


def members(reading: "Reading", tree: ast.expr) -> Range:
    match tree:
        case ast.Name(name) if (source := _defining_text(reading, name)) is not None:
            found = members(replace(reading, source=source), source.tree)
            require_uncaptured(reading, name, source.names)
            return found
        case ast.Name("Real"):
            raise reading.source.refuse(tree, "is no index set")
        case ast.Name(name) if not reading.knows(name):
            return Range(name)
        case ast.Constant(int(size)) if type(size) is int and size > 0:
            if size > MAX_POWER:
                raise LimitError(f"a set of a given size is past the limit of {MAX_POWER:,} elements")
            return Range(("labels", *map(str, range(size))))
        case ast.Set() if is_labels(tree):
            return Range(note_labels(reading.words, tree))
        case ast.BinOp(_, ast.Add() | ast.Mult() as operator):
            pieces = [members(reading, piece) for piece in operands(tree, type(operator))]
            return combined("union" if isinstance(operator, ast.Add) else "product", pieces)
        case ast.Call(ast.Name("range"), [_] | [_, _] as ends, []):
            return _range(reading, ends)
        case ast.Name() | ast.Subscript() | ast.Call() | ast.SetComp():
            if (own := space_of(value := reading.value(tree)))[0] == "Map" and own[2:] == (BOOL,):
                return subset(value)
    raise reading.source.refuse(tree, "must be an index set, a subset, or range(n)")


def _range(reading: "Reading", ends: list[ast.expr]) -> Range:
    """It may end below 0, and is then empty. It may not start there, since step counts do not."""
    *low, high = (_as_number(reading.index(end, NAT)) for end in ends)
    match high:
        case ("count", (("steps", number), 0)):
            high = number
    return Range(NAT, lambda k: [*(("<=", x, ("count", k)) for x in low), ("<", ("count", k), high)])


def _as_number(index: Index) -> Term:
    return ("num", Fraction(index[1])) if index[0] is None else ("count", index)


def is_labels(tree: ast.Set) -> bool:
    return all(isinstance(x, ast.Constant) and type(x.value) in (str, int) for x in tree.elts)


def note_labels(words: Vocabulary, tree: ast.Set) -> Set:
    labels = ("labels", *(str(x.value) for x in tree.elts if isinstance(x, ast.Constant)))
    for text in labels[1:]:
        words.labels.setdefault(text, set()).add(labels)
    return labels


def operands(tree: ast.expr, operator: type) -> list[ast.expr]:
    """Those of I*J*K. In (I*J)*K, the parenthesis starts before its left side does, and there are two."""
    if not isinstance(tree, ast.BinOp) or not isinstance(tree.op, operator):
        return [tree]
    left = tree.left
    return [*(operands(left, operator) if left.col_offset == tree.col_offset else [left]), tree.right]


def _defining_text(reading: "Reading", name: str) -> Source | None:
    """The text that a name stands for, if it is made of names of sets, labels, + and *."""
    definition = reading.definition(name)
    if definition is None or definition.source is None or definition.parameters or definition.indices:
        return None
    match definition.source.tree:
        case ast.Name(other) if reading.definition(other) and _defining_text(reading, other) is None:
            return None
        case ast.Name() | ast.Set() | ast.Constant() | ast.BinOp():
            return definition.source
    return None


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


def listed_members(tree: ast.expr) -> tuple[list[ast.expr], ast.expr] | None:
    """The two sides of `x in D`, or of `x, y in D`."""
    *others, last = tree.elts if isinstance(tree, ast.Tuple) and tree.elts else [tree]
    match last:
        case ast.Compare(left, [ast.In()], [domain]):
            return [*others, left], domain
    return None


def declare(reading: "Reading", tree: ast.expr, kinds: Container[str] | None = None) -> None:
    """Note each `name in space` among the conjuncts of a formula, or those with these kinds of space."""
    if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And):
        for conjunct in tree.values:
            declare(reading, conjunct, kinds)
    elif (listed := listed_members(tree)) is not None:
        names, domain = listed
        kind = getattr(domain.func if isinstance(domain, ast.Call) else domain, "id", "")
        for name in (x.id for x in names if isinstance(x, ast.Name) and (kinds is None or kind in kinds)):
            _declare(reading, name, domain)


def _declare(reading: "Reading", name: str, domain: ast.expr) -> None:
    if isinstance(domain, ast.Call) and is_function(domain):
        spaces = tuple(_real_space(reading, argument) for argument in domain.args)
        if len(spaces) < 2:
            raise reading.source.refuse(
                domain, "must list arguments and a result, as in Function(Real(S), Real)"
            )
        reading.words.declare_function(name, spaces)
    elif (found := space(reading, domain)) is not None:
        reading.words.declare(name, found[0])
    elif not reading.knows(name) and (not isinstance(domain, ast.Set) or is_labels(domain)):
        with reading.source.blaming(domain):
            reading.words.declare(name, ("Map", members(reading, domain).within))


def _real_space(reading: "Reading", tree: ast.expr) -> Term:
    found, text = space(reading, tree), reading.source.of(tree)
    if found and found[0][0] == "Real" and not found[1]:
        return found[0]
    advice = (
        "use Real(...), and state the rest as a hypothesis"
        if found
        else f"for an argument in {text}, give the result that axis, as in Function(Real, Real({text})),"
        " and write f(x)[i]"
    )
    raise reading.source.refuse(
        tree, f"is not Real or Real(...), which is all that a function takes and gives; {advice}"
    )


def label(words: Vocabulary, text: str) -> Term:
    """A label as an element. It moves to any other set that lists it, where that one is needed."""
    domain = min(words.labels.get(text, ()), default=None)
    if domain is None:
        raise Misfit('is in no set; list it in one, as in {"start", "end"}')
    index: Index = (("label", domain, domain[1:].index(text)), 0)
    return ("member", domain, index)
