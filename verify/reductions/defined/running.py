"""A definition as the three maps of a reduction."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from itertools import product
from typing import Any

from verify.kernel.errors import InputError
from verify.kernel.symbolic.signatures import spell_set
from verify.kernel.symbolic.terms import BOOL, NAT, Set, Substitution, Term
from verify.reductions.data import Data, Piece
from verify.reductions.defined.definition import Definition, second
from verify.reductions.defined.images import members
from verify.reductions.defined.sides import layers, subsets_of
from verify.reductions.evaluation import compiled
from verify.reductions.forms import Values
from verify.reductions.loops import Code
from verify.reductions.problem import shown
from verify.reductions.statement import Statement

Tables = Mapping[str, Mapping[Hashable, Hashable]]  # for each set, a new name for each of its elements
Entries = Callable[[Data, Data], Any]  # a value, from the data that it reads and the sets that it is over

_OUTSIDE = object()


class Running:
    """The methods `instance`, `forward` and `backward` are the maps."""

    def __init__(self, read: Callable[[], Definition], steps: Callable[[Any], object] | None = None) -> None:
        self._read, self.steps = read, steps
        self._last: _Target | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Running, (None, self.steps), {"definition": self.definition}

    @cached_property
    def definition(self) -> Definition:
        return self._read()

    def instance(self, source: Any) -> Any:
        return self._target(source).instance

    def forward(self, source: Any, witness: Any) -> Any:
        built = self._target(source)
        data = Data(built.given | self.definition.source._read_witness(built.given, witness))
        values = {name: entries(data, built.sets) for name, entries in self.code["forward"].items()}
        return self.definition.target._write_witness(built.known, built.labeled(values))

    def backward(self, source: Any, witness: Any) -> Any:
        built = self._target(source)
        data = Data(built.given | built.unlabeled(self.definition.target._read_witness(built.known, witness)))
        values = {name: entries(data, data) for name, entries in self.code["backward"].items()}
        return self.definition.source._write_witness(built.given, values)

    @cached_property
    def code(self) -> dict[str, dict[str, Entries]]:
        definition = self.definition
        own, other = definition.source.statement, definition.target.statement
        return {
            "sets": {name: _whole(members(term)) for name, term in definition.members.items()},
            "data": {name: _entries(term, other, name) for name, term in definition.data.items()},
            "forward": {name: _entries(term, other, name) for name, term in definition.forward.items()},
            "backward": {name: _entries(term, own, name) for name, term in definition.backward.items()},
        }

    def _target(self, source: Any) -> "_Target":
        """A check maps many witnesses of one instance in a row."""
        target = _Target(self, self.definition.source.read(source))
        if (last := self._last) is None or last.given != target.given:
            self._last = last = target
        return last


def _whole(code: Code) -> Entries:
    return lambda data, sets: code(data, {})


def _entries(term: Term, statement: Statement, name: str) -> Entries:
    """A subset is a list of its members. Any other array is evaluated just on the sets that it is over."""
    (binders, entry), axes = layers(term), statement.axes(name)
    if not axes or (entry[0] == "member" and statement.spaces[name][-1] == BOOL):
        return _whole(members(term) if axes else compiled(term))
    code, names = compiled(entry), [index for index, _ in binders]
    return lambda data, sets: {
        key if names[1:] else key[0]: code(data, dict(zip(names, key, strict=True)))
        for key in product(*map(sets.elements, axes))
    }


class _Target:
    """The target of one instance. Its elements get plain labels, which its problem may then renumber."""

    def __init__(self, maps: Running, source: Any) -> None:
        self._definition, self._code, self._problem = maps.definition, maps.code, maps.definition.target
        self.given = maps.definition.source.values(source)
        self._data = Data(self.given)

    @cached_property
    def sets(self) -> Data:
        return Data({name: listed(self._data, self._data) for name, listed in self._code["sets"].items()})

    @cached_property
    def instance(self) -> Any:
        tables = {name: _labels(elements) for name, elements in self.sets.values.items()}
        values: Values = {name: tuple(table.values()) for name, table in tables.items()}
        for name, entries in self._code["data"].items():
            values[name] = self._renamed(name, entries(self._data, self.sets), tables)
        return self._problem.instance_of(values)

    @cached_property
    def known(self) -> Values:
        return self._problem.values(self._problem.read(self.instance))

    @cached_property
    def _tables(self) -> tuple[Tables, Tables]:
        """To the problem's own labels, and back. A set that it cuts short, as it may colors, keeps ours."""
        known, there, back = self.known, {}, {}
        for name, elements in self.sets.values.items():
            labels = _labels(elements).values() if self._problem.reorders else known[name]
            back[name] = dict(zip(labels, elements, strict=False))
            is_short = len(known[name]) < len(elements)
            there[name] = _labels(elements) if is_short else {old: new for new, old in back[name].items()}
        return there, back

    def labeled(self, witness: Values) -> Values:
        return {name: self._renamed(name, value, self._tables[0]) for name, value in witness.items()}

    def unlabeled(self, witness: Values) -> Values:
        renamed = {name: self._renamed(name, value, self._tables[1]) for name, value in witness.items()}
        return {second(name): self._filled(name, value) for name, value in renamed.items()}

    def _filled(self, name: str, value: Any) -> Any:
        """The theorem holds whatever a map gives outside its own set, so there it gives the first element."""
        space = self._problem.statement.spaces[name]
        if not self._definition.filtered or space[-1] == BOOL or len(space) < 3:
            return value
        space = Substitution(sets=self._definition.sets)(space)
        first = [0] if space[-1] == NAT else self._data.elements(space[-1])[:1]
        return {key: x for x in first for key in self._data.elements(_keys(space[1:-1]))} | value

    def _renamed(self, name: str, value: Any, tables: Tables) -> Any:
        """A row at a key outside the target's sets is no part of it. A member outside them is a fault."""
        space, axes = self._problem.statement.spaces[name], self._problem.statement.axes(name)

        def within(x: Any, over: Set) -> Any:
            if (new := _renamed(x, over, tables)) is _OUTSIDE:
                raise InputError(f"{name} has {shown(_plain(x))}, which is not in {spell_set(over)}")
            return new

        def entry(x: Any) -> Any:
            return within(x, space[-1]) if space[0] == "Map" else x

        if not axes:
            return entry(value)
        if space[-1] != BOOL or space[0] == "Real":
            return {within(key, _keys(axes)): entry(x) for key, x in value.items()}
        rows = ("product", *(axes[:-1] if name in subsets_of(self._problem.statement) else axes))
        keys = ((x, x if axes[1:] else (x,)) for x in value)
        return {
            within(x, _keys(axes)): True for x, key in keys if _renamed(key, rows, tables) is not _OUTSIDE
        }


