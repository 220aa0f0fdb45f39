"""Grids and tilings, and what is lost by treating a cell as a state."""

from fractions import Fraction
from itertools import product

import numpy as np

import verify
from verify import Proof, Result, claim
from verify.features import AdaptiveTileCoding, Grid, TileCoding, check_binning, fit, rank, represents

CYCLE = [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
NINE_CELLS = list(product([0.5, 1.5, 2.5], repeat=2))
TWO_TILINGS = TileCoding([0, 0], [3, 3], tiles=2, tilings=2, displacement=1)
TILINGS = {
    "flags": "all(x[k, t] * (1 - x[k, t]) == 0 for k in K for t in T)",
    "each tiling covers": "all(sum(x[k, t] for t in T) == 1 for k in K)",
}
LUMPED = {
    "moves": "all(sum(P[a, s, t] * B[t, c] for t in S) == sum(B[s, b] * Q[a, b, c] for b in C)"
    " for a in A for s in S for c in C)",
    "rewards": "all(R[s, a] == sum(B[s, b] * r[b, a] for b in C) for s in S for a in A)",
}


def produced_by(result: Result, name: str, code: object) -> Result:
    return result.annotated(notes=[f"The array {name} is what {code} gives."])


@claim("features.grid", expect="certified")
def rounding() -> Result:
    """A grid of unit cells around the integers sends both (3.1, 2.4) and (2.9, 1.8) to (3, 2)."""
    grid, states = Grid.uniform([-0.5, -0.5], [4.5, 4.5], 5), [[3.1, 2.4], [2.9, 1.8]]
    statement = "all(center[p, k] == goal[k] and abs(s[p, k] - goal[k]) <= 1/2 for p in P for k in K)"
    at = {"s": states, "center": grid.center(states), "goal": [3, 2]}
    return produced_by(verify.confirm(statement, at=at), "center", grid)


@claim("features.grid.error")
def rounding_error() -> Result:
    """The middle of a cell is within half its width of every state in it, on each axis."""
    return verify.prove(
        "all(abs(s[k] - (low[k] + high[k]) / 2) <= (high[k] - low[k]) / 2 for k in K)",
        "all(low[k] <= s[k] < high[k] for k in K)",
    )


@claim("features.grid.partition")
def breakpoints_partition() -> Result:
    """Whatever the rising breakpoints e, a point between the first and the nth lies in exactly one cell."""
    given = {
        "rising": "all(e[k] < e[k + 1] for k in Nat)",
        "inside": "all(implies(e[k] <= s < e[k + 1], x[k] == 1) for k in Nat)",
        "outside": "all(implies(s < e[k] or s >= e[k + 1], x[k] == 0) for k in Nat)",
        "from the first": "e[0] <= s",
    }
    ones = "sum(x[k] for k in range(n))"
    statement = f"all(implies(s < e[n], {ones} == 1) for n in Nat)"
    proof = Proof(statement, given)
    before = proof.induct(f"all(implies(s >= e[n], {ones} == 0) for n in Nat)", ["rising", "outside"])
    return proof.qed(proof.induct(statement, [before, "inside", "outside", "from the first"]))


@claim("features.grid.product")
def axes_multiply() -> Result:
    """Crossing two partitions gives a partition, and multiplies their numbers of cells."""
    return verify.prove(
        "sum(x[i] * y[j] for i in I for j in J) == 1 and sum(1 for i in I for j in J) == len(I) * len(J)",
        ["sum(x[i] for i in I) == 1", "sum(y[j] for j in J) == 1"],
    )


@claim("features.grid.cells", expect="certified")
def cells_grow_exponentially() -> Result:
    """Three bins on 1, 2, 3 and 4 axes give 3, 9, 27 and 81 independent features."""
    return verify.every(
        rank(Grid.uniform([0] * axes, [3] * axes, 3), list(product(range(3), repeat=axes)))
        for axes in range(1, 5)
    )


@claim("features.aggregation-markov")
def lumped_states_are_an_mdp() -> Result:
    """Let B[s, b] be 1 if state s is in bin b. If a bin's states share their rewards and their chances of
    each next bin, then any belief m that the past may leave matters only through the mass that it gives
    each bin."""
    return verify.prove(
        "all(sum(m[s] * P[a, s, t] * B[t, c] for s in S for t in S) == sum(mass[b] * Q[a, b, c] for b in C)"
        " for a in A for c in C)"
        " and all(sum(m[s] * R[s, a] for s in S) == sum(mass[b] * r[b, a] for b in C) for a in A)",
        LUMPED,
        let={"mass[b]": "sum(m[s] * B[s, b] for s in S)"},
    )


@claim("features.aggregation-markov.example", expect="certified")
def mirror_images_may_share_a_bin() -> Result:
    """A fair walk between two ends that pays 1 a step is Markov in its distance from the nearer end."""
    P = (np.eye(5, k=1) + np.eye(5, k=-1)) / 2
    P[[0, 4]] = np.eye(5)[[0, 4]]
    return check_binning(verify.MDP(P, [0, 1, 1, 1, 0], 1), [0, 1, 2, 1, 0])


@claim("features.aggregation-markov.any-bins", expect="refuted", corrected_by="features.aggregation-markov")
def a_binned_cycle_remembers() -> Result:
    """Put states 0 and 1 of a 3-cycle in bin A. The walk leaves A on its second visit in a row and never on
    its first, so the next bin depends on the past."""
    return check_binning(verify.MDP(CYCLE, [0, 0, 0], "9/10"), "AAB", start=2)


@claim("features.continuous-max")
def two_actions_take_one_comparison() -> Result:
    """Continuous states rule out a table, but not the maximum: at any features x, one comparison finds it."""
    comparison = "implies(q0 >= q1, max(q0, q1) == q0) and implies(q0 <= q1, max(q0, q1) == q1)"
    proof = Proof(
        comparison, let={"q0": "sum(x[i] * w0[i] for i in I)", "q1": "sum(x[i] * w1[i] for i in I)"}
    )
    return proof.qed(proof.apply(verify.prove(comparison), {"q0": "q0", "q1": "q1"}))


@claim("features.continuous-max.actions")
def continuous_actions_defeat_any_list() -> Result:
    """It is continuous actions that block the maximum. Whichever actions are tried, the value -(a - best)^2
    peaks above them all unless the best is among them."""
    return verify.prove("max(-(a[k] - best)**2 for k in K) < 0", "all(a[k] != best for k in K)")


@claim("features.tile-active")
def one_tile_a_tiling() -> Result:
    """If each tiling has exactly one active tile, the number of ones, and the squared length, is the
    number of tilings."""
    total = "sum({} for k in K for t in T) == len(K)"
    return verify.prove(f"{total.format('x[k, t]')} and {total.format('x[k, t]**2')}", TILINGS)


@claim("features.tile-active.one-step")
def one_step_fits_the_target() -> Result:
    """With n tilings, one update of step 1/n takes the value exactly to its target."""
    error = "target - sum(w[k, t] * x[k, t] for k in K for t in T)"
    proof = Proof(
        "sum((w[k, t] + error * x[k, t] / len(K)) * x[k, t] for k in K for t in T) == target",
        TILINGS,
        let={"error": error},
    )
    return proof.qed(proof.apply(one_tile_a_tiling))


@claim("features.tile-active.coder", expect="certified")
def the_coder_has_n_ones() -> Result:
    """In every cell of the plane that 1 to 4 tilings of 2 x 2 tiles make, the vector has exactly that
    many ones."""

    def check(n: int) -> Result:
        coder = TileCoding([0, 0], [n + 1, n + 1], tiles=2, tilings=n)
        statement = (
            "all(x[s, i] == 0 or x[s, i] == 1 for s in S for i in I)"
            f" and all(sum(x[s, i] for i in I) == {n} for s in S)"
        )
        return verify.confirm(statement, at={"x": coder(list(np.ndindex(n + 1, n + 1)))})

    return produced_by(verify.every(map(check, range(1, 5))), "x", "TileCoding")


@claim("features.tile-resolution", expect="certified")
def shared_tiles_fall_with_distance() -> Result:
    """With n tilings of width 1 on a line, cells are 1/n wide, and each cell of distance between two points
    costs them one of their n shared tiles. This checks both ends of each cell for 1 to 5 tilings."""

    def check(n: int) -> Result:
        coder = TileCoding(0, Fraction(2 * n + 1, n), tiles=3, tilings=n)
        cells = [cell for cell in range(2 * n + 1) for _ in range(2)]
        points = [
            Fraction(1000 * cell + offset, 1000 * n) for cell in range(2 * n + 1) for offset in (0, 999)
        ]
        return verify.confirm(
            f"all(sum(x[s, i] * x[t, i] for i in I) == max(0, {n} - abs(cell[s] - cell[t]))"
            " for s in S for t in S)",
            f"all(cell[s] / {n} <= point[s] < (cell[s] + 1) / {n} for s in S)",
            at={"x": coder(points), "cell": cells, "point": points},
        )

    return produced_by(verify.every(map(check, range(1, 6))), "x", "TileCoding")


@claim("features.tile-resolution.plane", expect="certified")
def telling_cells_apart() -> Result:
    """Two diagonally shifted tilings of width 2 tell all nine cells of a 3 x 3 grid apart, but have rank
    7."""
    return rank(TWO_TILINGS, NINE_CELLS)


@claim(
    "features.tile-resolution.spans-cells", expect="refuted", corrected_by="features.tile-resolution.plane"
)
def tilings_are_no_fine_grid() -> Result:
    """In the plane, tilings that tell all their cells apart can still represent less than a grid of them."""
    return represents(TWO_TILINGS, Grid.uniform([0, 0], [3, 3], 3), NINE_CELLS)


@claim("features.adaptive-split")
def splitting_keeps_the_values() -> Result:
    """A tile is the sum of its halves, so giving both its weight u changes no value."""
    rest = "sum(X[s, i] * w[i] for i in I)"
    return verify.prove(
        f"all({rest} + u * left[s] + u * right[s] == {rest} + u * tile[s] for s in S)",
        "all(tile[s] == left[s] + right[s] for s in S)",
    )


@claim("features.adaptive-split.best-fit")
def splitting_cannot_hurt() -> Result:
    """After the split, the best fit f has its residual orthogonal to every feature. It is then at least
    as good as any fit g from before the split."""
    fits = {
        "f[s]": "sum(X[s, i] * best[i] for i in I) + a * left[s] + b * right[s]",
        "g[s]": "sum(X[s, i] * w[i] for i in I) + u * (left[s] + right[s])",
    }
    given = {
        "weighting": "all(d[s] >= 0 for s in S)",
        "others": "all(sum(d[s] * (v[s] - f[s]) * X[s, i] for s in S) == 0 for i in I)",
        "left half": "sum(d[s] * (v[s] - f[s]) * left[s] for s in S) == 0",
        "right half": "sum(d[s] * (v[s] - f[s]) * right[s] for s in S) == 0",
    }
    proof = Proof(
        "sum(d[s] * (v[s] - f[s])**2 for s in S) <= sum(d[s] * (v[s] - g[s])**2 for s in S)", given, let=fits
    )
    orthogonal = proof.have("sum(d[s] * (v[s] - f[s]) * (f[s] - g[s]) for s in S) == 0")
    return proof.qed([orthogonal, proof.have("sum(d[s] * (f[s] - g[s])**2 for s in S) >= 0", "weighting")])


@claim("features.adaptive-split.example", expect="certified")
def splitting_a_step() -> Result:
    """For the values 0, 0, 1, 3, each of two splits lowers the least error: from 3/2 to 1/2 to 0."""
    states, values, coder = [0, 1, 2, 3], [0, 0, 1, 3], AdaptiveTileCoding(0, 4)
    return verify.every(fit(coder.refine(states, values, splits), values, states) for splits in range(3))
