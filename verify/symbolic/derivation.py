"""The growing list of kernel steps for one statement, with a method for each rule of natural deduction."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from verify.kernel.certificate import Certificate, Fields
from verify.kernel.symbolic.deduction import STEP_DEPTH, chosen, lemma_instance, space_under
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.statements import Statement, is_branched
from verify.kernel.symbolic.terms import (
    UNIT,
    ZERO,
    Binder,
    Set,
    Substitution,
    Term,
    applied,
    binds,
    free_names,
    read,
    subterms,
    unused_names,
    whole,
)
from verify.kernel.symbolic.theorems import cited_groups, is_plain_part, opened_by, premises

Proved = Callable[[], Certificate | None]

FALSE: Term = ("<", UNIT, ZERO)


class Derivation:
    """A formula is named by its position in `known`: first the hypotheses, then the claim of each step."""

    def __init__(self, statement: Statement) -> None:
        self.known: list[Term] = list(statement.given)
        self.steps: list[dict[str, Any]] = []
        self.signature = Signature.of(statement.formulas)
        self.witnesses: dict[str, set[str]] = {}  # each with the names that it depends on
        self.first = len(self.known)
        self.outline: list[int] = []  # the user's own steps, for display
        self._positions: dict[object, int] = {}
        self._reserved: set[str] = set()
        self._lemmas: dict[Statement, Proved] = {}

    def record(self, claim: Term, by: str, using: Sequence[int], **details: Any) -> int:
        """The position of a step, which is appended unless it is there already."""
        key = (claim, by, tuple(using), details.get("source"))
        if key not in self._positions:
            self.signature.add(claim)
            self._positions[key] = len(self.known)
            self.steps.append({"claim": claim, "by": by, "using": list(using), **details})
            self.known.append(claim)
        return self._positions[key]

    def fresh(self, name: str, avoid: Iterable[str] = ()) -> str:
        """A name for a new variable, as near to this one as can be."""
        taken = {*self.signature.variables, *self.signature.sets, *self._reserved, *avoid}
        name = next(unused_names(taken, stem_of(name))) if name in taken or name.startswith("_") else name
        self._reserved.add(name)
        return name

    def assume(self, formula: Term) -> int:
        return self.record(formula, "assumption", [])

    def discharge(self, assumption: int, position: int) -> int:
        return self.record(
            ("implies", self.known[assumption], self.known[position]), "discharge", [assumption, position]
        )

    def modus_ponens(self, implication: int, condition: int) -> int:
        return self.record(self.known[implication][2], "modus_ponens", [implication, condition])

    def specialize(self, position: int, value: Term) -> int:
        return self.record(applied(self.known[position], [value]), "specialization", [position], value=value)

    def generalize(self, position: int, name: str, binder: Term) -> int:
        """Bind an arbitrary variable. `binder` starts the quantifier, as in `("all", "s", "S")`."""
        return self.record(
            bound_by(binder, name, self.known[position]), "generalization", [position], name=name
        )

    def choose(self, position: int, name: str) -> int:
        self.witnesses[name] = self.behind(self.known[position])
        return self.record(chosen(self.known[position], name), "choice", [position], name=name)

    def behind(self, formula: Term) -> set[str]:
        """The names that a formula depends on, through its witnesses too."""
        names = free_names(formula)
        return set(names).union(*(self.witnesses.get(name, ()) for name in names))

    def arbitrary(self, binder: Term, avoid: Iterable[str] = ()) -> tuple[str, Term]:
        """A new variable for a quantifier, and its value."""
        name = self.fresh(binder[1] if binder[0] in ("forall", "exists") else f"{stem_of(binder[1])}0", avoid)
        return name, whole(name, space_under(binder))

    def use_lemma(self, lemma: Proved, instance: Mapping[str, Any], using: Sequence[int]) -> int:
        """`instance` is from `instance_of`, and `using` has its hypotheses.

        The lemma is called only if the step ends up in the evidence, since most that search tries do not.
        """
        self._lemmas[Statement.read(instance["problem"])] = lemma
        return self.record(lemma_instance(instance)[-1], "lemma", using, **instance)

    def step_at(self, position: int) -> dict[str, Any] | None:
        return self.steps[position - self.first] if position >= self.first else None

    def independent_of(self, hypotheses: Sequence[int], positions: Sequence[int]) -> list[int]:
        """The positions whose formulas were reached without those hypotheses."""
        tainted = set(hypotheses)
        branched = {n for n in range(self.first) if is_branched(self.known[n])}
        for n, step in enumerate(self.steps, self.first):
            if is_plain_part(step, step["claim"], branched):
                continue
            if not tainted.isdisjoint(step["using"]) and not tainted.isdisjoint(
                used_positions(step, self.known)
            ):
                tainted.add(n)
        return [n for n in positions if n not in tainted]

    def evidence(self, wanted: Iterable[int]) -> dict[str, Any]:
        """The steps that lead to the wanted formulas, renumbered, and the proofs of their lemmas."""
        needed = set(wanted)
        for n in reversed(range(self.first, len(self.known))):
            needed.update(self.steps[n - self.first]["using"] if n in needed else ())
        numbers = {old: new for new, old in enumerate(sorted(needed.union(range(self.first))))}
        kept = (step for n, step in enumerate(self.steps, self.first) if n in needed)
        steps: list[dict[str, Any]] = [step | {"using": [numbers[n] for n in step["using"]]} for step in kept]
        proofs = (
            x
            for step in steps
            if step["by"] == "lemma"
            for x in _proofs(self._lemmas[Statement.read(step["problem"])]())
        )
        lemmas = list({id(proof["steps"]): proof for proof in proofs}.values())
        outline = [numbers[n] for n in self.outline if n in numbers]
        return {"steps": steps} | {name: x for name, x in (("lemmas", lemmas), ("outline", outline)) if x}


def _proofs(lemma: Certificate | None) -> list[Fields]:
    """The proofs that a lemma takes, its own last. If it has none, the kernel refuses its use."""
    if lemma is None:
        return []
    own = {name: field for name, field in lemma.evidence.items() if name != "lemmas"}
    return [*lemma.evidence.get("lemmas", ()), {"problem": lemma.problem, **own}]


def first_found(positions: Iterable[int | None]) -> int | None:
    return next((position for position in positions if position is not None), None)


def bound_by(binder: Term, name: str, formula: Term) -> Term:
    """The formula with a quantifier in place of a variable."""
    bound = binder[1]
    if bound != name and bound in free_names(formula):
        bound = next(unused_names(free_names(formula), bound))
    value = ("member", binder[2], (bound, 0)) if binder[0] == "all" else whole(bound, binder[2])
    return (binder[0], bound, binder[2], Substitution({name: value})(formula))


def bound_names(term: Term) -> set[str]:
    return {x[1] for x in subterms(term) if binds(x)}


def stem_of(name: str) -> str:
    return name.strip("_0123456789") or "i"


def instance_of(
    problem: Fields,
    name: str | None,
    variables: Mapping[str, Term],
    sets: Mapping[str, Set],
    over: Sequence[Binder] = (),
    when: Term | None = None,
) -> dict[str, Any]:
    """The fields of a step that uses a lemma. `name` is for display."""
    return {
        "problem": problem,
        "name": name,
        "sets": dict(sets),
        "variables": dict(variables),
        "over": list(over),
        "when": when,
    }


def cited_by(step: Fields, known: Sequence[Term]) -> list[int]:
    """The places in `using` that a refutation draws on. One past their end is the negated claim."""
    *used, claim = opened_by(step, [*(known[n] for n in step["using"]), read(step["claim"], "F", STEP_DEPTH)])
    return cited_groups(step["refutation"], premises(used, claim))


def used_positions(step: Fields, known: Sequence[Term]) -> set[int]:
    """The earlier formulas that a step really draws on."""
    using = step["using"]
    return (
        {using[n] for n in cited_by(step, known) if n < len(using)}
        if step["by"] == "refutation"
        else set(using)
    )


def ignores_its_claim(step: Fields, known: Sequence[Term]) -> bool:
    """Whether a refutation shows that the formulas which it uses contradict each other."""
    return step["by"] == "refutation" and len(step["using"]) not in cited_by(step, known)
