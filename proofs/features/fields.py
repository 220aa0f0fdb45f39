"""Receptive fields: how far an update spreads, and how much the features can express."""

import verify
from proofs.features.linear import UPDATE
from proofs.findings import finding
from verify import Proof, Result, claim
from verify.features import CoarseCoding, OneHot, rank, represents

POINTS = range(5)
WIDTH = {"width": "sigma > 0"}
BUMP = {"exponent(s, c)": "sum((s - c)**2)/(2*sigma**2)", "bump(s, c)": "exp(-exponent(s, c))"}


def fields(radius: str) -> CoarseCoding:
    return CoarseCoding(POINTS, radius)


@claim(
    "features.coarse-generalization", title="Coarse coding: an update spreads by the overlap of the features"
)
def an_update_spreads_by_overlap() -> Result:
    """An update at a state with features x moves the value at the features y by alpha*error*x @ y."""
    return verify.prove("updated @ y - w @ y == alpha*error(w)*(x @ y)", "w, x, y in Real(I)", let=UPDATE)


@claim("features.coarse-generalization.shared")
def overlap_counts_shared_fields() -> Result:
    """If x marks one state's fields B, and y another's, x @ y counts the shared ones."""
    marks = {"x[i in I]": "1 if i in B else 0", "y[i in I]": "1 if i in C else 0"}
    return verify.prove("x @ y == sum(1 for i in B if i in C)", "B, C in Subset(I)", let=marks)


@claim("features.coarse-generalization.reach")
def an_update_reaches_one_diameter() -> Result:
    """Two states that share a field with the radius r[k] on axis k are at most a diameter apart, in its
    units."""
    given = ["s, t, c, r in Real(K)", "r > 0", "sum(((s - c)/r)**2) <= 1", "sum(((t - c)/r)**2) <= 1"]
    proof = Proof("sum(((s - t)/r)**2) <= 4", given)
    proof.have("sum(((s + t - 2*c)/r)**2) >= 0")
    return proof.qed()


@claim("features.coarse-generalization.stretched", expect="certified")
def stretched_fields_reach_further() -> Result:
    """With fields three times as long as they are tall, an update at the origin reaches (4, 0), but not
    (0, 4)."""
    coder = CoarseCoding([[0, 0], [2, 0], [4, 0], [0, 2], [0, 4]], [3, 1])
    at = dict(zip(("origin", "along", "across"), coder([[0, 0], [4, 0], [0, 4]]), strict=True))
    result = verify.confirm(
        "origin @ along > 0 and origin @ across == 0", "origin, along, across in Real(I)", at=at
    )
    return result.annotated(notes=[f"The vectors are what {coder!r} gives."])


@claim(
    "features.coarse-resolution",
    title="Narrower fields represent all that wider ones do",
    expect="refuted",
    corrected_by="features.coarse-resolution.ranks",
)
def narrower_is_not_finer() -> Result:
    """On the points 0 to 4, fields of radius 3/2 cannot represent all that the wider ones of radius 5/2
    can."""
    return represents(fields("3/2"), fields("5/2"), POINTS)


@claim(
    "features.coarse-resolution.ranks",
    title="The ranks of three widths of field, on five points",
    expect="certified",
)
def resolution_is_rank() -> Result:
    """What the features can express is their rank: 5, 4 and 5 for the radii 1/2, 3/2 and 5/2. So the widest
    fields represent every function."""
    ranks = [
        finding(rank(fields(radius), POINTS), found)
        for radius, found in (("1/2", "rank == 5"), ("3/2", "rank == 4"), ("5/2", "rank == 5"))
    ]
    return verify.every([*ranks, represents(fields("5/2"), OneHot(5), POINTS)])


@claim("features.rbf", title="A radial basis function is positive and at most 1")
def a_bump_lies_in_the_unit_interval() -> Result:
    """A radial basis function with the center c is positive and at most 1."""
    proof = Proof("0 < bump(s, c) <= 1", WIDTH | {"points": "s, c in Real(K)"}, let=BUMP)
    return proof.qed(proof.have("exponent(s, c) >= 0"))


