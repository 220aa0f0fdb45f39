"""Syntax trees to formulas: connectives, comparisons and membership."""

import ast
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

from verify.kernel.errors import InputError
from verify.kernel.symbolic.arrays import entry_by_entry
from verify.kernel.symbolic.notions import in_piece
from verify.kernel.symbolic.signatures import spell_set
from verify.kernel.symbolic.statements import domain
from verify.kernel.symbolic.terms import (
    NAT,
    UNIT,
    ZERO,
    Index,
    Set,
    Term,
    conjunction,
    free_names,
    quantified,
    space_of,
)
from verify.symbolic.language import arrays, elements, sets
from verify.symbolic.language.arrays import entry_of, entrywise, is_formula, shape
from verify.symbolic.language.text import Misfit
from verify.symbolic.language.vocabulary import Vocabulary, is_open

if TYPE_CHECKING:
    from verify.symbolic.language.expressions import Reading

_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}


def formula(reading: "Reading", tree: ast.expr) -> Term | None:
    match tree:
        case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [right]):
            inside = _membership(reading, left, right)
            return inside if isinstance(operator, ast.In) else _negation(inside)
        case ast.Compare(left, operators, others):
            return _chain(reading, [left, *others], operators)
        case ast.Constant(False):
            return ("<", UNIT, ZERO)
        case ast.BoolOp(operator, values):
            return ("and" if isinstance(operator, ast.And) else "or", *map(reading.formula, values))
        case ast.UnaryOp(ast.Not(), operand):
            return ("not", reading.formula(operand))
        case ast.Call(ast.Name("implies"), [condition, consequence], []):
            return ("implies", reading.formula(condition), reading.formula(consequence))
        case ast.Call(ast.Name("iff"), [left, right], []):
            a, b = reading.formula(left), reading.formula(right)
            return ("and", ("implies", a, b), ("implies", b, a))
        case ast.Tuple() if (listed := sets.listed_members(tree)) is not None:
            names, space = listed
            if isinstance(space, ast.BinOp) and isinstance(space.op, ast.Mult):
                raise Misfit("may mean one element of the product, or several; declare each name by itself")
            return conjunction([_membership(reading, name, space) for name in names])
    return None


def _negation(test: Term) -> Term:
    is_delta = test[0] == "==" and test[1][0] == "delta" and test[2] == UNIT
    return (*test[:2], ZERO) if is_delta else ("not", test)


def _chain(reading: "Reading", trees: list[ast.expr], operators: list[ast.cmpop]) -> Term:
    if any(isinstance(operator, ast.In | ast.NotIn) for operator in operators):
        raise Misfit("chains in with another comparison; join them with and")
    if any(type(operator) not in _RELATIONS for operator in operators):
        raise Misfit("is not part of the statement language")
    sides = pairwise(zip(trees, _sides(reading, trees), strict=True))
    links = zip(operators, sides, strict=True)
    return conjunction([_compare(reading, _RELATIONS[type(operator)], *pair) for operator, pair in links])


def _sides(reading: "Reading", trees: list[ast.expr]) -> list[Term]:
    """A tuple takes its set from an element that it is compared with."""
    values = {n: reading.value(tree) for n, tree in enumerate(trees) if not isinstance(tree, ast.Tuple)}
    within = next((value[1] for value in values.values() if value[0] == "member"), None)
    return [values.get(n) or _element(reading, tree, within) for n, tree in enumerate(trees)]


def _element(reading: "Reading", tree: ast.expr, within: Set | None) -> Term:
    """A tuple as an element of this set if it is one, so that it may hold labels such as 0."""
    if isinstance(tree, ast.Tuple) and isinstance(within, tuple):
        with suppress(InputError):
            return ("member", within, reading.index(tree, within))
    return reading.value(tree)


def _compare(reading: "Reading", relation: str, *sides: tuple[ast.expr, Term]) -> Term:
    """Between arrays it holds in every entry, but for `!=`, which denies `==`."""
    values = [value for _, value in sides]
    members = [x for x in map(entry_of, values) if x[0] == "member" and x[1] != NAT]
    if members and relation in ("==", "!=") and (len(members) == 2 or not is_open(members[0][1])):
        binders, entries = arrays.broadcast(values)
        entry: Term = ("==", ("delta", *together(reading.words, *entries)[1:]), UNIT)
        if not binders:
            return entry if relation == "==" else _negation(entry)
    else:
        binders, entries = arrays.broadcast([reading.numeric(*side) for side in sides])
        entry = ("==" if binders and relation == "!=" else relation, *entries)
    arrays.require_filled([axis for _, axis in binders])
    return ("not", quantified(binders, entry)) if binders and relation == "!=" else quantified(binders, entry)


