"""The ways to pose a transport problem."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, Self, cast

import numpy as np

from verify.coupling.model import Model
from verify.files.headings import Names, headed
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError
from verify.kernel.numbers import brief
from verify.tensors import takes_tensors
from verify.transport import inputs
from verify.transport.instances import as_given
from verify.transport.partial import Partial
from verify.transport.posed import Posed
from verify.transport.sparse_costs import densified
from verify.transport.unbalanced import read_penalties
from verify.types import Array, Number


class Posing:
    """The part of `Transport` that reads a problem."""

    _with_zeros: Callable[[], Self] | None = None
    _as_stored: Callable[[], Self] | None = None

    @takes_tensors
    def __init__(
        self,
        a: Array | None,
        b: Array | None,
        cost: Array,
        *,
        normalize: bool = False,
        mass: Number | None = None,
        unbalanced: Number | tuple[Number, Number] | None = None,
        absent: str | None = None,
    ) -> None:
        dense, is_guess = densified(cost, absent)
        if is_guess:
            options: dict[str, Any] = {
                "normalize": normalize,
                "mass": mass,
                "unbalanced": unbalanced,
                "absent": "zero",
            }
            self._with_zeros = partial(cast(Any, type(self)), *deepcopy((a, b, cost)), **options)
        table = headed(dense)
        matrix = inputs.frozen(table.entries, "cost", 2, infinite=True)
        self._pose(
            a, b, matrix.shape, (table.rows, table.columns), {"cost": matrix}, normalize, mass, unbalanced
        )

    @classmethod
    @takes_tensors
    def from_points(
        cls,
        x: Array,
        y: Array,
        a: Array | None = None,
        b: Array | None = None,
        *,
        metric: str = "sqeuclidean",
        p: Number | None = None,
        normalize: bool = False,
        mass: Number | None = None,
        unbalanced: Number | tuple[Number, Number] | None = None,
    ) -> Self:
        """Two clouds, one point to a row.

        The metric is sqeuclidean, cityblock, euclidean, chebyshev, or minkowski, whose order is `p`.

        >>> from verify import Transport
        >>> Transport.from_points([[0, 0]], [[3, 4]], metric="euclidean").solve("pivots").value
        Fraction(5, 1)
        """
        sources, targets, names = inputs.clouds(x, y)
        shape, ground = (sources.shape[0], targets.shape[0]), inputs.metric_name(metric, p)
        given: dict[str, Any] = {
            "a": a,
            "b": b,
            "normalize": normalize,
            "mass": mass,
            "unbalanced": unbalanced,
        }
        transport = cls.__new__(cls)
        transport._pose(
            shape=shape, names=names, costs={"x": sources, "y": targets, "metric": ground}, **given
        )
        if inputs.are_blurred(sources, targets):
            transport._as_stored = partial(transport._between_stored, deepcopy(given), names)
        return transport

    def _between_stored(self, given: dict[str, Any], names: tuple[Names, Names]) -> Self:
        problem, transport = self._posed.problem, self.__new__(type(self))
        costs = {name: inputs.in_binary(problem[name]) for name in "xy"} | {"metric": problem["metric"]}
        transport._pose(shape=self.shape, names=names, costs=costs, **given)
        return transport

    @classmethod
    @takes_tensors
    def from_images(
        cls,
        first: Array,
        second: Array,
        *,
        metric: str = "sqeuclidean",
        p: Number | None = None,
        normalize: bool = False,
        mass: Number | None = None,
        unbalanced: Number | tuple[Number, Number] | None = None,
    ) -> Self:
        """Two matrices of masses. A pixel lies at its row and column, and pixels are numbered row by row.

        >>> from verify import Transport
        >>> Transport.from_images([[1, 0, 0]], [[0, 0, 1]]).solve("pivots").value
        Fraction(4, 1)
        """
        images: list[Any] = [
            inputs.frozen(first, "the first image", 2),
            inputs.frozen(second, "the second image", 2),
        ]
        x, y = (np.argwhere(np.ones(image.shape, dtype=bool)) for image in images)
        return cls.from_points(
            x,
            y,
            *(cast(Array, inputs.flattened(image)) for image in images),
            metric=metric,
            p=p,
            normalize=normalize,
            mass=mass,
            unbalanced=unbalanced,
        )

    def _pose(
        self,
        a: Array | None,
        b: Array | None,
        shape: tuple[int, ...],
        names: tuple[Names, Names],
        costs: Fields,
        normalize: bool,
        mass: Number | None,
        unbalanced: Number | tuple[Number, Number] | None,
    ) -> None:
        a, b, self._names = inputs.labeled_weights(a, b, names)
        supply, demand = inputs.weights(a, "a", shape[0]), inputs.weights(b, "b", shape[1])
        unrounded = inputs.are_exact(a, supply) and inputs.are_exact(b, demand)
        self._posed = Posed({"a": supply, "b": demand, **costs}, unrounded, self._names)
        model = self._model
        self._partial: Partial | None = None
        self._penalties = None if unbalanced is None else read_penalties(unbalanced)
        self._given = model if mass is None and unbalanced is None else as_given(model, normalize)
        if mass is not None and unbalanced is not None:
            raise InputError("give mass for partial transport, or unbalanced, but not both")
        if mass is not None:
            amount = inputs.scalar(mass, "mass")
            self._partial = Partial(self._given, amount, unrounded and inputs.are_exact([mass], amount))
        elif (
            unbalanced is None
            and not normalize
            and abs(model.factor - 1) > max(supply.rounding, demand.rounding)
        ):
            raise InputError(
                f"the total masses differ: a sums to {brief(model.mass, 12)} and b to "
                f"{brief(model.mass / model.factor, 12)}; ask to normalize, and b is scaled to the total of a"
            )

    @property
    def _model(self) -> Model:
        return self._posed.model

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of sources and targets."""
        return self._model.shape

    @property
    def names(self) -> tuple[Names, Names]:
        """The labels of the sources and of the targets, where the input had any."""
        return self._names

    def __repr__(self) -> str:
        return f"<Transport: {self._partial or self._given}{', unbalanced' if self._penalties else ''}>"
