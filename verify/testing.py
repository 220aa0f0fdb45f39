"""Assertions for pytest. Each returns its result, and fails with the reason in the user's terms."""

from verify.lazy import exports

__all__, __getattr__ = exports(
    __name__,
    {
        "verify.features.assertions": "assert_gradient assert_tile_coder",
        "verify.hunting.lp": "assert_lp_solver lp_problems",
        "verify.hunting.mdp": "assert_mdp_solver mdp_problems",
        "verify.hunting.transport": "assert_transport_solver transport_problems",
        "verify.lp.assertions": "assert_lp_optimal",
        "verify.mdp.assertions": (
            "assert_optimal_policy assert_optimal_q_values assert_optimal_values assert_policy_values"
        ),
        "verify.offpolicy.assertions": "assert_estimator assert_kernel",
        "verify.reductions.assertions": "assert_reduction",
        "verify.symbolic.assertions": "assert_proved assert_refuted",
        "verify.transport.assertions": (
            "assert_entropic_plan assert_optimal_cost assert_optimal_plan assert_wasserstein"
        ),
    },
)
