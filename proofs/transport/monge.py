"""Monge's problem, in which no source is split. A map is a 0/1 matrix T with one 1 in each row."""

import itertools

import verify
from proofs.transport.notation import HALVES, cost, coupling, is_coupling, optimal, solved
from verify import Proof, Result, Transport, claim

MAP = {
    "zero or one": "all(T[i, j] == 0 or T[i, j] == 1 for i in I for j in J)",
    "one image": "all(sum(T[i, j] for j in J) == 1 for i in I)",
}
SQUARED = "sum((x[i, d] - y[j, d])**2 for d in D)"


@claim("transport.empirical-pushforward")
def pushing_forward_keeps_mass() -> Result:
    """The image b of the weights a has the same total, and gives a set B, written as an indicator, the weight
    of its preimage. N samples of mass 1/N, with repeats adding up, give a probability vector."""
    statement = (
        "sum(b[j] for j in J) == sum(a[i] for i in I)"
        " and sum(b[j] * B[j] for j in J) == sum(a[i] * preimage[i] for i in I)"
        " and all(empirical[j] >= 0 for j in J) and sum(empirical[j] for j in J) == 1"
    )
    terms = {
        "b[j]": "sum(a[i] * T[i, j] for i in I)",
        "preimage[i]": "sum(T[i, j] * B[j] for j in J)",
        "empirical[j]": "sum(T[i, j] for i in I) / len(I)",
    }
    proof = Proof(statement, MAP, let=terms)
    signs = proof.have("all(T[i, j] >= 0 for i in I for j in J)", "zero or one")
    return proof.qed([signs, "one image"])


@claim("transport.monge-definition", expect="certified")
def the_value_is_not_the_map() -> Result:
    """The Monge value is a number, here 1. The minimizer is a map, here the one that keeps the points in
    order."""
    line = Transport.from_points([0, 1, 3], [4, 1, 2])
    return verify.every([line.solve("pivots"), line.check_map([1, 2, 0], rtol=0)])


@claim("transport.monge-nonconvex", expect="certified")
def maps_are_not_convex() -> Result:
    """The identity T and the swap S each keep the uniform law on {0, 1}. Their average sends everything to
    1/2. Here 1 - quotient(t, t) is 1 where t is 0, and 0 elsewhere."""

    def preserves(image: str) -> str:
        gap = f"{image} - x[j]"
        return f"all(sum(a[i] * (1 - quotient({gap}, {gap})) for i in I) == a[j] for j in I)"

    statement = f"{preserves('T[i]')} and {preserves('S[i]')} and not {preserves('(T[i] + S[i]) / 2')}"
    return verify.confirm(statement, at={"x": [0, 1], "a": HALVES, "T": [0, 1], "S": [1, 0]})


@claim("transport.monge-nonexistence", expect="certified")
def one_point_cannot_be_split() -> Result:
    """A map sends the whole of a single point to one place, so it cannot cover two."""
    return Transport.from_points([0], [0, 1]).solve("pivots")


@claim("transport.monge-nonunique", expect="certified")
def two_optimal_maps() -> Result:
    """From {0, 1} to {1, 2} at cost |x - y|, moving both points by 1 costs as much as moving one by 2."""
    books = Transport.from_points([0, 1], [1, 2], metric="cityblock")
    return verify.every(books.check_map(targets, rtol=0) for targets in ([0, 1], [1, 0]))


@claim("transport.relaxation")
def a_map_is_a_plan() -> Result:
    """A map that pushes a to b gives a plan of the same cost, so Kantorovich's value is at most Monge's."""
    given = MAP | {
        "weights": "all(a[i] >= 0 for i in I)",
        "pushes": "all(sum(a[i] * T[i, j] for i in I) == b[j] for j in J)",
    }
    same_cost = f"{cost('P')} == sum(a[i] * sum(T[i, j] * M[i, j] for j in J) for i in I)"
    proof = Proof(f"{is_coupling('P', 'a', 'b')} and {same_cost}", given, let={"P[i, j]": "a[i] * T[i, j]"})
    signs = proof.have("all(T[i, j] >= 0 for i in I for j in J)", "zero or one")
    return proof.qed([signs, "one image", "weights", "pushes"])


@claim("transport.relaxation.uniform", expect="certified")
def uniform_weights_lose_nothing() -> Result:
    """With uniform weights, a permutation is as cheap as any plan. This covers every 3 x 3 matrix of costs
    0 and 1, up to the order of its rows."""
    matrices = itertools.combinations_with_replacement(itertools.product((0, 1), repeat=3), 3)
    problems = (Transport(None, None, matrix) for matrix in matrices)
    return verify.every(problem.check_map(problem.solve("pivots").monge_map, rtol=0) for problem in problems)


