"""Whether a piecewise polynomial is a smoothing kernel, and its constants."""

from collections.abc import Collection
from itertools import pairwise

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError
from verify.kernel.numbers import exact, text
from verify.kernel.offpolicy.polynomials import Pieces, X, integral, is_nonnegative
from verify.kernel.verdicts import Conclusion, Scope, Verdict

_CONSTANTS = {"second_moment": "u**2*K", "roughness": "K**2"}


def read_claims(problem: Fields, names: Collection[str]) -> Fields:
    claims = problem["claims"]
    for name in claims:
        if name not in names:
            raise InputError(f"{name[:40]!r} cannot be claimed; the quantities are {', '.join(names)}")
    return claims


def check_kernel(problem: Fields, evidence: Fields) -> Conclusion:
    """K is a symmetric probability density, with any constants that are claimed."""
    kernel = Pieces.read(problem["kernel"], "the kernel")
    spans = kernel.spans()
    facts = {
        "mass": exact(sum(integral(p, a, b) for p, a, b in spans)),
        "second_moment": exact(sum(integral(X**2 * p, a, b) for p, a, b in spans)),
        "roughness": exact(sum(integral(p**2, a, b) for p, a, b in spans)),
    }
    constants = facts | {name: exact(x, name) for name, x in read_claims(problem, _CONSTANTS).items()}
    faults = [f"K is negative in part of [{a}, {b}]" for p, a, b in spans if not is_nonnegative(p, a, b)]
    for a, b in pairwise(sorted({0, *map(abs, kernel.breaks)})):
        if kernel.near((a + b) / 2) != kernel.near(-(a + b) / 2)(-X):
            faults.append(f"K(u) and K(-u) differ on [{a}, {b}]")
    if facts["mass"] != 1:
        faults.append(f"K integrates to {text(facts['mass'])}")
    faults += [
        f"{f} integrates to {text(facts[n])}" for n, f in _CONSTANTS.items() if facts[n] != constants[n]
    ]
    integrals = " and ".join(f"{f} integrates to {text(constants[n])}" for n, f in _CONSTANTS.items())
    statement = f"K(u) = {kernel.spell('u')} is a symmetric probability density; {integrals}."
    verdict = Verdict.REFUTED if faults else Verdict.CERTIFIED
    return Conclusion(verdict, Scope.INSTANCE, statement, facts, notes=tuple(f"But {f}." for f in faults))
