"""Definition by recursion: any map of vectors can be iterated."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step

MAP = {"T": "T in Function(Real(S), Real(S))"}
ITERATES = "any(V[0] == u and all(V[k + 1] == T(V[k]) for k in Nat) for V in Real(Nat, S))"


def _steps(V: str, n: str) -> str:
    return f"all({V}[k + 1] == T({V}[k]) for k in Nat if k < {n})"


def _follows(V: str, n: str) -> str:
    return f"{V}[0] == u and {_steps(V, n)}"


def _some_follows(n: str) -> str:
    return f"any({_follows('V', n)} for V in Real(Nat, S))"


@lemma(
    "iteration.unique",
    "all(X[k] == Y[k] for k in Nat if k <= n)",
    MAP
    | {
        "sequences": "X, Y in Real(Nat, S)",
        "start": "X[0] == Y[0]",
        "X": _steps("X", "n"),
        "Y": _steps("Y", "n"),
    },
)
def iterates_agree(proof: Proof) -> list[Step]:
    """Two sequences that follow T from one start for n steps agree that far."""
    with proof.fix("k in Nat"), proof.suppose("k < n and X[k] == Y[k]"):
        images = proof.have("T(X[k]) == T(Y[k])", using=[])
        steps = [proof.apply(name, {"k": "k"}, using=[]) for name in "XY"]
        onward = proof.have("X[k + 1] == Y[k + 1]", using=[images, *steps])
    return [proof.induct("all(X[k] == Y[k] for k in Nat if k <= n)", using=["start", onward])]


@lemma("iteration.exists", ITERATES, MAP | {"start": "u in Real(S)"})
def any_map_can_be_iterated(proof: Proof) -> list[Step]:
    """By induction, some sequence W[n] follows T for n steps. The next one agrees with it that far, so the
    diagonal follows T forever."""
    start = proof.witness(_some_follows("0"), {"V[k]": "u"}, using=[])
    with proof.fix("n in Nat"), proof.suppose(_some_follows("n")) as some:
        so_far = proof.obtain("X in Real(Nat, S)", _follows("X", "n"), using=some)
        proof.let("Y[k in Nat]", "u if k == 0 else T(X[k - 1])")
        moved = proof.have("Y[0] == u and all(Y[k + 1] == T(X[k]) for k in Nat)", using=[])
        same = proof.induct("all(Y[k] == X[k] for k in Nat if k <= n)", using=[moved, so_far])
        alike = proof.have("all(T(Y[k]) == T(X[k]) for k in Nat if k <= n)", using=same, unfold=[])
        step = proof.have(_follows("Y", "n + 1"), using=[moved, alike], unfold=[])
        longer = proof.witness(_some_follows("n + 1"), {"V": "Y"}, using=step)
    each = proof.induct(f"all({_some_follows('n')} for n in Nat)", using=[start, longer])
    with proof.fix("n in Nat"):
        prefixes = proof.obtain("W in Real(Nat, S)", _follows("W", "n"), using=each)
    first = proof.have("W[:, 0] == u", using=prefixes)
    with proof.fix("m in Nat"):
        with proof.fix("k in Nat"), proof.suppose("k < m"):
            steps = [proof.apply(prefixes, {"n": n, "k": "k"}, using=[]) for n in ("m", "m + 1")]
        agree = proof.apply(iterates_agree, {"X": "W[m + 1]", "Y": "W[m]", "n": "m"}, using=[first, *steps])
        last = proof.have("W[m + 1, m] == W[m, m]", using=agree)
        images = proof.have("T(W[m + 1, m]) == T(W[m, m])", using=last)
        step = proof.apply(prefixes, {"n": "m + 1", "k": "m"}, using=[])
        diagonal = proof.have("W[m + 1, m + 1] == T(W[m, m])", using=[images, step])
    return [proof.witness(ITERATES, {"V[k]": "W[k, k]"}, using=[diagonal, first])]
