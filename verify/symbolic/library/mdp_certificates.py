"""What the certificates of discounted and finite-horizon MDPs say. `verify.bellman` supplies the arrays.

Each theorem is `mdp.CRITERION.NAME`. It has an estimate `x` of the true values, and a bound `e` on its error.
"""

from contextlib import ExitStack

from verify.symbolic.lemmas import lemma
from verify.symbolic.library.backups import BEST, FOLLOW, TAKE, Rule
from verify.symbolic.library.bellman_equations import CLOSE, Criterion, Discounted, Estimate, Horizon
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step, Using

_RELATIVE = {"rtol": "rtol >= 0"}


def _inside(a: str, b: str, both: str, own: str, tol: str) -> str:
    """That `Close` holds, if `b` is off by at most `own`, and `a` and `b` together by `both`."""
    return f"abs({a} - {b}) + {both} <= {tol} + rtol*max(abs({b}) - {own}, 0)"


def _outside(a: str, b: str, both: str, own: str, tol: str) -> str:
    return f"abs({a} - {b}) - ({both}) > {tol} + rtol*(abs({b}) + {own})"


_NEARBY = _RELATIVE | {"a": "abs(y - a) <= d", "b": "abs(x - b) <= e"}
for _id, _goal, _test in (
    ("inside", "Close(a, b, tol)", _inside),
    ("outside", "not Close(a, b, tol)", _outside),
):
    _given = _NEARBY | {"test": _test("y", "x", "d + e", "e", "tol")}
    lemma(f"mdp.{_id}", _goal, _given, CLOSE, minor=True)(
        lambda proof: [
            proof.have("max(abs(x) - e, 0) <= abs(b) <= abs(x) + e", "b"),
            proof.have("abs(abs(y - x) - abs(a - b)) <= d + e", ["a", "b"]),
            "rtol",
            "test",
        ]
    )


_UNIFORM = {
    "near": "abs(a - b) <= e",
    "least": "abs(a) >= least",
    "test": "e <= tol + rtol*max(least - e, 0)",
}
lemma("mdp.uniform", "Close(a, b, tol)", _RELATIVE | _UNIFORM, CLOSE, minor=True)(
    lambda proof: [proof.have("max(least - e, 0) <= abs(b)", ["near", "least"]), "near", "rtol", "test"]
)


def _solution(criterion: Criterion, name: str, rules: tuple[Rule, ...], with_q: bool) -> None:
    """`x` is within `e` of the values of each rule, and `q` within `error` of the first one's q-values."""
    estimates = [Estimate(rule) for rule in rules]
    given, claims = criterion.given(*estimates), ["abs(x - v) <= e"] * len(rules)
    is_staged = isinstance(criterion, Horizon)
    if TAKE in rules:
        own = "state[choice[t, s]] == s for t in T" if is_staged else "state[choice[s]] == s"
        given["own choices"] = f"all({own} for s in S)"
    if with_q:
        x, v, e = criterion.onward("x", "now"), criterion.onward("v", "now"), criterion.onward_radius("now")
        given |= {"now": "now in T"} if is_staged else {}
        given |= {"q": "q in Real(C)", "q near": f"abs(q - Q({x})) + {criterion.carried(e)} <= error"}
        claims[0] += f" and abs(q - Q({v})) <= error"

    def steps(proof: Proof) -> Using:
        shown = []
        for of, claim in zip(estimates, claims, strict=True):
            with (
                proof.fix(f"v in {criterion.space}"),
                proof.suppose(criterion.solves(of.rule, "v")) as solved,
            ):
                facts: list[Step | str] = [near := criterion.near(proof, of, solved)]
                facts += [criterion.near_q(proof, near, "now"), "q near"] if " and " in claim else []
                each = proof.have(claim, facts, unfold=[])
            shown.append(proof.have(criterion.for_truth(claim, of), each, unfold=[]))
        return shown

    goal = " and ".join(map(criterion.for_truth, claims, estimates))
    criterion.add(name + ".q" * with_q, goal, given, steps)


