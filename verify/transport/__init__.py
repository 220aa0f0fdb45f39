"""Optimal transport: exact optima, verdicts on other solvers' answers, and entropic bounds."""

from verify.transport.problem import Transport

__all__ = ["Transport"]
