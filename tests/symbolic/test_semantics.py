"""Each operation of the kernel keeps the meaning of random terms, as `semantics` evaluates them."""

import random
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product

import pytest

from tests.campaign.oracles.common import Unjudged
from tests.campaign.oracles.semantics import LAST, Evaluation, Step, Undefined, outcome
from tests.symbolic.oracle import run_node, run_poly
from tests.symbolic.random_terms import FUNCTIONS, RATIONAL, REAL, SPACES, TRANSPARENT, Terms, num
from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.symbolic import atoms
from verify.kernel.symbolic.analysis import mean_value_theorem
from verify.kernel.symbolic.clauses import clauses_of
from verify.kernel.symbolic.forms import OPAQUE, normal_form
from verify.kernel.symbolic.notions import description, existence, unfolded
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.statements import Statement, duties
from verify.kernel.symbolic.terms import NAT, Substitution, read, subterms
from verify.symbolic.inputs import Reader

VALUES = [Fraction(x) for x in ("-2", "-1", "0", "0", "1/2", "1/2", "1", "1", "2")]
SEEDS = range(8)


def trials(seed, count, check, without=frozenset()):
    """Run `check(terms, evaluate)` on fresh terms. It returns whether it judged anything; most must."""
    rng, judged = random.Random(seed), 0
    for n in range(count):
        with suppress(Unjudged, LimitError):
            judged += check(Terms(rng, without), Evaluation.seeded(f"{seed} {n}", VALUES))
    assert judged > count / 4


@pytest.mark.parametrize("seed", SEEDS)
def test_unfolding_keeps_the_meaning(seed):
    def check(terms, evaluate):
        formula = terms.formula(3, {})
        names = terms.rng.choice([None, ["T", "Good", "E"], ["K", "H", "pick", "norm", "Var", "Simplex"]])
        written = unfolded(formula, names)
        assert read(written, depth=-60) == written and Signature.of([formula, written])
        if (truth := outcome(evaluate, formula)) is not None:
            assert evaluate(written) == truth, formula
        return truth is not None

    trials(seed, 40, check)


@pytest.mark.parametrize("seed", SEEDS)
def test_substitution_keeps_the_meaning(seed):
    def check(terms, evaluate):
        scope = dict.fromkeys(("i", "_1"), ("index", "I")) | {"k": ("index", NAT)}
        term, rng = terms.term(3, scope), terms.rng
        variables = {name: terms.value(SPACES[name], 1, scope) for name in rng.sample(sorted(SPACES), 8)}
        variables["f"] = ("lambda", "a", REAL, terms.term(1, scope | {"a": REAL}))
        indices = {name: terms.index(scope[name][1], 1, scope) for name in rng.sample(sorted(scope), 2)}
        at = {"i": 0, "_1": evaluate.size("I") - 1, "k": Step(1)}
        values = {name: evaluate.bound(value, at) for name, value in variables.items()}
        values |= {name: partial(evaluate.position, index, at) for name, index in indices.items()}
        value = outcome(evaluate, term, at | values)
        replaced = Substitution(variables, indices=indices)(term)
        assert value is None or abs(evaluate(replaced, at) - value) < Fraction(1, 10**50), term
        return value is not None

    trials(seed, 40, check)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_duties_hold_exactly_where_a_formula_is_defined(seed):
    found = Counter()

    def check(terms, evaluate):
        formula = terms.formula(3, {})
        is_defined = outcome(evaluate, formula) is not None
        assert all(map(evaluate, duties(formula))) == is_defined, formula
        found[is_defined] += 1
        return True

    trials(seed, 50, check)
    assert min(found[True], found[False]) > 2


@pytest.mark.parametrize("seed", SEEDS)
def test_a_described_term_exists_where_it_has_a_value_and_then_fits_its_description(seed):
    def check(terms, evaluate):
        described = (
            x for _ in range(999) for x in [terms.term(2, {})] if x[0] in ("least", "greatest", "inv")
        )
        term = next(described)
        if any(outcome(evaluate, duty) is not True for duty in list(duties(term))[:-1]):
            return False
        value = outcome(evaluate, term)
        assert evaluate(existence(term)) == (value is not None), term
        assert value is None or evaluate(description(term)), term
        return True

    trials(seed, 15, check, RATIONAL)


def element(evaluate, domain, position):
    """As the normal form has it: which piece, as part of an array's name, and its positions in named sets."""
    if isinstance(domain, str):
        return "", [position]
    if domain[0] == "labels":
        return f"/{position}", []
    listed = evaluate.listed(domain)[position]
    pieces = (
        [(domain[1 + listed[0]], listed[1])] if domain[0] == "union" else zip(domain[1:], listed, strict=True)
    )
    return joined(evaluate, pieces, f"/{listed[0] if domain[0] == 'union' else -1}")


