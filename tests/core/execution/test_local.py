"""Long runs go on in helper processes. Here every run counts as long."""

import os
import signal
import threading
import time
from functools import partial

import loky
import psutil
import pytest
import threadpoolctl

import choicepower as cp
from choicepower.execution import helpers, local
from choicepower.execution.workers import start_workers

pytestmark = pytest.mark.skipif(loky.cpu_count() < 2, reason="needs two cores")


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    for name in ("WORTH_STARTING", "WORTH_A_TRIAL", "SHORTEST_TASK", "FEWEST_TASKS_A_THREAD"):
        monkeypatch.setattr(local, name, 0)


def test_helpers_share_the_work_and_whatever_fails_in_one_is_done_here(tmp_path):
    home, lock = os.getpid(), threading.Lock()

    def square(number, fatal=None):
        # Waiting for the helper makes sure that there is work left for it.
        while 0 < number < 20 and not (tmp_path / "ready").exists():
            time.sleep(0.01)
        time.sleep(0.005)
        if os.getpid() != home:
            (tmp_path / "ready").touch()
            (tmp_path / f"{os.getpid()}.{number}").touch()
            if number > (fatal or 99):
                os.kill(os.getpid(), signal.SIGKILL)
        blas = [x for x in threadpoolctl.threadpool_info() if x["user_api"] == "blas"]
        return number**2 * max(x["num_threads"] for x in blas)

    def locked(number):
        with lock:
            return number

    squares = [k**2 for k in range(40)]
    with start_workers(2, progress=False) as workers:
        assert list(workers.run("Shared", [partial(square, k) for k in range(40)])) == squares
        helped = list(tmp_path.glob("*.*"))
        assert 1 < len(helped) < 40
        assert set(workers.run("Another outcome there", [os.getpid] * 500)) == {home}
        assert sum(workers.run("Unsendable", [partial(locked, k) for k in range(10)])) == 45
        assert list(workers.run("Killed", [partial(square, k, 9) for k in range(40)])) == squares
        assert not psutil.pid_exists(int(helped[0].stem))


def test_a_study_is_the_same_with_helpers_and_leaves_none(monkeypatch):
    sent, run = [], helpers.Helpers.run

    def noted(self, task):
        outcomes = run(self, task)
        sent.extend(outcomes)
        return outcomes

    verdicts, relay = [], local.Relay.run

    def judged(self, task):
        outcomes = relay(self, task)
        verdicts.append(self._trusted)
        return outcomes

    monkeypatch.setattr(helpers.Helpers, "run", noted)
    monkeypatch.setattr(local.Relay, "run", judged)
    study = partial(cp.recover, "hertwig-2004", "eu", samples=2, people=600)
    assert study(jobs=2).to_dict() == study(jobs=1).to_dict()
    assert sent and any(verdicts)
    assert not [x for x in psutil.Process().children() if "LokyProcess" in " ".join(x.cmdline())]
