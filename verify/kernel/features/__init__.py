"""Linear approximation: the stability of the expected TD update, and binned models."""

from verify.kernel.features.binning import check_binning
from verify.kernel.features.stability import check_stability

CHECKERS = {"binning": check_binning, "stability": check_stability}
