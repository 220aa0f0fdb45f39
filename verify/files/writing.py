"""Writing a file without losing what is there."""

import os
import secrets
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from verify.files.text import CODECS, FileName, at_file
from verify.kernel.errors import InputError


def is_stream(path: FileName) -> bool:
    """Whether it is a pipe, a device, or a file that the shell has opened for us, as in /dev/stdout."""
    handed_over = os.path.realpath(Path(path).parent) == os.path.realpath("/dev/fd") or _own_output(path)
    return os.path.exists(path) and (bool(handed_over) or not os.path.isfile(path))


def _own_output(path: FileName) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


def write_file(path: FileName, content: str | bytes) -> None:
    """Write into a stream, or else replace the file at once, so that an interrupted run leaves it whole."""
    with at_file(path):
        if Path(path).is_block_device():
            raise InputError("this is a disk, and not a file")
        data = content.encode() if isinstance(content, str) else content
        if codec := CODECS.get(Path(path).suffix.lower()):
            data = codec.compress(data)
        if is_stream(path):
            sys.stdout.flush()
            if own := _own_output(path):  # to stay in order with what is printed, and to fail as that does
                (sys.stdout if own == 1 else sys.stderr).buffer.write(data)
                return
            with open(path, "ab") as stream:
                stream.write(data)
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".verify-{secrets.token_hex(8)}.tmp")
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
