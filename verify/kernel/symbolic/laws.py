"""The facts that atoms bring. Each law is a clause that holds for all values of its arguments."""

from collections.abc import Callable, Sequence

from verify.kernel.errors import require
from verify.kernel.numbers import capped, endpoints
from verify.kernel.symbolic.atoms import (
    PI,
    absolute,
    count,
    delta,
    enclose,
    exp,
    inverse,
    is_integer,
    log,
    positive,
    power,
    root,
    step,
    steps,
)
from verify.kernel.symbolic.binders import (
    argmax,
    fresh,
    max_over,
    product_over,
    series,
    size,
    substitute,
    sum_over,
)
from verify.kernel.symbolic.clauses import Clause, Literal, holds
from verify.kernel.symbolic.polynomials import ONE, Node, Poly
from verify.kernel.symbolic.terms import MAX_POWER


def _law(conclusion: Poly, relation: str, *conditions: Literal) -> Clause:
    """If the conditions hold, then `conclusion RELATION 0`."""
    return (*(condition.negated() for condition in conditions), holds(conclusion, relation))


def _positive(p: Poly) -> Literal:
    return holds(p, ">")


def _degree(n: Poly) -> int:
    return capped(n.constant, "the degree of a root", 1, MAX_POWER)


def _log_gap(p: Poly, q: Poly) -> Poly:
    """How far log at q lies below its tangent at p."""
    return log(p) + q * inverse(p) - 1 - log(q)


def _ratio_gap(above: Sequence[Poly], below: Sequence[Poly]) -> Poly:
    """x - 1 - log(x), for the product x of the terms above over those below."""
    ratio = Poly.product([*above, *map(inverse, below)])
    return ratio - 1 - Poly.total(map(log, above)) + Poly.total(map(log, below))


def _exp_gap(p: Poly, q: Poly) -> Poly:
    """How far exp at q lies above its tangent at p."""
    return exp(q) - exp(p) * (q - p + 1)


def _above(p: Poly, bound: Poly) -> Clause:
    require(endpoints(enclose(p - bound, 256))[0] > 0, "an enclosure does not show the bound")
    return _law(p - bound, ">")


def _same_entry(v: Node, i: Node, j: Node, p: Poly) -> Clause:
    require(v.kind == "index", "expected an index variable")
    return _law(delta(i, j) * (substitute(p, {v: i}) - substitute(p, {v: j})), "==")


def _same_count(v: Node, i: Node, j: Node, p: Poly) -> Clause:
    require(v.kind == "index", "expected an index variable")
    return _law(substitute(p, {v: i}) - substitute(p, {v: j}), "==", holds(count(i) - count(j), "=="))


def _whole(p: Poly) -> Poly:
    require(is_integer(p), "expected a whole number")
    return p


def _factor(v: Node, i: Node, p: Poly) -> Clause:
    require(v not in i.free, "a factor's index cannot depend on the bound one")
    others = product_over(v, p + delta(v, i) * (ONE - p))
    return _law(product_over(v, p) - substitute(p, {v: i}) * others, "==")


def _geometric(k: Node, p: Poly) -> Clause:
    [v] = fresh([k], p.free | k.free)
    return _law((ONE - p) * series(v, k, power(p, v)) + power(p, k) - 1, "==")


