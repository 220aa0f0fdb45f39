"""z3 on a graph: whether it can hold, at which readable values, and how small a term can be."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import z3

from verify.kernel.numbers import exact
from verify.symbolic.points.encoding import Encoding, value_in
from verify.symbolic.points.floats import approximately
from verify.symbolic.points.graph import BINDERS, Graph, Node, below
from verify.symbolic.search.context import Deadline, OutOfTime

Solution = dict[Node, Any]  # for each unknown a rational, or a constant as the kernel reads it

NICE = [Fraction(x) for x in ("0", "1", "-1", "2", "1/2", "-2", "3", "1/3", "1/4", "-1/2", "3/4", "4", "10")]
EMPTY, UNBOUNDED, OPEN = "is over nothing", "is unbounded", "is not attained"


class Solver:
    """The `seconds` of a check are a budget of z3's own steps, which the machine's load does not change."""

    def __init__(self, graph: Graph, formula: Node, deadline: Deadline, context: Any = None) -> None:
        self.encoding, self.deadline = Encoding(graph, deadline, context), deadline
        self.unknowns, self.answer = graph.unknowns_in(formula.free), "unknown"
        if formula.ops.isdisjoint(BINDERS):
            self._z3 = z3.SimpleSolver(context)
        else:
            tactics = ["qsat"] if is_linear([formula]) else ["blast-term-ite", "nlqsat"]
            self._z3 = z3.Then("simplify", *tactics, ctx=context).solver()
        self._z3.add(self.encoding(formula), *self.encoding.lemmas)

    def check(self, seconds: float) -> str:
        return _check(self._z3, self.deadline, seconds)

    def refined_check(self, seconds: float) -> str:
        """Values of log and exp are only hemmed in, so a model must survive a few rounds of tightening."""
        answer = self.check(seconds)
        for _ in range(0 if self.encoding.is_exact or answer != "sat" else 2):
            self._z3.add(list(self.encoding.refinements(self._z3.model())))
            if (refined := self.check(0.02)) != "sat":
                return "unsat" if refined == "unsat" else answer
        return answer

    def solutions(self, effort: int = 1) -> Iterator[Solution]:
        """Readable ones first. Each is asked for only if the one before it was no good."""
        generator = random.Random(0)
        for attempt in range((3 if self.encoding.is_exact else 10) * effort):
            self.answer = self.check(0.15 * (1 if attempt else effort))
            if self.answer == "unsat" or (self.answer != "sat" and attempt > 1):
                return
            first = self._z3.model() if self.answer == "sat" else None
            for model in (self._pinned(first, generator if attempt else None), first):
                if model is not None:
                    yield self.solution(model)
                    self._z3.add(list(self.encoding.refinements(model)))

    def solution(self, model: Any = None) -> Solution:
        model = self._z3.model() if model is None else model
        return {x: _entry(model, self.encoding(x)) for x in self.unknowns}

    def _pinned(self, model: Any, generator: random.Random | None) -> Any:
        """Fix the unknowns one by one to readable numbers: the simplest that fit, or random ones."""
        unknowns, pins = list(map(self.encoding, self.unknowns)), list[Any]()
        if generator:
            generator.shuffle(unknowns)
        with suppress(OutOfTime):
            for unknown in unknowns:
                options = generator.sample(NICE, 4) if generator else NICE
                now = [] if model is None else [value_in(model, unknown)]
                near = [x.limit_denominator(10**n) for x in now for n in (0, 1, 2, 4)]
                for value in dict.fromkeys([*options, *near, *now]):
                    pins.append(unknown == self.encoding.real(value))
                    if model is not None and z3.is_true(model.eval(pins[-1], model_completion=True)):
                        break
                    answer = _check(self._z3, self.deadline, 0.03, pins)
                    model = self._z3.model() if answer == "sat" else model
                    if answer == "sat" or (model is None and answer == "unknown"):
                        break
                    pins.pop()
        return model


def _check(solver: Any, deadline: Deadline, seconds: float, assumed: Sequence[Any] = ()) -> str:
    """Assumptions stand in for `push`, which does work of its own that no timeout covers."""
    deadline.check()
    solver.set(
        "rlimit", int(1_500_000 * seconds), "timeout", int(2000 * min(2 * seconds, deadline.left)) + 20
    )
    try:
        return str(solver.check(*assumed))
    except z3.Z3Exception:  # A tactic gives up in this way.
        return "unknown"


def _entry(model: Any, unknown: Any) -> Any:
    """A root of a quadratic is written with sqrt, and any other irrational is rounded."""
    value, near = model.eval(unknown, model_completion=True), value_in(model, unknown)
    if not z3.is_algebraic_value(value) or len(value.poly()) != 3:
        return near
    c, b, a = (exact(x.as_string()) for x in value.poly())
    middle = -b / (2 * a)
    root = ("sqrt", ("num", middle**2 - c / a))
    signed = root if near > middle else ("neg", root)
    return {"term": ("add", ("num", middle), signed) if middle else signed}


def is_linear(roots: Sequence[Node], moving: int = -1) -> bool:
    """Whether nodes are piecewise linear in the unknowns with these bits, and in those that are bound."""
    varying: set[Node] = set()
    for node in below(roots):
        inner = [x in varying for x in node.args]
        if node.free & moving if node.op == "unknown" else any(inner):
            varying.add(node)
        if any(inner) and (node.op in ("pow", "root", "exp", "log") or (node.op == "div" and inner[1])):
            return False
        if node.op == "mul" and sum(inner) > 1:
            return False
    return True


def minimum(
    graph: Graph, condition: Node, value: Node, deadline: Deadline, context: Any = None
) -> Solution | str | None:
    """Where a value is least under a condition, or why it is so nowhere. None if z3 cannot tell."""
    if is_linear([condition, value]) and (condition.ops | value.ops).isdisjoint(BINDERS):
        return _linear_minimum(graph, condition, value, deadline, context)
    bound = graph.unknowns_in(condition.free | value.free)
    rivals = {x: graph.unknown(("rival", *x.detail), graph.choices.get(x)) for x in bound}
    other, its = graph.substituted([condition, value], rivals)
    unbeaten = graph.make("or", graph.negation(other), graph.make("<=", value, its))
    best = graph.make("and", condition, graph.make("forall", unbeaten, detail=tuple(rivals.values())))
    if (answer := (solver := Solver(graph, best, deadline, context)).check(1)) == "sat":
        return solver.solution()
    if answer == "unknown" or not solver.encoding.is_exact:
        return None
    return EMPTY if Solver(graph, condition, deadline, context).check(0.3) == "unsat" else OPEN


def _linear_minimum(
    graph: Graph, condition: Node, value: Node, deadline: Deadline, context: Any
) -> Solution | str | None:
    encoding, optimizer = Encoding(graph, deadline, context), z3.Optimize(ctx=context)
    # An irrational constant would be one more unknown, so the optimizer gets a number that is close to it.
    near = {x: graph.num(exact(approximately(x))) for x in below([condition, value]) if _is_irrational(x)}
    holds, cost = map(encoding, graph.substituted([condition, value], near))
    optimizer.add(holds, *encoding.lemmas)
    objective = optimizer.minimize(cost)
    if (answer := _check(optimizer, deadline, 3)) != "sat":
        return EMPTY if answer == "unsat" else None
    infinite, _, infinitesimal = (exact(x.as_string()) for x in objective.lower_values())
    if infinite or infinitesimal:
        return UNBOUNDED if infinite else OPEN
    return {
        x: value_in(optimizer.model(), encoding(x)) for x in graph.unknowns_in(condition.free | value.free)
    }


def _is_irrational(node: Node) -> bool:
    return node.op in ("exp", "log", "pi", "root") and "unknown" not in node.ops
