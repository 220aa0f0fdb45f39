"""What the certificates of the average-reward criterion say. A gain is the limit of n steps' total over n."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.library.judgments import judgment
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step, Using

MODEL = {"P": "P in Simplex(S, A, S)", "R": "R in Real(S, A)"}
BACKUPS = {
    "Q(v)[s, a]": "R[s, a] + P[s, a] @ v",
    "Follow(p, v)[s]": "p[s] @ Q(v)[s]",
    "Best(v)[s]": "max(Q(v)[s]) if sense > 0 else min(Q(v)[s])",
}


def _totals(backup: str) -> str:
    return f"V[0] == 0 and all(V[k + 1] == {backup} for k in Nat)"


def _limits(gain: str) -> str:
    return f"all(tends([V[k + 1, s]/(k + 1) for k in Nat], {gain}[s]) for s in S)"


GAINS = BACKUPS | {
    "Gain(p, x)": f"all({_limits('x')} for V in Real(Nat, S) if {_totals('Follow(p, V[k])')})",
    "BestGain(x)": f"all({_limits('x')} for V in Real(Nat, S) if {_totals('Best(V[k])')})",
}


def _evaluation(p: str, g: str, h: str) -> dict[str, str]:
    return {
        p: f"{p} in Simplex(S, A)",
        g: f"{g}, {h} in Real(S)",
        f"gain of {p}": f"all({p}[s] @ (P[s] @ {g}) == {g}[s] for s in S)",
        f"bias of {p}": f"Follow({p}, {h}) == {g} + {h}",
    }


POLICY = MODEL | _evaluation("pi", "g", "h")
OPTIMAL = POLICY | {
    "sense": "sense == 1 or sense == -1",
    "no better gain": "all(sense*(P[s, a] @ g - g[s]) <= 0 for s in S for a in A)",
    "no better bias": "all(sense*(Q(h)[s, a] - g[s] - h[s]) <= 0 for s in S for a in A)",
}
NEAR = {"v": "v in Real(S)", "near": "abs(v - t*g - h) <= e"}
START = {"start": "start in S", "value": "value == g[start]"}


@lemma(
    "average.limit",
    "tends([x[k + 1]/(k + 1) for k in Nat], a)",
    {"near": "all(abs(x[k] - k*a) <= M for k in Nat)"},
    minor=True,
)
def a_bounded_error_averages_out(proof: Proof) -> Using:
    """After M/eps steps, the error for each step is below eps."""
    with proof.fix("eps in Real"), proof.suppose("eps > 0") as positive:
        late = proof.obtain("n in Nat", "n > M/eps", proof.archimedes("M/eps"))
        with proof.fix("k in Nat"), proof.suppose("k >= n") as later:
            near = proof.apply("near", {"k": "k + 1"}, [])
            small = proof.have("M < eps*(k + 1)", [late, later, positive])
            close = proof.have("abs(x[k + 1]/(k + 1) - a) < eps", [near, small])
        tail = "any(all(abs(x[k + 1]/(k + 1) - a) < eps for k in Nat if k >= m) for m in Nat)"
        return proof.witness(tail, {"m": "n"}, close)


def _choices_stay_near(proof: Proof) -> Step:
    return proof.have(
        "all(abs(Q(v)[s, a] - t*(P[s, a] @ g) - Q(h)[s, a]) <= e for s in S for a in A)", ["P", "near"]
    )


@lemma("average.follow", "abs(Follow(pi, v) - (t + 1)*g - h) <= e", POLICY | NEAR, BACKUPS, minor=True)
def a_step_of_the_policy_adds_the_gain(proof: Proof) -> Using:
    """A mean of errors is no larger than they are."""
    each = _choices_stay_near(proof)
    mean = "all(abs(Follow(pi, v)[s] - t*(pi[s] @ (P[s] @ g)) - Follow(pi, h)[s]) <= e for s in S)"
    mixed = proof.have(mean, [each, "pi"], unfold="Follow")
    return proof.have(
        "abs(Follow(pi, v) - (t + 1)*g - h) <= e", [mixed, "gain of pi", "bias of pi"], unfold=[]
    )


@lemma(
    "average.best", "abs(Best(v) - (t + 1)*g - h) <= e", OPTIMAL | NEAR | {"t": "t >= 0"}, BACKUPS, minor=True
)
def a_best_step_adds_the_gain(proof: Proof) -> Using:
    """No action adds more, and the policy adds that much."""
    each = _choices_stay_near(proof)
    followed = proof.apply(a_step_of_the_policy_adds_the_gain, {"v": "v", "t": "t"}, [*POLICY, "near"])
    cases = []
    for sense, best, worse in ((1, "max", "<="), (-1, "min", ">=")):
        with proof.suppose(f"sense == {sense}") as case, proof.fix("s in S"):
            limit = f"(t + 1)*g[s] + h[s] + ({sense})*e"
            with proof.fix("a in A"):
                here = [
                    proof.apply(x, {"s": "s", "a": "a"}, [])
                    for x in ("no better gain", "no better bias", each)
                ]
                gain = proof.have(f"P[s, a] @ g {worse} g[s]", [case, here[0]], unfold=[])
                bias = proof.have(f"Q(h)[s, a] {worse} g[s] + h[s]", [case, here[1]], unfold=[])
                none = proof.have(f"Q(v)[s, a] {worse} {limit}", [gain, bias, here[2], "t"], unfold=[])
            outer = proof.have(f"{best}(Q(v)[s]) {worse} {limit}", none, unfold=[])
            inner = proof.have(f"Follow(pi, v)[s] {worse} {best}(Q(v)[s])", "pi", unfold="Follow")
            named = proof.have(f"Best(v)[s] == {best}(Q(v)[s])", case, unfold="Best")
            goal = "abs(Best(v)[s] - (t + 1)*g[s] - h[s]) <= e"
            cases.append(proof.have(goal, [outer, inner, named, followed], unfold=[]))
    return proof.have("abs(Best(v) - (t + 1)*g - h) <= e", [*cases, "sense"], unfold=[])


def _by_induction(proof: Proof, backup: str, step: str, given: list[str]) -> Step:
    """The total of k steps stays within the norm of h from `k*g + h`."""
    near = "abs(V[{0}] - ({0})*g - h) <= norm(h, inf)"
    with proof.fix("V in Real(Nat, S)"), proof.suppose(_totals(backup)) as totals:
        first = proof.have(near.format(0), totals, unfold="norm")
        with proof.fix("k in Nat"):
            count, named = proof.have("k >= 0", []), proof.have(f"V[k + 1] == {backup}", totals, unfold=[])
            with proof.suppose(near.format("k")) as known:
                where = {"v": "V[k]", "t": "k", "e": "norm(h, inf)"}
                moved = proof.apply(step, where, [count, known, *given])
                onward = proof.have(near.format("k + 1"), [moved, named], unfold=[])
        always = proof.induct(f"all({near.format('k')} for k in Nat)", [first, onward])
        with proof.fix("s in S"):
            where = {"x": "V[:, s]", "a": "g[s]", "M": "norm(h, inf) + abs(h[s])"}
            return proof.apply(a_bounded_error_averages_out, where, always)


@lemma("average.gain", "Gain(pi, g)", POLICY, GAINS, minor=True)
def the_evaluation_equations_give_the_gain(proof: Proof) -> Using:
    """The policy's expected total grows by g for each step, up to a bounded error."""
    return _by_induction(proof, "Follow(pi, V[k])", "average.follow", list(POLICY))


