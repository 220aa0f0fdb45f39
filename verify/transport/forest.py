"""A basis of the transport LP in exact integers, and the network simplex pivot on it."""

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.coupling.model import Model
from verify.kernel.arrays import Numbers
from verify.kernel.rows import Indices

# Each flow carries random noise far below its last real digit. No flow is then 0 and no two tie, so every
# pivot makes progress and none cycles. Rounding the noise off leaves the true flows.
_NOISE_BITS, _SHIFT = 48, 128
_HALF = 1 << (_SHIFT - 1)


@dataclass(frozen=True, eq=False)
class Proposal:
    """The pairs that a solver used, largest amount first, and its potentials. Any of it may be wrong."""

    rows: Indices
    columns: Indices
    u: Numbers
    v: Numbers


class Forest:
    """Sources are the nodes 0 to m - 1, and targets follow.

    `flow[x]` is on the pair that joins x to its parent; at the top of a tree it is the tree's surplus.
    `height` is u at a source and -v at a target, times `scale`, and every pair in a tree is tight.
    """

    def __init__(self, model: Model, proposal: Proposal) -> None:
        self.m, size = model.shape[0], sum(model.shape)
        self.parent = [-1] * size
        self.children: list[list[int]] = [[] for _ in range(size)]
        self.pivots = 0
        self._random = random.Random(0)
        allowed = model.cost.allowed(proposal.rows, proposal.columns)
        rows, columns = proposal.rows[allowed], proposal.columns[allowed]
        kept = _acyclic(zip(rows.tolist(), (columns + self.m).tolist(), strict=True), size)
        rows, columns = rows[kept], columns[kept]
        costs = model.cost.exact(rows, columns)
        self.scale = math.lcm(costs.denominator, proposal.u.denominator, proposal.v.denominator)
        self.height: list[int] = [*proposal.u.over(self.scale), *-proposal.v.over(self.scale)]
        order = self._grow(rows.tolist(), (columns + self.m).tolist(), costs.over(self.scale).tolist())
        self.mass_scale = math.lcm(model.a.denominator, model.b.denominator)
        self.flow: list[int] = [*model.a.over(self.mass_scale), *-model.b.over(self.mass_scale)]
        self._peel(order)

    def _grow(self, sources: list[int], targets: list[int], costs: list[int]) -> list[int]:
        """Link the pairs into trees, each keeping the proposed height of its top. Parents come first."""
        links: list[list[tuple[int, int]]] = [[] for _ in self.parent]
        for source, target, cost in zip(sources, targets, costs, strict=True):
            links[source].append((target, -cost))
            links[target].append((source, cost))
        order, parent, height = [], self.parent, self.height
        for top in range(len(parent)):
            tree = [top] if parent[top] < 0 else []
            for node in tree:
                for other, rise in links[node]:
                    if other != parent[node]:
                        parent[other], height[other] = node, height[node] + rise
                        tree.append(other)
            order += tree
        return order

    def _peel(self, order: list[int]) -> None:
        """Turn weights into flows from the leaves up. A pair whose flow would be negative is cut."""
        for node in reversed(order):
            surplus, above = self.flow[node], self.parent[node]
            amount = surplus if node < self.m else -surplus
            if above < 0 or amount < 0:
                self.parent[node], self.flow[node] = -1, surplus << _SHIFT
            else:
                self.flow[above] += surplus
                self.flow[node] = (amount << _SHIFT) + self._noise()
                self.children[above].append(node)

    def _noise(self) -> int:
        return 1 + self._random.getrandbits(_NOISE_BITS)

    def rescale(self, denominator: int) -> None:
        """Make `scale` a multiple of the denominator."""
        factor = denominator // math.gcd(denominator, self.scale)
        if factor > 1:
            self.scale *= factor
            self.height = [height * factor for height in self.height]

    def path(self, node: int) -> list[int]:
        """From a node up to the top of its tree."""
        path, parent = [], self.parent
        while node >= 0:
            path.append(node)
            node = parent[node]
        return path

    def subtree(self, top: int) -> list[int]:
        nodes, children = [top], self.children
        for node in nodes:
            nodes += children[node]
        return nodes

    def surpluses(self) -> list[int]:
        """The tops of the trees that hold more than they place."""
        return [top for top, above in enumerate(self.parent) if above < 0 and self.has_surplus(top)]

    def magnified_weights(self) -> tuple[Numbers, Numbers]:
        """Weights with the same optimal basis, in which the trees' surpluses are no longer lost to rounding.

        Placing the surpluses changes no flow by more than their total, so larger flows can be cut down.
        """
        flows = [(flow + _HALF) >> _SHIFT for flow in self.flow]
        cap = 2 * sum(flows[top] for top in self.surpluses())
        weights = np.zeros(len(flows), dtype=object)
        for node, (above, flow) in enumerate(zip(self.parent, flows, strict=True)):
            if above < 0:
                weights[node] += flow if node < self.m else -flow
            else:
                weights[[node, above]] += min(flow, cap)
        return Numbers.ratio(weights[: self.m], 1), Numbers.ratio(weights[self.m :], 1)

    def has_surplus(self, top: int) -> bool:
        return self.flow[top] >= _HALF

    def pivot(self, source: int, target: int, cost: int) -> None:
        """Bring a pair into the basis. In one tree it closes a cycle. Across two it carries the source's
        surplus to the target's deficit, or, if there is none, only joins them."""
        self.pivots += 1
        down, up = self.path(source), self.path(target)
        flow, m = self.flow, self.m
        limits = []
        if down[-1] == up[-1]:
            while down and up and down[-1] == up[-1]:
                down.pop(), up.pop()
            falling, rising = [], []
        elif flow[up[-1]] > -_HALF:
            self._hang(up, source, self._noise(), self.height[source] - cost)
            return
        else:
            falling, rising = [down.pop()], [up.pop()]
            limits = [(flow[falling[0]], falling[0]), (-flow[rising[0]], rising[0])]
        ends = falling + rising
        emptied = [x for x in down if x < m] + [x for x in up if x >= m]
        amount, leaving = min(limits + [(flow[x], x) for x in emptied])
        for node in emptied + falling:
            flow[node] -= amount
        for node in [x for x in down if x >= m] + [x for x in up if x < m] + rising:
            flow[node] += amount
        down, up = down + ends[:1], up + ends[1:]
        if leaving in down:
            self._hang(down[: down.index(leaving) + 1], target, amount, self.height[target] + cost)
        else:
            self._hang(up[: up.index(leaving) + 1], source, amount, self.height[source] - cost)

    def _hang(self, path: list[int], above: int, amount: int, level: int) -> None:
        """Cut the path's last node loose, and hang its first from `above`, at a new height."""
        for node in path:
            if self.parent[node] >= 0:
                self.children[self.parent[node]].remove(node)
            self.children[above].append(node)
            self.parent[node], above = above, node
            self.flow[node], amount = amount, self.flow[node]
        height, shift = self.height, level - self.height[path[0]]
        if shift:
            for node in self.subtree(path[0]):
                height[node] += shift

    def potentials(self) -> tuple[Numbers, Numbers]:
        heights = np.array(self.height, dtype=object)
        common = math.gcd(self.scale, *self.height)
        heights, scale = heights // common, self.scale // common
        return Numbers.ratio(heights[: self.m], scale), Numbers.ratio(-heights[self.m :], scale)

    def plan(self) -> dict[str, Any]:
        """The pairs that carry mass, in the kernel's form."""
        moves = sorted(
            (min(node, above), max(node, above) - self.m, (flow + _HALF) >> _SHIFT)
            for node, (above, flow) in enumerate(zip(self.parent, self.flow, strict=True))
            if above >= 0 and flow >= _HALF
        )
        rows, columns, amounts = zip(*moves, strict=True)
        exact_amounts = Numbers.ratio(np.array(amounts, dtype=object), self.mass_scale)
        return {"rows": np.array(rows), "columns": np.array(columns), "amounts": exact_amounts}

    def evidence(self) -> dict[str, Any]:
        return {"plan": self.plan(), "potentials": dict(zip("uv", self.potentials(), strict=True))}


def _acyclic(pairs: Iterable[tuple[int, int]], size: int) -> list[int]:
    """The positions of the pairs that close no cycle with earlier ones."""
    leader, kept = list(range(size)), []
    for position, (x, y) in enumerate(pairs):
        while leader[x] != x:
            leader[x] = x = leader[leader[x]]
        while leader[y] != y:
            leader[y] = y = leader[leader[y]]
        if x != y:
            leader[x] = y
            kept.append(position)
    return kept
