"""A proved theorem, at arrays that meet its hypotheses."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import Rejected, require
from verify.kernel.numbers import brief
from verify.kernel.numeric.evaluator import At, Axis, Evaluator
from verify.kernel.numeric.tables import Data, Table
from verify.kernel.symbolic.arrays import revealed
from verify.kernel.symbolic.deduction import conjuncts, restates
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.statements import Statement, duties
from verify.kernel.symbolic.terms import (
    NAT,
    RELATIONS,
    Substitution,
    Term,
    conjunction,
    free_names,
    read,
    space_of,
    subterms,
)
from verify.kernel.symbolic.theorems import check_theorem
from verify.kernel.verdicts import Conclusion, Scope, Verdict

_SPELLED_ENTRIES = 16
_RESERVED = ("verdict", "scope", "statement", "rests_on", "notes")  # A fact may not pass for one of these.


@np.errstate(all="ignore")
def check_instance(problem: Fields, evidence: Fields) -> Conclusion:
    """The goal holds at the data, for all values of the other names that meet the hypotheses on them.

    Those hypotheses are the conclusion's conditions, unless a second theorem shows that they can be met.
    An array may be given as one of the `terms`, over the data, which must then be defined there.
    With `refutes`, the goal is `not claim`, and the conclusion is about the claim.
    """
    statement, values = Statement.read(problem), problem["at"]
    terms = {read(name, "V"): read(term, "K") for name, term in problem.get("terms", {}).items()}
    sources, given = check_theorem(problem, evidence).rests_on, {*values, *terms}
    settled, unsettled = split(statement.given, given)
    formulas = [*statement.formulas, *(("declared", term) for term in terms.values())]
    if "existence" in evidence:
        sources += check_theorem(evidence["existence"]["problem"], evidence["existence"]).rests_on
        existence = Statement.read(evidence["existence"]["problem"])
        _require_existence(existence.goal, list(unsettled), given)
        conditions, unknowable = split(existence.given, given)
        require(not unknowable, "the hypotheses of the proof of existence must be settled by the data")
        settled, unsettled, formulas = conditions | settled, {}, [*formulas, *existence.formulas]
    signature = signature_of(tuple(formulas))
    evaluator = Evaluator(data := Data(signature, values))
    for name, term in terms.items():
        fits = name in signature.axes.keys() - values.keys() and space_of(term) == signature.space(name)
        require(fits and free_names(term) <= values.keys(), f"the term for {name} must fit it, and the data")
        settled = {unfolded(duty): duty for duty in duties(term)} | settled
    in_full = Substitution({name: unfolded(term) for name, term in terms.items()})
    for piece, hypothesis in settled.items():
        if not evaluator.truth(piece := in_full(piece), {}).low.all():
            raise Rejected(f"the hypothesis {show(hypothesis)} {_failure(evaluator, piece, {})}")
    sources += tuple(f"the hypothesis {show(x)}" for x in dict.fromkeys(unsettled.values()))
    scalars = {name for name, table in data.tables.items() if not table.shape}
    reports = problem.get(
        "reports", {name: "exact" for name in free_names(statement.goal) if name in scalars}
    )
    verdict = Verdict.CONDITIONAL if sources else Verdict.CERTIFIED
    if problem.get("refutes"):
        require(statement.goal[0] == "not" and not sources, "only a negation that rests on nothing refutes")
        verdict, statement = Verdict.REFUTED, Statement(statement.given, statement.goal[1])
    return Conclusion(
        verdict,
        Scope.INSTANCE,
        _described(statement, data, terms, problem.get("labels", {})),
        {name: _fact(values, name, form) for name, form in reports.items() if name not in _RESERVED},
        tuple(dict.fromkeys(sources)),
    )


def _fact(values: Fields, name: str, form: str) -> object:
    """A number or a dense array of the data, whether it is 1, or None for a name that has no value."""
    require((form == "none") != (name in values), f"{name[:40]} is not reported as the data have it")
    entries = None if form == "none" else Numbers.read(values[name], name).fractions()
    return entries == 1 if form == "flag" else entries


@lru_cache(maxsize=64)
def signature_of(formulas: tuple[Term, ...]) -> Signature:
    """It is shared by all instances of a theorem, so nothing may add to it."""
    return Signature.of(formulas)


def split(given: Sequence[Term], names: Iterable[str]) -> tuple[dict[Term, Term], dict[Term, Term]]:
    """The conjuncts that these names settle, and the others, each with the hypothesis that it is part of."""
    pieces = {piece: hypothesis for hypothesis in given for piece in conjuncts(unfolded(hypothesis))}
    known = {NAT, *names}
    settled = {piece: x for piece, x in pieces.items() if free_names(piece) <= known}
    return settled, {piece: x for piece, x in pieces.items() if piece not in settled}


def _require_existence(goal: Term, unsettled: list[Term], given: set[str]) -> None:
    goal = unfolded(goal)
    while goal[0] == "exists":
        require(goal[1] not in given, f"the proof of existence chooses {goal[1]}, which is given")
        goal = goal[3]
    require(restates(conjunction(unsettled), [goal]), "the proof of existence leaves out a hypothesis")


def _failure(evaluator: Evaluator, formula: Term, at: At) -> str:
    """The first entry at which a formula is not shown to hold, and its two sides there."""
    while (formula := _by_entry(formula))[0] in ("all", "implies"):
        if formula[0] == "all":
            formula = formula if formula[1] in at else revealed(formula)
            name, size = formula[1], evaluator.data.size(formula[2])
            holds = evaluator.truth(formula[3], {**at, name: Axis(np.arange(size), size)}).low
            at = {**at, name: Axis(np.array([holds.argmin()]), size)}
        elif not evaluator.truth(formula[1], at).low.all():
            break
        formula = formula[-1]
    place = ", ".join(f"{name} = {axis.positions[0]}" for name, axis in at.items())
    place = f" at {place}" if place else ""
    if evaluator.truth(formula, at).high.all():
        return f"is undefined{place}, or too close to call"
    if formula[0] not in RELATIONS:
        return f"fails{place}"
    left, right = (evaluator.value(side, at) for side in formula[1:])
    is_quick = at or all(x[0] != "sum" for x in subterms(formula))
    if evaluator.finer and (is_quick or not left.compared(right, RELATIONS["!="]).low.all()):
        left, right = (evaluator.finer.value(side, at) for side in formula[1:])
    x, y = (side.interval() for side in (left, right))
    if x is None or y is None:
        return f"fails{place}"
    return f"fails{place}: its sides are {_rough(x)} and {_rough(y)}"


def _by_entry(formula: Term) -> Term:
    """A bound on a maximum, as a bound on each entry."""
    match formula:
        case ("<" | "<=" as relation, ("max_over", k, over, entry), bound) if k not in free_names(bound):
            return ("all", k, over, (relation, entry, bound))
    return formula


def _rough(interval: tuple[Fraction, Fraction]) -> str:
    """With no more digits than the two ends share."""
    low, high = interval
    digits = next((n for n in range(17, 1, -1) if (high - low) * 10**n <= abs(low + high)), 1)
    return brief(low, 20) if low == high else "~" + brief((low + high) / 2, digits).lstrip("~")


def _entries(table: Table) -> list[Fraction]:
    places = ([np.array([n]) for n in place] for place in np.ndindex(table.shape))
    return [ends[0] for at in places if (ends := table.entries(at, exactly=True).interval())]


def _described(statement: Statement, data: Data, terms: Mapping[str, Term], labels: Fields) -> str:
    """A label names the code that made an array. It is quoted, since nothing checks it."""
    signature, spelled = (
        signature_of(statement.formulas),
        {f"len({name})": str(n) for name, n in data.sizes.items()},
    )
    for name, array in (data.tables | data.maps).items():
        if np.prod(array.shape) > _SPELLED_ENTRIES:
            spelled[name] = f"a {' x '.join(map(str, array.shape))} array"
        else:
            entries = list(map(brief, _entries(array))) if isinstance(array, Table) else array.ravel()
            spelled[name] = str(np.reshape(entries, array.shape).tolist()).replace("'", "")
    spelled |= {name: show(unfolded(term)) for name, term in terms.items()}
    spelled |= {name: f"{spelled[name]} (labeled {str(label)[:300]!r})" for name, label in labels.items()}
    others = sorted({*signature.sets, *signature.variables} - {*data.sizes, *spelled})
    lines = [f"for every such {', '.join(others)}"] if others else []
    lines += ["at " + ", ".join(f"{name} = {x}" for name, x in spelled.items())] if spelled else []
    return "\n".join([str(statement), *lines])
