"""The ways to find a point at fixed sizes. Each yields candidates, which may yet be wrong."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from typing import Any

from verify.symbolic.points.chart import Chart
from verify.symbolic.points.climbing import Climber
from verify.symbolic.points.graph import BINDERS, Graph, Node, as_constant, below, bits
from verify.symbolic.points.solving import Solution, Solver, is_linear, minimum
from verify.symbolic.points.vertices import with_vertices
from verify.symbolic.search.context import Deadline

_MAX_WORK = 400_000  # a chart's cost times the generations


@dataclass
class Instance:
    """The hypotheses and the target at fixed sizes. `context` gives z3's, which is made on first use."""

    graph: Graph
    given: Node
    target: Node
    deadline: Deadline
    last: Deadline  # for finishing a point that is found
    context: Callable[[], Any]
    is_impossible: bool = False

    @cached_property
    def formula(self) -> Node:
        return self.graph.make("and", self.given, self.target)

    @cached_property
    def chart(self) -> Chart:
        return self._chart(self.target)

    def _chart(self, target: Node) -> Chart:
        formulas = with_vertices(self.graph, [self.given, target])
        given, target = (self.graph.relaxed(x, BINDERS) for x in formulas)
        return Chart(self.graph, given, target, self.graph.unknowns_in(self.given.free | self.target.free))

    def climbed(self, generations: int, seed: int = 0, *, simplify: bool = True) -> Iterator[Solution]:
        """Floats take no notice of a quantifier over reals, so there the point is a guess."""
        if self.formula is not self.graph.false and not (chart := self.chart).is_hopeless:
            climber = Climber(chart, seed, self.deadline, self.last)
            for point in climber.points(min(generations, _MAX_WORK // (chart.cost + 1)), simplify=simplify):
                yield _solution(chart.exactly(point, self.last, self.context))

    def sampled(self, count: int) -> Iterator[Solution]:
        """Simple points for the hypotheses alone, since the target may be met at a later step."""
        chart = self._chart(self.graph.true)
        examples = () if chart.is_hopeless else Climber(chart, 0, self.deadline, self.last).examples(10)
        for point in islice(examples, count):
            self.deadline.check()
            yield _solution(chart.exactly(point, self.deadline, self.context))

    def solved(self, effort: int) -> Iterator[Solution]:
        if self.formula is self.graph.false:
            return
        solver = self._solver(self.formula)
        yield from solver.solutions(effort)
        self.is_impossible = solver.answer == "unsat"

    def completed(self, count: int, seed: int = 0) -> Iterator[Solution]:
        """Fix just enough variables at simple points to leave the rest piecewise linear. z3 decides that."""
        graph, chart = self.graph, self.chart
        examples = () if chart.is_hopeless else Climber(chart, seed, self.deadline, self.last).examples(10)
        for point, fixed in islice(zip(examples, cycle(self._linearizing()), strict=False), count):
            example = chart.exactly(point, self.deadline, self.context)
            known = {x: value for x, value in example.items() if x.free & fixed}
            rest = self._without_optima(graph.substituted([self.formula], known)[0])
            if rest is graph.true or (
                rest is not graph.false and "far" in rest.ops and not rest.ops & {*BINDERS}
            ):
                yield _solution(example)
            elif rest is not graph.false and (solver := self._solver(rest)).check(0.05) == "sat":
                yield from (_solution(known) | x for x in islice(solver.solutions(), 1))

    def _solver(self, formula: Node) -> Solver:
        return Solver(self.graph, self.graph.relaxed(formula, ["far"]), self.deadline, self.context())

    def _linearizing(self) -> list[int]:
        """The bits of the unknowns to fix, for a few orders in which variables are set free."""
        graph, chart = self.graph, self.chart
        variables: dict[str, int] = {}
        for x in graph.unknowns_in(self.formula.free):
            variables[x.detail[0]] = variables.get(x.detail[0], 0) | x.free
        bounded = bits(x for x, low in zip(chart.coordinates, chart.low[:, 0], strict=True) if low > -1e300)
        chosen = bits(x for n, x in enumerate(chart.coordinates) if n not in chart.solved)
        in_optima = bits(x for x in below([self.formula]) if x.op == "least")
        movable = [x for x in variables.values() if not x & in_optima]
        usual = sorted(movable, key=lambda x: (bool(x & chosen), bool(x & bounded), -x.bit_count()))
        return list(dict.fromkeys(self._fixed(order) for order in (usual, usual[::-1])))

    def _fixed(self, variables: Sequence[int]) -> int:
        fixed = self.formula.free
        for variable in variables:
            fixed &= ~variable if is_linear([self.formula], ~fixed | variable) else -1
        return fixed

    def _without_optima(self, formula: Node) -> Node:
        """The formula with the value of each optimum that has no unknown. False if one has no value."""
        graph = self.graph
        while optimum := next((x for x in below([formula]) if x.op == "least" and not x.free), None):
            best = minimum(graph, optimum.args[0], optimum.args[1], self.deadline, self.context())
            if not isinstance(best, dict) or any(isinstance(x, Mapping) for x in best.values()):
                return graph.false
            [value] = graph.substituted(
                optimum.args[1:], {x: graph.num(best.get(x, 0)) for x in optimum.detail}
            )
            [formula] = graph.substituted([formula], {optimum: value})
        return formula


def _solution(constants: Mapping[Node, Node]) -> Solution:
    return {x: {"term": as_constant(y)} if y.number is None else y.number for x, y in constants.items()}
