"""What sympy says outside its expressions, as hypotheses that are printed with the statement."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from verify.kernel.symbolic.deduction import restates
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.terms import (
    NAT,
    UNIT,
    ZERO,
    Binder,
    Set,
    Term,
    binds,
    children,
    quantified,
    whole,
)
from verify.symbolic.language.arrays import broadcast

if TYPE_CHECKING:
    from verify.symbolic.inputs import Reader


def assumed(reader: "Reader", formulas: Sequence[Term]) -> list[Term]:
    """That sizes are positive, the signs of the entries that the formulas mention, and the declarations."""
    in_text = {
        axis
        for name, space in reader.words.spaces.items()
        if name not in reader.declarations
        for axis in space
    }
    found = [(">=", ("len", x), UNIT) for x in reader.sizes if x not in in_text or x in reader.may_be_empty]
    for formula in map(unfolded, formulas if reader.signs else ()):
        for entry, binders in _entries(formula, {}):
            if (relation := reader.signs.get(entry[1])) is not None:
                found.append(_signed(reader, formula, entry, binders, relation))
    distinct = [formula for n, formula in enumerate(found) if not restates(formula, found[:n])]
    return [*distinct, *(("declared", value) for value in reader.declarations.values())]


def _signed(reader: "Reader", formula: Term, entry: Term, binders: list[Binder], relation: str) -> Term:
    if entry[0] == "apply":
        parameters, value = list[Binder](), reader.words.function(entry[1])
        while value[0] == "lambda":
            parameters, value = [*parameters, value[1:3]], value[3]
        return quantified(parameters, (relation, value, ZERO), "forall")
    if any(isinstance(head, tuple) for head, _ in entry[2:]):
        binders, [entry] = broadcast([whole(entry[1], Signature.of([formula]).space(entry[1]))])
    return quantified(binders, (relation, entry, ZERO))


def _entries(term: Term, scope: Mapping[str, Set]) -> Iterator[tuple[Term, list[Binder]]]:
    """Each use of a free variable or function, with the binders of its indices."""
    if term[0] == "apply":
        yield term, []
    if term[0] == "var" and term[1] not in scope:
        yield term, list({name: scope[name] for name, _ in term[2:] if name in scope}.items())
    if binds(term):
        scope = {**scope, term[1]: NAT if term[0] in ("series", "chain") else term[2]}
    for inner in children(term):
        yield from _entries(inner, scope)


def is_whole(name: str, size: str) -> Term:
    """That a real is an integer, whose absolute value is a step count."""
    number, count = ("var", name), ("count", (size, 0))
    return ("or", ("==", number, count), ("==", number, ("neg", count)))


def with_limits_existing(hypothesis: Term) -> Term:
    """sympy has no other way to assume that a sequence tends to a value than to equate its limit with it."""
    match hypothesis:
        case ("==", ("limit", sequence), value) | ("==", value, ("limit", sequence)) if value[0] != "limit":
            return ("tends", sequence, value)
        case ("and", *parts):
            return ("and", *map(with_limits_existing, parts))
        case ("all" | "any" | "forall" | "exists" | "implies", *_, body):
            return (*hypothesis[:-1], with_limits_existing(body))
    return hypothesis
