"""Markov chains, and the return that a chain collects."""

import verify
from proofs.bellman.notation import CHAIN, DISCOUNT, UP_TO_ONE
from verify import Proof, Result, claim

POWERS = {
    "identity": "all(power[0, s, t] == delta(s, t) for s in S for t in S)",
    "product": "all(power[k + 1, s, t] == sum(P[s, u]*power[k, u, t] for u in S)"
    " for k in Nat for s in S for t in S)",
}
RETURN = {"G[k]": "sum(gamma**n*r[n + 1] for n in range(k))"}
BOUNDED = {"bounded": "all(abs(r[n + 1]) <= Rmax for n in Nat)"}


@claim("bellman.markov-property")
def only_the_last_state_matters() -> Result:
    """Let w[h, s] be the probability of a past h that ends in state s. The chance of t next, given all of
    that, is P[s, t]: the past cancels."""
    proof = Proof(
        "all(implies(w[h, s] > 0, path[h, s, t]/history[h, s] == P[s, t]) for h in H for s in S for t in S)",
        CHAIN,
        let={"path[h, s, t]": "w[h, s]*P[s, t]", "history[h, s]": "sum(path[h, s, u] for u in S)"},
    )
    cancel = verify.prove("x*p/y == p", ["x > 0", "y == x"])
    with proof.fix("h in H, s in S"):
        marginal = proof.have("history[h, s] == w[h, s]", using="rows")
        with proof.fix("t in S"), proof.suppose("w[h, s] > 0"):
            ratio = proof.apply(
                cancel, {"x": "w[h, s]", "y": "history[h, s]", "p": "P[s, t]"}, using=marginal
            )
    return proof.qed(using=ratio)


@claim("bellman.markov-property.powers")
def k_steps_give_the_kth_power() -> Result:
    """Let f[k, s] be the mean of f[0] after k steps from s. Conditioning on the first step multiplies by P,
    so k steps multiply by its k-th power. For the chance of being in one state, f[0] marks that state."""
    goal = "all(f[k, s] == sum(power[k, s, t]*f[0, t] for t in S) for k in Nat for s in S)"
    first_step = "all(f[k + 1, s] == sum(P[s, u]*f[k, u] for u in S) for k in Nat for s in S)"
    proof = Proof(goal, POWERS | {"first step": first_step})
    return proof.qed(using=proof.induct(goal))


@claim("bellman.higher-order")
def pairs_form_a_chain() -> Result:
    """If the next state depends on the last two, call that pair the state. The pairs form an ordinary chain,
    which gives each continuation the same probability."""
    pairs = "for x in S for y in S"
    return verify.prove(
        f"all(all(L[r, s, x, y] >= 0 {pairs}) and sum(L[r, s, x, y] {pairs}) == 1"
        f" and all(sum(L[r, s, x, y]*L[x, y, t, u] {pairs}) == Q[r, s, t]*Q[s, t, u] for t in S for u in S)"
        " for r in S for s in S)",
        {
            "nonnegative": "all(Q[r, s, t] >= 0 for r in S for s in S for t in S)",
            "rows": "all(sum(Q[r, s, t] for t in S) == 1 for r in S for s in S)",
        },
        let={"L[r, s, x, y]": "delta(s, x)*Q[r, s, y]"},
    )


@claim("bellman.higher-order.any-order")
def tuples_form_a_chain() -> Result:
    """For any order, let h be the recent states, and let shift[h, t, g] be 1 if appending t and dropping the
    oldest gives g. The matrix L on tuples is stochastic, and moves any f as the original process does."""
    return verify.prove(
        "all(all(L[h, g] >= 0 for g in H) and sum(L[h, g] for g in H) == 1"
        " and sum(L[h, g]*f[g] for g in H) == sum(Q[h, t]*sum(shift[h, t, g]*f[g] for g in H) for t in S)"
        " for h in H)",
        {
            "nonnegative": "all(Q[h, t] >= 0 for h in H for t in S)",
            "rows": "all(sum(Q[h, t] for t in S) == 1 for h in H)",
            "indicator": "all(shift[h, t, g] >= 0 for h in H for t in S for g in H)",
            "one successor": "all(sum(shift[h, t, g] for g in H) == 1 for h in H for t in S)",
        },
        let={"L[h, g]": "sum(Q[h, t]*shift[h, t, g] for t in S)"},
    )


@claim("bellman.discount-bound")
def a_discount_bounds_the_return() -> Result:
    """The return of the first k rewards is at most a geometric series in size, so at most Rmax/(1 - gamma)
    however large k is."""
    proof = Proof("all(abs(G[k]) <= Rmax/(1 - gamma) for k in Nat)", DISCOUNT | BOUNDED, let=RETURN)
    proof.let("series[k]", "sum(gamma**n for n in range(k))")
    weights = proof.induct("all(gamma**k >= 0 for k in Nat)", using="discount")
    above = proof.induct("all(G[k] <= Rmax*series[k] for k in Nat)", using=[weights, "bounded"])
    below = proof.induct("all(G[k] >= -Rmax*series[k] for k in Nat)", using=[weights, "bounded"])
    geometric = proof.induct("all((1 - gamma)*series[k] == 1 - gamma**k for k in Nat)", using=[])
    size = proof.have("Rmax >= 0", using="bounded")
    with proof.fix("k in Nat"):
        limit = proof.have("series[k] <= 1/(1 - gamma)", using=[geometric, weights, "discount"])
        bound = (
            proof.chain("abs(G[k])")
            .le("Rmax*series[k]", using=[above, below])
            .le("Rmax/(1 - gamma)", using=[limit, size])
        )
    return proof.qed(using=bound)


