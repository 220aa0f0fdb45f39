"""When the expected update of TD converges from every start: by a Lyapunov function, or on policy."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.library.approximation import CHAIN, WEIGHTED
from verify.symbolic.script import Proof, prove
from verify.symbolic.steps import Step, Using

MATRIX, VECTOR = "(X.T*d) @ (X - g*(P @ X))", "X.T @ (d*r)"
SYSTEM = (
    CHAIN | WEIGHTED | {"A": f"A in Real(I, I) and A == {MATRIX}", "b": f"b in Real(I) and b == {VECTOR}"}
)
FOLLOWS = {"Follows(w, alpha)": "all(w[k + 1] == w[k] + alpha*(b - A @ w[k]) for k in Nat)"}
_RUN = "0 < alpha <= step and Follows(w, alpha)"
STABLE = f"all(converges(w) for w in Real(Nat, I) for alpha in Real if {_RUN})"


@lemma("td.stretch", "sum((E @ u)**2) <= sum(E**2)*(u @ u)", "E in Real(J, I) and u in Real(I)", minor=True)
def the_frobenius_norm_bounds_the_stretch(proof: Proof) -> Using:
    with proof.fix("j in J"):
        return proof.apply("cauchy-schwarz", {"x": "E[j]", "y": "u"}, [])


@lemma(
    "td.form",
    "abs(u @ E @ u) <= c*(u @ u)",
    {"arrays": "E in Real(I, I) and u in Real(I)", "small": "c >= 0 and sum(E**2) <= c**2"},
    minor=True,
)
def the_form_is_small(proof: Proof) -> Using:
    squares = prove("q**2 <= (c*n)**2", ["n >= 0", "q**2 <= n*m", "m <= f*n", "f <= c**2"])
    root = prove("abs(q) <= z", ["z >= 0", "q**2 <= z**2"])
    inner = proof.apply("cauchy-schwarz", {"x": "u", "y": "E @ u"}, [])
    stretch = proof.apply(the_frobenius_norm_bounds_the_stretch, {"E": "E", "u": "u"}, [])
    where = {"q": "u @ E @ u", "n": "u @ u", "m": "sum((E @ u)**2)", "f": "sum(E**2)"}
    squared = proof.apply(squares, where, [inner, stretch, "small"])
    return proof.apply(root, {"q": "u @ E @ u", "z": "c*(u @ u)"}, [squared, "small"])


@lemma(
    "td.short-moves",
    "converges(x)",
    {"x": "x in Real(Nat)", "ratio": "0 <= g < 1 and c >= 0"}
    | {"moves": "all(abs(x[k + 1] - x[k]) <= c*(1 - g)*g**k for k in Nat)"},
    minor=True,
)
def moves_that_shrink_geometrically_converge(proof: Proof) -> Using:
    """Less all the moves that may remain, the sequence rises. Plus them, it falls."""
    signs = proof.have("all(c*g**k >= 0 for k in Nat)", "ratio")
    falls = proof.induct("all(x[k] + c*g**k <= x[0] + c for k in Nat)", "moves")
    where = {"x[k]": "x[k] - c*g**k", "M": "x[0] + c"}
    lower = proof.apply("limit.monotone", where, [signs, falls, "moves"])
    tends = proof.obtain("a in Real", "tends([x[k] - c*g**k for k in Nat], a)", lower)
    null = proof.apply("limit.powers", {"g": "g"}, "ratio")
    rest = proof.apply("limit.multiple", {"x[k]": "g**k", "a": 0, "c": "c"}, null)
    where = {"x[k]": "x[k] - c*g**k", "a": "a", "y[k]": "c*g**k", "b": "c*0"}
    return proof.witness("converges(x)", {"L": "a"}, proof.apply("limit.sum", where, [tends, rest]))


@lemma(
    "td.lyapunov",
    "converges(w)",
    {
        "arrays": "w in Real(Nat, I) and u in Real(Nat, I) and V in Real(Nat)",
        "signs": "alpha > 0 and e > 0 and c >= 0",
        "moves": "all(w[k + 1] == w[k] + alpha*u[k] for k in Nat)",
        "positive": "V >= 0",
        "below": "all(V[k] <= c*(u[k] @ u[k]) for k in Nat)",
        "falls": "all(V[k + 1] + e*(u[k] @ u[k]) <= V[k] for k in Nat)",
    },
    minor=True,
)
def a_lyapunov_function_of_the_updates(proof: Proof) -> Using:
    """V loses a fixed share of itself at each step, and it bounds the update."""
    share = prove(
        "y <= (1 - h)**2*x", ["n >= 0", "x >= 0", "h > 0", "x <= c*n", "y + e*n <= x", "2*h*c <= e"]
    )
    root = prove("abs(x) <= z", ["z >= 0", "e > 0", "e*x**2 <= e*z**2"])
    rate = "0 < h < 1 and 2*h*c <= e"
    h = proof.obtain(
        "h in Real", rate, proof.witness(f"any({rate} for h in Real)", {"h": "e/(2*(c + e))"}, "signs")
    )
    ratio = proof.obtain("g in Real", "g == 1 - h and 0 <= g < 1", h)
    size = "M >= 0 and V[0] <= e*M**2"
    M = proof.witness(f"any({size} for M in Real)", {"M": "1 + V[0]/e"}, ["signs", "positive"])
    M = proof.obtain("M in Real", size, M)
    with proof.fix("k in Nat"):
        where = {"x": "V[k]", "y": "V[k + 1]", "n": "u[k] @ u[k]"}
        shrinks = proof.apply(share, where, [h, "positive", "below", "falls"])
        shrinks = proof.have("V[k + 1] <= g**2*V[k]", [shrinks, ratio])
    decay = proof.induct("all(V[k] <= e*(M*g**k)**2 for k in Nat)", [shrinks, M])
    with proof.fix("i in I"):
        with proof.fix("k in Nat"):
            entry = proof.have("u[k, i]**2 <= u[k] @ u[k]", [])
            entry = proof.have("e*u[k, i]**2 <= V[k]", [entry, "falls", "positive", "signs"])
            small = proof.apply(root, {"x": "u[k, i]", "z": "M*g**k"}, [entry, decay, M, ratio, "signs"])
            short = proof.have("abs(w[k + 1, i] - w[k, i]) <= alpha*M*g**k", [small, "moves", "signs"])
        where = {"x": "w[:, i]", "g": "g", "c": "alpha*M/(1 - g)"}
        return proof.apply(moves_that_shrink_geometrically_converge, where, [short, ratio, M, "signs"])


def updates(proof: Proof, follows: Step, alpha: str = "alpha") -> tuple[Step, Step, Step]:
    """Names the updates u of w. Gives their definition, the moves of w, and the recursion of u."""
    defined = "all(u[k] == b - A @ w[k] for k in Nat)"
    exists = proof.witness(f"any({defined} for u in Real(Nat, I))", {"u[k]": "b - A @ w[k]"}, [])
    own = proof.obtain("u in Real(Nat, I)", defined, exists)
    moves = proof.have(f"all(w[k + 1] == w[k] + {alpha}*u[k] for k in Nat)", [own, follows])
    with proof.fix("k in Nat"):
        image = proof.have(f"A @ w[k + 1] == A @ w[k] + {alpha}*(A @ u[k])", moves)
        onward = proof.have(f"u[k + 1] == u[k] - {alpha}*(A @ u[k])", [own, image])
    return own, moves, onward


def similar(B: str) -> dict[str, str]:
    """C is B in other units z, which spares digits where a change grows along a chain of features."""
    return {
        "z": "z in Real(I) and z >= 1",
        "C": f"C in Real(I, I) and all(C[i, j]*z[j] == z[i]*{B}[i, j] for i in I for j in I)",
    }


def in_units(proof: Proof, onward: Step, alpha: str, B: str) -> tuple[Step, Step]:
    """Names the updates v in those units. Gives their definition and their recursion."""
    defined = "all(v[k] == z*u[k] for k in Nat)"
    exists = proof.witness(f"any({defined} for v in Real(Nat, I))", {"v[k]": "z*u[k]"}, [])
    own = proof.obtain("v in Real(Nat, I)", defined, exists)
    with proof.fix("k in Nat"):
        image = proof.have("C @ v[k] == C @ (z*u[k])", own)
        same = proof.have(f"C @ (z*u[k]) == z*({B} @ u[k])", "C")
        moved = proof.have(f"z*u[k + 1] == z*u[k] - {alpha}*z*({B} @ u[k])", onward)
        return own, proof.have(f"v[k + 1] == v[k] - {alpha}*(C @ v[k])", [own, image, same, moved])


@lemma(
    "td.stable",
    STABLE,
    SYSTEM
    | {"Y": "Y in Real(I, I) and Y @ A == 0 and Y @ b == 0"}
    | similar("B")
    | {
        "T": "T in Real(I, I)",
        "signs": "step > 0 and c > 0",
        "descends": "sum((T.T @ U + U.T @ T - step*(U.T @ U) - 2*c*eye(I))**2) <= c**2",
    },
    FOLLOWS | {"B": "A + Y", "U": "T @ C"},
    minor=True,
)
def a_step_that_shortens_the_update(proof: Proof) -> Using:
    """The Lyapunov function is the squared length of T @ (z*u). Y sends each update u to 0, so B may stand
    in for A, which may be singular."""
    proof.let("E", "T.T @ U + U.T @ T - step*(U.T @ U) - 2*c*eye(I)")
    shorter = prove(
        "V - 2*alpha*p + alpha**2*m + alpha*c*x <= V",
        ["0 < alpha <= step", "c > 0", "m >= 0", "x <= n", "abs(2*p - step*m - 2*c*n) <= c*n"],
    )
    with proof.fix("w in Real(Nat, I), alpha in Real"), proof.suppose(_RUN) as follows:
        short = proof.have("0 < alpha <= step", follows, unfold=[])
        own, moves, onward = updates(proof, follows)
        with proof.fix("k in Nat"):
            unseen = proof.have("Y @ u[k] == 0", [own, proof.have("(Y @ A) @ w[k] == 0", "Y"), "Y"])
            onward = proof.have("u[k + 1] == u[k] - alpha*(B @ u[k])", [onward, unseen])
        own, onward = in_units(proof, onward, "alpha", "B")
        with proof.fix("k in Nat"):
            moved = proof.have("T @ v[k + 1] == T @ v[k] - alpha*(U @ v[k])", onward, unfold="U")
            moved = proof.have("(T @ v[k + 1])**2 == (T @ v[k] - alpha*(U @ v[k]))**2", moved, unfold=[])
            form = proof.apply(the_form_is_small, {"E": "E", "u": "v[k]"}, ["descends", "signs"])
            longer = proof.have("v[k]**2 == z**2*u[k]**2", own)
            longer = proof.have("u[k]**2 <= v[k]**2", [longer, proof.have("z**2 >= 1", "z")])
            where = {"V": "sum((T @ v[k])**2)", "p": "(T @ v[k]) @ (U @ v[k])", "m": "sum((U @ v[k])**2)"}
            where |= {"n": "v[k] @ v[k]", "x": "u[k] @ u[k]"}
            falls = proof.apply(shorter, where, [form, short, longer, "signs"])
            claim = "sum((T @ v[k + 1])**2) + alpha*c*(u[k] @ u[k]) <= sum((T @ v[k])**2)"
            falls = proof.have(claim, [falls, moved], unfold=[])
            same = proof.have(
                "(T @ v[k])**2 == ((T*z) @ u[k])**2", proof.have("T @ v[k] == (T*z) @ u[k]", own)
            )
            below = proof.apply(the_frobenius_norm_bounds_the_stretch, {"E": "T*z", "u": "u[k]"}, [])
            below = proof.have("sum((T @ v[k])**2) <= sum((T*z)**2)*(u[k] @ u[k])", [below, same])
        where = {"w": "w", "u": "u", "V[k]": "sum((T @ v[k])**2)", "e": "alpha*c", "c": "sum((T*z)**2)"}
        return proof.apply(a_lyapunov_function_of_the_updates, where, [moves, falls, below, short, "signs"])


FACTORS = "any(G @ B == C for G in Real(I, I))"


@lemma(
    "td.fredholm",
    FACTORS,
    {
        "arrays": "B in Real(I, S) and C in Real(I, S)",
        "null": "all(C @ e == 0 for e in Real(S) if B @ e == 0)",
    },
    minor=True,
)
def a_larger_null_space_makes_a_multiple(proof: Proof) -> Using:
    """By Farkas' lemma. B @ e is 0 if no entry is below 0 and their total is not above."""
    proof.let("U", 'I + {"total"}')
    proof.let("H[u in U, s in S]", "B[u, s] if u in I else -sum(B[:, s])")
    with proof.fix("i in I"):
        with proof.fix("e in Real(S)"), proof.suppose("H @ e >= 0") as signs:
            null = proof.apply("null", {"e": "e"}, proof.have("B @ e == 0", signs))
            follows = proof.have("C[i] @ e >= 0", null)
        combined = proof.apply("lp.farkas", {"K": "U", "J": "S", "A": "H", "c": "C[i]"}, follows)
        found = proof.obtain("y in Real(U)", "y >= 0 and y @ H == C[i]", combined)
    return proof.witness(FACTORS, {"G[i, j]": 'y[i, j] - y[i, "total"]'}, found)


