"""The outcome model: a ridge regression that is cubic in the treatment, cross-fitted."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from verify.kernel.errors import InputError, LimitError
from verify.offpolicy.inputs import Floats

MAX_COVARIATES = 100

_FOLDS = 5
_MOST_INTERACTING = 8
_PENALTIES = 10.0 ** np.arange(-9, 3)
_BATCH = 10_000


@dataclass(frozen=True, eq=False)
class OutcomeCurves:
    """For each row a cubic in the standardized treatment, fitted without that row."""

    coefficients: Floats
    center: float
    spread: float
    span: tuple[float, float]

    def __call__(self, treatment: Floats) -> Floats:
        # A cubic runs wild beyond the data, so it is held level there.
        t = (np.clip(treatment, *self.span) - self.center) / self.spread
        return np.asarray(polynomial.polyval(t, self.coefficients, tensor=False))


def standardized(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The values with mean 0 and deviation 1 in each column, then the means and deviations."""
    with np.errstate(over="ignore", invalid="ignore"):
        center, spread = values.mean(axis=0), values.std(axis=0)
    if not np.isfinite(spread).all():
        raise LimitError("the squares of the log's numbers are past the limit of a float; rescale them")
    spread = np.where(np.ptp(values, axis=0) * spread > 0, spread, 1.0)
    return (values - center) / spread, center, spread


def _blocks(x: Floats) -> list[Floats]:
    """The functions of the covariates that multiply 1, t, t**2 and t**3."""
    one, width = np.ones((len(x), 1)), x.shape[1]
    i, j = np.triu_indices(width) if width <= _MOST_INTERACTING else np.diag_indices(width)
    linear = np.hstack([one, x])
    return [np.hstack([linear, x[:, i] * x[:, j]]), linear, linear, one]


def check_covariate_count(count: int) -> None:
    if count > MAX_COVARIATES:
        raise LimitError(f"{count:,} covariates is past the limit of {MAX_COVARIATES}")


def fit_outcomes(covariates: Floats, treatment: Floats, outcome: Floats) -> OutcomeCurves:
    """A row's own outcome never enters its regression, which keeps the doubly robust residuals honest."""
    check_covariate_count(covariates.shape[1])
    if len(outcome) < 2:
        raise InputError("an outcome model needs at least 2 rows")
    x, (t, center, spread), (y, level, unit) = (
        standardized(covariates)[0],
        standardized(treatment),
        standardized(outcome),
    )
    # Ranking first makes the folds, and so the estimate, independent of the order of the rows.
    shuffled = np.lexsort((y, t))[np.random.default_rng(0).permutation(len(y))]
    folds = [np.sort(rows) for rows in np.array_split(shuffled, min(_FOLDS, len(y)))]
    batches = [np.array_split(rows, 1 + len(rows) // _BATCH) for rows in folds]
    grams = np.array([sum(_gram(x[rows], t[rows], y[rows]) for rows in fold) for fold in batches])
    fits = min((_held_out_fits(grams, penalty) for penalty in _PENALTIES), key=lambda found: found[0])[1]
    coefficients = np.empty((4, len(y)))
    for fit, fold in zip(fits, batches, strict=True):
        for rows in fold:
            blocks = _blocks(x[rows])
            parts = np.split(fit, np.cumsum([block.shape[1] for block in blocks[:-1]]))
            coefficients[:, rows] = [unit * block @ part for block, part in zip(blocks, parts, strict=True)]
    coefficients[0] += level
    return OutcomeCurves(coefficients, float(center), float(spread), (treatment.min(), treatment.max()))


def _gram(x: Floats, t: Floats, y: Floats) -> Floats:
    """The inner products of the features and, last, the outcome."""
    design = np.hstack([*(block * (t**k)[:, None] for k, block in enumerate(_blocks(x))), y[:, None]])
    return design.T @ design


def _held_out_fits(grams: Floats, penalty: float) -> tuple[float, list[Floats]]:
    """The squared error on the held-out folds, and the fit that leaves out each."""
    error, fits = 0.0, []
    for held in grams:
        rest = grams.sum(axis=0) - held
        ridge = np.diag(penalty * np.maximum(np.diag(rest)[:-1], rest[0, 0]))
        ridge[0, 0] = 0
        fits.append(np.linalg.solve(rest[:-1, :-1] + ridge, rest[:-1, -1]))
        residual = np.append(fits[-1], -1)
        error += residual @ held @ residual
    return error, fits
