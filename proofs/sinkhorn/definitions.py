"""The notions of entropic transport, which add to those of transport."""

from fractions import Fraction
from typing import Any

from proofs.transport.definitions import PLAN, SWAP, TRANSPORT
from proofs.transport.distance import GLUING

ENTROPIC = TRANSPORT | {
    "information(P, a, b)": "entropy(a) + entropy(b) - entropy(P)",
    # The Sinkhorn distance is the least cost over U_alpha.
    "Inside(P, a, b, alpha)": "Plan(P, a, b) and information(P, a, b) <= alpha",
    "D(a, b, alpha)": "min(cost(P) for P in Real(I, J) if Inside(P, a, b, alpha))",
    # P^lambda minimizes cost - entropy/lambda, or lambda times that.
    "objective(P, lam)": "lam*cost(P) - entropy(P)",
    "Entropic(P, lam)": (
        "Plan(P, a, b) and all(objective(P, lam) <= objective(Q, lam) for Q in Real(I, J) if Plan(Q, a, b))"
    ),
    "Scaled(P, lam, r, s)": "r >= 0 and s >= 0 and P == r[:, None]*exp(-lam*M)*s",
}
ON_ONE_SET = GLUING | ENTROPIC

LAWS = {"weights": "a in Simplex(I) and b in Simplex(J)", "M": "M in Real(I, J)"}
JOINT = {"weights": LAWS["weights"], "P": PLAN["P"], "plan": PLAN["plan"]}
SCALED = {name: PLAN[name] for name in PLAN} | {
    "r": "r in Real(I)",
    "s": "s in Real(J)",
    "scaled": "Scaled(P, lam, r, s)",
}

KERNEL = [[Fraction(1), Fraction(1, 2)], [Fraction(1, 2), Fraction(1)]]  # of SWAP, at lambda = log 2
THIRDS: dict[str, Any] = SWAP | {
    "lam": "log(2)",
    "P": [["1/3", "1/6"], ["1/6", "1/3"]],
    "r": [1, 1],
    "s": ["1/3"] * 2,
}
