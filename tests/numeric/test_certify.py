"""`certify` as users call it, and certificates that are forged."""

import copy
import json
import subprocess
import sys
from fractions import Fraction
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import verify
from verify import InputError
from verify.kernel.certificate import replay
from verify.kernel.errors import Rejected
from verify.numeric import apply_theorem, enclose, sparse_array
from verify.symbolic.inputs import Reader

CHAIN = ["0 <= g < 1", "P in Simplex(S, S)", "r, u, v in Real(S)", "v == r + g*P @ v"]
DATA = {"P": [[0.5, 0.5], [0, 1]], "r": [1, 0], "g": 0.5, "u": ["4/3", 0], "eps": 0}


@cache
def residual():
    return verify.prove("abs(u - v) <= eps/(1 - g)", [*CHAIN, "abs(r + g*P @ u - u) <= eps"])


@cache
def mean():
    given = ["p in Simplex(I)", "x in Real(I)", "top >= largest"]
    return verify.prove("p @ x <= top", given, let={"largest": "max(x)"})


@cache
def genuine():
    return json.dumps(verify.certify(residual(), DATA).certificate.document())


def test_a_name_that_an_equation_defines_may_be_left_out():
    result = verify.certify(residual(), DATA)
    assert (result.verdict, result.rests_on, result.eps) == ("certified", (), 0)
    assert "for every such v" in result.statement and "P = [[1/2, 1/2], [0, 1]]" in result.statement


@pytest.mark.parametrize("name", ["eps", "r", "g", "P"])
def test_any_other_makes_it_conditional(name):
    result = verify.certify(residual(), {key: x for key, x in DATA.items() if key != name}, seconds=0.3)
    assert result.verdict == "conditional" and any("<= eps" in line for line in result.rests_on)


def test_an_equation_with_no_solution_certifies_nothing():
    theorem = verify.prove("c >= 0", "x*x == c")
    result = verify.certify(theorem, {"c": -1}, seconds=0.3)
    assert (result.verdict, result.rests_on) == ("conditional", ("the hypothesis x*x == c",))


def test_a_proof_of_existence_has_its_own_hypotheses_checked():
    proof = verify.Proof(claim := "any(y*x == 1 for y in Real)", "x > 0")
    theorem, exists = (
        verify.prove("x*y == 1", "y*x == 1"),
        proof.qed(using=proof.witness(claim, {"y": "1/x"})),
    )
    assert verify.certify(theorem, {"x": 2}, existence=exists).verdict == "certified"
    assert "x > 0 fails" in verify.certify(theorem, {"x": 0}, existence=exists).notes[0]
    unsettled = verify.prove(claim, "z*x == 1")
    assert unsettled.verdict == "proved"
    assert verify.certify(theorem, {"x": 0}, existence=unsettled).verdict == "unknown"
    other = verify.prove("any(y*x == 0 for y in Real)")
    assert verify.certify(theorem, {"x": 0}, existence=other).verdict == "unknown"
    assert verify.certify(theorem, {"x": 2, "y": 1}, existence=exists).verdict == "unknown"


def test_a_failed_hypothesis_names_its_entry():
    result = verify.certify(residual(), DATA | {"u": ["4/3", "1e-30"], "eps": "3e-31"})
    assert result.verdict == "unknown" and "fails at s = 1: its sides are 5e-31 and 3e-31" in result.notes[0]
    result = verify.certify(residual(), DATA | {"P": sparse.csr_array([[0.5, 0.5], [-1, 2]])})
    assert "P in Simplex(S, S) fails at s = 1, s1 = 0: its sides are -1 and 0" in result.notes[0]


@pytest.mark.parametrize("form", [np.array, sparse.coo_matrix, lambda x: np.array(x, dtype=np.float32)])
def test_rows_that_miss_by_rounding_are_rescaled(form):
    at = {"r": [1] * 3, "u": [2] * 3, "g": 0.5, "eps": 0}
    result = verify.certify(residual(), at | {"P": form([[1 / 3] * 3] * 3)})
    assert result.verdict == "certified" and "rescaled" in result.notes[0]
    assert verify.certify(residual(), at | {"P": form([[0.333] * 3] * 3)}).verdict == "unknown"


