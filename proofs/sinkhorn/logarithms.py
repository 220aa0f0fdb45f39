"""Facts about one entry of a plan. Summing them gives the facts about entropy."""

import verify
from verify import Proof, Result, claim

GAP = "xlogy(p, p) - p * log(q) - p + q"
ENTRY_GAP = "xlogy(p, p) - xlogy(p, x) - xlogy(p, y) - p + x * y"
UNDER_MARGINALS = {"p": "p >= 0", "x": "p <= x", "y": "p <= y"}


@claim("sinkhorn.entropy-bound.tangent")
def tangent() -> Result:
    """p log p lies above its tangent at q. This is log x <= x - 1, at x = q/p."""
    proof = Proof(f"{GAP} >= 0", {"p": "p >= 0", "q": "q > 0"})
    with proof.suppose("p > 0"):
        below = proof.have("log(q) <= log(p) + q / p - 1", "q")
        positive = proof.have(f"{GAP} >= 0", below)
    with proof.suppose("p == 0"):
        zero = proof.have(f"{GAP} >= 0", "q")
    return proof.qed([positive, zero, "p"])


@claim("sinkhorn.entropy-bound.touching")
def touching() -> Result:
    """p log p touches its tangent at q only there, since going by way of the midpoint m leaves a square."""
    proof = Proof("p == q", {"p": "p >= 0", "q": "q > 0", "tight": f"{GAP} == 0"})
    proof.have("p == 0 or p > 0", "p")
    proof.let("m", "(p + q) / 2")
    first = proof.apply(tangent, {"q": "m"}, ["p", "q"])
    second = proof.apply(tangent, {"p": "m"}, ["p", "q"])
    return proof.qed(proof.have("(p - q)**2 <= 0", [first, second, "p", "q", "tight"]))


@claim("sinkhorn.entropy-bound.entry")
def entry_bound() -> Result:
    """The tangent at q = x y, for an entry p of a plan with row sum x and column sum y. Those may be 0."""
    statement = f"{ENTRY_GAP} >= 0"
    proof = Proof(statement, UNDER_MARGINALS)
    split, joined = proof.apply(split_product), "xlogy(p, p) - p * log(x * y) - p + x * y >= 0"
    with proof.suppose("p > 0"):
        inside = proof.apply(tangent, {"q": "x * y"}, list(UNDER_MARGINALS))
    with proof.suppose("p == 0"):
        edge = proof.have(joined, ["x", "y"])
    return proof.qed([split, proof.have(joined, [inside, edge, "p"])])


@claim("sinkhorn.entropy-bound.entry-equal")
def entry_equality() -> Result:
    """An entry p with row sum x and column sum y has no gap above the tangent at x y only if p = x y."""
    proof = Proof("p == x * y", UNDER_MARGINALS | {"tight": f"{ENTRY_GAP} == 0"})
    for name in "pxy":
        proof.have(f"p == 0 or {name} > 0", list(UNDER_MARGINALS))
    tight = proof.have("xlogy(p, p) - p * log(x * y) - p + x * y == 0", [proof.apply(split_product), "tight"])
    with proof.suppose("p == 0"):
        edge = proof.have("p == x * y", tight)
    with proof.suppose("p > 0"):
        inside = proof.apply(touching, {"q": "x * y"}, [proof.have("x * y > 0", ["x", "y"]), "p", tight])
    return proof.qed([inside, edge, "p"])


@claim("sinkhorn.kl-identity.equal")
def equal_logarithms() -> Result:
    """Equals may be put for equals under a logarithm."""
    return verify.prove("log(x) == log(y)", ["x > 0", "x == y"])


@claim("sinkhorn.kl-identity.logarithm")
def logarithm_of_a_product() -> Result:
    """The logarithm of a product of positive numbers is the sum of their logarithms."""
    proof = Proof("log(z) == log(x) + log(y)", {"x": "x > 0", "y": "y > 0", "z": "x * y == z"})
    same = proof.apply(equal_logarithms, {"x": "x * y", "y": "z"})
    return proof.qed([same, proof.have("log(x * y) == log(x) + log(y)", ["x", "y"])])


@claim("sinkhorn.kl-identity.zero")
def times_an_entry() -> Result:
    """An identity that holds for a positive entry p holds for every entry once it is multiplied by p."""
    proof = Proof("p * u == p * v", {"p": "p >= 0", "positive": "implies(p > 0, u == v)"})
    return proof.qed(proof.have("p == 0 or u == v"))


@claim("sinkhorn.kl-identity.product")
def split_product() -> Result:
    """p log(x y) splits in two for an entry p with row sum x and column sum y, even if those are 0."""
    proof = Proof("xlogy(p, x * y) == xlogy(p, x) + xlogy(p, y)", UNDER_MARGINALS)
    with proof.suppose("p > 0"):
        split = proof.apply(logarithm_of_a_product, {"z": "x * y"})
    return proof.qed(proof.apply(times_an_entry, {"u": "log(x * y)", "v": "log(x) + log(y)"}, [split, "p"]))


