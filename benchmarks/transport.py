"""Exact transport beside `ot.emd` on the same problem: python benchmarks/transport.py [--help]

Times are CPU seconds, the least of a few alternating runs. Ours include building the model.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import ot
from scipy.spatial.distance import cdist

from verify import Transport
from verify.transport import proposers

SIZE = 2000
Problem = tuple[np.ndarray, np.ndarray, np.ndarray]


def problems() -> Iterator[tuple[str, Problem]]:
    rng = np.random.default_rng(0)
    a, b = (side / side.sum() for side in rng.random((2, SIZE)))
    uniform, cost = np.full(SIZE, 1 / SIZE), rng.random((SIZE, SIZE))
    yield "random weights", (a, b, cost)
    yield "uniform weights", (uniform, uniform, cost)
    pixels = np.argwhere(np.ones((40, SIZE // 40)))
    whole_a, whole_b = (rng.multinomial(10**7, side).astype(float) for side in (a, b))
    for metric in ("sqeuclidean", "cityblock"):
        grid = cdist(pixels, pixels, metric)
        yield f"integer grid, {metric}", (whole_a, whole_b, grid)
        yield f"scaled grid, {metric}", (a, b, grid / grid.max())


def emd(problem: Problem) -> tuple[np.ndarray, dict]:
    return ot.emd(*problem, numItermax=10**8, log=True)


def solve(problem: Problem) -> None:
    if Transport(*problem).solve().verdict != "certified":
        raise SystemExit("the optimum was not certified")


def check(problem: Problem, plan: np.ndarray, log: dict) -> None:
    if Transport(*problem).check(plan, (log["u"], log["v"])).verdict != "certified":
        raise SystemExit("POT's plan was not certified")


def seconds(task: Callable[[], object]) -> float:
    start = time.process_time()
    task()
    return time.process_time() - start


def peak_bytes(task: Callable[[], object]) -> int:
    """What Python and numpy allocate. POT's own C++ arrays are seen in neither run."""
    proposers._POT_BYTES_PER_PAIR = 0  # the trial allocation of those arrays touches no page
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def questions(size: int, repeats: int) -> None:
    """Each kind of question at one size, beside POT's own solve."""
    rng = np.random.default_rng(0)
    a, b = (side / side.sum() for side in rng.random((2, size)) + 0.1)
    (x, y), cost = rng.normal(size=(2, size, 2)), rng.random((size, size))
    exact, blurred = partial(emd, (a, b, cost)), partial(ot.sinkhorn, a, b, cost, 0.1, stopThr=1e-12)
    (plan, log), dense, posed = exact(), blurred(), partial(Transport, a, b, cost)
    points = partial(Transport.from_points, x, y, a, b, metric="euclidean")
    tasks = {
        "ot.emd": exact,
        "ot.sinkhorn": blurred,
        "solve": lambda: posed().solve(),
        "check": lambda: posed().check(plan),
        "check_cost": lambda: posed().check_cost(log["cost"]),
        "check of a dense, wrong plan": lambda: posed().check(dense),
        "entropic": lambda: posed().entropic(0.1),
        "check_entropic": lambda: posed().check_entropic(dense, 0.1),
        "solve, euclidean": lambda: points().solve(),
    }
    for name, task in tasks.items():
        print(f"{name:30} {1000 * min(seconds(task) for _ in range(repeats)):.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true", help="measure peak memory, not time")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--questions", type=int, metavar="SIZE", help="time each question at this size")
    options = parser.parse_args()
    if options.questions:
        return questions(options.questions, options.repeats)
    for name, problem in problems():
        peer, ours = partial(emd, problem), partial(solve, problem)
        if options.memory:
            extra = (peak_bytes(ours) - peak_bytes(peer)) / problem[2].nbytes
            print(f"{name:26} {extra:.2f} x the cost matrix beyond ot.emd", flush=True)
            continue
        tasks = (peer, ours, partial(check, problem, *peer()))
        base, solving, checking = np.min([list(map(seconds, tasks)) for _ in range(options.repeats)], axis=0)
        print(
            f"{name:26} ot.emd {base:.2f} s, solve {solving / base:.2f} x, check {checking / base:.2f} x",
            flush=True,
        )


if __name__ == "__main__":
    main()
