"""Check a reduction between decision problems: a certificate over a family, or a small counterexample."""

from verify.lazy import exports

__all__, __getattr__ = exports(
    __name__,
    {
        "verify.kernel.variance.model": "Episodic",
        "verify.reductions.classics": (
            "INDEPENDENT_SET_TO_VERTEX_COVER SAT_TO_THREE_SAT SUBSET_SUM_TO_PARTITION "
            "THREE_SAT_TO_INDEPENDENT_SET THREE_SAT_TO_SUBSET_SUM"
        ),
        "verify.reductions.constraints": "at_least at_most between exactly",
        "verify.reductions.dimacs": "read_dimacs",
        "verify.reductions.formulas": (
            "EXACT_THREE_SAT SAT STRICT_THREE_SAT THREE_SAT Formula random_formulas small_formulas"
        ),
        "verify.reductions.gadgets": (
            "SAT_TO_CONSTRAINED_MDP gadget partition_gadget partition_to_zero_variance sat_to_zero_variance"
        ),
        "verify.reductions.grading": "grade",
        "verify.reductions.graphs": "INDEPENDENT_SET VERTEX_COVER Graph GraphProblem",
        "verify.reductions.mdps": "CONSTRAINED_MDP ConstrainedMDP ZeroVariancePolicy",
        "verify.reductions.problem": "PredicateProblem Problem",
        "verify.reductions.reduction": "Reduction",
        "verify.reductions.sums": "PARTITION SUBSET_SUM SubsetSum",
        "verify.reductions.zero_variance": "decide_zero_variance",
    },
)
