"""Faults that only large instances show, and sizes that are the instance's own."""

import sys
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from pysat.solvers import Solver

from tests.reductions.helpers import document, replayed, satisfiable
from verify import InputError
from verify.reductions import (
    EXACT_THREE_SAT,
    INDEPENDENT_SET,
    INDEPENDENT_SET_TO_VERTEX_COVER,
    SAT,
    STRICT_THREE_SAT,
    SUBSET_SUM_TO_PARTITION,
    THREE_SAT,
    VERTEX_COVER,
    Formula,
    Graph,
    GraphProblem,
    Problem,
    Reduction,
    at_least,
    at_most,
    exactly,
    partition_to_zero_variance,
)
from verify.reductions.library import PROBLEMS
from verify.reductions.sat import Satisfiability
from verify.reductions.scaling import climb
from verify.reductions.trial import Effort
from verify.reductions.work import Overgrown, counted

EFFORT = Effort(witnesses=1, timeout=60)


class FewFormulas(Satisfiability):
    def small(self):
        return [Formula(1, ((1,),)), Formula(1, ((1,), (-1,)))]

    def structured(self):
        return ()

    def random(self, rng):
        return None


def renaming(name):
    def instance(f):
        return Formula(f.variables, [[name(x) if x > 0 else -name(-x) for x in c] for c in f.clauses])

    def forward(f, assignment):
        return {name(x): value for x, value in assignment.items()}

    def backward(f, assignment):
        return {x: assignment[name(x)] for x in range(1, f.variables + 1)}

    return Reduction(FewFormulas("3-SAT", 3), SAT, instance, forward, backward)


@pytest.mark.parametrize(("names", "witnesses"), [(10, 8), (10, 0), (100, 8)])
def test_names_that_collide_are_refuted(names, witnesses):
    result = renaming(lambda x: (x - 1) % names + 1).check(witnesses=witnesses, timeout=1)
    assert result.verdict == replayed(document(result)).verdict == "refuted"
    assert result.certificate.problem["counterexample"]["source"].variables > names


def test_a_right_reduction_says_how_far_it_was_tested():
    result = renaming(lambda x: x).check()
    assert result.verdict == "certified"
    assert "tested up to n = 200" in repr(result)


def test_a_map_that_solves_the_source_in_disguise_is_suspect():
    def instance(f):
        return f._replace(clauses=[*f.clauses, *[()] * (not satisfiable(*f))])

    result = replace(renaming(lambda x: x), instance=instance).check()
    assert (result.verdict, result.suspect) == ("unknown", True)
    assert "The work of instance grows faster" in result.notes[0]


def test_output_that_doubles_with_each_variable_is_seen_though_it_takes_no_steps():
    def instance(f):
        return f._replace(clauses=[*f.clauses, *[(1, -1)] * 2**f.variables])

    assert (
        "The output of instance"
        in climb(replace(renaming(lambda x: x), instance=instance), EFFORT, 0).overgrown
    )


def test_work_of_the_fourth_degree_is_allowed():
    def instance(f):
        for _ in product(range(f.variables), repeat=4):
            pass
        return f

    reached = climb(replace(renaming(lambda x: x), instance=instance), EFFORT, 0)
    assert (reached.failure, reached.overgrown) == (None, None)


def test_a_backtracking_solver_is_seen():
    def solve(clauses):
        if not (clauses and (shortest := min(clauses, key=len))):
            return not clauses
        branches = (shortest[0], -shortest[0])
        return any(
            solve([[x for x in c if x != -true] for c in clauses if true not in c]) for true in branches
        )

    def instance(f):
        return f._replace(clauses=[*f.clauses, *[()] * (not solve(f.clauses))])

    assert (
        "The work of instance"
        in climb(replace(renaming(lambda x: x), instance=instance), EFFORT, 0).overgrown
    )


def test_a_target_with_exponentially_many_totals_is_no_fault():
    reached = climb(partition_to_zero_variance("reward-aware"), EFFORT, 0)
    assert (reached.failure, reached.overgrown) == (None, None)


def test_a_compiled_solver_is_seen():
    def instance(f):
        with Solver(bootstrap_with=f.clauses) as solver:
            return f._replace(clauses=[*f.clauses, *[()] * (not solver.solve())])

    assert (
        climb(replace(renaming(lambda x: x), instance=instance), EFFORT, 0).overgrown
        == "instance calls a solver"
    )


class Cover(GraphProblem):
    """It inherits planted graphs with no witnesses, and refuses some of them."""

    def read(self, data):
        if len((graph := Graph.read(data)).vertices) % 2 == 0:
            raise ValueError("the order must be odd")
        return graph

    def constraints(self, graph):
        return [*(at_least(1, edge) for edge in graph.edges[::4]), at_most(graph.k, graph.vertices)]


