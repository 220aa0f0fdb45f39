"""Standard streams that a reader may close early, as `head` does."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Outlet(io.FileIO):
    """Keeps the failure of a write, so that the command still finishes its other outputs."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = error
            return len(data)


@contextmanager
def patient(name: str) -> Iterator[list[OSError]]:
    """Writing to `sys.<name>` never raises in the block. Afterwards the list holds its failure, if any."""
    original, failures = getattr(sys, name), list[OSError]()
    if original is not None and (original is not getattr(sys, f"__{name}__") or original.isatty()):
        yield failures
        return
    outlet = _Outlet(original.fileno() if original else os.devnull, "w", closefd=original is None)
    encoding, errors = (original.encoding, original.errors) if original else ("utf-8", "replace")
    with io.TextIOWrapper(io.BufferedWriter(outlet), encoding, errors, line_buffering=True) as stream:
        setattr(sys, name, stream)
        try:
            yield failures
        finally:
            setattr(sys, name, original)
    failures += filter(None, [outlet.failure])
