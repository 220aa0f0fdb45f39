"""What the certificates of soft values say. `tau` is the temperature, or its negative to minimize."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step, Using

MODEL = {
    "P": "P in Simplex(S, A, S)",
    "R": "R, w in Real(S, A)",
    "weights": "w > 0",
    "discount": "0 <= g < 1",
    "temperature": "tau != 0",
}
BACKUP = {
    "Q(v)[s, a]": "R[s, a] + g*(P[s, a] @ v)",
    "Soft(v)[s]": "tau*logsumexp(Q(v)[s]/tau + log(w[s]))",
}
NEAR = MODEL | {"u": "u in Real(S)", "residual": "abs(Soft(u) - u) <= (1 - g)*error"}
EXISTS = "any(Soft(v) == v for v in Real(S))"
CONTRACTS = "all(norm(Soft(x) - Soft(y), inf) <= g*norm(x - y, inf) for x in Real(S) for y in Real(S))"


def _at_the_fixed_point(claim: str) -> str:
    return f"all({claim} for v in Real(S) if Soft(v) == v)"


@lemma("soft.contraction", CONTRACTS, MODEL, BACKUP, minor=True)
def the_soft_backup_contracts(proof: Proof) -> Using:
    """Log-sum-exp stretches no distance, and the temperature cancels."""
    with proof.fix("x, y in Real(S)"):
        proof.let("d", "g*norm(x - y, inf)")
        apart = proof.have("abs(Q(x) - Q(y)) <= d", ["P", "discount"])
        with proof.fix("s in S"):
            proof.let("X", "Q(x)[s]/tau + log(w[s])")
            proof.let("Y", "Q(y)[s]/tau + log(w[s])")
            scaled = proof.have("abs(X - Y) <= d/abs(tau)", [apart, "temperature"], unfold=["X", "Y"])
            inner = proof.apply("bound.logsumexp", {"x": "X", "y": "Y", "c": "d/abs(tau)"}, scaled)
            named = "Soft(x)[s] - Soft(y)[s] == tau*(logsumexp(X) - logsumexp(Y))"
            each = proof.have(
                "abs(Soft(x)[s] - Soft(y)[s]) <= d", [inner, proof.have(named, []), "temperature"], unfold=[]
            )
        return proof.have("norm(Soft(x) - Soft(y), inf) <= g*norm(x - y, inf)", each, unfold=["norm", "d"])


@lemma(
    "soft.residual", f"{EXISTS} and {_at_the_fixed_point('abs(u - v) <= error')}", NEAR, BACKUP, minor=True
)
def a_residual_bounds_the_soft_values(proof: Proof) -> Using:
    """By Banach's theorem."""
    contracts = proof.apply(the_soft_backup_contracts, {"tau": "tau"}, MODEL)
    exists = proof.apply("contraction.fixed-point", {"T(v)": "Soft(v)"}, [contracts, "discount"])
    small = proof.have("norm(Soft(u) - u, inf) <= (1 - g)*error", "residual", unfold="norm")
    with proof.fix("v in Real(S)"), proof.suppose("Soft(v) == v") as fixed:
        where = {"T(z)": "Soft(z)", "u": "u", "v": "v"}
        bound = proof.apply("contraction.residual", where, [contracts, "discount", fixed])
        whole = proof.have("norm(u - v, inf) <= error", [bound, small, "discount"], unfold=[])
        close = proof.have("abs(u - v) <= error", whole, unfold="norm")
    return [exists, close]


def _judgment(id: str, space: str, estimate: str, truth: str) -> None:
    """Add `id` and `id.wrong`, which hold `claimed` against a `truth` that is near `estimate`."""
    given, close = NEAR | {"claim": f"claimed, tol in {space}"}, f"abs(claimed - {truth}) <= tol"
    known = _at_the_fixed_point(f"abs({estimate} - {truth}) <= error")

    def bounds(proof: Proof) -> list[Step]:
        both = proof.apply(a_residual_bounds_the_soft_values, {"u": "u"}, NEAR)
        near = proof.have(_at_the_fixed_point("abs(u - v) <= error"), both, unfold=[])
        with proof.fix("v in Real(S)"), proof.suppose("Soft(v) == v") as fixed:
            here = proof.apply(near, {"v": "v"}, fixed)
            each = proof.have(f"abs({estimate} - {truth}) <= error", [here, "P", "discount"], unfold="Q")
        return [proof.have(EXISTS, both, unfold=[]), proof.have(known, each, unfold=[])]

    def passes(proof: Proof) -> Using:
        exists, near = bounds(proof)
        with proof.fix("v in Real(S)"), proof.suppose("Soft(v) == v") as fixed:
            return [exists, proof.have(close, [proof.apply(near, {"v": "v"}, fixed), "judged"], unfold=[])]

    def fails(proof: Proof) -> Using:
        exists, near = bounds(proof)
        with proof.suppose(_at_the_fixed_point(close)) as claim:
            fixed = proof.obtain("v in Real(S)", "Soft(v) == v", exists)
            both = [proof.apply(step, {"v": "v"}, fixed) for step in (near, claim)]
            return proof.have("False", [*both, "judged"], unfold=[])

    inside, outside = (
        f"abs(claimed - {estimate}) + error <= tol",
        f"any(abs(claimed - {estimate}) - error > tol)",
    )
    lemma(id, f"{EXISTS} and {_at_the_fixed_point(close)}", given | {"judged": inside}, BACKUP, minor=True)(
        passes
    )
    lemma(
        f"{id}.wrong", f"not {_at_the_fixed_point(close)}", given | {"judged": outside}, BACKUP, minor=True
    )(fails)


_judgment("soft.values", "Real(S)", "u", "v")
_judgment("soft.q-values", "Real(S, A)", "Q(u)", "Q(v)")
