"""Whatever replay says of an edited certificate is true, by brute force on the question in its sentence.

`VERIFY_MDP_EDITS=5000 pytest tests/mdp/test_sentences.py` tries more edits.
"""

import json
import os
import random
import re
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

import verify
from tests.campaign.oracles.common import number, numbers
from tests.campaign.oracles.mdp import Tables, shares
from tests.mdp.helpers import random_mixture, random_model, summed
from verify import migration
from verify.kernel.errors import InputError, Rejected

EDITS = int(os.environ.get("VERIFY_MDP_EDITS", 80))
QUESTION = re.compile(
    r"(?P<whose>the maximal|the minimal|the given policy's) (?:expected total reward"
    r"|expected reward at discount (?P<discount>[\d/]+)|probability of reaching \{(?P<goal>.*?)\})"
    r"(?: within (?P<steps>\d+) step\(s\))?"
    r"(?P<terminal> plus the terminal value)? in this (?P<size>\d+)-state model"
)
TOLERANCE = re.compile(r"within rtol (\S+) and atol (\S+)(?: to (\S+), by entry,)? of")
WORST = re.compile(r"Worst is state (\S+?)(?: at stage (\d+))?(?:, action (\S+))?: ")
EPISODE = {
    0: {0: [(0.5, 0, 1, False), (0.5, 1, 2, True)], 1: [(1.0, 1, 0, False)]},
    1: {0: [(1.0, 0, -1, False)], 1: [(1.0, 1, 3, True)]},
}


def posed(rng):
    """A model of each criterion and layout, and how many states and actions it has."""
    P, R = random_model(rng.randrange(10**6), (-2, 0, 1, 3), most_states=3)
    n, options = len(R), {"minimize": rng.random() < 0.4}
    staged = {"discount": rng.choice([1, 0.5]), "horizon": 4}
    if rng.random() < 0.25:
        return verify.MDP.from_gymnasium(EPISODE, **options, **rng.choice([staged, {"discount": 0.5}])), 2, 2
    options |= rng.choice(
        [{"discount": 0.75}] * 2 + [staged | {"terminal": [*range(n)]}, {"horizon": 4, "reach": [0]}]
    )
    names = {"states": [*"xyz"[:n]], "actions": [*"abc"[: len(P)]]} if rng.random() < 0.5 else {}
    return verify.MDP(P, R, **options, **names), n, len(P)


def asked(rng):
    mdp, n, k = posed(rng)
    some = rng.choice([random_mixture(rng.randrange(99), n, k), [rng.randrange(k) for _ in range(n)]])
    under, options = rng.choice([None, None, some]), {"exact": rng.random() < 0.5, "q_values": True}
    solution = mdp.solve(**options) if under is None else mdp.evaluate(under, **options)
    answer = rng.choice([None, "values", "values", "q_values", "policy"])
    tolerance = rng.choice([{}, {"rtol": 0, "atol": 0}, {"rtol": 0.01, "atol": 0.5}])
    if answer == "policy":
        return mdp.check(
            policy=rng.choice([some, mdp.solve().policy]), from_start=rng.random() < 0.3, **tolerance
        )
    if answer is None:
        return solution
    every_stage = mdp.horizon and answer == "values" and rng.random() < 0.5
    claimed = np.array(solution.facts["stage_values" if every_stage else answer], float)
    claimed.flat[0] += rng.choice([0, 0, 1])
    return mdp.check(**{answer: claimed}, under=under, **tolerance)


def places(node):
    """Each field, and each entry of an array, as its container and its key."""
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


ADDED = {
    "starts": [1],
    "exact": True,
    "bits": 3,
    "choices": [0, 2],
    "sink": True,
    "time_limit": 1,
    "horizon": 1,
}
ADDED |= {"answer": "values", "terminal": [0, 0, 5], "reach": [2], "policy": None, "with_q_values": False}


