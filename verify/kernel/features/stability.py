"""Whether w <- w + step (b - Aw) converges from every start.

The direction u = b - Aw is multiplied by I - step A at each update, and the weights converge exactly when u
tends to 0. Those u form a subspace; `settling` gives the polynomial g for which it is the null space of g(A).
"""

from itertools import zip_longest
from typing import Any

from flint import arb, ctx, fmpq, fmpq_mat, fmpq_poly

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError, reading_evidence, require
from verify.kernel.features.matrices import afford, beside, given, spelled
from verify.kernel.features.td import Update
from verify.kernel.numbers import brief, exact, fraction, rational
from verify.kernel.verdicts import Conclusion, Verdict

MAX_SPECTRUM_WORK = 2 * 10**12
_PRECISIONS = (256, 4096, 65536)
_RULE = "the expected TD(0) update w <- w + step (b - Aw) converges from every start"


def check_stability(problem: Fields, evidence: Fields) -> Conclusion:
    """For the step in the problem or, if it has none, for all small enough steps."""
    update, asked = Update(problem), read_step(problem)
    if "start" in evidence:
        return _divergence(update, asked, evidence)
    with reading_evidence():
        step = asked or rational(exact(evidence["step"]))
    require(step > 0, "the step must be positive")
    if step >= safe_step(update):
        A, b = update.system
        # The subspace that settles lies in the range of A, so equal dimensions mean that it holds every u.
        require(
            settling(characteristic(A), step).degree() == beside(A, b).rank(), "some start does not settle"
        )
    claim = f"{_RULE}, for each constant step above 0 and up to {brief(fraction(step))}."
    return update.conclude(Verdict.CERTIFIED, claim, {"step": fraction(step)})


def _divergence(update: Update, asked: fmpq, evidence: Fields) -> Conclusion:
    A, b = update.system
    start = given(evidence, "start", A.nrows())
    require(
        not settles(settling(characteristic(A), asked), A, b - A * start),
        "the weights converge from that start",
    )
    steps = f"at the step {brief(fraction(asked))}" if asked else "for some constant positive step"
    fate = "do not converge" if asked else "are unbounded, whatever the constant positive step"
    note = f"From w = {spelled(start.entries())} the weights {fate}."
    facts = {"start": list(map(fraction, start.entries()))}
    return update.conclude(Verdict.REFUTED, f"{_RULE}, {steps}.", facts, note)


def read_step(problem: Fields) -> fmpq:
    """The step in question, where 0 stands for all small enough ones."""
    if problem.get("step") is None:
        return fmpq(0)
    if (step := exact(problem["step"], "step")) <= 0:
        raise InputError(f"step must be positive, not {brief(step)}")
    return rational(step)


def safe_step(update: Update) -> fmpq:
    """Steps below this converge. It is 1 / sum_s d(s) |x(s)|^2 if discount P stretches nothing, else 0."""
    if update.contraction is None or update.contraction > 1 or update.endless:
        return fmpq(0)
    size = sum(
        share * sum(x * x for x in row) for share, row in zip(update.d, update.X.tolist(), strict=True)
    )
    return 1 / size if size else fmpq(0)


def characteristic(A: fmpq_mat) -> fmpq_poly:
    if A.nrows() ** 4 * max(entry.height_bits() for entry in A.entries()) > MAX_SPECTRUM_WORK:
        raise LimitError(f"the exact eigenvalues for {A.nrows():,} features are past the limit of work")
    return A.charpoly()


def settling(polynomial: fmpq_poly, step: fmpq) -> fmpq_poly:
    """The product of the irreducible factors whose roots all have |1 - step root| < 1.

    A rational vector that has a component along one root of a factor has one along each of them.
    """
    afford(1, max(polynomial.degree(), 1), [step])
    product = fmpq_poly(1)
    for factor, power in polynomial.factor()[1]:
        # The condition on a root is that step / 2 - 1 / root has a negative real part.
        if factor[0] and _hurwitz(fmpq_poly(factor.coeffs()[::-1])(fmpq_poly([step / 2, -1]))):
            product *= factor**power
    return product


def settles(polynomial: fmpq_poly, A: fmpq_mat, direction: fmpq_mat) -> bool:
    """Whether polynomial(A) direction = 0, by Horner's rule in integers."""
    (whole, scale), vector = A.numer_denom(), direction.numer_denom()[0]
    total = vector * 0
    for coefficient in reversed(polynomial(fmpq_poly([0, fmpq(1, scale)])).numer().coeffs()):
        total = whole * total + vector * coefficient
    return not any(total.entries())


def _hurwitz(polynomial: fmpq_poly) -> bool:
    """Whether every root has a negative real part. Balls decide quickly, unless a pivot is exactly 0."""
    coefficients = (polynomial / polynomial[polynomial.degree()]).coeffs()[::-1]
    for precision in _PRECISIONS:
        with ctx.workprec(precision):
            if (answer := _routh([arb(c) for c in coefficients])) is not None:
                return answer
    return bool(_routh(coefficients))


def _routh(coefficients: list[Any]) -> bool | None:
    """Whether the first column of Routh's array is positive, or None if a ball straddles 0."""
    upper, lower = coefficients[::2], coefficients[1::2]
    while lower:
        if not lower[0] > 0:
            return False if lower[0] <= 0 else None
        ratio = upper[0] / lower[0]
        upper, lower = lower, [a - ratio * b for a, b in zip_longest(upper[1:], lower[1:], fillvalue=0)]
    return True
