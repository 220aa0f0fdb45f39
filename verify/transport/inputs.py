"""Users' arrays, copied into the kernel's forms so that later changes to them change nothing."""

from collections.abc import Mapping
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from verify.coupling.model import Model, Moves
from verify.files.cells import is_counter
from verify.files.headings import Headed, Names, are_positions, headed, matched, overlap
from verify.kernel.arrays import Numbers, indices
from verify.kernel.errors import InputError
from verify.kernel.numbers import exact, text
from verify.kernel.rows import Floats
from verify.tolerances.terms import is_single

AS_STORED = "The points are read as the binary floats that hold them, not as the decimals that print them."


def by_name(table: Any, rows: Names, columns: Names, name: str) -> Any:
    """A headed plan, or vector of weights, in the order of the problem's own headings."""
    frame = headed(table)
    for headings, own, other in ((frame.rows, rows, columns), (frame.columns, columns, rows)):
        if overlap(headings, other) and not overlap(headings, own) and not are_positions(headings):
            raise InputError(
                f"{name} has the names of targets for sources, or the reverse; is a table transposed?"
            )
    return matched(frame, rows, columns, name)


def labels(of_costs: Names, of_weights: Names) -> Names:
    """The names of one side. Those of the weights stand in where the costs have none but their numbers."""
    unnamed = not of_costs or (is_counter(of_costs, [0]) and not are_positions(of_weights))
    return of_weights if unnamed else of_costs


def require_plain_order(of_costs: Names, given: Headed, name: str) -> None:
    """`value_counts` leaves positions out of order, and unlabeled costs may follow either order."""
    if of_costs or not given.rows or not are_positions(given.rows) or is_counter(given.rows):
        return
    if not np.array_equal(given.entries, matched(Headed(given.entries, given.rows), (), (), name)):
        raise InputError(
            f"the index of {name} holds positions out of order, and the costs have no labels to match; "
            f"pass {name}.sort_index() to go by the index, or {name}.to_numpy() to keep the order"
        )


def as_vector(data: Any) -> Any:
    """A pandas table of a single row or column as a Series, whose index then names the weights.

    An empty vector is POT's way to leave the weights out.
    """
    if getattr(data, "shape", None) == (0,) or (isinstance(data, list | tuple) and not data):
        return None
    if hasattr(data, "iloc") and data.ndim == 2 and 1 in data.shape:
        return data.iloc[:, 0] if data.shape[1] == 1 else data.iloc[0]
    return data


def frozen(data: Any, name: str, ndim: int | None, *, infinite: bool = False) -> Numbers:
    if hasattr(data, "tocoo"):
        raise InputError(f"{name} must be dense: a sparse matrix does not say what its missing entries mean")
    numbers = Numbers.read(data, name, ndim, infinite=infinite)
    floats = np.array(numbers.floats, order="C")
    floats.flags.writeable = False
    return Numbers(floats, numbers.rationals, numbers.rounding)


def weights(data: Any, name: str, count: int) -> Numbers:
    """A vector, a single row or a single column. None stands for equal weights that sum to 1."""
    if data is None:
        return Numbers.read([Fraction(1, max(count, 1))] * count, name)
    numbers = frozen(data, name, None)
    if len(numbers.shape) == 2 and 1 in numbers.shape:
        numbers = flattened(numbers)
    return Numbers.read(numbers, name, 1)


def are_exact(given: Any, weights: Numbers) -> bool:
    """Whether weights are free of rounding: left out, whole, or given as fractions."""
    if given is None or (weights.rationals is None and not (weights.floats % 1).any()):
        return True
    entries = np.ravel(np.asarray(given, dtype=object)) if not isinstance(given, Numbers) else [0.5]
    return all(
        isinstance(x, Rational) or (isinstance(x, str) and "." not in x and "e" not in x.lower())
        for x in entries
    )


def flattened(numbers: Numbers) -> Numbers:
    return numbers.take(np.ones(numbers.shape, dtype=bool))


def scalar(value: Any, name: str) -> Numbers:
    """A number, or an array or tensor that holds just one, with its precision."""
    if not hasattr(value, "shape") or isinstance(value, np.generic):
        number = exact(value, name)
        return Numbers.read([value if isinstance(value, np.float32) else number], name)
    entries = flattened(Numbers.read(np.atleast_1d(value), name))
    if entries.shape != (1,):
        raise InputError(f"{name} must be one number, but its shape is {tuple(value.shape)}")
    return entries


def clouds(x: Any, y: Any) -> tuple[Numbers, Numbers, tuple[Names, Names]]:
    """The points, with their columns matched by name, and the names of their rows."""
    x, y = headed(x), headed(y)
    aligned = matched(Headed(y.entries, (), y.columns), (), x.columns, "y") if x.columns else y.entries
    return points(x.entries, "x"), points(aligned, "y"), (x.rows, y.rows)


def labeled_weights(a: Any, b: Any, names: tuple[Names, Names]) -> tuple[Any, Any, tuple[Names, Names]]:
    """The weights in the order of the sources and the targets, and the labels of those."""
    a, b = headed(as_vector(a)), headed(as_vector(b))
    for own, side, name in zip(names, (a, b), "ab", strict=True):
        require_plain_order(own, side, name)
    sources, targets = labels(names[0], a.rows), labels(names[1], b.rows)
    return by_name(a, sources, targets, "a"), by_name(b, targets, sources, "b"), (sources, targets)


