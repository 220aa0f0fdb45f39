"""The optimality equations, and the policies that attain their solution."""

import verify
from proofs.bellman.contraction import the_optimality_backup_contracts
from proofs.bellman.convergence import the_distance_to_a_fixed_point
from proofs.bellman.examples import STAY_OR_EXIT, TIE, WORKSHOP
from proofs.bellman.expectation import eliminating
from proofs.bellman.notation import (
    MODEL,
    POLICY,
    Q_FROM_V,
    TRANSITIONS,
    UP_TO_ONE,
    at_most,
    best,
    distance,
    equal,
    evaluates,
    expected,
    greedy,
    optimal,
    weights,
)
from proofs.bellman.policies import (
    MAXIMIZERS,
    MEAN,
    MIXTURE,
    TOP,
    TWO_POLICIES,
    a_mean_of_maximizers,
    mixing,
    no_mean_beats_the_maximum,
    the_comparison_principle,
)
from verify import Proof, Result, claim

V_IS_MAX_Q = "all(v[s] == max(q[s, a] for a in A) for s in S)"
OPTIMAL_Q = (
    "all(q[s, a] == R[s, a] + gamma*sum(P[a, s, t]*max(q[t, b] for b in A) for t in S) for s in S for a in A)"
)
VALUES = {"v optimal": optimal("v"), "w of pi": evaluates("w")}
ANY_POLICY = MODEL | POLICY | VALUES


@claim("bellman.optimality-v")
def the_optimality_equation_for_v() -> Result:
    """Substitute the lookahead for q in v = max q. The maximum covers both the reward and what follows."""
    return eliminating("q", v=V_IS_MAX_Q, q=Q_FROM_V)


@claim("bellman.optimality-v.unique")
def one_solution_at_most() -> Result:
    """A backup moves neither of two solutions, yet shrinks their distance by gamma. So that distance is 0."""
    proof = Proof(equal("u", "v"), MODEL | {"u optimal": optimal("u"), "v optimal": optimal("v")})
    proof.let("distance", distance("u", "v"))
    shrinks = proof.apply(the_optimality_backup_contracts, using=MODEL)
    where = {"x[s]": "u[s]", "Tu[s]": best("u"), "Tv[s]": best("v"), "c": "gamma*distance"}
    unmoved = proof.apply(the_distance_to_a_fixed_point, where, using=[shrinks, "u optimal", "v optimal"])
    zero = proof.have("distance <= 0", using=[unmoved, "discount"])
    return proof.qed(using=zero)


@claim("bellman.optimality-v.undiscounted", expect="refuted", corrected_by="bellman.optimality-v.unique")
def many_solutions_at_discount_one() -> Result:
    """With no discount, a state that may stay for 0 or exit for 1 has the equation v = max(v, 1). Every
    number from 1 up solves it."""
    return verify.refute(
        equal("u", "v"),
        UP_TO_ONE | TRANSITIONS | {"u optimal": optimal("u"), "v optimal": optimal("v")},
        at=STAY_OR_EXIT.at(u=[2, 0], v=STAY_OR_EXIT.optimum().values),
    )


@claim("bellman.optimality-q")
def the_optimality_equation_for_q() -> Result:
    """Substitute v = max q into the lookahead. The maximum sits inside the sum, since the next action is
    chosen once the next state is known."""
    return eliminating("v", v=V_IS_MAX_Q, q=Q_FROM_V)


@claim("bellman.optimality-q.example", expect="certified")
def the_optimum_of_a_small_model() -> Result:
    """The exact optimal values and q-values of a two-state model meet both optimality equations."""
    found = WORKSHOP.optimum()
    return verify.confirm(
        f"{V_IS_MAX_Q} and {optimal('v')} and {OPTIMAL_Q}",
        MODEL,
        at=WORKSHOP.at(v=found.values, q=found.q_values),
    )


@claim("bellman.optimal-exists.upper-bound")
def no_policy_beats_the_solution() -> Result:
    """Any policy's backup can only lower a solution v of the optimality equation. So v is at least that
    policy's values w, in all states at once."""
    proof = Proof(at_most("w", "v"), ANY_POLICY)
    with proof.fix("s in S"):
        mean = proof.apply(no_mean_beats_the_maximum, mixing("v"), using=POLICY)
        lowered = proof.have(f"v[s] >= {expected('v')}", using=[mean, "v optimal"])
    where = {"u[s]": "w[s]", "w[s]": "v[s]"}
    return proof.qed(
        using=proof.apply(the_comparison_principle, where, using=[*MODEL, *POLICY, "w of pi", lowered])
    )


@claim("bellman.greedy-optimal")
def greedy_policies_are_optimal() -> Result:
    """A policy that is greedy for the optimal values v backs them up to themselves. So they are its own
    values too, however it breaks ties."""
    proof = Proof(equal("w", "v"), ANY_POLICY | {"greedy": greedy("v")})
    with proof.fix("s in S"):
        attained = proof.apply(a_mean_of_maximizers, mixing("v"), using=[*POLICY, "greedy"])
        unmoved = proof.have(f"v[s] == {expected('v')}", using=[attained, "v optimal"])
    facts = [*MODEL, *POLICY, "w of pi", unmoved]
    above = proof.apply(the_comparison_principle, {"u[s]": "v[s]"}, using=facts)
    below = proof.apply(the_comparison_principle, {"u[s]": "w[s]", "w[s]": "v[s]"}, using=facts)
    return proof.qed(using=[above, below])


