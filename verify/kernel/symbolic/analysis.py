"""The three principles of analysis. Each gives its premises, and last its conclusion."""

from collections.abc import Iterator
from fractions import Fraction

from verify.kernel.errors import Rejected, require
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import existence, minus, over_collection, unfolded
from verify.kernel.symbolic.statements import duties
from verify.kernel.symbolic.terms import (
    NAT,
    TRUE,
    UNIT,
    ZERO,
    Term,
    applied,
    children,
    conjunction,
    free_names,
    is_real_power,
    nameless,
    quantified,
    subterms,
    unused_names,
    whole,
)

_CONTINUOUS = (
    *("neg", "abs", "log", "exp", "sqrt", "div", "pow", "add", "mul", "max", "min"),
    *("sum", "prod", "max_over", "min_over", "series", "chain", "var"),
)


def archimedean_property(number: Term) -> list[Term]:
    """Some step count is above any real."""
    n = next(unused_names(free_names(number), "n"))
    return [("any", n, NAT, (">", ("count", (n, 0)), number))]


def extreme_value_theorem(optimum: Term) -> list[Term]:
    """A continuous term attains its optimum on a nonempty, closed and bounded set, such as a finite one."""
    require(optimum[0] in ("least", "greatest"), "expected a minimum or a maximum")
    links = list(_links(optimum[1]))
    binders = [link for link in links if link[0] in ("each", "every")]
    require(len({link[1] for link in binders}) == len(binders), "two of the variables have the same name")
    moving = frozenset(link[1] for link in binders if link[0] == "every" and link[2][0] == "Real")
    for link in links:
        inner = unfolded(link[1]) if link[0] in ("where", "value") else TRUE
        require(
            link[0] != "where" or _is_closed(inner, moving), f"{show(inner)} may not be a closed condition"
        )
        require(link[0] != "value" or _is_continuous(inner, moving), f"{show(inner)} may not be continuous")
    bound = next(unused_names({*free_names(optimum), *(link[1] for link in binders)}, "M"))
    sizes = [size for link in binders if (size := _within(link, ("var", bound)))]
    bounded = ("exists", bound, ("Real",), over_collection(optimum[1], lambda _: conjunction(sizes)))
    nonempty = over_collection(optimum[1], lambda _: TRUE, some=True)
    return [nonempty, *([bounded] if sizes else []), *duties(optimum[1]), existence(optimum)]


def _links(collection: Term) -> Iterator[Term]:
    yield collection
    yield from () if collection[0] == "value" else _links(collection[-1])


def _within(binder: Term, bound: Term) -> Term | None:
    """That a bound variable is no larger than the bound, unless it has finitely many values anyway."""
    tag, name, domain = binder[:3]
    if tag == "each":
        return ("<=", ("count", (name, 0)), bound) if domain == NAT else None
    require(NAT not in domain[1:], "the extreme value theorem needs finitely many variables")
    if domain[0] == "Map":
        return None
    value, axes = whole(name, domain), list[Term]()
    while value[0] == "array":
        axes, value = [*axes, value[1:3]], value[3]
    return quantified(axes, ("<=", ("abs", value), bound))


def _is_closed(formula: Term, moving: frozenset[str]) -> bool:
    """Whether the formula holds on a closed part of the set where it is defined."""
    match formula:
        case _ if moving.isdisjoint(free_names(formula)):
            return True
        case ("<=" | ">=" | "==", *sides):
            return all(_is_continuous(side, moving) for side in sides)
        case ("and" | "or", *inner):
            return all(_is_closed(part, moving) for part in inner)
        case ("implies", condition, inner):
            return moving.isdisjoint(free_names(condition)) and _is_closed(inner, moving)
        case ("all" | "forall" | "any" as tag, _, domain, inner):
            return (tag != "any" or domain != NAT) and _is_closed(inner, moving)
    return False


def _is_continuous(term: Term, moving: frozenset[str]) -> bool:
    """Whether the term, as written, is continuous where it is defined. No index or condition may move."""
    if moving.isdisjoint(free_names(term)):
        return True
    plain = (
        term[0] in _CONTINUOUS
        or term[0] == "if"
        or (term[0] == "xlogy" and nameless(term[1]) == nameless(term[2]))
    )
    return plain and all(_is_continuous(inner, moving) for inner in children(term))


def mean_value_theorem(function: Term, low: Term, high: Term) -> list[Term]:
    """Between two points, a differentiable function's derivative somewhere equals its mean slope."""
    require(function[0] == "lambda" and function[2] == ("Real",), "expected a function of one real")
    taken = {name for term in (function, low, high) for name in free_names(term)}
    taken |= {part[1] for part in subterms(function) if len(part) > 1 and isinstance(part[1], str)}
    x = ("var", name := next(unused_names(taken, "c")))
    value = unfolded(applied(function, [x]))
    require(_is_continuous(value, frozenset([name])), f"{show(value)} may not be continuous")
    slope = derivative(value, name)
    within, between = (("and", (relation, low, x), (relation, x, high)) for relation in ("<=", "<"))
    defined = [
        ("implies", where, duty)
        for where, term in ((within, value), (between, slope))
        for duty in duties(term)
    ]
    rise = minus(applied(function, [high]), applied(function, [low]))
    attained = ("and", *between[1:], ("==", rise, ("mul", slope, minus(high, low))))
    premises = [("<", low, high), *(("forall", name, ("Real",), duty) for duty in dict.fromkeys(defined))]
    return [*premises, ("exists", name, ("Real",), attained)]


def derivative(term: Term, x: str) -> Term:
    """Of a continuous term. It is right wherever it is defined, if the term is defined nearby."""
    if x not in free_names(term):
        return ZERO
    match term:
        case ("var", _):
            return UNIT
        case ("add" | "neg", *inner):
            return (term[0], *(derivative(part, x) for part in inner))
        case ("sum" | "series", *_):
            return (*term[:-1], derivative(term[-1], x))
        case ("if", condition, a, b):
            return ("if", condition, derivative(a, x), derivative(b, x))
        case ("mul", first, *others):
            rest = ("mul", *others) if others[1:] else others[0]
            return ("add", ("mul", derivative(first, x), rest), ("mul", first, derivative(rest, x)))
        case ("div", top, bottom):
            return ("div", minus(derivative(top, x), ("mul", term, derivative(bottom, x))), bottom)
        case ("pow", base, power) if is_real_power(term):
            return ("mul", term, derivative(("mul", power, ("log", base)), x))
    return ("mul", _outer_derivative(term), derivative(term[1], x))


def _outer_derivative(term: Term) -> Term:
    match term:
        case ("exp", _):
            return term
        case ("log", u):
            return ("div", UNIT, u)
        case ("sqrt", _):
            return ("div", ("num", Fraction(1, 2)), term)
        case ("abs", u):
            return ("div", u, term)
        case ("xlogy", u, _):
            return ("add", ("log", u), UNIT)
        case ("pow", u, ("num", n)):
            return ("mul", ("num", n), ("pow", u, ("num", n - 1))) if n else ZERO
        case ("pow", u, k):
            lower = ("pow", u, ("count", (("steps", minus(k, UNIT)), 0)))
            return ("if", (">", k, ZERO), ("mul", k, lower), ZERO)
    raise Rejected(f"{show(term)} may have no derivative")
