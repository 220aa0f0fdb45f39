"""The phrases of transport, as statement text. Index sets are given as letters, such as "IJ"."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import verify

HALF = Fraction(1, 2)
HALVES = [HALF, HALF]
SWAP_COST = [[0, 1], [1, 0]]

METRIC = {
    "zero diagonal": "all(M[i, i] == 0 for i in I)",
    "separation": "all(M[i, j] > 0 for i in I for j in I if i != j)",
    "symmetry": "all(M[i, j] == M[j, i] for i in I for j in I)",
    "triangle": "all(M[i, k] <= M[i, j] + M[j, k] for i in I for j in I for k in I)",
}


def pairs(sets: str) -> str:
    return f"for i in {sets[0]} for j in {sets[1]}"


def coupling(plan: str, a: str, b: str, sets: str = "IJ") -> dict[str, str]:
    """The plan is nonnegative, with row sums a and column sums b."""
    rows, columns = sets[0], sets[1]
    return {
        f"{plan} nonnegative": f"all({plan}[i, j] >= 0 {pairs(sets)})",
        f"{plan} rows": f"all(sum({plan}[i, j] for j in {columns}) == {a}[i] for i in {rows})",
        f"{plan} columns": f"all(sum({plan}[i, j] for i in {rows}) == {b}[j] for j in {columns})",
    }


def is_coupling(plan: str, a: str, b: str, sets: str = "IJ") -> str:
    return " and ".join(coupling(plan, a, b, sets).values())


def prove_each(statements: Iterable[str], given: dict[str, str], let: dict[str, str]) -> verify.Result:
    return verify.every(verify.prove(statement, given, let=let) for statement in statements)


def cost(plan: str, price: str = "M[i, j]", sets: str = "IJ") -> str:
    return f"sum({plan}[i, j] * {price} {pairs(sets)})"


def optimal(plan: str, a: str, b: str, price: str = "M[i, j]", sets: str = "IJ") -> dict[str, str]:
    """The plan is a coupling, and its potentials, such as fP and gP, show that none is cheaper."""
    f, g = f"f{plan}", f"g{plan}"
    dual = f"sum({a}[i] * {f}[i] for i in {sets[0]}) + sum({b}[j] * {g}[j] for j in {sets[1]})"
    return coupling(plan, a, b, sets) | {
        f"{plan} potentials": f"all({f}[i] + {g}[j] <= {price} {pairs(sets)})",
        f"{plan} no gap": f"{cost(plan, price, sets)} == {dual}",
    }


def solved(plan: str, transport: verify.Transport) -> dict[str, Any]:
    """A point that meets `optimal`."""
    result, (m, n) = transport.solve("pivots"), transport.shape
    matrix = [[0] * n for _ in range(m)]
    for source, target, amount in result.plan:
        matrix[source][target] = amount
    return {plan: matrix, f"f{plan}": result.potentials[0], f"g{plan}": result.potentials[1]}
