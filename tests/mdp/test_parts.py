"""A criterion is asked nothing that it has not declared."""

from pathlib import Path

import pytest

from verify import MDP, InputError
from verify.mdp import api
from verify.results import unknown

MODEL = ([[[1]], [[1]]], [[1, 2]])
QUESTIONS = {
    "discounted": lambda: MDP(*MODEL, 0.5).solve(),
    "undiscounted": lambda: MDP(*MODEL, 1).solve(),
    "discounted minimize": lambda: MDP(*MODEL, 0.5, minimize=True).solve(),
    "discounted horizon": lambda: MDP(*MODEL, 0.5, horizon=2).solve(),
    "discounted horizon terminal": lambda: MDP(*MODEL, 0.5, horizon=2, terminal=[1]).solve(),
    "undiscounted reach": lambda: MDP(*MODEL, reach=[0]).solve(),
    "undiscounted until": lambda: MDP(*MODEL, until=[0]).solve(),
    "discounted exact": lambda: MDP(*MODEL, 0.5).solve(exact=True),
    "discounted bounds": lambda: MDP(*MODEL, 0.5).solve(exact=False),
    "discounted q_values": lambda: MDP(*MODEL, 0.5).solve(q_values=True),
    "undiscounted q_values": lambda: MDP(*MODEL, 1).check(q_values=[[1, 2]]),
    "discounted under": lambda: MDP(*MODEL, 0.5).evaluate([0]),
    "discounted values under": lambda: MDP(*MODEL, 0.5).check(values=[1], under=[0]),
    "discounted policy from_start": lambda: MDP(*MODEL, 0.5).check(policy=[0], from_start=True),
}


class Careless:
    def solve(self, *question):
        return unknown("Whatever was asked", "It reached the criterion.")

    judge = solve


@pytest.fixture
def criterion(monkeypatch):
    careless = Careless()
    monkeypatch.setattr(api, "_stored_criteria", lambda *keywords: [careless])
    return careless


@pytest.mark.parametrize("parts", QUESTIONS)
def test_a_question_needs_each_of_its_parts_declared(criterion, parts):
    criterion.takes = needed = set(parts.split())
    assert QUESTIONS[parts]().notes == ("It reached the criterion.",)
    for part in needed:
        criterion.takes = set(" ".join(QUESTIONS).split()) - {part}
        with pytest.raises(InputError, match="do not go together"):
            QUESTIONS[parts]()


def test_the_command_asks_for_no_q_values_that_the_criterion_lacks(criterion, cli):
    criterion.takes = {"discounted"}
    Path("m.json").write_text('{"P": [[1]], "R": [1], "discount": 0.5}')
    assert "It reached the criterion." in cli("mdp", "m.json").out