AVERAGING = CHAIN | {
    "d": "d in Simplex(S)",
    "rows": "P >= 0 and sum(P, axis=1) <= 1",
    "inflow": "g**2*(d @ P) <= d",
}


@lemma(
    "td.jensen",
    "d @ (y - g*(P @ y))**2 <= 2*(d @ (y*(y - g*(P @ y))))",
    AVERAGING | {"y": "y in Real(S)"},
    minor=True,
)
def the_discounted_step_stretches_nothing(proof: Proof) -> Using:
    with proof.fix("s in S"):
        mean = proof.apply("cauchy-schwarz.weighted", {"w": "P[s]", "x": 1, "y": "y"}, "rows")
        spread = proof.have("P[s] @ y**2 >= 0", "rows")
        jensen = proof.have("(P[s] @ y)**2 <= P[s] @ y**2", [mean, spread, "rows"])
        weighed = proof.have("g**2*d[s]*(P[s] @ y)**2 <= g**2*d[s]*(P[s] @ y**2)", [jensen, "d"])
    arriving = proof.have("g**2*(d @ P)*y**2 <= d*y**2", "inflow")
    return [proof.have("g**2*(d @ (P @ y)**2) <= d @ y**2", [weighed, arriving])]


ON_POLICY = AVERAGING | {"discount": "g >= 0", "t": "t in Real(S) and t > 0", "ends": "g*(P @ t) < t"}


