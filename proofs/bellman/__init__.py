"""Markov chains, returns, and the Bellman equations of a finite discounted MDP.

Action `a` in state `s` pays `R[s, a]` on average, and leads to state `t` with probability `P[a, s, t]`.
A policy takes it with probability `pi[s, a]`.
"""
