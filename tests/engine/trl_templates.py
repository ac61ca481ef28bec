"""The real chat templates in TRL's wheel, which is unpacked into a cache on first use."""

import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import pytest

VERSION = "1.20.0"
FOLDER = Path(tempfile.gettempdir()) / f"tokenloupe-tests-trl-{VERSION}"


@cache
def trl_templates():
    """Each template's source, by the name of its file."""
    if not any(FOLDER.glob("*.whl")):
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        if subprocess.run([*command, "--dest", FOLDER, f"trl=={VERSION}"], capture_output=True).returncode:
            pytest.skip(f"pip could not download trl {VERSION}, which holds the templates")
    with zipfile.ZipFile(next(FOLDER.glob("*.whl"))) as wheel:
        names = [
            name for name in wheel.namelist() if name.startswith("trl/chat_templates/") and name.endswith(".jinja")
        ]
        return {Path(name).stem: wheel.read(name).decode() for name in names}
