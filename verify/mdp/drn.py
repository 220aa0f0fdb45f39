"""Storm's explicit DRN format, for MDPs and DTMCs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from verify.kernel.arrays import Numbers, float_of
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model
from verify.kernel.numbers import exact, integer, nearest_float
from verify.mdp.tables import Sparse, assemble

_ENTRY = re.compile(r'(state|action)\s+("[^"]*"|[^\s\[]+)\s*(?:\[([^\]]*)\])?(.*)', re.IGNORECASE)
_WORD = re.compile(r'"([^"]*)"|(\S+)')
_SPACED = re.compile(r'(?:"([^"]*)"|(\S*)) ')
_REWARDS = re.compile(r"^[ \t]*(?:state|action)\b[^\n\[]*\[([^\]\n]*)", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"(^|\s)//.*")
_KINDS = {"CTMC": "continuous-time", "MA": "continuous-time", "POMDP": "partially observable"}
_WITH_NEXT_LINE = ("parameters", "reward_models", "nr_states", "nr_choices")

Lines = Iterator[tuple[int, str]]


def read_drn(
    source: str, reward: str | None, needs_reward: bool, normalize: bool
) -> tuple[Model, dict[str, np.ndarray]]:
    """The model with the named rewards, and the states of each label."""
    lines = ((n, line) for n, line in enumerate(source.split("\n"), 1) if not line.lstrip().startswith("//"))
    header = _read_header(lines)
    names = _reward_names(header.get("reward_models", ""), source)
    body = _Body(
        integer(header["nr_states"], "@nr_states", 1), _reward_column(names, reward, needs_reward), names
    )
    for number, line in lines:
        try:
            body.read(line.strip())
        except InputError as error:
            raise type(error)(f"line {number}: {error}") from None
    if body.state + 1 != body.size:
        raise InputError(f"@nr_states is {body.size}, but the file has {body.state + 1} states")
    if integer(header.get("nr_choices", len(body.states)), "@nr_choices") != len(body.states):
        raise InputError(
            f"@nr_choices is {header['nr_choices']}, but the file has {len(body.states)} choices"
        )
    if header["type"].upper() == "DTMC" and len(body.states) > body.size:
        raise InputError("a DTMC has one action in each state, but this file has more")
    return body.model(normalize), {label: np.array(states) for label, states in body.labels.items()}


def _read_header(lines: Lines) -> dict[str, str]:
    header: dict[str, str] = {}
    pending = None
    for number, written in lines:
        line = written.strip()
        if line.startswith("@"):
            key, _, value = line[1:].partition(":")
            key = key.strip().lower()
            if key == "model":
                _check_header(header)
                return header
            header[key], pending = value.strip(), key if key in _WITH_NEXT_LINE else None
        elif pending == "reward_models" and line:
            header[pending], pending = written.rstrip("\r"), None
        elif line and pending:
            header[pending], pending = line, None
        elif line and "placeholders" in header:
            raise InputError(f"line {number}: placeholders, which parametric models use, are not supported")
        elif line:
            raise InputError(f"line {number}: expected a DRN header such as @type, not {line[:40]!r}")
    raise InputError("the line @model is missing")


def _check_header(header: dict[str, str]) -> None:
    for key in ("type", "nr_states"):
        if not header.get(key):
            raise InputError(f"@{key} is missing")
    kind, values = header["type"].upper(), header.get("value_type", "double").lower()
    if kind not in ("MDP", "DTMC"):
        family = f" ({_KINDS[kind]})" if kind in _KINDS else ""
        raise InputError(f"a model of type {header['type'][:40]}{family} is not supported, only MDP and DTMC")
    if header.get("parameters") or "parametric" in values or "function" in values:
        raise InputError(
            "a parametric model is not supported; give its parameters values before exporting it"
        )
    if "interval" in values:
        raise InputError("an interval model is not supported")


def _reward_names(line: str, source: str) -> list[str]:
    """Storm writes a space after each name, so an unnamed reward model shows only as one space more."""
    words, spaced = (
        [quoted or plain for quoted, plain in pattern.findall(text)]
        for pattern, text in ((_WORD, line), (_SPACED, line.removesuffix(" ") + " "))
    )
    first = _REWARDS.search(source)
    count = first[1].count(",") + 1 if first else len(words)
    return spaced if len(words) < count == len(spaced) else words


def _reward_column(names: list[str], reward: str | None, needed: bool) -> int | None:
    if reward is None and not needed:
        return None
    if reward is None and len(names) <= 1:
        return 0
    if reward not in names:
        problem = "name the reward model to use" if reward is None else f"there is no reward model {reward!r}"
        listed = ", ".join(name or 'an unnamed one (give "")' for name in names)
        raise InputError(f"{problem}; the file has {listed or 'none'}")
    if names.count(reward) > 1:
        raise InputError(f"{names.count(reward)} reward models are named {reward!r}")
    return names.index(reward)


class _Body:
    """The lines below @model. Each distinct spelling of a number is read once."""

    def __init__(self, size: int, column: int | None, reward_names: list[str]) -> None:
        self.size, self.column, self.reward_count = size, column, max(len(reward_names), 1)
        self.state, self.state_reward, self.has_rewards = -1, "0", bool(reward_names)
        self.labels: dict[str, list[int]] = defaultdict(list)
        self.states: list[int] = []
        self.names: list[str] = []
        self.offsets: list[int] = []
        self.targets: list[int] = []
        self.rewards, self.probabilities = _Column("the reward"), _Column("the probability")

    def read(self, line: str) -> None:
        if line[:1].isdigit():
            self._transition(line)
        elif entry := _ENTRY.fullmatch(line):
            keyword, name, rewards, rest = entry.groups()
            if keyword.lower() == "state":
                self._state(name, self._reward(rewards), rest)
            else:
                self._action(name.strip('"'), self._reward(rewards), rest)
        elif line:
            raise InputError(f"expected a state, an action or a transition, not {line[:40]!r}")

    def _reward(self, listed: str | None) -> str:
        if listed is None or self.column is None:
            return "0"
        if "[" in listed:
            raise InputError("an interval model is not supported")
        rewards, self.has_rewards = listed.split(","), True
        if len(rewards) != self.reward_count:
            hint = '; write "" below @reward_models for an unnamed one' * (len(rewards) > self.reward_count)
            raise InputError(
                f"there are {len(rewards)} rewards for {self.reward_count} reward model(s){hint}"
            )
        return rewards[self.column].strip()

    def _state(self, name: str, reward: str, rest: str) -> None:
        self.state, self.state_reward = self.state + 1, reward
        if name != str(self.state) or self.state >= self.size:
            raise InputError(f"expected states 0 to {self.size - 1} in order, but found state {name[:40]}")
        for quoted, plain in _WORD.findall(_COMMENT.sub("", rest)):
            self.labels[quoted or plain].append(self.state)

    def _action(self, name: str, reward: str, rest: str) -> None:
        if self.state < 0 or rest.partition("//")[0].strip():
            raise InputError("expected 'action NAME [rewards]', below a state")
        self.states.append(self.state)
        self.names.append(name)
        self.offsets.append(len(self.targets))
        self.rewards.add(self.state_reward, reward)

    def _transition(self, line: str) -> None:
        target, colon, value = line.partition("//")[0].partition(":")
        if not colon or not self.states or self.states[-1] != self.state:
            raise InputError("expected 'TARGET : PROBABILITY', below an action")
        if "[" in value:
            raise InputError("an interval model is not supported")
        quick = len(target) < 12 and target.strip().isdecimal()
        self.targets.append(integer(int(target) if quick else target, "the target", 0, self.size - 1))
        self.probabilities.add(value)

    def model(self, normalize: bool) -> Model:
        if self.column is not None and not self.has_rewards:
            raise InputError("the file has no rewards; ask for the probability to reach a label")
        starts = self.labels.get("init", [0])
        states = np.array(self.states, dtype=np.int64)
        actions = np.arange(len(states)) - np.searchsorted(states, states)
        named = any(name not in (str(a), "__NOLABEL__") for name, a in zip(self.names, actions, strict=True))
        offsets, targets = (
            np.array([*self.offsets, len(self.targets)]),
            np.array(self.targets, dtype=np.int64),
        )
        return assemble(
            states,
            actions,
            Sparse(offsets, targets, self.probabilities.numbers()),
            self.rewards.numbers(),
            self.size,
            normalize=normalize,
            start=starts[0],
            choice_names=self.names if named else None,
        )


class _Column:
    """Numbers that repeat, each given as the spellings that add up to it."""

    def __init__(self, what: str) -> None:
        self.what = what
        self.places: dict[tuple[str, ...], int] = {}
        self.distinct: list[Fraction | float] = []
        self.entries: list[int] = []

    def add(self, *terms: str) -> None:
        if terms not in self.places:
            self.places[terms] = len(self.distinct)
            quick = float_of(terms[0].strip()) if len(terms) == 1 else None
            if quick is None or np.isinf(quick):
                total = sum((exact(term.strip(), self.what) for term in terms), Fraction(0))
                rounded = nearest_float(total)
                quick = rounded if np.isfinite(rounded) and exact(rounded) == total else None
            self.distinct.append(total if quick is None else quick)
        self.entries.append(self.places[terms])

    def numbers(self) -> Numbers:
        return Numbers.read(self.distinct, self.what).take(np.array(self.entries, dtype=np.int64))
