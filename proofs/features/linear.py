"""Linear values: their gradient, their step size, their best fit, and what one nonlinear unit adds."""

from functools import cache
from itertools import combinations

import verify
from verify import Proof, Result, claim
from verify.features import Grid, fit, represents

ERROR = {"error": "target - sum(w[i] * x[i] for i in I)"}
UPDATE = ERROR | {
    "after": "target - sum((w[i] + alpha * error * x[i]) * x[i] for i in I)",
    "length2": "sum(x[i]**2 for i in I)",
}
WEIGHTING = {"weighting": "all(d[s] >= 0 for s in S)"}
CORNERS, XOR = [(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0]


def value(weights: str) -> str:
    return f"sum(X[s, i] * ({weights}) for i in I)"


def loss(weights: str) -> str:
    return f"sum(d[s] * (v[s] - {value(weights)})**2 for s in S)"


def normal(weights: str) -> str:
    """X^T D X w = X^T D v."""
    return f"all(sum(d[s] * X[s, j] * (v[s] - {value(weights)}) for s in S) == 0 for j in I)"


def singular_along(direction: str) -> str:
    """X^T D X h = 0."""
    return f"all(sum(d[s] * X[s, j] * {value(direction)} for s in S) == 0 for j in I)"


@cache
def squares_vanish() -> Result:
    """If a positively weighted sum of squares is 0, so is each term."""
    given = {"positive": "all(d[s] > 0 for s in S)", "total": "sum(d[s] * e[s]**2 for s in S) == 0"}
    proof = Proof("all(e[s] == 0 for s in S)", given)
    terms = proof.have("all(d[s] * e[s]**2 >= 0 for s in S)")
    zeros = proof.have("all(d[t] * e[t]**2 <= 0 for t in S)", [terms, "total"])
    with proof.fix("t in S"), proof.suppose("e[t] != 0"):
        positive = proof.have("d[t] * e[t]**2 > 0", "positive")
    return proof.qed([zeros, positive])


@claim("features.linear-gradient")
def the_gradient_is_the_features() -> Result:
    """Moving the weights by h moves the value by x . h, so its gradient is x. It moves the squared error by
    -2 error x . h and a term of second order, so that gradient is -2 error x."""
    moved = "sum((w[i] + h[i]) * x[i] for i in I)"
    return verify.prove(
        f"{moved} - sum(w[i] * x[i] for i in I) == sum(x[i] * h[i] for i in I)"
        f" and (target - {moved})**2 - error**2"
        " == sum(-2 * error * x[i] * h[i] for i in I) + sum(x[i] * h[i] for i in I)**2",
        let=ERROR,
    )


@claim("features.linear-gradient.update")
def the_step_absorbs_the_two() -> Result:
    """A step of alpha / 2 down the gradient -2 error x of the squared error adds alpha * error * x to w."""
    statement = "all(w[i] - alpha / 2 * (-2 * error * x[i]) == w[i] + alpha * error * x[i] for i in I)"
    return verify.prove(statement, let=ERROR)


@claim("features.step-size.factor")
def an_update_scales_the_error() -> Result:
    """One update multiplies the error at its own state by 1 - alpha |x|^2."""
    return verify.prove("after == (1 - alpha * length2) * error", let=UPDATE)


@claim("features.step-size")
def when_an_update_helps() -> Result:
    """An update shrinks the error exactly when alpha |x|^2 lies strictly between 0 and 2."""
    shrinks = "iff(((1 - g) * e)**2 < e**2, 0 < g < 2)"
    scalar = Proof(shrinks, "e != 0")
    size = scalar.have("e**2 > 0")
    for case, relation in (("0 < g < 2", "<"), ("g <= 0", ">="), ("g >= 2", ">=")):
        with scalar.suppose(case):
            scalar.have(
                f"((1 - g) * e)**2 {relation} e**2", [size, scalar.have(f"(1 - g)**2 {relation} 1", [])]
            )
    statement = "iff(after**2 < error**2, 0 < alpha * length2 < 2)"
    proof = Proof(statement, "error != 0", let=UPDATE)
    scaled = proof.apply(scalar.qed(scalar.have(shrinks)), {"g": "alpha * length2", "e": "error"})
    return proof.qed(proof.have(statement, scaled))


@claim("features.step-size.any-step", expect="refuted", corrected_by="features.step-size")
def a_long_step_overshoots() -> Result:
    """A positive step is not enough: with x = 1 and alpha = 3, the error goes from 1 to -2."""
    at = {"x": [1], "w": [0], "target": 1, "alpha": 3}
    return verify.refute("after**2 <= error**2", "alpha > 0", let=UPDATE, at=at)


@claim("features.least-squares.convex")
def the_error_is_convex() -> Result:
    """Between two weight vectors, the weighted squared error lies below its chord."""
    statement = f"{loss('t * w[i] + (1 - t) * u[i]')} <= t * {loss('w[i]')} + (1 - t) * {loss('u[i]')}"
    proof = Proof(statement, WEIGHTING | {"between": "0 <= t <= 1"})
    gap = f"sum(d[s] * {value('w[i] - u[i]')}**2 for s in S)"
    return proof.qed(proof.apply(verify.prove("t * (1 - t) * g >= 0", ["0 <= t <= 1", "g >= 0"]), {"g": gap}))


@claim("features.least-squares")
def normal_equations_give_a_minimum() -> Result:
    """If w solves X^T D X w = X^T D v, no weights u do better: by Pythagoras they add the error |X(u -
    w)|^2."""
    proof = Proof(f"{loss('w[i]')} <= {loss('u[i]')}", WEIGHTING | {"normal": normal("w[i]")})
    gap = f"sum(d[s] * {value('u[i] - w[i]')}**2 for s in S)"
    pythagoras = proof.have(f"{loss('u[i]')} == {loss('w[i]')} + {gap}", "normal")
    return proof.qed([pythagoras, proof.have(f"{gap} >= 0", "weighting")])


@claim("features.least-squares.necessary")
def a_minimum_solves_the_normal_equations() -> Result:
    """If not even one short step along each feature lowers the error, the normal equations hold."""
    steps = {
        "slope[j]": f"sum(d[s] * X[s, j] * (v[s] - {value('w[i]')}) for s in S)",
        "curve[j]": "sum(d[s] * X[s, j]**2 for s in S)",
    }
    moved = loss("w[i] + delta(i, j) * h[j]")
    given = WEIGHTING | {
        "short step": "all(h[j] * (1 + curve[j]) == slope[j] for j in I)",
        "no better": f"all({loss('w[i]')} <= {moved} for j in I)",
    }
    scalar = verify.prove("g == 0", ["c >= 0", "k * (1 + c) == g", "2 * k * g <= k**2 * c"])
    proof = Proof(normal("w[i]"), given, let=steps)
    with proof.fix("j in I"):
        flat = proof.apply(scalar, {"g": "slope[j]", "c": "curve[j]", "k": "h[j]"})
    return proof.qed(flat)


@claim("features.least-squares.unique")
def ties_are_the_null_space() -> Result:
    """Given one solution w, w + h is another exactly when X^T D X h = 0. So the solution is unique
    exactly when that matrix is nonsingular."""
    solves, null = normal("w[i] + h[i]"), singular_along("h[i]")
    return verify.every(verify.prove(a, [normal("w[i]"), b]) for a, b in ((null, solves), (solves, null)))


@claim("features.least-squares.table")
def one_hot_features_are_a_table() -> Result:
    """With a feature for each state, the normal equations say that each weight is its state's value."""
    residual = "(v[s] - sum(delta(s, i) * w[i] for i in S))"
    given = {
        "positive": "all(d[s] > 0 for s in S)",
        "normal": f"all(sum(d[s] * delta(s, j) * {residual} for s in S) == 0 for j in S)",
    }
    proof = Proof("all(w[s] == v[s] for s in S)", given)
    with proof.fix("t in S"):
        cancelled = proof.apply(
            verify.prove("a == b", ["c > 0", "c * (b - a) == 0"]), {"a": "w[t]", "b": "v[t]", "c": "d[t]"}
        )
    return proof.qed(cancelled)


@claim("features.least-squares.bins")
def bin_weights_are_bin_means() -> Result:
    """If the features mark disjoint bins, each weight is the weighted mean of the values in its bin."""
    given = {
        "bins": "all(X[s, i] * X[s, j] == delta(i, j) * X[s, j] for s in S for i in I for j in I)",
        "normal": normal("w[i]"),
        "visited": "all(mass[j] > 0 for j in I)",
    }
    sums = {"mass[j]": "sum(d[s] * X[s, j] for s in S)", "total[j]": "sum(d[s] * X[s, j] * v[s] for s in S)"}
    proof = Proof("all(w[j] == total[j] / mass[j] for j in I)", given, let=sums)
    proof.have("all(w[j] * mass[j] == total[j] for j in I)", ["bins", "normal"])
    divide = verify.prove("a == b / c", ["c > 0", "a * c == b"])
    with proof.fix("k in I"):
        means = proof.apply(divide, {"a": "w[k]", "b": "total[k]", "c": "mass[k]"})
    return proof.qed(means)


@claim("features.least-squares.example", expect="certified")
def two_bin_means() -> Result:
    """The values 1, 3 and 5, 9 in two bins get the weights 2 and 7."""
    return fit(Grid([0, 2, 4]), [1, 3, 5, 9], range(4))


@claim("features.action-matrix")
def columns_are_block_features() -> Result:
    """A column of weights for each action is one linear model, whose features put x in the action's block."""
    return verify.prove(
        "all(sum(x[i] * W[i, a] for i in I) == sum(block[a, i, b] * W[i, b] for i in I for b in A)"
        " for a in A)",
        let={"block[a, i, b]": "delta(a, b) * x[i]"},
    )


@claim("features.action-matrix.independent")
def columns_learn_apart() -> Result:
    """An update for action a changes the value of no other action, at any features y."""
    return verify.prove(
        "all(sum(y[i] * (W[i, b] + alpha * error * delta(a, b) * x[i]) for i in I)"
        " == sum(y[i] * W[i, b] for i in I) for a in A for b in A if a != b)"
    )


@claim("features.linear-limit")
def no_error_means_in_the_span() -> Result:
    """Weights leave no error exactly when they write v as a combination of the features."""
    positive, no_error = "all(d[s] > 0 for s in S)", f"{loss('w[i]')} == 0"
    combination = f"all(v[s] == {value('w[i]')} for s in S)"
    proof = Proof(combination, [positive, no_error])
    zeros = proof.apply(squares_vanish(), {"e[s]": f"v[s] - {value('w[i]')}"})
    return verify.every([proof.qed(zeros), verify.prove(no_error, combination)])


@claim("features.linear-limit.in-weights")
def any_features_are_linear_in_the_weights() -> Result:
    """However the features X depend on the state, the values are linear in the weights."""
    mixed = value("a * w[i] + b * u[i]")
    return verify.prove(f"all({mixed} == a * {value('w[i]')} + b * {value('u[i]')} for s in S)")


@claim("features.linear-limit.parabola", expect="certified")
def a_line_misses_a_parabola() -> Result:
    """For s^2 on -1, 0 and 1, the features (1, s) leave a mean squared error of 2/9. Adding s^2 leaves
    none."""
    states = (-1, 0, 1)
    return verify.every(
        fit([[s**k for k in range(powers)] for s in states], [s**2 for s in states]) for powers in (2, 3)
    )


@claim("features.activation")
def the_chain_rule() -> Result:
    """Let f have the given slope at w . x, up to a remainder of second order. Then f(w . x) has the gradient
    slope * x in the weights, up to a remainder of second order in their change h."""
    inputs = {"z": "sum(w[i] * x[i] for i in I)", "z_moved": "sum((w[i] + h[i]) * x[i] for i in I)"}
    lengths = "sum(x[i]**2 for i in I) * sum(h[i]**2 for i in I)"
    proof = Proof(
        f"abs(f_moved - f - sum(slope * x[i] * h[i] for i in I)) <= c * {lengths}",
        ["c >= 0", "abs(f_moved - f - slope * (z_moved - z)) <= c * (z_moved - z)**2"],
        let=inputs,
    )
    proof.have("sum((x[i] * h[j] - x[j] * h[i])**2 for i in I for j in I) >= 0", [])
    proof.have(f"c * (z_moved - z)**2 <= c * {lengths}")
    return proof.qed()


@claim("features.activation.nonlinear", expect="certified")
def a_unit_is_not_additive() -> Result:
    """A rectified unit is not linear in its features: at 1 and -1 its outputs do not add up to that at 0."""
    return verify.confirm(
        "max(0, w * (x + y)) != max(0, w * x) + max(0, w * y)", at={"w": 1, "x": 1, "y": -1}
    )


@claim("features.activation.xor")
def one_monotone_unit_misses_xor() -> Result:
    """The inputs to a unit obey z00 + z11 = z01 + z10, so both middle ones cannot lie on one side of both
    outer ones. Whether f rises (sign 1) or falls (sign -1), its outputs are not XOR."""
    names = [f"{a}{b}" for a, b in CORNERS]
    inputs = {f"z{a}{b}": f"bias + {a} * w[0] + {b} * w[1]" for a, b in CORNERS}
    monotone = [
        f"implies(sign * z{p} <= sign * z{q}, f{p} <= f{q})"
        for pair in combinations(names, 2)
        for p, q in (pair, pair[::-1])
    ]
    return verify.prove("not (f00 == 0 and f01 == 1 and f10 == 1 and f11 == 0)", monotone, let=inputs)


@claim("features.activation.fits-xor", expect="refuted", corrected_by="features.activation.cures")
def an_activation_is_no_cure() -> Result:
    """An invertible activation fits XOR only if its input takes one value on the middle corners and
    another on the outer ones. With a bias among the features, that asks the input itself to represent
    XOR."""
    return represents([[1, a, b] for a, b in CORNERS], XOR)


@claim("features.activation.cures", expect="certified")
def three_ways_to_fit_xor() -> Result:
    """A product feature fits XOR. So does a hidden layer of two rectifiers, and one unit that is not
    monotone."""
    at = {"a": [a for a, _ in CORNERS], "b": [b for _, b in CORNERS], "xor": XOR}
    hidden = "all(max(0, a[s] - b[s]) + max(0, b[s] - a[s]) == xor[s] for s in S)"
    return verify.every(
        [
            represents([[1, a, b, a * b] for a, b in CORNERS], XOR),
            verify.confirm(hidden, at=at),
            verify.confirm("all((a[s] - b[s])**2 == xor[s] for s in S)", at=at),
        ]
    )


@claim("features.activation.convex", expect="refuted", corrected_by="features.least-squares.convex")
def an_activation_loses_convexity() -> Result:
    """The error (1 - max(0, w))^2 of a rectifier is 1, 1 and 0 at w = -1, 0 and 1, which is above its
    chord."""
    statement = "(1 - max(0, (u + w) / 2))**2 <= ((1 - max(0, u))**2 + (1 - max(0, w))**2) / 2"
    return verify.refute(statement, at={"u": -1, "w": 1})
