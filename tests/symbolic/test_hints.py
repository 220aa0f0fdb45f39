"""Search proposes facts: such as the sign of a solution."""

import verify
from verify.kernel.symbolic.clauses import holds
from verify.kernel.symbolic.polynomials import Poly
from verify.symbolic.search.samples import Samples

VISITS = ["0 <= g < 1", "P in Simplex(S, S)", "m in Simplex(S)", "d in Real(S)", "d == (1 - g)*m + g*(d @ P)"]


def test_the_solution_of_a_flow_equation_is_nonnegative():
    assert verify.prove("d >= 0", VISITS, seconds=60).verdict == "proved"
    assert verify.prove("d >= m", VISITS, seconds=1).verdict != "proved"


def test_a_guess_with_no_terms_is_judged_at_the_samples():
    assert not Samples([], patience=0).allow([holds(Poly.of(0), "<")])
    assert Samples([], patience=0).allow([holds(Poly.of(0), "<=")])
