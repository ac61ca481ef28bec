import os
import pickle
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial

import pytest

from tests.support import BERT, ROOT, SMOLLM, T5, loaded
from tokenloupe import TokenloupeError
from tokenloupe.core import workers
from tokenloupe.core.failures import InternalError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.workers import OverrunError, run_isolated
from tokenloupe.describing.parts import fingerprint
from tokenloupe.encoding.chat import worker as template_worker
from tokenloupe.encoding.chat.worker import run_template_work

pytestmark = pytest.mark.slow


def run(work, *arguments, seconds=30):
    return run_isolated(work, *arguments, seconds=seconds, overrun_message="too much")


def test_work_runs_in_another_process_that_is_reused():
    assert run(os.getpid) == run(os.getpid) != os.getpid()


def test_a_new_worker_is_prepared_once_and_that_time_does_not_count(monkeypatch):
    monkeypatch.setattr(workers, "_idle", {})

    def pid(prepare):
        return run_isolated(os.getpid, seconds=1, overrun_message="too much", prepare=prepare)

    first = pid(partial(time.sleep, 1.5))
    assert pid(partial(os._exit, 1)) == first
    for idle in workers._idle.values():
        idle.pop().end()
    with pytest.raises(TokenloupeError, match="stopped"):
        pid(partial(os._exit, 1))


def test_quick_templates_share_one_worker_and_a_slow_one_holds_nobody_up(monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "_idle", {})
    first = run_template_work(os.getpid)
    monkeypatch.setattr(template_worker, "_TURN_SECONDS", 60)
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(run_template_work, [os.getpid] * 40)) == {first}
        monkeypatch.setattr(template_worker, "_TURN_SECONDS", 0.01)
        os.mkfifo(gate := tmp_path / "gate")
        slow = threads.submit(run_template_work, gate.read_text)
        with gate.open("w"):  # It opens once the worker is reading, and keeps that worker waiting.
            assert run_template_work(os.getpid) != first
        assert slow.result() == ""


def test_errors_come_back():
    with pytest.raises(TokenloupeError, match="surrogate"):
        run(check_text, "\ud800", "the text")


def test_a_bug_is_logged_with_its_traceback_and_without_the_text(caplog):
    with pytest.raises(InternalError, match="fault is ours"):
        run(Fraction, "a private text")
    assert "fractions.py" in caplog.text and "ValueError" in caplog.text and "private" not in caplog.text


def test_a_killed_worker_is_not_called_an_overrun():
    with pytest.raises(TokenloupeError, match="stopped from outside") as caught:
        run(os.kill, run(os.getpid), signal.SIGTERM)
    assert not isinstance(caught.value, OverrunError) and run(abs, -2) == 2


def test_importing_and_loading_change_no_global_state():
    script = f"""
import gc, importlib, logging, os, pkgutil, sys, tokenloupe
state = lambda: (dict(os.environ), gc.get_threshold(), sys.getswitchinterval(), logging.root.handlers[:], sys.path[:])
before = state()
for module in pkgutil.walk_packages(tokenloupe.__path__, "tokenloupe."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
tokenloupe.load({BERT!r})
assert state() == before, state()[0].items() ^ before[0].items()
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot make a pipe non-blocking in every Python")
def test_no_read_is_pending_on_standard_input_during_a_job():
    # Like the import of numpy on Windows, this look at the pipe has to wait for any read that is under way.
    look = """
import os, sys, time
time.sleep(0.2)
os.set_blocking(0, False)
sys.stdin.buffer.peek()
os.set_blocking(0, True)
"""
    run(exec, look, {}, seconds=10)


def test_an_idle_worker_leaves_but_a_long_job_is_not_taken_for_idleness(monkeypatch):
    monkeypatch.setattr(workers, "_idle", {})
    monkeypatch.setattr(workers, "_GRACE_SECONDS", 0)
    monkeypatch.setitem(workers._IDLE_SECONDS, "jobs", 1)
    run(time.sleep, 2.5)
    [[worker]] = workers._idle.values()
    worker.process.wait(timeout=20)
    assert run(abs, -2) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no named pipes in its file system")
@pytest.mark.parametrize(
    ("work", "seconds"),
    [("pass", 600), ("while True: pass", 600), ("import time; time.sleep(600)", 600), ("sum(range(10**15))", 2)],
    ids=["idle", "computing", "waiting", "stuck in C code"],
)
def test_a_worker_leaves_when_its_parent_is_killed(work, seconds, tmp_path):
    os.mkfifo(sign := tmp_path / "sign")
    job = f"import os; os.write(os.open({str(sign)!r}, os.O_WRONLY), b'%d ' % os.getpid())\n{work}"
    script = f"""
import time
from tokenloupe.core import workers
workers._GRACE_SECONDS = 1
workers.run_isolated(exec, {job!r}, {{}}, seconds={seconds}, overrun_message="", prepare=time.time)
time.sleep(600)
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT) as parent, sign.open("rb", buffering=0) as pipe:
        worker = int(pipe.read(20))
        parent.kill()
        has_left = select.select([pipe], [], [], 20)[0]  # The pipe closes when the worker ends.
        if not has_left:
            os.kill(worker, signal.SIGKILL)
        assert has_left


def test_templates_have_workers_of_their_own():
    assert run_isolated(os.getpid, seconds=30, overrun_message="", pool="templates") != run(os.getpid)


@pytest.mark.parametrize("name", [BERT, T5, SMOLLM, "python"])
def test_a_used_tokenizer_pickles_exactly(name, python_tokenizer_folder):
    used = loaded(python_tokenizer_folder if name == "python" else name)
    text = "Rules ------- and ----------  2026 </s> [SEP]"
    before = used.inspect(text, "b", truncation=True, max_length=40).to_dict()
    copy = pickle.loads(pickle.dumps(used))
    assert copy.inspect(text, "b", truncation=True, max_length=40).to_dict() == before
    assert fingerprint(copy) == fingerprint(used) and copy.facts == used.facts


def test_endless_work_is_ended_and_the_next_job_runs():
    with pytest.raises(OverrunError, match="too much"):
        run(time.sleep, 600, seconds=0.3)
    assert run(abs, -2) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_greedy_work_is_ended():
    with pytest.raises(OverrunError):
        run(bytearray, 3 * 1024**3)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no timer for CPU time")
def test_waiting_is_not_blamed_on_the_work_and_computing_is():
    def run_counting_cpu(work, argument, seconds):
        return run_isolated(work, argument, seconds=seconds, overrun_message="a loop", counts_cpu_time=True)

    run(abs, 1)
    assert run_counting_cpu(time.sleep, 1, seconds=0.5) is None
    with pytest.raises(TokenloupeError, match="too busy"):
        run_counting_cpu(time.sleep, 60, seconds=0.05)
    run(abs, 1)
    with pytest.raises(OverrunError, match="a loop"):
        run_counting_cpu(sum, range(10**12), seconds=1)
