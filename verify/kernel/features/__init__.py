"""Whether a binned model is Markov. The other questions on features are theorems at arrays."""

from verify.kernel.features.binning import check_binning

CHECKERS = {"binning": check_binning}
