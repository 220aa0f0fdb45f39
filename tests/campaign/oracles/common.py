"""What the oracles share. They read a problem's JSON for themselves, and use nothing of the kernel's."""

import json
from fractions import Fraction
from functools import lru_cache, wraps


class Wrong(Exception):
    """The kernel's conclusion is false."""


class Unjudged(Exception):
    """The problem is beyond brute force."""


def confirm(condition, what):
    """Unlike `assert`, this survives `python -O`."""
    if not condition:
        raise Wrong(what)


def within_reach(condition):
    if not condition:
        raise Unjudged


def confirm_verdict(conclusion, holds):
    confirm(conclusion.verdict == ("certified" if holds else "refuted"), "the verdict")


def number(spelling):
    """A Fraction, or an infinite float."""
    return float(spelling) if "inf" in str(spelling) else Fraction(str(spelling))


def numbers(data):
    return [numbers(x) for x in data] if isinstance(data, list) else None if data is None else number(data)


def whole(data):
    return [whole(x) for x in data] if isinstance(data, list) else int(number(data))


def dot(x, y):
    return sum(a * b for a, b in zip(x, y, strict=True))


def remembered(function):
    """Most damage leaves the problem as it was, so brute force need not be repeated."""
    cached = lru_cache(256)(lambda spelled: function(*json.loads(spelled)))
    return wraps(function)(lambda *arguments: cached(json.dumps(arguments)))
