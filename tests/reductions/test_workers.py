"""Sweeps on several processes and on Dask."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

from tests.reductions.helpers import FEW, document
from tests.reductions.test_command import SCRIPT
from verify import InputError
from verify.reductions import gadget, random_formulas, sat_to_zero_variance
from verify.workers import mapped

FORMULAS = random_formulas(16, 6, ratio=5, seed=3)


@pytest.mark.parametrize("policies", ["markov", "reward-aware"])
def test_the_certificate_does_not_depend_on_the_workers(policies):
    one, three = (sat_to_zero_variance(policies).check(FORMULAS, workers=n, witnesses=2) for n in (1, 3))
    assert document(one) == document(three)
    assert one.explanation == three.explanation


@pytest.mark.parametrize("workers", [1, 2])
def test_an_interrupted_sweep_reports_its_part_and_does_not_pass(workers):
    parent = os.getpid()

    def instance(formula):
        while formula == FORMULAS[-3]:  # Python drops an interrupt that lands in the garbage collector.
            os.kill(parent, signal.SIGINT)
            time.sleep(30)
        return gadget(formula)

    result = replace(sat_to_zero_variance(), instance=instance).check(FORMULAS, workers=workers, witnesses=1)
    assert result.verdict == "unknown"
    assert f"Interrupted after {result.yes + result.no} of 16" in result.notes[0]
    assert workers > 1 or result.yes + result.no == 13
    assert not multiprocessing.active_children()


def test_stopping_while_results_are_in_the_pipe_does_not_hang():
    script = """
from verify.workers import mapped
for _ in range(5):
    results = mapped(lambda _: bytes(2_000_000), range(400), 2)
    print(len(next(results)))
    results.close()
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    # Now and then loky warns of a semaphore, which it then frees.
    assert run.stdout.split() == ["2000000"] * 5 and "Traceback" not in run.stderr, run.stderr


def test_a_worker_that_dies_does_not_hang_the_sweep():
    with pytest.raises(InputError, match="a worker died"):
        replace(sat_to_zero_variance(), instance=lambda formula: os._exit(1)).check(FEW, workers=2)


def test_dask_gives_the_same_result(cli):
    distributed = pytest.importorskip("distributed")
    Path("mine.py").write_text(SCRIPT)
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "local_directory": "."}
    http = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options, **http) as cluster:
        for reduction in ("sat-to-zero-variance", "mine.py:right"):
            sweep = [
                "reduce",
                "--reduction",
                reduction,
                "--random",
                12,
                "--variables",
                4,
                "--ratio",
                6,
                "--json",
            ]
            there = cli(*sweep, "--scheduler", cluster.scheduler_address, "--certificate", "there.json")
            here = cli(*sweep, "--certificate", "here.json")
            assert (there.status, there.json) == (0, here.json)
            assert Path("there.json").read_text() == Path("here.json").read_text()
        assert cluster.scheduler.n_tasks == 24


def test_a_scheduler_that_does_not_answer_is_bad_input(cli, monkeypatch):
    def refuse(*_, **__):
        raise OSError("timed out")

    monkeypatch.setattr(pytest.importorskip("distributed"), "Client", refuse)
    run = cli("reduce", "--scheduler", "mock")
    assert (run.status, run.err) == (2, "verify: no Dask scheduler answers at mock (timed out)\n")


def test_workers_see_a_users_module_as_it_is_now(tmp_path, monkeypatch):
    (tmp_path / "my_maps.py").write_text("import os\nSTEP = 1\ndef f(x):\n    return x + STEP, os.getpid()\n")
    monkeypatch.syspath_prepend(tmp_path)
    module = import_module("my_maps")
    monkeypatch.setattr(module, "STEP", 10)
    values, processes = zip(*mapped(module.f, [1, 2], 2), strict=True)
    assert values == (11, 12)
    assert os.getpid() not in processes


class Homebound:
    def __reduce__(self):
        return import_module, ("no_such_module",)


@pytest.mark.parametrize("held", [threading.Lock(), Homebound()], ids=["not pickled", "not loaded"])
def test_work_that_cannot_be_sent_runs_here(held):
    assert list(mapped(lambda x: held and (x, os.getpid()), [1, 2], 2)) == [
        (1, os.getpid()),
        (2, os.getpid()),
    ]


def test_workers_end_when_their_parent_is_killed():
    script = """
import time
from verify.workers import mapped
list(mapped(lambda _: (print(flush=True), time.sleep(120)), range(2), 2))
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        assert run.stdout.readline() == b"\n"
        run.kill()
        assert run.communicate(timeout=60)[0].strip() == b""  # The pipe stays open while a worker lives.
