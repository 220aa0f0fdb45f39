"""Text, JSON and numpy files."""

import bz2
import gzip
import lzma
import os
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from tests.campaign import samples
from verify.files import read_array, read_json, read_record, read_text, write_file
from verify.files.layout import Layout
from verify.files.tables import TableReader
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError, LimitError


def array(path):
    return read_array(path, TableReader(Layout()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "f").write_bytes(f"caf\u00e9{newline}\u20133{newline}".encode(encoding))
    assert read_text(tmp_path / "f") == "caf\u00e9\n\u20133\n"


def test_json_numbers_are_not_rounded(tmp_path):
    spellings = ["0.1", "1e-400", "0.30000000000000001", "9007199254740993", "1e400"]
    (tmp_path / "f.json").write_text(f"[{', '.join(spellings)}]")
    assert Numbers.read(array(tmp_path / "f.json"), "x").fractions() == list(map(Fraction, spellings))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"a":\n}', "line 2"),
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
        array(tmp_path / "x.npy")


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        read_json(tmp_path / "nowhere")
    with pytest.raises(InputError, match="nowhere"):
        write_file(tmp_path / "nowhere" / "c.json", "x")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_file(tmp_path / "c.json", "old")
    with pytest.raises(UnicodeEncodeError):
        write_file(tmp_path / "c.json", "new\ud800")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


CODECS = {".gz": gzip, ".xz": lzma, ".bz2": bz2}


@pytest.mark.parametrize("name", samples.COMMANDS)
def test_a_compressed_file_gives_the_same_result(cli, tmp_path, name):
    samples.write_all(tmp_path)
    command = f"{samples.COMMANDS[name]} --json"
    clean = cli(*command.split()).out
    for ending, codec in CODECS.items():
        Path(name + ending).write_bytes(codec.compress(Path(name).read_bytes()))
        run = cli(*command.replace(f" {name}", f" {name}{ending}").split())
        assert run.out.replace(name + ending, name) == clean != ""


@pytest.mark.parametrize("ending", CODECS)
def test_the_limit_is_on_the_unpacked_size_and_a_cut_file_is_refused(tmp_path, monkeypatch, ending):
    packed = CODECS[ending].compress(b"1\n" * 5000)
    (tmp_path / "cut").write_bytes(packed[:-6])
    with pytest.raises(InputError, match="cut short"):
        read_text(tmp_path / "cut")
    (tmp_path / "whole").write_bytes(packed)
    monkeypatch.setattr("verify.files.text.MAX_FILE_BYTES", 9999)
    with pytest.raises(LimitError, match="9,999"):
        read_text(tmp_path / "whole")


def test_a_certificate_is_compressed_as_its_name_says_and_read_as_its_content_does(cli, tmp_path):
    samples.write_all(tmp_path)
    cli("mdp", "model.json", "--certificate", "c.json.xz")
    Path("plain.json.gz").write_bytes(lzma.decompress(Path("c.json.xz").read_bytes()))
    assert cli("replay", "c.json.xz").status == cli("replay", "plain.json.gz").status == 0


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("Book.XLSX", b"PK\3\4\0", "a workbook; save the sheet as CSV"),
        ("m.mat", b"MATLAB 5.0 MAT-file\0\1IM", "a MATLAB file; export"),
        ("m.mat", b"# Created by Octave 9\n# name: x\n1 2\n# name: y\n3 4\n", "a MATLAB file; export"),
        ("coin.nm", b"mdp\nmodule coin\nendmodule\n", "a PRISM model; export it as DRN with: storm --prism"),
    ],
)
@pytest.mark.parametrize("command", ["mdp {}", "offpolicy {}", "transport {0} {0} --metric cityblock"])
def test_another_format_is_named_with_the_way_to_export_it(cli, name, content, words, command):
    Path(name).write_bytes(content)
    run = cli(*command.format(name).split())
    assert run.status == 2 and f"{name}: this is {words}" in run.err


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_pipe_is_read_once(cli, tmp_path):
    samples.write_all(tmp_path)
    reading, writing = os.pipe()
    os.write(writing, b"wait\nwork\n")
    os.close(writing)
    assert cli("mdp", "model.json", "--policy", f"/dev/fd/{reading}").status == 0
    os.close(reading)
