"""When the expected update of TD diverges from a start: at a given step, or at every step."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.library.stability import FOLLOWS, SYSTEM, in_units, similar, the_form_is_small, updates
from verify.symbolic.script import Proof, prove
from verify.symbolic.steps import Step, Using

START = SYSTEM | {"start": "start in Real(I)"}
FIRST = FOLLOWS | {"first": "b - A @ start"}
_SETTLES = "Follows(w, step) and w[0] == start and converges(w)"
_STAYS = "alpha > 0 and Follows(w, alpha) and w[0] == start and abs(w) <= bound"
SETTLES = f"any({_SETTLES} for w in Real(Nat, I))"
STAYS = f"any({_STAYS} for alpha in Real for w in Real(Nat, I) for bound in Real)"
# Y sends each update from the start to 0, so B may stand in for A.
RESTRICTED = {"Y": "Y in Real(I, I) and Y @ first == 0 and Y @ B == 0"}
ON_UPDATES = FIRST | {"B": "A + Y"}


@lemma(
    "td.box",
    "u @ Q @ u <= m**2*sum(abs(Q))",
    {"arrays": "Q in Real(I, I) and u in Real(I)", "box": "abs(u) <= m"},
    minor=True,
)
def a_form_is_bounded_on_a_box(proof: Proof) -> Using:
    product = prove("x*y <= m**2 and -x*y <= m**2", ["abs(x) <= m", "abs(y) <= m"])
    scaled = prove("q*p <= n*abs(q)", ["p <= n", "-p <= n"])
    with proof.fix("i in I, j in I"):
        small = proof.apply(product, {"x": "u[i]", "y": "u[j]"}, "box")
        return proof.apply(scaled, {"q": "Q[i, j]", "p": "u[i]*u[j]", "n": "m**2"}, small)


@lemma(
    "td.climbs",
    "not x <= m",
    {"x": "x in Real(Nat)", "e": "e > 0", "climbs": "all(x[k + 1] >= x[k] + e for k in Nat)"},
    minor=True,
)
def a_steady_climb_passes_any_bound(proof: Proof) -> Using:
    height = proof.induct("all(x[k] >= x[0] + k*e for k in Nat)", "climbs")
    late = proof.obtain("n in Nat", "n > (m - x[0])/e", proof.archimedes("(m - x[0])/e"))
    return proof.have("x[n] > m", [proof.have("n*e > m - x[0]", [late, "e"]), height])


@lemma(
    "td.slows",
    "any(abs(w[k + 1] - w[k]) <= eps for k in Nat)",
    {"w": "w in Real(Nat, I)", "eps": "eps > 0", "converges": "converges(w)"},
    minor=True,
)
def a_sequence_that_converges_slows_down(proof: Proof) -> Using:
    """Wait for the slowest entry."""
    with proof.fix("i in I"):
        tends = proof.obtain("a in Real", "tends(w[:, i], a)", "converges")
        each = proof.apply(tends, {"eps": "eps/2"}, "eps")
        tails = proof.obtain("m in Nat", "all(abs(w[k, i] - a) <= eps/2 for k in Nat if k >= m)", each)
    slowest = "max(m[i] for i in I)"
    large = proof.obtain("n in Nat", f"n > {slowest}", proof.archimedes(slowest))
    late = [proof.have(f"abs(w[{k}] - a) <= eps/2", [tails, large]) for k in ("n", "n + 1")]
    return proof.witness("any(abs(w[k + 1] - w[k]) <= eps for k in Nat)", {"k": "n"}, late)


def _follows(u: str, alpha: str, A: str = "A") -> str:
    return f"all({u}[k + 1] == {u}[k] - {alpha}*({A} @ {u}[k]) for k in Nat)"


LINEAR = {"arrays": "A in Real(I, I) and u in Real(Nat, I)", "follows": _follows("u", "alpha")}


@lemma(
    "td.restricted",
    _follows("u", "alpha", "(A + Y)"),
    LINEAR | {"Y": "Y in Real(I, I) and Y @ u[0] == 0 and Y @ (A + Y) == 0"},
    minor=True,
)
def a_matrix_that_misses_the_updates_may_be_added(proof: Proof) -> Using:
    with proof.fix("k in Nat"), proof.suppose("Y @ u[k] == 0") as unseen:
        moved = proof.have("u[k + 1] == u[k] - alpha*((A + Y) @ u[k])", [unseen, "follows"])
        image = proof.have("(Y @ (A + Y)) @ u[k] == 0", "Y")
        onward = proof.have("Y @ u[k + 1] == 0", [moved, image, unseen])
    return [proof.induct("all(Y @ u[k] == 0 for k in Nat)", [onward, "Y"]), "follows"]


@lemma(
    "td.same-form",
    "x @ Q @ x == y @ Q @ y",
    {"arrays": "Q in Real(I, I) and x in Real(I) and y in Real(I)", "same": "x == y"},
    minor=True,
)
def equal_vectors_have_equal_forms(proof: Proof) -> Using:
    return [proof.have("x @ Q @ x == x @ Q @ y", "same"), proof.have("x @ Q @ y == y @ Q @ y", "same")]


def _same_form(proof: Proof, x: str, y: str, using: Using, Q: str = "Q") -> Step:
    return proof.apply(equal_vectors_have_equal_forms, {"x": x, "y": y, "Q": Q}, using)


def _first(proof: Proof, own: Step, begins: Step) -> Step:
    image = proof.have("A @ w[0] == A @ start", begins, unfold=[])
    return proof.have("u[0] == first", [image, own], unfold="first")


def _restricted(proof: Proof, alpha: str, first: Step, onward: Step) -> Step:
    unseen = proof.have(
        "Y @ u[0] == 0", [proof.have("Y @ u[0] == Y @ first", first, unfold=[]), "Y"], unfold=[]
    )
    where = {"A": "A", "u": "u", "alpha": alpha}
    moved = proof.apply(a_matrix_that_misses_the_updates_may_be_added, where, [unseen, onward, "Y"])
    return proof.have(_follows("u", alpha, "B"), moved, unfold="B")


@lemma(
    "td.units",
    "abs(v) <= m*sum(z)",
    {"arrays": "u, v, z in Real(I)", "z": "z >= 1", "v": "v == z*u", "box": "abs(u) <= m"},
    minor=True,
)
def units_keep_a_box(proof: Proof) -> Using:
    scalar = prove("abs(y) <= m*s", ["y == c*x", "abs(x) <= m", "1 <= c <= s"])
    with proof.fix("i in I"):
        part = proof.have("z[i] <= sum(z)", proof.have("z >= 0", "z"))
        return proof.apply(
            scalar, {"y": "v[i]", "x": "u[i]", "c": "z[i]", "s": "sum(z)"}, [part, "z", "v", "box"]
        )


@lemma(
    "td.stable.wrong",
    f"not {SETTLES}",
    START
    | RESTRICTED
    | similar("B")
    | {
        "evidence": "Q in Real(I, I) and R in Real(I, I)",
        "signs": "step > 0 and growth >= 1 and c >= 0",
        "rises": "sum((M.T @ (Q @ M) - growth*Q - R.T @ R - c*eye(I))**2) <= c**2",
        "positive": "(z*first) @ Q @ (z*first) > 0",
    },
    ON_UPDATES | {"M": "eye(I) - step*C"},
    minor=True,
)
def a_form_of_the_update_that_never_falls(proof: Proof) -> Using:
    """If the weights converged, their updates would tend to 0, and so would the form."""
    proof.let("E", "M.T @ (Q @ M) - growth*Q - R.T @ R - c*eye(I)")
    rising = prove("y >= growth*x", ["abs(y - growth*x - s - n) <= n", "s >= 0"])
    small = "e > 0 and e**2*sum(abs(Q)) < (z*first) @ Q @ (z*first)"
    scalar = prove("q/(q + s) > 0 and (q/(q + s))**2*s < q", ["s >= 0", "q > 0"])
    e = proof.apply(scalar, {"s": "sum(abs(Q))", "q": "(z*first) @ Q @ (z*first)"}, "positive")
    value = {"e": "((z*first) @ Q @ (z*first))/((z*first) @ Q @ (z*first) + sum(abs(Q)))"}
    e = proof.obtain("e in Real", small, proof.witness(f"any({small} for e in Real)", value, e))
    with proof.suppose(SETTLES) as settles:
        run = proof.obtain("w in Real(Nat, I)", _SETTLES, settles)
        own, moves, onward = updates(proof, proof.have("Follows(w, step)", run, unfold=[]), "step")
        first = _first(proof, own, proof.have("w[0] == start", run, unfold=[]))
        own, onward = in_units(proof, _restricted(proof, "step", first, onward), "step", "B")
        with proof.fix("k in Nat"):
            moved = _same_form(
                proof, "v[k + 1]", "M @ v[k]", proof.have("v[k + 1] == M @ v[k]", onward, unfold="M")
            )
            form = proof.apply(the_form_is_small, {"E": "E", "u": "v[k]"}, ["rises", "signs"])
            where = {"x": "v[k] @ Q @ v[k]", "y": "(M @ v[k]) @ Q @ (M @ v[k])"}
            rises = proof.apply(rising, where | {"s": "sum((R @ v[k])**2)", "n": "c*(v[k] @ v[k])"}, form)
            rises = proof.have(
                "v[k + 1] @ Q @ v[k + 1] >= growth*(v[k] @ Q @ v[k])", [rises, moved], unfold=[]
            )
        begins = _same_form(proof, "v[0]", "z*first", proof.have("v[0] == z*first", [own, first], unfold=[]))
        positive = proof.have("v[0] @ Q @ v[0] > 0", [begins, "positive"], unfold=[])
        high = proof.induct(
            "all(v[k] @ Q @ v[k] >= v[0] @ Q @ v[0] for k in Nat)", [rises, positive, "signs"]
        )
        total = proof.have("sum(z) > 0", "z")
        where = {"w": "w", "eps": "step*e/sum(z)"}
        slows = proof.apply(a_sequence_that_converges_slows_down, where, [run, e, total, "signs"])
        slow = proof.obtain("n in Nat", "abs(w[n + 1] - w[n]) <= step*e/sum(z)", slows)
        slow = proof.have("abs(step*u[n]) <= step*e/sum(z)", [slow, moves])
        short = proof.have("abs(u[n]) <= e/sum(z)", [slow, "signs"])
        short = proof.apply(
            units_keep_a_box, {"u": "u[n]", "v": "v[n]", "m": "e/sum(z)"}, [short, own, total, "z"]
        )
        short = proof.have("abs(v[n]) <= e", [short, total])
        low = proof.apply(a_form_is_bounded_on_a_box, {"Q": "Q", "u": "v[n]", "m": "e"}, short)
        return proof.have("False", [low, proof.apply(high, {"k": "n"}, []), begins, e], unfold=[])


def _bounded_run(proof: Proof, stays: Step) -> tuple[Step, Step, Step]:
    """Names a bounded run w at a positive step alpha."""
    steps = f"any({_STAYS} for w in Real(Nat, I) for bound in Real)"
    some = proof.obtain("alpha in Real", steps, stays)
    some = proof.obtain("w in Real(Nat, I)", f"any({_STAYS} for bound in Real)", some)
    run = proof.obtain("bound in Real", _STAYS, some)
    claims = ("Follows(w, alpha)", "w[0] == start", "alpha > 0 and abs(w) <= bound")
    follows, begins, bounded = (proof.have(claim, run, unfold=[]) for claim in claims)
    return follows, begins, bounded


def _bounded_updates(proof: Proof, stays: Step) -> tuple[Step, Step, Step, Step]:
    """Names the updates u of such a run. Gives alpha > 0, and their first, recursion and bound m."""
    follows, begins, bounded = _bounded_run(proof, stays)
    own, moves, onward = updates(proof, follows)
    positive = proof.have("alpha > 0", bounded)
    scalar = prove(
        "abs(u) <= 2*bound/alpha", ["alpha > 0", "y == x + alpha*u", "abs(x) <= bound", "abs(y) <= bound"]
    )
    with proof.fix("k in Nat, i in I"):
        short = proof.apply(scalar, {"u": "u[k, i]", "x": "w[k, i]", "y": "w[k + 1, i]"}, [moves, bounded])
    box = proof.witness("any(abs(u) <= m for m in Real)", {"m": "2*bound/alpha"}, [short, positive])
    return positive, _first(proof, own, begins), onward, proof.obtain("m in Real", "abs(u) <= m", box)


def _escapes(proof: Proof, u: str, m: str, climb: str, box: Step, using: list[Step]) -> Step:
    """False, since the form Q climbs steadily along a sequence in a box."""
    with proof.fix("k in Nat"):
        low = proof.apply(a_form_is_bounded_on_a_box, {"Q": "Q", "u": f"{u}[k]", "m": m}, box)
    where = {"x[k]": f"{u}[k] @ Q @ {u}[k]", "e": climb, "m": f"{m}**2*sum(abs(Q))"}
    return proof.have("False", [proof.apply(a_steady_climb_passes_any_bound, where, using), low], unfold=[])


@lemma(
    "td.bounded.drifts",
    f"not {STAYS}",
    START | RESTRICTED | {"y": "y in Real(I) and y @ B == 0", "positive": "y @ first > 0"},
    ON_UPDATES,
    minor=True,
)
def a_direction_in_which_each_update_is_the_same(proof: Proof) -> Using:
    with proof.suppose(STAYS) as stays:
        follows, begins, bounded = _bounded_run(proof, stays)
        own, moves, onward = updates(proof, follows)
        first = _first(proof, own, begins)
        onward = _restricted(proof, "alpha", first, onward)
        with proof.fix("k in Nat"):
            unseen = proof.have("(y @ B) @ u[k] == 0", "y", unfold=[])
            same = proof.have("y @ u[k + 1] == y @ u[k]", [unseen, onward], unfold=[])
        steady = proof.induct("all(y @ u[k] == y @ u[0] for k in Nat)", same)
        positive = proof.have("y @ u[0] > 0", [first, "positive"], unfold=[])
        with proof.fix("k in Nat"):
            climbs = proof.have("y @ w[k + 1] == y @ w[k] + alpha*(y @ u[0])", [moves, steady])
            low = proof.have("y @ w[k] <= bound*sum(abs(y))", proof.have("y*w[k] <= bound*abs(y)", bounded))
        where = {"x[k]": "y @ w[k]", "e": "alpha*(y @ u[0])", "m": "bound*sum(abs(y))"}
        passes = proof.apply(a_steady_climb_passes_any_bound, where, [climbs, positive, bounded])
        return proof.have("False", [passes, low])


@lemma(
    "td.bounded.rotates",
    f"not {STAYS}",
    START
    | RESTRICTED
    | {
        "evidence": "Z in Real(J, I) and c in Real(J) and c >= 0",
        "skew": "Q @ B + B.T @ Q == 0",
        "positive": "(B @ first) @ Q @ (B @ first) > 0",
    },
    ON_UPDATES | {"Q": "(Z.T*c) @ Z"},
    minor=True,
)
def a_step_along_a_tangent_leaves_the_circle(proof: Proof) -> Using:
    """In the form Q, which is a sum of squares, B @ x is at right angles to x."""
    with proof.suppose(STAYS) as stays:
        positive, first, onward, box = _bounded_updates(proof, stays)
        onward = _restricted(proof, "alpha", first, onward)
        with proof.fix("x in Real(I)"):
            right = proof.have("x @ (Q @ B + B.T @ Q) @ x == 0", "skew", unfold=[])
            after = "(x - alpha*(B @ x)) @ Q @ (x - alpha*(B @ x))"
            longer = proof.have(f"{after} == x @ Q @ x + alpha**2*((B @ x) @ Q @ (B @ x))", right, unfold=[])
            square = proof.have("x @ Q @ x >= 0", proof.have("c @ (Z @ x)**2 >= 0", "evidence"), unfold="Q")
        speed = "(B @ u[{0}]) @ Q @ (B @ u[{0}])".format
        with proof.fix("k in Nat"):
            image = proof.have("B @ u[k + 1] == B @ u[k] - alpha*(B @ (B @ u[k]))", onward, unfold=[])
            steps = [_same_form(proof, "B @ u[k + 1]", "B @ u[k] - alpha*(B @ (B @ u[k]))", image)]
            steps += [
                proof.apply(longer, {"x": "B @ u[k]"}, []),
                proof.apply(square, {"x": "B @ (B @ u[k])"}, []),
            ]
            faster = proof.have(f"{speed('k + 1')} >= {speed('k')}", steps, unfold=[])
        fast = proof.induct(f"all({speed('k')} >= {speed(0)} for k in Nat)", faster)
        begins = _same_form(
            proof, "B @ u[0]", "B @ first", proof.have("B @ u[0] == B @ first", first, unfold=[])
        )
        moving = proof.have(f"{speed(0)} > 0", [begins, "positive"], unfold=[])
        climb = f"alpha**2*({speed(0)})"
        with proof.fix("k in Nat"):
            steps = [_same_form(proof, "u[k + 1]", "u[k] - alpha*(B @ u[k])", onward)]
            steps += [proof.apply(longer, {"x": "u[k]"}, []), fast]
            climbs = proof.have(f"u[k + 1] @ Q @ u[k + 1] >= u[k] @ Q @ u[k] + {climb}", steps, unfold=[])
        return _escapes(proof, "u", "m", climb, box, [climbs, moving, positive])


def _boxed(W: str, start: str, alpha: str, A: str = "A", m: str = "m") -> str:
    return f"{W}[0] == {start} and {_follows(W, alpha, A).replace('k', 'j')} and abs({W}) <= {m}"


def _some_boxed(start: str, alpha: str = "alpha") -> str:
    return f"any({_boxed('W', start, alpha)} for W in Real(Nat, I))"


@lemma(
    "td.shorter",
    _some_boxed("u[0]", "share*alpha"),
    LINEAR | {"box": "abs(u) <= m", "share": "0 <= share <= 1"},
    minor=True,
)
def a_shorter_step_stays_in_the_box(proof: Proof) -> Using:
    """A shorter step mixes a point with its successor, and the run from the mix is the mix of their runs."""
    proof.let("T(x)", "x - share*alpha*(A @ x)")
    iterates = f"v[0] == u[0] and {_follows('v', 'share*alpha')}"
    run = proof.obtain(
        "v in Real(Nat, I)", iterates, proof.apply("iteration.exists", {"T(x)": "T(x)", "u": "u[0]"}, [])
    )
    base = proof.witness(_some_boxed("v[0]"), {"W": "u"}, [run, "follows", "box"])
    between = prove("abs((1 - share)*x + share*y) <= m", ["0 <= share <= 1", "abs(x) <= m", "abs(y) <= m"])
    with proof.fix("k in Nat"), proof.suppose(_some_boxed("v[k]")) as some:
        known = proof.obtain("V in Real(Nat, I)", _boxed("V", "v[k]", "alpha"), some)
        begins, follows, box = (proof.have(x, known) for x in _boxed("V", "v[k]", "alpha").split(" and "))
        proof.let("N[j in Nat]", "(1 - share)*V[j] + share*V[j + 1]")
        facts = [proof.apply(follows, {"j": 0}, []), proof.have("A @ V[0] == A @ v[k]", begins), begins]
        mixed = [proof.have("N[0] == v[k + 1]", [*facts, run])]
        with proof.fix("j in Nat"):
            facts = [proof.apply(follows, {"j": j}, []) for j in ("j", "j + 1")]
            mixed.append(proof.have("N[j + 1] == N[j] - alpha*(A @ N[j])", facts))
        with proof.fix("j in Nat, i in I"):
            mixed.append(proof.apply(between, {"x": "V[j, i]", "y": "V[j + 1, i]"}, [box, "share"]))
        onward = proof.witness(_some_boxed("v[k + 1]"), {"W": "N"}, mixed)
    each = proof.induct(f"all({_some_boxed('v[k]')} for k in Nat)", [base, onward])
    with proof.fix("k in Nat"):
        known = proof.obtain(
            "U in Real(Nat, I)", _boxed("U", "v[k]", "alpha"), proof.apply(each, {"k": "k"}, [])
        )
        inside = proof.have(
            "abs(v[k]) <= m", [proof.have(x, known) for x in ("U[0] == v[k]", "abs(U[0]) <= m")]
        )
    return proof.witness(_some_boxed("u[0]", "share*alpha"), {"W": "v"}, [run, inside])


@lemma(
    "td.bounded.grows",
    f"not {STAYS}",
    START
    | similar("A")
    | {
        "evidence": "Q in Real(I, I) and R in Real(I, I)",
        "signs": "rate > 0 and c > 0",
        "rises": "sum((Q @ C + C.T @ Q + rate*Q + R.T @ R + 2*c*eye(I))**2) <= c**2",
        "positive": "(z*first) @ Q @ (z*first) > 0",
    },
    FIRST,
    minor=True,
)
def a_form_that_grows_at_short_steps(proof: Proof) -> Using:
    """If the updates were bounded at some step, they would be at a step short enough for the form to grow."""
    proof.let("E", "Q @ C + C.T @ Q + rate*Q + R.T @ R + 2*c*eye(I)")
    proof.let("F", "C.T @ Q @ C")
    scalar = prove("any(L >= 0 and f <= L**2 for L in Real)", "f >= 0")
    size = proof.obtain(
        "L in Real", "L >= 0 and sum(F**2) <= L**2", proof.apply(scalar, {"f": "sum(F**2)"}, [])
    )
    short = "0 < share <= 1 and share*alpha*L <= c"
    shorter = prove(short.replace("share", "c/(c + alpha*L)"), ["alpha > 0", "L >= 0", "c > 0"])
    rising = prove(
        "q - beta*p + beta**2*f >= q + beta*rate*q",
        [
            "beta > 0",
            "beta*L <= c",
            "n >= 0",
            "s >= 0",
            "abs(p + rate*q + s + 2*c*n) <= c*n",
            "abs(f) <= L*n",
        ],
    )
    with proof.suppose(STAYS) as stays:
        positive, first, onward, box = _bounded_updates(proof, stays)
        share = proof.apply(shorter, {"L": "L"}, [positive, size, "signs"])
        share = proof.witness(f"any({short} for share in Real)", {"share": "c/(c + alpha*L)"}, share)
        share = proof.obtain("share in Real", short, share)
        own, onward = in_units(proof, onward, "alpha", "A")
        first = proof.have("v[0] == z*first", [own, first], unfold=[])
        with proof.fix("k in Nat"):
            box = proof.apply(units_keep_a_box, {"u": "u[k]", "v": "v[k]", "m": "m"}, [box, own, "z"])
        box = proof.witness("any(abs(v) <= side for side in Real)", {"side": "m*sum(z)"}, box)
        box = proof.obtain("side in Real", "abs(v) <= side", box)
        where = {"A": "C", "u": "v", "m": "side"}
        boxed = proof.apply(a_shorter_step_stays_in_the_box, where, [onward, box, share])
        run = proof.obtain("y in Real(Nat, I)", _boxed("y", "v[0]", "share*alpha", "C", "side"), boxed)
        begins, follows, box = (
            proof.have(x, run) for x in _boxed("y", "v[0]", "share*alpha", "C", "side").split(" and ")
        )
        gain = proof.have("share*alpha*rate > 0", [share, positive, "signs"])
        with proof.fix("k in Nat"):
            moved = _same_form(proof, "y[k + 1]", "y[k] - share*alpha*(C @ y[k])", follows)
            forms = [
                proof.apply(the_form_is_small, {"E": "E", "u": "y[k]"}, ["rises", "signs"]),
                proof.apply(the_form_is_small, {"E": "F", "u": "y[k]", "c": "L"}, size),
            ]
            where = {"q": "y[k] @ Q @ y[k]", "p": "y[k] @ (Q @ C + C.T @ Q) @ y[k]", "f": "y[k] @ F @ y[k]"}
            where |= {"beta": "share*alpha", "n": "y[k] @ y[k]", "s": "sum((R @ y[k])**2)"}
            rises = proof.apply(rising, where, [*forms, share, positive])
            rises = proof.have(
                "y[k + 1] @ Q @ y[k + 1] >= (1 + share*alpha*rate)*(y[k] @ Q @ y[k])",
                [rises, moved],
                unfold="F",
            )
        begins = _same_form(proof, "y[0]", "z*first", [begins, first])
        begins = proof.have("y[0] @ Q @ y[0] > 0", [begins, "positive"], unfold=[])
        high = proof.induct("all(y[k] @ Q @ y[k] >= y[0] @ Q @ y[0] for k in Nat)", [rises, begins, gain])
        climb = "share*alpha*rate*(y[0] @ Q @ y[0])"
        climbs = proof.have(
            f"all(y[k + 1] @ Q @ y[k + 1] >= y[k] @ Q @ y[k] + {climb} for k in Nat)", [rises, high, gain]
        )
        return _escapes(proof, "y", "side", climb, box, [climbs, begins, gain])
