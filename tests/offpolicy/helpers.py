"""Textbook formulas, written without the package."""

import math

import numpy as np

from verify.offpolicy import Context, Model, Piecewise

SHAPES = {
    "epanechnikov": lambda u: 0.75 * (1 - u * u) if abs(u) <= 1 else 0.0,
    "gaussian": lambda u: math.exp(-u * u / 2) / math.sqrt(2 * math.pi),
    "triangular": lambda u: max(0.0, 1 - abs(u)),
    "box": lambda u: 0.5 if abs(u) <= 1 else 0.0,
    "cosine": lambda u: math.pi / 4 * math.cos(math.pi * u / 2) if abs(u) <= 1 else 0.0,
}

FOUR_ROWS = {
    "treatment": [0.2, -0.25, 3, 1.5],
    "outcome": [2, 4, 9, -1],
    "propensity": [0.5, 0.25, 0.5, 2],
    "target": [0.2, 0, 0, 1.25],
}


def epanechnikov(u):
    return 0.75 * np.maximum(1 - u * u, 0)


def parabola(noise=1):
    return Model(Context(Piecewise.uniform(-1, 1), [1, 0, 1], 0, noise=noise))
