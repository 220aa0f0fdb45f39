"""A checked proof, retold from its certificate as lines of words and mathematics."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from verify.kernel.certificate import Certificate, Fields
from verify.kernel.errors import LimitError
from verify.kernel.numbers import exact
from verify.kernel.symbolic.clauses import Clause, Literal, clauses_of
from verify.kernel.symbolic.polynomials import ONE, Node
from verify.kernel.symbolic.rules import (
    Fact,
    Fixed,
    derive,
    fact,
    instance,
    read_index,
    read_poly,
    sum_of,
    summand_of,
)
from verify.kernel.symbolic.statements import ZERO, Statement, duties, show
from verify.kernel.symbolic.terms import Term, read
from verify.kernel.symbolic.theorems import premises
from verify.symbolic.readable import UNIT, Namer, product
from verify.symbolic.search.facts import relation_of

_NEGATION = "the supposition"
_LAW_WORDS = {
    "abs": "the definition of abs",
    "count": "a count being nonnegative",
    "delta": "the definition of delta",
    "enclosure": "a rigorous enclosure",
    "exp": "the laws of exp",
    "exp_tangent": "exp lying above its tangents",
    "inverse": "the laws of division",
    "log": "the laws of log",
    "log_tangent": "log x <= x - 1",
    "max_attained": "a maximum being attained",
    "max_bounds": "a maximum bounding each entry",
    "nonempty": "index sets being nonempty",
    "pi": "pi being positive",
    "power": "the laws of powers",
    "root": "the definition of a root",
    "step": "the definition of step, which is 1 above 0, 1/2 at 0 and 0 below",
}


class Line(NamedTuple):
    """Words and terms in reading order. `depth` is the indentation."""

    depth: int
    pieces: tuple[str | Term, ...]


def explain(certificate: Certificate) -> tuple[str, ...]:
    """The proof as plain text."""
    return tuple(
        "  " * depth + "".join(piece if isinstance(piece, str) else show(piece) for piece in pieces)
        for depth, pieces in proof_lines(certificate)
    )


def proof_lines(certificate: Certificate) -> list[Line]:
    statement, steps = Statement.read(certificate.problem), certificate.evidence["steps"]
    known = [*statement.given, *(read(step["claim"]) for step in steps)]
    first = len(statement.given)
    uses = [set() if n < first else used_positions(steps[n - first], known) for n in range(len(known))]
    main = _closure([known.index(statement.goal)], uses)
    side = _closure((known.index(duty) for f in statement.formulas for duty in duties(f)), uses) - main
    names = [str(name) for name in certificate.evidence.get("names", ())]
    labels = dict(enumerate(names if len(names) == first else [f"H{n + 1}" for n in range(first)]))
    told = [n for n in sorted(main) if n >= first]
    labels |= {n: f"step {number}" for number, n in enumerate(told, 1)}
    lines = [Line(0, (f"{labels[n]}: ", known[n])) for n in sorted(main | side) if n < first]
    for n in told:
        lines.append(Line(0, (f"{labels[n].capitalize()}: ", known[n]) if len(told) > 1 else ("Proof.",)))
        lines += _step_lines(steps[n - first], known, labels)
    if not told:
        lines.append(Line(0, ("The statement is one of its hypotheses.",)))
    for words, chosen in (
        ("Needed only to make the statement defined: ", [n for n in range(first) if n in side]),
        ("Not needed: ", [n for n in range(first) if n not in main | side]),
    ):
        lines += [Line(0, (words, f"{labels[n]}, ", known[n])) for n in chosen]
    return lines


def _closure(positions: Iterable[int], uses: Sequence[set[int]]) -> set[int]:
    reached = set(positions)
    for n in reversed(range(len(uses))):
        reached |= uses[n] if n in reached else set()
    return reached


def used_positions(step: Fields, known: Sequence[Term]) -> set[int]:
    """The earlier formulas that a step really draws on."""
    if step["by"] != "refutation":
        return set(step["using"])
    groups = premises([known[n] for n in step["using"]], read(step["claim"]))
    owners = [n for n, group in zip(step["using"], groups, strict=False) for _ in group]
    cited = set(_references(step["refutation"]))
    false = [position for position, f in enumerate(f for group in groups for f in group) if not f.clause]
    return {owners[position] for position in cited or false[-1:] if position < len(owners)}


def _references(steps: Iterable[Fields]) -> Iterator[int]:
    for step in steps:
        yield from (position for summand in step.get("summands", ()) for position, _ in summand["facts"])
        if step["rule"] == "cases":
            yield step["fact"][0]
            yield from (position for case in step["cases"] for position in _references(case or ()))


def _step_lines(step: Fields, known: Sequence[Term], labels: dict[int, str]) -> list[Line]:
    used = [labels.get(n, "") for n in step["using"]]
    if step["by"] == "citation":
        return [Line(1, (f"Taken from {step['source']}, and not checked.",))]
    if step["by"] == "induction":
        return [Line(1, (f"By induction, from {used[0]} and {used[1]}.",))]
    if step["by"] == "lemma":
        whence = f", whose hypotheses hold by {', '.join(used)}." if used else "."
        return [Line(1, ("By the lemma ", read(step["problem"]["goal"]), whence))]
    claim, formulas = read(step["claim"]), [known[n] for n in step["using"]]
    groups = premises(formulas, claim)
    reasons = [[label] for label, group in zip([*used, _NEGATION], groups, strict=True) for _ in group]
    teller = _Teller(Namer([claim, *formulas]))
    teller.tell_whole(step["refutation"], [f for group in groups for f in group], reasons, groups[-1])
    return teller.lines


class _Teller:
    """Retells one refutation. `reasons` runs beside `facts`, and says how to refer to each."""

    def __init__(self, namer: Namer) -> None:
        self.namer = namer
        self.lines: list[Line] = []
        self._numbers = count(1)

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

    def tell_whole(
        self, steps: Sequence[Fields], facts: list[Fact], reasons: list[list[str]], negation: list[Fact]
    ) -> None:
        if not steps:
            self._say(1, "Both sides have the same normal form, or differ by a constant of the right sign.")
            return
        direct = _direct_part(steps, facts, len(facts) - 1) if len(negation) == 1 else None
        if direct is None:
            supposed = [piece for f in negation if f.clause for piece in (" and ", self._clause(f.clause))]
            self._say(1, "Suppose not, so that ", *supposed[1:], ".") if supposed else None
        self._tell(steps if direct is None else steps[:-1], facts, reasons, frozenset(), 1)
        if direct is not None:
            self._say(1, "The difference of the two sides is the sum of these terms:")
            self._summands(direct, facts, reasons, frozenset(), 2)

    def _tell(
        self, steps: Sequence[Fields], facts: list[Fact], reasons: list[list[str]], fixed: Fixed, depth: int
    ) -> None:
        for step in steps:
            derived = derive(step, facts, fixed)
            if step["rule"] == "law":
                words = _LAW_WORDS.get(step["name"]) or _LAW_WORDS.get(step["name"].partition("_")[0])
                reasons.append([words] if words else [])
            elif step["rule"] == "combine" and derived.clause:
                reasons.append(
                    [
                        "a sum bounding its terms"
                        if step["summands"][0]["over"]
                        else "a square being nonnegative"
                    ]
                )
            elif step["rule"] == "combine":
                self._say(
                    depth,
                    "These add up to ",
                    (relation_of(_total(step, facts, fixed)), ("num", _value(step, facts, fixed)), ZERO),
                    ", which is false:",
                )
                self._summands(step["summands"], facts, reasons, fixed, depth + 1)
                reasons.append([])
            elif derived.clause and _is_brief(step):
                cited = (n for n in _references([step]) if n < len(facts))
                reasons.append([reason for n in cited for reason in reasons[n]])
            else:
                reasons.append(self._cases(step, derived, facts, reasons, fixed, depth))
            facts.append(derived)

    def _cases(
        self,
        step: Fields,
        derived: Fact,
        facts: list[Fact],
        reasons: list[list[str]],
        fixed: Fixed,
        depth: int,
    ) -> list[str]:
        clause, label = instance(step["fact"], facts), []
        opened = frozenset(v for literal in clause for v in literal.poly.free) - fixed
        self.namer.pin(opened)
        if derived.clause:
            label = [f"({next(self._numbers)})"]
            self._say(
                depth, f"{label[0]} ", self._clause(derived.clause), ", as the other case is impossible:"
            )
        elif source := _listed(reasons[step["fact"][0]]):
            self._say(depth, f"Take cases{source}.")
        for literal, case in zip(clause, step["cases"], strict=True):
            if case is not None:
                inner, name = fixed | literal.poly.free, f"({next(self._numbers)})"
                obvious = _is_brief({"cases": [case]}) and len(case) <= 1
                cited = _listed(r for n in _references(case) if n < len(facts) for r in reasons[n])
                self._say(
                    depth + bool(label),
                    f"Case {name}: ",
                    self.namer.literal(literal),
                    f". Impossible{cited}." if obvious else ".",
                )
                if not obvious:
                    self._tell(
                        case,
                        [*facts, fact([literal], inner)],
                        [*reasons, [name]],
                        inner,
                        depth + 1 + bool(label),
                    )
        self.namer.unpin(opened)
        return label

    def _summands(
        self,
        summands: Iterable[Fields],
        facts: list[Fact],
        reasons: list[list[str]],
        fixed: Fixed,
        depth: int,
    ) -> None:
        for summand in summands:
            cited = [reason for position, _ in summand["facts"] for reason in reasons[position]]
            if read_poly(summand["square"]) != ONE:
                cited.append("a square being nonnegative")
            self._say(
                depth,
                (relation_of(summand_of(summand, facts, fixed)), self._product(summand, facts), ZERO),
                _listed(cited),
            )

    def _product(self, summand: Fields, facts: Sequence[Fact]) -> Term:
        over: list[Node] = [read_index(v) for v in summand["over"]]
        names = [self.namer.name(v) for v in over]
        times, base = read_poly(summand["times"]), read_poly(summand["square"])
        polys = [instance(reference, facts)[0].poly for reference in summand["facts"]]
        flipped = [
            -1 not in instance(r, facts)[0].signs or 1 in instance(r, facts)[0].signs
            for r in summand["facts"]
        ]
        polys = [p if upright else -p for p, upright in zip(polys, flipped, strict=True)]
        times = times * (-1) ** flipped.count(False)
        if polys and times.lead < 0 and len(times.terms) == 1:
            times, polys[0] = -times, -polys[0]
        square = UNIT if base == ONE else ("pow", self.namer.term(base), ("num", UNIT[1] * 2))
        term = product(
            [self.namer.term(times), *map(self.namer.term, sorted(polys, key=lambda p: len(p.terms))), square]
        )
        for name, v in zip(reversed(names), reversed(over), strict=True):
            term = ("sum", name, v.sort, term)
        return term


def _listed(reasons: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(reasons))
    return f", by {'; '.join(distinct)}" if distinct else ""


def _is_brief(step: Fields) -> bool:
    """Whether each case is closed by comparing it with a fact or two."""
    inner = [s for case in step["cases"] for s in case or ()]
    return all(s["rule"] == "combine" and len(s["summands"]) <= 3 for s in inner)


def _total(step: Fields, facts: Sequence[Fact], fixed: Fixed) -> Literal:
    return sum_of([summand_of(summand, facts, fixed) for summand in step["summands"]])


def _value(step: Fields, facts: Sequence[Fact], fixed: Fixed) -> Any:
    return exact(_total(step, facts, fixed).poly.constant or 0)


def _direct_part(steps: Sequence[Fields], facts: Sequence[Fact], negation: int) -> list[Fields] | None:
    """The other summands, if the negated goal enters once and unscaled: the proof is then direct."""
    if steps[-1]["rule"] != "combine" or list(_references(steps)).count(negation) != 1:
        return None
    known = list(facts)
    for step in steps[:-1]:
        known.append(derive(step, known, frozenset()))
    for summand in steps[-1]["summands"]:
        plain = (
            summand["facts"] == [[negation, []]]
            and not summand["over"]
            and read_poly(summand["square"]) == ONE
        )
        if plain and read_poly(summand["times"]) in (ONE, -ONE) and not _value(steps[-1], known, frozenset()):
            return [other for other in steps[-1]["summands"] if other is not summand]
    return None


def leftover(claim: Term) -> list[str]:
    """What remains of a single comparison once like terms cancel."""
    try:
        [clauses] = clauses_of([claim])
    except LimitError:
        return []
    if len(clauses) != 1 or sum(len(literal.poly.terms) for literal in clauses[0]) > 40:
        return []
    return [f"Left to show, once like terms cancel: {show(Namer([claim]).literal(clauses[0][-1]))}"]
