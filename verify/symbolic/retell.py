"""One refutation as lines that a person can follow."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from verify.kernel.certificate import Fields
from verify.kernel.numbers import exact
from verify.kernel.symbolic.clauses import Clause, Literal
from verify.kernel.symbolic.polynomials import ONE, Poly
from verify.kernel.symbolic.rules import (
    Fact,
    Fixed,
    derive,
    fact,
    instance,
    read_index,
    read_poly,
    references,
    sum_of,
    summand_of,
)
from verify.kernel.symbolic.terms import ZERO, Term
from verify.symbolic.readable import Namer, product
from verify.symbolic.search.facts import relation_of

_SQUARE = "a square being nonnegative"
_LAW_WORDS = {
    "abs": "the definition of abs",
    "count": "step counts being whole numbers",
    "delta": "the definition of delta",
    "enclosure": "a rigorous enclosure",
    "exp": "the laws of exp",
    "exp_tangent": "exp lying above its tangents",
    "inverse": "the laws of division",
    "log": "the laws of log",
    "log_tangent": "log x <= x - 1",
    "log_weighted": "log x <= x - 1",
    "max_attained": "a maximum being attained",
    "max_bounds": "a maximum bounding each entry",
    "nonempty": "index sets being nonempty",
    "pi": "pi being positive",
    "positive": "cases on the condition",
    "product": "taking a factor out of a product",
    "power": "the laws of powers",
    "root": "the definition of a root",
    "step": "the definition of step, which is 1 above 0, 1/2 at 0 and 0 below",
}
# A reader looks for where these enter, so a step that uses one is never folded into the next.
_KEY_LAWS = {_LAW_WORDS["exp_tangent"], _LAW_WORDS["log_tangent"]}


class Line(NamedTuple):
    """Words and terms in reading order. `depth` is the indentation."""

    depth: int
    pieces: tuple[str | Term, ...]


@dataclass
class Block:
    """The facts at one depth of cases. `reasons` runs beside `facts`, and says how to refer to each."""

    facts: list[Fact]
    reasons: list[list[str]]
    fixed: Fixed = field(default_factory=frozenset)
    depth: int = 1

    def cited(self, steps: Iterable[Fields]) -> list[str]:
        return [reason for n in references(steps) if n < len(self.facts) for reason in self.reasons[n]]

    def total(self, summands: Iterable[Fields]) -> Literal:
        return sum_of([summand_of(summand, self.facts, self.fixed) for summand in summands])


class Teller:
    def __init__(self, namer: Namer) -> None:
        self.namer = namer
        self.lines: list[Line] = []
        self._numbers = count(1)
        self._bases: dict[Fact, Fact] = {}  # for a fact that is a square, the same with its base in place

    def tell(self, steps: Sequence[Fields], block: Block, negation: Sequence[Fact]) -> None:
        """`negation` is the negated claim, the last of the block's facts."""
        if not steps:
            self._say(1, "Both sides have the same normal form, or differ by a constant of the right sign.")
            return
        # Converting the negation first gives its indices the claim's own names.
        supposed = [piece for f in negation if f.clause for piece in (" and ", self._clause(f.clause))]
        direct = _direct_part(steps, block.facts) if len(negation) == 1 else None
        if direct is None:
            if supposed:
                self._say(1, "Suppose not, so that ", *supposed[1:], ".")
            self._steps(steps, block)
            return
        self._steps(steps[:-1], block)
        if (
            len(direct) == 1
            and len(direct[0]["facts"]) == 1
            and not direct[0]["over"]
            and _is_plain(direct[0])
        ):
            self._say(1, f"Immediate{_listed(block.cited([{'rule': 'combine', 'summands': direct}]))}.")
        else:
            self._summands(direct, block, "The difference of the two sides is the sum of these terms:")

    def _say(self, depth: int, *pieces: str | Term) -> None:
        for name, index, domain, body in self.namer.introduced:
            least = body[0] == "neg"
            words = (f"Let {name} be the first {index} in {domain} at which ", body[1] if least else body)
            self.lines.append(Line(depth, (*words, " is least." if least else " is largest.")))
        self.namer.introduced.clear()
        self.lines.append(Line(depth, pieces))
        self.namer.forget()

    def _clause(self, clause: Clause) -> Term:
        literals = [self.namer.literal(literal) for literal in clause]
        return ("or", *literals) if len(literals) > 1 else literals[0]

    def _steps(self, steps: Sequence[Fields], block: Block) -> None:
        for step in steps:
            derived = derive(step, block.facts, block.fixed)
            block.reasons.append(self._step(step, derived, block))
            block.facts.append(derived)

    def _step(self, step: Fields, derived: Fact, block: Block) -> list[str]:
        """Say what needs saying, and return how to refer to the step. A routine one is told at its uses."""
        if step["rule"] == "law":
            words = next((_LAW_WORDS[k] for k in reversed(_LAW_WORDS) if step["name"].startswith(k)), None)
            return [words] if words else []
        if step["rule"] == "congruence":
            return block.cited([step])
        if step["rule"] == "cases":
            return (
                block.cited([step])
                if derived.clause and _is_brief(step["cases"])
                else self._cases(step, derived, block)
            )
        if derived.clause:
            return self._combination(step["summands"], derived, block)
        total = block.total(step["summands"])
        false = (relation_of(total), ("num", exact(total.poly.constant or 0)), ZERO)
        self._summands(step["summands"], block, "These add up to ", false, ", which is false:")
        return []

    def _combination(self, summands: Sequence[Fields], derived: Fact, block: Block) -> list[str]:
        cited = block.cited([{"rule": "combine", "summands": summands}])
        if len(summands) > 1 and not _KEY_LAWS.isdisjoint(cited):
            label = f"({next(self._numbers)})"
            self._summands(summands, block, f"{label} ", self._clause(derived.clause), ", by adding these:")
            return [label]
        if (base := _bare_square(summands)) is not None:
            self._bases[derived] = derived._replace(clause=(derived.clause[0]._replace(poly=base),))
        return [*cited, *([] if all(map(_is_plain, summands)) else [_SQUARE])]

    def _cases(self, step: Fields, derived: Fact, block: Block) -> list[str]:
        clause = instance(step["fact"], block.facts)
        opened = frozenset(v for literal in clause for v in literal.poly.free) - block.fixed
        self.namer.pin(opened)
        label = [f"({next(self._numbers)})"] if derived.clause else []
        if label:
            self._say(
                block.depth,
                f"{label[0]} ",
                self._clause(derived.clause),
                ", as the other case is impossible:",
            )
        elif source := _listed(block.reasons[step["fact"][0]]):
            self._say(block.depth, f"Take cases{source}.")
        for literal, case in zip(clause, step["cases"], strict=True):
            if case is not None:
                self._case(literal, case, block, block.depth + len(label))
        self.namer.unpin(opened)
        return label

    def _case(self, literal: Literal, steps: Sequence[Fields], block: Block, depth: int) -> None:
        name, fixed = f"({next(self._numbers)})", block.fixed | literal.poly.free
        if len(steps) <= 1 and _is_brief([steps]):
            self._say(
                depth,
                f"Case {name}: ",
                self.namer.literal(literal),
                f". Impossible{_listed(block.cited(steps))}.",
            )
            return
        self._say(depth, f"Case {name}: ", self.namer.literal(literal), ".")
        self._steps(
            steps, Block([*block.facts, fact([literal], fixed)], [*block.reasons, [name]], fixed, depth + 1)
        )

    def _summands(self, summands: Iterable[Fields], block: Block, *heading: str | Term) -> None:
        lines = []
        for summand in summands:
            cited = [reason for position, _ in summand["facts"] for reason in block.reasons[position]]
            cited += [] if read_poly(summand["square"]) == ONE else [_SQUARE]
            claim = (relation_of(block.total([summand])), self._product(summand, block.facts), ZERO)
            lines.append(Line(block.depth + 1, (claim, _listed(cited))))
            self.namer.forget()
        self._say(block.depth, *heading)
        self.lines += lines

    def _product(self, summand: Fields, facts: Sequence[Fact]) -> Term:
        """The summand with each inequality turned to read `>= 0`."""
        over = [(self.namer.name(v), v.sort) for v in map(read_index, summand["over"])]
        times, base, polys = read_poly(summand["times"]), read_poly(summand["square"]), []
        bases = [] if base == ONE else [base]
        for position, indices in summand["facts"]:
            if facts[position] in self._bases:
                bases.append(instance([0, indices], [self._bases[facts[position]]])[0].poly)
                continue
            [literal] = instance([position, indices], facts)
            is_negative = relation_of(literal) in ("<", "<=")
            times = -times if is_negative else times
            polys.append(-literal.poly if is_negative else literal.poly)
        if polys and len(times.terms) == 1 and times.lead < 0:
            times, polys[0] = -times, -polys[0]
        squares = [("pow", self.namer.term(base), ("num", Fraction(2))) for base in bases]
        term = product([*map(self.namer.term, [times, *sorted(polys, key=lambda p: len(p.terms))]), *squares])
        for name, domain in reversed(over):
            term = ("sum", name, domain, term)
        return term