def test_a_problem_without_planted_witnesses_is_solved_for_them():
    reduction = Reduction(Cover(), Cover(), tuple, lambda g, w: {v % 100 for v in w}, lambda g, w: w)
    assert len(climb(reduction, EFFORT, 0).failure.instance.vertices) == 135


def test_floats_lose_the_sum():
    def instance(x):
        return [int(float(number)) for number in SUBSET_SUM_TO_PARTITION.instance(x)]

    failure = climb(replace(SUBSET_SUM_TO_PARTITION, instance=instance), EFFORT, 0).failure
    assert sum(failure.instance.numbers) > 2**53


def test_counting_stops_a_loop_and_leaves_the_earlier_tracer():
    def spin():
        while True:
            try:
                spin.calls = 1
            except Exception:
                continue

    earlier = sys.gettrace()
    with pytest.raises(Overgrown):
        counted(1000, spin)
    assert counted(1000, lambda: 7) == counted(1000, lambda: 7) and sys.gettrace() is earlier


@pytest.mark.parametrize("name", ["sat", "3sat", "exact-3sat", "strict-3sat", "subset-sum", "partition"])
def test_planted_instances_have_their_answers_by_brute_force(name):
    problem, answers = PROBLEMS[name], []
    for data, witness in problem.planted(np.random.default_rng(1), 8):
        form = problem.pose(problem.read(data))
        choices = range(1, form.question.choices + 1)
        subsets = (set(c) for count in range(len(choices) + 1) for c in combinations(choices, count))
        answers.append(any(form.explain(subset) is None for subset in subsets))
        assert answers[-1] == (witness is not None and form.explain(set(form.encode(witness))) is None)
    assert answers[0] and not answers[-1]


class Ordering(Problem):
    """n items take n * n choices."""

    def choices(self, items):
        return [(item, place) for item in items for place in range(len(items))]

    def constraints(self, items):
        for k, item in enumerate(items):
            yield exactly(1, [(item, place) for place in range(len(items))])
            yield at_most(1, [(other, k) for other in items])


@pytest.mark.parametrize(("factor", "verdict"), [(11, "certified"), (10, "refuted")])
def test_size_counts_the_items_whatever_their_names_and_their_encoding(factor, verdict):
    items = [("a long name", 10**9 + k) for k in range(10)]
    result = Reduction(SAT, Ordering(), lambda f: items, size_bound=(factor, 1)).check_one(Formula(0, ()))
    assert result.verdict == replayed(document(result)).verdict == verdict
    assert "Sizes are as recorded" in result.statement


def test_targets_too_large_to_judge_are_counted_and_cannot_make_up_a_pass():
    class Lists(Problem):
        def choices(self, items):
            return items

        def constraints(self, items):
            return [exactly(1, items)]

        def small(self):
            return [[], [1], [1, 2], [1, 2, 3], [1, 2, 3, 4]]

    def padded_above(count):
        return Reduction(Lists(), Lists(), lambda x: range(10**6) if len(x) > count else x).check(workers=1)

    assert padded_above(3).verdict == "certified"
    assert "1 instance(s) were too large" in repr(padded_above(3))
    assert padded_above(1).verdict == "unknown"


def test_a_map_may_change_its_set_and_keep_it_in_a_cache():
    seen = {}

    def others(graph, chosen):
        seen[chosen] = True
        chosen ^= set(graph.vertices)
        return chosen

    reduction = replace(INDEPENDENT_SET_TO_VERTEX_COVER, forward=others, backward=others)
    assert reduction.check_one(Graph(range(3), [(0, 1)], 2)).verdict == "certified"


def test_witness_maps_come_as_a_pair():
    with pytest.raises(InputError, match="both forward and backward"):
        Reduction(INDEPENDENT_SET, VERTEX_COVER, tuple, lambda x, w: w)


@pytest.mark.parametrize(("problem", "distinct"), [(EXACT_THREE_SAT, False), (STRICT_THREE_SAT, True)])
def test_exactly_three_literals(problem, distinct):
    formulas = [*problem.small(), *problem.structured()]
    assert {len(clause) for f in formulas for clause in f.clauses} == {3}
    assert all(len(set(map(abs, c))) == 3 for f in formulas for c in f.clauses) == distinct
    assert [satisfiable(*f) for f in problem.structured()] == [
        satisfiable(*f) for f in THREE_SAT.structured()
    ]
    short = Reduction(THREE_SAT, problem, lambda f: f).check_one(Formula(2, [(1, 2)]))
    assert short.verdict == "unknown" and "exactly three literals" in repr(short)
