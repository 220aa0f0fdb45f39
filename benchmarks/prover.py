"""The automatic prover on textbook statements: python benchmarks/prover.py [--z3] [--seconds S] [--only TEXT]

Times are CPU seconds for `verify.prove`, the kernel's check included. The peer, z3, has the same limit but an
easier task: every index set has 3 elements, and it gives no certificate. It knows log and exp only through
the lemmas of `verify.symbolic.points.encoding`.
"""

import argparse
import multiprocessing
import signal
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import z3

import verify
from verify.symbolic.inputs import Reader
from verify.symbolic.points.encoding import Encoding
from verify.symbolic.points.grounding import Grounding, Shape
from verify.symbolic.search.context import Deadline

STATEMENTS = Path(__file__).with_name("statements.txt")
PEER_SIZE = 3


class Problem(NamedTuple):
    section: str
    line: int
    goal: str
    given: list[str]


class Outcome(NamedTuple):
    proved: bool
    seconds: float


def problems() -> Iterator[Problem]:
    section = ""
    shorthands: dict[str, list[str]] = {}
    for number, line in enumerate(STATEMENTS.read_text().splitlines(), 1):
        if line.startswith("["):
            section = line.strip("[]")
        elif ":=" in line:
            name, _, hypotheses = line.partition(":=")
            shorthands[name.strip()] = hypotheses.split(";")
        elif line and not line.startswith("#"):
            goal, *given = (part.strip() for part in line.split(";"))
            expanded = [text.strip() for part in given for text in shorthands.get(part, [part])]
            yield Problem(section, number, goal, expanded)


def ours(problem: Problem, seconds: float) -> Outcome:
    start = time.process_time()
    verdict = verify.prove(problem.goal, problem.given, seconds=seconds).verdict
    if verdict != "proved":
        print(f"line {problem.line} is {verdict}: {problem.goal}", flush=True)
    return Outcome(verdict == "proved", time.process_time() - start)


def peer(problem: Problem, seconds: float) -> Outcome:
    """z3's own limit is on the clock, so it runs in a process that ends when its CPU time is up."""
    spent = multiprocessing.Value("d", seconds)

    def solve() -> None:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        start = time.process_time()
        is_proved = has_no_small_counterexample(problem, seconds)
        spent.value = time.process_time() - start
        raise SystemExit(not is_proved)

    process = multiprocessing.get_context("fork").Process(target=solve)
    process.start()
    process.join()
    return Outcome(process.exitcode == 0, spent.value)


def has_no_small_counterexample(problem: Problem, seconds: float) -> bool:
    statement, _ = Reader().statement(problem.goal, problem.given, None)
    signature, deadline = statement.signature(), Deadline.after(seconds)
    shape = Shape(dict.fromkeys(signature.sets, PEER_SIZE), PEER_SIZE, PEER_SIZE + 1)
    grounding, solver = Grounding(signature, shape, deadline), z3.Solver()
    encoding = Encoding(grounding.graph, deadline)
    solver.add([encoding(grounding.formula(x, {})) for x in (*statement.given, ("not", statement.goal))])
    solver.add(encoding.lemmas)
    return bool(solver.check() == z3.unsat)


def summary(outcomes: Sequence[Outcome]) -> str:
    times = sorted(outcome.seconds for outcome in outcomes if outcome.proved)
    rate = f"{len(times)}/{len(outcomes)} ({len(times) / len(outcomes):.0%})"
    if not times:
        return rate
    median, most = statistics.median(times), times[len(times) * 9 // 10]
    return f"{rate}, median {median:.2f} s, 9 in 10 within {most:.2f} s, slowest {times[-1]:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--z3", action="store_true", help=f"also run z3 at size {PEER_SIZE}")
    parser.add_argument("--seconds", type=float, default=10, help="the limit for each statement")
    parser.add_argument("--only", default="", help="run the sections whose title has this text")
    options = parser.parse_args()
    chosen = [problem for problem in problems() if options.only in problem.section]
    if not chosen:
        parser.error(f"no section's title has {options.only!r}")
    for name, prover in [("verify", ours), *([("z3", peer)] if options.z3 else [])]:
        sections: dict[str, list[Outcome]] = {}
        for problem in chosen:
            sections.setdefault(problem.section, []).append(prover(problem, options.seconds))
        sections["all"] = [outcome for outcomes in sections.values() for outcome in outcomes]
        for section, outcomes in sections.items():
            print(f"{name:6} {section:6} {summary(outcomes)}", flush=True)


if __name__ == "__main__":
    main()