def metric_name(metric: str, order: Any) -> str:
    """As the kernel spells it. scipy and POT take 2 for a Minkowski order that is left out."""
    if metric == "minkowski":
        return f"minkowski:{text(exact(2 if order is None else order, 'the order'))}"
    if order is not None:
        raise InputError(f"only the metric minkowski takes an order, and {metric} does not")
    return metric


def points(data: Any, name: str) -> Numbers:
    """One point to a row. A vector holds points on a line."""
    numbers = frozen(data, name, None)
    return Numbers.read(numbers.take(np.s_[:, None]) if len(numbers.shape) == 1 else numbers, name, 2)


def as_stored(cloud: Numbers) -> Numbers:
    """The points that a solver sees. Far from 0, float32 is well off the decimal that prints it."""
    return Numbers(cloud.floats.astype(np.float32).astype(float)) if is_single(cloud) else cloud


def in_binary(cloud: Numbers) -> Numbers:
    """The same for doubles too, and with the precision kept."""
    if is_single(cloud):
        return Numbers(as_stored(cloud).floats, rounding=cloud.rounding)
    return Numbers(cloud.floats, np.asarray(np.frompyfunc(Fraction, 1, 1)(cloud.floats)))


@np.errstate(all="ignore")
def are_blurred(*clouds: Numbers) -> bool:
    """Whether the costs between the stored points can be well off those between their decimals."""
    if any(cloud.rationals is not None or not cloud.floats.size for cloud in clouds):
        return False
    if not any((cloud.floats % 1).any() or abs(cloud.floats).max() >= 2**24 for cloud in clouds):
        return False
    if is_single(*clouds):
        return True
    joined = np.concatenate([cloud.floats for cloud in clouds])
    spread = np.ptp(joined, axis=0)
    return bool((abs(joined).max(axis=0) > 1e5 * spread)[spread > 0].any())


def plan_entries(plan: Any, model: Model) -> dict[str, Any]:
    """The nonzero entries of a dense, scipy sparse or exact plan, row by row."""
    if isinstance(plan, Moves):
        check_shape(plan.shape, model.shape)
        rows, columns, amounts = (list(part) for part in zip(*plan, strict=True))
        return {
            "rows": np.array(rows),
            "columns": np.array(columns),
            "amounts": Numbers.read(amounts, "plan"),
        }
    if hasattr(plan, "tocoo"):
        check_shape(plan.shape, model.shape)
        entries = plan.tocoo(copy=True)
        entries.sum_duplicates()
        cells = entries.row.astype(np.int64) * model.shape[1] + entries.col
        cells, values = np.sort(cells), entries.data[np.argsort(cells)]
    else:
        plain = type(plan) is np.ndarray and plan.dtype.kind in "fiub"
        numbers = None if plain else Numbers.read(plan, "plan")
        dense = (
            plan if numbers is None else numbers.floats if numbers.rationals is None else numbers.rationals
        )
        check_shape(dense.shape, model.shape)
        cells = np.flatnonzero(dense != 0)
        values = dense[np.divmod(cells, model.shape[1])]
    rows, columns = np.divmod(cells, model.shape[1])
    if values.dtype.kind == "f":
        for k in np.flatnonzero(~np.isfinite(values))[:1]:
            raise InputError(f"plan[{rows[k]}][{columns[k]}] must be finite, not {values[k]}")
    return {"rows": rows, "columns": columns, "amounts": Numbers.read(values, "plan")}


def check_shape(shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if tuple(shape) != expected:
        hint = "; it looks transposed" if tuple(shape) == expected[::-1] else ""
        raise InputError(f"the plan's shape is {tuple(shape)}, but the problem's is {expected}{hint}")


def map_entries(targets: Any, model: Model) -> dict[str, Any]:
    """The plan that sends all of source i to targets[i]. A source of weight 0 may have None."""
    m, n = model.shape
    if np.ndim(targets) != 1 or len(targets) != m:
        raise InputError(f"a map needs one target for each of the {m} source(s)")
    filled = [0 if target is None and not model.a[i] else target for i, target in enumerate(targets)]
    amounts = Numbers.read(model.a.fractions(), "a")
    return {"rows": np.arange(m), "columns": indices(filled, "map", n), "amounts": amounts}


def potential_floats(potentials: Any, model: Model) -> tuple[Floats, Floats]:
    """A pair (u, v), or the log of `ot.emd`."""
    try:
        first, second = (potentials["u"], potentials["v"]) if isinstance(potentials, Mapping) else potentials
    except (KeyError, TypeError, ValueError):
        raise InputError("the potentials must be a pair (u, v)") from None
    u, v = (Numbers.read(side, name).floats.flatten() for side, name in ((first, "u"), (second, "v")))
    if (len(u), len(v)) != model.shape:
        raise InputError(
            f"the potentials have lengths {len(u), len(v)}, but the problem's shape is {model.shape}"
        )
    return u, v
