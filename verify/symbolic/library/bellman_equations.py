"""The discounted and the finite-horizon Bellman equation, and how a residual bounds an estimate's error."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

from verify.symbolic.lemmas import fact, lemma
from verify.symbolic.library.backups import BEST, EXTREMES, FOLLOW, MODEL, TAKE, Rule, attained
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step, Using

CLOSE = {"Close(a, b, tol)": "abs(a - b) <= tol + rtol*abs(b)"}

a_residual_adds_to_an_error = fact(
    "mdp.stage",
    "abs(x - v) <= e",
    ["abs(a - b) <= m", "abs(a - x) + m <= e", "v == b"],
    "The triangle inequality.",
    minor=True,
)


@dataclass(frozen=True)
class Estimate:
    """`x` is within `e` of the `v` that solves the Bellman equation of a rule."""

    rule: Rule
    x: str = "x"
    e: str = "e"
    v: str = "v"


class Criterion(ABC):
    """The equation that defines the true values, and the entries of them that an answer gives."""

    name: str
    space: str  # of the values
    model: dict[str, str]
    discount: str  # of the choice `{}`
    radii: str  # the space of a bound on the errors of one stage
    entries: str  # the loops over an answer's entries
    entry: str  # their indices

    @abstractmethod
    def solves(self, rule: Rule, v: str) -> str: ...

    @abstractmethod
    def residual(self, of: Estimate) -> dict[str, str]:
        """The hypotheses by which the estimate is near the truth."""

    @abstractmethod
    def prove_near(self, proof: Proof, rule: Rule) -> Using: ...

    @abstractmethod
    def defined(self, proof: Proof, v: str, e: str | None = None) -> list[Step]:
        """That the extremes in the equation of `v` exist."""

    @abstractmethod
    def answered(self, over: str) -> dict[str, str]:
        """Declares which entries an answer gives, of the states or of the choices."""

    @abstractmethod
    def value(self, v: str) -> str:
        """The entry of `v` that an answer's entry stands for."""

    @abstractmethod
    def radius(self, e: str) -> str: ...

    @abstractmethod
    def onward(self, v: str, stage: str) -> str:
        """The values that follow the first step."""

    @abstractmethod
    def onward_radius(self, stage: str) -> str: ...

    @abstractmethod
    def carried(self, e: str, choice: str | None = None) -> str:
        """How far the q-values, or that of one choice, are off if the values that follow are off by `e`."""

    @property
    def let(self) -> dict[str, str]:
        return {"Q(v)[c]": f"R[c] + {self.discount.format('c')}*(P[c] @ v)"} | EXTREMES

    def given(self, *estimates: Estimate) -> dict[str, str]:
        return self.model | {name: text for of in estimates for name, text in self.residual(of).items()}

    def for_truth(self, claim: str, *estimates: Estimate) -> str:
        return f"all({claim} {self._loops(estimates)})"

    def for_some_truth(self, claim: str, *estimates: Estimate) -> str:
        return f"any({claim} {self._loops(estimates)})"

    def _loops(self, estimates: tuple[Estimate, ...]) -> str:
        return " ".join(f"for {of.v} in {self.space} if {self.solves(of.rule, of.v)}" for of in estimates)

    def near(self, proof: Proof, of: Estimate, solved: Step) -> Step:
        where = {"x": of.x, "e": of.e, "v": of.v}
        return proof.apply(f"mdp.{self.name}.{of.rule.name}", where, [solved, *self.given(of)])

    def near_q(self, proof: Proof, near: Step, stage: str) -> Step:
        x, v, e = self.onward("x", stage), self.onward("v", stage), self.onward_radius(stage)
        return proof.apply(f"mdp.{self.name}.carry", {"x": x, "v": v, "e": e}, [near, *self.model])

    def add(self, name: str, goal: str, given: dict[str, str], steps: Callable[[Proof], Using]) -> None:
        """Each of the hypotheses on the best choice needs its extremes to exist, as does the goal."""

        def whole(proof: Proof) -> Using:
            shown = steps(proof)
            if "state" in given:
                self.defined(proof, "x", "e")
                with nullcontext() if "v" in given else proof.fix(f"v in {self.space}"):
                    self.defined(proof, "v")
            return shown

        lemma(f"mdp.{self.name}.{name}", goal, given, self.let | CLOSE, minor=True)(whole)


