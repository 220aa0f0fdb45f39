"""The Sinkhorn distance D: the least cost over U_alpha, the plans whose information is at most alpha."""

import verify
from proofs.sinkhorn import entropy
from proofs.sinkhorn.definitions import ENTROPIC, LAWS, ON_ONE_SET
from proofs.sinkhorn.logarithms import equal_logarithms, the_bound_for_one_route, times_an_entry
from proofs.transport import distance
from proofs.transport.definitions import HALVES, METRIC, SWAP
from proofs.transport.distance import LEGS, ONE_POINT, POINTS, ROUTES, SEPARATING, TWO_POINTS
from proofs.transport.plans import least_cost, plans_are_bounded
from verify import Proof, Result, claim
from verify.symbolic.steps import Step

ALPHA = {"alpha": "alpha >= 0"}
AXIOMS = (
    "d(a, a) == 0 and implies(a != b, d(a, b) > 0) and d(a, b) == d(b, a) and d(a, c) <= d(a, b) + d(b, c)"
)


@claim("sinkhorn.alpha-limits.attained", title="The Sinkhorn distance is attained")
def a_cheapest_plan_exists() -> Result:
    """U_alpha is closed and bounded, and holds the product plan. So D is defined."""
    cheapest = "all(cost(P) <= cost(Q) for Q in Real(I, J) if Inside(Q, a, b, alpha))"
    proof = Proof(
        f"any(Inside(P, a, b, alpha) and {cheapest} for P in Real(I, J))", LAWS | ALPHA, let=ENTROPIC
    )
    product = [proof.apply(entropy.rows_sum_to_the_source), proof.apply(entropy.the_product_has_full_entropy)]
    with proof.fix("P in Real(I, J)"), proof.suppose("Inside(P, a, b, alpha)"):
        bounded = proof.apply(plans_are_bounded, using=[])
    member = proof.have("Inside(outer(a, b), a, b, alpha)", [*product, "alpha"])
    return proof.qed(
        proof.extreme_value("D(a, b, alpha)", {"P": "outer(a, b)"}, "sum(a)", [member, bounded, "weights"])
    )


def least_inside(proof: Proof, a: str, b: str, alpha: str = "alpha") -> Step:
    """That D(a, b, alpha) is the cost of some plan of U_alpha, and that none costs less."""
    exists = proof.apply(a_cheapest_plan_exists, {"a": a, "b": b, "alpha": alpha}, ["weights", "alpha"])
    return proof.describe(f"D({a}, {b}, {alpha})", exists)


def cheapest_inside(proof: Proof, P: str, a: str, b: str, alpha: str = "alpha") -> Step:
    """Name a plan that attains D(a, b, alpha)."""
    attains = f"Inside({P}, {a}, {b}, {alpha}) and cost({P}) == D({a}, {b}, {alpha})"
    return proof.obtain(f"{P} in Real(I, J)", attains, least_inside(proof, a, b, alpha))


@claim("sinkhorn.alpha-limits.monotone")
def larger_alpha_allows_more() -> Result:
    """The cheapest plan of U_alpha stays in the set as alpha grows, so the distance cannot rise."""
    proof = Proof("D(a, b, beta) <= D(a, b, alpha)", LAWS | {"alpha": "0 <= alpha <= beta"}, let=ENTROPIC)
    cheapest = cheapest_inside(proof, "P", "a", "b")
    return proof.qed(
        [cheapest, proof.apply(least_inside(proof, "a", "b", "beta"), {"P": "P"}, [cheapest, "alpha"])]
    )


@claim("sinkhorn.alpha-limits.zero")
def alpha_zero_is_independence() -> Result:
    """U_0 holds only the product plan, so the distance at alpha = 0 is a^T M b."""
    proof = Proof("D(a, b, alpha) == a @ M @ b", LAWS | {"alpha": "alpha == 0"}, let=ENTROPIC)
    cheapest = cheapest_inside(proof, "P", "a", "b")
    return proof.qed(
        [
            cheapest,
            proof.apply(entropy.only_the_product_has_full_entropy, using=[cheapest, "weights", "alpha"]),
        ]
    )


