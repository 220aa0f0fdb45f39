"""When the least cost is a distance between weights on one set of points."""

import verify
from proofs.transport.notation import METRIC, cost, coupling, optimal, prove_each, solved
from proofs.transport.plans import no_term_is_left
from verify import Proof, Result, Transport, claim

LEGS = coupling("P", "a", "b", "II") | coupling("Q", "b", "c", "II")
GLUED = {"S[i, k]": "sum(quotient(P[i, j] * Q[j, k], b[j]) for j in I)"}
ROUTE = {"T[i, j, k]": "quotient(P[i, j] * Q[j, k], b[j])"}
ROUTES = {
    "T nonnegative": "all(T[i, j, k] >= 0 for i in I for j in I for k in I)",
    "first leg": "all(sum(T[i, j, k] for k in I) == P[i, j] for i in I for j in I)",
    "second leg": "all(sum(T[i, j, k] for i in I) == Q[j, k] for j in I for k in I)",
}
SEPARATING = {name: METRIC[name] for name in ("zero diagonal", "separation")}
NONNEGATIVE_COST = {"nonnegative cost": "all(M[i, j] >= 0 for i in I for j in I)"}


def price(plan: str, entry: str = "M[i, j]") -> str:
    return cost(plan, entry, "II")


FREE_PLAN = coupling("P", "a", "b", "II") | SEPARATING | {"free": f"{price('P')} == 0"}


@claim("transport.self-zero")
def staying_put_is_free() -> Result:
    """If costs are nonnegative and staying put is free, the diagonal plan D costs 0 and no plan costs
    less."""
    given = coupling("P", "a", "a", "II") | NONNEGATIVE_COST | {"zero diagonal": METRIC["zero diagonal"]}
    parts = [*coupling("D", "a", "a", "II").values(), f"{price('D')} == 0", f"{price('P')} >= 0"]
    return prove_each(parts, given, {"D[i, j]": "delta(i, j) * a[i]"})


@claim("transport.self-zero.any-cost", expect="refuted", corrected_by="transport.self-zero")
def staying_put_may_cost() -> Result:
    """If every pair costs 1, so does every plan of mass 1."""
    point = {"a": [1], "M": [[1]]} | solved("P", Transport([1], [1], [[1]]))
    return verify.refute(f"{price('P')} == 0", optimal("P", "a", "a", sets="II") | NONNEGATIVE_COST, at=point)


@claim("transport.metric.cancel")
def cancel() -> Result:
    """A weight y cancels even if it is 0, provided that p is a part of it."""
    statement = "quotient(p * q, y) * y == p * q"
    proof = Proof(statement, {"p": "p >= 0", "y": "p <= y"})
    with proof.suppose("y > 0"):
        inside = proof.have(statement, [])
    with proof.suppose("y <= 0"):
        edge = proof.have(statement, proof.have("p == 0", ["p", "y"]))
    return proof.qed([inside, edge])


@claim("transport.metric.share")
def shares_are_nonnegative() -> Result:
    """A share of a nonnegative amount is not negative."""
    proof = Proof("quotient(p * q, y) >= 0", {"p": "p >= 0", "q": "q >= 0", "y": "p <= y"})
    return proof.qed(["p", "q", proof.have("quotient(1, y) >= 0", proof.have("y >= 0"))])


@claim("transport.metric.routes")
def routes_are_nonnegative() -> Result:
    """Send the mass that P brings to j onward in the proportions of Q. T[i, j, k] goes from i through j to
    k."""
    proof = Proof(ROUTES["T nonnegative"], LEGS, let=ROUTE)
    with proof.fix("i in I, j in I, k in I"):
        where = {"p": "P[i, j]", "q": "Q[j, k]", "y": "b[j]"}
        each = proof.apply(shares_are_nonnegative, where, ["P nonnegative", "Q nonnegative", "P columns"])
    return proof.qed(each)


