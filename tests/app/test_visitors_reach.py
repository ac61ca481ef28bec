"""Nothing else that a visitor gives makes the server open a path or ask an address. docs/serving.md has the list."""

import io
import json
import zipfile
from dataclasses import fields

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from components.shell.state import State, links, visit
from components.shell.state.dataset import DatasetState
from components.shell.state.tokenizer import TokenizerState
from tests.app import test_dataset_page, test_tokenizer_page
from tests.app.support import notices, open_page, reloaded, run, slots_of, state_of, visit_of
from tests.canary import Canary
from tests.engine.own_files import zipped
from tests.mock_hub import FILES, mock_hub
from tests.support import BERT, SMOLLM
from tokenloupe.core.inputs import INPUTS
from tokenloupe.loading.options import LoadOptions

pytestmark = pytest.mark.slow

PAGES = ("explore", "batch", "compare", "dataset", "tokenizer", "build", "learn")


@pytest.fixture
def canary(tmp_path):
    secret = Canary(tmp_path / "vocab.txt")
    yield secret
    secret.check()


@pytest.fixture(scope="module")
def listener():
    """A server of our own that nobody should ask."""
    with mock_hub() as server:
        yield server


@pytest.fixture(params=["path", "address"])
def target(request, canary, listener):
    yield str(canary) if request.param == "path" else f"{listener.url}/a/b/resolve/main/vocab.txt"
    assert not listener.requests


@pytest.mark.parametrize("kind", INPUTS)
def test_the_parameters_of_a_link(kind, target, canary):
    link = dict.fromkeys(links._NAMES, target) | {"checkpoint": SMOLLM, "input": kind, "tab": "code"}
    canary.check(slots_of(open_page(**link)))


def test_a_checkpoint_or_a_lesson_that_is_a_path_or_an_address(target, canary):
    for name in (target, f"file://{target}", f"{BERT}/../../..{target}", target.rpartition("/")[0]):
        app = open_page(checkpoint=name, input="ids", ids="0,1,2,3")
        assert "not a" in notices(app)[0] or "not found" in notices(app)[0] or "refused" in notices(app)[0]
        canary.check(slots_of(app), slots_of(open_page("learn", lesson=name)))


@pytest.mark.parametrize("page", PAGES)
def test_every_box_and_every_value_that_the_browser_keeps(page, target, canary):
    app = open_page(page)
    own = visit_of(app)
    for key in own.boxes.all():
        own.boxes.write(key, target)
    canary.check(slots_of(run(app)))
    for value in (target, [target], {target: target}):
        own.states = {}
        own.saved_states = {kind.__name__: dict.fromkeys(kind.model_fields, value) for kind in State.__subclasses__()}
        own.saved_states["Workspace"]["checkpoint"] = BERT
        canary.check(slots_of(reloaded(app, page)))


@pytest.mark.parametrize(
    "template",
    [
        "{% include TARGET %}",
        "{% import TARGET as other %}{{ other }}",
        "{% extends TARGET %}",
        "{{ lipsum.__globals__['__builtins__'].open(TARGET).read() }}",
        "{{ ('{0.__globals__}' | attr('format'))(raise_exception) }}",
    ],
)
def test_a_chat_template(template, target, canary):
    messages = json.dumps([{"role": "user", "content": "Hi"}])
    app = open_page(checkpoint=SMOLLM, messages=messages, chat_template=template.replace("TARGET", repr(target)))
    assert "template" in notices(app)[0]
    canary.check(slots_of(app))


def test_an_image_in_a_message_and_python_in_a_paste(target, canary):
    parts = [{"type": "image", "image": target, "path": target}, {"type": "image_url", "image_url": {"url": target}}]
    canary.check(slots_of(open_page(checkpoint=SMOLLM, messages=json.dumps([{"role": "user", "content": parts}]))))
    code = f"[open({target!r}).read(), __import__('urllib.request').request.urlopen({target!r})]"
    for parameter in ("ids", "messages"):
        canary.check(slots_of(open_page(checkpoint=SMOLLM, **{parameter: code})))


def test_the_name_and_the_options_of_an_uploaded_tokenizer(target, canary):
    app = test_tokenizer_page.upload(open_page("tokenizer"), f"../../..{target}", FILES["vocab.txt"])
    assert "It is now the checkpoint" in " ".join(notices(app))
    for option in fields(LoadOptions):
        state_of(app, TokenizerState).options = {option.name: target}
        canary.check(slots_of(test_tokenizer_page.upload(app, "vocab.txt", FILES["vocab.txt"])))
    link = zipfile.ZipInfo("vocab.txt")
    link.external_attr = 0o120777 << 16
    app = test_tokenizer_page.upload(open_page("tokenizer"), "link.zip", zipped({link: target}))
    assert "points outside the archive" in " ".join(notices(app))


def workbook_with_an_entity(target):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["text"], ["ENTITY"], [f"='{target}'!A1"]):
        book.active.append(row)
    book.save(saved)
    address = target if "://" in target else f"file://{target}"
    declared = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{address}">]>'.encode()
    with zipfile.ZipFile(saved) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    changed = {name: declared + data.replace(b"ENTITY", b"&e;") for name, data in parts.items() if b"ENTITY" in data}
    assert changed
    return zipped(parts | changed)


def parquet_that_points_to(target):
    collected, data, summary = [], io.BytesIO(), io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"text": ["one"]}), data, metadata_collector=collected)
    collected[0].set_file_path(target)
    collected[0].write_metadata_file(summary)
    return summary.getvalue()


def test_an_uploaded_data_set(target, canary):
    uploads = {
        f"../../..{target}": b"one line\n",
        "book.xlsx": workbook_with_an_entity(target),
        "rows.parquet": parquet_that_points_to(target),
        "state.json": json.dumps({"_data_files": [{"filename": target}]}).encode(),
        "rows.jsonl": json.dumps({"text": target, "file_name": target, "image": {"path": target}}).encode(),
    }
    for name, data in uploads.items():
        app = test_dataset_page.settle(test_dataset_page.upload(open_page("dataset"), name, data))
        with visit.serving(visit_of(app)):
            assert DatasetState.current().files()[0].name == name
        canary.check(slots_of(app))
