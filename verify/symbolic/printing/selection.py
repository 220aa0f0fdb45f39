"""Which of a proof's steps get a line. The others pass their reasons on to the steps that use them."""

from collections.abc import Iterator
from functools import cached_property

from verify.kernel.symbolic.statements import duties
from verify.kernel.symbolic.terms import Term, free_names
from verify.symbolic.printing.checked import Checked, says_something
from verify.symbolic.printing.laws import laws_in, routine_words
from verify.symbolic.printing.signs import Evident

_THEOREMS = ("lemma", "mean_value_theorem", "extreme_value_theorem", "description")


class Selection:
    """`shown` has, for each step with a line, its formula as the script or the statement wrote it."""

    def __init__(self, proof: Checked) -> None:
        self._proof, self.goal = proof, proof.original(proof.goal)
        steps = [n for n in sorted(proof.main) if n in proof.steps and proof.original(n) == n]
        self._users: dict[int, list[int]] = {n: [] for n in range(len(proof.known))}
        for n in steps:
            for m in proof.uses[n]:
                self._users[proof.original(m)].append(n)
        written = {proof.original(n): proof.known[n] for n in reversed(proof.outline)}
        self.own = {n for n in steps if n in written and proof.rule(n) != "assumption"}
        self.inductive = {proof.original(m): k for n in steps for k, m in enumerate(self._cases(n))}
        self._sides: dict[int, bool] = {}
        within_own = proof.closure(self.own)
        self.shown: dict[int, Term] = {}
        mentioned: set[str] = set()
        for n in reversed(steps):
            is_needed = (
                proof.rule(n) == "choice"
                and proof.steps[n]["name"] in mentioned
                and not self._is_chosen_on(n)
            )
            is_told = n in self.own or n == self.goal or n in self.inductive or is_needed
            if (
                is_told
                or proof.rule(n) in ("induction", "citation")
                or (n not in within_own and self._is_worth_a_line(n))
            ):
                self.shown[n] = written.get(n, proof.known[n])
                formulas = [proof.known[m] for m in (n, *proof.assumed[n])]
                mentioned.update(proof.behind(formulas))
        self.shown = dict(sorted(self.shown.items()))

    def _cases(self, n: int) -> list[int]:
        return self._proof.uses[n] if self._proof.rule(n) == "induction" else []

    def _is_chosen_on(self, n: int) -> bool:
        """Whether a choice only leads to another, whose line can name both witnesses."""
        return bool(self._users[n]) and all(self._proof.rule(m) == "choice" for m in self._users[n])

    def _is_worth_a_line(self, n: int) -> bool:
        proof, rule = self._proof, self._proof.rule(n)
        if rule == "assumption" or not says_something(proof.known[n]) or self._is_chosen_on(n):
            return False
        if rule in ("choice", "witness", "extreme_value_theorem", "mean_value_theorem"):
            return not self._is_side_condition(n) or rule == "choice"
        if rule == "lemma" and self._is_routine(n):
            is_bound = str(proof.lemma(n).name).startswith("bound.")
            is_telling = is_bound and not any(map(self._is_routine, self._users[n]))
        elif rule == "refutation" and self.is_about_a_slope(n):
            is_telling = True
        elif rule == "refutation":
            is_key = any(law.is_key for law in laws_in(proof.steps[n]["refutation"]))
            ends_a_case = not self.own and any(proof.rule(m) == "discharge" for m in self._users[n])
            is_telling = is_key or (
                not self._is_side_condition(n) and (ends_a_case or not self.is_rearrangement(n))
            )
        else:
            is_telling = rule in ("lemma", "description")
        return is_telling and self.evident(n).is_defined(proof.known[n], {})

    def is_about_a_slope(self, n: int) -> bool:
        """Whether a step gives a derivative's sign, or the factors that show it."""
        proof = self._proof
        if proof.known[n][0] == "==":
            return any(proof.known[m][0] != "==" and self.is_about_a_slope(m) for m in self._users[n])
        lemmas = (
            m for m in self._users[n] if self._is_routine(m) and n in map(proof.original, proof.uses[m][-1:])
        )
        return any(str(proof.lemma(m).name).startswith("slope.") for m in lemmas)

    def _is_routine(self, n: int) -> bool:
        return self._proof.rule(n) == "lemma" and routine_words(self._proof.lemma(n)) is not None

    def _is_side_condition(self, n: int) -> bool:
        """Whether a step only meets the hypotheses of theorems."""
        passing = ("restatement", "discharge", "generalization")
        if n not in self._sides:
            self._sides[n] = bool(self._users[n]) and all(
                self._proof.rule(m) in _THEOREMS
                or (
                    (self._proof.rule(m) in passing or self.is_rearrangement(m))
                    and self._is_side_condition(m)
                )
                for m in self._users[n]
            )
        return self._sides[n]

    def is_rearrangement(self, n: int) -> bool:
        """Whether a step adds up one or two formulas, and does no more."""
        steps = self._proof.steps[n].get("refutation") if self._proof.rule(n) == "refutation" else None
        if steps is None or len(steps) > 1:
            return False
        summands = [x for step in steps for x in step.get("summands", [{"facts": [], "over": [0]}])]
        return len(summands) <= 3 and all(len(x["facts"]) <= 1 and not x["over"] for x in summands)

    @cached_property
    def _granted(self) -> Evident:
        statement = self._proof.statement
        return Evident().with_formulas(
            [*statement.given, *(x for f in statement.formulas for x in duties(f))]
        )

    def evident(self, n: int) -> Evident:
        """What a reader knows at a step."""
        return self._granted.with_formulas(list(self._context(n)))

    def _context(self, n: int) -> Iterator[Term]:
        proof = self._proof
        chosen = [proof.witnesses[x] for x in free_names(proof.known[n]) if x in proof.witnesses]
        yield from (proof.known[m] for m in (*proof.assumed[n], *proof.uses[n]))
        yield from (proof.known[m] for m in chosen if proof.assumed[m] <= proof.assumed[n])
