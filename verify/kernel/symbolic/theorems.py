"""Theorems: a statement, and steps that each establish one more formula from earlier ones."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, Rejected, require
from verify.kernel.numbers import integer
from verify.kernel.symbolic.clauses import clauses_of
from verify.kernel.symbolic.rules import Fact, check_refutation, fact, references
from verify.kernel.symbolic.statements import Statement, duties, is_branched, show
from verify.kernel.symbolic.terms import (
    NAT,
    Signature,
    Substitution,
    Term,
    free_names,
    parts,
    quantified,
    read,
)
from verify.kernel.verdicts import Conclusion, Scope, Verdict


def check_theorem(problem: Fields, evidence: Fields) -> Conclusion:
    """The goal holds, and the whole statement is defined, wherever the hypotheses hold."""
    statement = Statement.read(problem)
    scope = scope_of(statement)
    known = list(statement.given)
    origins = [frozenset([n]) for n in range(len(known))]  # the hypotheses that each formula follows from
    sources = [str(source) for source in problem.get("rests_on", ())]
    for step in evidence["steps"]:
        claim = read(step["claim"])
        Signature.of([claim])
        using = [integer(n, "a step's position", 0, len(known) - 1) for n in step["using"]]
        sources += _check_step(step, claim, [known[n] for n in using])
        origins.append(frozenset().union(*(origins[n] for n in used_positions(step, known))))
        known.append(claim)
    require(statement.goal in known, "the goal is not reached")
    _require_defined(statement, list(zip(known, origins, strict=True)))
    verdict = Verdict.CONDITIONAL if sources else Verdict.PROVED
    return Conclusion(verdict, scope, str(statement), rests_on=tuple(dict.fromkeys(sources)))


def _require_defined(statement: Statement, known: Sequence[tuple[Term, frozenset[int]]]) -> None:
    """A root, log or power may be read in the complex numbers, so it cannot vouch for its own domain."""

    def gaps(formula: Term, allowed: set[int]) -> list[Term]:
        shown = {claim for claim, origin in known if origin <= allowed}
        return [duty for duty in duties(formula) if duty not in shown]

    waiting = {n: formula for n, formula in enumerate(statement.given) if is_branched(formula)}
    allowed = set(range(len(statement.given))) - waiting.keys()
    while ready := {n for n in waiting.keys() - allowed if not gaps(waiting[n], allowed)}:
        allowed |= ready
    for n in sorted(waiting.keys() - allowed):
        raise Rejected(
            f"the hypothesis {show(waiting[n])} cannot vouch for its own domain: "
            f"to be defined, it needs {show(gaps(waiting[n], allowed)[0])} from the others"
        )
    for duty in (duty for formula in statement.formulas for duty in gaps(formula, allowed)):
        raise Rejected(f"the statement is not shown to be defined: it needs {show(duty)}")


def used_positions(step: Fields, known: Sequence[Term]) -> set[int]:
    """The earlier formulas that a step really draws on."""
    return (
        {n for n in owners(step, known) if n is not None} if step["by"] == "refutation" else {*step["using"]}
    )


def owners(step: Fields, known: Sequence[Term]) -> set[int | None]:
    """The position of each formula that a refutation cites, with None for the negated claim."""
    groups = premises([known[n] for n in step["using"]], read(step["claim"]))
    facts = [(owner, f) for owner, group in zip([*step["using"], None], groups, strict=True) for f in group]
    false = [owner for owner, f in facts if not f.clause]
    return set(false[-1:]) or {facts[n][0] for n in references(step["refutation"]) if n < len(facts)}


def scope_of(statement: Statement) -> Scope:
    signature = statement.signature()
    for name, axis in sorted(signature.literal_axes):
        if (domain := signature.axes[name][axis]) not in (None, NAT):
            raise InputError(f"{name} has a literal index, but {domain} may have any size")
    if signature.sets or any(NAT in axes for axes in signature.axes.values()):
        return Scope.ALL_SIZES
    if signature.literal_axes:
        return Scope.FIXED_SIZE
    return (
        Scope.ALL_SIZES
        if signature.axes or any(f[0] == "all" for f in statement.formulas)
        else Scope.INSTANCE
    )


def _check_step(step: Fields, claim: Term, used: Sequence[Term]) -> list[str]:
    """Returns what the step rests on."""
    if step["by"] == "refutation":
        check_refutation(step["refutation"], [f for group in premises(used, claim) for f in group])
        return []
    if step["by"] == "restatement":
        require(restates(claim, used), "a restatement says more than the formulas that it uses")
        return []
    if step["by"] == "induction":
        require(list(used) == induction_premises(claim), "induction needs its base case and its step")
        return []
    if step["by"] == "lemma":
        sources = check_theorem(step["problem"], step["evidence"]).rests_on
        require([*used, claim] == lemma_instance(step), "a lemma's hypotheses or conclusion do not match")
        return list(sources)
    require(step["by"] == "citation", "unknown kind of step")
    return [f"{step['source']}: {show(claim)}"]


def premises(used: Sequence[Term], claim: Term) -> list[list[Fact]]:
    """The facts of each formula used, and last those of the claim's negation."""
    return [[fact(clause) for clause in group] for group in clauses_of([*used, ("not", claim)])]


