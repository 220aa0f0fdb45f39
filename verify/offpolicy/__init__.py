"""Off-policy evaluation with continuous treatments, after Kallus and Zhou (AISTATS 2018)."""

from verify.lazy import exports

__all__, __getattr__ = exports(
    __name__,
    {
        "verify.offpolicy.asymptotics": "Expansion derived expand",
        "verify.offpolicy.bandwidth": "plug_in_bandwidth",
        "verify.offpolicy.estimators": "Estimate direct discrete_ipw doubly_robust ipw self_normalized",
        "verify.offpolicy.evaluation": "Evaluation Overlap evaluate",
        "verify.offpolicy.kernels": "KERNELS Kernel",
        "verify.offpolicy.logs": "Log read_log",
        "verify.offpolicy.models": "Context Model",
        "verify.offpolicy.piecewise": "Piecewise",
        "verify.offpolicy.policies": "LinearPolicy optimize_linear",
        "verify.offpolicy.simulation": "confirm_by_simulation",
        "verify.offpolicy.studies": "DosingStudy ExperimentOne",
        "verify.offpolicy.weighting": "weights",
    },
)