def edit(problem, rng):
    """Change one field of the words' question, or an array of the theorem, or both where they are alike."""
    node, key = rng.choice(list(places(rng.choice([problem["subject"], problem["subject"], problem["at"]]))))
    old = node[key]
    if isinstance(old, dict):
        old.update([rng.choice(list(ADDED.items()))])
    elif isinstance(old, list):
        node[key] = rng.choice([old[::-1], old[1:], old[:1] * len(old), None])
    elif isinstance(old, bool) or old is None:
        node[key] = not old
    elif re.fullmatch(r"[-\d][-\d./e]*", str(old)):
        node[key] = (
            rng.choice([0, 1, 2]) if isinstance(old, int) else str(rng.choice([0, 1, "1/2", 2, "-1/4"]))
        )
    else:
        node[key] = rng.choice(["values", "q_values", "policy", "float", "rational", "x", "R", "claimed"])
    twin = {"discount": "g"}.get(key, key)
    if twin in problem["at"] and rng.random() < 0.7:
        problem["at"][twin] = node[key]


def restored(node, at):
    if not isinstance(node, dict):
        return node
    return at[node["at"]] if "at" in node else {key: restored(value, at) for key, value in node.items()}


class Said(Tables):
    """The question that a sentence names. Only its arrays come from the file."""

    def __init__(self, sentence, question):
        super().__init__(question["model"])
        said, model = QUESTION.search(sentence), question["model"]
        self.names = [repr(x) for x in model["state_names"] or ()] or [str(s) for s in self.states]
        self.labels = [repr(x) for x in model["action_names"] or ()]
        self.g, self.steps = F(said["discount"] or 1), int(said["steps"] or 0)
        self.better = min if said["whose"] == "the minimal" else max
        self.given = [shares(rows) for rows in question.get("policy") or ()]
        self.followed = self.given if said["whose"] == "the given policy's" else []
        self.goal = None if said["goal"] is None else said["goal"].split(", ")
        assert int(said["size"]) == self.shown
        # Nothing happens in a state that the sentence does not count.
        self.terminal = numbers(question["terminal"])[: self.shown] if said["terminal"] else []
        self.terminal += [0] * (len(self.states) - len(self.terminal))
        if self.goal is not None:
            self.terminal = [int(s < self.shown and self.names[s] in self.goal) for s in self.states]

    def q(self, v):
        means = [sum(p * x for p, x in zip(row, v, strict=True)) for row in self.rows]
        if self.goal is None:
            return [r + self.g * mean for r, mean in zip(self.rewards, means, strict=True)]
        return [self.terminal[s] or means[c] for s in self.states for c in self.choices[s]]

    def values(self, policies):
        """By stage."""
        if not self.steps:
            tried = policies or [[[(0, c, 1)] for c in picks] for picks in product(*self.choices)]
            table = [summed(*self.chain(policy), list(self.states), self.g) for policy in tried]
            return [[self.better(column) for column in zip(*table, strict=True)]]
        stages = [self.terminal]
        for t in reversed(range(self.steps)):
            q = self.q(stages[0])
            if policies:
                stages.insert(0, [sum(p * q[c] for _, c, p in mix) for mix in policies[t % len(policies)]])
            else:
                stages.insert(0, [self.better(q[c] for c in choices) for choices in self.choices])
        return stages

    def q_values(self, policies):
        stages = self.values(policies)
        return np.array([self.q(v) for v in stages[1:] or stages])[:, : self.choices[self.shown - 1].stop]

    def choice(self, state, action):
        return next(c for c in self.choices[state] if self.actions[c] == action)


def exactly(entries):
    return np.vectorize(number, otypes=[object])(np.array(entries, dtype=object))


def confirm_solution(words, said):
    facts, true = words.facts, np.array(said.values(said.followed))[:, : said.shown]
    error = 0 if "are exactly" in words.statement else F(re.search(r"within (\S+) of", words.statement)[1])
    assert error == facts.get("error", 0) and abs(facts["value"] - true[0, said.start]) <= error
    pairs = [(facts["values"], true[0]), (facts.get("stage_values", true), true)]
    if "q_values" in facts:
        pairs.append(
            ([x for row in facts["q_values"] for x in row if x is not None], said.q_values(said.followed)[0])
        )
    if not said.followed:
        played = [said.playing(actions) for actions in np.atleast_2d(facts["policy"]).tolist()]
        pairs.append((facts["values"], said.values(played)[0][: said.shown]))
    assert all((abs(exactly(ours) - theirs) <= error).all() for ours, theirs in pairs)