class Discounted(Criterion):
    name, space, entries, entry = "discounted", "Real(S)", "for j in J", "j"
    model, discount, radii = MODEL | {"discount": "0 <= g < 1"}, "g", "Real"

    def solves(self, rule: Rule, v: str) -> str:
        return f"{v} == {rule.value.format(q=f'Q({v})', t='')}"

    def residual(self, of: Estimate) -> dict[str, str]:
        backup = of.rule.value.format(q=f"Q({of.x})", t="")
        small = f"abs({backup} - {of.x}) <= (1 - g)*{of.e}"
        return of.rule.hypotheses() | {of.x: f"{of.x} in Real(S)", f"residual of {of.rule.name}": small}

    def prove_near(self, proof: Proof, rule: Rule) -> Using:
        """The backup shrinks the largest error, and moves `x` by no more than its residual."""
        proof.let("m", "norm(x - v, inf)")
        each = proof.have("abs(x - v) <= m", [], unfold=["m", "norm"])
        by_choice = proof.have("abs(Q(x) - Q(v)) <= g*m", [each, *self.model], unfold="Q")
        where = {"a": "Q(x)", "b": "Q(v)", "m": "g*m"}
        by_state = proof.apply(f"mdp.{rule.name}.uniform", where, [by_choice, *rule.given])
        facts = [by_state, "solves", f"residual of {rule.name}"]
        again = proof.have("abs(x - v) <= g*m + (1 - g)*e", facts, unfold=[])
        whole = proof.have("m <= g*m + (1 - g)*e", again, unfold=["m", "norm"])
        return proof.have(
            "abs(x - v) <= e", [each, proof.have("m <= e", [whole, "discount"], unfold=[])], unfold=[]
        )

    def defined(self, proof: Proof, v: str, e: str | None = None) -> list[Step]:
        return attained(proof, f"Q({v})")

    def answered(self, over: str) -> dict[str, str]:
        return {"at": f"at in Map(J, {over})", "atol": "atol in Real(J)"}

    def value(self, v: str) -> str:
        return f"{v}[at[j]]"

    def radius(self, e: str) -> str:
        return e

    def onward(self, v: str, stage: str) -> str:
        return v

    def onward_radius(self, stage: str) -> str:
        return "e"

    def carried(self, e: str, choice: str | None = None) -> str:
        return f"g*{e}"


class Horizon(Criterion):
    """`T` is the set of stages. At stage `t`, `left[t]` steps are left, and the next is `after[t]`.

    Each choice has its own discount, which is 0 where the process stops at a goal.
    """

    name, space, entries, entry = "horizon", "Real(T, S)", "for i in I for j in J", "i, j"
    discount, radii = "g[{}]", "Real(S)"
    model = MODEL | {
        "g": "g in Real(C)",
        "discount": "g >= 0",
        "terminal": "terminal in Real(S)",
        "left": "left in Map(T, Nat)",
        "after": "after in Map(T, T)",
        "countdown": "all(left[t] == left[after[t]] + 1 for t in T if left[t] > 0)",
    }

    def solves(self, rule: Rule, v: str) -> str:
        backup = rule.value.format(q=f"Q({v}[after[t]])", t="[t]")
        return (
            f"all({v}[t] == terminal for t in T if left[t] == 0)"
            f" and all({v}[t] == {backup} for t in T if left[t] > 0)"
        )

    def _step(self, of: Estimate) -> tuple[str, str]:
        backup = of.rule.value.format(q=f"Q({of.x}[after[t]])", t="[t]")
        return backup, of.rule.spread.format(q=f"g*(P @ {of.e}[after[t]])", t="[t]")

    def residual(self, of: Estimate) -> dict[str, str]:
        (backup, carried), x, e = self._step(of), of.x, of.e
        return of.rule.hypotheses("T, ") | {
            x: f"{x}, {e} in Real(T, S)",
            f"end of {x}": f"all(abs({x}[t] - terminal) <= {e}[t] for t in T if left[t] == 0)",
            f"step of {of.rule.name}": (
                f"all(abs({backup} - {x}[t]) + {carried} <= {e}[t] for t in T if left[t] > 0)"
            ),
        }

    def prove_near(self, proof: Proof, rule: Rule) -> Using:
        """By induction on the steps that are left."""
        near = "all(abs(x[t] - v[t]) <= e[t] for t in T if left[t] == {})"
        end, step = (proof.have(part, "solves", unfold=[]) for part in self.solves(rule, "v").split(" and "))
        last = proof.have(near.format(0), [end, "end of x"], unfold=[])
        with proof.fix("k in Nat"), proof.suppose(near.format("k")) as known:
            with proof.fix("t in T"), proof.suppose("left[t] == k + 1") as now:
                going = proof.have("left[t] > 0", now)
                count, ours, theirs = (
                    proof.apply(x, {"t": "t"}, going) for x in ("countdown", f"step of {rule.name}", step)
                )
                later = proof.apply(known, {"t": "after[t]"}, [count, now])
                by_choice = self.near_q(proof, later, "t")
                where = {"a": "Q(x[after[t]])", "b": "Q(v[after[t]])", "d": "g*(P @ e[after[t]])"}
                where |= {} if rule is BEST else {name: f"{name}[t]" for name in rule.given}
                by_state = proof.apply(f"mdp.{rule.name}.spread", where, [by_choice, *rule.given])
                with proof.fix("s in S"):
                    facts = [proof.apply(x, {"s": "s"}, []) for x in (by_state, ours, theirs)]
                    values = (rule.value.format(q=q, t="[t]") for q in (where["a"], where["b"]))
                    parts = dict(zip("abm", (*values, self._step(Estimate(rule))[1]), strict=True))
                    entries = {k: f"({x})[s]" for k, x in parts.items()} | {k: f"{k}[t, s]" for k in "xve"}
                    here = proof.apply(a_residual_adds_to_an_error, entries, facts)
            onward = proof.have(near.format("k + 1"), here, unfold=[])
        always = proof.induct(f"all({near.format('k')} for k in Nat)", [last, onward])
        with proof.fix("t in T"):
            return proof.apply(always, {"k": "left[t]", "t": "t"}, [])

    def defined(self, proof: Proof, v: str, e: str | None = None) -> list[Step]:
        with proof.fix("t in T"):
            carried = attained(proof, f"g*(P @ {e}[after[t]])", ("Max",)) if e else []
            return [*attained(proof, f"Q({v}[after[t]])"), *carried]

    def answered(self, over: str) -> dict[str, str]:
        return {"stage": "stage in Map(I, T)", "at": f"at in Map(J, {over})", "atol": "atol in Real(I, J)"}

    def value(self, v: str) -> str:
        return f"{v}[stage[i], at[j]]"

    def radius(self, e: str) -> str:
        return self.value(e)

    def onward(self, v: str, stage: str) -> str:
        return f"{v}[after[{stage}]]"

    def onward_radius(self, stage: str) -> str:
        return self.onward("e", stage)

    def carried(self, e: str, choice: str | None = None) -> str:
        return f"g[{choice}]*(P[{choice}] @ {e})" if choice else f"g*(P @ {e})"


