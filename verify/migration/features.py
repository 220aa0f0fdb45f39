"""Ranks, spans, fits, projections, fixed points and stability had checkers. They are theorems at arrays."""

from collections import defaultdict

from flint import fmpq

from verify.algebra import histories, instances, ranks, stability
from verify.algebra.arrays import read_entries
from verify.algebra.matrices import given
from verify.algebra.td import Update
from verify.kernel.certificate import Fields
from verify.kernel.errors import require
from verify.kernel.numbers import exact, rational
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
        "features.stability": _stability,
    }.get(part.kind)
    if restate is None:
        return part
    problem, evidence, notes, wording = restate(part.problem, part.evidence)
    return Part("numeric.instance", problem, dict(evidence), notes, wording=wording)


def reworded(part: Part) -> Conclusion:
    require(part.kind == "numeric.instance", "only a theorem at arrays has a subject")
    if part.problem["subject"].get("question") != "stability":
        return ranks.worded(part.problem)
    wording = stability.worded(part.problem)
    _require_model(part.problem["at"])
    return wording


def _require_model(at: Fields) -> None:
    """The theorems hold for any P and g, but the sentence calls them a policy's moves and a discount."""
    require({"P", "r", "X"} <= at.keys(), "the model and the features are not given as numbers")
    require(0 <= exact(at["g"]) <= 1, "the discount is not from 0 to 1")
    totals = defaultdict[int, fmpq](fmpq)
    for (state, _), chance in read_entries(at["P"], "P").items():
        totals[state] += chance
        require(chance >= 0 and totals[state] <= 1, f"row {state} of P does not hold probabilities")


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


def _stability(problem: Fields, evidence: Fields) -> instances.Instance:
    """The search for a form ends only if there is one, so the eigenvalues are asked first."""
    update, asked = Update(problem), stability.read_step(problem.get("step"))
    if "start" in evidence:
        start = given(evidence, "start", update.X.ncols())
        require(not update.spectrum.settles(asked, start), "the weights converge from that start")
        return stability.diverges(problem, update, asked, start)
    step = asked or rational(exact(evidence["step"]))
    require(step > 0, "the step must be positive")
    require(step < update.safe_step or update.spectrum.is_stable(step), "some start does not settle")
    return stability.converges(problem, update, step)
