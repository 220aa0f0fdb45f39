"""A checked proof, retold from its certificate: its steps, and which hypotheses they need."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import overload

from verify.kernel.certificate import Certificate, Fields
from verify.kernel.symbolic.clauses import clauses_of
from verify.kernel.symbolic.deduction import STEP_DEPTH, pieces_of
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.signatures import spell_set
from verify.kernel.symbolic.statements import Statement, duties
from verify.kernel.symbolic.terms import UNIT, Term, nameless, read
from verify.kernel.symbolic.theorems import opened_by, premises
from verify.symbolic.derivation import cited_by, used_positions
from verify.symbolic.readable import Namer
from verify.symbolic.retell import Block, Line, Teller

_MAX_LEFTOVER_TERMS = 40
_RULE_WORDS = {
    "assumption": "Assumed for now.",
    "discharge": "Since {1} follows under {0}.",
    "modus_ponens": "By {0} and {1}.",
    "specialization": "An instance of {0}.",
    "generalization": "By {0}, in which {name} is arbitrary.",
    "witness": "By {0}.",
    "choice": "Choose {name} as in {0}.",
    "description": "By its definition, since it exists by {0}.",
    "archimedean_property": "By the Archimedean property.",
    "extreme_value_theorem": "By the extreme value theorem, from {used}.",
    "mean_value_theorem": "By the mean value theorem, from {used}.",
}


def explain(certificate: Certificate) -> tuple[str, ...]:
    """The proof as plain text."""
    return tuple(
        "  " * depth + "".join(piece if isinstance(piece, str) else show(piece) for piece in pieces)
        for depth, pieces in proof_lines(certificate)
    )


class Explanation(Sequence[str]):
    """The lines of `explain`, written when they are first read, since those of most lemmas never are."""

    def __init__(self, certificate: Certificate) -> None:
        self._certificate = certificate

    @cached_property
    def _lines(self) -> tuple[str, ...]:
        return explain(self._certificate)

    def __len__(self) -> int:
        return len(self._lines)

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[str]: ...
    def __getitem__(self, place: int | slice) -> Sequence[str]:
        return self._lines[place]


def proof_lines(certificate: Certificate) -> list[Line]:
    statement, steps = Statement.read(certificate.problem), certificate.evidence["steps"]
    known = [*statement.given, *(read(step["claim"], "F", STEP_DEPTH) for step in steps)]
    first = len(statement.given)
    uses = [set() if n < first else used_positions(steps[n - first], known) for n in range(len(known))]
    places = {
        formula: n
        for n, formula in enumerate(map(nameless, known))
        if n < first or steps[n - first]["by"] != "assumption"
    }
    main = _closure([places[nameless(statement.goal)]], uses)
    needed = (nameless(duty) for f in statement.formulas for duty in duties(f))
    side = _closure((places[duty] for duty in needed if duty in places), uses) - main
    names = [str(name) for name in certificate.evidence.get("names", ())]
    labels = dict(enumerate(names if len(names) == first else [f"H{n + 1}" for n in range(first)]))
    copies = {n: min(uses[n]) for n in sorted(main)[:-1] if n >= first and _is_copy(steps[n - first])}
    told = [n for n in sorted(main) if n >= first and n not in copies]
    labels |= {n: f"step {number}" for number, n in enumerate(told, 1)}
    for n, original in copies.items():
        labels[n] = labels[original]
    order = f"The hypotheses, in order, are {', '.join(labels[n] for n in range(first))}."
    lines = [Line(0, (order if first > 1 else f"The hypothesis is {labels[0]}.",))] if first else []
    for n in told:
        lines.append(Line(0, (f"{labels[n].capitalize()}: ", known[n]) if len(told) > 1 else ("Proof.",)))
        lines += _step_lines(steps[n - first], known, labels)
    if not told:
        lines.append(Line(0, ("The statement is one of its hypotheses.",)))
    for words, chosen in (
        ("Needed only to make the statement defined: ", [n for n in range(first) if n in side]),
        (
            "Not needed: ",
            [
                n
                for n in range(first)
                if n not in main | side and pieces_of(known[n]) and not _is_nonempty(known[n])
            ],
        ),
    ):
        lines += [Line(0, (words, f"{labels[n]}, ", known[n])) for n in chosen]
    return lines


def _is_nonempty(formula: Term) -> bool:
    """`len(I) >= 1` holds of every index set, so a proof may rely on it without citing it."""
    return formula[0] == ">=" and formula[1][0] == "len" and formula[2] == UNIT


def _is_copy(step: Fields) -> bool:
    return step["by"] == "restatement" and len(step["using"]) == 1


def _closure(positions: Iterable[int], uses: Sequence[set[int]]) -> set[int]:
    reached = set(positions)
    for n in reversed(range(len(uses))):
        reached |= uses[n] if n in reached else set()
    return reached


def ignores_its_claim(step: Fields, known: Sequence[Term]) -> bool:
    """Whether a refutation shows that the formulas which it uses contradict each other."""
    return step["by"] == "refutation" and len(step["using"]) not in cited_by(step, known)


def _step_lines(step: Fields, known: Sequence[Term], labels: dict[int, str]) -> list[Line]:
    used = [labels.get(n, "") for n in step["using"]]
    if step["by"] == "citation":
        return [Line(1, (f"Taken from {step['source']}, and not checked.",))]
    if step["by"] == "restatement" and not used:
        return [Line(1, ("By the shapes of the arrays.",))]
    if step["by"] == "restatement":
        return [Line(1, (f"This restates {' and '.join(dict.fromkeys(used))}.",))]
    if step["by"] == "induction":
        return [Line(1, (f"By induction, from {used[0]} and {used[1]}.",))]
    if step["by"] == "lemma":
        whence = f", whose hypotheses hold by {', '.join(dict.fromkeys(used))}." if used else "."
        return [Line(1, (*_lemma_pieces(step), whence))]
    if step["by"] != "refutation":
        return [
            Line(1, (_RULE_WORDS[step["by"]].format(*used, used=", ".join(used), name=step.get("name")),))
        ]
    claim, *formulas = opened_by(
        step, [read(step["claim"], "F", STEP_DEPTH), *(known[n] for n in step["using"])]
    )
    groups = premises(formulas, claim)
    reasons = [
        [label] for label, group in zip([*used, "the supposition"], groups, strict=True) for _ in group
    ]
    teller = Teller(Namer([claim, *formulas]))
    teller.tell(step["refutation"], Block([f for group in groups for f in group], reasons), groups[-1])
    return teller.lines


def _lemma_pieces(step: Fields) -> list[str | Term]:
    pieces: list[str | Term] = ["By the lemma ", step.get("name") or read(step["problem"]["goal"])]
    pieces += (
        f", with {spell_set(read(new, 'S'))} for {old}" for old, new in step["sets"].items() if new != old
    )
    for name, value in step["variables"].items():
        pieces += [", with ", read(value, "K", STEP_DEPTH), " for ", ("var", name)]
    return pieces


def leftover(claim: Term) -> list[str]:
    """What remains of a single comparison once like terms cancel."""
    [clauses] = clauses_of([claim])
    if len(clauses) != 1 or len(clauses[0][-1].poly.terms) > _MAX_LEFTOVER_TERMS:
        return []
    return [f"Left to show, once like terms cancel: {show(Namer([claim]).literal(clauses[0][-1]))}"]
