"""Solvers with one planted fault each, and correct ones, for benchmarks/solvers.py. All are model-written."""

import numpy as np
import ot
from quantecon.markov import DiscreteDP
from scipy.optimize import linear_sum_assignment, linprog

FAULTY: dict[str, list] = {"transport": [], "mdp": [], "lp": []}
CORRECT: dict[str, list] = {"transport": [ot.emd], "mdp": [], "lp": [linprog]}


def listed(table, subject):
    def add(solver):
        table[subject].append(solver)
        return solver

    return add


@listed(CORRECT, "transport")
def highs_transport(a, b, cost):
    n, m = cost.shape
    sums = np.vstack([np.kron(np.eye(n), np.ones(m)), np.kron(np.ones(n), np.eye(m))])
    return linprog(cost.ravel(), A_eq=sums[:-1], b_eq=np.concatenate([a, b])[:-1]).x.reshape(n, m)


@listed(FAULTY, "transport")
def forgets_the_total(a, b, cost):
    return ot.emd(a / a.sum(), b / b.sum(), cost)


@listed(FAULTY, "transport")
def caps_its_pivots(a, b, cost):
    return ot.emd(a, b, cost, numItermax=200)


@listed(FAULTY, "transport")
def drops_small_weights(a, b, cost):
    plan = ot.emd(a, b, cost)
    return np.where(plan < 1e-5 * a.sum(), 0, plan)


@listed(FAULTY, "transport")
def rounds_costs_to_integers(a, b, cost):
    return ot.emd(a, b, np.round(cost * 1e4))


@listed(FAULTY, "transport")
def quantizes_costs_by_the_largest(a, b, cost):
    return ot.emd(a, b, np.round(cost / (np.abs(cost).max() or 1) * 2**15))


@listed(FAULTY, "transport")
def divides_by_the_largest_cost(a, b, cost):
    return ot.emd(a, b, cost / cost.max())


@listed(FAULTY, "transport")
def clips_negative_costs(a, b, cost):
    return ot.emd(a, b, np.maximum(cost, 0))


@listed(FAULTY, "transport")
def misplaces_rows_after_zero_weights(a, b, cost):
    plan = np.zeros(cost.shape)
    plan[: np.count_nonzero(a)] = ot.emd(a[a > 0], b, cost[a > 0])
    return plan


@listed(FAULTY, "transport")
def takes_nearly_uniform_for_uniform(a, b, cost):
    if len(a) != len(b) or not np.allclose([a, b], a.mean(), rtol=1e-2, atol=0):
        return ot.emd(a, b, cost)
    plan = np.zeros(cost.shape)
    plan[linear_sum_assignment(cost)] = a.mean()
    return plan


@listed(FAULTY, "transport")
def stays_put_on_equal_weights(a, b, cost):
    return np.diag(a) if np.array_equal(a, b) and not np.diag(cost).any() else ot.emd(a, b, cost)


@listed(FAULTY, "transport")
def reduces_costs_in_place(a, b, cost):
    cost -= cost.min(axis=1, keepdims=True)
    return ot.emd(a, b, cost)


@listed(CORRECT, "mdp")
def quantecon_policy_iteration(P, R, discount):
    return DiscreteDP(R, P.transpose(1, 0, 2), discount).solve("policy_iteration").v


@listed(CORRECT, "mdp")
def policy_iteration(P, R, discount, rounds=1000, margin=0.0):
    states, policy = np.arange(len(R)), R.argmax(axis=1)
    for _ in range(rounds):
        v = np.linalg.solve(np.eye(len(R)) - discount * P[policy, states], R[states, policy])
        q = R + discount * (P @ v).T
        better = q.max(axis=1) > q[states, policy] + margin + 1e-13 * np.abs(v)
        if not better.any():
            break
        policy = np.where(better, q.argmax(axis=1), policy)
    return v


def iterate(P, R, discount, stop):
    v = np.zeros(len(R))
    while True:
        v, old = (R + discount * (P @ v).T).max(axis=1), v
        if stop(v - old, v):
            return v


@listed(FAULTY, "mdp")
def caps_its_sweeps(P, R, discount):
    sweeps = iter(range(5000, -1, -1))
    return iterate(P, R, discount, lambda step, v: not next(sweeps) or not step.any())


@listed(FAULTY, "mdp")
def stops_on_the_step_alone(P, R, discount):
    return iterate(P, R, discount, lambda step, v: np.abs(step).max() < 1e-6)