@claim("transport.metric.first-leg")
def routes_follow_p() -> Result:
    """The routes that start from i through j add up to P[i, j]."""
    proof = Proof(ROUTES["first leg"], LEGS, let=ROUTE)
    with proof.fix("i in I, j in I"):
        kept = proof.apply(cancel, {"p": "P[i, j]", "q": "1", "y": "b[j]"}, ["P nonnegative", "P columns"])
    return proof.qed([kept, "Q rows"])


@claim("transport.metric.second-leg")
def routes_follow_q() -> Result:
    """The routes that go through j to k add up to Q[j, k]."""
    proof = Proof(ROUTES["second leg"], LEGS, let=ROUTE)
    with proof.fix("j in I, k in I"):
        kept = proof.apply(cancel, {"p": "Q[j, k]", "q": "1", "y": "b[j]"}, ["Q nonnegative", "Q rows"])
    return proof.qed([kept, "P columns"])


def routes(proof: Proof) -> list:
    """The three facts about the routes, as steps of a proof that has LEGS among its hypotheses."""
    return [proof.apply(lemma) for lemma in (routes_are_nonnegative, routes_follow_p, routes_follow_q)]


@claim("transport.metric.glued-plan")
def gluing_gives_a_plan() -> Result:
    """Forgetting the middle of each route leaves a plan from a to c."""
    parts = []
    for k, condition in enumerate(coupling("S", "a", "c", "II").values()):
        proof = Proof(condition, LEGS, let=GLUED)
        parts.append(proof.qed([routes(proof)[k], "P rows", "Q columns"]))
    return verify.every(parts)


@claim("transport.metric.glued-cost")
def glued_cost() -> Result:
    """If going direct, at price A, is never dearer than the two legs, at prices B and C, then the glued plan
    is no dearer than P and Q together."""
    given = LEGS | {"direct": "all(A[i, k] <= B[i, j] + C[j, k] for i in I for j in I for k in I)"}
    bound = f"{price('S', 'A[i, j]')} <= {price('P', 'B[i, j]')} + {price('Q', 'C[i, j]')}"
    proof = Proof(bound, given, let=GLUED)
    return proof.qed([*routes(proof), "direct"])


@claim("transport.metric.triangle")
def triangle_inequality() -> Result:
    """Glue a plan from a to b to a plan from b to c. Taking both optimal gives d(a, c) <= d(a, b) + d(b,
    c)."""
    statement = f"{price('S')} <= {price('P')} + {price('Q')}"
    proof = Proof(statement, LEGS | {"triangle": METRIC["triangle"]}, let=GLUED)
    return proof.qed(proof.apply(glued_cost, {f"{name}[i, j]": "M[i, j]" for name in "ABC"}))


@claim("transport.metric.symmetry")
def symmetry() -> Result:
    """If the cost is symmetric, a plan run backward is a plan of the same cost."""
    given = coupling("P", "a", "b", "II") | {"symmetry": METRIC["symmetry"]}
    parts = [*coupling("R", "b", "a", "II").values(), f"{price('R')} == {price('P')}"]
    return prove_each(parts, given, {"R[i, j]": "P[j, i]"})


@claim("transport.metric.diagonal")
def free_plans_stay_put() -> Result:
    """If every move has a positive price, a plan of cost 0 is diagonal."""
    diagonal = "all(P[i, j] == delta(i, j) * a[i] for i in I for j in I)"
    proof = Proof(diagonal, FREE_PLAN)
    with proof.fix("i in I, j in I"):
        signs = proof.have("M[i, j] >= 0", list(SEPARATING))
        signs = proof.have("P[i, j] * M[i, j] >= 0", [signs, "P nonnegative"])
    unpaid = proof.apply(no_term_is_left, {"J": "I", "x[i, j]": "P[i, j] * M[i, j]"}, [signs, "free"])
    with proof.fix("i in I, j in I"):
        still = proof.have("P[i, j] == delta(i, j) * P[i, j]", [unpaid, "separation"])
    stays = proof.have("all(P[i, i] == a[i] for i in I)", [still, "P rows"])
    return proof.qed([still, stays])


@claim("transport.metric.separation")
def free_plans_join_equal_weights() -> Result:
    """A diagonal plan's two marginals are equal, so different weights are a positive cost apart."""
    proof = Proof("all(a[i] == b[i] for i in I)", FREE_PLAN)
    return proof.qed([proof.apply(free_plans_stay_put), "P columns"])


