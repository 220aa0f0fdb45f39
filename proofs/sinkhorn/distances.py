"""The Sinkhorn distance: the least cost over U_alpha, the plans whose information is at most alpha."""

from fractions import Fraction

import verify
from proofs.sinkhorn.entropy import PLAN, only_the_product_has_full_entropy
from proofs.sinkhorn.logarithms import equal_logarithms, route_bound, times_an_entry
from proofs.sinkhorn.notation import (
    UNIT_MASS,
    entropy_is_defined,
    information,
    scaled,
    scaling_point,
    symmetric,
    weight_entropy,
)
from proofs.transport import distance
from proofs.transport.distance import GLUED, LEGS, ROUTE, ROUTES, SEPARATING, price
from proofs.transport.notation import HALVES, METRIC, SWAP_COST, cost, coupling
from proofs.transport.plans import no_term_is_left
from verify import Proof, Result, claim

LESS_INFORMATION = f"{information('S', 'a', 'c', 'II')} <= {information('P', 'a', 'b', 'II')}"
EVERY_ROUTE = "for i in I for j in I for k in I"


@claim("sinkhorn.alpha-limits.monotone")
def larger_alpha_allows_more() -> Result:
    """A plan of U_alpha stays in the set as alpha grows, so the least cost over the set cannot rise."""
    given = PLAN | {"inside": f"{information('P')} <= alpha", "grows": "alpha <= beta"}
    proof = Proof(f"{information('P')} <= beta", given)
    entropy_is_defined(proof, "P", "a", "b")
    return proof.qed(["inside", "grows"])


@claim("sinkhorn.alpha-limits.zero")
def alpha_zero_is_independence() -> Result:
    """U_0 holds only the product plan, so the distance at alpha = 0 is a^T M b."""
    statement = f"{cost('P')} == sum(a[i] * M[i, j] * b[j] for i in I for j in J)"
    proof = Proof(statement, PLAN | UNIT_MASS | {"alpha is 0": f"{information('P')} <= 0"})
    entropy_is_defined(proof, "P", "a", "b")
    return proof.qed(proof.apply(only_the_product_has_full_entropy))


@claim("sinkhorn.self-distance.threshold")
def free_plans_have_full_information() -> Result:
    """Under a metric, a plan from a to a of cost 0 is diagonal, so its information is h(a)."""
    given = coupling("P", "a", "a", "II") | SEPARATING | {"free": f"{price('P')} == 0"}
    proof = Proof(f"{information('P', 'a', 'a', 'II')} == {weight_entropy('a', 'I')}", given)
    diagonal = proof.apply(distance.free_plans_stay_put, {"b[i]": "a[i]"})
    with proof.fix("i in I, j in I"):
        with proof.suppose("P[i, j] > 0"):
            same = proof.apply(equal_logarithms, {"x": "P[i, j]", "y": "a[i]"}, diagonal)
        where = {"p": "P[i, j]", "u": "log(P[i, j])", "v": "log(a[i])"}
        each = proof.apply(times_an_entry, where, [same, "P nonnegative"])
    return proof.qed([each, "P rows"])


@claim("sinkhorn.self-distance")
def self_distance() -> Result:
    """A plan of cost 0 from a to a exists, and U_alpha has one exactly when alpha >= h(a). For a smaller
    alpha, the weights a are a positive distance from themselves."""
    return verify.every([distance.staying_put_is_free(), free_plans_have_full_information()])


@claim("sinkhorn.self-distance.always-zero", expect="refuted", corrected_by="sinkhorn.self-distance")
def self_distance_is_not_zero() -> Result:
    """At alpha = 0 the only plan is the product, which on two equal points a unit apart costs 1/2."""
    given = coupling("P", "a", "a", "II") | METRIC | {"in U_0": f"{information('P', 'a', 'a', 'II')} <= 0"}
    point = {"a": HALVES, "M": SWAP_COST, "P": symmetric("1/4", "1/4")}
    return verify.refute(f"{price('P')} == 0", given, at=point)


