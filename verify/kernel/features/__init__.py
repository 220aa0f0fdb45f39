"""Linear approximation: ranks, spans, projections, the expected TD update, and binned models."""

from verify.kernel.features.binning import check_binning
from verify.kernel.features.spans import check_fit, check_rank, check_span
from verify.kernel.features.stability import check_stability
from verify.kernel.features.td import check_fixed_point, check_projection

CHECKERS = {
    "binning": check_binning,
    "fit": check_fit,
    "fixed-point": check_fixed_point,
    "projection": check_projection,
    "rank": check_rank,
    "span": check_span,
    "stability": check_stability,
}
