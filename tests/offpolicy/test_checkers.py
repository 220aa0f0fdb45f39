import copy
import json
from fractions import Fraction as F

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from tests.offpolicy.helpers import SHAPES, parabola
from verify import InputError, LimitError
from verify.kernel.certificate import replay
from verify.kernel.errors import Rejected
from verify.offpolicy import KERNELS, Context, Model, Piecewise
from verify.offpolicy.kernels import check_pieces

h, u = sp.symbols("h u")


def saved(result):
    return json.loads(json.dumps(result.certificate.document()))


@pytest.mark.parametrize(
    ("name", "constants"),
    [("epanechnikov", ("1/5", "3/5")), ("box", ("1/3", "1/2")), ("triangular", ("1/6", "2/3"))],
)
def test_textbook_constants(name, constants):
    result = KERNELS[name].check()
    assert result.verdict == "certified"
    assert (result.second_moment, result.roughness) == tuple(map(F, constants))
    assert KERNELS[name].check(roughness=F(constants[1]) + F(1, 10**30)).verdict == "refuted"


@pytest.mark.parametrize(
    ("breaks", "pieces", "fault"),
    [
        ([-1, 1], [[1, 0, -1]], "integrates to 4/3"),
        ([0, 1], [1], "differ"),
        ([-1, 1], [["1/2", "1/4"]], "differ"),
        ([-1, 1], [["9/8", 0, "-15/8"]], "negative"),
        ([-2, -1, 1, 2], ["-1/2", 1, "-1/2"], "negative"),
    ],
)
def test_what_is_no_kernel_is_refuted(breaks, pieces, fault):
    result = check_pieces(Piecewise(breaks, pieces), {})
    assert result.verdict == "refuted"
    assert [fault in note for note in result.notes] == [True] * len(result.notes)


@given(
    st.lists(st.tuples(st.fractions(-1, 2, max_denominator=4), st.integers(1, 2)), max_size=3), st.booleans()
)
def test_the_sign_is_decided_as_the_known_roots_say(roots, flip):
    polynomial = sp.Poly((-1) ** flip * sp.prod((u**2 - sp.Rational(r)) ** k for r, k in roots), u)
    negative = any(polynomial.eval(sp.Rational(k, 101)) < 0 for k in range(102))
    notes = check_pieces(Piecewise([-1, 1], [polynomial.all_coeffs()[::-1]]), {}).notes
    assert any("negative" in note for note in notes) == negative


def test_moments_as_polynomials_in_the_bandwidth():
    variance = 6 * (1 + 3) / (5 * h) - 1 + 12 * h / 35 - 2 * h**2 / 5 + 2 * h**3 / 35 - h**4 / 25
    result = parabola(noise=3).moments(up_to=1, mean=1 + 0.2 * h**2, variance=variance)
    assert result.verdict == "certified"
    assert result.mean("1/2") == F(21, 20)


def test_a_claim_that_holds_only_at_the_largest_bandwidth_is_refuted():
    assert parabola().moments(bandwidth=1, mean="6/5").verdict == "certified"
    result = parabola().moments(up_to=1, mean="6/5")
    assert (result.verdict, result.notes) == ("refuted", ("But at h = 1/2, E[estimate] = 21/20.",))


def test_no_polynomial_is_claimed_once_the_window_passes_a_break():
    with pytest.raises(InputError, match="passes the break"):
        parabola().moments(up_to="1.001")


def test_a_lopsided_kernel_looks_at_the_treatments_below_the_target():
    model = Model(Context(Piecewise.uniform(-1, 1), [0, 1], 0))
    assert model.moments(Piecewise.uniform(0, 1), up_to=1).mean.terms == {1: F(-1, 2)}


def random_context(rng, probability):
    def polynomial():
        return rng.integers(-3, 4, 3).tolist()

    cut, low = F(int(rng.integers(1, 8)), 8), F(int(rng.integers(0, 4)), 4)
    return Context(
        Piecewise([0, cut, 1], [low, (1 - low * cut) / (1 - cut)]),
        Piecewise([-1, "0.33", 1], [polynomial(), polynomial()]),
        F(int(rng.integers(0, 6)), 5),
        noise=int(rng.integers(3)),
        probability=probability,
        regression=polynomial() if rng.random() < 0.5 else None,
        propensity=Piecewise([0, "0.45", 1], ["1/4", 2]) if rng.random() < 0.5 else None,
    )


def by_quadrature(context, shape, width, boundary, clip):
    functions, target = context.functions, float(context.target)
    cuts = [target - width, target, target + width, *(float(b) for f in functions.values() for b in f.breaks)]
    r, used = functions.get("regression", lambda t: 0), functions.get("propensity", functions["density"])

    def integrate(f):
        return quad(f, 0, 1, points=[t for t in cuts if 0 < t < 1])[0]

    mass = integrate(lambda t: shape((target - t) / width))
    divisor = {"none": 1, "mass": mass / width, "integral": mass}[boundary]

    def moment(t, power):
        if not functions["density"](t):
            return 0
        w = shape((target - t) / width) / (width * max(used(t), clip) * divisor)
        term = r(target) + w * (functions["mean"](t) - r(t))
        return functions["density"](t) * (term**power + (power - 1) * w * w * float(context.noise))

    return np.array([integrate(lambda t, k=k: moment(t, k)) for k in (1, 2)])


