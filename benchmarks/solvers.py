"""How many planted faults the default hunts catch, and whether they pass correct solvers.

python benchmarks/solvers.py [--seeds N] [--only TEXT] [--show]. Times are CPU seconds, shrinking included.
"""

import argparse
import time

from faulty_solvers import CORRECT, FAULTY

from verify import testing


def run(subject: str, solver, seed: int, show: bool) -> bool:
    """Whether the solver fails."""
    start, failure = time.process_time(), ""
    try:
        outcome = (
            f"passes, {getattr(testing, f'assert_{subject}_solver')(solver, seed=seed).undecided} undecided"
        )
    except AssertionError as error:
        failure = str(error)
        outcome = "FAILS: " + (failure if show else failure.splitlines()[0][:100])
    print(f"{solver.__name__:36} seed {seed} {time.process_time() - start:5.1f} s  {outcome}", flush=True)
    return bool(failure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--only", default="", help="a part of a solver's name, a subject, caught or false")
    parser.add_argument("--show", action="store_true", help="print each report whole")
    options = parser.parse_args()
    for title, table in (("false alarms", CORRECT), ("faults caught", FAULTY)):
        failures = [
            run(subject, solver, seed, options.show)
            for subject, solvers in table.items()
            for solver in solvers
            if options.only in f"{title} {subject} {solver.__name__}"
            for seed in range(options.seeds)
        ]
        print(f"{title}: {sum(failures)} of {len(failures)}\n")


if __name__ == "__main__":
    main()
