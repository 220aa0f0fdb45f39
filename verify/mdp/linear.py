"""Exact solutions of x = b + Px, for a chain that is discounted or sure to end."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import fmpq, fmpz
from scipy import sparse

from verify.algebra.factors import Factors
from verify.bellman.system import System
from verify.kernel.arrays import Numbers
from verify.kernel.numbers import MAX_DIGITS
from verify.kernel.rows import Floats, Indices, Objects, owners
from verify.mdp.floats import Stuck, components, factor
from verify.rationals import quotients

_DENSE = 24  # states up to which FLINT's dense solver is the quickest
_MAX_BITS = 3 * MAX_DIGITS  # so that a certificate can be read back
_MAX_TABLE_BITS = 2 * 10**9


@dataclass
class Budget:
    """Work left, in units of about a second. It is counted and not timed, so results are reproducible."""

    work: float
    report: Callable[[str], None]

    def afford(self, work: float) -> None:
        if work > self.work:
            raise Stuck("the exact values are past the limit of work")

    def spend(self, work: float, status: str) -> None:
        self.afford(work)
        self.work -= work
        self.report(status)


def vector(rationals: Objects) -> Numbers:
    bottom = fmpz(1)
    for denominator in {entry.q for entry in rationals}:
        bottom = bottom.lcm(denominator)
    return Numbers.ratio(
        np.array([int(entry.p * (bottom // entry.q)) for entry in rationals], dtype=object), int(bottom)
    )


def zeros(size: int) -> Numbers:
    return Numbers.ratio(np.zeros(size, dtype=object), 1)


class Chain:
    """A system with one row for each state, factored once for any right-hand side."""

    def __init__(self, system: System, budget: Budget) -> None:
        self.budget, self.size, self.sources = budget, len(system.scales), owners(system.offsets)
        # A factor that only the rewards need would inflate the determinant, so `solve` divides it out.
        self.spare = np.gcd(np.gcd.reduceat(system.weights, system.offsets[:-1]), system.scales)
        weights, scales = system.weights // self.spare[self.sources], system.scales // self.spare
        self.system = replace(system, weights=weights, scales=scales)

    def solve(self, constants: Objects, bottom: int = 1) -> Numbers:
        """The x with scales * x = constants / bottom + sums(x)."""
        if not (constants != 0).any():
            return zeros(self.size)
        b = vector(quotients(constants, self.spare))
        constants, bottom = b.numerators, b.denominator * bottom
        x = (self._lifted(constants) if self.size > _DENSE else None) or self._eliminated(constants)
        if max(top.bit_length() for top in (*x.numerators, x.denominator * bottom)) > _MAX_BITS:
            raise Stuck(f"the exact values are past the limit of {MAX_DIGITS:,} digits")
        return Numbers.ratio(x.numerators, x.denominator * bottom)

    def afford(self) -> None:
        """Give up early: a component's values have about as many bits as all of its scales together."""
        system, edges = self.system, self.system.weights != 0
        bits = np.array([scale.bit_length() for scale in system.scales])
        group = components(self.sources[edges], system.targets[edges], self.size)
        self.budget.afford(float((np.bincount(group) * np.bincount(group, bits)).max()) * 1e-7)

    @cached_property
    def _lifting(self) -> "_Lifting | None":
        self.afford()
        try:
            return _Lifting(self.system, self.sources, self.budget)
        except Stuck:
            return None

    def _lifted(self, constants: Objects) -> Numbers | None:
        return None if self._lifting is None else self._lifting.solve(constants)

    @cached_property
    def _factors(self) -> Factors:
        system = self.system
        rows = {state: {state: fmpq(1)} for state in range(self.size)}
        edges = zip(self.sources.tolist(), system.targets.tolist(), system.weights, strict=True)
        for source, target, weight in edges:
            if weight:
                rows[source][target] = rows[source].get(target, 0) - fmpq(weight, system.scales[source])
        return Factors(rows, self.budget.spend, dense=self.size <= _DENSE)

    def _eliminated(self, constants: Objects) -> Numbers:
        x = self._factors.solve(dict(enumerate(quotients(constants, self.system.scales))))
        return vector(np.array([x.get(state, fmpq(0)) for state in range(self.size)], dtype=object))