def _judgment(criterion: Criterion, name: str, answer: str, estimates: tuple[Estimate, ...]) -> None:
    """Add `name`, by which each entry of an answer is close to the truth, and `name.wrong`."""
    entry, of_q = criterion.entry, answer == "q-values"
    given = criterion.given(*estimates) | criterion.answered("C" if of_q else "S") | _RELATIVE
    true, x, e = criterion.value("v"), criterion.value("x"), criterion.radius("e")
    if of_q:
        true, x = (f"Q({criterion.onward(v, 'stage[i]')})[at[j]]" for v in "vx")
        e = criterion.carried(criterion.onward_radius("stage[i]"), "at[j]")
    if answer == "policy":
        claimed, y, d = criterion.value("u"), criterion.value("y"), criterion.radius("d")
    else:
        given["claimed"] = given["atol"].replace("atol", "claimed")
        claimed, y, d = f"claimed[{entry}]", f"claimed[{entry}]", "0"
    tol, binders = f"atol[{entry}]", criterion.entries.replace(" for", ",").removeprefix("for ")
    sides = (y, x, e if d == "0" else f"{d} + {e}", e, tol)
    close = f"all(Close({claimed}, {true}, {tol}) {criterion.entries})"
    where = {"a": claimed, "b": true, "y": y, "x": x, "d": d, "e": e, "tol": tol}

    def compared(proof: Proof, id: str, near: list[Step], test: Step | str) -> Step:
        facts = [criterion.near_q(proof, near[0], "stage[i]")] if of_q else near
        return proof.apply(id, where, [*facts, test, "rtol"])

    def passes(proof: Proof) -> Using:
        with ExitStack() as blocks:
            near = []
            for of in estimates:
                blocks.enter_context(proof.fix(f"{of.v} in {criterion.space}"))
                solved = blocks.enter_context(proof.suppose(criterion.solves(of.rule, of.v)))
                near.append(criterion.near(proof, of, solved))
            with proof.fix(binders):
                each = compared(proof, "mdp.inside", near, "judged")
            return proof.have(close, each, unfold=[])

    def fails(proof: Proof) -> Using:
        with proof.suppose(criterion.for_some_truth(close, *estimates)) as rest:
            near = []
            for n, of in enumerate(estimates, 1):
                inner = criterion.for_some_truth(close, *estimates[n:]) if estimates[n:] else close
                solves = criterion.solves(of.rule, of.v)
                both = proof.obtain(f"{of.v} in {criterion.space}", f"({solves}) and {inner}", rest)
                near.append(criterion.near(proof, of, proof.have(solves, both, unfold=[])))
                rest = proof.have(inner, both, unfold=[])
            with proof.fix(binders), proof.suppose(_outside(*sides)) as outside:
                each = compared(proof, "mdp.outside", near, outside)
            return proof.have("False", [each, rest, "judged"], unfold=[])

    inside, outside = (
        f"all({_inside(*sides)} {criterion.entries})",
        f"any({_outside(*sides)} {criterion.entries})",
    )
    criterion.add(name, criterion.for_truth(close, *estimates), given | {"judged": inside}, passes)
    wrong = f"not {criterion.for_some_truth(close, *estimates)}"
    criterion.add(f"{name}.wrong", wrong, given | {"judged": outside}, fails)


def _uniform(criterion: Discounted, name: str, of_q: bool, of: Estimate) -> None:
    """The whole answer is close, by one test of its largest error against its least entry. That is quicker.

    Values are their own estimate, and q-values are within `d` of those of `x`.
    """
    claimed, true, index = ("claimed[c]", "Q(v)[c]", "c in C") if of_q else ("x[s]", "v[s]", "s in S")
    error, given = "d + g*e" if of_q else "e", criterion.given(of) | _RELATIVE
    given |= {"claimed": "claimed in Real(C)", "near": "abs(claimed - Q(x)) <= d"} if of_q else {}
    given["least"] = f"all(abs({claimed}) >= least for {index})"
    given["judged"] = f"{error} <= atol + rtol*max(least - ({error}), 0)"
    close = f"all(Close({claimed}, {true}, atol) for {index})"

    def steps(proof: Proof) -> Using:
        with proof.fix("v in Real(S)"), proof.suppose(criterion.solves(of.rule, "v")) as solved:
            near = criterion.near(proof, of, solved)
            facts: list[Step | str] = [criterion.near_q(proof, near, ""), "near"] if of_q else [near]
            with proof.fix(index):
                apart = proof.have(f"abs({claimed} - {true}) <= {error}", facts, unfold=[])
                where = {"a": claimed, "b": true, "e": error, "tol": "atol"}
                each = proof.apply("mdp.uniform", where, [apart, "least", "judged", "rtol"])
            return proof.have(close, each, unfold=[])

    criterion.add(f"{name}.uniform", criterion.for_truth(close, of), given, steps)


def _sole_best(criterion: Discounted) -> None:
    """No choice but the policy's attains the optimum, if each that it leaves is worse by twice the error."""
    best, only = Estimate(BEST), "all(choice[state[c]] == c for c in C if Q(v)[c] == v[state[c]])"
    given = criterion.given(best) | TAKE.hypotheses() | {"sense": "sense == 1 or sense == -1"}
    given["others"] = "all(sense*(x[state[c]] - Q(x)[c]) > 2*e for c in C if choice[state[c]] != c)"

    def steps(proof: Proof) -> Using:
        with proof.fix("v in Real(S)"), proof.suppose(criterion.solves(BEST, "v")) as solved:
            near = criterion.near(proof, best, solved)
            close = proof.have("abs(Q(x) - Q(v)) <= e", [near, *criterion.model], unfold="Q")
            with proof.fix("c in C"), proof.suppose("Q(v)[c] == v[state[c]]") as tight:
                with proof.suppose("choice[state[c]] != c") as left:
                    facts = [proof.apply(x, {"c": "c"}, left) for x in ("others", close)]
                    facts.append(proof.apply(near, {"s": "state[c]"}, []))
                    absurd = proof.have("False", [*facts, tight, "sense"], unfold=[])
                each = proof.have("choice[state[c]] == c", absurd, unfold=[])
            return proof.have(only, each, unfold=[])

    criterion.add("sole-best", criterion.for_truth(only, best), given, steps)


for _criterion in (Discounted(), Horizon()):
    for _with_q in (False, True):
        _solution(_criterion, "optimum", (BEST, TAKE), _with_q)
        _solution(_criterion, "evaluation", (FOLLOW,), _with_q)
    for _answer in ("values", "q-values"):
        _judgment(_criterion, _answer, _answer, (Estimate(BEST),))
        _judgment(_criterion, f"policy-{_answer}", _answer, (Estimate(FOLLOW),))
    _judgment(_criterion, "policy", "policy", (Estimate(BEST), Estimate(FOLLOW, "y", "d", "u")))
_sole_best(Discounted())
for _answer in ("values", "q-values"):
    _uniform(Discounted(), _answer, _answer == "q-values", Estimate(BEST))
    _uniform(Discounted(), f"policy-{_answer}", _answer == "q-values", Estimate(FOLLOW))