# A law takes its indices first, and then its terms.
LAWS: dict[str, Callable[..., Clause]] = {
    "trichotomy": lambda p: (holds(p, "<"), holds(p, "=="), holds(p, ">")),
    "dichotomy": lambda p: (holds(p, "<"), holds(p, ">=")),
    "zero_or_not": lambda p: (holds(p, "=="), holds(p, "!=")),
    "enclosure": _above,
    "pi_positive": lambda: _law(PI, ">"),
    "nonempty": lambda i: _law(size(i.sort) - 1, ">="),
    "delta_nonnegative": lambda i, j: _law(delta(i, j), ">="),
    "delta_at_most_one": lambda i, j: _law(ONE - delta(i, j), ">="),
    "delta_binary": lambda i, j: (holds(delta(i, j), "=="), holds(delta(i, j) - 1, "==")),
    "delta_same_entry": _same_entry,
    "max_bounds": lambda v, p: _law(max_over(v, p) - p, ">="),
    "max_attained": lambda v, p: _law(max_over(v, p) - substitute(p, {v: argmax(v, p)}), "=="),
    "abs_bounds": lambda p: _law(absolute(p) - p, ">="),
    "abs_nonnegative": lambda p: _law(absolute(p), ">="),
    "abs_exact": lambda p: _law(absolute(p) - p, "==", holds(p, ">=")),
    "abs_square": lambda p: _law(absolute(p) ** 2 - p**2, "=="),
    "abs_product": lambda p, q: _law(absolute(p * q) - absolute(p) * absolute(q), "=="),
    "abs_triangle": lambda *ps: _law(Poly.total(map(absolute, ps)) - absolute(Poly.total(ps)), ">="),
    "abs_sum": lambda v, p: _law(sum_over([v], absolute(p)) - absolute(sum_over([v], p)), ">="),
    "abs_steps": lambda p: _law(absolute(p) - p * (step(p) - step(-p)), "=="),
    "step_nonnegative": lambda p: _law(step(p), ">="),
    "step_total": lambda p: _law(step(p) + step(-p) - 1, "=="),
    "inverse_cancels": lambda p: _law(p * inverse(p) - 1, "==", holds(p, "!=")),
    "inverse_absorbs": lambda p: _law(p * p * inverse(p) - p, "=="),
    "inverse_at_most_one": lambda p: _law(ONE - p * inverse(p), ">="),
    "inverse_at_zero": lambda p: _law(inverse(p), "==", holds(p, "==")),
    "inverse_positive": lambda p: _law(inverse(p), ">", _positive(p)),
    "inverse_nonnegative": lambda p: _law(inverse(p), ">=", holds(p, ">=")),
    "inverse_equal": lambda p, q: _law(inverse(p) - inverse(q), "==", holds(p - q, "==")),
    "inverse_tangent": lambda p, q: _law(inverse(q) - p * 2 + q * p * p, ">=", _positive(q)),
    "root_nonnegative": lambda p, n: _law(root(p, _degree(n)), ">="),
    "root_positive": lambda p, n: _law(root(p, _degree(n)), ">", _positive(p)),
    "root_power": lambda p, n: _law(root(p, _degree(n)) ** _degree(n) - p, "==", holds(p, ">=")),
    "root_product": lambda p, q, n: _law(
        root(p * q, _degree(n)) - root(p, _degree(n)) * root(q, _degree(n)), "==", holds(p, ">=")
    ),
    "exp_positive": lambda p: _law(exp(p), ">"),
    "exp_sum": lambda *ps: _law(exp(Poly.total(ps)) - Poly.product(map(exp, ps)), "=="),
    "exp_log": lambda p: _law(exp(log(p)) - p, "==", _positive(p)),
    "exp_equal": lambda p, q: _law(exp(p) - exp(q), "==", holds(p - q, "==")),
    "exp_monotone": lambda p, q: _law(exp(q) - exp(p), ">=", holds(q - p, ">=")),
    "exp_increasing": lambda p, q: _law(exp(q) - exp(p), ">", _positive(q - p)),
    "exp_tangent": lambda p, q: _law(_exp_gap(p, q), ">="),
    "exp_strict": lambda p, q: _law(_exp_gap(p, q), ">", holds(p - q, "!=")),
    "log_product": lambda *ps: _law(
        log(Poly.product(ps)) - Poly.total(map(log, ps)), "==", *map(_positive, ps)
    ),
    "log_inverse": lambda p: _law(log(inverse(p)) + log(p), "==", _positive(p)),
    "log_root": lambda p, n: _law(log(root(p, _degree(n))) * _degree(n) - log(p), "==", _positive(p)),
    "log_equal": lambda p, q: _law(log(p) - log(q), "==", holds(p - q, "==")),
    "log_monotone": lambda p, q: _law(log(q) - log(p), ">=", holds(q - p, ">="), _positive(p)),
    "log_increasing": lambda p, q: _law(log(q) - log(p), ">", _positive(q - p), _positive(p)),
    "log_tangent": lambda p, q: _law(_log_gap(p, q), ">=", _positive(p), _positive(q)),
    "log_tangent_ratio": lambda *ps: _law(_ratio_gap(ps[::2], ps[1::2]), ">=", *map(_positive, ps)),
    "log_strict": lambda p, q: _law(_log_gap(p, q), ">", holds(p - q, "!="), _positive(p), _positive(q)),
    "log_weighted_below": lambda p, q: _law(
        p * (log(p) - log(q) - 1) + q, ">=", holds(p, ">="), _positive(q)
    ),
    "log_weighted_above": lambda p, q: _law(p * _log_gap(q, p), ">=", holds(p, ">="), _positive(q)),
    "positive_above": lambda p: _law(positive(p) - 1, "==", _positive(p)),
    "positive_below": lambda p: _law(positive(p), "==", holds(p, "<=")),
    "positive_nonnegative": lambda p: _law(positive(p), ">="),
    "positive_at_most_one": lambda p: _law(ONE - positive(p) - positive(-p), ">="),
    "positive_square": lambda p: _law(positive(p) ** 2 - positive(p), "=="),
    "positive_keeps": lambda p: _law(positive(p) * p, ">="),
    "positive_drops": lambda p: _law((positive(p) - 1) * p, ">="),
    "product_factor": _factor,
    "count_discrete": lambda p: _law(p - 1, ">=", _positive(_whole(p))),
    "count_steps": lambda p: _law(count(steps(p)) - p, "==", holds(_whole(p), ">=")),
    "count_same_entry": _same_count,
    "count_nonnegative": lambda k: _law(count(k), ">="),
    "power_nonnegative": lambda k, p: _law(power(p, k), ">=", holds(p, ">=")),
    "power_positive": lambda k, p: _law(power(p, k), ">", _positive(p)),
    "power_series": _geometric,
    "power_at_most_one": lambda k, p: _law(ONE - power(p, k), ">=", holds(p, ">="), holds(p - 1, "<=")),
}
