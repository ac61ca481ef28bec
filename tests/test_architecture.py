"""Imports run one way: pages → components → tokenloupe."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.split(".")[0]


@pytest.mark.parametrize(
    ("layer", "forbidden"),
    [("tokenloupe", {"components", "pages", "streamlit", "altair"}), ("components", {"pages"}), ("pages", {"pages"})],
)
def test_a_layer_imports_nothing_above_it(layer, forbidden):
    paths = list((ROOT / layer).rglob("*.py"))
    found = {
        (path.relative_to(ROOT).as_posix(), module)
        for path in paths
        for module in imported(path)
        if module in forbidden | {"torch", "tests", "benchmarks"}
    }
    assert paths and found <= {("tokenloupe/cli/serve.py", "streamlit")}


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, tokenloupe; print({'transformers', 'streamlit', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"
