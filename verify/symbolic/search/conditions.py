"""Quick searches without cases: the side conditions of laws and hypotheses, and small lemmas."""

from collections.abc import Callable, Sequence
from itertools import islice

from verify.kernel.symbolic.clauses import Clause, Literal, holds
from verify.kernel.symbolic.polynomials import ONE, Poly
from verify.symbolic.search.closure import Closure
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import (
    Case,
    Known,
    Summand,
    Use,
    assumed,
    by_cases,
    by_combination,
    by_law,
    law_behind,
    relation_of,
)
from verify.symbolic.search.matching import factors_of, names_in
from verify.symbolic.search.products import Products
from verify.symbolic.search.theory import cite_own_laws

# Budgets of candidates. Each also allows one more round of far-fetched products than the one before.
QUICK, MODEST, THOROUGH = 24, 40, 100

_PASSES = 3  # over the clauses, since one's conclusion may be another's condition
_MAX_INSTANCES = 8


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
    closure = Closure(context, [assumption], rounds=1 + (budget >= MODEST) + (budget >= THOROUGH))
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
    products = Products(context)
    signs = products.plain_signs(literal.poly)
    if signs <= literal.signs:
        return None
    branch, assumption = context.assuming(literal, refocus=True)
    if signs.isdisjoint(literal.signs) and literal.poly.terms and not branch.contradiction:
        return Case(assumption, by_combination(products.against(assumption), branch.fixed))
    found = branch.contradiction or at_once(branch, assumption, budget)
    return Case(assumption, found) if found else None


def establish(
    context: Context, literal: Literal, budget: int, fallback: Callable[[Context], Known | None] | None = None
) -> Known | None:
    """Prove a literal for all values of its indices that are not fixed."""
    binding = context.arbitrary(literal.poly.free - context.fixed)
    [instance] = Use(Known((literal,), frozenset()), binding).clause
    return establish_at(context, instance, budget, fallback)


def establish_at(
    context: Context, literal: Literal, budget: int, fallback: Callable[[Context], Known | None] | None = None
) -> Known | None:
    """The same, for a literal whose indices are fixed or `arbitrary` already."""
    relation = relation_of(literal)
    poly = -literal.poly if relation in (">", "<=") else literal.poly
    law = "zero_or_not" if relation in ("==", "!=") else "dichotomy"
    source = Use(by_law(law, poly, fixed=context.fixed))
    if len(source.clause) < 2:
        return None
    wrong = 0 if relation in (">=", "<=", "!=") else 1
    case = is_impossible(context, source.clause[wrong], budget)
    if case is None and fallback is not None:
        branch, assumption = context.assuming(source.clause[wrong], refocus=True)
        found = fallback(branch)
        case = Case(assumption, found) if found else None
    return case and by_cases(source, [case, None] if wrong == 0 else [None, case], context.fixed)


def nonnegative(context: Context, p: Poly, budget: int, *, strict: bool = False) -> Use | None:
    """A fact that gives the sign of `p`, or of `-p`. The indices of `p` are fixed, or `arbitrary` ones."""
    if p.constant is not None:
        return Use(by_combination([Summand(times=p)], context.fixed)) if p.constant > 0 else None
    literal = holds(p, ">" if strict else ">=")
    known = None if context.allows(literal.negated()) else establish_at(context, literal, budget)
    return Use(known) if known else None


def apply_law(context: Context, name: str, arguments: Sequence[Poly], budget: int) -> Known | None:
    """A law's conclusion, if its conditions can be shown. Indices are fixed, or `arbitrary` ones."""
    source = Use(by_law(name, *arguments, fixed=context.fixed))
    cases: list[Case | None] = []
    for literal in source.clause[:-1]:
        cases.append(None if context.allows(literal) else is_impossible(context, literal, budget))
        if cases[-1] is None:
            return None
    return by_cases(source, [*cases, None], context.fixed) if cases else source.known


