import sys

import pytest

from components.shell.resources import tokenizer_store


@pytest.fixture(scope="module", autouse=True)
def own_main_module():
    """AppTest leaves its script as `__main__`, which any process that a later test spawns would run again."""
    main = sys.modules["__main__"]
    yield
    sys.modules["__main__"] = main


@pytest.fixture(autouse=True)
def no_remembered_failures():
    """The server remembers a failed load for 20 seconds, which would reach into the next test."""
    yield
    tokenizer_store._failures.clear()
