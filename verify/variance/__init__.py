"""Mean against variance in a finite-horizon MDP, for each class of policy."""

from verify.episodic import Episodic
from verify.kernel.variance.policy import Policy
from verify.variance.api import MeanVariance
from verify.variance.results import VarianceResult

__all__ = ["Episodic", "MeanVariance", "Policy", "VarianceResult"]
