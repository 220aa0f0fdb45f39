"""Values, q-values and policies of finite MDPs. docs/mdp.md gives the theorem behind each check."""

from verify.kernel.mdp.checkers import check_policy, check_q_values, check_solution, check_values

CHECKERS = {
    "policy": check_policy,
    "q-values": check_q_values,
    "solution": check_solution,
    "values": check_values,
}