def joined(evaluate, elements, path=""):
    parts = [element(evaluate, domain, position) for domain, position in elements]
    return path + "".join(x for x, _ in parts), [leaf for _, leaves in parts for leaf in leaves]


class Arrays(dict):
    """A map's arrays have an entry only where its value is in their piece. Elsewhere anything will do."""

    def __missing__(self, name):
        return self.setdefault(name, Entries())


class Entries(dict):
    def __missing__(self, key):
        return self.get(tuple(min(k, LAST) for k in key), 0)


def in_normal_form(evaluate):
    """The point, in the names that the normal form gives to arrays and maps."""
    arrays = Arrays()

    def store(label, key, domain, position):
        if isinstance(domain, str):
            arrays[label][key] = position
        elif domain[0] == "product":
            for n, inner in enumerate(evaluate.listed(domain)[position]):
                store(f"{label}:{n}", key, domain[1 + n], inner)
        else:
            n, inner = evaluate.listed(domain)[position] if domain[0] == "union" else (position, None)
            arrays[f"{label}?{n}"][key] = 1
            if inner is not None:
                store(f"{label}:{n}", key, domain[1 + n], inner)

    for name, (kind, *axes) in SPACES.items():
        target = axes.pop() if kind == "Map" else None
        for key in product(*map(evaluate.positions, axes)):
            path, leaves = joined(evaluate, zip(axes, key, strict=True))
            at, indices = dict(enumerate(key)), [(str(n), 0) for n in range(len(key))]
            head = ("map", name, target, *indices) if target else ("var", name, *indices)
            value = evaluate(head, {str(n): k for n, k in at.items()})
            store(name + path, tuple(leaves), target or "", value)
    return {name: evaluate.size(name) for name in "IJ"} | {NAT: evaluate.steps}, arrays


@pytest.mark.parametrize("seed", SEEDS)
def test_the_normal_form_keeps_the_value(seed):
    def check(terms, evaluate):
        term = terms.term(terms.rng.choice([2, 2, 3]), {})
        if (value := outcome(evaluate, term)) is None:
            return False
        assert run_poly(normal_form(unfolded(term), {}), in_normal_form(evaluate), {}) == value, term
        return True

    trials(seed, 30, check, TRANSPARENT)


def nodes(node):
    inner = [*node.indices, *(atom for p in node.polys for monomial in p.terms for atom in monomial)]
    return {node}.union(*map(nodes, inner))


@pytest.mark.parametrize("seed", SEEDS)
def test_clauses_can_hold_just_where_their_formula_does(seed):
    def check(terms, evaluate):
        formula = terms.formula(2, {})
        if (truth := outcome(evaluate, formula)) is None:
            return False
        [clauses], (sizes, arrays) = clauses_of([unfolded(formula)]), in_normal_form(evaluate)
        literals = [literal for clause in clauses for literal in clause]
        found = {x for literal in literals for m in literal.poly.terms for atom in m for x in nodes(atom)}
        chosen = {x.label: x for x in found if x.kind == "skolem" and "." in x.label}.values()
        slots = [(x, key) for x in chosen for key in product(*(range(sizes[i.sort]) for i in x.indices))]
        if len(slots) > 4 or len(literals) > 30:
            return False

        def holds(clause):
            free = sorted({v for literal in clause for v in literal.poly.free})
            for key in product(*(range(sizes[v.sort]) for v in free)):
                values = (
                    run_poly(x.poly, (sizes, arrays), dict(zip(free, key, strict=True))) for x in clause
                )
                if not any((y > 0) - (y < 0) in x.signs for x, y in zip(clause, values, strict=True)):
                    return False
            return True

        def holds_with(choices):
            for (skolem, key), choice in zip(slots, choices, strict=True):
                arrays[skolem.label][key] = choice
            return all(map(holds, clauses))

        assert any(map(holds_with, product(*(range(sizes[x.sort]) for x, _ in slots)))) == truth, formula
        return True

    trials(seed, 20, check, TRANSPARENT)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_opaque_atom_has_one_value_for_equal_arguments(seed):
    """Nothing is known of such an atom, so it is sound if some function gives it the term's value."""
    rng, evaluate, known, repeats = random.Random(seed), Evaluation.seeded(seed, VALUES[2:7:2]), {}, 0
    terms, point = Terms(rng, RATIONAL), in_normal_form(evaluate)
    scope, names = dict.fromkeys("ij", ("index", "I")), {name: atoms.variable(name, "I") for name in "ij"}
    for term in (terms.term(1, scope) for _ in range(250)):
        form = normal_form(term, names)
        if len(form.terms) != 1 or form.lead != 1 or [x.kind for x in min(form.terms)] != ["function"]:
            continue
        [atom] = min(form.terms)
        if term[0] not in OPAQUE or sum(x.kind == "function" for x in nodes(atom)) > 1:
            continue
        for i, j in product(evaluate.positions("I"), repeat=2):
            evaluate.work = 0
            with suppress(Undefined, Unjudged):
                value = evaluate(term, {"i": i, "j": j})
                key = run_node(atom, point, {names["i"]: i, names["j"]: j})
                repeats += key in known
                assert known.setdefault(key, value) == value, term
    assert repeats > 5 and len(known) > 5


