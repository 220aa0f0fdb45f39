"""Grids and tilings, and what is lost by treating a cell as a state."""

from fractions import Fraction
from itertools import product

import numpy as np

import verify
from proofs.findings import finding
from verify import Proof, Result, claim
from verify.features import AdaptiveTileCoding, Grid, TileCoding, check_binning, fit, rank, represents

CYCLE = [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
NINE_CELLS = list(product([0.5, 1.5, 2.5], repeat=2))
TWO_TILINGS = TileCoding([0, 0], [3, 3], tiles=2, tilings=2, displacement=1)
# In each tiling k, the state lies in tile[k].
TILINGS = {"tiles": "tile in Map(K, T)"}
ACTIVE = {"x[k, t in T]": "1 if t == tile[k] else 0"}

# The features X stay, and one more tile is split into its left and its right half.
HALVES = {"features": "X in Real(S, I)", "halves": "left, right in Real(S)"}
SPLIT = {"before(w, u)": "X @ w + u*(left + right)", "after(w, a, b)": "X @ w + a*left + b*right"}


def produced_by(result: Result, name: str, code: object) -> Result:
    return result.annotated(notes=[f"The array {name} is what {code} gives."])


@claim("features.grid", title="A grid sends two nearby states to one cell", expect="certified")
def rounding() -> Result:
    """A grid of unit cells around the integers sends both (3.1, 2.4) and (2.9, 1.8) to (3, 2)."""
    grid, states = Grid.uniform([-0.5, -0.5], [4.5, 4.5], 5), [[3.1, 2.4], [2.9, 1.8]]
    at = {"s": states, "center": grid.center(states), "goal": [3, 2]}
    return produced_by(
        verify.confirm(
            "center == goal and abs(s - goal) <= 1/2", ["s, center in Real(P, K)", "goal in Real(K)"], at=at
        ),
        "center",
        grid,
    )


@claim("features.grid.error")
def rounding_error() -> Result:
    """The middle of a cell is within half its width of every state in it, on each axis."""
    return verify.prove(
        "abs(s - (low + high)/2) <= (high - low)/2", ["s, low, high in Real(K)", "low <= s < high"]
    )


@claim("features.grid.partition")
def breakpoints_partition() -> Result:
    """Whatever the rising breakpoints e, a point between the first and the nth lies in exactly one cell."""
    given = {"rising": "all(e[k] <= e[k + 1] for k in Nat)", "from the first": "e[0] <= s"}
    cells = {"cells[n]": "sum(1 for k in range(n) if e[k] <= s < e[k + 1])"}
    proof = Proof("all(cells[n] == 1 for n in Nat if s < e[n])", given, let=cells)
    joined = verify.prove("(1 if s < p else 0) + (1 if p <= s < q else 0) == (1 if s < q else 0)", "p <= q")
    with proof.fix("n in Nat"):
        more = proof.have("cells[n + 1] == cells[n] + (1 if e[n] <= s < e[n + 1] else 0)", [], unfold="cells")
        joins = proof.apply(joined, {"p": "e[n]", "q": "e[n + 1]"}, "rising")
        with proof.suppose("cells[n] == (1 if s < e[n] else 0)"):
            step = proof.have("cells[n + 1] == (1 if s < e[n + 1] else 0)", [more, joins], unfold=[])
    start = proof.have("cells[0] == (1 if s < e[0] else 0)", "from the first", unfold="cells")
    return proof.qed(proof.induct("all(cells[n] == (1 if s < e[n] else 0) for n in Nat)", [start, step]))


@claim("features.grid.product")
def axes_multiply() -> Result:
    """Crossing two partitions gives a partition, and multiplies their numbers of cells."""
    return verify.prove(
        "sum(outer(x, y)) == 1 and len(I*J) == len(I)*len(J)", ["x in Simplex(I)", "y in Simplex(J)"]
    )


@claim("features.grid.cells", expect="certified")
def cells_triple_with_each_of_four_axes() -> Result:
    """Three bins on 1, 2, 3 and 4 axes give 3, 9, 27 and 81 independent features."""
    ranks = {
        d: rank(Grid.uniform([0] * d, [3] * d, 3), list(product(range(3), repeat=d))) for d in range(1, 5)
    }
    return verify.every(finding(found, f"rank == 3**{axes}") for axes, found in ranks.items())


@claim(
    "features.aggregation-markov", title="State aggregation gives an MDP if each bin's states behave alike"
)
def lumped_states_are_an_mdp() -> Result:
    """Let the states of each bin share their rewards r and their chances Q of each next bin. Then any belief
    m that the past may leave matters only through the mass that it gives each bin."""
    given = [
        "bin in Map(S, B)",
        "P in Simplex(A, S, S) and Q in Real(A, B, B)",
        "R in Real(A, S) and r in Real(A, B)",
        "all(binned(P[a, s]) == Q[a, bin[s]] and R[a, s] == r[a, bin[s]] for a in A for s in S)",
        "m in Simplex(S)",
    ]
    return verify.prove(
        "all(binned(m @ P[a]) == binned(m) @ Q[a] and m @ R[a] == binned(m) @ r[a] for a in A)",
        given,
        let={"binned(m)[b in B]": "sum(m[s] for s in S if bin[s] == b)"},
    )


@claim("features.aggregation-markov.example", expect="certified")
def mirror_images_may_share_a_bin() -> Result:
    """A fair walk between two ends that pays 1 a step is Markov in its distance from the nearer end."""
    P = (np.eye(5, k=1) + np.eye(5, k=-1)) / 2
    P[[0, 4]] = np.eye(5)[[0, 4]]
    return check_binning(verify.MDP(P, [0, 1, 1, 1, 0], 1), [0, 1, 2, 1, 0])


@claim(
    "features.aggregation-markov.any-bins",
    title="A binned Markov chain is always Markov",
    expect="refuted",
    corrected_by="features.aggregation-markov",
)
def a_binned_cycle_remembers() -> Result:
    """Put states 0 and 1 of a 3-cycle in bin A. The walk leaves A on its second visit in a row and never on
    its first, so the next bin depends on the past."""
    return check_binning(verify.MDP(CYCLE, [0, 0, 0], "9/10"), "AAB", start=2)


@claim("features.continuous-max", title="With two actions, the maximum takes one comparison at any state")
def two_actions_take_one_comparison() -> Result:
    """Continuous states rule out a table, but not the maximum: at any features x, one comparison finds it."""
    return verify.prove("max(x @ u, x @ w) == (x @ u if x @ u >= x @ w else x @ w)", "x, u, w in Real(I)")


@claim("features.continuous-max.actions")
def continuous_actions_defeat_any_list() -> Result:
    """It is continuous actions that block the maximum. Whichever actions are tried, the value -(a - best)**2
    peaks above them all unless the best is among them."""
    return verify.prove("max(-(a[k] - best)**2 for k in K) < 0", "all(a[k] != best for k in K)")


@claim("features.tile-active", title="Tile coding has one active tile in each tiling")
def one_tile_a_tiling() -> Result:
    """Each tiling has one active tile. So the features are 0 or 1, and their sum and their squared length are
    the number of tilings."""
    return verify.prove("x*(1 - x) == 0 and sum(x) == len(K) and sum(x**2) == len(K)", TILINGS, let=ACTIVE)


@claim("features.tile-active.one-step")
def one_step_fits_the_target() -> Result:
    """With n tilings, one update of step 1/n takes the value exactly to its target."""
    terms = ACTIVE | {"value(w)": "sum(w*x)", "error": "target - value(w)"}
    return verify.prove(
        "value(w + error*x/len(K)) == target", TILINGS | {"weights": "w in Real(K, T)"}, let=terms
    )


@claim("features.tile-active.coder", expect="certified")
def the_coder_has_n_ones() -> Result:
    """In every cell of the plane that 1 to 4 tilings of 2 x 2 tiles make, the vector has exactly that
    many ones."""

    def check(n: int) -> Result:
        coder = TileCoding([0, 0], [n + 1, n + 1], tiles=2, tilings=n)
        at = {"x": coder(list(np.ndindex(n + 1, n + 1))), "n": n}
        return verify.confirm("x*(1 - x) == 0 and sum(x, axis=1) == n", "x in Real(S, I)", at=at)

    return produced_by(verify.every(map(check, range(1, 5))), "x", "TileCoding")


@claim(
    "features.tile-resolution",
    title="On a line, shared tiles fall with distance, for 1 to 5 tilings",
    expect="certified",
)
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
            "x @ x.T == max(0, n - abs(cell[:, None] - cell))",
            ["x in Real(S, I)", "cell, point in Real(S)", "cell/n <= point < (cell + 1)/n"],
            at={"x": coder(points), "cell": cells, "point": points, "n": n},
        )

    return produced_by(verify.every(map(check, range(1, 6))), "x", "TileCoding")


