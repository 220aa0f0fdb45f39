"""What the standard notions mean: those with a definition to unfold, and those that are only described."""

from collections.abc import Callable, Container
from fractions import Fraction
from functools import lru_cache

from verify.kernel.symbolic.terms import (
    NAT,
    TRUE,
    UNIT,
    ZERO,
    Index,
    Substitution,
    Term,
    applied,
    at,
    free_names,
    quantified,
    rebuilt,
    same_power,
    space_of,
    unused_names,
)

_TWO: Term = ("num", Fraction(2))
_ARRAY_NOTIONS = ("norm_1", "norm_2", "norm_inf", "E", "Var", "KL", "TV", "entropy", "logsumexp", "Simplex")
DEFINED = ("call", "declared", "tends", "converges", "invertible", *_ARRAY_NOTIONS)
DESCRIBED = ("limit", "inv", "least", "greatest")


def minus(x: Term, y: Term) -> Term:
    return ("add", x, ("neg", y))


def in_piece(union: Term, n: int, index: Index) -> Term:
    """That an element of a union lies in its piece number `n`."""
    name = next(unused_names(free_names(("member", union, index))))
    return (">", ("sum", name, union[1 + n], ("delta", index, (("inject", union, n, (name, 0)), 0))), ZERO)


def name_of(term: Term) -> str:
    """The name by which a step asks for a definition to be unfolded."""
    return term[1] if term[0] == "call" else term[0].partition("_")[0]


def unfolded(term: Term, names: Container[str] | None = None) -> Term:
    """The term with the named definitions written out, or all of them."""
    while term[0] in DEFINED and (names is None or name_of(term) in names):
        term = meaning(term)
    return same_power(term, rebuilt(term, lambda inner: unfolded(inner, names)))


@lru_cache(maxsize=1 << 12)
def meaning(term: Term) -> Term:
    """A defined term, with its outermost definition written out."""
    fresh = unused_names(free_names(term))
    match term:
        case ("call", _, body, *values):
            return applied(body, values)
        case ("declared", _):
            return TRUE
        case ("tends", sequence, limit):
            eps, n, k = (_like(name, term) for name in ("eps", "n", "k"))
            close = ("<=", ("abs", minus(at(sequence, k), limit)), ("var", eps))
            tail = ("all", k, NAT, ("implies", (">=", ("count", (k, 0)), ("count", (n, 0))), close))
            return ("forall", eps, ("Real",), ("implies", (">", ("var", eps), ZERO), ("any", n, NAT, tail)))
        case ("converges", sequence):
            return ("exists", (name := _like("L", term)), ("Real",), ("tends", sequence, ("var", name)))
        case ("invertible", matrix):
            name = _like("N", term)
            inverts = _inverts(matrix, lambda i, j: ("var", name, i, j), {name})
            return ("exists", name, space_of(matrix), inverts)
    binders = list(zip(fresh, space_of(term[1])[1:], strict=False))
    entries = [at(array, *(i for i, _ in binders)) for array in term[1:]]
    if term[0] == "Simplex":
        rows = quantified(binders[:-1], ("==", quantified(binders[-1:], entries[0], "sum"), UNIT))
        return ("and", quantified(binders, (">=", entries[0], ZERO)), rows)
    if term[0] == "norm_inf":
        return quantified(binders, ("abs", entries[0]), "max_over")
    return _sum_notion(term, lambda body: quantified(binders, body, "sum"), entries[0], entries[-1])


def _sum_notion(term: Term, total: Callable[[Term], Term], p: Term, x: Term) -> Term:
    """`p` and `x` are the entries of the first and of the last argument."""
    return {
        "norm_1": total(("abs", x)),
        "norm_2": ("sqrt", total(("pow", x, _TWO))),
        "E": total(("mul", p, x)),
        "Var": total(("mul", p, ("pow", minus(x, ("E", *term[1:])), _TWO))),
        "KL": total(("xlogy", p, ("quotient", p, x))),
        "TV": ("div", total(("abs", minus(p, x))), _TWO),
        "entropy": ("neg", total(("xlogy", p, p))),
        "logsumexp": ("log", total(("exp", x))),
    }[term[0]]


def _like(name: str, term: Term) -> str:
    taken = free_names(term)
    return next(unused_names(taken, name)) if name in taken else name


def _inverts(matrix: Term, inverse: Callable[..., Term], taken: set[str]) -> Term:
    fresh, domain = unused_names(taken | free_names(matrix)), matrix[2]
    i, j, k = ((next(fresh), 0) for _ in range(3))
    products = [("mul", inverse(i, k), at(matrix, k, j)), ("mul", at(matrix, i, k), inverse(k, j))]
    entries = (("==", ("sum", k[0], domain, product), ("delta", i, j)) for product in products)
    return ("and", *(quantified([(i[0], domain), (j[0], domain)], entry) for entry in entries))


def existence(term: Term) -> Term:
    """The condition under which a described term has a meaning."""
    if term[0] in ("limit", "inv"):
        return ("converges" if term[0] == "limit" else "invertible", term[1])
    # The optimum goes under its own binders, which this substitution renames apart from its free names.
    collection = Substitution({"?": term})(term[1])
    return over_collection(collection, lambda value: _bounds(term, value), some=True)


def description(term: Term) -> Term:
    """What is then true of it. It has at most one value with this property."""
    if term[0] == "limit":
        return ("tends", term[1], term)
    if term[0] == "inv":
        return _inverts(term[1], lambda i, j: ("inv", term[1], i, j), set())
    attained = over_collection(term[1], lambda value: ("==", value, ("var", "?")), some=True)
    return ("and", Substitution({"?": term})(attained), _bounds(term, term))


def _bounds(optimum: Term, bound: Term) -> Term:
    relation = "<=" if optimum[0] == "least" else ">="
    formula = over_collection(optimum[1], lambda value: (relation, ("var", "?"), value))
    return Substitution({"?": bound})(formula)


def over_collection(collection: Term, claim: Callable[[Term], Term], *, some: bool = False) -> Term:
    """The formula that every value in a collection, or some value, meets a claim."""
    if collection[0] == "value":
        return claim(collection[1])
    tags = {"each": ("all", "any"), "every": ("forall", "exists"), "where": ("implies", "and")}[collection[0]]
    return (tags[some], *collection[1:-1], over_collection(collection[-1], claim, some=some))