def restates(claim: Term, used: Sequence[Term]) -> bool:
    """Whether each conjunct of the claim is one of theirs, but for the names of bound indices."""
    return pieces_of(claim) <= frozenset().union(*map(pieces_of, used))


@lru_cache(maxsize=1 << 12)
def pieces_of(formula: Term) -> frozenset[Term]:
    return frozenset(_nameless(piece, {}) for piece in _conjuncts(formula))


def _conjuncts(formula: Term) -> Iterator[Term]:
    if formula[0] == "and":
        yield from (piece for part in formula[1:] for piece in _conjuncts(part))
    elif formula[0] == "all":  # no set is empty, so a quantifier that binds nothing can go
        yield from ((*formula[:3], x) if formula[1] in free_names(x) else x for x in _conjuncts(formula[3]))
    else:
        yield formula


def _nameless(term: Term, depths: Mapping[str, int], depth: int = 0) -> Term:
    """The term with each bound index named by the depth of its binder."""
    inner, nameless = depths, [term[0]]
    for letter, part in parts(term):
        if letter == "B":
            inner = {**depths, part: depth}
        elif letter == "I":
            nameless.append((depths.get(part[0], part[0]), part[1]))
        else:
            nameless.append(_nameless(part, inner, depth + (inner is not depths)) if letter in "TF" else part)
    return tuple(nameless)


def induction_premises(claim: Term) -> list[Term]:
    require(claim[0] == "all" and claim[2] == NAT, f"induction proves all(... for k in {NAT})")
    _, k, _, body = claim
    following = Substitution(indices={k: (k, 1)})(body)
    return [Substitution(indices={k: (None, 0)})(body), ("all", k, NAT, ("implies", body, following))]


def lemma_instance(step: Fields) -> list[Term]:
    """A lemma's hypotheses and goal with names replaced, for all indices `over`, `when` a condition holds."""
    sets = {read(old, "V"): read(new, "V") for old, new in step["sets"].items()}  # "V" refuses Nat
    variables = {
        name: ([read(index, "B") for index in indices], read(body, "T"))
        for name, (indices, body) in step["variables"].items()
    }
    over = [(read(name, "B"), read(domain, "S")) for name, domain in step["over"]]
    formulas = [
        Substitution(variables, sets)(formula) for formula in Statement.read(step["problem"]).formulas
    ]
    if step["when"] is not None:
        formulas = [("implies", read(step["when"]), formula) for formula in formulas]
    return [quantified(over, formula) for formula in formulas]
