"""Checking, before any work, that a command's outputs can be written and will replace nothing it reads."""

import os
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

from verify.files import at_file
from verify.files.text import read_bytes
from verify.files.writing import is_stream
from verify.kernel.errors import InputError

_CERTIFICATE_START = b'{"format":'
_PICTURE_STARTS = (b"\x89PNG", b"<?xml", b"<svg", b"%PDF")


def check_outputs(
    inputs: Iterable[Path | None],
    certificate: Path | None = None,
    plot: Path | None = None,
    other: Path | None = None,
    *,
    runs_scripts: bool = False,
) -> None:
    """A script may import or open any file, so beside one, an output replaces only another of its kind."""
    outputs, sources = list(filter(None, (certificate, plot, other))), list(filter(None, inputs))
    for output in outputs:
        _check_writable(output)
        for source in sources:
            if os.path.isfile(source) and _is_same(output, source):
                alias = f"the same file as {source}, " * (output != source)
                raise InputError(f"{output}: this is {alias}an input of the command; choose another name")
    for first, second in combinations(outputs, 2):
        if _is_same(first, second) and not is_stream(first):
            raise InputError(f"{second}: two outputs would be written to this one file")
    if certificate and runs_scripts:
        require_earlier_output(certificate, _CERTIFICATE_START, "certificate")
    if plot:
        from verify.report.plots import format_of

        with at_file(plot):
            format_of(plot)
        if runs_scripts:
            require_earlier_output(plot, _PICTURE_STARTS, "picture")


def require_earlier_output(path: Path, start: bytes | tuple[bytes, ...], kind: str) -> None:
    """Refuse a file that holds anything but an output of this kind."""
    if not path.exists() or is_stream(path):
        return
    content = read_bytes(path)
    if content and not content.startswith(start):
        raise InputError(
            f"{path}: this is no earlier {kind}, and may be an input of the code that the command runs; "
            "choose another name, or remove it first"
        )


def _check_writable(path: Path) -> None:
    with at_file(path):
        target = Path(os.path.realpath(path))
        if target.is_dir() or target.is_block_device() or target.is_socket() or target.is_symlink():
            raise InputError("this is not a file that can be written")
        if not os.path.exists(path) and not target.parent.is_dir():
            raise InputError("its folder does not exist")
        places = [path] if is_stream(path) else [target.parent, *filter(os.path.exists, [target])]
        if not all(os.access(place, os.W_OK) for place in places):
            raise InputError("there is no permission to write here")


def _is_same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)
