"""The arithmetic of a total, as formulas of the language. The array evaluator decides each.

Their free indices are a state `s`, a choice `c` of it, and an entry `j` of an answer.
"""

from fractions import Fraction
from functools import lru_cache

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import Interval
from verify.kernel.errors import require
from verify.kernel.mdp.process import Process
from verify.kernel.numeric.evaluator import Axis, Evaluator
from verify.kernel.numeric.tables import Data
from verify.kernel.rows import Indices, Mask
from verify.kernel.symbolic.notions import minus
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.terms import UNIT, ZERO, Substitution, Term

_FEW = 200  # entries, up to which it is quicker to begin in rationals

_SIGNATURE = Signature(
    dict.fromkeys("SCEJ"),
    {"P": ("C", "S"), "pi": ("S", "C"), "p": ("C", "E"), "r": ("E",), "rtol": ()}
    | dict.fromkeys(("R", "stopped"), ("C",))
    | dict.fromkeys(("g", "h", "w", "lower", "upper"), ("S",))
    | dict.fromkeys(("least", "most", "y", "d", "x", "e", "tol"), ("J",)),
)


def var(name: str, *indices: str) -> Term:
    return ("var", name, *((index, 0) for index in indices))


# The hypotheses of the lemmas `mdp.inside` and `mdp.outside`, by which any number within d of y is, or is
# not, within tol + rtol*|b| of any b within e of x.
_X, _E, _RTOL = var("x"), var("e"), var("rtol")
_GAP, _SIZE = ("abs", minus(var("y"), _X)), ("abs", _X)
INSIDE: Term = (
    "<=",
    ("add", _GAP, var("d"), _E),
    ("add", var("tol"), ("mul", _RTOL, ("max", minus(_SIZE, _E), ZERO))),
)
OUTSIDE: Term = (
    ">",
    minus(_GAP, ("add", var("d"), _E)),
    ("add", var("tol"), ("mul", _RTOL, ("add", _SIZE, _E))),
)


@lru_cache(maxsize=64)
def _between(formula: Term, *sides: Term) -> Term:
    return Substitution(dict(zip("ydxe", sides, strict=True), tol=var("tol", "j")))(formula)


class Arrays:
    """Data at which to decide formulas."""

    def __init__(self, values: Fields) -> None:
        data = Data(_SIGNATURE, values)
        size = max([*data.sizes.values(), *(len(rows.columns) for rows in data.rows.values())])
        self._evaluator = Evaluator(data, level=int(size <= _FEW))

    def holds(self, formula: Term, **indices: Indices) -> Mask:
        """Where it is shown to hold. The lists of positions are of one length, and are read side by side."""
        (count,), sizes = {len(positions) for positions in indices.values()}, self._evaluator.data.sizes
        at = {name: Axis(positions, sizes[name.upper()]) for name, positions in indices.items()}
        return np.broadcast_to(self._evaluator.truth(formula, at).low if count else True, count)

    def compared(self, *sides: Term, **indices: Indices) -> tuple[Mask, Mask]:
        """The entries that surely pass, and those that surely fail. The sides stand for y, d, x and e."""
        passed = self.holds(_between(INSIDE, *sides), **indices)
        others, failed = {name: x[~passed] for name, x in indices.items()}, np.zeros_like(passed)
        failed[~passed] = self.holds(_between(OUTSIDE, *sides), **others)
        return passed, failed


def is_close(answer: Fraction, truth: Interval, rtol: Fraction, atol: Fraction) -> bool:
    """The same comparison for one number, such as a distance on a line."""
    middle, radius = (truth[1] + truth[0]) / 2, (truth[1] - truth[0]) / 2
    arrays = Arrays({"J": 1, "rtol": rtol, "tol": [atol], "y": [answer], "x": [middle], "e": [radius]})
    passed, failed = arrays.compared(var("y", "j"), ZERO, var("x", "j"), var("e", "j"), j=np.arange(1))
    require(passed[0] or failed[0], "the bounds are too wide to decide")
    return bool(passed[0])


def model_arrays(process: Process) -> dict[str, object]:
    model = process.model
    values = {"S": model.size, "C": len(model.actions), "P": model.transitions}
    values |= {"pi": process.policies[0]} if process.policies else {}
    values |= {"stopped": Numbers(process.stopped.astype(float))}
    if model.per_transition and not process.reach:
        return values | {"E": len(model.rewards), "p": model.by_transition, "r": model.rewards}
    return values | ({} if process.reach else {"R": model.rewards})


def _mean(rows: str, row: str, index: str, x: Term) -> Term:
    return ("sum", index, _SIGNATURE.axes[rows][1], ("mul", var(rows, row, index), x))


def q_value(process: Process, x: str, paid: bool = True) -> Term:
    """`R[c] + P[c] @ x`, or with nothing `paid` the mean alone. A goal pays 1 or 0, and nothing follows."""
    q = _mean("P", "c", "t", var(x, "t"))
    if paid and not process.reach:
        q = ("add", _mean("p", "c", "k", var("r", "k")) if process.model.per_transition else var("R", "c"), q)
    end = UNIT if paid and process.reach else ZERO
    return ("if", (">", var("stopped", "c"), ZERO), end, q) if process.goal.any() else q


def backup(process: Process, x: str, paid: bool = True) -> Term:
    """The q-value of `c` or, if a policy is given, its mean q-value in `s`."""
    q = q_value(process, x, paid)
    return _mean("pi", "s", "c", q) if process.policies else q


def levels(process: Process) -> list[tuple[Term, Term]]:
    """The sides of the equations of the gain, the bias and the potential."""
    g, h, w = (var(name, "s") for name in "ghw")
    return [
        (backup(process, "g", paid=False), g),
        (backup(process, "h"), ("add", g, h)),
        (backup(process, "w", paid=False), ("add", h, w)),
    ]


def no_better(sign: int, levels: list[tuple[Term, Term]]) -> Term:
    """That the left sides are lexicographically at most the right sides, or for the sign -1 at least."""
    left, right = levels[0][::sign]
    if len(levels) == 1:
        return ("<=", left, right)
    return ("or", ("<", left, right), ("and", ("==", left, right), no_better(sign, levels[1:])))
