"""Each question as a theorem of `library/approximation.py`, at its arrays. This decides what is asked."""

from collections.abc import Iterable
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from verify.algebra.arrays import Arrays, dense_or_sparse, placed, sparse, vector
from verify.algebra.matrices import afford, matrix, weighted_transpose
from verify.algebra.solve import basic_solution
from verify.algebra.td import RewardProcess, Update
from verify.algebra.uniqueness import right_inverse, shrinking, ties
from verify.kernel.certificate import Fields, to_json
from verify.kernel.errors import InputError, Rejected
from verify.kernel.features.moves import distribution, rescaled
from verify.kernel.numbers import fraction
from verify.kernel.verdicts import Conclusion
from verify.theorems import proved, stated_problem, stored

_LONG_BITS = 512
_SOLUTION = dict.fromkeys(("weights", "values"), "exact") | dict.fromkeys(
    ("unique_weights", "unique_values"), "flag"
)


class Instance(NamedTuple):
    """The fields of a `numeric.instance`, and words for its reader."""

    problem: Fields
    evidence: Fields
    notes: tuple[str, ...]
    wording: Conclusion | None = None


def read_span(question: Fields) -> tuple[fmpq_mat, fmpq_mat]:
    X = matrix(question["features"], "features")
    V = matrix(question["targets"], "targets", X.nrows())
    afford(X.nrows(), min(X.nrows(), X.ncols() + V.ncols()), X.entries() + V.entries())
    return X, V


def read_fit(question: Fields) -> tuple[fmpq_mat, list[fmpq], fmpq_mat]:
    X = matrix(question["features"], "features")
    v = matrix(question["targets"], "targets", X.nrows())
    if v.ncols() != 1:
        raise InputError("targets must be one number for each state")
    d = distribution(question["weighting"], "weighting", X.nrows())
    afford(X.nrows(), X.ncols(), X.entries(), X.entries(), d)
    afford(X.nrows(), 1, v.entries())
    return X, d, v


def require_values(chain: RewardProcess) -> None:
    for state in chain.endless[:1]:
        name = chain.question.model.state_name(state)
        raise InputError(f"at discount 1 every episode must end, but from state {name} the policy never does")


def span(question: Fields, X: fmpq_mat, V: fmpq_mat, relation: fmpq_mat | None) -> Instance:
    """That the features give the targets or, with a relation, that they do not."""
    at = feature_arrays(X) | {"J": V.ncols(), "V": dense_or_sparse(V)}
    if relation is not None:
        note = "Combining the states by the relation cancels every feature, but not every target."
        return _refutation("span", question, at, relation, [note])
    if _has_long_weights(X) and (M := right_inverse(X)) is not None:
        return instance("span.everything", question, at | {"M": M}, {})
    kept, W = basic_solution(X, V)
    at["W"] = sparse((X.ncols(), V.ncols()), placed(W, kept, range(V.ncols())))
    return instance("span", question, at, {})


def _has_long_weights(X: fmpq_mat) -> bool:
    """An exact weight is a ratio of determinants, so it may be as long as a whole column of features."""
    bits = sum(x.height_bits() - 1 for x in X.entries() if x)
    return X.ncols() >= X.nrows() and bits > _LONG_BITS * X.ncols()


def fit(question: Fields, X: fmpq_mat, d: list[fmpq], v: fmpq_mat, w: fmpq_mat) -> Instance:
    at = _approximation(X, d, v, w) | ties(weighted_transpose(X, d).transpose(), X)
    return instance("fit", question, at, {"error": "exact"} | _SOLUTION)


def projection(question: Fields, update: Update, v: fmpq_mat, w: fmpq_mat) -> Instance:
    X, d = update.X, update.d
    at = _approximation(X, d, v, w) | _ending(update) | ties(weighted_transpose(X, d).transpose(), X)
    reports = {"error": "exact"} | _SOLUTION | {"true_values": "exact"}
    return instance("projection", question, at, reports, rescaled(update.question))


