"""A finite-horizon MDP as a graph, with a policy's moves picked out."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from verify.episodic import Episodic
from verify.kernel.rows import Floats
from verify.kernel.variance.policy import Policy
from verify.report.plots.chart import BLUE, GRAY, INK, MAX_VECTOR_MARKS, PALE, Chart, roomiest
from verify.report.plots.lettering import labels, numerals

LABELED_MOVES = 36
_COLUMNS = 5  # More leave no room for labels between them.


class Move(NamedTuple):
    state: int
    successor: int
    words: str
    played: bool


def graph_chart(model: Episodic, policy: Policy | None, title: str) -> Chart:
    caption = "A move shows its action, its probability unless that is 1, and its reward unless that is 0."
    if size_of(model) > LABELED_MOVES:
        caption = "Each dot is a state, and a line joins two states if a move does."
    caption += " The moves that the witness policy may make are blue." * (policy is not None)
    scale = (
        min(1.6, max(1, size_of(model) / 18, len(model.actions) / 8))
        if size_of(model) <= LABELED_MOVES
        else 1
    )
    return Chart(title, caption, partial(_draw, model, policy, scale), scale=scale)


def size_of(model: Episodic) -> int:
    return sum(len(action) for offered in model.actions for action in offered)


def moves_of(model: Episodic, policy: Policy | None) -> Iterator[Move]:
    """Every move, but for the loops of a state that only rests."""
    played = set() if policy is None else _played(model, policy)
    outcomes = [outcome for offered in model.actions for action in offered for outcome in action]
    chances, rewards = (numerals(Fraction(outcome[k]) for outcome in outcomes) for k in (0, 2))
    for state, offered in enumerate(model.actions):
        if all(successor == state and not reward for action in offered for _, successor, reward in action):
            continue
        prefix = "a" * (model.action_names is None)
        names = labels([prefix + model.action_name(state, action) for action in range(len(offered))], 12)
        for action, name in enumerate(names if len(set(offered) - {()}) > 1 else [""] * len(names)):
            for chance, successor, reward in offered[action]:
                pay = "+" * (reward > 0) + rewards[reward] if reward else ""
                words = ", ".join(filter(None, (name, chances[chance] if chance != 1 else "", pay)))
                yield Move(state, successor, words, (state, action) in played)


def _played(model: Episodic, policy: Policy) -> set[tuple[int, int]]:
    """The states and actions that the policy's rules lead to, whatever total or memory they are for."""
    allowed: dict[tuple[int, ...], set[int]] = defaultdict(set)
    for key in policy.rules:
        allowed[key[:2]] |= {action for action, _ in policy.mixture(key, model.actions[key[1]])}
    played, layer = set[tuple[int, int]](), {model.start}
    for time in range(model.horizon):
        now = {(state, action) for state in layer for action in allowed.get((time, state), {0})}
        layer = {successor for state, action in now for _, successor, _ in model.actions[state][action]}
        played |= now
    return played


def _on_a_circle(size: int) -> Floats:
    angles = 2 * np.pi * np.arange(size) / size
    return np.column_stack([1 - np.cos(angles), 1 + np.sin(angles)]) / 2


def _in_columns(model: Episodic, moves: list[Move]) -> Floats | None:
    """Places in the unit square at which each move goes to the right, if there are any with room."""
    size = len(model.actions)
    before: dict[int, set[int]] = {state: set() for state in range(size)}
    for move in moves:
        before[move.successor] |= {move.state} - {move.successor}
    try:
        order = list(TopologicalSorter(before).static_order())
    except CycleError:
        return None
    depths = np.zeros(size, dtype=int)
    for state in order:
        depths[state] = max((depths[earlier] + 1 for earlier in before[state]), default=0)
    if depths.max() >= _COLUMNS and size_of(model) <= LABELED_MOVES:
        return None
    # A state that nothing leads to stands just before its successors, and not in the first column.
    strays: dict[int, int] = {}
    for state, successor, *_ in moves:
        if not before[state] and state not in (model.start, successor):
            strays[state] = min(strays.get(state, size), depths[successor] - 1)
    depths[list(strays)] = list(strays.values())
    places = np.empty((size, 2))
    for depth in np.unique(depths):
        column = np.flatnonzero(depths == depth)
        places[column, 0] = depth / max(depths.max(), 1)
        places[column, 1] = 1 - (np.arange(len(column)) + 0.5) / len(column)
    return places