@claim("sinkhorn.gluing.data-processing")
def data_processing() -> Result:
    """If the routes T choose their end from their middle alone, then the end tells no more about the start
    than the middle does. The proof compares T with the routes W that choose their middle from their end
    alone."""
    given = (
        LEGS
        | ROUTES
        | {
            "ends": "all(sum(T[i, j, k] for j in I) == S[i, k] for i in I for k in I)",
            "memoryless": f"all(T[i, j, k] * b[j] == P[i, j] * Q[j, k] {EVERY_ROUTE})",
        }
    )
    proof = Proof(LESS_INFORMATION, given)
    proof.let("W[i, j, k]", "quotient(Q[j, k] * S[i, k], c[k])")
    with proof.fix("i in I, k in I"):
        sign = proof.have("S[i, k] >= 0", ["ends", "T nonnegative"])
    columns = proof.have(
        "all(sum(S[i, k] for i in I) == c[k] for k in I)", ["ends", "second leg", "Q columns"]
    )
    with proof.fix("i in I, k in I"):
        kept = proof.apply(distance.cancel, {"p": "S[i, k]", "q": "1", "y": "c[k]"}, [sign, columns])
    mass = proof.have(f"sum(W[i, j, k] - T[i, j, k] {EVERY_ROUTE}) == 0", [kept, "Q columns", "ends"])
    totals = {
        "p": ("P[i, j]", "for i in I for j in I", ["first leg"]),
        "y": ("b[j]", "for j in I", ["first leg", "P columns"]),
        "s": ("S[i, k]", "for i in I for k in I", ["ends"]),
        "z": ("c[k]", "for k in I", ["second leg", "Q columns"]),
    }
    with proof.fix("i in I, j in I, k in I"):
        steps = [proof.have(f"T[i, j, k] <= {x}", [*sums, "T nonnegative"]) for x, _, sums in totals.values()]
        steps.append(proof.have("T[i, j, k] <= Q[j, k]", ["second leg", "T nonnegative"]))
        share = {"p": "Q[j, k]", "q": "S[i, k]", "y": "c[k]"}
        for lemma in (distance.shares_are_nonnegative, distance.cancel):
            steps.append(proof.apply(lemma, share, ["Q nonnegative", "Q columns", sign]))
        where = {name: x for name, (x, _, _) in totals.items()} | {"q": "Q[j, k]", "t": "T[i, j, k]"}
        each = proof.apply(route_bound, where | {"w": "W[i, j, k]"}, [*steps, "T nonnegative", "memoryless"])
    logs = [
        proof.have(f"sum(xlogy(T[i, j, k], {x}) {EVERY_ROUTE}) == sum(xlogy({x}, {x}) {over})", sums)
        for x, over, sums in totals.values()
    ]
    return proof.qed([each, mass, *logs])


@claim("sinkhorn.gluing.information")
def gluing_loses_information() -> Result:
    """Gluing makes such routes, so the glued plan has no more information than its first leg."""
    proof = Proof(LESS_INFORMATION, LEGS, let=GLUED | ROUTE)
    steps = distance.routes(proof)
    with proof.fix("i in I, j in I, k in I"):
        where = {"p": "P[i, j]", "q": "Q[j, k]", "y": "b[j]"}
        steps.append(proof.apply(distance.cancel, where, ["P nonnegative", "P columns"]))
    with proof.fix("i in I, j in I"):
        proof.have("S[i, j] == 0 or S[i, j] > 0", proof.have("S[i, j] >= 0", steps[0]))
    return proof.qed(proof.apply(data_processing, GLUED | ROUTE, [*steps, *LEGS]))


@claim("sinkhorn.gluing")
def gluing_stays_inside() -> Result:
    """S = P diag(1/b) Q, without the terms where b is 0, is a plan from a to c, and is in U_alpha if P is."""
    return verify.every([distance.gluing_gives_a_plan(), gluing_loses_information()])


@claim("sinkhorn.triangle")
def sinkhorn_triangle() -> Result:
    """Gluing two plans of U_alpha gives a plan of U_alpha that is no dearer than both together.
    Taking the cheapest two gives the triangle inequality, with one alpha throughout."""
    return verify.every([gluing_stays_inside(), distance.triangle_inequality()])


@claim("sinkhorn.self-distance.reversed")
def reversing_keeps_the_information() -> Result:
    """A plan run backward has the same information, so it stays in U_alpha."""
    statement = f"{information('R', 'b', 'a', 'II')} == {information('P', 'a', 'b', 'II')}"
    proof = Proof(statement, coupling("P", "a", "b", "II"), let={"R[i, j]": "P[j, i]"})
    entropy_is_defined(proof, "P", "a", "b", sets="II")
    return proof.qed([])