def as_evidence(evaluate, terms):
    """The seeded point as a certificate has it. A function gets a formula."""

    def table(name, axes, target, key=()):
        if axes:
            span = map(Step, range(LAST + 1)) if axes[0] == NAT else evaluate.positions(axes[0])
            return [table(name, axes[1:], target, (*key, k)) for k in span]
        indices, at = [(str(n), 0) for n in range(len(key))], {str(n): k for n, k in enumerate(key)}
        value = evaluate(("map", name, target, *indices) if target else ("var", name, *indices), at)
        return int(value) if target else value

    point = {name: evaluate.size(name) for name in "IJ"}
    for name, (kind, *axes) in SPACES.items():
        point[name] = table(name, axes[:-1], axes[-1]) if kind == "Map" else table(name, axes, None)
    entry = ("mul", ("var", "u", ("j", 0)), ("var", "t"))
    point["f"] = {"term": ("lambda", "t", REAL, ("abs", ("add", ("var", "t"), num(-1))))}
    point["g"] = {
        "term": ("lambda", "u", FUNCTIONS["g"][0], ("lambda", "t", REAL, ("array", "j", "I", entry)))
    }
    return point


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_at_a_point_is_the_truth(seed):
    def check(terms, evaluate):
        formula, point = terms.formula(terms.rng.choice([2, 3]), {}), as_evidence(evaluate, terms)
        try:
            verdict = Certificate(
                "symbolic.point", {"given": [], "goal": formula}, {"point": point}
            ).conclusion.verdict
        except (Rejected, InputError):
            return False
        evaluate.steps = 40 if repr(formula).count("Nat") < 12 else 8
        truth = outcome(evaluate, formula, {name: evaluate.bound(point[name]["term"], {}) for name in "fg"})
        is_endless = any(x[0] in ("all", "any") and x[2] == NAT for x in subterms(formula))
        assert truth == (verdict == "certified") or (truth is None and is_endless and verdict == "refuted"), (
            formula
        )
        return True

    trials(seed, 40, check)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_mean_value_theorem_has_the_derivative(seed):
    step = Fraction(1, 10**30)

    def check(terms, evaluate):
        bodies = (terms.term(terms.rng.choice([2, 3]), {"t": REAL}) for _ in range(999))
        for body in (x for x in bodies if ("var", "t") in subterms(x)):
            with suppress(Rejected):
                *_, (_, name, _, (*_, (_, _, (_, slope, _)))) = mean_value_theorem(
                    ("lambda", "t", REAL, body), num(0), num(1)
                )
                break
        x = terms.rng.choice(VALUES) + terms.rng.choice([0, Fraction(1, 7)])
        left, right = (outcome(evaluate, body, {"t": lambda h=h: x + h}) for h in (-step, step))
        value = outcome(evaluate, slope, {name: lambda: x})
        if None not in (left, right, value):
            assert abs((right - left) / (2 * step) - value) < Fraction(1, 10**12), body
        return None not in (left, right, value)

    trials(seed, 15, check)


def read_back(text):
    goal, *lines = text.split("\n")
    given = [line.removeprefix("given ") for line in lines if line.startswith("given ")]
    let = [line.removeprefix("where ").split(" = ", 1) for line in lines if line.startswith("where ")]
    return Reader().statement(goal, given, dict(let))[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_printed_text_never_reads_back_as_something_else(seed):
    """The reader may refuse a forger's text, but not what is printed of a statement that it has read."""

    def check(terms, evaluate):
        formula = terms.formula(terms.rng.choice([2, 3]), {})
        try:
            text = str(Statement((), formula))
            statement = read_back(text)
        except InputError:
            return False
        again = read_back(str(statement))
        if any(x[0] == "pow" and x[2][0] == "count" and "steps" in repr(x[2]) for x in subterms(formula)):
            return False  # x**(k - 1) is read as a real power, which has the same value but needs x > 0.
        if (truth := outcome(evaluate, formula)) is not None:
            assert outcome(evaluate, statement.goal) == outcome(evaluate, again.goal) == truth, text
        return truth is not None

    trials(seed, 65, check)
