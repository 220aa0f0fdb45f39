"""Seeded damage to JSON values and to text. No function changes its argument."""

import math
import re
from fractions import Fraction

JUNK = [None, True, False, [], {}, [[]], [None], "", "x", "nan", "1/0", "\ud800", 0.5, math.nan, {"": 0}]
EXTREMES = [-1, 999, 10**9, 2**63, -(2**63), 10**30, "inf", "-inf", "1e308", "1e400", "1e-400", "-1e4999"]
_TOKEN = re.compile(r"\w+(?:\.\w+)?|\s|.")


def nodes(value, path=()):
    """Each part of a value, with the keys that lead to it."""
    yield path, value
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from nodes(part, (*path, key))


def put(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = put(value[path[0]], path[1:], new)
    return copy


def everywhere(value, old, new):
    """Replace each occurrence, so that a problem and its evidence go on agreeing."""
    if type(value) is type(old) and value == old:
        return new
    if isinstance(value, dict):
        return {key: everywhere(part, old, new) for key, part in value.items()}
    return [everywhere(part, old, new) for part in value] if isinstance(value, list) else value


def pick(value, rng):
    """Half the time any part, and otherwise by descent, so that a lone flag is not lost among arrays."""
    if rng.random() < 0.5:
        return rng.choice(list(nodes(value)))
    path = ()
    while isinstance(value, dict | list) and value and (not path or rng.random() < 0.9):
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        path, value = (*path, key), value[key]
    return path, value


def altered(path, old, rng, donor):
    """Usually something of the same type and nearly the same value, since that gets furthest."""
    roll = rng.random()
    if roll < 0.07:
        return rng.choice(JUNK)
    if isinstance(old, bool):
        return not old
    number = _number(old)
    if number is not None and roll < 0.85:
        return rng.choice(EXTREMES) if roll < 0.17 else _nudged(old, number, rng)
    if isinstance(old, list) and old and roll < 0.6:
        i, j = rng.randrange(len(old)), rng.randrange(len(old))
        exchanged = put(put(old, (i,), old[j]), (j,), old[i])
        return rng.choice([exchanged, old[::-1], [*old, old[i]], [*old[:i], *old[i + 1 :]], old[i]])
    others = [(where, part) for where, part in nodes(donor) if where and part != old]
    alike = [part for where, part in others if where[-1:] == path[-1:] and type(part) is type(old)]
    named = [part for where, part in others if where[-1:] == path[-1:]]
    return rng.choice(alike or named or [0, 1, "1/2", [0], *JUNK])


def _number(value):
    try:
        return Fraction(value) if isinstance(value, int | str) and len(str(value)) < 200 else None
    except (ValueError, ZeroDivisionError):
        return None


def _nudged(old, x, rng):
    if isinstance(old, int):
        return old + rng.choice([1, -1, 1, -1, 2, -old, -2 * old])
    hair = Fraction(rng.choice([1, -1]), 10 ** rng.choice([3, 6, 9, 12, 16, 30]))
    if abs(x) > 10**500 or x.denominator > 10**500:
        return "0"
    new = rng.choice([x + 1, x - 1, -x, 2 * x, x / 2, 0, x + hair, x * (1 + hair)])
    return repr(float(new)) if "." in old and abs(new) < 1e300 else str(new)


def corrupted(value, rng, donor):
    """With one part changed, or sometimes several."""
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        path, old = pick(value, rng)
        value = put(value, path, altered(path, old, rng, donor))
    return value


def truncated(value, rng):
    """With the end of one list cut off, or one field left out."""
    holders = [(path, part) for path, part in nodes(value) if isinstance(part, dict | list) and part]
    if not holders:
        return value
    path, old = rng.choice(holders[: rng.choice([8, None])])
    if isinstance(old, list):
        return put(value, path, old[: rng.choice([-1, rng.randrange(len(old))])])
    gone = rng.choice(list(old))
    return put(value, path, {key: part for key, part in old.items() if key != gone})


def grafted(value, rng, donor):
    """With one part taken from the same place in the donor."""
    theirs = dict(nodes(donor))
    shared = [path for path, part in nodes(value) if path in theirs and theirs[path] != part]
    if not shared:
        return donor
    path = min(rng.choices(shared, k=3), key=len)
    return put(value, path, theirs[path])


def garbled(text, rng, words):
    """Text with tokens dropped, repeated, exchanged, or replaced by some of the words."""
    tokens = _TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        i, j = sorted(rng.randrange(len(tokens) + 1) for _ in "ij")
        word, other = rng.choice(words), rng.choice(tokens or words)
        tokens = rng.choice(
            [
                [*tokens[:i], word, *tokens[i:]],
                [*tokens[:j], word, *tokens[j + 1 :]],
                [*tokens[:i], word, *tokens[i + 1 :]],
                [*tokens[:j], other, *tokens[j + 1 :]],
                [*tokens[:i], *tokens[i + 1 :]],
                [*tokens[:j], *tokens[j + 1 :]],
                rng.choice([tokens[:j], tokens[i:], tokens[:i] + tokens[j:], tokens[:j] + tokens[i:]]),
            ]
        )
    return "".join(tokens)
