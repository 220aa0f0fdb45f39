"""MDP speed beside Storm and quantecon, in CPU seconds.

    OMP_NUM_THREADS=1 python benchmarks/mdp.py [exact] [large-exact] [bounded] [check]

Needs stormpy and quantecon. Storm's time leaves out reading the model; ours includes it, except in `check`.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
import tracemalloc
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse

import verify

ACTIONS = 4
DISCOUNTS = (0.95, 0.999)
STORM_SECONDS = 40


def random_model(n):
    """Three random successors for each action, with probabilities in hundredths."""
    rng, P = np.random.default_rng(0), []
    for _ in range(ACTIONS):
        first, second = rng.integers(1, 50, size=(2, n))
        P.append(
            _matrix(np.concatenate([first, second, 100 - first - second]), rng.integers(n, size=3 * n), 100)
        )
    return P, rng.integers(1, 101, size=(n, ACTIONS)) / 100


def grid_model(n):
    """A move slips to either side with probability 1/10. Rewards are random hundredths."""
    side = round(n**0.5)
    row, column = np.divmod(np.arange(side * side), side)
    moves = [(-1, 0), (0, 1), (1, 0), (0, -1)]
    ends = [np.clip(row + i, 0, side - 1) * side + np.clip(column + j, 0, side - 1) for i, j in moves]
    tenths = np.repeat([8, 1, 1], side * side)
    P = [_matrix(tenths, np.concatenate([ends[a], ends[a - 1], ends[a - 3]]), 10) for a in range(ACTIONS)]
    return P, np.random.default_rng(0).integers(1, 101, size=(side * side, ACTIONS)) / 100


def goal_model(n):
    """The same grid, where each step pays 1/100, but 1 in the last cell."""
    P, R = grid_model(n)
    R[:-1], R[-1] = 0.01, 1
    return P, R


def _matrix(weights, targets, total):
    n = len(targets) // 3
    whole = sparse.csr_array((weights, (np.tile(np.arange(n), 3), targets)), shape=(n, n))
    layout = (whole.data / total, whole.indices.astype(np.int32), whole.indptr.astype(np.int32))
    return sparse.csr_array(layout, shape=(n, n))


MODELS = {"random": random_model, "grid": grid_model, "goal grid": goal_model}


def timed(function, repeats=1):
    """The least CPU time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return min(times), result


def by_pair(P):
    n = P[0].shape[0]
    return sparse.vstack(P, format="csr")[np.arange(n * ACTIONS).reshape(ACTIONS, n).T.ravel()]


def quantecon_model(P, R, discount):
    states, actions = np.divmod(np.arange(R.size), ACTIONS)
    return DiscreteDP(R.ravel(), sparse.csr_matrix(by_pair(P)), discount, states, actions)


def _drn(P, R, discount, exact):
    """The discount becomes a chance of moving to a sink, so that Storm's sound and exact solvers apply."""
    n, Q, keep = len(R), by_pair(P), Fraction(str(discount))
    spell = str if exact else lambda x: repr(float(x))
    kept = {p: spell(keep * Fraction(str(p))) for p in set(Q.data.tolist())}
    sizes = f"@nr_states\n{n + 1}\n@nr_choices\n{R.size + 1}"
    lines = [f"@type: MDP\n@parameters\n\n@reward_models\nr\n{sizes}\n@model"]
    paid = {reward: spell(Fraction(str(reward))) for reward in set(R.ravel().tolist())}
    moves = [f"\t\t{t} : {kept[p]}" for t, p in zip(Q.indices.tolist(), Q.data.tolist(), strict=True)]
    offsets, leave = Q.indptr.tolist(), f"\t\t{n} : {spell(1 - keep)}"
    for pair, reward in enumerate(R.ravel().tolist()):
        state, action = divmod(pair, ACTIONS)
        if action == 0:
            lines.append(f"state {state} [0]{' init' * (state == 0)}")
        lines += [f"\taction {action} [{paid[reward]}]", *moves[offsets[pair] : offsets[pair + 1]], leave]
    return "\n".join([*lines, f"state {n} [0] end\n\taction 0 [0]\n\t\t{n} : 1\n"])


