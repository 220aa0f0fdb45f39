"""The Bellman expectation equations of a policy."""

import verify
from proofs.bellman.examples import COIN, LOOP, WORKSHOP
from proofs.bellman.notation import MODEL, POLICY, Q_FROM_V, TRANSITIONS, V_FROM_Q, evaluates, expected
from verify import Proof, Result, claim


@claim("bellman.induced-mrp")
def a_policy_leaves_a_reward_process() -> Result:
    """Average the transitions and the rewards over the policy. The averaged matrix is stochastic, and the
    policy's backup is that of the averaged process."""
    nonnegative, rows = (
        "all(Ppi[s, t] >= 0 for s in S for t in S)",
        "all(sum(Ppi[s, t] for t in S) == 1 for s in S)",
    )
    backup = f"all({expected('v')} == Rpi[s] + gamma*sum(Ppi[s, t]*v[t] for t in S) for s in S)"
    proof = Proof(
        f"{nonnegative} and {rows} and {backup}",
        TRANSITIONS | POLICY,
        let={
            "Ppi[s, t]": "sum(pi[s, a]*P[a, s, t] for a in A)",
            "Rpi[s]": "sum(pi[s, a]*R[s, a] for a in A)",
        },
    )
    signs = proof.have(nonnegative, using=["nonnegative", "pi nonnegative"])
    totals = proof.have(rows, using=["rows", "pi sums to 1"])
    regrouped = proof.have(backup, using=[])
    return proof.qed(using=[signs, totals, regrouped])


@claim("bellman.v-from-q")
def v_averages_q_over_actions() -> Result:
    """From one state, let p[a, f] be the probability of the first action a and the future f, with return
    G[a, f]. Then v is the mean return, q its mean given a, and v averages q over actions, not over time."""
    proof = Proof(
        "v == sum(pi[a]*q[a] for a in A)",
        {"nonnegative": "all(p[a, f] >= 0 for a in A for f in F)"},
        let={
            "pi[a]": "sum(p[a, f] for f in F)",
            "share[a]": "sum(p[a, f]*G[a, f] for f in F)",
            "q[a]": "quotient(share[a], pi[a])",
            "v": "sum(p[a, f]*G[a, f] for a in A for f in F)",
        },
    )
    cancel = verify.prove("y*quotient(x, y) == x", "implies(y == 0, x == 0)")
    with proof.fix("a in A"):
        with proof.suppose("pi[a] == 0"):
            never = proof.have("all(p[a, f] == 0 for f in F)", using="nonnegative")
            unused = proof.have("share[a] == 0", using=never)
        each_action = proof.apply(cancel, {"x": "share[a]", "y": "pi[a]"}, using=unused)
    return proof.qed(using=each_action)


@claim("bellman.q-from-v")
def q_looks_one_step_ahead() -> Result:
    """One action leads to t with probability P[t] and pays r[t]. The future f then has a law W[t, f] and a
    return G[t, f] that depend on t alone. So q is the mean reward plus gamma times the mean of v."""
    return verify.prove(
        "q == R + gamma*sum(P[t]*v[t] for t in S)",
        {"futures": "all(sum(W[t, f] for f in F) == 1 for t in S)"},
        let={
            "q": "sum(P[t]*W[t, f]*(r[t] + gamma*G[t, f]) for t in S for f in F)",
            "R": "sum(P[t]*r[t] for t in S)",
            "v[t]": "sum(W[t, f]*G[t, f] for f in F)",
        },
    )


@claim("bellman.q-from-v.no-discount", expect="refuted", corrected_by="bellman.q-from-v")
def the_next_value_is_discounted() -> Result:
    """Leave out gamma, and a loop that pays 1 at gamma = 1/2 gets q = 3. Its true q is 2."""
    found = LOOP.optimum()
    return verify.refute(
        "all(q[s, a] == R[s, a] + sum(P[a, s, t]*v[t] for t in S) for s in S for a in A)",
        MODEL | POLICY | {"v from q": V_FROM_Q, "q from v": Q_FROM_V},
        at=LOOP.at(pi=LOOP.playing(0), v=found.values, q=found.q_values),
    )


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
        f"{V_FROM_Q} and {Q_FROM_V} and {evaluates('v')}",
        MODEL | POLICY,
        at=WORKSHOP.at(pi=COIN, v=found.values, q=found.q_values),
    )
