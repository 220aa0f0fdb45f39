"""The text of verify.symbolic.gadget, evaluated on one formula. Only the names are added here."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from verify.episodic import Episodic
from verify.reductions.data import Data, Piece
from verify.reductions.evaluation import compiled
from verify.reductions.formulas import Formula, literal_text
from verify.reductions.loops import Code
from verify.reductions.pieces import Entries, entries
from verify.reductions.sat import SAT
from verify.symbolic.episodes import POLICIES
from verify.symbolic.gadget import FORMULA, GADGET, HORIZON, SATISFIES, WITNESSES

Rules = Mapping[tuple[Any, ...], Any]

_SETS = ("X", "C", "L")
# The pieces of the states that may have a choice, each with the one time at which a run is there.
_CLAUSES, _VARIABLES = 1, 2
_TIMES = {_CLAUSES: 1, _VARIABLES: 2}


class _Program(NamedTuple):
    states: Code
    start: Code
    moves: Entries
    action: Entries
    assignment: Code


@cache
def _program() -> _Program:
    """On an instance, each subset is the whole of the set that it lies in."""
    from verify.symbolic.inputs import Reader  # A process that only runs a submission need not load it.

    move = "Move[s in S_all, a in A_all, u in S_all]"
    let = {name: f"{name}_all" for name in _SETS} | SATISFIES | GADGET | WITNESSES
    let[move] = "P[s, a, u] if s in S and a in A[s] and u in S else 0"
    reader = Reader()
    reader.prepare("False", [FORMULA["literals"], "T in Subset(X_all)", f"pi in {POLICIES}"], let)
    states, start, assignment = (compiled(reader.value(text)) for text in ("S", "s0", "assignment(pi)"))
    moves, action = entries(reader.value("Move"), reader.value("R")), entries(reader.value("action(T)"))
    return _Program(states, start, moves, action, assignment)


class Built:
    """States are numbered in the order of their set, and so are the actions of each state."""

    def __init__(self, formula: Formula) -> None:
        self._formula = formula = SAT.read(formula)
        program = _program()
        values = {f"{x}_all" if x in _SETS else x: value for x, value in SAT.values(formula).items()}
        self._data = data = Data(values)
        self._states = program.states(data, {})
        self._numbers = {state: n for n, state in enumerate(self._states)}
        table: list[dict[tuple[int, Any], list[Any]]] = [{} for _ in self._states]
        for state, action, successor, chance, reward in program.moves(data):
            outcome = chance, self._numbers[successor], reward
            table[self._numbers[state]].setdefault(action, []).append(outcome)
        self._actions = list(map(list, table))
        self.model = Episodic(
            [list(offered.values()) for offered in table],
            HORIZON,
            self._numbers[program.start(data, {})],
            state_names=list(map(_state_name, self._states)),
            action_names=[list(map(self._action_name, offered)) for offered in table],
        )

    def _action_name(self, action: tuple[int, Any]) -> str:
        if isinstance(action[1], str):
            return action[1]
        clause, place = action[1]
        return literal_text(self._formula.clauses[clause][place])

    def policy(self, true: Collection[int]) -> Rules:
        rules = {}
        for state, action in _program().action(self._data.extended({"T": true})):
            if state[0] in _TIMES:
                number = self._numbers[state]
                rules[_TIMES[state[0]], number] = self._actions[number].index(action)
        return rules

    def assignment(self, policy: Rules) -> list[int]:
        """Rules that see more than the time and the state are added up."""
        pi: dict[tuple[Any, ...], Any] = defaultdict(int)
        for (time, state, *_), rule in policy.items():
            for action, chance in enumerate(rule) if isinstance(rule, tuple) else [(rule, 1)]:
                pi[time, self._states[state], self._actions[state][action]] += chance
        return list(_program().assignment(self._data.extended({"pi": pi}), {}))


def _state_name(state: Piece) -> str:
    if state.number == _CLAUSES:
        return f"c{state.element + 1}"
    return f"y{state.element}" if state.number == _VARIABLES else str(state.element)


_last = lru_cache(maxsize=1)(Built)  # A check maps many witnesses of one formula in a row.


def built(formula: Formula) -> Built:
    """Only a formula of tuples can be a key as it is."""
    is_plain = isinstance(formula, Formula) and type(formula.clauses) is tuple
    return _last(
        formula if is_plain and {tuple}.issuperset(map(type, formula.clauses)) else SAT.read(formula)
    )
