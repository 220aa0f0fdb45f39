"""What the kernel may import and do. import-linter guards the layers; this lists what is allowed."""

import ast
import sys
from pathlib import Path

import pytest

import verify.kernel

ROOT = Path(verify.kernel.__file__).parent


@pytest.mark.parametrize("path", sorted(ROOT.rglob("*.py")), ids=lambda path: str(path.relative_to(ROOT)))
def test_kernel_file(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    allowed = sys.stdlib_module_names - {"pickle"} | {"numpy", "flint"}
    assert [m for m in modules if m.split(".")[0] not in allowed and not m.startswith("verify.kernel")] == []
    assert not any(isinstance(node, ast.Assert) for node in nodes)
    assert not any(isinstance(node, ast.Name) and node.id in ("eval", "exec") for node in nodes)
