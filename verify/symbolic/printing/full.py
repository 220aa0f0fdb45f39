"""Every step of a certificate, and every fact of each refutation, as the kernel reads them."""

from collections.abc import Iterator, Sequence

from verify.kernel.certificate import Fields
from verify.kernel.symbolic.clauses import Clause
from verify.kernel.symbolic.deduction import STEP_DEPTH
from verify.kernel.symbolic.rules import Fact, Fixed, derive, fact, instance, references, summand_of
from verify.kernel.symbolic.terms import ZERO, Term, read
from verify.kernel.symbolic.theorems import opened_by, premises
from verify.symbolic.derivation import FALSE
from verify.symbolic.printing.checked import Checked
from verify.symbolic.printing.glossary import Glossary
from verify.symbolic.printing.laws import square_in
from verify.symbolic.printing.lines import Binding, Line, Phrase, listed
from verify.symbolic.printing.prose import statement_of
from verify.symbolic.printing.spelling import Speller
from verify.symbolic.readable import is_internal
from verify.symbolic.search.facts import relation_of

_ENCODING = (
    " An array such as B?1 encodes the subset or map B. A value of B is in the last piece or label n whose"
    " array is positive there, counted from 0, or else in the first. The members of a subset have label 1."
)


def full_proof(proof: Checked) -> list[Line]:
    labels: list[Phrase] = [(proof.hypothesis(n),) for n in range(proof.first)]
    labels += [(f"({n})",) for n in range(1, len(proof.steps) + 1)]
    glossary, lines = Glossary(proof), list[Line]()
    for n, step in proof.steps.items():
        reason: Phrase = (step["by"].replace("_", " "), *_details(proof, n))
        reason += (", from ", *listed(labels[m] for m in step["using"])) if step["using"] else ()
        lines.append(Line(0, (), proof.known[n], reason, str(labels[n][0])))
        if step["by"] == "lemma":
            lines.append(statement_of(proof.lemma(n), glossary.given))
        elif step["by"] == "refutation":
            lines += _Refutation(proof, n, labels).lines
    lines = [line if line.states else line.changed(glossary.unambiguous) for line in lines]
    new = glossary.new_in(x for line in lines if not line.states for x in line.terms())
    convention = "Within these steps, a division by 0 gives 0. The statement is shown to have none."
    convention += _ENCODING * any(is_internal(x) for line in lines for x in line.terms())
    return [*(Line(0, ("Write ", x, ".")) for x in new), *lines, Line(0, (convention,))]


def _details(proof: Checked, n: int) -> Phrase:
    step, rule = proof.steps[n], proof.rule(n)
    if rule == "lemma":
        values = listed(
            [Binding(("var", name), read(x, "K", STEP_DEPTH))] for name, x in step["variables"].items()
        )
        return (
            *((" ", proof.lemma(n)) if proof.lemma(n).name else ()),
            *((" with ", *values) if values else ()),
        )
    if rule in ("specialization", "witness"):
        return (" at ", read(step["value"], "K", STEP_DEPTH))
    if rule in ("choice", "generalization"):
        return (" of ", ("var", step["name"]))
    if rule == "citation":
        return (f" of {' '.join(str(step['source']).split())}, which is not checked",)
    return ()


class _Refutation:
    """Its facts are numbered in brackets. An index that no case fixes is arbitrary in each."""

    def __init__(self, proof: Checked, n: int, labels: Sequence[Phrase]) -> None:
        step = proof.steps[n]
        formulas = [proof.known[m] for m in (n, *step["using"])]
        self._speller, self.lines = Speller(step, formulas), list[Line]()
        claim, *used = opened_by(step, formulas)
        sources = [*(labels[m] for m in step["using"]), ("denying the claim",)]
        facts = [
            (x, source) for source, group in zip(sources, premises(used, claim), strict=True) for x in group
        ]
        cited = set(references(step["refutation"]))
        for number, (known, source) in enumerate(facts):
            if number in cited or not known.clause:
                self._say(1, number, known.clause, source)
        self._steps(step["refutation"], [known for known, _ in facts], frozenset(), 1)

    def _say(self, depth: int, number: int | None, clause: Clause, reason: Phrase) -> None:
        literals = list(map(self._speller.literal, clause))
        self._add(
            Line(
                depth, (), ("or", *literals) if literals[1:] else (*literals, FALSE)[0], reason, f"[{number}]"
            )
        )

    def _add(self, line: Line) -> None:
        for name, index, domain, body in self._speller.introduced:
            best: Term = ("argmax", index, domain, body)
            self.lines.append(Line(line.depth, ("Write ", Binding(("var", name), best), ".")))
        self._speller.introduced.clear()
        self._speller.forget()
        self.lines.append(line)

    def _steps(self, steps: Sequence[Fields], facts: list[Fact], fixed: Fixed, depth: int) -> None:
        for step in steps:
            derived = derive(step, facts, fixed)
            if step["rule"] == "law":
                self._say(depth, len(facts), derived.clause, (f"the law {step['name']}",))
            elif step["rule"] == "cases":
                self._cases(step, facts, fixed, depth)
                self._say(depth, len(facts), derived.clause, (f"the cases of [{step['fact'][0]}]",))
            else:
                for term, reason in self._summands(step, facts, fixed):
                    self._add(Line(depth + 1, (), term, reason))
                words = "adding these" if step["rule"] == "combine" else "congruence, from these"
                self._say(depth, len(facts), derived.clause, (words,))
            facts = [*facts, derived]

    def _summands(self, step: Fields, facts: Sequence[Fact], fixed: Fixed) -> Iterator[tuple[Term, Phrase]]:
        for summand in step["summands"]:
            literal = summand_of(summand, facts, fixed)
            factors: list[Phrase] = [(f"[{position}]",) for position, _ in summand["facts"]]
            factors += [law.words for law in square_in(summand)]
            comparison = (relation_of(literal), self._speller.term(literal.poly), ZERO)
            yield comparison, listed(factors) or ("arithmetic",)

    def _cases(self, step: Fields, facts: list[Fact], fixed: Fixed, depth: int) -> None:
        for literal, steps in zip(instance(step["fact"], facts), step["cases"], strict=True):
            if steps is not None:
                self._speller.pin(opened := literal.poly.free - fixed)
                self._add(Line(depth, (f"Case [{len(facts)}], ", self._speller.literal(literal), ":")))
                self._steps(steps, [*facts, fact([literal], fixed | opened)], fixed | opened, depth + 1)
                self._speller.unpin(opened)
