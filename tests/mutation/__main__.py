"""Plant faults in the kernel, one at a time, and list those that no test notices and no reason excuses."""

import argparse
import gc
import hashlib
import json
import os
import pkgutil
import re
import sys
import tempfile
from collections import Counter, defaultdict
from importlib import import_module
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # a fork copies only one thread

import pytest
from hypothesis import Phase, settings

from tests.mutation.mutants import FAMILIES, excused
from tests.mutation.patching import Target, live_functions
from tests.mutation.runner import Runner, shared_out

HERE = Path(__file__).parent
TOPICS = ("features", "mdp", "offpolicy", "reductions", "symbolic", "transport", "variance")
SPINE = ("test_guards.py", "test_numbers.py", "test_results.py", "certificates")
# Loaded before the first fork, so that no child pays for them.
SOLVERS = ("cvxpy", "highspy", "ot", "pysat.solvers", "scipy.optimize", "scipy.sparse.linalg", "sympy", "z3")
COLUMNS = ("made", "run", "killed", "harmless", "unexplained")


def read_options():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    add = parser.add_argument
    add("--family", choices=FAMILIES, action="append", help="by default, all")
    add("--sample", type=int, metavar="N", help="run only this many mutants of each family")
    add("--seed", type=int, default=0)
    add("--only", default="", metavar="REGEX", help="only the mutants whose names match this")
    add("--budget", type=float, default=1.0, metavar="SECONDS", help="CPU time after which a mutant survives")
    add("--jobs", type=int, default=1)
    add("--resume", type=Path, metavar="DIR", help="keep triggers and kills here, and trust those found here")
    add("--harmless", type=Path, default=HERE / "harmless", metavar="DIR", help="reasons for survivors")
    add("--package", default="verify.kernel", help="the package to mutate")
    add("tests", nargs="*", help="by default, the tests of each topic and of the spine")
    return parser.parse_args()


def load(package):
    root = import_module(package)
    modules = [import_module(found.name) for found in pkgutil.walk_packages(root.__path__, f"{package}.")]
    functions = live_functions()
    return [Target(m, Path(m.__file__).relative_to(root.__path__[0]).as_posix(), functions) for m in modules]


class Campaign:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, options, folder):
        self.options, self.folder, self.counts = options, folder, defaultdict(Counter)
        self.harmless = excused(options.harmless)
        self.log = folder / "kills.jsonl"
        self.log.touch()
        self.killed = dict(map(json.loads, self.log.read_text().splitlines()))

    def pytest_sessionstart(self):
        settings.register_profile("unshrunk", settings(), phases=[Phase.explicit, Phase.generate])
        settings.load_profile("unshrunk")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise session.Interrupted("the tests could not be collected")
        targets = load(self.options.package)
        runner = Runner(session.items, targets, self.folder)
        session.config.pluginmanager.register(runner)
        session.config._tmp_path_factory.getbasetemp()
        gc.freeze()
        runner.record(self.options.jobs)
        for family in self.options.family or FAMILIES:
            chosen = self._chosen(targets, family)
            for fate in shared_out(lambda pair: self._judge(runner, *pair), chosen, self.options.jobs, 25):
                self.counts[family].update(["run", fate])
        return True

    def _chosen(self, targets, family):
        """Ranked by a hash of the name, so that an edit to the kernel changes little of a sample."""
        options = self.options
        made = [(t, m) for t in targets for m in t.mutants if m.family == family]
        made = [(target, mutant) for target, mutant in made if re.search(options.only, mutant.name)]
        self.counts[family]["made"] = len(made)
        ranks = {m.name: hashlib.sha256(f"{options.seed} {m.name}".encode()).digest() for _, m in made}
        sample = set(sorted(ranks, key=ranks.get)[: options.sample])
        return [(target, mutant) for target, mutant in made if mutant.name in sample]

    def _judge(self, runner, target, mutant):
        if mutant.name in self.killed:
            return "killed"
        if test := runner.killer(target, mutant, self.options.budget):
            with self.log.open("a") as log:
                print(json.dumps([mutant.name, test]), file=log)
            return "killed"
        if mutant.name in self.harmless:
            return "harmless"
        print(f"survived, line {mutant.node.lineno}: {mutant.name}\n", end="", flush=True)
        return "unexplained"


def main():
    options = read_options()
    tests = options.tests or [str(HERE.parent / name) for name in (*SPINE, *TOPICS)]
    tests.append(f"--ignore={HERE.parent / 'reductions' / 'test_workers.py'}")  # starts processes
    if options.package == "verify.kernel":
        for name in SOLVERS:
            import_module(name)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.resume or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        campaign = Campaign(options, folder)
        quiet = ["-qq", "--capture=sys", "-p", "no:cacheprovider", "-p", "no:faulthandler", "-W", "ignore"]
        status = pytest.main([*quiet, f"--basetemp={scratch}/tests", *tests], plugins=[campaign])
    print(f"{'family':12}", *(f"{column:>11}" for column in COLUMNS))
    for family, counts in campaign.counts.items():
        print(f"{family:12}", *(f"{counts[column]:>11}" for column in COLUMNS))
    print(f"seed {options.seed}, {sum(os.times()[:4]):.0f} s of CPU")
    return int(status) or int(any(counts["unexplained"] for counts in campaign.counts.values()))


if __name__ == "__main__":
    sys.exit(main())