@claim("bellman.discount-bound.limit", expect="conditional")
def the_infinite_return_is_bounded() -> Result:
    """The bound holds for the rewards' sizes too, so the whole series converges, and keeps the bound."""
    return verify.cite(
        "If no reward exceeds Rmax in size and 0 <= gamma < 1, the infinite return exists, and is at most "
        "Rmax/(1 - gamma) in size.",
        "an absolutely convergent series has a limit, which keeps any bound on its partial sums",
        using=[a_discount_bounds_the_return()],
    )


@claim("bellman.discount-bound.undiscounted", expect="refuted", corrected_by="bellman.discount-bound")
def no_bound_at_discount_one() -> Result:
    """The formula for the bound B has no value at gamma = 1, and no number can stand in for it. Here B is
    10, which eleven rewards of 1 exceed."""
    given = UP_TO_ONE | BOUNDED | {"bound": "implies(gamma < 1, B == Rmax/(1 - gamma))"}
    at = {"gamma": 1, "r": [1], "Rmax": 1, "B": 10}
    return verify.refute("all(abs(G[k]) <= B for k in Nat)", given, let=RETURN, at=at)


@claim("bellman.discount-bound.diverges")
def the_undiscounted_return_diverges() -> Result:
    """No number bounds the undiscounted return: with gamma = 1, k rewards of 1 return k."""
    goal = "all(G[k] == k for k in Nat)"
    proof = Proof(goal, {"ones": "all(r[n + 1] == 1 for n in Nat)"}, let={"gamma": "1"} | RETURN)
    return proof.qed(using=proof.induct(goal))


@claim("bellman.return-recursion")
def the_return_is_recursive() -> Result:
    """Split off the first reward r[1], and take one gamma out of the rest. What remains is the return from
    the next step. This holds for every number of rewards."""
    goal = "all(G[k + 1] == r[1] + gamma*sum(gamma**n*r[n + 2] for n in range(k)) for k in Nat)"
    proof = Proof(goal, let=RETURN)
    return proof.qed(using=proof.induct(goal))


@claim("bellman.return-recursion.limit", expect="conditional")
def the_infinite_return_is_recursive() -> Result:
    """Let the number of rewards grow on both sides of the recursion."""
    return verify.cite(
        "With bounded rewards and 0 <= gamma < 1, the infinite return is G(t) = R(t + 1) + gamma G(t + 1).",
        "an absolutely convergent series has a limit, which commutes with finite sums",
        using=[the_return_is_recursive(), a_discount_bounds_the_return()],
    )


@claim("bellman.return-recursion.no-power", expect="refuted", corrected_by="bellman.return-recursion")
def each_step_discounts_again() -> Result:
    """It is not enough to multiply every reward by gamma once. Three rewards of 1 at gamma = 1/2 would
    return 3/2, and their return is 7/4."""
    at = {"gamma": "1/2", "r": [1]}
    return verify.refute("G[3] == sum(gamma*r[n + 1] for n in range(3))", DISCOUNT, let=RETURN, at=at)


@claim("bellman.mrp-equation")
def the_expected_return_is_recursive() -> Result:
    """The expected return of k steps, v[k], adds up gamma**n times the mean reward after n steps. It obeys
    v[k + 1] = R + gamma P v[k]."""
    goal = "all(v[k + 1, s] == R[s] + gamma*sum(P[s, u]*v[k, u] for u in S) for k in Nat for s in S)"
    terms = {
        "mean[n, s]": "sum(power[n, s, t]*R[t] for t in S)",
        "v[k, s]": "sum(gamma**n*mean[n, s] for n in range(k))",
    }
    proof = Proof(goal, POWERS, let=terms)
    now = proof.have("all(mean[0, s] == R[s] for s in S)", using="identity")
    with proof.fix("n in Nat, s in S"):
        later = proof.have("mean[n + 1, s] == sum(P[s, u]*mean[n, u] for u in S)", using="product")
    return proof.qed(using=proof.induct(goal, using=[now, later]))


@claim("bellman.mrp-equation.limit", expect="conditional")
def the_value_solves_the_equation() -> Result:
    """Let the number of steps grow on both sides of the recursion."""
    return verify.cite(
        "In a finite reward process with 0 <= gamma < 1, the expected return v satisfies v = R + gamma P v.",
        "an absolutely convergent series has a limit, which commutes with finite sums",
        using=[the_expected_return_is_recursive(), a_discount_bounds_the_return()],
    )


@claim("bellman.mrp-equation.example", expect="certified")
def a_two_state_process() -> Result:
    """Each state's value is its reward, plus the discounted mean of the values that follow."""
    process = {"P": [["1/2", "1/2"], ["1/4", "3/4"]], "R": [1, 2], "gamma": "9/10"}
    return verify.confirm(
        "all(v[s] == R[s] + gamma*sum(P[s, t]*v[t] for t in S) for s in S)",
        DISCOUNT | CHAIN,
        at=process | {"v": verify.MDP(process["P"], process["R"], process["gamma"]).solve().values},
    )
