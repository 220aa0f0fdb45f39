"""Certifying both sides of the SAT to zero-variance reduction, beside python-sat's bare solve of the formula.

Usage: python benchmarks/reductions.py [FILE.cnf ...]
"""

import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from pysat.solvers import Cadical195

import verify
from verify.kernel.certificate import Certificate
from verify.reductions import Formula, random_formulas, read_dimacs, sat_to_zero_variance


def timed(work: Callable[[], object]) -> tuple[float, float, object]:
    """CPU seconds, with those of worker processes, then seconds on the clock, then the outcome."""
    cpu, clock = sum(os.times()[:4]), time.perf_counter()
    outcome = work()
    return sum(os.times()[:4]) - cpu, time.perf_counter() - clock, outcome


def bare_solve(formulas: Sequence[Formula]) -> int:
    satisfiable = 0
    for formula in formulas:
        with Cadical195(bootstrap_with=formula.clauses) as solver:
            satisfiable += solver.solve()
    return satisfiable


def compare(name: str, formulas: Sequence[Formula], certify: Callable[[], verify.Result]) -> None:
    start = time.process_time()
    satisfiable = bare_solve(formulas)
    bare = time.process_time() - start
    cpu, clock, result = timed(certify)
    if (
        result.verdict != "certified"
        or result.facts.get("yes", result.facts.get("satisfiable")) != satisfiable
    ):
        sys.exit(f"{name}: {result!r}")
    saved = result.certificate.document()
    kernel, _, _ = timed(lambda: Certificate(saved["kind"], saved["problem"], saved["evidence"]))
    print(f"{name:<28}{clock:8.2f}{cpu:8.2f}{kernel:8.2f}{bare:8.3f}{cpu / bare:8.0f}")


def main() -> None:
    reduction, sweep = sat_to_zero_variance(), random_formulas(1000, 20, seed=1)
    print(f"{'seconds':<28}{'clock':>8}{'CPU':>8}{'replay':>8}{'bare':>8}{'ratio':>8}")
    compare("1,000 formulas, 20 variables", sweep, lambda: reduction.check(sweep))
    singles = {"1 formula, 200 variables": random_formulas(1, 200, ratio="4.4", seed=1)[0]}
    singles |= {Path(path).name: read_dimacs(path) for path in sys.argv[1:]}
    for name, formula in singles.items():
        compare(name, [formula], lambda formula=formula: reduction.check_one(formula))


if __name__ == "__main__":
    main()
