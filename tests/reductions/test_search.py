"""A search goes on from what it has found, and our own gadgets are held to their growth here."""

from functools import wraps
from itertools import combinations

import pytest

from verify.kernel.reduction.boolean import Satisfiable
from verify.reductions import SAT_TO_CONSTRAINED_MDP, Formula, gadget, random_formulas, sat_to_zero_variance
from verify.reductions.scaling import _Meter
from verify.reductions.search import Search
from verify.reductions.work import counted


def test_witnesses_are_listed_once_each_after_an_answer():
    search = Search(Satisfiable(3, ((1, 2, 3),), None), timeout=10)
    first, some, every = search.answer()["witness"], search.witnesses(3), search.witnesses(100)
    assert sorted(every) == sorted(list(x) for n in (1, 2, 3) for x in combinations((1, 2, 3), n))
    assert (first, some, search.witnesses(2)) == (every[0], every[:3], every[:2])
    assert "steps" in search.besides(every)


@pytest.mark.parametrize("reduction", [sat_to_zero_variance(), SAT_TO_CONSTRAINED_MDP])
def test_the_work_of_a_gadget_is_linear(reduction):
    def work(variables):
        [formula] = random_formulas(1, variables, seed=1)
        true = dict.fromkeys(range(1, variables + 1), True)
        formula = Formula(variables, tuple((*clause, 1) for clause in formula.clauses))
        steps = counted(10**7, reduction.instance, formula)[1]
        policy, more = counted(10**7, reduction.forward, formula, true)
        return steps + more + counted(10**7, reduction.backward, formula, policy)[1]

    gadget(Formula(0, ()))  # The first call reads the text.
    assert work(40) < 5 * work(10)


def test_a_map_that_takes_a_gadgets_name_is_still_counted():
    meter = _Meter()
    meter.next_rung(1)
    meter.run("instance", wraps(gadget)(lambda formula: gadget(formula)), Formula(1, ((1,),)))
    assert meter.most["work"] > 0
