"""Statements over finite sums and maxima: proofs for every size, and exact evaluation at a point."""

from verify.kernel.symbolic.points import check_point
from verify.kernel.symbolic.theorems import check_theorem

CHECKERS = {"point": check_point, "theorem": check_theorem}
