"""A submission's three maps, called in a process of their own. This contains accidents, and is no sandbox."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from verify.reductions.maps import MapFailed
from verify.reductions.wire import PORTABLE, Token, Wire
from verify.reductions.work import Overgrown

MAX_REPLY_BYTES = 16_000_000
# Judging a submission's outputs may take this many times the CPU time of the submission.
JUDGING_FACTOR = 4

_STARTUP_SECONDS = 60
# One call may keep the judge waiting for the whole time limit, and all calls for this many times as long.
_WAITING_FACTOR = 10


@dataclass(frozen=True)
class Assignment:
    """The two problems by name, and what a submission may use in all."""

    source: str
    target: str
    seconds: float
    megabytes: int
    witness_maps: bool


class Stopped(BaseException):
    """The submission can go no further. Unlike an error in one call, this passes through the whole check."""

    def __init__(self, outcome: str, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


class Submission:
    """The time limit is on CPU time, which a busy machine leaves alone. The clock catches a sleeper."""

    def __init__(
        self, process: subprocess.Popen[bytes], channel: socket.socket, assignment: Assignment, wire: Wire
    ) -> None:
        self._process, self._channel, self._assignment, self._wire = process, channel, assignment, wire
        self._patience = self._left = float(_STARTUP_SECONDS)
        self._ask(asdict(assignment), "start-up")
        self._patience, self._left = assignment.seconds, _WAITING_FACTOR * assignment.seconds
        self._deadline = time.thread_time() + JUDGING_FACTOR * assignment.seconds

    def load(self, path: Path) -> None:
        self._ask(["load", str(path)], "loading the file")

    def call(self, name: str, side: str, limit: int | None, arguments: Iterable[Any]) -> tuple[Any, int]:
        """A map's value, and its steps if they are limited. Each step of judging makes a call."""
        if time.thread_time() > self._deadline:
            allowed = f"{JUDGING_FACTOR * self._assignment.seconds:g} s, {JUDGING_FACTOR} times the timeout"
            raise Stopped("undecided", f"judging its outputs is past the limit of {allowed}")
        packed, steps = self._ask([name, side, limit, *map(self._wire.pack, arguments)], name)
        if isinstance(value := self._wire.unpack(packed), Token) and name == "instance":
            raise MapFailed(f"instance returns {value}, which cannot leave its process: {PORTABLE}")
        return value, int(steps)

    def _ask(self, request: Any, doing: str) -> Any:
        start, line = time.monotonic(), json.dumps(request).encode() + b"\n"
        try:
            status, value = json.loads(self._exchange(line, start + min(self._patience, self._left), doing))
        except (OSError, RecursionError, TypeError, ValueError) as error:
            if isinstance(error, TimeoutError) or self._ended_by(signal.SIGPROF):
                limit = f"the limit of {self._assignment.seconds:g} s"
                raise Stopped("timeout", f"{limit} ran out in {doing}") from None
            raise Stopped("crash", f"the process ended in {doing}") from None
        self._left -= time.monotonic() - start
        if status == "memory":
            raise Stopped("memory", f"the limit of {self._assignment.megabytes:,} MB ran out in {doing}")
        if status == "overgrown":
            raise Overgrown("solver" if value == "solver" else "work")
        if status == "direction":
            raise Stopped("fail", str(value)[:1000])
        if status != "value":
            raise MapFailed(str(value)[:1000])
        return value

    def _ended_by(self, number: int) -> bool:
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(1) == -number
        return False

    def _exchange(self, request: bytes, deadline: float, doing: str) -> bytearray:
        self._wait_until(deadline)
        self._channel.sendall(request)
        reply = bytearray()
        while not reply.endswith(b"\n"):
            self._wait_until(deadline)
            if not (received := self._channel.recv(2**16)):
                raise ConnectionError
            reply += received
            if len(reply) > MAX_REPLY_BYTES:
                raise Stopped(
                    "memory", f"the output of {doing} is past the limit of {MAX_REPLY_BYTES:,} bytes"
                )
        return reply

    def _wait_until(self, deadline: float) -> None:
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._channel.settimeout(left)


@dataclass(frozen=True)
class RemoteMap:
    """One of a submission's maps, as a function here. Its instances are those of the problem on `side`."""

    submission: Submission
    name: str
    side: str = "source"

    def __call__(self, *arguments: Any) -> Any:
        return self.submission.call(self.name, self.side, None, arguments)[0]

    def counted(self, limit: int, *arguments: Any) -> tuple[Any, int]:
        return self.submission.call(self.name, self.side, limit, arguments)

    @property
    def swapped(self) -> "RemoteMap":
        return replace(self, side="target")


@contextmanager
def running(path: Path, assignment: Assignment, wire: Wire) -> Iterator[Submission]:
    """Load the file in a new process, in an empty folder. On leaving, end it and whatever it started."""
    ours, theirs = socket.socketpair()
    settings = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1", "OMP_NUM_THREADS": "1"}
    with ours, theirs, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        process = subprocess.Popen(
            [sys.executable, "-m", "verify.reductions.runner", str(theirs.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env={**os.environ, **settings},
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
        with process:
            try:
                theirs.close()
                submission = Submission(process, ours, assignment, wire)
                submission.load(path)
                yield submission
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
