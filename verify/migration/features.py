"""Spans, fits, projections and fixed points had checkers of their own, and are now theorems at arrays."""

from verify.algebra import instances
from verify.kernel.certificate import Fields
from verify.kernel.features.matrices import given
from verify.kernel.features.td import Update
from verify.migration import Part


def upgrade(part: Part) -> Part:
    restate = {
        "features.span": _span,
        "features.fit": _fit,
        "features.projection": _projection,
        "features.fixed-point": _fixed_point,
    }.get(part.kind)
    return part if restate is None else Part("numeric.instance", *restate(part.problem, part.evidence))


def _span(problem: Fields, evidence: Fields) -> instances.Instance:
    X, V = instances.read_span(problem)
    relation = given(evidence, "relation", X.nrows()) if "relation" in evidence else None
    return instances.span(problem, X, V, relation)


def _fit(problem: Fields, evidence: Fields) -> instances.Instance:
    X, d, v = instances.read_fit(problem)
    return instances.fit(problem, X, d, v, given(evidence, "weights", X.ncols()))


def _projection(problem: Fields, evidence: Fields) -> instances.Instance:
    update = Update(problem)
    update.afford()
    v, w = given(evidence, "values", update.size), given(evidence, "weights", update.X.ncols())
    return instances.projection(problem, update, v, w)


def _fixed_point(problem: Fields, evidence: Fields) -> instances.Instance:
    update = Update(problem)
    count = update.system[0].ncols()
    if "relation" in evidence:
        return instances.no_fixed_point(problem, update, given(evidence, "relation", count))
    w, best = (given(evidence, name, count) for name in ("weights", "projection"))
    return instances.fixed_point(problem, update, given(evidence, "values", update.size), w, best)