@claim("transport.relaxation.birkhoff", expect="conditional")
def uniform_weights_at_every_size() -> Result:
    """A plan between uniform weights is an average of permutations, and one of those is no dearer."""
    return verify.cite(
        "Between uniform weights on n points each, the Monge and Kantorovich values are equal.",
        "the Birkhoff-von Neumann theorem",
        using=[a_map_is_a_plan()],
    )


@claim("transport.brenier.gradient")
def convex_gradients_are_optimal() -> Result:
    """Let phi be convex and psi its conjugate. A plan that sends each x to a gradient of phi at x, where
    Young's inequality is an equality, has the least squared distance. This holds in every dimension."""
    young = "(phi[i] + psi[j] - sum(x[i, d] * y[j, d] for d in D))"
    given = coupling("P", "a", "b") | coupling("Q", "a", "b")
    given["Young"] = f"all({young} >= 0 for i in I for j in J)"
    given["gradient"] = f"all(P[i, j] * {young} == 0 for i in I for j in J)"
    proof = Proof(f"{cost('P', SQUARED)} <= {cost('Q', SQUARED)}", given)
    proof.let("f[i]", "sum(x[i, d]**2 for d in D) - 2 * phi[i]")
    proof.let("g[j]", "sum(y[j, d]**2 for d in D) - 2 * psi[j]")
    steps = (
        proof.chain(cost("P", SQUARED))
        .eq(cost("P", "(f[i] + g[j])"), "gradient")
        .eq(cost("Q", "(f[i] + g[j])"), ["P rows", "P columns", "Q rows", "Q columns"])
        .le(cost("Q", SQUARED), ["Young", "Q nonnegative"])
    )
    return proof.qed(steps)


@claim("transport.brenier.gaussian")
def the_map_between_gaussians() -> Result:
    """Between normal laws on the line the map is T(x) = k x + m, with k > 0. The potentials f and g fall
    short of the squared distance by (y - T(x))**2 / k. So they are feasible, and tight on this map alone."""
    terms = {"f": "x**2 - k * x**2 - 2 * m * x", "g": "y**2 - (y - m)**2 / k", "miss": "y - (k * x + m)"}
    proof = Proof("f + g <= (x - y)**2 and iff(f + g == (x - y)**2, miss == 0)", "k > 0", let=terms)
    lemma = verify.prove("s >= 0 and iff(s == 0, e == 0)", ["k > 0", "k * s == e**2"])
    return proof.qed(proof.apply(lemma, {"s": "(x - y)**2 - f - g", "e": "miss"}))


@claim("transport.brenier", expect="conditional")
def breniers_theorem() -> Result:
    """The source must have a density. That a gradient of a convex function then exists is the cited part."""
    return verify.cite(
        "On R^n with squared distance and finite second moments, if the source is absolutely continuous, "
        "then an optimal map exists, is unique almost everywhere, and is the gradient of a convex function.",
        "Brenier's theorem",
        using=[convex_gradients_are_optimal()],
    )


@claim("transport.brenier.atoms-exist", expect="refuted", corrected_by="transport.brenier")
def no_map_from_an_atom() -> Result:
    """Without a density there may be no map: the only plan from one point to two splits it."""
    x, y = [[0]], [[0], [1]]
    point = {"x": x, "y": y, "a": [1], "b": HALVES} | solved("P", Transport.from_points(x, y))
    unsplit = "all(any(P[i, j] == a[i] for j in J) for i in I)"
    return verify.refute(unsplit, optimal("P", "a", "b", SQUARED), at=point)


@claim("transport.brenier.atoms-unique", expect="refuted", corrected_by="transport.brenier")
def two_maps_between_diagonals() -> Result:
    """Without a density the map need not be unique: between a square's two diagonals, both maps cost 1."""
    x, y = [[0, 0], [1, 1]], [[1, 0], [0, 1]]
    square = Transport.from_points(x, y)
    point = {"x": x, "y": y, "a": HALVES, "b": HALVES} | solved("P", square) | solved("Q", square)
    point |= {"P": [["1/2", 0], [0, "1/2"]], "Q": [[0, "1/2"], ["1/2", 0]]}
    given = optimal("P", "a", "b", SQUARED) | optimal("Q", "a", "b", SQUARED)
    for plan in "PQ":
        given[f"{plan} is a map"] = f"all(any({plan}[i, j] == a[i] for j in J) for i in I)"
    return verify.refute("all(P[i, j] == Q[i, j] for i in I for j in J)", given, at=point)
