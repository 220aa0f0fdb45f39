"""Text in and out."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4.dammit import UnicodeDammit

from verify.kernel.errors import InputError, LimitError

FileName = str | os.PathLike[str]

MAX_FILE_BYTES = 2**30


@contextmanager
def at_file(path: FileName) -> Iterator[None]:
    """Put the file's name before any input error or system error in the block."""
    name = os.fspath(path)
    try:
        yield
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None
    except InputError as error:
        if str(error).startswith(f"{name}: "):
            raise
        raise type(error)(f"{name}: {error}") from None


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(f"{size:,} bytes is past the limit of {MAX_FILE_BYTES:,}")


def read_text(path: FileName) -> str:
    """A UTF-8, UTF-16 or Windows-1252 file, with any kind of line ending as a newline."""
    with at_file(path):
        check_size(os.path.getsize(path))
        content = Path(path).read_bytes()
        if not content.lstrip(b"\xef\xbb\xbf\xff\xfe"):  # the bytes of byte-order marks
            raise InputError("the file is empty")
        source = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
        if source is None or "\0" in source:
            raise InputError("this is not a text file; save it as UTF-8")
        return source.replace("\r\n", "\n").replace("\r", "\n")


def write_text(path: FileName, content: str) -> None:
    """Write atomically, so that an interrupted run leaves the old file whole."""
    with at_file(path):
        target = Path(path).resolve()
        draft = target.parent / f".{target.name}.{os.getpid()}.tmp"
        try:
            draft.write_text(content, encoding="utf-8")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