def test_a_saved_certificate_says_that_rows_were_rescaled(tmp_path):
    verify.certify(mean(), {"p": [0.5, 0.5000000001], "x": [3, 3], "top": 3}).save(tmp_path / "c.json")
    assert "rescaled" in verify.replay(tmp_path / "c.json").statement
    assert "rescaled" not in verify.certify(mean(), {"p": [0.5, 0.5], "x": [3, 3], "top": 3}).statement


@pytest.mark.parametrize(
    "form", [lambda x: [[x]], lambda x: [[str(x)]], lambda x: sparse_array((1, 1), ([0], [0]), [x])]
)
def test_an_exact_leak_is_not_rounding(form):
    stay = 1 - Fraction(1, 10**9)
    assert 10**9 - 1 / (1 - stay * stay) > 10**8  # the true error of u
    at = {"P": form(stay), "g": stay, "r": [1], "u": [10**9], "eps": 0}
    assert verify.certify(residual(), at).verdict == "unknown"


@pytest.mark.parametrize("third", [np.float32(1 / 3), np.longdouble(1) / 3, "0.33333333333333333333", 1 / 3])
def test_a_rounded_entry_beside_exact_ones_is_rescaled(third):
    assert verify.certify(mean(), {"p": [third, "2/3"], "x": [1, 3], "top": 3}).verdict == "certified"


@cache
def below():
    return verify.prove("A[i, j] <= top", ["A in Real(I, J)", "i in I", "j in J", "A <= top"])


def as_read(A):
    result = verify.certify(below(), {"A": A, "top": 2**70})
    return result.certificate.document()["problem"]["at"]["A"]


@pytest.mark.parametrize("form", ["coo", "csr", "csc", "dok", "lil", "dia", "bsr"])
def test_each_sparse_format_is_read(form):
    A = sparse.coo_array([[0, 1.5], [2, 0]]).asformat(form)
    assert "A = [[0, 3/2], [2, 0]]" in verify.certify(below(), {"A": A, "top": 2}).statement


def test_repeated_floats_add_up_as_in_toarray():
    A = sparse.coo_array(([-1e16, *[-1] * 20, 1e16], ([0] * 22, [0] * 22)))
    assert list(map(float, as_read(A)["entries"])) == A.toarray()[0].tolist()


def test_each_column_of_a_table_keeps_its_type():
    table = pd.DataFrame({"a": [2**60 + 1], "b": [0.5], "c": np.float32([0.1]), "d": [True]})
    assert list(map(Fraction, as_read(table)[0])) == [2**60 + 1, Fraction(1, 2), Fraction(1, 10), 1]
    assert as_read([pd.Series([0.1], dtype="float32")]) == [["0.1"]]
    column = pd.Series([0.1, 0], dtype=pd.SparseDtype("float32", 0.0))
    assert as_read([column]) == as_read(column.to_frame().T.astype(column.dtype)) == as_read([[0.1, 0]])


def test_labels_count_wherever_they_stand():
    with pytest.raises(InputError, match="another order along J"):
        as_read([pd.Series({"a": 1, "b": 2}), pd.Series({"b": 1, "a": 2})])
    at = {"A": pd.DataFrame([[1, 2, 3]], columns=[1, 2, 3]), "top": 3}
    with pytest.raises(InputError, match="j may hold positions or the labels of A"):
        verify.certify(below(), at | {"j": 2})
    assert verify.certify(below(), at | {"j": 0}).verdict == "certified"
    named = verify.prove('x["start"] <= 1', ['x in Real({"start", "end"})', 'x["start"] <= 0'])
    assert verify.certify(named, {"x": pd.Series({"start": 0, "end": 5})}).verdict == "certified"
    with pytest.raises(InputError, match="another order"):
        verify.certify(named, {"x": pd.Series({"end": 0, "start": 5})})


@cache
def image():
    return verify.prove(
        "A @ x <= y + 1", ["A in Real(I, J)", "x in Real(J)", "w, y in Real(I)", "A @ x <= y"]
    )


def series(labels):
    return pd.Series([1, 1], labels)