def _keys(axes: tuple[Set, ...]) -> Set:
    return ("product", *axes) if axes[1:] else axes[0]


def _renamed(element: Any, over: Set, tables: Tables) -> Any:
    """Of a tuple, as many leading parts as the product has factors."""
    if isinstance(over, str):
        return element if over == NAT else tables[over].get(element, _OUTSIDE)
    if over[0] == "product":
        parts = tuple([_renamed(x, factor, tables) for x, factor in zip(element, over[1:], strict=False)])
        return _OUTSIDE if _OUTSIDE in parts else parts
    if over[0] == "union":
        inner = _renamed(element[1], over[1 + element[0]], tables)
        return inner if inner is _OUTSIDE else Piece(element[0], inner)
    return element


def _plain(element: Any, *, tagged: bool = False) -> Any:
    if isinstance(element, Piece):
        inner = _plain(element.element, tagged=tagged)
        return (element.number, inner) if tagged else inner
    return tuple([_plain(x, tagged=tagged) for x in element]) if type(element) is tuple else element


def _labels(elements: list[Any]) -> dict[Hashable, Hashable]:
    """An element of a union drops the number of its piece, unless two would then be alike."""
    plain = {x: _plain(x) for x in elements}
    return (
        plain if len(set(plain.values())) == len(elements) else {x: _plain(x, tagged=True) for x in elements}
    )
