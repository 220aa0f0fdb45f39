"""Declaring, finding and running claims."""

from verify.claims.declare import Claim, claim

__all__ = ["Claim", "claim"]