@pytest.mark.parametrize(
    ("rows", "w", "y"),
    [
        (None, ["a", "b"], ["b", "a"]),
        (["u", "v"], ["a", "b"], ["b", "a"]),
        (None, [0, 1], [1, 2]),
        (None, pd.array([None, 1]), pd.array([1, None])),
        (None, [10, 20], ["20", "10"]),
        (None, pd.date_range("2020-01-01", periods=2), pd.date_range("2020-01-02", periods=2)),
    ],
)
def test_a_label_has_one_position_in_all_tables(rows, w, y):
    at = {"A": pd.DataFrame(np.eye(2), rows), "x": [1, 1], "w": series(w)}
    assert verify.certify(image(), at | {"y": series(w)}).verdict == "certified"
    with pytest.raises(InputError, match="another order along I"):
        verify.certify(image(), at | {"y": series(y)})


def test_a_square_table_is_not_read_across_its_labels():
    A = pd.DataFrame([[0, 0], [1, 1]], ["u", "v"], ["a", "b"])
    at = {"x": series(["a", "b"]), "y": pd.Series({"u": 1, "v": 1})}
    assert (A @ at["x"] > at["y"]).any()
    assert verify.certify(image(), at | {"A": A}).verdict == "unknown"
    with pytest.raises(InputError, match="transposed"):
        verify.certify(image(), at | {"A": A.T})


def test_the_levels_of_an_index_run_through_a_product():
    theorem = verify.prove(
        "x[s, a] <= 9", ["x in Real(S*A)", "v in Real(S)", "s in S", "a in A", "x[s, a] <= v[s]", "v <= 9"]
    )
    x = pd.Series(range(6), pd.MultiIndex.from_product([["s", "t"], ["a", "b", "c"]]))
    at = {"v": pd.Series({"s": 9, "t": 9}), "s": 0, "a": 1}
    assert verify.certify(theorem, at | {"x": x}).verdict == "certified"
    for other in (x.swaplevel().sort_index(), x.sort_index(level=1), x[::-1]):
        with pytest.raises(InputError, match="the labels of"):
            verify.certify(theorem, at | {"x": other})


def test_a_subset_is_no_list_of_members_and_has_no_mask():
    given = ["x in Real(I)", "B in Subset(I)", "all(x[i] >= 0 for i in B)"]
    theorem = verify.prove("sum(x[i] for i in B) >= 0", given)
    result = verify.certify(theorem, {"x": [-5, 1], "B": [False, True]})
    assert replay(result.certificate.document()).conclusion.verdict == "certified"
    assert "B = [False, True]" in result.statement
    assert verify.certify(theorem, {"x": [-5, 1, 1], "B": [0, 1, 1]}).verdict == "certified"
    masked = np.ma.array([False, True], mask=[True, False])
    for B, message in (
        ([0, 1], "list of members"),
        (masked, "masked"),
        (pd.Series([True, None], dtype="boolean"), "True or False for each"),
        ([[True], False], "differ in length"),
    ):
        with pytest.raises(InputError, match=message):
            verify.certify(theorem, {"x": [-5, 1], "B": B})


