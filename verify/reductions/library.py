"""Finding problems and reductions by name, or in a user's file."""

import difflib
import runpy
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from verify.claims.find import describe_failure
from verify.kernel.errors import InputError
from verify.reductions import (
    circuits,
    classics,
    colorings,
    cuts,
    gadgets,
    graphs,
    proved,
    routes,
    setsystems,
    standard,
    sums,
)
from verify.reductions.direction import WrongDirection, wrong_direction
from verify.reductions.exercises import EXERCISES
from verify.reductions.maps import MAPS
from verify.reductions.mdps import CONSTRAINED_MDP, ZeroVariancePolicy
from verify.reductions.problem import Problem
from verify.reductions.reduction import Reduction
from verify.reductions.sat import EXACT_THREE_SAT, SAT, STRICT_THREE_SAT, THREE_SAT

PROBLEMS: dict[str, Problem] = {
    "sat": SAT,
    "3sat": THREE_SAT,
    "exact-3sat": EXACT_THREE_SAT,
    "strict-3sat": STRICT_THREE_SAT,
    "independent-set": graphs.INDEPENDENT_SET,
    "vertex-cover": graphs.VERTEX_COVER,
    "subset-sum": sums.SUBSET_SUM,
    "partition": sums.PARTITION,
    "nae-3sat": cuts.NAE_THREE_SAT,
    "circuit-sat": circuits.CIRCUIT_SAT,
    "clique": graphs.CLIQUE,
    "dominating-set": graphs.DOMINATING_SET,
    "coloring": colorings.COLORING,
    "3-coloring": colorings.THREE_COLORING,
    "max-cut": cuts.MAX_CUT,
    "hamiltonian-cycle": routes.HAMILTONIAN_CYCLE,
    "hamiltonian-path": routes.HAMILTONIAN_PATH,
    "directed-hamiltonian-cycle": routes.DIRECTED_HAMILTONIAN_CYCLE,
    "directed-hamiltonian-path": routes.DIRECTED_HAMILTONIAN_PATH,
    "tsp": routes.TSP,
    "set-cover": setsystems.SET_COVER,
    "hitting-set": setsystems.HITTING_SET,
    "3d-matching": setsystems.THREE_D_MATCHING,
    "knapsack": sums.KNAPSACK,
    "scheduling": sums.SCHEDULING,
    "zero-variance": ZeroVariancePolicy(),
    "constrained-mdp": CONSTRAINED_MDP,
}

REDUCTIONS = {
    reduction.name: reduction
    for reduction in (
        gadgets.sat_to_zero_variance(),
        gadgets.partition_to_zero_variance(),
        gadgets.SAT_TO_CONSTRAINED_MDP,
        classics.SAT_TO_THREE_SAT,
        proved.THREE_SAT_TO_INDEPENDENT_SET,
        proved.THREE_SAT_TO_THREE_COLORING,
        proved.INDEPENDENT_SET_TO_VERTEX_COVER,
        proved.INDEPENDENT_SET_TO_CLIQUE,
        proved.VERTEX_COVER_TO_SET_COVER,
        classics.THREE_SAT_TO_SUBSET_SUM,
        classics.SUBSET_SUM_TO_PARTITION,
        standard.CIRCUIT_SAT_TO_SAT,
        standard.VERTEX_COVER_TO_DOMINATING_SET,
        standard.THREE_SAT_TO_THREE_D_MATCHING,
        standard.THREE_SAT_TO_DIRECTED_HAMILTONIAN_CYCLE,
        standard.DIRECTED_HAMILTONIAN_CYCLE_TO_HAMILTONIAN_CYCLE,
        standard.HAMILTONIAN_CYCLE_TO_TSP,
        standard.SUBSET_SUM_TO_KNAPSACK,
        standard.SUBSET_SUM_TO_SCHEDULING,
        standard.NAE_THREE_SAT_TO_MAX_CUT,
    )
}


# What each file that was run defines.
Scripts = dict[Path, dict[str, Any]]


def find_problems(source: str, target: str) -> tuple[tuple[Problem, Problem], Scripts]:
    """Each is a problem of ours, or FILE.py:NAME, which names a Problem object or class."""
    scripts: Scripts = {}
    return (_find_problem(source, scripts), _find_problem(target, scripts)), scripts


def _find_problem(name: str, scripts: Scripts) -> Problem:
    found = _find(name, PROBLEMS, Problem, scripts)
    if isinstance(found, type) and issubclass(found, Problem):
        try:
            found = found()
        except Exception as error:
            raise InputError(describe_failure(error, name)) from error
    if not isinstance(found, Problem):
        raise InputError(f"{name}: this is not a Problem")
    return found


