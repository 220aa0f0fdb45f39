"""Both Bellman backups are contractions in the sup norm."""

from collections.abc import Callable

import verify
from proofs.bellman.notation import MODEL, POLICY, best, distance, expected, lookahead, weights
from verify import Proof, Result, claim

Backup = Callable[[str], str]


def contracts(backup: Backup) -> str:
    return f"max(abs({backup('u')} - {backup('v')}) for s in S) <= gamma*{distance('u', 'v')}"


@claim("bellman.contraction.mean")
def averaging_stretches_nothing() -> Result:
    """Two averages with the same weights are no further apart than their entries."""
    return verify.prove(
        "abs(sum(p[i]*x[i] for i in I) - sum(p[i]*y[i] for i in I)) <= c",
        weights("i", "I") | {"close": "all(abs(x[i] - y[i]) <= c for i in I)"},
    )


@claim("bellman.contraction.max")
def maximizing_stretches_nothing() -> Result:
    """Two maxima are no further apart than their entries: compare the lists where the larger is reached."""
    return verify.prove(
        "abs(max(x[i] for i in I) - max(y[i] for i in I)) <= c", "all(abs(x[i] - y[i]) <= c for i in I)"
    )


@claim("bellman.contraction.lookahead")
def one_step_shrinks_by_gamma() -> Result:
    """Look one step ahead with u and with v. The reward cancels, and what is left is gamma times an average
    of u - v."""
    proof = Proof(
        f"all(abs({lookahead('u')} - {lookahead('v')}) <= gamma*{distance('u', 'v')} for s in S for a in A)",
        MODEL,
    )
    with proof.fix("s in S, a in A"):
        means = proof.apply(
            averaging_stretches_nothing,
            {"I": "S", "p[t]": "P[a, s, t]", "x[t]": "u[t]", "y[t]": "v[t]", "c": distance("u", "v")},
            using=["nonnegative", "rows"],
        )
    return proof.qed(using=[means, "discount"])


LOOKAHEADS = {"I": "A", "x[a]": lookahead("u"), "y[a]": lookahead("v"), "c": f"gamma*{distance('u', 'v')}"}


@claim("bellman.contraction.expectation")
def the_expectation_backup_contracts() -> Result:
    """A policy's backup averages the lookaheads, so it too shrinks distances by gamma."""
    proof = Proof(contracts(expected), MODEL | POLICY)
    each_action = proof.apply(one_step_shrinks_by_gamma, using=MODEL)
    with proof.fix("s in S"):
        each_state = proof.apply(
            averaging_stretches_nothing, LOOKAHEADS | {"p[a]": "pi[s, a]"}, using=[each_action, *POLICY]
        )
    return proof.qed(using=each_state)


@claim("bellman.contraction")
def the_optimality_backup_contracts() -> Result:
    """The optimality backup takes the largest lookahead. It is not linear, yet it shrinks distances by gamma
    just the same."""
    proof = Proof(contracts(best), MODEL)
    each_action = proof.apply(one_step_shrinks_by_gamma, using=MODEL)
    with proof.fix("s in S"):
        each_state = proof.apply(maximizing_stretches_nothing, LOOKAHEADS, using=each_action)
    return proof.qed(using=each_state)
