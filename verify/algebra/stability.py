"""Whether TD converges, as a theorem of `library/stability.py` or `library/instability.py` at its arrays."""

import math

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_poly

from verify.algebra import lyapunov
from verify.algebra.arrays import Arrays, dense_or_sparse, placed, read_matrix, scaled, sparse, vector
from verify.algebra.instances import Instance, chain_arrays, feature_arrays, require_theorem
from verify.algebra.matrices import identity, labeled, largest, spelled_matrix
from verify.algebra.solve import block, conflict, pivots
from verify.algebra.spectra import Spectrum, decays, is_neutral
from verify.algebra.td import Update
from verify.algebra.uniqueness import shrinking
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError
from verify.kernel.features.moves import SHOWN, rescaled, spelled
from verify.kernel.numbers import brief, exact, fraction, rational
from verify.kernel.verdicts import Conclusion, Scope, Verdict
from verify.theorems import proved, stored

_STABLE = ("td.stable", "td.stable.on-policy")
_UNBOUNDED = ("td.bounded.drifts", "td.bounded.rotates", "td.bounded.grows")
_RULE = "the expected TD(0) update w <- w + step (b - Aw) converges from every start"


def read_step(step: object) -> fmpq:
    """The step in question, where 0 stands for all small enough ones."""
    if step is None:
        return fmpq(0)
    if (number := exact(step, "step")) <= 0:
        raise InputError(f"step must be positive, not {brief(number)}")
    return rational(number)


def afford_step(spectrum: Spectrum, step: fmpq) -> None:
    """Refuse a step that shares too many digits with the limit of those that converge, but is not it."""
    size = spectrum.A.nrows()
    below, above = _around(step, size)
    if below == step or not spectrum.is_stable(below) or spectrum.is_stable(above):
        return
    if not any(factor[0] and is_neutral(factor, step) for factor, _ in spectrum.lasting(step)):
        raise LimitError(
            f"the step and the limit of those that converge share about {_digits(size):,} digits or more, "
            f"which is past the limit for {size:,} feature(s): ask about a step that is further from it"
        )