def test_a_stack_of_sparse_matrices_with_repeated_entries():
    theorem = verify.prove("sum(P) <= top", ["P in Real(A, S, S)", "sum(P) == top"])
    layers = [sparse.coo_array(([1, 2], ([0, 0], [1, 1])), shape=(2, 2)), sparse.csc_array([[0, 0], [4, 0]])]
    assert (
        "P = [[[0, 3], [0, 0]], [[0, 0], [4, 0]]]"
        in verify.certify(theorem, {"P": layers, "top": 7}).statement
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tops": 1}, "'tops' is no number, array or index set of the theorem, which has top"),
        ({"x": [1, 2, 3]}, "x has 3 entries along I, but p has the shape"),
        ({"I": 3}, "I is given as 3"),
        ({"x": [[1, 2]]}, r"x has the shape \(1, 2\)"),
        ({"top": [3]}, "top has the shape"),
        ({"p": [], "x": []}, "empty axis"),
        ({"x": [1, np.nan]}, r"x\[1\] must be finite"),
        ({"top": np.inf}, "must be finite"),
        ({"x": sparse.coo_array(np.array([1, -np.inf]))}, "must be finite"),
        ({"x": [1, 2j]}, "must be a number"),
        ({"x": pd.Series([3, 1]).sort_values()}, "labels of x are in another order"),
        ({"p": pd.Series({"a": 1, "b": 0}), "x": pd.Series({"b": 1, "a": 3})}, "another order"),
        ({"p": pd.Series({"a": 1, "b": 0}), "x": pd.Series({"b": 1, "c": 3})}, "another order"),
        ({"x": {"a": 1}}, "x must be a number, an array"),
        ({"x": {"shape": 2, "positions": [[0]], "entries": [1]}}, "the shape must be a list"),
        ({"x": {"shape": [2], "positions": [[0], [0]], "entries": [1]}}, "one list for each axis"),
        ({"x": sparse.coo_array((np.int8([100, 100]), ([0, 0],)), shape=(2,))}, "past the range of int8"),
        ({"x": sparse.coo_array(([True, True], ([0, 0],)), shape=(2,))}, "past the range of bool"),
        ({"x": [sparse.coo_array([1, 2]), np.ma.array([1, 9], mask=[0, 1])]}, "all sparse or all dense"),
        ({"x": [sparse.coo_array([1, 2]), [Fraction(1, 3), 1]]}, "all sparse or all dense"),
    ],
)
def test_bad_data_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        verify.certify(mean(), {"p": [0.5, 0.5], "x": [1, 3], "top": 3} | change)


def test_a_bound_on_a_norm_names_its_entry_and_a_map_its_range():
    theorem = verify.prove("x[m] <= 1", ["x in Real(I)", "m in I", "norm(x, inf) <= 1"])
    assert (
        "fails at i = 2: its sides are 5 and 1" in verify.certify(theorem, {"x": [0, 1, -5], "m": 0}).notes[0]
    )
    with pytest.raises(InputError, match="m is -1, outside 0 to 1"):
        verify.certify(theorem, {"x": [0, 1], "m": -1})


def test_only_a_theorem_certifies():
    assert verify.certify(verify.prove("x > 0"), {"x": 1}).verdict == "unknown"
    proof = verify.Proof("x > 0")
    assert verify.certify(proof.qed(using=proof.cite("x > 0", "Hearsay")), {"x": 1}).verdict == "conditional"
    with pytest.raises(InputError, match="one statement"):
        verify.certify(verify.confirm("x > 0", at={"x": 1}), {"x": 1})


def test_the_arrays_are_copied():
    x = np.array([1.0, 3.0])
    result = verify.certify(mean(), {"p": [0.5, 0.5], "x": x, "top": 3})
    x[0] = 9
    assert replay(result.certificate.document()).conclusion.verdict == "certified"


def test_a_search_can_ask_what_to_claim():
    at = {"p": [1, 0], "x": ["1/3", 0]}
    low, high = enclose(mean().certificate, "largest", at)
    assert low < Fraction(1, 3) < high < low + Fraction(1, 10**15)
    assert enclose(mean().certificate, "largest", at, exactly=True) == (Fraction(1, 3),) * 2
    assert apply_theorem(mean().certificate, at | {"top": high}).verdict == "certified"


def test_replay_loads_no_solver(tmp_path):
    verify.certify(residual(), DATA | {"P": sparse.csr_array(DATA["P"])}).save(tmp_path / "c.json")
    code = "import sys, verify; print(verify.replay(sys.argv[1]).verdict, *sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code, tmp_path / "c.json"], text=True).split()
    assert words[0] == "certified" and not {"scipy", "sympy", "z3", "cvxpy"} & set(words)


def in_sparse_form(positions, entries):
    return lambda d: d["problem"]["at"].update(
        P={"shape": [2, 2], "positions": positions, "entries": entries}
    )


