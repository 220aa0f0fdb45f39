"""Inputs past each limit, and just below it, run under a memory cap: `python -m tests.campaign.limits`."""

import argparse
import gc
import os
import resource
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from tests.campaign import samples
from tests.campaign.extremes import BELOW, COUNTED, PAST
from verify.cli import main

MEMORY_BYTES = 2 * 2**30
SECONDS_TO_REFUSE, SECONDS_TO_WORK = 10, 120
_LOADED_ONCE = (
    "mdp.api",
    "transport.files",
    "variance.api",
    "symbolic.script",
    "reductions.library",
    "offpolicy.logs",
)


class Outcome(NamedTuple):
    status: int
    output: str
    seconds: float
    megabytes: int


def capped(case, seconds):
    """Run the command in a child process, so that its memory and time are its own."""
    with tempfile.TemporaryDirectory() as folder:
        samples.write_all(Path(folder))
        sys.stdout.flush()
        if not (child := os.fork()):
            try:
                _run(case, folder, seconds)
            except SystemExit as stop:
                sys.stdout.flush()
                os._exit(stop.code or 0)
            finally:
                os._exit(99)
        _, status, usage = os.wait4(child, 0)
        output = Path(folder, "output").read_text()
    return Outcome(
        os.waitstatus_to_exitcode(status), output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024
    )


def _run(case, folder, seconds):
    os.chdir(folder)
    descriptor = os.open("output", os.O_WRONLY | os.O_CREAT)
    for stream in (1, 2):
        os.dup2(descriptor, stream)
    sys.argv = ["verify", *case()]
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    main()


def is_refusal(outcome):
    """By a stated limit, and not for want of memory. A limit that search meets gives `unknown`."""
    return outcome.status in (2, 3) and "limit" in outcome.output and "more memory" not in outcome.output


def report():
    parser = argparse.ArgumentParser(prog="python -m tests.campaign.limits", description=__doc__)
    parser.add_argument("--below", action="store_true", help="run the inputs just below the limits")
    parser.add_argument("--quick", action="store_true", help="leave out the limits that count work")
    parser.add_argument("names", nargs="*", help="only these cases")
    options, failures = parser.parse_args(), 0
    for module in _LOADED_ONCE:
        import_module(f"verify.{module}")
    gc.freeze()  # so that a child's collector does not copy the parent's memory
    cases = BELOW if options.below else PAST
    for name in options.names or [name for name in cases if not (options.quick and name in COUNTED)]:
        outcome = capped(
            cases[name], SECONDS_TO_WORK if options.below or name in COUNTED else SECONDS_TO_REFUSE
        )
        passed = outcome.status in (0, 1, 3) if options.below else is_refusal(outcome)
        failures += not passed
        detail = "" if passed else f"  FAILED: {outcome.output[-250:]!r}"
        print(
            f"{name:28} exit {outcome.status:2} {outcome.seconds:6.1f} s {outcome.megabytes:6} MB{detail}",
            flush=True,
        )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(report())
