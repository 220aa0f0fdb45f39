"""The rules of a step. Each gives the formulas that the step must use, and last the one that it may claim."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from verify.kernel.certificate import Fields
from verify.kernel.errors import Rejected, require
from verify.kernel.symbolic.analysis import archimedean_property, extreme_value_theorem, mean_value_theorem
from verify.kernel.symbolic.notions import DESCRIBED, description, existence
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import (
    BOOL,
    NAT,
    TRUE,
    UNIT,
    ZERO,
    Index,
    Set,
    Substitution,
    Term,
    applied,
    at,
    free_names,
    nameless,
    quantified,
    read,
    space_of,
    unused_names,
    whole,
)

STEP_DEPTH = -60  # where a step's nesting starts to count, since it wraps the statement's terms in more
UNIVERSAL, EXISTENTIAL = ("all", "forall"), ("any", "exists")

Rule = Callable[[Fields, Term, Sequence[Term], Signature], list[Term]]


def space_under(quantifier: Term) -> Term:
    return quantifier[2] if quantifier[0] in ("forall", "exists") else ("Map", quantifier[2])


def _value(data: object, signature: Signature, role: str = "K") -> Term:
    value = read(data, role, STEP_DEPTH)
    signature.add(value)
    return value


def _instance(quantifier: Term, tags: Sequence[str], value: Term) -> Term:
    require(quantifier[0] in tags, "the formula does not start with the right quantifier")
    require(space_of(value) == space_under(quantifier), "a value does not fit its quantifier")
    return applied(quantifier, [value])


def _specialization(step: Fields, claim: Term, used: Sequence[Term], signature: Signature) -> list[Term]:
    return [used[0], _instance(used[0], UNIVERSAL, _value(step["value"], signature))]


def _witness(step: Fields, claim: Term, used: Sequence[Term], signature: Signature) -> list[Term]:
    return [_instance(claim, EXISTENTIAL, _value(step["value"], signature)), claim]


def _generalization(step: Fields, claim: Term, used: Sequence[Term], signature: Signature) -> list[Term]:
    return [_instance(claim, UNIVERSAL, whole(read(step["name"], "V"), space_under(claim))), claim]


def _choice(step: Fields, claim: Term, used: Sequence[Term], signature: Signature) -> list[Term]:
    return [used[0], chosen(used[0], read(step["name"], "V"))]


def chosen(formula: Term, name: str, indices: tuple[str, ...] = ()) -> Term:
    """From "for all indices, if ..., there is an x", the formula in which the named array lists such an x."""
    if formula[0] == "implies":
        return (*formula[:2], chosen(formula[2], name, indices))
    if formula[0] == "all":
        require(formula[1] not in (name, *indices), "two indices have the same name")
        return (*formula[:3], chosen(formula[3], name, (*indices, formula[1])))
    require(formula[0] in EXISTENTIAL, "the formula does not say that something exists")
    return applied(formula, [whole(name, space_under(formula), [(index, 0) for index in indices])])


def induction_premises(claim: Term) -> list[Term]:
    """The base case and the step, over step counts or over the subsets of a finite set."""
    match claim:
        case ("all", k, domain, body) if domain == NAT:
            return [at(claim, (None, 0)), ("all", k, NAT, ("implies", body, at(claim, (k, 1))))]
        case ("forall", _, ("Map", domain, target), _) if target == BOOL and domain != NAT:
            return _subset_premises(claim, domain)
    raise Rejected(f"induction proves all(... for k in {NAT}), or all(... for B in Subset(I))")


def _subset_premises(claim: Term, domain: Set) -> list[Term]:
    """It holds of the empty set, and it goes on holding when a set gains a new member j."""
    _, name, space, body = claim
    fresh = unused_names({name, *free_names(claim)}, "j")
    i, j = (next(fresh), 0), (next(fresh), 0)
    outside, inside = ((("label", BOOL, n), 0) for n in range(2))

    def claim_of(member: Index) -> Term:
        return applied(claim, [("array", i[0], domain, ("member", BOOL, member))])

    larger = ("choose", ("==", ("delta", i, j), UNIT), inside, (("map", name, BOOL, i), 0))
    is_new = ("==", ("delta", (("map", name, BOOL, j), 0), inside), ZERO)
    step = ("implies", ("and", is_new, body), claim_of((larger, 0)))
    return [claim_of(outside), ("forall", name, space, ("all", j[0], domain, step))]


def lemma_instance(step: Fields) -> list[Term]:
    """A lemma's hypotheses and goal with names replaced, for all indices `over`, `when` a condition holds."""
    lemma = Statement.read(step["problem"])
    own, sets = lemma.signature(), {read(old, "V"): read(new, "S") for old, new in step["sets"].items()}
    variables = {name: read(value, "K", STEP_DEPTH) for name, value in step["variables"].items()}
    over = [(read(name, "B"), read(domain, "S")) for name, domain in step["over"]]
    Signature.of(("==", ("len", domain), ZERO) for domain in sets.values())  # each is finite
    Signature.of(quantified(over, ("declared", value)) for value in variables.values())
    for name, value in variables.items():
        require(
            space_of(value) == _renamed(own.space(name), sets), f"the value for {name} has the wrong shape"
        )
    formulas = list(map(Substitution(variables, sets, defined=True), lemma.formulas))
    if step["when"] is not None:
        formulas = [("implies", read(step["when"], "F", STEP_DEPTH), formula) for formula in formulas]
    return [quantified(over, formula) for formula in formulas]


