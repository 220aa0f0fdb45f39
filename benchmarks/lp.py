"""Exact linear programming beside SoPlex's exact mode: python benchmarks/lp.py FILE.mps ...

Times are CPU seconds, the least of a few alternating runs, from the file to the answer. SoPlex's include
starting its process. Ours include the kernel's check of the data, but not Python's start or its imports.
"""

import argparse
import re
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from verify import LP

EXACT_MODE = """\
int:readmode = 1
int:solvemode = 2
int:syncmode = 1
int:checkmode = 2
real:feastol = 0
real:opttol = 0
"""


def ours(path: Path) -> tuple[float, float]:
    """The time and the optimum."""
    start = time.process_time()
    result = LP.load(path).solve()
    if result.value is None:
        raise SystemExit(f"{path}: no optimum was certified")
    return time.process_time() - start, float(result.value)


def theirs(command: list[str], path: Path) -> tuple[float, float]:
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run([*command, str(path)], capture_output=True, text=True, check=True).stdout
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
    return seconds, float(re.findall(r"Objective value\s*: (\S+)", output)[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--soplex", default="soplex", help="the program, as from conda-forge")
    parser.add_argument("--repeats", type=int, default=5)
    options, ratios = parser.parse_args(), []
    with tempfile.NamedTemporaryFile("w") as settings:
        print(EXACT_MODE, file=settings, flush=True)
        command = [options.soplex, f"--loadset={settings.name}"]
        for path in options.files:
            runs = [(ours(path), theirs(command, path)) for _ in range(options.repeats)]
            (own, value), (peer, expected) = map(min, zip(*runs, strict=True))
            if abs(value - expected) > 1e-7 * abs(expected):
                raise SystemExit(f"{path}: our optimum is {value}, and SoPlex's {expected}")
            ratios.append(own / peer)
            print(f"{path.name:20} ours {own:.3f} s, SoPlex {peer:.3f} s, {ratios[-1]:.2f} x", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f} x")


if __name__ == "__main__":
    main()
