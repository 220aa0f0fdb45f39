"""Receptive fields: how far an update spreads, and how much the features can express."""

import verify
from proofs.features.linear import squares_vanish
from verify import Proof, Result, claim
from verify.features import CoarseCoding, OneHot, rank, represents

POINTS = range(5)
BUMP = {"distance2": "sum((s[k] - c[k])**2 for k in K)", "z": "distance2 / (2 * sigma**2)", "bump": "exp(-z)"}


def fields(radius: str) -> CoarseCoding:
    return CoarseCoding(POINTS, radius)


def with_sigma(statement: str, let: dict[str, str], **given: str) -> Proof:
    """A proof about bumps, which starts by showing that they are defined."""
    proof = Proof(statement, {"width": "sigma > 0", **given}, let=let)
    proof.have("2 * sigma**2 != 0", "width")
    return proof


@claim("features.coarse-generalization")
def an_update_spreads_by_overlap() -> Result:
    """An update at a state with features x moves the value of a state with features y by alpha * error *
    x . y."""
    return verify.prove(
        "sum((w[i] + alpha * error * x[i]) * y[i] for i in I) - sum(w[i] * y[i] for i in I)"
        " == alpha * error * sum(x[i] * y[i] for i in I)"
    )


@claim("features.coarse-generalization.shared")
def overlap_counts_shared_fields() -> Result:
    """For features that are 0 or 1, x . y counts the fields in which both states lie."""
    proof = Proof(
        "sum(x[i] * y[i] for i in I) == sum(min(x[i], y[i]) for i in I)",
        ["all(x[i] == 0 or x[i] == 1 for i in I)", "all(y[i] == 0 or y[i] == 1 for i in I)"],
    )
    return proof.qed(proof.have("all(x[i] * y[i] == min(x[i], y[i]) for i in I)"))


@claim("features.coarse-generalization.reach")
def an_update_reaches_one_diameter() -> Result:
    """Two states that share a field with the radius r[k] on axis k are at most a diameter apart, in its
    units."""
    given = {
        "radii": "all(r[k] > 0 for k in K)",
        "s inside": "sum(((s[k] - c[k]) / r[k])**2 for k in K) <= 1",
        "t inside": "sum(((t[k] - c[k]) / r[k])**2 for k in K) <= 1",
    }
    proof = Proof("sum(((s[k] - t[k]) / r[k])**2 for k in K) <= 4", given)
    proof.have("sum(((s[k] + t[k] - 2 * c[k]) / r[k])**2 for k in K) >= 0")
    return proof.qed()


@claim("features.coarse-generalization.stretched", expect="certified")
def stretched_fields_reach_further() -> Result:
    """With fields three times as long as they are tall, an update at the origin reaches (4, 0), but not
    (0, 4)."""
    coder = CoarseCoding([[0, 0], [2, 0], [4, 0], [0, 2], [0, 4]], [3, 1])
    at = dict(zip(("origin", "along", "across"), coder([[0, 0], [4, 0], [0, 4]]), strict=True))
    statement = "sum(origin[i] * along[i] for i in I) > 0 and sum(origin[i] * across[i] for i in I) == 0"
    return verify.confirm(statement, at=at).annotated(notes=[f"The vectors are what {coder!r} gives."])


@claim("features.coarse-resolution", expect="refuted", corrected_by="features.coarse-resolution.ranks")
def narrower_is_not_finer() -> Result:
    """On the points 0 to 4, fields of radius 3/2 cannot represent all that the wider ones of radius 5/2
    can."""
    return represents(fields("3/2"), fields("5/2"), POINTS)


@claim("features.coarse-resolution.ranks", expect="certified")
def resolution_is_rank() -> Result:
    """What the features can express is their rank: 5, 4 and 5 for the radii 1/2, 3/2 and 5/2. So the widest
    fields represent every function."""
    ranks = [rank(fields(radius), POINTS) for radius in ("1/2", "3/2", "5/2")]
    return verify.every([*ranks, represents(fields("5/2"), OneHot(5), POINTS)])


