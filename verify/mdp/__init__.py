"""Finite Markov decision processes: solve one with a certificate, or judge another solver's answer."""

from verify.mdp.api import MDP

__all__ = ["MDP"]
