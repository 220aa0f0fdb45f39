"""Markov chains, returns, and the Bellman equations of a finite discounted MDP.

Action `a` in state `s` pays `R[s, a]` on average, and leads to state `t` with probability `P[s, a, t]`.
A policy takes it with probability `pi[s, a]`. The discount is `g`.
"""
