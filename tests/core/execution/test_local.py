"""Long runs go on in helper processes. Here every run counts as long."""

import importlib
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from types import SimpleNamespace

import loky
import psutil
import pytest
import threadpoolctl

import choicepower as cp
from choicepower.execution import helpers, local, pools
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
    with start_workers(2, progress=False) as workers, pytest.warns(match="result differed"):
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


def test_a_module_of_the_users_stays_here_since_it_may_have_changed(tmp_path, monkeypatch):
    (tmp_path / "my_models.py").write_text("LATE = 1\ndef at(k): return LATE * (k > 30)")
    monkeypatch.syspath_prepend(tmp_path)
    own = importlib.import_module("my_models")
    own.LATE = 2

    def slowly(number):
        time.sleep(0.3 if number < 6 else 0.005)
        return own.at(number)

    with start_workers(2, progress=False) as workers, pytest.warns(match="your module my_models"):
        found = list(workers.run("Changed", [partial(slowly, k) for k in range(60)]))
    assert found == [0] * 31 + [2] * 29


def test_a_compiled_standard_module_is_not_the_users_wherever_it_lies(monkeypatch):
    for name in ("_sqlite3", "my_models"):
        monkeypatch.setitem(
            sys.modules, name, SimpleNamespace(__file__=rf"C:\Python\DLLs\{name}.pyd")
        )
    assert helpers._is_the_users("my_models") and not helpers._is_the_users("_sqlite3")


def test_only_a_trusted_helper_gets_bundles_and_they_shrink_towards_the_end():
    class Nearby:
        most, started = 1, True
        start, run = staticmethod(lambda: None), staticmethod(pools.run_all)

    with local.LocalPool(2) as pool, pytest.MonkeyPatch.context() as patch:
        tasks = [partial(int, k) for k in range(500)]
        assert len(list(pool.bundled(tasks))) == 500
        patch.setattr(pool, "_helpers", Nearby)
        outcomes = [bundle() for bundle in pool.bundled(tasks)]
    sizes = [len(each) for each in outcomes]
    assert [x for each in outcomes for x in each] == list(range(500))
    assert sizes[0] == sizes[-1] == 1 < max(sizes) <= pools.LARGEST_BUNDLE


KILLED = """
import os, signal
from choicepower.execution.helpers import Helpers

helpers = Helpers(1)
helpers.start()
print(*helpers.run([os.getpid]), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_helper_ends_with_a_study_that_is_killed():
    # This returns only once no process holds the output open.
    wait = helpers.IDLE_SECONDS * 0.9
    done = subprocess.run([sys.executable, "-c", KILLED], capture_output=True, timeout=wait)
    assert done.returncode == -signal.SIGKILL and int(done.stdout) > 0