def _draw(model: Episodic, policy: Policy | None, scale: float, axes: Axes) -> None:
    moves = list(dict.fromkeys(moves_of(model, policy)))
    columns = _in_columns(model, moves)
    places = _on_a_circle(len(model.actions)) if columns is None else columns
    axes.set_axis_off()
    axes.set(xlim=(-0.07, 1.07), ylim=(-0.14, 1.07))
    if size_of(model) > LABELED_MOVES:
        _draw_crowd(axes, moves, places)
        return
    taken = list(places)
    curves = list(_curves(moves, places, columns is not None))
    for move, curve in curves:
        others = np.concatenate([places, *(other for _, other in curves if other is not curve)])
        taken.append(roomiest(_clearest(curve, others), taken, (0.13 / scale, 0.075 / scale)))
        _draw_move(axes, move, curve, taken[-1], scale)
    names = labels([model.state_name(state) for state in range(len(places))], 16)
    for state, (x, y) in enumerate(places):
        axes.plot(x, y, "o", markersize=27, color="white", mec=INK, mew=2.2 if state == model.start else 1)
        size = 8 if len(names[state]) <= 5 else 6
        axes.text(x, y, textwrap.fill(names[state], 7), ha="center", va="center", size=size, zorder=4)
        loops = "\n".join(f"↻ {move.words}" for move in moves if move.state == move.successor == state)
        axes.annotate(loops, (x, y), (0, -17), textcoords="offset points", ha="center", va="top", size=7)


def _curves(moves: list[Move], places: Floats, in_columns: bool) -> Iterator[tuple[Move, Floats]]:
    """Points along each move between two states. Moves between the same two fan out."""
    parallel = defaultdict(list)
    for move in moves:
        if move.state != move.successor:
            parallel[move.state, move.successor].append(move)
    t = np.linspace(0, 1, 101)[:, None]
    for (state, successor), group in parallel.items():
        start, end = places[state], places[successor]
        for number, move in enumerate(group):
            bend = 0.4 * (number - (len(group) - 1) / 2) / max(1, len(group) - 2)
            bend += 0.15 * len(group) * ((successor, state) in parallel)
            line = (1 - t) * start + t * end
            normal = np.array([end[1] - start[1], start[0] - end[0]])
            curve = line + 2 * t * (1 - t) * bend * normal * max(1, 0.45 / np.linalg.norm(normal))
            if in_columns and ((places[:, 0] > start[0]) & (places[:, 0] < end[0])).any():
                curve[:, 1:] -= (line[:, 1:] + 0.03) * (4 * t * (1 - t)) ** 0.7  # below every state
            yield move, curve


def _clearest(curve: Floats, others: Floats) -> Floats:
    """Places for a label along a curve. Those at which no other curve passes come first."""
    options = curve[[50, 43, 57, 36, 64, 30, 70, 24, 76]]
    room = (abs(options[:, None] - others) / (0.06, 0.035)).max(axis=2).min(axis=1)
    return options[np.argsort(-np.minimum(room, 1), kind="stable")]


def _draw_move(axes: Axes, move: Move, curve: Floats, place: Floats, scale: float) -> None:
    ends = np.linalg.norm((curve[:, None] - curve[[0, -1]]) * (1.45, 1), axis=2)
    visible = curve[ends.min(axis=1) > 0.072 / scale]
    color, width = (BLUE, 1.8) if move.played else (GRAY, 0.9)
    if len(visible) > 8:
        path = Path([*visible[:-5], visible[-1]])  # The arrowhead needs a long last segment.
        axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=9, color=color, lw=width))
    x, y = place
    box = {"boxstyle": "round,pad=0.12", "color": "white", "alpha": 0.9}
    axes.text(
        x, y, move.words, ha="center", va="center", size=7, bbox=box, color=BLUE if move.played else INK
    )


def _draw_crowd(axes: Axes, moves: list[Move], places: Floats) -> None:
    crowded, width = len(moves) > MAX_VECTOR_MARKS, min(1, max(0.1, 150 / max(len(moves), 1)))
    for played, color in ((False, PALE), (True, BLUE)):
        pairs = {move[:2] for move in moves if move.played == played}
        lines = [places[list(pair)] for pair in sorted(pairs)]
        axes.add_collection(LineCollection(lines, color=color, linewidth=width, rasterized=crowded))
    size = min(7, max(1, 150 / len(places)))
    axes.plot(*places.T, "o", color=INK, markersize=size, rasterized=crowded)
    axes.text(0.5, -0.1, f"{len(places):,} states and {len(moves):,} moves", ha="center", color=GRAY)