@lemma(
    "td.harmonic",
    "d*y == 0",
    ON_POLICY | {"y": "y in Real(S)", "still": "d @ (y - g*(P @ y))**2 <= 0"},
    minor=True,
)
def values_with_no_error_vanish_where_there_is_weight(proof: Proof) -> Using:
    """The states with weight lead only to each other, so there y solves an unpaid Bellman equation."""
    mask = "all((d[s] > 0 and m[s] == 1) or (d[s] == 0 and m[s] == 0) for s in S)"
    exists = proof.witness(f"any({mask} for m in Real(S))", {"m[s]": "1 if d[s] > 0 else 0"}, "d")
    m = proof.obtain("m in Real(S)", mask, exists)
    square = prove("g*p == 0", ["d > 0", "p >= 0", "g >= 0", "g**2*d*p <= 0"])
    zero = prove("m*x == 0", ["(d > 0 and m == 1) or (d == 0 and m == 0)", "d*x**2 <= 0"])
    each = proof.have("d*(y - g*(P @ y))**2 <= 0", ["still", "d"])
    with proof.fix("s in S"):
        with proof.fix("z in S"):
            flow = proof.have("d[s]*P[s, z] <= d @ P[:, z]", ["d", "rows"])
            flow = proof.have("g**2*d[s]*P[s, z] <= d[z]", [flow, "inflow"])
            with proof.suppose("m[s] == 1 and m[z] == 0") as leaves:
                weights = proof.have("d[s] > 0 and d[z] == 0", [leaves, m])
                never = proof.apply(
                    square, {"d": "d[s]", "p": "P[s, z]"}, [weights, flow, "rows", "discount"]
                )
            stays = proof.have("g*m[s]*P[s, z]*(1 - m[z]) == 0", [never, m])
        error = proof.apply(zero, {"d": "d[s]", "m": "m[s]", "x": "y[s] - g*(P[s] @ y)"}, [m, each])
        fixed = proof.have("m[s]*y[s] == g*m[s]*(P[s] @ (m*y))", [error, stays])
        share = proof.have("0 <= m[s] <= 1", m)
        entries = proof.have("abs(g*m[s]*P[s])*t <= g*P[s]*t", [share, "rows", "discount", "t"])
        shrinks = proof.have("abs(g*m[s]*P[s]) @ t < t[s]", [entries, "ends"])
    where = {"G[s, z]": "g*m[s]*P[s, z]", "h": "m*y", "t": "t"}
    return [proof.apply("approximation.vanishes", where, [fixed, shrinks, "t"]), m]