@claim(
    "sinkhorn.alpha-limits.large",
    title="For a large alpha, the Sinkhorn distance is the least transport cost",
)
def large_alpha_is_transport() -> Result:
    """Once alpha reaches min(h(a), h(b)), every plan is in U_alpha, and the distance is the least cost."""
    given = LAWS | ALPHA | {"large": "alpha >= min(entropy(a), entropy(b))"}
    proof = Proof("D(a, b, alpha) == W(a, b)", given, let=ENTROPIC)
    least, cheapest = least_cost(proof, "a", "b"), cheapest_inside(proof, "P", "a", "b")
    optimal = proof.obtain("Q in Real(I, J)", "Plan(Q, a, b) and cost(Q) == W(a, b)", least)
    inside = proof.apply(entropy.information_is_bounded, {"P": "Q"}, [optimal, "weights"])
    below = proof.apply(least_inside(proof, "a", "b"), {"P": "Q"}, [optimal, inside, "large"])
    return proof.qed([cheapest, optimal, below, proof.apply(least, {"P": "P"}, cheapest)])


@claim("sinkhorn.self-distance.threshold")
def the_diagonal_has_full_information() -> Result:
    """The plan that moves nothing has the entropy of a, so its information is h(a)."""
    given = {"weights": "a in Simplex(I)", "P": "P in Real(I, I)", "diagonal": "P == diag(a)"}
    proof = Proof("information(P, a, a) == entropy(a)", given, let=ON_ONE_SET)
    with proof.fix("i in I, j in I"):
        either = proof.have("P[i, j] == 0 or P[i, j] == a[i]", proof.have("P[i, j] == delta(i, j)*a[i]"))
        with proof.suppose("P[i, j] > 0"):
            same = proof.apply(equal_logarithms, {"x": "P[i, j]", "y": "a[i]"}, either)
        entry = {"p": "P[i, j]", "u": "log(P[i, j])", "v": "log(a[i])"}
        each = proof.apply(times_an_entry, entry, [same, "diagonal", "weights"])
    return proof.qed([each, proof.have("sum(P, axis=1) == a", "diagonal")])


@claim(
    "sinkhorn.self-distance",
    title="Weights are at distance 0 from themselves only if alpha reaches their entropy",
)
def self_distance() -> Result:
    """Under a metric, only the diagonal plan is free, and U_alpha holds it exactly when alpha >= h(a). For a
    smaller alpha, the weights a are a positive distance from themselves."""
    proof = Proof(
        "iff(D(a, a, alpha) == 0, alpha >= entropy(a))", ONE_POINT | ALPHA | SEPARATING, let=ON_ONE_SET
    )
    cheapest = cheapest_inside(proof, "P", "a", "a")
    with proof.suppose("D(a, a, alpha) == 0"):
        diagonal = proof.apply(distance.free_plans_stay_put, {"b": "a"}, [cheapest, *SEPARATING])
        full = proof.apply(the_diagonal_has_full_information, using=[diagonal, "weights"])
        only_if = proof.have("alpha >= entropy(a)", [full, cheapest], unfold="Inside")
    with proof.suppose("alpha >= entropy(a)"):
        full = proof.apply(the_diagonal_has_full_information, {"P": "diag(a)"}, "weights")
        free = proof.apply(
            least_inside(proof, "a", "a"),
            {"P": "diag(a)"},
            [full, proof.have("Plan(diag(a), a, a)", "weights")],
        )
        signs = proof.have("M >= 0", SEPARATING)
        zero = proof.have(
            "D(a, a, alpha) == 0", [cheapest, free, signs, "zero diagonal"], unfold=["Inside", "Plan", "cost"]
        )
    return proof.qed([only_if, zero])


@claim(
    "sinkhorn.self-distance.always-zero",
    title="Weights are always at Sinkhorn distance 0 from themselves",
    expect="refuted",
    corrected_by="sinkhorn.self-distance",
)
def self_distance_is_not_zero() -> Result:
    """At alpha = 0 the only plan is the product, which on two equal points a unit apart costs 1/2."""
    given = ONE_POINT | METRIC | {"P": "P in Real(I, I)", "inside": "Inside(P, a, a, 0)"}
    point = {"a": HALVES, "M": SWAP["M"], "P": [["1/4"] * 2] * 2}
    return verify.refute("cost(P) == 0", given, let=ON_ONE_SET, at=point)


