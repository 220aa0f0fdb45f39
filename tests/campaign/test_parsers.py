"""The quick part of the fuzzing, and what it has found."""

import io
import json

import numpy as np
import pytest

from tests.campaign import samples
from tests.campaign.parsers import READERS, fuzz


@pytest.mark.parametrize("name", READERS)
def test_damaged_input_is_answered_or_refused(name):
    tally = fuzz(name, 80)
    assert not tally.faults
    assert 0 < tally.counts["accepted"] < tally.counts["tried"]


def saved(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved(np.ones(2)).replace(b"}", b" "), "not a readable numpy file"),
        (saved(np.ones(2, dtype="M8[ns]")), "datetime64"),
        (saved(np.ones(2, dtype="m8[s]")), "timedelta64"),
    ],
    ids=["open header", "dates", "durations"],
)
def test_a_numpy_file_must_hold_numbers(cli, tmp_path, content, cause):
    samples.write_all(tmp_path)
    (tmp_path / "v.npy").write_bytes(content)
    run = cli("mdp", "model.json", "--values", "v.npy")
    assert run.status == 2 and cause in run.err


def test_words_from_a_certificate_cannot_steer_the_terminal(cli, tmp_path):
    document, sources = json.loads((samples.SAVED / "symbolic.theorem.json").read_text()), ["\ud800\x1b[2J\r"]
    document["problem"]["rests_on"] = sources
    document["conclusion"] |= {"rests_on": sources, "verdict": "conditional"}
    (tmp_path / "c.json").write_text(json.dumps(document))
    run = cli("replay", "c.json")
    assert run.status == 3 and r"rests on: \ud800\x1b[2J\r" in run.out
