"""Finding claims in the catalog and in users' scripts."""

import difflib
import pkgutil
import traceback
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from verify.claims.declare import Claim, declared_in
from verify.claims.scripts import Script
from verify.kernel.errors import InputError


def find(targets: Sequence[str] = ()) -> list[Claim]:
    """The claims named by topics, ids and paths; with no target, the whole catalog."""
    loaded: dict[Path, ModuleType] = {}
    found = [claim for target in targets or _topics() for claim in _find_target(target, loaded)]
    by_id: dict[str, Claim] = {}
    for claim in found:
        if by_id.setdefault(claim.id, claim) is not claim:
            raise InputError(f"{claim.place}: the id {claim.id} is already used at {by_id[claim.id].place}")
    return list(by_id.values())


def _find_target(target: str, loaded: dict[Path, ModuleType]) -> list[Claim]:
    path, topic = Path(target), target.partition(".")[0]
    if path.suffix == ".py" or (topic not in _topics() and path.is_dir()):
        scripts = sorted(path.glob("**/*.py")) if path.is_dir() else [path]
        visible = [s for s in scripts if not any(part.startswith(".") for part in s.relative_to(path).parts)]
        claims = [claim for script in visible for claim in declared_in(_load(script, loaded))]
        if not claims:
            raise InputError(f"{target}: no claims here; declare one with @verify.claim")
        return claims
    candidates = catalog([topic] if topic in _topics() else [])
    claims = [claim for claim in candidates if f"{claim.id}.".startswith(f"{target}.")]
    if not claims:
        close = difflib.get_close_matches(target, [*_topics(), *(claim.id for claim in candidates)])
        hint = f"did you mean {' or '.join(close)}?" if close else f"the topics are {', '.join(_topics())}"
        raise InputError(f"{target}: no such topic, claim or script; {hint}")
    return claims


def _topics() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(import_module("proofs").__path__) if module.ispkg]


def catalog(topics: Iterable[str]) -> list[Claim]:
    return [
        claim
        for topic in topics
        for module in pkgutil.iter_modules(import_module(f"proofs.{topic}").__path__)
        for claim in declared_in(import_module(f"proofs.{topic}.{module.name}"))
    ]


def in_catalog(claim: Claim) -> bool:
    return claim.module.startswith(f"proofs.{claim.id.partition('.')[0]}.")


def _load(path: Path, loaded: dict[Path, ModuleType]) -> ModuleType:
    """Run a script, once however many targets name it."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.resolve() not in loaded:
        script = Script(path)
        try:
            loaded[path.resolve()] = script.load()
        except (Exception, SystemExit) as error:
            raise InputError(describe_failure(error, str(script.path))) from error
    return loaded[path.resolve()]


def describe_failure(error: BaseException, filename: str) -> str:
    """An error in a user's script, placed at the script's own last line on the way to it."""
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == filename
    ]
    place = f"{filename}:{lines[-1]}" if lines else filename
    return (
        f"{place}: {error}" if isinstance(error, InputError) else f"{place}: {type(error).__name__}: {error}"
    )