@claim("sinkhorn.gluing.data-processing")
def data_processing() -> Result:
    """If the routes T choose their end from their middle alone, then the end tells no more about the start
    than the middle does. The proof compares T with the routes V that choose their middle from their end
    alone."""
    given = LEGS | {"T": "T in Real(I, I, I)", "S": "S in Real(I, I)", "signs": "T >= 0"}
    given |= {"first": "sum(T, axis=2) == P", "second": "sum(T, axis=0) == Q", "ends": "sum(T, axis=1) == S"}
    given |= {"memoryless": "T*b[:, None] == P[:, :, None]*Q"}
    proof = Proof("information(S, a, c) <= information(P, a, b)", given, let=ENTROPIC)
    proof.let("V[i, j, k]", "quotient(S[i, k]*Q[j, k], c[k])")
    ends = proof.have("S >= 0 and sum(S, axis=0) == c", ["signs", "ends", "second", "Q"])
    with proof.fix("i in I, k in I"):
        part = proof.have("0 <= S[i, k] <= c[k]", ends)
        kept = proof.apply(distance.a_weight_cancels, {"p": "S[i, k]", "y": "c[k]"}, part)
    mass = proof.have("sum(V) == sum(T)", [kept, "Q", "ends"])
    totals = {
        "p": ("P[i, j]", "P", ["first"]),
        "y": ("b[j]", "b", ["first", "P"]),
        "s": ("S[i, k]", "S", ["ends"]),
        "z": ("c[k]", "c", ["second", "Q"]),
    }
    with proof.fix("i in I, j in I, k in I"):
        steps = [proof.have(f"T[i, j, k] <= {x}", [*sums, "signs"]) for x, _, sums in totals.values()]
        steps.append(proof.have("T[i, j, k] <= Q[j, k]", ["second", "signs"]))
        steps.append(
            proof.apply(
                distance.shares_are_nonnegative, {"p": "S[i, k]", "q": "Q[j, k]", "y": "c[k]"}, [part, "Q"]
            )
        )
        where = {name: x for name, (x, _, _) in totals.items()} | {
            "q": "Q[j, k]",
            "t": "T[i, j, k]",
            "w": "V[i, j, k]",
        }
        each = proof.apply(the_bound_for_one_route, where, [*steps, kept, "signs", "memoryless"])
    logs = [
        proof.have(f"sum(xlogy(T[i, j, k], {x}) for i in I for j in I for k in I) == -entropy({whole})", sums)
        for x, whole, sums in totals.values()
    ]
    return proof.qed(
        proof.have("information(S, a, c) <= information(P, a, b)", [each, mass, *logs], unfold="information")
    )


@claim("sinkhorn.gluing.information")
def gluing_loses_information() -> Result:
    """Gluing makes such routes, so the glued plan has no more information than its first leg."""
    proof = Proof("information(glued, a, c) <= information(P, a, b)", LEGS, let=ON_ONE_SET)
    routes = [proof.apply(fact, using=LEGS) for fact in (*ROUTES, distance.gluing_gives_a_plan)]
    with proof.fix("i in I, j in I"):
        kept = proof.apply(distance.a_weight_cancels, {"p": "P[i, j]", "y": "b[j]"}, "P")
    return proof.qed(proof.apply(data_processing, {"T": "route", "S": "glued"}, [*routes[:3], kept, *LEGS]))


@claim("sinkhorn.gluing", title="The gluing lemma, with a bound on information")
def gluing_stays_inside() -> Result:
    """P diag(1/b) Q, without the terms where b is 0, is a plan from a to c, and is in U_alpha if P is."""
    proof = Proof("Inside(glued, a, c, alpha)", LEGS | {"P": "Inside(P, a, b, alpha)"}, let=ON_ONE_SET)
    facts = [proof.apply(fact) for fact in (distance.gluing_gives_a_plan, gluing_loses_information)]
    return proof.qed(proof.have("Inside(glued, a, c, alpha)", [*facts, "P"], unfold="Inside"))


