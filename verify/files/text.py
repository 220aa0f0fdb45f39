"""Bytes and text from files, compressed or not."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from verify.kernel.errors import InputError, LimitError
from verify.types import FileName

MAX_FILE_BYTES = 2**30

CODECS: dict[str, Any] = {".gz": gzip, ".xz": lzma, ".bz2": bz2}
_SIGNATURES = {b"\x1f\x8b": gzip, b"\xfd7zXZ": lzma, b"BZh": bz2}

_WORKBOOK = "a workbook; save the sheet as CSV"
_MODEL = "a {0} model; export it as DRN with: storm --{1} FILE --buildfull --exportbuild model.drn"
_MATLAB = (
    "a MATLAB file; export a matrix with writematrix(X, 'x.csv'), or a model with "
    "writelines(jsonencode(fields), 'model.json'), or pass what scipy.io.loadmat gives to numpy.savez"
)
_LANGUAGES = dict.fromkeys((".prism", ".pm", ".nm", ".sm"), _MODEL.format("PRISM", "prism"))
_LANGUAGES[".jani"] = _MODEL.format("JANI", "jani")
_BINARIES = dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"), _WORKBOOK)
_BINARIES |= dict.fromkeys((".zip", ".tar", ".tgz"), "an archive; unpack it") | {".mat": _MATLAB}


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
        raise LimitError(f"the content is past the limit of {MAX_FILE_BYTES:,} bytes")


def suffix(path: FileName) -> str:
    """The suffix that names the format: `.json` for `M.JSON.gz`."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in CODECS else name).suffix


def read_bytes(path: FileName) -> bytes:
    """The unpacked content, read in one pass so that the file may be a pipe."""
    with at_file(path), open(path, "rb") as file:
        check_size(os.fstat(file.fileno()).st_size)
        codec = next((codec for mark, codec in _SIGNATURES.items() if file.peek().startswith(mark)), None)
        stream, content = codec.open(file) if codec else file, BytesIO()
        try:
            while content.write(stream.read(2**22)):
                check_size(content.tell())
        except (EOFError, lzma.LZMAError, zlib.error):
            raise InputError("the compressed data is damaged or cut short") from None
        return content.getvalue()


def read_text(path: FileName) -> str:
    """A UTF-8, UTF-16 or Windows-1252 file, with any kind of line ending as a newline."""
    from bs4.dammit import UnicodeDammit  # slow to import

    with at_file(path):
        content, kind = read_bytes(path), suffix(path)
        if not content.lstrip(b"\xef\xbb\xbf\xff\xfe"):  # the bytes of byte-order marks
            raise InputError("the file is empty")
        if kind in _LANGUAGES:
            raise InputError(f"this is {_LANGUAGES[kind]}")
        if content.startswith(b"# Created by Octave"):  # text, but with several variables and other layouts
            raise InputError(f"this is {_MATLAB}")
        if content.startswith(b"%%MatrixMarket"):
            raise InputError("this is a Matrix Market file; read it with scipy.io.mmread, and save it as npz")
        source = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
        if source is None or "\0" in source:
            raise InputError(f"this is {_BINARIES.get(kind, 'not a text file; save it as UTF-8')}")
        return source.replace("\r\n", "\n").replace("\r", "\n")