@claim("features.rbf")
def a_bump_lies_in_the_unit_interval() -> Result:
    """A radial basis function is positive and at most 1."""
    proof = with_sigma("0 < bump <= 1", BUMP)
    sign = with_sigma("q / (2 * sigma**2) >= 0", {}, square="q >= 0").qed()
    proof.apply(sign, {"q": "distance2"}, ["width", proof.have("distance2 >= 0", [])])
    return proof.qed(proof.apply(verify.prove("0 < exp(-y) <= 1", "y >= 0"), {"y": "z"}))


@claim("features.rbf.decreasing")
def a_bump_falls_with_distance() -> Result:
    """Of two distances from the center, the greater has the strictly smaller feature."""
    exponents = {"a": "near**2 / (2 * sigma**2)", "b": "far**2 / (2 * sigma**2)"}
    proof = with_sigma("exp(-b) < exp(-a)", exponents, order="0 <= near < far")
    proof.have("near**2 < far**2")
    return proof.qed(proof.apply(verify.prove("exp(-y) < exp(-x)", "x < y"), {"x": "a", "y": "b"}))


@claim("features.rbf.peak")
def a_bump_peaks_at_its_center() -> Result:
    """The feature is 1 at the center, and nowhere else."""
    center = "all(s[k] == c[k] for k in K)"
    there = with_sigma("bump == 1", BUMP, center=center)
    there.have("distance2 == 0")
    peak = there.apply(verify.prove("exp(-y) == 1", "y == 0"), {"y": "z"})
    only = with_sigma(center, BUMP, peak="bump == 1")
    only.apply(verify.prove("y == 0", "exp(-y) == 1"), {"y": "z"})
    near = only.apply(verify.prove("q == 0", ["sigma > 0", "q / (2 * sigma**2) == 0"]), {"q": "distance2"})
    zeros = only.apply(squares_vanish(), {"S": "K", "d[k]": "1", "e[k]": "s[k] - c[k]"}, near)
    return verify.every([there.qed(peak), only.qed(zeros)])


@claim("features.rbf.gram")
def three_centers_are_independent() -> Result:
    """For the centers 0, 1 and 3 with sigma = 1, the Gram matrix is positive definite: its quadratic form
    is at least a fifth of the squared length. Each row's diagonal entry outweighs the others."""
    gram = {"k01": "exp(-(0 - 1)**2 / 2)", "k03": "exp(-(0 - 3)**2 / 2)", "k13": "exp(-(1 - 3)**2 / 2)"}
    gram |= {"a": "w[0]", "b": "w[1]", "c": "w[2]"}
    length = "(a**2 + b**2 + c**2)"
    proof = Proof(f"{length} + 2 * (k01 * a * b + k03 * a * c + k13 * b * c) >= {length} / 5", let=gram)
    product = Proof("2 * k * p * q >= -most * (p**2 + q**2)", "0 < k <= most")
    product.have("k * (p + q)**2 >= 0")
    product.have("(most - k) * (p**2 + q**2) >= 0")
    lemma = product.qed()
    entries = (("k01", "0.61", "a", "b"), ("k03", "0.02", "a", "c"), ("k13", "0.14", "b", "c"))
    bounds = [proof.apply(lemma, dict(zip(("k", "most", "p", "q"), row, strict=True)), []) for row in entries]
    return proof.qed(bounds)


@claim("features.rbf.gram-any", expect="conditional")
def any_centers_are_independent() -> Result:
    """In general the Gram matrix is positive definite because a Gaussian's Fourier transform is positive."""
    return verify.cite(
        "For distinct centers c[i] and sigma > 0, the matrix "
        "exp(-|c[i] - c[j]|^2 / (2 sigma^2)) is positive definite.",
        "Bochner's theorem, in its strict form for a kernel with a positive Fourier transform",
    )
