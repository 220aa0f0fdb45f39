"""The set of plans, and what its cheapest members look like."""

import itertools

import numpy as np

import verify
from proofs.transport.notation import (
    HALVES,
    SWAP_COST,
    cost,
    coupling,
    is_coupling,
    optimal,
    prove_each,
    solved,
)
from verify import Proof, Result, Transport, claim

WEIGHTS = {"a nonnegative": "all(a[i] >= 0 for i in I)", "b nonnegative": "all(b[j] >= 0 for j in J)"}
SPREAD = {"P[i, j]": "a[i] * b[j] / sum(a[k] for k in I)"}
SOME_MASS = {"some mass": "sum(a[i] for i in I) > 0"}
SPARSE = "sum(quotient(P[i, j], P[i, j]) for i in I for j in I) <= 2 * len(I) - 1"
EXAMPLE: dict[str, list] = {"a": [5, 3, 4], "b": [2, 6, 4], "M": [[4, 1, 3], [2, 5, 1], [3, 2, 6]]}


def example() -> Transport:
    return Transport(EXAMPLE["a"], EXAMPLE["b"], EXAMPLE["M"])


@claim("transport.feasible.only-if")
def plans_need_equal_mass() -> Result:
    """Adding a plan's entries by rows gives the mass of a, and by columns the mass of b."""
    return verify.prove("sum(a[i] for i in I) == sum(b[j] for j in J)", coupling("P", "a", "b"))


@claim("transport.feasible")
def equal_mass_gives_a_plan() -> Result:
    """If the masses agree, spread each source over the targets in proportion to their weights.
    For probability vectors this plan is the product of a and b."""
    given = WEIGHTS | SOME_MASS | {"equal mass": "sum(a[i] for i in I) == sum(b[j] for j in J)"}
    proof = Proof(is_coupling("P", "a", "b"), given, let=SPREAD)
    signs, rows, columns = coupling("P", "a", "b").values()
    whole = proof.have("sum(b[j] for j in J) / sum(a[i] for i in I) == 1", ["some mass", "equal mass"])
    steps = [
        proof.have(signs, [*WEIGHTS, "some mass"]),
        proof.have(rows, whole),
        proof.have(columns, "some mass"),
    ]
    return proof.qed(steps)


@claim("transport.feasible.any-masses", expect="refuted", corrected_by="transport.feasible")
def unequal_mass() -> Result:
    """The proportional plan works whenever any plan does. With masses 1 and 2 it fails, so none exists."""
    return verify.refute(is_coupling("P", "a", "b"), WEIGHTS | SOME_MASS, let=SPREAD, at={"a": [1], "b": [2]})


@claim("transport.nonnegative")
def positive_plans_have_no_minimum() -> Result:
    """Entries must be allowed to be 0. With two points of mass 1/2 and a price of 1 for changing place, every
    positive plan P is beaten by the positive plan Q that moves half as much."""

    def positive_plan(entry: str) -> list[str]:
        p = [[entry.format(i, j) for j in "01"] for i in "01"]
        sums = [f"{x} + {y} == 1/2" for x, y in (*p, *zip(*p, strict=True))]
        return [*(f"{x} > 0" for x in itertools.chain(*p)), *sums]

    halved = {
        "Q00": "P[0, 0] + P[0, 1]/2",
        "Q01": "P[0, 1]/2",
        "Q10": "P[1, 0]/2",
        "Q11": "P[1, 1] + P[1, 0]/2",
    }
    statement = " and ".join([*positive_plan("Q{}{}"), "Q01 + Q10 < P[0, 1] + P[1, 0]"])
    return verify.prove(statement, positive_plan("P[{}, {}]"), let=halved)


@claim("transport.nonnegative.attained", expect="certified")
def zeros_attain_the_minimum() -> Result:
    """Once zeros are allowed, the plan that moves nothing is optimal."""
    return Transport(HALVES, HALVES, SWAP_COST).check([["1/2", 0], [0, "1/2"]], rtol=0)


@claim("transport.lp-attained.bounded")
def plans_are_bounded() -> Result:
    """No entry exceeds its source's weight, so the polytope of plans is bounded."""
    return verify.prove("all(0 <= P[i, j] <= a[i] for i in I for j in J)", coupling("P", "a", "b"))


@claim("transport.lp-attained.dantzig", expect="certified")
def dantzigs_canneries() -> Result:
    """Dantzig's shipments from two canneries to three markets, with a free column for the spare cases.
    The primal LP and the dual LP both attain 153.675."""
    freight = [["0.225", "0.153", "0.162", 0], ["0.225", "0.162", "0.126", 0]]
    return Transport([350, 600], [325, 300, 275, 50], freight).solve()


@claim("transport.lp-attained", expect="conditional")
def a_minimizer_exists() -> Result:
    """The plans form a nonempty, closed and bounded set, and the cost is continuous on it."""
    return verify.cite(
        "Every finite transport problem with equal positive masses and finite costs has an optimal plan.",
        "the extreme value theorem",
        using=[equal_mass_gives_a_plan(), plans_are_bounded()],
    )


@claim("transport.lp-attained.not-every-lp")
def an_unbounded_lp() -> Result:
    """Other LPs need not have a minimizer: in "minimize -x over x >= 0", x + 1 always does better than x."""
    return verify.prove("x + 1 >= 0 and -(x + 1) < -x", ["x >= 0"])


