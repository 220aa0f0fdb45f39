"""Text, JSON and numpy files."""

from fractions import Fraction

import numpy as np
import pytest

from verify.files import read_array, read_json, read_record, read_text, write_text
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "f").write_bytes(f"caf\u00e9{newline}\u20133{newline}".encode(encoding))
    assert read_text(tmp_path / "f") == "caf\u00e9\n\u20133\n"


def test_json_numbers_are_not_rounded(tmp_path):
    spellings = ["0.1", "1e-400", "0.30000000000000001", "9007199254740993", "1e400"]
    (tmp_path / "f.json").write_text(f"[{', '.join(spellings)}]")
    assert Numbers.read(read_array(tmp_path / "f.json"), "x").fractions() == list(map(Fraction, spellings))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"a": 1,\n}', "line 2"),
        (b'{"a": 1, "a": 2}', "twice"),
        (b'{"a": 1, "A": 2}', "twice"),
        (b'{"b": 1}', "'a' is missing"),
        (b'{"a": 1, "strat": 2}', "unknown field 'strat'"),
        (b"[1]", "expected an object"),
        (b"[" * 100_000, "limit"),
        (b"\x89PNG\0\0", "not a text file"),
        (b"", "the file is empty"),
    ],
    ids=range(9),
)
def test_a_bad_record_names_the_file_and_the_cause(tmp_path, content, words):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(InputError, match=rf"m\.json: .*{words}"):
        read_record(tmp_path / "m.json", ["a"], ["start"])


def test_fields_match_in_any_case(tmp_path):
    np.savez(tmp_path / "m.npz", A=[1.5], Start=2, title="mine")
    record = read_record(tmp_path / "m.npz", ["a"], ["start"])
    assert (record["a"].tolist(), record["start"]) == ([1.5], 2)


def test_pickled_arrays_are_not_loaded(tmp_path):
    np.save(tmp_path / "x.npy", np.array([Fraction(1)], dtype=object))
    with pytest.raises(InputError, match="plain numbers"):
        read_array(tmp_path / "x.npy")


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        read_json(tmp_path / "nowhere")
    with pytest.raises(InputError, match="nowhere"):
        write_text(tmp_path / "nowhere" / "c.json", "x")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_text(tmp_path / "c.json", "old")
    with pytest.raises(UnicodeEncodeError):
        write_text(tmp_path / "c.json", "new\ud800")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