def _carry(criterion: Criterion) -> None:
    """A q-value is off by at most the discounted mean error of the next states."""
    given = {name: criterion.model[name] for name in (*MODEL, "g", "discount") if name in criterion.model}
    given |= {"x": "x, v in Real(S)", "e": f"e in {criterion.radii}", "near": "abs(x - v) <= e"}
    mean = "e" if criterion.radii == "Real" else "P @ e"
    criterion.add(
        "carry",
        f"abs(Q(x) - Q(v)) <= {criterion.carried('e')}",
        given,
        lambda proof: [proof.have(f"abs(P @ x - P @ v) <= {mean}", ["P", "near"]), "discount"],
    )


def _near(criterion: Criterion, rule: Rule) -> None:
    given = criterion.given(Estimate(rule)) | {
        "v": f"v in {criterion.space}",
        "solves": criterion.solves(rule, "v"),
    }
    criterion.add(rule.name, "abs(x - v) <= e", given, lambda proof: criterion.prove_near(proof, rule))


def _solvable(criterion: Discounted, rule: Rule) -> None:
    """Banach's theorem. The certificates leave this out, since it needs nothing of the data but the model."""
    backup = rule.value.format(q="Q({v})", t="")

    def steps(proof: Proof) -> Using:
        proof.let("T(v)", backup.format(v="v"))
        with proof.fix("u, v in Real(S)"):
            each = proof.have("abs(Q(u) - Q(v)) <= g*norm(u - v, inf)", list(criterion.model))
            where = {"a": "Q(u)", "b": "Q(v)", "m": "g*norm(u - v, inf)"}
            apart = proof.apply(f"mdp.{rule.name}.uniform", where, [each, *rule.given])
            named = proof.have("abs(T(u) - T(v)) <= g*norm(u - v, inf)", apart, unfold="T")
            contracts = proof.have("norm(T(u) - T(v), inf) <= g*norm(u - v, inf)", named, unfold="norm")
        exists = proof.apply("contraction.fixed-point", {"T(v)": "T(v)"}, [contracts, "discount"])
        fixed = proof.obtain("w in Real(S)", "T(w) == w", exists)
        with proof.fix("v in Real(S)"):
            if rule is BEST:
                attained(proof, "Q(v)")
        return proof.witness(goal, {"v": "w"}, proof.have(criterion.solves(rule, "w"), fixed, unfold="T"))

    goal = f"any({criterion.solves(rule, 'v')} for v in Real(S))"
    lemma(
        f"mdp.discounted.{rule.name}.solvable",
        goal,
        criterion.model | rule.hypotheses(),
        criterion.let,
        minor=True,
    )(steps)


for _criterion in (Discounted(), Horizon()):
    _carry(_criterion)
    for _rule in (BEST, FOLLOW, TAKE):
        _near(_criterion, _rule)
_solvable(Discounted(), BEST)
_solvable(Discounted(), FOLLOW)
