"""Claims about the numbers that a checker computes."""

import re
from typing import Any

import verify


def finding(
    result: verify.Result, formula: str, given: str | tuple[str, ...] = (), **at: Any
) -> verify.Result:
    """A result with a claim about its facts, such as "rank == 5". Alone, it is certified at any rank."""
    facts = {name: result.facts[name] for name in re.findall(r"\w+", formula) if name in result.facts}
    return verify.every([result, verify.confirm(formula, given, at=facts | at)])