FORGERIES = {
    "an entry": lambda d: d["problem"]["at"].update(u=["4/3", "1e-300"]),
    "the goal": lambda d: d["problem"].update(goal=["<", ["num", "1"], ["num", "0"]]),
    "a hypothesis less": lambda d: d["problem"]["given"].pop(),
    "no existence": lambda d: d["evidence"].pop("existence"),
    "existence unproved": lambda d: d["evidence"]["existence"].update(steps=[]),
    "a value less": lambda d: d["problem"]["at"].pop("eps"),
    "the discount less": lambda d: d["problem"]["at"].pop("g"),
    "a wrong solution": lambda d: d["problem"]["at"].update(v=["5", "5"]),
    "a smaller set": lambda d: d["problem"]["at"].update(S=1),
    "an empty set": lambda d: d["problem"]["at"].update(S=0, P=[], r=[], u=[]),
    "no set": lambda d: d["problem"]["at"].pop("S"),
    "a stray name": lambda d: d["problem"]["at"].update(Nat=1),
    "an infinite bound": lambda d: d["problem"]["at"].update(eps="inf"),
    "a pair twice": in_sparse_form([[0, 0, 0, 1], [0, 1, 1, 1]], ["1/2", "1/2", "7", "1"]),
    "pairs out of order": in_sparse_form([[1, 0, 0], [1, 0, 1]], ["1", "1/2", "1/2"]),
    "a negative position": in_sparse_form([[0, 0, 1], [0, 1, -1]], ["1/2", "1/2", "1"]),
    "a position past the end": in_sparse_form([[0, 0, 0], [0, 1, 3]], ["1/2", "1/2", "1"]),
    "an empty row": in_sparse_form([[0, 0], [0, 1]], ["1/2", "1/2"]),
    "a value reported as none": lambda d: (
        d["problem"].update(reports={"eps": "none"}) or d["conclusion"].update(facts={"eps": None})
    ),
    "a stronger fact": lambda d: d["conclusion"]["facts"].update(eps="-1"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_refused(name):
    document = json.loads(genuine())
    assert replay(copy.deepcopy(document)).conclusion.verdict == "certified"
    FORGERIES[name](document)
    with pytest.raises((Rejected, InputError)):
        replay(document)


def test_a_number_cannot_pass_for_the_verdict():
    result = verify.certify(verify.prove("verdict >= 0", "verdict > 0"), {"verdict": 1})
    assert result.to_json()["verdict"] == "certified"


def test_a_lemma_of_the_library_is_named_by_its_id():
    at = {"p": [1, 0], "q": [0.5, 0.5]}
    assert verify.certify("gibbs", at).verdict == apply_theorem("gibbs", at).verdict == "certified"


def test_only_a_negation_that_rests_on_nothing_refutes():
    negation = verify.prove("not x <= y", given=["x >= z + 1", "z >= y"]).certificate
    result = apply_theorem(negation, {"x": 2, "y": 0, "z": 1}, refutes=True)
    assert result.verdict == "refuted" and result.statement.startswith("x <= y")
    assert apply_theorem(negation, {"x": 0, "y": 0, "z": 1}, refutes=True).verdict == "unknown"
    assert apply_theorem(negation, {"x": 0, "y": 0}, refutes=True).verdict == "unknown"
    plain = verify.prove("x > y", given="x >= y + 1").certificate
    assert apply_theorem(plain, {"x": 2, "y": 0}, refutes=True).verdict == "unknown"


def test_an_array_may_be_a_term_in_the_others():
    def with_term(text, **at):
        term = Reader().statement(f"E(p, {text}) >= 0", "p, x, y in Real(I)", None)[0].goal[1][2]
        at = {"p": [1, 0], "y": [4, 9], "top": 3} | at
        return apply_theorem(mean().certificate, at, terms={"x": term})

    assert "x = sqrt(y)" in with_term("sqrt(y)").statement and with_term("sqrt(y)").verdict == "certified"
    assert with_term("sqrt(y)", y=[4, 9.001]).verdict == "unknown"
    assert with_term("0*log(y)", y=[4, -1]).verdict == "unknown"
    assert with_term("x + y").verdict == with_term("y - 9", x=[0, 0]).verdict == "unknown"
    over_another_set = ("array", "j", "J", ("var", "y", ("j", 0)))
    at = {"p": [1, 0], "y": [1], "top": 3}
    assert apply_theorem(mean().certificate, at, terms={"x": over_another_set}).verdict == "unknown"
