"""Theorems: a statement, and steps that each establish one more formula from earlier ones.

A formula holds wherever its *origins* do, which are the hypotheses, assumptions and citations that it follows
from. That is so for all values of its variables, except those that a choice names: each such witness is a
function of the variables that it was chosen for.
"""

import json
from collections.abc import Sequence, Set
from functools import cached_property, lru_cache

from verify.kernel.certificate import Fields, to_json
from verify.kernel.errors import Rejected, require
from verify.kernel.numbers import integer
from verify.kernel.symbolic.clauses import clauses_of
from verify.kernel.symbolic.deduction import RULES, STEP_DEPTH, restates
from verify.kernel.symbolic.notation import show, show_definition
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.rules import Fact, check_refutation, fact, references
from verify.kernel.symbolic.signatures import definitions
from verify.kernel.symbolic.statements import Statement, duties, is_branched
from verify.kernel.symbolic.terms import NAT, Term, free_names, nameless, read
from verify.kernel.verdicts import Conclusion, Scope, Verdict


def check_theorem(problem: Fields, evidence: Fields) -> Conclusion:
    """The goal holds, and the whole statement is defined, wherever the hypotheses hold."""
    proved: dict[Statement, tuple[str, ...]] = {}
    stated = {name: problem[name] for name in ("given", "goal", "rests_on") if name in problem}  # and no data
    for entry in [*evidence.get("lemmas", ()), {"problem": stated, "steps": evidence["steps"]}]:
        statement, needs = _checked(json.dumps([entry["problem"], entry["steps"]], default=to_json))
        require(
            all(x in proved for x in needs if isinstance(x, Statement)), "a lemma is used before it is proved"
        )
        sources = tuple(
            dict.fromkeys(y for x in needs for y in (proved[x] if isinstance(x, Statement) else [x]))
        )
        proved.setdefault(statement, sources)
    verdict = Verdict.CONDITIONAL if sources else Verdict.PROVED
    return Conclusion(verdict, scope_of(statement), str(statement), rests_on=sources)


@lru_cache(maxsize=512)
def _checked(document: str) -> tuple[Statement, tuple[Statement | str, ...]]:
    """A statement, with the lemmas and sources that it needs.

    Many theorems share their lemmas. The key is all that is checked, so a hit is as good as a check.
    """
    problem, steps = json.loads(document)
    proof = _Proof(Statement.read(problem))
    for step in steps:
        proof.extend(step)
    proof.require_finished()
    return proof.statement, (*map(str, problem.get("rests_on", ())), *proof.needs)