@claim("transport.cyclical-monotone.terms")
def no_term_is_left() -> Result:
    """Nonnegative terms whose sum is at most 0 are all 0."""
    given = ["all(x[i, j] >= 0 for i in I for j in J)", "sum(x[i, j] for i in I for j in J) <= 0"]
    return verify.prove("all(x[i, j] == 0 for i in I for j in J)", given)


@claim("transport.cyclical-monotone")
def no_reassignment_helps() -> Result:
    """Let R be a part of the plan P, and let S put that mass back with the same row and column sums, as any
    cyclic reassignment of a small enough amount does. The result Q is a plan too. So if P is optimal, and
    hence no dearer than Q, then S costs at least as much as R."""
    given = coupling("P", "a", "b") | coupling("R", "x", "y") | coupling("S", "x", "y")
    given["part"] = "all(R[i, j] <= P[i, j] for i in I for j in J)"
    parts = [
        *coupling("Q", "a", "b").values(),
        f"implies({cost('P')} <= {cost('Q')}, {cost('R')} <= {cost('S')})",
    ]
    return prove_each(parts, given, {"Q[i, j]": "P[i, j] - R[i, j] + S[i, j]"})


@claim("transport.cyclical-monotone.example", expect="certified")
def no_cycle_helps_here() -> Result:
    """Take any two or three pairs that this optimal plan uses, and pass their targets around. No such cycle
    is cheaper."""
    used = "P[i, j] > 0 and P[k, l] > 0"
    pairs = "for i in I for j in J for k in I for l in J"
    swaps = f"all(M[i, j] + M[k, l] <= M[i, l] + M[k, j] {pairs} if {used})"
    turns = (
        "all(M[i, j] + M[k, l] + M[m, n] <= M[i, l] + M[k, n] + M[m, j]"
        f" {pairs} for m in I for n in J if {used} and P[m, n] > 0)"
    )
    return verify.confirm(f"{swaps} and {turns}", optimal("P", "a", "b"), at=EXAMPLE | solved("P", example()))


@claim("transport.vertex.example", expect="certified")
def an_optimal_vertex() -> Result:
    """The simplex method ends at an optimal plan with at most 2d - 1 nonzero entries; quotient(p, p) counts
    them."""
    point = EXAMPLE | solved("P", example())
    return verify.confirm(SPARSE, optimal("P", "a", "b", sets="II"), at=point)


@claim("transport.vertex.midpoint")
def a_cycle_makes_a_midpoint() -> Result:
    """If D moves mass around a cycle within a plan's support, the plan is the midpoint of the plans P + D and
    P - D, and one of them is no dearer. So a vertex's support has no cycle."""
    given = coupling("P", "a", "b") | {
        "D rows": "all(sum(D[i, j] for j in J) == 0 for i in I)",
        "D columns": "all(sum(D[i, j] for i in I) == 0 for j in J)",
        "D small": "all(-P[i, j] <= D[i, j] <= P[i, j] for i in I for j in J)",
    }
    plans = coupling("Q", "a", "b") | coupling("R", "a", "b")
    ends = {"Q[i, j]": "P[i, j] + D[i, j]", "R[i, j]": "P[i, j] - D[i, j]"}
    return prove_each([*plans.values(), f"min({cost('Q')}, {cost('R')}) <= {cost('P')}"], given, ends)


@claim("transport.vertex.supports", expect="certified")
def six_entries_hold_a_cycle() -> Result:
    """Each of the 84 ways to use six entries of a 3 x 3 plan leaves room for a cycle D, which changes no row
    or column sum. So a vertex uses at most five."""
    cells = list(itertools.product(range(3), repeat=2))
    turns = itertools.permutations(np.eye(3, dtype=int))
    cycles = [np.subtract(first, second) for first, second in itertools.combinations(turns, 2)]
    supports = [
        [[int((i, j) in six) for j in range(3)] for i in range(3)] for six in itertools.combinations(cells, 6)
    ]
    inside = [next(cycle for cycle in cycles if (abs(cycle) <= used).all()) for used in supports]
    entries = "for i in I for j in J"
    return verify.confirm(
        f"all(all(abs(D[k, i, j]) <= used[k, i, j] {entries}) and any(D[k, i, j] != 0 {entries})"
        " and all(sum(D[k, i, j] for j in J) == 0 for i in I)"
        " and all(sum(D[k, i, j] for i in I) == 0 for j in J) for k in K)",
        f"all(sum(used[k, i, j] {entries}) == 2 * len(I) for k in K)",
        at={"used": supports, "D": np.array(inside)},
    )


@claim("transport.vertex", expect="conditional")
def some_optimum_is_a_vertex() -> Result:
    """A support with no cycle is a forest on the d sources and d targets."""
    return verify.cite(
        "Some optimal plan is a vertex, and a vertex of the d x d plans has at most 2d - 1 nonzero entries.",
        "an LP on a nonempty polytope has an optimal vertex, and a forest on n nodes has fewer than n edges",
        using=[a_cycle_makes_a_midpoint(), plans_are_bounded()],
    )


@claim("transport.vertex.every-optimum", expect="refuted", corrected_by="transport.vertex")
def an_interior_optimum() -> Result:
    """From {0, 1} to {1, 2} at cost |x - y| every plan costs 1, even the one with four nonzero entries."""
    prices = [[1, 2], [0, 1]]
    point = {"a": HALVES, "b": HALVES, "M": prices} | solved("P", Transport(HALVES, HALVES, prices))
    return verify.refute(SPARSE, optimal("P", "a", "b", sets="II"), at=point | {"P": [["1/4"] * 2] * 2})