@claim("transport.metric")
def the_least_cost_is_a_metric() -> Result:
    """If the cost is a metric on the points, then the least cost meets each axiom of a metric on the
    weights."""
    axioms = (
        staying_put_is_free,
        free_plans_join_equal_weights,
        symmetry,
        gluing_gives_a_plan,
        triangle_inequality,
    )
    return verify.every(axiom() for axiom in axioms)


@claim("transport.metric.asymmetric", expect="refuted", corrected_by="transport.metric")
def symmetry_is_needed() -> Result:
    """A cost of 1 one way and 2 the other meets every other axiom, and the least cost is not symmetric."""
    a, b, prices = [1, 0], [0, 1], [[0, 1], [2, 0]]
    point = {"a": a, "b": b, "M": prices}
    point |= solved("P", Transport(a, b, prices)) | solved("Q", Transport(b, a, prices))
    given = SEPARATING | {"triangle": METRIC["triangle"]}
    given |= optimal("P", "a", "b", sets="II") | optimal("Q", "b", "a", sets="II")
    return verify.refute(f"{price('P')} == {price('Q')}", given, at=point)


@claim("transport.w2-root")
def the_root_is_a_distance() -> Result:
    """If the squared costs of two legs are at most p**2 and q**2, the glued plan's is at most (p + q)**2.
    As this holds for all such positive p and q, the square root of the least squared cost obeys the triangle
    inequality."""
    squared = "M[i, j]**2"
    given = LEGS | NONNEGATIVE_COST | {"triangle": METRIC["triangle"], "p": "p > 0", "q": "q > 0"}
    given |= {"first": f"{price('P', squared)} <= p**2", "second": f"{price('Q', squared)} <= q**2"}
    bound = f"{price('S', squared)} <= (p + q)**2"
    proof = Proof(bound, given, let=GLUED)
    with proof.fix("i in I, j in I, k in I"):
        where = {"x": "M[i, j]", "y": "M[j, k]", "z": "M[i, k]"}
        split = proof.apply(weighted_squares, where, ["nonnegative cost", "triangle", "p", "q"])
    prices = {"A[i, j]": f"p * q * {squared}", "B[i, j]": f"(p + q) * q * {squared}"}
    glued = proof.apply(glued_cost, prices | {"C[i, j]": f"(p + q) * p * {squared}"}, [split, *LEGS])
    scaled = proof.have(
        f"p * q * {price('S', squared)} <= p * q * (p + q)**2", [glued, "first", "second", "p", "q"]
    )
    return proof.qed([scaled, "p", "q"])


@claim("transport.w2-root.squares")
def weighted_squares() -> Result:
    """The square of a sum is at most a weighted sum of squares, by (q x - p y)**2 >= 0."""
    proof = Proof("p * q * z**2 <= (p + q) * (q * x**2 + p * y**2)", ["0 <= z <= x + y", "p > 0", "q > 0"])
    proof.have("z**2 <= (x + y)**2")
    proof.have("(q * x - p * y)**2 >= 0")
    return proof.qed()


@claim("transport.w2-root.without-root", expect="refuted", corrected_by="transport.w2-root")
def the_square_is_not_a_distance() -> Result:
    """Unit masses at 0, 1 and 2: going direct costs 4, and the two legs 1 each."""
    x, squared = [0, 1, 2], "(x[i] - x[j])**2"
    point: dict[str, list] = {"x": x, "a": [1, 0, 0], "b": [0, 1, 0], "c": [0, 0, 1]}
    given: dict[str, str] = {}
    for plan, source, target in [("P", "a", "b"), ("Q", "b", "c"), ("R", "a", "c")]:
        given |= optimal(plan, source, target, squared, "II")
        point |= solved(plan, Transport.from_points(x, x, point[source], point[target]))
    statement = f"{price('R', squared)} <= {price('P', squared)} + {price('Q', squared)}"
    return verify.refute(statement, given, at=point)