BRIEF = {"X": "X in Real(S, I)", "size": "size > 0 and d @ sum(X**2, axis=1) <= size"}
DEFINED = {"A": MATRIX, "b": VECTOR}


@lemma(
    "td.cocoercive",
    "sum((A @ v)**2) <= 2*size*(v @ A @ v) and implies(A @ v == 0, d*(X @ v) == 0)",
    ON_POLICY | BRIEF | {"v": "v in Real(I)"},
    DEFINED,
    minor=True,
)
def an_update_is_short_beside_what_it_gains(proof: Proof) -> Using:
    """Both are compared with the mean square of the TD error e."""
    y = proof.obtain("y in Real(S)", "y == X @ v", [])
    e = proof.obtain("e in Real(S)", "e == y - g*(P @ y)", [])
    error = proof.have("e == X @ v - g*(P @ (X @ v))", [e, y, proof.have("P @ y == P @ (X @ v)", y)])
    image = proof.have("A @ v == X.T @ (d*e)", error, unfold="A")
    gain = proof.have("v @ A @ v == (X @ v) @ (d*e)", image, unfold=[])
    gain = proof.have("v @ A @ v == d @ (y*e)", [gain, y], unfold=[])
    squares = proof.have("e**2 == (y - g*(P @ y))**2", e)
    squares = proof.have("d @ e**2 == d @ (y - g*(P @ y))**2", squares)
    products = proof.have("d @ (y*e) == d @ (y*(y - g*(P @ y)))", e)
    jensen = proof.apply(the_discounted_step_stretches_nothing, {"y": "y"}, AVERAGING)
    gains = proof.have("0 <= d @ e**2 <= 2*(v @ A @ v)", [jensen, squares, products, gain, "d"], unfold=[])
    with proof.fix("i in I"):
        entry = proof.apply("cauchy-schwarz.weighted", {"w": "d", "x": "X[:, i]", "y": "e"}, "d")
        same = proof.have("(A[i] @ v)**2 == (X[:, i] @ (d*e))**2", image, unfold=[])
    length = proof.have("sum((A @ v)**2) <= (d @ sum(X**2, axis=1))*(d @ e**2)", [entry, same], unfold=[])
    scalar = prove("m <= 2*size*q", ["size > 0", "0 <= x <= 2*q", "m <= L*x", "L <= size"])
    where = {"m": "sum((A @ v)**2)", "q": "v @ A @ v", "x": "d @ e**2", "L": "d @ sum(X**2, axis=1)"}
    short = proof.apply(scalar, where, [length, gains, "size"])
    with proof.suppose("A @ v == 0") as null:
        none = proof.have("v @ A @ v == 0", null, unfold=[])
        still = proof.have("d @ (y - g*(P @ y))**2 <= 0", [none, gains, squares], unfold=[])
        zero = proof.apply(values_with_no_error_vanish_where_there_is_weight, {"y": "y"}, [still, *ON_POLICY])
        return [short, proof.have("d*(X @ v) == 0", [zero, y], unfold=[])]


