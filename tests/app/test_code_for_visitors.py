"""The code that the app shows runs on a visitor's machine, which has none of the server's files."""

import io
import zipfile

from components.shell.resources.tokenizer_loading import load_in_background
from tests.engine.own_files import content, write
from tests.support import BERT
from tokenloupe.encoding import encode
from tokenloupe.encoding.snippet import write_snippet
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.saving import save_zip


def test_a_converted_tokenizer_is_loaded_from_its_saved_zip(tmp_path, monkeypatch):
    source = write(tmp_path / "server", {"vocab.txt": content(BERT, "vocab.txt")})
    tokenizer = load_in_background(str(source), LoadOptions(), may_be_path=True)
    result = encode(tokenizer, "One", "two")
    snippet = write_snippet(result)
    assert str(tokenizer.origin.folder) not in snippet and "First save this tokenizer" in snippet
    zipfile.ZipFile(io.BytesIO(save_zip(tokenizer))).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(snippet, scope := {})
    assert scope["encoding"]["input_ids"] == result.rows[0].input_ids
