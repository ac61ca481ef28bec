"""The unit tests of the browser's scripts, in tests/scripts."""

import os
import shutil
import subprocess

import pytest

from tests.support import ROOT


@pytest.mark.parametrize("file", sorted((ROOT / "tests" / "scripts").glob("*.test.js")), ids=lambda file: file.name)
def test_scripts(file):
    if not shutil.which("node") and not os.environ.get("CI"):
        pytest.skip("Node.js is not installed")
    outcome = subprocess.run(["node", file], capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
