"""Random terms of the whole grammar, as a forger might write them. Names are few, so they often clash."""

from fractions import Fraction

from verify.kernel.symbolic.terms import BOOL, NAT, UNIT, ZERO

LABELS = ("labels", "p", "q", "r")
PAIRS = ("product", "I", "J")
EITHER = ("union", "I", "J")
OVERLAPPING = ("union", ("labels", "p", "q"), ("union", ("labels", "p"), "J"))
MIXED = ("product", ("union", "J", ("labels", "end")), BOOL)
FINITE = ["I", "I", "I", "I", "J", "J", LABELS, PAIRS, EITHER, OVERLAPPING, MIXED]

REAL, VECTOR = ("Real",), ("Real", "I")
SPACES = {
    **dict.fromkeys("ab", REAL),
    **dict.fromkeys("xy", VECTOR),
    "z": ("Real", "J"),
    "M": ("Real", "I", "J"),
    "P": ("Real", "I", "I"),
    "C": ("Real", "I", "J", "I"),
    "e": ("Real", NAT),
    "V": ("Real", NAT, "I"),
    **{f"w{n}": ("Real", domain) for n, domain in enumerate([LABELS, PAIRS, EITHER, OVERLAPPING, MIXED])},
    "s": ("Map", "I"),
    "d": ("Map", "J"),
    "n": ("Map", NAT),
    "pi": ("Map", "I", "J"),
    "tau": ("Map", "I", NAT),
    "sigma": ("Map", "J", EITHER),
    "rho": ("Map", EITHER, MIXED),
    "c": ("Map", "J", LABELS),
    "B": ("Map", "I", BOOL),
}
FUNCTIONS = {"f": (REAL,), "g": (VECTOR, REAL, ("Map", "I"))}
INDICES = ["i", "j", "k", "_1", "_1", "_2", "_2", "__1"]
VARIABLES = {"t": REAL, "a": REAL, "u": VECTOR, "x": VECTOR, "mu": ("Map", "J", BOOL), "s": ("Map", "I")}

_OPAQUE = {"apply", "limit", "inv", "optimum", "forall", "tends", "invertible", "over Nat"}
_IRRATIONAL = {"irrational"}
TRANSPARENT = frozenset(_OPAQUE | _IRRATIONAL)  # What is left has a normal form that a loop can evaluate.
RATIONAL = frozenset(_IRRATIONAL)


def num(value):
    return ("num", Fraction(value))