@claim("sinkhorn.triangle", title="The Sinkhorn distance obeys the triangle inequality")
def sinkhorn_triangle() -> Result:
    """Gluing the cheapest two plans of U_alpha gives a plan of U_alpha that is no dearer than both together.
    That is the triangle inequality, with one alpha throughout."""
    given = POINTS | ALPHA | {"triangle": METRIC["triangle"]}
    proof = Proof("D(a, c, alpha) <= D(a, b, alpha) + D(b, c, alpha)", given, let=ON_ONE_SET)
    legs = [cheapest_inside(proof, "P", "a", "b"), cheapest_inside(proof, "Q", "b", "c")]
    direct = proof.apply(
        least_inside(proof, "a", "c"), {"P": "glued"}, proof.apply(gluing_stays_inside, using=legs)
    )
    cheap = proof.apply(distance.gluing_adds_no_cost, dict.fromkeys("ABC", "M"), [*legs, "triangle"])
    return proof.qed([*legs, direct, cheap])


@claim("sinkhorn.self-distance.reversed")
def symmetry() -> Result:
    """A plan run backward has the same information, so it stays in U_alpha."""
    given = TWO_POINTS | ALPHA | {"symmetry": METRIC["symmetry"]}
    proof = Proof("D(b, a, alpha) <= D(a, b, alpha)", given, let=ON_ONE_SET)
    cheapest = cheapest_inside(proof, "P", "a", "b")
    back = proof.apply(least_inside(proof, "b", "a"), {"P": "P.T"}, cheapest)
    return proof.qed([cheapest, back, "symmetry"])


@claim("sinkhorn.self-distance.apart")
def different_weights_are_apart() -> Result:
    """Under a metric no plan has a negative cost, and a free one is diagonal, so its marginals are equal."""
    statement = "D(a, b, alpha) >= 0 and implies(a != b, D(a, b, alpha) > 0)"
    proof = Proof(statement, TWO_POINTS | ALPHA | SEPARATING, let=ON_ONE_SET)
    cheapest = cheapest_inside(proof, "P", "a", "b")
    plan = proof.have("Plan(P, a, b) and cost(P) == D(a, b, alpha)", cheapest)
    with proof.suppose("D(a, b, alpha) <= 0"):
        same = proof.have(
            "a == b", [proof.apply(distance.free_plans_stay_put, using=[plan, *SEPARATING]), plan]
        )
    return proof.qed([plan, same, proof.have("M >= 0", SEPARATING)])


@claim("sinkhorn.self-distance.indicator")
def zeroing_the_diagonal() -> Result:
    """Let F meet the axioms of a metric, except that F(a, a) may be positive. Setting it to 0 between equal
    weights gives a metric."""
    given = {"F": "F in Function(Real(I), Real(I), Real)", "points": "a, b, c in Real(I)"}
    given |= {"signs": "F(a, b) >= 0 and F(b, c) >= 0", "apart": "implies(a != b, F(a, b) > 0)"}
    given |= {"symmetry": "F(a, b) == F(b, a)", "triangle": "F(a, c) <= F(a, b) + F(b, c)"}
    proof = Proof(AXIOMS, given, let={"d(a, b)": "0 if all(a == b) else F(a, b)"})
    with proof.fix("x in Real(I), y in Real(I)"):
        with proof.suppose("x == y"):
            equal = proof.have("d(x, y) == 0", [])
        with proof.suppose("x != y"):
            differs = proof.have(
                "(1 if x[i] != y[i] else 0) == 1", proof.obtain("i in I", "x[i] != y[i]", [])
            )
            some = proof.have("max(1 if x[j] != y[j] else 0 for j in I) == 1", differs, unfold=[])
            other = proof.have("d(x, y) == F(x, y)", some, unfold="d")
        either = proof.have(
            "(x == y and d(x, y) == 0) or (x != y and d(x, y) == F(x, y))", [equal, other], unfold=[]
        )
    ab, ba, bc, ac = (proof.apply(either, {"x": x, "y": y}) for x, y in ("ab", "ba", "bc", "ac"))
    signs = proof.have("d(a, b) >= 0 and d(b, c) >= 0", [ab, bc, "signs"], unfold=[])
    symmetry = proof.have("d(a, b) == d(b, a)", [ab, ba, "symmetry"], unfold=[])
    triangle = "d(a, c) <= d(a, b) + d(b, c)"
    with proof.suppose("a == b"):
        first = proof.have(triangle, [signs, proof.have("d(a, c) == d(b, c)", [], unfold=[])], unfold=[])
    with proof.suppose("b == c"):
        second = proof.have(triangle, [signs, proof.have("d(a, c) == d(a, b)", [], unfold=[])], unfold=[])
    with proof.suppose("a != b"), proof.suppose("b != c"):
        third = proof.have(triangle, [ab, bc, ac, signs, "triangle"], unfold=[])
    apart = proof.have("implies(a != b, d(a, b) > 0)", [ab, "apart"], unfold=[])
    return proof.qed(
        [
            proof.have("d(a, a) == 0", []),
            apart,
            symmetry,
            proof.have(triangle, [first, second, third], unfold=[]),
        ]
    )