def find_reduction(name: str) -> Reduction:
    """A reduction or exercise of ours, or FILE.py:NAME. A file with one reduction needs no NAME."""
    found = _find(name, {**REDUCTIONS, **EXERCISES}, Reduction, {})
    if not isinstance(found, Reduction):
        raise InputError(f"{name}: this is not a Reduction")
    return found if found.name else replace(found, name=Path(name).name)


def share(scripts: Scripts) -> None:
    """A submission that imports the problems gets the very classes that its arguments are made of."""
    for path, names in scripts.items():
        module = ModuleType(path.stem)
        vars(module).update(names)
        if getattr(sys.modules.get(path.stem), "__spec__", None) is None:  # An imported module stays.
            sys.modules[path.stem] = module


def submitted_maps(name: str, source: Problem, target: Problem, witness_maps: bool) -> dict[str, Any]:
    """The maps in FILE.py or FILE.py:NAME, by name.

    A Reduction between the two problems comes first, since the named functions may be one step of it.
    """
    path, variable = split_name(name)
    names, needed = run_file(path), MAPS if witness_maps else MAPS[:1]
    own = own_values(names, Reduction, REDUCTIONS)
    reductions = [one for one in own.values() if not variable or one is names.get(variable)]
    if variable and not reductions:
        raise InputError(f"{path}: no Reduction is named {variable}")
    fitting = [r for r in reductions if (r.source.label, r.target.label) == (source.label, target.label)]
    if not fitting and any(
        (r.target.label, r.source.label) == (source.label, target.label) for r in reductions
    ):
        raise WrongDirection(wrong_direction(source, target))
    missing = [part for part in needed if not callable(names.get(part))]
    if len(fitting) != 1 and not missing and not variable:
        return {part: names[part] for part in needed}
    chosen = fitting if len(fitting) == 1 else reductions
    if len(chosen) != 1:
        raise InputError(f"the file does not define {', '.join(missing)}, nor exactly one Reduction")
    if witness_maps and not chosen[0].maps_witnesses:
        raise InputError("the Reduction in the file has no forward and backward")
    return {part: getattr(chosen[0], part) for part in needed}


def split_name(name: str) -> tuple[str, str]:
    """The two parts of FILE.py:NAME. Either may be empty."""
    path, _, variable = (name, "", "") if name.lower().endswith(".py") else name.rpartition(":")
    return (path, variable) if path.lower().endswith(".py") else ("", name)


def _find(name: str, shipped: Mapping[str, Any], shape: type, scripts: Scripts) -> Any:
    path, variable = split_name(name)
    if not path:
        spelled = (
            name.lower()
            .replace("_", "-")
            .replace(" ", "-")
            .replace("3-sat", "3sat")
            .replace("colour", "color")
        )
        if spelled in shipped:
            return shipped[spelled]
        close = difflib.get_close_matches(spelled, shipped) or shipped
        raise InputError(
            f"{name}: no such {shape.__name__.lower()}; give FILE.py:NAME or one of {', '.join(close)}"
        )
    if (script := Path(path).resolve()) not in scripts:
        scripts[script] = run_file(path)
    names = scripts[script]
    if variable in names:
        return names[variable]
    own = own_values(names, shape, shipped)
    if variable or len(own) != 1:
        wanted = (
            f"nothing is named {variable}" if variable else f"name one {shape.__name__}, as in {path}:NAME"
        )
        bare = shape is Reduction and not own and "instance" in names
        advice = ". For its functions alone, give --source and --target" * bare
        raise InputError(f"{path}: {wanted}; the file has {', '.join(own) or 'none'}{advice}")
    return next(iter(own.values()))


def own_values(names: Mapping[str, Any], shape: type, shipped: Mapping[str, Any]) -> dict[str, Any]:
    """A file's objects of one type, each once, without those that it imported from us."""
    ours = set(map(id, shipped.values()))
    own = {id(x): (name, x) for name, x in names.items() if isinstance(x, shape) and id(x) not in ours}
    return dict(own.values())


def run_file(path: str) -> dict[str, Any]:
    """The names that a script defines. It joins no module, so Dask sends its code and not an import."""
    script = Path(path).resolve()
    if not script.is_file():
        raise InputError(f"{path}: no such file")
    if str(script.parent) not in sys.path:
        sys.path.append(str(script.parent))
    try:
        return runpy.run_path(path, run_name="verify_reduction_script")
    except (Exception, SystemExit) as error:
        raise InputError(describe_failure(error, path)) from error
