"""The process that runs one submission's maps on request. It judges nothing."""

import json
import os
import resource
import signal
import socket
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from verify.kernel.errors import InputError
from verify.reductions.direction import WrongDirection
from verify.reductions.library import find_problems, share, submitted_maps
from verify.reductions.maps import MapFailed, call, mapped_witness
from verify.reductions.problem import Problem
from verify.reductions.wire import Wire, record_classes
from verify.reductions.work import Overgrown, counted


def serve(channel: BinaryIO) -> None:
    """Each line in is a request, and each line out is [status, value].

    A call is [map, the side of its instance, a limit on steps or null, arguments], and has the value
    [result, steps]. The other statuses are error, direction, memory and overgrown.
    """
    setup = json.loads(channel.readline())
    (source, target), scripts = find_problems(setup["source"], setup["target"])
    share(scripts)
    threading.Thread(target=_end_with_the_judge, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    _limit(setup["seconds"], setup["megabytes"])
    maps, wire = dict[str, Any](), Wire(record_classes(scripts.values()))
    reply: Any = ["value", None]
    while True:
        channel.write(json.dumps(reply).encode() + b"\n")
        channel.flush()
        name, *arguments = json.loads(channel.readline())
        try:
            if name == "load":
                maps = submitted_maps(arguments[0], source, target, setup["witness_maps"])
                reply = ["value", None]
            else:
                side, limit, *packed = arguments
                problem = source if side == "source" else target
                value, steps = _applied(maps[name], problem, limit, *map(wire.unpack, packed))
                reply = ["value", [call(wire.pack, value), steps]]
        except Overgrown as excess:
            reply = ["overgrown", str(excess)]
        except WrongDirection as error:
            reply = ["direction", str(error)]
        except (MapFailed, InputError) as error:
            reply = ["memory", None] if isinstance(error.__cause__, MemoryError) else ["error", str(error)]


def _applied(
    function: Any, problem: Problem, limit: int | None, instance: Any, *witness: Any
) -> tuple[Any, int]:
    apply = partial(mapped_witness if witness else call, function, call(problem.read, instance), *witness)
    return (apply(), 0) if limit is None else counted(limit, apply)


def _end_with_the_judge(lifeline: int) -> None:
    """The judge holds the other end open, so this process cannot outlive it."""
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def _limit(seconds: float, megabytes: int) -> None:
    """The allowances come on top of what Python and our own imports have used."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    statm = Path("/proc/self/statm")
    mapped = int(statm.read_text().split()[0]) * resource.getpagesize() if statm.exists() else 0
    limits = {
        resource.RLIMIT_AS: mapped + megabytes * 2**20,
        resource.RLIMIT_FSIZE: megabytes * 2**20,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        # The system refuses a limit above one that is already in force, which then stays.
        with suppress(ValueError):
            resource.setrlimit(kind, (limit, limit))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])).makefile("rwb"))  # type: ignore[arg-type]
