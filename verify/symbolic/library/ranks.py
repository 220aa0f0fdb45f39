"""What a certificate of `verify.features.rank` says: the size of a basis, and how many rows differ."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.library.approximation import FEATURES
from verify.symbolic.script import Proof, prove
from verify.symbolic.steps import Step, Using


def _basis(X: str, S: str, I: str) -> tuple[str, dict[str, str]]:
    """That the columns in `basis` are independent and span the others, and the evidence for it."""
    within = f"all(u[i] == 0 for i in {I} if i not in basis)"
    independent = f"all(u == 0 for u in Real({I}) if {within} and {X} @ u == 0)"
    spanning = (
        f"all(any({within} and {X} @ u == {X}[:, k] for u in Real({I})) for k in {I} if k not in basis)"
    )
    return f"{independent} and {spanning}", {
        "basis": f"basis in Subset({I}) and M in Real({I}, {S}) and W in Real({I}, {I})",
        "inverts": f"all(sum(abs(delta(i, j) - M[i] @ {X}[:, j]) for j in basis) < 1 for i in basis)",
        "within": f"all(W[i] == 0 for i in {I} if i not in basis)",
        "gives": f"all({X} @ W[:, k] == {X}[:, k] for k in {I} if k not in basis)",
    }


BASIS, OF_BASIS = _basis("X", "S", "I")


WITHIN = "all(u[i] == 0 for i in I if i not in basis)"


@lemma(
    "approximation.vanishes.within",
    "u == 0",
    {
        "arrays": "basis in Subset(I) and D in Real(I, I) and u in Real(I)",
        "within": WITHIN,
        "shrinks": "all(sum(abs(D[i, j]) for j in basis) < 1 for i in basis)",
        "fixed": "u == D @ u",
    },
    minor=True,
)
def a_block_that_shrinks_fixes_only_zero(proof: Proof) -> Using:
    """The largest entry would be smaller than itself."""
    top = proof.have("abs(u) <= abs(u[m])", proof.obtain("m in I", "abs(u[m]) == max(abs(u))", []))
    with proof.suppose("m in basis") as inside:
        with proof.fix("j in I"):
            size = proof.have("abs(D[m, j]*u[j]) <= abs(u[m])*abs(D[m, j])", top)
            zero = proof.have("j in basis or abs(D[m, j]*u[j]) == 0", "within")
            each = proof.have(
                "abs(D[m, j]*u[j]) <= (abs(u[m])*abs(D[m, j]) if j in basis else 0)", [size, zero]
            )
        summed = proof.have(
            "abs(u[m]) <= abs(u[m])*sum(abs(D[m, j]) for j in basis)", [each, inside, "fixed"]
        )
        none = proof.have("abs(u[m]) <= 0", [summed, inside, "shrinks"])
    return [proof.have("abs(u[m]) <= 0", [none, "within"]), top]


@lemma("approximation.basis", BASIS, FEATURES | OF_BASIS, minor=True)
def a_rough_inverse_shows_a_basis(proof: Proof) -> Using:
    """A null vector of those columns is fixed by the inverse's error, which is small."""
    with proof.fix("u in Real(I)"), proof.suppose(WITHIN) as on, proof.suppose("X @ u == 0") as null:
        fixed = proof.have("M @ (X @ u) == 0", null)
        independent = proof.apply(
            a_block_that_shrinks_fixes_only_zero, {"D": "eye(I) - M @ X", "u": "u"}, ["inverts", on, fixed]
        )
    with proof.fix("k in I"), proof.suppose("k not in basis") as other:
        spanned = f"any({WITHIN} and X @ u == X[:, k] for u in Real(I))"
        return [independent, proof.witness(spanned, {"u": "W[:, k]"}, [other, "within", "gives"])]


def _chain(key: str) -> dict[str, str]:
    """Going `down` from any member of C lowers the key, until `first`. No two members go down to the same."""
    here, below, lowest = (key.format(c) for c in ("c", "down[c]", "first"))
    return {
        "chain": "first in C and down in Map(C, C) and up in Map(C, C)",
        "linked": "all(up[down[c]] == c for c in C)",
        "sorted": f"all({lowest} <= {below} < {here} for c in C if c != first)",
    }


