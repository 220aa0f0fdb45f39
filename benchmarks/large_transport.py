"""Large transport questions beside their peers: python benchmarks/large_transport.py line|csv|images

Times are CPU seconds. A command's time and peak memory include starting Python.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

_EMD = """
import sys, numpy as np, ot
a, b = (np.load(name).ravel() / 1 for name in sys.argv[1:3])
pixels = np.argwhere(np.ones((89, 89))) / 1
ot.emd(a / a.sum(), b / b.sum(), ot.dist(pixels, pixels, sys.argv[3]), numItermax=10**9)
"""


def run(*arguments: object) -> tuple[float, float]:
    """The seconds and the gigabytes of a Python process, which must succeed."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def line(count: int = 10**6) -> None:
    import ot
    from scipy.stats import wasserstein_distance

    from verify.testing import assert_wasserstein

    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, count))
    for name, (a, b) in {"equal": (None, None), "random": rng.dirichlet(np.ones(count), 2)}.items():
        start = time.process_time()
        wasserstein_distance(x, y, a, b)
        base = time.process_time() - start
        for p in (1, 3, 1.5):
            distance, start = ot.wasserstein_1d(x, y, a, b, p=p) ** (1 / p), time.process_time()
            assert_wasserstein(x, y, distance, p=p, a=a, b=b)
            ratio = (time.process_time() - start) / base
            print(f"{name} weights, p = {p}: scipy {base:.2f} s, check {ratio:.1f} x", flush=True)


def csv(folder: Path, size: int = 2000) -> None:
    import ot

    rng = np.random.default_rng(0)
    (a, b), cost = rng.dirichlet(np.ones(size), 2), rng.random((size, size))
    np.savez(folder / "problem.npz", a=a, b=b, cost=cost)
    plan = ot.emd(a, b, cost, numItermax=10**8)
    np.save(folder / "plan.npy", plan)
    np.savetxt(folder / "savetxt.csv", plan, delimiter=",")
    np.savetxt(folder / "short.csv", plan, delimiter=",", fmt="%s")
    command = ("-m", "verify", "transport", folder / "problem.npz", "--plan")
    base, _ = run(*command, folder / "plan.npy")
    for name in ("savetxt.csv", "short.csv"):
        seconds, memory = run(*command, folder / name)
        print(f"{name}: npy {base:.1f} s, csv {seconds / base:.1f} x, {memory:.2f} GB", flush=True)


def images(folder: Path, metric: str) -> None:
    paths = [folder / "first.npy", folder / "second.npy"]
    for path, image in zip(paths, np.random.default_rng(0).integers(1, 256, (2, 89, 89)), strict=True):
        np.save(path, image)
    ours = run("-m", "verify", "transport", *paths, "--images", "--normalize", "--metric", metric)
    for name, (seconds, memory) in {"verify": ours, "ot.emd": run("-c", _EMD, *paths, metric)}.items():
        print(f"{name}: {seconds:.0f} s, {memory:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", choices=["line", "csv", "images"])
    parser.add_argument("--metric", default="sqeuclidean", help="for the images")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.question == "line":
            line()
        elif options.question == "csv":
            csv(Path(folder))
        else:
            images(Path(folder), options.metric)


if __name__ == "__main__":
    main()
