import json
from fractions import Fraction as F

import numpy as np

import verify
from verify.features import LinearTD
from verify.kernel.certificate import replay


def random_walk():
    """Sutton and Barto's five states between two ends, with the values 1/6 to 5/6."""
    P = np.eye(7, k=1) / 2 + np.eye(7, k=-1) / 2
    P[[0, 6]] = np.eye(7)[[0, 6]]
    return verify.MDP(P, [0, 0, 0, 0, 0, 0.5, 0], 1, start=3)


def student():
    """Silver's student MDP: Facebook, three classes and the end. Action 1 is to study, or to quit."""
    to = np.eye(5)
    P = [[to[0], to[0], to[4], [0, 0.2, 0.4, 0.4, 0], to[4]], [to[1], to[2], to[3], to[4], to[4]]]
    return verify.MDP(np.array(P), [[-1, 0], [-1, -2], [0, -2], [1, 10], [0, 0]], 1)


def gridworld():
    """Sutton and Barto's 4 x 4 grid, in which each move costs 1 until a corner is reached."""
    P, R = np.zeros((4, 16, 16)), np.zeros((16, 4))
    for action, move in enumerate([(0, 1), (1, 0), (0, -1), (-1, 0)]):
        for state in range(16):
            row, column = np.clip(np.add(divmod(state, 4), move), 0, 3)
            ended = state in (0, 15)
            P[action, state, state if ended else 4 * row + column], R[state, action] = 1, ended - 1
    return verify.MDP(P, R, 1)


def baird():
    """The model, whose action 1 leads to the last state, and its features."""
    P = np.zeros((2, 7, 7))
    P[0, :, :6], P[1, :, 6] = 1 / 6, 1
    X = np.c_[2 * np.eye(7), np.ones(7)]
    X[6, 6:] = 1, 2
    return verify.MDP(P, np.zeros((7, 2)), 0.99), X


def with_system(A, b=None):
    """A problem whose expected update is (b - Aw) / size: state i has feature i alone, and then moves on."""
    A, size = np.array(A, dtype=object), len(A)
    P = np.tile(np.eye(2 * size)[size:], (2, 1))
    X = np.vstack([np.eye(size, dtype=int), 2 * (np.eye(size, dtype=int) - A)]).tolist()
    mdp = verify.MDP(P, [*(b or [0] * size), *[0] * size], 0.5)
    return LinearTD(mdp, X, weighting=[1] * size + [0] * size, terminal=[])


def random_chain(rng, size):
    """Rows of quarters, so that coincidences such as repeated eigenvalues are common."""
    return [[F(int(k), 4) for k in rng.multinomial(4, rng.dirichlet([0.3] * size))] for _ in range(size)]


def document(result):
    return json.loads(json.dumps(result.certificate.document()))


def survives_a_file(result):
    return replay(document(result)).conclusion == result.certificate.conclusion