def fixed_point(question: Fields, update: Update, v: fmpq_mat, w: fmpq_mat, best: fmpq_mat) -> Instance:
    """`best` is the projection's weights."""
    X, d, k, name = update.X, update.d, update.contraction, "fixed-point"
    least = _error(v - X * best, d)
    at = _approximation(X, d, v, w) | _ending(update) | ties(update.system[0], X)
    at |= {"projection": vector(best.entries()), "best_error": fraction(least)}
    if k is not None:
        at["contraction"], name = fraction(k), "fixed-point.contraction"
    if k is not None and k < 1:
        at["error_bound"], name = fraction(least / (1 - k)), "fixed-point.bound"
    errors = {
        x: "exact" if x in at else "none" for x in ("error", "best_error", "error_bound", "contraction")
    }
    reports = errors | _SOLUTION | {"true_values": "exact"}
    return instance(name, question, at, reports, rescaled(update.question))


def no_fixed_point(question: Fields, update: Update, relation: fmpq_mat) -> Instance:
    at = feature_arrays(update.X) | {"d": vector(update.d)} | chain_arrays(update)
    note = "Whatever the weights, the expected update has the same nonzero product with the relation."
    return _refutation("fixed-point", question, at, relation, [note, *rescaled(update.question)])


def feature_arrays(X: fmpq_mat) -> Arrays:
    return {"S": X.nrows(), "I": X.ncols(), "X": dense_or_sparse(X)}


def _approximation(X: fmpq_mat, d: list[fmpq], v: fmpq_mat, w: fmpq_mat) -> Arrays:
    values = X * w
    columns = {"true_values": v, "weights": w, "values": values}
    at = feature_arrays(X) | {"d": vector(d)} | {name: vector(x.entries()) for name, x in columns.items()}
    return at | {"error": fraction(_error(v - values, d))}


def _error(miss: fmpq_mat, d: list[fmpq]) -> fmpq:
    tops, bottom = miss.numer_denom()
    return sum(share * top**2 for share, top in zip(d, tops.entries(), strict=True)) / bottom**2


def chain_arrays(chain: RewardProcess) -> Arrays:
    return {"P": _transitions(chain), "r": vector(chain.r.entries()), "g": chain.question.discount}


def _transitions(chain: RewardProcess) -> object:
    if 3 * sum(map(len, chain.rows)) > chain.size**2:
        return dense_or_sparse(chain.P)
    P = {(state, successor): p for state, row in enumerate(chain.rows) for successor, p in row.items()}
    return sparse((chain.size,) * 2, P)


def _ending(chain: RewardProcess) -> Arrays:
    require_values(chain)
    return chain_arrays(chain) | {"t": shrinking(chain.rows, chain.discount)}


def _refutation(name: str, question: Fields, at: Arrays, relation: fmpq_mat, notes: list[str]) -> Instance:
    at = at | {"relation": vector(relation.entries())}
    return instance(f"{name}.wrong", question, at, {"relation": "exact"}, notes)


def instance(
    name: str, question: Fields, at: Arrays, reports: dict[str, str], notes: Iterable[str] = ()
) -> Instance:
    id = f"approximation.{name}"
    arrays = {"features_label": "X", "targets_label": "V" if "V" in at else "true_values"}
    labels = {array: question[key] for key, array in arrays.items() if question.get(key) is not None}
    fields = {"at": at, "reports": reports, "labels": labels, "refutes": name.endswith(".wrong")}
    return Instance({**stored(id).problem, **fields}, proved(id), tuple(notes))


def require_theorem(problem: Fields, ids: Iterable[str]) -> str:
    """Which of these theorems the problem states."""
    for id in ids:
        if all(to_json(problem[part]) == to_json(stated_problem(id)[part]) for part in ("given", "goal")):
            return id
    raise Rejected("the theorem does not answer the question named")