@lemma(
    "approximation.sorted",
    "all(c == d for c in C for d in C if key[c] == key[d])",
    {"key": "key in Real(C)"} | _chain("key[{}]"),
    minor=True,
)
def sorted_keys_are_distinct(proof: Proof) -> Using:
    """Take the lowest c that falls within the step down from another d. One further down does so too."""
    proof.let("Within(c, d)", "c != d and key[c] <= key[d] and (d == first or key[down[d]] < key[c])")
    proof.let("Crowded(c)", "any(Within(c, d) for d in C)")
    with proof.suppose("any(Crowded(c) for c in C)") as some:
        lowest = "Crowded(m) and all(key[m] <= key[c] for c in C if Crowded(c))"
        least = proof.obtain("m in C", lowest, proof.have(f"any({lowest} for m in C)", some, unfold=[]))
        within = proof.obtain("n in C", "Within(m, n)", least)
        with proof.fix("c in C, d in C"), proof.suppose("Within(c, d)") as pair:
            crowded = proof.have("Crowded(c)", pair, unfold="Crowded")
            above = proof.have("key[m] <= key[c]", [crowded, least], unfold=[])
        steps = [proof.obtain(f"{c} in C", f"{c} == down[{d}]", []) for c, d in ("pm", "qn")]
        order = [_order(proof, c) for c in "mnq"]
        with proof.suppose("n == first") as first:
            tie = proof.have("key[n] == key[first]", first)
            other = proof.have("m != first", [proof.have("m != n", within), first])
            late = proof.have("False", [other, proof.have("key[m] <= key[n]", within), tie, order[0]])
        late = proof.have("n != first and key[q] < key[m]", [late, within, steps[1]])
        with proof.suppose("m == first") as first:
            lower = proof.have("False", [late, first, order[1], steps[1]])
        lower = proof.have("key[p] < key[m]", [lower, order[0], steps[0]])
        alike = prove("f[a] == f[b]", ["f in Real(C)", "a, b in C", "a == b"])
        with proof.suppose("p == q") as same:
            # Equal elements are swapped one at a time, within a number.
            swaps = [
                ("up[c]", "p", "q"),
                ("up[c]", "p", "down[m]"),
                ("up[c]", "q", "down[n]"),
                ("c", "up[down[n]]", "n"),
            ]
            linked = [proof.apply("linked", {"c": c}, []) for c in "mn"]
            swapped = [
                proof.apply(alike, {"f[c]": f"delta({x}, m)", "a": a, "b": b}, [same, *steps, linked[1]])
                for x, a, b in swaps
            ]
            apart = proof.have("False", [*swapped, linked[0], within])
        none = []
        for c, d in ("pn", "qm", "pq"):
            with proof.suppose(f"Within({c}, {d})") as pair:
                higher = proof.apply(above, {"c": c, "d": d}, pair)
                none.append(proof.have("False", [higher, late, lower], unfold=[]))
        ties = [
            proof.have("key[p] <= key[q]", [none[0], within, lower, steps[1]]),
            proof.have("key[q] <= key[p]", [none[1], late, steps[0]]),
        ]
        below = proof.have("q == first or key[down[q]] < key[p]", [ties[1], order[2]])
        never = proof.have("False", [none[2], proof.have("Within(p, q)", [apart, ties[0], below])], unfold=[])
    with proof.fix("c in C, d in C", constant=True), proof.suppose("key[c] == key[d]") as tie:
        outside = proof.have("not Within(c, d)", never, unfold="Crowded")
        below = proof.have("d == first or key[down[d]] < key[c]", [tie, _order(proof, "d")])
        with proof.suppose("c != d") as apart:
            return proof.have("False", [outside, proof.have("Within(c, d)", [apart, tie, below])], unfold=[])


def _order(proof: Proof, c: str) -> Step:
    return proof.have(f"implies({c} != first, key[first] <= key[down[{c}]] < key[{c}])", "sorted")


DISTINCT = "all(c == d for c in C for d in C if X[member[c]] == X[member[d]])"
LISTED = "all(X[s] == X[member[group[s]]] for s in S)"
OF_ROWS = {"groups": "group in Map(S, C) and member in Map(C, S) and z in Real(I)"}
OF_ROWS |= _chain("X[member[{}]] @ z")


@lemma("approximation.distinct", DISTINCT, FEATURES | OF_ROWS, minor=True)
def rows_that_are_sorted_along_a_vector_differ(proof: Proof) -> Using:
    distinct = proof.apply(sorted_keys_are_distinct, {"key[c]": "X[member[c]] @ z"}, ["linked", "sorted"])
    with proof.fix("c in C, d in C"), proof.suppose("X[member[c]] == X[member[d]]") as same:
        return proof.have("c == d", [proof.have("X[member[c]] @ z == X[member[d]] @ z", same), distinct])


def _rank(id: str, X: str, S: str, I: str) -> None:
    basis, evidence = _basis(X, S, I)
    facts = {"rank": "rank == len(basis)", "count": "distinct_rows == len(C)", "listed": LISTED}

    def steps(proof: Proof) -> Using:
        spans = proof.apply(a_rough_inverse_shows_a_basis, {"X": X, "M": "M", "W": "W"}, evidence)
        return [spans, proof.apply(rows_that_are_sorted_along_a_vector_differ, {"X": "X"}, OF_ROWS), *facts]

    goal = " and ".join([facts["rank"], basis, facts["count"], DISTINCT, LISTED])
    lemma(id, goal, FEATURES | evidence | OF_ROWS | facts, minor=True)(steps)


_rank("approximation.rank.columns", "X", "S", "I")
_rank("approximation.rank.rows", "X.T", "I", "S")
