"""Linear TD converges on policy, and need not off policy."""

import numpy as np

import verify
from proofs.features.linear import the_error_is_convex
from verify import Proof, Result, claim
from verify.features import LinearTD, StateValue, learn

ON_POLICY = {
    "weighting": "all(d[s] >= 0 for s in S)",
    "nonnegative": "all(P[s, t] >= 0 for s in S for t in S)",
    "rows": "all(sum(P[s, t] for t in S) == 1 for s in S)",
    "stationary": "all(sum(d[s] * P[s, t] for s in S) == d[t] for t in S)",
    "discount": "0 <= gamma < 1",
}


def baird(policy: object, weighting: str) -> LinearTD:
    """Action 0 leads to one of the first six states, and action 1 to the seventh. Nothing is ever paid."""
    P = np.zeros((2, 7, 7), dtype=object)
    P[0, :, :6], P[1, :, 6] = "1/6", 1
    X = np.c_[2 * np.eye(7), np.ones(7)]
    X[6, 6:] = 1, 2
    return LinearTD(verify.MDP(P.tolist(), np.zeros((7, 2)), "99/100"), X, policy, weighting)


@claim("features.td-convergence.off-policy", expect="refuted", corrected_by="features.td-convergence")
def one_transition_diverges() -> Result:
    """The feature is 1, then 2, and nothing is paid. Updating only that transition, at discount 9/10,
    raises the target by more than the value."""
    return LinearTD(
        verify.MDP([[0, 1], [0, 1]], [0, 0], "9/10"), [1, 2], weighting=[1, 0], terminal=[]
    ).stability()


@claim("features.td-convergence.growth")
def any_step_grows_the_weight() -> Result:
    """A TD update on an unpaid move from the feature 1 to the feature 2 multiplies w by
    1 + alpha (2 gamma - 1). That is above 1 for any step once gamma > 1/2. At gamma = 9/10 and alpha = 1/10
    it is 27/25."""
    return verify.prove(
        "updated == (1 + alpha * (2 * gamma - 1)) * w and updated > w"
        " and implies(gamma == 9/10 and alpha == 1/10, updated == 27/25 * w)",
        ["alpha > 0", "gamma > 1/2", "w > 0"],
        let={"updated": "w + alpha * (0 + gamma * 2 * w - 1 * w) * 1"},
    )


@claim("features.td-convergence.baird", expect="refuted", corrected_by="features.td-convergence.on-policy")
def bairds_example() -> Result:
    """Baird's features can represent every function. TD still diverges if it updates all states equally
    while the policy always goes to the seventh."""
    return baird([1] * 7, "uniform").stability()


@claim("features.td-convergence.on-policy", expect="certified")
def bairds_example_on_policy() -> Result:
    """With the policy's own weighting, TD converges on Baird's features, dependent as they are."""
    return verify.every(baird(policy, "on-policy").stability() for policy in ([1] * 7, "uniform"))


@claim("features.td-convergence")
def on_policy_updates_point_inward() -> Result:
    """Let y be the gap between the values and those at the fixed point. Under the policy's stationary
    weighting, y . D(I - gamma P) y is at least (1 - gamma) |y|^2, so the expected update closes the gap,
    for any features."""
    length, lagged = (
        "sum(d[s] * y[s]**2 for s in S)",
        "sum(d[s] * P[s, t] * y[s] * y[t] for s in S for t in S)",
    )
    proof = Proof(
        f"sum(d[s] * y[s] * (y[s] - gamma * sum(P[s, t] * y[t] for t in S)) for s in S)"
        f" >= (1 - gamma) * {length}",
        ON_POLICY,
    )
    jumps = proof.have(
        "sum(d[s] * P[s, t] * (y[s] - y[t])**2 for s in S for t in S) >= 0", ["weighting", "nonnegative"]
    )
    return proof.qed(["discount", proof.have(f"{lagged} <= {length}", [jumps, "rows", "stationary"])])


@claim("features.td-convergence.contraction")
def on_policy_steps_stretch_nothing() -> Result:
    """Under the stationary weighting |Py| <= |y|, by Jensen's inequality. The bound on the error of the TD
    fixed point rests on this."""
    proof = Proof(
        "sum(d[s] * mean[s]**2 for s in S) <= sum(d[s] * y[s]**2 for s in S)",
        ON_POLICY,
        let={"mean[s]": "sum(P[s, t] * y[t] for t in S)"},
    )
    spread = proof.have(
        "sum(d[s] * P[s, t] * (y[t] - mean[s])**2 for s in S for t in S) >= 0", ["weighting", "nonnegative"]
    )
    return proof.qed([spread, "rows", "stationary"])


@claim("features.td-convergence.sampled", expect="conditional")
def sampled_updates_follow() -> Result:
    """With suitable decreasing steps, the sampled updates follow the expected ones."""
    return verify.cite(
        "On a finite irreducible aperiodic chain with discount below 1 and independent features, and with "
        "nonincreasing steps whose sum is infinite and whose squares have a finite sum, on-policy linear "
        "TD(0) converges with probability 1 to its fixed point. Linear Monte Carlo on independent returns "
        "converges to the projection of the values.",
        "The convergence theorem of stochastic approximation, for a stable linear update with Markov noise",
        using=[on_policy_updates_point_inward(), the_error_is_convex()],
    )


@claim("features.td-convergence.simulation", expect="tested")
def each_method_finds_its_own_limit() -> Result:
    """With one feature for two states, the TD fixed point and the projection differ. Sampled TD
    approaches the first, and sampled Monte Carlo the second."""
    mdp = verify.MDP([["1/4", "1/2", "1/4"], ["1/2", 0, "1/2"], [0, 0, 1]], [2, 0, 0], 1)
    features, seed = [[1], [2], [0]], 0
    exact = LinearTD(mdp, features)
    limits = {"td": exact.fixed_point().weights[0], "monte-carlo": exact.projection().weights[0]}

    def lands_near(method: str, run: int) -> bool:
        value = StateValue(features)
        learn(value, mdp, method, episodes=1000, step=lambda episode: 0.3 / (5 + episode), seed=seed + run)
        return abs(value.weights[0] - limits[method]) < 0.15

    return verify.tested(
        "In a chain of two states with the features 1 and 2, after 1,000 episodes with decreasing steps, "
        f"TD is within 0.15 of its fixed point {limits['td']}, and Monte Carlo of the projection "
        f"{limits['monte-carlo']}.",
        (lands_near(method, run) for method in limits for run in range(2)),
        seed=seed,
    )
