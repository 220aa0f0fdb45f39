"""Proved theorems at given arrays. The subjects build on this, and it loads no prover and no solver."""

from verify.numeric.applying import apply_theorem, enclose
from verify.numeric.values import sparse_array

__all__ = ["apply_theorem", "enclose", "sparse_array"]
