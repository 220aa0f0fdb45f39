"""Removing a negated goal's logs: those that share a weight become one, which lies below its tangent."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, permutations, zip_longest
from typing import NamedTuple

from flint import fmpq

from verify.kernel.symbolic.atoms import exp, inverse
from verify.kernel.symbolic.binders import substitute
from verify.kernel.symbolic.clauses import holds
from verify.kernel.symbolic.polynomials import ONE, Monomial, Node, Poly
from verify.symbolic.search.conditions import MODEST, apply_law, apply_weighted_law, knowing, nonnegative
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Known, Summand, Use, by_combination
from verify.symbolic.search.matching import flatten, without
from verify.symbolic.search.products import Products

_LAW = "log_tangent_ratio"
_MAX_FACTORS = 10  # under one log
_MAX_RELABELED = 4  # indices of one sum


class _Group(NamedTuple):
    """The sum over `bound` of `weight` times a combination of logs. `powers` is keyed by their arguments."""

    bound: tuple[Node, ...]
    weight: Poly
    powers: dict[Poly, fmpq]


def without_logs(context: Context, goal: Known) -> Iterator[Known]:
    """A tangent is tight only if the right terms go under its log, so each way to choose them is tried."""
    for start in dict.fromkeys([_spread(context, goal), goal]) if goal.clause else ():
        groups, plain = _log_groups(context, start.poly) if start.clause else ([], ONE)
        options = [option for grouping in _groupings(groups) for option in _absorptions(grouping, plain)]
        for option in (option for n, option in enumerate(options) if option not in options[:n]):
            bounded = _by_tangents(context, start, option)
            if bounded and not (bounded.clause and context.allows(bounded.clause[0])):
                yield bounded


def _has_one_log(monomial: Monomial) -> bool:
    return sum(atom.kind == "log" for atom in flatten(monomial).factors) == 1


def _width(monomial: Monomial) -> int:
    return len(flatten(monomial).bound)


def _weights(monomials: Iterable[Monomial]) -> set[Poly]:
    return {_weight_and_argument(monomial)[1] for monomial in filter(_has_one_log, monomials)}


def _spread(context: Context, goal: Known) -> Known:
    """Write out each weight that a hypothesis equates with a sum, so that more logs share their weight."""
    logged = [monomial for monomial in goal.poly.terms if _has_one_log(monomial)]
    widest, weights = max(map(_width, logged), default=0), _weights(logged)
    summands = [Summand((Use(goal),))]
    for monomial in (monomial for monomial in logged if 0 < _width(monomial) < widest):
        products, flat = Products(context), flatten(monomial)
        raised = (
            x for x in products.raising(flat, 1, True) if _weights(x[1].literal().poly.terms) <= weights
        )
        for _, summand in chain(products.of_facts(flat, 1, 1, equalities_only=True), raised):
            terms = summand.literal().poly.terms
            others = [(_has_one_log(m), _width(m)) for m in terms if m != monomial]
            if monomial in terms and others == [(True, widest)]:
                scale = -goal.poly.terms[monomial] / terms[monomial]
                summands.append(summand._replace(times=summand.times * scale))
                break
    return by_combination(summands, context.fixed) if len(summands) > 1 else goal


def _log_groups(context: Context, p: Poly) -> tuple[list[_Group], Poly]:
    """The logs, grouped by weight, and the terms without a log."""
    weights: dict[tuple[tuple[Node, ...], Poly], Poly] = {}
    for monomial in filter(_has_one_log, p.terms):
        bound, weight, argument = _weight_and_argument(monomial)
        weights[bound, argument] = weight * p.terms[monomial] + weights.get((bound, argument), 0)
    groups: dict[tuple[tuple[Node, ...], Poly], dict[Poly, fmpq]] = {}
    for (bound, argument), weight in weights.items():
        unit = weight * (1 / weight.lead)
        unit = -unit if context.allows(holds(unit, "<")) else unit
        groups.setdefault((bound, unit), {})[argument] = weight.lead / unit.lead
    plain = Poly({monomial: scale for monomial, scale in p.terms.items() if not _has_one_log(monomial)})
    return [_Group(bound, weight, powers) for (bound, weight), powers in groups.items()], plain


def _weight_and_argument(monomial: Monomial) -> tuple[tuple[Node, ...], Poly, Poly]:
    """A monomial as a sum of a weight times a log. The indices are named after their places in the weight."""
    flat = flatten(monomial)
    bound = tuple(sorted(flat.bound))
    [log] = (atom for atom in flat.factors if atom.kind == "log")
    weight = Poly.product(atom for atom in flat.factors if atom != log) * flat.sign
    orders = permutations(bound) if len(bound) <= _MAX_RELABELED else [bound]
    namings = (dict(zip(bound, order, strict=True)) for order in orders)
    fitting = (naming for naming in namings if all(v.sort == w.sort for v, w in naming.items()))
    naming = min(fitting, key=lambda naming: str(substitute(weight, naming)))
    return bound, substitute(weight, naming), substitute(log.polys[0], naming)


def _groupings(groups: list[_Group]) -> Iterator[list[_Group]]:
    """Where the other weights add up to the weight of one group, its logs can be shared out among them."""
    for shared in groups if len(groups) > 1 else ():
        others = [group for group in groups if group is not shared]
        if not shared.bound:
            yield [_joined(group, shared.powers) for group in others]
        elif (parts := _parts_of(shared, others)) is not None:
            yield [
                _joined(x, {p: n * part for p, n in shared.powers.items()})
                for x, part in zip(others, parts, strict=True)
            ]
    if groups:
        yield groups


def _parts_of(whole: _Group, others: list[_Group]) -> list[fmpq] | None:
    """Multiples of the other weights that add up to this one, where each has a term of its own."""
    parts = [whole.weight.terms.get(min(x.weight.terms), fmpq(0)) / x.weight.lead for x in others]
    total = Poly.total(
        x.weight * part for x, part in zip(others, parts, strict=True) if x.bound == whole.bound
    )
    return parts if total == whole.weight and min(parts) >= 0 else None


def _joined(group: _Group, more: dict[Poly, fmpq]) -> _Group:
    powers = {p: group.powers.get(p, 0) + more.get(p, 0) for p in [*group.powers, *more]}
    return group._replace(powers={p: power for p, power in powers.items() if power})


def _absorptions(groups: list[_Group], plain: Poly) -> Iterator[list[_Group]]:
    """A plain term `x` is `log(exp(x))`: take in all such terms, those under the same sum, or none."""
    for outer in (True, False):
        yield [_absorbed(group, plain, outer) for group in groups]
    yield groups


def _absorbed(group: _Group, plain: Poly, outer: bool) -> _Group:
    if len(group.weight.terms) > 1 or not group.powers:
        return group
    [factors] = group.weight.terms
    varying = tuple(atom for atom in factors if not atom.free.isdisjoint(group.bound))
    constant = [atom for atom in factors if atom not in varying]
    exponent = []
    for monomial, scale in plain.terms.items():
        flat = flatten(monomial)
        if any(atom.kind == "exp" for atom in flat.factors):
            continue
        if group.bound and tuple(sorted(flat.bound)) == group.bound and without(flat.factors, varying):
            exponent.append(_divided(flat.factors, factors) * (scale * flat.sign))
        elif outer:
            exponent.append(_divided(monomial, constant) * scale)
    unit = _unit(list(group.powers.values()))
    terms = (Poly.total(exponent) * (1 / (unit * group.weight.lead))).terms.items()
    return _joined(group, {exp(Poly({m: abs(w)})): unit if w > 0 else -unit for m, w in terms})


def _divided(monomial: Monomial, factors: Sequence[Node]) -> Poly:
    rest, scale = list(monomial), ONE
    for atom in factors:
        if atom in rest:
            rest.remove(atom)
        else:
            scale *= inverse(Poly.of(atom))
    return Poly.product(rest) * scale


def _unit(powers: list[fmpq]) -> fmpq:
    """The largest number of which each power is a whole multiple."""
    unit = fmpq(0)
    for power in powers:
        unit = fmpq((unit.p * power.q).gcd(power.p * unit.q), unit.q * power.q)
    return unit


def _by_tangents(context: Context, goal: Known, groups: list[_Group]) -> Known | None:
    summands = [Summand((Use(goal),))]
    for group in (group for group in groups if group.powers):
        if (summand := _tangent(context, group)) is None:
            return None
        summands.append(summand)
    return by_combination(summands, context.fixed)


def _tangent(context: Context, group: _Group) -> Summand | None:
    """The weighted gap between the group's log and its tangent at 1."""
    unit = _unit(list(group.powers.values()))
    if sum(map(abs, group.powers.values())) > _MAX_FACTORS * unit:
        return None
    names = dict(context.arbitrary(frozenset(group.bound)))
    above, below = (
        [substitute(p, names) for p, n in group.powers.items() for _ in range(int((side * n / unit).p))]
        for side in (1, -1)
    )
    weight = substitute(group.weight, names)
    context = knowing(context, [*above, *below], MODEST)
    arguments = list(chain.from_iterable(zip_longest(above, below, fillvalue=ONE)))
    over = tuple(names.values())
    if (gap := apply_law(context, _LAW, arguments, MODEST)) is None:
        weighted = apply_weighted_law(context, _LAW, arguments, weight, MODEST)
        return Summand((Use(weighted),), over, Poly.of(unit)) if weighted else None
    if weight == ONE:
        return Summand((Use(gap),), over, Poly.of(unit))
    if (sign := nonnegative(context, weight, MODEST)) is None:
        return None
    scale = unit * weight.lead / sign.clause[0].poly.lead
    return Summand((Use(gap), sign), over, Poly.of(scale))
