"""The two theorems that judge an answer against a truth which another theorem establishes."""

from collections.abc import Callable

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step


def judgment(
    id: str,
    truth: str,
    close: str,
    given: dict[str, str],
    let: dict[str, str],
    establish: Callable[[Proof], list[Step]],
) -> None:
    """Add `id`, by which `truth and close` holds, and `id.wrong`, which refutes `implies(truth, close)`.

    `establish` shows `truth` from `given`. The arrays settle `close`, or its negation.
    """

    def steps(proof: Proof) -> list[Step | str]:
        return [proof.have(truth, establish(proof), unfold=[]), "judged"]

    lemma(id, f"{truth} and {close}", given | {"judged": close}, let, minor=True)(steps)
    wrong = given | {"judged": f"not ({close})"}
    lemma(f"{id}.wrong", f"not implies({truth}, {close})", wrong, let, minor=True)(steps)