class _Lifting:
    """One float LU gives the binary digits of the solution, a few bytes at a time, from exact residuals."""

    def __init__(self, system: System, sources: Indices, budget: Budget) -> None:
        self.system, self.budget = system, budget
        size = len(system.scales)
        layout = (system.targets, system.offsets)
        shares = (system.weights / system.scales[sources]).astype(float)
        self.lu = factor(sparse.csr_array((shares, *layout), shape=(size, size), copy=True))
        steps = self.lu.solve(np.ones(size))
        if not (steps.min() > 0.5 and steps.max() < 2.0**40):
            raise Stuck("the system is too ill-conditioned for floats")
        # Every denominator divides the determinant, whose size the LU gives.
        self.determinant_bits = (
            sum(map(math.log2, system.scales)) + np.log2(np.abs(self.lu.U.diagonal())).sum()
        )
        self.noise = int(np.log2(steps.max())) + 8
        self.bits = min(8 * ((57 - self.noise) // 8), 40)
        # Residuals stay near the size of the scales, so it does no harm that int64 products wrap around.
        self.words = None
        if system.scales.max() < 2**57:
            self.scales = system.scales.astype(np.int64)
            self.words = sparse.csr_array((system.weights.astype(np.int64), *layout), shape=(size, size))
        entry_cost = 2e-9 if self.words is not None else 1.5e-7
        self.step_cost = 3e-5 + 2e-9 * self.lu.nnz + entry_cost * len(sources) + 3e-7 * size

    def solve(self, constants: Objects) -> Numbers | None:
        fed, size = self._digits_of(constants), len(constants)
        residual = np.zeros(size, dtype=object if self.words is None else np.int64)
        digits: list[Indices] = []
        precision, enough = 256, 2 * (self.determinant_bits + self.noise) + 64
        while True:
            # Denominators that are not small are seldom far below the determinant.
            likely = precision if precision <= 2048 else min(enough, 8 * precision)
            self.budget.afford((likely / self.bits + len(fed) - len(digits)) * self.step_cost)
            while (len(digits) - len(fed)) * self.bits < precision:
                self.budget.spend(self.step_cost, f"{len(digits) * self.bits:,} bits")
                digit, residual = self._step(residual, fed[len(digits)] if len(digits) < len(fed) else 0)
                if not np.abs(digit).max() < 2.0**60:
                    return None
                digits.append(digit.astype(np.int64))
            known = (len(digits) - len(fed)) * self.bits
            x = self._reconstructed(np.array(digits), known)
            # With enough digits the answer is unique. Before that, it may be a coincidence.
            if x and (known >= enough or (self.system.drift(x) + constants * x.denominator == 0).all()):
                return x
            if known >= enough:
                return None
            if known > 2 * _MAX_BITS or known * size > _MAX_TABLE_BITS:
                raise Stuck("the exact values are past the limit of size")
            cheap = enough / self.bits * self.step_cost < 0.1
            precision = enough if cheap or enough < 3 * known else 2 * known

    def _reconstructed(self, table: Indices, known: int) -> Numbers | None:
        """A few entries give most of the denominator, and then the others need only half the digits."""
        sample = table[:, np.linspace(0, table.shape[1] - 1, 6, dtype=int)]
        few = self._rationals(self._assembled(sample), known, fmpz(1))
        if few is None:
            return None
        spare = max(known - few.denominator.bit_length() - 400, 0) // self.bits
        short = self._assembled(table[: len(table) - spare])
        x = self._rationals(short, known - spare * self.bits, fmpz(few.denominator))
        return x if x or not spare else self._rationals(self._assembled(table), known, fmpz(few.denominator))

    def _digits_of(self, constants: Objects) -> Indices:
        """The right-hand side enters a digit at a time, highest first, so it may be of any size."""
        width, numbers = self.bits // 8, [int(c) for c in constants]
        count = max(c.bit_length() for c in numbers) // self.bits + 1
        raw = np.frombuffer(b"".join(abs(c).to_bytes(count * width) for c in numbers), dtype=np.uint8)
        digits = raw.reshape(len(numbers), count, width) @ 256 ** np.arange(width - 1, -1, -1)
        return digits.T * np.where(constants < 0, -1, 1)

    def _step(self, residual: Objects, fed: Indices | int) -> tuple[Floats, Objects]:
        if self.words is not None:
            digit = np.rint(self.lu.solve((residual * 2.0**self.bits + fed) / self.scales))
            whole = digit.astype(np.int64)
            return digit, (residual << self.bits) + fed - self.scales * whole + self.words @ whole
        residual = (residual << self.bits) + np.asarray(fed).astype(object)
        digit = np.rint(self.lu.solve((residual / self.system.scales).astype(float)))
        whole = digit.astype(np.int64).astype(object)
        return digit, residual - self.system.scales * whole + self.system.sums(whole)

    def _assembled(self, table: Indices) -> list[fmpz]:
        """The integer that each column of signed digits spells."""
        width, size = self.bits // 8, table.shape[1]
        spare = np.zeros((64 // self.bits + 1, size), dtype=np.int64)
        table = np.concatenate([table[::-1], spare], dtype="<i8")
        for place in range(len(table) - 1):
            table[place + 1] += table[place] >> self.bits
        raw = (
            np.ascontiguousarray(table.T)
            .view([("low", f"V{width}"), ("high", f"V{8 - width}")])["low"]
            .copy()
        )
        return [fmpz(int.from_bytes(column.tobytes(), "little", signed=True)) for column in raw]

    def _rationals(self, scaled: list[fmpz], known: int, bottom: fmpz) -> Numbers | None:
        """The rationals that `scaled / 2**known` are close to, over a multiple of `bottom`."""
        one, half = fmpz(1) << known, fmpz(1) << (known - 1)
        room, found = known - self.noise - 40, []
        for entry in scaled:
            shifted = entry * bottom + half
            top = shifted >> known
            miss = abs(shifted - (top << known) - half)
            if miss.bit_length() > bottom.bit_length() + self.noise:
                used = bottom.bit_length()
                bottom *= _convergent(one, miss, used + self.noise, (room - used) // 2)
                if bottom == 0:
                    return None
                top = (entry * bottom + half) >> known
            found.append((top, bottom))
        tops = [int(top if own is bottom else top * (bottom // own)) for top, own in found]
        return Numbers.ratio(np.array(tops, dtype=object), int(bottom))


def _convergent(whole: fmpz, part: fmpz, noise: int, room: int) -> fmpz:
    """The denominator of at most `room` bits of part/whole, whose part is off by `noise` bits; 0 if none."""
    before, bottom = fmpz(0), fmpz(1)
    while (bits := bottom.bit_length()) <= room:
        if part.bit_length() <= bits + noise:
            return bottom
        (quotient, part), whole = divmod(whole, part), part
        before, bottom = bottom, before + quotient * bottom
    return fmpz(0)