@listed(FAULTY, "mdp")
def stops_on_the_span(P, R, discount):
    return iterate(P, R, discount, lambda step, v: np.ptp(step) <= 1e-13 * np.abs(v).max())


@listed(FAULTY, "mdp")
def stops_on_a_signed_step(P, R, discount):
    return iterate(P, R, discount, lambda step, v: step.max() <= 1e-13 * np.abs(v).max())


@listed(FAULTY, "mdp")
def caps_its_improvements(P, R, discount):
    return policy_iteration(P, R, discount, rounds=20)


@listed(FAULTY, "mdp")
def ignores_small_improvements(P, R, discount):
    return policy_iteration(P, R, discount, margin=1e-5)


@listed(FAULTY, "mdp")
def prunes_rare_transitions(P, R, discount):
    kept = np.where(P < 1e-5, 0, P)
    return policy_iteration(kept / kept.sum(axis=2, keepdims=True), R, discount)


@listed(FAULTY, "mdp")
def takes_absorbing_for_terminal(P, R, discount):
    absorbing = (np.diagonal(P, axis1=1, axis2=2) == 1).all(axis=0)
    return policy_iteration(P, np.where(absorbing[:, None], 0, R), discount)


@listed(FAULTY, "mdp")
def guesses_the_layout_of_rewards(P, R, discount):
    return policy_iteration(P, R.T if R.shape == P.shape[:2] else R, discount)


@listed(FAULTY, "mdp")
def defaults_a_zero_discount(P, R, discount):
    return policy_iteration(P, R, discount or 0.95)


@listed(FAULTY, "mdp")
def uses_a_finite_minus_infinity(P, R, discount):
    return np.maximum(policy_iteration(P, R, discount), -1e6)


@listed(CORRECT, "lp")
def highs_interior_point(*program):
    return linprog(*program, method="highs-ipm")


@listed(FAULTY, "lp")
def keeps_free_variables_nonnegative(c, A_ub, b_ub, A_eq, b_eq, bounds):
    return linprog(c, A_ub, b_ub, A_eq, b_eq, [(low or 0, high) for low, high in bounds]).x


@listed(FAULTY, "lp")
def skips_an_upper_bound_of_zero(c, A_ub, b_ub, A_eq, b_eq, bounds):
    return linprog(c, A_ub, b_ub, A_eq, b_eq, [(low, high or None) for low, high in bounds]).x


@listed(FAULTY, "lp")
def boxes_its_variables(c, A_ub, b_ub, A_eq, b_eq, bounds):
    box = [(-1e9 if low is None else low, 1e9 if high is None else high) for low, high in bounds]
    return linprog(c, A_ub, b_ub, A_eq, b_eq, box).x


@listed(FAULTY, "lp")
def penalizes_with_a_small_big_m(c, A_ub, b_ub, A_eq, b_eq, bounds):
    if linprog(c, A_ub, b_ub, A_eq, b_eq, bounds).x is None:
        return None
    k = len(b_eq)
    costs, equations = np.append(c, [1e5] * 2 * k), np.hstack([A_eq, np.eye(k), -np.eye(k)])
    x = linprog(
        costs, np.pad(A_ub, [(0, 0), (0, 2 * k)]), b_ub, equations, b_eq, bounds + [(0, None)] * 2 * k
    ).x
    return None if x is None else x[: len(c)]


@listed(FAULTY, "lp")
def drops_empty_rows_unchecked(c, A_ub, b_ub, A_eq, b_eq, bounds):
    ub, eq = A_ub.any(axis=1), A_eq.any(axis=1)
    return linprog(c, A_ub[ub], b_ub[ub], A_eq[eq], b_eq[eq], bounds).x


@listed(FAULTY, "lp")
def drops_small_coefficients(c, A_ub, b_ub, A_eq, b_eq, bounds):
    return linprog(c, A_ub * (np.abs(A_ub) > 1e-4), b_ub, A_eq * (np.abs(A_eq) > 1e-4), b_eq, bounds).x


@listed(FAULTY, "lp")
def needs_independent_equations(c, A_ub, b_ub, A_eq, b_eq, bounds):
    if len(b_eq) and np.linalg.matrix_rank(A_eq) < len(b_eq):
        return None
    return linprog(c, A_ub, b_ub, A_eq, b_eq, bounds).x


@listed(FAULTY, "lp")
def caps_its_iterations(*program):
    return linprog(*program, options={"maxiter": 30}).x
