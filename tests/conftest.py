import os
import shutil
import tempfile

import pytest
from huggingface_hub import constants, file_download
from hypothesis import HealthCheck, settings

from tests.mock_hub import mock_hub
from tests.support import ROOT
from tokenloupe.loading.pretrained import import_transformers

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Count the browser tests as slow, apart from the journeys. Those go first, to one process, and share its server.

    Any other file's tests stay together in one process, since they share its tokenizers.
    """
    items.sort(key=lambda item: item.get_closest_marker("journey") is None)
    for item in items:
        is_journey = item.get_closest_marker("journey") is not None
        if item.path.parent.name == "browser" and not is_journey:
            item.add_marker(pytest.mark.slow)
        if config.pluginmanager.hasplugin("xdist"):
            item.add_marker(pytest.mark.xdist_group("journeys" if is_journey else item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def private_cache():
    """Keep converted tokenizers out of the developer's own cache."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOKENLOUPE_CACHE"] = folder
        yield


@pytest.fixture(scope="session", autouse=True)
def offline_tiktoken(tmp_path_factory):
    """OpenAI's encodings come from the public data beside the checkout, and never from OpenAI's host."""

    def refuse(path):
        raise ConnectionError(f"a test asked for {path}")

    folder = tmp_path_factory.mktemp("tiktoken")
    for file in (ROOT.parent / "shared" / "data" / "tiktoken").glob("*"):
        shutil.copyfile(file, folder / file.name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIKTOKEN_CACHE_DIR", str(folder))
        patch.setattr("tiktoken.load.read_file", refuse)
        yield


@pytest.fixture(scope="session")
def python_tokenizer_folder(tmp_path_factory):
    """A saved tokenizer with no Rust backend. ByT5's needs no vocabulary file."""
    folder = tmp_path_factory.mktemp("byt5")
    import_transformers().ByT5Tokenizer().save_pretrained(folder)
    return str(folder)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A mock Hub and an empty cache, in place of the real ones."""
    with mock_hub() as mock:
        monkeypatch.setattr(constants, "ENDPOINT", mock.url)
        template = mock.url + "/{repo_id}/resolve/{revision}/{filename}"
        for module in (constants, file_download):  # Clients before 1.0 keep a copy in the second.
            monkeypatch.setattr(module, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        yield mock
