"""A statement prints as what it means, even a forged one, and array notation is numpy's."""

import random
from fractions import Fraction

import numpy as np
import pytest

from tests.campaign.oracles.semantics import Evaluation
from tests.symbolic import constructs
from tests.symbolic.test_semantics import read_back
from verify.kernel.errors import InputError
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import in_piece
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import ZERO, read
from verify.symbolic.inputs import Reader, parse_formula, parse_term


@pytest.mark.parametrize(
    "text",
    [
        "0 < a <= 1",
        "0 < a and b <= 1",
        "(a > 0 or b > 0) and (b > 0 or c > 0)",
        "not (a > 0 and b > 0) or not (c > 0)",
        "a - (b - c) + (a + b) > -(a + b)",
        "a/(b*c) > (a + b)*(b/c)",
        "(-a)**2 > (a**b)**(1/2)",
        "all(2*(k + 1) > 2*k + a**(k + 2) + e[k + 1] + e[3] for k in Nat)",
        "all(any(delta(i, j) < len(J) for j in I) for i in I)",
        "max(min(M[i, j] for j in J) for i in I) > sum(M[i, j] for i in I for j in J)",
        "sum(e[k] for k in range(3)) > min(a, pi())",
    ],
)
def test_text_is_printed_back(text):
    assert show(parse_formula(text)) == text


@pytest.mark.parametrize(
    ("number", "text"),
    [("-2", "(-2)**2"), ("0", "0**2"), ("1/2", "(1/2)**2"), ("12345678901", "12345678901**2")],
)
def test_a_number_is_printed_exactly(number, text):
    assert show(("pow", ("num", Fraction(number)), ("num", Fraction(2)))) == text


@pytest.mark.parametrize("goal", constructs.STATEMENTS)
def test_each_construct_prints_as_text_that_is_read(goal):
    text = str(read_back(str(constructs.statement(goal))))
    assert str(read_back(text)) == text


def printed(goal):
    return str(Statement((), read(goal))).split("\n")


A, ONE = ("var", "a"), parse_term("1")
TWICE = ("union", ("labels", "p"), ("labels", "p", "q"))
FIRST, SECOND = ((("inject", TWICE, n, (("label", TWICE[1 + n], 0), 0)), 0) for n in range(2))
EITHER, U = ("union", "I", "J"), (("map", "u", ("union", "I", "J")), 0)
IN_PIECE = ("array", "i", "I", ("var", "x", (("inject", EITHER, 0, ("i", 0)), 0)))
POSITIVE = ("all", "_1", "I", (">", ("var", "x", ("_1", 0)), ZERO))


def defined(body, space, argument):
    return ("call", "f", ("lambda", "y", space, body), argument)


@pytest.mark.parametrize(
    ("goal", "lines"),
    [
        ((">=", ("count", (("map", "n", "Nat"), 0)), ZERO), ["n >= 0", "given n in Nat"]),
        (("<", ("add", ("var", "not"), ("neg", A)), A), ["not' - a < a"]),
        (POSITIVE, ["x > 0", "given x in Real(I)"]),
        (("<", ("apply", "abs", A), ZERO), ["abs(a) < 0", "given abs in Function(Real, Real)"]),
        (("==", ("delta", FIRST, SECOND), ZERO), ['inject(0, "p") != inject(1, "p")']),
        (("all", "i", "Real", ("<", A, A)), ["all(a < a for i in Real')"]),
        (("and", in_piece(EITHER, 0, U), ("<", ZERO, A)), ["u in I and 0 < a", "given u in I + J"]),
        (
            ("<", ("if", POSITIVE, A, ZERO), A),
            ["(a if all(x[i] > 0 for i in I) else 0) < a", "given x in Real(I)"],
        ),
        (
            ("<", ("sum", "_1", "I", ("call", "T", IN_PIECE, ("member", "I", ("_1", 0)))), A),
            ["sum(T) < a", "given x in Real(I + J)", "where T[i in I] = x[i]"],
        ),
        (
            ("<", defined(ZERO, ("Real",), A), defined(ONE, ("Real", "I"), ("array", "i", "I", A))),
            ["f(a) < f([a for i in I])", "where f(y in Real) = 0", "where f(y in Real(I)) = 1"],
        ),
    ],
)
def test_a_forged_statement_shows_all_that_it_relies_on(goal, lines):
    assert printed(goal) == lines