def apply_weighted_law(
    context: Context, name: str, arguments: Sequence[Poly], weight: Poly, budget: int
) -> Known | None:
    """`weight*gap >= 0`, for a law with the conclusion `gap >= 0` whose conditions may fail at weight 0."""
    gap = by_law(name, *arguments).clause[-1].poly
    claim = Use(by_law("dichotomy", weight * gap, fixed=context.fixed))
    inner, denial = context.assuming(claim.clause[0], refocus=True)

    def refuted(context: Context, factors: Sequence[Poly], signs: tuple[Use, ...]) -> Known | None:
        """Each factor of the weight is 0, or else has its sign."""
        if not factors:
            meet_conditions(context, budget)
            law = apply_law(context, name, arguments, budget)
            return law and _canceling(context, denial, Summand((*signs, Use(law))))
        source = Use(by_law("trichotomy", factors[0], fixed=context.fixed))
        cases = [is_impossible(context, x, budget) if n != 1 else None for n, x in enumerate(source.clause)]
        if cases[0] is None and cases[2] is None:
            return None
        side, zero = 2 if cases[0] else 0, assumed(source.clause[1], context.fixed)
        rest = Poly.product([*factors[1:], *(use.clause[0].poly for use in signs), gap])
        branch, sign = context.assuming(source.clause[side])
        ends = (
            _canceling(context, denial, Summand((Use(zero),), times=rest)),
            refuted(branch, factors[1:], (*signs, Use(sign))),
        )
        if ends[0] is None or ends[1] is None:
            return None
        cases[1], cases[side] = Case(zero, ends[0]), Case(sign, ends[1])
        return by_cases(source, cases, context.fixed)

    found = refuted(inner, factors_of(weight), ()) if len(claim.clause) == 2 else None
    return found and by_cases(claim, [Case(denial, found), None], context.fixed)


def _canceling(context: Context, denial: Known, product: Summand) -> Known | None:
    """The contradiction between `p < 0` and a product that is a multiple of `p`."""
    if not (multiple := product.literal().poly).terms:
        return None
    scaled = product._replace(times=product.times * (denial.poly.lead / multiple.lead))
    total = by_combination([Summand((Use(denial),), times=-ONE), scaled], context.fixed)
    return None if total.clause else total


def squeeze(context: Context, weak: Known, budget: int) -> None:
    """Turn `p <= 0` into `p == 0` where `p >= 0` is known, since an equality takes any multiplier."""
    if weak.relation in ("<=", ">=") and weak.poly.constant is None:
        source = Use(by_law("trichotomy", weak.poly, fixed=context.fixed))
        open_side = 0 if weak.relation == "<=" else 2
        cases: list[Case | None] = [None, None, None]
        cases[open_side] = is_impossible(context, source.clause[open_side], budget)
        cases[2 - open_side] = cases[open_side] and is_impossible(
            context, source.clause[2 - open_side], budget
        )
        if cases[0] and cases[2]:
            context.add(by_cases(source, cases, context.fixed))


def meet_conditions(context: Context, budget: int) -> None:
    """Turn clauses into plain facts, for all their indices or else at the known ones."""
    for _ in range(_PASSES):
        before = len(context.units)
        for known in [known for known in context.clauses if known.forall or known not in context.focus]:
            if _reduce(context, known, None, budget):
                context.clauses.remove(known)
        for known in [known for known in context.clauses if _is_worth_instances(known, budget)]:
            for use in islice(context.instances(known), _MAX_INSTANCES):
                _reduce(context, known, use, budget)
        if context.contradiction or len(context.units) == before:
            return


def _is_worth_instances(known: Known, budget: int) -> bool:
    name = law_behind(known)
    return bool(known.forall) and (name is None or (budget >= MODEST and name.endswith("_equal")))


def _reduce(context: Context, known: Known, instance: Use | None, budget: int) -> bool:
    """Refute all literals but one. A law's last literal is its conclusion; any of a hypothesis may be."""
    name = law_behind(known)
    keys = instance.clause if instance else known.clause
    if name and _has_hopeless_condition(context, keys):
        return False
    source = instance or Use(known, context.arbitrary(known.forall))
    budget = min(budget, QUICK) if (name or "").startswith(("abs", "inverse_at")) else budget
    cases: list[Case | None] = []
    for key, literal in zip(keys, source.clause, strict=True):
        last = len(cases) == len(keys) - 1
        skip = (last and None not in cases) or key in context.unrefuted
        cases.append(None if skip else is_impossible(context, literal, budget))
        if cases[-1] is None and not skip:
            context.unrefuted[key] = names_in(key.poly)
            context.samples.patience -= 1
        if cases.count(None) > 1 or (name and None in cases and not last):
            return False
    context.add(by_cases(source, cases, context.fixed))
    return True


def _has_hopeless_condition(context: Context, law: Clause) -> bool:
    for literal in law[:-1]:
        if literal in context.unrefuted:
            return True
        if context.samples.patience <= 0 and context.rules_out(literal.negated()):
            context.unrefuted[literal] = names_in(literal.poly)
            return True
    return False


def knowing(context: Context, terms: Sequence[Poly], budget: int, tier: int = 0) -> Context:
    """The context with the laws of any new atoms in the terms."""
    if all(atom in context.done for p in terms for monomial in p.terms for atom in monomial):
        return context
    context = context.child()
    cite_own_laws(context, terms, tier)
    meet_conditions(context, budget)
    return context