@claim("features.tile-resolution.plane", expect="certified")
def telling_cells_apart() -> Result:
    """Two diagonally shifted tilings of width 2 tell all nine cells of a 3 x 3 grid apart, but have rank
    7."""
    return finding(rank(TWO_TILINGS, NINE_CELLS), "distinct_rows == 9 and rank == 7")


@claim(
    "features.tile-resolution.spans-cells",
    title="Tilings that tell their cells apart represent every function of them",
    expect="refuted",
    corrected_by="features.tile-resolution.plane",
)
def tilings_are_no_fine_grid() -> Result:
    """In the plane, tilings that tell all their cells apart can still represent less than a grid of them."""
    return represents(TWO_TILINGS, Grid.uniform([0, 0], [3, 3], 3), NINE_CELLS)


@claim("features.adaptive-split", title="Adaptive tile coding: splitting a tile keeps the values")
def splitting_keeps_the_values() -> Result:
    """A tile is the sum of its halves, so giving both its weight u changes no value."""
    return verify.prove("after(w, u, u) == before(w, u)", HALVES | {"weights": "w in Real(I)"}, let=SPLIT)


@claim("features.adaptive-split.best-fit")
def splitting_cannot_hurt() -> Result:
    """Whatever weights there were before the split, the best ones included, some weights after it have no
    greater error."""
    goal = "any(loss(after(z, a, b)) <= loss(before(w, u)) for z in Real(I) for a in Real for b in Real)"
    given = HALVES | {"values": "d, v in Real(S)", "weights": "w in Real(I)"}
    proof = Proof(goal, given, let=SPLIT | {"loss(y)": "d @ (v - y)**2"})
    return proof.qed(proof.witness(goal, {"z": "w", "a": "u", "b": "u"}))


@claim("features.adaptive-split.example", expect="certified")
def splitting_a_step() -> Result:
    """For the values 0, 0, 1, 3, each of two splits lowers the least error: from 3/2 to 1/2 to 0."""
    states, values, coder = [0, 1, 2, 3], [0, 0, 1, 3], AdaptiveTileCoding(0, 4)
    return verify.every(
        finding(fit(coder.refine(states, values, splits), values, states), error)
        for splits, error in enumerate(["error == 3/2", "error == 1/2", "error == 0"])
    )
