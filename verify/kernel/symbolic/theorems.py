"""Theorems: a statement, and steps that each establish one more formula from earlier ones."""

from collections.abc import Sequence

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, require
from verify.kernel.numbers import integer
from verify.kernel.symbolic.clauses import clauses_of
from verify.kernel.symbolic.rules import Fact, check_refutation, fact
from verify.kernel.symbolic.statements import Statement, duties, show
from verify.kernel.symbolic.terms import NAT, Signature, Substitution, Term, quantified, read
from verify.kernel.verdicts import Conclusion, Scope, Verdict


def check_theorem(problem: Fields, evidence: Fields) -> Conclusion:
    """The goal holds, and the whole statement is defined, wherever the hypotheses hold."""
    statement = Statement.read(problem)
    scope = scope_of(statement)
    known = list(statement.given)
    sources = [str(source) for source in problem.get("rests_on", ())]
    for step in evidence["steps"]:
        claim = read(step["claim"])
        Signature.of([claim])
        used = [known[integer(n, "a step's position", 0, len(known) - 1)] for n in step["using"]]
        sources += _check_step(step, claim, used)
        known.append(claim)
    require(statement.goal in known, "the goal is not reached")
    for duty in (duty for formula in statement.formulas for duty in duties(formula)):
        require(duty in known, f"the statement is not shown to be defined: it needs {show(duty)}")
    verdict = Verdict.CONDITIONAL if sources else Verdict.PROVED
    return Conclusion(verdict, scope, str(statement), rests_on=tuple(dict.fromkeys(sources)))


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
