"""The data that a claim's page shows."""

import pytest

import verify
from verify.report.numbers import numbers_of


@pytest.mark.parametrize("criterion", [{"average": True}, {"discount": 0.9, "temperature": 1}])
def test_a_replayed_solution_shows_the_models_rewards(criterion, tmp_path):
    P, R = [[[1, 0], [0, 1]], [[0.5, 0.5], [0, 1]]], [[1, 0], [3, 2]]
    verify.MDP(P, R, **criterion).solve().save(tmp_path / "saved.json")
    shown = {x.name: x.entries for x in numbers_of(verify.replay(tmp_path / "saved.json")).values}
    assert shown["var", "R"] == [["1", "0"], ["3", "2"]]
