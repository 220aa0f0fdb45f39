"""Running collected pytest items against mutants, each in a forked copy of this process."""

import hashlib
import json
import multiprocessing
import os
import resource
import signal
import time
import traceback
from collections import Counter, defaultdict
from itertools import groupby

import pytest
from _pytest.runner import runtestprotocol

MEMORY_BYTES = 4 * 2**30
SLOW_SECONDS = 1.0  # a test that takes more CPU than this is not used
STUCK_SECONDS = 120


def forked(lines):
    """What the generator yields in a child process, and whether the child lived to the end."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
            with open(writer, "w") as pipe:
                for line in lines:
                    print(json.dumps(line), file=pipe, flush=True)
                    signal.alarm(STUCK_SECONDS)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    os.close(writer)
    with open(reader) as pipe:
        received = [json.loads(line) for line in pipe]
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status > 0:
        raise RuntimeError("the mutation runner itself failed")
    return received, status == 0


def shared_out(function, tasks, jobs, batch=1):
    """Like `map`, in forked workers that inherit the function and the tasks, so neither is pickled."""
    global _work
    _work = function, tasks
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        yield from pool.imap(_do, range(len(tasks)), batch)
        pool.close()
        pool.join()


def _do(position):
    function, tasks = _work
    return function(tasks[position])


class Runner:
    """A pytest plugin. `folder` keeps, for each test file, which of its tests trigger which mutants."""

    def __init__(self, items, targets, folder):
        self.items, self.targets, self.folder = {item.nodeid: item for item in items}, targets, folder
        self.seconds, self.triggering = {}, defaultdict(list)
        self.kills, self.sound, self.failed = Counter(), {}, False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        """A bare report, since formatting a traceback takes longer than most tests."""
        self.failed |= call.excinfo is not None
        outcome = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)

    def _passes(self, item, limit):
        self.failed = False
        signal.setitimer(signal.ITIMER_PROF, limit)
        runtestprotocol(item, log=False)
        signal.setitimer(signal.ITIMER_PROF, 0)
        return not self.failed

    def record(self, jobs):
        files = [list(items) for _, items in groupby(self.items.values(), key=lambda item: item.path)]
        for saved in shared_out(self._recorded, files, jobs):
            for test, seconds, names in json.loads(saved.read_text()):
                if test in self.items:
                    self.seconds[test] = seconds
                    for name in names:
                        self.triggering[name].append(test)

    def _recorded(self, items):
        path = items[0].path
        saved = self.folder / f"{path.stem}-{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}.json"
        if not saved.exists():
            saved.write_text(json.dumps(forked(self._watched(items))[0]))
        return saved

    def _watched(self, items):
        probes = [target.watch() for target in self.targets]
        signal.signal(signal.SIGPROF, lambda *_: pytest.skip("too slow"))
        for item in items:
            for target in self.targets:
                target.clear_caches()
            start = time.process_time()
            passed = self._passes(item, SLOW_SECONDS)
            names = [name for probe in probes for name in probe.triggered()]
            if passed and names:
                yield item.nodeid, time.process_time() - start, names

    def killer(self, target, mutant, budget):
        """A test that passes on the kernel and fails, crashes or hangs on the mutant, or else None."""
        function = mutant.name.partition(":")[0]

        def cost(test):
            promise = 1 + 10 * self.kills[function, test] + min(self.kills[test], 3)
            return (self.seconds[test] + 0.003) / promise / (10 if "test_guards" in test else 1)

        tests = sorted((t for t in self.triggering[mutant.name] if self.sound.get(t, True)), key=cost)
        if not tests:
            return None
        *_, test = forked(self._until_failure(_varied(tests), budget, lambda: target.mutate(mutant)))[0]
        if test is None:
            return None
        if test not in self.sound:
            self.sound[test] = forked(self._until_failure([test], budget, lambda: None))[0][-1] is None
        if not self.sound[test]:
            return self.killer(target, mutant, budget)
        self.kills.update([test, (function, test)])
        return test

    def _until_failure(self, tests, budget, prepare):
        """Names each test before it runs, so that the last name is the culprit even after a crash."""
        prepare()
        for test in tests:
            yield test
            if not self._passes(self.items[test], 1 + 3 * self.seconds[test]):
                return
            if time.process_time() > budget:
                break
        yield None


def _varied(tests):
    """The same order, but with the later cases of a parametrized test put off, guard tests aside."""
    cases, rounds = Counter(), {}
    for test in tests:
        function = test.partition("[")[0]
        cases[function] += "test_guards" not in test
        rounds[test] = cases[function] // 8
    return sorted(tests, key=rounds.get)