def together(words: Vocabulary, a: Term, b: Term) -> tuple[Set, Index, Index]:
    """Two elements in one set. One may be a definition's index, whose set this then settles."""
    for one, other in ((a, b), (b, a)):
        if one[0] == other[0] == "member" and is_open(one[1]):
            words.index(one, None if is_open(other[1]) else other[1])
            return other[1], a[2], b[2]
    return elements.together(a, b)


def _membership(reading: "Reading", left: ast.expr, right: ast.expr) -> Term:
    if isinstance(left, ast.Name) and left.id in reading.words.functions and sets.is_function(right):
        return ("declared", reading.words.function(left.id))
    found = sets.space(reading, right)
    is_typed = isinstance(left, ast.Tuple) and found is None and not isinstance(right, ast.Set)
    value = _element(reading, left, sets.members(reading, right).within if is_typed else None)
    if found is not None:
        space, is_simplex = found
        if space_of(value) != space:
            raise Misfit(f"has {shape(value)} on its left, and {spell_set(space)} on its right")
        return arrays.in_simplex(value) if is_simplex else ("declared", value)
    if isinstance(right, ast.Set) and not _is_whole_set(reading, value, right):
        if arrays.axes_of(value):
            raise Misfit(f"has {shape(value)} on its left; say it of each entry")
        cases = [_compare(reading, "==", (left, value), (x, reading.value(x))) for x in right.elts]
        return ("or", *cases) if cases[1:] else cases[0]
    members = sets.members(reading, right)
    with reading.source.blaming(left):
        index = reading.words.index(value, members.within)
    tests = [*_reached(value, members.within, index), *members.conditions(index)]
    return conjunction(tests or [("declared", ("member", members.within, index))])


def _is_whole_set(reading: "Reading", value: Term, listed: ast.Set) -> bool:
    """Whether the value is an element of the listed set, or of a union of which that is a piece."""
    if value[0] != "member" or not sets.is_labels(listed):
        return False
    own, labels = value[1], sets.members(reading, listed).within
    return is_open(own) or own == labels or (own[0] == "union" and labels in own[1:])


def _reached(value: Term, within: Set, index: Index) -> list[Term]:
    """That an element of a union is in this piece, or that a whole number is a step count."""
    head = index[0]
    if value[0] == "member" and value[1][0] == "union" and within in value[1][1:]:
        return [in_piece(value[1], value[1][1:].index(within), value[2])]
    is_new_count = value[0] not in ("count", "member") and isinstance(head, tuple) and head[0] == "steps"
    return [test] if is_new_count and (test := domain(head)) else []


def compares_arrays(formula: Term) -> bool:
    """Whether one of the formulas that connectives join here is a comparison of whole arrays."""
    return entry_by_entry(formula) != formula


def condition(reading: "Reading", tree: ast.expr) -> Term:
    """That of a conditional value. `x if x > 0 else 0` looks entrywise, but `x > 0` is one condition."""
    test = reading.formula(tree)
    if compares_arrays(test):
        advice = "Write all(x > 0), or [... if x[i] > 0 else ... for i in I]"
        raise reading.source.refuse(tree, f"may mean every entry, or each by itself. {advice}")
    return test


def conditional(reading: "Reading", test: ast.expr, yes: Term, no: Term) -> Term:
    if is_formula(yes) != is_formula(no):
        raise Misfit("has a condition on one side and a number on the other")
    if is_formula(yes):
        holds = reading.formula(test)
        return ("and", ("implies", holds, yes), ("implies", ("not", holds), no))
    holds = condition(reading, test)

    def entry(a: Term, b: Term) -> Term:
        if "member" not in (a[0], b[0]):
            return ("if", holds, a, b)
        within, i, j = together(reading.words, a, b)
        return ("member", within, (("choose", holds, i, j), 0))

    return entrywise(entry, yes, no, avoid=free_names(holds))