@lemma("average.best-gain", "BestGain(g)", OPTIMAL, GAINS, minor=True)
def the_optimality_equations_give_the_best_gain(proof: Proof) -> Using:
    """So does the best expected total, which backward induction gives for each number of steps."""
    return _by_induction(proof, "Best(V[k])", "average.best", list(OPTIMAL))


def _gain(proof: Proof) -> list[Step]:
    return [proof.apply(the_evaluation_equations_give_the_gain, {"pi": "pi"}, POLICY)]


def _best_gain(proof: Proof) -> list[Step]:
    return [proof.apply(the_optimality_equations_give_the_best_gain, {"pi": "pi"}, OPTIMAL)]


def _both_gains(proof: Proof) -> list[Step]:
    where = {"pi": "mu", "g": "f", "h": "w"}
    return [*_best_gain(proof), proof.apply(the_evaluation_equations_give_the_gain, where, [*MODEL, *RIVAL])]


@lemma("average.evaluation", "Gain(pi, g) and value == g[start]", POLICY | START, GAINS, minor=True)
def the_gain_from_the_start(proof: Proof) -> Using:
    return [*_gain(proof), "value"]


@lemma(
    "average.optimum", "BestGain(g) and Gain(pi, g) and value == g[start]", OPTIMAL | START, GAINS, minor=True
)
def the_policy_attains_the_best_gain(proof: Proof) -> Using:
    return [*_best_gain(proof), *_gain(proof), "value"]


CLAIM, RIVAL = {"claim": "claimed, tol in Real(S)"}, _evaluation("mu", "f", "w")
judgment("average.values", "BestGain(g)", "abs(claimed - g) <= tol", OPTIMAL | CLAIM, GAINS, _best_gain)
judgment("average.policy-values", "Gain(pi, g)", "abs(claimed - g) <= tol", POLICY | CLAIM, GAINS, _gain)
judgment(
    "average.policy",
    "BestGain(g) and Gain(mu, f)",
    "abs(f - g) <= tol",
    OPTIMAL | RIVAL | {"tol": "tol in Real(S)"},
    GAINS,
    _both_gains,
)
