"""Exact integrals of piecewise polynomials: a smoothing kernel's constants, and an estimator's moments.

Both checkers compute everything from the problem, so neither reads any evidence.
"""

from verify.kernel.offpolicy.moments import check_moments
from verify.kernel.offpolicy.smoothing import check_kernel

CHECKERS = {"kernel": check_kernel, "moments": check_moments}
