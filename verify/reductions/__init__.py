"""Check a reduction between decision problems: a certificate over a family, or a small counterexample."""

from typing import TYPE_CHECKING

from verify.lazy import exports

if TYPE_CHECKING:
    from verify.episodic import Episodic as Episodic
    from verify.reductions.circuits import CIRCUIT_SAT as CIRCUIT_SAT
    from verify.reductions.circuits import Circuit as Circuit
    from verify.reductions.classics import SAT_TO_THREE_SAT as SAT_TO_THREE_SAT
    from verify.reductions.classics import SUBSET_SUM_TO_PARTITION as SUBSET_SUM_TO_PARTITION
    from verify.reductions.classics import THREE_SAT_TO_SUBSET_SUM as THREE_SAT_TO_SUBSET_SUM
    from verify.reductions.colorings import COLORING as COLORING
    from verify.reductions.colorings import THREE_COLORING as THREE_COLORING
    from verify.reductions.constraints import at_least as at_least
    from verify.reductions.constraints import at_most as at_most
    from verify.reductions.constraints import between as between
    from verify.reductions.constraints import exactly as exactly
    from verify.reductions.cuts import MAX_CUT as MAX_CUT
    from verify.reductions.cuts import NAE_THREE_SAT as NAE_THREE_SAT
    from verify.reductions.cuts import WeightedGraph as WeightedGraph
    from verify.reductions.dimacs import read_dimacs as read_dimacs
    from verify.reductions.formulas import Formula as Formula
    from verify.reductions.formulas import random_formulas as random_formulas
    from verify.reductions.formulas import small_formulas as small_formulas
    from verify.reductions.gadgets import SAT_TO_CONSTRAINED_MDP as SAT_TO_CONSTRAINED_MDP
    from verify.reductions.gadgets import gadget as gadget
    from verify.reductions.gadgets import partition_gadget as partition_gadget
    from verify.reductions.gadgets import partition_to_zero_variance as partition_to_zero_variance
    from verify.reductions.gadgets import sat_to_zero_variance as sat_to_zero_variance
    from verify.reductions.grading import grade as grade
    from verify.reductions.graphs import CLIQUE as CLIQUE
    from verify.reductions.graphs import DOMINATING_SET as DOMINATING_SET
    from verify.reductions.graphs import INDEPENDENT_SET as INDEPENDENT_SET
    from verify.reductions.graphs import VERTEX_COVER as VERTEX_COVER
    from verify.reductions.graphs import Graph as Graph
    from verify.reductions.graphs import GraphProblem as GraphProblem
    from verify.reductions.graphs import Network as Network
    from verify.reductions.mdps import CONSTRAINED_MDP as CONSTRAINED_MDP
    from verify.reductions.mdps import ConstrainedMDP as ConstrainedMDP
    from verify.reductions.mdps import ZeroVariancePolicy as ZeroVariancePolicy
    from verify.reductions.problem import PredicateProblem as PredicateProblem
    from verify.reductions.problem import Problem as Problem
    from verify.reductions.proved import INDEPENDENT_SET_TO_CLIQUE as INDEPENDENT_SET_TO_CLIQUE
    from verify.reductions.proved import INDEPENDENT_SET_TO_VERTEX_COVER as INDEPENDENT_SET_TO_VERTEX_COVER
    from verify.reductions.proved import THREE_SAT_TO_INDEPENDENT_SET as THREE_SAT_TO_INDEPENDENT_SET
    from verify.reductions.proved import THREE_SAT_TO_THREE_COLORING as THREE_SAT_TO_THREE_COLORING
    from verify.reductions.proved import VERTEX_COVER_TO_SET_COVER as VERTEX_COVER_TO_SET_COVER
    from verify.reductions.reduction import Reduction as Reduction
    from verify.reductions.results import DecisionResult as DecisionResult
    from verify.reductions.results import ReductionResult as ReductionResult
    from verify.reductions.routes import DIRECTED_HAMILTONIAN_CYCLE as DIRECTED_HAMILTONIAN_CYCLE
    from verify.reductions.routes import DIRECTED_HAMILTONIAN_PATH as DIRECTED_HAMILTONIAN_PATH
    from verify.reductions.routes import HAMILTONIAN_CYCLE as HAMILTONIAN_CYCLE
    from verify.reductions.routes import HAMILTONIAN_PATH as HAMILTONIAN_PATH
    from verify.reductions.routes import TSP as TSP
    from verify.reductions.routes import Cities as Cities
    from verify.reductions.sat import EXACT_THREE_SAT as EXACT_THREE_SAT
    from verify.reductions.sat import SAT as SAT
    from verify.reductions.sat import STRICT_THREE_SAT as STRICT_THREE_SAT
    from verify.reductions.sat import THREE_SAT as THREE_SAT
    from verify.reductions.setsystems import HITTING_SET as HITTING_SET
    from verify.reductions.setsystems import SET_COVER as SET_COVER
    from verify.reductions.setsystems import THREE_D_MATCHING as THREE_D_MATCHING
    from verify.reductions.setsystems import SetSystem as SetSystem
    from verify.reductions.setsystems import Triples as Triples
    from verify.reductions.standard import CIRCUIT_SAT_TO_SAT as CIRCUIT_SAT_TO_SAT
    from verify.reductions.standard import (
        DIRECTED_HAMILTONIAN_CYCLE_TO_HAMILTONIAN_CYCLE as DIRECTED_HAMILTONIAN_CYCLE_TO_HAMILTONIAN_CYCLE,
    )
    from verify.reductions.standard import HAMILTONIAN_CYCLE_TO_TSP as HAMILTONIAN_CYCLE_TO_TSP
    from verify.reductions.standard import NAE_THREE_SAT_TO_MAX_CUT as NAE_THREE_SAT_TO_MAX_CUT
    from verify.reductions.standard import SUBSET_SUM_TO_KNAPSACK as SUBSET_SUM_TO_KNAPSACK
    from verify.reductions.standard import SUBSET_SUM_TO_SCHEDULING as SUBSET_SUM_TO_SCHEDULING
    from verify.reductions.standard import (
        THREE_SAT_TO_DIRECTED_HAMILTONIAN_CYCLE as THREE_SAT_TO_DIRECTED_HAMILTONIAN_CYCLE,
    )
    from verify.reductions.standard import THREE_SAT_TO_THREE_D_MATCHING as THREE_SAT_TO_THREE_D_MATCHING
    from verify.reductions.standard import VERTEX_COVER_TO_DOMINATING_SET as VERTEX_COVER_TO_DOMINATING_SET
    from verify.reductions.stated import StatedProblem as StatedProblem
    from verify.reductions.sums import KNAPSACK as KNAPSACK
    from verify.reductions.sums import PARTITION as PARTITION
    from verify.reductions.sums import SCHEDULING as SCHEDULING
    from verify.reductions.sums import SUBSET_SUM as SUBSET_SUM
    from verify.reductions.sums import Jobs as Jobs
    from verify.reductions.sums import Knapsack as Knapsack
    from verify.reductions.sums import SubsetSum as SubsetSum
    from verify.reductions.zero_variance import decide_zero_variance as decide_zero_variance
else:
    __all__, __getattr__ = exports(__name__, __file__)
