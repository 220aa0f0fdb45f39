"""Running several users' scripts in one process, each as Python would run it alone."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from itertools import count
from pathlib import Path
from types import ModuleType

_numbers = count()
_scripts: dict[str, "Script"] = {}
# Two folders may each have a helpers.py, so a folder's modules are importable only while its scripts run.
_neighbors: dict[Path, dict[str, ModuleType]] = defaultdict(dict)
_added_paths: dict[Path, list[str]] = {}  # what a folder's scripts put on sys.path is theirs too


class Script:
    """A file, with the modules beside it and a working directory of its own."""

    def __init__(self, path: Path) -> None:
        self.path, self._directory = path.absolute(), Path.cwd()
        self.module = ModuleType(f"verify_script_{next(_numbers)}")
        self.module.__file__ = str(self.path)

    def load(self) -> ModuleType:
        sys.modules[self.module.__name__], _scripts[self.module.__name__] = self.module, self
        # Cached bytecode would miss an edit of the same length within the same second.
        code = compile(self.path.read_bytes(), self.path, "exec", dont_inherit=True)
        with self.running():
            exec(code, vars(self.module))
        return self.module

    @contextmanager
    def running(self) -> Iterator[None]:
        with _importing_from(self.path.resolve().parent), chdir(self._directory):
            yield
            self._directory = Path.cwd()


def surroundings(module: str) -> AbstractContextManager[None]:
    """What a script's code needs around it when it is called later. Other modules need nothing."""
    return _scripts[module].running() if module in _scripts else nullcontext()


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    shared, outer = set(sys.modules), list(sys.path)
    sys.modules.update({name: module for name, module in _neighbors[folder].items() if name not in shared})
    sys.path[:0] = _added_paths.get(folder) or [str(folder)]
    try:
        yield
    finally:
        _added_paths[folder] = list(dict.fromkeys(p for p in sys.path if p not in outer or p == str(folder)))
        own, added = {Path(entry).resolve() for entry in _added_paths[folder]}, sys.modules.keys() - shared
        packages = {name for name in added if "." not in name and _is_in(own, sys.modules[name])}
        _neighbors[folder] = {n: sys.modules.pop(n) for n in added if n.partition(".")[0] in packages}
        sys.path[:] = outer


def _is_in(folders: set[Path], module: ModuleType) -> bool:
    spec = getattr(module, "__spec__", None)
    places = (spec.submodule_search_locations or [spec.origin]) if spec else []
    return any(place and Path(place).resolve().parent in folders for place in places)