def _listed(reasons: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(reasons))
    return f", by {'; '.join(distinct)}" if distinct else ""


def _is_plain(summand: Fields) -> bool:
    return read_poly(summand["square"]) == ONE and read_poly(summand["times"]).constant is not None


def _bare_square(summands: Sequence[Fields]) -> Poly | None:
    """The base, if the summands are one square and nothing more."""
    match summands:
        case [{"facts": [], "over": [], "times": times, "square": base}] if read_poly(times) == ONE:
            return read_poly(base)
    return None


def _is_brief(cases: Iterable[Sequence[Fields] | None]) -> bool:
    """Whether each case is closed by comparing it with a fact or two."""
    steps = (step for case in cases for step in case or ())
    return all(step["rule"] == "combine" and len(step["summands"]) <= 3 for step in steps)


def _direct_part(steps: Sequence[Fields], facts: Sequence[Fact]) -> list[Fields] | None:
    """The other summands, if the negated claim enters once and unscaled: the proof is then direct."""
    negation = len(facts) - 1
    if steps[-1]["rule"] != "combine" or list(references(steps)).count(negation) != 1:
        return None
    block, summands = Block(list(facts), []), steps[-1]["summands"]
    for step in steps[:-1]:
        block.facts.append(derive(step, block.facts, block.fixed))
    for summand in summands:
        alone = summand["facts"] == [[negation, []]] and not summand["over"] and _is_plain(summand)
        if alone and read_poly(summand["times"]) in (ONE, -ONE) and not block.total(summands).poly.terms:
            return [other for other in summands if other is not summand]
    return None
