"""What a contraction gives: a geometric rate, and an error bound from a single backup.

The lemmas speak of any map T, through its values: the array Tu is T applied to u.
"""

from collections.abc import Callable

import verify
from proofs.bellman.contraction import (
    Backup,
    the_expectation_backup_contracts,
    the_optimality_backup_contracts,
)
from proofs.bellman.notation import DISCOUNT, MODEL, POLICY, best, distance, equal, expected
from verify import Proof, Result, claim

CONTRACTIONS: dict[Backup, tuple[Callable[[], Result], dict[str, str]]] = {
    best: (the_optimality_backup_contracts, MODEL),
    expected: (the_expectation_backup_contracts, MODEL | POLICY),
}
FIXED = {"fixed point": equal("v", "Tv")}


@claim("bellman.contraction.fixed-point")
def the_distance_to_a_fixed_point() -> Result:
    """If T leaves v alone, a bound on the distance from Tu to Tv is one on the distance from Tu to v."""
    given = FIXED | {"step": equal("x", "Tu"), "close": f"{distance('Tu', 'Tv')} <= c"}
    proof = Proof(f"{distance('x', 'v')} <= c", given)
    with proof.fix("s in S"):
        images = proof.have("-c <= Tu[s] - Tv[s] <= c", using="close")
        each_state = proof.have("-c <= x[s] - v[s] <= c", using=[images, "fixed point", "step"])
    return proof.qed(using=each_state)


@claim("bellman.contraction.rate")
def repeated_shrinking_is_geometric() -> Result:
    """If each step shrinks the error by a factor gamma, then by induction k steps shrink it by gamma**k."""
    goal = "all(e[k] <= gamma**k*e[0] for k in Nat)"
    proof = Proof(goal, DISCOUNT | {"shrinks": "all(e[k + 1] <= gamma*e[k] for k in Nat)"})
    return proof.qed(using=proof.induct(goal))


def geometric_rate(backup: Backup) -> Result:
    contraction, model = CONTRACTIONS[backup]
    given = {
        "fixed point": f"all(v[s] == {backup('v')} for s in S)",
        "iteration": f"all(all(V[k + 1, s] == {backup('V[k]')} for s in S) for k in Nat)",
    }
    proof = Proof(
        f"all({distance('V[k]', 'v')} <= gamma**k*{distance('V[0]', 'v')} for k in Nat)", model | given
    )
    proof.let("error[k]", distance("V[k]", "v"))
    with proof.fix("k in Nat"):
        shrinks = proof.apply(contraction, {"u[s]": "V[k, s]"}, using=model)
        sweep = proof.apply(
            the_distance_to_a_fixed_point,
            {"x[s]": "V[k + 1, s]", "Tu[s]": backup("V[k]"), "Tv[s]": backup("v"), "c": "gamma*error[k]"},
            using=[shrinks, *given],
        )
    return proof.qed(
        using=proof.apply(repeated_shrinking_is_geometric, {"e[k]": "error[k]"}, using=[sweep, "discount"])
    )


@claim("bellman.contraction.value-iteration")
def value_iteration_converges() -> Result:
    """A backup leaves the optimal values v alone, so each sweep multiplies the distance to them by gamma at
    most. By induction, k sweeps multiply it by gamma**k at most."""
    return geometric_rate(best)


@claim("bellman.contraction.policy-evaluation")
def policy_evaluation_converges() -> Result:
    """A policy's backup leaves its values v alone, so k sweeps multiply the distance to them by gamma**k at
    most."""
    return geometric_rate(expected)


@claim("bellman.contraction.limit", expect="conditional")
def both_iterations_have_a_limit() -> Result:
    """The rates are measured from a fixed point. That there is one, and the limit itself, are cited."""
    return verify.cite(
        "In a finite MDP with 0 <= gamma < 1, value iteration and policy evaluation converge from any start, "
        "each to the only fixed point of its backup.",
        "the Banach fixed-point theorem",
        using=[value_iteration_converges(), policy_evaluation_converges()],
    )


@claim("bellman.contraction.triangle")
def a_small_step_means_a_small_error() -> Result:
    """The way from u to the fixed point v is no longer than the step to Tu plus the way from there, which is
    at most gamma times the whole."""
    error, step = distance("u", "v"), distance("Tu", "u")
    given = DISCOUNT | FIXED | {"contraction": f"{distance('Tu', 'Tv')} <= gamma*{error}"}
    proof = Proof(f"{error} <= {step}/(1 - gamma)", given)
    triangle = proof.apply(verify.prove(f"{error} <= {step} + {distance('Tu', 'v')}"))
    rest = proof.apply(the_distance_to_a_fixed_point, {"x[s]": "Tu[s]", "c": f"gamma*{error}"}, using=given)
    rearranged = verify.prove("e <= d/(1 - gamma)", DISCOUNT | {"whole": "e <= d + gamma*e"})
    return proof.qed(
        using=proof.apply(rearranged, {"e": error, "d": step}, using=[triangle, rest, "discount"])
    )


def residual_bound(backup: Backup) -> Result:
    contraction, model = CONTRACTIONS[backup]
    proof = Proof(
        f"{distance('u', 'v')} <= max(abs({backup('u')} - u[s]) for s in S)/(1 - gamma)",
        model | {"fixed point": f"all(v[s] == {backup('v')} for s in S)"},
    )
    shrinks = proof.apply(contraction, using=model)
    where = {"Tu[s]": backup("u"), "Tv[s]": backup("v")}
    return proof.qed(
        using=proof.apply(a_small_step_means_a_small_error, where, using=[shrinks, "fixed point", "discount"])
    )


@claim("bellman.contraction.residual")
def one_backup_bounds_the_error() -> Result:
    """Any guess u is within its Bellman residual, over 1 - gamma, of the optimal values. So one backup can
    certify an answer without solving the MDP."""
    return residual_bound(best)


@claim("bellman.contraction.policy-residual")
def one_backup_bounds_a_policys_error() -> Result:
    """Any guess u is within the residual of a policy's backup, over 1 - gamma, of that policy's values."""
    return residual_bound(expected)
