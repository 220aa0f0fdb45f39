"""Banach's fixed-point theorem, in the sup norm."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step

CONTRACTION = {
    "T": "T in Function(Real(S), Real(S))",
    "ratio": "0 <= g < 1",
    "contracts": "all(norm(T(u) - T(v), inf) <= g*norm(u - v, inf) for u in Real(S) for v in Real(S))",
}
RESIDUAL = {"residual(u)": "norm(T(u) - u, inf)"}
FIXED = CONTRACTION | {"v": "v in Real(S)", "fixed": "T(v) == v"}
ITERATION = FIXED | {"V": "V in Real(Nat, S)", "iteration": "all(V[k + 1] == T(V[k]) for k in Nat)"}
CENTER = "all(norm(x - u, inf) <= residual(u)/(1 - g) for u in Real(S))"
RATE = "all(norm(V[k] - v, inf) <= g**k*norm(V[0] - v, inf) for k in Nat)"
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
    minor=True,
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
    "real.separation",
    "any(all(f(u) <= x <= h(u) for u in Real(S)) for x in Real)",
    {
        "functions": "f, h in Function(Real(S), Real)",
        "below": "all(f(u) <= h(v) for u in Real(S) for v in Real(S))",
    },
    minor=True,
)
def a_number_lies_between(proof: Proof) -> list[Step]:
    """If all values of f are below all values of h, the least upper bound of f lies between them."""
    proof.let("zero", "zeros(S)")
    proof.let("Above(b)", "all(f(u) <= b for u in Real(S))")
    with proof.fix("v in Real(S)"):
        with proof.fix("u in Real(S)"):
            below = proof.apply("below", {"u": "u", "v": "v"})
        bound = proof.have("Above(h(v))", below)
    bounds = "for b in Real if Above(b) and b <= h(zero)"
    size = "abs(f(zero)) + abs(h(zero))"
    exists = proof.extreme_value(
        f"min(b {bounds})", {"b": "h(zero)"}, size, proof.apply(bound, {"v": "zero"})
    )
    least = proof.obtain("x in Real", f"(Above(x) and x <= h(zero)) and all(x <= b {bounds})", exists)
    above, capped, minimal = (
        proof.have(x, least) for x in ("Above(x)", "x <= h(zero)", f"all(x <= b {bounds})")
    )
    with proof.fix("u in Real(S)"):
        with proof.suppose("h(u) <= h(zero)"):
            lower = proof.apply(minimal, {"b": "h(u)"}, proof.apply(bound, {"v": "u"}))
        between = proof.have("f(u) <= x <= h(u)", [proof.apply(above, {"u": "u"}), lower, capped])
    return [proof.witness("any(all(f(u) <= x <= h(u) for u in Real(S)) for x in Real)", {"x": "x"}, between)]


@lemma("contraction.center", f"any({CENTER} for x in Real(S))", CONTRACTION, RESIDUAL, minor=True)
def one_point_is_close_to_all(proof: Proof) -> list[Step]:
    """Around each u lies a box of radius residual(u)/(1 - g). Any two overlap, so all share a point."""
    proof.let("radius(u)", "residual(u)/(1 - g)")
    with proof.fix("s in S"):
        with proof.fix("u, v in Real(S)"):
            apart = proof.apply(two_points_with_small_residuals_are_close, using=CONTRACTION)
            overlap = proof.have("u[s] - radius(u) <= v[s] + radius(v)", apart, unfold=["radius", "norm"])
        ends = {"f(u)": "u[s] - radius(u)", "h(u)": "u[s] + radius(u)"}
        within = "all(u[s] - radius(u) <= x <= u[s] + radius(u) for u in Real(S))"
        shared = proof.obtain("x in Real", within, proof.apply(a_number_lies_between, ends, overlap))
    with proof.fix("u in Real(S)"):
        with proof.fix("s in S"):
            entry = proof.apply(shared, {"u": "u"})
        close = proof.have("norm(x - u, inf) <= radius(u)", entry, unfold="norm")
    return [proof.witness(f"any({CENTER} for x in Real(S))", {"x": "x"}, close)]


@lemma("contraction.fixed-point", "any(T(v) == v for v in Real(S))", CONTRACTION)
def a_fixed_point_exists(proof: Proof) -> list[Step]:
    """The point that is close to all others has at most a multiple of their residuals, which T shrinks."""
    proof.let("residual(u)", RESIDUAL["residual(u)"])
    center = proof.obtain("x in Real(S)", CENTER, proof.apply(one_point_is_close_to_all, using=CONTRACTION))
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
    powers = {"x[k]": "g**k", "a": 0, "c": "2/(1 - g)*residual(x)"}
    limits = [
        proof.apply("limit.multiple", powers, proof.apply("limit.powers", using="ratio")),
        proof.apply("limit.constant", {"c": "residual(x)"}),
    ]
    sides = {
        "x[k]": "residual(x)",
        "a": "residual(x)",
        "y[k]": "2/(1 - g)*residual(x)*g**k",
        "b": "2/(1 - g)*residual(x)*0",
    }
    zero = proof.apply("limit.order", sides, [*limits, tiny])
    return [proof.witness("any(T(v) == v for v in Real(S))", {"v": "x"}, zero)]


@lemma(
    "contraction.residual", "norm(u - v, inf) <= norm(T(u) - u, inf)/(1 - g)", FIXED | {"u": "u in Real(S)"}
)
def a_residual_bounds_the_error(proof: Proof) -> list[Step]:
    """Any point is within its residual, over 1 - g, of the fixed point, which has no residual."""
    apart = proof.apply(two_points_with_small_residuals_are_close, using=CONTRACTION)
    return [apart, proof.have("norm(T(v) - v, inf) == 0", using="fixed")]


@lemma("contraction.unique", "u == v", FIXED | {"u": "u in Real(S)", "other": "T(u) == u"})
def one_fixed_point_at_most(proof: Proof) -> list[Step]:
    """Two points without a residual are at distance 0."""
    error = proof.apply(a_residual_bounds_the_error, using=FIXED)
    zero = proof.have("norm(T(u) - u, inf) == 0", using="other")
    return [proof.have("norm(u - v, inf) <= 0", using=[error, zero], unfold=[])]


@lemma("contraction.rate", RATE, ITERATION)
def iteration_converges_geometrically(proof: Proof) -> list[Step]:
    """T leaves v alone, so each step multiplies the distance to it by g at most."""
    with proof.fix("k in Nat"):
        same = proof.have(
            "norm(V[k + 1] - v, inf) == norm(T(V[k]) - T(v), inf)", ["iteration", "fixed"], unfold=[]
        )
        shrinks = proof.apply("contracts", {"u": "V[k]", "v": "v"})
        step = proof.have("norm(V[k + 1] - v, inf) <= g*norm(V[k] - v, inf)", [same, shrinks], unfold=[])
    return [proof.induct(RATE, using=[step, "ratio"])]


@lemma("contraction.limit", "tends(V, v)", ITERATION)
def iteration_tends_to_the_fixed_point(proof: Proof) -> list[Step]:
    """Each entry is within the sup norm, which shrinks geometrically."""
    rate = proof.apply(iteration_converges_geometrically, using=ITERATION)
    entries = proof.have("all(abs(V[k] - v) <= norm(V[k] - v, inf) for k in Nat)", using=[])
    with proof.fix("s in S"):
        where = {"x": "V[:, s]", "a": "v[s]", "c": "norm(V[0] - v, inf)"}
        return [proof.apply("limit.rate", where, using=[rate, entries, "ratio"])]


ALONE = "all(u == v for u in Real(S) if T(u) == u)"
ATTRACTS = "all(tends(V, v) for V in Real(Nat, S) if all(V[k + 1] == T(V[k]) for k in Nat))"
ONLY_ONE = f"any(T(v) == v and {ALONE} for v in Real(S))"
BANACH = f"any(T(v) == v and {ALONE} and {ATTRACTS} for v in Real(S))"


@lemma("contraction.one-fixed-point", ONLY_ONE, CONTRACTION)
def exactly_one_fixed_point(proof: Proof) -> list[Step]:
    """A contraction has exactly one fixed point."""
    fixed = proof.obtain("v in Real(S)", "T(v) == v", proof.apply(a_fixed_point_exists, using=CONTRACTION))
    with proof.fix("u in Real(S)"), proof.suppose("T(u) == u"):
        alone = proof.apply(one_fixed_point_at_most, using=[*CONTRACTION, fixed])
    return [proof.witness(ONLY_ONE, {"v": "v"}, using=[fixed, alone])]


@lemma("contraction.banach", BANACH, CONTRACTION)
def banachs_theorem(proof: Proof) -> list[Step]:
    """A contraction has exactly one fixed point, which is the limit of its iteration from any start."""
    one = proof.apply(exactly_one_fixed_point, using=CONTRACTION)
    fixed = proof.obtain("v in Real(S)", f"T(v) == v and {ALONE}", one)
    with proof.fix("V in Real(Nat, S)"), proof.suppose(ITERATION["iteration"]):
        limit = proof.apply(iteration_tends_to_the_fixed_point, using=[*CONTRACTION, fixed])
    return [proof.witness(BANACH, {"v": "v"}, using=[fixed, limit])]