class _Proof:
    def __init__(self, statement: Statement) -> None:
        self.statement, self.signature = statement, statement.signature()
        self.known = list(statement.given)
        self.origins = [frozenset([n]) for n in range(len(self.known))]
        self.granted = set(range(len(self.known)))  # the origins that the theorem may have
        self.branched = {n for n, formula in enumerate(self.known) if is_branched(formula)}
        self.witnesses: dict[str, set[str]] = {}  # each with the names that it depends on
        self.needs: list[Statement | str] = []

    def extend(self, step: Fields) -> None:
        rule, claim = step["by"], read(step["claim"], "F", STEP_DEPTH)
        using = [integer(n, "a step's position", 0, len(self.known) - 1) for n in step["using"]]
        if rule == "choice":
            require(step["name"] not in self.signature.variables, "a witness needs a new name")
            self.witnesses[step["name"]] = self._behind([self.known[using[0]]])
        self.signature.add(claim)
        origins = frozenset().union(*(self.origins[n] for n in self._check(step, claim, using)))
        itself = frozenset([len(self.known)])
        if rule == "assumption":
            origins = itself
        elif rule == "discharge":
            origins = self.origins[using[1]] - {using[0]}
        elif rule == "generalization":
            fixed = self._behind([claim, *(self.known[n] for n in origins)])
            require(step["name"] not in fixed | self.witnesses.keys(), f"{step['name']} is not arbitrary")
        elif rule == "lemma":
            self.needs.append(Statement.read(step["problem"]))
        elif rule == "citation":
            self.needs.append(f"{step['source']}: {self._spelled(claim)}")
        if rule == "citation" or is_plain_part(step, claim, self.branched):
            self.granted |= (origins := itself)
        self.origins.append(origins)
        self.known.append(claim)

    def _check(self, step: Fields, claim: Term, using: Sequence[int]) -> list[int]:
        """Returns the positions of the formulas that the claim follows from."""
        used = [self.known[n] for n in using]
        *opened, goal = opened_by(step, [*used, claim])
        if step["by"] == "refutation":
            groups = premises(opened, goal)
            check_refutation(step["refutation"], [f for group in groups for f in group])
            return [using[n] for n in cited_groups(step["refutation"], groups) if n < len(using)]
        if step["by"] == "restatement":
            require(restates(goal, opened), "a restatement says more than the formulas that it uses")
        else:
            require(step["by"] in RULES, "unknown kind of step")
            needed = RULES[step["by"]](step, claim, used, self.signature)
            fits = list(map(nameless, needed)) == list(map(nameless, [*used, claim]))
            require(fits, f"the formulas of a step by {step['by'].replace('_', ' ')} do not match the rule")
        return list(using)

    def _spelled(self, cited: Term) -> str:
        """With the definitions that the statement does not show."""
        shown = set(map(show_definition, definitions(self.statement.formulas)))
        own = dict.fromkeys(map(show_definition, definitions([cited])))
        return ", where ".join([show(cited), *(line for line in own if line not in shown)])

    def _behind(self, formulas: Sequence[Term]) -> set[str]:
        names = {name for formula in formulas for name in free_names(formula)}
        return names.union(*(self.witnesses.get(name, ()) for name in names))

    def require_finished(self) -> None:
        self.signature.require_general()
        goal = nameless(self.statement.goal)
        require(goal in self._shown(self.granted), "the goal is not reached")
        # A root, log or power may be read in the complex numbers, so it cannot vouch for its own domain.
        given, allowed = self.statement.given, self.granted - self.branched
        while ready := {n for n in self.branched - allowed if not self._gaps(given[n], allowed)}:
            allowed |= ready
        for n in sorted(self.branched - allowed):
            raise Rejected(
                f"the hypothesis {show(given[n])} cannot vouch for its own domain: "
                f"to be defined, it needs {show(self._gaps(given[n], allowed)[0])} from the others"
            )
        for duty in (duty for formula in self.statement.formulas for duty in self._gaps(formula, allowed)):
            raise Rejected(f"the statement is not shown to be defined: it needs {show(duty)}")

    @cached_property
    def _nameless(self) -> list[Term]:
        return list(map(nameless, self.known))

    def _shown(self, allowed: set[int]) -> list[Term]:
        return [
            claim for claim, origins in zip(self._nameless, self.origins, strict=True) if origins <= allowed
        ]

    def _gaps(self, formula: Term, allowed: set[int]) -> list[Term]:
        """The conditions for it to be defined that do not follow from these origins."""
        shown = self._shown(allowed)
        return [duty for duty in duties(formula) if not _is_among(nameless(duty), shown)]


def is_plain_part(step: Fields, claim: Term, branched: Set[int]) -> bool:
    """Whether a step takes, from hypotheses with a root or a log, conjuncts that have none.

    Those hold however a root is read, so they are hypotheses in their own right.
    """
    sources = set(step["using"]) if step["by"] == "restatement" else set()
    return bool(sources) and sources <= branched and not is_branched(claim)


def _is_among(duty: Term, known: Sequence[Term]) -> bool:
    return duty in known or any(_covers(formula, duty) for formula in known)


def _covers(formula: Term, duty: Term) -> bool:
    """Whether a nameless formula is the duty, with perhaps some of its guards left out."""
    if duty[0] == "implies" and _covers(formula, duty[2]):
        return True
    inward = duty[0] in ("all", "forall", "implies") and formula[:2] == duty[:2]
    return _covers(formula[2], duty[2]) if inward else formula == duty


def opened_by(step: Fields, formulas: Sequence[Term]) -> list[Term]:
    """The formulas with the definitions that a step unfolds written out."""
    names = list(step.get("unfold", ()))
    return [unfolded(formula, names) if names else formula for formula in formulas]


def premises(used: Sequence[Term], claim: Term) -> list[list[Fact]]:
    """The facts of each formula used, and last those of the claim's negation."""
    return [[fact(clause) for clause in group] for group in clauses_of([*used, ("not", claim)])]


def cited_groups(refutation: Sequence[Fields], groups: Sequence[Sequence[Fact]]) -> list[int]:
    """The numbers of the groups of premises that a refutation draws on."""
    facts = [(n, f) for n, group in enumerate(groups) for f in group]
    false = [n for n, f in facts if not f.clause]
    cited = (integer(position, "a fact's position") for position in references(refutation))
    return false[-1:] or sorted({facts[position][0] for position in cited if position < len(facts)})


@lru_cache(maxsize=512)
def scope_of(statement: Statement) -> Scope:
    signature = statement.signature()
    signature.require_general()
    if signature.sets or signature.functions or any(NAT in axes for axes in signature.axes.values()):
        return Scope.ALL_SIZES
    if signature.literal_axes or any(signature.axes.values()):
        return Scope.FIXED_SIZE
    general = signature.axes or any(formula[0] in ("all", "forall") for formula in statement.formulas)
    return Scope.ALL_SIZES if general else Scope.INSTANCE
