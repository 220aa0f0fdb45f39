"""Statements over finite sums and maxima: reading them, proving and refuting them, and showing the proofs."""

from verify.lazy import exports

__all__, __getattr__ = exports(
    __name__,
    {
        "verify.symbolic.derive": "collect substitute",
        "verify.symbolic.expressions": "Exists ForAll IndexSet MaxOver MinOver Nat Quotient SumOver XLogY",
        "verify.symbolic.instances": "confirm refute",
        "verify.symbolic.latex.document": "to_latex",
        "verify.symbolic.script": "Proof prove",
        "verify.symbolic.steps": "Step",
        "verify.symbolic.into_sympy": "to_sympy",
    },
)