@claim("features.rbf.decreasing")
def a_bump_falls_with_distance() -> Result:
    """Of two states, the one that is further from the center has the strictly smaller feature."""
    given = WIDTH | {"points": "s, t, c in Real(K)", "further": "norm(s - c, 2) < norm(t - c, 2)"}
    proof = Proof("bump(t, c) < bump(s, c)", given, let=BUMP)
    squares = proof.have("sum((s - c)**2) < sum((t - c)**2)", "further")
    larger = proof.have("exponent(s, c) < exponent(t, c)", [squares, "width"])
    return proof.qed(proof.have("bump(t, c) < bump(s, c)", larger, unfold="bump"))


@claim("features.rbf.peak")
def a_bump_peaks_at_its_center() -> Result:
    """The feature is 1 at the center, and nowhere else."""
    proof = Proof("iff(bump(s, c) == 1, s == c)", WIDTH | {"points": "s, c in Real(K)"}, let=BUMP)
    with proof.suppose("s == c"):
        there = proof.have("bump(s, c) == 1", proof.have("exponent(s, c) == 0", []), unfold="bump")
    with proof.suppose("bump(s, c) == 1"):
        flat = proof.have("exponent(s, c) == 0", [], unfold="bump")
        total = proof.have("sum((s - c)**2) == 0", [flat, "width"], unfold="exponent")
        with proof.fix("k in K"):
            part = proof.have("(s[k] - c[k])**2 <= sum((s - c)**2)", [])
            each = proof.have("s[k] == c[k]", proof.have("(s[k] - c[k])**2 <= 0", [part, total]))
        only = proof.have("s == c", each)
    return proof.qed([there, only])


@claim("features.rbf.gram")
def three_centers_are_independent() -> Result:
    """For the centers 0, 1 and 3 with sigma = 1, the Gram matrix is positive definite: its quadratic form
    is at least a fifth of the squared length. Each row's diagonal entry outweighs the others."""
    terms = {
        "k(s, t)": "exp(-(s - t)**2/2)",
        "squares": "w[0]**2 + w[1]**2 + w[2]**2",
        "form": "squares + 2*(k(0, 1)*w[0]*w[1] + k(0, 3)*w[0]*w[2] + k(1, 3)*w[1]*w[2])",
    }
    product = Proof("2*k*p*q >= -most*(p**2 + q**2)", "0 < k <= most")
    lemma = product.qed([product.have("k*(p + q)**2 >= 0"), product.have("(most - k)*(p**2 + q**2) >= 0")])
    proof = Proof("form >= squares/5", let=terms)
    entries = (
        ("k(0, 1)", "0.61", "w[0]", "w[1]"),
        ("k(0, 3)", "0.02", "w[0]", "w[2]"),
        ("k(1, 3)", "0.14", "w[1]", "w[2]"),
    )
    return proof.qed(
        [proof.apply(lemma, dict(zip(("k", "most", "p", "q"), row, strict=True)), []) for row in entries]
    )


@claim("features.rbf.gram-any", expect="conditional")
def any_centers_are_independent() -> Result:
    """For any distinct centers, the Gram matrix is positive definite, because a Gaussian's Fourier transform
    is positive. So no weights but 0 give the value 0 at every center."""
    given = WIDTH | {
        "centers": "c in Real(I, K)",
        "distinct": "all(c[i] != c[j] for i in I for j in I if i != j)",
        "weights": "w in Real(I)",
        "nonzero": "w != 0",
    }
    proof = Proof("w @ G @ w > 0 and G @ w != 0", given, let=BUMP | {"G[i, j]": "bump(c[i], c[j])"})
    source = "Bochner's theorem, in its strict form for a kernel with a positive Fourier transform"
    return proof.qed(proof.cite("w @ G @ w > 0", source))
