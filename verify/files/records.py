"""JSON, npy and npz files, and arrays from any of the formats."""

import json
import re
from collections.abc import Iterable
from io import BytesIO
from itertools import chain
from typing import Any

import numpy as np

from verify.files.tables import TableReader
from verify.files.text import FileName, at_file, check_size, read_bytes, read_text, suffix
from verify.kernel.arrays import float_of
from verify.kernel.errors import InputError, LimitError

MAX_NESTING = 400  # so that code which recurses on what was read stays within Python's stack


def read_json(path: FileName) -> Any:
    """JSON with nothing rounded: a number that no float stands for stays a string."""
    with at_file(path):
        return parse_json(read_text(path))


def parse_json(source: str, spelled: bool = False) -> Any:
    too_deep = LimitError(f"the JSON is nested past the limit of {MAX_NESTING} levels")
    try:
        document = json.loads(
            source, parse_float=str if spelled else _decimal, parse_int=_integer, object_pairs_hook=_unique
        )
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise too_deep from None
    level: Iterable[Any] = [document]
    for _ in range(MAX_NESTING + 1):
        holders = [part for part in level if type(part) in (list, dict)]
        if not holders:
            return document
        level = chain.from_iterable(part.values() if type(part) is dict else part for part in holders)
    raise too_deep


def _decimal(spelling: str) -> float | str:
    value = float_of(spelling)
    return spelling if value is None else value


def _integer(spelling: str) -> int | str:
    return int(spelling) if len(spelling) < 4000 else spelling


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise InputError(f"the key {key!r} appears twice")
        record[key] = value
    return record


def read_record(path: FileName, required: Iterable[str], optional: Iterable[str] = ()) -> dict[str, Any]:
    """The fields of a JSON object or npz file, matched in any letter case.

    Other fields are refused, since a misspelled optional field would silently change the question.
    """
    needed = list(required)
    names = {name.lower(): name for name in [*needed, *optional]}
    with at_file(path):
        record = _read_numpy(path) if suffix(path) == ".npz" else read_json(path)
        if not isinstance(record, dict):
            raise InputError(f"expected an object with the fields {', '.join(needed)}")
        fields = _unique([(names.get(key.strip().lower(), str(key)), value) for key, value in record.items()])
        for name in needed:
            if name not in fields:
                raise InputError(f"the field {name!r} is missing; found {', '.join(fields) or 'none'}")
        for name, value in fields.items():
            if name not in names.values() and name.lower() not in _DESCRIPTIVE:
                raise InputError(f"unknown field {name!r}; the fields are {', '.join(names.values())}")
            if isinstance(value, np.ndarray) and value.ndim == 0:
                fields[name] = value[()]
        return {name: value for name, value in fields.items() if name in names.values()}


_DESCRIPTIVE = ("comment", "description", "name", "notes", "source", "title")


def read_array(path: FileName, reader: TableReader, spelled: bool = False) -> Any:
    """A `Table` from delimited text, a dense or sparse array from a numpy file, or any JSON.

    If `spelled`, the decimals in JSON stay text, as those of a table do.
    """
    with at_file(path):
        if suffix(path) in (".npy", ".npz"):
            array = _read_numpy(path)
            if isinstance(array, dict):
                if len(array) != 1:
                    raise InputError(f"expected one array, or a sparse matrix, but found {', '.join(array)}")
                [array] = array.values()
        elif re.match(r"\s*[\[{]", source := read_text(path)) or suffix(path) == ".json":
            array = parse_json(source, spelled)
        else:
            return reader.read(source)
        if reader.layout.columns or reader.layout.header or reader.layout.index or reader.layout.totals:
            raise InputError("--columns, --header, --index and --totals are for delimited text")
        return array


def _read_numpy(path: FileName) -> Any:
    content = read_bytes(path)
    try:
        loaded = np.load(BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return _plain(loaded, "the array")
        check_size(sum(member.file_size for member in loaded.zip.infolist()))
        if not {"format", "shape", "data"} <= set(loaded):
            return {name: _plain(array, repr(name)) for name, array in loaded.items()}
        from scipy.sparse import load_npz

        matrix = load_npz(BytesIO(content))
        if hasattr(matrix, "check_format"):  # scipy's compiled code trusts the indices
            matrix.check_format(full_check=True)
        return _plain(matrix, "the matrix")
    except InputError:
        raise
    except Exception:  # numpy passes on whatever its tokenizer, zipfile or a decompressor raises
        raise InputError("not a readable numpy file of plain numbers") from None


def _plain(array: np.ndarray, name: str) -> np.ndarray:
    """A date or a duration would otherwise pass for its count of ticks."""
    if array.dtype.kind not in "biufU":
        raise InputError(f"{name} holds {array.dtype.name} values, which are not real numbers")
    return array
