"""Quick searches without cases: the side conditions of laws and hypotheses, and small lemmas."""

from collections.abc import Callable
from itertools import islice

from verify.kernel.symbolic.clauses import Clause, Literal, holds
from verify.kernel.symbolic.polynomials import Poly
from verify.symbolic.search.closure import Closure
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import (
    Case,
    Known,
    Summand,
    Use,
    by_cases,
    by_combination,
    by_law,
    relation_of,
)
from verify.symbolic.search.matching import names_in
from verify.symbolic.search.products import Products
from verify.symbolic.search.theory import law_behind


def identity(context: Context, disequality: Use, budget: int, rounds: int = 4) -> Known | None:
    """Contradict `p != 0` by writing `p` as a sum of multiples of equalities."""
    closure = Closure(context, [disequality.known], rounds, equalities_only=True)
    closure.seed(disequality)
    return closure.search(budget)


def at_once(context: Context, assumption: Known, budget: int) -> Known | None:
    """A contradiction that starts from the assumption."""
    if context.contradiction or assumption.poly.constant is not None:
        return context.contradiction
    if assumption.relation == "!=":
        return identity(context, Use(assumption), budget, rounds=1)
    if assumption.relation == "==":
        return _nonzero(context, assumption, budget)
    closure = Closure(context, [assumption], rounds=1 + (budget >= 40) + (budget >= 100))
    closure.seed(Use(assumption))
    return closure.search(budget)


def _nonzero(context: Context, equality: Known, budget: int) -> Known | None:
    for known in context.units:
        for use in context.instances(known) if known.relation == "!=" else ():
            if found := _clash(context, use, equality):
                return found
    for relation in "><":
        if strict := establish(context, holds(equality.poly, relation), budget):
            return _clash(context, Use(strict), equality)
    return None


def _clash(context: Context, nonzero: Use, equality: Known) -> Known | None:
    p = nonzero.clause[0].poly
    scale = -p.lead / equality.poly.lead if p.terms else 0
    if (p + equality.poly * scale).terms:
        return None
    return by_combination(
        [Summand((nonzero,)), Summand((Use(equality),), times=Poly.of(scale))], context.fixed
    )


def is_impossible(context: Context, literal: Literal, budget: int) -> Case | None:
    """The case in which the literal holds, if a quick search refutes it."""
    if Products(context).plain_signs(literal.poly) <= literal.signs:
        return None
    branch, assumption = context.assuming(literal, refocus=True)
    found = branch.contradiction or at_once(branch, assumption, budget)
    return Case(assumption, found) if found else None


def establish(
    context: Context, literal: Literal, budget: int, fallback: Callable[[Context], Known | None] | None = None
) -> Known | None:
    """Prove a literal for all values of its indices that are not fixed."""
    binding = context.arbitrary(literal.poly.free - context.fixed)
    [instance] = Use(Known((literal,), frozenset()), binding).clause
    relation = relation_of(instance)
    poly = -instance.poly if relation in (">", "<=") else instance.poly
    source = Use(
        by_law("zero_or_not" if relation in ("==", "!=") else "dichotomy", poly, fixed=context.fixed)
    )
    if len(source.clause) < 2:
        return None
    wrong = 0 if relation in (">=", "<=", "!=") else 1
    case = is_impossible(context, source.clause[wrong], budget)
    if case is None and fallback is not None:
        branch, assumption = context.assuming(source.clause[wrong], refocus=True)
        case = (found := fallback(branch)) and Case(assumption, found)
    return case and by_cases(source, [case, None] if wrong == 0 else [None, case], context.fixed)


def squeeze(context: Context, weak: Known, budget: int) -> None:
    """Turn `p <= 0` into `p == 0` where `p >= 0` is known, since an equality takes any multiplier."""
    if weak.relation in ("<=", ">=") and weak.poly.constant is None:
        source = Use(by_law("trichotomy", weak.poly, fixed=context.fixed))
        below, above = (is_impossible(context, source.clause[n], budget) for n in (0, 2))
        if below and above:
            context.add(by_cases(source, [below, None, above], context.fixed))


def meet_conditions(context: Context, budget: int) -> None:
    """Turn clauses into plain facts, for all their indices or else at the known ones."""
    for _ in range(3):
        before = len(context.units)
        for known in list(context.clauses):
            if known.forall or known not in context.focus:
                if _reduce(context, Use(known, context.arbitrary(known.forall)), known.clause, budget):
                    context.clauses.remove(known)
        for known in [
            known for known in context.clauses if known.forall and _is_worth_instances(known, budget)
        ]:
            for use in islice(context.instances(known), 8):
                _reduce(context, use, use.clause, budget)
        if context.contradiction or len(context.units) == before:
            return


def _is_worth_instances(known: Known, budget: int) -> bool:
    name = law_behind(known)
    return name is None or (budget >= 40 and name.endswith("_equal"))


def _reduce(context: Context, source: Use, keys: Clause, budget: int) -> bool:
    """Refute all literals but one. A law's last literal is its conclusion; any of a hypothesis may be."""
    name = law_behind(source.known)
    budget = min(budget, 24) if (name or "").startswith(("abs", "inverse_at")) else budget
    cases: list[Case | None] = []
    for key, literal in zip(keys, source.clause, strict=True):
        last = len(cases) == len(keys) - 1
        skip = (last and None not in cases) or key in context.unrefuted
        cases.append(None if skip else is_impossible(context, literal, budget))
        if cases[-1] is None and not skip:
            context.unrefuted[key] = names_in(key.poly)
        if cases.count(None) > 1 or (name and None in cases and not last):
            return False
    context.add(by_cases(source, cases, context.fixed))
    return True
