"""Sums, extremes, limits and quantifiers, with their ranges."""

from collections.abc import Sequence

from verify.kernel.symbolic.arrays import is_infinite_sum
from verify.kernel.symbolic.notation import IN_SUBSET, is_simplex, show
from verify.kernel.symbolic.terms import UNIT, ZERO, Index, Term
from verify.symbolic.latex.core import (
    ADD,
    ATOM,
    LOGIC,
    OPERATOR,
    POWER,
    QUANTIFIER,
    Spelling,
    fenced,
    index_of,
    joined,
    math,
    printer,
)
from verify.symbolic.latex.logic import chained, declared_space, in_subset
from verify.symbolic.latex.names import membership, name
from verify.symbolic.linear import on_paper, with_indices

_OPERATORS = {
    **dict.fromkeys(("sum", "series"), r"\sum"),
    **dict.fromkeys(("prod", "chain"), r"\prod"),
    **dict.fromkeys(("all", "forall"), r"\forall"),
    **dict.fromkeys(("any", "exists"), r"\exists"),
    **dict.fromkeys(("each", "every"), ""),
    "max_over": r"\max",
    "min_over": r"\min",
}
_SHORT = 40  # characters of text; longer conditions do not fit under an operator


@printer
def _loop(term: Term) -> Spelling | None:
    match term:
        case ("limit", (_, _, _, ("series", t, _, _, body))) if is_infinite_sum(term):
            return _operator(("series", t, (None, 0), None, body))
        case ("limit", sequence):
            _, k, _, body = with_indices(sequence)
            return rf"\lim_{{{name(k)} \to \infty}} {math(body, OPERATOR)}", OPERATOR
        case ("argmax", *_, body):
            word, body = ("min", body[1]) if body[0] == "neg" else ("max", body)
            return (
                rf"\underset{{{ranging(term)}}}{{\operatorname{{arg{word}}}}}\, {math(body, OPERATOR)}",
                OPERATOR,
            )
        case ("least" | "greatest" as tag, collection):
            return _optimum(r"\min" if tag == "least" else r"\max", collection)
        case ("all" | "forall" | "any" | "exists" as tag, *_):
            ranges, conditions, body = _clauses(term)
            among = r" \text{ with } " * bool(conditions) + joined(conditions, r",\ ", LOGIC)
            return rf"{_OPERATORS[tag]} {', '.join(ranges)}{among}:\; {math(body)}", QUANTIFIER
    return _operator(term) if term[0] in _OPERATORS else None


def _operator(term: Term) -> Spelling:
    """A sum, a product or an extreme over one index."""
    [own], conditions, body = _clauses(term, most=1)
    word, above = _OPERATORS[term[0]], ""
    if term[0] == "sum" and body == UNIT:
        members = fenced(f"{own} : {joined(conditions)}", r"\{", r"\}")
        return fenced(members if conditions else own.partition(r" \in ")[2], r"\lvert", r"\rvert"), ATOM
    if term[0] in ("series", "chain"):
        above = "^{" + (r"\infty" if term[3] is None else _last(term[3])) + "}"
    return f"{word}_{{{_stacked([own, *map(math, conditions)])}}}{above} {math(body, OPERATOR)}", OPERATOR


def _last(stop: Index) -> str:
    return (
        index_of((stop[0], stop[1] - 1))
        if stop[1] or stop[0] is None
        else f"{math(('count', stop), ADD)} - 1"
    )


def _optimum(word: str, collection: Term) -> Spelling:
    ranges, conditions, (_, value) = _clauses(collection)
    rows = [", ".join(ranges), *(math(x, LOGIC) for x in conditions)]
    if sum(len(show(x)) for x in conditions) <= _SHORT:
        return f"{word}_{{{_stacked(rows)}}} {math(value, OPERATOR)}", OPERATOR
    return word + fenced(rf"{math(value)} \;:\; " + r",\ ".join(rows), r"\{", r"\}"), POWER


def _stacked(rows: Sequence[str]) -> str:
    return rows[0] if len(rows) == 1 else r"\substack{" + r" \\ ".join(rows) + "}"


def ranging(binder: Term) -> str:
    if binder[0] in ("series", "chain"):
        return f"{name(binder[1])} = {index_of(binder[2])}"
    is_space = binder[0] in ("forall", "exists", "every")
    return membership(name(binder[1]), binder[2] if is_space else ("Map", binder[2]))


def _clauses(term: Term, most: int | None = None) -> tuple[list[str], list[Term], Term]:
    """The ranges of nested binders of one kind, the conditions on them, and what is within."""
    word, ranges, conditions = _OPERATORS[term[0]], list[str](), list[Term]()
    while len(ranges) != most and _OPERATORS.get((term := on_paper(term))[0]) == word:
        binder, term = term, term[-1]
        ranges.append(ranging(binder))
        while (split := _filter(word, term)) is not None:
            if (narrower := _narrowed(binder, split[0])) is not None:
                ranges[-1], binder = narrower, ("",)
            elif word == r"\exists":
                break
            else:
                is_list = split[0][0] == "and" and chained(split[0][1:]) is None
                conditions += split[0][1:] if is_list else [split[0]]
            term = split[1]
        if conditions and word:
            break
    return ranges, conditions, term


def _filter(word: str, term: Term) -> tuple[Term, Term] | None:
    """The condition that a binder's body starts with, and the rest."""
    match word, term:
        case ("", ("where", condition, rest)) | (r"\forall", ("implies", condition, rest)):
            return condition, rest
        case (r"\exists", ("and", condition, rest)):
            return condition, rest
        case (_, ("if", condition, rest, other)) if other == {r"\sum": ZERO, r"\prod": UNIT}.get(word):
            return condition, rest
    return None


def _narrowed(binder: Term, condition: Term) -> str | None:
    """A range that says the condition too, such as `p in Simplex(I)` or `i in B`."""
    if is_simplex(binder, condition):
        return membership(name(binder[1]), declared_space(condition))
    match condition:
        case ("==", ("delta", i, j), number) if (j, number) == (IN_SUBSET, UNIT) and binder[0]:
            found = in_subset(i)
            return r" \in ".join(found) if found and found[0] == name(binder[1]) else None
    return None