@claim("sinkhorn.kl-identity.entry")
def split_ratio() -> Result:
    """The logarithm of an entry over the product of its marginals splits in three."""
    proof = Proof("xlogy(p, quotient(p, x * y)) == xlogy(p, p) - xlogy(p, x) - xlogy(p, y)", UNDER_MARGINALS)
    proof.let("t", "quotient(p, x * y)")
    split = proof.apply(split_product)
    with proof.suppose("p > 0"):
        signs = [proof.have(f"{z} > 0", z) for z in "xy"]
        ratio = proof.apply(logarithm_of_a_product, {"z": "p", "x": "t", "y": "x * y"}, signs)
    scaled = proof.apply(times_an_entry, {"u": "log(p)", "v": "log(t) + log(x * y)"}, [ratio, "p"])
    return proof.qed([split, scaled])


@claim("sinkhorn.convex-set.entry")
def x_log_x_is_convex() -> Result:
    """x log x is convex: at both p and q it lies above its tangent at their mixture m."""
    statement = "xlogy(m, m) <= t * xlogy(p, p) + (1 - t) * xlogy(q, q)"
    given = {"p": "p >= 0", "q": "q >= 0", "t": "t > 0", "rest": "t < 1"}
    proof = Proof(statement, given, let={"m": "t * p + (1 - t) * q"})
    sign = proof.have("m >= 0")
    with proof.suppose("m > 0"):
        weighted = []
        for x, weight, name in (("p", "t", "t"), ("q", "(1 - t)", "rest")):
            above = proof.apply(tangent, {"p": x, "q": "m"}, x)
            weighted.append(
                proof.have(f"{weight} * (xlogy({x}, {x}) - {x} * log(m) - {x} + m) >= 0", [above, name])
            )
        inside = proof.have(statement, weighted)
    with proof.suppose("m == 0"):
        edge = proof.have(statement, [proof.have(f"{x} == 0", list(given)) for x in "pq"])
    return proof.qed([sign, inside, edge])


@claim("sinkhorn.alpha-limits.entry")
def smaller_entries_have_smaller_logs() -> Result:
    """The logarithm rises, and a factor of 0 does no harm."""
    statement = "xlogy(p, p) <= xlogy(p, x)"
    proof = Proof(statement, {"p": "p >= 0", "x": "p <= x"})
    with proof.suppose("p > 0"):
        below = proof.apply(tangent, {"p": "x", "q": "p"}, "x")
        inside = proof.have(statement, proof.have("log(p) <= log(x)", [below, "x"]))
    with proof.suppose("p == 0"):
        edge = proof.have(statement, [])
    return proof.qed([inside, edge, "p"])


@claim("sinkhorn.kl-identity.products")
def equal_products() -> Result:
    """Equal products have equal sums of logarithms."""
    given = {"p": "p > 0", "q": "q > 0", "t": "t > 0", "y": "y > 0", "equal": "t * y == p * q"}
    proof = Proof("log(t) + log(y) == log(p) + log(q)", given)
    left = proof.apply(logarithm_of_a_product, {"z": "p * q", "x": "t"}, ["t", "y", "equal"])
    right = proof.apply(logarithm_of_a_product, {"z": "p * q", "x": "p", "y": "q"}, ["p", "q"])
    return proof.qed([left, right])


@claim("sinkhorn.scaling-form.logarithm")
def logarithm_of_an_entry() -> Result:
    """The logarithm turns the scaling form into a sum."""
    given = {"r": "r > 0", "s": "s > 0", "form": "p == r * exp(-lam * m) * s"}
    proof = Proof("log(p) == log(r) - lam * m + log(s)", given)
    split = proof.apply(equal_products, {"t": "p", "p": "r", "q": "s", "y": "exp(lam * m)"})
    return proof.qed(split)


@claim("sinkhorn.gluing.route")
def route_bound() -> Result:
    """The tangent at w = q s / z for a route that carries t = p q / y. Its legs carry p and q, y passes
    through its middle, s goes between its ends, and z arrives at its end. Any of these may be 0."""
    statement = "xlogy(t, p) - xlogy(t, y) + xlogy(t, z) - xlogy(t, s) >= t - w"
    given = {name: f"t <= {name}" for name in "pqyzs"} | {"t": "t >= 0", "w": "w >= 0"}
    proof = Proof(statement, given | {"route": "t * y == p * q", "rival": "w * z == q * s"})
    with proof.suppose("t > 0"):
        signs = [proof.have(f"{name} > 0", name) for name in "pqyzs"]
        signs.append(proof.have("w > 0", [*signs, "rival", "w"]))
        first = proof.apply(equal_products, using=[*signs, "route"])
        second = proof.apply(equal_products, {"t": "w", "y": "z", "p": "q", "q": "s"}, [*signs, "rival"])
        proof.let("gain", "log(p) - log(y) + log(z) - log(s)")
        merged = proof.have("gain == log(t) - log(w)", [first, second])
        above = proof.apply(tangent, {"p": "t", "q": "w"}, [signs[-1], "t"])
    scaled = proof.apply(times_an_entry, {"p": "t", "u": "gain", "v": "log(t) - log(w)"}, [merged, "t"])
    with proof.suppose("t == 0"):
        edge = proof.have("xlogy(t, t) - t * log(w) - t + w >= 0", "w")
    return proof.qed([scaled, proof.have("xlogy(t, t) - t * log(w) - t + w >= 0", [above, edge, "t"])])
