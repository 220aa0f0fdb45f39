"""Banach's fixed-point theorem, in the sup norm."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.library.limits import powers_vanish
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step

CONTRACTION = {
    "T": "T in Function(Real(S), Real(S))",
    "ratio": "0 <= g < 1",
    "contracts": "all(norm(T(u) - T(v), inf) <= g*norm(u - v, inf) for u in Real(S) for v in Real(S))",
}
RESIDUAL = {"residual(u)": "norm(T(u) - u, inf)"}
VECTORS = {"vectors": "x, y, z in Real(I)"}


@lemma("norm.triangle", "norm(x - z, inf) <= norm(x - y, inf) + norm(y - z, inf)", VECTORS)
def the_triangle_inequality(proof: Proof) -> list[Step]:
    """The sup norm obeys the triangle inequality."""
    return []


@lemma("norm.symmetry", "norm(x - y, inf) == norm(y - x, inf)", "x, y in Real(I)")
def distance_is_symmetric(proof: Proof) -> list[Step]:
    """The sup norm of a difference does not depend on its order."""
    return []


@lemma(
    "contraction.apart",
    "norm(u - v, inf) <= (residual(u) + residual(v))/(1 - g)",
    CONTRACTION | {"points": "u, v in Real(S)"},
    RESIDUAL,
)
def two_points_with_small_residuals_are_close(proof: Proof) -> list[Step]:
    """Go from u to T(u), on to T(v), and back to v. The middle stretch is at most g times the whole."""
    first = proof.apply(the_triangle_inequality, {"x": "u", "y": "T(u)", "z": "v"})
    second = proof.apply(the_triangle_inequality, {"x": "T(u)", "y": "T(v)", "z": "v"})
    turned = proof.apply(distance_is_symmetric, {"x": "u", "y": "T(u)"})
    middle = proof.apply("contracts", {"u": "u", "v": "v"})
    return [
        proof.have(
            "norm(u - v, inf) <= (residual(u) + residual(v))/(1 - g)",
            [first, second, turned, middle, "ratio"],
            unfold="residual",
        )
    ]


@lemma(
    "contraction.center",
    "any(all(norm(x - u, inf) <= residual(u)/(1 - g) for u in Real(S)) for x in Real(S))",
    CONTRACTION,
    RESIDUAL,
)
def one_point_is_close_to_all(proof: Proof) -> list[Step]:
    """Around each u lies a box of radius residual(u)/(1 - g). Any two overlap, so all of them share the least
    point that is above their lower corners."""
    proof.let("radius(u)", "residual(u)/(1 - g)")
    proof.let("Above(x)", "all(u - radius(u) <= x for u in Real(S))")
    proof.let("zero", "zeros(S)")
    with proof.fix("v in Real(S)"):
        with proof.fix("u in Real(S)"):
            apart = proof.apply(two_points_with_small_residuals_are_close, using=CONTRACTION)
            overlap = proof.have("u - radius(u) <= v + radius(v)", apart, unfold=["radius", "norm"])
        corners = proof.have("Above(v + radius(v))", overlap)
    lowest = "min(sum(x) for x in Real(S) if Above(x) and x <= radius(zero))"
    top = proof.apply(corners, {"v": "zero"})
    exists = proof.extreme_value(lowest, {"x": "zero + radius(zero)"}, "radius(zero)", using=[top, "ratio"])
    rivals = "for y in Real(S) if Above(y) and y <= radius(zero)"
    parts = ("Above(x)", "x <= radius(zero)", f"all(sum(x) <= sum(y) {rivals})")
    least = proof.obtain("x in Real(S)", " and ".join(parts), exists)
    above, capped, minimal = (proof.have(part, least) for part in parts)
    with proof.fix("v in Real(S)"):
        proof.let("y", "min(x, v + radius(v))")
        still = proof.have("Above(y)", [above, proof.apply(corners, {"v": "v"})])
        smaller = proof.apply(minimal, {"y": "y"}, [still, capped])
        below = proof.have("x <= v + radius(v)", smaller)
        close = proof.have("norm(x - v, inf) <= residual(v)/(1 - g)", [below, proof.apply(above, {"u": "v"})])
    return [
        proof.witness(
            "any(all(norm(x - u, inf) <= residual(u)/(1 - g) for u in Real(S)) for x in Real(S))",
            {"x": "x"},
            close,
        )
    ]


@lemma("contraction.fixed-point", "any(T(v) == v for v in Real(S))", CONTRACTION)
def a_fixed_point_exists(proof: Proof) -> list[Step]:
    """The point that is close to all others has at most a multiple of their residuals, which T shrinks."""
    proof.let("residual(u)", RESIDUAL["residual(u)"])
    center = proof.obtain(
        "x in Real(S)",
        "all(norm(x - u, inf) <= residual(u)/(1 - g) for u in Real(S))",
        proof.apply(one_point_is_close_to_all),
    )
    with proof.fix("u in Real(S)"):
        ways = [
            proof.apply(the_triangle_inequality, {"x": "T(x)", "y": "T(u)", "z": "x"}),
            proof.apply(the_triangle_inequality, {"x": "T(u)", "y": "u", "z": "x"}),
            proof.apply(distance_is_symmetric, {"x": "x", "y": "u"}),
            proof.apply("contracts", {"u": "x", "v": "u"}),
            proof.apply(center, {"u": "u"}),
        ]
        bound = proof.have("residual(x) <= 2/(1 - g)*residual(u)", [*ways, "ratio"], unfold="residual")
        shrinks = proof.have(
            "residual(T(u)) <= g*residual(u)", proof.apply("contracts", {"u": "T(u)", "v": "u"})
        )
    with (
        proof.fix("k in Nat"),
        proof.suppose("all(residual(x) <= 2/(1 - g)*g**k*residual(u) for u in Real(S))") as smaller,
        proof.fix("u in Real(S)"),
    ):
        facts = [proof.apply(smaller, {"u": "T(u)"}), proof.apply(shrinks, {"u": "u"})]
        again = proof.have("residual(x) <= 2/(1 - g)*g**(k + 1)*residual(u)", [*facts, "ratio"], unfold=[])
    rate = proof.induct(
        "all(residual(x) <= 2/(1 - g)*g**k*residual(u) for k in Nat for u in Real(S))", [bound, again]
    )
    with proof.fix("k in Nat"):
        tiny = proof.apply(rate, {"u": "x"})
    limit = proof.apply(
        "limit.squeeze",
        {"x[k]": "g**k", "y[k]": "residual(x)", "b": 0, "c": "2/(1 - g)*residual(x)"},
        [tiny, proof.apply(powers_vanish)],
    )
    constant = proof.have("tends([residual(x) for k in Nat], residual(x))", [])
    zero = proof.apply(
        "limit.order",
        {"x[k]": "residual(x)", "y[k]": "residual(x)", "a": "residual(x)", "b": 0},
        [limit, constant],
    )
    return [proof.witness("any(T(v) == v for v in Real(S))", {"v": "x"}, zero)]
