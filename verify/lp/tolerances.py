"""How far a float answer may be off. docs/lp.md gives the rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from verify.lp.program import Program, floats
from verify.tolerances.digits import Digits

Floats = NDArray[np.float64]

RTOL, RTOL_FLOAT32 = 1e-6, 1e-5
ROUNDING, ROUNDING_FLOAT32 = 1e-13, 1e-6  # of the terms of a sum, after a linear solve
_SOLVER_ATOL = 1e-6  # the loosest at which a correct solver stops
_SLIGHT = 0.01
_HUGE = 1e150  # so that a product is finite
_LENDING_ROUNDS = 30


@dataclass(frozen=True)
class Request:
    """An absolute tolerance of None was left to us, so it can leave a doubt, as can few `digits`.

    `last_digit` is the share of their terms by which a solver's rows may differ from the program's.
    If the program has been moved, `given` is what it was, and `shift` how far that may take the optimum.
    """

    rtol: float
    atol: float | None
    constraint_atol: float | None
    rounding: float
    digits: Digits | None = None
    last_digit: float = 0.0
    given: Program | None = None
    shift: float = 0.0

    def printing(self, sizes: Floats) -> Floats:
        """How far printing may have moved numbers of these sizes."""
        if self.digits is None or self.digits.significant < 2:  # One digit would excuse nearly anything.
            return np.zeros(len(sizes))
        return self.digits.error(sizes)


@dataclass(frozen=True)
class Band:
    """An error up to `passes` is certified, one above `fails` is refuted, and one between is unknown."""

    passes: Floats
    fails: Floats


def _sizes(entries: Sequence[fmpq | None]) -> Floats:
    return np.minimum(abs(floats(entries)), _HUGE)


class Scales:
    """The sizes of the terms in each level, at a `reference` point that is exact and at the answer."""

    def __init__(
        self, program: Program, reference: Sequence[fmpq], answer: Sequence[fmpq], request: Request
    ) -> None:
        self.program, self.request, self._reference = program, request, reference
        n, rows = program.width, program.rows
        self._count = n + len(rows)
        self._owners = np.repeat(np.arange(self._count), [1] * n + list(map(len, rows)))
        self._columns = np.array([*range(n), *(j for row in rows for j in row)])
        entries = _sizes([entry for row in rows for entry in row.values()])
        self._entries = np.concatenate([np.ones(n), np.maximum(entries, 1 / _HUGE)])
        self._costs, self._exact = _sizes(program.costs), _sizes(reference)
        self._either = np.maximum(self._exact, _sizes(answer))
        self.levels = np.array([k for k, _, _ in program.sides], dtype=int)
        self.terms = self._sums(self._either)

    def _sums(self, sizes: Floats) -> Floats:
        return np.bincount(self._owners, self._entries * sizes[self._columns], self._count).astype(float)

    @cached_property
    def _tight(self) -> NDArray[np.bool_]:
        """The entries of the rows that tie variables together at the reference."""
        levels, tight = self.program.levels(self._reference), np.zeros(self._count, dtype=bool)
        tight[[k for k, _, bound in self.program.sides if levels[k] == bound]] = True
        return (tight & (np.bincount(self._owners, minlength=self._count) > 1))[self._owners]

    @cached_property
    def _borrowed(self) -> Floats:
        """A level's scale where its own terms vanish, or 0 if it has none.

        A variable's scale is the least change that would double a tight row or the objective.
        """
        with np.errstate(all="ignore"):
            variables = np.nan_to_num(self._costs @ self._exact / self._costs, nan=np.inf, posinf=np.inf)
        variables[variables == 0] = np.inf
        lenders = self._sums(self._exact)
        for _ in range(_LENDING_ROUNDS):
            lending = self._tight & (lenders[self._owners] > 0)
            np.minimum.at(variables, self._columns[lending], (lenders[self._owners] / self._entries)[lending])
            scales = np.full(self._count, np.inf)
            np.minimum.at(scales, self._owners, self._entries * variables[self._columns])
            scales[np.isinf(scales)] = 0
            if not ((lenders == 0) & (scales > 0)).any():
                break
            lenders = np.where(lenders > 0, lenders, scales)
        return scales

    @cached_property
    def _noise(self) -> Floats:
        """What rounding in the tight rows can put into each variable that is not 0 at both points."""
        sizes = self._either.copy()
        shares = self._sums(self._exact)[self._owners] / self._entries
        np.maximum.at(sizes, self._columns[self._tight], np.minimum(shares, self._exact.max())[self._tight])
        return np.minimum(self.request.rounding * sizes, self._either)

    @cached_property
    def _passing_noise(self) -> Floats:
        """An answer that is far larger than the optimum cannot pass by its own size."""
        return np.minimum(self._noise, RTOL * (self._exact.max() or 1))

    @cached_property
    def _slips(self) -> Floats:
        """How far off each variable may be in a solver that stops at an absolute tolerance."""
        top = self._exact.max()
        slip = max(min(_SOLVER_ATOL, 1e-5 * top), 1e-10 * top) if top else _SOLVER_ATOL
        return np.minimum(self._either, slip)

    @cached_property
    def _doubts(self) -> Floats:
        return self._slips + np.minimum(self._either, self.request.printing(self._either))

    def constraints(self) -> Band:
        """For each side."""
        request, k = self.request, self.levels
        relative = request.rtol * self.terms[k]
        if request.constraint_atol is not None:
            return Band(relative + request.constraint_atol, relative + request.constraint_atol)
        bounds = _sizes([bound for _, _, bound in self.program.sides])
        zeros = {side[:2] for side in request.given.sides if not side[2]} if request.given else set()
        moves = bounds * [side[:2] in zeros for side in self.program.sides]
        floor = request.rtol * self._borrowed[k]
        # Large terms that cancel must not hide a miss of their small difference.
        capped = np.where(bounds > moves, np.minimum(relative, 100 * request.rtol * bounds), relative)
        passes = capped + np.minimum(floor, _SOLVER_ATOL) + self._sums(self._passing_noise)[k]
        fails = relative + floor + self._sums(self._noise + self._doubts)[k]
        # A small coefficient may be a 1 - p, which has the rounding of 1.
        flows = np.bincount(self._owners, self._either[self._columns], self._count)[k]
        fails += request.last_digit * np.minimum(flows, 1000 * self.terms[k])
        return Band(passes + moves, fails + moves)

    def objective(self, weights: Sequence[fmpq], is_value: bool) -> Band:
        """For the cost of the answer, or for a claimed value. `weights` are the optimal ones, by side."""
        request, cost = self.request, self.program.cost(self._reference)
        own, whole, constant = _sizes([cost, self.program.objective(cost), self.program.constant])
        relative = request.rtol * (whole if is_value else min(own, whole))
        if request.atol is not None:
            return Band(np.array([relative + request.atol]), np.array([relative + request.atol]))
        rounding = request.rounding * constant * is_value
        slips = self._costs @ (self._noise + (self._slips if is_value else self._doubts))
        if is_value:  # It comes with no point, so a variable that should be 0 may have slipped too.
            typical = np.median(self._costs[self._costs > 0]) if self._costs.any() else 0
            slips += min(typical * 1e-5 * (self._exact.max() or 0.1), _SOLVER_ATOL)
            slips += request.printing(np.array([whole]))[0]
        fails = request.rtol * max(own, whole * is_value) + rounding + slips + self.instability(weights)
        if request.given:
            moves = [a - b for a, b in zip(request.given.costs, self.program.costs, strict=True)]
            fails += request.shift + _sizes(moves) @ self._either
        # Rounding in rows far larger than the objective may explain a gross error, but cannot certify one.
        noise = min(
            self._costs @ self._passing_noise, 100 * RTOL * (self._costs @ self._exact) or _SOLVER_ATOL
        )
        return Band(np.array([relative + rounding + noise]), np.array([fails]))

    def instability(self, weights: Sequence[fmpq]) -> float:
        """About how far the optimum moves if the last digit of each float in the rows does."""
        share = max(self.request.rounding / 100, self.request.last_digit)
        return float(_sizes(weights) @ self.terms[self.levels] * share)

    def is_unstable(self, weights: Sequence[fmpq]) -> bool:
        return bool(self.instability(weights) > RTOL * (self._costs @ self._exact) > 0)

    def is_wasteful(self, weights: Sequence[fmpq], slacks: Sequence[fmpq]) -> bool:
        """Whether the answer leaves much slack where that has a price, however large the optimum is.

        A constant that equations or fixed variables add to the objective changes nothing here.
        """
        program, k = self.program, self.levels
        prices = _sizes(weights) * [program.lower[level] != program.upper[level] for level in k]
        scales, room = np.maximum(self.terms, self._borrowed)[k], floats(slacks).clip(0, _HUGE)
        if self.request.last_digit:  # A price that should be 0 has been moved too.
            prices[prices * scales <= 100 * self.instability(weights)] = 0
        stakes = (prices * scales)[prices * scales > 0]
        if not len(stakes):
            return False
        loss = prices @ np.where(room > _SLIGHT * scales, room, 0)
        spread = len(stakes) * np.quantile(stakes, 0.5, method="lower")
        rounding = self._costs @ (self._noise + 10 * ROUNDING * self._exact)  # which may set most prices
        return bool(loss > self.request.rtol * spread + rounding)
