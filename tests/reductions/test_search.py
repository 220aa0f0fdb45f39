"""A search goes on from what it has found."""

from itertools import combinations

from verify.kernel.reduction.boolean import Satisfiable
from verify.reductions.search import Search


def test_witnesses_are_listed_once_each_after_an_answer():
    search = Search(Satisfiable(3, ((1, 2, 3),), None), timeout=10)
    first, some, every = search.answer()["witness"], search.witnesses(3), search.witnesses(100)
    assert sorted(every) == sorted(list(x) for n in (1, 2, 3) for x in combinations((1, 2, 3), n))
    assert (first, some, search.witnesses(2)) == (every[0], every[:3], every[:2])
    assert "steps" in search.besides(every)
