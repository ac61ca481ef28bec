"""import-linter holds the layers. This holds what it cannot see."""

import ast
import re
import subprocess
import sys

from tests.support import ROOT


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, tokenloupe; print({'transformers', 'streamlit', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"


def packages_that_read(attribute):
    files = [file for folder in ("tokenloupe", "components", "pages") for file in (ROOT / folder).rglob("*.py")]
    return {
        "/".join(file.relative_to(ROOT).parts[:2])
        for file in files
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr == attribute
    }


def test_transformers_shared_object_stays_in_the_two_lowest_layers():
    assert packages_that_read("pretrained") == {"tokenloupe/core", "tokenloupe/loading"}


def test_streamlits_internals_stay_in_one_place():
    internal = re.compile(r"data-test|\.st[A-Z]|(from|import) streamlit\.(?!components)")
    files = [file for folder in ("tokenloupe", "components", "pages") for file in (ROOT / folder).rglob("*")]
    users = {
        file.name
        for file in files
        if file.suffix in (".py", ".js", ".css") and internal.search(file.read_text(encoding="utf-8"))
    }
    assert users == {"internals.py", "internals.js", "internals.css", "serve.py"}
