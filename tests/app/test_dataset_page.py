import gc
import json
import time

import pytest

from components.dataset import export, jobs, progress, storage
from components.dataset.storage import Stored
from components.shell.state.workspace import Workspace
from tests.app.support import notices, open_page, run, state_of
from tests.support import BERT, loaded
from tokenloupe.auditing import SAMPLE, Columns, DataFile
from tokenloupe.auditing.worker import Request


def figures(app):
    return {metric.label: metric.value for metric in app.metric}


def widget(widgets, label):
    return next(one for one in widgets if one.label == label)


def open_tab(app, name):
    app.session_state["dataset_tab"] = name
    return run(app)


def stored(name, content):
    entry = Stored()
    (entry.folder / "upload").write_bytes(content)
    entry.fill(DataFile(entry.folder / "upload", name))
    return entry


def settle(app):
    if job := run(app).session_state["dataset"].job:
        assert job.is_done(wait_seconds=120)
    return run(app)


def test_it_opens_on_the_labelled_sample():
    app = open_page("dataset")
    assert figures(app) == {"Rows": "90", "Rows truncated": "19", "Tokens dropped": "226", "Unknown tokens": "38"}
    assert any("Model-written" in one.value for one in app.markdown)
    assert any("“language” = “el”" in notice for notice in notices(app))


def test_moving_the_max_length_does_not_tokenize_again(monkeypatch):
    app = open_page("dataset")
    monkeypatch.setattr(progress, "Job", None)
    app.slider[0].set_value(64)
    assert figures(run(app))["Rows truncated"] == "2"
    assert state_of(app, Workspace).settings.max_length == 64


def test_every_tab_shows_its_figures():
    app = open_page("dataset")
    assert open_tab(app, "Groups").dataframe[0].value["Value"][0] == "technical"
    assert open_tab(app, "Rows").dataframe[0].value["Tokens"][0] == 75
    assert open_tab(app, "Words").dataframe[1].value["Word"][0] == "Umsatzsteueridentifikationsnummer"
    assert open_tab(app, "Padding").dataframe[0].value["Positions"][0] == 90 * 32
    assert open_tab(app, "Duplicates").dataframe[0].value["Same IDs"].tolist() == [1, 1, 4]
    assert "max_length=32" in open_tab(app, "Export").code[0].value


def test_only_a_label_column_gives_the_training_code_labels():
    app = open_page("dataset")
    app.session_state["dataset_choices"] = {"code": "PyTorch"}
    assert 'label_ids[row["label"].strip()]' in open_tab(app, "Export").code[0].value
    widget(app.selectbox, "Label column").set_value(None)
    assert "label_ids" not in open_tab(app, "Export").code[0].value


def test_a_pair_column_is_audited_with_the_text():
    app = open_page("dataset", max_length=1)
    widget(app.selectbox, "Second text column").select("subject")
    assert run(app).slider[0].value == 4
    assert "Second text" in open_tab(app, "Rows").dataframe[0].value


def test_an_ambiguous_upload_is_settled_in_the_sidebar_and_released():
    app = open_page("dataset")
    upload = app.session_state["dataset"].upload = stored("a.csv", b"good film,pos\n,pos\nbad film,neg\n")
    assert "could be a header or data" in notices(settle(app))[0]
    widget(app.number_input, "Header line").set_value(0)
    assert figures(settle(app))["Rows"] == "2"
    assert open_tab(app, "Problems").dataframe[0].value["Place"].tolist() == ["line 2"]
    folders = [upload.folder, app.session_state["dataset"].job.stored.folder]
    widget(app.button, "Back to the sample").click()
    assert figures(run(app))["Rows"] == "90"
    assert not any(folder.exists() for folder in folders)


def test_audits_take_turns_and_a_waiting_one_can_be_stopped():
    app = open_page("dataset")
    app.session_state["dataset"].upload = stored("a.txt", b"hello\n")
    with jobs.big_work:
        assert "Waiting" in run(app).get("progress")[0].proto.text
        widget(app.button, "Stop").click()
        assert "stopped" in notices(run(app))[0]
        assert app.session_state["dataset"].job.is_done(wait_seconds=60)


def test_a_visitor_who_leaves_gives_back_the_room():
    job = jobs.Job(loaded(BERT), Request(SAMPLE, Columns()))
    assert job.is_done(wait_seconds=60)
    folder = job.stored.folder
    assert json.loads(export.summary_json(job.stored.get(), 32, 8))["truncated_rows"] == 19
    assert export.rows_csv(job.stored.get(), job.exchange.texts, 32, "rows.csv").count(b"\r\n") == 91
    del job
    gc.collect()
    assert not folder.exists()


@pytest.mark.parametrize("bound", ["MAX_DISK_BYTES", "MAX_MEMORY_BYTES"])
def test_the_longest_unused_entry_makes_room(monkeypatch, bound):
    monkeypatch.setattr(storage, bound, 250)
    entries = [Stored() for _ in range(3)]
    for entry in entries:
        (entry.folder / "file").write_bytes(bytes(100))
        time.sleep(0.02)  # Some clocks tick only every 16 ms.
        entries[0].get()
        entry.fill("held", 100)
    assert [entry.get() for entry in entries] == ["held", None, "held"]
    assert [entry.folder.exists() for entry in entries] == [True, False, True]