@claim("bellman.greedy-optimal.undiscounted", expect="refuted", corrected_by="bellman.greedy-optimal")
def greedy_can_stay_forever() -> Result:
    """With no discount, staying for 0 and exiting for 1 both have the optimal q-value 1. So always staying
    is greedy, and it earns 0."""
    stay = STAY_OR_EXIT.playing(0, 0)
    return verify.refute(
        equal("w", "v"),
        ANY_POLICY | UP_TO_ONE | {"greedy": greedy("v")},
        at=STAY_OR_EXIT.at(pi=stay, v=STAY_OR_EXIT.optimum().values, w=STAY_OR_EXIT.values(stay)),
    )


@claim("bellman.optimal-exists", expect="conditional")
def an_optimal_policy_exists() -> Result:
    """A contraction has a fixed point. No policy beats it, and a policy that takes one best action in each
    state attains it."""
    return verify.cite(
        "In a finite MDP with 0 <= gamma < 1, some deterministic policy has the largest expected return of "
        "any stationary policy, in all states at once. Every optimal policy has the same v and q.",
        "the Banach fixed-point theorem",
        using=[
            the_optimality_backup_contracts(),
            no_policy_beats_the_solution(),
            greedy_policies_are_optimal(),
        ],
    )


@claim("bellman.optimal-exists.example", expect="certified")
def one_policy_is_best_everywhere() -> Result:
    """In this two-state model, one deterministic policy is at least as good as each of the four, in both
    states."""
    found = WORKSHOP.optimum()
    winner = WORKSHOP.at(pi=WORKSHOP.playing(*found.policy), v=found.values)
    return verify.every(
        verify.confirm(at_most("w", "v"), TWO_POLICIES, at=winner | {"mu": mu, "w": WORKSHOP.values(mu)})
        for mu in WORKSHOP.deterministic_policies()
    )


@claim("bellman.optimal-exists.every-run", expect="refuted", corrected_by="bellman.optimal-exists")
def best_only_on_average() -> Result:
    """Optimal means the largest expected return. A gamble on 0 or 3 at even odds beats a sure 1, yet it pays
    less half the time."""
    return verify.refute(
        "all(implies(p[i] > 0, gamble[i] >= sure) for i in I)",
        weights("i", "I") | {"optimal": "sum(p[i]*gamble[i] for i in I) > sure"},
        at={"p": ["1/2", "1/2"], "gamble": [0, 3], "sure": 1},
    )


@claim("bellman.optimal-exists.undiscounted")
def no_finite_optimum_at_discount_one() -> Result:
    """The discount is needed. Without it, if every action pays something, no finite values solve the
    optimality equation: the state with the least value would be worth more than that."""
    given = TRANSITIONS | {"paid": "all(R[s, a] > 0 for s in S for a in A)"}
    proof = Proof(f"not {optimal('v')}", given, let={"gamma": "1"})
    proof.let("least", "min(v[t] for t in S)")
    with proof.fix("s in S"):
        with proof.fix("a in A"):
            mean = proof.have("sum(P[a, s, t]*v[t] for t in S) >= least", using=TRANSITIONS)
        above = proof.have(f"{best('v')} > least", using=[mean, "paid"])
    return proof.qed(using=above)


@claim("bellman.deterministic-optimal.mean")
def a_mean_at_the_maximum() -> Result:
    """A mixture that does as well as the best action gives no weight to a worse one: its losses are
    nonnegative, and they sum to 0."""
    proof = Proof(MAXIMIZERS, MIXTURE | {"attains": f"{MEAN} == {TOP}"})
    proof.let("loss[a]", f"p[a]*({TOP} - x[a])")
    total = proof.have("sum(loss[a] for a in A) == 0", using=["attains", "total"])
    with proof.fix("a in A"):
        nonnegative = proof.have("loss[a] >= 0", using="nonnegative")
        zero = proof.have("loss[a] == 0", using=[total, nonnegative])
    return proof.qed(using=zero)


@claim("bellman.deterministic-optimal.only-greedy")
def optimal_policies_are_greedy() -> Result:
    """If a policy has the optimal values, its mean lookahead is the largest one in every state. So it uses
    no other action."""
    proof = Proof(greedy("v"), POLICY | {"v optimal": optimal("v"), "v of pi": evaluates("v")})
    with proof.fix("s in S"):
        each_state = proof.apply(a_mean_at_the_maximum, mixing("v"), using=[*POLICY, "v of pi", "v optimal"])
    return proof.qed(using=each_state)


@claim("bellman.deterministic-optimal")
def optimal_means_greedy() -> Result:
    """A policy is optimal exactly when it uses only actions that maximize the optimal q. One such action in
    each state makes a deterministic optimal policy."""
    return verify.every([greedy_policies_are_optimal(), optimal_policies_are_greedy()])


@claim("bellman.deterministic-optimal.always", expect="refuted", corrected_by="bellman.deterministic-optimal")
def a_mixture_can_be_optimal() -> Result:
    """Not every optimal policy is deterministic: any mixture of two equally good actions is optimal."""
    pi = [["1/2", "1/2"]]
    return verify.refute(
        "all(pi[s, a] == 0 or pi[s, a] == 1 for s in S for a in A)",
        ANY_POLICY | {"pi optimal": equal("w", "v")},
        at=TIE.at(pi=pi, v=TIE.optimum().values, w=TIE.values(pi)),
    )