def _renamed(space: Term, sets: Fields) -> Term:
    if space[0] == "Function":
        return ("Function", *(_renamed(argument, sets) for argument in space[1:]))
    return Substitution(sets=sets)(space)


def _description(step: Fields, claim: Term, used: Sequence[Term], signature: Signature) -> list[Term]:
    """The indices of an inverse play no part."""
    term = read(step["term"], "T", STEP_DEPTH)
    require(term[0] in DESCRIBED, "expected a limit, an inverse or an optimum")
    signature.add(("invertible", term[1]) if term[0] == "inv" else term)
    return [existence(term), description(term)]


def _mean_value(step: Fields, claim: Term, used: Sequence[Term], signature: Signature) -> list[Term]:
    low, high = (_value(end, signature, "T") for end in step["ends"])
    return mean_value_theorem(_value(step["function"], signature), low, high)


def _about_a_term(principle: Callable[[Term], list[Term]]) -> Rule:
    return lambda step, claim, used, signature: principle(_value(step["term"], signature, "T"))


RULES: dict[str, Rule] = {
    "assumption": lambda step, claim, used, signature: [claim],
    "citation": lambda step, claim, used, signature: [claim],
    "discharge": lambda step, claim, used, signature: [*used[:2], ("implies", used[0], used[1])],
    "modus_ponens": lambda step, claim, used, signature: [("implies", used[1], claim), used[1], claim],
    "specialization": _specialization,
    "generalization": _generalization,
    "witness": _witness,
    "choice": _choice,
    "induction": lambda step, claim, used, signature: [*induction_premises(claim), claim],
    "lemma": lambda step, claim, used, signature: lemma_instance(step),
    "description": _description,
    "archimedean_property": _about_a_term(archimedean_property),
    "extreme_value_theorem": _about_a_term(extreme_value_theorem),
    "mean_value_theorem": _mean_value,
}


def restates(claim: Term, used: Sequence[Term]) -> bool:
    """Whether each conjunct of the claim is one of theirs, but for the names of bound indices."""
    return pieces_of(claim) <= frozenset().union(*map(pieces_of, used))


@lru_cache(maxsize=1 << 12)
def pieces_of(formula: Term) -> frozenset[Term]:
    return frozenset(map(nameless, conjuncts(formula)))


def conjuncts(formula: Term) -> Iterator[Term]:
    if formula[0] == "and":
        yield from (piece for part in formula[1:] for piece in conjuncts(part))
    elif formula[0] in UNIVERSAL:  # no set is empty, so a quantifier that binds nothing can go
        yield from ((*formula[:3], x) if formula[1] in free_names(x) else x for x in conjuncts(formula[3]))
    elif formula[0] != "declared" and formula != TRUE:
        yield formula
