"""Graphs in floating point, at many points at once.

A formula's value is its margin, from -1 to 1. It is positive where the formula holds, and nearer to 0 the
nearer the formula is to changing, so that a search can climb on it.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from verify.kernel.numbers import nearest_float
from verify.symbolic.points.graph import COMPARISONS, Node, below

Array = Any

_TIE = 1e-9

_OPERATIONS: dict[str, Callable[[Sequence[Array], Any], Array]] = {
    "add": lambda xs, _: reduce(np.add, xs),
    "mul": lambda xs, _: reduce(np.multiply, xs),
    "max": lambda xs, _: reduce(np.maximum, xs),
    "min": lambda xs, _: reduce(np.minimum, xs),
    "and": lambda xs, _: reduce(np.minimum, xs) if xs else 1.0,
    "or": lambda xs, _: reduce(np.fmax, xs) if xs else -1.0,
    "if": lambda xs, _: np.where(xs[0] > 0, xs[1], xs[2]),
    "abs": lambda xs, _: np.abs(xs[0]),
    "div": lambda xs, _: np.where(xs[1] == 0, 0, np.divide(*xs)),
    "pow": lambda xs, power: np.power(xs[0], power),
    "root": lambda xs, degree: np.maximum(xs[0], 0) ** (1 / degree),
    "exp": lambda xs, _: np.exp(xs[0]),
    "log": lambda xs, _: np.log(np.where(xs[0] <= 0, 1, xs[0])),
    "pi": lambda xs, _: np.pi,
    "vertex": lambda xs, polyhedron: polyhedron(xs),
    "far": lambda xs, _: xs[0],
}


class Program:
    """Evaluates some nodes, which have no binders."""

    def __init__(self, outputs: Sequence[Node]) -> None:
        nodes = below(outputs)
        self._outputs = outputs
        self._numbers = {x: nearest_float(x.detail) for x in nodes if x.op == "num"}
        self._steps = [x for x in nodes if x.args or x.op not in ("num", "unknown")]

    def __len__(self) -> int:
        return len(self._steps)

    def __call__(self, inputs: Mapping[Node, Array], relative: Array = 0.0) -> list[Array]:
        """Where `relative` is 1, a comparison's margin is measured against the size of its sides."""
        values = {**self._numbers, **inputs}
        with np.errstate(all="ignore"):
            for node in self._steps:
                args = [values[x] for x in node.args]
                if node.op in COMPARISONS:
                    values[node] = _margin(node.op, args[0], args[1], relative)
                else:
                    values[node] = _OPERATIONS[node.op](args, node.detail)
        return [values[x] for x in self._outputs]


def _margin(op: str, left: Array, right: Array, relative: Array) -> Array:
    """A tie counts in full, or a search would settle where an inequality is trivially tight."""
    size, gap = np.abs(left) + np.abs(right), right - left
    distance = np.abs(gap)
    lead = {"==": -distance, "!=": distance}.get(op, gap) / (distance + 1 + relative * (size - 0.999))
    return np.where(distance < _TIE * (1 + size), 1.0 if op in ("<=", "==") else -1.0, lead)


def approximately(constant: Node) -> float:
    return float("nan") if constant.ops & {"exists", "forall", "least"} else float(Program([constant])({})[0])
