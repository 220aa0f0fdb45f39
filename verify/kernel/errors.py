"""The ways in which a check can fail to reach a conclusion."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The question is malformed. The message names the place."""


class LimitError(InputError):
    """The question is past a limit in docs/limits.md."""


class Rejected(Exception):
    """The evidence does not establish anything. This says nothing about the claim itself."""


def require(condition: object, reason: str) -> None:
    """Reject the evidence unless the condition holds. Unlike `assert`, this survives `python -O`."""
    if not condition:
        raise Rejected(reason)


@contextmanager
def reading_evidence() -> Iterator[None]:
    """Evidence that is malformed, or too costly to check, is no fault of the question."""
    try:
        yield
    except LimitError as error:
        raise Rejected(str(error)) from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Rejected(f"the evidence is malformed ({error})") from None