@claim("sinkhorn.self-distance.indicator")
def zeroing_the_diagonal_gives_a_metric() -> Result:
    """Let D be symmetric, be positive between different points, and obey the triangle inequality. Setting its
    diagonal to 0 gives a metric M."""
    given = {name: axiom.replace("M[", "D[") for name, axiom in METRIC.items() if name != "zero diagonal"}
    proof = Proof(" and ".join(METRIC.values()), given, let={"M[i, j]": "(1 - delta(i, j)) * D[i, j]"})
    steps = [proof.have(METRIC["zero diagonal"], [])]
    steps += [proof.have(METRIC[name], name) for name in ("separation", "symmetry")]
    signs = proof.have("all(M[i, j] >= 0 for i in I for j in I)", "separation")
    same = Proof("all(delta(i, j) * (x[i] - x[j]) == 0 for i in I for j in I)")
    same.let("square[i, j]", "delta(i, j) * (x[i] - x[j])**2")
    total = same.have("sum(square[i, j] for i in I for j in I) == 0", [])
    none = same.apply(no_term_is_left, {"J": "I", "x[i, j]": "square[i, j]"}, total)
    equals = same.qed(none)
    detour = verify.prove(
        "direct <= first + second",
        [
            "first >= 0 and second >= 0",
            "x * (direct - second) == 0 and y * (first - direct) == 0",
            "first == (1 - x) * a and second == (1 - y) * b and direct == (1 - z) * c",
            "(x == 0 or x == 1) and (y == 0 or y == 1) and (z == 0 or z == 1)",
            "c <= a + b",
        ],
    )
    with proof.fix("k in I"):
        start = proof.apply(equals, {"x[l]": "M[l, k]"}, [])
        end = proof.apply(equals, {"x[l]": "M[k, l]"}, [])
    where = {"first": "M[i, j]", "second": "M[j, k]", "direct": "M[i, k]", "a": "D[i, j]", "b": "D[j, k]"}
    where |= {"c": "D[i, k]", "x": "delta(i, j)", "y": "delta(j, k)", "z": "delta(i, k)"}
    with proof.fix("i in I, j in I, k in I"):
        steps.append(proof.apply(detour, where, [signs, start, end, "triangle"]))
    return proof.qed(steps)


@claim("sinkhorn.self-distance.metric", expect="conditional")
def the_corrected_distance_is_a_metric() -> Result:
    """Reversing plans gives symmetry, gluing them gives the triangle inequality, and only equal weights are
    joined for free. Each step takes a cheapest plan of U_alpha, whose existence is the cited part."""
    return verify.cite(
        "For a metric M and alpha >= 0, the least cost over U_alpha, multiplied by the indicator of a != b, "
        "is a metric on probability vectors.",
        "the extreme value theorem",
        using=[
            distance.symmetry(),
            reversing_keeps_the_information(),
            distance.free_plans_join_equal_weights(),
            sinkhorn_triangle(),
            zeroing_the_diagonal_gives_a_metric(),
        ],
    )


@claim("sinkhorn.dual-triangle", expect="refuted", corrected_by="sinkhorn.triangle")
def one_lambda_breaks_the_triangle() -> Result:
    """With one lambda in place of one alpha, the inequality fails: at lambda = log 5, going direct costs 7/6
    and each leg 15/26. Random trials rarely meet such a case, and would wrongly pass the claim."""
    places = {"x": [0, 2], "y": [0, 3], "z": [1, 3]}
    point = {**places, "lam": "log(5)", "a": HALVES, "b": HALVES, "c": HALVES}
    given, costs = {"lam": "lam > 0"}, {}
    plans = {
        "P": ("x", "y", "a", "b", "25/52", "1/52"),
        "Q": ("y", "z", "b", "c", "25/52", "1/52"),
        "R": ("x", "z", "a", "c", "5/12", "1/12"),
    }
    for plan, (start, end, a, b, diagonal, off_diagonal) in plans.items():
        apart = f"abs({start}[i] - {end}[j])"
        kernel = [[Fraction(1, 5 ** abs(p - q)) for q in places[end]] for p in places[start]]
        given |= scaled(plan, a, b, price=apart, sets="II")
        point |= scaling_point(plan, symmetric(diagonal, off_diagonal), kernel)
        costs[plan] = price(plan, apart)
    return verify.refute(f"{costs['R']} <= {costs['P']} + {costs['Q']}", given, at=point)
