"""Statements over finite sums and maxima: reading them, proving and refuting them, and showing the proofs."""

from verify.lazy import exports

__all__, __getattr__ = exports(
    __name__,
    {
        "verify.symbolic.bridge.derive": "collect differentiate solve substitute",
        "verify.symbolic.bridge.expressions": (
            "Exists ForAll IndexSet MaxOver MinOver Nat Quotient Real SumOver XLogY"
        ),
        "verify.symbolic.certifying": "certify",
        "verify.symbolic.finding": "find_lemmas",
        "verify.symbolic.instances": "confirm refute",
        "verify.symbolic.latex.document": "to_latex",
        "verify.symbolic.printing.text": "with_full_proof",
        "verify.symbolic.script": "Proof prove",
        "verify.symbolic.steps": "Step",
        "verify.symbolic.bridge.writing": "to_sympy",
    },
)
