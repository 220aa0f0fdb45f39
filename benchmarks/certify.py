"""`certify` beside the same residual in plain floats: python benchmarks/certify.py

Times are CPU seconds, the least of three runs, once the theorem and the existence of `v` are proved.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import verify

CHAIN = ["0 <= g < 1", "P in Simplex(S, S)", "r, u, v in Real(S)", "v == r + g*P @ v"]


def chains() -> Iterator[tuple[str, Any]]:
    n, rng = 200_000, np.random.default_rng(0)
    places = rng.integers(n, size=3 * n), np.arange(0, 3 * n + 1, 3)
    yield "sparse, 200,000 states", sparse.csr_array((np.tile([0.25, 0.25, 0.5], n), *places), shape=(n, n))
    yield "dense, 1,000 states", rng.multinomial(10**6, np.full(1000, 0.001), 1000) / 10**6
    yield "the same, with rows to rescale", rng.dirichlet(np.ones(1000), 1000)


def seconds(task: Callable[[], object]) -> float:
    start = time.process_time()
    task()
    return time.process_time() - start


def in_floats(P: Any, r: np.ndarray, u: np.ndarray, g: float, eps: float) -> bool:
    return bool(P.min() >= 0 and np.allclose(P.sum(axis=1), 1) and abs(r + g * (P @ u) - u).max() <= eps)


def certified(theorem: verify.Result, at: dict[str, Any]) -> None:
    if verify.certify(theorem, at).verdict != "certified":
        raise SystemExit("the bound was not certified")


def main() -> None:
    theorem = verify.prove("abs(u - v) <= eps/(1 - g)", [*CHAIN, "abs(r + g*P @ u - u) <= eps"])
    for name, P in chains():
        u = np.random.default_rng(1).random(P.shape[0])
        at = {"P": P, "r": u - 0.9 * (P @ u), "u": u, "g": 0.9, "eps": 1e-12}
        tasks = partial(in_floats, **at), partial(certified, theorem, at)
        base, ours = np.min([list(map(seconds, tasks)) for _ in range(3)], axis=0)
        print(f"{name:32} floats {base:.4f} s, certify {ours:.2f} s, {ours / base:.0f} x", flush=True)


if __name__ == "__main__":
    main()
