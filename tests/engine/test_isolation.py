import os
import sys
import time

import pytest

from tokenloupe import TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.workers import OverrunError, run_isolated


def run(work, *arguments, seconds=30):
    return run_isolated(work, *arguments, seconds=seconds, overrun_message="too much")


def test_work_runs_in_another_process_that_is_reused():
    assert run(os.getpid) == run(os.getpid) != os.getpid()


def test_errors_come_back():
    with pytest.raises(TokenloupeError, match="surrogate"):
        run(check_text, "\ud800", "the text")
    with pytest.raises(RuntimeError, match="ValueError"):
        run(int, "x")


def test_endless_work_is_ended_and_the_next_job_runs():
    with pytest.raises(OverrunError, match="too much"):
        run(time.sleep, 600, seconds=0.3)
    assert run(abs, -2) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_greedy_work_is_ended():
    with pytest.raises(OverrunError):
        run(bytearray, 3 * 1024**3)
