"""Proofs, exact certificates and small counterexamples. Solvers propose; a small kernel decides."""

from verify.lazy import exports

__all__, __getattr__ = exports(
    __name__,
    {
        "verify.claims": "claim",
        "verify.kernel.errors": "InputError LimitError",
        "verify.kernel.verdicts": "Scope Verdict",
        "verify.lp": "LP",
        "verify.mdp": "MDP",
        "verify.reductions": "Problem Reduction",
        "verify.results": "Result cite every replay tested",
        "verify.symbolic": "Proof certify confirm prove refute",
        "verify.transport": "Transport",
        "verify.variance": "MeanVariance",
    },
)
