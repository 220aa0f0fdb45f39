"""Comparing policies, and improving them."""

import verify
from proofs.bellman.examples import ISLANDS, TIE, WORKSHOP, Table
from proofs.bellman.expectation import a_policy_leaves_a_reward_process
from proofs.bellman.linear import the_maximum_principle
from proofs.bellman.notation import (
    MODEL,
    POLICY,
    TRANSITIONS,
    at_most,
    equal,
    evaluates,
    expected,
    greedy,
    lookahead,
    optimal,
    policy,
    weights,
)
from verify import Proof, Result, claim

RIVAL = policy("mu")
TWO_POLICIES = MODEL | POLICY | RIVAL | {"v of pi": evaluates("v"), "w of mu": evaluates("w", "mu")}
GREEDY_STEP = TWO_POLICIES | {"greedy": greedy("v", "mu")}
INDUCED = {"P[s, t]": "sum(pi[s, a]*P[a, s, t] for a in A)", "R[s]": "sum(pi[s, a]*R[s, a] for a in A)"}

# One state's choice: a mixture p of actions that are worth x.
MIXTURE = weights("a", "A")
MEAN, TOP = "sum(p[a]*x[a] for a in A)", "max(x[a] for a in A)"
MAXIMIZERS = f"all(p[a] == 0 or x[a] == {TOP} for a in A)"


@claim("bellman.policy-order")
def values_are_partially_ordered() -> Result:
    """Comparing state by state is reflexive, transitive and antisymmetric on value functions."""
    reflexive = verify.prove(at_most("u", "u"))
    transitive = verify.prove(at_most("u", "w"), [at_most("u", "v"), at_most("v", "w")])
    antisymmetric = verify.prove(equal("u", "v"), [at_most("u", "v"), at_most("v", "u")])
    return verify.every([reflexive, transitive, antisymmetric])


@claim("bellman.policy-order.antisymmetric", expect="refuted", corrected_by="bellman.policy-order")
def different_policies_can_tie() -> Result:
    """Comparing policies by their values gives only a preorder: two actions that pay the same give different
    policies with equal values."""
    pi, mu = TIE.deterministic_policies()
    return verify.refute(
        f"implies({equal('v', 'w')}, all(pi[s, a] == mu[s, a] for s in S for a in A))",
        TWO_POLICIES,
        at=TIE.at(pi=pi, mu=mu, v=TIE.values(pi), w=TIE.values(mu)),
    )


@claim("bellman.policy-order.total", expect="refuted", corrected_by="bellman.policy-order")
def policies_can_be_incomparable() -> Result:
    """The order is not total: each of two policies can be the better one in a different state."""
    pi, mu = ISLANDS.playing(1, 0), ISLANDS.playing(0, 1)
    return verify.refute(
        f"{at_most('v', 'w')} or {at_most('w', 'v')}",
        TWO_POLICIES,
        at=ISLANDS.at(pi=pi, mu=mu, v=ISLANDS.values(pi), w=ISLANDS.values(mu)),
    )


@claim("bellman.policy-order.comparison")
def the_comparison_principle() -> Result:
    """This is the maximum principle for a policy: what its backup can only raise lies below what its backup
    can only lower."""
    raised, lowered = f"all(u[s] <= {expected('u')} for s in S)", f"all(w[s] >= {expected('w')} for s in S)"
    proof = Proof(at_most("u", "w"), MODEL | POLICY | {"raised": raised, "lowered": lowered})
    induced = proof.apply(a_policy_leaves_a_reward_process, using=TRANSITIONS | POLICY)
    return proof.qed(
        using=proof.apply(the_maximum_principle, INDUCED, using=[induced, "discount", "raised", "lowered"])
    )


@claim("bellman.policy-iteration.mean")
def no_mean_beats_the_maximum() -> Result:
    """No mixture of actions does better than the best single one."""
    return verify.prove(f"{MEAN} <= {TOP}", MIXTURE)


@claim("bellman.policy-iteration.maximizers")
def a_mean_of_maximizers() -> Result:
    """A mixture that uses only the best actions does just as well as they do."""
    proof = Proof(f"{MEAN} == {TOP}", MIXTURE | {"greedy": MAXIMIZERS})
    with proof.fix("a in A"):
        each_action = proof.have(f"p[a]*x[a] == p[a]*{TOP}", using="greedy")
    return proof.qed(using=[each_action, "total"])


def mixing(v: str, pi: str = "pi") -> dict[str, str]:
    """Turns a lemma on the mean of x under p into one on a policy's lookaheads in state s."""
    return {"p[a]": f"{pi}[s, a]", "x[a]": lookahead(v)}


@claim("bellman.policy-iteration")
def a_greedy_step_lowers_no_value() -> Result:
    """Let mu be greedy for the values v of pi. One backup by mu can only raise v, so by the comparison
    principle its own values w are at least v."""
    proof = Proof(at_most("v", "w"), GREEDY_STEP)
    with proof.fix("s in S"):
        old = proof.apply(no_mean_beats_the_maximum, mixing("v"), using=POLICY)
        new = proof.apply(a_mean_of_maximizers, mixing("v", "mu"), using=[*RIVAL, "greedy"])
        raised = proof.have(f"v[s] <= {expected('v', 'mu')}", using=["v of pi", old, new])
    where = {"pi[s, a]": "mu[s, a]", "u[s]": "v[s]"}
    return proof.qed(
        using=proof.apply(the_comparison_principle, where, using=[*MODEL, *RIVAL, raised, "w of mu"])
    )


@claim("bellman.policy-iteration.stops")
def no_gain_means_optimal() -> Result:
    """If the greedy step changes no value, those values solve the optimality equation."""
    proof = Proof(optimal("v"), RIVAL | {"greedy": greedy("v", "mu"), "no gain": evaluates("v", "mu")})
    with proof.fix("s in S"):
        attained = proof.apply(a_mean_of_maximizers, mixing("v", "mu"), using=[*RIVAL, "greedy"])
    return proof.qed(using=[attained, "no gain"])


@claim("bellman.policy-iteration.finite", expect="conditional")
def policy_iteration_ends() -> Result:
    """Until the values are optimal, each step raises one and lowers none, so no policy comes back."""
    return verify.cite(
        "With 0 <= gamma < 1, policy iteration that keeps its action in a tie reaches an optimal policy in "
        "finitely many steps.",
        "there are finitely many deterministic policies, so a strictly rising sequence of them ends",
        using=[a_greedy_step_lowers_no_value(), no_gain_means_optimal()],
    )


@claim("bellman.policy-iteration.example", expect="certified")
def one_step_from_every_policy() -> Result:
    """In this two-state model, one greedy step from any deterministic policy lowers no value, and raises
    one unless the policy is already optimal."""

    def step(pi: Table) -> Result:
        before = WORKSHOP.mdp.evaluate(pi, q_values=True)
        mu = WORKSHOP.playing(*(row.index(max(row)) for row in before.q_values))
        return verify.confirm(
            f"{at_most('v', 'w')} and (any(v[s] < w[s] for s in S) or {optimal('v')})",
            GREEDY_STEP,
            at=WORKSHOP.at(pi=pi, mu=mu, v=before.values, w=WORKSHOP.values(mu)),
        )

    return verify.every(map(step, WORKSHOP.deterministic_policies()))
