"""The process that runs one submission's maps on request. It judges nothing."""

import json
import os
import resource
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

from verify.kernel.errors import InputError
from verify.reductions.library import REDUCTIONS, find_problems, own_values, run_file
from verify.reductions.problem import Problem
from verify.reductions.reduction import MAPS, Reduction
from verify.reductions.trial import MapFailed, call, mapped_witness
from verify.reductions.wire import Wire, record_classes


def serve(channel: BinaryIO) -> None:
    """Each line in is a request, and each line out is ["value", x], ["error", text] or ["memory", null]."""
    setup = json.loads(channel.readline())
    (source, target), scripts = find_problems(setup["source"], setup["target"])
    for path, names in scripts.items():
        # A submission that imports the problems gets the very classes that its arguments are made of.
        module = ModuleType(path.stem)
        vars(module).update(names)
        sys.modules.setdefault(path.stem, module)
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
                maps, reply = _maps_in(arguments[0], source, target), ["value", None]
            else:
                reply = ["value", call(wire.pack, _applied(maps[name], source, *map(wire.unpack, arguments)))]
        except (MapFailed, InputError) as error:
            reply = ["memory", None] if isinstance(error.__cause__, MemoryError) else ["error", str(error)]


def _applied(function: Any, source: Problem, instance: Any, *witness: Any) -> Any:
    return (mapped_witness if witness else call)(function, source.read(instance), *witness)


def _maps_in(path: str, source: Problem, target: Problem) -> dict[str, Any]:
    """A Reduction between the two problems comes first, since the named functions may be one step of it."""
    names = run_file(path)
    reductions = list(own_values(names, Reduction, REDUCTIONS).values())
    fitting = [r for r in reductions if (r.source.label, r.target.label) == (source.label, target.label)]
    if len(fitting) == 1:
        reductions = fitting
    elif all(callable(names.get(name)) for name in MAPS):
        return names
    if len(reductions) != 1:
        missing = ", ".join(name for name in MAPS if not callable(names.get(name)))
        raise InputError(f"the file does not define {missing}, nor exactly one Reduction")
    return {name: getattr(reductions[0], name) for name in MAPS}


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
