"""Exact answers on linear TD(0) for a model, a policy, features and a weighting of the states."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from verify.algebra import instances, solve, stability
from verify.algebra.arrays import fractions
from verify.algebra.td import RewardProcess, Update
from verify.features.chains import on_policy, true_values
from verify.features.inputs import PolicyLike, States, StatesLike
from verify.features.maps import Features
from verify.features.models import question_of, read_policy, read_rows, read_shares, read_start, read_terminal
from verify.features.results import FitResult, StabilityResult
from verify.features.spans import (
    NEARLY_DEPENDENT,
    applied,
    best_weights,
    checked_instance,
    is_nearly_dependent,
    tabulate,
)
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError, LimitError
from verify.kernel.features.moves import distribution, spelled
from verify.kernel.numbers import brief, exact, fraction, nearest_float, rational
from verify.kernel.verdicts import Verdict
from verify.mdp import MDP
from verify.mdp.precision import SIMPLE, rounding_of, unrounded
from verify.mdp.residues import RESIDUES, without_residues
from verify.results import unknown
from verify.types import Array, Number

# Past this many features, or bits in the weighting, a cautious step is preferred to the eigenvalues.
_QUICK_FEATURES, _QUICK_BITS = 64, 1000
_LEVEL = (
    "At discount 1 the policy never ends, and some weights give values that are level but for the rounding "
    "of floats, which would decide it. Give the features as exact numbers, or a discount below 1."
)
_BOUNDARY = (
    "The verdict hangs on the rounding of a float: it is another with {0}. Give that fraction or, if the "
    "float's digits are meant, give them as a Fraction."
)


class LinearTD:
    """Linear TD(0) for a policy of a `verify.MDP`, with states updated in proportion to `weighting`.

    `features` is a matrix with a row for each state, or a feature map to call on `states` (by default
    the states' numbers). `weighting` is a number for each state, "uniform", or "on-policy": the policy's own
    visits from `start`. In a `terminal` state the episode ends, and the value is 0 whatever the features.

    >>> cycle = verify.MDP([[0, 1], [1, 0]], [0, 0], 0.9)
    >>> LinearTD(cycle, features=[[1], [2]], weighting=[1, 0]).stability().verdict.value
    'refuted'
    """

    def __init__(
        self,
        mdp: MDP,
        features: Features,
        policy: PolicyLike | None = None,
        weighting: Array | Mapping[Any, Number] = "on-policy",
        *,
        states: States | None = None,
        start: StatesLike | None = None,
        terminal: StatesLike | None = None,
    ) -> None:
        question = question_of(mdp)
        model, ends = question.model, read_terminal(question, terminal)
        problem = {
            "model": model,
            "discount": question.discount,
            "policy": [read_policy(model, policy, mdp.actions_by)],
        }
        problem |= {"terminal": ends} | tabulate("features", *read_rows(model, features, states, "features"))
        named = weighting if isinstance(weighting, str) else None
        if named not in (None, "on-policy", "uniform"):
            raise InputError('weighting must be "on-policy", "uniform" or a number for each state')
        if start is not None and named != "on-policy":
            raise InputError("start only serves the on-policy weighting")
        if named == "on-policy":
            begun = read_start(model, mdp.start_shares if start is None else start, ends)
            weighting = _visits(problem, distribution(begun, "start", model.shown))
        shares = (
            read_start(model, "uniform", ends)
            if named == "uniform"
            else read_shares(model, weighting, "weighting")
        )
        self._problem: dict[str, Any] = problem | {"weighting": shares}
        self._update = Update(self._problem)
        self._unrounded: dict[str, Any] = {
            "discount": mdp.unrounded_discount,
            "weighting": _unrounded_shares(shares),
        }
        limit = f"The time limit of {question.time_limit:,} step(s) is left out, of the weighting too."
        self._notes = [limit] if question.time_limit else []
        if not any(share for share, end in zip(self._update.d, self._update.ended, strict=False) if not end):
            raise InputError("the weighting is 0 outside the terminal states")

    @property
    def weighting(self) -> list[Fraction]:
        """The share of the updates that each state gets."""
        return fractions(self._update.d)

    def projection(self) -> FitResult:
        """The `.weights` and `.values` nearest to the policy's `.true_values`: Monte Carlo's limit."""
        self._update.afford()
        instance = instances.projection(self._problem, self._update, *self._projected)
        return applied(instance, "The best approximation").annotated(notes=self._notes)

    def fixed_point(self) -> FitResult:
        """The `.weights` at which the expected update is 0, and their `.error_bound`; or `refuted`.

        Of several fixed points it gives the one that TD reaches from zero weights, if it converges.
        """
        A, b = self._update.system
        asked = "The expected TD(0) update has a fixed point"
        weights = solve.solution_from_zero(A, b)
        if doubt := self._boundary(_has_fixed_point, weights is not None):
            return FitResult.of(unknown(asked, doubt)).annotated(notes=self._notes)
        if weights is None:
            if (relation := solve.conflict(A, b)) is None:
                return FitResult.of(unknown(asked, "Neither a fixed point nor a relation was found."))
            return self._fair(applied(instances.no_fixed_point(self._problem, self._update, relation), asked))
        values, best = self._projected
        instance = instances.fixed_point(self._problem, self._update, values, weights, best)
        result = self._fair(applied(instance, asked))
        notes = ["Whether TD reaches this point is a separate question, which stability() answers."]
        if result.certificate is not None and result.error_bound is None:
            notes.insert(
                0, "The discounted step is not known to contract in this weighting, so no bound is given."
            )
        return result.annotated(notes=notes)

    def stability(self, step: Number | None = None) -> StabilityResult:
        """`certified` if the expected update converges from every start, or else `refuted` with a `.start`.

        Without a `step`, it asks about all small enough constant steps, and finds a `.step` that is.
        """
        asked, update = stability.read_step(step), self._update
        question = "The expected TD(0) update converges from every start"
        if self._is_level_by_rounding(asked):
            return StabilityResult.of(unknown(question, _LEVEL)).annotated(notes=self._notes)
        found = self._cautious_step(asked) or self._spectral_step(asked)
        if doubt := self._boundary(_is_stable, bool(found) or update.spectrum.is_stable(asked), step):
            return StabilityResult.of(unknown(question, doubt)).annotated(notes=self._notes)
        if found:
            instance = stability.converges(self._problem, update, found)
        elif update.spectrum.is_stable(asked):
            return StabilityResult.of(unknown(question, "No step was found that is small enough."))
        elif self._fails_by_rounding(asked):
            return StabilityResult.of(unknown(question, NEARLY_DEPENDENT)).annotated(notes=self._notes)
        else:
            start = next(w for w in _starts(update.X.ncols()) if not update.spectrum.settles(asked, w))
            instance = stability.diverges(self._problem, update, asked, start)
        result = StabilityResult.read(checked_instance(instance, question)).annotated(notes=self._notes)
        return result.annotated(explanation=self._causes(asked) if result.verdict is Verdict.REFUTED else ())

    def _boundary(self, test: Callable[[Update, fmpq], bool], holds: bool, step: Any = None) -> str | None:
        """A note, if the test comes out otherwise at the fractions that the floats are roundings of."""
        problem = self._problem
        meant: dict[str, Any] = self._unrounded | {"step": unrounded(step or 0)}
        printed = problem | {"weighting": problem["weighting"].fractions(), "step": exact(step or 0)}
        changed = [name for name in meant if meant[name] != printed[name]]
        if not changed or test(Update(problem | meant), rational(meant["step"])) == holds:
            return None
        spellings = {name: (spelled if name == "weighting" else brief)(meant[name]) for name in changed}
        return _BOUNDARY.format(" and ".join(f"the {name} {x}" for name, x in spellings.items()))

    def _fair(self, result: FitResult) -> FitResult:
        """With the notes on the model, and no refutation that hangs on rounding."""
        if result.verdict is Verdict.REFUTED and self._fails_by_rounding(fmpq(0)):
            result = result.of(unknown(result.statement, NEARLY_DEPENDENT))
        return result.annotated(notes=self._notes)

    def _fails_by_rounding(self, step: fmpq) -> bool:
        """Whether the features are dependent but for rounding, and floats show no eigenvalue to blame."""
        X = self._update.X
        if not (
            self._is_nearly_dependent(X, self._weighted) or self._is_nearly_dependent(X, range(X.nrows()))
        ):
            return False
        return self._has_no_culprit(step)

    def _is_level_by_rounding(self, step: fmpq) -> bool:
        """Whether play never ends, and some values are level but for rounding, as where features sum to 1.

        At discount 1 nothing draws such values back, so their rounding alone would settle or move them.
        """
        update, rows = self._update, self._weighted
        return (
            not set(rows).isdisjoint(update.endless)
            and self._is_nearly_dependent(update.X - update.P * update.X, rows)
            and not self._is_nearly_dependent(update.X, rows)
            and self._has_no_culprit(step)
        )

    @property
    def _weighted(self) -> list[int]:
        return [state for state, share in enumerate(self._update.d) if share]

    def _is_nearly_dependent(self, X: fmpq_mat, states: Sequence[int]) -> bool:
        rounding = self._rounding
        return bool(rounding) and is_nearly_dependent(solve.block(X, states, range(X.ncols())), rounding)

    @cached_property
    def _rounding(self) -> Fraction:
        return rounding_of(self._problem["features"])

    def _has_no_culprit(self, step: fmpq) -> bool:
        """Whether in floats each eigenvalue decays, or is 0 but for rounding."""
        scale, eigenvalues = self._eigenvalues
        zero = abs(eigenvalues) < float(self._rounding) * abs(eigenvalues).max()
        stable = (
            abs(1 - nearest_float(fraction(step) * scale) * eigenvalues) < 1 if step else eigenvalues.real > 0
        )
        return bool((zero | stable).all())

    @cached_property
    def _projected(self) -> tuple[fmpq_mat, fmpq_mat]:
        """The policy's values, and the weights that come nearest."""
        update = self._update
        values = fmpq_mat(update.size, 1, true_values(update))
        return values, best_weights(update.X, update.d, values)

    def _cautious_step(self, asked: fmpq) -> fmpq | None:
        """On policy, one pass over the transitions shows that short steps converge, whatever the features."""
        safe = self._update.safe_step
        if asked >= safe or (not asked and self._spectrum_is_quick()):
            return None
        return asked or rational(_round_below(fraction(safe)))

    def _spectrum_is_quick(self) -> bool:
        update = self._update
        if update.X.ncols() > _QUICK_FEATURES or max(share.height_bits() for share in update.d) > _QUICK_BITS:
            return False
        try:
            return update.system is not None
        except LimitError:
            return False

    def _spectral_step(self, asked: fmpq) -> fmpq | None:
        stability.afford_step(spectrum := self._update.spectrum, asked)
        if not spectrum.is_stable(asked):
            return None
        return asked or next(filter(spectrum.is_stable, map(rational, self._steps(spectrum.span))), None)

    def _steps(self, rank: int) -> Iterator[Fraction]:
        """Just below the limit that floats suggest, and then ever further below, in case they are wrong."""
        scale, eigenvalues = self._eigenvalues
        largest = eigenvalues[np.argsort(-abs(eigenvalues))[:rank]]
        limits = (2 / largest[abs(largest) > 1e-300]).real
        limit = exact(limits[limits > 0].min()) if (limits > 0).any() else Fraction(1)
        for shift in (0, *(2**k for k in range(20))):
            yield _round_below(limit * Fraction(999, 1000) / scale / 2**shift)

    @property
    def _eigenvalues(self) -> tuple[Fraction, Any]:
        scale, eigenvalues = self._update.spectrum.rough
        return fraction(scale), eigenvalues

    def _causes(self, asked: fmpq) -> Iterator[str]:
        """Why the update diverges, in words."""
        spectrum, (scale, eigenvalues) = self._update.spectrum, self._eigenvalues
        size, rank = spectrum.A.nrows(), solve.rank(spectrum.A)
        zeros = next(power for power in count() if spectrum.polynomial[power])
        if rank < spectrum.span:
            yield "There is no fixed point, so the weights drift."
        elif size - zeros < rank:
            yield "The eigenvalue 0 of A has a Jordan block, so the weights drift."
        if spectrum.settling(fmpq(0)).degree() < size - zeros:
            worst = min(eigenvalues[np.argsort(abs(eigenvalues))[zeros:]], key=lambda z: z.real)
            real, imaginary = (
                brief(exact(float(f"{x:.4g}")) * scale, 4).lstrip("~") for x in (worst.real, abs(worst.imag))
            )
            near = f"{real} + {imaginary}i" if worst.imag else real
            yield f"A has a nonzero eigenvalue whose real part is not positive; floats put it near {near}."
        elif asked and size - zeros == spectrum.span:
            yield "The step is too long; stability() without one finds a step that converges."


def _is_stable(update: Update, step: fmpq) -> bool:
    return step < update.safe_step or update.spectrum.is_stable(step)


def _has_fixed_point(update: Update, step: fmpq) -> bool:
    return solve.conflict(*update.system) is None


def _unrounded_shares(shares: Numbers) -> list[Fraction]:
    """The simple fractions, if all shares are such. Equal shares are one weighting, however they round."""
    meant = list(map(unrounded, shares.floats)) if shares.is_decimal else []
    is_simple = len(set(meant) - {0}) > 1 and all(share.denominator <= SIMPLE for share in meant)
    return meant if is_simple else shares.fractions()


def _visits(problem: dict[str, Any], first: list[fmpq]) -> list[Fraction]:
    """The on-policy weighting. The least chance of a way out decides where the long run is spent."""
    visits = on_policy(RewardProcess(problem), first)
    if (clean := without_residues(problem["model"])) is not problem["model"]:
        meant = on_policy(RewardProcess(problem | {"model": clean}), first)
        totals = sum(visits), sum(meant)
        if any(
            abs(x / totals[0] - y / totals[1]) > fmpq(1, 1000) for x, y in zip(visits, meant, strict=True)
        ):
            raise InputError(f"{RESIDUES}, and they decide the on-policy weighting; round them, or give one")
    return fractions(visits)


def _starts(size: int) -> Iterator[fmpq_mat]:
    """The starts that converge form an affine subspace, so it misses one of these unless it is everything."""
    for row in (np.ones(size, dtype=int), np.zeros(size, dtype=int), *np.eye(size, dtype=int)):
        yield fmpq_mat(size, 1, row.tolist())


def _round_below(number: Fraction) -> Fraction:
    """The largest number of two digits that is strictly less."""
    unit = Fraction(10) ** (
        int((number.numerator.bit_length() - number.denominator.bit_length()) // 3.3219281) - 3
    )
    while number > 100 * unit:
        unit *= 10
    return (-(-number // unit) - 1) * unit