def _digits(size: int) -> int:
    """The form needs at least as many, and the work of finding it grows as size^3 digits^1.5."""
    return max(30, 10**5 // size**2)


def _around(step: fmpq, size: int) -> tuple[fmpq, fmpq]:
    """A step on each side with no more than the digits allowed, or the step twice if it has no more."""
    bits = _digits(size) * 10 // 3
    if step.height_bits() <= bits:
        return step, step
    near, room = _short(step, bits + 2), _short(step, 2) / 2**bits
    return near - room, near + 2 * room


def converges(question: Fields, update: Update, step: fmpq) -> Instance:
    """That every step up to this one converges from every start, which must be so."""
    if step < update.safe_step:
        size = 2 / (step + update.safe_step)  # with room on both sides, so that floats can decide
        at: Arrays = {"t": shrinking(update.rows, update.discount), "size": fraction(size)}
        return _instance("td.stable.on-policy", question, update, at | {"step": fraction(step)})
    A, Y = update.system[0], _left_null(update.spectrum, step)
    z, C, (T,) = lyapunov.falling(A + Y, step)
    whole, unit = T.numer_denom()  # Whole numbers take less than half the room in a file.
    at = _units(z, C) | {
        "Y": dense_or_sparse(Y),
        "T": scaled(fmpq_mat(whole)),
        "c": fraction(fmpq(unit**2, 2)),
    }
    return _instance("td.stable", question, update, _system(update) | at | {"step": fraction(step)})


def diverges(question: Fields, update: Update, step: fmpq, start: fmpq_mat) -> Instance:
    """That the weights do not converge from the start, which must be so. With no step, they are unbounded."""
    spectrum = update.spectrum
    # A root that grows at a shorter step too takes fewer digits to show.
    below = _around(step, spectrum.A.nrows())[0]
    factor = spectrum.culprit(step if below == step or spectrum.settles(below, start) else below, start)
    first = spectrum.b - spectrum.A * start
    if factor[0] and not is_neutral(factor, step):
        id, at = _growth(spectrum, factor, step, first)
    else:
        id, at = _persistence(spectrum.A, factor, step, first)
    return _instance(id, question, update, _system(update) | at | {"start": vector(start.entries())})


def _left_null(spectrum: Spectrum, step: fmpq) -> fmpq_mat:
    """A Y that sends just the range of A to 0. In A + Y an eigenvalue that decays takes the place of 0."""
    A, Y = spectrum.A, spectrum.A * 0
    if spectrum.polynomial[0]:
        return Y
    rows, columns = pivots(A)
    free = sorted(set(range(A.nrows())) - set(rows))
    entries = {(i, i): fmpq(1) for i in free}
    if any((dependent := block(A, free, columns)).entries()):
        shares = block(A, rows, columns).transpose().solve(dependent.transpose())
        entries |= placed(-shares.transpose(), free, rows)
    for place, entry in entries.items():
        Y[place] = entry
    return Y * _short(min(1 / step, largest(A)))


def _short(number: fmpq, bits: int = 20) -> fmpq:
    """A little less, in these bits."""
    unit = fmpq(2) ** (number.p.bit_length() - number.q.bit_length() - bits)
    return (number / unit).floor() * unit


def _growth(spectrum: Spectrum, factor: fmpq_poly, step: fmpq, first: fmpq_mat) -> tuple[str, Arrays]:
    """Some root grows strictly. Beside a slower growth, those on the edge decay, so rounding does no harm."""
    A, rate = spectrum.A, _slower_rate(spectrum, factor, step)
    growth = 1 + step * rate
    shift = identity(A.nrows()) * rate
    z, C, (Q, R) = lyapunov.rising((A + shift) / growth, step, first, step * growth**2 or fmpq(1))
    at = _units(z, C * growth - shift) | {"Q": scaled(Q), "R": scaled(R)}
    if not step:
        return "td.bounded.grows", at | {"rate": fraction(2 * rate), "c": "1/8"}
    at |= {"Y": sparse((A.nrows(),) * 2, {}), "c": "1/4"}
    return "td.stable.wrong", at | {"step": fraction(step), "growth": fraction(growth**2)}


def _slower_rate(spectrum: Spectrum, factor: fmpq_poly, step: fmpq) -> fmpq:
    """A rate > 0 with |1 - step root| > 1 + step rate for some root or, with no step, -Re root > rate."""
    scale, roots = spectrum.rough
    short = float(min(step * scale, 10**100))
    rates = (short * abs(roots) ** 2 - 2 * roots.real) / (abs(1 - short * roots) + 1)
    # An irrational share of the fastest is unlikely to be the rate of another root.
    guess = _short(scale * rational(exact(rates.max() / np.e if rates.max() > 0 else 1 / np.e)))
    for shift in (0, *(2**k for k in range(17))):
        rate = guess / 2**shift
        if not decays(factor(fmpq_poly([-rate, 1 + step * rate])), step):
            return rate
    raise LimitError("the digits that show this growth are past the limit")


def _persistence(A: fmpq_mat, factor: fmpq_poly, step: fmpq, first: fmpq_mat) -> tuple[str, Arrays]:
    """The roots are 0, or on the edge of those that decay. Only an exact form can show that."""
    B, y = _restricted(A, factor, first)
    at: Arrays = {"Y": dense_or_sparse(B - A)}
    if not factor[0]:
        return "td.bounded.drifts", at | {"y": vector((y / (y * first)[0, 0]).entries())}
    # The Gram matrix of the roots' powers turns the rows y, yB, ... into the components along the roots.
    degree, places = factor.degree(), list(np.ndindex((factor.degree(),) * 2))
    if not step:
        sums = _power_sums(factor, 2 * degree)
        Z, c = _squares([(-1) ** j * sums[i + j] for i, j in places], _orbit(y, B, degree))
        return "td.bounded.rotates", at | {"J": degree, "Z": dense_or_sparse(Z), "c": vector(c)}
    sums = _power_sums(factor(fmpq_poly([1, -1]) / step), degree)
    gram = fmpq_mat(degree, degree, [sums[abs(i - j)] for i, j in places])
    Z = _orbit(y, identity(A.nrows()) - B * step, degree)
    at |= {"Q": dense_or_sparse(Z.transpose() * gram.solve(Z)), "R": sparse((A.nrows(),) * 2, {})}
    at |= _units([fmpq(1)] * A.nrows(), B)
    return "td.stable.wrong", at | {"step": fraction(step), "growth": 1, "c": 0}


def _restricted(A: fmpq_mat, factor: fmpq_poly, first: fmpq_mat) -> tuple[fmpq_mat, fmpq_mat]:
    """A matrix B that is A on the updates, and a row y that sends factor(B) to 0 and the first update not.

    B is A itself, unless a Jordan block hides the first update from all such rows.
    """
    size, eye = A.nrows(), identity(A.nrows())
    image = fmpq_mat(size, size)
    for coefficient in reversed(factor.coeffs()):
        image = image * A + eye * coefficient
    space = eye
    while (y := conflict(smaller := image * space, first)) is None:
        space = block(smaller, range(size), pivots(smaller)[1])
    rows = pivots(space)[0]
    onto = space * block(space, rows, range(space.ncols())).solve(block(eye, rows, range(size)))
    return A * onto, y.transpose() * onto


def _power_sums(polynomial: fmpq_poly, count: int) -> list[fmpq]:
    """Of the roots, from the power 0."""
    return (polynomial.derivative().left_shift(count) // polynomial).coeffs()[::-1]


def _orbit(row: fmpq_mat, M: fmpq_mat, count: int) -> fmpq_mat:
    rows = [row]
    while len(rows) < count:
        rows.append(rows[-1] * M)
    return fmpq_mat([x.entries() for x in rows])


def _squares(gram: list[fmpq], Z: fmpq_mat) -> tuple[fmpq_mat, list[fmpq]]:
    """The form Z^T gram^-1 Z as rows, and the weights of their squares."""
    count = Z.nrows()
    rows = np.c_[np.array(gram, dtype=object).reshape(count, count), np.array(Z.tolist(), dtype=object)]
    for k in range(count):
        rows[k + 1 :] -= np.outer(rows[k + 1 :, k] / rows[k, k], rows[k])
    return fmpq_mat(rows[:, count:].tolist()), [1 / rows[k, k] for k in range(count)]


def _units(z: list[fmpq], C: fmpq_mat) -> Arrays:
    return {"z": vector(z), "C": dense_or_sparse(C)}


def _system(update: Update) -> Arrays:
    A, b = update.system
    return {"A": dense_or_sparse(A), "b": vector(b.entries())}


def _instance(id: str, question: Fields, update: Update, evidence: Arrays) -> Instance:
    at = feature_arrays(update.X) | {"d": vector(update.d)} | chain_arrays(update) | evidence
    labels = {} if question.get("features_label") is None else {"X": question["features_label"]}
    fields: Arrays = {"at": at, "labels": labels, "reports": {"step" if id in _STABLE else "start": "exact"}}
    fields |= {"refutes": id not in _STABLE, "subject": {"family": "features", "question": "stability"}}
    problem = {**stored(id).problem, **fields}
    return Instance(problem, proved(id), rescaled(update.question), worded(problem))


def worded(problem: Fields) -> Conclusion:
    """What an instance of any of the theorems says."""
    id, at = require_theorem(problem, [*_STABLE, "td.stable.wrong", *_UNBOUNDED]), problem["at"]
    shape = int(at["S"]), int(at["I"])
    X = f"<{shape[0]} x {shape[1]} numbers in the certificate>"
    if math.prod(shape) <= SHOWN:
        X = spelled_matrix(read_matrix(at["X"], "X"))
    setting = (
        f"For the given policy in this {shape[0]:,}-state model at discount {brief(exact(at['g']))}, with "
        f"features X = {X}{labeled(problem.get('labels', {}).get('X'))} and weighting "
        f"d = {spelled(Numbers.read(at['d'], 'd').fractions())}, {_RULE}"
    )
    if id in _STABLE:
        statement = f"{setting}, for each constant step above 0 and up to {brief(exact(at['step']))}."
        return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement, {"step": exact(at["step"])})
    steps, fate = "for some constant positive step", "are unbounded, whatever the constant positive step"
    if id not in _UNBOUNDED:
        steps, fate = f"at the step {brief(exact(at['step']))}", "do not converge"
    start = Numbers.read(at["start"], "start").fractions()
    note = f"From w = {spelled(start)} the weights {fate}."
    return Conclusion(
        Verdict.REFUTED, Scope.INSTANCE, f"{setting}, {steps}.", {"start": start}, notes=(note,)
    )
