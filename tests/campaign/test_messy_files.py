"""Each format as editors and spreadsheets save it, through the command that reads it."""

import json
import re

import pytest

from tests.campaign import samples

FILES = samples.FILES | {"saved.json": (samples.SAVED / "mdp.solution.json").read_text()}
COMMANDS = samples.COMMANDS | {"saved.json": "replay saved.json"}


def cells(text, spell):
    return re.sub(r"[^,\n]+", lambda match: spell(match[0]), text)


def shouted_fields(text):
    return json.dumps({key.upper(): value for key, value in json.loads(text).items()}, indent=2)


def but_for_skipping(run):
    return run.json | {"notes": [note for note in run.json["notes"] if "Not taken as data" not in note]}


ANY_TEXT = {
    "byte-order mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "CR, and no last one": lambda text: text.rstrip().replace("\n", "\r").encode(),
    "blank rows": lambda text: ("\n \n" + text.replace("\n", " \n\n")).encode(),
}
TABLES = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "title": lambda text: "R\u00e9sum\u00e9 of the run\n\n" + text,
    "capitals": str.upper,
    "quotes": lambda text: cells(text, lambda cell: f'"{cell}"'),
}
BY_NAME = {
    "formula.cnf": [str.upper, lambda text: text.replace(" 0\n", "\t0 ", 2)],
    "model.drn": [lambda text: text.replace("\t", "  ").replace("state ", "State ").replace("MDP", "mdp")],
    "model.json": [shouted_fields],
    "variance.json": [shouted_fields],
    "transport.json": [shouted_fields],
    "graph.json": [lambda text: text.replace('"k": 2', '"k": 2.0')],
    "sum.json": [lambda text: re.sub(r"\d", r"\g<0>.0", text), lambda text: re.sub(r"\d", r'"\g<0>"', text)],
}


@pytest.fixture
def read(cli, tmp_path):
    samples.write_all(tmp_path)

    def run(name, content):
        (tmp_path / name).write_bytes(content)
        return cli(*COMMANDS[name].split(), "--json")

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_a_messy_file_gives_the_result_of_the_clean_one(read, name):
    text, clean = FILES[name], read(name, FILES[name].encode())
    assert clean.status in (0, 1) and clean.json
    variants = [save(text) for save in ANY_TEXT.values()]
    variants += [retype(text).encode() for retype in BY_NAME.get(name, ())]
    variants += [retype(text).encode("cp1252") for retype in TABLES.values() if name.endswith(".csv")]
    for content in variants:
        run = read(name, content)
        assert "ambiguous" in run.err or but_for_skipping(run) == but_for_skipping(clean), (content, run.err)


@pytest.mark.parametrize("name", COMMANDS)
def test_an_empty_file_is_called_that(read, name):
    run = read(name, b"\xef\xbb\xbf")
    assert (run.status, run.err) == (2, f"verify: {name}: the file is empty\n")


@pytest.mark.parametrize("damaged", ["about 3.5", "ca. 3", "\uff13\uff0e\uff15"])
@pytest.mark.parametrize("layout", ["x\n{}\n1.5\n2.5\n", "1.5\n2.5\n{}\n"])
def test_a_damaged_number_is_not_taken_for_a_title_or_a_footer(cli, tmp_path, layout, damaged):
    (tmp_path / "x.csv").write_text(layout.format(damaged), encoding="utf-8")
    run = cli("transport", "x.csv", "x.csv", "--metric", "cityblock")
    assert run.status == 2 and f"{damaged!r} is not a number" in run.err
