"""import-linter holds the layers. This holds what it cannot see."""

import subprocess
import sys

from tests.support import ROOT


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, tokenloupe; print({'transformers', 'streamlit', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"
