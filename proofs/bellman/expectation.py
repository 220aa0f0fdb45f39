"""The Bellman expectation equations of a policy."""

import verify
from proofs.bellman.examples import COIN, LOOP, WORKSHOP
from proofs.bellman.notation import MDP, MODEL, NOTIONS, POLICY, V
from verify import Proof, Result, claim

V_AND_Q = V | {"q": "q in Real(S, A)"}
V_FROM_Q = "all(v[s] == sum(pi[s, a]*q[s, a] for a in A) for s in S)"
Q_FROM_V = "all(q[s, a] == R[s, a] + g*sum(P[s, a, t]*v[t] for t in S) for s in S for a in A)"


@claim("bellman.induced-mrp")
def a_policy_leaves_a_reward_process() -> Result:
    """Average the transitions and the rewards over the policy. The averaged matrix is stochastic, and the
    policy's backup is that of the averaged process."""
    goal = "moves(pi) in Simplex(S, S) and backup(pi, v) == pays(pi) + g*(moves(pi) @ v)"
    return verify.prove(goal, MODEL | POLICY | V, let=NOTIONS)


@claim("bellman.v-from-q")
def v_averages_q_over_actions() -> Result:
    """From one state, let p[a, f] be the probability of the first action a and the future f, with return
    G[a, f]. Then v is the mean return, q its mean given a, and v averages q over actions, not over time."""
    proof = Proof(
        "v == pi @ q",
        {"arrays": "p, G in Real(A, F)", "nonnegative": "p >= 0"},
        let={"v": "sum(p*G)", "pi": "sum(p, axis=1)", "q[a]": "quotient(p[a] @ G[a], pi[a])"},
    )
    cancel = verify.prove("y*quotient(x, y) == x", "implies(y == 0, x == 0)")
    with proof.fix("a in A"):
        with proof.suppose("pi[a] == 0"):
            never = proof.have("p[a] == 0", using="nonnegative")
            unused = proof.have("p[a] @ G[a] == 0", using=never)
        each_action = proof.apply(cancel, {"x": "p[a] @ G[a]", "y": "pi[a]"}, using=unused)
    return proof.qed(using=each_action)


@claim("bellman.q-from-v")
def q_looks_one_step_ahead() -> Result:
    """One action leads to t with probability P[t] and pays r[t]. The future f then has a law W[t, f] and a
    return G[t, f] that depend on t alone. So q is the mean reward plus g times the mean of v."""
    return verify.prove(
        "q == E(P, r) + g*E(P, v)",
        ["P in Simplex(S)", "W in Simplex(S, F)", "r in Real(S)", "G in Real(S, F)"],
        let={"q": "sum(P[t]*W[t, f]*(r[t] + g*G[t, f]) for t in S for f in F)", "v[t]": "E(W[t], G[t])"},
    )


@claim("bellman.q-from-v.no-discount", expect="refuted", corrected_by="bellman.q-from-v")
def the_next_value_is_discounted() -> Result:
    """Leave out g, and a loop that pays 1 at g = 1/2 gets q = 3. Its true q is 2."""
    return verify.refute("Q(value(pi)) == R + P @ value(pi)", MDP | POLICY, let=NOTIONS, at=LOOP.at(pi=[[1]]))


def eliminating(name: str, *, v: str, q: str) -> Result:
    """sympy substitutes the equation for `name` into the other one, and the kernel checks the result."""
    from verify.symbolic import substitute

    closed = substitute(v, q) if name == "q" else substitute(q, v)
    return verify.prove(closed, {"v from q": v, "q from v": q})


@claim("bellman.expectation-v-q.v")
def an_equation_for_v_alone() -> Result:
    """Substitute q into the equation for v: choose an action, then a next state, and you are back at v."""
    return eliminating("q", v=V_FROM_Q, q=Q_FROM_V)


@claim("bellman.expectation-v-q.q")
def an_equation_for_q_alone() -> Result:
    """Substitute v into the equation for q: draw a next state, then an action, and you are back at q."""
    return eliminating("v", v=V_FROM_Q, q=Q_FROM_V)


@claim("bellman.expectation-v-q.example", expect="certified")
def a_coin_flipping_policy() -> Result:
    """The exact values of a policy that flips a coin in each of two states meet these equations."""
    found = WORKSHOP.mdp.evaluate(COIN, q_values=True)
    return verify.confirm(
        f"{V_FROM_Q} and {Q_FROM_V} and v == backup(pi, v) and v == value(pi)",
        MDP | POLICY | V_AND_Q,
        let=NOTIONS,
        at=WORKSHOP.at(pi=COIN, v=found.values, q=found.q_values),
    )