class Terms:
    """A scope maps a bound name to `("index", set)` or to a space. `without` has the forms to leave out."""

    def __init__(self, rng, without=frozenset()):
        self.rng, self.without, self.definitions = rng, without, {}
        vector, index = {"v": VECTOR}, {"i": ("index", "I")}
        self.definitions = {
            "K": self.term(1, {}),
            "T": ("lambda", "v", VECTOR, ("array", "i", "I", self.term(2, vector | index))),
            "H": ("lambda", "t", REAL, ("array", "k", NAT, self.term(2, {"t": REAL, "k": ("index", NAT)}))),
            "Good": ("lambda", "v", VECTOR, self.formula(1, vector)),
            "pick": ("array", "i", "I", ("member", "J", self.index("J", 1, index))),
        }

    def _pick(self, options):
        return self.rng.choice([make for name, make in options if name not in self.without])()

    def _binder(self, tag, domain, scope, body):
        name = self.rng.choice(INDICES)
        return (tag, name, domain, body({**scope, name: ("index", domain)}))

    def _variable_binder(self, tag, scope, body):
        name = self.rng.choice(list(VARIABLES))
        return (tag, name, VARIABLES[name], body({**scope, name: VARIABLES[name]}))

    def value(self, space, depth, scope):
        if space == REAL:
            return self.term(depth, scope)
        if space[0] == "Map" and len(space) == 2:
            return ("member", space[1], self.index(space[1], depth, scope))
        return self._binder(
            "array", space[1], scope, lambda inner: self.value((space[0], *space[2:]), depth, inner)
        )

    def _call(self, name, depth, scope):
        body, values = self.definitions[name], []
        while body[0] in ("lambda", "array"):
            values.append(self.value(body[2] if body[0] == "lambda" else ("Map", body[2]), depth, scope))
            body = body[3]
        return ("call", name, self.definitions[name], *values)

    def _entry(self, kind, depth, scope, target=None):
        """Most often of an array whose axes have indices in scope."""
        spaces = {
            name: x
            for name, x in (SPACES | scope).items()
            if x[0] == kind and (not target or x[-1] == target)
        }
        axes = {name: space[1 : len(space) - bool(target)] for name, space in spaces.items()}
        weights = [
            (1 + 4 * len(x)) ** all(("index", axis) in scope.values() for axis in x) for x in axes.values()
        ]
        [name] = self.rng.choices(list(axes), [x * x for x in weights])
        indices = [self.index(axis, depth, scope) for axis in axes[name]]
        return ("map", name, target, *indices) if target else ("var", name, *indices)

    def index(self, domain, depth, scope):
        rng, bound = self.rng, [name for name, kind in scope.items() if kind == ("index", domain)]
        offset = rng.choice([0, 0, 1]) if domain == NAT else 0
        if bound and rng.random() < 0.85:
            return (rng.choice(bound), offset)
        if depth <= 0 or rng.random() < 0.5:
            return self._constructed(domain, depth - 1, scope)
        return (self._head(domain, depth - 1, scope), offset)

    def _constructed(self, domain, depth, scope):
        rng = self.rng
        if domain == NAT:
            return rng.choice([(None, rng.randrange(3)), (("map", "n", NAT), 0)])
        if isinstance(domain, str):
            return (("map", "s" if domain == "I" else "d", domain), 0)
        n = rng.randrange(len(domain) - 1)
        if domain[0] == "product":
            return (("tuple", domain, *(self.index(factor, depth, scope) for factor in domain[1:])), 0)
        return (
            ("label", domain, n)
            if domain[0] == "labels"
            else ("inject", domain, n, self.index(domain[1 + n], depth, scope)),
            0,
        )

    def _head(self, domain, depth, scope):
        def index(of=domain):
            return self.index(of, depth, scope)

        options = [lambda: ("choose", self.formula(depth, scope), index(), index())]
        if any(space[0] == "Map" and space[-1] == domain for space in SPACES.values()):
            options += 2 * [lambda: self._entry("Map", depth, scope, domain)]
        if domain in ("I", "J"):
            options.append(
                lambda: self._binder("argmax", domain, scope, lambda inner: self.term(depth, inner))
            )
            options += [lambda x=x: ("component", x, x.index(domain) - 1, index(x)) for x in (PAIRS, EITHER)]
        if domain == "J" and self.definitions:
            options.append(lambda: self._call("pick", depth, scope))
        if domain == NAT:
            other = self.rng.choice([num(-1), ("len", "J"), ("neg", ("count", index()))])
            options += 2 * [
                lambda: ("steps", (self.rng.choice(["add", "add", "mul"]), ("count", index()), other))
            ]
        return self.rng.choice(options)()

    def term(self, depth, scope):
        rng = self.rng
        if depth <= 0 or rng.random() < 0.1:
            domain = rng.choice(FINITE)
            leaves = [
                lambda: num(rng.choice(["2", "1/3", "-1", "0"])),
                lambda: rng.choice([("len", domain), ("count", self.index(NAT, depth, scope))]),
                lambda: ("delta", self.index(domain, depth, scope), self.index(domain, depth, scope)),
            ]
            return (
                rng.choice(leaves)()
                if rng.random() < 0.25
                else self._entry("Real", depth + (rng.random() < 0.3), scope)
            )
        return self._pick(self._compounds(depth - 1, scope))

    def _compounds(self, depth, scope):
        rng = self.rng

        def term(inner=scope):
            return self.term(depth, inner)

        def index(domain):
            return self.index(domain, depth, scope)

        def value(space):
            return self.value(space, depth, scope)

        def over_range():
            tag, name, _, body = self._binder(rng.choice(["series", "series", "chain"]), NAT, scope, term)
            return (tag, name, rng.choice([(None, 0), index(NAT)]), index(NAT), body)

        def applied(name):
            return ("apply", name, *map(value, FUNCTIONS[name]))

        array = rng.choice([VECTOR, VECTOR, ("Real", EITHER), SPACES["M"]])
        reduction = rng.choice(["sum", "sum", "sum", "prod", "max_over", "min_over"])
        return [
            *4 * [("", lambda: (rng.choice(["add", "add", "mul", "mul", "max", "min"]), term(), term()))],
            *5 * [("", lambda: self._binder(reduction, rng.choice(FINITE), scope, term))],
            ("", lambda: self._binder("sum", "I", scope, lambda inner: ("mul", term(inner), term(inner)))),
            ("", lambda: (rng.choice(["neg", "abs"]), term())),
            ("", lambda: (rng.choice(["div", "quotient"]), term(), term())),
            ("", lambda: ("pow", term(), rng.choice([num(2), num(-1), ("count", index(NAT))]))),
            *2 * [("", lambda: ("if", self.formula(depth, scope), term(), rng.choice([term(), ZERO, UNIT])))],
            ("", over_range),
            ("", lambda: (rng.choice(["norm_1", "norm_inf"]), value(VECTOR))),
            ("", lambda: (rng.choice(["E", "Var", "TV"]), value(array), value(array))),
            *[("", lambda name=name: self._call(name, depth, scope)) for name in "KTH" if self.definitions],
            ("irrational", lambda: (rng.choice(["log", "exp", "sqrt"]), term())),
            ("irrational", lambda: (rng.choice(["pow", "xlogy"]), term(), rng.choice([term(), num("1/2")]))),
            ("irrational", lambda: (rng.choice(["norm_2", "entropy", "logsumexp"]), value(VECTOR))),
            ("irrational", lambda: ("KL", value(array), value(array))),
            ("apply", lambda: applied(rng.choice("fg"))),
            ("limit", lambda: ("limit", value(("Real", NAT)))),
            ("inv", lambda: ("inv", value(SPACES["P"]), index("I"), index("I"))),
            ("optimum", lambda: (rng.choice(["least", "greatest"]), self._collection(depth, scope))),
        ]

    def _collection(self, depth, scope):
        def rest(inner):
            last = (
                self._collection(depth, inner)
                if self.rng.random() < 0.2
                else ("value", self.term(depth, inner))
            )
            return ("where", self.formula(depth, inner), last) if self.rng.random() < 0.6 else last

        if self.rng.random() < 0.4:
            return self._variable_binder("every", scope, rest)
        return self._binder("each", self.rng.choice([*FINITE, NAT]), scope, rest)

    def formula(self, depth, scope):
        rng = self.rng

        def formula(inner=scope):
            return self.formula(depth - 1, inner)

        def value(space):
            return self.value(space, depth - 1, scope)

        def comparison():
            return (
                rng.choice(["<", "<=", "==", "!=", ">=", ">"]),
                self.term(depth, scope),
                self.term(depth - 1, scope),
            )

        def same(domain):
            return (
                "==",
                ("delta", self.index(domain, depth, scope), self.index(domain, depth, scope)),
                rng.choice([ZERO, UNIT]),
            )

        def bounded(inner):
            k = [name for name in inner if inner[name] == ("index", NAT)][-1]
            tests = [("<", ("count", (k, 0)), self.term(0, inner)), formula(inner)]
            guard = rng.choice([tests[0], ("and", *rng.sample(tests, 2))])
            return ("implies" if quantifier == "all" else "and", guard, formula(inner))

        quantifier = rng.choice(["all", "all", "any"])
        options = [*5 * [("", comparison)], ("", lambda: same(rng.choice([*FINITE, BOOL])))]
        compounds = [
            *3 * [("", lambda: (rng.choice(["and", "or", "implies"]), formula(), formula()))],
            *5 * [("", lambda: self._binder(quantifier, rng.choice(FINITE), scope, formula))],
            ("", lambda: ("not", formula())),
            ("", lambda: (rng.choice(["Simplex", "declared"]), value(rng.choice([VECTOR, SPACES["M"]])))),
            *[("", lambda: self._call("Good", depth - 1, scope))] * bool(self.definitions),
            ("over Nat", lambda: self._binder(quantifier, NAT, scope, formula)),
            ("over Nat", lambda: self._binder(quantifier, NAT, scope, bounded)),
            ("forall", lambda: self._variable_binder(rng.choice(["forall", "exists"]), scope, formula)),
            ("tends", lambda: ("tends", value(("Real", NAT)), value(REAL))),
        ]
        return self._pick(options + compounds * (depth > 0))
