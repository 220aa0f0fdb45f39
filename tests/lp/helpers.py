"""Programs that several tests build."""

import numpy as np


def transport(cost, a, b):
    m, n = np.shape(cost)
    rows = np.vstack([np.kron(np.eye(m), np.ones(n)), np.kron(np.ones(m), np.eye(n))])
    return {"c": np.ravel(cost), "A_eq": rows, "b_eq": np.concatenate([a, b])}


def dual(data):
    return {"c": -np.array(data["b_eq"]), "A_ub": data["A_eq"].T, "b_ub": data["c"], "bounds": (None, None)}
