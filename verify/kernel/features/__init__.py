"""Linear approximation: ranks, the stability of the expected TD update, and binned models."""

from verify.kernel.features.binning import check_binning
from verify.kernel.features.rank import check_rank
from verify.kernel.features.stability import check_stability

CHECKERS = {"binning": check_binning, "rank": check_rank, "stability": check_stability}
