import os
import tempfile

import pytest
from huggingface_hub import constants
from hypothesis import HealthCheck, settings

from tests.mock_hub import mock_hub
from tokenloupe.loading.pretrained import import_transformers

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache():
    """Keep converted tokenizers out of the developer's own cache."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOKENLOUPE_CACHE"] = folder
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
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", mock.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        yield mock
