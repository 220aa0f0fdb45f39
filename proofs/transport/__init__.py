"""Optimal transport on finite supports: plans and maps, Kantorovich duality, and the distance.

A plan `P[i, j]` moves the weights `a` to the weights `b`, and pays `M[i, j]` for each unit.
"""
