"""The duties of a reduction, judged on what its three maps produced.

A case records a source question, the target made of it, and pairs (witness, image) for the forward and
backward maps. None records that a map gave nothing usable, or that a search gave up. That leaves a duty
unchecked, which is neither a pass nor a refutation. A case without the pairs claims only the answers.
Where a question only encodes its instance, the case records the `sizes` of the two instances.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from verify.kernel.arrays import listed
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError, require
from verify.kernel.mdp.model import flag
from verify.kernel.numbers import capped, integer
from verify.kernel.reduction.answers import (
    answer,
    answered,
    candidate,
    check_no_other,
    question_type,
    read_question,
    witness,
)
from verify.kernel.reduction.points import PolicyQuestion
from verify.kernel.reduction.question import Question
from verify.kernel.verdicts import Conclusion, Scope, Verdict

DUTIES = ("valid_target", "yes_stays_yes", "no_stays_no", "forward_witness", "backward_witness", "size_bound")

_SIDES = {"source", "target"}
_MEASURED = "\nSizes are as recorded for the instances, which the questions encode."


@dataclass
class Judgment:
    """What one case shows. A duty that does not arise, such as a map of witnesses on a no, is left out."""

    questions: list[Question]
    sizes: tuple[int, int] = (0, 0)
    yes: bool | None = None
    answers: dict[str, Any] = field(default_factory=dict)
    outcomes: dict[str, str] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    mapped: Counter[str] = field(default_factory=Counter)

    def record(self, duty: str, fault: str | None) -> None:
        self.outcomes[duty] = "passed" if fault is None else "failed"
        if fault is not None:
            self.faults[duty] = fault


def judge(case: Any, evidence: Any, bound: tuple[int, int]) -> Judgment:
    if not isinstance(case, Mapping) or set(case) - {"sizes"} not in (
        _SIDES,
        {*_SIDES, "forward", "backward"},
    ):
        raise InputError("a case has a source and a target, and may have both forward and backward")
    require(isinstance(evidence, Mapping), "each case needs its own evidence")
    source, source_facts = read_question(case["source"]), dict[str, Any]()
    judgment = Judgment([source])
    if evidence.get("source") is not None:
        judgment.yes, source_facts = answer(source, evidence["source"])
    target = _valid_target(case["target"], judgment)
    if target is None:
        return judgment
    judgment.questions.append(target)
    sizes = listed(case["sizes"], "the sizes", 2) if "sizes" in case else (source.size, target.size)
    judgment.sizes = integer(sizes[0], "a size", 1), integer(sizes[1], "a size", 1)
    judgment.mapped["measured"] = "sizes" in case
    size, allowed = judgment.sizes[1], bound[0] * judgment.sizes[0] ** bound[1]
    judgment.record("size_bound", None if size <= allowed else f"the target has size {size}, over {allowed}")
    if judgment.yes is None or evidence.get("target") is None:
        judgment.outcomes["no_stays_no" if judgment.yes is False else "yes_stays_yes"] = "unchecked"
        if judgment.yes and case.get("forward"):
            _judge_map("forward", source, target, case["forward"], judgment)
        return judgment
    yes, target_facts = answer(target, evidence["target"])
    prefixes = ("source_", "target_") if source.kind == target.kind else ("", "")
    judgment.answers = {prefixes[0] + source.answer_name: judgment.yes, prefixes[1] + target.answer_name: yes}
    if source_facts.keys() & target_facts.keys():
        prefixes = ("source_", "target_")
    for prefix, facts in zip(prefixes, (source_facts, target_facts), strict=True):
        judgment.answers.update({prefix + name: value for name, value in facts.items()})
    differ = None if yes == judgment.yes else f"{answered(source, judgment.yes)}, but {answered(target, yes)}"
    judgment.record("yes_stays_yes" if judgment.yes else "no_stays_no", differ)
    if yes and judgment.yes and "forward" not in case:
        judgment.mapped["skipped"] = 1
    elif yes and judgment.yes:
        _judge_map("forward", source, target, case["forward"], judgment)
        given = _judge_map("backward", target, source, case["backward"], judgment)
        if evidence.get("complete") is not None:
            check_no_other(target, given, evidence["complete"])
            judgment.mapped.update(complete=1, randomized=getattr(target, "randomized", 0))
    return judgment


def _valid_target(data: Any, judgment: Judgment) -> Question | None:
    judgment.outcomes["valid_target"] = "unchecked"
    if data is None:
        return None
    if not isinstance(data, Question):
        question_type(data)
    try:
        target = read_question(data)
        if isinstance(target, PolicyQuestion) and target.model.transitions.integers[2]:
            raise InputError("an action's probabilities do not sum to 1")
    except LimitError:
        return None
    except InputError as error:
        judgment.record("valid_target", f"the target is malformed: {error}")
        return None
    judgment.record("valid_target", None)
    return target


def _judge_map(name: str, start: Question, end: Question, pairs: Any, judgment: Judgment) -> list[Any]:
    """Judge the image of each listed witness, and return those witnesses."""
    pairs = [listed(pair, "a witness and its image", 2) for pair in listed(pairs, f"the {name} pairs")]
    witnesses = [witness(start, given) for given, _ in pairs]
    images = [candidate(end, image) for _, image in pairs if image is not None]
    fault = next(filter(None, map(end.fault, images)), None)
    judgment.record(f"{name}_witness", f"in the {name} image of a witness, {fault}" if fault else None)
    if fault is None and not 0 < len(images) == len(pairs):
        judgment.outcomes[f"{name}_witness"] = "unchecked"
    judgment.mapped[name] = len(set(witnesses))
    return witnesses


def read_bound(data: Any) -> tuple[int, int]:
    factor, power = listed(data, "the size bound (c, k), for c*s^k,", 2)
    return capped(factor, "the size bound's c", 1, 10**100), capped(power, "the size bound's k", 0, 100)


def _refuted(claim: str, bound: str, judgment: Judgment, facts: Fields) -> Conclusion:
    duty = min(judgment.faults, key=DUTIES.index)
    within = f", with size s becoming at most {bound}" * (duty == "size_bound")
    measured = _MEASURED * (duty == "size_bound" and judgment.mapped["measured"])
    broken = f'One instance breaks the duty "{duty.replace("_", " ")}": {judgment.faults[duty]}.'
    statement = f"{claim}{within}.\n{broken}{measured}"
    return Conclusion(Verdict.REFUTED, Scope.INSTANCE, statement, {**facts, "broken_duty": duty})


def _tallies(judgments: list[Judgment]) -> Fields:
    answers = Counter(judgment.yes for judgment in judgments)
    facts: dict[str, Any] = {"yes": answers[True], "no": answers[False]}
    for duty in DUTIES:
        tally = Counter(judgment.outcomes.get(duty) for judgment in judgments)
        facts[duty] = {outcome: tally[outcome] for outcome in ("passed", "failed", "unchecked")}
    return facts


def _details(judgments: list[Judgment]) -> str:
    mapped = sum((judgment.mapped for judgment in judgments), Counter[str]())
    alike = ", counting policies that may play the same actions as one" * (mapped["randomized"] > 0)
    complete = f" {mapped['complete']:,} target(s) have no other witness{alike}." * (mapped["complete"] > 0)
    counts = f"{mapped['forward']:,} listed forward and {mapped['backward']:,} backward"
    taken = f"\nThe maps take witnesses to witnesses: {counts}.{complete}"
    skipped = f"\nOn {mapped['skipped']:,} yes instance(s) nothing is claimed of the witness maps."
    measured = _MEASURED * (mapped["measured"] > 0)
    return measured + taken * (mapped["forward"] > 0) + skipped * (mapped["skipped"] > 0)


def check_family(problem: Fields, evidence: Fields) -> Conclusion:
    """The duties on each listed instance. A `counterexample` is one more case, which is not counted.

    A `single` instance is no sample: its own answers are shown in place of the counts, and one is enough.
    """
    factor, power = bound = read_bound(problem.get("size_bound"))
    single, reasons = flag(problem, "single"), evidence.get("cases")
    cases = listed(problem.get("cases"), "the cases", 1 if single else None)
    require(isinstance(reasons, list | tuple) and len(reasons) == len(cases), "each case needs its evidence")
    judgments, sought = [], set()
    for case, reason in zip(cases, evidence["cases"], strict=True):
        last = judge(case, reason, bound)
        sought.add(tuple(question.sought for question in last.questions))
        judgments.append(replace(last, questions=[], answers={}))  # The bulk is not kept.
    facts = last.answers if single else _tallies(judgments)
    # These are labels. The kernel sees the outputs of a reduction and its problems, and not their code.
    name, source, target = (repr(str(problem.get(key))[:300]) for key in ("reduction", "source", "target"))
    failures, size = [judgment for judgment in judgments if judgment.faults], f"{factor}*s^{power}"
    if problem.get("counterexample") is not None:
        failures = [judge(problem["counterexample"], evidence.get("counterexample"), bound)]
        require(failures[0].faults, "the counterexample breaks no duty")
    if failures:
        return _refuted(f"{name} reduces {source} to {target}", size, failures[0], facts)
    scope = Scope.INSTANCE if single else Scope.FAMILY
    which = "this instance" if single else f"each of the {len(cases):,} listed instances"
    claim = f"{name} reduces {which} of {source} to {target}"
    if any("unchecked" in judgment.outcomes.values() for judgment in judgments):
        return Conclusion(Verdict.UNKNOWN, scope, f"{claim}.", facts)
    if single:
        given, made = (answered(question, bool(last.yes)) for question in last.questions)
        shown = f"{given}, and {made}.\nSize s = {last.sizes[0]:,} becomes {last.sizes[1]:,} <= {size}."
    elif facts["yes"] and facts["no"]:
        given, made = (" or ".join(sorted(set(side))) for side in zip(*sought, strict=True))
        shown = f"the target has a {made} exactly when the source has a {given}, "
        shown += f"and size s becomes at most {size}."
    else:
        note = f"A run needs both answers to pass, and this one has {facts['yes']} yes and {facts['no']} no."
        return Conclusion(Verdict.UNKNOWN, scope, f"{claim}.", facts, notes=(note,))
    return Conclusion(Verdict.CERTIFIED, scope, f"{claim}:\n{shown}{_details(judgments)}", facts)
