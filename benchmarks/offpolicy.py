"""Off-policy evaluation: `python benchmarks/offpolicy.py [speed | coverage | experiment-one | dosing]...`"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from verify import InputError
from verify import offpolicy as op

ROWS = 1_000_000
REPEATS = 50


def timed(function):
    start = time.process_time()
    value = function()
    return value, time.process_time() - start


def by_hand(path):
    """The peer: numpy's own reader and the bare formula, with no checks, intervals or diagnostics."""
    t, y, q, target = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
    return np.mean(0.75 * np.maximum(1 - ((target - t) / 3) ** 2, 0) / (3 * q) * y)


def speed():
    study = op.DosingStudy()
    log = study.sample(ROWS)
    log = log.with_target(study.usual_dose(log.covariates))
    with tempfile.TemporaryDirectory() as folder:
        clean, european = Path(folder, "clean.csv"), Path(folder, "european.csv")
        table = np.column_stack([log.treatment, log.outcome, log.propensity, log.target])
        np.savetxt(clean, table, "%.8g", ",", header="treatment,outcome,propensity,target", comments="")
        european.write_text(clean.read_text().replace(",", ";").replace(".", ","))
        expected, peer = timed(lambda: by_hand(clean))
        print(f"{ROWS:,} rows; numpy.loadtxt and the bare formula take {peer:.2f} s of CPU")
        for name, path in (("commas", clean), ("semicolons and decimal commas", european)):
            found, seconds = timed(lambda path=path: op.evaluate(op.read_log(path), 3))
            np.testing.assert_allclose(found.ipw.value, expected)
            print(f"  read and evaluate, {name}: {seconds:.2f} s, {seconds / peer:.1f} times the peer")
    seconds = timed(lambda: op.evaluate(log))[1]
    print(f"  in memory, plug-in rule, 3 covariates: {seconds:.2f} s, {seconds / peer:.1f} times the peer")


def coverage():
    model = op.Model(op.Context(op.Piecewise.uniform(-1, 1), mean=[1, 0, 1], target=0, noise=1))
    print("Over 2,000 logs: how often the 95% self-normalized interval holds the true value, and the error")
    for rows in (300, 3_000):
        for undersmooth in (True, False):
            logs = (model.sample(rows, seed) for seed in range(2_000))
            found = [
                op.self_normalized(log, op.plug_in_bandwidth(log, undersmooth=undersmooth)) for log in logs
            ]
            held = np.mean([low <= 1 <= high for low, high in (x.interval() for x in found)])
            error = root_mean_square([x.value - 1 for x in found])
            print(
                f"  n = {rows}, undersmooth = {undersmooth}: {held:.1%}, root mean square error {error:.3f}"
            )


def root_mean_square(errors):
    return np.sqrt(np.mean(np.square(errors)))


def experiment_one():
    estimators = {
        "self-normalized": lambda log: op.self_normalized(log, op.plug_in_bandwidth(log, clip=0.1), clip=0.1),
        "10 bins": lambda log: op.discrete_ipw(log, bins=10, clip=0.1),
        "cubic regression": op.direct,
    }
    print(f"Root mean square error against 0.8*|1 - beta|**1.5, over beta from 0 to 1.3 and {REPEATS} logs")
    for logging in ("uniform", "normal"):
        study = op.ExperimentOne(logging)
        for rows in (10, 30, 100, 300):
            errors, empty, slopes = {name: [] for name in estimators}, 0, []
            for seed in range(REPEATS):
                log = study.sample(rows, seed)
                for beta in np.linspace(0, 1.3, 14):
                    aimed = log.with_target(beta * log.covariates[:, 0])
                    for name, estimator in estimators.items():
                        try:
                            errors[name].append(estimator(aimed).value - study.value(beta))
                        except InputError:  # an empty window counts as the estimate 0
                            empty += 1
                            errors[name].append(-study.value(beta))
                options = {"estimator": "self_normalized", "intercept": False, "clip": 0.1, "restarts": 3}
                slopes.append(op.optimize_linear(log, goal="minimize", **options).coefficients[0])
            cells = ", ".join(f"{name} {root_mean_square(found):.3f}" for name, found in errors.items())
            regret = np.mean([study.value(slope) for slope in slopes])
            print(f"  {logging}, n = {rows}: {cells} ({empty} empty); learned policy's value {regret:.3f}")


def dosing():
    study = op.DosingStudy()
    train, test = study.sample(5_000, seed=0), study.sample(20_000, seed=1)
    policies = {"usual dose": study.usual_dose, "35 for all": lambda patients: np.full(len(patients), 35)}
    for estimator in ("self_normalized", "doubly_robust", "direct"):
        policies[f"learned, {estimator}"] = op.optimize_linear(train, goal="minimize", estimator=estimator)
    print(f"Mean loss of each policy; the logged doses lose {train.outcome.mean():.2f}")
    for name, policy in policies.items():
        found = op.evaluate(test.with_target(policy(test.covariates)))
        low, high = found.self_normalized.interval()
        print(
            f"  {name}: true {study.value(policy):.2f}, self-normalized {found.self_normalized.value:.2f} "
            f"[{low:.2f}, {high:.2f}], direct {found.direct.value:.2f}"
        )


if __name__ == "__main__":
    parts = {"speed": speed, "coverage": coverage, "experiment-one": experiment_one, "dosing": dosing}
    for part in sys.argv[1:] or parts:
        parts[part]()