def sides(sentence, said, question):
    """What is claimed and what is true, by stage and entry, and the state or choice of each entry."""
    if "q-values" in sentence:
        claimed, true = np.atleast_2d(exactly(question["q_values"])), said.q_values(said.followed)
    else:
        true = np.array(said.values(said.followed))[:, : said.shown]
        given = said.values(said.given) if "of the given policy " in sentence else question["values"]
        claimed = np.atleast_2d(exactly(given))[:, : said.shown]
    entries = list(range(true.shape[1]))
    if starts := re.search(r"at the start, state (.*?),", sentence):
        entries = [said.names.index(name) for name in starts[1].split(" or ")]
    stages = len(true) if "at every stage" in sentence else 1
    return claimed[:stages, entries], true[:stages, entries], entries


def confirm_judgment(words, said, question):
    facts, (claimed, true, entries) = words.facts, sides(words.statement, said, question)
    tolerance = TOLERANCE.search(words.statement)
    rtol, least, most = tolerance.groups() if tolerance else (0, 0, None)
    atol = exactly(question["atol"]).reshape(true.shape) if most else np.full(true.shape, F(least))
    assert (atol.min(), atol.max()) == (F(least), F(most or least))
    gaps = abs(claimed - true)
    fails = gaps > atol + F(rtol) * abs(true)
    assert fails.any() == (words.verdict == "refuted") and gaps.max() <= facts["error"]
    if not fails.any():
        return
    (state, named_stage, action), stage = WORST.match(words.notes[0]).groups(), facts.get("stage", 0)
    assert (state, int(named_stage or 0)) == (said.names[facts["state"]], stage)
    if action is not None:
        assert action == (said.labels[facts["action"]] if said.labels else str(facts["action"]))
    entry = said.choice(facts["state"], facts["action"]) if "q-values" in words.statement else facts["state"]
    worst = stage, entries.index(entry)
    radii = [0, *map(F, re.findall(r"\+/- ([-\d.e]*\d)", words.notes[0]))]
    assert fails[worst] and abs(facts["claimed"] - claimed[worst]) + abs(facts["true"] - true[worst]) <= sum(
        radii
    )
    if "An optimal action" in words.notes[0]:
        best = said.choice(facts["state"], facts["best_action"])
        assert said.q_values([])[stage, best] == said.values([])[stage][facts["state"]]


def confirm(document):
    """Whether replay still has a sentence for the document, which must then be true."""
    try:
        words = migration.replay(document)[2]
    except (InputError, Rejected):
        return False
    if words is None:
        return False
    question = restored(document["problem"]["subject"]["problem"], document["problem"]["at"])
    said = Said(words.statement, question)
    if words.statement.startswith("These values"):
        confirm_solution(words, said)
    else:
        confirm_judgment(words, said, question)
    return True


@pytest.mark.parametrize("tiny", [True, False])
def test_each_sentence_that_survives_an_edit_is_true(tiny, monkeypatch):
    monkeypatch.setattr("verify.mdp.search._TINY_STATES", 100 * tiny)  # so that checks begin in floats
    rng, survived = random.Random(tiny), []
    while len(survived) < EDITS // 2:
        if (certificate := asked(rng).certificate) is None:
            continue
        document = certificate.document()
        assert confirm(document)
        for _ in range(5):
            problem = json.loads(json.dumps(document["problem"]))
            for _ in range(rng.choice([1, 1, 2])):
                edit(problem, rng)
            survived.append(confirm(document | {"problem": problem}))
    assert 3 < sum(survived) < len(survived) - 3


def test_a_hidden_state_pays_nothing_at_the_end():
    document = verify.MDP([[0, 1], [0, 1]], [1, 0], horizon=1, terminal=[0, 5]).solve().certificate.document()
    document["problem"]["subject"]["problem"]["model"]["sink"] = True
    with pytest.raises(InputError, match="no terminal value"):
        migration.replay(document)
