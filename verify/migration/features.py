"""Ranks, spans, fits, projections and fixed points had their own checkers. They are theorems at arrays."""

from verify.algebra import histories, instances, ranks
from verify.kernel.certificate import Fields
from verify.kernel.errors import require
from verify.kernel.features.matrices import given
from verify.kernel.features.td import Update
from verify.kernel.verdicts import Conclusion
from verify.migration import Part


def upgrade(part: Part) -> Part:
    if part.kind == "features.binning":  # The kernel did this search itself.
        return Part(part.kind, part.problem, histories.spanning(part.problem))
    restate = {
        "features.rank": _rank,
        "features.span": _span,
        "features.fit": _fit,
        "features.projection": _projection,
        "features.fixed-point": _fixed_point,
    }.get(part.kind)
    if restate is None:
        return part
    problem, evidence, notes, wording = restate(part.problem, part.evidence)
    return Part("numeric.instance", problem, dict(evidence), notes, wording=wording)


def reworded(part: Part) -> Conclusion:
    require(part.kind == "numeric.instance", "only a theorem at arrays has a subject")
    return ranks.worded(part.problem)


def _rank(problem: Fields, evidence: Fields) -> instances.Instance:
    return ranks.rank(problem)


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
