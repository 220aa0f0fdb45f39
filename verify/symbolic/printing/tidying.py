"""Terms that a rule wrote, such as a derivative, without their factors of 1 and their terms of 0."""

from fractions import Fraction
from math import prod

from verify.kernel.symbolic.terms import UNIT, ZERO, Term, is_real_power, rebuilt


def tidied(term: Term) -> Term:
    """It has the same value wherever the term is defined."""
    if term[0] == "call" or is_real_power(term):
        return term
    match term := rebuilt(term, tidied):
        case ("add", *terms):
            return _sum([y for x in terms for y in _terms(x)])
        case ("mul", *factors):
            return _product([y for x in factors for y in (x[1:] if x[0] == "mul" else [x])])
        case ("and", ("<", _, middle) as low, ("<", again, _) as high, *others) if others and middle == again:
            return ("and", ("and", low, high), *others)
        case ("neg", x) if x == ZERO:
            return ZERO
        case ("neg", ("neg", x)):
            return tuple(x)
        case ("pow" | "div", x, one) if one == UNIT:
            return tuple(x)
        case ("pow", x, ("num", power)) if x in (ZERO, UNIT) and power > 0:
            return tuple(x)
        case ("div", x, _) if x == ZERO:
            return ZERO
    return {("exp", ZERO): UNIT, ("log", UNIT): ZERO}.get(term, term)


def _terms(term: Term) -> list[Term]:
    return list(term[1:]) if term[0] == "add" else [term]


def _number(term: Term) -> Fraction | None:
    if term[0] == "neg" and term[1][0] == "num":
        return -Fraction(term[1][1])
    return Fraction(term[1]) if term[0] == "num" else None


def _signed(value: Fraction) -> Term:
    return ("num", value) if value >= 0 else ("neg", ("num", -value))


def _sum(terms: list[Term]) -> Term:
    numbers = [x for x in terms if _number(x) is not None]
    if len(numbers) > 1:
        total = sum(filter(None, map(_number, numbers)), Fraction(0))
        terms = [*(x for x in terms if x not in numbers), _signed(total)]
    kept = [x for x in terms if x != ZERO]
    return ("add", *kept) if len(kept) > 1 else kept[0] if kept else ZERO


def _product(factors: list[Term]) -> Term:
    weight = prod((x for x in map(_number, factors) if x is not None), start=Fraction(1))
    kept = [x for x in factors if _number(x) is None]
    for x in list(kept):
        if x in kept and ("div", UNIT, x) in kept:
            kept.remove(x)
            kept.remove(("div", UNIT, x))
    if not weight or not kept:
        return _signed(weight)
    kept = kept if abs(weight) == 1 else [("num", abs(weight)), *kept]
    size = ("mul", *kept) if len(kept) > 1 else kept[0]
    return size if weight > 0 else ("neg", size)
