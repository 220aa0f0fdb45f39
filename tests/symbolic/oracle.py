"""Direct evaluation, sharing no code with the kernel: Python runs the text, and a loop a normal form."""

import ast
import math
from fractions import Fraction
from itertools import product

VALUES = [Fraction(x) for x in ("-2", "-1", "-1/2", "0", "0", "1/3", "1", "1", "2", "3")]
AXES = {"a": "", "b": "", "x": "I", "y": "I", "z": "J", "M": "IJ", "P": "II", "e": "N"}
STEPS = 12


def random_point(rng, values=VALUES):
    sizes = {"I": rng.randint(1, 4), "J": rng.randint(1, 4), "N": STEPS}
    arrays = {
        name: {at: rng.choice(values) for at in product(*(range(sizes[axis]) for axis in axes))}
        for name, axes in AXES.items()
    }
    return sizes, arrays


def as_witness(point):
    sizes, arrays = point

    def nested(name, axes, at=()):
        return [nested(name, axes[1:], (*at, n)) for n in range(sizes[axes[0]])] if axes else arrays[name][at]

    return {"I": sizes["I"], "J": sizes["J"], **{name: nested(name, axes) for name, axes in AXES.items()}}


def random_term(rng, depth, scope=None, divide="quotient({}, {})"):
    """Text with nested sums, maxima under sums, division, and indices that shadow and repeat."""
    scope = scope or {}

    def inner(wider=scope):
        return random_term(rng, depth - 1, wider, divide)

    if depth <= 0 or rng.random() < 0.1:
        return _random_leaf(rng, scope)
    if rng.random() < 0.45:
        index, domain = rng.choice("ijk"), rng.choice("IIJ")
        operator = rng.choice(["sum", "sum", "sum", "max", "min"])
        return f"{operator}({inner({**scope, index: domain})} for {index} in {domain})"
    forms = [
        "({} + {})",
        "({} - {})",
        "({} * {})",
        "({} * {})",
        divide,
        "max({}, {})",
        "min({}, {})",
        "abs({})",
        "(-{})",
        "({})**2",
    ]
    return rng.choice(forms).format(inner(), inner())


def _random_leaf(rng, scope):
    over = {domain: [i for i in scope if scope[i] == domain] for domain in "IJ"}
    leaves = ["a", "b", "2", "(1/3)", "len(I)"]
    for name, axes in AXES.items():
        if axes and all(over.get(axis) for axis in axes):
            leaves += 3 * [f"{name}[{', '.join(rng.choice(over[axis]) for axis in axes)}]"]
    if over["I"]:
        leaves.append(f"delta({rng.choice(over['I'])}, {rng.choice(over['I'])})")
    return rng.choice(leaves)


class _Exact(ast.NodeTransformer):
    def visit_Constant(self, node):
        return ast.parse(f"Fraction('{node.value}')", mode="eval").body

    def visit_Subscript(self, node):
        return node


def run_text(text, point, **indices):
    sizes, arrays = point
    names = {
        name: {at[0] if len(at) == 1 else at: x for at, x in entries.items()} if AXES[name] else entries[()]
        for name, entries in arrays.items()
    }
    names |= {"I": range(sizes["I"]), "J": range(sizes["J"]), "Nat": range(STEPS - 4), **indices}
    names |= {
        "Fraction": Fraction,
        "quotient": lambda x, y: Fraction(x) / y if y else Fraction(0),
        "delta": lambda i, j: Fraction(i == j),
        "len": lambda s: Fraction(len(s)),
        "range": lambda n: range(int(n)),
        "implies": lambda p, q: not p or q,
        "iff": lambda p, q: p == q,
        "xlogy": lambda x, y: x * math.log(y) if x else 0,
        **{name: getattr(math, name) for name in ("log", "exp", "sqrt")},
    }
    tree = ast.fix_missing_locations(_Exact().visit(ast.parse(text, mode="eval")))
    return eval(compile(tree, "<statement>", "eval"), names)


def run_poly(poly, point, at):
    terms = poly.terms.items()
    return sum(Fraction(str(w)) * math.prod(run_node(atom, point, at) for atom in m) for m, w in terms)


def run_node(node, point, at):
    sizes, arrays = point
    indices = [run_node(index, point, at) for index in node.indices]
    if node.bound or node.kind == "function":
        ranged = node.kind in ("series", "chain")
        keys = product(*(range(indices[0] if ranged else sizes[v.sort]) for v in node.bound))
        scopes = [at | dict(zip(node.bound, key, strict=True)) for key in keys]
        values = [run_poly(p, point, scope) for p in node.polys for scope in scopes]
        if node.kind == "function":  # All that its value may depend on.
            return node.label, tuple(indices), tuple(values)
        folds = {"max": max, "prod": math.prod, "chain": math.prod, "argmax": lambda v: v.index(max(v))}
        return folds.get(node.kind, sum)(values)
    x = run_poly(node.polys[0], point, at) if node.polys else None
    return {
        "index": lambda: at[node],
        "origin": lambda: 0,
        "shift": lambda: indices[0] + int(node.label),
        "var": lambda: arrays[node.label][tuple(indices)],
        "skolem": lambda: arrays[node.label][tuple(indices)],
        "count": lambda: indices[0],
        "delta": lambda: int(indices[0] == indices[1]),
        "power": lambda: x ** indices[0],
        "inverse": lambda: Fraction(1) / x if x else 0,
        "abs": lambda: abs(x),
        "step": lambda: Fraction(1 + (x > 0) - (x < 0), 2),
        "positive": lambda: int(x > 0),
        "steps": lambda: max(int(x), 0),
        "root": lambda: float(x) ** (1 / int(node.label)) if x > 0 else 0,
        "exp": lambda: math.exp(x),
        "log": lambda: math.log(x) if x > 0 else 7.0,
        "pi": lambda: math.pi,
    }[node.kind]()