@claim(
    "sinkhorn.self-distance.metric",
    title="The Sinkhorn distance is a metric, once it is set to 0 between equal weights",
)
def the_corrected_distance_is_a_metric() -> Result:
    """For a metric M, the distance D, set to 0 between equal weights, is a metric. Reversing plans gives
    symmetry, gluing them gives the triangle inequality, and only equal weights are joined for free."""
    given = POINTS | ALPHA | METRIC
    proof = Proof(AXIOMS, given, let=ON_ONE_SET | {"d(a, b)": "0 if all(a == b) else D(a, b, alpha)"})
    for ends in ("aa", "ab", "ba", "ac", "bc"):
        proof.apply(a_cheapest_plan_exists, dict(zip("ab", ends, strict=True)), ["weights", "alpha"])
    facts = [
        proof.apply(fact, using=given) for fact in (different_weights_are_apart, symmetry, sinkhorn_triangle)
    ]
    facts.append(proof.apply(different_weights_are_apart, {"a": "b", "b": "c"}, given))
    facts.append(proof.apply(symmetry, {"a": "b", "b": "a"}, given))
    return proof.qed(proof.apply(zeroing_the_diagonal, {"F(a, b)": "D(a, b, alpha)"}, facts))


@claim(
    "sinkhorn.dual-triangle",
    title="The cost of the entropic plan at one lambda obeys the triangle inequality",
    expect="refuted",
    corrected_by="sinkhorn.triangle",
)
def one_lambda_breaks_the_triangle() -> Result:
    """With one lambda in place of one alpha, the inequality fails: at lambda = log 5, going direct costs 7/6
    and each leg 15/26. Random trials rarely meet such a case, and would wrongly pass the claim."""
    plans = {
        "P": "r[:, None]*exp(-lam*M)*s",
        "Q": "u[:, None]*exp(-lam*M)*v",
        "R": "x[:, None]*exp(-lam*M)*y",
    }
    given = POINTS | METRIC | {"lam": "lam > 0", "scalings": "r, s, u, v, x, y in Real(I)"}
    given |= {
        "signs": "min(r, s, u, v, x, y) >= 0",
        "plans": "Plan(P, a, b) and Plan(Q, b, c) and Plan(R, a, c)",
    }
    costs = {"M": [[abs(i - j) for j in range(4)] for i in range(4)], "lam": "log(5)"}
    weights = {"a": ["1/2", 0, "1/2", 0], "b": ["1/2", 0, 0, "1/2"], "c": [0, "1/2", 0, "1/2"]}
    rows = {"r": [1, 0, 1, 0], "u": [5, 0, 0, 1], "x": [5, 0, 1, 0]}
    columns = {"s": ["25/52", 0, 0, "125/52"], "v": [0, "25/52", 0, "25/52"], "y": [0, "5/12", 0, "25/12"]}
    point = {**costs, **weights, **rows, **columns}
    return verify.refute("cost(R) <= cost(P) + cost(Q)", given, let=plans | ENTROPIC, at=point)
