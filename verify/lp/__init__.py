"""Linear programs: solve one exactly, or judge another solver's answer."""

from verify.lp.api import LP
from verify.lp.certificates import LPResult

__all__ = ["LP", "LPResult"]