def _run_storm(path, exact, pipe):
    import stormpy

    model = stormpy.build_model_from_drn[stormpy.Rational if exact else float](str(path))
    formula = stormpy.parse_properties('Rmax=? [F "end"]')[0]
    environment = stormpy.environments.exact() if exact else stormpy.environments.sound()
    limit = int(time.process_time()) + STORM_SECONDS + 2
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
    seconds, result = timed(lambda: stormpy.model_checking(model, formula, environment=environment))
    pipe.send((seconds, str(result[0]).split()[0]))


def storm(P, R, discount, exact):
    """Storm's time and its value of state 0. Past the time limit, that limit and None."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.drn")
        path.write_text(_drn(P, R, discount, exact))
        ours, theirs = multiprocessing.Pipe()
        child = multiprocessing.Process(target=_run_storm, args=(path, exact, theirs))
        child.start()
        child.join()
    if ours.poll():
        return ours.recv()
    if child.exitcode != -9:
        raise RuntimeError(f"Storm ended with status {child.exitcode}")
    return STORM_SECONDS, None


def _beside(seconds, peer, finished):
    over = "" if finished else "over "
    return f"ours {seconds:.3f} s, Storm {over}{peer:.2f} s: {over}{peer / seconds:.1f} times as fast"


def _require(condition):
    if not condition:
        raise RuntimeError("the solvers disagree")


def exact():
    for (name, build), discount in product(MODELS.items(), DISCOUNTS):
        P, R = build(400)
        seconds, result = timed(lambda P=P, R=R, g=discount: verify.MDP(P, R, g).solve(exact=True), 5)
        peer, value = storm(P, R, discount, exact=True)
        _require(result.exact and (value is None or Fraction(value) == result.value))
        print(f"exact, {name}, 400 states, discount {discount}: {_beside(seconds, peer, value)}", flush=True)


def large_exact():
    P, R = grid_model(10_000)
    seconds, result = timed(lambda: verify.MDP(P, R, 0.95).solve(exact=True))
    print(
        f"exact, grid, 10,000 states: {seconds:.1f} s, {result.value.denominator.bit_length():,} bits",
        flush=True,
    )


def bounded():
    quantecon_model(*random_model(10), 0.9).solve("mpi")  # compiles its loops
    for name, build in MODELS.items():
        P, R = build(100_000)
        for discount in DISCOUNTS:
            seconds, result = timed(lambda P=P, R=R, g=discount: verify.MDP(P, R, g).solve(exact=False), 2)
            peer, value = storm(P, R, discount, exact=False)
            ddp = quantecon_model(P, R, discount)
            plain, answer = timed(lambda ddp=ddp: ddp.solve("mpi", epsilon=1e-6, max_iter=10**5))
            # Storm's precision is 1e-6 of each value, so ours must be at least that good in every state.
            _require(
                result.error <= 1e-6 * result.values.min() and np.allclose(answer.v, result.values, atol=1e-5)
            )
            _require(value is None or abs(float(value) / result.value - 1) < 2e-6)
            times = f"{_beside(seconds, peer, value)}; quantecon, without bounds, {plain:.2f} s"
            print(f"bounded, {name}, {len(R):,} states, discount {discount}: {times}", flush=True)


def check():
    for name, build in MODELS.items():
        P, R = build(1_000_000)
        tracemalloc.start()
        mdp = verify.MDP(P, R, 0.95)
        values = mdp.solve(rtol=1e-11).values.copy()
        tracemalloc.reset_peak()
        mdp.check(values=values)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        size = R.nbytes + sum(M.data.nbytes + M.indices.nbytes + M.indptr.nbytes for M in P)
        ddp = quantecon_model(P, R, 0.95)
        backup, _ = timed(lambda ddp=ddp, v=values: ddp.bellman_operator(v), 7)
        seconds, result = timed(lambda mdp=mdp, v=values: mdp.check(values=v), 5)
        _require(result.verdict == "certified")
        times = f"{seconds:.3f} s, or {seconds / backup:.1f} quantecon backups of {backup:.3f} s"
        memory = f"{peak / size:.1f} times the model's {size / 1e6:.0f} MB, our copy included"
        print(f"check, {name}, 1,000,000 states: {times}; peak memory {memory}", flush=True)


if __name__ == "__main__":
    parts = {"exact": exact, "large-exact": large_exact, "bounded": bounded, "check": check}
    for part in sys.argv[1:] or parts:
        parts[part]()
