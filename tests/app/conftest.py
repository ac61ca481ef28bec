import sys

import pytest


@pytest.fixture(scope="module", autouse=True)
def own_main_module():
    """AppTest leaves its script as `__main__`, which any process that a later test spawns would run again."""
    main = sys.modules["__main__"]
    yield
    sys.modules["__main__"] = main
