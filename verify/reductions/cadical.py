"""CaDiCaL through python-sat: models, and refutations trimmed and hinted for the kernel."""

import itertools
import os
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import pysolvers
from pysat.solvers import Cadical195

from verify.kernel.errors import LimitError
from verify.kernel.reduction.rup import Clause

MAX_PROOF_BYTES = 500_000_000

# CaDiCaL cannot be interrupted, so it runs in slices, between which the clock and Ctrl-C are heeded.
_CONFLICTS_PER_SLICE = 20_000
_SATISFIABLE, _UNDECIDED = 1, 0

Steps = list[tuple[list[int], list[int]]]


class GaveUp(Exception):
    """The search ran out of time or space."""


class Solver:
    """An incremental solver whose models are cut down to the variables 1 to `choices`.

    The deadline is in the thread's CPU time, which a busy machine leaves alone.
    """

    def __init__(self, choices: int, deadline: float, conflicts: int | None) -> None:
        self._solver, self._choices, self._deadline = Cadical195(), choices, deadline
        self._conflicts = conflicts

    def add(self, clauses: Iterable[Clause]) -> None:
        for clause in clauses:
            pysolvers.cadical195_add_cl(self._solver.cadical, clause)

    def model(self) -> list[int] | None:
        """The true choices in a model, or None if there is no model."""
        spent, step = 0, min(_CONFLICTS_PER_SLICE, self._conflicts or _CONFLICTS_PER_SLICE)
        while self._conflicts is None or spent < self._conflicts:
            spent += step
            if time.thread_time() > self._deadline:
                raise GaveUp("the search reached its time limit")
            if self._solver.prfile and os.fstat(self._solver.prfile.fileno()).st_size > MAX_PROOF_BYTES:
                raise GaveUp(f"the proof is past the limit of {MAX_PROOF_BYTES:,} bytes")
            self._solver.conf_budget(step)
            # The last argument keeps python-sat from catching Ctrl-C by jumping out of the solver.
            status = pysolvers.cadical195_solve_lim(self._solver.cadical, [], 0)
            if status == _SATISFIABLE:
                literals = pysolvers.cadical195_model(self._solver.cadical) or []
                return [literal for literal in literals[: self._choices] if literal > 0]
            if status != _UNDECIDED:
                return None
        raise LimitError(f"the search is past the limit of {self._conflicts:,} conflicts")

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """Log an LRAT proof. `with_proof=True` starts the log before its format can be chosen."""
        self._solver.configure({"lrat": 1, "binary": 0})
        self._solver.prfile = tempfile.TemporaryFile()  # noqa: SIM115 (the solver closes it)
        self._solver.prfp = pysolvers.cadical195_tracepr(self._solver.cadical, self._solver.prfile)
        try:
            yield
        finally:
            # Text left in the C buffer would be written at exit, to whatever file then has this descriptor.
            pysolvers.flushpr(self._solver.prfp)
            self._solver.delete()

    def proof(self) -> Iterable[bytes]:
        pysolvers.flushpr(self._solver.prfp)
        self._solver.prfile.seek(0)
        return self._solver.prfile


def solve(
    clauses: Sequence[Clause], choices: int, deadline: float, conflicts: int | None
) -> tuple[list[int] | None, Steps]:
    """The true choices in a model, or else None and a refutation."""
    for position, clause in enumerate(clauses):
        if not clause:
            return None, [([], [position])]
    solver = Solver(choices, deadline, conflicts)
    with solver.tracing():
        solver.add(clauses)
        model = solver.model()
        return model, [] if model is not None else _trimmed(solver.proof(), len(clauses))


def _trimmed(proof: Iterable[bytes], given: int) -> Steps:
    """The lemmas that the empty clause depends on, with clause ids turned into the kernel's positions."""
    lines, last = {}, None
    for line in proof:
        name, _, rest = line.partition(b" ")
        if not rest.startswith(b"d"):
            lines[int(name)] = rest
            if rest.startswith(b"0 "):
                last = int(name)
                break
    if last is None:
        raise GaveUp("the solver's proof does not reach the empty clause")
    needed: dict[int, tuple[list[int], list[int]]] = {}
    pending = {last}
    for lemma in reversed(lines):
        if lemma in pending:
            numbers = list(map(int, lines[lemma].split()))
            end = numbers.index(0)
            needed[lemma] = numbers[:end], numbers[end + 1 : -1]
            pending.update(needed[lemma][1])
    # The solver simplifies clauses as they arrive, so the given ones have the first ids that no lemma has.
    order = [*itertools.islice((n for n in itertools.count(1) if n not in lines), given), *reversed(needed)]
    position = {name: k for k, name in enumerate(order)}
    return [(lemma, [position.get(h, -1) for h in hints]) for lemma, hints in reversed(needed.values())]