@pytest.mark.parametrize("seed", range(18))
def test_moments_agree_with_quadrature_of_the_definition(seed):
    rng = np.random.default_rng(seed)
    name, boundary = ["epanechnikov", "box", "triangular"][seed % 3], ["none", "mass", "integral"][seed // 6]
    width, clip = rng.choice([0.1, 0.35, 1.5]), rng.choice([0, 0.6])
    contexts = [random_context(rng, "1/3"), random_context(rng, None)]
    parts = [by_quadrature(context, SHAPES[name], width, boundary, clip) for context in contexts]
    mean, square = (parts[0] + 2 * parts[1]) / 3
    result = Model(*contexts).moments(name, bandwidth=width, boundary=boundary, clip=clip)
    assert (float(result.mean), float(result.variance)) == pytest.approx((mean, square - mean**2))
    assert replay(saved(result)).conclusion == result.certificate.conclusion


def leaves(node, path=()):
    if not isinstance(node, dict | list):
        return [path]
    keys = node if isinstance(node, dict) else range(len(node))
    return [leaf for key in keys for leaf in leaves(node[key], (*path, key))]


RESULTS = {
    "kernel": lambda: KERNELS["triangular"].check(roughness="2/3"),
    "moments": lambda: parabola().moments(up_to=1, mean=1 + h**2 / 5),
    "refutation": lambda: parabola().moments(bandwidth="1/2", bias=0),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_saved_certificate_replays_and_a_corrupted_one_does_not(name):
    result = RESULTS[name]()
    document = saved(result)
    assert replay(document).conclusion == result.certificate.conclusion
    paths = leaves(document["problem"], ("problem",))
    paths += leaves(document["conclusion"]["facts"], ("conclusion", "facts"))
    for *parents, key in paths:
        for junk in ("-7", None, [], "nan"):
            node = changed = copy.deepcopy(document)
            for parent in parents:
                node = node[parent]
            node[key] = junk
            try:
                replay(changed)
            except (InputError, Rejected):
                continue
            # Widening the mean's range changes nothing, and a second wrong claim is refuted like the first.
            assert junk == "-7"
            assert parents[-2:] == ["mean", "breaks"] or (name == "refutation" and "claims" in parents)


def test_a_conclusion_does_not_carry_over_to_another_problem():
    first, second = saved(parabola(1).moments(up_to=1)), saved(parabola(2).moments(up_to=1))
    with pytest.raises(Rejected):
        replay(first | {"conclusion": second["conclusion"]})
    with pytest.raises(Rejected):
        replay(first | {"kind": "offpolicy.kernel", "conclusion": second["conclusion"]})


FLAT = Piecewise.uniform(0, 1)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Model(), "not empty"),
        (lambda: Piecewise([1, 0], [1]), "increasing"),
        (lambda: Model(Context(Piecewise([0, 1], [2]), 1, 0)), "integrates to 2"),
        (lambda: Model(Context(Piecewise([0, 1], [[0, 2]]), 1, 0)), "constant"),
        (lambda: Model(Context(Piecewise([0, 1, 2], [2, -1]), 1, 0)), "negative"),
        (lambda: Model(Context(FLAT, 1, 2)), "outside"),
        (lambda: Model(Context(FLAT, 1, 0, noise=-1)), "noise"),
        (lambda: Model(Context(FLAT, 1, 0, probability="1/2")), "sum to 1/2"),
        (lambda: Model(Context(FLAT, Piecewise([0, 0.5], [1]), 0)), "cover"),
        (lambda: Model(Context(FLAT, Piecewise([0, 0.5, 1], [1, 2]), 0.5)).moments(up_to=0.1), "jumps"),
        (lambda: Model(Context(FLAT, 1, 0, propensity=0)).moments(up_to=1), "propensity"),
        (lambda: parabola().moments("gaussian", up_to=1), "not a piecewise polynomial"),
        (lambda: parabola().moments(bandwidth=0), "positive"),
        (lambda: parabola().moments(), "either"),
        (lambda: parabola().moments(up_to=1, average=1), "cannot be claimed"),
        (lambda: parabola().moments(up_to=1, mean=sp.sqrt(h)), "whole powers"),
    ],
)
def test_bad_models_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_limits():
    awkward = [F(1, 10**70 + k) for k in range(13)]
    for build in (
        lambda: Piecewise([0, 1], [[1] * 14]),
        lambda: Piecewise(range(34), [1] * 33),
        lambda: Piecewise([0, "1e-100"], [1]),
        lambda: Model(*[Context(FLAT, 1, 0)] * 17),
        lambda: Model(*(Context(FLAT, awkward, x) for x in awkward)).moments(bandwidth=1),
    ):
        with pytest.raises(LimitError, match="limit"):
            build()
