"""An audit on a local Dask cluster of two worker processes is the audit that one process gives."""

import os
import signal
import socket

import pytest

from tests.audit_support import as_csv, saved
from tests.support import BERT, GPT2, loaded
from tokenloupe import TokenloupeError
from tokenloupe.auditing import SAMPLE, Columns, audit
from tokenloupe.auditing.reports.json_report import to_dict
from tokenloupe.auditing.running import cluster
from tokenloupe.learning.tickets import read_tickets

pytestmark = pytest.mark.slow

distributed = pytest.importorskip("distributed")
COLUMNS = Columns("text", groups=("label",), split="split")


class DieOnce(distributed.WorkerPlugin):
    """Kills the first worker that starts on its second shard, with the results that it holds."""

    def __init__(self, mark):
        self.mark, self.started = mark, 0

    def transition(self, key, start, finish, **_):
        self.started += finish == "executing" and str(key).startswith("summarize_shard")
        if self.started == 2 and not self.mark.exists():
            self.mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)


def test_the_result_is_identical_even_if_a_worker_is_killed(tmp_path):
    tickets = read_tickets()
    rows = [[*(list(one.values()) for one in tickets[start::6]), ["short"]] for start in range(6)]
    files = [saved(tmp_path, f"part-{number}.csv", as_csv([tickets[0], *own])) for number, own in enumerate(rows)]

    def report(scheduler=None):
        return to_dict(audit(loaded(BERT), files, COLUMNS, compare={"gpt2": loaded(GPT2)}, scheduler=scheduler), 32)

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, local_directory=tmp_path) as local, distributed.Client(local) as client:
        here = report()
        assert here["rows"] == 90 and report(local.scheduler_address) == here
        with pytest.raises(TokenloupeError, match="no column named"):
            audit(
                loaded(BERT),
                [files[0], saved(tmp_path, "other.csv", "id,label\n1,a\n")],
                scheduler=local.scheduler_address,
            )
        client.register_plugin(DieOnce(tmp_path / "killed"))
        assert report(local.scheduler_address) == here
        assert (tmp_path / "killed").exists()


def test_an_absent_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as unanswered, pytest.raises(TokenloupeError, match="No Dask scheduler"):
        unanswered.bind(("127.0.0.1", 0))
        audit(loaded(BERT), SAMPLE, scheduler=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