@pytest.mark.parametrize(
    "goal",
    [
        ("==", ("call", "3", ONE), ONE),
        ("==", ("call", "not", ONE), ONE),
        ("==", ("call", "a", ONE), A),
        ("<", ("call", "c", ZERO), ("call", "c", ONE)),
        ("forall", "c", ("Real",), ("==", ("call", "c", ONE), ONE)),
        ("forall", "a", ("Real",), ("==", ("call", "c", A), A)),
        ("<", ("apply", "abs", A), ("abs", A)),
        ("<", ("call", "exp", ("lambda", "y", ("Real",), ZERO), A), ("exp", A)),
        ("<", ("apply", "sum", ("array", "i", "I", A)), ZERO),
    ],
)
def test_a_name_that_would_pass_for_another_is_refused(goal):
    with pytest.raises(InputError):
        printed(goal)


SHAPES = {"a": "", "u": "S", "v": "S", "r": "A", "M": "SS", "N": "SS", "R": "SA", "Q": "AS", "P": "SAS"}
NUMPY = {
    **{
        name: getattr(np, name)
        for name in ("abs", "sum", "prod", "diag", "outer", "trace", "ones", "zeros", "eye")
    },
    "inv": np.linalg.inv,
    "norm": np.linalg.norm,
    "inf": np.inf,
    "max": lambda x, y=None, axis=None: np.max(x, axis) if y is None else np.maximum(x, y),
    "min": lambda x, y=None, axis=None: np.min(x, axis) if y is None else np.minimum(x, y),
}
FORMS = [
    *3 * ["({} + {})", "({}*{})", "({} @ {})", "({} @ {})"],
    *("({} - {})", "({}/(1 + {}**2))", "max({}, {})", "abs({})", "(-{})", "{}.T", "{}.T", "outer({}, {})"),
    *(
        "sum({})",
        "sum({}, axis=0)",
        "sum({}, axis=1)",
        "max({}, axis=-1)",
        "min({}, axis=1)",
        "prod({}, axis=0)",
    ),
    *("diag({})", "trace({})", "inv({} + 9*eye(S))", "norm({}, 1)", "norm({}, inf)", "({} + ones(A))"),
    *(
        "{}[s]",
        "{}[:, s]",
        "{}[:, c]",
        "{}[:, :, s]",
        "({}[:, None]*{})",
        "({}[None, :] + {})",
        "({}[:, None, :] - {})",
    ),
]


def random_arrays(rng, reader, count):
    """Expressions that the reader accepts, each made from earlier ones."""
    made = list(SHAPES)
    while len(made) < len(SHAPES) + count:
        small = [text for text in made if len(text) < 30]
        text = rng.choice(FORMS).format(*(rng.choice(rng.choice([small, list(SHAPES)])) for _ in range(2)))
        try:
            value = reader.value(text)
        except InputError:
            continue
        made.append(text)
        yield text, value


@pytest.mark.parametrize("seed", range(4))
def test_array_notation_is_read_and_printed_as_numpy_means_it(seed):
    rng, reader, sizes = random.Random(seed), Reader(), {"S": 3, "A": 2 + seed % 2}
    data = {"s": 2, "c": 1}
    for name, axes in SHAPES.items():
        reader.declare(f"{name} in Real({', '.join(axes)})" if axes else "a in Real")
        shape = [sizes[axis] for axis in axes]
        data[name] = np.reshape([rng.randint(-9, 9) / 8 for _ in range(int(np.prod(shape)))], shape)
    reader.declare("s in S and c in A")

    def entry(name, key, choices):
        return data[name] if choices else Fraction(float(data[name][tuple(key)]))

    printed_whole = 0
    for text, value in random_arrays(rng, reader, 150):
        table = Evaluation(sizes.get, entry, budget=10**6).table(value, {})
        ours = np.reshape([float(x) for x in table.values()], [n + 1 for n in max(table)])
        for spelling in (text, show(value)):
            if " for " not in spelling and "delta" not in spelling:
                theirs = eval(spelling, NUMPY | data | sizes)
                assert np.shape(theirs) == ours.shape and np.allclose(theirs, ours), spelling
        printed_whole += " for " not in show(value)
    assert printed_whole > 100
