"""Numbers in a policy that spell the names of actions, such as the move [0, 1] or the stake 0.25."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from verify.files.headings import are_positions, headed
from verify.files.notation import is_number
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.mdp.names import ACTION_ADVICE, By

_BRACKETED = re.compile(r"[(\[](.+?),?[)\]]")


class Lookalikes:
    """The names that a row of probabilities, or an entry of one, could be taken for."""

    def __init__(self, names: Iterable[str], count: int, by: By) -> None:
        self._count, self._by = count, by
        self._rows: dict[tuple[float, ...], str] = {}
        self._numbers: dict[float, str] = {}
        for name in set(names) if by != "position" else ():
            inner = _BRACKETED.fullmatch(name)
            parts = [part.strip() for part in inner[1].split(",")] if inner else [name]
            if not all(map(is_number, parts)) or (spelled := _floats(parts)) is None:
                continue
            if inner:
                self._rows[tuple(spelled.tolist())] = name
            else:
                self._numbers[spelled.item()] = name

    def spelled(self, table: Any, given: Any = None, stages: Iterable[tuple[int, ...]] = ()) -> Any:
        """The table as names if it lists them, or else as it is. `stages` are the shapes of actions by stage.

        One that may as well hold probabilities or positions is refused, unless headings as `given` tell.
        """
        if not self._rows and not any(number % 1 for number in self._numbers):
            return table
        columns = headed(given).columns
        if (
            (x := _floats(table)) is None
            or not x.ndim
            or not x.size
            or (columns and not are_positions(columns))
        ):
            return table
        rows, is_staged = x.reshape(-1, x.shape[-1]), x.shape in stages
        are_laws = x.shape[-1] == self._count and rows.min() >= 0 and np.allclose(rows.sum(axis=1), 1)
        names = [self._rows.get(tuple(row)) for row in rows.tolist()]
        if all(names):
            shape, is_unclear = x.shape[:-1], are_laws or (is_staged and np.isin(x, range(self._count)).all())
        elif is_staged and (x % 1).any() and np.isin(x, list(self._numbers)).all():
            names, shape, is_unclear = [self._numbers[entry] for entry in x.flat], x.shape, are_laws
        else:
            return table
        if is_unclear and not self._by:
            other = "probabilities" if are_laws else "each stage's actions"
            raise InputError(
                f"the policy may hold the names of actions, such as {names[0]}, or {other} by position; "
                f"{ACTION_ADVICE}"
            )
        return np.array(names, dtype=object).reshape(shape)[()]


def _floats(table: Any) -> Any:
    try:
        return Numbers.read(table, "policy").floats
    except InputError:
        return None
