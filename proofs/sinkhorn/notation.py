"""The phrases of entropic transport, as statement text. xlogy(p, p) is p log p, and 0 at 0."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from proofs.transport.notation import coupling, pairs
from verify import Proof

UNIT_MASS = {"unit mass": "sum(a[i] for i in I) == 1"}
KERNEL = [[Fraction(1), Fraction(1, 2)], [Fraction(1, 2), Fraction(1)]]  # exp(-log(2) * SWAP_COST)


def entropy(plan: str, sets: str = "IJ") -> str:
    return f"(-sum(xlogy({plan}[i, j], {plan}[i, j]) {pairs(sets)}))"


def weight_entropy(a: str, over: str) -> str:
    return f"(-sum(xlogy({a}[i], {a}[i]) for i in {over}))"


def information(plan: str, a: str = "a", b: str = "b", sets: str = "IJ") -> str:
    """h(a) + h(b) - h(plan). U_alpha holds the couplings for which this is at most alpha."""
    return f"({weight_entropy(a, sets[0])} + {weight_entropy(b, sets[1])} - {entropy(plan, sets)})"


def entropy_is_defined(proof: Proof, plan: str, *marginals: str, sets: str = "IJ") -> None:
    """Show that a coupling and its marginals have entropies. Search is slow to see it beside logarithms."""
    signs = f"{plan} nonnegative"
    proof.have(f"all({plan}[i, j] == 0 or {plan}[i, j] > 0 {pairs(sets)})", signs)
    for weights, over, side in zip(marginals, sets, ("rows", "columns"), strict=False):
        proof.have(f"all({weights}[i] == 0 or {weights}[i] > 0 for i in {over})", [signs, f"{plan} {side}"])


def scaled(
    plan: str, a: str = "a", b: str = "b", lam: str = "lam", price: str = "M[i, j]", sets: str = "IJ"
) -> dict[str, str]:
    """The plan is a coupling of the form diag(r) exp(-lam * price) diag(s), with scalings such as rP and
    sP."""
    r, s = f"r{plan}", f"s{plan}"
    return coupling(plan, a, b, sets) | {
        f"{plan} scalings": f"all({r}[i] > 0 and {s}[j] > 0 {pairs(sets)})",
        f"{plan} form": f"all({plan}[i, j] == {r}[i] * exp(-{lam} * {price}) * {s}[j] {pairs(sets)})",
    }


def scaling_point(
    plan: str, entries: Sequence[Sequence[Any]], kernel: Sequence[Sequence[Any]]
) -> dict[str, Any]:
    """A point for `scaled`. The scalings are read off the first row and column."""
    ratios = [
        [Fraction(p) / k for p, k in zip(row, weights, strict=True)]
        for row, weights in zip(entries, kernel, strict=True)
    ]
    return {plan: entries, f"r{plan}": [row[0] / ratios[0][0] for row in ratios], f"s{plan}": ratios[0]}


def symmetric(diagonal: str, off_diagonal: str) -> list[list[str]]:
    return [[diagonal, off_diagonal], [off_diagonal, diagonal]]