@lemma(
    "td.stable.on-policy",
    STABLE,
    ON_POLICY | BRIEF | {"step": "step > 0 and step*size < 1"},
    DEFINED | FOLLOWS,
    minor=True,
)
def short_steps_converge_on_policy(proof: Proof) -> Using:
    """The Lyapunov function is the squared length of the update u. It falls by a multiple of that of A @ u,
    and u is a multiple G of A @ u, since A sends no other update than 0 to 0."""
    proof.let("Z", "X.T*d")
    known: Using = [*ON_POLICY, *BRIEF]
    with proof.fix("e in Real(S)"), proof.suppose("(A @ Z) @ e == 0") as null:
        both = proof.apply(an_update_is_short_beside_what_it_gains, {"v": "Z @ e"}, known)
        unseen = proof.have("d*(X @ (Z @ e)) == 0", [both, null], unfold=[])
        length = proof.have(
            "sum((Z @ e)**2) == 0", proof.have("e @ (d*(X @ (Z @ e))) == 0", unseen, unfold=[])
        )
        zero = proof.have("Z @ e == 0", length, unfold=[])
    factors = proof.apply(a_larger_null_space_makes_a_multiple, {"B": "A @ Z", "C": "Z"}, zero)
    G = proof.obtain("G in Real(I, I)", "G @ (A @ Z) == Z", factors)
    shorter = prove(
        "(n - 2*alpha*q + alpha**2*m) + alpha*(1 - step*size)/(size*(1 + f))*n <= n",
        ["0 < alpha <= step", "size > 0", "step*size < 1", "f >= 0", "m >= 0", "n <= f*m", "m <= 2*size*q"],
    )
    with proof.fix("w in Real(Nat, I), alpha in Real"), proof.suppose(_RUN) as follows:
        short = proof.have("0 < alpha <= step", follows, unfold=[])
        own, moves, onward = updates(proof, follows)
        with proof.fix("k in Nat"):
            e = proof.obtain("x in Real(S)", "x == r - (X - g*(P @ X)) @ w[k]", [])
            spanned = proof.have("u[k] == Z @ x", [own, proof.have("Z @ x == b - A @ w[k]", e)], unfold=[])
            image = proof.have("G @ (A @ u[k]) == G @ (A @ (Z @ x))", spanned, unfold=[])
            back = proof.have("(G @ (A @ Z)) @ x == Z @ x", G, unfold=[])
            back = proof.have("u[k] == G @ (A @ u[k])", [back, image, spanned], unfold=[])
            back = proof.have("u[k]**2 == (G @ (A @ u[k]))**2", back, unfold=[])
            stretch = proof.apply(the_frobenius_norm_bounds_the_stretch, {"E": "G", "u": "A @ u[k]"}, [])
            stretch = proof.have("u[k] @ u[k] <= sum(G**2)*sum((A @ u[k])**2)", [stretch, back], unfold=[])
            gains = proof.apply(an_update_is_short_beside_what_it_gains, {"v": "u[k]"}, known)
            where = {
                "n": "u[k] @ u[k]",
                "q": "u[k] @ A @ u[k]",
                "m": "sum((A @ u[k])**2)",
                "f": "sum(G**2)",
            }
            falls = proof.apply(shorter, where, [short, stretch, gains, "size", "step"])
            moved = proof.have("u[k + 1]**2 == (u[k] - alpha*(A @ u[k]))**2", onward, unfold=[])
            rate = "alpha*(1 - step*size)/(size*(1 + sum(G**2)))"
            falls = proof.have(
                f"u[k + 1] @ u[k + 1] + {rate}*(u[k] @ u[k]) <= u[k] @ u[k]", [falls, moved], unfold=[]
            )
        where = {"w": "w", "u": "u", "V[k]": "u[k] @ u[k]", "e": rate, "c": "1"}
        return proof.apply(a_lyapunov_function_of_the_updates, where, [moves, falls, short, "size", "step"])
