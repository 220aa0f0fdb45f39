"""Each command under a memory cap. `python -m tests.campaign.limits` also runs the slow cases."""

import subprocess
import sys
from pathlib import Path

from tests.campaign.extremes import COUNTED, PAST

QUICK_BELOW = ["exponent", "digits of an answer", "nested names", "nested vertex", "statement length"]
QUICK_BELOW += ["statement nesting", "goal nesting", "bins", "replay, bundles"]


def outcomes(*arguments):
    command = [sys.executable, "-m", "tests.campaign.limits", *arguments]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, [line for line in run.stdout.splitlines() if "FAILED" in line] or run.stderr
    return run.stdout.splitlines()


def test_input_past_a_limit_is_refused_by_that_word():
    assert len(outcomes("--quick")) == len(PAST) - len(COUNTED)


def test_input_just_below_a_limit_is_answered():
    assert len(outcomes("--below", *QUICK_BELOW)) == len(QUICK_BELOW)
